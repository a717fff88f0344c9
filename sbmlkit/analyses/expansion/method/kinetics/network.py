"""Simulate fitted sites, alone or coupled."""

import numpy as np
from scipy.interpolate import PchipInterpolator

from sbmlkit.analyses.expansion.method.kinetics.grid import Grid
from sbmlkit.analyses.expansion.method.kinetics.integration import simulate_fits
from sbmlkit.analyses.expansion.method.kinetics.motifs import INPUTS, ROLES, TO_POOL, TOTAL


def respond(fits: np.ndarray, parents: np.ndarray, grid: Grid) -> np.ndarray:
    """Return the curve of each fit from steady state, driven by its rows of `parents`."""
    out = np.empty((len(fits), parents.shape[1]))
    rows = np.arange(len(fits))
    simulate_fits(ROLES, INPUTS, fits, parents, grid.steps, _steady(len(fits)), rows, out)
    return out


def simulate_network(
    fits: np.ndarray, core: np.ndarray, grid: Grid, nodes: int, settle: float | None = None
) -> np.ndarray:
    """Return the curve of each of `nodes` nodes, coupled. Parents precede children in `fits`.

    Sites start in steady state. With `settle` they instead start evenly split between their forms and run
    for that long at the core's first values, as the published model does. Absent nodes stay at 0.
    """
    state = _steady(len(fits))
    sites = np.ascontiguousarray(fits["site"])
    if settle is not None:
        pooled = (ROLES[fits["motif"]] == TO_POOL).any(axis=1)
        state[:] = np.where(pooled[:, None], [TOTAL / 3, TOTAL / 3], [TOTAL / 2, 0.0])
        rest = Grid(np.append(0.0, np.geomspace(1e-12 * settle, settle, 400)), np.array([settle]))
        curves = np.zeros((nodes, len(rest.nodes)))
        curves[: len(core)] = core[:, :1]
        simulate_fits(ROLES, INPUTS, fits, curves, rest.steps, state, sites, curves)
    curves = np.zeros((nodes, core.shape[1]))
    curves[: len(core)] = core
    simulate_fits(ROLES, INPUTS, fits, curves, grid.steps, state, sites, curves)
    return curves


def sampled(curves: np.ndarray, grid: Grid) -> np.ndarray:
    """Return curves at time 0 and at the measured times."""
    return curves[..., np.append(0, grid.observed)]


def rejoined(values: np.ndarray, grid: Grid) -> np.ndarray:
    """Return the shape-preserving cubics through `sampled` values: the paper's view of a parent."""
    curves = PchipInterpolator(np.append(0.0, grid.times), values, axis=1)(grid.nodes)
    return np.ascontiguousarray(curves)


def _steady(count: int) -> np.ndarray:
    return np.tile([-1.0, 0.0], (count, 1))
