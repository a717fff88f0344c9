"""The condition table of either version, and v2's experiment table."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from sbmlkit.errors import InputError, did_you_mean
from sbmlkit.problem.builder import SbmlBuilder
from sbmlkit.problem.expression import Expr, substitute
from sbmlkit.problem.formula import IDENTIFIER, parse_formula
from sbmlkit.problem.model import Model
from sbmlkit.problem.petab.columns import COLUMNS, is_blank, rows
from sbmlkit.problem.problem import Period
from sbmlkit.problem.sbml import parse_model
from sbmlkit.tables.table import Table

Conditions = dict[str, dict[str, Expr]]
Experiments = dict[str, tuple[Period, ...]]


def read_conditions(
    tables: Sequence[Table], model: Model, parameters: Collection[str], aliases: Mapping[str, Expr]
) -> Conditions:
    conditions: Conditions = {}
    selectors = {schedule.selector for schedule in model.inputs}
    for table in tables:
        for line, name, settings in _settings(table, {*model.quantities, *parameters, *aliases}):
            changes = conditions.setdefault(name, {})
            for target, text in settings.items():
                target = aliases[target].name if target in aliases else target
                with table.faults.gather(table.where(line)):
                    _check_target(target, model, parameters)
                    if target in changes:
                        raise InputError(f"condition {name!r} sets {target!r} twice. Remove one.")
                    value = substitute([parse_formula(table.with_decimal_point(text))], aliases)[0]
                    changes[target] = model.expand(value, parameters)
                    if target in selectors and changes[target].op != "number":
                        raise InputError(f"{target!r} selects the course of an input, so it takes a number.")
    return conditions


def with_model_spelling(table: Table, model: Model) -> Table:
    """Respell a header in another letter case if that fits one id alone, and drop a column of notes."""
    alike = defaultdict(list)
    for name in model.quantities:
        alike[name.lower()].append(name)
    others = [c for c in table.columns if c not in model.quantities and c not in COLUMNS["conditions"]]
    respelled = {c: alike[c.lower()][0] for c in others if len(alike[c.lower()]) == 1}
    notes = [c for c in others if c not in respelled and re.fullmatch(r"(?i)(note|remark|comment)s?", c)]
    cells = table.cells.drop(columns=notes).rename(columns=respelled)
    for name in cells.columns[cells.columns.duplicated()]:
        table.faults.append(f"{table.name} has the column {name!r} twice. Remove or rename one.")
    return replace(table, cells=cells)


def with_output_targets(
    model: Model, conditions: Sequence[Table], observables: Sequence[Table], aliases: Collection[str]
) -> Model:
    """Make a parameter of each id that conditions set and only the observables' formulas use."""
    formulas = (
        cell
        for t in observables
        for c in ("observableFormula", "noiseFormula")
        for cell in t.text(c, optional=True)
    )
    used = {name for formula in formulas for name in IDENTIFIER.findall(formula)}
    targets = (
        name
        for t in conditions
        for name in (t.text("targetId", optional=True) if "targetId" in t else t.columns)
    )
    new = [
        name
        for name in dict.fromkeys(targets)
        if name in used and name not in model.quantities and name not in aliases
    ]
    if not new:
        return model
    builder = SbmlBuilder(model.sbml)
    for name in new:
        builder.add_parameter(name, math.nan)
    return parse_model(builder.to_sbml())


def _settings(table: Table, ids: Collection[str]) -> Iterator[tuple[int, str, dict[str, str]]]:
    for (line, row), name in zip(rows(table, ids), table.text("conditionId"), strict=True):
        if "targetId" not in table:
            yield (
                line,
                name,
                {key: cell for key, cell in row.items() if key not in ("conditionId", "conditionName")},
            )
        elif ("targetId" in row) != ("targetValue" in row):
            table.fault(line, "only one of targetId and targetValue is given. Give both, or neither.")
            yield line, name, {}
        else:
            yield line, name, {row["targetId"]: row["targetValue"]} if "targetId" in row else {}


def _check_target(target: str, model: Model, parameters: Collection[str]) -> None:
    if target in model.definitions:
        raise InputError(f"{target!r} is computed by a rule of the model, so a condition cannot set it.")
    if target not in model.index:
        raise InputError(f"{target!r} is not in the model.{did_you_mean(target, model.index)}")
    if target in parameters:
        raise InputError(f"{target!r} is set both here and in the parameter table. Keep one.")


def read_experiments(tables: Sequence[Table], conditions: Conditions) -> Experiments:
    timelines: dict[str, dict[float, dict[str, Expr]]] = {}
    for table in tables:
        table.require("conditionId")  # its cells may be empty
        columns = (
            table.text("experimentId"),
            table.numbers("time", infinite=True),
            table.text("conditionId", optional=True),
        )
        for line, name, time, condition in zip(table.lines, *columns, strict=True):
            changes = timelines.setdefault(name, {}).setdefault(float(time), {})
            if time == math.inf:
                table.fault(line, "a period cannot start at time inf.")
            elif condition in conditions:
                for target in sorted(changes.keys() & conditions[condition].keys()):
                    table.fault(line, f"{target!r} is set by two conditions at time {time:g}. Keep one.")
                changes |= conditions[condition]
            elif not is_blank(condition):
                table.fault(
                    line, f"conditionId {condition!r} is not defined.{did_you_mean(condition, conditions)}"
                )
    for timeline in timelines.values():
        if list(timeline) == [-math.inf]:
            timeline[0.0] = {}
    return {
        name: tuple(Period(*item) for item in sorted(timeline.items()))
        for name, timeline in timelines.items()
    }
