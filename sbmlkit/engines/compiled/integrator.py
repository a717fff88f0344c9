"""Integrating a batch: loading each member, choosing steps and orders, and reading the results."""

from typing import Any

import numpy as np

from sbmlkit.engines.compiled import bdf
from sbmlkit.engines.compiled.intrinsics import LANES, call_model
from sbmlkit.engines.compiled.workspace import BLEND, FIRST_DIRECTION, SLOTS, VALUE, System, Workspace
from sbmlkit.jit import lean_inner_kernel, lean_kernel

DONE, NOT_FINITE, TOO_MANY_STEPS, STEP_TOO_SMALL = range(4)
START, END, EARLIEST, LATEST, ABSOLUTE_TOLERANCE = range(5)  # columns of `spans`

_integer: Any = np.int64  # Numba would compile each callee again for a literal
_SAFETY = 0.25  # the share of the tolerance that a step aims at
_LARGEST_FADING_ERROR = 0.02  # beyond this, a linear estimate of its fading cannot be trusted
_MOST_GROWTH = (0.0, 10.0, 4.0, 2.5, 1.8, 1.5)  # by order; higher orders bear less


@lean_kernel
def integrate_batch(
    system: System,
    work: Workspace,
    members: np.ndarray,
    values: np.ndarray,
    tangents: np.ndarray,
    spans: np.ndarray,
    first_probe: np.ndarray,
    probe_times: np.ndarray,
    watched: np.ndarray,
    read_values: np.ndarray,
    read_tangents: np.ndarray,
    relative: float,
    sensitivity_factor: float,
    max_steps: int,
    max_order: int,
    end_only: bool,
    outcomes: np.ndarray,
) -> None:
    """Integrate `members` in place. Their rows of `outcomes` get the status, the time reached and
    the steps."""
    states = system.states
    unfaded = min(max(relative / _LARGEST_FADING_ERROR, 1e-4), 1.0)
    for member in members:
        start, span = spans[member, START], spans[member, END] - spans[member, START]
        earliest, latest = spans[member, EARLIEST], spans[member, LATEST]
        absolute = spans[member, ABSOLUTE_TOLERANCE]
        moving, width, terms = _load(system, work, member, values, tangents)
        monitored = 2 * states if moving else states
        _set_weights(system, work, monitored, relative, absolute, sensitivity_factor)
        step = _first_step(system, work, earliest, 1000 * absolute, width, terms, monitored)
        status = DONE if step > 0 or span == 0 else NOT_FINITE
        # An input that changes with time is sampled often enough to be seen.
        longest = span / 20 if system.follows_time else span
        step /= np.sqrt(unfaded) if end_only else 1.0
        step = min(step, 1e-6 * span if system.follows_time else span)
        # Time runs from zero here, so that a late start costs no precision.
        elapsed, order, used_order, known, probe = (
            0.0,
            _integer(1),
            _integer(0),
            _integer(2),
            first_probe[member],
        )
        steps = steps_since_probe = steps_at_order = rejections = _integer(0)
        horizon, fades = np.inf, False
        while status == DONE:
            while probe < first_probe[member + 1] and probe_times[probe] - start <= elapsed:
                bdf.lagrange_weights(work, used_order + 1, probe_times[probe] - start)
                _read(
                    system,
                    work,
                    used_order + 1,
                    moving,
                    width,
                    member,
                    values,
                    tangents,
                    probe,
                    watched,
                    read_values,
                    read_tangents,
                )
                probe, steps_since_probe = probe + 1, 0
            if elapsed >= span:
                break
            steps, steps_since_probe = steps + 1, steps_since_probe + 1
            reached = span if elapsed + 1.05 * step >= span else elapsed + step
            step = reached - elapsed
            if steps_since_probe > max_steps or not step > 1e-300:
                status = TOO_MANY_STEPS if step > 1e-300 else STEP_TOO_SMALL
                break
            for j in range(known):
                work.distances[j] = reached - work.times[j]
            time = min(max(start + reached, earliest), latest)
            gamma = bdf.solve_states(system, work, order, time, 1000 * absolute, moving > 0)
            error = np.inf
            if gamma > 0:
                if moving:
                    bdf.solve_sensitivities(system, work, order, reached, gamma, width, terms)
                bdf.extend_differences(system, work, known, width, monitored)
                if end_only and not 0.7 * horizon <= span - reached:
                    horizon = span - reached
                    fades = horizon > 0 and bdf.prepare_fading(system, work, horizon)
                bdf.estimate_errors(system, work, order, known, unfaded if fades else 1.0)
                error = work.errors[1]
            if not error <= 1:
                rejections, horizon = rejections + 1, np.inf
                step *= max(0.01 if elapsed == 0 else 0.2, _growth(error, order)) if rejections == 1 else 0.2
                if rejections > 1 and order > 1:
                    order, steps_at_order = order - 1, 0
                continue
            used_order, growth, steps_at_order = order, _growth(error, order), steps_at_order + 1
            if steps_at_order > 1:
                for other in range(used_order - 1, used_order + 2, 2):
                    if 1 <= other <= min(max_order, known - 1):
                        other_growth = _growth(work.errors[other - used_order + 1], other)
                        if other_growth > growth:
                            order, growth = other, other_growth
                steps_at_order = 0
            bdf.accept(work, reached, known, monitored)
            _set_weights(system, work, monitored, relative, absolute, sensitivity_factor)
            elapsed, known = reached, min(known + 1, SLOTS - 1)
            step, rejections = min(step * (min(growth, 1.0) if rejections else growth), longest), 0
        for i in range(states):
            row = work.slots[0] + i * width
            values[member, i] = work.history[row + VALUE]
            for k in range(moving):
                tangents[member, i, work.directions[k]] = work.history[np.uint64(row + FIRST_DIRECTION + k)]
        outcomes[member, 0], outcomes[member, 1], outcomes[member, 2] = status, start + elapsed, steps


