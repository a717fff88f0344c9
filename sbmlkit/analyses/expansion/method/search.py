"""The default search: every site weighs all its parents, the network is rebuilt, and the two alternate."""

from dataclasses import dataclass

import numpy as np

from sbmlkit.analyses.expansion.method import offers as offering
from sbmlkit.analyses.expansion.method.assembly import assemble
from sbmlkit.analyses.expansion.method.candidates import CANDIDATE, FitMemory, candidate_keys, keys_of
from sbmlkit.analyses.expansion.method.fitting import LogFitter
from sbmlkit.analyses.expansion.method.kinetics.motifs import (
    DOUBLE,
    INPUTS,
    NAMES,
    SECOND_SIGNS,
    SIGNS,
    SIZES,
    SQUARED,
)
from sbmlkit.analyses.expansion.method.pairs import first_of_each, pair_keys, rank_within
from sbmlkit.analyses.expansion.method.weights import ParentWeights, parent_sets, weigh

_SIMPLE, _RICH, _DOUBLES = map(np.flatnonzero, (~DOUBLE & (SIZES == 2), ~DOUBLE & (SIZES > 2), DOUBLE))
_BASAL = np.array([NAMES.index("basal_phos")])
_COOPERATIVE = np.flatnonzero((INPUTS == SQUARED).any(axis=1))
_NO_PARENT = -1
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
    """`model` holds a candidate for each site that is explained, parents first. `values` has p by condition
    and node, at time 0 and the measured times."""

    def __init__(self, fitter: LogFitter, prior: EdgePrior, *, data_driven: bool) -> None:
        self.fitter, self.data, self.prior, self.data_driven = fitter, fitter.data, prior, data_driven
        data = self.data
        self.model, self.values = assemble(np.empty(0, CANDIDATE), np.empty(0), fitter)
        self.tried = np.zeros(len(data.mean), bool)
        self._named = offering.named_offers(prior.pairs, data.twin, prior.enzyme)
        # The sites that can be followed: the enzymes', or failing those any that the prior lets act.
        self._can_drive = next((mask for mask in (prior.enzyme, prior.source) if mask.any()), ~data.flat)
        self._typical = np.empty(0, int)
        self._memory, self._least_squares = FitMemory(), np.full(len(data.mean), np.inf)
        # Each node's log curves as they were when its children were last fitted.
        self._shapes = np.zeros((len(data.mean), len(data.core) * (len(data.grid.times) + 1)))

    def run(self, rng: np.random.Generator, *, thorough: bool = True) -> None:
        """Search. Unless `thorough`, it stops as soon as few sites join, which is enough to count them."""
        sites = np.flatnonzero(self.data.response.responds)
        for sweep in range(1, _MOST_SWEEPS + 1):
            size = len(self.model)
            self.model, self.values = assemble(*self._options(sites), self.fitter)
            self._forget_moved()
            settled = len(self.model) <= size * (1 + _GROWTH) and (sweep > _CENTRING_SWEEP or not thorough)
            if settled or not len(self.model):
                break
            if sweep == 1 and self.data_driven:
                self._typical = offering.typical_sites(self._drivers(), self._shapes, rng)
            if sweep == _CENTRING_SWEEP and thorough:
                self.fitter.recentre(self.model)
                self._memory = FitMemory()

    def weighed(self, sites: np.ndarray) -> tuple[np.ndarray, ParentWeights]:
        """Fit `sites` to the parents that the model now offers them. Return the candidates, with weights."""
        data, offers = self.data, self._offers(sites)
        self.tried[offers["site"]] = True
        control = self.fitter.curves[0]
        silent = control[:, 0] < _SILENT * control.max(axis=1)
        wanted = [
            _singles(offers, _SIMPLE),
            _singles(offers[silent[offers["parent"]]], _BASAL),
            _singles(offers[(offers["named"] > 0) & ~data.flat[offers["site"]]], _COOPERATIVE),
        ]
        simple = self._fitted(wanted)
        # A flat site cannot determine a third constant.
        ranked, rank = self._ranked(simple.compress(~data.flat[simple["site"]]), offers)
        wanted = [candidate_keys(simple), _richer(ranked[rank < _RICH_PARENTS])]
        singles = self._fitted(wanted)
        least = np.full(len(data.mean), np.inf)
        np.minimum.at(least, singles["site"], singles["cost"])
        misfits = (least > _MISFIT * data.threshold) & ~data.flat
        doubles = self._doubles(*self._ranked(singles[misfits[singles["site"]]], offers))
        present = self.model[np.isin(self.model["site"], sites)]
        candidates = self._fitted([candidate_keys(singles), doubles, candidate_keys(present)])
        teaches = np.zeros(len(data.mean), bool)
        teaches[candidates["site"][data.explains(candidates["site"], candidates["cost"])]] = True
        return candidates, weigh(candidates, offers, self.prior.protein, teaches & ~data.flat)

    def _options(self, sites: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best motif of each set of parents that explains its site, and the claim of that set."""
        candidates, weights = self.weighed(sites)
        passes = self.data.explains(candidates["site"], candidates["cost"])
        best, group = parent_sets(candidates, np.where(passes, weights.weight, -1.0))
        claims = np.bincount(group, weights.claim)
        usable = passes[best] & (claims > 0)
        return candidates.take(best[usable]), claims[usable]

    def _drivers(self) -> np.ndarray:
        return np.sort(self.model["site"][self._can_drive[self.model["site"]]])

    def _offers(self, sites: np.ndarray) -> np.ndarray:
        data, inside = self.data, self.data.is_core.copy()
        inside[self.model["site"]] = True
        named = self._named[np.isin(self._named["site"], sites) & inside[self._named["parent"]]]
        inputs, typical = data.twin[: data.inputs * self.data_driven], self._typical[inside[self._typical]]
        classes = offering.curve_classes(inputs, self.prior.enzyme, typical, self._drivers(), self._shapes)
        return offering.offers_to(sites, named, classes, data.twin)

    def _ranked(self, singles: np.ndarray, offers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best motif of each pair, by site and then by falling weight, and its rank within its site."""
        order = np.lexsort(
            (singles["evidence"], -weigh(singles, offers, self.prior.protein).weight, singles["site"])
        )
        ranked = singles.take(order[first_of_each(pair_keys(singles["input1"], singles["site"])[order])])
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
        doubles = keys_of(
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
        return doubles[((leads | (sign == SECOND_SIGNS[_DOUBLES])) & (alike | ~bypass))]

    def _fitted(self, keys: list[np.ndarray]) -> np.ndarray:
        return self._memory.fits(np.concatenate(keys), lambda new: self.fitter.fit(new, self._least_squares))

    def _forget_moved(self) -> None:
        sites = self.model["site"]
        logs = np.log(self.values[:, sites])
        shapes = np.hstack(list(logs - logs[:1, :, :1]))
        moved = np.zeros(len(self.tried), bool)
        moved[sites] = np.abs(shapes - self._shapes[sites]).max(axis=1) > _MOVED
        self._shapes[sites[moved[sites]]] = shapes[moved[sites]]
        self._memory.update(moved, self.model)


def _singles(offers: np.ndarray, motifs: np.ndarray) -> np.ndarray:
    own = offers[:, None]
    allowed = (own["sign"] * SIGNS[motifs] >= 0) | (own["unnamed"] > 0)
    return keys_of(own["site"], motifs, own["parent"], _NO_PARENT)[allowed]


def _richer(singles: np.ndarray) -> np.ndarray:
    """The motifs with more constants in which each parent acts the same way."""
    own = singles[:, None]
    alike = SIGNS[own["motif"]] == SIGNS[_RICH]
    return keys_of(own["site"], _RICH, own["input1"], _NO_PARENT)[alike]
