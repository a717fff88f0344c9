"""Detection limits that a table does not state.

A limit lies under the smallest value that was measured with it. The question is which values share one.
"""

import numpy as np
from scipy.special import ndtri

from sbmlkit.analyses.lipoprotein.method.readings import EMPTY, MEASURED, MISSING, LipidReadings

# Under the true limit, the gap up to the smallest measured value is expected to hold 0.7 values (a median).
_MOST_VALUES_IN_THE_GAP = 1.5
_LEAST_EMPTY = 3  # fewer empty cells of one lipid and fraction may well be missing


def log_limits(readings: LipidReadings) -> np.ndarray:
    """Return the logarithm of the limit of each subject, lipid and column.

    The unstated limit is one for the table, for each fraction, for each lipid, or for each lipid in each
    fraction: the first of these that the measured values reach down to, wherever some were not detected.
    """
    measured = readings.status == MEASURED
    logs = np.log(np.where(measured, readings.values, np.inf))
    own = logs.min(axis=0)
    of_lipid = own.min(axis=1, keepdims=True).clip(max=own[np.isfinite(own)].max())
    of_column = own.min(axis=0, keepdims=True)
    of_column = np.where(np.isfinite(of_column), of_column, own.min())

    found, total = measured.sum(axis=0), (readings.status != MISSING).sum(axis=0)
    least = _LEAST_EMPTY if (readings.status == EMPTY).any() else 1
    telling = (total - found >= least) & (found >= 2)
    # How many values a normal distribution holds in a unit of the logarithm, at the limit.
    z = ndtri(1 - found[telling] / total[telling])
    density = total[telling] * np.exp(-0.5 * z**2) / (np.sqrt(2 * np.pi) * _usual_sd(logs, measured))
    for limit in (own.min(), of_column, of_lipid):
        if not telling.any() or np.median((own - limit)[telling] * density) <= _MOST_VALUES_IN_THE_GAP:
            break
    else:
        limit = np.where(found > 0, own, np.maximum(of_lipid, of_column))
    return np.where(np.isnan(readings.limits), limit, np.log(readings.limits))


def _usual_sd(logs: np.ndarray, measured: np.ndarray) -> float:
    """The SD of a log value between subjects, from the lipids and fractions that are most often measured."""
    found = measured.sum(axis=0)
    chosen = found >= np.quantile(found[found > 0], 0.75)
    return max(float(np.median(np.nanstd(np.where(measured, logs, np.nan)[:, chosen], axis=0))), 0.05)
