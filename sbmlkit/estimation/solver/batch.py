"""The one batched solver: Levenberg-Marquardt within bounds, for many small problems at once.

No member's path depends on another's, so a result is the same in any batch.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sbmlkit.estimation.solver.steps import Iterates, judge, propose
from sbmlkit.jit import lean_kernel
from sbmlkit.jit.lanes import aligned_zeros
from sbmlkit.jit.pointers import floats, pack, row_addresses

# (x, members) -> cost (k,), gradient (k, p), approximate Hessian (k, p, p).
Evaluate = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, ...]]


@dataclass(frozen=True)
class Solution:
    """The best point of each member. `cost` is infinite where even the start could not be evaluated."""

    x: np.ndarray
    cost: np.ndarray
    converged: np.ndarray
    evaluations: np.ndarray
    last_step: np.ndarray  # the step under `step_tolerance` that was not evaluated, or zeros


Minimize = Callable[..., Solution]  # `minimize_batch`, or what stands in for it


def least_squares_terms(residuals: np.ndarray, jacobian: np.ndarray) -> tuple[np.ndarray, ...]:
    """The cost, gradient and Gauss-Newton Hessian of sums of squared residuals (k, r), given (k, r, p)."""
    count, rows, size = jacobian.shape
    _check_shape("residuals", residuals, (count, rows))
    terms = np.zeros(count), np.zeros((count, size)), np.zeros((count, size, size))
    _add_squares(floats(residuals), floats(jacobian), *terms)
    return terms


def minimize_batch(
    evaluate: Evaluate,
    start: np.ndarray,
    lower: np.ndarray | float,
    upper: np.ndarray | float,
    *,
    tolerance: float = 1e-8,
    max_iterations: int = 100,
    damping: float = 1e-3,
    max_step: float = np.inf,
    scale_damping: bool = True,
    step_tolerance: float = 0.0,
    noise: float = 0.0,
    keep: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
) -> Solution:
    """Minimise one cost for each row of `start`.

    Parameters
    ----------
    evaluate
        Called with trial points and the ascending row numbers of the members that they belong to.
        A cost that is not finite rejects the point.
    tolerance
        A member has converged when its next step promises less than `tolerance * (1 + |cost|)`.
    damping
        The first step's damping, relative to the Hessian's diagonal.
    max_step
        The most that one step may change any variable.
    scale_damping
        Damp each variable by its own curvature. Without it all are damped alike, which suits logarithms.
    step_tolerance
        A member has also converged when its next step changes no variable by more than this.
    noise
        The error of a cost. Early steps that raise it by less are taken, as the gradient knows better.
    keep
        Called after each step with the members that took it and the costs of all. It says which of the
        former go on. The others end where they are, not converged.
    """
    low, high = (
        np.array(np.broadcast_to(bound, start.shape), dtype=float, order="C") for bound in (lower, upper)
    )
    x, (count, size) = np.ascontiguousarray(np.clip(start, low, high)), start.shape
    cost, gradient, hessian = (part.copy() for part in _terms(evaluate, x, np.arange(count)))
    usable = np.isfinite(cost + gradient.sum(axis=1) + hessian.sum(axis=(1, 2)))
    cost[~usable] = np.inf
    members, matrix = np.flatnonzero(usable), aligned_zeros(size, size + 1)
    search = Iterates(
        size, tolerance, step_tolerance, max_step, scale_damping, low, high, x, cost, gradient, hessian,
        scales=np.zeros_like(x),
        dampings=np.full(count, damping, dtype=float),
        refusals=np.zeros(count, dtype=np.int64),
        converged=np.zeros(count, dtype=np.int64),
        evaluations=np.ones(count, dtype=np.int64),
        last_step=np.zeros_like(x),
        members=members,
        trial=np.empty_like(x),
        promised=np.empty(count),
        step=np.empty(size),
        held=np.empty(size, dtype=np.int64),
        matrix=row_addresses(matrix),
    )  # fmt: skip
    packed, going = pack(search), len(members)
    for iteration in range(max_iterations):
        if not (going := propose(packed, going)):
            break
        terms = _terms(evaluate, search.trial[:going], members[:going])
        judge(packed, going, noise * 0.25**iteration, *terms)
        if keep is not None:
            kept = members[:going][keep(members[:going], cost)]
            going, members[: len(kept)] = len(kept), kept
    return Solution(x, cost, search.converged > 0, search.evaluations, search.last_step)


def _terms(evaluate: Evaluate, x: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, ...]:
    """The kernels read these arrays by the size of `x`, so a wrong size would read other memory."""
    (count, size), (cost, gradient, hessian) = x.shape, map(floats, evaluate(x.copy(), members.copy()))
    _check_shape("cost", cost, (count,))
    _check_shape("gradient", gradient, (count, size))
    _check_shape("Hessian", hessian, (count, size, size))
    return cost, gradient, hessian


def _check_shape(name: str, array: np.ndarray, shape: tuple[int, ...]) -> None:
    if array.shape != shape:
        raise ValueError(f"The {name} must have the shape {shape}; got {array.shape}.")


def compile_solver() -> None:
    """Solve a trivial problem, so that the solver is in the cache when real work needs it."""
    minimize_batch(lambda x, _: least_squares_terms(x, np.ones((1, 1, 1))), np.ones((1, 1)), -2.0, 2.0)


@lean_kernel
def _add_squares(
    residuals: np.ndarray, jacobian: np.ndarray, cost: np.ndarray, gradient: np.ndarray, hessian: np.ndarray
) -> None:
    count, rows, size = jacobian.shape
    for k in range(count):
        for r in range(rows):
            cost[k] += residuals[k, r] * residuals[k, r]
            for i in range(size):
                derivative = 2 * jacobian[k, r, i]
                if derivative != 0:
                    gradient[k, i] += derivative * residuals[k, r]
                    for j in range(size):
                        hessian[k, i, j] += derivative * jacobian[k, r, j]
