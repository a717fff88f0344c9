"""The result of `sample`."""

from functools import cached_property

import pandas as pd
import xarray as xr

from sbmlkit.analyses.sampling.report import posterior_report
from sbmlkit.analyses.sampling.tables import MODE, variable_name, weighted_rows
from sbmlkit.estimation.ensemble import Ensemble
from sbmlkit.exchange.petab import problem_from_files
from sbmlkit.problem.problem import Problem
from sbmlkit.reporting.report import Report
from sbmlkit.runs.result import Result


class Posterior(Result):
    """Draws from the posterior, on linear scale. `data` has each parameter by chain and draw, for ArviZ."""

    kind = "sample"
    data: xr.Dataset

    @property
    def converged(self) -> bool:
        """Whether all chains cover the same region, with enough independent draws and no divergence."""
        return self.summary["converged"]

    @property
    def posterior(self) -> pd.DataFrame:
        """Each parameter's median and central 95%. If there are separate modes, each has its own rows."""
        return self.tables["posterior"]

    @property
    def modes(self) -> pd.DataFrame:
        """The regions between which no chain moved, each with its estimated share of the posterior."""
        return self.tables["modes"]

    @property
    def draws(self) -> pd.DataFrame:
        """A column for each parameter, and a row for each chain and draw."""
        ids = self.posterior["id"].unique()
        index = pd.MultiIndex.from_product(
            [self.data["chain"].to_numpy(), self.data["draw"].to_numpy()], names=["chain", "draw"]
        )
        return pd.DataFrame({name: self.data[variable_name(name)].to_numpy().ravel() for name in ids}, index)

    @cached_property
    def problem(self) -> Problem:
        """The problem, with the best fit as its nominal values."""
        return problem_from_files(self.files, folder="petab", name=self.summary["problem"])

    @cached_property
    def ensemble(self) -> Ensemble:
        """The draws as members, numbered as the rows of `draws`. Modes are thinned to their weights."""
        rows = weighted_rows(
            self.data[MODE].to_numpy(), self.modes["weight"].to_numpy(), self.data.sizes["draw"]
        )
        whole = Ensemble.constant(self.problem, self.draws)
        members = next(iter(whole.conditions.values()))[rows]
        return Ensemble(self.problem, dict.fromkeys(whole.conditions, members))

    def report(self) -> Report:
        return posterior_report(self.summary, self.tables, self.data)
