"""Searches of a user's cost, as tasks whose result a second, stricter simulation confirms."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from sbmlkit.analyses.own_cost.method.residuals import CustomCost, Residuals
from sbmlkit.errors import RunError
from sbmlkit.estimation.box import Box
from sbmlkit.estimation.constrained.descent import Descender, Record
from sbmlkit.estimation.constrained.one_end import End, EndSearch, Request
from sbmlkit.estimation.constrained.point import Point
from sbmlkit.estimation.constrained.walk import CLOSE
from sbmlkit.runs.outcomes import as_arrays
from sbmlkit.runs.runner import Arrays

_LEAST_GAIN = 1e-5  # of the cost, in a step that is worth taking


@dataclass(frozen=True)
class Found:
    """The best confirmed point of a fit."""

    x: np.ndarray
    cost: float
    status: str  # "converged", "stopped" or "failed"
    message: str


@dataclass(frozen=True)
class Searches:
    """`fast` is searched. What is reported comes from `strict`. `ids` are the outputs that get intervals."""

    fast: CustomCost
    strict: CustomCost
    iterations: int
    ids: Sequence[str] = ()

    def fit(self, start: np.ndarray) -> Arrays:
        """The least cost from this start. It is infinite if no point meets the constraints."""
        record = Record(self.fast.point, lambda point: point.cost)
        descender = Descender(record, Box.of(self.fast.objective.space), self.iterations)
        try:
            last, unfinished = descender.descend(record(start, derivatives=True), lambda _: _LEAST_GAIN)
            if not unfinished:
                last, unfinished = descender.settle(last, lambda _: _LEAST_GAIN)
            x, made, refused = self._confirmed(record.path or [last.x], np.inf)
        except RunError as error:
            return as_arrays(Found(start, np.inf, "failed", str(error)))
        unfinished = unfinished or (
            "A stricter simulation did not confirm the last point." if refused else ""
        )
        status = "stopped" if unfinished else "converged"
        return as_arrays(Found(x, made.cost, status, unfinished or f"{descender.steps} iterations"))

    def values(self, x: np.ndarray) -> np.ndarray:
        outputs = self.strict(x, derivatives=False).outputs
        return np.array([outputs[name].value for name in self.ids], dtype=float)

    def end(self, request: Request) -> End:
        """The extreme of an output, from a start that meets every requirement."""
        space, output, sign = self.fast.objective.space, self.ids[request.quantity], request.sign
        # The two simulations differ a little.
        inner = replace(request, limit=request.limit - CLOSE * (request.limit - request.least_cost) / 2)

        def rank(point: Point) -> float:
            within = point.cost <= inner.limit and ((space.lower <= point.x) & (point.x <= space.upper)).all()
            return point.value if within else np.inf

        record = Record(partial(self.fast.point, output=output, sign=sign), rank)
        end = EndSearch(record, space, inner, self.iterations).run()
        try:
            x, made, refused = self._confirmed([request.start, *record.path], request.limit)
        except RunError as error:
            raise RunError(f"The search for an end of {output} failed. {error}") from None
        value = float(made.outputs[output].value)
        if refused and sign * (value - end.value) > 10 * CLOSE * sign * (request.best_value - end.value):
            reason = "A stricter simulation did not confirm the last points. Use a smaller tolerance."
            end = replace(end, stopped_by="failure", reason=end.reason or reason)
        return replace(end, x=x, value=value, cost=made.cost)

    def _confirmed(self, path: list[np.ndarray], limit: float) -> tuple[np.ndarray, Residuals, int]:
        """The last point of `path` that meets every requirement, and how many after it do not."""
        for refused, x in enumerate(reversed(path)):
            with suppress(RunError):
                made = self.strict(x, derivatives=False)
                if made.cost <= limit and not made.broken:
                    return x, made, refused
        broken = ", ".join(self.strict(path[-1], derivatives=False).broken)
        raise RunError(f"No point met every requirement. The last one breaks: {broken or 'the limit'}.")
