"""The default search: every site weighs all its parents, the network is rebuilt, and the two alternate."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.method import offers as offering
from sbmlkit.analyses.expansion.method.assembly import assemble
from sbmlkit.analyses.expansion.method.fitting import CANDIDATE, LogFitter, candidate_keys, new_candidates
from sbmlkit.analyses.expansion.method.kinetics.motifs import (
    DOUBLE,
    INPUTS,
    NAMES,
    SECOND_SIGNS,
    SIGNS,
    SIZES,
    SQUARED,
)
from sbmlkit.analyses.expansion.method.kinetics.network import sampled
from sbmlkit.analyses.expansion.method.pairs import first_of_each, pair_keys, rank_within
from sbmlkit.analyses.expansion.method.weights import ParentWeights, parent_sets, weigh

_SIMPLE, _RICH, _DOUBLES = map(np.flatnonzero, (~DOUBLE & (SIZES == 2), ~DOUBLE & (SIZES > 2), DOUBLE))
_BASAL = np.array([NAMES.index("basal_phos")])
_COOPERATIVE = np.flatnonzero((INPUTS == SQUARED).any(axis=1))
_NO_PARENT = np.array(-1)
# A parent that starts below this share of its peak makes too large a fold change without a basal rate.
_SILENT = 1e-2
# How many of a site's best parents try the richer motifs, and how many are paired with the very best.
_RICH_PARENTS, _PARTNERS = 4, 6
# Two parents are tried where one leaves a cost above this share of the limit.
_MISFIT = 0.6
# The children of a parent whose log curve has moved by less than this are not fitted again.
_MOVED = 0.05
# Sweeps go on for as long as they add this share to the model.
_GROWTH, _MOST_SWEEPS = 0.02, 40
# By the end of this sweep the sites hang on each other, and their constants show where the prior belongs.
_CENTRING_SWEEP = 2


@dataclass(frozen=True, eq=False)
class EdgePrior:
    """The `pairs` that the prior names; and by node, its `protein`, and whether the prior knows that as an
    `enzyme` (a kinase or phosphatase) or at least as a `source` of edges."""

    pairs: np.ndarray
    protein: np.ndarray
    enzyme: np.ndarray
    source: np.ndarray


class NetworkSearch:
    """`model` holds a candidate for each site that is explained, parents first, and `curves` their curves."""

    def __init__(self, fitter: LogFitter, prior: EdgePrior, *, data_driven: bool) -> None:
        self.fitter, self.data, self.prior, self.data_driven = fitter, fitter.data, prior, data_driven
        data = self.data
        self.model, self.curves = assemble(np.empty(0, CANDIDATE), np.empty(0), fitter)
        self.tried = np.zeros(len(data.mean), bool)
        self._named = offering.named_offers(prior.pairs, data.twin, prior.enzyme)
        self._followed = offering.core_curves(data.twin[: data.inputs], prior.enzyme)[
            : data.inputs * data_driven
        ]
        self._remember(self.model)
        self._bar = np.full(len(data.mean), np.inf)
        # Each node's log curves as they were when its children were last fitted.
        self._shapes = np.zeros((len(data.mean), len(data.core) * (len(data.grid.times) + 1)))

    def run(self, rng: np.random.Generator, *, thorough: bool = True) -> None:
        """Search. Unless `thorough`, it stops as soon as few sites join, which is enough to count them."""
        sites = np.flatnonzero(self.data.response.responds)
        for sweep in range(1, _MOST_SWEEPS + 1):
            size = len(self.model)
            candidates, weights = self.weighed(sites)
            passes = self.data.explains(candidates["site"], candidates["cost"])
            best, group = parent_sets(candidates, np.where(passes, weights.weight, -1.0))
            odds = np.bincount(group, weights.claim)
            usable = passes[best] & (odds > 0)
            self.model, self.curves = assemble(candidates[best[usable]], odds[usable], self.fitter)
            self._forget_moved()
            settled = len(self.model) <= size * (1 + _GROWTH) and (sweep > _CENTRING_SWEEP or not thorough)
            if settled or not len(self.model):
                break
            if sweep == 1 and self.data_driven:
                self._followed = np.concatenate([self._followed, self._typical_curves(rng)])
            if sweep == _CENTRING_SWEEP and thorough:
                self.fitter.recentre(self.model)
                self._remember(self.model[:0])

    def weighed(self, sites: np.ndarray) -> tuple[np.ndarray, ParentWeights]:
        """Fit `sites` to the parents that the model now offers them. Return the candidates, with weights."""
        data, inside = self.data, self.data.is_core.copy()
        inside[self.model["site"]] = True
        named = self._named[np.isin(self._named["site"], sites) & inside[self._named["parent"]]]
        offers = offering.offers_to(sites, named, self._followed[inside[self._followed["parent"]]], data.twin)
        self.tried[offers["site"]] = True
        control = self.fitter.curves[0]
        silent = control[:, 0] < _SILENT * control.max(axis=1)
        simple = self._fitted(
            _singles(offers, _SIMPLE),
            _singles(offers[silent[offers["parent"]]], _BASAL),
            _singles(offers[(offers["named"] > 0) & ~data.flat[offers["site"]]], _COOPERATIVE),
        )
        # A flat site cannot determine a third constant.
        ranked, rank = self._ranked(simple[~data.flat[simple["site"]]], offers)
        singles = self._fitted(simple, _richer(ranked[rank < _RICH_PARENTS]))
        least = np.full(len(inside), np.inf)
        np.minimum.at(least, singles["site"], singles["cost"])
        misfits = (least > _MISFIT * data.threshold) & ~data.flat
        doubles = self._doubles(*self._ranked(singles[misfits[singles["site"]]], offers))
        candidates = self._fitted(singles, doubles, self.model[np.isin(self.model["site"], sites)])
        teaches = np.zeros(len(inside), bool)
        teaches[candidates["site"][data.explains(candidates["site"], candidates["cost"])]] = True
        return candidates, weigh(candidates, offers, self.prior.protein, teaches & ~data.flat)

    def _ranked(self, singles: np.ndarray, offers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best motif of each pair, by site and then by falling weight, and its rank within its site."""
        order = np.lexsort(
            (singles["evidence"], -weigh(singles, offers, self.prior.protein).weight, singles["site"])
        )
        ranked = singles[order]
        ranked = ranked[first_of_each(pair_keys(ranked["input1"], ranked["site"]))]
        return ranked, rank_within(ranked["site"])

    def _doubles(self, ranked: np.ndarray, rank: np.ndarray) -> np.ndarray:
        """Pair each site's best parent with its next best ones, and with the bypass of its best input."""
        best, inputs, parents = ranked[np.arange(len(ranked)) - rank], self.data.inputs, ranked["input1"]
        rows = np.flatnonzero((rank > 0) & (rank <= _PARTNERS))
        partners = parents[rows]
        if len(self.data.core) > 1:
            of_core = np.flatnonzero(parents < inputs)
            of_core = of_core[first_of_each(ranked["site"][of_core])]
            rows, partners = (
                np.append(rows, of_core),
                np.append(partners, inputs + self.data.twin[parents[of_core]]),
            )
        lead, partner = best[rows, None], partners[:, None]
        sign = SIGNS[lead["motif"]]
        leads = sign == SIGNS[_DOUBLES]
        doubles = new_candidates(
            lead["site"],
            _DOUBLES,
            np.where(leads, lead["input1"], partner),
            np.where(leads, partner, lead["input1"]),
        )
        # A bypass only ever shares the work of a parent.
        alike, bypass = (
            SIGNS[_DOUBLES] == SECOND_SIGNS[_DOUBLES],
            self.data.is_core[partner] & (partner >= inputs),
        )
        return doubles[((leads | (sign == SECOND_SIGNS[_DOUBLES])) & (alike | ~bypass)).ravel()]

    def _fitted(self, *parts: np.ndarray) -> np.ndarray:
        """The distinct candidates of `parts` that are worth a weight. Each is fitted once, and remembered."""
        wanted = np.concatenate(parts)
        keys, first = np.unique(candidate_keys(wanted), return_index=True)
        place = pd.Index(self._keys).get_indexer(keys)
        new = self.fitter.fit(wanted[first[place < 0]], self._bar)
        found = np.concatenate([self._known[place[place >= 0]], new])
        self._remember(np.concatenate([self._known, new]) if len(new) else self._known)
        return found[np.isfinite(found["evidence"])]

    def _remember(self, fits: np.ndarray) -> None:
        self._known, self._keys = fits, candidate_keys(fits)

    def _forget_moved(self) -> None:
        sites = self.model["site"]
        logs = np.log([sampled(curves[sites], self.data.grid.fine) for curves in self.curves])
        shapes = np.hstack(list(logs - logs[:1, :, :1]))
        moved = np.zeros(len(self.tried) + 1, bool)
        moved[sites] = np.abs(shapes - self._shapes[sites]).max(axis=1) > _MOVED
        self._shapes[sites[moved[sites]]] = shapes[moved[sites]]
        known = self._known[~(moved[self._known["input1"]] | moved[self._known["input2"]])]
        self._remember(
            np.concatenate([known[~np.isin(candidate_keys(known), candidate_keys(self.model))], self.model])
        )

    def _typical_curves(self, rng: np.random.Generator) -> np.ndarray:
        """They are drawn from the enzymes' sites, or failing those from any that the prior lets act."""
        sites = np.sort(self.model["site"])
        able = next(mask for mask in (self.prior.enzyme, self.prior.source, ~self.data.flat) if mask.any())
        return offering.typical_curves(sites[able[sites]], self._shapes[sites[able[sites]]], rng)


def _singles(offers: np.ndarray, motifs: np.ndarray) -> np.ndarray:
    own = offers[:, None]
    allowed = (own["sign"] * SIGNS[motifs] >= 0) | (own["unnamed"] > 0)
    return new_candidates(own["site"], motifs, own["parent"], _NO_PARENT)[allowed.ravel()]


def _richer(singles: np.ndarray) -> np.ndarray:
    """The motifs with more constants in which each parent acts the same way."""
    own = singles[:, None]
    alike = SIGNS[own["motif"]] == SIGNS[_RICH]
    return new_candidates(own["site"], _RICH, own["input1"], _NO_PARENT)[alike.ravel()]
