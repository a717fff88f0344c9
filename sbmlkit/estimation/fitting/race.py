"""Many descents at once, in which one that falls too slowly to catch up is dropped."""

from dataclasses import dataclass

import numpy as np

from sbmlkit.estimation.fitting.closed_form import Reduced
from sbmlkit.estimation.fitting.coordinates import Coordinates
from sbmlkit.estimation.fitting.effort import Effort
from sbmlkit.estimation.solver import Solution, minimize_batch

_LONGEST_STEP = 1.5  # units
_LEADING_SHARE = 8  # without a cost to beat, that of the best one in so many sets the pace
_WORTHWHILE = 0.1  # the least gain that a descent must still be heading for
_TOLERANCE = 1e-8


@dataclass(frozen=True)
class Pace:
    """A descent goes on while `patience` times its gain in the last `window` steps would beat the target."""

    window: int
    patience: float
    most_steps: int
    damping: float = 1e-3


class Racer:
    """Takes points in `coordinates`, and ends every race once `effort` exceeds `seconds`."""

    def __init__(self, coordinates: Coordinates, effort: Effort, seconds: float, most_steps: int) -> None:
        self._coordinates, self.effort, self.seconds, self._most_steps = (
            coordinates,
            effort,
            seconds,
            most_steps,
        )

    @property
    def out_of_time(self) -> bool:
        return self.effort.seconds > self.seconds

    def values(self, reduced: Reduced, points: np.ndarray) -> np.ndarray:
        parts = _batches(reduced, self._coordinates.to_outer(points))
        with self.effort.counting(len(points), differentiated=False):
            return np.concatenate([reduced.solve_many(part, derivatives=False)[1].value for part in parts])

    def terms(
        self, reduced: Reduced, points: np.ndarray, weights: np.ndarray | None = None
    ) -> tuple[np.ndarray, ...]:
        parts, chain = (
            _batches(reduced, self._coordinates.to_outer(points)),
            self._coordinates.derivatives(points),
        )
        with self.effort.counting(len(points), differentiated=True):
            found = [reduced.many(part, weights) for part in parts]
        values, gradients, hessians = map(np.concatenate, zip(*found, strict=True))
        return values, gradients * chain, hessians * (chain[:, :, None] * chain[:, None])

    def race(
        self,
        reduced: Reduced,
        starts: np.ndarray,
        pace: Pace,
        target: float | None = None,
        weights: np.ndarray | None = None,
        held: np.ndarray | None = None,
    ) -> Solution:
        """`held` names a column for each start, in which it stays where it is."""
        history: list[np.ndarray] = []
        lower, upper = self._coordinates.lower, self._coordinates.upper
        if held is not None:
            starts, fixed = np.clip(starts, lower, upper), np.arange(len(lower)) == held[:, None]
            lower, upper = np.where(fixed, starts, lower), np.where(fixed, starts, upper)

        def keep(members: np.ndarray, costs: np.ndarray) -> np.ndarray:
            history.append(costs.copy())
            if (late := self.out_of_time) or len(history) <= pace.window:
                return np.full(len(members), not late)
            to_beat = np.sort(costs)[len(costs) // _LEADING_SHARE] if target is None else target
            expected = pace.patience * (history[-1 - pace.window][members] - costs[members])
            return (costs[members] - expected < to_beat) & (expected > _WORTHWHILE)

        return minimize_batch(
            lambda points, _: self.terms(reduced, points, weights),
            starts, lower, upper, tolerance=_TOLERANCE,
            max_iterations=min(pace.most_steps, self._most_steps), damping=pace.damping,
            max_step=_LONGEST_STEP, scale_damping=False, keep=keep,
        )  # fmt: skip


def _batches(reduced: Reduced, points: np.ndarray) -> list[np.ndarray]:
    size = reduced.objective.batch_size
    return [points[first : first + size] for first in range(0, len(points), size)]
