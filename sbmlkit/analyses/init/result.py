"""The result of `init`, and its report."""

from __future__ import annotations

import math
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from sbmlkit.errors import first_few
from sbmlkit.estimation.estimates import limit_columns
from sbmlkit.exchange.petab import problem_from_files
from sbmlkit.problem.problem import Problem
from sbmlkit.reporting.report import Report, Section
from sbmlkit.runs.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PANELS = 12
_TERMS = {
    "condition": "One experiment: the model with the values that a group, dose or treatment sets.",
    "observable": "What was measured, as a formula of the model's species and parameters.",
    "error": "The standard deviation with which a measurement is weighed in a fit.",
    "bounds": "The range in which a fit searches for a parameter.",
}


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

    @property
    def reading(self) -> list[str]:
        """How the table was read, and what was not used."""
        return list(self.summary.get("reading", ()))

    def report(self) -> Report:
        summary, matched = self.summary, self.matches[self.matches["observableId"] != ""]
        pairs = (
            name if name == formula else f"{name} as {formula}"
            for name, formula in zip(matched["name"], matched["formula"], strict=True)
        )
        conclusions = [
            f"Matched: {first_few(pairs)}. Measurements: {summary['measurements']:,}; conditions: "
            f"{summary['conditions']}.",
            f"To estimate ({summary['estimated']}): {first_few(summary['estimated_ids'])}.",
            *(
                f"The error of {first_few(names)} is {noise}."
                for noise, names in matched.groupby("noise", sort=False)["name"]
            ),
            *summary["assumed"],
        ]
        shown = "Points are measurements, and lines are the model with its own values."
        if "measurementType" in self.problem.tables["measurements"]:
            shown += " A triangle is a limit, and points to where the value lies."
        if (count := summary["observables"]) > _MOST_PANELS:
            shown += f" Of the {count:,} observables, these are the {_MOST_PANELS} that it misses most."
        tables = self.problem.tables
        sections = [
            Section("The data, and the model before fitting", shown, figure=self._figure, name="data"),
            Section(
                "What each name was matched to",
                table=self.matches,
                searchable=len(self.matches) > _MOST_PANELS,
            ),
            Section("Conditions", table=tables["conditions"]),
            Section("Parameters and their bounds", table=tables["parameters"], searchable=True, detail=True),
        ]
        return Report(
            f"A new problem for {summary['problem']}",
            conclusions,
            sections,
            summary["warnings"],
            fit=self._distance(),
            advice=[
                "The bounds are wide guesses around the model's values. Narrow them in parameters.tsv, then "
                "fit."
            ],
            terms=_TERMS,
            reading=self.reading,
        )

    @cached_property
    def _misses(self) -> pd.Series:
        """How far the model is from each measurement, as a share of the observable's largest."""
        table = self.tables["simulations"]
        measured, simulated = (
            pd.to_numeric(table[c], errors="coerce") for c in ("measurement", "simulation")
        )
        return (simulated - measured).abs() / measured.abs().groupby(table["observableId"]).transform("max")

    def _distance(self) -> list[str]:
        if not (self._misses.count() and math.isfinite(typical := self._misses.median())):
            return ["Nothing is fitted yet."]
        return [
            f"Nothing is fitted yet. With its own values, the model typically misses a point by "
            f"{typical:.0%} of its series' largest value."
        ]

    def _figure(self) -> Figure:
        from sbmlkit.reporting.measurements import measurement_figure

        table, conditions = self.tables["simulations"], self.problem.tables["conditions"]
        table = table.assign(**limit_columns(self.problem))
        misses = self._misses.groupby(table["observableId"], sort=False).mean()
        table = table[table["observableId"].isin(misses.fillna(math.inf).nlargest(_MOST_PANELS).index)]
        return measurement_figure(
            table,
            self.summary["time_unit"],
            self.summary["units"],
            names={key: observable.name for key, observable in self.problem.observables.items()},
            conditions=dict(zip(conditions["conditionId"], conditions["conditionName"], strict=True)),
        )
