"""One end of one interval: how far a parameter or a prediction can go, and what stops it there."""

from dataclasses import dataclass, replace

import numpy as np

from sbmlkit.analyses.bounds.method.quantities import Quantities
from sbmlkit.errors import RunError
from sbmlkit.estimation.constrained.point import Box, Evaluate
from sbmlkit.estimation.constrained.walk import NOISE, Extreme, Walk
from sbmlkit.estimation.space import Space
from sbmlkit.runs.outcomes import as_arrays
from sbmlkit.runs.runner import Arrays

_WIDENING = 100.0  # the factor by which a logarithmic bound is moved, to see whether an end follows it
_MATERIAL = 0.02  # a bound matters if moving it by a factor e promises this share of the way to the end


@dataclass(frozen=True)
class Request:
    """Costs here are twice the negative log posterior."""

    quantity: int
    sign: int  # 1 for the lower end, -1 for the upper
    start: np.ndarray
    best_value: float
    least_cost: float
    limit: float


@dataclass(frozen=True)
class End:
    """The furthest point within the limit. A parameter's value is on its scale.

    Attributes
    ----------
    stopped_by
        "data": the cost reached its limit. "model": the quantity can go no further at any cost. "bounds":
        only the parameters' bounds stopped it. "failure": the search was not finished, for `reason`.
    resting
        Which parameters are at a bound that matters to this end.
    values, costs
        The profile, as far as it was visited. `least_x` is its point of least cost.
    """

    x: np.ndarray
    value: float
    cost: float
    stopped_by: str
    reason: str
    resting: np.ndarray
    values: np.ndarray
    costs: np.ndarray
    least_x: np.ndarray

    @property
    def is_open(self) -> bool:
        return self.stopped_by in ("bounds", "failure")


@dataclass(frozen=True)
class EndSearch:
    """The runner's work: from a request to the fields of an `End`."""

    quantities: Quantities
    iterations: int

    def __call__(self, request: Request) -> Arrays:
        box, sign = Box.of(self.quantities.objective.space), request.sign
        evaluate = self.quantities.evaluator(request.quantity, sign)
        column = self.quantities.column(request.quantity)
        floor = -np.inf if column is None else min(sign * box.lower[column], sign * box.upper[column])
        try:
            found = self._walk(evaluate, box, request).to_extreme(request.start, floor)
        except RunError as error:
            x, value, cost = request.start, sign * request.best_value, request.least_cost
            found = Extreme(x, value, cost, False, np.zeros(len(x)), str(error), [(value, cost, x)])
        if found.value <= floor:
            stopped_by, resting = "bounds", np.arange(len(found.x)) == column
        else:
            stopped_by, resting = self._what_stopped(found, evaluate, box, request)
        values, costs, places = map(np.array, zip(*found.profile, strict=True))
        reason = found.unfinished or ("The parameter could not be moved." if stopped_by == "failure" else "")
        end = End(
            found.x, sign * found.value, found.cost, stopped_by, reason, resting,
            sign * values, costs, places[costs.argmin()],
        )  # fmt: skip
        return as_arrays(end)

    def _walk(self, evaluate: Evaluate, box: Box, request: Request) -> Walk:
        return Walk(evaluate, box, request.least_cost, request.limit, self.iterations)

    def _what_stopped(
        self, found: Extreme, evaluate: Evaluate, box: Box, request: Request
    ) -> tuple[str, np.ndarray]:
        space = self.quantities.objective.space
        at_lower = found.x - space.lower < space.upper - found.x
        room = np.where(found.resting > 0, _room(space, box.widths, at_lower), 0)
        # A bound of zero is never crossed, but what it holds back still counts.
        promised = found.resting * np.where(space.logarithmic, room / np.log(_WIDENING), box.widths)
        travelled = request.sign * request.best_value - found.value
        resting = promised > _MATERIAL * travelled + NOISE * abs(found.value)
        if found.unfinished or (not found.at_limit and self.quantities.column(request.quantity) is not None):
            return "failure", resting
        if not found.at_limit:
            return "bounds" if resting.any() else "model", resting
        # A product of two parameters bounds either only through the other's bounds. Such an end follows them.
        room = np.where(resting, room, 0)
        wider = replace(box, lower=box.lower - room * at_lower, upper=box.upper + room * ~at_lower)
        fall = float(found.resting @ room) / 2
        follows = fall > 0 and self._walk(evaluate, wider, request).can_fall(found.x, fall)
        return "bounds" if follows else "data", resting


def _room(space: Space, widths: np.ndarray, at_lower: np.ndarray) -> np.ndarray:
    """How far to move each parameter's nearer bound. A bound that keeps a sign is physics, not a guess."""
    towards_zero = np.where(at_lower, space.lower, -space.upper)
    linear = np.where(towards_zero >= 0, np.minimum(towards_zero, widths), widths)
    return np.where(space.logarithmic, space.to_scale(np.full(len(space), _WIDENING)), linear)
