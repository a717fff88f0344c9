"""Grow the model layer by layer: the rounds, the confidence levels and the three phases."""

from dataclasses import dataclass

import numpy as np

from sbmlkit.analyses.expansion.method import candidates, network
from sbmlkit.analyses.expansion.method.fitting import Fitter
from sbmlkit.analyses.expansion.method.motifs import ALWAYS, FALLBACK, FIT, SILENT_PARENT, SIZES, information
from sbmlkit.analyses.expansion.method.pairs import (
    DATA_DRIVEN,
    PAIR,
    confidence_levels,
    pair_keys,
    unsupported_pairs,
)
from sbmlkit.analyses.expansion.method.study import Study

PHASES = ("responders", "all_sites", "data_driven")
NEAREST = 5
# Room for the difference between our integrator and whichever one runs the exported model.
_MARGIN = 0.02


@dataclass(frozen=True, eq=False)
class Layer:
    """The sites that one round added, with the phase and the confidence level open at the time."""

    phase: str
    level: float
    fits: np.ndarray


class Growth:
    """A model that grows from the core.

    With `paper`, a site takes the first fit that passes, parents are seen through cubics, and flat
    sites join. Otherwise it takes the best fit and parents are seen as the coupled model has them.
    """

    def __init__(self, study: Study, fitter: Fitter, *, paper: bool) -> None:
        self.study, self.fitter, self.paper = study, fitter, paper
        self.layers: list[Layer] = []
        self.inside = study.is_core.copy()
        self.wanted = ~study.is_core & (paper | ~study.flat)
        self.limit = study.threshold - (0.0 if paper else _MARGIN)
        self.curves = np.zeros((len(study.mean), study.core.shape[1]))
        self.silent = np.zeros(len(study.mean), bool)
        self._keep(np.flatnonzero(study.is_core), study.core)
        # Every fit that passed, taken or not, and the single-input fits of sites still outside.
        self.passed = [np.empty(0, FIT)]
        self._singles = np.empty(0, FIT)
        self._doubles: set[tuple[int, int, int]] = set()
        self.tried = np.zeros(len(study.mean), bool)
        self._tried_pairs = [np.empty(0, np.int64)]

    @property
    def fits(self) -> np.ndarray:
        """The model's sites in order of addition."""
        return np.concatenate([np.empty(0, FIT), *(layer.fits for layer in self.layers)])

    def run(self, pairs: np.ndarray, rng: np.random.Generator, *, data_driven: bool = True) -> None:
        """Run the phases on the prior's `pairs`. `rng` orders parents of equal confidence."""
        pairs = pairs[np.lexsort((rng.random(len(pairs)), -pairs["confidence"], pairs["site"]))]
        early = self.study.first_phase | self.study.is_core
        first = early[pairs["parent"]] & early[pairs["site"]]
        left = self._open_levels(PHASES[0], pairs[first])
        # The published procedure drops the pairs that the first phase did not reach.
        again = np.zeros(len(pairs), bool)
        again[first] = left & (not self.paper)
        self._open_levels(PHASES[1], pairs[~first | again])
        while data_driven and self.wanted.any():
            proposed = self._screen()
            order = np.lexsort((rng.random(len(proposed)), proposed["site"]))
            if not self._round(PHASES[2], DATA_DRIVEN, proposed[order]):
                break

    def untried(self, pairs: np.ndarray) -> np.ndarray:
        """Return those of `pairs` that no round has fitted."""
        keys = pair_keys(pairs["parent"], pairs["site"])
        return pairs[~np.isin(keys, np.concatenate(self._tried_pairs))]

    def fit_singles(self, pairs: np.ndarray) -> np.ndarray:
        """Fit the simple motifs on each pair."""
        self.tried[pairs["site"]] = True
        self._tried_pairs.append(pair_keys(pairs["parent"], pairs["site"]))
        fits = candidates.single_fits(pairs, ALWAYS)
        if not self.paper:
            # A flat site cannot determine a third constant.
            fits = fits[~(self.study.flat[fits["site"]] & (SIZES[fits["motif"]] > 2))]
            silent = pairs[self.silent[pairs["parent"]]]
            fits = np.concatenate([fits, candidates.single_fits(silent, SILENT_PARENT)])
        return self._fit(fits)

    def fit_fallbacks(self, pairs: np.ndarray) -> np.ndarray:
        """Fit the other single-input motifs on each pair."""
        return self._fit(candidates.single_fits(pairs, FALLBACK))

    def _fit_complex(self, pairs: np.ndarray, singles: np.ndarray) -> np.ndarray:
        """Fit two inputs, ranked by `singles`, and then the fallbacks on each pair."""
        twin = np.arange(len(self.curves)) if self.paper else self.study.twin
        doubles = candidates.double_fits(singles, twin)
        keys = doubles[["site", "input1", "input2"]].tolist()
        doubles = doubles[np.array([key not in self._doubles for key in keys], bool)]
        self._doubles.update(keys)
        return np.concatenate([self._fit(doubles), self.fit_fallbacks(pairs)])

    def core_pairs(self, sites: np.ndarray) -> np.ndarray:
        """Pair each of `sites` with each distinct curve of the core."""
        distinct = np.unique(self.study.twin[self.study.is_core])
        return unsupported_pairs(np.tile(distinct, len(sites)), np.repeat(sites, len(distinct)))

    def _open_levels(self, phase: str, pairs: np.ndarray) -> np.ndarray:
        """Open one level after another, and return which pairs were never tried."""
        left = np.ones(len(pairs), bool)
        for level in confidence_levels(pairs):
            while True:
                ready = left & (pairs["confidence"] >= level)
                ready &= self.inside[pairs["parent"]] & self.wanted[pairs["site"]]
                left &= ~ready
                if not self._round(phase, level, pairs[ready]):
                    break
        return left

    def _round(self, phase: str, level: float, pairs: np.ndarray) -> bool:
        """Try `pairs` against the model as it stands, and return whether a layer was added."""
        if len(pairs) == 0:
            return False
        singles = self.fit_singles(pairs)
        added = self._accept(singles)
        known = np.concatenate([self._singles, singles])
        self._singles = known[self.wanted[known["site"]]]
        failed = pairs[self.wanted[pairs["site"]]]
        ranked = self._singles[np.isin(self._singles["site"], failed["site"])]
        added = np.concatenate([added, self._accept(self._fit_complex(failed, ranked))])
        if len(added):
            self.layers.append(Layer(phase, float(level), added[np.argsort(added["site"])]))
        return len(added) > 0

    def _fit(self, fits: np.ndarray) -> np.ndarray:
        fits = self.fitter(fits, self.curves) if len(fits) else fits
        self.passed.append(fits[fits["cost"] < self.limit[fits["site"]]])
        return fits

    def _accept(self, fits: np.ndarray) -> np.ndarray:
        """Add for each site its preferred fit that also passes on the fine grid."""
        waiting = fits[fits["cost"] < self.limit[fits["site"]]]
        if not self.paper:
            waiting = waiting[np.argsort(information(waiting), kind="stable")]
        added, fine = [np.empty(0, FIT)], self.study.grid.fine
        while len(waiting):
            preferred = candidates.first_of_each(waiting["site"])
            chosen = waiting[preferred]
            curves = network.respond(chosen, self.curves, fine)
            chosen["cost"] = self.study.cost(chosen["site"], network.sampled(curves, fine))
            passes = chosen["cost"] < self.limit[chosen["site"]]
            self._keep(chosen["site"][passes], curves[passes])
            added.append(chosen[passes])
            waiting = np.delete(waiting, preferred)
            waiting = waiting[self.wanted[waiting["site"]]]
        return np.concatenate(added)

    def _keep(self, nodes: np.ndarray, curves: np.ndarray) -> None:
        if self.paper and len(nodes):
            fine = self.study.grid.fine
            curves = network.rejoined(network.sampled(curves, fine), fine)
        self.curves[nodes], self.silent[nodes] = curves, candidates.starts_silent(curves)
        self.inside[nodes], self.wanted[nodes] = True, False

    def _screen(self) -> np.ndarray:
        """Propose untried parents for the sites outside, from the data alone."""
        sites = np.flatnonzero(self.wanted)
        values = network.sampled(self.curves, self.study.grid.fine)
        if self.paper:
            parents = np.flatnonzero(self.inside)
            return self.untried(candidates.published_screen(self.study, sites, parents, values[parents]))
        parents = np.flatnonzero(self.inside & ~self.study.is_core)
        nearest = np.empty(0, PAIR)
        if len(parents):
            nearest = candidates.nearest_parents(self.study, sites, parents, values[parents], NEAREST)
        return self.untried(np.concatenate([self.core_pairs(sites), nearest]))
