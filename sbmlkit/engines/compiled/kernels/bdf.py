"""One step of the backward differentiation formulas, with variable order and coefficients.

Sparse factorisation is so cheap that every step has a fresh Jacobian. The sensitivities then cost one
linear solve a step, and are those of the discrete solution.
"""

import numpy as np

from sbmlkit.engines.compiled.kernels.records import BLEND, SLOTS, Workspace, integer
from sbmlkit.engines.compiled.sparse import solve
from sbmlkit.jit import lean_called_kernel, lean_inner_kernel
from sbmlkit.jit.lanes import LANES, all_lanes, in_lanes, larger, largest, one_in_lane
from sbmlkit.jit.pointers import Floats, copy, offset, run

_NEWTON_ITERATIONS = 4
_NEWTON_TOLERANCE = 0.1  # of the error tolerance
_CLIPPED_WITHIN = 1000.0  # tolerances


@lean_called_kernel
def evaluate(work: Workspace) -> bool:
    """Fill work.rates, with the Jacobian, at work.point. False if a rate is not finite."""
    system, point, rates = work.system, work.point, work.rates
    blocks = system.blocks + (system.jacobian_entries + LANES - 1) // LANES
    while True:
        run(system.rates, point)
        run(system.jacobian, point)
        size = all_lanes(0.0)
        for block in range(blocks):
            size = larger(size, abs(in_lanes(rates)[block]))
        if largest(size) < np.inf:
            return True
        # A state that rounding took below zero has no fractional power, so it is put back at zero.
        clipped = False
        for i in range(system.states):
            if point[i] < 0 and -point[i] * work.weights[i] < _CLIPPED_WITHIN:
                point[i], clipped = 0.0, True
        if not clipped:
            break
    if system.unfrozen_rates:  # a frozen branch may be undefined on or beyond its switch
        run(system.unfrozen_rates, point)
    total = 0.0
    for i in range(blocks * LANES):
        if rates[i] - rates[i] != 0:
            # An infinite derivative at one point, as of sqrt(x) at 0, is left out.
            rates[i] = work.unfrozen_rates[i] if i < system.states else 0.0
            total += rates[i]
    return total - total == 0


@lean_inner_kernel
def _evaluate_rates(work: Workspace) -> bool:
    """Without the Jacobian, and with no remedy for a rate that is not finite."""
    run(work.system.rates, work.point)
    size = all_lanes(0.0)
    for block in range(work.system.blocks):
        size = larger(size, abs(in_lanes(work.rates)[block]))
    return largest(size) < np.inf


