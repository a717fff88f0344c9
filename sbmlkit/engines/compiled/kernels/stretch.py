"""Integrating one member over a stretch of time in which nothing switches: its steps, orders and readings."""

import numpy as np

from sbmlkit.engines.compiled.kernels import bdf, explicit, records, tolerances
from sbmlkit.engines.compiled.kernels.records import (
    BLEND,
    DONE,
    FIRST_DIRECTION,
    SLOTS,
    Job,
    Workspace,
    integer,
)
from sbmlkit.jit import lean_called_kernel, lean_inner_kernel
from sbmlkit.jit.lanes import LANES, all_lanes, if_above, in_lanes, upper
from sbmlkit.jit.pointers import Floats, clear, copy, offset, run

_SAFETY = 0.25  # the share of the tolerance that a step aims at
_LARGEST_FADING_ERROR = 0.02  # beyond this, a linear estimate of its fading cannot be trusted
_MOST_GROWTH = (0.0, 10.0, 4.0, 2.5, 1.8, 1.5)  # by order; higher orders bear less
_BITS_OF_ONE = float(np.float64(1).view(np.int64)) - 0.04 * 2**52
_FIRST_SHARE_OF_INPUT, _FIRST_SHARE_OF_DECAY = 1e-4, 0.03  # of their time scales, if rates follow time
_STEPS_PER_REVIEW = 64
_STEPS_PER_STIFFNESS_TEST, _EXPLICIT_REJECTIONS = 8, 12
_EXPLICIT_ORDER: int = integer(4)  # of its error estimate and its interpolant
_ZERO_WITHIN = 10.0  # absolute tolerances


@lean_inner_kernel
def load(work: Workspace, job: Job, member: int) -> None:
    """Nothing may stay of the member before."""
    system, progress = work.system, work.progress
    length, values = system.blocks * LANES, offset(job.values, member * system.variables)
    progress.member, progress.probe, progress.unread_steps = member, job.first_probe[member], 0
    progress.steps_before = progress.steps
    clear(work.point, length)
    copy(values, work.point, system.states)
    copy(offset(values, system.states), offset(work.point, length), system.variables - system.states)
    clear(work.least, 2 * length)
    clear(work.slack, length)
    for i in range(length):
        work.weights[i] = np.inf
        work.depths[i] = work.depths[length + i] = min(system.depths[i], job.floor)


@lean_inner_kernel
def store(work: Workspace, job: Job, status: int, reached: float) -> None:
    """Note how the member ended. Unless it is done, its inputs stay as they were."""
    system, progress = work.system, work.progress
    outcome = offset(job.outcomes, 4 * progress.member)
    outcome[0], outcome[1], outcome[2], outcome[3] = status, reached, progress.probe, progress.culprit
    if status == records.OVER_BUDGET:  # the count of steps must not depend on when a model is compiled
        progress.steps = progress.steps_before
        progress.budget = 0
    if status == DONE and not job.peek:
        copy_variables(work, work.point, offset(job.values, progress.member * system.variables))
        for i in range(system.states):
            job.floors[progress.member * system.states + i] = work.slack[i] / job.relative
        trace(work, job, 0.0, 0.0, reached, system.point_size)


@lean_inner_kernel
def copy_variables(work: Workspace, states: Floats, target: Floats) -> None:
    system = work.system
    copy(states, target, system.states)
    constants = offset(work.point, system.blocks * LANES)
    copy(constants, offset(target, system.states), system.variables - system.states)


@lean_called_kernel
def trace(work: Workspace, job: Job, kind: float, detail: float, time: float, count: int) -> None:
    """Append a record for the adjoint, with the first `count` registers. Past the capacity, only count."""
    if job.trace_capacity:
        record = offset(job.trace, job.trace_length[0])
        job.trace_length[0] += 3 + count
        if job.trace_length[0] <= job.trace_capacity:
            record[0], record[1], record[2] = kind, detail, time
            copy(work.point, offset(record, 3), count)


