"""Variances that borrow strength across sites, and the limit that a fit must pass."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtri, digamma, polygamma

SIGNIFICANCE = 0.05
# Fewer sites than this cannot tell how variances differ between sites.
LEAST_SITES = 20
_FEW_SITES_DEGREES, _MOST_DEGREES = 4.0, 1000.0


def chi_square_limit(degrees: np.ndarray) -> np.ndarray:
    """Return the 95% point of chi-square."""
    return np.asarray(chdtri(np.maximum(degrees, 1), SIGNIFICANCE))


def clearly_most(above: np.ndarray) -> bool:
    """Return whether clearly more than half of the sites lie above what should be their median."""
    return len(above) >= LEAST_SITES and above.mean() > 0.5 + 1 / np.sqrt(len(above))


def moderated_variances(
    squares: np.ndarray, degrees: np.ndarray, typical: float | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return each site's variance, drawn toward that of all sites, and its degrees of freedom.

    This is the empirical Bayes estimate of Smyth (2004), from sums of `squares`. `typical` replaces the
    variance that is common to all sites, and is needed if none has one of its own.
    """
    known = (degrees > 0) & (squares > 0)
    if not known.any():
        return np.full(len(squares), typical), np.full(len(squares), _MOST_DEGREES)
    half = degrees[known] / 2
    logs = np.log(squares[known] / degrees[known])
    # Replicates that agree by rounding would otherwise decide how much the variances differ.
    logs = np.maximum(logs, np.median(logs) - 8) - digamma(half) + np.log(half)
    excess = logs.var() - polygamma(1, half).mean()
    if known.sum() < LEAST_SITES:
        common_degrees, common = _FEW_SITES_DEGREES, squares[known].sum() / degrees[known].sum()
    else:
        common_degrees = _MOST_DEGREES
        if excess > polygamma(1, _MOST_DEGREES / 2):
            common_degrees = 2 * brentq(lambda x: polygamma(1, x) - excess, 1e-3, _MOST_DEGREES / 2)
        # The common variance is itself known no better than from all the sites together.
        common_degrees = min(common_degrees, degrees[known].sum())
        common = np.exp(logs.mean() + digamma(common_degrees / 2) - np.log(common_degrees / 2))
    total = common_degrees + degrees
    return (common_degrees * (typical or common) + squares) / total, total
