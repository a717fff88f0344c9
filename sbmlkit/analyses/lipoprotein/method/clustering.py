"""Estimate cluster labels from the forward model, and compare labellings."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from sbmlkit.analyses.lipoprotein.method.composition import Membership, log_evidence, profiles
from sbmlkit.analyses.lipoprotein.method.label_moves import approximate_sweep
from sbmlkit.analyses.lipoprotein.method.mode import climb
from sbmlkit.analyses.lipoprotein.method.model import Cells, Parameters, rough_parameters
from sbmlkit.analyses.lipoprotein.method.whitening import linearise

_STARTS, _SWEEPS_PER_START, _FINAL_SWEEPS = 8, 20, 60


class Grouping(NamedTuple):
    """What to look for: a number of clusters, each of at least `min_size` lipids."""

    clusters: int
    min_size: int
    by_composition: bool = True  # whether the fractions inform the labels, or serum alone

    def members(self, cells: Cells, labels: np.ndarray) -> Membership:
        """Return the clusters that `labels` make, ready for lipids to move between them."""
        features = profiles(cells)[:, : None if self.by_composition else 0]
        return Membership.of(labels, self.clusters, self.min_size, features)


class LabelWalk(NamedTuple):
    """A run of the approximate label sampler."""

    labels: np.ndarray  # sweep, lipid
    parameters: Parameters
    score: float  # approximate log evidence of its last labellings


def search(cells: Cells, grouping: Grouping, rng: np.random.Generator) -> LabelWalk:
    """Walk from several random labellings, and return the walk that ends best."""
    balanced = np.arange(cells.serum.shape[1]) % grouping.clusters
    rough = rough_parameters(cells, grouping.clusters)
    walks = [
        _walk(cells, grouping, rng.permutation(balanced), rough, _SWEEPS_PER_START, rng)
        for _ in range(_STARTS)
    ]
    return max(walks, key=lambda walk: walk.score)


def estimate_labels(
    cells: Cells, grouping: Grouping, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return each lipid's most frequent cluster, numbered by size, and how often it lies there."""
    best = search(cells, grouping, rng)
    walk = _walk(cells, grouping, best.labels[-1], best.parameters, _FINAL_SWEEPS, rng)
    shares = membership(walk.labels[_FINAL_SWEEPS // 4 :], grouping.clusters)
    return numbered_by_size(shares.argmax(axis=1)), shares.max(axis=1)


def numbered_by_size(labels: np.ndarray) -> np.ndarray:
    """Renumber clusters from 0, the largest first."""
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]


def _walk(
    cells: Cells,
    grouping: Grouping,
    labels: np.ndarray,
    parameters: Parameters,
    sweeps: int,
    rng: np.random.Generator,
) -> LabelWalk:
    """Alternate drawing the labels with fitting the parameters (stochastic EM)."""
    members = grouping.members(cells, labels)
    visited, scores = [], []
    for _ in range(sweeps):
        linear = linearise(cells, parameters)
        parameters = parameters._replace(b=parameters.b.copy())
        approximate_sweep(linear, parameters, members, rng.gumbel(size=(len(labels), grouping.clusters)))
        mode = climb(cells, members.labels, linear, parameters, steps=4)
        parameters = mode.parameters
        visited.append(members.labels.copy())
        scores.append(mode.log_density + log_evidence(members))
    return LabelWalk(np.array(visited), parameters, float(np.mean(scores[-3:])))


def membership(labels: np.ndarray, clusters: int) -> np.ndarray:
    """Return the share of the labellings (rows) that put each lipid in each cluster."""
    return np.stack([(labels == g).mean(axis=0) for g in range(clusters)], axis=-1)


def _crosstab(first: np.ndarray, second: np.ndarray, size: int) -> np.ndarray:
    return np.bincount(first.astype(int) * size + second, minlength=size * size).reshape(size, size)


def match(reference: np.ndarray, labels: np.ndarray, clusters: int) -> np.ndarray:
    """Return, for each cluster of `reference`, the cluster of `labels` that stands for it."""
    return linear_sum_assignment(_crosstab(reference, labels, clusters), maximize=True)[1]


def adjusted_rand_index(first: np.ndarray, second: np.ndarray) -> float:
    """Return the agreement of two labellings: 1 if they are the same, 0 on average by chance."""
    table = _crosstab(first, second, max(first.max(), second.max()) + 1)
    both, rows, columns, pairs = (
        float(np.sum(n * (n - 1) / 2)) for n in (table, table.sum(1), table.sum(0), table.sum())
    )
    if both == rows == columns:
        return 1.0
    chance = rows * columns / pairs
    return (both - chance) / ((rows + columns) / 2 - chance)
