"""The result of `adapt`."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from sbmlkit.analyses.adapt.drift_ensemble import stored_members
from sbmlkit.analyses.adapt.member import member_problem
from sbmlkit.analyses.adapt.method.quantities import KINDS
from sbmlkit.analyses.adapt.method.verdicts import best_fraction
from sbmlkit.analyses.adapt.report import adapt_report
from sbmlkit.errors import InputError, did_you_mean, require
from sbmlkit.estimation.ensemble import Ensemble, Members
from sbmlkit.exchange.members import member_sbml
from sbmlkit.exchange.petab import problem_from_files
from sbmlkit.problem.problem import Problem, start_of
from sbmlkit.reporting.report import Report
from sbmlkit.runs.result import Result
from sbmlkit.runs.storage import Content


class AdaptResult(Result):
    """An ensemble of trajectories, on linear scale and in the model's units.

    `data` has every member, accepted or not, as the variables parameters, states, fluxes, rules, outputs and
    formulas, each by condition, sample, time and id.
    """

    kind = "adapt"
    data: xr.Dataset

    @classmethod
    def migrate(cls, content: Content, version: int) -> Content:
        """Earlier versions had only the paper's method, no test of the fit, and no probabilities."""
        unknown = dict.fromkeys(("fits_data", "genes", "validation", "least_change", "shared_error"))
        empty = {key: list[str]() for key in ("on_bounds", "broken_limits", "noise_from_misfit", "reading")}
        summary = {"method": "paper", "condition_names": {}, **unknown, **empty, **content.summary}
        drift, judged = content.tables["drift"], content.tables["determinacy"]
        added = {"drift": drift.assign(probability=np.nan), "determinacy": judged.assign(on_bound="")}
        return replace(content, summary=summary, tables={**content.tables, **added})

    @property
    def fits_data(self) -> bool | None:
        """Whether the model with drift explains the data within their noise. None if stored before 0.3.0."""
        return self.summary["fits_data"]

    @property
    def trajectories(self) -> pd.DataFrame:
        """The median and the central 95% of the accepted members."""
        return self.tables["trajectories"]

    @property
    def drift(self) -> pd.DataFrame:
        """The parameters, ranked by the `probability` that they drift, each with a `verdict`."""
        return self.tables["drift"]

    @property
    def drift_sets(self) -> pd.DataFrame:
        """Sets of parameters that stand in for each other, with the probability that one drifts."""
        return self._optional_table(
            "drift_sets", "This result has no drift_sets. It was stored before 0.3.0."
        )

    @property
    def changes(self) -> pd.DataFrame:
        """The median and the central 95% of each drifting parameter over its baseline."""
        return self._optional_table("changes", "This result has no changes, as a baseline is zero in each.")

    @property
    def contrasts(self) -> pd.DataFrame:
        """The ratio a / b between two conditions, paired by member, and the probability that a exceeds b."""
        return self._optional_table("contrasts", "This result has no contrasts. They need two conditions.")

    @property
    def validation(self) -> pd.DataFrame:
        """Each left-out point with its three predictions, and their errors in standard errors."""
        return self._optional_table("validation", "This result has no validation. Run it with validate=True.")

    @cached_property
    def ensemble(self) -> Ensemble:
        """The accepted members, for `predict`, `sensitivity` and `design`."""
        samples = {name: self._accepted(name)["sample"].to_numpy() for name in self._conditions}
        return Ensemble(self._problem, {name: self._members(name, own) for name, own in samples.items()})

    @property
    def determinacy(self) -> pd.DataFrame:
        """Whether the data determine each quantity's level and its direction of change."""
        return self.tables["determinacy"]

    @property
    def members(self) -> pd.DataFrame:
        """Each member's outcome, with its cause and its chi-square."""
        return self.tables["members"]

    def accepted(self, name: str, *, condition: str | None = None, group: float = 1.0) -> xr.DataArray:
        """One quantity's accepted members, by sample and time.

        Parameters
        ----------
        name
            The id of a parameter, state, flux, rule, output or formula.
        condition
            By id or name; by default the first.
        group
            Keep this fraction of the members: those that follow their genes best (the paper's G_f).

        Returns
        -------
        xarray.DataArray
            With the dimensions sample and time.

        Examples
        --------
        >>> import sbmlkit
        >>> sbmlkit.adapt("toy", samples=5, segments=10, seed=0, workers=1).accepted("k1").shape
        (5, 11)
        """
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
        """A member, by default the best-fitting, as plain SBML with parameters that vary in time.

        Parameters
        ----------
        member
            Its number in `members`.
        condition
            By id or name; by default the first.

        Returns
        -------
        str
            The SBML text.
        """
        return self._export(member, self._condition(condition))[0]

    def member_problem(self, member: int | None = None, *, condition: str | None = None) -> Problem:
        """The model of `member_sbml`, which has the same options, with its condition's measurements."""
        condition = self._condition(condition)
        return member_problem(self._problem, condition, *self._export(member, condition))

    def report(self) -> Report:
        return adapt_report(self.summary, self.tables)

    @cached_property
    def _problem(self) -> Problem:
        return problem_from_files(self.files, folder="problem", name=self.summary["problem"])

    @property
    def _conditions(self) -> list[str]:
        """Those that have accepted members."""
        return [name for name, accepted in self.summary["conditions"].items() if accepted]

    def _members(self, condition: str, samples: np.ndarray) -> Members:
        ids = list(self.drift["id"][self.drift["condition"] == condition])
        return stored_members(self._problem, self.data, condition, ids, samples)

    def _condition(self, condition: str | None) -> str:
        """By default the first that has accepted members."""
        known = self._conditions
        ids = {name: key for key, name in self.summary["condition_names"].items()}
        condition = ids.get(condition, condition)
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
        one = self._members(condition, np.array([member]))
        values = dict(zip(self._problem.parameters, one.parameters[0].tolist(), strict=True))
        sbml = member_sbml(Ensemble(self._problem, {condition: one}), condition, 0)
        return sbml, values, start_of(self._problem.experiments[condition])
