"""One condition, written as the operations that the kernels run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sbmlkit.analyses.adapt.method.study import ConditionStudy, no_seeds, scheduled_inputs
from sbmlkit.analyses.adapt.method.whole_course.kernels.records import (
    ADVANCE,
    ASSIGN,
    READ,
    SET,
    SETTLE,
    STAGES,
    Script,
)
from sbmlkit.engines.compiled.machine_code import MachineCode
from sbmlkit.engines.compiled.sparse import plan_factorisation
from sbmlkit.engines.switches import Switches
from sbmlkit.estimation.conditions import Changes, InitialValues
from sbmlkit.jit.lanes import padded
from sbmlkit.problem.expression import (
    TIME,
    ZERO,
    Expr,
    apply,
    gradients,
    number,
    resolve,
    substitute,
    symbol,
    truth,
)

_MOST_STEPS = 2000  # besides one for each operation
_Operation = tuple[int, int, int, float, float]  # kind, first, last, start, end


@dataclass(frozen=True, eq=False)
class Readings:
    """What a search reads in one condition: formula `formula_of_row[k]` at `times[k]`, latest first."""

    study: ConditionStudy
    knots: np.ndarray
    formulas: Sequence[Expr]
    formula_of_row: np.ndarray
    times: np.ndarray
    by: np.ndarray  # the columns of the parameter table to differentiate by
    table: np.ndarray  # values of the parameter table at which the model runs


def write_script(readings: Readings, tolerance: float) -> tuple[Script, MachineCode]:
    """The script is valid for as long as its code is kept.

    Switches and events happen at the times that they have for `readings.table`, and events do not set off
    others. Where that is not so, the script disagrees with the engine, and the caller must not use it.
    """
    study, problem = readings.study, readings.study.problem
    model, states = problem.model, len(problem.model.rates)
    slots = {name: k for k, name in enumerate(dict.fromkeys([*model.variables, *problem.parameters]))}
    maps: list[Mapping[str, Expr]] = []
    operations = list(_operations(readings, maps))
    formulas = [readings.formulas, *(list(changes.values()) for changes in maps)]
    derivatives = [gradients(some, slots) for some in formulas]
    every = [own for some in derivatives for own in some]
    entries = [
        (i, slots[name], d) for i, own in enumerate(gradients(model.rates, slots)) for name, d in own.items()
    ]
    jacobian, by_constants = [e for e in entries if e[1] < states], [e for e in entries if e[1] >= states]
    code = MachineCode(
        [
            [*model.rates, *[ZERO] * (padded(states) - states), *(entry[2] for entry in jacobian)],
            [entry[2] for entry in by_constants],
            *(
                [*some, *(d for own in ds for d in own.values())]
                for some, ds in zip(formulas, derivatives, strict=True)
            ),
        ],
        slots,
    )
    kinds, firsts, lasts, starts, ends = zip(*operations, strict=True)

    def integers(values: Sequence[int] | np.ndarray) -> np.ndarray:
        return np.array(values, dtype=np.int64)

    return Script(
        states=states,
        slots=len(slots),
        parameters=len(problem.parameters),
        parameter_slots=integers([slots[name] for name in problem.parameters]),
        drifting=len(study.drifting),
        drifting_slots=integers(study.columns),
        signed=integers(study.signed),
        knots=len(readings.knots),
        knot_times=readings.knots,
        nonnegative=integers([model.quantities[name].kind == "species" for name in model.states]),
        rates=code.addresses[0],
        jacobian_entries=len(jacobian),
        plan=plan_factorisation(states, [(row, column) for row, column, _ in jacobian]),
        transposed_plan=plan_factorisation(states, [(column, row) for row, column, _ in jacobian]),
        by_constants=code.addresses[1],
        constant_entries=len(by_constants),
        constant_rows=integers([entry[0] for entry in by_constants]),
        constant_slots=integers([entry[1] for entry in by_constants]),
        maps=integers(code.addresses[2:]),
        first_formula=integers(np.cumsum([0, *map(len, formulas)])),
        targets=integers(
            [0] * len(readings.formulas) + [slots[name] for changes in maps for name in changes]
        ),
        first_entry=integers(np.cumsum([0, *map(len, every)])),
        entry_slots=integers([slots[name] for own in every for name in own]),
        rows=len(readings.times),
        row_formulas=integers(readings.formula_of_row),
        operations=len(operations),
        kinds=integers(kinds),
        firsts=integers(firsts),
        lasts=integers(lasts),
        starts=np.array(starts, dtype=float),
        ends=np.array(ends, dtype=float),
        tolerance=tolerance,
        most_records=STAGES * (_MOST_STEPS + len(operations)),
    ), code


def _operations(readings: Readings, maps: list[Mapping[str, Expr]]) -> Iterator[_Operation]:
    """The assignments that they use are added to `maps`, which the script counts from 1."""
    study, problem, table = readings.study, readings.study.problem, readings.table[None]
    model, start, last = problem.model, readings.knots[0], readings.knots[-1]
    margin, switches, inputs = 1e-9 * (last - start), Switches(model), scheduled_inputs(problem)
    # A batch of one member follows the constants, which say when the next switch is due.
    batch = study.stepper.start(*InitialValues(problem, study.periods[:1])(table, no_seeds(table)))

    def assign(changes: Mapping[str, Expr], time: float) -> _Operation:
        if changes not in maps:
            maps.append(changes)
        return ASSIGN, maps.index(changes) + 1, 0, time, time

    def set_inputs(time: float) -> Iterator[_Operation]:
        for schedule in inputs:
            values = schedule.at(batch.values[:, model.index[schedule.selector]], np.array([time]))[0][0]
            for target, value in zip(schedule.targets, values, strict=True):
                yield SET, model.index[target], 0, value, value

    def arrive(time: float) -> Iterator[_Operation]:
        for period in (period for period in study.periods[1:] if period.start == time and period.changes):
            Changes(problem, [period.changes]).apply(
                batch, np.zeros(1, dtype=int), table, no_seeds(table), time
            )
            yield assign(period.changes, time)
        yield from set_inputs(time)
        for event in model.events:
            before, after = (
                truth(substitute([event.trigger], {TIME.name: TIME + shift})[0])
                for shift in (-margin, margin)
            )
            fires = apply("and", after, number(not event.initially_true) if time == start else 1 - before)
            yield assign(
                {n: apply("select", fires, v, symbol(n)) for n, v in event.assignments.items()}, time
            )
        if len(rows := np.flatnonzero(readings.times == time)):
            yield READ, rows[0], rows[-1] + 1, time, time

    own = {name: value for name, value in model.initial.items() if name not in problem.parameters}
    initial = resolve(
        {**own, **study.periods[0].changes, TIME.name: number(0 if study.equilibrates else start)}
    )
    yield assign({name: initial[name] for name in model.variables if name in initial}, start)
    if study.equilibrates:
        yield from set_inputs(np.inf)
        yield SETTLE, 0, 0, 0.0, np.inf
    yield from arrive(start)
    fixed = [*readings.knots, *readings.times, *(period.start for period in study.periods)]
    fixed += [time for schedule in inputs for time in schedule.times]
    for now, end in pairwise(np.unique(np.clip(fixed, start, last))):
        knot = int(np.searchsorted(readings.knots, now, "right")) - 1
        while now < end:
            stop = float(switches.next(batch, np.array([now + margin]), np.array([end]))[0])
            stop = stop if now < stop < end - margin else end
            yield ADVANCE, knot, 0, now, stop
            yield from arrive(now := stop)
