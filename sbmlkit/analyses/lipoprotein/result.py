"""What `lipoprotein` returns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr

from sbmlkit.analyses.lipoprotein.lipidomics import Lipidomics
from sbmlkit.analyses.lipoprotein.lipids import read_serum
from sbmlkit.analyses.lipoprotein.method.model import Cells, Parameters
from sbmlkit.analyses.lipoprotein.method.posterior import LipidPosterior
from sbmlkit.analyses.lipoprotein.method.reverse import predict_fractions
from sbmlkit.analyses.lipoprotein.method.sampling import REVERSE
from sbmlkit.analyses.lipoprotein.report import build_report
from sbmlkit.analyses.lipoprotein.summary import LipoproteinSummary
from sbmlkit.analyses.lipoprotein.tables import fraction_table
from sbmlkit.reporting.report import Report
from sbmlkit.runs.result import Result
from sbmlkit.runs.runner import member_generator
from sbmlkit.tables.table import TableSource

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class LipoproteinFit(Result):
    """The posterior of the regression of serum lipids on lipoprotein fractions.

    `data` holds the draws (a, h, b, scale, dof, b_scale, label) by chain, ready for ArviZ, and the
    fitted measurements (serum, amounts), with what was imputed where `status` is not 0.
    """

    kind = "lipoprotein"

    @property
    def converged(self) -> bool:
        """Whether R-hat, the effective sample size and the divergences all pass."""
        return self.overview.converged

    @property
    def coefficients(self) -> pd.DataFrame:
        """Each cluster's log recovery of each fraction, with its 95% interval and `rests_on_prior`."""
        return self.tables["coefficients"]

    @property
    def clusters(self) -> pd.DataFrame:
        """lipid, cluster and the probability of that cluster."""
        return self.tables["clusters"]

    @property
    def shares(self) -> pd.DataFrame:
        """The share of each cluster's serum that each fraction explains."""
        return self.tables["shares"]

    @property
    def overview(self) -> LipoproteinSummary:
        """`summary`, with named attributes."""
        return LipoproteinSummary(**self.summary)

    def predict_fractions(self, serum: TableSource) -> pd.DataFrame:
        """Predict new subjects' fractions from their serum alone.

        Parameters
        ----------
        serum
            `lipid, subject, serum`, or `lipid` and a column for each subject.

        Returns
        -------
        pandas.DataFrame
            For each subject, lipid and fraction: the probability of `detection`; the `median`, and
            `lower` and `upper` (90%), of the amount if it is detected; and two baselines: serum times
            the lipid's mean share (`by_share`), and the `naive` mean of the fitted subjects.
            A row without a prediction has the reason in `note`. Give all the lipids that were measured,
            as together they tell the subject's level of each fraction.
        """
        assert self.data is not None
        new = read_serum(serum, list(self.data["lipid"].to_numpy()))
        return predict_new_subjects(self.data, new, self.overview.seed)

    def report(self) -> Report:
        return build_report(self.overview, self.tables)

    def plot(self, name: str | None = None) -> Figure:
        """The figure "shares" (the default), "serum", "coefficients", "reverse", "lipids" or "residuals"."""
        return super().plot(name or "shares")


def posterior_dataset(
    data: Lipidomics, cells: Cells, names: Sequence[str], posterior: LipidPosterior
) -> xr.Dataset:
    axes = {
        "a": ("cluster", "fraction"),
        "h": ("cluster", "subject", "fraction"),
        "scale": ("term",),
        "dof": ("term",),
        "b": ("lipid",),
        "b_scale": (),
    }
    draws = "chain", "draw"
    status = {} if cells.status is None else {"status": (("subject", "lipid", "column"), cells.status)}
    return xr.Dataset(
        {
            **{name: ((*draws, *axes[name]), values) for name, values in posterior.sampled.items()},
            "label": ((*draws, "lipid"), posterior.labels),
            "serum": (("subject", "lipid"), cells.serum),
            "amounts": (("subject", "lipid", "fraction"), cells.amounts),
            **status,
        },
        {
            "chain": np.arange(posterior.labels.shape[0]),
            "draw": np.arange(posterior.labels.shape[1]),
            "cluster": list(names),
            "subject": data.subjects,
            "lipid": data.lipids,
            "fraction": data.fractions,
            "term": [*(f"error {name}" for name in names), "a", "h"],
        },
    )


def predict_new_subjects(fit: xr.Dataset, serum: pd.DataFrame, seed: int) -> pd.DataFrame:
    if "b" not in fit:
        fit = fit.assign(b=0.0 * fit["label"], b_scale=0.0 * fit["label"][..., 0])
    parameters = Parameters(*(fit[name].to_numpy() for name in Parameters._fields))
    draws = LipidPosterior(parameters, fit["label"].to_numpy(), 0).thinned()
    status = fit["status"].to_numpy() if "status" in fit else None
    cells = Cells(fit["serum"].to_numpy(), fit["amounts"].to_numpy(), status=status)
    lipids, fractions = fit["lipid"].to_numpy().tolist(), fit["fraction"].to_numpy().tolist()
    values = serum.reindex(columns=lipids).fillna(0.0).to_numpy(float)
    found = predict_fractions(cells, draws, values, member_generator(seed, REVERSE))
    keys = ["subject", "lipid", "fraction"]
    rows = pd.MultiIndex.from_product([serum.index, serum.columns, fractions], names=keys)
    table = (
        fraction_table(list(serum.index), lipids, fractions, found)
        .set_index(keys)
        .reindex(rows)
        .reset_index()
    )
    reasons = {
        "the lipid was not fitted": ~table["lipid"].isin(lipids),
        "serum is zero or missing": table["detection"].isna(),
        "never detected in this fraction": table["median"].isna(),
    }
    return table.assign(
        unusual_serum=table["unusual_serum"].eq(True),
        note=np.select(list(reasons.values()), list(reasons), ""),
    )
