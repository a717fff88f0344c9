"""The measurement table, and the experiments that v1 spells out in it."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from sbmlkit.errors import did_you_mean
from sbmlkit.problem.petab.censoring import measured_values
from sbmlkit.problem.petab.columns import is_blank, split_list
from sbmlkit.problem.petab.experiments import Conditions, Experiments
from sbmlkit.problem.problem import Observable, Period, start_of
from sbmlkit.tables.table import Table

DEFAULT_EXPERIMENT = "default"  # of v2 measurements that name none


def experiments_of_v1(tables: Sequence[Table], conditions: Conditions) -> tuple[Experiments, list[list[str]]]:
    """Each pair of conditions is an experiment. Also return the experiment of each row of each table."""
    pairs = []
    for table in tables:
        before = [
            "" if is_blank(name) else name
            for name in table.text("preequilibrationConditionId", optional=True)
        ]
        during = table.text("simulationConditionId")
        _check_known(table, "preequilibrationConditionId", before, conditions)
        _check_known(table, "simulationConditionId", list(during), conditions)
        pairs.append(list(zip(before, during, strict=True)))
    distinct = dict.fromkeys(pair for table_pairs in pairs for pair in table_pairs)
    uses = Counter(during for _, during in distinct)
    names = {
        (before, during): f"{before}:{during}" if before and uses[during] > 1 else during
        for before, during in distinct
    }
    experiments = {
        name: tuple(
            Period(start, conditions.get(c, {}))
            for start, c in zip((-math.inf, 0.0), pair, strict=True)
            if c or not start
        )
        for pair, name in names.items()
    }
    return experiments, [[names[pair] for pair in table_pairs] for table_pairs in pairs]


def experiments_of_v2(tables: Sequence[Table], defined: Experiments) -> tuple[Experiments, list[list[str]]]:
    default = DEFAULT_EXPERIMENT + "_" * max(
        (len(name) for name in defined if DEFAULT_EXPERIMENT in name), default=0
    )
    named = [
        ["" if is_blank(name) else name for name in table.text("experimentId", optional=True)]
        for table in tables
    ]
    for table, names in zip(tables, named, strict=True):
        _check_known(table, "experimentId", names, defined)
    of_rows = [[name or default for name in names] for names in named]
    used = {
        name: (Period(0.0, {}),) for names in of_rows for name in dict.fromkeys(names) if name not in defined
    }
    return defined | used, of_rows


def read_measurements(
    table: Table,
    experiment_of_row: list[str],
    experiments: Experiments,
    observables: Mapping[str, Observable | None],
    parameters: Collection[str],
) -> pd.DataFrame:
    table.require("observableId", "time", "measurement")
    names = table.text("observableId")
    times, (values, lower, upper) = table.numbers("time", infinite=True), measured_values(table)
    _check_known(table, "observableId", list(names), observables)
    starts = {name: start_of(periods) for name, periods in experiments.items()}
    for row in np.flatnonzero(times < [starts[name] for name in experiment_of_row]):
        start = starts[experiment_of_row[row]]
        table.fault(table.lines[row], f"time {times[row]:g} is before its experiment starts, at {start:g}.")
    for row in np.flatnonzero((lower <= 0) & (upper == np.inf)):
        if (observable := observables.get(names[row])) and observable.transformation != "lin":
            table.fault(table.lines[row], f"the limit must be positive, as {names[row]} is on log scale.")
    for row in np.flatnonzero((highest := np.fmin(values, upper)) <= 0):
        if (observable := observables.get(names[row])) and observable.transformation != "lin":
            table.fault(
                table.lines[row],
                f"measurement {highest[row]:g} must be positive, as {names[row]} is on log scale.",
            )
    return pd.DataFrame(
        {
            "observable": names,
            "experiment": experiment_of_row,
            "time": times,
            "value": values,
            "lower": lower,
            "upper": upper,
            "overrides": _overrides(table, "observableParameters", names, observables, parameters),
            "noise_overrides": _overrides(table, "noiseParameters", names, observables, parameters),
            "source": [table.where(line) for line in table.lines],
        }
    )


def _check_known(table: Table, column: str, names: list[str], known: Collection[str]) -> None:
    for name in dict.fromkeys(names):
        if name and name not in known:
            table.fault(
                table.lines[names.index(name)],
                f"{column} {name!r} is not defined.{did_you_mean(name, known)}",
            )


def _overrides(
    table: Table,
    column: str,
    names: np.ndarray,
    observables: Mapping[str, Observable | None],
    parameters: Collection[str],
) -> list[tuple[float | str, ...]]:
    def value(item: str, line: int) -> float | str:
        try:
            return item if item in parameters else float(item)
        except ValueError:
            table.fault(
                line, f"{column} {item!r} is not in the parameter table.{did_you_mean(item, parameters)}"
            )
            return math.nan

    keys = list(zip(names, table.text(column, optional=True), strict=True))
    parsed: dict[tuple[str, str], tuple[float | str, ...]] = {}
    for line, key in zip(table.lines, keys, strict=True):
        if key not in parsed:
            parsed[key] = tuple(value(item, line) for item in split_list(table, key[1]))
            if observable := observables.get(key[0]):
                needed = (
                    observable.noise_placeholders if column == "noiseParameters" else observable.placeholders
                )
                if len(needed) != len(parsed[key]):
                    table.fault(line, f"{key[0]} takes {len(needed)} {column}; got {key[1]!r}.")
    return [parsed[key] for key in keys]
