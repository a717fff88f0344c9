"""What `deconvolve` returns."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from sbmlkit.analyses.splindid.method.plan import ASSUMED
from sbmlkit.analyses.splindid.report import MOST_GENES_DRAWN, build_report, draw_genes
from sbmlkit.analyses.splindid.summary import DeconvolutionSummary
from sbmlkit.analyses.splindid.tables import one_curve_each
from sbmlkit.analyses.splindid.verdicts import not_fitted
from sbmlkit.errors import InputError, did_you_mean, require
from sbmlkit.reporting.report import Report
from sbmlkit.runs.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from sbmlkit.problem.problem import Problem


class Deconvolution(Result):
    """Transcription rates, in the units of the data."""

    kind = "deconvolve"

    @property
    def rates(self) -> pd.DataFrame:
        """gene, time, half_life, rate, rate_over_km and mrna, with the bands of both rates."""
        return self.tables["rates"]

    @property
    def fits(self) -> pd.DataFrame:
        """A row for each gene and half-life: its source, its bound, the quality of fit and peak times."""
        return self.tables["fits"]

    @property
    def failures(self) -> pd.DataFrame:
        """The genes that could not be fitted, each with the reason."""
        return self.tables["failures"]

    @property
    def misfits(self) -> pd.DataFrame:
        """The rows of `fits` for the genes that their curve does not fit, with the reason in `misfit`."""
        return not_fitted(one_curve_each(self.fits))

    @property
    def measurements(self) -> pd.DataFrame:
        """gene, time, value, n and sd: the data on a linear scale."""
        return self.tables["measurements"]

    @property
    def overview(self) -> DeconvolutionSummary:
        """`summary`, with named attributes."""
        return DeconvolutionSummary(**self.summary)

    def report(self) -> Report:
        return build_report(self.overview, self.tables)

    def plot(self, name: str | None = None) -> Figure:
        """The main figure; or "genes", "heat map", or the rate and mRNA of the gene of that name."""
        if name is None and self.overview.genes > MOST_GENES_DRAWN:
            name = "heat map"
        if name in (None, "genes", "heat map"):
            return super().plot(name)
        return draw_genes([self._fits_of(name)["gene"].iloc[0]], self.tables, self.overview.time_unit)

    def problem(self, gene: str | None = None, half_life: float | None = None) -> Problem:
        """A gene's fit as a PEtab problem, whose SBML (`.model.sbml`) has the rate as splines in time.

        Parameters
        ----------
        gene
            May be left out if only one was fitted.
        half_life
            Which curve to take, for a gene that has one for each of several assumed half-lives.

        Returns
        -------
        Problem
            Its nominal values give the fitted curve.
        """
        from sbmlkit.analyses.splindid.export import gene_problem

        if gene is None:
            names = self.fits["gene"].unique()
            require(len(names) == 1, f"Name one of the {len(names)} fitted genes, such as {names[0]!r}.")
            gene = names[0]
        fits = self._fits_of(gene)
        chosen = fits if half_life is None else fits[np.isclose(fits["half_life"], half_life, 1e-5, 0)]
        choices = ", ".join(f"{value:g}" for value in fits["half_life"])
        require(len(chosen) == 1, f"Choose a half-life that {gene!r} was fitted with: {choices}.")
        fit, splines, measurements = chosen.iloc[0], self.tables["splines"], self.measurements
        return gene_problem(
            fit,
            splines[(splines["gene"] == gene) & (splines["half_life"] == fit["half_life"])],
            measurements[measurements["gene"] == gene],
            noise=self.overview.noise,
            time_unit=self.overview.time_unit,
        )

    def export_files(self, genes: Sequence[str]) -> dict[str, str]:
        """The SBML and PEtab files of these genes' curves, by their paths in a result folder."""
        from sbmlkit.exchange.petab import petab_files

        files: dict[str, str] = {}
        taken: set[str] = set()
        for fit in self.fits[self.fits["gene"].isin(genes)].itertuples():
            name = re.sub(r"[^A-Za-z0-9-]+", "_", fit.gene)[:80]
            name += f"_half-life_{fit.half_life:g}" * (fit.half_life_source == ASSUMED)
            while name.lower() in taken:  # some file systems ignore case
                name += "_"
            taken.add(name.lower())
            files |= petab_files(self.problem(fit.gene, fit.half_life), folder=f"genes/{name}")
        return files

    def _fits_of(self, gene: str) -> pd.DataFrame:
        fits = self.fits[self.fits["gene"] == gene]
        if fits.empty:
            reasons = self.failures["reason"][self.failures["gene"] == gene]
            if len(reasons):
                raise InputError(f"{gene!r} was not fitted: {reasons.iloc[0]}.")
            raise InputError(f"There is no gene {gene!r}.{did_you_mean(gene, self.fits['gene'])}")
        return fits
