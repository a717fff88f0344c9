"""From the members' courses to tables of bands and contrasts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.estimation.batches import Spool
from sbmlkit.estimation.contrasts import band, contrast
from sbmlkit.estimation.quantities import Quantities
from sbmlkit.estimation.stacking import stacked
from sbmlkit.problem.changes import UNCHANGED

MOST_COMPARED = 10  # with more scenarios or conditions, each is only compared with the first
_MOST_TELLING = 30  # quantities by which the central member is chosen

PREDICTIONS = ["id", "condition", "scenario", "time", "median", "lower", "upper", "members"]
CONTRASTS = ["id", "time", "a", "b", "median", "lower", "upper", "probability", "condition", "scenario"]
CONTRASTS += ["difference", "difference_lower", "difference_upper"]


@dataclass(frozen=True)
class Followed:
    """What the spool holds for a condition."""

    ids: Sequence[str]
    times: np.ndarray

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.ids)}


def summarise(
    spool: Spool,
    followed: Mapping[str, Followed],
    scenarios: Sequence[str],
    unaffected: Mapping[tuple[str, ...], np.ndarray],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Scenarios are contrasted within a `condition`, and conditions within a `scenario`.

    What is `unaffected` in a scenario takes its unchanged values, or integration errors would be a contrast.
    """
    predictions: list[dict[str, Any]] = []
    contrasts: list[dict[str, Any]] = []
    for name in dict.fromkeys(name for own in followed.values() for name in own.ids):
        conditions = [condition for condition, own in followed.items() if name in own.index]
        values = {
            (condition, scenario): spool.read((condition, scenario), followed[condition].index[name])
            for condition in conditions
            for scenario in scenarios
        }
        for (condition, scenario), members in values.items():
            if scenario != UNCHANGED and unaffected[condition, scenario][followed[condition].index[name]]:
                unchanged = values[condition, UNCHANGED]
                np.copyto(members, unchanged, where=~(np.isnan(members) | np.isnan(unchanged)))
            labels = {
                "id": name,
                "condition": condition,
                "scenario": scenario,
                "time": followed[condition].times,
            }
            predictions.append(
                labels | band(members)._asdict() | {"members": (~np.isnan(members)).sum(axis=1)}
            )
        for b, a in _pairs(scenarios):
            for condition in conditions:
                labels = {
                    "id": name,
                    "time": followed[condition].times,
                    "a": a,
                    "b": b,
                    "condition": condition,
                }
                contrasts.append(
                    labels | {"scenario": ""} | _columns(values[condition, a], values[condition, b])
                )
        for b, a in _pairs(conditions):
            times, in_a, in_b = np.intersect1d(followed[a].times, followed[b].times, return_indices=True)
            for scenario in scenarios:
                labels = {"id": name, "time": times, "a": a, "b": b, "condition": "", "scenario": scenario}
                contrasts.append(labels | _columns(values[a, scenario][in_a], values[b, scenario][in_b]))
    return stacked(predictions, PREDICTIONS), stacked(contrasts, CONTRASTS)


def central_rows(spool: Spool, followed: Mapping[str, Followed], scenarios: Sequence[str]) -> dict[str, int]:
    """In each condition, the member that lies nearest to the medians, among those that fail least."""
    rows = {}
    for condition, own in followed.items():
        failed = (np.array([spool.failures[condition, scenario] for scenario in scenarios]) != "").sum(axis=0)
        distance = np.zeros(len(failed))
        for position in range(min(len(own.ids), _MOST_TELLING)):
            values = spool.read((condition, scenarios[0]), position)[:: max(len(own.times) // 10, 1)]
            median, lower, upper = (part[:, None] for part in band(values))
            with np.errstate(all="ignore"):
                distance += np.nan_to_num(((values - median) / (upper - lower)) ** 2, posinf=0).sum(axis=0)
        rows[condition] = int(np.lexsort((distance, failed))[0])
    return rows


def measured_points(catalogues: Mapping[str, Quantities]) -> pd.DataFrame:
    """The mean of the fitted measurements at each time, to draw beside the bands."""
    parts = []
    for condition, own in catalogues.items():
        for name in own.of_kind("output"):
            times, means = own.measured(name)
            parts.append({"id": name, "condition": condition, "time": times, "mean": means})
    return stacked(parts, ["id", "condition", "time", "mean"])


def _pairs(names: Sequence[str]) -> list[tuple[str, str]]:
    return list(combinations(names, 2)) if len(names) <= MOST_COMPARED else [(names[0], n) for n in names[1:]]


def _columns(a: np.ndarray, b: np.ndarray) -> dict[str, np.ndarray]:
    ratio, difference, probability = contrast(a, b)
    return {
        **ratio._asdict(),
        "probability": probability,
        **dict(zip(CONTRASTS[-3:], difference, strict=True)),
    }
