"""The results of `fit` and `bounds`."""

from dataclasses import replace
from functools import cached_property

import pandas as pd
import yaml

from sbmlkit.api.result import Result
from sbmlkit.output.bounds_report import bounds_report
from sbmlkit.output.fit_report import fit_report
from sbmlkit.output.petab import problem_from_files
from sbmlkit.output.report import Report
from sbmlkit.problem.loading import SETTINGS_FILE
from sbmlkit.problem.problem import Problem


class _HasBestFit:
    @property
    def llh(self: Result) -> float:  # type: ignore[misc]
        """The log-likelihood of the best fit, without priors."""
        return self.summary["llh"]

    @property
    def chi2(self: Result) -> float:  # type: ignore[misc]
        return self.summary["chi2"]

    @property
    def parameters(self: Result) -> pd.Series:  # type: ignore[misc]
        """The values of all parameters at the best fit, by id, on linear scale."""
        return self.tables["parameters"].set_index("parameterId")["nominalValue"]

    @cached_property
    def problem(self: Result) -> Problem:  # type: ignore[misc]
        """The problem, with the best fit as its nominal values."""
        problem = problem_from_files(self.files, folder="petab", name=self.summary["problem"])
        return replace(problem, settings=yaml.safe_load(self.files.get(f"petab/{SETTINGS_FILE}", "{}")))


class Fit(_HasBestFit, Result):
    """The best fit, and how each start ended.

    Its tables are `parameters` (PEtab's, with the estimates as nominal values), `simulations`, `starts` and
    `optima` (each start's last point).
    """

    kind = "fit"

    @property
    def starts(self) -> pd.DataFrame:
        """The starts from best to worst, each with its status and the reason why it ended."""
        return self.tables["starts"]

    def report(self) -> Report:
        return fit_report(self.summary, self.tables)


class Bounds(_HasBestFit, Result):
    """Intervals of parameters and predictions. An open end is infinite.

    Its tables are `bounds`, `profiles` and `parameters` (PEtab's, with the best fit as nominal values).
    """

    kind = "bounds"

    @property
    def table(self) -> pd.DataFrame:
        """The intervals by id, on linear scale."""
        return self.tables["bounds"].set_index("id")

    def report(self) -> Report:
        return bounds_report(self.summary, self.tables)
