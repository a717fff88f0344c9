"""What is fitted: a point for each output and time, with its replicates, and for each limit at each knot."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.analyses.adapt.method.limits import Limit
from sbmlkit.analyses.adapt.method.outputs import Output
from sbmlkit.analyses.adapt.method.study import ConditionStudy
from sbmlkit.problem.expression import number, symbols
from sbmlkit.problem.problem import LOG_FACTORS, Problem

_POINT = ["group", "time", "formula", "own"]  # a censored row is a point of its own


class Points:
    """In the order of the conditions, and within each from the last time to the first.

    Attributes
    ----------
    rows
        The measurements and limits, sorted by their `point`.
    formula
        Of each point: which of its condition's outputs, and then limits, it is.
    exact
        Whether a point has a value. The others only have `lower` and `upper`.
    clusters, all_clusters
        Arrays (cluster, place) of the points that come from one sample: by condition and counted within it,
        and all together.
    """

    def __init__(
        self, studies: Sequence[ConditionStudy], limits: Sequence[Limit], knots: Sequence[np.ndarray]
    ) -> None:
        parts: list[dict[str, Any]] = []
        for group, (study, times) in enumerate(zip(studies, knots, strict=True)):
            own = [_rows_of(output, study.problem) for output in study.outputs]
            own += [_rows_at(limit, times) for limit in limits]
            parts += [rows | {"group": group, "formula": k} for k, rows in enumerate(own)]
        rows = pd.DataFrame(
            {
                key: np.concatenate([np.broadcast_to(p[key], len(p["time"])) for p in parts])
                for key in parts[0]
            }
        )
        rows["own"] = np.where(rows["lower"] == rows["upper"], -1, rows.index)
        rows = rows.sort_values(_POINT, ascending=[True, False, True, True], ignore_index=True)
        self.rows = rows.assign(point=(~rows.duplicated(_POINT)).cumsum() - 1)
        self.first_rows = np.flatnonzero(~rows.duplicated(_POINT))
        first = rows.iloc[self.first_rows].reset_index(drop=True)
        self.group, self.time, self.formula = (first[key].to_numpy() for key in ("group", "time", "formula"))
        self.lower, self.upper = first["lower"].to_numpy(), first["upper"].to_numpy()
        self.drawn, self.is_limit = first["drawn"].to_numpy(), first["is_limit"].to_numpy()
        self.log_factor = first["log_factor"].to_numpy()
        self.names: np.ndarray = first["name"].to_numpy(dtype=str)
        self.exact = self.lower == self.upper
        self.replicates = np.diff(self.first_rows, append=len(rows))
        # A number of the point's size: its mean, or the end of its interval.
        ends = np.where(np.isfinite(rows["upper"]), rows["upper"], rows["lower"])
        self.typical = np.add.reduceat(ends, self.first_rows) / self.replicates
        edges = np.searchsorted(self.group, np.arange(len(studies) + 1))
        self.spans = [slice(*edges[k : k + 2]) for k in range(len(studies))]
        self.clusters = [_clusters(first[span], (self.exact & self.drawn)[span]) for span in self.spans]
        self.all_clusters = [
            own + span.start for span, some in zip(self.spans, self.clusters, strict=True) for own in some
        ]

    def __len__(self) -> int:
        return len(self.time)


def identical_replicates(output: Output, problem: Problem) -> np.ndarray:
    """The rows that only repeat a point's one value. They would make an estimated noise level vanish."""
    rows = output.rows
    if not set(symbols(rows["noise"])) & set(problem.estimated):
        return np.zeros(len(rows), dtype=bool)
    alike = rows.groupby("time")["upper"].transform("nunique") == 1
    return (alike & rows.duplicated("time") & (rows["lower"] == rows["upper"])).to_numpy()


def _rows_of(output: Output, problem: Problem) -> dict[str, Any]:
    rows, series = output.rows[~identical_replicates(output, problem)], output.series
    alone = ~rows.duplicated("time", keep=False).to_numpy()
    return {
        **{key: rows[key].to_numpy() for key in ("time", "lower", "upper", "noise")},
        "samples": np.where(alone, output.group_size, 1.0),
        "name": series.name,
        "sample": series.sample,
        "log_factor": LOG_FACTORS[output.observable.transformation],
        "laplace": output.observable.distribution == "laplace",
        "drawn": ~np.isin(rows["time"], series.times[~series.drawn]),
        "is_limit": False,
    }


def _rows_at(limit: Limit, times: np.ndarray) -> dict[str, Any]:
    labels = {"name": limit.text, "sample": "", "laplace": False, "drawn": True, "is_limit": True}
    ends = {"lower": -np.inf, "upper": 0.0, "noise": np.array(number(limit.softness))}
    return {"time": times, "samples": 1.0, "log_factor": 0.0, **labels, **ends}


def _clusters(points: pd.DataFrame, usable: np.ndarray) -> list[np.ndarray]:
    found = [
        np.flatnonzero(usable)[own] for own in points[usable].groupby(["sample", "time"]).indices.values()
    ]
    return [np.array([own for own in found if len(own) == size]) for size in {*map(len, found)} - {1}]
