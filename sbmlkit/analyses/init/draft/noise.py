"""Each point's error: the one that the table gives, or else a parameter to estimate."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sbmlkit.analyses.init.draft.remarks import Remarks
from sbmlkit.errors import Faults
from sbmlkit.tables.spread import standard_deviation, standard_error

NOISE_MODELS = ("auto", "sd", "constant", "proportional")


@dataclass(frozen=True)
class Noise:
    """Either `errors` for the points, or the start and bounds of one standard deviation for them all."""

    described: str
    on_log_scale: bool
    errors: pd.Series | None = None
    search: tuple[float, float, float] = (0.0, 0.0, 0.0)  # lower bound, upper bound, start


def check_positive(rows: pd.DataFrame, source: str) -> None:
    Faults(
        f"{source}, line {row.line}: value {row.value:g} must be positive for proportional noise."
        for row in rows[rows["value"] <= 0].itertuples()
    ).raise_any()


def choose_noise(name: str, rows: pd.DataFrame, noise: str, remarks: Remarks) -> Noise:
    """`rows` are the points of one observable. If the table gave their logarithms, the noise is on those."""
    logged = bool(rows["logged"].all()) and noise != "constant"
    given = {"the SEM": rows["sem"], "SD / sqrt(n)": standard_error(rows), "the SD": rows["sd"]}
    if noise == "sd":
        given = {"the SD": rows["sd"], "SEM * sqrt(n)": standard_deviation(rows), "the SEM": rows["sem"]}
    errors, sources = pd.Series(np.nan, index=rows.index), []
    for source, column in given.items():
        if (usable := errors.isna() & (column > 0)).any():
            errors[usable] = column[usable] / (rows["value"][usable] if logged else 1)
            sources.append(source)
    if not sources or noise in ("constant", "proportional"):
        return _estimated(rows, proportional=logged or noise == "proportional")
    if lacking := int(errors.isna().sum()):
        remarks.assumed.append(
            f"{name} has an empty or zero error in {lacking} of its points. These got the median of "
            f"its others, {errors.median():.3g}."
        )
    return Noise(" or ".join(sources) + ", on log scale" * logged, logged, errors.fillna(errors.median()))


def _estimated(rows: pd.DataFrame, proportional: bool) -> Noise:
    values = np.log(rows["value"]) if proportional else rows["value"]
    size = 1.0 if proportional else float(values.abs().max()) or 1.0
    points = values.groupby([rows["condition"], rows["time"]])
    freedom = len(values) - points.ngroups
    pooled = float(np.sqrt(((values - points.transform("mean")) ** 2).sum() / freedom)) if freedom else 0.0
    start = pooled or 0.1 * size
    described = "estimated, relative" if proportional else "estimated"
    return Noise(described, proportional, search=(min(1e-4 * size, start / 10), 10 * size, start))
