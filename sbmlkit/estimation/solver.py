"""The one batched solver: Levenberg-Marquardt within bounds, for many small problems at once.

No member's path depends on another's, so a result is the same in any batch.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sbmlkit.jit import inner_kernel, kernel

# (x, members) -> cost (k,), gradient (k, p), approximate Hessian (k, p, p), then any arrays (k, ...) to keep.
Evaluate = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, ...]]

_LEAST_DAMPING = 1e-14
_MOST_DAMPING = 1e12


@dataclass(frozen=True)
class Solution:
    """The best point of each member. `cost` is infinite where even the start could not be evaluated."""

    x: np.ndarray
    cost: np.ndarray
    gradient: np.ndarray
    hessian: np.ndarray
    kept: tuple[np.ndarray, ...]  # what else `evaluate` returned at `x`
    converged: np.ndarray
    evaluations: np.ndarray
    last_step: np.ndarray  # the step under `step_tolerance` that was not evaluated, or zeros


Minimize = Callable[..., Solution]  # `minimize_batch`, or what stands in for it


def least_squares_terms(residuals: np.ndarray, jacobian: np.ndarray) -> tuple[np.ndarray, ...]:
    """The cost, gradient and Gauss-Newton Hessian of sums of squared residuals (k, r), given (k, r, p)."""
    return _least_squares_terms(np.ascontiguousarray(residuals), np.ascontiguousarray(jacobian))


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
    """
    low, high = (
        np.array(np.broadcast_to(bound, start.shape), dtype=float, order="C") for bound in (lower, upper)
    )
    x = np.ascontiguousarray(np.clip(start, low, high))
    members = np.arange(len(x))
    cost, gradient, hessian, *kept = (np.array(part, order="C") for part in evaluate(x.copy(), members))
    usable = np.isfinite(cost + gradient.sum(axis=1) + hessian.sum(axis=(1, 2)))
    cost[~usable] = np.inf
    members = members[usable]
    scales, dampings, refusals = np.zeros_like(x), np.full(len(x), damping), np.zeros(len(x))
    converged, evaluations = np.zeros(len(x), dtype=bool), np.ones(len(x), dtype=int)
    last_step = np.zeros_like(x)
    for iteration in range(max_iterations):
        least_gain = tolerance * (1 + np.abs(cost))
        trial, promised = _propose(
            members,
            x,
            gradient,
            hessian,
            low,
            high,
            scales,
            dampings,
            refusals,
            least_gain,
            max_step,
            scale_damping,
        )
        steps = trial - x[members]
        short = np.abs(steps).max(axis=1, initial=0) <= step_tolerance
        last_step[members[short]] = steps[short]
        going = (promised > least_gain[members]) & ~short
        converged[members[~going]] = True
        members, trial, promised = members[going], trial[going], promised[going]
        if not len(members):
            break
        new_cost, new_gradient, new_hessian, *new_kept = evaluate(trial, members)
        evaluations[members] += 1
        new_cost, new_gradient, new_hessian = map(np.ascontiguousarray, (new_cost, new_gradient, new_hessian))
        better = _judge(
            members, trial, promised, new_cost, new_gradient, new_hessian,
            x, cost, gradient, hessian, scales, dampings, refusals, noise * 0.25**iteration,
        )  # fmt: skip
        for stored, new in zip(kept, new_kept, strict=True):
            stored[members[better]] = new[better]
    return Solution(x, cost, gradient, hessian, tuple(kept), converged, evaluations, last_step)


def compile_solver() -> None:
    """Solve a trivial problem, so that the solver is in the cache when real work needs it."""
    minimize_batch(lambda x, _: least_squares_terms(x, np.ones((1, 1, 1))), np.ones((1, 1)), -2.0, 2.0)


@kernel
def _least_squares_terms(residuals: np.ndarray, jacobian: np.ndarray) -> tuple[np.ndarray, ...]:
    count, rows, size = jacobian.shape
    cost, gradient, hessian = np.zeros(count), np.zeros((count, size)), np.zeros((count, size, size))
    for k in range(count):
        for r in range(rows):
            cost[k] += residuals[k, r] ** 2
            for i in range(size):
                slope = 2 * jacobian[k, r, i]
                if slope != 0:
                    gradient[k, i] += slope * residuals[k, r]
                    for j in range(size):
                        hessian[k, i, j] += slope * jacobian[k, r, j]
    return cost, gradient, hessian


