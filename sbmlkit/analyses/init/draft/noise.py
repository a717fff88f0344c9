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
    """`search` is None if the table gives the errors, and else that of one SD for all points."""

    described: str
    on_log_scale: bool
    search: tuple[float, float, float] | None = None  # lower bound, upper bound, start


def check_positive(rows: pd.DataFrame, source: str) -> None:
    Faults(
        f"{source}, line {row.line}: value {row.value:g} must be positive for proportional noise."
        for row in rows[rows["value"] <= 0].itertuples()
    ).raise_any()


def choose_noises(rows: pd.DataFrame, noise: str, remarks: Remarks) -> tuple[dict[str, Noise], pd.Series]:
    """The noise of each name, and each row's error where the table gives them.

    If the table gave the logarithms of a name's values, the noise is on those.
    """
    names = rows["name"]
    logged = rows["logged"].groupby(names).transform("all") & (noise != "constant")
    errors, sources = _given_errors(rows, noise)
    errors = errors.mask(logged, errors / rows["value"])
    on_log_scale = logged | (noise == "proportional")
    scatter = _pooled_scatter(
        rows, rows["value"].mask(on_log_scale, np.log(rows["value"].where(on_log_scale)))
    )
    medians, lacking = errors.groupby(names).median(), errors.isna().groupby(names).sum()
    sizes, noises = rows["value"].abs().groupby(names).max(), {}
    for name, is_log in on_log_scale.groupby(names, sort=False).first().items():
        if used := [source for source, users in sources.items() if name in users]:
            noises[name] = Noise(" or ".join(used) + ", on log scale" * is_log, is_log)
            if lacking[name]:
                remarks.assumed.append(
                    f"{name} has an empty or zero error in {lacking[name]} of its points. These got the "
                    f"median of its others, {medians[name]:.3g}."
                )
        else:
            size = 1.0 if is_log else float(sizes[name]) or 1.0
            start = float(scatter[name]) or 0.1 * size
            search = min(1e-4 * size, start / 10), 10 * size, start
            noises[name] = Noise("estimated, relative" if is_log else "estimated", is_log, search)
    return noises, errors.fillna(names.map(medians))


def _given_errors(rows: pd.DataFrame, noise: str) -> tuple[pd.Series, dict[str, set[str]]]:
    """Each row's error from the first source that has it, and the names that took one from each source."""
    given = {
        "auto": {"the SEM": rows["sem"], "SD / sqrt(n)": standard_error(rows), "the SD": rows["sd"]},
        "sd": {"the SD": rows["sd"], "SEM * sqrt(n)": standard_deviation(rows), "the SEM": rows["sem"]},
    }
    errors, sources = pd.Series(np.nan, rows.index), {}
    for source, column in given.get(noise, {}).items():
        usable = errors.isna() & (column > 0)
        errors, sources[source] = errors.mask(usable, column), set(rows["name"][usable])
    return errors, sources


def _pooled_scatter(rows: pd.DataFrame, values: pd.Series) -> pd.Series:
    """The SD of each name's replicates; 0 if it has none."""
    points = values.groupby([rows["name"], rows["condition"], rows["time"]])
    squares = ((values - points.transform("mean")) ** 2).groupby(rows["name"]).sum()
    freedom = (points.size() - 1).groupby(level="name").sum()
    return np.sqrt(squares / freedom.where(freedom > 0)).fillna(0.0)
