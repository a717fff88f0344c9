"""A way on from where descents stall: the evolution strategy CMA-ES, which needs no derivatives.

Where a model switches or spikes between two samples, its cost is a staircase. A gradient there says nothing
of the next step, but a cloud of points feels the whole flight. The rates are those of Hansen (2016).
"""

from collections.abc import Callable

import numpy as np

_POPULATION = 64
_CURVATURES = 100.0, 1e6  # the first cloud takes each of the Hessian's to lie between these
_WINDOW, _WORTHWHILE = 50, 0.5  # it ends when so many generations gain less
_KEPT = 4


class Evolution:
    """A normal cloud of points within bounds, which moves and stretches toward its better half."""

    def __init__(
        self,
        centre: np.ndarray,
        hessian: np.ndarray,
        lower: np.ndarray,
        upper: np.ndarray,
        random: np.random.Generator,
    ) -> None:
        self._centre, self._bounds, self._random, size = centre, (lower, upper), random, len(centre)
        curvatures, axes = np.linalg.eigh(hessian)
        self._covariance, self._spread = axes / np.clip(curvatures, *_CURVATURES) @ axes.T, 1.0
        self._path, self._whitened_path = np.zeros((2, size))
        ranked = np.log((_POPULATION + 1) / 2 / np.arange(1, _POPULATION + 1))
        self._weights = np.maximum(ranked, 0) / ranked[ranked > 0].sum()
        self._parents = parents = 1 / np.sum(self._weights**2)
        self._path_rate = (4 + parents / size) / (size + 4 + 2 * parents / size)
        self._spread_rate = (parents + 2) / (size + parents + 5)
        self._rank_one = one = 2 / ((size + 1.3) ** 2 + parents)
        self._rank_many = many = min(
            1 - one, 2 * (parents - 1.75 + 1 / parents) / ((size + 2) ** 2 + parents)
        )
        self._negative_weights = np.minimum(ranked, 0) / -ranked[ranked < 0].sum()
        self._negative_weights *= min(1 + one / many, (1 - one - many) / (size * many))

    def run(self, costs: Callable[[np.ndarray], np.ndarray], is_late: Callable[[], bool]) -> np.ndarray:
        """Go on until the cloud gains no more. Returns the best few points that were seen."""
        medians: list[float] = []
        leaders: list[tuple[float, np.ndarray]] = []
        while not leaders or not (is_late() or _has_stalled(medians)):
            variances, axes = np.linalg.eigh(self._covariance)
            normal = self._random.normal(size=(_POPULATION, len(axes)))
            steps = normal * np.sqrt(np.maximum(variances, 0)) @ axes.T
            drawn = self._centre + self._spread * steps
            values = costs(points := np.clip(drawn, *self._bounds))
            order = np.argsort(values + np.sum((drawn - points) ** 2, axis=1), kind="stable")
            self._learn(steps[order], normal[order] @ axes.T)
            medians.append(values[order[_POPULATION // 2]])
            leaders.append((values.min(), points[values.argmin()]))
        return np.array([point for _, point in sorted(leaders, key=lambda leader: leader[0])[:_KEPT]])

    def _learn(self, steps: np.ndarray, whitened: np.ndarray) -> None:
        """From one generation's steps, best first."""
        size, move = len(self._centre), self._weights @ steps
        self._centre = self._centre + self._spread * move
        self._path = self._extended(self._path, move, self._path_rate)
        self._whitened_path = self._extended(self._whitened_path, self._weights @ whitened, self._spread_rate)
        weights = self._weights + self._negative_weights * size / np.sum(whitened**2, axis=1)
        self._covariance *= 1 - self._rank_one - self._rank_many * (1 + self._negative_weights.sum())
        self._covariance += self._rank_one * np.outer(self._path, self._path)
        self._covariance += self._rank_many * (steps.T * weights) @ steps
        # A path longer than a random walk's means that the steps agree, and could be longer.
        excess = np.linalg.norm(self._whitened_path) / np.sqrt(size - 0.5) - 1
        damping = 1 + self._spread_rate + 2 * max(np.sqrt((self._parents - 1) / (size + 1)) - 1, 0)
        self._spread *= np.exp(min(self._spread_rate / damping * excess, 1))

    def _extended(self, path: np.ndarray, move: np.ndarray, rate: float) -> np.ndarray:
        return (1 - rate) * path + np.sqrt(rate * (2 - rate) * self._parents) * move


def _has_stalled(medians: list[float]) -> bool:
    return len(medians) > _WINDOW and not min(medians[-_WINDOW:]) < min(medians[:-_WINDOW]) - _WORTHWHILE
