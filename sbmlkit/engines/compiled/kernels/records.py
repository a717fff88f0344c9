"""What the kernels are told about a model and a job, and the memory that they work in.

Vectors of states are padded with zeros to whole blocks of lanes. Routines (see `compiled.routines`) read and
write one file of registers, which begins with the states; the arrays marked (r) are parts of it.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sbmlkit.engines.compiled.sparse import Plan
from sbmlkit.jit.pointers import Floats, Integers, Rows

MAX_ORDER = 5
SLOTS = MAX_ORDER + 2  # steps that are remembered
STAGES = 7  # of the explicit method
BLEND, FIRST_DIRECTION = range(2)  # columns of the history of sensitivities

# How a member ends. After the next three, the engine supplies what is lacking and runs it again.
DONE = 0
OVER_BUDGET = 1
SLIDES = 2
QUEUE_FULL = 3
NOT_FINITE = 4
TOO_MANY_STEPS = 5
STEP_TOO_SMALL = 6
TOO_MANY_SWITCHES = 7
ENDLESS_CASCADE = 8
BAD_DELAY = 9

# The operations whose rounding errors are followed, in the order of their numbers.
TRACED: list[str] = "add sub mul zero_mul div select pow square cube sqrt exp log".split()  # noqa: SIM905
ADD, SUB, MUL, ZERO_MUL, DIV, SELECT, POW, SQUARE, CUBE, SQRT, EXP, LOG = range(len(TRACED))

# The groups of `Formulas`. An event's outputs are its delay, its priority and the values that it assigns.
ARGUMENTS, HOLD_SIZES, RESCALE, FIRST_EVENT = range(4)

integer: Any = np.int64  # Numba would compile a callee again for each literal that it is given

# To Python it is a named tuple, but kernels assign its fields (see `jit.records`).
if TYPE_CHECKING:
    Assignable = object
else:
    Assignable = NamedTuple


class Formulas(NamedTuple):
    """Groups of formulas with their derivatives, by the rows of `Workspace.tangents`."""

    routines: Integers  # of each group
    first_output: Integers  # of each group
    targets: Integers  # the row that each output is assigned to, or -1
    first_derivative: Integers  # of each output
    rows: Integers  # of each derivative


class Switches(NamedTuple):
    """A switch is the sign or the floor of its argument, and is frozen while the states are integrated.

    Its level is even while the argument is on a threshold, and odd between two.
    """

    size: int
    is_floor: Integers
    in_rates: Integers
    on_states: Integers
    exits: Integers  # if it may slide, the first of the two switches that end that; else -1
    slider_count: int
    timed_count: int
    order: Integers  # those that follow time alone, then the others
    enclose_timed: int  # routines that bound the arguments, given bounds of time and the states
    enclose_others: int
    measure_features: int  # how many of the inputs' narrowest features a step would span; 0 if there are none
    features_follow_time: int  # and no state, so that they can be measured ahead


class Events(NamedTuple):
    size: int
    triggers: int  # a routine
    persistent: Integers
    uses_trigger_time: Integers
    has_priority: Integers
    first_switch: Integers  # of each event, in `switches`
    switches: Integers  # those in its trigger
    resizes: int  # can the size of a compartment jump?


class Inputs(NamedTuple):
    """The model's schedules (see `problem.schedule`), joined end to end."""

    size: int
    selectors: Integers  # a row of each
    first_course: Integers
    first_entry: Integers  # of each course
    times: Floats
    targets: Integers  # input, column: a row, or -1
    values: Floats  # entry, column


class System(NamedTuple):
    states: int
    blocks: int  # of lanes, in a vector of states
    variables: int
    rows: int  # the variables, then the held sizes of compartments, then time
    registers: Integers  # of each row
    point_size: int  # the registers up to the switches' levels
    prepare: int  # a routine for all that stays the same between two switches
    rates: int
    jacobian: int  # these two follow `rates`
    by_constants: int
    factorise: int
    solve: int
    unfrozen_rates: int  # 0 without switches
    interpreted_rates: int  # leaves every intermediate value in its register
    operation_count: int
    operations: Integers  # of that routine: number, target and three operands
    jacobian_entries: int
    jacobian_rows: Integers
    jacobian_columns: Integers
    identity: Floats  # as entries of the factorisation
    constant_entries: int  # of the rates' derivatives by constants
    constant_rows: Integers
    constant_variables: Integers
    plan: Plan
    depths: Floats  # see `compiled.depths`
    clocks: Floats  # 1 for a state whose rate depends on no state
    follows_time: int  # do the rates change smoothly with time or with a clock?
    formulas: Formulas
    switches: Switches
    events: Events
    inputs: Inputs


