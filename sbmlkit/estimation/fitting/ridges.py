"""Points far from a best fit that fit as well: a check of what its curvature claims.

A ridge may look like a ratio where the fit happened to end, and bend further on.
"""

from dataclasses import replace

import numpy as np

from sbmlkit.estimation.fitting.closed_form import Reduced
from sbmlkit.estimation.fitting.coordinates import Coordinates
from sbmlkit.estimation.fitting.effort import Effort
from sbmlkit.estimation.fitting.race import Pace, Racer
from sbmlkit.estimation.objective import Objective

_PACE = Pace(3, 10, 25, damping=1e-8)
_FIRST_STRIDE, _LONGEST_STRIDE, _MOST_STRIDES = 0.15, 1.5, 25
_AT_ONCE = 12  # parameters
_SECONDS = 3.0  # of `Effort`
_TOLERANCE = 1e-8


def along_ridges(
    objective: Objective, x: np.ndarray, columns: np.ndarray, rise: float
) -> tuple[np.ndarray, np.ndarray]:
    """Move each of these parameters toward both bounds and refit, until the cost is up by `rise`.

    Returns the points within that, and the columns that there was time to follow to their ends.
    """
    accuracy = replace(objective.simulator.accuracy, relative=_TOLERANCE, sensitivity_factor=100)
    reduced = Reduced(objective.with_accuracy(accuracy), closed_form=False)
    coordinates = Coordinates(reduced)
    racer, origin = Racer(coordinates, Effort(objective), _SECONDS, _PACE.most_steps), coordinates.of(x[None])
    limit, found, followed = racer.values(reduced, origin)[0] + rise, [origin], 0
    while followed < len(columns) and not racer.out_of_time:
        held = np.repeat(columns[followed : followed + _AT_ONCE], 2)
        here, signs = origin.repeat(len(held), axis=0), np.resize([-1.0, 1.0], len(held))
        heading = signs[:, None] * (np.arange(len(x)) == held[:, None])
        for stride in np.minimum(_FIRST_STRIDE * 2.0 ** np.arange(_MOST_STRIDES), _LONGEST_STRIDE):
            rows = np.arange(len(held))
            ends = np.where(signs < 0, coordinates.lower[held], coordinates.upper[held])
            lengths = np.minimum(stride, np.abs(ends - here[rows, held]))
            there = racer.race(reduced, here + lengths[:, None] * heading, _PACE, limit, held=held)
            found.append(there.x[within := there.cost < limit])
            going = within & (lengths == stride)
            heading, here, held, signs = (
                ((there.x - here) / stride)[going],
                there.x[going],
                held[going],
                signs[going],
            )
            if not going.any() or racer.out_of_time:
                break
        followed += 0 if racer.out_of_time else _AT_ONCE
    return coordinates.to_outer(np.vstack(found)), columns[:followed]
