"""The genes of one experiment."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sbmlkit.analyses.adapt.method.series import Series
from sbmlkit.analyses.adapt.method.study import Study
from sbmlkit.errors import Faults


@dataclass(frozen=True)
class Genes:
    series: Sequence[Series] = ()
    couples: Sequence[tuple[str, str]] = ()  # drifting parameter, gene


def genes_of(study: Study, points: pd.DataFrame, couples: Sequence[tuple[str, str]]) -> Genes:
    """The couples whose parameter drifts here, with the points of this experiment or of all."""
    own = [
        (name, gene)
        for parameter, gene in couples
        for name, origin in study.drifting.items()
        if parameter in (name, origin)
    ]
    points, start = points[points["condition"].isin(["", study.experiment])], study.grid[0]
    faults, series = Faults(), []
    for gene in dict.fromkeys(gene for _, gene in own):
        rows = points[points["gene"] == gene].sort_values("time")
        times, mean, sd = (rows[column].to_numpy(dtype=float) for column in ("time", "mean", "sd"))
        faults.extend(
            f"{row.source}: {gene} at time {row.time:g} "
            + (
                "has no SD. Give one, or replicates."
                if np.isnan(row.sd)
                else f"has an SD of {row.sd:g}. It must be positive."
            )
            for row in rows[~(sd > 0)].itertuples()
        )
        if len(set(times)) < len(times):
            faults.append(
                f"The gene {gene} has points both for all conditions and for {study.experiment!r}. "
                "Keep one set."
            )
        elif len(times) < 2 or not times[0] <= start < times[-1]:
            faults.append(
                f"The gene {gene} has too few time points in {study.experiment!r}: it needs one at "
                f"the start, {start:g}, and at least one later."
            )
        elif np.interp(start, times, mean) <= 0 or (mean < 0).any():
            faults.append(
                f"{rows['source'].iloc[mean.argmin()]}: {gene} is not positive. Give linear values, "
                "not logarithms."
            )
        series.append(
            Series(gene, times, mean, sd, bool((mean > 0).all()), np.ones(len(times), dtype=bool), gene)
        )
    faults.raise_any()
    return Genes(series, list(dict.fromkeys(own)))
