"""One end of one interval: how far a quantity can go, and what stops it there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sbmlkit.errors import RunError
from sbmlkit.estimation.box import Box
from sbmlkit.estimation.constrained.point import Evaluate
from sbmlkit.estimation.constrained.walk import NOISE, Extreme, Walk
from sbmlkit.estimation.space import Space

_WIDENING = 100.0  # the factor by which a logarithmic bound is moved, to see whether an end follows it
_CLEARING = 4  # all other bounds move so many times as far, or one of them would stop the end instead
_LEADING = 0.25  # by the curvature, a parameter must be able to go this share of the way to the moved bound
_FLAT, _MOST_SUSPECTS = 1e6, 4
_MATERIAL = 0.02  # a bound matters if moving it by a factor e promises this share of the way to the end


@dataclass(frozen=True)
class Request:
    """Costs are on the scale of chi-square: twice the negative log posterior."""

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

    def note(self, ids: Sequence[str]) -> str:
        resting = ", ".join(ids[column] for column in np.flatnonzero(self.resting).tolist())
        return self.reason or (f"depends on the bounds of {resting}" if resting else "")

    @property
    def is_open(self) -> bool:
        return self.stopped_by in ("bounds", "failure")


@dataclass(frozen=True)
class EndSearch:
    """`evaluate` gives the quantity times the request's sign. If it is a parameter, `column` says which."""

    evaluate: Evaluate
    space: Space
    request: Request
    iterations: int
    column: int | None = None

    def run(self) -> End:
        request, sign, column, box = self.request, self.request.sign, self.column, Box.of(self.space)
        floor = -np.inf if column is None else min(sign * box.lower[column], sign * box.upper[column])
        try:
            found = self._walk(box).to_extreme(request.start, floor)
        except RunError as error:
            x, value, cost = request.start, sign * request.best_value, request.least_cost
            found = Extreme(x, value, cost, False, np.zeros(len(x)), str(error), [(value, cost, x)])
        if found.value <= floor:
            stopped_by, resting = "bounds", np.arange(len(found.x)) == column
        else:
            stopped_by, resting = self._what_stopped(found, box)
        values, costs, places = map(np.array, zip(*found.profile, strict=True))
        reason = found.unfinished or ("The parameter could not be moved." if stopped_by == "failure" else "")
        return End(
            found.x, sign * found.value, found.cost, stopped_by, reason, resting,
            sign * values, costs, places[costs.argmin()],
        )  # fmt: skip

    def _walk(self, box: Box) -> Walk:
        return Walk(self.evaluate, box, self.request.least_cost, self.request.limit, self.iterations)

    def _what_stopped(self, found: Extreme, box: Box) -> tuple[str, np.ndarray]:
        space, column = self.space, self.column
        logarithmic = column is not None and space.logarithmic[column]
        vanishing = found.at_limit and not logarithmic and found.value > 0  # it heads for zero
        scale = self.request.sign * self.request.best_value - found.value
        scale = min(scale, 1.0 if logarithmic else found.value if vanishing else np.inf)
        at_lower = found.x - space.lower < space.upper - found.x
        below, above = _room(space, box)
        room = np.where(found.resting > 0, np.where(at_lower, below, above), 0)
        # A bound of zero is never crossed, but what it holds back still counts.
        promised = found.resting * np.where(space.logarithmic, room / np.log(_WIDENING), box.widths)
        resting = promised > _MATERIAL * scale + NOISE * abs(found.value)
        if found.unfinished or (not found.at_limit and column is not None):
            return "failure", resting
        if not found.at_limit:
            return "bounds" if resting.any() else "model", resting
        # A product of two parameters bounds either only through the other's bounds. Such an end follows them.
        further_below, further_above = (np.where(resting, 0, part) for part in _room(space, box, _CLEARING))
        for moved in self._suspects(found, box, np.where(resting, room, 0)):
            fall = float(found.resting @ moved) / 2
            fall = -found.value * np.expm1(-fall / found.value) if vanishing else fall
            lower, upper = (
                box.lower - moved * at_lower - further_below,
                box.upper + moved * ~at_lower + further_above,
            )
            if self._walk(replace(box, lower=lower, upper=upper)).can_fall(found.x, fall):
                return "bounds", moved > 0
        return "data", resting

    def _suspects(self, found: Extreme, box: Box, room: np.ndarray) -> list[np.ndarray]:
        """The moves of bounds to try: all at once, then each alone, as one that gives little hides the rest.

        A parameter that the data hold in place cannot lead the way, whatever its bound.
        """
        if not room.any():
            return []
        units, margin = box.units(found.x) * box.free, self.request.limit - self.request.least_cost
        jacobian = self.evaluate(found.x, derivatives=True).triangle * units
        _, singular_values, axes = np.linalg.svd(np.vstack([jacobian, np.eye(len(units)) / _FLAT]), False)
        reach = units * np.sqrt(margin) * np.linalg.norm(axes.T / singular_values, axis=1)
        room = np.where(reach > _LEADING * room, room, 0)
        columns = np.argsort(-found.resting * room)[: min(np.count_nonzero(room), _MOST_SUSPECTS)]
        alone = [np.where(np.arange(len(room)) == column, room, 0) for column in columns]
        return [room, *alone] if len(alone) > 1 else alone


def _room(space: Space, box: Box, times: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """How far to move the lower and the upper bounds.

    A bound that keeps a sign is physics, not a guess, and one that a prior sets is the user's knowledge.
    """
    factor = np.full(len(space), _WIDENING**times)
    linear = box.widths * factor / _WIDENING
    rooms = []
    for bound, own, sign in ((space.lower, "lower", 1), (space.upper, "upper", -1)):
        to_zero = np.where(sign * bound >= 0, np.minimum(sign * bound, linear), linear)
        stated = space.to_scale(np.array([getattr(parameter, own) for parameter in space.parameters]))
        movable = box.free & (bound == stated)
        rooms.append(np.where(movable, np.where(space.logarithmic, space.to_scale(factor), to_zero), 0.0))
    return rooms[0], rooms[1]
