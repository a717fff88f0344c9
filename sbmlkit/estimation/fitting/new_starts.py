"""Where to begin the next descents: anywhere, or near the optima that a search has found."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sbmlkit.estimation.fitting.coordinates import Coordinates

_RANK_SCALE = 1.5  # the chance that an optimum is chosen falls by e over this many ranks
_CAUTION = 100.0  # damping
_IDLE_CURVATURE = 1.0  # a change by one unit costs less than a half


@dataclass(frozen=True)
class Optimum:
    x: np.ndarray
    cost: float
    gradient: np.ndarray
    hessian: np.ndarray

    def promised(self, lower: np.ndarray, upper: np.ndarray) -> float:
        """The gain of a cautious Gauss-Newton step. At a true optimum there is none."""
        free = np.where(self.gradient > 0, self.x > lower, self.x < upper)
        curvatures, axes = np.linalg.eigh(self.hessian[np.ix_(free, free)])
        return float(np.sum((self.gradient[free] @ axes) ** 2 / (np.abs(curvatures) + _CAUTION)) / 2)


class NewStarts:
    def __init__(self, coordinates: Coordinates, random: np.random.Generator) -> None:
        self._coordinates, self._random = coordinates, random
        self._lower, self._upper = coordinates.lower, coordinates.upper
        self._moves = (
            self._redraw_idle, self._redraw_some, self._shake, self._redraw_idle, self._cross,
            self._follow_valley, self._redraw_some, self._approach,
        )  # fmt: skip

    def anywhere(self, count: int) -> np.ndarray:
        """Most draws keep to the middle, as wide bounds are mostly plateaus where nothing matters."""
        widths = np.minimum(self._random.uniform(0.2, 1.4, (count, 1)), 1)
        quantiles = 0.5 + widths * (self._random.random((count, len(self._lower))) - 0.5)
        return self._coordinates.at_quantiles(quantiles, np.arange(count) % 2 == 0)

    def near(self, optima: Sequence[Optimum], count: int, choices: int) -> np.ndarray:
        """(count, choices, parameter), each row by one move from one of `optima`, which are sorted."""
        fresh, starts = self.anywhere(count * choices).reshape(count, choices, -1), []
        ranks = np.minimum(self._random.exponential(_RANK_SCALE, count).astype(int), len(optima) - 1)
        for k, rank in enumerate(ranks):
            others = [optimum for other, optimum in enumerate(optima) if other != rank]
            starts.append(self._moves[k % len(self._moves)](optima[rank], others, fresh[k]))
        return np.clip(starts, self._lower, self._upper)

    def _redraw_idle(self, found: Optimum, _: Sequence[Optimum], fresh: np.ndarray) -> np.ndarray:
        """A descent cannot bring back a parameter that it has pushed to where it does nothing."""
        idle = (
            (np.diag(found.hessian) < _IDLE_CURVATURE) | (found.x <= self._lower) | (found.x >= self._upper)
        )
        chances = np.where(idle, 0.7, 1 / len(idle))
        return np.where(self._random.random(fresh.shape) < chances, fresh, found.x)

    def _redraw_some(self, found: Optimum, _: Sequence[Optimum], fresh: np.ndarray) -> np.ndarray:
        count = 1 + int(self._random.uniform(0, len(found.x) / 3))
        return np.where(self._random.random(fresh.shape).argsort(axis=1) < count, fresh, found.x)

    def _shake(self, found: Optimum, _: Sequence[Optimum], fresh: np.ndarray) -> np.ndarray:
        return found.x + self._random.normal(0, 0.3 * 5 ** self._random.random(), fresh.shape)

    def _cross(self, found: Optimum, others: Sequence[Optimum], fresh: np.ndarray) -> np.ndarray:
        partner = others[int(self._random.integers(len(others)))].x if others else fresh
        return found.x + (partner - found.x) * self._random.uniform(-0.3, 1, fresh.shape)

    def _follow_valley(self, found: Optimum, _: Sequence[Optimum], fresh: np.ndarray) -> np.ndarray:
        """Far along the directions that the data leave open, and little across them."""
        curvatures, axes = np.linalg.eigh(found.hessian)
        temperature, reach = 300 ** self._random.random(), self._random.uniform(1, 3)
        spread = (np.maximum(curvatures, 0) / temperature + reach**-2) ** -0.5
        return found.x + (self._random.normal(size=fresh.shape) * spread) @ axes.T

    def _approach(self, found: Optimum, _: Sequence[Optimum], fresh: np.ndarray) -> np.ndarray:
        return found.x + (fresh - found.x) * self._random.uniform(0.2, 0.7)
