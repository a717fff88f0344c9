"""The parents that each site may take: those that the prior names, and curves that any site may follow."""

import numpy as np

from sbmlkit.analyses.expansion.method.pairs import pair_keys
from sbmlkit.analyses.expansion.method.weights import NON_ENZYME_ODDS, OFFER

_TYPICAL_CURVES = 10


def named_offers(pairs: np.ndarray, twin: np.ndarray, enzyme: np.ndarray) -> np.ndarray:
    """Return the prior's pairs with their odds. Of inputs with one curve, the likeliest stands for all."""
    typical = pairs["confidence"].mean() if pairs["confidence"].any() else 1.0
    odds = (1 + pairs["confidence"] / typical) * _plausibility(enzyme)[pairs["parent"]]
    order = np.argsort(-odds, kind="stable")
    keys = pair_keys(twin[pairs["parent"]], pairs["site"])[order]
    kept = order[np.unique(keys, return_index=True)[1]]
    offers = np.zeros(len(kept), OFFER)
    for field in ("parent", "site", "sign"):
        offers[field] = pairs[field][kept]
    offers["named"] = odds[kept]
    return offers


def core_curves(twin: np.ndarray, enzyme: np.ndarray) -> np.ndarray:
    """Return an offer, for no site yet, of each distinct input, under an enzyme's name if it has one."""
    order = np.argsort(~enzyme[: len(twin)], kind="stable")
    parents = order[np.unique(twin[order], return_index=True)[1]]
    return _curves(parents, _plausibility(enzyme)[parents], 1.0)


def typical_curves(sites: np.ndarray, shapes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return offers of a few of `sites` that span their `shapes`, each for all those nearest to it."""
    chosen: list[int] = []
    nearest, distance = np.zeros(len(sites), int), (shapes**2).sum(axis=1)
    while len(chosen) < _TYPICAL_CURVES and distance.any():
        # The seeding of k-means++, on distances that are not squared, so that oddities do not take over.
        chosen.append(rng.choice(len(sites), p=np.sqrt(distance) / np.sqrt(distance).sum()))
        to_new = ((shapes - shapes[chosen[-1]]) ** 2).sum(axis=1)
        nearest[to_new < distance] = len(chosen)
        distance = np.minimum(distance, to_new)
    counts = np.bincount(nearest, minlength=len(chosen) + 1)[1:]
    return _curves(sites[chosen], counts, counts)


def offers_to(sites: np.ndarray, named: np.ndarray, curves: np.ndarray, twin: np.ndarray) -> np.ndarray:
    """Return `named` joined with each of `curves` for each of `sites`, sorted by site and parent."""
    unnamed = np.tile(curves, len(sites))
    unnamed["site"] = np.repeat(sites, len(curves))
    both = np.concatenate([named, unnamed[unnamed["site"] != unnamed["parent"]]])
    keys = pair_keys(twin[both["parent"]], both["site"])
    _, first, same = np.unique(keys, return_index=True, return_inverse=True)
    offers = both[first]
    for field in ("unnamed", "stands_for"):
        offers[field] = np.bincount(same, both[field])
    return offers[np.argsort(pair_keys(offers["parent"], offers["site"]))]


def _plausibility(enzyme: np.ndarray) -> np.ndarray:
    return np.where(enzyme | ~enzyme.any(), 1.0, NON_ENZYME_ODDS)


def _curves(parents: np.ndarray, odds: np.ndarray, stands_for: np.ndarray | float) -> np.ndarray:
    """The core's curves and the sites' each hold half of the odds."""
    offers = np.zeros(len(parents), OFFER)
    offers["parent"], offers["unnamed"], offers["stands_for"] = parents, odds / odds.sum() / 2, stands_for
    return offers
