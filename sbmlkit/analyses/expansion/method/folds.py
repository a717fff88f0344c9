"""The measured sites as fold changes over time 0, and which of them can be fitted."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.readers.phosphosites import Phosphosites
from sbmlkit.errors import require

MIN_TIMES = 3
REGULATED_FOLD = 2.0
# A table whose typical value lies beyond this holds intensities, not fold changes.
_LARGEST_TYPICAL_FOLD = 50.0


@dataclass(frozen=True, eq=False)
class FoldChanges:
    """Linear means with a row for each site and a column for each of `times`, which follow time 0.

    `mean` is NaN where nothing was measured, and `sem` also where there is one replicate. `reason` says why a
    site cannot be fitted, and is "" if it can.
    """

    times: np.ndarray
    mean: np.ndarray
    sem: np.ndarray
    reason: np.ndarray


def fold_changes(measured: Phosphosites, condition: str = "") -> FoldChanges:
    """Summarise one condition. Where a site has values at time 0, the others are divided by their mean."""
    own = (measured.samples["condition"] == condition).to_numpy()
    times = measured.samples["time"].to_numpy(float)[own]
    if measured.sem is None:
        column, distinct = pd.factorize(times)
        point = np.arange(len(measured.values)) * len(distinct) + column[:, None]
        points = pd.Series(measured.values[:, own].T.ravel()).groupby(point.ravel())
        mean, sem = (
            pd.DataFrame(part.to_numpy().reshape(-1, len(distinct)), columns=distinct)
            for part in (points.mean(), points.sem())
        )
    else:
        mean, sem = (pd.DataFrame(part[:, own], columns=times) for part in (measured.values, measured.sem))
    reason = np.full(len(mean), "", dtype=object)
    if 0 in mean.columns:
        basal, basal_sem = mean.pop(0), sem.pop(0).fillna(0.0)
        if np.allclose(basal.dropna(), 1):
            basal = basal.fillna(1.0)
        reason[basal.isna()] = "no value at time 0 to divide by"
        mean = mean.div(basal, axis=0)
        sem = np.hypot(sem.div(basal, axis=0), mean.mul(basal_sem / basal, axis=0))
    reason[(reason == "") & (mean.count(axis=1) < MIN_TIMES)] = f"measured at fewer than {MIN_TIMES} times"
    require(
        (reason == "").any(),
        f"{measured.source} has no site with values at {MIN_TIMES} or more times after 0.",
    )
    typical = np.nanmedian(mean)
    require(
        1 / _LARGEST_TYPICAL_FOLD < typical < _LARGEST_TYPICAL_FOLD,
        f"{measured.source}: the median value, {typical:.3g}, is no fold change. Add the values at time 0, "
        "or divide by them.",
    )
    return FoldChanges(mean.columns.to_numpy(float), mean.to_numpy(), sem.to_numpy(), reason)


def is_regulated(folds: np.ndarray) -> np.ndarray:
    """Return whether each fold change is at least twofold, up or down."""
    return np.asarray((folds >= REGULATED_FOLD) | (folds <= 1 / REGULATED_FOLD))
