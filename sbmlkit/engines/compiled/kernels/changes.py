"""Sudden changes to a member, and what they do to its switches, concentrations and sensitivities.

If the moment of a change moves with a parameter by `shift`, the rates before it act that much longer and
those after it that much less. So the tangents gain (velocity before - velocity after) * shift.
"""

import numpy as np

from sbmlkit.engines.compiled.kernels import bdf
from sbmlkit.engines.compiled.kernels.records import ARGUMENTS, HOLD_SIZES, RESCALE, Workspace, integer
from sbmlkit.jit import lean_called_kernel
from sbmlkit.jit.lanes import LANES
from sbmlkit.jit.pointers import Floats, clear, copy, offset, run

UNSEEN = 1.2345e308  # as a switch's last argument


@lean_called_kernel
def measure_velocity(work: Workspace) -> None:
    run(work.system.prepare, work.point)
    bdf.evaluate(work)
    for i in range(work.system.states):
        work.velocity[i] = work.rates[i] if abs(work.rates[i]) < np.inf else 0.0


@lean_called_kernel
def speed(work: Workspace, output: int) -> float:
    """The rate of change of a formula that has just been evaluated."""
    formulas, total = work.system.formulas, 0.0
    for k in range(formulas.first_derivative[output], formulas.first_derivative[output + 1]):
        if work.velocity[formulas.rows[k]] != 0:
            total += work.derivatives[k] * work.velocity[formulas.rows[k]]
    return total


@lean_called_kernel
def push(work: Workspace, output: int, shift: Floats, tangents: Floats) -> None:
    """The tangents of a formula that has just been evaluated, at a moment that moves by `shift`."""
    formulas, directions = work.system.formulas, work.directions
    clear(tangents, directions)
    for k in range(formulas.first_derivative[output], formulas.first_derivative[output + 1]):
        row = formulas.rows[k]
        for direction in range(directions):
            own = work.tangents[row * directions + direction] + work.velocity[row] * shift[direction]
            if own != 0:
                tangents[direction] += work.derivatives[k] * own


@lean_called_kernel
def evaluate_group(work: Workspace, group: int, shift: Floats, entry: Floats) -> None:
    """Write each output, followed by its tangents, into the rows of `entry` after the first."""
    formulas = work.system.formulas
    run(formulas.routines[group], work.point)
    for output in range(formulas.first_output[group], formulas.first_output[group + 1]):
        entry = offset(entry, 1 + work.directions)
        entry[0] = work.results[output]
        push(work, output, shift, offset(entry, 1))


@lean_called_kernel
def assign_group(work: Workspace, group: int, shift: Floats, entry: Floats) -> None:
    system, directions = work.system, work.directions
    for output in range(system.formulas.first_output[group], system.formulas.first_output[group + 1]):
        entry, row = offset(entry, 1 + directions), system.formulas.targets[output]
        if row >= 0:
            if row < system.states and abs(entry[0]) < abs(work.point[row]):  # its old peak means nothing now
                work.least[row] = work.least[system.blocks * LANES + row] = 0.0
            work.point[system.registers[row]] = entry[0]
            for k in range(directions):
                work.tangents[row * directions + k] = entry[1 + k] - work.velocity[row] * shift[k]


@lean_called_kernel
def level_of(work: Workspace, switch: int, argument: float) -> float:
    if work.system.switches.is_floor[switch]:
        whole = np.floor(argument)
        return 2 * whole + (argument > whole)
    return 1.0 if argument > 0 else -1.0 if argument < 0 else 0.0 * argument


@lean_called_kernel
def is_on_threshold(level: float) -> bool:
    return 2 * np.floor(0.5 * level) == level


@lean_called_kernel
def update_levels(work: Workspace) -> None:
    """Set each switch whose argument has changed. One may stand in the argument of another."""
    count = work.system.switches.size
    for _ in range(count + 1):
        run(work.system.formulas.routines[ARGUMENTS], work.point)
        changed = False
        for k in range(count):
            argument = work.results[k]
            if argument != work.seen[k] and (argument == argument or work.seen[k] == work.seen[k]):
                level, blur = level_of(work, k, argument), abs(2 * work.progress.near * speed(work, k))
                if not is_on_threshold(level) and blur < np.inf:
                    rises = level_of(work, k, argument + blur) > level
                    level += 1.0 if rises else -1.0 if level_of(work, k, argument - blur) < level else 0.0
                changed |= level != work.levels[k] or work.sliding[k] != 0
                work.seen[k], work.levels[k], work.headings[k], work.sliding[k] = argument, level, 0.0, 0.0
        if not changed:
            break


@lean_called_kernel
def begin_change(work: Workspace, shift: Floats) -> None:
    if work.directions:
        measure_velocity(work)
        copy(work.velocity, work.velocity_before, work.system.states)
    if work.system.events.resizes:
        evaluate_group(work, integer(HOLD_SIZES), shift, work.entry)
        assign_group(work, integer(HOLD_SIZES), shift, work.entry)


@lean_called_kernel
def finish_change(work: Workspace, shift: Floats) -> None:
    update_levels(work)
    if work.system.events.resizes:  # amounts stay as they are
        evaluate_group(work, integer(RESCALE), shift, work.entry)
        assign_group(work, integer(RESCALE), shift, work.entry)
        update_levels(work)
    if work.directions:
        measure_velocity(work)
        for i in range(work.system.states):
            jump = work.velocity_before[i] - work.velocity[i]
            for k in range(work.directions if jump != 0 else 0):
                work.tangents[i * work.directions + k] += jump * shift[k]
