"""The forward model with fixed labels, sampled by NUTS."""

import numpy as np

from sbmlkit.analyses.lipoprotein.method.density import log_density, parameters_at
from sbmlkit.analyses.lipoprotein.method.mode import find_mode
from sbmlkit.analyses.lipoprotein.method.model import Cells, LipidChain, redraw_unobserved, stack
from sbmlkit.estimation.sampler import Effort, nuts


def nuts_chain(cells: Cells, labels: np.ndarray, effort: Effort, rng: np.random.Generator) -> LipidChain:
    """Run one chain, started at a random point around the mode."""
    target, mode, reference, _ = find_mode(cells, labels)
    start = mode + rng.uniform(-1, 1, len(mode))
    draws = nuts(lambda position: log_density(position, target), start, effort, rng)
    observed = target.h_frame.observed.reshape(reference.h.shape)
    states = [redraw_unobserved(parameters_at(at, target), observed, rng) for at in draws.positions]
    return LipidChain(
        stack(states), np.broadcast_to(labels, (len(states), len(labels))), int(draws.diverging.sum())
    )
