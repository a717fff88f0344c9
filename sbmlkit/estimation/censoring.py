"""The likelihood of a measurement that is only known to lie in an interval."""

import math
from typing import NamedTuple

import numpy as np

_FAR = 1e3  # noise levels outside the interval, beyond which rounding spoils the formula of the curvature


class Censored(NamedTuple):
    """The negative log probability, and its derivatives by the model's value, in noise levels."""

    terms: np.ndarray
    by_value: np.ndarray
    by_log_sigma: np.ndarray
    curvature: np.ndarray  # by the value: from 0 well inside the interval to 1 for a known value
    outside: np.ndarray  # how far the model's value lies above the interval, or below it if negative


def censored_terms(lower: np.ndarray, upper: np.ndarray, laplace: np.ndarray) -> Censored:
    """`lower` and `upper` are the interval's ends less the model's value, in noise levels."""
    # Both distributions are symmetric, and only their lower tails can be computed without loss.
    sign = np.where(lower + upper > 0, -1.0, 1.0)
    low, high = np.where(sign < 0, -upper, lower), np.where(sign < 0, -lower, upper)
    closed = np.isfinite(low)
    low = np.where(closed, low, high)
    (log_low, hazard_low), (log_high, hazard_high) = _lower_tail(low, laplace), _lower_tail(high, laplace)
    share = np.where(closed, -np.expm1(log_low - log_high), 1.0)  # of the tail, within the interval
    at_low, at_high = hazard_low * (1 - share) / share, hazard_high / share  # density over probability
    by_value, by_log_sigma, outside = at_high - at_low, high * at_high - low * at_low, np.maximum(-high, 0)
    normal = np.where(outside > _FAR, 1.0, np.clip(by_log_sigma + by_value**2, 0, 1))
    # Laplace noise has no curvature outside the interval, so this is the weight of reweighted least squares.
    curvature = np.where(laplace, by_value**2 / np.maximum(outside, 1), normal)
    return Censored(-log_high - np.log(share), sign * by_value, by_log_sigma, curvature, sign * outside)


def _lower_tail(z: np.ndarray, laplace: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The logarithm of the distribution function, and the density over that function."""
    from scipy.special import erfcx, log_ndtr

    beyond = np.exp(-np.abs(z)) / 2
    return (
        np.where(laplace, np.where(z < 0, z - math.log(2), np.log1p(-beyond)), log_ndtr(z)),
        np.where(
            laplace,
            np.where(z < 0, 1.0, beyond / (1 - beyond)),
            math.sqrt(2 / math.pi) / erfcx(-z / math.sqrt(2)),
        ),
    )
