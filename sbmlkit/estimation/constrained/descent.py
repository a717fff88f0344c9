"""The least cost where constraints must hold, with or without a pull on the quantity.

This is sequential quadratic programming with Levenberg-Marquardt damping. It sees each residual and each
constraint, so it meets a constraint before crossing it, and can correct a step without derivatives.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sbmlkit.errors import RunError
from sbmlkit.estimation.box import Box
from sbmlkit.estimation.constrained.plateau import off_plateau
from sbmlkit.estimation.constrained.point import Evaluate, Point
from sbmlkit.estimation.constrained.step import Linearised, Penalties, Step

Tolerance = Callable[[Point], float]  # the least gain for which a step from that point is worth taking

_CORRECTIONS = 3
# A step's quality is its gain over its promise. By the least quality, what it does to the damping.
_GOOD, _FAILED_QUALITY, _WORST_QUALITY = 0.8, -2.0, -10.0
_DAMPING_FACTORS = {_GOOD: 0.2, 0.6: 0.4, 0.3: 1.0, -np.inf: 2.5}
_TIGHTENING, _RELAXING = 10, 1000  # of the constraints' weight, and of the damping
_FIRST_DAMPING, _LEAST_DAMPING = 10.0, 1e-7
_MOST_CONSTRAINT_WEIGHT = 1e6
_STEPS_BETWEEN_JUMPS = 15  # a slow descent may be on a plateau
# Refused steps also end a descent in a thin valley, or in noise. At a true minimum, a step with moderate
# damping promises at most so many tolerances.
_MODERATE_DAMPING, _MOST_LEFT = 100.0, 20


class Descender:
    """Makes descents on one problem, and carries what it learns of the curvature from each to the next.

    `iterations` is the most steps of all descents together. Each step takes derivatives once at most.
    """

    def __init__(self, evaluate: Evaluate, box: Box, iterations: int) -> None:
        self._evaluate, self._box, self._iterations = evaluate, box, iterations
        self._correction, self._damping = np.zeros((len(box.lower),) * 2), _FIRST_DAMPING
        self.penalties, self.steps = Penalties(), 0

    @property
    def exhausted(self) -> bool:
        return self.steps >= self._iterations

    def descend(self, here: Point, tolerance: Tolerance) -> tuple[Point, str]:
        """The point reached, and why it is no minimum, or "" if it is one."""
        correction, damping, last_jump = self._correction, self._damping, self.steps
        may_relax, failure = True, ""
        model = Linearised(here, self._box, self.penalties, correction)
        while not self.exhausted:
            step = model.step(here, damping)
            if step.promised >= tolerance(here):
                self.steps += 1
                try:
                    there, taken, quality = self._corrected(model, step, here, damping)
                except RunError as error:
                    there, taken, quality, failure = here, step, _FAILED_QUALITY, str(error)
                if not (may_relax := there is not here):
                    damping += (1 - quality) * step.promised / step.length**2  # the curvature that it met
                    continue
                damping *= next(factor for least, factor in _DAMPING_FACTORS.items() if quality > least)
                self._damping = damping = max(damping, _LEAST_DAMPING)
                self.penalties = replace(self.penalties, multipliers=taken.multipliers)
                self._correction = correction = self._updated(correction, here, there)
                here, failure = there, ""
                if self.steps - last_jump >= _STEPS_BETWEEN_JUMPS:
                    here, last_jump = self._off_plateau(here, tolerance), self.steps
            elif not here.meets_constraints and self.penalties.constraint_weight < _MOST_CONSTRAINT_WEIGHT:
                self.penalties = replace(
                    self.penalties, constraint_weight=_TIGHTENING * self.penalties.constraint_weight
                )
                may_relax = True
            # Damping and an old estimate of curvature can make a good step look worthless.
            elif may_relax and damping > _LEAST_DAMPING:
                damping = max(damping / _RELAXING, _LEAST_DAMPING)
                continue
            elif may_relax and correction.any():
                correction = np.zeros_like(correction)
            else:
                return here, self._obstacle(here, tolerance(here), failure)
            model = Linearised(here, self._box, self.penalties, correction)
        return here, f"The search was still moving after {self._iterations} iterations."

    def settle(self, here: Point, tolerance: Tolerance) -> tuple[Point, str]:
        """Go on from a minimum for as long as it proves to be a plateau."""
        unfinished = ""
        while not unfinished and (better := self._off_plateau(here, tolerance)) is not here:
            here, unfinished = self.descend(better, tolerance)
        return here, unfinished

    def _off_plateau(self, here: Point, tolerance: Tolerance) -> Point:
        return off_plateau(self._evaluate, self._box, self.penalties, here, tolerance(here))

    def _obstacle(self, here: Point, tolerance: float, failure: str) -> str:
        """Why a point from which no step gains is no minimum, or "" if it is one."""
        if not here.meets_constraints:
            return "A constraint could not be met."
        model = Linearised(here, self._box, self.penalties, np.zeros_like(self._correction))
        if model.step(here, _MODERATE_DAMPING).promised < _MOST_LEFT * tolerance:
            return ""
        if failure:
            return f"Stopped next to points that cannot be evaluated. {failure}"
        return (
            "The gradient leads on, but no step gains, as at a kink or where integration error is too large."
        )

    def _corrected(
        self, model: Linearised, step: Step, here: Point, damping: float
    ) -> tuple[Point, Step, float]:
        """Try a step, and aim again from where it lands. Also return the gain's share of the promise."""
        promised, taken, best = step.promised, step, -np.inf
        for _ in range(1 + _CORRECTIONS):
            there = self._evaluate(step.x, derivatives=False)
            if (gain := self.penalties.merit(here) - self.penalties.merit(there)) <= best:
                break
            taken, best = step, gain
            if gain > _GOOD * promised and there.meets_constraints:
                break
            step = model.step(there, damping)
            if there.meets_constraints and step.promised < max(gain, 0) + (1 - _GOOD) * promised:
                break
        there = self._evaluate(taken.x, derivatives=True) if best > 0 else here
        return there, taken, max(best / promised, _WORST_QUALITY)

    def _updated(self, correction: np.ndarray, old: Point, new: Point) -> np.ndarray:
        """Powell's symmetric update, from how the Jacobian itself changed along the step."""
        penalties, moved = self.penalties, new.x - old.x
        change = new.residuals.value @ (new.residuals.slopes - old.residuals.slopes)
        change += penalties.target_weight * penalties.miss(new.value) * (new.quantity - old.quantity).slopes
        change -= penalties.multipliers @ (new.slack.slopes - old.slack.slopes)
        missed, along = change - correction @ moved, moved / self._box.units(new.x) ** 2
        along /= along @ moved
        crossed = np.outer(missed, along)
        return correction + crossed + crossed.T - missed @ moved * np.outer(along, along)


class Record:
    """An `Evaluate` that keeps each point which meets the constraints and ranks before all earlier ones."""

    def __init__(self, evaluate: Evaluate, rank: Callable[[Point], float]) -> None:
        self._evaluate, self._rank, self._best = evaluate, rank, np.inf
        self.path: list[np.ndarray] = []

    def __call__(self, x: np.ndarray, *, derivatives: bool) -> Point:
        point = self._evaluate(x, derivatives=derivatives)
        if point.meets_constraints and (rank := self._rank(point)) < self._best:
            self._best = rank
            self.path.append(x)
        return point
