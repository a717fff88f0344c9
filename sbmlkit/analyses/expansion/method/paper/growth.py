"""Grow the model layer by layer: the rounds, the confidence levels and the three phases."""

from dataclasses import dataclass

import numpy as np

from sbmlkit.analyses.expansion.method.kinetics import network
from sbmlkit.analyses.expansion.method.kinetics.motifs import ALWAYS, FALLBACK, FIT
from sbmlkit.analyses.expansion.method.pairs import (
    DATA_DRIVEN,
    PHASES,
    confidence_levels,
    first_of_each,
    pair_keys,
)
from sbmlkit.analyses.expansion.method.paper import candidates
from sbmlkit.analyses.expansion.method.paper.data import LinearData
from sbmlkit.analyses.expansion.method.paper.fitting import Fitter


@dataclass(frozen=True, eq=False)
class GrownLayer:
    """The sites that one round added, with the phase and the confidence level open at the time."""

    phase: str
    level: float
    fits: np.ndarray


class Growth:
    """A model that grows from the core. Each site takes the first fit that passes."""

    def __init__(self, data: LinearData, fitter: Fitter) -> None:
        self.data, self.fitter = data, fitter
        self.layers: list[GrownLayer] = []
        self.inside = data.is_core.copy()
        self.curves = np.zeros((len(data.mean), data.core.shape[1]))
        self._keep(np.flatnonzero(data.is_core), data.core)
        # The single-input fits of the sites that are still outside.
        self._singles = np.empty(0, FIT)
        self._doubles: set[tuple[int, int, int]] = set()
        self.tried = np.zeros(len(data.mean), bool)
        self._tried_pairs = [np.empty(0, np.int64)]

    @property
    def fits(self) -> np.ndarray:
        """The model's sites in order of addition."""
        return np.concatenate([np.empty(0, FIT), *(layer.fits for layer in self.layers)])

    def run(self, pairs: np.ndarray, rng: np.random.Generator, *, data_driven: bool = True) -> None:
        """Run the phases on the prior's `pairs`. `rng` orders parents of equal confidence."""
        pairs = pairs[np.lexsort((rng.random(len(pairs)), -pairs["confidence"], pairs["site"]))]
        early = self.data.first_phase | self.data.is_core
        first = early[pairs["parent"]] & early[pairs["site"]]
        # The pairs that the first phase does not reach are dropped.
        self._open_levels(PHASES[0], pairs[first])
        self._open_levels(PHASES[1], pairs[~first])
        while data_driven and not self.inside.all():
            proposed = self._screen()
            order = np.lexsort((rng.random(len(proposed)), proposed["site"]))
            if not self._round(PHASES[2], DATA_DRIVEN, proposed[order]):
                break

    def _open_levels(self, phase: str, pairs: np.ndarray) -> None:
        left = np.ones(len(pairs), bool)
        for level in confidence_levels(pairs):
            while True:
                ready = left & (pairs["confidence"] >= level)
                ready &= self.inside[pairs["parent"]] & ~self.inside[pairs["site"]]
                left &= ~ready
                if not self._round(phase, level, pairs[ready]):
                    break

    def _round(self, phase: str, level: float, pairs: np.ndarray) -> bool:
        """Try `pairs` against the model as it stands, and return whether a layer was added."""
        if len(pairs) == 0:
            return False
        self.tried[pairs["site"]] = True
        self._tried_pairs.append(pair_keys(pairs["parent"], pairs["site"]))
        singles = self._fit(candidates.single_fits(pairs, ALWAYS))
        added = self._accept(singles)
        known = np.concatenate([self._singles, singles])
        self._singles = known[~self.inside[known["site"]]]
        failed = pairs[~self.inside[pairs["site"]]]
        ranked = self._singles[np.isin(self._singles["site"], failed["site"])]
        added = np.concatenate([added, self._accept(self._fit_complex(failed, ranked))])
        if len(added):
            self.layers.append(GrownLayer(phase, float(level), added[np.argsort(added["site"])]))
        return len(added) > 0

    def _fit_complex(self, pairs: np.ndarray, singles: np.ndarray) -> np.ndarray:
        """Fit two inputs, ranked by `singles`, and then the fallbacks on each pair."""
        doubles = candidates.double_fits(singles)
        keys = doubles[["site", "input1", "input2"]].tolist()
        doubles = doubles[np.array([key not in self._doubles for key in keys], bool)]
        self._doubles.update(keys)
        return np.concatenate([self._fit(doubles), self._fit(candidates.single_fits(pairs, FALLBACK))])

    def _fit(self, fits: np.ndarray) -> np.ndarray:
        return self.fitter(fits, self.curves) if len(fits) else fits

    def _accept(self, fits: np.ndarray) -> np.ndarray:
        """Add for each site its first fit that also passes on the fine grid."""
        limit, fine = self.data.threshold, self.data.grid.fine
        waiting, added = fits[fits["cost"] < limit[fits["site"]]], [np.empty(0, FIT)]
        while len(waiting):
            preferred = first_of_each(waiting["site"])
            chosen = waiting[preferred]
            curves = network.respond(chosen, self.curves, fine)
            chosen["cost"] = self.data.cost(chosen["site"], network.sampled(curves, fine))
            passes = chosen["cost"] < limit[chosen["site"]]
            self._keep(chosen["site"][passes], curves[passes])
            added.append(chosen[passes])
            waiting = np.delete(waiting, preferred)
            waiting = waiting[~self.inside[waiting["site"]]]
        return np.concatenate(added)

    def _keep(self, nodes: np.ndarray, curves: np.ndarray) -> None:
        """Children see a parent as the cubic through its values at the measured times."""
        if len(nodes):
            fine = self.data.grid.fine
            self.curves[nodes], self.inside[nodes] = (
                network.rejoined(network.sampled(curves, fine), fine),
                True,
            )

    def _screen(self) -> np.ndarray:
        """Propose untried parents for the sites outside, from the data alone."""
        parents = np.flatnonzero(self.inside)
        values = network.sampled(self.curves, self.data.grid.fine)[parents]
        pairs = candidates.published_screen(self.data, np.flatnonzero(~self.inside), parents, values)
        return pairs[~np.isin(pair_keys(pairs["parent"], pairs["site"]), np.concatenate(self._tried_pairs))]
