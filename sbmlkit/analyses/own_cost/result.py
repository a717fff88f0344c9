"""The results of `fit_residuals` and `bound_residuals`."""

import pandas as pd

from sbmlkit.analyses.own_cost.report import residual_bounds_report, residual_fit_report
from sbmlkit.estimation.estimates import Estimates
from sbmlkit.reporting.report import Report


class _OwnEstimates(Estimates):
    @property
    def cost(self) -> float:
        """The sum of squared residuals at `parameters`."""
        return self.summary["cost"]


class ResidualFit(_OwnEstimates):
    """The best fit of a user's own cost.

    Its tables are `parameters` (PEtab's, with the estimates as nominal values), `residuals`, `constraints`
    (the least value of each), `outputs` and `starts`.
    """

    kind = "fit_residuals"

    def report(self) -> Report:
        return residual_fit_report(self.summary, self.tables)


class ResidualBounds(_OwnEstimates):
    """Intervals of a user's own outputs.

    Its tables are `bounds`, `vectors` (the parameter values that reach each end) and `parameters` (where the
    searches began). The status of an end is "converged" (at the limit), "below the limit" (the parameters'
    bounds, a constraint or the output's own range stops it) or "stopped" (not finished, and so infinite).
    """

    kind = "bound_residuals"

    @property
    def table(self) -> pd.DataFrame:
        """The intervals by id."""
        return self.tables["bounds"].set_index("id")

    def vector(self, output: str, end: str) -> pd.Series:
        """The values of all parameters where the search for the "lower" or "upper" end of an output ended."""
        vectors = self.tables["vectors"].set_index(["id", "end"]).sort_index()
        varied = vectors.loc[[(output, end)]].set_index("parameterId")["value"]
        return varied.reindex(self.parameters.index).fillna(self.parameters)

    def report(self) -> Report:
        return residual_bounds_report(self.summary, self.tables)
