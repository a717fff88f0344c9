"""Differences in how much of each sample was loaded, which move all its sites alike.

Replicates show how large they are. Setting all samples to one median would also erase a response that most
sites share. So the scale between times comes from the sites that are flat but for differences of that size,
and nothing is changed if there are no such sites.
"""

import numpy as np
import pandas as pd
from scipy.special import chdtri, fdtri

from sbmlkit.analyses.expansion.method.noise import LEAST_SITES

_LEAST_SITES, _LEAST_FLAT_SHARE = 100, 0.1
# Of the variance between replicates. Smaller differences do no harm.
_LEAST_VARIANCE_SHARE = 0.1
_FLAT_SIGNIFICANCE, _PLAUSIBLE = 0.1, 0.999
_POLISHES, _NARROWINGS = 3, 8


def log_loadings(values: np.ndarray, samples: pd.DataFrame) -> np.ndarray | None:
    """Return the logarithm of each sample's loading; None if they are alike, or cannot be told.

    `values` (site, sample) are intensities, and `samples` has the `condition` and `time` of each.
    """
    logs, point = pd.DataFrame(np.log(values).T), samples.groupby(["condition", "time"]).ngroup().to_numpy()
    measured = logs.notna().any(axis=1).to_numpy()
    replicates = np.bincount(point, measured)
    degrees = (replicates - 1).clip(min=0).sum()
    if len(values) < _LEAST_SITES or not degrees:
        return None

    n, within = logs.notna().groupby(point).sum(), np.zeros(len(point))
    for _ in range(_POLISHES):
        levelled = logs.sub(within, axis=0)
        deviations = (levelled - levelled.groupby(point).transform("mean")).where(n.to_numpy()[point] > 1)
        within += deviations.median(axis=1).fillna(0.0).to_numpy()
    noise, loading = (
        (deviations.pow(2).sum() / (n - 1).clip(lower=0).sum()).median(),
        within @ within / degrees,
    )
    if not loading > _LEAST_VARIANCE_SHARE * noise > 0:
        return None

    between = _course_of_flat_sites(
        levelled.groupby(point).mean(), noise / n, loading / replicates.clip(min=1)
    )
    if between is None:
        return None
    ratio = (replicates * between**2).sum() / (len(between) - 1) / loading
    return within + between[point] if ratio < fdtri(len(between) - 1, degrees, _PLAUSIBLE) else None


def _course_of_flat_sites(
    means: pd.DataFrame, variances: pd.DataFrame, leeway: np.ndarray
) -> np.ndarray | None:
    """The course around 0 that many sites (columns) share, starting within the variance `leeway` of none."""
    course, limit = np.zeros(len(means)), chdtri(means.count() - 1, _FLAT_SIGNIFICANCE)
    for narrowing in range(_NARROWINGS):
        weights, residuals = 1 / variances.add(leeway / 2**narrowing, axis=0), means.sub(course, axis=0)
        residuals -= (weights * residuals).sum() / weights.sum()
        flat = (weights * residuals**2).sum() < limit
        if flat.sum() < max(LEAST_SITES, _LEAST_FLAT_SHARE * len(flat)):
            return None
        course += residuals.loc[:, flat].median(axis=1).fillna(0.0).to_numpy()
    return np.asarray(course - course.mean())
