"""The result of `expand`."""

from collections.abc import Iterable

import pandas as pd

from sbmlkit.analyses.expansion.exports import expanded_model, with_ancestors
from sbmlkit.analyses.expansion.report import expansion_report
from sbmlkit.arguments import listed
from sbmlkit.errors import require
from sbmlkit.problem.petab.assemble import make_problem
from sbmlkit.problem.problem import Problem
from sbmlkit.reporting.report import Report
from sbmlkit.runs.result import Result

CORE_FILE = "core.xml"


class Expansion(Result):
    """A core model grown across a phosphoproteome. The manual describes each of `tables` and `files`."""

    kind = "expand"

    @property
    def sites(self) -> pd.DataFrame:
        """The model's sites in order of addition, each with its motif, parents and constants."""
        return self.tables["sites"]

    @property
    def parents(self) -> pd.DataFrame:
        """Every parent, or pair of parents, that fits each site, with its weight."""
        return self.tables["parents"]

    @property
    def predictions(self) -> pd.DataFrame:
        """Each condition's effect on each site, as log2 of the ratio to control."""
        require(
            "predictions" in self.tables, "Nothing was predicted. Give `expand` other conditions or changes."
        )
        return self.tables["predictions"]

    def submodel(self, sites: str | Iterable[str] | None = None) -> Problem:
        """Return the core with chosen sites and all their ancestors, as a PEtab problem with their data.

        Parameters
        ----------
        sites
            Site ids, or genes for all their sites in the model. By default the whole model, which COPASI
            loads slowly if it has thousands of sites.
        """
        chosen = self.sites if sites is None else with_ancestors(self.sites, listed(sites))
        require(len(chosen) > 0, "Name at least one site or gene for the sub-model.")
        sbml, _, tables = expanded_model(self.files[CORE_FILE], self.tables, chosen)
        return make_problem(sbml, name="expansion", **tables)

    def report(self) -> Report:
        return expansion_report(self.summary, self.tables)
