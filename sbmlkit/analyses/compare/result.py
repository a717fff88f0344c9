"""The result of `compare`."""

import pandas as pd

from sbmlkit.analyses.compare.report import comparison_report
from sbmlkit.reporting.report import Report
from sbmlkit.runs.result import Result


class Comparison(Result):
    """Fits of the same data, from best to worst by AIC. Its one table is `models`."""

    kind = "compare"

    @property
    def table(self) -> pd.DataFrame:
        """By name: `llh`, `parameters`, `aic`, `aicc`, `bic`, and the Akaike `weight`."""
        return self.tables["models"].set_index("result")

    @property
    def best(self) -> str:
        """The name of the fit with the least AIC."""
        return self.summary["best"]

    def report(self) -> Report:
        return comparison_report(self.summary, self.tables["models"])
