"""The coordinates of the default search, in which a step of one is a large change of any parameter."""

import math

import numpy as np

from sbmlkit.estimation.box import Box
from sbmlkit.estimation.fitting.closed_form import Reduced

_WIDE = 100  # the least ratio of its bounds at which a linear parameter is searched by its logarithm
_LEAST_KNEE = 1e-3
_DECADE = math.log(10)


class Coordinates:
    """Of the outer parameters. A step of one is a factor of ten on log scale, else a quarter of the range.

    A rate on linear scale from 0 to 1000 may well be 0.01, which no uniform draw comes near. So such a
    parameter is logarithmic here too, down to a knee below which it runs straight to its bound.
    """

    def __init__(self, reduced: Reduced) -> None:
        self._space, self._outer = space, outer = reduced.objective.space, reduced.outer
        self._bounds = low, high = reduced.lower, reduced.upper
        units = Box.of(space).most_unit
        self._units = np.where(np.isfinite(units), units, space.sizes(space.middle))[outer]
        wide = ~space.logarithmic[outer] & (low >= 0) & (high > _WIDE * low) & np.isfinite(high)
        self._wide = np.flatnonzero(wide)
        self._knees = np.where(low > 0, low, np.minimum(high / _WIDE, _LEAST_KNEE))[wide]
        without_prior = [not (p.prior or p.start_prior) for p in space.parameters]
        self._unknown = wide & np.array(without_prior, dtype=bool)[outer]
        self.lower, self.upper = self.of(low), self.of(high)

    def of(self, x: np.ndarray) -> np.ndarray:
        points = x / self._units
        points[..., self._wide] = np.arcsinh(x[..., self._wide] / self._knees) / _DECADE
        return points

    def to_outer(self, points: np.ndarray) -> np.ndarray:
        x = points * self._units
        x[..., self._wide] = self._knees * np.sinh(_DECADE * points[..., self._wide])
        return np.clip(x, *self._bounds)

    def derivatives(self, points: np.ndarray) -> np.ndarray:
        """Of the outer parameters by these coordinates."""
        derivatives = np.ones(points.shape) * self._units
        derivatives[..., self._wide] = self._knees * _DECADE * np.cosh(_DECADE * points[..., self._wide])
        return derivatives

    def at_quantiles(self, quantiles: np.ndarray, by_decades: np.ndarray) -> np.ndarray:
        """Of the start distribution. In the rows `by_decades`, wide ranges are covered evenly in these."""
        whole = np.full((len(quantiles), len(self._space)), 0.5)
        whole[:, self._outer] = quantiles
        points = self.of(self._space.starts_at(whole)[:, self._outer])
        even = self.lower + quantiles * (self.upper - self.lower)
        return np.where(by_decades[:, None] & self._unknown, even, points)
