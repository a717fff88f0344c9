"""What a change to the core does to each site, averaged over the networks that fit."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.method.grid import Grid
from sbmlkit.analyses.expansion.method.kinetics import TINY, fill_rates, integrate
from sbmlkit.analyses.expansion.method.motifs import INPUTS, MAX_CONSTANTS, ROLES
from sbmlkit.analyses.expansion.method.network import simulate_network
from sbmlkit.jit import kernel

DRAWS = 64
# A knock-out makes a ratio 0, whose logarithm would swamp any average.
LARGEST_LOG2_RATIO = 20.0
_DECIMALS = 7


def predict(
    model: np.ndarray,
    fits: np.ndarray,
    weights: np.ndarray,
    cores: Mapping[str, np.ndarray],
    grid: Grid,
    times: np.ndarray,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Return log2(condition / control) of unscaled p, for each site of `fits`, condition and time.

    `cores` holds the core's curves on `grid` in each condition, the control first. In each of many networks
    every site draws one of its `fits` by weight, so the doubt about a parent's own parents reaches the site
    too.
    """
    sites = np.append(model["site"], np.setdiff1d(fits["site"], model["site"]))
    in_model = np.arange(len(sites)) < len(model)
    coupled = np.stack([simulate_network(model, core, grid, sites.max() + 1) for core in cores.values()])
    # A flat site drives nothing, so any level will do for it.
    coupled[:, sites[~in_model]] = 1.0
    conditions = list(cores)[1:]

    def effects(curves: np.ndarray) -> np.ndarray:
        values = grid.at(curves, times)[:, sites]
        return np.asarray(np.log2(values[1:] / values[0]).clip(-LARGEST_LOG2_RATIO, LARGEST_LOG2_RATIO))

    own = effects(coupled)
    draws = DRAWS if len(fits) > len(sites) else 1
    total, squares, falls = np.zeros((3, *own.shape))
    for drawn in _networks(fits, weights, sites, draws, rng):
        curves = coupled.copy()
        _propagate(ROLES, INPUTS, drawn, grid.steps, curves)
        effect = effects(curves)
        total, squares, falls = total + effect, squares + (effect - own) ** 2, falls + (effect < 0)
    mean = total / draws
    return pd.DataFrame(
        {
            "site": np.tile(np.repeat(sites, len(times)), len(conditions)),
            "condition": np.repeat(conditions, len(sites) * len(times)),
            "time": np.tile(times, len(sites) * len(conditions)),
            "log2_ratio": mean.ravel(),
            "spread": np.sqrt(np.maximum(squares / draws - (mean - own) ** 2, 0.0)).ravel(),
            "share_down": falls.ravel() / draws,
            "model_log2_ratio": np.where(in_model[:, None], own, np.nan).ravel(),
        }
    ).round(dict.fromkeys(["log2_ratio", "spread", "model_log2_ratio"], _DECIMALS))


def _networks(
    fits: np.ndarray, weights: np.ndarray, sites: np.ndarray, draws: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yield a fit for each of `sites`. Over the draws, each fit comes up as near to its weight as can be."""
    order = np.argsort(fits["site"], kind="stable")
    fits, reach = fits[order], np.cumsum(weights[order])
    first, end = (np.searchsorted(fits["site"], sites, side) for side in ("left", "right"))
    shares = (np.arange(draws)[:, None] + rng.random(len(sites))) / draws
    for share in rng.permuted(shares, axis=0):
        yield fits[np.searchsorted(reach, reach[end - 1] - share).clip(first, end - 1)]


@kernel
def _propagate(
    roles: np.ndarray, inputs: np.ndarray, fits: np.ndarray, steps: np.ndarray, curves: np.ndarray
) -> None:
    """Give each site, in order, the ratio to control that its fit gives. `curves` is (condition, node, time).

    A site keeps its control curve, as its children's constants belong to that. A parent that comes later in
    the order still has its curves from the exported model, so no loop forms.
    """
    nodes = curves.shape[2]
    rates, slopes = np.empty((2, nodes)), np.empty((MAX_CONSTANTS, nodes))
    curve, scale = np.empty(nodes), np.empty(nodes)
    for fit in fits:
        for condition in range(len(curves)):
            first, second = curves[condition, fit.input1], curves[condition, fit.input2]
            to_pool, from_pool = fill_rates(
                roles[fit.motif], inputs[fit.motif], fit.k, first, second, rates, slopes
            )
            integrate(rates, to_pool, from_pool, steps, -1.0, 0.0, curve)
            for i in range(nodes):
                if condition == 0:
                    scale[i] = max(curve[i], TINY)
                else:
                    curves[condition, fit.site, i] = curves[0, fit.site, i] * (max(curve[i], TINY) / scale[i])
