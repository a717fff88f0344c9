"""The batched solver's two moves: propose a trial point for each member, and judge it."""

from typing import NamedTuple

import numpy as np

from sbmlkit.jit import lean_inner_kernel, lean_kernel
from sbmlkit.jit.lanes import LANES, all_lanes, in_lanes
from sbmlkit.jit.pointers import Floats, Integers, Rows, offset, unpacker

_LEAST_DAMPING = 1e-14
_MOST_DAMPING = 1e12


class Iterates(NamedTuple):
    """The options of `minimize_batch` and the state of all members, with arrays flattened."""

    size: int  # of a point
    tolerance: float
    step_tolerance: float
    max_step: float
    scale_damping: int
    low: Floats
    high: Floats
    x: Floats
    cost: Floats
    gradient: Floats
    hessian: Floats
    scales: Floats  # of each variable's damping
    dampings: Floats
    refusals: Integers  # in a row
    converged: Integers
    evaluations: Integers
    last_step: Floats
    members: Integers  # those still going come first
    trial: Floats  # for each of those
    promised: Floats  # the fall in cost there, by the quadratic model
    step: Floats  # of one member, like the rest
    held: Integers  # at a bound?
    matrix: Rows  # the step's equations, with their right side as the last column


_iterates = unpacker(Iterates)


@lean_kernel
def propose(packed: bytes, count: int) -> int:
    """Find trial points for the first `count` members. Return how many have not converged."""
    search, going = _iterates(packed), 0
    size, step = search.size, search.step
    for row in range(count):
        k = search.members[row]
        x, scales = offset(search.x, k * size), offset(search.scales, k * size)
        hessian = offset(search.hessian, k * size * size)
        largest = 1e-300
        for i in range(size):
            largest = max(largest, hessian[i * size + i])
        for i in range(size):
            own = max(max(scales[i], hessian[i * size + i]), 1e-20 * largest)
            scales[i] = own if search.scale_damping else largest
        least_gain, promised = search.tolerance * (1 + abs(search.cost[k])), 0.0
        may_relax = search.refusals[k] == 0
        longest = np.inf
        while search.dampings[k] < _MOST_DAMPING:
            gain, longest = _bounded_step(search, k), 0.0
            for i in range(size):
                longest = max(longest, abs(step[i]))
            if not gain >= 0 or longest > search.max_step:
                search.dampings[k] *= 4
                may_relax, longest = False, np.inf
            elif gain <= least_gain and may_relax and search.dampings[k] > 1e-9:
                # Damping alone can make a step look worthless, so look again with less.
                search.dampings[k] *= 1e-3
            else:
                promised = gain
                break
        short = longest <= search.step_tolerance
        for i in range(size):
            trial = min(max(x[i] + step[i], search.low[k * size + i]), search.high[k * size + i])
            search.trial[going * size + i] = trial
            search.last_step[k * size + i] = trial - x[i] if short else 0.0
        if promised > least_gain and not short:
            search.members[going], search.promised[going] = k, promised
            going += 1
        else:
            search.converged[k] = 1
    return going


@lean_kernel
def judge(
    packed: bytes, count: int, slack: float, cost: np.ndarray, gradient: np.ndarray, hessian: np.ndarray
) -> None:
    """Move to the trial points that are better, and adjust the damping by how well the step was predicted."""
    search = _iterates(packed)
    size = search.size
    for row in range(count):
        k, trial, promised = search.members[row], offset(search.trial, row * size), search.promised[row]
        x, total = offset(search.x, k * size), cost[row]
        search.evaluations[k] += 1
        for i in range(size):
            total += gradient[row, i] + hessian[row, i, i]
        if abs(total) < np.inf and cost[row] < search.cost[k] + slack:
            excess = 2 * max((search.cost[k] - cost[row]) / promised, 0.0) - 1
            factor = max(0.1, 1 - excess * excess * excess)
            search.dampings[k] = max(search.dampings[k] * factor, _LEAST_DAMPING)
            search.refusals[k], search.cost[k] = 0, cost[row]
            for i in range(size):
                x[i], search.gradient[k * size + i] = trial[i], gradient[row, i]
                for j in range(size):
                    search.hessian[(k * size + i) * size + j] = hessian[row, i, j]
        else:
            search.refusals[k] += 1
            # The damping that would roughly halve the refused step, however little there was before.
            length = 0.0
            for i in range(size):
                length += search.scales[k * size + i] * (trial[i] - x[i]) * (trial[i] - x[i])
            search.dampings[k] = max(search.dampings[k] * (1 << search.refusals[k]), promised / length)


@lean_inner_kernel
def _bounded_step(search: Iterates, k: int) -> float:
    """Fill search.step, holding variables at the bounds that they would cross. Return the promised gain."""
    size, step, held, matrix = search.size, search.step, search.held, search.matrix
    x, low, high = offset(search.x, k * size), offset(search.low, k * size), offset(search.high, k * size)
    gradient, hessian = offset(search.gradient, k * size), offset(search.hessian, k * size * size)
    for i in range(size):
        step[i] = 0.0
        held[i] = (x[i] <= low[i] and gradient[i] >= 0) or (x[i] >= high[i] and gradient[i] <= 0)
    crossed = True
    while crossed:
        for i in range(size):
            row = matrix[i]
            for block in range(size // LANES + 1):
                in_lanes(row)[block] = all_lanes(0.0)
            for j in range(i, i if held[i] else size):
                row[j] = hessian[i * size + j]
            row[i] += 1.0 if held[i] else search.dampings[k] * search.scales[k * size + i]
            row[size] = step[i] if held[i] else -gradient[i]
        for j in range(size):
            for i in range(size if held[j] else 0):
                if not held[i]:
                    matrix[i][j] = 0.0
                    matrix[i][size] -= hessian[i * size + j] * step[j]
        if not _solve_positive_definite(matrix, size):
            return np.nan
        crossed = False
        for i in range(size):
            step[i] = min(max(matrix[i][size], low[i] - x[i]), high[i] - x[i])
            if step[i] != matrix[i][size] and not held[i]:
                held[i], crossed = 1, True
    gain = 0.0
    for i in range(size):
        derivative = gradient[i] + 0.5 * hessian[i * size + i] * step[i]
        for j in range(i):
            derivative += hessian[i * size + j] * step[j]
        gain -= step[i] * derivative
    return gain


@lean_inner_kernel
def _solve_positive_definite(matrix: Rows, size: int) -> bool:
    """Eliminate in the upper triangle, and leave the solution in the last column.

    LAPACK's call overhead exceeds the work at these sizes.
    """
    for i in range(size):
        pivot = matrix[i]
        if not pivot[i] > 0:
            return False
        inverse = 1 / pivot[i]
        for j in range(i + 1, size):
            ratio, row = pivot[j] * inverse, in_lanes(matrix[j])
            for block in range(j // LANES, size // LANES + 1):
                row[block] -= ratio * in_lanes(pivot)[block]
    for j in range(size - 1, -1, -1):
        solution = matrix[j][size] = matrix[j][size] / matrix[j][j]
        for i in range(j):
            matrix[i][size] -= matrix[i][j] * solution
    return True