@lean_inner_kernel
def begin(work: Workspace, job: Job, tangents: Floats, start: float, end: float) -> None:
    """Start the history from work.point and `tangents`."""
    system, progress, differences = work.system, work.progress, work.differences
    length = system.blocks * LANES
    progress.start, progress.span, progress.elapsed = start, end - start, 0.0
    progress.order, progress.used_order, progress.known, progress.steps_at_order = 1, 0, 2, 0
    progress.contraction, progress.fading_horizon, progress.fades = 1.0, np.inf, 0
    progress.unborn, progress.next_review, progress.unreviewed_steps, progress.resolved = 1, 0.0, 0, 0.0
    in_lanes(work.times)[0] = all_lanes(0.0)
    for j in range(SLOTS):
        clear(differences[j], 2 * length)
        clear(work.trial_differences[j], 2 * length)
    clear(work.early, 2 * length)
    clear(work.noise, 2 * length)
    work.time[0] = start
    run(system.prepare, work.point)
    # The method needs no rate at the very start, where one such as 1 / sqrt(time) is undefined.
    progress.starts_undefined = not bdf.evaluate(work)
    copy(work.point, differences[0], length)
    for i in range(system.states):
        differences[1][i] = work.rates[i] if abs(work.rates[i]) < np.inf else 0.0
    _begin_sensitivities(work, tangents)
    # The Jacobian gives the blends' slopes, and then the curvature of both.
    jacobian = offset(work.rates, length)
    for level in range(0 if progress.moving else 1, 2):
        for entry in range(system.jacobian_entries):
            row, column = system.jacobian_rows[entry], system.jacobian_columns[entry]
            differences[level + 1][length + row] += jacobian[entry] * differences[level][length + column]
            differences[2][row] += level * jacobian[entry] * differences[1][column]


@lean_inner_kernel
def _begin_sensitivities(work: Workspace, tangents: Floats) -> None:
    system, progress, directions = work.system, work.progress, work.directions
    states, moving, terms = system.states, integer(0), integer(0)
    for direction in range(directions):
        for k in range(states + system.constant_entries):
            variable = k if k < states else system.constant_variables[k - states]
            if tangents[variable * directions + direction] != 0:
                work.moving[moving] = direction
                moving += 1
                break
    width = (FIRST_DIRECTION + moving + LANES - 1) // LANES * LANES
    for entry in range(system.constant_entries if moving else 0):
        own, blend = offset(tangents, system.constant_variables[entry] * directions), 0.0
        for k in range(moving + 1):  # the last term is the blend's
            weight = own[work.moving[k]] if k < moving else blend
            if weight != 0:
                column = FIRST_DIRECTION + k if k < moving else BLEND
                work.forcing_entries[terms], work.forcing_weights[terms] = entry, weight
                work.forcing_places[terms] = system.constant_rows[entry] * width + column
                terms += 1
                blend += work.blend[k] * weight if k < moving else 0.0
    progress.moving, progress.width, progress.terms = moving, width, terms
    if moving:
        clear(work.history[0], states * width)
        clear(work.scratch, states * width)
        run(system.by_constants, work.point)
        bdf.add_forcing(work, 1.0, work.scratch)
        for i in range(states):
            row, place = offset(work.history[0], i * width), system.blocks * LANES + i
            for k in range(moving):
                row[FIRST_DIRECTION + k] = tangents[i * directions + work.moving[k]]
                row[BLEND] += work.blend[k] * row[FIRST_DIRECTION + k]
            work.differences[0][place], work.differences[1][place] = (
                row[BLEND],
                work.scratch[i * width + BLEND],
            )


@lean_inner_kernel
def choose_first_step(work: Workspace, job: Job, horizon: float, end_only: bool) -> None:
    """One that suits the curvature. No input changes much within `horizon`."""
    system, progress, differences = work.system, work.progress, work.differences
    length, first = system.blocks * LANES, np.inf
    # The curvature leaves out what time itself does, and a long step might end where the rates began.
    longest = _FIRST_SHARE_OF_INPUT * horizon
    progress.unfaded = min(max(job.relative / _LARGEST_FADING_ERROR, 1e-4), 1.0) if end_only else 1.0
    for i in range(system.states):
        horizon = min(horizon, 0.5 / abs(work.rates[length + system.plan.diagonal[i]]))
        if differences[0][i] * differences[1][i] < 0:  # nothing is known beyond where a state runs out
            horizon = min(horizon, -differences[0][i] / differences[1][i])
    monitored = 2 * length if progress.moving else length
    for i in range(monitored):
        work.early[i] = job.floor * horizon * abs(differences[1][i])
    tolerances.look_ahead(work, job, horizon)
    tolerances.set_weights(work, job, 0.0)
    for i in range(monitored):
        first = min(first, _SAFETY / abs(differences[2][i] * work.weights[i]))
    first = np.sqrt(first)
    progress.birth_step = 0.03 * min(first, np.sqrt(job.relative) * horizon)
    is_explicit = job.explicit and not (progress.moving or progress.starts_undefined or end_only)
    progress.explicit = _EXPLICIT_REJECTIONS if is_explicit else 0
    progress.step = first / np.sqrt(progress.unfaded)
    if is_explicit:  # its error is a higher power of the step
        progress.step = min(first / np.sqrt(np.sqrt(job.relative)), max(first, horizon))
    if system.follows_time:
        progress.step = min(progress.step, min(longest, _FIRST_SHARE_OF_DECAY * horizon))
    if progress.starts_undefined:
        progress.step = min(progress.step, job.relative * progress.birth_step)


