"""What a user wants predicted, as further measurement rows that have no value."""

import math
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import pandas as pd

from sbmlkit.errors import InputError, did_you_mean, require
from sbmlkit.problem.expression import ONE
from sbmlkit.problem.formula import parse_formula
from sbmlkit.problem.petab.assemble import make_problem
from sbmlkit.problem.petab.columns import is_blank, split_list
from sbmlkit.problem.problem import Observable, Period, Problem, start_of
from sbmlkit.tables.table import Table, TableSource, read_table

Predictions = TableSource | Sequence[Sequence[Any]]

_COLUMNS = ("observable", "condition", "time", "preequilibration", "observableParameters", "id")
_ALIASES = {
    "observable": ["observableId", "formula"],
    "condition": ["simulationConditionId", "conditionId", "experimentId", "experiment"],
    "preequilibration": ["preequilibrationConditionId"],
}


def with_predictions(problem: Problem, wanted: Predictions | None) -> tuple[Problem, pd.DataFrame]:
    """The problem with a row for each prediction, and their id, observable, condition, time and unit."""
    if wanted is None or (isinstance(wanted, list | tuple) and not wanted):
        return problem, pd.DataFrame(columns=["id", "observable", "condition", "time", "unit"])
    table = _read(wanted)
    observables, experiments = dict(problem.observables), dict(problem.experiments)
    rows, labels = [], {}
    columns = (table.text(column, optional=True) for column in (_COLUMNS[1], *_COLUMNS[3:]))
    for line, name, time, condition, before, overrides, label in zip(
        table.lines, table.text("observable"), table.numbers("time", infinite=True), *columns, strict=True
    ):
        with table.faults.gather(table.where(line)):
            if name and name not in observables:
                observables[name] = _formula(problem, name)
        with table.faults.gather(table.where(line)):
            condition = "" if is_blank(condition) else condition
            experiment = _experiment(problem, experiments, condition, "" if is_blank(before) else before)
            start = start_of(experiments[experiment])
            require(not time < start, f"time {time:g} is before its experiment starts, at {start:g}.")
            if name in observables:
                own, for_noise = _overrides(
                    problem, observables[name], experiment, split_list(table, overrides)
                )
                label = label or f"{name}@{experiment}@{time:.10g}"
                taken = label in labels or label in problem.parameters
                require(not taken, f"{label!r} is there twice. Remove one, or name them in a column 'id'.")
                labels[label] = label, name, experiment, time, observables[name].unit
                rows.append((name, experiment, time, math.nan, own, for_noise, table.where(line)))
    table.faults.raise_any()
    added = pd.DataFrame(
        rows, columns=["observable", "experiment", "time", "value", "overrides", "noise_overrides", "source"]
    )
    measurements = pd.concat([problem.measurements, added], ignore_index=True)
    reading = problem.reading if isinstance(wanted, list | tuple) else (*problem.reading, *table.reading())
    return (
        replace(
            problem,
            observables=observables,
            experiments=experiments,
            measurements=measurements,
            reading=reading,
        ),
        pd.DataFrame(labels.values(), columns=["id", "observable", "condition", "time", "unit"]),
    )


def _read(wanted: Any) -> Table:
    if not isinstance(wanted, str | PathLike | pd.DataFrame):
        require(
            isinstance(wanted, list | tuple)
            and all(isinstance(i, list | tuple) and len(i) == 3 for i in wanted),
            "Predictions are a table, or a list of (observable, condition, time).",
        )
        wanted = pd.DataFrame(wanted, columns=_COLUMNS[:3]).explode("time")
    table = read_table(wanted, _COLUMNS, aliases=_ALIASES, name="the predictions")
    table.require("observable", "time")
    require(len(table) > 0, f"{table.name} has no rows.")
    return table


def _formula(problem: Problem, text: str) -> Observable:
    model, parsed = problem.model, parse_formula(text)
    known = [*problem.observables, *model.quantities, *problem.parameters]
    require(
        parsed.op != "symbol" or parsed.name in known or text == "time",
        f"{text!r} is neither an observable nor an id of the model.{did_you_mean(text, known)}",
    )
    unit = model.quantities[text].unit if text in model.quantities else ""
    return Observable(
        text, text, model.expand(parsed, problem.parameters), ONE, "lin", "normal", (), (), unit
    )


def _experiment(problem: Problem, experiments: dict[str, tuple[Period, ...]], name: str, before: str) -> str:
    """The experiment's id. A pair of conditions that was never measured is added to `experiments`."""
    measured = list(problem.measurements["experiment"].unique())
    if not name:
        require(len(measured) == 1, f"name a condition, such as {measured[0]!r}.")
        return measured[0]
    if name in problem.experiments and not before:
        return name
    if problem.version != 1:
        require(not before, "in PEtab v2 pre-equilibration is part of an experiment. Name only that.")
        raise InputError(f"{name!r} is not in the experiment table.{did_you_mean(name, problem.experiments)}")
    rows = problem.tables["measurements"].reindex(
        columns=["preequilibrationConditionId", "simulationConditionId"], fill_value=""
    )
    pairs = [("" if is_blank(first) else first, second) for first, second in rows.to_numpy().tolist()]
    conditions = list(problem.tables["conditions"]["conditionId"]) if "conditions" in problem.tables else []
    explicit = bool(before) or ":" in name
    before, name = name.split(":", 1) if ":" in name else (before, name)
    for part in filter(None, (before, name)):
        require(
            part in conditions, f"{part!r} is not in the condition table.{did_you_mean(part, conditions)}"
        )
    if not explicit:
        usual = sorted({first for first, second in pairs if second == name} or {first for first, _ in pairs})
        choices = " or ".join(repr(f"{first}:{name}") for first in usual)
        require(len(usual) == 1, f"say which pre-equilibration comes before {name!r}, as {choices}.")
        before = usual[0]
    if (before, name) in pairs:
        return problem.measurements["experiment"].iloc[pairs.index((before, name))]
    key = f"{before}:{name}" if before or name in problem.experiments else name
    if key not in experiments:
        row = problem.tables["measurements"].head(1).assign(time="0", simulationConditionId=name)
        tables = {**problem.tables, "measurements": row.assign(preequilibrationConditionId=before)}
        experiments[key] = make_problem(problem.model.sbml, version=1, **tables).experiments[name]
    return key


def _overrides(
    problem: Problem, observable: Observable, experiment: str, given: list[str]
) -> tuple[tuple[float | str, ...], ...]:
    """Unless they are given, those that the observable has in this experiment, or else everywhere."""
    rows = problem.measurements[problem.measurements["observable"] == observable.id]
    rows = rows[rows["experiment"] == experiment] if (rows["experiment"] == experiment).any() else rows
    for_noise = next(iter(rows["noise_overrides"]), (1.0,) * len(observable.noise_placeholders))
    needed, usual = len(observable.placeholders), set(rows["overrides"])
    if not given and len(usual) == 1:
        return usual.pop(), for_noise
    require(
        len(given) == needed,
        f"{observable.id} takes {needed} observableParameters"
        + (
            f"; got {len(given)}." if given else ", and its measurements do not settle them. Add that column."
        ),
    )
    try:
        return tuple(item if item in problem.parameters else float(item) for item in given), for_noise
    except ValueError:
        raise InputError(
            f"observableParameters {';'.join(given)!r} must be numbers or parameter ids."
        ) from None
