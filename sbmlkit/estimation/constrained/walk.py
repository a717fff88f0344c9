"""The least value that a quantity takes while the cost stays within a limit.

The search walks along the quantity's profile. Each stride minimises the cost plus a penalty that pulls the
quantity to a target, and such a minimum lies on the profile however far it ends from the target (Kreutz, Raue
and Timmer 2012). The penalty's derivative there is the profile's slope, which aims the next stride.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from sbmlkit.errors import RunError
from sbmlkit.estimation.box import Box
from sbmlkit.estimation.constrained.descent import Descender
from sbmlkit.estimation.constrained.point import Evaluate, Point

SIDES = {"lower": 1, "upper": -1}  # the lower end minimises a quantity, and the upper end its negative
NOISE = 1e-6  # a relative change of the quantity that may be integration error alone
CLOSE = 1e-3  # a cost is at the limit within this share of the margin between the least cost and the limit
_PENALTY = 10.0  # missing the target by the penalty's length costs half this many margins
_MOST_STRIDES = 200
_FIRST_REACH = 0.3  # units: the most that a variable may move in the first stride
_GROWTH, _MOST_OF_A_REFUSED_STRIDE = 3, 0.9  # the next stride, as a multiple of the last
_HELD_BACK, _STUCK = 0.3, 0.01  # the share of a stride, or of the whole way, that was really gone
_SHORTENING, _SHORTENING_IF_STUCK = 4, 30  # of the penalty's length
_SHORTEST = 1e-5  # length, as a share of the way so far or of the value
_FLAT = 0.1  # below this share of the limit's height, the profile's slope tells nothing of where that is
_EXACT, _ROUGH = 1e-5, 0.02  # a fit's tolerance, as shares of the margin and of the distance to the limit
_OVERSHOOT = 1.5
_AT_BOUND = 1e-6
_STALLED = "The search stalled below the limit, as it does where a value becomes infinite or jumps."


@dataclass(frozen=True)
class Extreme:
    """Where a search ended. Its cost is within the limit, so the true extreme is never less extreme.

    Attributes
    ----------
    at_limit
        Whether the cost stopped the search. If not, a bound, a constraint or the quantity's own range did.
    resting
        For each variable at a bound, how far the value would fall for each unit that the bound gave way.
    unfinished
        Why the search did not come to an end, or "".
    profile
        The value, cost and place of each point of the profile that was visited, on either side of the limit.
    """

    x: np.ndarray
    value: float
    cost: float
    at_limit: bool
    resting: np.ndarray
    unfinished: str
    profile: list[tuple[float, float, np.ndarray]]


class Walk:
    """Minimises the quantity subject to `cost <= limit`, the box and the constraints.

    `least_cost` is that of the best fit. `iterations` is the most steps of all descents together.
    """

    def __init__(
        self, evaluate: Evaluate, box: Box, least_cost: float, limit: float, iterations: int
    ) -> None:
        self._evaluate, self._box, self._least, self._limit = evaluate, box, least_cost, limit
        self._margin = limit - least_cost
        self._descender = Descender(evaluate, box, iterations)

    def to_extreme(self, start: np.ndarray, floor: float = -np.inf) -> Extreme:
        """Walk from a point within the limit, at most to `floor`. Raises a `RunError` if `start` fails."""
        here = behind = first = self._evaluate(self._box.clip(start), derivatives=True)
        stride = length = first_stride = self._first_stride(first, self._box.free)
        aim = np.sqrt(self._margin * (1 - CLOSE / 2))  # the root of a quadratic profile is a straight line
        profile, slope, at_limit, unfinished = [(first.value, first.cost, first.x)], 0.0, False, ""
        for _ in range(_MOST_STRIDES):
            travelled = abs(first.value - here.value) or first_stride
            size = min(travelled, max(abs(here.value), NOISE * travelled))
            if here.value <= floor or length <= _SHORTEST * size:
                break
            there, multiplier, unfinished = self._pull(here, slope, behind, stride, length)
            if there.meets_constraints:
                profile.append((there.value, there.cost, there.x))
            gone = here.value - there.value
            if there.cost > self._limit or not there.meets_constraints:  # too far: aim in between
                share = (aim - self._height(here)) / max(self._height(there) - self._height(here), 1e-300)
                stride = float(np.clip(share, 0, _MOST_OF_A_REFUSED_STRIDE)) * (
                    min(gone, stride) if gone > 0 else stride
                )
                length, behind = length / 2, there
            else:
                behind, here, slope = here, there, multiplier
                if at_limit := self._is_at_limit(here):
                    if not unfinished or gone < CLOSE * travelled:
                        break
                    stride = 0.0  # at the limit, but the fit there can still improve
                elif gone < _HELD_BACK * stride:  # held back: pull harder
                    left = self._limit - here.cost
                    if self._is_held and left < CLOSE * slope * max(travelled, first_stride):
                        break  # a constraint takes the pull, and all the cost that is left would buy nothing
                    length /= _SHORTENING if gone > _STUCK * stride else _SHORTENING_IF_STUCK
                    stride = min(stride, length)
                else:
                    height, longest = self._height(here), max(_GROWTH * gone, length)
                    newton = 2 * height * (aim - height) / slope if slope > 0 else np.inf
                    stride = min(newton, longest) if height > _FLAT * aim else longest
                    length = max(stride, length / 2)
            if self._descender.exhausted:
                break
        else:
            unfinished = unfinished or f"The search did not settle in {_MOST_STRIDES} strides."
        resting = self._resting(here, slope if at_limit else 0)
        if here.value <= floor:
            unfinished = ""
        elif not (at_limit or self._is_held or self._descender.exhausted):
            # At the quantity's own extreme no penalty settles, so the quantity's gradient decides.
            promised = self._first_stride(here, self._box.free & (resting == 0))
            stalled = promised > _STUCK * (first.value - here.value) + NOISE * abs(here.value)
            unfinished = (unfinished or _STALLED) if stalled else ""
        return Extreme(here.x, here.value, here.cost, at_limit, resting, unfinished, profile)

    def can_fall(self, start: np.ndarray, fall: float) -> bool:
        """Whether the quantity can fall this much below its value at `start`, within the limit."""
        here = self._evaluate(start, derivatives=True)
        there, _, _ = self._pull(here, 0, here, _OVERSHOOT * fall, fall)
        return here.value - there.value >= fall and there.cost <= self._limit

    def _pull(
        self, here: Point, slope: float, other: Point, stride: float, length: float
    ) -> tuple[Point, float, str]:
        """The profile's point about `stride` below `here`, its slope, and why it is not exact, if it is not.

        The line through `other` gives a first guess.
        """
        descender, penalty = self._descender, _PENALTY * self._margin / length**2
        target = here.value - stride - np.clip(slope / penalty, 0, length)
        descender.penalties = replace(descender.penalties, target_weight=np.sqrt(penalty / 2), target=target)
        halfway = here.value - stride / 2

        def tolerance(point: Point) -> float:
            """A point that has come along, and is far from the limit, only leads the way."""
            distance = min(abs(point.cost - self._limit), self._margin) if point.value < halfway else 0
            return _EXACT * self._margin + _ROUGH * distance

        if other.value != here.value and stride:
            guess = here.x + (other.x - here.x) * stride / (here.value - other.value)
            with suppress(RunError):
                here = min(
                    here,
                    self._evaluate(self._box.clip(guess), derivatives=True),
                    key=descender.penalties.merit,
                )
        there, unfinished = descender.descend(here, tolerance)
        if not unfinished and self._is_at_limit(there):
            there, unfinished = descender.settle(there, tolerance)
        return there, penalty * (there.value - target), unfinished

    @property
    def _is_held(self) -> bool:
        return bool(np.any(self._descender.penalties.multipliers))

    def _is_at_limit(self, point: Point) -> bool:
        return 0 <= self._limit - point.cost <= CLOSE * self._margin

    def _height(self, point: Point) -> float:
        return float(np.sqrt(max(point.cost - self._least, 0)))

    def _first_stride(self, point: Point, moving: np.ndarray) -> float:
        """Half the way to the limit by the quadratic model, in which no variable may go far."""
        reach = _FIRST_REACH * self._box.units(point.x) * moving
        jacobian = point.triangle * reach
        curvatures, axes = np.linalg.eigh(jacobian.T @ jacobian / self._margin)
        along = (point.quantity.slopes * reach) @ axes
        return 0.5 * float(np.sqrt(along**2 @ (1 / (1 + np.maximum(curvatures, 0)))))

    def _resting(self, point: Point, slope: float) -> np.ndarray:
        """The multipliers of the bounds. `slope` is the profile's, if the cost is at its limit."""
        box, push = self._box, point.quantity.slopes
        if slope > 0:
            push = push + 2 * point.residuals.value @ point.residuals.slopes / slope
        near = _AT_BOUND * np.minimum(box.upper - box.lower, 1)
        held = ((point.x <= box.lower + near) & (push > 0)) | ((point.x >= box.upper - near) & (push < 0))
        return np.where(held & box.free, np.abs(push), 0.0)
