"""The result of `sensitivity`."""

import pandas as pd

from sbmlkit.analyses.sensitivity.report import sensitivity_report
from sbmlkit.reporting.report import Report
from sbmlkit.runs.result import Result


class Sensitivity(Result):
    """How each output depends on each parameter, by condition and time."""

    kind = "sensitivity"

    @property
    def sensitivities(self) -> pd.DataFrame:
        """d ln output / d ln parameter: the median and the central 95% of the members.

        It is NaN where the output is zero. One member alone has no `lower` and `upper`.
        """
        return self.tables["sensitivities"]

    @property
    def ranking(self) -> pd.DataFrame:
        """Each output's parameters by `strength`, with the sensitivity at the time of their largest effect.

        The strength is the mean absolute sensitivity, with each time weighted by the output's size.
        """
        return self.tables["ranking"]

    @property
    def sobol(self) -> pd.DataFrame:
        """The share of an output's variance due to a parameter alone (`first`) and with others (`total`).

        `error` is the standard error of either, from the size of the sample. Where a few samples would make
        the output's variance, the indices are of its ranks, and `ranked` says so.
        """
        return self._optional_table("sobol", "This result has no Sobol indices. Run it with global_=True.")

    @property
    def failures(self) -> pd.DataFrame:
        """Each member that could not be simulated, with the condition and the reason."""
        return self.tables["failures"]

    def report(self) -> Report:
        return sensitivity_report(self.summary, self.tables)
