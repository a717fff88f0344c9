"""A user's table of inputs over time, made a part of the model."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from sbmlkit.errors import InputError, did_you_mean, first_few, require
from sbmlkit.problem.builder import SbmlBuilder
from sbmlkit.problem.expression import symbols
from sbmlkit.problem.model import Model
from sbmlkit.problem.petab.columns import choices
from sbmlkit.problem.sbml import parse_model
from sbmlkit.problem.schedule import Course, constant
from sbmlkit.tables.grids import split_unit
from sbmlkit.tables.table import Table, TableSource, read_table
from sbmlkit.tables.time_units import time_unit_in
from sbmlkit.tables.units import conversion_factor

EVERY_CONDITION = ""
MAX_INPUT_POINTS = 500_000  # as SBML they then stay within the limit of a file

_COLUMNS = ("input", "time", "value", "condition", "interpolation")
_ALIASES = {
    "input": ["inputId", "targetId", "id"],
    "value": ["targetValue"],
    "condition": ["conditionId", "simulationConditionId", "experimentId", "experiment"],
}


@dataclass(frozen=True)
class Input:
    """The courses of one id by condition. `own` is its value in the model, or NaN if that is computed."""

    id: str
    own: float
    courses: Mapping[str, Course]

    def course_in(self, *conditions: str) -> Course:
        """That of the first of these conditions that has one, or else the common one."""
        for condition in (*conditions, EVERY_CONDITION):
            if condition in self.courses:
                return self.courses[condition]
        if math.isnan(self.own):
            raise InputError(
                f"The input {self.id!r} has no rows for {conditions[0]!r}, and no constant value in the "
                "model to fall back on. Add rows for that condition; one row gives a constant."
            )
        return constant(self.own)

    def resting_in(self, *conditions: str, also_timed: bool) -> Course:
        """The constant of a pre-equilibration: the value at time 0 if the course is that condition's alone,
        and otherwise the value before the course begins."""
        course = self.course_in(*conditions)
        if also_timed or not self.courses.keys() & set(conditions):
            return constant(course.pieces[0, 0])
        level, *line = course.pieces[course.changes.searchsorted(0.0, "right")]
        return constant(level - line[0] * line[1] if line else level)


def read_inputs(
    source: TableSource, model: Model, conditions: Collection[str]
) -> tuple[list[Input], list[str]]:
    """The inputs, and how their table was read."""
    table = read_table(source, _COLUMNS, aliases=_ALIASES, name="the inputs")
    table.require("input", "time", "value")
    require(len(table) > 0, f"{table.name} has a header but no rows.")
    require(len(table) <= MAX_INPUT_POINTS, f"{table.name} has over the limit of {MAX_INPUT_POINTS:,} rows.")
    keys = zip(table.text("input"), table.text("condition", optional=True), strict=True)
    times, values = table.numbers("time"), table.numbers("value")
    stated = table.text("interpolation", optional=True) != ""
    kinds = np.array(choices(table, "interpolation", ("steps", "lines")))
    table.faults.extend(_header_faults(table, model))
    table.faults.raise_any()
    groups: dict[str, dict[str, list[int]]] = {}
    for row, (name, condition) in enumerate(keys):
        groups.setdefault(name, {}).setdefault(condition, []).append(row)
    inputs = []
    for name, by_condition in groups.items():
        if fault := _target_fault(name, model):
            table.fault(table.lines[next(iter(by_condition.values()))[0]], fault)
            continue
        own, courses = _own_value(name, model), {}
        for condition, listed in by_condition.items():
            rows = np.array(listed)[np.argsort(times[listed], kind="stable")]
            if condition != EVERY_CONDITION and condition not in conditions:
                known = f"only {first_few(conditions)}" if conditions else "so leave that column out"
                table.fault(
                    table.lines[listed[0]],
                    f"there is no condition {condition!r}, {known}.{did_you_mean(condition, conditions)}",
                )
            kind = set(kinds[rows][stated[rows]]) or {"steps"}
            if len(kind) > 1:
                table.fault(
                    table.lines[listed[0]], f"{name} is given both in steps and in lines. Choose one."
                )
            elif _has_one_value_at_a_time(table, rows, times, values):
                points, first = np.unique(times[rows], return_index=True)
                levels = values[rows[first]]
                courses[condition] = (
                    _lines(points, levels) if "lines" in kind else _steps(points, levels, own)
                )
        inputs.append(Input(name, own, courses))
    table.faults.raise_any()
    return inputs, table.reading()


def with_inputs(model: Model, source: TableSource) -> Model:
    """A bare model that follows the table's inputs, which name no condition."""
    builder = SbmlBuilder(model.sbml)
    for given in read_inputs(source, model, ())[0]:
        builder.set_input(given.id, [given.course_in()])
    return parse_model(builder.to_sbml())


def _header_faults(table: Table, model: Model) -> Iterator[str]:
    """A misspelt optional column, or a unit that is not the model's, would go unnoticed."""
    for column in (column for column in table.columns if column not in _COLUMNS):
        if hint := did_you_mean(column, [name for name in _COLUMNS if name not in table]):
            yield f"{table.name} has the unknown column {column!r}.{hint}"
    stated = {column: split_unit(table.spellings[column])[1] for column in ("time", "value")}
    quantities = [model.quantities[name] for name in {*table.text("input")} if name in model.quantities]
    pairs = [
        (time_unit_in(stated["time"]), model.time_unit),
        *((stated["value"], q.unit) for q in quantities),
    ]
    for theirs, own in pairs:
        if theirs and own and conversion_factor(theirs, own) != 1:
            yield f"{table.name} is in {theirs} where the model is in {own}. Convert it to the model's unit."


def _target_fault(name: str, model: Model) -> str:
    settable = model.ids("parameter", "species")
    if name not in settable:
        return f"{name!r} is no parameter or species of the model.{did_you_mean(name, settable)}"
    if any(name == schedule.id for schedule in model.inputs):
        return f"{name!r} already is an input of this model. Start from the model without it."
    for event in model.events:
        if name in event.assignments:
            return f"{name!r} is set by the event {event.id!r}, so it cannot also follow a table."
    return ""


def _own_value(name: str, model: Model) -> float:
    if name in model.definitions or name in model.states:
        return math.nan
    if set(symbols([model.initial[name]])) - set(model.ids("compartment")):
        return math.nan
    return float(model.initial_values[model.index[name]])


def _has_one_value_at_a_time(table: Table, rows: np.ndarray, times: np.ndarray, values: np.ndarray) -> bool:
    clashes = rows[1:][(np.diff(times[rows]) == 0) & (np.diff(values[rows]) != 0)]
    for row in clashes:
        table.fault(table.lines[row], f"this input has another value at time {times[row]:g} too. Keep one.")
    return not len(clashes)


def _steps(times: np.ndarray, values: np.ndarray, before: float) -> Course:
    levels = np.append(values[0] if math.isnan(before) else before, values)
    differs = np.diff(levels) != 0
    return Course(times[differs], levels[np.append(True, differs), None])


def _lines(times: np.ndarray, values: np.ndarray) -> Course:
    slopes = np.concatenate([[0.0], np.diff(values) / np.diff(times), [0.0]])
    return Course(times, np.column_stack([np.append(values[0], values), slopes, np.append(times[0], times)]))
