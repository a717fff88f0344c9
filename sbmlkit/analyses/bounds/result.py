"""The result of `bounds`."""

import pandas as pd

from sbmlkit.analyses.bounds.report import bounds_report
from sbmlkit.reporting.best_fit import PetabEstimates
from sbmlkit.reporting.report import Report


class Bounds(PetabEstimates):
    """Intervals of parameters and predictions. An end that is open or was not finished is infinite.

    Its tables are `bounds`, `profiles` and `parameters` (PEtab's, with the best fit as nominal values).
    """

    kind = "bounds"

    @property
    def table(self) -> pd.DataFrame:
        """The intervals by id, on linear scale."""
        return self.tables["bounds"].set_index("id")

    def report(self) -> Report:
        return bounds_report(self.summary, self.tables)
