"""The result of `design`."""

import pandas as pd

from sbmlkit.analyses.design.report import design_report
from sbmlkit.reporting.report import Report
from sbmlkit.runs.result import Result


class Design(Result):
    """What to measure next. A `variance_reduction` is the expected share of a target's variance that goes."""

    kind = "design"

    @property
    def ranking(self) -> pd.DataFrame:
        """For each target, every candidate from best to worst, taken alone, with its predicted `value`."""
        return self.tables["design"]

    @property
    def plan(self) -> pd.DataFrame:
        """For each target, a few measurements with what each has `added` and the reduction up to it.

        A target for which nothing helps has no rows.
        """
        return self.tables["plan"]

    @property
    def targets(self) -> pd.DataFrame:
        """What is known of each target now, and the reduction that the best candidate shows by `chance`."""
        return self.tables["targets"]

    @property
    def failures(self) -> pd.DataFrame:
        """Each member that could not be simulated, with the condition and the reason."""
        return self.tables["failures"]

    def report(self) -> Report:
        return design_report(self.summary, self.tables)
