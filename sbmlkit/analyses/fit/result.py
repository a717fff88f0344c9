"""The result of `fit`."""

import pandas as pd

from sbmlkit.analyses.fit.report import fit_report
from sbmlkit.reporting.best_fit import PetabEstimates
from sbmlkit.reporting.report import Report


class Fit(PetabEstimates):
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
