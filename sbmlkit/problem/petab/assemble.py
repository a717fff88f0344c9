"""A problem from a model and PEtab tables, with every fault in them reported at once."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from sbmlkit.errors import Faults
from sbmlkit.garbage import rare_collections
from sbmlkit.problem.expression import Expr, symbol
from sbmlkit.problem.petab.columns import COLUMNS, rows
from sbmlkit.problem.petab.edits import with_censoring_columns
from sbmlkit.problem.petab.experiments import (
    read_conditions,
    read_experiments,
    with_model_spelling,
    with_output_targets,
)
from sbmlkit.problem.petab.measurements import experiments_of_v1, experiments_of_v2, read_measurements
from sbmlkit.problem.petab.observables import read_observables
from sbmlkit.problem.petab.parameters import read_parameters
from sbmlkit.problem.petab.preequilibration import with_parameters_reset
from sbmlkit.problem.problem import Problem
from sbmlkit.problem.sbml import read_model
from sbmlkit.tables.files import note_read, recording_reads
from sbmlkit.tables.table import Table, TableSource, read_table

if TYPE_CHECKING:
    from sbmlkit.problem.loading import ModelSource

_UNUSUAL = re.compile(r"[^\w.;+-]", re.ASCII)  # what no plain number, id or list of them has


def make_problem(
    model: "ModelSource",
    *,
    name: str = "problem",
    version: int | None = None,
    inputs: TableSource | None = None,
    **sources: TableSource | Sequence[TableSource],
) -> Problem:
    """Make a problem from PEtab tables, as files or data frames.

    Parameters
    ----------
    model
        An SBML or Antimony file or text, or a RoadRunner, tellurium or libSBML object.
    name
        What reports and messages call the problem.
    version
        PEtab's format. By default 1 if the measurements have a simulationConditionId, and otherwise 2.
    inputs
        Inputs over time, as `Problem.with_inputs` takes them.
    sources
        `parameters`, `observables`, `measurements` and, if there are any, `conditions`, `experiments` and
        `mapping`. Each is one table or a list of them.

    Returns
    -------
    Problem

    Raises
    ------
    InputError
        With every fault that was found, each with its table and line.

    Examples
    --------
    >>> import pandas as pd
    >>> import sbmlkit
    >>> sbmlkit.make_problem(
    ...     "A -> ; k * A; A = 10; k = 1",
    ...     name="decay",
    ...     parameters=pd.DataFrame({"parameterId": ["k"], "lowerBound": 0, "upperBound": 9, "estimate": 1}),
    ...     observables=pd.DataFrame({"observableId": ["y"], "observableFormula": "A", "noiseFormula": 1}),
    ...     measurements=pd.DataFrame({"observableId": "y", "time": [1, 2], "measurement": [6.1, 3.7]}),
    ... )
    <Problem decay: 1 states, 1 estimated parameters, 1 experiments, 2 measurements>
    """
    with recording_reads() as read, rare_collections():
        if isinstance(model, Problem):
            note_read(*model.files)
        problem = _read(model.model if isinstance(model, Problem) else model, name, version, sources)
    problem = replace(problem, files=frozenset(read))
    return problem if inputs is None else problem.with_inputs(inputs)


def _read(model: Any, name: str, version: int | None, sources: Mapping[str, Any]) -> Problem:
    faults = Faults(
        f"PEtab has no table {kind!r}, only {', '.join(COLUMNS)}." for kind in sources if kind not in COLUMNS
    )
    tables: dict[str, list[Table]] = {kind: [] for kind in COLUMNS}
    reading: list[str] = []
    with faults.gather():
        model = read_model(model)
    for kind, columns in COLUMNS.items():
        given: Any = sources.get(kind, [])
        listed = given if isinstance(given, list | tuple) else [given]
        if not listed and kind in ("parameters", "observables", "measurements"):
            faults.append(f"{name} has no table of {kind}.")
        for source in listed:
            with faults.gather():
                table = read_table(source, columns, name=f"the {kind} table")
                tables[kind].append(Table(table.name, table.cells, faults))
                reading += [] if isinstance(source, pd.DataFrame) else _left_out(table, kind)
    faults.raise_any()
    tables["conditions"] = [with_model_spelling(table, model) for table in tables["conditions"]]
    version = version or (1 if "simulationConditionId" in tables["measurements"][0] else 2)
    with faults.gather():
        problem = _assemble(name, model, tables, version)
        faults.extend(_unset_values(problem))
    faults.raise_any()
    return replace(problem, reading=tuple(reading))


def _left_out(table: Table, kind: str) -> list[str]:
    """PEtab allows columns of one's own, so a misspelt optional one is no fault. A condition's are ids."""
    if kind != "conditions" or "targetId" in table:
        table.account.skip("columns", (name for name in table.columns if name not in COLUMNS[kind]))
    said = table.account.sentences()
    return [f"Read {Path(table.name).name}. {' '.join(said)}"] if said else []


def _assemble(name: str, model: Any, tables: Mapping[str, list[Table]], version: int) -> Problem:
    mapped = [
        row for t in tables["mapping"] for _, row in rows(t, model.quantities) if "petabEntityId" in row
    ]
    aliases = {  # a row may also only give a name
        row["petabEntityId"]: symbol(row["modelEntityId"])
        for row in mapped
        if row.get("modelEntityId", row["petabEntityId"]) != row["petabEntityId"]
    }
    model = with_output_targets(model, tables["conditions"], tables["observables"], aliases)
    parameters = read_parameters(tables["parameters"], model, version)
    for row in mapped:
        if (parameter := parameters.get(row["petabEntityId"])) and parameter.name == parameter.id:
            parameters[parameter.id] = replace(parameter, name=row.get("name", parameter.id))
    # The model's own parameter starts at its alias's value.
    aliased = {target.name: symbol(alias) for alias, target in aliases.items() if alias in parameters}
    observables = read_observables(tables["observables"], model, parameters, aliases)
    conditions = read_conditions(tables["conditions"], model, parameters, aliases)
    if version == 1:
        experiments, of_rows = experiments_of_v1(tables["measurements"], conditions)
        experiments = with_parameters_reset(experiments, model, parameters, aliased)
    else:
        experiments, of_rows = experiments_of_v2(
            tables["measurements"], read_experiments(tables["experiments"], conditions)
        )
    experiments = {
        key: (replace(first, changes={**aliased, **first.changes}), *later)
        for key, (first, *later) in experiments.items()
    }
    measurements = [
        read_measurements(table, of_row, experiments, observables, parameters)
        for table, of_row in zip(tables["measurements"], of_rows, strict=True)
    ]
    parsed = pd.concat(measurements, ignore_index=True)
    joined = {kind: _joined(parts) for kind, parts in tables.items() if parts}
    return Problem(
        name=name,
        model=model,
        parameters=parameters,
        observables={key: observable for key, observable in observables.items() if observable},
        experiments=experiments,
        measurements=parsed,
        tables=joined | {"measurements": with_censoring_columns(joined["measurements"], parsed)},
        version=version,
    )


def _joined(parts: list[Table]) -> pd.DataFrame:
    """Several files as one table, with numbers spelled as other tools need them."""

    def plain(table: Table) -> pd.DataFrame:
        cells = table.cells.loc[:, ~table.cells.columns.duplicated()]
        respelled = {
            cell: spelling
            for cell in filter(_UNUSUAL.search, pd.unique(cells.to_numpy().ravel()))
            if (spelling := ";".join(map(table.with_decimal_point, cell.split(";")))) != cell
        }
        return cells.map(lambda cell: respelled.get(cell, cell)) if respelled else cells

    return pd.concat(map(plain, parts), ignore_index=True).fillna("")


def _unset_values(problem: Problem) -> list[str]:
    model = problem.model
    formulas: list[Expr] = [*model.rates, *model.initial.values(), *(event.trigger for event in model.events)]
    formulas += [formula for o in problem.observables.values() for formula in (o.formula, o.noise)]
    return [
        f"The model's parameter {name!r} has no value in experiment {experiment!r}. "
        "Give it one in the model or a table."
        for name in model.unset_in(formulas)
        if name not in problem.parameters
        for experiment in [
            key for key, periods in problem.experiments.items() if name not in periods[0].changes
        ][:1]
    ]
