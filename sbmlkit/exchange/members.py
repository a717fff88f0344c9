"""One member of an ensemble as plain SBML: its drift as rules of time, and a scenario's changes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from sbmlkit.estimation.courses import STEP_MARGIN, Courses, read_at
from sbmlkit.estimation.ensemble import Drift, Ensemble, Members
from sbmlkit.estimation.quantities import with_overrides
from sbmlkit.exchange.standalone import standalone_models
from sbmlkit.problem.changes import OUTSET, Change, starting_changes
from sbmlkit.problem.expression import TIME, Expr, apply, number, piecewise, symbol
from sbmlkit.problem.overriding import OverridingBuilder
from sbmlkit.problem.problem import Problem, start_of
from sbmlkit.problem.sbml import parse_model


def member_sbml(ensemble: Ensemble, condition: str, row: int, changes: Sequence[Change] = ()) -> str:
    """The member in this row of the condition's. Any simulator runs it from the condition's start."""
    problem, members = ensemble.problem, ensemble.conditions[condition]
    values = dict(zip(problem.parameters, members.parameters[row].tolist(), strict=True))
    start = start_of(problem.experiments[condition])
    rows = problem.measurements[problem.measurements["experiment"] == condition]
    own = problem.with_nominal(values)
    own = replace(own, measurements=rows) if len(rows) else read_at(own, condition, np.array([start]))
    plain = next(standalone_models(own))
    builder = OverridingBuilder(parse_model(plain.sbml))
    # As they were written, outputs follow a change to a flux or a rule.
    variants = dict.fromkeys(zip(rows["observable"], rows["overrides"], strict=True)) if changes else {}
    for output, (name, overrides) in zip(plain.outputs, variants, strict=False):
        observable = problem.observables[name]
        builder.set_rule(
            output, with_overrides(observable, observable.written or observable.formula, overrides)
        )
    note = f"Member {members.numbers[row]} of an ensemble for {condition}, from time {start:g}."
    if (drift := members.drift) is not None:
        for name, course in zip(drift.ids, drift.values[row].T.astype(float), strict=True):
            builder.set_rule(name, _course(drift, name, course))
        note += f" After time {drift.times[-1]:g} its parameters keep their last values."
    outset = tuple(change for change in changes if change.time == OUTSET)
    if outset and problem.experiments[condition][0].start == -np.inf:
        for name, value in _rested_otherwise(problem, condition, members[row : row + 1], outset).items():
            builder.set_initial(name, value)
    from_start = starting_changes(problem, changes)

    @cache
    def switch_at(time: float) -> str:
        switch = builder.add_parameter("change_is_on", 0.0)
        builder.add_event("switch", apply("le", time, TIME), {switch: 1.0})
        return switch

    def switch(change: Change) -> str:
        return builder.add_parameter("change_is_on", 1.0) if change in from_start else switch_at(change.time)

    builder.make_changes(changes, switch, values)
    builder.add_note(note)
    return builder.to_sbml()


def _rested_otherwise(
    problem: Problem, condition: str, member: Members, changes: tuple[Change, ...]
) -> dict[str, float]:
    """The variables that start from other values, if the pre-equilibration is under these changes."""
    names = [name for name in problem.model.variables if all(name != change.target for change in changes)]
    start = np.array([start_of(problem.experiments[condition])])
    usual, changed = (
        Courses(problem, condition, start, [*map(symbol, names)], made)(member)["values"].ravel()
        for made in ((), changes)
    )
    return {names[k]: float(changed[k]) for k in np.flatnonzero(np.abs(changed - usual) > 0)}


def _course(drift: Drift, name: str, values: np.ndarray) -> Expr:
    times = drift.times
    if drift.stepwise:
        return _choice(times[:-1] + STEP_MARGIN * np.diff(times), [number(value) for value in values])
    signed = name in drift.signed
    rates = np.diff(values if signed else np.log(values)) / np.diff(times)
    pieces = [
        float(value) + change if signed else float(value) * apply("exp", change)
        for value, rate, time in zip(values, rates, times, strict=False)
        for change in [float(rate) * (TIME - time)]
    ]
    return _choice(times[1:], [*pieces, number(values[-1])])


def _choice(ends: np.ndarray, pieces: Sequence[Expr]) -> Expr:
    """A tree of choices, as tools evaluate and nest a long list of them poorly."""
    if not len(ends):
        return pieces[0]
    middle = len(ends) // 2
    before, after = (
        _choice(ends[:middle], pieces[: middle + 1]),
        _choice(ends[middle + 1 :], pieces[middle + 1 :]),
    )
    return piecewise(before, apply("le", TIME, ends[middle]), after)
