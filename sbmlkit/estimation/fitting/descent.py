"""One local minimisation within bounds, of any cost that has a gradient and a Gauss-Newton Hessian."""

import logging
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sbmlkit.errors import RunError
from sbmlkit.estimation.solver import minimize_batch

Terms = tuple[float, np.ndarray, np.ndarray]  # a value, its gradient and its approximate Hessian
Cost = Callable[[np.ndarray], Terms]  # raises a RunError, with the reason, where it cannot be evaluated

_RECENT = 50  # steps
_MEMORY = 40  # of L-BFGS, in steps. Beside a gradient it costs nothing, and sloppy problems need it.


@dataclass(frozen=True)
class Descent:
    """The best point that was seen. `value` is infinite if even the start could not be evaluated."""

    x: np.ndarray
    value: float
    converged: bool
    message: str
    evaluations: int
    origin: str = "random"  # of its start: or "nominal", or "learnt" from other descents

    @property
    def status(self) -> str:
        return "converged" if self.converged else "failed" if np.isinf(self.value) else "stopped"


class _Watched:
    """A cost on its free variables that keeps its best point, and is infinite where it fails."""

    def __init__(self, cost: Cost, start: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> None:
        self._cost, self._lower, self._upper = cost, lower, upper
        self.x, self.value = np.clip(start, lower, upper), np.inf
        self.failure, self._failed_at = "", -np.inf
        self._history: list[float] = []  # the best value before each evaluation
        self._free = np.flatnonzero(lower < upper)
        # First steps have a length of about 1, which suits a variable of 1e-9 or 1e9 only in its own units.
        self._units = np.maximum(np.minimum(upper - lower, 1), np.abs(self.x) / 30)[self._free]
        self._terms: Terms | None = None
        self.start, self.lower, self.upper = (
            point[self._free] / self._units for point in (self.x, lower, upper)
        )

    def __call__(self, point: np.ndarray) -> Terms:
        x, free, units = self.x.copy(), self._free, self._units
        x[free] = np.clip(point * units, self._lower[free], self._upper[free])
        if self._terms and np.array_equal(x, self.x):
            return self._terms
        self._history.append(self.value)
        try:
            value, gradient, hessian = self._cost(x)
            if not np.isfinite(value + gradient.sum() + hessian.sum()):
                raise RunError("The cost or its derivatives are not finite numbers.")
        except RunError as error:
            self.failure, self._failed_at = str(error), self.evaluations
            return np.inf, np.full(len(free), np.nan), np.broadcast_to(np.nan, (len(free), len(free)))
        hessian = hessian[free][:, free] * np.outer(units, units) if hessian.size else hessian
        terms = value, gradient[free] * units, hessian
        if value < self.value:
            self.x, self.value, self._terms = x, float(value), terms
        return terms

    @property
    def evaluations(self) -> int:
        return len(self._history)

    @property
    def cut_short(self) -> str:
        """The message of a descent that has used up its steps."""
        recent = min(_RECENT, self.evaluations - 1)
        gain = self._history[-recent] - self.value if recent else 0
        return f"It used up its {self.evaluations} steps. The last {recent} lowered the cost by {gain:.3g}."

    @property
    def best(self) -> np.ndarray:
        return self.x[self._free] / self._units

    @property
    def is_blocked(self) -> bool:
        """Did it stop next to points that cannot be evaluated?"""
        return self.evaluations - self._failed_at < 3


def descend(
    cost: Cost,
    start: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    *,
    optimizer: str = "fides",
    tolerance: float = 1e-7,
    max_iterations: int = 1000,
) -> Descent:
    """Minimise `cost` from `start`. A variable whose bounds are equal is held.

    Parameters
    ----------
    optimizer
        "fides" for Fides through pyPESTO, or "lm" for the Levenberg-Marquardt solver of this package.
        "lbfgs" is L-BFGS-B through pyPESTO. It needs no Hessian, so `cost` may give an empty array.
    tolerance
        The fall in cost for which one more step is not worth taking.
    """
    watched = _Watched(cost, np.asarray(start, dtype=float), np.asarray(lower), np.asarray(upper))
    with np.errstate(all="ignore"):
        if len(watched.start):
            converged, message = _OPTIMIZERS[optimizer](watched, tolerance, max_iterations)
        else:
            watched(watched.start)
            converged, message = True, "Nothing was left to search for."
    if np.isinf(watched.value):
        converged, message = False, watched.failure
    elif watched.is_blocked:
        converged, message = False, f"Stopped next to points that cannot be evaluated. {watched.failure}"
    return Descent(watched.x, watched.value, converged, message, watched.evaluations)


def fides_optimizer(tolerance: float = 1e-7, max_iterations: int = 1000) -> Any:
    """pyPESTO's Fides, on the Gauss-Newton Hessian throughout."""
    from pypesto.optimize import FidesOptimizer

    options = {"fatol": tolerance, "frtol": 0.0, "gatol": 0.0, "xtol": 1e-9, "maxiter": max_iterations}
    return FidesOptimizer(hessian_update=None, options=options, verbose=logging.CRITICAL)


def _by_fides(cost: _Watched, tolerance: float, max_iterations: int) -> tuple[bool, str]:
    import pypesto

    objective = pypesto.Objective(fun=cost, grad=True, hess=True)
    problem = pypesto.Problem(objective, cost.lower, cost.upper, copy_objective=False)
    try:
        with warnings.catch_warnings(action="ignore"):
            found = fides_optimizer(tolerance, max_iterations).minimize(problem, cost.start, "0")
    except (ValueError, ArithmeticError, AssertionError) as error:
        return False, f"Fides could not compute a step: {error}"
    return found.exitflag > 0, f"{found.message}."


def _by_lbfgs(cost: _Watched, tolerance: float, max_iterations: int) -> tuple[bool, str]:
    import pypesto.optimize

    def finite(x: np.ndarray) -> tuple[float, np.ndarray]:
        """Its line search gives up at an infinite value, but steps back from a high one."""
        value, gradient, _ = cost(x)
        return (value, gradient) if value < np.inf else (before + abs(before) + 1, np.zeros(len(x)))

    objective = pypesto.Objective(fun=finite, grad=True)
    problem = pypesto.Problem(objective, cost.lower, cost.upper, copy_objective=False)
    # It also stops at one poor step, so it begins afresh until that gains nothing.
    while (before := cost(cost.best)[0]) < np.inf and (left := max_iterations - cost.evaluations + 1) > 0:
        options = {"maxfun": left, "ftol": tolerance / (1 + abs(before)), "gtol": 0.0, "maxcor": _MEMORY}
        with warnings.catch_warnings(action="ignore"):
            pypesto.optimize.ScipyOptimizer("L-BFGS-B", options=options).minimize(problem, cost.best, "0")
        if before - cost.value <= 10 * tolerance:
            return True, "Converged."
    return False, cost.cut_short


def _by_levenberg_marquardt(cost: _Watched, tolerance: float, max_iterations: int) -> tuple[bool, str]:
    def evaluate(points: np.ndarray, _: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(np.array([part], dtype=float) for part in cost(points[0]))

    # Damping all variables alike stalls if their sizes differ much. Damping each by its curvature stalls if
    # one has none. So they take turns, until neither gains.
    x, value, last_converged = cost.start[None], cost(cost.start)[0], False
    for turn in range(max_iterations):
        if np.isinf(value) or (left := max_iterations - cost.evaluations) < 0:
            break
        own_damping = turn % 2 == 1
        found = minimize_batch(
            evaluate, x, cost.lower, cost.upper, tolerance=tolerance / (1 + abs(value)), damping=1e-6,
            scale_damping=own_damping, max_step=np.inf if own_damping else 2.0,
            max_iterations=min(left + 1, 15 if own_damping else 60),
        )  # fmt: skip
        x, gain, value = found.x, value - found.cost[0], found.cost[0]
        if turn > 0 and gain <= 10 * tolerance and (last_converged or found.converged[0]):
            return True, "Converged."
        last_converged = found.converged[0]
    return False, cost.cut_short


_OPTIMIZERS = {"fides": _by_fides, "lm": _by_levenberg_marquardt, "lbfgs": _by_lbfgs}
