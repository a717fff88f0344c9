"""Which motifs to try on which parents, in the published order."""

from collections.abc import Iterator

import numpy as np

from sbmlkit.analyses.expansion.method.motifs import DOUBLE, SECOND_SIGNS, SIGNS, STAGES, new_fits
from sbmlkit.analyses.expansion.method.pairs import pair_keys, unsupported_pairs
from sbmlkit.analyses.expansion.method.study import Study

MOST_PARTNERS = 24
# A parent that starts below this share of its peak is taken to be off before the stimulus.
_SILENT = 1e-4
_PUBLISHED_SCREEN_SLACK = 5.0
_SCREEN_CELLS = 4_000_000


def single_fits(pairs: np.ndarray, stage: int) -> np.ndarray:
    """Return, pair by pair, each single-input motif of `stage` that the pair's sign allows."""
    kinds = np.flatnonzero((stage == STAGES) & ~DOUBLE)
    repeated, motif = np.repeat(pairs, len(kinds)), np.tile(kinds, len(pairs))
    fits = new_fits(repeated["site"], motif, repeated["parent"])
    return fits[repeated["sign"] * SIGNS[motif] >= 0]


def starts_silent(curves: np.ndarray) -> np.ndarray:
    """Return whether each curve is practically zero at time 0."""
    return np.asarray(curves[:, 0] <= _SILENT * curves.max(axis=1))


def double_fits(singles: np.ndarray, twin: np.ndarray) -> np.ndarray:
    """Pair each site's best parent with the next best ones. Their single motifs set the double."""
    ranked = singles[np.lexsort((singles["cost"], singles["site"]))]
    ranked = ranked[first_of_each(pair_keys(twin[ranked["input1"]], ranked["site"]))]
    rank = rank_within(ranked["site"])
    chosen = np.flatnonzero((rank > 0) & (rank <= MOST_PARTNERS))
    kinds = np.flatnonzero(DOUBLE)
    other, motif = np.repeat(chosen, len(kinds)), np.tile(kinds, len(chosen))
    best, signs = other - rank[other], SIGNS[ranked["motif"]]
    first, second = np.where(signs[best] == SIGNS[motif], [best, other], [other, best])
    fits = new_fits(ranked["site"][best], motif, ranked["input1"][first], ranked["input1"][second])
    return fits[(signs[first] * SIGNS[motif] >= 0) & (signs[second] * SECOND_SIGNS[motif] >= 0)]


def published_screen(study: Study, sites: np.ndarray, parents: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the pairs whose unscaled curve lies near the site's fold changes, as published."""
    found = []
    for part, distance in _distances(study, sites, values[:, 1:]):
        rows, columns = np.nonzero(distance < study.threshold[part, None] + _PUBLISHED_SCREEN_SLACK)
        found.append(unsupported_pairs(parents[columns], part[rows]))
    return np.concatenate(found)


def nearest_parents(
    study: Study, sites: np.ndarray, parents: np.ndarray, values: np.ndarray, count: int
) -> np.ndarray:
    """Return for each site the `count` parents whose fold changes lie nearest to its own."""
    count = min(count, len(parents))
    found = []
    for part, distance in _distances(study, sites, values[:, 1:] / values[:, :1]):
        columns = np.sort(np.argpartition(distance, count - 1, axis=1)[:, :count], axis=1)
        found.append(unsupported_pairs(parents[columns].ravel(), np.repeat(part, count)))
    return np.concatenate(found)


def first_of_each(keys: np.ndarray) -> np.ndarray:
    """Return the position of the first occurrence of each key, in their order."""
    return np.sort(np.unique(keys, return_index=True)[1])


def rank_within(groups: np.ndarray) -> np.ndarray:
    """Return each item's position in its group. `groups` is sorted."""
    return np.asarray(np.arange(len(groups)) - np.searchsorted(groups, groups))


def _distances(
    study: Study, sites: np.ndarray, curves: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield some sites at a time, with the cost of every curve against each as it stands."""
    powers = np.hstack([curves**2, -2 * curves, np.ones_like(curves)]).T
    for part in np.array_split(sites, len(sites) * len(curves) // _SCREEN_CELLS + 1):
        precision, mean = study.weight[part] ** 2, study.mean[part]
        yield part, np.hstack([precision, precision * mean, precision * mean**2]) @ powers
