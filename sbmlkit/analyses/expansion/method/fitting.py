"""Fit many motifs to many sites' logarithms at once, each with a weak prior on its constants."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.special import ndtri

from sbmlkit.analyses.expansion.method.candidates import CANDIDATE, by_library, new_candidates
from sbmlkit.analyses.expansion.method.data import LogData
from sbmlkit.analyses.expansion.method.kinetics import log_cost
from sbmlkit.analyses.expansion.method.kinetics.library import even_points, prior_spreads
from sbmlkit.analyses.expansion.method.kinetics.motifs import (
    FIRST,
    HALF,
    INPUTS,
    MAX_CONSTANTS,
    ROLES,
    SECOND,
    SIGNS,
    SIZES,
    SQUARED,
    new_fits,
)
from sbmlkit.estimation.solver import minimize_batch

FARTHEST = 6.0  # in SDs of the prior
_LIBRARY_SIZES = np.array([{2: 32, 3: 40, 4: 48}[size] for size in SIZES])
_POINTS = np.stack([1.2 * ndtri(even_points(_LIBRARY_SIZES.max(), n).clip(0.01, 0.99)) for n in SIZES])
_POINTS *= (np.arange(MAX_CONSTANTS) < SIZES[:, None])[:, None]
# A start is polished if its sum of squares is below this multiple of the site's best, plus the slack.
_START_FACTOR, _START_SLACK = 3.0, 20.0
_CENTRING_STEPS, _CENTRING_SITES = 3, 2.0
_BATCH_CELLS, _LEAST_FITS_FOR_THREADS = 200_000, 2_000
_Model = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]
_Measured = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]


class LogFitter:
    """Holds the curves of the nodes that can be parents, and fits candidates to them.

    Nothing is random, and the result is the same on any number of threads.
    """

    def __init__(self, data: LogData, threads: int = 1) -> None:
        self.data, self.threads, times = data, threads, data.grid.times
        self.curves = np.zeros((len(data.core), len(data.mean), len(data.grid.nodes)))
        self.levels = np.zeros(len(data.mean))
        self.set_curves(np.flatnonzero(data.is_core), data.core)
        self.log_speed = -np.log(times[0] * times[-1]) / 2
        self.centres, self.spreads = prior_spreads(1.0 + np.log(times[-1] / times[0]) / 8)

    def set_curves(self, nodes: np.ndarray, curves: np.ndarray) -> None:
        """Take the curves (condition, node, time) of `nodes` on the fine grid."""
        self.curves[:, nodes] = self.data.grid.coarsen(curves)
        self.levels[nodes] = np.log(self.curves[0, nodes].mean(axis=1))

    def constants(self, candidates: np.ndarray) -> np.ndarray:
        """Return `FIT` records, with the constants that suit the parents' present levels."""
        fits = new_fits(*(candidates[field] for field in ("site", "motif", "input1", "input2")))
        shifts = np.einsum("nij,nj->ni", self.spreads[candidates["motif"]], candidates["z"])
        fits["k"], fits["cost"] = np.exp(self._centres(candidates) + shifts), candidates["cost"]
        return fits

    def fit(self, keys: np.ndarray, least_squares: np.ndarray) -> np.ndarray:
        """Return the candidates of `keys` that could be fitted from their libraries.

        `least_squares` is each node's least sum of squares in any library so far, and is lowered here. A
        candidate whose library is far above it is not finished.
        """

        def promising(starts: np.ndarray) -> np.ndarray:
            return starts.compress(
                starts["cost"] < _START_FACTOR * least_squares[starts["site"]] + _START_SLACK
            )

        starts = self._in_batches(lambda own: promising(self._start(own)), by_library(keys))
        np.minimum.at(least_squares, starts["site"], starts["cost"])
        fitted = self.refit(promising(starts))
        return fitted.compress(np.isfinite(fitted["evidence"]))

    def refit(self, candidates: np.ndarray) -> np.ndarray:
        """Return `candidates` fitted from where they stand."""
        return self._in_batches(self._finish, candidates)

    def linearised(self, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the fitted values (fit, column), their sensitivities to z, and the Gauss-Newton matrices."""
        values = np.zeros((len(candidates), len(self.data.columns), MAX_CONSTANTS + 1))
        z = np.ascontiguousarray(candidates["z"])
        _, _, hessian = self._objective(candidates, values)(z, np.arange(len(z)))
        return values[:, :, 0], values[:, :, 1:], hessian / 2

    def recentre(self, model: np.ndarray) -> None:
        """Move the prior's centre to where the fits of `model` lie, so that it biases no site on average.

        Each step is Newton's on the marginal likelihood. Raising and lowering motifs move apart.
        """
        for _ in range(_CENTRING_STEPS):
            learnt = np.eye(MAX_CONSTANTS) - np.linalg.inv(self.linearised(model)[2])
            for sign in (1, -1):
                own = SIGNS[model["motif"]] == sign
                information = learnt[own, :2, :2].sum(axis=0) + _CENTRING_SITES * np.eye(2)
                shift = np.linalg.solve(information, model["z"][own, :2].sum(axis=0)).clip(-1, 1)
                self.centres[sign == SIGNS] += self.spreads[sign == SIGNS, :, :2] @ shift
            model = self.refit(model)

    def polish(self, candidates: np.ndarray) -> np.ndarray:
        """Return the best z of each candidate."""
        objective = self._objective(candidates, np.empty((0, 0, 0)))
        return minimize_batch(
            objective, candidates["z"], -FARTHEST, FARTHEST, tolerance=4e-3, max_iterations=25, max_step=2.0
        ).x

    def _start(self, keys: np.ndarray) -> np.ndarray:
        candidates = new_candidates(keys)
        best, candidates["cost"] = log_cost.library_starts(
            *self._model(candidates), _POINTS, _LIBRARY_SIZES, *self._measured()
        )
        candidates["z"] = _POINTS[candidates["motif"], best]
        return candidates

    def _finish(self, candidates: np.ndarray) -> np.ndarray:
        candidates = candidates.copy()
        candidates["z"] = self.polish(candidates)
        fitted, _, curvature = self.linearised(candidates)
        sites = candidates["site"]
        usable = self.data.follows(sites, fitted) | self.data.flat[sites]
        # Laplace's approximation.
        penalty = (candidates["z"] ** 2).sum(axis=1) + np.linalg.slogdet(curvature)[1]
        evidence = self.data.cost(sites, fitted) + penalty
        usable &= np.isfinite(evidence)
        candidates["evidence"] = np.where(usable, evidence, np.inf)
        candidates["cost"] = np.where(usable, self.data.misfit(sites, fitted), np.inf)
        return candidates

    def _in_batches(self, work: Callable[[np.ndarray], np.ndarray], items: np.ndarray) -> np.ndarray:
        if not len(items):
            return np.empty(0, CANDIDATE)
        threads = self.threads if len(items) >= _LEAST_FITS_FOR_THREADS else 1
        rounds = len(items) * len(self.data.columns) // (threads * _BATCH_CELLS) + 1
        batches = np.array_split(items, threads * rounds)
        if threads == 1:
            return np.concatenate(list(map(work, batches)))
        with ThreadPoolExecutor(threads) as pool:
            return np.concatenate(list(pool.map(work, batches)))

    def _objective(
        self, candidates: np.ndarray, linearised: np.ndarray
    ) -> Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, ...]]:
        model, measured = self._model(candidates), self._measured()
        return lambda z, members: log_cost.evaluate(*model, members, z, *measured, linearised)

    def _model(self, candidates: np.ndarray) -> _Model:
        return ROLES, INPUTS, SIZES, self.spreads, candidates, self._centres(candidates)

    def _measured(self) -> _Measured:
        return self.curves, self.data.grid.steps, self.data.columns, self.data.mean, self.data.precision

    def _centres(self, candidates: np.ndarray) -> np.ndarray:
        """The prior's centre in the units of time and of the parents, so that neither changes a fit."""
        motif = candidates["motif"]
        half, inputs = ROLES[motif] == HALF, INPUTS[motif]
        first, second = self.levels[candidates["input1"], None], self.levels[candidates["input2"], None]
        level = first * ((inputs == FIRST) + 2 * (inputs == SQUARED)) + second * (inputs == SECOND)
        rate = self.log_speed - np.where(half.any(axis=1, keepdims=True), 0.0, level)
        return np.asarray(self.centres[motif] + np.where(half, level, rate))
