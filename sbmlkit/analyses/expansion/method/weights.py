"""How probable each parent of a site is: before its data are seen, and after."""

from dataclasses import dataclass

import numpy as np

from sbmlkit.analyses.expansion.method.kinetics.motifs import DOUBLE, SECOND_SIGNS, SIGNS, SIZES
from sbmlkit.analyses.expansion.method.pairs import pair_keys

# A parent on offer to a site. `named` is its odds from the prior, which may give a `sign`, and `unnamed` its
# share of the curves that any site may follow; such a curve `stands_for` that many like it.
OFFER = np.dtype(
    [
        *((name, np.int64) for name in ("parent", "site", "sign")),
        *((name, np.float64) for name in ("named", "unnamed", "stands_for")),
    ]
)
# The odds of a parent that is no kinase or phosphatase, where the prior tells which are.
NON_ENZYME_ODDS = 0.05
# A parent's curve is itself fitted to noisy data, so the evidence counts for this much less.
TEMPERATURE = 1.3
# The share of sites whose parent the prior names: where it starts, and how far the data may move it.
_NAMED_SHARE, _NAMED_RANGE = 0.9, (0.1, 0.99)
# The exported model chooses as if it were at least this, so that a known edge goes before a mere likeness.
_PREFERRED_SHARE = 0.6
_MOTIF_SHARES = np.where(DOUBLE, 0.02, np.where(SIZES == 2, 0.4, 0.035))
_BYPASS_SHARE = 0.5
# The starting shares count for as much as this many sites.
_PRIOR_SITES = 20.0
_ITERATIONS = 6


@dataclass(frozen=True, eq=False)
class ParentWeights:
    """For each candidate: its probability before (`prior`) and after the data (`weight`), whether the prior
    names each of its two parents, how many candidates like it it `stands_for`, and its `claim` to a place in
    the exported model."""

    prior: np.ndarray
    weight: np.ndarray
    named: np.ndarray
    stands_for: np.ndarray
    claim: np.ndarray


def weigh(
    candidates: np.ndarray, offers: np.ndarray, protein: np.ndarray, teaches: np.ndarray | None = None
) -> ParentWeights:
    """Return the posterior probabilities of each site's `candidates`, whose parents are among its `offers`.

    Three things are learnt from the sites that `teaches` marks, by expectation-maximisation: how common each
    motif is, how often the prior names the parent, and which site of a `protein` tracks its activity.
    """
    site, motif, nodes = candidates["site"], candidates["motif"], len(protein)
    iterations, teaches = (1, np.zeros(nodes, bool)) if teaches is None else (_ITERATIONS, teaches)
    offer_keys = pair_keys(offers["parent"], offers["site"])
    keys = pair_keys(np.stack([candidates["input1"], candidates["input2"]]), site)
    offer = np.searchsorted(offer_keys, keys).clip(max=len(offers) - 1)
    offered = offer_keys[offer] == keys
    signs = np.stack([SIGNS[motif], SECOND_SIGNS[motif]])
    named = offered & (offers["named"][offer] > 0) & (offers["sign"][offer] * signs >= 0)
    unoffered = np.where(DOUBLE[motif], _BYPASS_SHARE, 1.0)
    edge = np.unique(pair_keys(protein[offers["parent"]], offers["site"]), return_inverse=True)[1]
    has_named = teaches & (np.bincount(offers["site"], offers["named"], nodes) > 0)

    motif_shares, named_share = _MOTIF_SHARES, _NAMED_SHARE
    chosen: np.ndarray = np.zeros(len(offers))
    likelihood = relative_likelihood(candidates["evidence"], site)
    for _ in range(iterations):
        # A site has no say in how its own parents are rated.
        activity = (1 + np.bincount(offers["parent"], chosen, nodes)[offers["parent"]] - chosen) * (
            offers["named"] > 0
        )
        odds = offers["named"] * activity / np.maximum(np.bincount(edge, activity), 1)[edge]
        odds /= np.maximum(np.bincount(offers["site"], odds, nodes), 1)[offers["site"]]
        through_prior = named * named_share * odds[offer]
        parent = np.where(offered, through_prior + (1 - named_share) * offers["unnamed"][offer], unoffered)
        prior = motif_shares[motif] * parent[0] * parent[1]
        weight = normalised(prior * likelihood, site)

        counted = weight * teaches[site]
        by_prior = counted * np.divide(through_prior, parent, out=np.zeros_like(parent), where=parent > 0)
        chosen = np.bincount(offer.ravel(), by_prior.ravel(), len(offers))
        motif_shares = np.bincount(motif, counted, len(SIZES)) + _PRIOR_SITES * _MOTIF_SHARES
        motif_shares /= motif_shares.sum()
        named_sites = by_prior.max(axis=0).sum() + _PRIOR_SITES * _NAMED_SHARE
        named_share = np.clip(named_sites / (has_named.sum() + _PRIOR_SITES), *_NAMED_RANGE)
    stands_for = np.where(offered & ~named, offers["stands_for"][offer], 1.0).prod(axis=0)
    preference = max(_PREFERRED_SHARE / (1 - _PREFERRED_SHARE) * (1 - named_share) / named_share, 1.0)
    claim = weight / stands_for * preference ** named.sum(axis=0)
    return ParentWeights(prior, weight, named.T, stands_for, claim)


def relative_likelihood(evidence: np.ndarray, site: np.ndarray) -> np.ndarray:
    """Return each candidate's likelihood over that of its site's best."""
    best = np.full(site.max(initial=0) + 1, np.inf)
    np.minimum.at(best, site, evidence)
    return np.asarray(np.exp((best[site] - evidence) / (2 * TEMPERATURE)))


def normalised(weights: np.ndarray, site: np.ndarray) -> np.ndarray:
    return np.asarray(weights / np.maximum(np.bincount(site, weights), np.finfo(float).tiny)[site])


def parent_sets(candidates: np.ndarray, rank: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Group the motifs that have one site and the same parents.

    Returns the position of each group's candidate of the highest `rank`, and each candidate's group.
    """
    first, second = np.sort([candidates["input1"], candidates["input2"]], axis=0)
    order = np.argsort(-rank, kind="stable")
    keys = (candidates["site"] << 40) + ((first + 1) << 20) + second
    _, best, inverse = np.unique(keys[order], return_index=True, return_inverse=True)
    group = np.empty(len(order), int)
    group[order] = inverse
    return order[best], group
