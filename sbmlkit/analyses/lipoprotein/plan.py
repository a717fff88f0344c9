"""What a lipoprotein fit will do: its clusters and its held-out subjects, checked before it starts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from sbmlkit.analyses.lipoprotein.lipid_classes import OTHER, SMALLEST_CLASS, clusters_by_class, lipid_class
from sbmlkit.analyses.lipoprotein.lipidomics import Lipidomics
from sbmlkit.analyses.lipoprotein.lipids import in_natural_order, read_clusters
from sbmlkit.analyses.lipoprotein.method.clustering import Grouping
from sbmlkit.analyses.lipoprotein.method.sampling import MOST_NUMBERS, Labelling
from sbmlkit.errors import Faults, did_you_mean, first_few, require
from sbmlkit.estimation.sampler import Effort
from sbmlkit.tables.table import TableSource

Clusters: TypeAlias = TableSource | Mapping[str, object]

_SOURCES = ("auto", "class", "estimate", "joint")


@dataclass(frozen=True)
class ClusterPlan:
    """Where the clusters come from."""

    source: str  # "table", "class", "estimate" or "joint"
    names: list[str]
    labelling: Labelling
    notes: Sequence[str] = ()
    reading: Sequence[str] = ()  # how the table was read


def plan_clusters(
    data: Lipidomics, clusters: Clusters, count: int, min_size: int | None, composition: bool
) -> ClusterPlan:
    source = clusters if isinstance(clusters, str) and clusters in _SOURCES else "table"
    unread = [lipid for lipid in data.lipids if lipid_class(lipid) is None]
    if source == "auto":
        source = "class" if 2 * len(unread) < len(data.lipids) else "estimate"
    if source in ("estimate", "joint"):
        min_size = min_size or max(SMALLEST_CLASS, len(data.lipids) // (4 * count))
        require(
            count * min_size <= len(data.lipids),
            f"{count} clusters of at least {min_size} lipids need more than the {len(data.lipids)} lipids "
            "here. Lower --n-clusters or --min-cluster-size, or give --clusters a table.",
        )
        return ClusterPlan(source, [str(g + 1) for g in range(count)], Grouping(count, min_size, composition))
    notes, reading = [], []
    if source == "class":
        require(
            len(unread) < len(data.lipids),
            f"No lipid name has a class, as TG(52:2) and PC 34:1 do; the first is {data.lipids[0]!r}. "
            "Give --clusters a table, or estimate.",
        )
        given = clusters_by_class(data.lipids)
        if pooled := [lipid for lipid, name in zip(data.lipids, given, strict=True) if name == OTHER]:
            notes.append(
                f"Lipids with no readable class, or a very small one, form the cluster {OTHER!r}: "
                f"{first_few(pooled)}."
            )
    else:
        read = read_clusters(clusters, data.lipids)
        given, reading = read.tolist(), read.attrs["reading"]
    names = in_natural_order(given)
    return ClusterPlan(source, names, pd.Index(names).get_indexer(given), notes, reading)


def check_size(data: Lipidomics, plan: ClusterPlan, effort: Effort) -> None:
    subjects, lipids, fractions = data.amounts.shape
    numbers = len(plan.names) * subjects * fractions * max(lipids, effort.chains * effort.draws)
    require(
        numbers <= MOST_NUMBERS,
        f"{len(plan.names)} clusters, {subjects} subjects and {fractions} fractions need {numbers:,} "
        f"numbers; the limit is {MOST_NUMBERS:,}. Use fewer clusters or draws.",
    )


def plan_folds(subjects: list[str], folds: int, hold_out: list[str]) -> list[np.ndarray]:
    if not hold_out:
        require(folds == 0 or folds >= 2, f"folds must be 0, or at least 2; got {folds}.")
        # Interleaved, so that subjects numbered by study group are spread over the folds.
        return [np.arange(first, len(subjects), folds) for first in range(min(folds, len(subjects)))]
    Faults(
        f"There is no subject {name!r} to hold out.{did_you_mean(name, subjects)}"
        for name in hold_out
        if name not in subjects
    ).raise_any()
    require(len(set(hold_out)) < len(subjects), "Holding out every subject leaves none to fit.")
    return [np.flatnonzero(np.isin(subjects, hold_out))]