@kernel
def _judge(
    members: np.ndarray,
    trial: np.ndarray,
    promised: np.ndarray,
    new_cost: np.ndarray,
    new_gradient: np.ndarray,
    new_hessian: np.ndarray,
    x: np.ndarray,
    cost: np.ndarray,
    gradient: np.ndarray,
    hessian: np.ndarray,
    scales: np.ndarray,
    dampings: np.ndarray,
    refusals: np.ndarray,
    slack: float,
) -> np.ndarray:
    """Move to the trial points that are better, and adjust the damping by how well the step was predicted."""
    size = x.shape[1]
    better = np.zeros(len(members), dtype=np.bool_)
    for row in range(len(members)):
        k = members[row]
        total = new_cost[row]
        for i in range(size):
            total += new_gradient[row, i] + new_hessian[row, i, i]
        if np.isfinite(total) and new_cost[row] < cost[k] + slack:
            quality = max((cost[k] - new_cost[row]) / promised[row], 0.0)
            dampings[k] = max(dampings[k] * max(0.1, 1 - (2 * quality - 1) ** 3), _LEAST_DAMPING)
            better[row], refusals[k], cost[k] = True, 0, new_cost[row]
            for i in range(size):
                x[k, i], gradient[k, i] = trial[row, i], new_gradient[row, i]
                for j in range(size):
                    hessian[k, i, j] = new_hessian[row, i, j]
        else:
            refusals[k] += 1
            # The damping that would roughly halve the refused step, however little there was before.
            length = 0.0
            for i in range(size):
                length += scales[k, i] * (trial[row, i] - x[k, i]) ** 2
            dampings[k] = max(dampings[k] * 2.0 ** refusals[k], promised[row] / length)
    return better


@kernel
def _propose(
    members: np.ndarray,
    x: np.ndarray,
    gradient: np.ndarray,
    hessian: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    scales: np.ndarray,
    dampings: np.ndarray,
    refusals: np.ndarray,
    least_gain: np.ndarray,
    max_step: float,
    scale_damping: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Each member's next trial point, and the fall in cost that its quadratic model promises."""
    size = x.shape[1]
    trial, promised = np.empty((len(members), size)), np.zeros(len(members))
    step, work, factor = np.empty(size), np.empty(size), np.empty((size, size))
    held = np.empty(size, dtype=np.bool_)
    for row in range(len(members)):
        k = members[row]
        largest = 1e-300
        for i in range(size):
            largest = max(largest, hessian[k, i, i])
        for i in range(size):
            scales[k, i] = max(scales[k, i], hessian[k, i, i], 1e-20 * largest) if scale_damping else largest
        may_relax = refusals[k] == 0
        while dampings[k] < _MOST_DAMPING:
            gain = _bounded_step(
                k, x, gradient, hessian, low, high, scales, dampings[k], step, work, factor, held
            )
            longest = 0.0
            for i in range(size):
                longest = max(longest, abs(step[i]))
            if not gain >= 0 or longest > max_step:
                dampings[k] *= 4
                may_relax = False
            elif gain <= least_gain[k] and may_relax and dampings[k] > 1e-9:
                # Damping alone can make a step look worthless, so look again with less.
                dampings[k] *= 1e-3
            else:
                promised[row] = gain
                break
        for i in range(size):
            trial[row, i] = min(max(x[k, i] + step[i], low[k, i]), high[k, i])
    return trial, promised


@inner_kernel
def _bounded_step(
    k: int,
    x: np.ndarray,
    gradient: np.ndarray,
    hessian: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    scales: np.ndarray,
    damping: float,
    step: np.ndarray,
    work: np.ndarray,
    factor: np.ndarray,
    held: np.ndarray,
) -> float:
    """Fill `step`, holding variables at the bounds that they would cross. Return the promised gain."""
    size = len(step)
    for i in range(size):
        step[i] = 0.0
        pushed_down, pushed_up = gradient[k, i] >= 0, gradient[k, i] <= 0
        held[i] = (x[k, i] <= low[k, i] and pushed_down) or (x[k, i] >= high[k, i] and pushed_up)
    crossed = True
    while crossed:
        for i in range(size):
            work[i] = step[i] if held[i] else -gradient[k, i]
            for j in range(size):
                factor[i, j] = 0.0 if held[i] or held[j] else hessian[k, i, j]
                if held[j] and not held[i]:
                    work[i] -= hessian[k, i, j] * step[j]
            factor[i, i] += 1.0 if held[i] else damping * scales[k, i]
        if not _solve_positive_definite(factor, work):
            return np.nan
        crossed = False
        for i in range(size):
            step[i] = min(max(work[i], low[k, i] - x[k, i]), high[k, i] - x[k, i])
            if step[i] != work[i] and not held[i]:
                held[i] = crossed = True
    gain = 0.0
    for i in range(size):
        curvature = 0.0
        for j in range(size):
            curvature += hessian[k, i, j] * step[j]
        gain -= step[i] * (gradient[k, i] + 0.5 * curvature)
    return gain


@inner_kernel
def _solve_positive_definite(matrix: np.ndarray, vector: np.ndarray) -> bool:
    """Solve in place by symmetric elimination. LAPACK's call overhead exceeds the work at these sizes."""
    size = len(vector)
    for i in range(size):
        if not matrix[i, i] > 0:
            return False
        inverse = 1 / matrix[i, i]
        for j in range(i + 1, size):
            ratio = matrix[i, j] * inverse
            vector[j] -= ratio * vector[i]
            for column in range(np.uint64(j), np.uint64(size)):  # unsigned indices skip the wrap-around test
                matrix[j, column] -= ratio * matrix[i, column]
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            vector[i] -= matrix[i, j] * vector[j]
        vector[i] /= matrix[i, i]
    return True
