"""Fit many motifs to many sites at once, on the shared batched solver."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Protocol

import numpy as np

from sbmlkit.analyses.expansion.method import objective
from sbmlkit.analyses.expansion.method.grid import Grid
from sbmlkit.analyses.expansion.method.motifs import (
    FIRST,
    HALF,
    INPUTS,
    MAX_CONSTANTS,
    NOTHING,
    ROLES,
    SIZES,
    new_fits,
)
from sbmlkit.analyses.expansion.method.study import Study
from sbmlkit.estimation.solver import minimize_batch

LOG_BOUND = np.log(1e6)
# The published bounds are in units of minutes, for an experiment of this length.
_PUBLISHED_DURATION = 60.0
_LIBRARY_SIZES = {2: 128, 3: 192, 4: 320}
_STARTS = 3
_SOLVER: dict[str, Any] = {"tolerance": 1e-3, "max_iterations": 40, "max_step": 3.0, "scale_damping": False}
_LARGEST_BATCH, _LEAST_FITS_FOR_THREADS = 20_000, 500


class Fitter(Protocol):
    """Finds the constants of motifs."""

    def __call__(self, fits: np.ndarray, curves: np.ndarray) -> np.ndarray:
        """Return `fits` with `k` and `cost` filled in. `curves` holds each node on the fine grid."""
        ...


def log_bounds(fits: np.ndarray, peaks: np.ndarray | None, duration: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the bounds of log k: the published ones, or scaled to the inputs' `peaks`.

    Scaled bounds give the same fit whatever the units of time and of the inputs.
    """
    centre = np.zeros((len(fits), MAX_CONSTANTS))
    if peaks is not None:
        roles, inputs = ROLES[fits["motif"]], INPUTS[fits["motif"]]
        parents = np.where(inputs == FIRST, fits["input1"][:, None], fits["input2"][:, None])
        level = np.where(inputs == NOTHING, 0.0, np.log(peaks[parents]))
        saturated = (roles == HALF).any(axis=1, keepdims=True)
        speed = np.log(_PUBLISHED_DURATION / duration)
        centre = np.where(roles == HALF, level, speed - np.where(saturated, 0.0, level))
    return centre - LOG_BOUND, centre + LOG_BOUND


class CompiledFitter:
    """Scores a library of curves against each site, then polishes the best few.

    Nothing is random, and the result is the same on any number of threads.
    """

    def __init__(self, study: Study, *, published_bounds: bool, threads: int = 1) -> None:
        self.study, self.published_bounds, self.threads = study, published_bounds, threads
        self.counts = np.array([_LIBRARY_SIZES[size] for size in SIZES])
        self.points = np.stack([_even_points(self.counts.max(), size) for size in SIZES])
        times = study.grid.times
        self.rate_range = (0.1 / times[-1], 20.0 / times[0])

    def __call__(self, fits: np.ndarray, curves: np.ndarray) -> np.ndarray:
        """Return `fits` with `k` and `cost` filled in."""
        twin = np.append(self.study.twin, -1)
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
        study, grid = self.study, self.study.grid
        local = fits.copy()
        second = np.where(fits["input2"] < 0, fits["input1"], fits["input2"])
        parents, rows = np.unique([fits["input1"], second], return_inverse=True)
        local["input1"], local["input2"] = rows.reshape(2, -1)
        drive = grid.coarsen(curves[parents])
        peaks = None if self.published_bounds else drive.max(axis=1)
        lower, upper = log_bounds(local, peaks, grid.times[-1])
        data = (study.mean, study.weight)
        starts, start_costs = objective.library_starts(
            ROLES, INPUTS, local, self.points, self.counts, lower, upper,
            drive, grid.steps, grid.observed, self.rate_range, *data, _STARTS,
        )  # fmt: skip
        owner, which = np.nonzero(
            _worth_polishing(start_costs, study.threshold[fits["site"]], study.flat_cost[fits["site"]])
        )

        def evaluate(x: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, ...]:
            return objective.evaluate(
                ROLES, INPUTS, SIZES, local, owner[members], x,
                drive, grid.steps, grid.observed, *data,
            )  # fmt: skip

        lower, upper = lower[owner, :width], upper[owner, :width]
        start = np.clip(starts[owner, which, :width], lower, upper)
        found = minimize_batch(evaluate, start, lower, upper, **_SOLVER)
        start_costs[owner] = np.inf
        starts[owner, which, :width], start_costs[owner, which] = found.x, found.cost
        best = np.arange(len(fits)), start_costs.argmin(axis=1)
        fits["k"], fits["cost"] = np.exp(starts[best]), start_costs[best]
        return fits


def compile_fitter() -> None:
    """Make the kernels of a fit, but not the solver's, so that they are in the cache when work needs them."""
    grid = Grid.through(np.ones(1))
    curves, one = np.ones((1, len(grid.nodes))), np.ones((1, 1))
    first, log_k = np.zeros(1, int), np.zeros((1, MAX_CONSTANTS))
    fit, points = new_fits(first, 0, first, 0), np.zeros((1, 1, MAX_CONSTANTS))
    shared = curves, grid.steps, grid.observed
    objective.library_starts(
        ROLES, INPUTS, fit, points, first + 1, log_k, log_k, *shared, (1.0, 2.0), one, one, 1
    )
    objective.evaluate(ROLES, INPUTS, SIZES, fit, first, log_k, *shared, one, one)


def _worth_polishing(costs: np.ndarray, threshold: np.ndarray, flat_cost: np.ndarray) -> np.ndarray:
    """Keep the best start, and the others where they could decide whether the fit passes.

    A library with nothing much better than a flat line that fails by far belongs to a motif of the wrong
    sign.
    """
    best, threshold = costs[:, :1], threshold[:, None]
    keep = (costs < 3 * best + threshold) & (costs < 20 * threshold) & (best > threshold / 2)
    keep[:, 0] = True
    return np.asarray(keep & (best < np.maximum(0.95 * flat_cost[:, None], 3 * threshold)))


def _even_points(count: int, dimensions: int) -> np.ndarray:
    """Return points of the unit cube that are evenly spread however many of the first are used.

    This is the additive recurrence on the root of x^(d+1) = x + 1, padded with zeros.
    """
    root = 2.0
    for _ in range(50):
        root = (1 + root) ** (1 / (dimensions + 1))
    points = (0.5 + np.outer(np.arange(count), root ** -np.arange(1.0, dimensions + 1))) % 1
    return np.pad(points, ((0, 0), (0, MAX_CONSTANTS - dimensions)))
