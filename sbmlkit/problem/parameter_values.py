"""Parameter values that a user gives in place of the nominal ones."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from sbmlkit.errors import require
from sbmlkit.problem.petab.columns import COLUMNS
from sbmlkit.problem.problem import Problem
from sbmlkit.tables.table import TableSource, read_table


def with_parameters(problem: Problem, parameters: TableSource | Mapping[str, float] | None) -> Problem:
    if parameters is None:
        return problem
    if isinstance(parameters, Mapping | pd.Series):
        return problem.with_nominal(dict(parameters))
    aliases = {"parameterId": ["id", "parameter"], "nominalValue": ["value"]}
    table = read_table(parameters, COLUMNS["parameters"], aliases=aliases, name="the parameter values")
    require(len(table) > 0, f"{table.name} has a header but no rows.")
    names, values = table.text("parameterId"), table.numbers("nominalValue")
    for line, name in table.cells["parameterId"][table.cells["parameterId"].duplicated()].items():
        table.fault(line, f"{name!r} is given twice. Remove one.")
    table.faults.raise_any()
    changed = problem.with_nominal(dict(zip(names, values, strict=True)))
    return replace(changed, reading=(*problem.reading, *table.reading()))
