"""Running a condition's script, and leaving a tape for the adjoint.

The search needs thousands of rough runs whose parameters kink at every knot. A one-step method crosses most
intervals between knots in a single step, where the engine's multistep method would start afresh in each.
"""

import numpy as np

from sbmlkit.analyses.adapt.method.whole_course.kernels.records import (
    ADVANCE,
    ASSIGN,
    ERROR_WEIGHTS,
    FROM_STAGES,
    FROM_START,
    GAMMA,
    HEADER,
    NODES,
    OPERATION,
    SET,
    SETTLE,
    STAGE,
    STAGES,
    STEP,
    TIME,
    Memory,
    Script,
)
from sbmlkit.engines.compiled.kernels.records import integer
from sbmlkit.engines.compiled.sparse import factorise, solve
from sbmlkit.jit import lean_inner_kernel, lean_kernel
from sbmlkit.jit.lanes import LANES
from sbmlkit.jit.pointers import call_model, offset, unpacker

_FLOOR = 1e-6  # of the largest state: smaller ones are held to an absolute tolerance
_NEWTON_ITERATIONS, _NEWTON_TOLERANCE = 10, 0.03  # the latter as a share of the tolerance
_MOST_REJECTIONS = 200
_FIRST_SETTLING_STEP, _LEAST_LAST_STEP, _MOST_LAST_STEP = 1e-3, 1e4, 1e13  # in lengths of the course
_SETTLED = 1e-5

script_of, memory_of = unpacker(Script), unpacker(Memory)


@lean_kernel
def simulate(
    packed_script: bytes, packed_memory: bytes, tables: np.ndarray, levels: np.ndarray, outputs: np.ndarray
) -> None:
    """Fill `outputs` (member, row), with NaN for a member that fails. The tape is the last member's."""
    script, memory = script_of(packed_script), memory_of(packed_memory)
    for member in range(len(tables)):
        for k in range(script.parameters):
            memory.point[script.parameter_slots[k]] = tables[member, k]
        for j in range(script.drifting):
            for k in range(script.knots):
                memory.levels[j * script.knots + k] = levels[member, j, k]
        ran = _run(script, memory)
        for row in range(script.rows):
            outputs[member, row] = memory.outputs[row] if ran else np.nan


