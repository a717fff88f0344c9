"""The exact derivatives of a taped run, for all rows in one sweep backward.

A row joins the sweep at its own time, so the cost follows the measurements and not the many unknowns.
"""

from sbmlkit.analyses.adapt.method.whole_course.kernels.forward import evaluate_rates, memory_of, script_of
from sbmlkit.analyses.adapt.method.whole_course.kernels.records import (
    ADVANCE,
    ASSIGN,
    FROM_STAGES,
    FROM_START,
    HEADER,
    OPERATION,
    READ,
    SET,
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
from sbmlkit.jit.lanes import LANES, all_lanes, in_lanes
from sbmlkit.jit.pointers import Floats, call_model, offset


@lean_kernel
def differentiate(packed_script: bytes, packed_memory: bytes) -> None:
    """Leave the rows' derivatives in memory.by_levels, and those by the first slots in memory.adjoint."""
    script, memory = script_of(packed_script), memory_of(packed_memory)
    _clear(memory.by_levels, script.drifting * script.knots * ((script.rows + LANES - 1) // LANES))
    blocks = integer(0)  # of lanes, for the rows that have joined
    for position in range(memory.records[0] - 1, -1, -1):
        record = offset(memory.tape, position * (HEADER + script.slots))
        operation = integer(record[OPERATION])
        kind, first = script.kinds[operation], script.firsts[operation]
        if kind == READ:
            blocks = _read(script, memory, record, first, script.lasts[operation], blocks)
        elif kind == SET:
            _clear(offset(memory.adjoint, first * blocks * LANES), blocks)
        elif kind == ASSIGN:
            _assign(script, memory, record, first, blocks)
        else:
            _stage(script, memory, record, kind == ADVANCE, blocks)
            if kind == ADVANCE:
                _pass_to_knots(script, memory, record, first, blocks)


@lean_inner_kernel
def _clear(target: Floats, blocks: int) -> None:
    for block in range(blocks):
        in_lanes(target)[block] = all_lanes(0.0)


@lean_inner_kernel
def _add(target: Floats, factor: float, source: Floats, blocks: int) -> None:
    """An infinite derivative at one point, as of sqrt(x) at 0, is left out."""
    for block in range(blocks if factor - factor == 0 else 0):
        in_lanes(target)[block] += factor * in_lanes(source)[block]


@lean_inner_kernel
def _read(script: Script, memory: Memory, record: Floats, first: int, last: int, blocks: int) -> int:
    wider, adjoint = (last + LANES - 1) // LANES, in_lanes(memory.adjoint)
    for slot in range(script.slots - 1 if wider > blocks else -1, -1, -1):
        for block in range(wider - 1, -1, -1):
            adjoint[slot * wider + block] = (
                adjoint[slot * blocks + block] if block < blocks else all_lanes(0.0)
            )
    call_model(script.maps[0], record[TIME], offset(record, HEADER), memory.results)
    derivatives = offset(memory.results, script.first_formula[1])
    for row in range(first, last):
        formula = script.row_formulas[row]
        for entry in range(script.first_entry[formula], script.first_entry[formula + 1]):
            if derivatives[entry] - derivatives[entry] == 0:
                memory.adjoint[script.entry_slots[entry] * wider * LANES + row] += derivatives[entry]
    return wider


@lean_inner_kernel
def _assign(script: Script, memory: Memory, record: Floats, which: int, blocks: int) -> None:
    first, last, width = script.first_formula[which], script.first_formula[which + 1], blocks * LANES
    call_model(script.maps[which], record[TIME], offset(record, HEADER), memory.results)
    derivatives = offset(memory.results, last - first - script.first_entry[first])
    _clear(memory.stage_adjoints, script.slots * blocks)
    for formula in range(first, last):
        target = offset(memory.adjoint, script.targets[formula] * width)
        for entry in range(script.first_entry[formula], script.first_entry[formula + 1]):
            source = offset(memory.stage_adjoints, script.entry_slots[entry] * width)
            _add(source, derivatives[entry], target, blocks)
        _clear(target, blocks)
    _add(memory.adjoint, 1.0, memory.stage_adjoints, script.slots * blocks)


@lean_inner_kernel
def _stage(script: Script, memory: Memory, record: Floats, in_course: bool, blocks: int) -> None:
    """The states' part of memory.adjoint gathers what the stages of a step pass to its start."""
    stage, point, size = integer(record[STAGE]), offset(record, HEADER), script.states * blocks
    own, stages, adjoint = memory.adjoint, in_lanes(memory.stage_adjoints), in_lanes(memory.adjoint)
    if in_course:
        own = offset(memory.stage_adjoints, stage * size * LANES)
        for block in range(size):
            total = adjoint[block] if stage == STAGES - 1 else all_lanes(0.0)
            for later in range(stage + 1, STAGES):
                total += FROM_STAGES[later, stage] * stages[later * size + block]
            in_lanes(own)[block] = total
    jacobian = evaluate_rates(script, memory, record[TIME], point)
    factorise(script.transposed_plan, jacobian, record[STEP], memory.factors)
    solve(script.transposed_plan, memory.factors, in_lanes(own), blocks)
    call_model(script.by_constants, record[TIME], point, memory.results)
    for entry in range(script.constant_entries):
        constant = offset(memory.adjoint, script.constant_slots[entry] * blocks * LANES)
        state = offset(own, script.constant_rows[entry] * blocks * LANES)
        _add(constant, record[STEP] * memory.results[entry], state, blocks)
    for block in range(size if in_course and stage == 0 else 0):
        total = all_lanes(0.0)
        for each in range(STAGES):
            total += FROM_START[each] * stages[each * size + block]
        adjoint[block] = total


@lean_inner_kernel
def _pass_to_knots(script: Script, memory: Memory, record: Floats, knot: int, blocks: int) -> None:
    share = (record[TIME] - script.knot_times[knot]) / (script.knot_times[knot + 1] - script.knot_times[knot])
    all_blocks = (script.rows + LANES - 1) // LANES
    for j in range(script.drifting):
        slot = script.drifting_slots[j]
        own = in_lanes(offset(memory.adjoint, slot * blocks * LANES))
        knots = in_lanes(offset(memory.by_levels, (j * script.knots + knot) * all_blocks * LANES))
        by_level = 1.0 if script.signed[j] else record[HEADER + slot]
        before, after = (1 - share) * by_level, share * by_level
        for block in range(blocks):
            knots[block] += before * own[block]
            knots[all_blocks + block] += after * own[block]
            own[block] = all_lanes(0.0)
