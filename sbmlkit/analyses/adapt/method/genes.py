"""The genes of one experiment."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sbmlkit.analyses.adapt.method.series import Series
from sbmlkit.analyses.adapt.method.study import ConditionStudy
from sbmlkit.errors import Faults, require

ASSUMED_ERROR = 0.2  # relative, if no point of the gene table has an SD
_UNKNOWN, _BETWEEN_CONDITIONS = 10.0, 0.3  # SDs of the logarithm of a gene's level at the start
_LARGEST_FOLD = 100.0


@dataclass(frozen=True)
class Genes:
    series: Sequence[Series] = ()
    couples: Sequence[tuple[str, str]] = ()  # drifting parameter, gene
    errors: Sequence[np.ndarray] = ()  # of the logarithm of each mean
    starts: Sequence[tuple[float, float]] = ()  # what else is known of ln(level at the start): mean and SD


def genes_of(
    study: ConditionStudy, points: pd.DataFrame, couples: Sequence[tuple[str, str]], paper: bool
) -> Genes:
    """The couples whose parameter drifts here and whose gene has points of this experiment, or of all.

    The `paper`'s method needs each gene from the start on, in every experiment.
    """
    faults, start, points = Faults(), study.grid[0], _with_errors(points)
    here = points[points["condition"].isin(["", study.experiment])]
    own = [
        (name, gene)
        for parameter, gene in couples
        for name, origin in study.drifting.items()
        if parameter in (name, origin) and (paper or (here["time"][here["gene"] == gene] > start).any())
    ]
    series, errors, starts = [], [], []
    for gene in dict.fromkeys(gene for _, gene in own):
        rows = here[here["gene"] == gene].sort_values("time")
        if not paper:  # a point after the course only stands in for one at its end
            rows = rows[~(rows["time"].shift() >= study.grid[-1])]
        times, mean, sd = (rows[column].to_numpy(dtype=float) for column in ("time", "mean", "sd"))
        with faults.gather():
            require(
                len(set(times)) == len(times),
                f"The gene {gene} has points both for all conditions and for {study.experiment!r}. "
                "Keep one set.",
            )
            require(
                not paper or (len(times) > 1 and times[0] <= start < times[-1]),
                f"The gene {gene} has too few time points in {study.experiment!r}: the paper's method needs "
                f"one at the start, {start:g}, and at least one later.",
            )
            require(
                np.interp(start, times, mean) > 0 and (mean >= 0).all(),
                f"{rows['source'].iloc[mean.argmin()]}: {gene} is not positive. Give linear values, not "
                "logarithms.",
            )
            starts.append(
                (0.0, _UNKNOWN) if times[0] <= start else _start(points[points["gene"] == gene], start)
            )
        series.append(
            Series(gene, times, mean, sd, bool((mean > 0).all()), np.ones(len(times), dtype=bool), gene)
        )
        errors.append(rows["error"].to_numpy())
    faults.raise_any()
    return Genes(series, list(dict.fromkeys(own)), errors, starts)


def _with_errors(points: pd.DataFrame) -> pd.DataFrame:
    """A point without an SD, or with one of 0, takes the typical relative SD of the table."""
    sizes = points["mean"].where(
        points["mean"] > 0, points["mean"].abs().groupby(points["gene"]).transform("mean")
    )
    relative = (points["sd"] / sizes)[points["sd"] > 0]
    lacking = points["sd"].isna() | (points["sd"] == 0)
    sd = points["sd"].mask(lacking, (relative.median() if len(relative) else ASSUMED_ERROR) * sizes)
    return points.assign(sd=sd, error=sd / np.maximum(points["mean"], sd / 2) / np.sqrt(points.get("n", 1)))


def _start(points: pd.DataFrame, start: float) -> tuple[float, float]:
    """For a condition that lacks a gene's first point: that of the others, or else 1 as for a fold change.

    Conditions of which none is near 1 may be in any unit, so only their differences count.
    """
    points = points[points["mean"] > 0]
    logs, errors, first = np.log(points["mean"]), points["error"], points["time"] <= start
    if first.any():
        return float(logs[first].mean()), float(errors[first].mean())
    if points["condition"].nunique() > 1 and not (logs.abs() < 2 * errors).any():
        return float(logs.mean()), _BETWEEN_CONDITIONS
    require(
        logs.abs().min() < np.log(_LARGEST_FOLD),
        f"{points['source'].iloc[0]}: {points['gene'].iloc[0]} has no point at the start, {start:g}, so its "
        f"values must be fold changes from there; got {points['mean'].iloc[0]:g}. Divide by its level at "
        "the start.",
    )
    return 0.0, 0.0
