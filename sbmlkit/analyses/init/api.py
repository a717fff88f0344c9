"""`init`: a PEtab problem from a model and a spreadsheet."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from sbmlkit.analyses.init.draft.drafting import Choices, Draft
from sbmlkit.analyses.init.draft.mismatches import doubtful_matches, mismatches
from sbmlkit.analyses.init.draft.parameters import search_row
from sbmlkit.analyses.init.result import Setup
from sbmlkit.arguments import listed
from sbmlkit.errors import InputError, RunError, first_few
from sbmlkit.estimation.simulator import Simulator
from sbmlkit.exchange.petab import petab_files
from sbmlkit.problem.loading import ModelSource
from sbmlkit.problem.problem import Problem
from sbmlkit.runs.run import Run, analysis
from sbmlkit.tables.files import FilePath
from sbmlkit.tables.table import TableSource


@analysis
def init(
    model: ModelSource,
    table: TableSource,
    *,
    sample_sheet: TableSource | None = None,
    match: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
    time_zero: str | float | None = None,
    estimate: Sequence[str] | None = None,
    fix: Sequence[str] = (),
    initial: Sequence[str] = (),
    separate: Sequence[str] = (),
    relative: Sequence[str] = (),
    conditions: Mapping[str, Mapping[str, float]] | None = None,
    preequilibrate: bool = False,
    noise: str = "auto",
    keep_times: bool = False,
    keep_units: bool = False,
    seed: int | None = None,
    workers: int | None = None,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> Setup:
    """Make a PEtab problem from a model and a table of time courses.

    Parameters
    ----------
    model
        An SBML or Antimony file or text, a COMBINE archive, or a tellurium, RoadRunner or libSBML object.
    table
        A TSV, CSV or Excel file or a data frame: long or wide, with replicates or with means and errors.
        "book.xlsx#Sheet" picks one sheet.
    sample_sheet
        A table that says what each sample is. It has the column `sample`, which names a column of the data,
        and any of time, condition, replicate, subject, observable and the model's constants. Or a map of
        the plate.
    match
        The model's formula for a name in the table. Ids, names and formulas are matched without it.
    columns
        What a column holds, by its header, where the table leaves it open: "time", "observable", "condition",
        "subject", "replicate", "value", "sd", "sem", "n", "unit" or "ignore". A constant of the model may be
        an "input" over time, or one that runs in "steps" or along "lines".
    time_zero
        When the experiment starts, as the table writes it: -30, "09:00:00" or "2026-03-01 09:00".
    estimate
        The ids to estimate. By default, each constant parameter that a measurement depends on,
        unless it is 0 or belongs to a dosing schedule.
    fix
        Ids to leave out of that default.
    initial
        Species whose initial values are estimated too.
    separate
        Ids to estimate once for each condition.
    relative
        Names measured in arbitrary units. Each gets a scale factor to estimate.
    conditions
        The values that each condition sets at time 0, as {"treated": {"dose": 10}}. Those of "rest" hold
        during the pre-equilibration.
    preequilibrate
        Bring the model to steady state before each experiment.
    noise
        "auto" takes the error of a mean from the table (SEM, else SD / sqrt(n), else SD), and estimates one
        if there is none. "sd" prefers the SD. "constant" and "proportional" always estimate it.
    keep_times, keep_units
        Do not convert times, or values, from the unit in the table's header to the model's.
    seed, workers
        Without effect. Every analysis takes them.
    out
        A folder for the PEtab files and the report. By default nothing is written.
    overwrite
        Replace another result in that folder. Files that you edited are never replaced.

    Returns
    -------
    Setup
        The problem, with what each name was matched to and how the table was read. Any analysis takes it.

    Raises
    ------
    InputError
        If nothing in the table matches the model, or with each cell, unit and option that cannot be used.
        If the names of samples do not say what they are, a draft sample sheet goes to the working folder.

    Examples
    --------
    >>> import pandas as pd
    >>> import sbmlkit
    >>> table = pd.DataFrame({"time": [1, 2, 4], "A": [7.4, 5.5, 3.0], "SD": 0.2})
    >>> sbmlkit.init("A -> ; k * A; A = 10; k = 0.1", table).problem.estimated
    ['k']
    """
    choices = Choices(
        dict(match or {}),
        None if estimate is None else listed(estimate),
        listed(fix),
        listed(initial),
        listed(separate),
        listed(relative),
        {str(name): dict(values) for name, values in (conditions or {}).items()},
        preequilibrate,
        noise,
        keep_times,
        keep_units,
        dict(columns or {}),
        "" if time_zero is None else str(time_zero),
    )
    draft = Draft(model, table, sample_sheet, choices)
    is_file = isinstance(model, Path) or (isinstance(model, str) and not re.search(r"[\n<>;]", model))
    problem = draft.problem(Path(str(model)).stem if is_file else "the model")
    problem, simulated = _scaled_to_data(problem, draft, _simulate(problem, draft))
    simulations = problem.simulation_table(simulated)
    files = petab_files(problem)
    summary = {
        "problem": problem.name,
        "measurements": len(simulations),
        "observables": len(problem.observables),
        "conditions": len(problem.experiments),
        "subjects": len(set(draft.points.rows["subject"]) - {""}),
        "inputs": [match.formula for match in draft.points.settings.inputs],
        "reading": draft.points.reading,
        "estimated": len(problem.estimated),
        "estimated_ids": problem.estimated,
        "unmatched": list(draft.points.unmatched),
        "assumed": draft.remarks.assumed,
        "warnings": [
            *_left_out(draft),
            *draft.remarks.warnings,
            *doubtful_matches(draft.points.matches.values(), choices.relative),
            *mismatches(problem, simulations),
        ],
        "time_unit": problem.model.time_unit or draft.points.time_unit,
        "units": {name: observable.unit for name, observable in problem.observables.items()},
    }
    run = Run("init", inputs={"problem": problem}, settings=asdict(choices), out=out, overwrite=overwrite)
    return run.finish(Setup(summary, {"matches": _matches(draft), "simulations": simulations}, files=files))


def _simulate(problem: Problem, draft: Draft) -> np.ndarray:
    """RoadRunner needs no compilation, and this is the only simulation."""
    try:
        return Simulator(problem, "roadrunner").predict(problem.nominal).simulation
    except (RunError, InputError) as error:
        draft.remarks.warnings.append(f"The model does not run with its own values: {error}")
        return np.full(len(problem.measurements), np.nan)


def _scaled_to_data(problem: Problem, draft: Draft, simulated: np.ndarray) -> tuple[Problem, np.ndarray]:
    """Centre the search for each scale factor where it brings the model to the size of the data."""
    if not draft.scales:
        return problem, simulated
    table, simulated = problem.tables["parameters"].set_index("parameterId", drop=False), simulated.copy()
    for observable, scale in draft.scales.items():
        rows = (problem.measurements["observable"] == observable).to_numpy()
        sizes = np.abs(problem.measurements["value"][rows]).max(), np.abs(simulated[rows]).max()
        if all(0 < size < np.inf for size in sizes):
            factor = float(f"{sizes[0] / sizes[1]:.3g}")
            table.loc[scale] = list(map(str, search_row(scale, table["parameterName"][scale], factor)))
            simulated[rows] *= factor
    return problem.with_tables(parameters=table.reset_index(drop=True)), simulated


def _left_out(draft: Draft) -> list[str]:
    unmatched = draft.points.unmatched
    near = [f"{name!r} matches nothing and was left out.{hint}" for name, hint in unmatched.items() if hint]
    if far := [name for name, hint in unmatched.items() if not hint]:
        near.append(f"Left out, as nothing in the model is like them: {first_few(far)}.")
    if near:
        near[-1] += " To use a name, add --match NAME=FORMULA."
    return near


def _matches(draft: Draft) -> pd.DataFrame:
    points = draft.points
    counts = points.rows["label"].value_counts()
    rows = [
        (label, m.formula, m.how, draft.observables[m.name], int(counts[label]), draft.noises[m.name], "")
        for label, m in points.matches.items()
        if label in counts
    ]
    rows += [
        (m.name, m.formula, "input", "", len(course), "", "") for m, course in points.settings.inputs.items()
    ]
    rows += [(label, "", "", "", 0, "", hint.strip()) for label, hint in points.unmatched.items()]
    columns = ["name", "formula", "matched_by", "observableId", "points", "noise", "suggestion"]
    return pd.DataFrame(rows, columns=columns)
