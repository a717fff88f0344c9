"""The mode of the whitened posterior, which is close to the mode with a, h and b integrated out."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize

from sbmlkit.analyses.lipoprotein.method.density import (
    WhitenedModel,
    log_density,
    make_target,
    parameters_at,
    position_of,
    whitened_size,
)
from sbmlkit.analyses.lipoprotein.method.model import Cells, Parameters, rough_parameters
from sbmlkit.analyses.lipoprotein.method.whitening import Linearisation, linearise


class WhitenedMode(NamedTuple):
    """A posterior, whitened, and the best point found on it."""

    target: WhitenedModel
    position: np.ndarray
    parameters: Parameters
    log_density: float


def find_mode(cells: Cells, labels: np.ndarray) -> WhitenedMode:
    """Climb from a rough start, and whiten afresh on the way."""
    reference = rough_parameters(cells, labels.max() + 1)
    for _ in range(4):
        mode = climb(cells, labels, linearise(cells, reference), reference, steps=25)
        reference = mode.parameters
    return mode


def climb(
    cells: Cells, labels: np.ndarray, linear: Linearisation, reference: Parameters, steps: int
) -> WhitenedMode:
    """Take some optimiser steps from the scales of `reference` and the best a, h and b for them."""
    target = make_target(cells, labels, linear, reference)
    start = position_of(reference, target)
    terms, families = whitened_size(target), len(reference.dof)
    start[:terms] = 0
    # The degrees of freedom stay put: at a joint mode, residuals are too small to judge tails.
    reach = np.repeat([10.0, 2.0, 0.0], [terms, len(start) - terms - families, families])
    # A log scale is known about this well, relative to a whitened coefficient.
    unit = np.repeat([1.0, 0.1], [terms, len(start) - terms])

    def cost(step: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = log_density(start + unit * step, target)
        return -value, -unit * gradient

    bounds, options = Bounds(-reach / unit, reach / unit), {"maxiter": steps}
    found = minimize(cost, 0 * start, method="L-BFGS-B", jac=True, bounds=bounds, options=options)
    position = start + unit * found.x
    return WhitenedMode(target, position, parameters_at(position, target), -found.fun)
