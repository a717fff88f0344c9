"""Switches at one moment: they arrive at their thresholds, and then leave them, stay, or begin to slide.

`x >= 1` turns on arrival and `x > 1` on leaving. Events fire after each, and readings come between.
"""

import numpy as np

from sbmlkit.engines.compiled.kernels import changes
from sbmlkit.engines.compiled.kernels.changes import is_on_threshold, level_of
from sbmlkit.engines.compiled.kernels.records import ARGUMENTS, Job, Workspace
from sbmlkit.jit import lean_called_kernel, lean_inner_kernel
from sbmlkit.jit.pointers import offset, run

NONE_LEFT, SOME_LEFT, CANNOT_SLIDE = range(3)
_CLOCK_ROUNDING = 1e-14
_PROJECTED_WITHIN = 100.0  # tolerances


@lean_inner_kernel
def _sign(rises: bool, falls: bool) -> float:
    return 1.0 if rises else -1.0 if falls else 0.0


@lean_called_kernel
def _evaluate_arguments(work: Workspace) -> None:
    run(work.system.formulas.routines[ARGUMENTS], work.point)


@lean_called_kernel
def _set_shift(work: Workspace, switch: int) -> None:
    """The tangents of the time at which the argument is on its threshold."""
    shift, speed = offset(work.shifts, switch * work.directions), changes.speed(work, switch)
    changes.push(work, switch, work.no_shift, shift)
    for k in range(work.directions):
        shift[k] = -shift[k] / speed if abs(shift[k] / speed) < np.inf else 0.0


@lean_called_kernel
def _move(work: Workspace, switch: int, level: float, sliding: float) -> None:
    shift = offset(work.shifts, switch * work.directions)
    changes.begin_change(work, shift)
    work.levels[switch], work.sliding[switch], work.moved[switch] = level, sliding, 1.0
    changes.finish_change(work, shift)


@lean_inner_kernel
def start(work: Workspace) -> None:
    """Set every switch from the values."""
    switches = work.system.switches
    for turn in range(2 if work.directions or switches.timed_count < switches.size else 1):
        if turn:  # how near a threshold is depends on the rates, which depend on the switches
            changes.measure_velocity(work)
        for k in range(switches.size):
            work.seen[k], work.sliding[k], work.levels[k] = (
                changes.UNSEEN,
                0.0,
                work.levels[k] if turn else 0.0,
            )
        changes.update_levels(work)
    for k in range(switches.size):
        work.moved[k] = is_on_threshold(work.levels[k])
        if work.moved[k]:
            _set_shift(work, k)


@lean_inner_kernel
def arrive(work: Workspace) -> None:
    """At the end of a stretch, with the slopes of its last step as the velocity."""
    system, switches = work.system, work.system.switches
    _evaluate_arguments(work)
    for k in range(switches.size):
        argument, least, most = work.results[k], work.lower_limits[k], work.upper_limits[k]
        soon = argument + 2 * work.progress.near * changes.speed(work, k)
        work.headings[k] = _sign(argument > most or soon > most, argument < least or soon < least)
        if work.headings[k]:
            work.headings[k] *= 2 if is_on_threshold(work.levels[k]) else 1
            _set_shift(work, k)
    # Put a state exactly on the threshold that it has reached, so that it can stay there.
    for k in range(switches.size):
        if work.headings[k] and not is_on_threshold(work.levels[k]):
            count, state, distance = 0, 0, 0.5 * (work.levels[k] + work.headings[k]) - work.results[k]
            change = 0.0
            for entry in range(system.formulas.first_derivative[k], system.formulas.first_derivative[k + 1]):
                if system.formulas.rows[entry] < system.states and work.derivatives[entry] != 0:
                    count, state, change = (
                        count + 1,
                        system.formulas.rows[entry],
                        distance / work.derivatives[entry],
                    )
            if count == 1 and abs(change) * work.weights[state] <= _PROJECTED_WITHIN:
                work.point[state] += change
                _evaluate_arguments(work)
    for k in range(switches.size):
        is_defined = work.results[k] == work.results[k] and work.levels[k] == work.levels[k]
        work.seen[k] = work.results[k] if is_defined else changes.UNSEEN
    changes.update_levels(work)
    for k in range(switches.size):
        if work.headings[k] and not is_on_threshold(work.levels[k]):
            _move(work, k, work.levels[k] + work.headings[k], 0.0)