@lean_inner_kernel
def take_step(work: Workspace, job: Job) -> int:
    """Try shorter and shorter steps until one is accepted. Return a status."""
    system, progress = work.system, work.progress
    elapsed, span, step, order = progress.elapsed, progress.span, progress.step, progress.order
    monitored = 2 * system.blocks if progress.moving else system.blocks
    rejections, error, reached, shortest, shortest_tries = 0, 0.0, 0.0, max(1e-15 * elapsed, 1e-100 * span), 0
    while True:
        progress.steps, progress.unread_steps = progress.steps + 1, progress.unread_steps + 1
        if not step > shortest:
            step, shortest_tries = shortest, shortest_tries + 1
        reached = span if elapsed + 1.05 * step >= span else elapsed + step
        step = reached - elapsed
        if shortest_tries > 3:
            progress.culprit = _worst_state(work)
            return records.NOT_FINITE if progress.starts_undefined and not elapsed else records.STEP_TOO_SMALL
        if progress.unread_steps > job.max_steps:
            return records.TOO_MANY_STEPS
        if progress.steps > progress.budget:
            return records.OVER_BUDGET
        if elapsed > progress.next_review or rejections > 1 or progress.unreviewed_steps >= _STEPS_PER_REVIEW:
            _review_tolerances(work, job, step, rejections)
        if rejections > 2 or step < 1e-60:
            progress.explicit = 0
        error = np.inf
        if progress.explicit:
            error = explicit.attempt(work, step)
        else:
            work.time[0] = progress.start + reached
            gamma = bdf.predict(work, order, reached)
            if bdf.correct(work, gamma):
                if progress.moving:
                    bdf.solve_sensitivities(work, order, reached, gamma)
                bdf.extend_differences(work, monitored)
                if progress.unfaded < 1 and not 0.7 * progress.fading_horizon <= span - reached:
                    progress.fading_horizon = span - reached
                    progress.fades = reached < span and bdf.prepare_fading(work, span - reached)
                bdf.estimate_errors(work, order, monitored)
                error = work.errors[1]
        if progress.unborn and error < np.inf and not tolerances.allow_births(work, job, monitored, step):
            step = 0.9 * progress.birth_step
            continue
        if error <= 1:
            break
        rejections, progress.fading_horizon, progress.contraction = rejections + 1, np.inf, 1.0
        growth = _growth(error, _EXPLICIT_ORDER if progress.explicit else order)
        step *= max(0.01 if elapsed == 0 else 0.2, growth) if rejections == 1 else 0.2
        progress.explicit = max(progress.explicit - 1, 0)
        if rejections > 1 and order > 1 and not progress.explicit:
            order, progress.steps_at_order = order - 1, 0
    progress.used_order = _EXPLICIT_ORDER if progress.explicit else order
    progress.order, growth = order, _growth(error, progress.used_order)
    if not progress.explicit:
        growth = _choose_order(work, job, growth)
    bdf.accept(work, reached)
    if job.trace_capacity:
        trace(work, job, float(order), reached, work.time[0], system.states)
    progress.elapsed, progress.step = reached, step * (min(growth, 1.0) if rejections else growth)
    progress.known = min(min(progress.known + 1, progress.order + 2), SLOTS - 1)
    if progress.explicit:
        explicit.accept(work, reached)
        progress.order, progress.known = 2, _EXPLICIT_ORDER  # for the implicit method to go on from
        if progress.unreviewed_steps % _STEPS_PER_STIFFNESS_TEST == _STEPS_PER_STIFFNESS_TEST - 1:
            progress.explicit = (
                0 if explicit.is_stiff(work, step) else min(progress.explicit + 3, _EXPLICIT_REJECTIONS)
            )
    progress.unborn &= reached + progress.step < 30 * progress.birth_step
    progress.unreviewed_steps += 1
    tolerances.set_weights(work, job, step)
    return DONE


@lean_inner_kernel
def _worst_state(work: Workspace) -> int:
    """The first whose rate is not finite, or else the one that changes fastest for its size."""
    worst, fastest = 0, 0.0
    for i in range(work.system.states):
        if not abs(work.rates[i]) < np.inf:
            return i
        speed = abs(work.differences[1][i]) / (abs(work.differences[0][i]) + work.least[i])
        if speed > fastest:
            worst, fastest = i, speed
    return worst


