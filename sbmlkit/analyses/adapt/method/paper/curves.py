"""Each member's random curves through the measured means."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import CubicSpline, PchipInterpolator
from scipy.special import ndtr, ndtri

from sbmlkit.analyses.adapt.method.series import Series

LIMIT = 1.96  # SDs: draws stay within the data's 95% interval, and accepted members must too
_LEAST_DRAW = 0.05  # of the mean, for a positive quantity
_DEEPEST_DIP = 0.2  # of the smaller neighbouring draw


def draw_curves(
    series: Sequence[Series], grid: np.ndarray, generators: Sequence[np.random.Generator]
) -> tuple[np.ndarray, np.ndarray]:
    """Each member's curves and their slopes, both (time, member, series)."""
    points = {(one.sample, time): None for one in series for time in one.times}
    column = {point: position for position, point in enumerate(points)}
    quantiles = np.array([generator.random(len(points)) for generator in generators])
    curves, slopes = np.empty((2, len(series), len(grid), len(generators)))
    for k, one in enumerate(series):
        lowest = np.maximum(-LIMIT, (_LEAST_DRAW - 1) * one.mean / one.sd) if one.positive else -LIMIT
        own = quantiles[:, [column[one.sample, time] for time in one.times]]
        draws = one.mean + one.drawn * one.sd * ndtri(ndtr(lowest) + own * (ndtr(LIMIT) - ndtr(lowest)))
        curves[k], slopes[k] = _interpolate(one, draws.T, np.clip(grid, one.times[0], one.times[-1]))
    return curves.transpose(1, 2, 0), slopes.transpose(1, 2, 0)


def _interpolate(series: Series, draws: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A natural cubic spline or, where that would take a positive quantity near zero, a monotone cubic."""
    if len(series.times) == 1:
        return draws, np.zeros_like(draws)
    spline = CubicSpline(series.times, draws, bc_type="natural")
    values, slopes = spline(at), spline(at, 1)
    right = np.clip(np.searchsorted(series.times, at), 1, None)
    dips = series.positive & (values < _DEEPEST_DIP * np.minimum(draws[right - 1], draws[right])).any(axis=0)
    if dips.any():
        monotone = PchipInterpolator(series.times, draws[:, dips])
        values[:, dips], slopes[:, dips] = monotone(at), monotone(at, 1)
    return values, slopes