@lean_inner_kernel
def evaluate_rates(script: Script, memory: Memory, time: float, point: np.ndarray) -> np.ndarray:
    """Fill memory.rates, and return the Jacobian, without the infinite entries that sqrt(x) has at 0."""
    call_model(script.rates, time, point, memory.rates)
    jacobian = offset(memory.rates, (script.states + LANES - 1) // LANES * LANES)
    for entry in range(script.jacobian_entries):
        if jacobian[entry] - jacobian[entry] != 0:
            jacobian[entry] = 0.0
    return jacobian


@lean_inner_kernel
def _run(script: Script, memory: Memory) -> bool:
    memory.records[0], step = 0, np.inf
    for operation in range(script.operations):
        kind, first, time = script.kinds[operation], script.firsts[operation], script.starts[operation]
        if memory.records[0] + STAGES >= script.most_records:
            return False
        if kind == ADVANCE or kind == SETTLE:  # noqa: SIM109 (a tuple would slow compilation)
            step = _integrate(script, memory, operation, step)
            if not step > 0:
                return False
            continue
        _record(script, memory, operation, time, 0.0, 0.0)
        if kind == SET:
            memory.point[first] = time
        elif kind == ASSIGN:
            call_model(script.maps[first], time, memory.point, memory.results)
            for k in range(script.first_formula[first + 1] - script.first_formula[first]):
                memory.point[script.targets[script.first_formula[first] + k]] = memory.results[k]
        else:
            call_model(script.maps[0], time, memory.point, memory.results)
            for row in range(first, script.lasts[operation]):
                memory.outputs[row] = memory.results[script.row_formulas[row]]
    return True


@lean_inner_kernel
def _integrate(script: Script, memory: Memory, operation: int, step: float) -> float:
    """Cross a stretch, or reach the steady state by ever longer implicit Euler steps, which keep conserved
    totals. Return the step to go on with, or 0 on failure."""
    settles, span = (
        script.kinds[operation] == SETTLE,
        script.knot_times[script.knots - 1] - script.knot_times[0],
    )
    now, end, rejections = script.starts[operation], script.ends[operation], 0
    latest = end - 1e-12 * max(abs(end), span)  # a switch at the end must not leak into the stretch
    step = _FIRST_SETTLING_STEP * span if settles else step
    while rejections < _MOST_REJECTIONS and memory.records[0] + STAGES < script.most_records:
        steps = 1.0 if settles else max(np.ceil((end - now) / step - 0.01), 1.0)
        length, kept, solved = step if settles else (end - now) / steps, memory.records[0], True
        for i in range(script.states):
            memory.start[i] = memory.point[i]
        for stage in range(1 if settles else STAGES):
            time, weight = now + length, length
            if not settles:
                time, weight = min(now + NODES[stage] * length, latest), GAMMA * length
                _drift_to(script, memory, script.firsts[operation], time)
            solved = _solve_stage(script, memory, stage, time, weight, settles)
            if not solved:
                break
            _record(script, memory, operation, time, weight, float(stage))
        error = _error(script, memory, settles) if solved else np.inf
        if not (error < np.inf if settles else error <= script.tolerance):
            for i in range(script.states):
                memory.point[i] = memory.start[i]
            memory.records[0], rejections = kept, rejections + 1
            step = length * (max(0.8 * (script.tolerance / error) ** 0.25, 0.1) if error < np.inf else 0.1)
        elif settles:
            if length >= _LEAST_LAST_STEP * span and error < _SETTLED:
                return np.inf
            if length > _MOST_LAST_STEP * span:
                break
            now, step = now + length, length * (30.0 if error < 0.1 or not rejections else 3.0)
        else:
            now, step = now + length, length * min(0.9 * (script.tolerance / error) ** 0.25, 10.0)
            if steps == 1:
                return step
    return 0.0


@lean_inner_kernel
def _drift_to(script: Script, memory: Memory, knot: int, time: float) -> None:
    share = (time - script.knot_times[knot]) / (script.knot_times[knot + 1] - script.knot_times[knot])
    for j in range(script.drifting):
        levels = offset(memory.levels, j * script.knots + knot)
        level = levels[0] + share * (levels[1] - levels[0])
        memory.point[script.drifting_slots[j]] = level if script.signed[j] else np.exp(level)


@lean_inner_kernel
def _solve_stage(
    script: Script, memory: Memory, stage: int, time: float, weight: float, settles: bool
) -> bool:
    """Newton's method, from the stage before."""
    states, point, correction = script.states, memory.point, memory.correction
    for i in range(states):
        base = FROM_START[stage] * memory.start[i]
        for earlier in range(stage):
            base += FROM_STAGES[stage, earlier] * memory.stages[earlier * states + i]
        memory.base[i] = base
    for iteration in range(_NEWTON_ITERATIONS):
        jacobian = evaluate_rates(script, memory, time, point)
        if iteration != 1:
            factorise(script.plan, jacobian, weight, memory.factors)
        for i in range(states):
            correction[i] = memory.base[i] + weight * memory.rates[i] - point[i]
        solve(script.plan, memory.factors, correction, integer(1))
        for i in range(states):
            point[i] = memory.stages[stage * states + i] = point[i] + correction[i]
        size, floor = _relative_size(script, memory)
        # Saturating rates have further, meaningless steady states at negative amounts.
        for i in range(states if settles else 0):
            if script.nonnegative[i] and point[i] < -floor:
                return False
        if not size > _NEWTON_TOLERANCE * script.tolerance:
            return size == size
    return False


@lean_inner_kernel
def _error(script: Script, memory: Memory, settles: bool) -> float:
    """The relative error of a step or, on the way to a steady state, the relative change."""
    for i in range(script.states):
        error = 0.0
        for stage in range(1 if settles else STAGES):
            change = memory.stages[stage * script.states + i] - memory.start[i]
            error += change if settles else ERROR_WEIGHTS[stage] * change
        memory.correction[i] = error
    if not settles:  # what decays within the step does not count
        solve(script.plan, memory.factors, memory.correction, integer(1))
    return _relative_size(script, memory)[0]


@lean_inner_kernel
def _relative_size(script: Script, memory: Memory) -> tuple[float, float]:
    """Of memory.correction, or NaN; and the size below which a state counts as zero."""
    floor = size = total = 1e-300
    for i in range(script.states):
        floor, total = max(floor, _FLOOR * abs(memory.point[i])), total + memory.correction[i]
    for i in range(script.states):
        scale = max(abs(memory.point[i]), abs(memory.start[i])) + floor
        size = max(size, abs(memory.correction[i]) / scale)
    return size + (total - total), floor


@lean_inner_kernel
def _record(script: Script, memory: Memory, operation: int, time: float, step: float, stage: float) -> None:
    record = offset(memory.tape, memory.records[0] * (HEADER + script.slots))
    record[OPERATION], record[TIME], record[STEP], record[STAGE] = operation, time, step, stage
    for slot in range(script.slots):
        record[HEADER + slot] = memory.point[slot]
    memory.records[0] += 1
