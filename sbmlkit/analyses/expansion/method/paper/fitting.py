"""Fit many motifs to many sites at once, on the shared batched solver."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Protocol

import numpy as np

from sbmlkit.analyses.expansion.method.kinetics import linear_cost
from sbmlkit.analyses.expansion.method.kinetics.library import even_points
from sbmlkit.analyses.expansion.method.kinetics.motifs import INPUTS, ROLES, SIZES
from sbmlkit.analyses.expansion.method.paper.data import LinearData
from sbmlkit.estimation.solver import minimize_batch

LOG_BOUND = np.log(1e6)
_LIBRARY_SIZES = {2: 128, 3: 192, 4: 320}
_STARTS = 3
_LARGEST_BATCH, _LEAST_FITS_FOR_THREADS = 20_000, 500


class Fitter(Protocol):
    """Finds the constants of motifs."""

    def __call__(self, fits: np.ndarray, curves: np.ndarray) -> np.ndarray:
        """Return `fits` with `k` and `cost` filled in. `curves` holds each node on the fine grid."""
        ...


class LinearFitter:
    """Scores a library of curves against each site, then polishes the best few.

    Nothing is random, and the result is the same on any number of threads.
    """

    def __init__(self, data: LinearData, *, threads: int = 1) -> None:
        self.data, self.threads = data, threads
        self.counts = np.array([_LIBRARY_SIZES[size] for size in SIZES])
        self.points = np.stack([even_points(self.counts.max(), size) for size in SIZES])
        times = data.grid.times
        self.rate_range = (0.1 / times[-1], 20.0 / times[0])

    def __call__(self, fits: np.ndarray, curves: np.ndarray) -> np.ndarray:
        """Return `fits` with `k` and `cost` filled in."""
        twin = np.append(self.data.twin, -1)
        keys = (fits["site"], fits["motif"], twin[fits["input2"]], twin[fits["input1"]])
        order = np.lexsort(keys)
        fresh = np.ones(len(fits), bool)
        fresh[1:] = np.diff(np.stack(keys)[:, order]).any(axis=0)
        distinct = fits[order[fresh]]
        threads = self.threads if len(distinct) >= _LEAST_FITS_FOR_THREADS else 1
        batches = np.array_split(distinct, threads * (len(distinct) // (threads * _LARGEST_BATCH) + 1))
        with ThreadPoolExecutor(threads) as pool:
            fit = partial(self._fit, curves=curves, width=SIZES[fits["motif"]].max())
            distinct = np.concatenate(list(pool.map(fit, batches)))
        done = fits.copy()
        for field in ("k", "cost"):
            done[field][order] = distinct[field][np.cumsum(fresh) - 1]
        return done

    def _fit(self, fits: np.ndarray, curves: np.ndarray, width: int) -> np.ndarray:
        data, grid = self.data, self.data.grid
        local = fits.copy()
        second = np.where(fits["input2"] < 0, fits["input1"], fits["input2"])
        parents, rows = np.unique([fits["input1"], second], return_inverse=True)
        local["input1"], local["input2"] = rows.reshape(2, -1)
        drive = grid.coarsen(curves[parents])
        measured = (data.mean, data.weight)
        starts, start_costs = linear_cost.library_starts(
            ROLES, INPUTS, local, self.points, self.counts, LOG_BOUND,
            drive, grid.steps, grid.observed, self.rate_range, *measured, _STARTS,
        )  # fmt: skip
        owner, which = np.nonzero(
            _worth_polishing(start_costs, data.threshold[fits["site"]], data.flat_cost[fits["site"]])
        )

        def evaluate(x: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, ...]:
            return linear_cost.evaluate(
                ROLES, INPUTS, SIZES, local, owner[members], x,
                drive, grid.steps, grid.observed, *measured,
            )  # fmt: skip

        start = np.clip(starts[owner, which, :width], -LOG_BOUND, LOG_BOUND)
        found = minimize_batch(
            evaluate, start, -LOG_BOUND, LOG_BOUND,
            tolerance=1e-3, max_iterations=40, max_step=3.0, scale_damping=False,
        )  # fmt: skip
        start_costs[owner] = np.inf
        starts[owner, which, :width], start_costs[owner, which] = found.x, found.cost
        best = np.arange(len(fits)), start_costs.argmin(axis=1)
        fits["k"], fits["cost"] = np.exp(starts[best]), start_costs[best]
        return fits


def _worth_polishing(costs: np.ndarray, threshold: np.ndarray, flat_cost: np.ndarray) -> np.ndarray:
    """Keep the best start, and the others where they could decide whether the fit passes.

    A library with nothing much better than a flat line that fails by far belongs to a motif of the wrong
    sign.
    """
    best, threshold = costs[:, :1], threshold[:, None]
    keep = (costs < 3 * best + threshold) & (costs < 20 * threshold) & (best > threshold / 2)
    keep[:, 0] = True
    return np.asarray(keep & (best < np.maximum(0.95 * flat_cost[:, None], 3 * threshold)))
