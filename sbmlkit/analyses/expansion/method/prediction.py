"""What a change to the core does to each site, averaged over the networks that fit."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.method.kinetics.grid import Grid
from sbmlkit.analyses.expansion.method.kinetics.motifs import INPUTS, ROLES
from sbmlkit.analyses.expansion.method.kinetics.network import simulate_network
from sbmlkit.analyses.expansion.method.kinetics.propagation import propagate
from sbmlkit.analyses.expansion.method.scoring import NEGLIGIBLE
from sbmlkit.runs.runner import member_generator

DRAWS = 64
# A knock-out makes a ratio 0, whose logarithm would swamp any average.
LARGEST_LOG2_RATIO = 20.0
_DECIMALS = 7
_NETWORK_DRAWS = 1  # a stream of random numbers


@dataclass(frozen=True, eq=False)
class Networks:
    """The exported `model`, parents first, and all the `fits` of each site with their `weights`.

    `names` has each node's. With `paper`, a site counts as falling however little it does. `stands_for` is
    the number of curves that each fit's parents stand for, which only a knock-down needs.
    """

    model: np.ndarray
    fits: np.ndarray
    weights: np.ndarray
    names: np.ndarray
    grid: Grid
    seed: int
    paper: bool = False
    stands_for: np.ndarray | float = 1.0

    def predict(
        self,
        cores: Mapping[str, np.ndarray],
        times: np.ndarray,
        *,
        amounts: np.ndarray | None = None,
        remainders: np.ndarray | None = None,
    ) -> pd.DataFrame:
        """Return log2(condition / control) of unscaled p, for each site of `fits`, condition and time.

        In each of many networks every site draws one of its fits by weight, so the uncertainty of a parent's
        own parents reaches the site too.

        Parameters
        ----------
        cores
            The core's curves on the grid in each condition, the control first.
        amounts
            The share of each site that is left: (condition, node).
        remainders
            What is added to each effect: (condition after the control, node, time).
        """
        model, grid, conditions = self.model, self.grid, list(cores)[1:]
        sites = np.append(model["site"], np.setdiff1d(self.fits["site"], model["site"]))
        in_model = np.arange(len(sites)) < len(model)
        coupled = np.stack([simulate_network(model, core, grid, len(self.names)) for core in cores.values()])
        # A site outside the model drives nothing, so any level will do for it.
        coupled[:, sites[~in_model]] = 1.0
        shift = 0
        if amounts is None:
            amounts = np.ones(coupled.shape[:2])
        else:
            # A curve that stands for others is still there for them. So the knocked-down network is a
            # second copy of the nodes, and a fit reads from it only as often as its parent is the very one.
            coupled, amounts = np.hstack([coupled, coupled]), np.hstack([np.ones_like(amounts), amounts])
            shift = len(self.names)
            propagate(ROLES, INPUTS, _in_copy(model, shift, True), grid.steps, amounts, coupled)

        def effects(curves: np.ndarray) -> np.ndarray:
            values = grid.at(curves, times)[:, sites + shift]
            return np.asarray(np.log2(values[1:] / values[0]).clip(-LARGEST_LOG2_RATIO, LARGEST_LOG2_RATIO))

        own = effects(coupled)
        added = np.zeros_like(own) if remainders is None else remainders[:, sites]
        draws, least = DRAWS if len(self.fits) > len(sites) else 1, 0.0 if self.paper else NEGLIGIBLE
        total, squares, falls, rises = np.zeros((4, *own.shape))
        rng = member_generator(self.seed, 0, _NETWORK_DRAWS)
        curves, stands_for = coupled.copy(), np.broadcast_to(self.stands_for, len(self.fits))
        for chosen in _networks(self.fits["site"], self.weights, sites, draws, rng):
            drawn, curves[1:] = self.fits.take(chosen), coupled[1:]
            if shift:
                drawn = np.append(
                    drawn, _in_copy(drawn, shift, rng.random(len(drawn)) * stands_for[chosen] < 1)
                )
            propagate(ROLES, INPUTS, drawn, grid.steps, amounts, curves)
            effect = effects(curves)
            total, squares = total + effect, squares + (effect - own) ** 2
            falls, rises = falls + (effect + added < -least), rises + (effect + added > least)
        mean = total / draws
        columns = {
            "site": np.tile(np.repeat(self.names[sites], len(times)), len(conditions)),
            "condition": np.repeat(conditions, len(sites) * len(times)),
            "time": np.tile(times, len(sites) * len(conditions)),
            "log2_ratio": (mean + added).ravel(),
            "spread": np.sqrt(np.maximum(squares / draws - (mean - own) ** 2, 0.0)).ravel(),
            "share_down": falls.ravel() / draws,
            "model_log2_ratio": np.where(in_model[:, None], own, np.nan).ravel(),
        }
        if not self.paper:
            columns |= {"share_up": rises.ravel() / draws, "remainder": added.ravel()}
        rounded = ["log2_ratio", "spread", "model_log2_ratio", "remainder"]
        return pd.DataFrame(columns).round(dict.fromkeys(rounded, _DECIMALS))


def _in_copy(fits: np.ndarray, shift: int, reads_copy: np.ndarray | bool) -> np.ndarray:
    """The same fits for the nodes that are numbered `shift` higher."""
    copies = fits.copy()
    copies["site"] += shift
    for field in ("input1", "input2"):
        copies[field] += shift * (reads_copy & (fits[field] >= 0))
    return copies


def _networks(
    site_of_fit: np.ndarray, weights: np.ndarray, sites: np.ndarray, draws: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yield which fit each of `sites` takes. Over the draws, each comes up about as its weight says."""
    order = np.argsort(site_of_fit, kind="stable")
    reach = np.cumsum(weights[order])
    first, end = (np.searchsorted(site_of_fit[order], sites, side) for side in ("left", "right"))
    shares = (np.arange(draws)[:, None] + rng.random(len(sites))) / draws
    for share in rng.permuted(shares, axis=0):
        yield order[np.searchsorted(reach, reach[end - 1] - share).clip(first, end - 1)]
