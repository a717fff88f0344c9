"""One whole expansion, on the prior as given or on a rewired copy of it, as a task for the runner."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.method.fitting import CompiledFitter, Fitter
from sbmlkit.analyses.expansion.method.growth import PHASES, Growth
from sbmlkit.analyses.expansion.method.network import sampled
from sbmlkit.analyses.expansion.method.pairs import rewire, site_pairs
from sbmlkit.analyses.expansion.method.parents import weigh_parents
from sbmlkit.analyses.expansion.method.study import Study
from sbmlkit.runs.runner import Arrays, member_generator


@dataclass(frozen=True)
class Settings:
    paper: bool
    data_driven: bool
    compiled: bool
    # Without perturbation data a rewired control is only compared by what its prior explains.
    scores_controls: bool


def run_expansion(
    rewiring: int,
    *,
    study: Study,
    edges: pd.DataFrame,
    nodes: pd.DataFrame,
    settings: Settings,
    seed: int,
    threads: int,
) -> Arrays:
    """Grow a model. Rewiring 0 is the true prior, and `edges` and `nodes` are as for `site_pairs`.

    Returns the `model`'s fits in order of addition, with each one's `layer`, `phase`, `level` and `values`
    (p at time 0 and the measured times); the `fits` that pass, with `weights`; the prior's `pairs`; and the
    sites that were `tried`.
    """
    rng = member_generator(seed, rewiring)
    pairs = site_pairs(rewire(edges, nodes, rng) if rewiring else edges, nodes)
    whole = not rewiring or settings.scores_controls
    growth = Growth(study, _fitter(study, settings, seed, threads), paper=settings.paper)
    growth.run(pairs, rng, data_driven=settings.data_driven and whole)
    model = growth.fits
    fits, weights = model, np.ones(len(model))
    if whole and not settings.paper:
        fits, weights = weigh_parents(growth, pairs, data_driven=settings.data_driven)
    sizes = [len(layer.fits) for layer in growth.layers]
    return {
        "model": model,
        "layer": np.repeat(np.arange(1, len(sizes) + 1), sizes),
        "phase": np.repeat(np.array([PHASES.index(layer.phase) for layer in growth.layers], int), sizes),
        "level": np.repeat([layer.level for layer in growth.layers], sizes),
        "values": sampled(growth.curves, study.grid.fine)[model["site"]],
        "fits": fits,
        "weights": weights,
        "pairs": pairs,
        "tried": growth.tried,
    }


def _fitter(study: Study, settings: Settings, seed: int, threads: int) -> Fitter:
    if settings.compiled:
        return CompiledFitter(study, published_bounds=settings.paper, threads=threads)
    from sbmlkit.analyses.expansion.method.reference import ReferenceFitter

    return ReferenceFitter(study, published_bounds=settings.paper, seed=seed)
