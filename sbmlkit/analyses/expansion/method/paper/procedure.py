"""One published expansion, on the prior as given or on a rewired copy of it, as a task for the runner."""

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.method.kinetics.network import sampled
from sbmlkit.analyses.expansion.method.pairs import PHASES, rewire, site_pairs
from sbmlkit.analyses.expansion.method.paper.data import LinearData
from sbmlkit.analyses.expansion.method.paper.fitting import Fitter, LinearFitter
from sbmlkit.analyses.expansion.method.paper.growth import Growth
from sbmlkit.analyses.expansion.method.procedure import SearchSettings
from sbmlkit.runs.runner import Arrays, member_generator


def run_growth(
    rewiring: int, *, data: LinearData, edges: pd.DataFrame, nodes: pd.DataFrame, settings: SearchSettings
) -> Arrays:
    """Grow a model. Rewiring 0 is the true prior, and `edges` and `nodes` are as for `site_pairs`.

    Returns the `model`'s fits in order of addition, with each one's `layer`, `phase`, `level` and `values`
    (p at time 0 and the measured times); the same as `fits`, with `weights` of 1; the prior's `pairs`; and
    the sites that were `tried`.
    """
    rng = member_generator(settings.seed, rewiring)
    pairs = site_pairs(rewire(edges, nodes, rng) if rewiring else edges, nodes)
    growth = Growth(data, _fitter(data, settings))
    growth.run(pairs, rng, data_driven=settings.data_driven and (not rewiring or settings.scores_controls))
    model, sizes = growth.fits, [len(layer.fits) for layer in growth.layers]
    return {
        "model": model,
        "layer": np.repeat(np.arange(1, len(sizes) + 1), sizes),
        "phase": np.repeat(np.array([PHASES.index(layer.phase) for layer in growth.layers], int), sizes),
        "level": np.repeat([layer.level for layer in growth.layers], sizes),
        "values": sampled(growth.curves, data.grid.fine)[model["site"]],
        "fits": model,
        "weights": np.ones(len(model)),
        "pairs": pairs,
        "tried": growth.tried,
    }


def _fitter(data: LinearData, settings: SearchSettings) -> Fitter:
    if settings.compiled:
        return LinearFitter(data, threads=settings.threads)
    from sbmlkit.analyses.expansion.method.reference import ReferenceLinearFitter

    return ReferenceLinearFitter(data, settings.seed)