class Job(NamedTuple):
    """A batch, its probes and its accuracy (see `engines.protocol`), with arrays flattened."""

    values: Floats
    tangents: Floats
    triggers: Floats
    has_delays: int
    waiting: Floats  # member, place in the queue: a delayed event
    start: Floats
    end: Floats
    first_probe: Integers  # of each member, then the number of probes
    probe_times: Floats
    watched_count: int
    watched: Integers
    read_values: Floats
    read_tangents: Floats
    floors: Floats  # member, state: the size below which its errors counted as absolute at the end
    outcomes: Floats  # member: status, the time reached, the first unread probe, the culprit
    relative: float
    floor: float
    sensitivity_factor: float
    max_steps: int
    max_order: int
    end_only: int
    explicit: int
    peek: int  # only find the first time at which something happens
    trace_capacity: int
    trace: Floats
    trace_length: Integers


class Progress(Assignable):
    """The numbers that kernels assign."""

    steps: int = 0
    budget: int = 0
    steps_before: int = 0  # this member
    unread_steps: int = 0  # since the last reading
    member: int = 0
    probe: int = 0
    start: float = 0.0  # of the stretch. Its own time runs from zero, so a late start costs no precision.
    span: float = 0.0
    elapsed: float = 0.0
    step: float = 0.0  # the next to try
    order: int = 1
    used_order: int = 0
    known: int = 0  # divided differences
    steps_at_order: int = 0
    contraction: float = 1.0  # how large Newton's second correction is expected to be, relative to the first
    unfaded: float = 1.0  # see `bdf.estimate_errors`
    fading_horizon: float = 0.0
    fades: int = 0
    moving: int = 0  # directions
    width: int = 0  # of a row of the history
    terms: int = 0  # of forcing
    birth_step: float = 0.0  # the longest in which a state may leave zero untested
    unborn: int = 0
    explicit: int = 0  # the rejections that the explicit method may still have; 0 once it has given up
    starts_undefined: int = 0
    next_review: float = 0.0
    unreviewed_steps: int = 0
    resolved: float = 0.0  # the elapsed time up to which no step can span a feature
    near: float = 0.0  # times closer than this are one
    queued: int = 0
    fired: int = 0
    leaving: int = 0  # are the switches leaving their thresholds, after any reading at this time?
    culprit: int = 0  # the switch that would slide, or the state that could not be integrated
    next_input: float = 0.0


class Workspace(NamedTuple):
    system: System
    progress: Progress
    directions: int
    # The rates and the corrector equation
    point: Floats  # (r) all of the registers
    time: Floats  # (r)
    rates: Floats  # (r) the rates, then the Jacobian's entries
    unfrozen_rates: Floats  # (r)
    by_constants: Floats  # (r)
    factors: Floats  # (r)
    correction: Floats  # (r)
    target: Floats  # what the past contributes to the corrector equation
    stages: Floats  # block, stage, lane
    fading: Floats  # factors of the matrix that tells how errors fade
    # Tolerances of the values, then of the blends
    weights: Floats  # their reciprocals
    depths: Floats
    least: Floats  # the size below which errors count as absolute, from the peak so far
    early: Floats  # the same for a state that is still rising from nothing
    noise: Floats  # what rounding allows
    slack: Floats  # the absolute tolerance of each value
    rounding: Floats  # the error of each register
    # The past
    differences: Rows  # divided differences of the values, then of the blends, by order
    trial_differences: Rows
    error_block: Floats  # state, lane: the errors of the value and of the blend at three orders
    errors: Floats
    times: Floats  # of the remembered steps, latest first
    distances: Floats  # from those to the new step
    reciprocals: Floats  # of the distances
    coefficients: Floats
    # Sensitivities. One blend of them all stands in for them in error control.
    history: Rows  # the remembered steps, latest first: state, column
    scratch: Floats  # the size of one of them
    moving: Integers  # the directions along which the member moves at all
    blend: Floats  # their weights in the blend
    forcing_entries: Integers  # of by_constants, for each term
    forcing_places: Integers  # in a step of the history
    forcing_weights: Floats
    # Switches and events
    tangents: Floats  # row, direction
    velocity: Floats  # of each row
    velocity_before: Floats
    results: Floats  # (r) of the formulas
    derivatives: Floats  # (r)
    levels: Floats  # (r)
    sliding: Floats  # (r)
    low: Floats  # (r) bounds of the states, then of time
    high: Floats  # (r)
    lowest: Floats  # (r) bounds of the switches' arguments
    highest: Floats  # (r)
    features: Floats  # (r)
    truths: Floats  # (r) of the triggers
    were_true: Floats
    seen: Floats  # the argument for which each level was set
    lower_limits: Floats  # within which it holds
    upper_limits: Floats
    headings: Floats  # ±1 if a switch came to its threshold, ±2 if it has been seen to leave it, else 0
    moved: Floats  # since the triggers were last looked at?
    shifts: Floats  # switch, direction: the tangents of the time at which it moved
    shift: Floats  # those of the event that is being executed
    no_shift: Floats
    capacity: int
    entry_size: int
    queue: Floats  # entry, then rows of a value and its tangents: the event, its time, and its other outputs
    entry: Floats  # room for any group's outputs in that form