@lean_called_kernel
def _speed_at(work: Workspace, switch: int, side: float) -> float:
    """Of the argument, were the switch on that side of its threshold."""
    sliding, work.sliding[switch] = work.sliding[switch], 0.0
    work.levels[switch] += side
    changes.measure_velocity(work)
    _evaluate_arguments(work)
    work.levels[switch] -= side
    work.sliding[switch] = sliding
    return changes.speed(work, switch)


@lean_inner_kernel
def _side(work: Workspace, k: int) -> float:
    """Where a switch goes from its threshold: -1, 0 or 1, or NaN if both sides push its argument back."""
    switches, heading, now = work.system.switches, work.headings[k], work.time[0]
    if not switches.on_states[k]:
        work.time[0] = now + max(4 * work.progress.near, 1e-100)
        _evaluate_arguments(work)
        work.time[0], ahead = now, level_of(work, k, work.results[k])
        side = _sign(ahead > work.levels[k], ahead < work.levels[k])
        return side if side * changes.speed(work, k) >= 0 else 0.0
    if heading and not switches.in_rates[k]:
        return _sign(heading > 0, heading < 0)
    on = above = below = _speed_at(work, k, 0.0)
    if switches.in_rates[k]:
        above, below = _speed_at(work, k, 1.0), _speed_at(work, k, -1.0)
    if work.sliding[k]:
        heading = 1.0 if work.levels[switches.exits[k]] >= 0 else -1.0
    elif above < 0 < below:
        return np.nan
    if abs(heading) == 1 and on == 0 and (above if heading > 0 else below) == 0:
        return 0.0
    return _sign(heading > 0, heading < 0) if heading else _sign(on > 0, on < 0)


@lean_inner_kernel
def leave(work: Workspace) -> int:
    switches, outcome = work.system.switches, NONE_LEFT
    for k in range(switches.size):
        exits = switches.exits[k]
        if is_on_threshold(work.levels[k]) and not (
            work.sliding[k] and work.levels[exits] < 0 < work.levels[exits + 1]
        ):
            side = _side(work, k)
            if side != side and exits < 0:
                work.progress.culprit = k
                return CANNOT_SLIDE
            if side != 0 or work.sliding[k]:
                if work.directions and not work.headings[k]:
                    _speed_at(work, k, 0.0)
                    _set_shift(work, k)
                    for direction in range(work.directions if work.sliding[k] else 0):
                        work.shifts[k * work.directions + direction] = 0.0
                _move(work, k, work.levels[k] + (side if side == side else 0.0), 0.0 if side == side else 1.0)
                outcome = SOME_LEFT
            work.headings[k] = 0.0
    return outcome


@lean_inner_kernel
def set_limits(work: Workspace, job: Job) -> None:
    """Within which each argument leaves its switch as it is."""
    system, switches = work.system, work.system.switches
    _evaluate_arguments(work)
    for k in range(switches.size):
        level, argument, margin = work.levels[k], work.results[k], 0.0
        half = 0.0 if is_on_threshold(level) else 0.5
        least, most = 0.5 * level - half, 0.5 * level + half
        if half and not switches.is_floor[k]:
            least, most = (0.0, np.inf) if level > 0 else (-np.inf, 0.0)
        if half and not switches.on_states[k]:  # time stops on the threshold itself
            least = np.nextafter(least, np.inf) if least > -np.inf else least
            most = np.nextafter(most, -np.inf) if most < np.inf else most
        # A state that has just crossed must come back by more than its tolerance, or noise would fire events.
        for entry in range(system.formulas.first_derivative[k], system.formulas.first_derivative[k + 1]):
            i = system.formulas.rows[entry]
            if i < system.states and half and abs(work.derivatives[entry]) < np.inf:
                share = _CLOCK_ROUNDING if system.clocks[i] else job.relative
                margin += abs(work.derivatives[entry]) * share * max(abs(work.point[i]), work.least[i])
        if work.sliding[k]:
            least, most = -np.inf, np.inf
        elif level != level:
            least = most = np.nan
        work.lower_limits[k] = argument - margin if argument - margin < least else least
        work.upper_limits[k] = argument + margin if argument + margin > most else most
