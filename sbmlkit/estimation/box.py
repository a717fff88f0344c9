"""The bounds of a search, and what counts as a large change of each variable."""

from dataclasses import dataclass

import numpy as np

from sbmlkit.estimation.space import Space, typical_sizes

_LINEAR_UNIT = 100  # times the value
_ROUNDING = 1e-10  # units


@dataclass(frozen=True)
class Box:
    """The bounds of the variables, and the range of their units. Equal bounds hold a variable."""

    lower: np.ndarray
    upper: np.ndarray
    least_unit: np.ndarray
    most_unit: np.ndarray

    @staticmethod
    def of(space: Space) -> "Box":
        """A unit is a factor of ten; on linear scale 100 times the value, up to a quarter of the range."""
        decade = space.to_scale(np.full(len(space), 10.0))
        most = np.where(space.logarithmic, decade, np.maximum((space.upper - space.lower) / 4, 1e-300))
        at_zero = _LINEAR_UNIT * typical_sizes(space.parameters, np.zeros(len(space)))
        return Box(space.lower, space.upper, np.where(space.logarithmic, decade, at_zero), most)

    @property
    def free(self) -> np.ndarray:
        return self.lower < self.upper

    @property
    def widths(self) -> np.ndarray:
        """Of each range, or 1 if it has no end."""
        return np.where(np.isfinite(self.upper - self.lower), self.upper - self.lower, 1.0)

    def units(self, x: np.ndarray) -> np.ndarray:
        """A large change of each variable."""
        return np.minimum(np.maximum(_LINEAR_UNIT * np.abs(x), self.least_unit), self.most_unit)

    def clip(self, x: np.ndarray) -> np.ndarray:
        """Into the box, and onto a bound that only rounding keeps it from."""
        near = _ROUNDING * self.units(x)
        return np.where(x < self.lower + near, self.lower, np.where(x > self.upper - near, self.upper, x))
