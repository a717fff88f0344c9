"""Each point's error: the one that the table gives, or else a parameter to estimate."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sbmlkit.analyses.init.draft.remarks import Remarks
from sbmlkit.errors import Faults

NOISE_MODELS = ("auto", "sd", "constant", "proportional")


@dataclass(frozen=True)
class Noise:
    """Either `errors` for the points, or the start and bounds of one standard deviation for them all."""

    described: str
    errors: pd.Series | None = None
    search: tuple[float, float, float] = (0.0, 0.0, 0.0)  # lower bound, upper bound, start


def check_errors(rows: pd.DataFrame, noise: str, source: str) -> None:
    faults = Faults()
    rules = [
        (
            "time",
            rows["time"] < 0,
            "is negative, but the model starts at 0. Shift the times or remove the row",
        ),
        ("sd", rows["sd"] < 0, "is negative"),
        ("sem", rows["sem"] < 0, "is negative"),
        ("n", (rows["n"] < 1) | (rows["n"] % 1 > 0), "is not a whole number, 1 or more"),
        (
            "value",
            (rows["value"] <= 0) & (noise == "proportional"),
            "must be positive for proportional noise",
        ),
    ]
    for column, wrong, rule in rules:
        for line, value in zip(rows["line"][wrong], rows[column][wrong], strict=True):
            faults.append(f"{source}, line {line}: {column} {value:g} {rule}.")
    faults.raise_any()


def choose_noise(name: str, rows: pd.DataFrame, noise: str, remarks: Remarks) -> Noise:
    """`rows` are the points of one observable."""
    given = {
        "the SEM": rows["sem"],
        "SD / sqrt(n)": rows["sd"] / np.sqrt(rows["n"]),
        "the SD": rows["sd"],
    }
    if noise == "sd":
        given = {
            "the SD": rows["sd"],
            "SEM * sqrt(n)": rows["sem"] * np.sqrt(rows["n"]),
            "the SEM": rows["sem"],
        }
    errors, sources = pd.Series(np.nan, index=rows.index), []
    for source, column in given.items():
        if (usable := errors.isna() & (column > 0)).any():
            errors[usable] = column[usable]
            sources.append(source)
    if not sources or noise in ("constant", "proportional"):
        return _estimated(rows, proportional=noise == "proportional")
    if lacking := int(errors.isna().sum()):
        remarks.assumed.append(
            f"{name} has an empty or zero error in {lacking} of its points. These got the median of "
            f"its others, {errors.median():.3g}."
        )
    return Noise(" or ".join(sources), errors.fillna(errors.median()))


def _estimated(rows: pd.DataFrame, proportional: bool) -> Noise:
    values = np.log(rows["value"]) if proportional else rows["value"]
    size = 1.0 if proportional else float(values.abs().max()) or 1.0
    points = values.groupby([rows["condition"], rows["time"]])
    freedom = len(values) - points.ngroups
    pooled = float(np.sqrt(((values - points.transform("mean")) ** 2).sum() / freedom)) if freedom else 0.0
    start = pooled or 0.1 * size
    described = "estimated, relative" if proportional else "estimated"
    return Noise(described, search=(min(1e-4 * size, start / 10), 10 * size, start))
