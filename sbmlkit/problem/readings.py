"""A problem that reads a user's formulas in its experiments, or estimates only some of its parameters."""

import math
from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from sbmlkit.errors import Faults, did_you_mean, require
from sbmlkit.problem.expression import number
from sbmlkit.problem.formula import parse_formula
from sbmlkit.problem.problem import Observable, Problem, start_of
from sbmlkit.tables.table import TableSource, read_table

_ALIASES = {"experiment": ["experimentId", "simulationConditionId", "conditionId", "condition"]}


def with_readings(problem: Problem, source: TableSource) -> Problem:
    """The rows `formula, experiment, time` in place of the measurements. `tables` stays as it was."""
    table = read_table(source, ("formula", "experiment", "time"), aliases=_ALIASES, name="the readings")
    table.require("formula", "time")
    require(len(table) > 0, f"{table.name} has a header but no rows.")
    known = problem.experiments
    only = next(iter(known)) if len(known) == 1 else ""
    formulas, times = table.text("formula"), table.numbers("time", infinite=True)
    experiments = [name or only for name in table.text("experiment", optional=bool(only))]
    observables: dict[str, Observable] = {}
    for line, text, name, time in zip(table.lines, formulas, experiments, times, strict=True):
        if name and name not in known:
            table.fault(line, f"there is no experiment {name!r}.{did_you_mean(name, known)}")
        elif name and time < (start := start_of(known[name])):
            table.fault(line, f"time {time:g} is before its experiment starts, at {start:g}.")
        if text and text not in observables:
            with table.faults.gather(table.where(line)):
                # A formula may name an observable, unless that needs values from a measurement's row.
                named = problem.observables.get(text)
                if named and not named.placeholders and text not in problem.model.quantities:
                    formula = named.formula
                else:
                    formula = problem.model.expand(parse_formula(text), problem.parameters)
                observables[text] = Observable(text, text, formula, number(1), "lin", "normal", (), ())
    table.faults.raise_any()
    rows = pd.DataFrame({"observable": formulas, "experiment": experiments, "time": times, "value": math.nan})
    rows["overrides"] = rows["noise_overrides"] = [()] * len(rows)
    rows["source"] = [table.where(line) for line in table.lines]
    return replace(problem, observables=observables, measurements=rows)


def with_estimated(problem: Problem, names: Collection[str]) -> Problem:
    """Estimate these of the estimated parameters alone, and hold the others at their nominal values."""
    names, faults = [names] if isinstance(names, str) else list(names), Faults()
    estimated = problem.estimated
    for name in (name for name in names if name not in estimated):
        faults.append(f"{name!r} is not an estimated parameter.{did_you_mean(name, estimated)}")
    faults.raise_any()
    parameters = {name: replace(p, estimate=name in names) for name, p in problem.parameters.items()}
    return replace(problem, parameters=parameters)
