"""Carry the effects of conditions down one drawn network."""

import numpy as np

from sbmlkit.analyses.expansion.method.kinetics.integration import TINY, fill_rates, integrate
from sbmlkit.analyses.expansion.method.kinetics.motifs import MAX_CONSTANTS
from sbmlkit.jit import kernel


@kernel
def propagate(
    roles: np.ndarray,
    inputs: np.ndarray,
    fits: np.ndarray,
    steps: np.ndarray,
    amounts: np.ndarray,
    curves: np.ndarray,
) -> None:
    """Give each site, in order, the ratio to control that its fit gives. `curves` is (condition, node, time).

    A site keeps its control curve, as its children's constants belong to that. A parent that comes later in
    the order still has its curves from the exported model, so no loop forms. `amounts` (condition, node)
    scales the sites, as a knock-down does.
    """
    nodes = curves.shape[2]
    rates, partials = np.empty((2, nodes)), np.empty((MAX_CONSTANTS, nodes))
    curve, scale = np.empty(nodes), np.empty(nodes)
    for fit in fits:
        for condition in range(len(curves)):
            first, second = curves[condition, fit.input1], curves[condition, fit.input2]
            to_pool, from_pool = fill_rates(
                roles[fit.motif], inputs[fit.motif], fit.k, first, second, rates, partials
            )
            integrate(rates, to_pool, from_pool, steps, -1.0, 0.0, curve)
            for i in range(nodes):
                if condition == 0:
                    scale[i] = max(curve[i], TINY)
                else:
                    ratio = amounts[condition, fit.site] * max(curve[i], TINY) / scale[i]
                    curves[condition, fit.site, i] = curves[0, fit.site, i] * ratio
