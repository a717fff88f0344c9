"""Cells such as <0.4, for the methods whose likelihood knows no limits."""

import numpy as np
import pandas as pd

from sbmlkit.errors import Faults
from sbmlkit.tables.account import Account, counted

_HARMLESS_LIMIT = 0.2  # of a series' peak; half of it is then wrong by a tenth of the peak at most


def halved_limits(points: pd.DataFrame, key: str, name: str, account: Account) -> pd.DataFrame:
    """On linear scale, half a limit stands in for a value below it, where that is too small to matter.

    A limit that is not stated is no higher than the least value in the table.
    """
    if not points["side"].any():
        return points
    values = points["value"]
    least = np.fmin(values[values > 0].min(), points["limit"][points["side"] < 0].min())
    limits, peaks = points["limit"].fillna(least), values.groupby(points[key], observed=True).transform("max")
    below = (points["side"] < 0) & peaks.notna()  # a series with nothing else stays empty
    refused = (points["side"] > 0) | (below & ~(limits <= _HARMLESS_LIMIT * peaks))
    _refuse(points[refused], key, name, "and only a limit under a fifth of the series' peak can be")
    account.note(f"Half the limit stands in for {counted(int(below.sum()), 'value')} below one.")
    return points.assign(value=values.mask(below, limits / 2))


def without_undetected(points: pd.DataFrame, key: str, name: str, account: Account) -> pd.DataFrame:
    """On log scale no number can stand in. What was not detected is not measured, like an intensity of 0."""
    if points["side"].any():
        refused = (points["side"] > 0) | (points["limit"].notna() & (points["side"] < 0))
        _refuse(points[refused], key, name, "which cannot be")
        account.note(
            f"Values that were not detected count as not measured ({np.count_nonzero(points['side']):,})."
        )
    return points


def _refuse(points: pd.DataFrame, key: str, name: str, why: str) -> None:
    Faults(
        f"{name}, line {line}: a value of {series} lies {'below' if side < 0 else 'above'} a limit, {why} "
        f"used here. Give a number, such as the limit itself, or leave the cell empty."
        for line, series, side in points[["line", key, "side"]].itertuples(index=False)
    ).raise_any()