@lean_inner_kernel
def factorise(work: Workspace, gamma: float) -> None:
    """Of I - gamma J, into work.factors."""
    system = work.system
    jacobian = offset(in_lanes(work.rates), system.blocks)
    for block in range((system.plan.size + LANES - 1) // LANES):
        in_lanes(work.factors)[block] = in_lanes(system.identity)[block] - gamma * jacobian[block]
    run(system.factorise, work.point)


@lean_inner_kernel
def predict(work: Workspace, order: int, reached: float) -> float:
    """Extrapolate the states to the time `reached`, and set up the corrector equation. Return its gamma."""
    distances = reached - in_lanes(work.times)[0]
    in_lanes(work.distances)[0], in_lanes(work.reciprocals)[0] = distances, 1.0 / distances
    alpha = 0.0
    for j in range(order):
        alpha += work.reciprocals[j]
    gamma = 1 / alpha
    for block in range(work.system.blocks):
        point = target = in_lanes(work.differences[0])[block]
        product, rest = 1.0, alpha
        for j in range(order):
            product, rest = product * work.distances[j], rest - work.reciprocals[j]
            difference = in_lanes(work.differences[j + 1])[block]
            point += product * difference
            target += product * rest * gamma * difference
        in_lanes(work.point)[block], in_lanes(work.target)[block] = point, target
    return gamma


@lean_inner_kernel
def correct(work: Workspace, gamma: float) -> bool:
    """Correct the states by Newton's method. False if that fails.

    The expected contraction grows until it is measured again, so most steps need one iteration.
    """
    system, progress = work.system, work.progress
    point, correction, previous = in_lanes(work.point), in_lanes(work.correction), np.inf
    for iteration in range(_NEWTON_ITERATIONS):
        if not ((iteration and _evaluate_rates(work)) or evaluate(work)):
            break
        if iteration == 0:
            factorise(work, gamma)
            if progress.terms:
                run(system.by_constants, work.point)
        for block in range(system.blocks):
            correction[block] = (
                in_lanes(work.target)[block] + gamma * in_lanes(work.rates)[block] - point[block]
            )
        run(system.solve, work.point)
        sizes = all_lanes(0.0)
        for block in range(system.blocks):
            point[block] += correction[block]
            sizes = larger(sizes, abs(correction[block] * in_lanes(work.weights)[block]))
        size = largest(sizes)
        if iteration == 0 and size * progress.contraction <= 0.01 * _NEWTON_TOLERANCE:
            progress.contraction = min(4 * progress.contraction, 1.0)
            return True
        if iteration and size <= _NEWTON_TOLERANCE:
            progress.contraction = min(max(size / previous, 1e-8), 1.0) if iteration == 1 else 1.0
            return True
        if not size < previous:
            break
        previous = size
    return False


@lean_called_kernel
def lagrange_weights(work: Workspace, count: int, time: float) -> None:
    """The weights of the last `count` steps in their interpolating polynomial at `time`."""
    above = below = all_lanes(1.0)
    for i in range(count):
        own = one_in_lane(i)
        above *= (time - work.times[i]) * (1.0 - own) + own
        below *= in_lanes(work.times)[0] - work.times[i] + own
    in_lanes(work.coefficients)[0] = above / below


@lean_called_kernel
def combine(work: Workspace, count: int, first: int, blocks: int, target: Floats) -> None:
    """Sum the last `count` steps, weighted by work.coefficients, over some blocks from the place `first`."""
    total = in_lanes(target)
    for j in range(count):
        weight, step = work.coefficients[j], in_lanes(offset(work.history[j], first))
        if j:
            for block in range(blocks):
                total[block] += weight * step[block]
        else:
            for block in range(blocks):
                total[block] = weight * step[block]


@lean_called_kernel
def add_forcing(work: Workspace, factor: float, target: Floats) -> None:
    """Add what the moving constants do to the rates directly."""
    for k in range(work.progress.terms):
        derivative = work.by_constants[work.forcing_entries[k]]
        if derivative - derivative == 0:
            target[work.forcing_places[k]] += factor * derivative * work.forcing_weights[k]


@lean_called_kernel
def solve_in_lanes(work: Workspace, factors: Floats, matrix: Floats, blocks: int) -> None:
    solve(work.system.plan, factors, in_lanes(matrix), blocks)


@lean_inner_kernel
def solve_sensitivities(work: Workspace, order: int, reached: float, gamma: float) -> None:
    """Write the new step's sensitivities over the oldest slot of the history."""
    system, new, width = work.system, work.history[SLOTS - 1], work.progress.width
    lagrange_weights(work, order, reached)
    in_lanes(work.coefficients)[0] *= gamma * in_lanes(work.reciprocals)[0]
    combine(work, order, integer(0), system.states * (width // LANES), new)
    add_forcing(work, gamma, new)
    solve_in_lanes(work, work.factors, new, width // LANES)
    blends = offset(work.trial_differences[0], system.blocks * LANES)
    for i in range(system.states):
        blends[i] = new[i * width + BLEND]


@lean_inner_kernel
def extend_differences(work: Workspace, monitored: int) -> None:
    """Find the divided differences that the new step would give."""
    new, known = work.trial_differences, work.progress.known
    for block in range(work.system.blocks):
        in_lanes(new[0])[block] = in_lanes(work.point)[block]
    for block in range(monitored):
        difference = in_lanes(new[0])[block]
        for j in range(known):
            difference = (difference - in_lanes(work.differences[j])[block]) * work.reciprocals[j]
            in_lanes(new[j + 1])[block] = difference


@lean_inner_kernel
def prepare_fading(work: Workspace, horizon: float) -> bool:
    """(I - J horizon / 2)^-2 stands in for exp(J horizon). False if something grows instead of fading."""
    system = work.system
    factorise(work, horizon / 2)
    copy(work.factors, work.fading, system.plan.size)
    fades = True
    for i in range(system.states):
        fades &= 0 < work.fading[system.plan.diagonal[i]] < 1.2
    return fades


@lean_inner_kernel
def estimate_errors(work: Workspace, order: int, monitored: int) -> None:
    """Fill work.errors with the new step's error, in tolerances, at one order less, this one and one more.

    If errors fade, what counts is the part that is left at the end, but at least the share `unfaded` of it.
    Fast transients then need not be followed closely.
    """
    system, progress, rows = work.system, work.progress, work.trial_differences
    lower, own, higher = rows[order], rows[order + 1], rows[min(order + 2, progress.known)]
    of_lower = of_own = of_higher = all_lanes(0.0)
    for block in range(monitored):
        weights = in_lanes(work.weights)[block]
        of_lower = larger(of_lower, abs(in_lanes(lower)[block] * weights))
        of_own = larger(of_own, abs(in_lanes(own)[block] * weights))
        of_higher = larger(of_higher, abs(in_lanes(higher)[block] * weights))
    errors = work.errors
    errors[0], errors[1], errors[2] = largest(of_lower), largest(of_own), largest(of_higher)
    if progress.fades:
        matrix, blends = work.error_block, system.blocks * LANES
        for i in range(system.states):
            k, lanes = blends + i, offset(matrix, i * LANES)
            lanes[0], lanes[1], lanes[2] = lower[i], own[i], higher[i]
            lanes[3], lanes[4], lanes[5] = lower[k], own[k], higher[k]
        for _ in range(2):
            solve_in_lanes(work, work.fading, matrix, integer(1))
        of_values, left = one_in_lane(0) + one_in_lane(1) + one_in_lane(2), all_lanes(0.0)
        for i in range(system.states):
            weights = of_values * work.weights[i] + (1.0 - of_values) * work.weights[blends + i]
            left = larger(left, abs(in_lanes(matrix)[i] * weights))
        in_lanes(work.coefficients)[0] = left
        for k in range(3):
            errors[k] = max(errors[k] * progress.unfaded, max(work.coefficients[k], work.coefficients[k + 3]))
    product = 1.0
    for j in range(order - 1):
        product *= work.distances[j]
    for k in range(3):
        product *= work.distances[order - 1 + k]
        errors[k] = errors[k] * product / (order + k) if errors[k] < np.inf else np.inf


@lean_inner_kernel
def accept(work: Workspace, reached: float) -> None:
    history, times, old, new = work.history, work.times, work.differences, work.trial_differences
    newest = history[SLOTS - 1]
    for j in range(SLOTS - 1, 0, -1):
        history[j], times[j] = history[j - 1], times[j - 1]
    history[0], times[0] = newest, reached
    for j in range(SLOTS):
        old[j], new[j] = new[j], old[j]
