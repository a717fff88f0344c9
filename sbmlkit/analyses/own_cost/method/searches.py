"""Searches of a user's cost, as tasks whose result a second, stricter simulation confirms."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from sbmlkit.analyses.own_cost.method.residuals import CustomCost, Residuals
from sbmlkit.errors import RunError
from sbmlkit.estimation.constrained.descent import Descender, Record
from sbmlkit.estimation.constrained.point import Box
from sbmlkit.estimation.constrained.walk import CLOSE, Walk
from sbmlkit.runs.outcomes import as_arrays
from sbmlkit.runs.runner import Arrays

_LEAST_GAIN = 1e-5  # of the cost, in a step that is worth taking


@dataclass(frozen=True)
class Goal:
    """Push an output down (`sign` 1) or up (-1), letting the cost rise from `least` to `limit`."""

    output: str
    sign: int
    least: float
    limit: float


@dataclass(frozen=True)
class Found:
    """The best confirmed point of a search. `value` is the goal's output there."""

    x: np.ndarray
    cost: float
    status: str  # "converged", "below the limit", "stopped" or "failed"
    message: str
    value: float = np.nan


@dataclass(frozen=True)
class Searches:
    """`fast` is searched. What is reported comes from `strict`."""

    fast: CustomCost
    strict: CustomCost
    iterations: int

    def fit(self, start: np.ndarray) -> Arrays:
        """The least cost from this start. It is infinite if no point meets the constraints."""
        record = Record(self.fast.point, lambda point: point.cost)
        descender = Descender(record, Box.of(self.fast.objective.space), self.iterations)
        try:
            last, unfinished = descender.descend(record(start, slopes=True), lambda _: _LEAST_GAIN)
            if not unfinished:
                last, unfinished = descender.settle(last, lambda _: _LEAST_GAIN)
            x, made, refused = self._confirmed(record.path or [last.x], np.inf)
        except RunError as error:
            return as_arrays(Found(start, np.inf, "failed", str(error)))
        unfinished = unfinished or ("RoadRunner did not confirm the last point." if refused else "")
        status = "stopped" if unfinished else "converged"
        return as_arrays(Found(x, made.cost, status, unfinished or f"{descender.steps} iterations"))

    def bound(self, task: tuple[np.ndarray, Goal]) -> Arrays:
        """The extreme of an output, from a start that meets every requirement."""
        start, goal = task
        close = CLOSE * (goal.limit - goal.least)
        limit = goal.limit - close / 2  # the two simulations differ a little
        evaluate = partial(self.fast.point, output=goal.output, sign=goal.sign)
        record = Record(evaluate, lambda point: point.value if point.cost <= limit else np.inf)
        walk = Walk(record, Box.of(self.fast.objective.space), goal.least, limit, self.iterations)
        try:
            end = walk.to_extreme(start)
            x, made, refused = self._confirmed([start, *record.path], goal.limit)
        except RunError as error:
            raise RunError(f"The search for an end of {goal.output} failed. {error}") from None
        value, unfinished = float(made.outputs[goal.output].value), end.unfinished
        if refused and goal.sign * value - end.value > 10 * CLOSE * (end.profile[0][0] - end.value):
            unfinished = unfinished or "RoadRunner did not confirm the last points. Use a smaller tolerance."
        status = "stopped" if unfinished else "converged" if end.at_limit else "below the limit"
        return as_arrays(Found(x, made.cost, status, unfinished, value))

    def _confirmed(self, path: list[np.ndarray], limit: float) -> tuple[np.ndarray, Residuals, int]:
        """The last point of `path` that meets every requirement, and how many after it do not."""
        for refused, x in enumerate(reversed(path)):
            with suppress(RunError):
                made = self.strict(x, slopes=False)
                if made.cost <= limit and not made.broken:
                    return x, made, refused
        broken = ", ".join(self.strict(path[-1], slopes=False).broken)
        raise RunError(f"No point met every requirement. The last one breaks: {broken or 'the limit'}.")
