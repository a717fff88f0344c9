"""The result of `fit`."""

from dataclasses import replace
from functools import cached_property

import pandas as pd

from sbmlkit.analyses.fit.report import fit_report
from sbmlkit.errors import require
from sbmlkit.estimation.ensemble import Ensemble
from sbmlkit.estimation.fitting.criteria import information_criteria
from sbmlkit.reporting.best_fit import PetabEstimates
from sbmlkit.reporting.report import Report
from sbmlkit.runs.storage import Content


class Fit(PetabEstimates):
    """The best fit, what it determines, and how the search went.

    Its tables are `parameters` (PEtab's, with the estimates as nominal values), `estimates`, `combinations`,
    `simulations`, `curves`, `observables`, `starts` and `optima` (the last point of each row of `starts`).
    """

    kind = "fit"

    @classmethod
    def migrate(cls, content: Content, version: int) -> Content:
        summary, table = content.summary, content.tables["parameters"]
        free = int((table["estimate"].astype(bool) & (table["lowerBound"] < table["upperBound"])).sum())
        criteria = information_criteria(summary["llh"], free, summary["measurements"])
        return replace(content, summary={**summary, "parameters": free, **criteria})

    @property
    def estimates(self) -> pd.DataFrame:
        """By id: each estimated parameter's value, standard error, 95% interval and status."""
        return self._newer_table("estimates").set_index("id")

    @property
    def combinations(self) -> pd.DataFrame:
        """By formula, such as "kon / koff": what is determined of parameters that cannot be separated."""
        return self._newer_table("combinations").set_index("combination")

    @property
    def aic(self) -> float:
        """Akaike's information criterion. Among fits of the same data, lower is better."""
        return self.summary["aic"]

    @property
    def bic(self) -> float:
        """The Bayesian information criterion, which charges more for each parameter."""
        return self.summary["bic"]

    @property
    def starts(self) -> pd.DataFrame:
        """The starts from best to worst, each with why it ended. The default search lists only its best."""
        return self.tables["starts"]

    @cached_property
    def ensemble(self) -> Ensemble:
        """The best fit as one member, for `predict`, `sensitivity` and `design`."""
        return Ensemble.constant(self.problem)

    def report(self) -> Report:
        return fit_report(self.summary, self.tables)

    def _newer_table(self, name: str) -> pd.DataFrame:
        require(
            name in self.tables,
            "This fit was stored before standard errors were. `fit(result, starts=1)` adds them in one step.",
        )
        return self.tables[name]
