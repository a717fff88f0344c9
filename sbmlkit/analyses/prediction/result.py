"""The result of `predict`."""

from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from sbmlkit.analyses.prediction import stored
from sbmlkit.analyses.prediction.report import prediction_report
from sbmlkit.errors import first_few, require
from sbmlkit.estimation.ensemble import Ensemble
from sbmlkit.exchange.members import member_sbml
from sbmlkit.exchange.petab import problem_from_files
from sbmlkit.problem.changes import read_scenarios
from sbmlkit.reporting.report import Report
from sbmlkit.runs.result import Result


class Prediction(Result):
    """Bands and contrasts, on linear scale and in the model's units.

    With one member there is no uncertainty to show, and `lower`, `upper` and `probability` are NaN.
    """

    kind = "predict"
    data: xr.Dataset

    @property
    def predictions(self) -> pd.DataFrame:
        """By id, condition, scenario and time: the median and central 95% of the `members` with a value."""
        return self.tables["predictions"]

    @property
    def contrasts(self) -> pd.DataFrame:
        """The ratio a / b and the difference a - b with their bands, and the probability that a exceeds b.

        `a` and `b` are two scenarios in one `condition`, or two conditions under one `scenario`.
        """
        return self.tables["contrasts"]

    @property
    def failures(self) -> pd.DataFrame:
        """Each member that could not be simulated, with the scenario, the condition and the reason."""
        return self.tables["failures"]

    @property
    def scores(self) -> pd.DataFrame:
        """For each quantity in `data`: the errors of the prediction and of a baseline, and the coverage."""
        return self._optional_table("scores", "This prediction was not scored. Give predict some data.")

    def member_sbml(
        self, member: int | None = None, *, condition: str | None = None, scenario: str | None = None
    ) -> str:
        """One member under a scenario, as plain SBML.

        Parameters
        ----------
        member
            Its number in the result that it came from. By default the one nearest to the medians.
        condition, scenario
            By default the first condition, under the last scenario.

        Returns
        -------
        str
            A model that any simulator runs from the condition's start, with the drift as rules of time.

        Examples
        --------
        >>> import sbmlkit
        >>> "<sbml" in sbmlkit.predict("toy", changes="slow:v4=v4/2@2").member_sbml()
        True
        """
        central = self.summary["central_members"]
        scenarios = read_scenarios(self.summary["changes"], self._members.problem)
        condition, scenario = condition or next(iter(central)), scenario or list(scenarios)[-1]
        require(condition in central, f"There is no condition {condition!r}, only {first_few(central)}.")
        require(scenario in scenarios, f"There is no scenario {scenario!r}, only {first_few(scenarios)}.")
        numbers = self._members.conditions[condition].numbers
        rows = np.flatnonzero(numbers == (central[condition] if member is None else member))
        require(len(rows) > 0, f"There is no member {member} in {condition}, only {first_few(numbers)}.")
        return member_sbml(self._members, condition, int(rows[0]), scenarios[scenario])

    def report(self) -> Report:
        return prediction_report(self.summary, self.tables)

    @cached_property
    def _members(self) -> Ensemble:
        problem = problem_from_files(self.files, folder="problem", name=self.summary["problem"])
        return stored.from_arrays(problem, self.data, self.summary["ensemble"])
