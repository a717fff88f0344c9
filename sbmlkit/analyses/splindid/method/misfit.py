"""Which genes the curve does not fit, and why. A flat gene with ordinary noise does fit."""

from __future__ import annotations

import numpy as np
from scipy.special import fdtrc

from sbmlkit.analyses.splindid.method.curves import Curves
from sbmlkit.analyses.splindid.method.samples import Floats, Samples

TOO_FAST = "the mRNA falls faster than its half-life allows"
OFF_THE_REPLICATES = "the curve misses the means by more than the replicates differ"
RUNS = "the curve passes above or below long runs of samples"
SCATTERED = "the samples scatter too widely for any curve"

_FALSE_ALARMS = 0.001  # of each test
_RUNS_Z = 3.09  # the normal quantile of that
_LEAST_MISS = 0.05  # a smaller miss, relative to the gene's mean, matters to nobody
_WIDE_SCATTER = 0.6  # likewise relative
_POOR_R_SQUARED, _GOOD_R_SQUARED = 0.5, 0.9
_FASTER_LOG_EVIDENCE = 4.0


def r_squared(data: Samples, mrna: Floats) -> Floats:
    """A gene whose values are all equal has no variance to explain, and so gets NaN."""
    grand_mean = (data.count * data.mean).sum(axis=1, keepdims=True) / data.size[:, None]
    unexplained, total = (
        (data.scatter + data.count * (data.mean - centre) ** 2).sum(axis=1) for centre in (mrna, grand_mean)
    )
    return 1 - np.divide(unexplained, total, out=np.full_like(total, np.nan), where=total > 1e-20)


def may_be_too_fast(curves: Curves, explained: Floats) -> np.ndarray:
    """Tell which genes are fitted loosely, and somewhere fall faster than decay alone would let them."""
    data = curves.samples
    least = data.mean[:, :-1] * np.exp(-curves.decay[:, None] * np.diff(data.time))
    falls = (data.mean[:, 1:] < least) & (data.count[:, 1:] > 0)
    return falls.any(axis=1) & (explained < _GOOD_R_SQUARED)


def misfits(curves: Curves, mrna: Floats, gain_of_fast_decay: Floats | float = 0.0) -> np.ndarray:
    """Return the reason for each gene that is not fitted, and "" for the others.

    `mrna` is the fit at the sampling times. `gain_of_fast_decay` is how much higher the log evidence
    is if the mRNA follows its rate at once.
    """
    data = curves.samples
    precision = 1 / (curves.variance[:, :1] + curves.variance[:, 1:] * mrna**2)
    errors = np.sqrt(data.count * precision) * (data.mean - mrna)
    between, within = (errors**2).sum(axis=1), (data.scatter * precision).sum(axis=1)
    exact_zeros = np.where(data.starts_at_zero, data.count[:, 0] - 1, 0)
    within_freedom = data.size - data.length - exact_zeros
    between_freedom = np.maximum(curves.residual_freedom - within_freedom, 1.0)
    miss = np.sqrt((data.count * (data.mean - mrna) ** 2).sum(axis=1) / data.size) / data.usual_level
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = (between / between_freedom) / (within / within_freedom)
        off = (within > 0) & (fdtrc(between_freedom, within_freedom, ratio) < _FALSE_ALARMS)
        runs = (errors[:, 1:] * errors[:, :-1]).sum(axis=1) / between * np.sqrt(data.length) > _RUNS_Z
    # Where a gene has zeros, its smallest value is about one count, and so tells the noise of counting.
    counting = np.sqrt(2 * data.resolution / data.usual_level)
    tests = {
        TOO_FAST: np.broadcast_to(gain_of_fast_decay, miss.shape) > _FASTER_LOG_EVIDENCE,
        OFF_THE_REPLICATES: off,
        RUNS: runs,
        SCATTERED: (miss > np.maximum(_WIDE_SCATTER, 2 * counting))
        & (r_squared(data, mrna) < _POOR_R_SQUARED),
    }
    return np.select([found & (miss > _LEAST_MISS) for found in tests.values()], list(tests), "")
