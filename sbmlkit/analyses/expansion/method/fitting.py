"""Fit many motifs to many sites' logarithms at once, each with a weak prior on its constants."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.special import ndtri

from sbmlkit.analyses.expansion.method.data import LogData
from sbmlkit.analyses.expansion.method.kinetics import log_cost
from sbmlkit.analyses.expansion.method.kinetics.library import even_points, prior_spreads
from sbmlkit.analyses.expansion.method.kinetics.motifs import (
    FIRST,
    FIT,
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

# A fit on trial. `z` places its constants in their prior, `cost` is its misfit to the data, and `evidence` is
# -2 log of the likelihood averaged over it. Both are infinite for a fit that is not worth finishing.
CANDIDATE = np.dtype(
    [
        *((name, np.int64) for name in ("site", "motif", "input1", "input2")),
        ("z", np.float64, MAX_CONSTANTS),
        ("cost", np.float64),
        ("evidence", np.float64),
    ]
)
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


def new_candidates(site: np.ndarray, motif: np.ndarray, input1: np.ndarray, input2: np.ndarray) -> np.ndarray:
    """Return `CANDIDATE` records that wait to be fitted. The arguments are broadcast together."""
    parts = np.broadcast_arrays(site, motif, input1, input2)
    candidates = np.zeros(parts[0].size, CANDIDATE)
    for field, part in zip(("site", "motif", "input1", "input2"), parts, strict=True):
        candidates[field] = part.ravel()
    candidates["cost"] = candidates["evidence"] = np.inf
    return candidates


def candidate_keys(candidates: np.ndarray) -> np.ndarray:
    """Return one integer for each. Node numbers are below 2**19."""
    parents = (candidates["input1"] << 19) + candidates["input2"] + 1
    return np.asarray((candidates["site"] << 44) + (candidates["motif"] << 38) + parents)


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

    def fit(self, candidates: np.ndarray, bar: np.ndarray) -> np.ndarray:
        """Return `candidates` fitted from their libraries. `bar` is each node's least sum of squares in any
        library so far, and is lowered here; a candidate whose library is far above it is not finished."""
        order = np.lexsort([candidates[field] for field in ("site", "motif", "input2", "input1")])
        fitted = self._in_batches(self._start, candidates[order])
        np.minimum.at(bar, fitted["site"], fitted["cost"])
        worth = fitted["cost"] < _START_FACTOR * bar[fitted["site"]] + _START_SLACK
        fitted["cost"] = np.inf
        fitted[worth] = self.refit(fitted[worth])
        return fitted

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

    def _start(self, candidates: np.ndarray) -> np.ndarray:
        best, candidates["cost"] = log_cost.library_starts(
            *self._model(candidates), _POINTS, _LIBRARY_SIZES, *self._measured()
        )
        candidates["z"] = _POINTS[candidates["motif"], best]
        return candidates

    def _finish(self, candidates: np.ndarray) -> np.ndarray:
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

    def _in_batches(self, work: Callable[[np.ndarray], np.ndarray], candidates: np.ndarray) -> np.ndarray:
        if not len(candidates):
            return candidates
        threads = self.threads if len(candidates) >= _LEAST_FITS_FOR_THREADS else 1
        rounds = len(candidates) * len(self.data.columns) // (threads * _BATCH_CELLS) + 1
        batches = np.array_split(candidates.copy(), threads * rounds)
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
        fits = np.empty(len(candidates), FIT)
        for field in ("site", "motif", "input1", "input2"):
            fits[field] = candidates[field]
        return ROLES, INPUTS, SIZES, self.spreads, fits, self._centres(candidates)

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
