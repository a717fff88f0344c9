"""Values on a log scale: heed a header that says so, and ask if they only look it."""

import math
import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from sbmlkit.errors import InputError, first_few, require

LOGARITHM = re.compile(
    r"(?i)(?<![^\W_])(?:log[ _.]?(?P<base>2|10)|log(?=fc|cpm)|(?-i:(?P<natural>ln))(?=[ (_]|$))"
)

_BASES = {"2": 2.0, "10": 10.0, "e": math.e}
_LARGEST_LOG2 = 100
_LOG_INTENSITIES = (4.0, 45.0)  # from log10 of the faintest signal to log2 of the strongest
_LOG2_INTENSITIES = (12.0, 45.0)
_LOG2_EXPRESSION = (0.0, 25.0)
_NARROW = 0.5  # the range of a series of logarithms is less than this share of its level
_LEAST_GENES = 20


def scale_in(text: str) -> str:
    """The base of the logarithm that a text states: 2, 10 or e, with +1 if that was added first."""
    if not (found := LOGARITHM.search(text)):
        return ""
    return ("e" if found["natural"] else found["base"] or "2") + "+1" * bool(re.search(r"\+ ?1\b", text))


def base_of(scale: str) -> float:
    return _BASES[scale.removesuffix("+1")]


def to_linear(points: pd.DataFrame, name: str, log2: bool | None = None) -> tuple[pd.DataFrame, str]:
    """Undo the logarithms that the headers state, or that `log2` does. Errors follow to first order.

    Also returns a sentence that says so, or "" if nothing was changed.
    """
    scales = list(points["scale"].cat.categories)
    stated = [scale for scale in scales if scale]
    if log2 is False or not (stated or log2):
        return points, ""
    require(
        not log2 or all(base_of(scale) == 2 for scale in stated),
        f"{name}: the header says log{first_few(stated)}, but --log2 was given. Leave that out.",
    )
    scales = [scale or ("2" if log2 else "") for scale in scales]
    codes = points["scale"].cat.codes.to_numpy() if len(scales) > 1 else 0
    bits = np.array([math.log2(base_of(scale)) if scale else 0.0 for scale in scales])[codes]
    added = np.array([scale.endswith("+1") for scale in scales])[codes]
    values = points["value"].to_numpy()
    if (large := np.abs(values * bits) > _LARGEST_LOG2).any():
        fix = "Leave out --log2" if log2 else "Correct the header"
        raise InputError(
            f"{name}, line {points['line'][large].iloc[0]}: {values[large][0]:g} cannot be a log2 value. "
            f"{fix}."
        )
    power = 2.0 ** (values * bits)
    derivative = np.where(bits, power * bits * math.log(2), 1.0)
    errors = {kind: points[kind] * derivative for kind in ("sd", "sem") if kind in points}
    if "limit" in points:
        errors["limit"] = np.where(bits, 2.0 ** (points["limit"] * bits) - added, points["limit"])
    logs = first_few(f"log{base}".replace("loge", "ln") for base in dict.fromkeys(filter(None, scales)))
    why = "as its header says" if stated else "as --log2 says"
    return points.assign(
        value=np.where(bits, power - added, values), **errors
    ), f"The values are {logs}, {why}."


def refuse_unstated_logs(
    points: pd.DataFrame, key: str, name: str, test: Callable[[pd.DataFrame], bool]
) -> None:
    """`test` takes the mean, sd, least and greatest value of each series."""
    if np.fmax.reduce(points["value"].to_numpy(), initial=-np.inf) <= _LOG_INTENSITIES[1]:
        series = points.groupby(key, observed=True)["value"].agg(["mean", "std", "min", "max"]).dropna()
        require(
            series.empty or not test(series),
            f"{name}: the values, from {series['min'].min():.3g} to {series['max'].max():.3g}, look like "
            "logarithms. Add --log2 if they are log2 values, or --linear if they are none. For another base, "
            "put log10 or ln in the header.",
        )


def like_log_intensities(series: pd.DataFrame) -> bool:
    """Fold changes lie around 1, and intensities are far larger."""
    return _are_narrow_within(series, _LOG_INTENSITIES)


def like_log_expression(series: pd.DataFrame) -> bool:
    """On a linear scale, genes differ by decades, and the scatter of each grows with its level."""
    varying = series[(series["std"] > 0) & (series["mean"] > 1)]
    if len(varying) < _LEAST_GENES or varying["mean"].std() < 1 or varying["std"].nunique() < 2:
        return _are_narrow_within(series, _LOG2_INTENSITIES)
    level, scatter = np.log(varying["mean"]), np.log(varying["std"])
    grows = np.polyfit(level, scatter, 1)[0] > 0.5
    in_range = series["max"].max() <= _LOG2_EXPRESSION[1] and varying["mean"].median() > 3
    return _are_narrow_within(series, _LOG2_INTENSITIES) or (in_range and not grows)


def _are_narrow_within(series: pd.DataFrame, bounds: tuple[float, float]) -> bool:
    ranges = (series["max"] - series["min"]) / series["mean"]
    return (
        series["min"].quantile(0.02) >= bounds[0]
        and series["max"].max() <= bounds[1]
        and 0 < ranges.median() < _NARROW
    )
