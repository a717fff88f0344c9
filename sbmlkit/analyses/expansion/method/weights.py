"""How probable each parent of a site is: before its data are seen, and after.

A parent comes to a site in one of two ways: the prior names it, or it is of a class of curves that any site
may follow (see `offers.py`).
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

from sbmlkit.analyses.expansion.method.candidates import keys_of
from sbmlkit.analyses.expansion.method.kinetics.motifs import DOUBLE, SECOND_SIGNS, SIGNS, SIZES
from sbmlkit.analyses.expansion.method.pairs import pair_keys

# A parent on offer to a site. `named` is its odds from the prior, which may give a `sign`. `unnamed` is its
# part of the share of its `class`, in which it `stands_for` that many curves.
OFFER = np.dtype(
    [
        *((name, np.int64) for name in ("parent", "site", "sign", "class")),
        *((name, np.float64) for name in ("named", "unnamed", "stands_for")),
    ]
)
NO_CLASS = -1
# A parent's curve is itself fitted to noisy data, so the evidence counts for this much less.
TEMPERATURE = 1.3
# The share of sites whose parent the prior names: where it starts, how many sites that guess is worth, and
# how far the data may move it.
_NAMED_SHARE, _NAMED_SITES, _NAMED_RANGE = 0.9, 5.0, (0.01, 0.99)
# The exported model chooses as if it were at least this, so that a known edge goes before a mere likeness.
_PREFERRED_SHARE = 0.6
_MOTIF_SHARES = np.where(DOUBLE, 0.02, np.where(SIZES == 2, 0.4, 0.035))
_BYPASS_SHARE = 0.5
# The starting shares of the motifs and of the classes count for as much as this many sites.
_PRIOR_SITES = 20.0
_ITERATIONS = 6
_TINY = np.finfo(float).tiny


@dataclass(frozen=True, eq=False)
class ParentWeights:
    """By candidate, but for the last.

    Attributes
    ----------
    prior, weight
        Its probability before and after the data.
    named
        Whether the prior names each of its two parents.
    own_part
        The share of the weight that is its very parents', and not that of the curves that they stand for.
    claim
        To a place in the exported model.
    named_share
        How often the prior names a site's parent, where it names any.
    """

    prior: np.ndarray
    weight: np.ndarray
    named: np.ndarray
    own_part: np.ndarray
    claim: np.ndarray
    named_share: float


class _Links:
    """Each candidate's first parent, then the second of those that have two, among the offers."""

    def __init__(self, candidates: np.ndarray, offers: np.ndarray) -> None:
        self.count, self.doubles = len(candidates), np.flatnonzero(DOUBLE[candidates["motif"]])
        doubles = candidates[self.doubles]
        self.candidate = np.append(np.arange(self.count), self.doubles)
        self.site = candidates["site"][self.candidate]
        keys = pair_keys(np.append(candidates["input1"], doubles["input2"]), self.site)
        offer_keys = pair_keys(offers["parent"], offers["site"])
        self.offer = np.searchsorted(offer_keys, keys).clip(max=len(offers) - 1)
        # A bypass is not on offer.
        self.offered = offer_keys[self.offer] == keys
        signs = np.append(SIGNS[candidates["motif"]], SECOND_SIGNS[doubles["motif"]])
        self.named = (
            self.offered & (offers["named"][self.offer] > 0) & (offers["sign"][self.offer] * signs >= 0)
        )

    def product(self, values: np.ndarray) -> np.ndarray:
        """Multiply the values of each candidate's links."""
        product = values[: self.count].copy()
        product[self.doubles] *= values[self.count :]
        return product


