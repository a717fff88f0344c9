"""The tables of `bounds`, on linear scale."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.analyses.bounds.method.intervals import Intervals
from sbmlkit.estimation.constrained.walk import SIDES
from sbmlkit.estimation.space import Space

_TO_LINEAR: dict[str, Callable[[float], float]] = {"lin": float, "log": math.exp, "log10": lambda x: 10.0**x}
_COLUMNS = [
    *("id", "lower", "best", "upper"),
    *(f"{side}_{part}" for part in ("open", "reached", "stopped_by", "note") for side in SIDES),
    *("kind", "scale", "observable", "condition", "time", "unit", "name"),
]


def bounds_tables(
    intervals: Intervals, space: Space, parameters: pd.DataFrame, predicted: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """The quantities of `intervals` are the rows of `parameters`, then the rows of `predicted`."""
    scales = {parameter.id: parameter.scale for parameter in space.parameters}
    blank = {"observable": "", "condition": "", "time": np.nan}
    labels: list[dict[Any, Any]] = [
        *(
            {**label, "kind": "parameter", "scale": scales[label["id"]], **blank}
            for label in parameters.to_dict("records")
        ),
        *(
            {**label, "name": label["id"], "kind": "prediction", "scale": "lin"}
            for label in predicted.to_dict("records")
        ),
    ]
    rows, profiles = [], []
    for quantity, label in enumerate(labels):
        linear, best = _TO_LINEAR[label["scale"]], intervals.ends.values[quantity]
        row = {**label, "best": linear(best)}
        for side, sign in SIDES.items():
            end = intervals.ends.furthest[quantity, sign]
            # Integration error can put an end a hair inside a value that cannot move.
            reached = linear(sign * min(sign * end.value, sign * best))
            row |= {
                side: -sign * np.inf if end.is_open else reached,
                f"{side}_open": end.is_open,
                f"{side}_reached": reached,
                f"{side}_stopped_by": end.stopped_by,
                f"{side}_note": end.note(space.ids),
            }
            profiles += [
                (label["id"], side, number, linear(value), cost - 2 * intervals.best.value)
                for number, found in enumerate(intervals.ends.searches[quantity, sign])
                for value, cost in sorted(zip(found.values, found.costs, strict=True))
            ]
        rows.append(row)
    return {
        "bounds": pd.DataFrame(rows, columns=_COLUMNS),
        "profiles": pd.DataFrame(profiles, columns=["id", "side", "search", "value", "rise"]),
    }
