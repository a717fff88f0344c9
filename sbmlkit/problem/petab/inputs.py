"""Inputs over time in PEtab's terms: the model holds every course, and the conditions select one."""

import math
from collections.abc import Mapping

import pandas as pd

from sbmlkit.errors import Faults
from sbmlkit.problem.builder import SbmlBuilder
from sbmlkit.problem.inputs import EVERY_CONDITION, Input, read_inputs
from sbmlkit.problem.model import Model
from sbmlkit.problem.petab.columns import is_blank
from sbmlkit.problem.schedule import Course
from sbmlkit.tables.table import TableSource

Tables = dict[str, pd.DataFrame]


def with_input_tables(
    model: Model, valid: Mapping[str, pd.DataFrame], version: int, source: TableSource
) -> tuple[str, Tables, list[str]]:
    """The SBML and the tables of a valid problem with these inputs, and how they were read."""
    tables, builder = dict(valid), SbmlBuilder(model.sbml)
    known = [
        name
        for kind, column in (("experiments", "experimentId"), ("conditions", "conditionId"))
        for name in _column(tables, kind, column)
    ]
    inputs, reading = read_inputs(source, model, dict.fromkeys(known))
    set_by_tables = {
        "parameter table": _column(tables, "parameters", "parameterId"),
        "condition table": [*tables.get("conditions", ()), *_column(tables, "conditions", "targetId")],
    }
    Faults(
        f"{given.id!r} is set both by the inputs and by the {where}. Keep one."
        for given in inputs
        for where, names in set_by_tables.items()
        if given.id in names
    ).raise_any()
    (_select_in_v1 if version == 1 else _select_in_v2)(tables, inputs, builder)
    return builder.to_sbml(), tables, reading


def _column(tables: Tables, kind: str, column: str) -> list[str]:
    table = tables.get(kind)
    return [] if table is None or column not in table else table[column].tolist()


def _add(builder: SbmlBuilder, given: Input, used: list[Course]) -> tuple[str, list[int]]:
    """Write each distinct course once. Return the selector, and its value for each of `used`."""
    has_default = EVERY_CONDITION in given.courses or not math.isnan(given.own)
    courses = [given.course_in() if has_default else used[0], *used]
    keys = [(course.changes.tobytes(), course.pieces.tobytes()) for course in courses]
    distinct = dict(zip(keys, courses, strict=True))
    numbers = {key: position for position, key in enumerate(distinct)}
    return builder.set_input(given.id, list(distinct.values())), [numbers[key] for key in keys[1:]]


def _select_in_v1(tables: Tables, inputs: list[Input], builder: SbmlBuilder) -> None:
    """A condition that serves for pre-equilibration and for simulation gets a twin for the former."""
    conditions = tables["conditions"].set_index("conditionId", drop=False)
    timed = set(_column(tables, "measurements", "simulationConditionId"))
    before = _column(tables, "measurements", "preequilibrationConditionId")
    resting = {name: name for name in before if not is_blank(name)}
    for name in [name for name in resting if name in timed]:
        twin = f"{name}_resting"
        while twin in conditions.index:
            twin += "_"
        conditions = pd.concat([conditions, conditions.loc[[name]].assign(conditionId=twin).set_axis([twin])])
        resting[name] = twin
    if resting:
        renamed = [resting.get(name, name) for name in before]
        tables["measurements"] = tables["measurements"].assign(preequilibrationConditionId=renamed)
    for given in inputs:
        used = {
            name: given.course_in(name) for name in conditions.index if name in timed or name in given.courses
        }
        used |= {twin: given.resting_in(name, also_timed=name in timed) for name, twin in resting.items()}
        selector, numbers = _add(builder, given, list(used.values()))
        conditions[selector] = pd.Series(numbers, index=list(used)).reindex(conditions.index, fill_value=0)
    tables["conditions"] = conditions.reset_index(drop=True)


def _select_in_v2(tables: Tables, inputs: list[Input], builder: SbmlBuilder) -> None:
    """An experiment follows the course named after it, or else after the first of its conditions."""
    periods: dict[str, list[tuple[float, str]]] = {}
    columns = (_column(tables, "experiments", name) for name in ("experimentId", "time"))
    applied = _column(tables, "experiments", "conditionId")
    for row, (name, time) in enumerate(zip(*columns, strict=True)):
        periods.setdefault(name, []).append((float(time), applied[row] if applied else ""))
    stages = []  # experiment, start, the names that may have a course, and whether it is a pre-equilibration
    for name, listed in periods.items():
        timed = sorted(period for period in listed if period[0] > -math.inf)
        names = [name, *(condition for _, condition in timed if condition)]
        stages.append((name, timed[0][0] if timed else 0.0, names))
        if len(timed) < len(listed):
            stages.append((name, -math.inf, [c for time, c in listed if time == -math.inf and c] + names))
    in_time = {name for _, start, names in stages if start > -math.inf for name in names}
    taken, new_conditions, new_periods = set(_column(tables, "conditions", "conditionId")), {}, []
    for given in inputs:
        used = [
            given.course_in(*names)
            if start > -math.inf
            else given.resting_in(*names, also_timed=not given.courses.keys() & set(names) - in_time)
            for _, start, names in stages
        ]
        selector, numbers = _add(builder, given, used or [given.course_in("the default experiment")])
        for (experiment, start, _), number in zip(stages, numbers, strict=False):
            condition = f"{selector}_{number}"
            while condition in taken:
                condition += "_"
            new_conditions[condition] = condition, selector, str(number)
            new_periods.append((experiment, repr(start), condition))
    if stages:
        added = {
            "conditions": pd.DataFrame(
                new_conditions.values(), columns=["conditionId", "targetId", "targetValue"]
            ),
            "experiments": pd.DataFrame(new_periods, columns=["experimentId", "time", "conditionId"]),
        }
        tables |= {
            kind: pd.concat([tables.get(kind), rows], ignore_index=True) for kind, rows in added.items()
        }
