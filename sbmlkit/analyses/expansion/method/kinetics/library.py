"""Where the constants of a motif are likely to lie, and where a library of its curves is simulated."""

import numpy as np

from sbmlkit.analyses.expansion.method.kinetics.motifs import (
    FROM_POOL,
    HALF,
    MAX_CONSTANTS,
    MOTIFS,
    ON,
    SECOND,
)

# Means and SDs of logarithms: the odds of being phosphorylated, and k3 or k4 over what it is tied to.
_ODDS, _LATER_CONSTANT = (-0.5, 1.5), (-1.0, 1.5)


def even_points(count: int, dimensions: int) -> np.ndarray:
    """Return points of the unit cube that are evenly spread however many of the first are used.

    This is the additive recurrence on the root of x^(d+1) = x + 1, padded with zeros.
    """
    root = 2.0
    for _ in range(50):
        root = (1 + root) ** (1 / (dimensions + 1))
    points = (0.5 + np.outer(np.arange(count), root ** -np.arange(1.0, dimensions + 1))) % 1
    return np.pad(points, ((0, 0), (0, MAX_CONSTANTS - dimensions)))


def prior_spreads(speed_sd: float) -> tuple[np.ndarray, np.ndarray]:
    """Return each motif's prior of its log constants: the centre, and the matrix that scales normal draws.

    The constants are in units of the experiment's typical speed and of their parents' typical levels. k2 sets
    the speed, k1 the occupancy, and each other constant is tied to one of those before it.
    """
    centres = np.zeros((len(MOTIFS), MAX_CONSTANTS))
    spreads = np.zeros((len(MOTIFS), MAX_CONSTANTS, MAX_CONSTANTS))
    for motif, centre, spread in zip(MOTIFS, centres, spreads, strict=True):
        centre[0], spread[0, 0], spread[:2, 1] = _ODDS[0], _ODDS[1], speed_sd
        for j, (role, which) in enumerate(motif.constants[2:], start=2):
            if role != HALF:
                tied = {ON: 0, FROM_POOL: j - 1}.get(role, 1)
                centre[j], spread[j] = centre[tied], spread[tied]
            centre[j] += 0.0 if which == SECOND else _LATER_CONSTANT[0]
            spread[j, j] = _LATER_CONSTANT[1]
    return centres, spreads
