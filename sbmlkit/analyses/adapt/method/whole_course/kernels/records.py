"""What the kernels are told about one condition, and the memory that they work in."""

from typing import NamedTuple

import numpy as np

from sbmlkit.engines.compiled.sparse import Plan
from sbmlkit.jit.pointers import Floats, Integers

ASSIGN, SET, SETTLE, ADVANCE, READ = range(5)  # the kinds of operation
OPERATION, TIME, STEP, STAGE, HEADER = range(5)  # a record of the tape has these, and then every slot

# The L-stable SDIRK method of order 4(3) in Hairer and Wanner, Solving ODEs II, Table IV.6.5.
_TABLEAU = np.array(
    [
        [1 / 4, 0, 0, 0, 0],
        [1 / 2, 1 / 4, 0, 0, 0],
        [17 / 50, -1 / 25, 1 / 4, 0, 0],
        [371 / 1360, -137 / 2720, 15 / 544, 1 / 4, 0],
        [25 / 24, -49 / 48, 125 / 16, -85 / 12, 1 / 4],
    ]
)
_EMBEDDED = np.array([59 / 48, -17 / 96, 225 / 32, -85 / 12, 0])
STAGES, GAMMA = len(_TABLEAU), float(_TABLEAU[0, 0])
NODES = _TABLEAU.sum(axis=1)
# Stage i solves x = base + GAMMA h f(x), where base = FROM_START[i] x_0 + FROM_STAGES[i] @ earlier stages.
FROM_STAGES = np.tril(-GAMMA * np.linalg.inv(_TABLEAU), -1)
FROM_START = 1 - FROM_STAGES.sum(axis=1)
ERROR_WEIGHTS = (_TABLEAU[-1] - _EMBEDDED) @ np.linalg.inv(_TABLEAU)  # of each stage less x_0


class Script(NamedTuple):
    """A condition as operations on slots: the model's variables, then the parameters outside the model.

    A map is machine code that gives some formulas and then their nonzero derivatives. Map 0 has the outputs.
    Rows are the fitted points, from the last time to the first.
    """

    states: int
    slots: int
    parameters: int
    parameter_slots: Integers
    drifting: int
    drifting_slots: Integers
    signed: Integers  # by drifting parameter: is its level the value itself, and not the logarithm?
    knots: int
    knot_times: Floats
    nonnegative: Integers  # by state
    rates: int  # the address of code for the rates, padded to lanes, and then their Jacobian
    jacobian_entries: int
    plan: Plan
    transposed_plan: Plan
    by_constants: int
    constant_entries: int
    constant_rows: Integers
    constant_slots: Integers
    maps: Integers  # addresses
    first_formula: Integers  # of each map, among the formulas of all
    targets: Integers  # the slot that each formula is assigned to
    first_entry: Integers  # of each formula, among the derivatives of all
    entry_slots: Integers
    rows: int
    row_formulas: Integers
    operations: int
    kinds: Integers
    firsts: Integers  # ASSIGN: the map. SET: the slot. ADVANCE: the knot before. READ: the first row
    lasts: Integers  # READ: the row after the last
    starts: Floats  # the time, or for SET the value
    ends: Floats
    tolerance: float
    most_records: int


class Memory(NamedTuple):
    point: Floats  # the slots
    levels: Floats  # drifting parameter, knot
    outputs: Floats  # by row
    rates: Floats
    factors: Floats
    results: Floats  # of a map, or the derivatives by constants
    start: Floats  # the states before a step
    base: Floats
    correction: Floats
    stages: Floats  # stage, state
    tape: Floats
    records: Integers  # how many the tape holds
    adjoint: Floats  # slot, row
    stage_adjoints: Floats  # stage, state, row; also the spare room of an assignment
    by_levels: Floats  # drifting parameter, knot, row
