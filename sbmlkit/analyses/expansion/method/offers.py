"""The parents that each site may take: those that the prior names, and curves that any site may follow.

A site's true parent may be any curve of the model, and no site can try them all. So the curves are sorted
into classes, and one of each is offered. A parent that the prior names also stands for its class. Otherwise
it would gain from being one more curve to try, and a prior of random edges would look true.
"""

from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.expansion.method.pairs import pair_keys
from sbmlkit.analyses.expansion.method.weights import NO_CLASS, OFFER

_TYPICAL_CURVES = 10
# The odds of a parent that is no kinase or phosphatase, where the prior tells which are.
_NON_ENZYME_ODDS = 0.05


class CurveClasses(NamedTuple):
    """By class: the node that is `offered`, its `share` of the odds and its `size`. Then each node's."""

    offered: np.ndarray
    share: np.ndarray
    size: np.ndarray
    of_node: np.ndarray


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


def typical_sites(sites: np.ndarray, shapes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a few of `sites` that span their `shapes`, which are by node."""
    chosen: list[int] = []
    distance = np.linalg.norm(shapes[sites], axis=1)
    while len(chosen) < _TYPICAL_CURVES and distance.any():
        # The seeding of k-means++, on distances that are not squared, so that oddities do not take over.
        chosen.append(rng.choice(sites, p=distance / distance.sum()))
        distance = np.minimum(distance, np.linalg.norm(shapes[sites] - shapes[chosen[-1]], axis=1))
    return np.array(chosen, int)


def curve_classes(
    twin: np.ndarray, enzyme: np.ndarray, typical: np.ndarray, sites: np.ndarray, shapes: np.ndarray
) -> CurveClasses:
    """Return a class for each distinct input, and for each `typical` site with the `sites` nearest to it.

    `twin` is that of the inputs, each of which is offered under an enzyme's name if it has one. The inputs
    and the sites each hold half of the odds.
    """
    order = np.argsort(~enzyme[: len(twin)], kind="stable")
    _, first, same = np.unique(twin[order], return_index=True, return_inverse=True)
    inputs, of_node = order[first], np.full(len(enzyme), NO_CLASS)
    of_node[order] = same
    if len(typical):
        distances = [np.linalg.norm(shapes[sites] - shapes[own], axis=1) for own in typical]
        of_node[sites] = len(inputs) + np.argmin(distances, axis=0)
    odds = _plausibility(enzyme)[inputs]
    counts = np.bincount(of_node[sites] - len(inputs), minlength=len(typical)) if len(typical) else odds[:0]
    share = np.append(odds / odds.sum(), counts / counts.sum()) / 2
    return CurveClasses(np.append(inputs, typical), share, np.append(np.ones(len(inputs)), counts), of_node)


def offers_to(sites: np.ndarray, named: np.ndarray, classes: CurveClasses, twin: np.ndarray) -> np.ndarray:
    """Return `named` joined with a curve of each class for each of `sites`, sorted by site and parent."""
    unnamed = np.zeros(len(sites) * len(classes.offered), OFFER)
    unnamed["site"] = np.repeat(sites, len(classes.offered))
    unnamed["parent"] = np.tile(classes.offered, len(sites))
    both = np.concatenate([named, unnamed.compress(unnamed["site"] != unnamed["parent"])])
    first = np.unique(pair_keys(twin[both["parent"]], both["site"]), return_index=True)[1]
    offers = both.take(first[np.argsort(pair_keys(both["parent"], both["site"])[first])])
    offers["class"] = own = classes.of_node[offers["parent"]]
    group = offers["site"] * (len(classes.offered) + 1) + own + 1
    members = np.bincount(group)[group]
    offers["unnamed"] = np.append(classes.share, 0.0)[own] / members
    offers["stands_for"] = np.maximum(np.append(classes.size, 1.0)[own] / members, 1.0)
    return offers


def _plausibility(enzyme: np.ndarray) -> np.ndarray:
    return np.where(enzyme | ~enzyme.any(), 1.0, _NON_ENZYME_ODDS)