@lean_inner_kernel
def _choose_order(work: Workspace, job: Job, growth: float) -> float:
    """Every other step, take the order that allows the longest. Return how much longer that is."""
    progress, order = work.progress, work.progress.order
    growth = min(growth, _MOST_GROWTH[order])
    progress.steps_at_order += 1
    if progress.steps_at_order > 1:
        for other in range(order - 1, order + 2, 2):
            if 1 <= other <= min(job.max_order, progress.known - 1):
                other_growth = min(_growth(work.errors[other - order + 1], other), _MOST_GROWTH[other])
                if other_growth > growth:
                    progress.order, growth = other, other_growth
        progress.steps_at_order = 0
    return growth


@lean_inner_kernel
def _review_tolerances(work: Workspace, job: Job, step: float, rejections: int) -> None:
    progress = work.progress
    if rejections > 1 or progress.unreviewed_steps >= _STEPS_PER_REVIEW:
        tolerances.measure_noise(work, job, step, rejections > 2)
        progress.unreviewed_steps = 0
    progress.next_review = 10 * progress.elapsed
    horizon = min(progress.span - progress.elapsed, min(1000 * progress.elapsed, 1e4 * step))
    tolerances.look_ahead(work, job, horizon)
    tolerances.set_weights(work, job, work.times[0] - work.times[1])


@lean_called_kernel
def _growth(error: float, order: int) -> float:
    """A root of the error, to within 5%: a float's bits are nearly its logarithm."""
    logarithm = (np.float64(_SAFETY).view(np.int64) - np.float64(abs(error)).view(np.int64)) / (order + 1)
    return min(np.int64(_BITS_OF_ONE + logarithm).view(np.float64), _MOST_GROWTH[1])


@lean_called_kernel
def interpolate(work: Workspace, order: int, elapsed: float, states: Floats) -> None:
    """A state that is below zero by no more than its tolerance is zero, so that its powers exist."""
    for block in range(work.system.blocks):
        value = in_lanes(work.differences[order])[block]
        for j in range(order - 1, -1, -1):
            value = in_lanes(work.differences[j])[block] + (elapsed - work.times[j]) * value
        negative = if_above(0.0 - value, _ZERO_WITHIN * in_lanes(work.slack)[block])
        in_lanes(states)[block] = upper(value, all_lanes(0.0)) - negative


@lean_called_kernel
def _interpolate_tangents(work: Workspace, state: int, tangents: Floats) -> None:
    """With the weights in work.coefficients."""
    progress = work.progress
    bdf.combine(work, progress.used_order + 1, state * progress.width, progress.width // LANES, work.scratch)
    for k in range(progress.moving):
        tangents[work.moving[k]] = work.scratch[FIRST_DIRECTION + k]


@lean_called_kernel
def read_until(work: Workspace, job: Job, tangents: Floats, time: float, between_steps: bool) -> None:
    """Read the probes up to `time`: from the last steps, or else from work.point and `tangents`."""
    system, progress, directions = work.system, work.progress, work.directions
    while progress.probe < job.first_probe[progress.member + 1] and job.probe_times[progress.probe] <= time:
        probe, elapsed = progress.probe, job.probe_times[progress.probe] - progress.start
        if between_steps:
            interpolate(work, progress.used_order, elapsed, work.target)
        states = work.target if between_steps else work.point
        copy_variables(work, states, offset(job.read_values, probe * system.variables))
        if between_steps and progress.moving:
            bdf.lagrange_weights(work, progress.used_order + 1, elapsed)
        for position in range(job.watched_count if directions else 0):
            i, read = (
                job.watched[position],
                offset(job.read_tangents, (probe * job.watched_count + position) * directions),
            )
            copy(offset(tangents, i * directions), read, directions)
            if between_steps and progress.moving and i < system.states:
                _interpolate_tangents(work, i, read)
        progress.probe, progress.unread_steps = probe + 1, 0


@lean_inner_kernel
def finish(work: Workspace, job: Job, tangents: Floats, elapsed: float) -> None:
    """Put the states at a time within the last step into work.point, and their `tangents`."""
    system, progress = work.system, work.progress
    interpolate(work, progress.used_order, elapsed, work.point)
    if progress.moving:
        bdf.lagrange_weights(work, progress.used_order + 1, elapsed)
    for i in range(system.states):
        if progress.moving:
            _interpolate_tangents(work, i, offset(tangents, i * work.directions))
        # What has faded into its tolerance is zero, or the next call would follow the noise that is left.
        blend = system.blocks * LANES + i
        if abs(work.point[i]) < job.relative * work.least[i]:
            work.point[i] = 0.0
            if abs(work.differences[0][blend]) < job.relative * max(work.least[i], work.least[blend]):
                clear(offset(tangents, i * work.directions), work.directions)
