"""Measurements that are only known to lie below, above or between limits: pyPESTO's columns, or `<0.4`."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from sbmlkit.errors import did_you_mean
from sbmlkit.problem.petab.columns import is_blank
from sbmlkit.tables.cells import censoring
from sbmlkit.tables.grids import simplify
from sbmlkit.tables.table import Table

_ENDS = {"leftcensored": ("upper",), "rightcensored": ("lower",), "intervalcensored": ("lower", "upper")}
_PLAIN = ("quantitative", "relative")
_NOT_MODELLED = ("ordinal", "semiquantitative")
_KINDS = "left-censored", "right-censored", "interval-censored"


def measured_values(table: Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's value, and the two ends of its interval. A censored row has no value, and others no ends."""
    texts, kinds = table.text("measurement", optional=True), _column(table, "measurementType")
    bounds = _column(table, "censoringBounds")
    marked = [text for text in pd.unique(texts) if censoring(text)]
    special = np.flatnonzero(pd.Series(texts).isin(marked) | (kinds != "") | (bounds != ""))
    if not len(special):
        none = np.full(len(table), np.nan)
        return table.numbers("measurement", optional=True), none, none
    ends = {side: np.full(len(table), "", dtype=object) for side in ("lower", "upper")}
    refused: set[str] = set()
    for row in special:
        found = _ends(texts[row], kinds[row], bounds[row])
        if isinstance(found, str) and found not in refused:
            refused.add(found)
            table.fault(table.lines[row], found)
        if found:
            texts[row] = ""  # a placeholder
        for side, text in found.items() if isinstance(found, dict) else ():
            ends[side][row] = text
    # As columns of the table, the limits follow its decimal mark.
    limits = {f"the {side} limit": cells for side, cells in ends.items()}
    whole = replace(table, cells=table.cells.assign(measurement=texts, **limits))
    values = whole.numbers("measurement", optional=True)
    lower, upper = (whole.numbers(name, optional=True, infinite=True) for name in limits)
    censored = (ends["lower"] != "") | (ends["upper"] != "")
    lower[censored & (ends["lower"] == "")], upper[censored & (ends["upper"] == "")] = -math.inf, math.inf
    for row in np.flatnonzero(censored & ~((lower < upper) & (np.isfinite(lower) | np.isfinite(upper)))):
        table.fault(table.lines[row], "a censored measurement needs a finite limit, and the lower one first.")
    return values, lower, upper


def _column(table: Table, name: str) -> np.ndarray:
    codes, cells = pd.factorize(table.text(name, optional=True))
    return np.array(["" if is_blank(cell) else cell for cell in cells], dtype=object)[codes]


def _ends(text: str, kind: str, bounds: str) -> dict[str, str] | str:
    """The text of each end of the interval, none for an ordinary value, or what is wrong."""
    simple = simplify(kind).replace("-", "")
    if simple in _ENDS and bounds:
        items = [item.strip() for item in bounds.split(";")]
        if len(items) == len(_ENDS[simple]) and all(items):
            return dict(zip(_ENDS[simple], items, strict=True))
        wanted = "one number" if len(_ENDS[simple]) == 1 else "two numbers, as in '1;2'"
        return f"censoringBounds of a {kind} measurement must be {wanted}; got {bounds!r}."
    if simple in _NOT_MODELLED:
        return (
            f"{kind} measurements are not modelled, and their values would be fitted as numbers. Remove "
            "these rows, or give each as interval-censored, with censoringBounds."
        )
    if simple and simple not in (*_ENDS, *_PLAIN):
        return f"measurementType {kind!r} is none of {', '.join(_KINDS)}.{did_you_mean(kind, _KINDS)}"
    if bounds:
        return f"censoringBounds need a measurementType: {', '.join(_KINDS)}."
    side, limit = censoring(text) or (0, "")
    if side and not limit:
        return f"measurement {text!r} does not say what the limit is. Give its value, as in '<0.4'."
    found = {"upper" if side < 0 else "lower": limit} if side else {}
    if simple in _ENDS and tuple(found) != _ENDS[simple]:
        return f"a {kind} measurement needs censoringBounds."
    return found
