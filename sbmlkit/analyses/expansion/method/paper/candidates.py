"""Which motifs to try on which parents, in the published order."""

import numpy as np

from sbmlkit.analyses.expansion.method.kinetics.motifs import DOUBLE, SECOND_SIGNS, SIGNS, STAGES, new_fits
from sbmlkit.analyses.expansion.method.pairs import first_of_each, pair_keys, rank_within, unsupported_pairs
from sbmlkit.analyses.expansion.method.paper.data import LinearData

MOST_PARTNERS = 24
_PUBLISHED_SCREEN_SLACK = 5.0
_SCREEN_CELLS = 4_000_000


def single_fits(pairs: np.ndarray, stage: int) -> np.ndarray:
    """Return, pair by pair, each single-input motif of `stage`."""
    kinds = np.flatnonzero((stage == STAGES) & ~DOUBLE)
    repeated, motif = np.repeat(pairs, len(kinds)), np.tile(kinds, len(pairs))
    return new_fits(repeated["site"], motif, repeated["parent"])


def double_fits(singles: np.ndarray) -> np.ndarray:
    """Pair each site's best parent with the next best ones. Their single motifs set the double."""
    ranked = singles[np.lexsort((singles["cost"], singles["site"]))]
    ranked = ranked[first_of_each(pair_keys(ranked["input1"], ranked["site"]))]
    rank = rank_within(ranked["site"])
    chosen = np.flatnonzero((rank > 0) & (rank <= MOST_PARTNERS))
    kinds = np.flatnonzero(DOUBLE)
    other, motif = np.repeat(chosen, len(kinds)), np.tile(kinds, len(chosen))
    best, signs = other - rank[other], SIGNS[ranked["motif"]]
    first, second = np.where(signs[best] == SIGNS[motif], [best, other], [other, best])
    fits = new_fits(ranked["site"][best], motif, ranked["input1"][first], ranked["input1"][second])
    return fits[(signs[first] * SIGNS[motif] >= 0) & (signs[second] * SECOND_SIGNS[motif] >= 0)]


def published_screen(
    data: LinearData, sites: np.ndarray, parents: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """Return the pairs whose unscaled curve lies near the site's fold changes, as published."""
    found, curves = [], values[:, 1:]
    powers = np.hstack([curves**2, -2 * curves, np.ones_like(curves)]).T
    for part in np.array_split(sites, len(sites) * len(curves) // _SCREEN_CELLS + 1):
        precision, mean = data.weight[part] ** 2, data.mean[part]
        cost = np.hstack([precision, precision * mean, precision * mean**2]) @ powers
        rows, columns = np.nonzero(cost < data.threshold[part, None] + _PUBLISHED_SCREEN_SLACK)
        found.append(unsupported_pairs(parents[columns], part[rows]))
    return np.concatenate(found)
