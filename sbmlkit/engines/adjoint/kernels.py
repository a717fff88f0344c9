"""The steps of one stretch in reverse: the transpose of what `bdf.solve_sensitivities` does in each.

A step of order k gives the tangents s(n) = (I - gamma J)^-1 (sum of c(j) s(n - j) + gamma df/dp).
"""

import numpy as np

from sbmlkit.engines.compiled.kernels import bdf
from sbmlkit.engines.compiled.kernels.records import SLOTS, Workspace, integer
from sbmlkit.engines.compiled.kernels.smooth import workspace_at
from sbmlkit.jit import lean_inner_kernel, lean_kernel
from sbmlkit.jit.pointers import Floats, offset, run

HEADER = 3  # numbers that begin a record of the trace: its kind, a detail and the time


@lean_kernel
def count_steps(trace: np.ndarray, first: int, states: int) -> int:
    """In the run of steps that begins at `first`."""
    count = 0
    while first + count * (HEADER + states) < len(trace) and trace[first + count * (HEADER + states)] > 0:
        count += 1
    return count


@lean_kernel
def reverse_steps(
    workspace: int,
    point: np.ndarray,
    steps: np.ndarray,
    times: np.ndarray,
    weights: np.ndarray,
    pending: np.ndarray,
    adjoint: np.ndarray,
) -> None:
    """Add to `adjoint` the gradient, by the variables at `point`, of the weighted states at `times`.

    `steps` are the records of the stretch, and `times` count from its start. `pending` (slot, state) holds
    the gradient by the states of the last few steps. It is zero before and after.
    """
    work = workspace_at(workspace)
    system, states, reading = work.system, work.system.states, len(times) - 1
    for i in range(system.point_size):
        work.point[i] = point[i]
    run(system.prepare, work.point)
    for n in range(len(steps), 0, -1):
        order = integer(steps[n - 1, 0])
        for j in range(order + 1):
            work.times[j] = steps[n - 1 - j, 1] if j < n else 0.0
        while reading >= 0 and (times[reading] > work.times[1] or n == 1):
            bdf.lagrange_weights(work, order + 1, times[reading])
            for j in range(order + 1):
                for i in range(states):
                    pending[(n - j) % SLOTS, i] += work.coefficients[j] * weights[reading, i]
            reading -= 1
        reached, alpha, own = work.times[0], 0.0, n % SLOTS
        for j in range(order):
            work.times[j] = work.times[j + 1]
            alpha += 1 / (reached - work.times[j])
        gamma, work.time[0] = 1 / alpha, steps[n - 1, 2]
        for i in range(states):
            work.point[i], work.correction[i], pending[own, i] = (
                steps[n - 1, HEADER + i],
                pending[own, i],
                0.0,
            )
        bdf.evaluate(work)
        bdf.factorise(work, gamma)
        _solve_transposed(work, work.correction)
        run(system.by_constants, work.point)
        for entry in range(system.constant_entries):
            term = gamma * work.by_constants[entry] * work.correction[system.constant_rows[entry]]
            if term - term == 0:  # an infinite derivative at one point is left out, as it is going forwards
                adjoint[system.constant_variables[entry]] += term
        bdf.lagrange_weights(work, order, reached)
        for j in range(order):
            weight, slot = gamma * work.coefficients[j] / (reached - work.times[j]), (n - 1 - j) % SLOTS
            for i in range(states):
                pending[slot, i] += weight * work.correction[i]
    for i in range(states):
        adjoint[i], pending[0, i] = adjoint[i] + pending[0, i], 0.0


@lean_inner_kernel
def _solve_transposed(work: Workspace, vector: Floats) -> None:
    plan, factors = work.system.plan, work.factors
    for k in range(plan.backward_count - 1, -1, -1):
        step = offset(plan.backward, 3 * k)
        vector[step[1]] -= factors[step[2]] * vector[step[0]]
    for row in range(plan.rows):
        vector[row] *= factors[plan.diagonal[row]]
    for k in range(plan.forward_count - 1, -1, -1):
        step = offset(plan.forward, 3 * k)
        vector[step[1]] -= factors[step[2]] * vector[step[0]]