def weigh(
    candidates: np.ndarray, offers: np.ndarray, protein: np.ndarray, teaches: np.ndarray | None = None
) -> ParentWeights:
    """Return the posterior probabilities of each site's `candidates`, whose parents are among its `offers`.

    Four things are learnt from the sites that `teaches` marks, by expectation-maximisation: how common each
    motif is, and each class of curves; how often the prior names the parent; and which site of a `protein`
    tracks its activity.
    """
    site, motif, nodes = candidates["site"].copy(), candidates["motif"].copy(), len(protein)
    links, likelihood = _Links(candidates, offers), relative_likelihood(candidates["evidence"], site)
    unoffered = ~links.offered * np.where(DOUBLE[motif], _BYPASS_SHARE, 1.0)[links.candidate]
    edge = np.unique(pair_keys(protein[offers["parent"]], offers["site"]), return_inverse=True)[1]

    motif_shares, named_share = _MOTIF_SHARES, _NAMED_SHARE
    chosen_by_name: np.ndarray = np.zeros(len(offers))
    chosen_by_class: np.ndarray = np.zeros(len(offers))
    for iteration in range(_ITERATIONS):
        odds = _named_odds(offers, edge, chosen_by_name, nodes)
        # Where the prior names only unlikely parents, it leaves the rest of its share to the classes.
        reach = np.bincount(offers["site"], odds, nodes)
        by_name = links.named * odds[links.offer]
        by_class = links.offered * _class_odds(offers, chosen_by_class, nodes)[links.offer]
        through_prior = named_share * by_name
        by_likeness = (1 - named_share * reach)[links.site] * by_class
        parent = np.maximum(through_prior + by_likeness + unoffered, _TINY)
        prior = motif_shares[motif] * links.product(parent)
        weight = normalised(prior * likelihood, site)
        if teaches is None or iteration == _ITERATIONS - 1:
            break

        counted = weight * teaches[site]
        per_odds = counted[links.candidate] / parent
        chosen_by_name = np.bincount(links.offer, per_odds * through_prior, len(offers))
        chosen_by_class = np.bincount(links.offer, per_odds * by_likeness, len(offers))
        motif_shares = np.bincount(motif, counted, len(SIZES)) + _PRIOR_SITES * _MOTIF_SHARES
        motif_shares /= motif_shares.sum()
        if_named, if_not = (np.bincount(links.site, per_odds * part, nodes) for part in (by_name, by_class))
        named_share = _likeliest_share(if_named, if_not, reach)

    itself = by_likeness / offers["stands_for"][links.offer] + unoffered
    preference = max(_PREFERRED_SHARE / (1 - _PREFERRED_SHARE) * (1 - named_share) / named_share, 1.0)
    named = np.zeros((len(candidates), 2), bool)
    named[:, 0], named[links.doubles, 1] = np.split(links.named, [len(candidates)])
    own_part = links.product((through_prior + itself) / parent)
    claim = weight * links.product((preference * through_prior + itself) / parent)
    return ParentWeights(prior, weight, named, own_part, claim, named_share)


def _named_odds(offers: np.ndarray, edge: np.ndarray, chosen: np.ndarray, nodes: int) -> np.ndarray:
    """The odds of a gene's `edge`, shared among its sites by how often other sites have `chosen` each."""
    others = np.bincount(offers["parent"], chosen, nodes)[offers["parent"]] - chosen
    activity = (1 + others) * (offers["named"] > 0)
    odds = offers["named"] * activity / np.maximum(np.bincount(edge, activity), 1)[edge]
    return np.asarray(odds / np.maximum(np.bincount(offers["site"], odds, nodes), 1)[offers["site"]])


def _class_odds(offers: np.ndarray, chosen: np.ndarray, nodes: int) -> np.ndarray:
    """The classes' shares, moved toward how often other sites have `chosen` each."""
    site, own, start = offers["site"], offers["class"] - NO_CLASS, offers["unnamed"]
    group = site * (own.max(initial=0) + 1) + own
    others = np.bincount(own, chosen)[own] - np.bincount(group, chosen)[group]
    odds = start * (_PRIOR_SITES + others / np.maximum(np.bincount(group, start), _TINY)[group])
    return normalised(odds, site) * np.bincount(site, start, nodes)[site]


def _likeliest_share(if_named: np.ndarray, if_not: np.ndarray, reach: np.ndarray) -> float:
    """The share of sites whose parent the prior names, from each one's likelihood either way.

    Each site says so little of it that steps of expectation-maximisation would hardly leave their start.
    """
    telling = (reach > 0) & (if_named + if_not > 0)
    if_not, gain = if_not[telling], (if_named - reach * if_not)[telling]

    def cost(share: float) -> float:
        guess = _NAMED_SHARE * np.log(share) + (1 - _NAMED_SHARE) * np.log(1 - share)
        return float(-np.log(if_not + share * gain).sum() - _NAMED_SITES * guess)

    return float(minimize_scalar(cost, bounds=_NAMED_RANGE, options={"xatol": 1e-4}).x)


def relative_likelihood(evidence: np.ndarray, site: np.ndarray) -> np.ndarray:
    """Return each candidate's likelihood over that of its site's best."""
    best = np.full(site.max(initial=0) + 1, np.inf)
    np.minimum.at(best, site, evidence)
    return np.asarray(np.exp((best[site] - evidence) / (2 * TEMPERATURE)))


def normalised(weights: np.ndarray, site: np.ndarray) -> np.ndarray:
    return np.asarray(weights / np.maximum(np.bincount(site, weights), _TINY)[site])


def parent_sets(candidates: np.ndarray, rank: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Group the motifs that have one site and the same parents.

    Returns the position of each group's candidate of the highest `rank`, and each candidate's group.
    """
    first, second = np.sort([candidates["input1"], candidates["input2"]], axis=0)
    group = np.unique(keys_of(candidates["site"], 0, second, first), return_inverse=True)[1]
    order = np.lexsort((-rank, group))
    return order[np.diff(group[order], prepend=-1) > 0], group
