"""What `deconvolve` returns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from sbmlkit.api.result import Result
from sbmlkit.errors import InputError, did_you_mean
from sbmlkit.output.report import Report
from sbmlkit.output.splindid_report import build_report, draw_genes

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Deconvolution(Result):
    """Transcription rates, in the units of the data."""

    kind = "deconvolve"

    @property
    def rates(self) -> pd.DataFrame:
        """gene, time, half_life, rate, rate_over_km and mrna, with the bands of both rates."""
        return self.tables["rates"]

    @property
    def fits(self) -> pd.DataFrame:
        """A row for each gene and half-life: its source, the bound on it, the quality of fit and peak times."""
        return self.tables["fits"]

    @property
    def failures(self) -> pd.DataFrame:
        """The genes that could not be fitted, each with the reason."""
        return self.tables["failures"]

    def report(self) -> Report:
        return build_report(self.summary, self.tables)

    def plot(self, name: str | None = None) -> Figure:
        """The main figure; or "genes", "heat map", or the rate and mRNA of the gene of that name."""
        if name in (None, "genes", "heat map"):
            return super().plot(name)
        return draw_genes([self._fits_of(name)["gene"].iloc[0]], self.tables, self.summary["time_unit"])

    def export_files(self, genes: Sequence[str]) -> dict[str, str]:
        return {}

    def _fits_of(self, gene: str) -> pd.DataFrame:
        fits = self.fits[self.fits["gene"] == gene]
        if fits.empty:
            reasons = self.failures["reason"][self.failures["gene"] == gene]
            if len(reasons):
                raise InputError(f"{gene!r} was not fitted: {reasons.iloc[0]}.")
            raise InputError(f"There is no gene {gene!r}.{did_you_mean(gene, self.fits['gene'])}")
        return fits
