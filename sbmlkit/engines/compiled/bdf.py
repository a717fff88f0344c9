"""One step of the backward differentiation formulas, with variable order and coefficients.

Sparse factorisation is so cheap that every step has a fresh Jacobian. The sensitivities then cost one
linear solve a step, and are those of the discrete solution.
"""

import numpy as np

from sbmlkit.engines.compiled.intrinsics import LANES, add_lanes, call_model, set_lanes
from sbmlkit.engines.compiled.sparse import factorise, solve, solve_rows
from sbmlkit.engines.compiled.workspace import BLEND, SLOTS, VALUE, System, Workspace
from sbmlkit.jit import lean_inner_kernel

_NEWTON_ITERATIONS = 4
_NEWTON_TOLERANCE = 0.1  # of the error tolerance


@lean_inner_kernel
def evaluate(function: int, count: int, system: System, work: Workspace, time: float, tiny: float) -> bool:
    """Fill work.rates with `count` results at work.point. False if a rate is not finite."""
    point, rates = work.point, work.rates
    while True:
        call_model(function, time, point, rates)
        finite = True
        for i in range(count):
            finite &= abs(rates[i]) < np.inf
        if finite:
            return True
        # A state that rounding took below zero has no fractional power, so it is put back at zero.
        clipped, total = False, 0.0
        for i in range(system.states):
            total += rates[i]
            if -tiny < point[i] < 0:
                point[i], clipped = 0.0, True
        if not clipped:
            for i in range(system.states, count):
                if rates[i] - rates[i] != 0:  # an infinite slope at one point, as of sqrt(x) at 0
                    rates[i] = 0.0
            return total - total == 0


@lean_inner_kernel
def solve_states(
    system: System, work: Workspace, order: int, time: float, tiny: float, sensitive: bool
) -> float:
    """Predict the states and correct them by Newton's method. Return gamma, or 0 if that failed."""
    states, point, target, correction = system.states, work.point, work.target, work.correction
    differences, distances = work.differences, work.distances
    alpha = 0.0
    for j in range(order):
        alpha += 1 / distances[j]
    gamma, product, partial_alpha = 1 / alpha, 1.0, 0.0
    for i in range(states):
        point[i] = target[i] = differences[0, i]
    for j in range(order):
        product *= distances[j]
        partial_alpha += 1 / distances[j]
        share = product * (1 - partial_alpha * gamma) if j + 1 < order else 0.0
        for i in range(states):
            point[i] += product * differences[j + 1, i]
            target[i] += share * differences[j + 1, i]
    previous = np.inf
    for iteration in range(_NEWTON_ITERATIONS):
        function, count = (
            (system.rates, states) if iteration else (system.rates_and_jacobian, len(work.rates))
        )
        if not evaluate(function, count, system, work, time, tiny):
            break
        if iteration == 0:
            factorise(system.plan, work.rates, states, count - states, gamma, work.factors)
            if sensitive:
                call_model(system.by_constants, time, point, work.by_constants)
        for i in range(states):
            correction[i] = target[i] + gamma * work.rates[i] - point[i]
        solve(system.plan, work.factors, correction)
        size, total = 0.0, 0.0
        for i in range(states):
            point[i] += correction[i]
            total += correction[i]
            size = larger(size, abs(correction[i]) * work.weights[i])
        if total - total != 0 or size > previous:
            break
        if size <= _NEWTON_TOLERANCE * (1.0 if iteration else 0.01):
            return gamma
        previous = size
    return 0.0


@lean_inner_kernel
def lagrange_weights(work: Workspace, count: int, time: float) -> None:
    """The weights of the last `count` steps in their interpolating polynomial at `time`."""
    times = work.times
    for j in range(count):
        above, below = 1.0, 1.0
        for i in range(count):
            if i != j:
                above *= time - times[i]
                below *= times[j] - times[i]
        work.coefficients[j] = above / below


@lean_inner_kernel
def combine(work: Workspace, count: int, target: int, offset: int, length: int) -> None:
    """Write a part of the last `count` steps, weighted by work.coefficients, to history[target:]."""
    history = work.history
    for j in range(count):
        weight, source = work.coefficients[j], work.slots[j]
        for lane in range(offset, offset + length, LANES):
            if j:
                add_lanes(history, target + lane, weight, source + lane)
            else:
                set_lanes(history, target + lane, weight, source + lane)


