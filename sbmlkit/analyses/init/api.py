"""`init`: a PEtab problem from a model and a spreadsheet."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.analyses.init.draft.drafting import Choices, Draft
from sbmlkit.analyses.init.draft.mismatches import mismatches
from sbmlkit.analyses.init.draft.parameters import search_row
from sbmlkit.arguments import listed
from sbmlkit.errors import InputError, RunError, first_few, require
from sbmlkit.estimation.simulator import Simulator
from sbmlkit.exchange.petab import petab_files, problem_from_files
from sbmlkit.problem.petab.assemble import make_problem
from sbmlkit.problem.problem import Problem
from sbmlkit.reporting.report import Report, Section
from sbmlkit.runs.result import Result
from sbmlkit.runs.run import Run
from sbmlkit.tables.files import FilePath, read_text
from sbmlkit.tables.table import TableSource

_MOST_PANELS = 16


class Setup(Result):
    """A new PEtab problem with the record of how it was made. Any analysis takes it as its problem."""

    kind = "init"

    @cached_property
    def problem(self) -> Problem:
        return problem_from_files(self.files, name=self.summary["problem"])

    @property
    def matches(self) -> pd.DataFrame:
        """Each name of the table, with the model's formula for it or a suggestion."""
        return self.tables["matches"]

    def report(self) -> Report:
        summary, matched = self.summary, self.matches[self.matches["formula"] != ""]
        pairs = (
            name if name == formula else f"{name} as {formula}"
            for name, formula in zip(matched["name"], matched["formula"], strict=True)
        )
        conclusions = [
            f"Matched: {first_few(pairs)}. Measurements: {summary['measurements']}; conditions: "
            f"{summary['conditions']}.",
            f"To estimate ({summary['estimated']}): {first_few(summary['estimated_ids'])}. "
            "The bounds are wide guesses around the model's values; narrow them in parameters.tsv.",
            *(
                f"The error of {first_few(names)} is {noise}."
                for noise, names in matched.groupby("noise", sort=False)["name"]
            ),
            *summary["assumed"],
        ]
        shown = "Points are measurements, and lines are the model with its own values."
        shown += f" The first {_MOST_PANELS} observables are drawn." * (summary["observables"] > _MOST_PANELS)
        sections = [
            Section("The data, and the model before fitting", shown, figure=self._figure, name="data"),
            Section("What each name was matched to", table=self.matches),
            *(
                Section(kind.title(), table=self.problem.tables[kind])
                for kind in ("conditions", "parameters")
            ),
        ]
        return Report(f"A new problem for {summary['problem']}", conclusions, sections, summary["warnings"])

    def _figure(self) -> Any:
        from sbmlkit.reporting.measurements import measurement_figure

        table = self.tables["simulations"]
        first = table[table["observableId"].factorize()[0] < _MOST_PANELS]
        return measurement_figure(first, self.summary["time_unit"], self.summary["units"])


def init(
    model: Any,
    table: TableSource,
    *,
    match: Mapping[str, str] | None = None,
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
    match
        The model's formula for a name in the table. Ids, names and formulas are matched without it.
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

    Raises
    ------
    InputError
        If nothing in the table matches the model, or with each cell, unit and option that cannot be used.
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
    )
    draft = Draft(model, table, choices)
    is_file = isinstance(model, Path) or (isinstance(model, str) and not re.search(r"[\n<>;]", model))
    problem = draft.problem(Path(model).stem if is_file else "the model")
    problem, simulated = _scaled_to_data(problem, draft, _simulate(problem, draft))
    simulations = problem.simulation_table(simulated)
    files = petab_files(problem)
    summary = {
        "problem": problem.name,
        "measurements": len(simulations),
        "observables": len(problem.observables),
        "conditions": len(problem.experiments),
        "estimated": len(problem.estimated),
        "estimated_ids": problem.estimated,
        "unmatched": list(draft.points.unmatched),
        "assumed": draft.remarks.assumed,
        "warnings": [*_left_out(draft), *draft.remarks.warnings, *mismatches(problem, simulations)],
        "time_unit": problem.model.time_unit or draft.points.time_unit,
        "units": {name: observable.unit for name, observable in problem.observables.items()},
    }
    run = Run("init", inputs={"problem": problem}, settings=asdict(choices), out=out, overwrite=overwrite)
    if out is not None and not overwrite:
        _refuse_to_lose_edits(Path(out), files)
    return run.finish(Setup(summary, {"matches": _matches(draft), "simulations": simulations}, files=files))


def _refuse_to_lose_edits(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        require(
            not (folder / name).exists() or read_text(folder / name) == text,
            f"{folder / name} was edited. Choose another folder, or pass --overwrite to lose the edits.",
        )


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
    return make_problem(
        problem.model, name=problem.name, **{**problem.tables, "parameters": table}
    ), simulated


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
    rows += [(label, "", "", "", 0, "", hint.strip()) for label, hint in points.unmatched.items()]
    columns = ["name", "formula", "matched_by", "observableId", "points", "noise", "suggestion"]
    return pd.DataFrame(rows, columns=columns)
