"""The result of `adapt`."""

from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from sbmlkit.analyses.adapt.member import member_problem, member_sbml
from sbmlkit.analyses.adapt.method.quantities import KINDS
from sbmlkit.analyses.adapt.report import adapt_report
from sbmlkit.errors import InputError, did_you_mean, require
from sbmlkit.exchange.petab import problem_from_files
from sbmlkit.problem.problem import Problem
from sbmlkit.reporting.report import Report
from sbmlkit.runs.result import Result


class AdaptResult(Result):
    """An ensemble of trajectories, on linear scale and in the model's units.

    `data` has every member, accepted or not, as the variables parameters, states, fluxes, rules, outputs and
    formulas, each by condition, sample, time and id.
    """

    kind = "adapt"
    data: xr.Dataset

    @property
    def trajectories(self) -> pd.DataFrame:
        """The median and the central 95% of the accepted members."""
        return self.tables["trajectories"]

    @property
    def drift(self) -> pd.DataFrame:
        """The parameters, ranked by the evidence that they drift."""
        return self.tables["drift"]

    @property
    def determinacy(self) -> pd.DataFrame:
        """Whether the data determine each quantity's level and its direction of change."""
        return self.tables["determinacy"]

    @property
    def members(self) -> pd.DataFrame:
        """Each member's outcome, with its cause, its errors and its weights."""
        return self.tables["members"]

    def accepted(self, name: str, *, condition: str | None = None, group: float = 1.0) -> xr.DataArray:
        """One quantity's accepted members, by sample and time.

        `group` keeps the fraction of them that follow their genes best (the paper's G_f).
        """
        from sbmlkit.analyses.adapt.method.verdicts import best_fraction

        kinds = dict(zip(self.determinacy["id"], self.determinacy["kind"], strict=True))
        if name not in kinds:
            raise InputError(f"The result has no trajectory of {name!r}.{did_you_mean(name, kinds)}")
        require(0 < group <= 1, f"group is a fraction above 0 and at most 1; got {group}.")
        condition = self._condition(condition)
        rows = self._accepted(condition)
        samples = np.sort(
            rows["sample"].to_numpy()[best_fraction(rows["correlation_error"].to_numpy(), group)]
        )
        values = self.data[KINDS[kinds[name]]].sel({"condition": condition, kinds[name]: name}).load()
        return values.sel(sample=samples).dropna("time", how="all").rename(name)

    def member_sbml(self, member: int | None = None, *, condition: str | None = None) -> str:
        """A member, by default the best-fitting, as plain SBML with parameters that vary in time."""
        return self._export(member, self._condition(condition))[0]

    def member_problem(self, member: int | None = None, *, condition: str | None = None) -> Problem:
        """The same model, with the measurements of its condition."""
        condition = self._condition(condition)
        return member_problem(self._problem, condition, *self._export(member, condition))

    def report(self) -> Report:
        return adapt_report(self.summary, self.tables)

    @cached_property
    def _problem(self) -> Problem:
        return problem_from_files(self.files, folder="problem", name=self.summary["problem"])

    def _condition(self, condition: str | None) -> str:
        """By default the first that has accepted members."""
        known = [name for name, accepted in self.summary["conditions"].items() if accepted]
        require(
            condition is None or condition in known,
            f"There is no ensemble for {condition!r}, only for {known}.",
        )
        return condition or known[0]

    def _accepted(self, condition: str) -> pd.DataFrame:
        return self.members[
            (self.members["condition"] == condition) & (self.members["outcome"] == "accepted")
        ]

    def _export(self, member: int | None, condition: str) -> tuple[str, dict[str, float], float]:
        if member is None:
            member = int(self._accepted(condition).sort_values("chi2")["sample"].iloc[0])
        outcomes = self.members[self.members["condition"] == condition]["outcome"].to_numpy()
        require(
            0 <= member < len(outcomes),
            f"There is no member {member}; they are numbered 0 to {len(outcomes) - 1}.",
        )
        require(outcomes[member] != "failed", f"Member {member} failed, so it has no whole trajectory.")
        own = self.data.sel(condition=condition, sample=member)
        values = own["initial"].to_series().to_dict()
        names = list(self.drift["id"][self.drift["condition"] == condition])
        courses = own["parameters"].load().sel(parameter=names).dropna("time", how="all")
        times = courses["time"].to_numpy()
        drifting = dict(zip(names, courses.to_numpy().T, strict=True))
        return member_sbml(self._problem, condition, times, values, drifting), values, times[0]