@lean_inner_kernel
def add_forcing(work: Workspace, terms: int, factor: float, target: int) -> None:
    """Add what the moving constants do to the rates directly."""
    for k in range(terms):
        slope = work.by_constants[work.forcing_places[k, 0]]
        if slope - slope == 0:
            work.history[np.uint64(target + work.forcing_places[k, 1])] += (
                factor * slope * work.forcing_weights[k]
            )


@lean_inner_kernel
def solve_sensitivities(
    system: System, work: Workspace, order: int, elapsed: float, gamma: float, width: int, terms: int
) -> None:
    """Write the new step's sensitivities over the oldest slot of the history."""
    slot = work.slots[SLOTS - 1]
    lagrange_weights(work, order, elapsed)
    for j in range(order):
        work.coefficients[j] *= gamma / work.distances[j]
    combine(work, order, slot, 0, system.states * width)
    add_forcing(work, terms, gamma, slot)
    solve_rows(system.plan, work.factors, work.history, slot, width)


@lean_inner_kernel
def extend_differences(system: System, work: Workspace, known: int, width: int, monitored: int) -> None:
    """Store the new states, and find the divided differences that the new step would give."""
    new, old, states = work.trial_differences, work.differences, system.states
    for i in range(states):
        row = work.slots[SLOTS - 1] + i * width
        new[0, i] = work.history[np.uint64(row + VALUE)] = work.point[i]
        new[0, np.uint64(states + i)] = work.history[np.uint64(row + BLEND)]
    for j in range(known):
        reciprocal = 1 / work.distances[j]
        for i in range(monitored):
            new[j + 1, i] = (new[j, i] - old[j, i]) * reciprocal


@lean_inner_kernel
def larger(a: float, b: float) -> float:
    """One instruction, where `max` also tests for NaN."""
    return b if b > a else a


@lean_inner_kernel
def prepare_fading(system: System, work: Workspace, horizon: float) -> bool:
    """(I - J horizon / 2)^-2 stands in for exp(J horizon). False if something grows instead of fading."""
    factorise(system.plan, work.rates, system.states, len(system.jacobian_pattern), horizon / 2, work.fading)
    fades = True
    for i in range(system.states):
        fades &= 0 < work.fading[system.plan.diagonal[i]] < 1.2
    return fades


@lean_inner_kernel
def estimate_errors(system: System, work: Workspace, order: int, known: int, unfaded: float) -> None:
    """Fill work.errors with the new step's error, in tolerances, at one order less, this one and one more.

    With `unfaded` below 1, what counts is the part of an error that is left at the end, but at least that
    share of it. Fast transients then need not be followed closely.
    """
    states, block, errors = system.states, work.error_block, work.errors
    total = 0.0
    for k in range(3):
        row = work.trial_differences[min(order + k, known)]
        for i in range(states):
            block[i * LANES + k], block[i * LANES + k + 3] = row[i], row[np.uint64(states + i)]
        errors[k] = 0.0
    for faded in range(2 if unfaded < 1 else 1):
        for _ in range(2 * faded):
            solve_rows(system.plan, work.fading, block, 0, LANES)
        lower = own = higher = 0.0
        for i in range(states):
            first, value, blend = i * LANES, work.weights[i], work.weights[np.uint64(states + i)]
            total += block[first + 1] + block[first + 4] * blend
            lower = larger(lower, larger(abs(block[first]) * value, abs(block[first + 3]) * blend))
            own = larger(own, larger(abs(block[first + 1]) * value, abs(block[first + 4]) * blend))
            higher = larger(higher, larger(abs(block[first + 2]) * value, abs(block[first + 5]) * blend))
        share = 1.0 if faded else unfaded
        errors[0], errors[1], errors[2] = (
            larger(errors[0], share * lower),
            larger(errors[1], share * own),
            larger(errors[2], share * higher),
        )
    product = 1.0
    for j in range(min(order + 2, known)):
        product *= work.distances[j]
        if j >= order - 1:
            errors[j - order + 1] = (
                errors[j - order + 1] * product / (j + 1) if total - total == 0 else np.inf
            )


@lean_inner_kernel
def accept(work: Workspace, elapsed: float, known: int, monitored: int) -> None:
    newest = work.slots[SLOTS - 1]
    for j in range(SLOTS - 1, 0, -1):
        work.slots[j], work.times[j] = work.slots[j - 1], work.times[j - 1]
    work.slots[0], work.times[0] = newest, elapsed
    for j in range(known + 1):
        for i in range(monitored):
            work.differences[j, i] = work.trial_differences[j, i]