@lean_inner_kernel
def _growth(error: float, order: int) -> float:
    return min(np.exp(np.log(_SAFETY / error) / (order + 1)), _MOST_GROWTH[order])


@lean_inner_kernel
def _set_weights(
    system: System, work: Workspace, monitored: int, relative: float, absolute: float, factor: float
) -> None:
    for i in range(system.states):
        size = abs(work.differences[0, i])
        work.weights[i] = 1 / (absolute + relative * size)
        blend = np.uint64(system.states + i)
        work.weights[blend] = 0.0
        if monitored > system.states:
            work.weights[blend] = 1 / (
                factor * (absolute + relative * bdf.larger(size, abs(work.differences[0, blend])))
            )


@lean_inner_kernel
def _load(
    system: System, work: Workspace, member: int, values: np.ndarray, tangents: np.ndarray
) -> tuple[int, int, int]:
    """Start the history. Return the number of directions that move, the row width and the forcing terms."""
    states, pattern, history = system.states, system.constants_pattern, work.history
    moving = terms = _integer(0)
    for direction in range(tangents.shape[2]):
        for k in range(states + len(pattern)):
            if tangents[member, k if k < states else np.int64(pattern[k - states, 1]), direction] != 0:
                work.directions[moving] = direction
                moving += 1
                break
    width = (FIRST_DIRECTION + moving + LANES - 1) // LANES * LANES
    for j in range(SLOTS):
        work.slots[j], work.times[j] = j * states * width, 0.0
    for k in range(states * width if moving else SLOTS * states * width):
        history[k] = 0.0
    for i in range(values.shape[1]):
        work.point[i] = values[member, i]
    for i in range(states):
        blend = 0.0
        for k in range(moving):
            tangent = history[np.uint64(i * width + FIRST_DIRECTION + k)] = tangents[
                member, i, work.directions[k]
            ]
            blend += work.blend[k] * tangent
        work.differences[0, i] = history[i * width + VALUE] = values[member, i]
        work.differences[0, states + i] = history[i * width + BLEND] = blend
    for entry in range(len(pattern) if moving else 0):
        blend = 0.0
        for k in range(moving + 1):  # the last term is the blend's
            weight = tangents[member, pattern[entry, 1], work.directions[k]] if k < moving else blend
            if weight != 0:
                column = FIRST_DIRECTION + k if k < moving else BLEND
                work.forcing_places[terms, 0], work.forcing_places[terms, 1] = (
                    entry,
                    pattern[entry, 0] * width + column,
                )
                work.forcing_weights[terms] = weight
                terms += 1
                blend += work.blend[k] * weight if k < moving else 0.0
    return moving, width, terms


@lean_inner_kernel
def _first_step(
    system: System, work: Workspace, time: float, tiny: float, width: int, terms: int, monitored: int
) -> float:
    """Store the initial slopes. Return a step that suits the curvature, or 0 if a rate is not finite."""
    states, pattern, differences = system.states, system.jacobian_pattern, work.differences
    if not bdf.evaluate(system.rates_and_jacobian, len(work.rates), system, work, time, tiny):
        return 0.0
    scratch = SLOTS * states * width
    for i in range(states):
        work.history[scratch + i * width + BLEND] = 0.0
    call_model(system.by_constants, time, work.point, work.by_constants)
    bdf.add_forcing(work, terms, 1.0, scratch)
    for i in range(states):
        differences[1, i], differences[1, states + i] = (
            work.rates[i],
            work.history[scratch + i * width + BLEND],
        )
        differences[2, i] = differences[2, states + i] = 0.0
        for j in range(SLOTS):
            work.trial_differences[j, states + i] = 0.0  # nothing stays of the member before
    for level in range(2):
        for entry in range(len(pattern)):
            row, column, slope = pattern[entry, 0], pattern[entry, 1], work.rates[states + entry]
            differences[level + 1, states + row] += slope * differences[level, states + column]
            differences[2, row] += level * slope * differences[1, column]
    curvature = 1e-200
    for i in range(monitored):
        curvature = max(curvature, abs(differences[2, i]) * work.weights[i])
    return np.sqrt(_SAFETY / curvature)


@lean_inner_kernel
def _read(
    system: System,
    work: Workspace,
    count: int,
    moving: int,
    width: int,
    member: int,
    values: np.ndarray,
    tangents: np.ndarray,
    probe: int,
    watched: np.ndarray,
    read_values: np.ndarray,
    read_tangents: np.ndarray,
) -> None:
    """Interpolate with the weights in work.coefficients."""
    states, history = system.states, work.history
    for i in range(values.shape[1]):
        value = history[work.slots[0] + i * width + VALUE] if i < states else values[member, i]
        read_values[probe, i] = value
        for j in range(1, count if i < states else 0):
            read_values[probe, i] += work.coefficients[j] * (
                history[work.slots[j] + i * width + VALUE] - value
            )
    scratch = SLOTS * states * width
    for position in range(len(watched)):
        i = watched[position]
        if i >= states:
            for direction in range(tangents.shape[2]):
                read_tangents[probe, position, direction] = tangents[member, i, direction]
        elif moving:
            bdf.combine(work, count, scratch, i * width, width)
            for k in range(moving):
                read_tangents[probe, position, work.directions[k]] = history[
                    scratch + i * width + FIRST_DIRECTION + k
                ]
