"""The result of `expand`."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from sbmlkit.analyses.expansion.core_model import Changes
from sbmlkit.analyses.expansion.exports import expanded_model, with_ancestors
from sbmlkit.analyses.expansion.method.tables import edge_table
from sbmlkit.analyses.expansion.report import expansion_report
from sbmlkit.analyses.expansion.scenarios import predict_scenarios, read_scenarios
from sbmlkit.analyses.expansion.summary import ExpansionSummary
from sbmlkit.arguments import listed
from sbmlkit.errors import require
from sbmlkit.problem.petab.assemble import make_problem
from sbmlkit.problem.problem import Problem
from sbmlkit.reporting.report import Report
from sbmlkit.runs.result import Result
from sbmlkit.runs.run import Run, analysis
from sbmlkit.tables.files import FilePath
from sbmlkit.tables.table import TableSource

_SCORES = ("effects", "validation", "accuracy_by_layer")


class Expansion(Result):
    """A core model grown across a phosphoproteome. The manual describes each of `tables` and `files`."""

    kind = "expand"

    @property
    def sites(self) -> pd.DataFrame:
        """The model's sites in order of addition, each with its motif, parents and constants."""
        return self.tables["sites"]

    @property
    def parents(self) -> pd.DataFrame:
        """The likely parents, or pairs of parents, of each site, with their weights."""
        return self.tables["parents"]

    @property
    def edges(self) -> pd.DataFrame:
        """Each site with each single parent, and that edge's `relation`, `weight` and `stability`."""
        return self.tables["edges"] if "edges" in self.tables else edge_table(self.parents, self.sites)

    @property
    def controls(self) -> pd.DataFrame:
        """What the search finds in the data, on shuffled times, and with a replicate held out."""
        return self._optional_table(
            "controls", "Only the default search runs these controls. Run it without --paper."
        )

    @property
    def predictions(self) -> pd.DataFrame:
        """Each condition's effect on each site, as log2 of the ratio to control."""
        why = "Give `expand` other conditions or changes." if len(self.sites) else "The model has no sites."
        return self._optional_table("predictions", f"Nothing was predicted. {why}")

    @property
    def overview(self) -> ExpansionSummary:
        """`summary`, with named attributes."""
        return ExpansionSummary(**self.summary)

    @analysis
    def predict(
        self,
        changes: Changes | None = None,
        *,
        inputs: TableSource | None = None,
        out: FilePath | None = None,
        overwrite: bool = False,
    ) -> "Expansion":
        """Predict new conditions with the model as it is. Nothing is fitted again.

        Parameters
        ----------
        changes
            New conditions, each with what it changes. An id of the core model takes a value or a formula, as
            in `expand`: {"drug": {"k1": "k1 / 10"}}. A gene or a site, of the model or among the core's
            inputs, takes the share of it that is left: {"siGsk3b": {"Gsk3b": 0.2}}, or "0.2 * Gsk3b".
        inputs
            The core's curves in new conditions: condition, site, time, value.
        out, overwrite
            A folder to save the result in, and whether it may replace another run.

        Returns
        -------
        Expansion
            The same model, with `predictions` for its sites in the new conditions.

        Examples
        --------
        >>> import sbmlkit
        >>> model = sbmlkit.expand("demo", controls=False, rewirings=0, exports=False, seed=1)
        >>> effects = model.predict({"less": {"MID": 0.2}}).predictions
        >>> bool(effects["log2_ratio"].min() < -1)
        True
        """
        scenarios = read_scenarios(self, changes or {}, inputs)
        run = Run(
            "expand",
            inputs={"model": self.parents, "conditions": scenarios},
            settings={"conditions": list(scenarios.cores)},
            seed=self.overview.seed,
            out=out,
            overwrite=overwrite,
        )
        tables = {name: table for name, table in self.tables.items() if name not in _SCORES}
        tables["predictions"] = predict_scenarios(self, scenarios)
        return run.finish(replace(self, tables=tables))

    def submodel(self, sites: str | Iterable[str] | None = None) -> Problem:
        """Return the core with chosen sites and all their ancestors, as a PEtab problem with their data.

        Parameters
        ----------
        sites
            Site ids, or genes for all their sites in the model. By default the whole model, which COPASI
            loads slowly if it has thousands of sites.

        Returns
        -------
        Problem
            Its parameters are the sites' constants and scales, at their fitted values.
        """
        chosen = self.sites if sites is None else with_ancestors(self.sites, listed(sites))
        require(len(chosen) > 0, "Name at least one site or gene for the sub-model.")
        sbml, _, tables = expanded_model(self, chosen)
        return make_problem(sbml, name="expansion", **tables)

    def report(self) -> Report:
        return expansion_report(self.overview, {**self.tables, "edges": self.edges})
