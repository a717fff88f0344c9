"""Where the model stops running, as where a capacity falls below the flux and no steady state is left.

The posterior simply ends at such a wall. But members whose centres lay beyond it would all pile up against
it, so the prior of a parameter that the data leave open is cut just short of it.
"""

from collections.abc import Sequence

import numpy as np

from sbmlkit.analyses.adapt.method.whole_course.descent import descend
from sbmlkit.analyses.adapt.method.whole_course.draws import Draws, Rows
from sbmlkit.analyses.adapt.method.whole_course.simulation import Search
from sbmlkit.analyses.adapt.method.whole_course.updates import linearised

_UNFELT, _OPEN = 0.7, 0.3  # shares of its prior's variance that a coordinate keeps
_FAR, _CLEARANCE = 2.5, 0.02  # in prior SDs. A wall stands a little differently for each member
_AWAY = 1.0  # in prior SDs: a move that shows a coordinate to be open on that side
_OBJECTION = 4.0  # a rise in chi-square
_AS_GOOD = 3.0  # SDs of chi-square
_BISECTIONS, _STEPS = 6, 12


def runnable_ends(draws: Draws, rows: Rows, engine: Sequence[Search]) -> np.ndarray:
    """The lower and upper ends of the baseline's coordinates, as seen from these members."""
    chi2 = draws.chi2(draws.predicted[rows], rows)
    fitting = chi2 <= chi2.min() + _AS_GOOD * np.sqrt(2 * len(draws.posterior.points))
    rows, allowed = rows[fitting], chi2[fitting] + _OBJECTION
    variances = np.nan_to_num([linearised(draws, row)[0].shared_variances() for row in rows])
    # Near its wall a parameter is felt, and looks determined. So a member that leaves it open looks.
    freest = variances.sum(axis=1).argmax()
    viewers = np.where(variances[freest] > _UNFELT, freest, variances.argmax(axis=0))
    # From here on, arrays are by side and coordinate.
    signs, columns, viewers = np.broadcast_arrays([[-1], [1]], np.arange(len(viewers)), viewers)
    starts, ends = draws.x[rows[viewers], columns], signs * np.inf

    def excess(chosen: np.ndarray, coordinates: np.ndarray) -> np.ndarray:
        """Of chi-square over what is allowed, with each of these coordinates moved alone."""
        own = rows[viewers[chosen]]
        x = draws.x[own]
        x[np.arange(len(own)), columns[chosen]] = coordinates
        return draws.chi2(draws.predict(x, own), own) - allowed[viewers[chosen]]

    at_far = excess(np.ones(signs.shape, dtype=bool), _FAR * signs.ravel()).reshape(signs.shape)
    unfelt = (at_far < 0).any(axis=0)
    open_ = (variances.max(axis=0) > _OPEN) | ((at_far < 0) & (_FAR - signs * starts > _AWAY)).any(axis=0)
    if (alone := open_ & unfelt & np.isnan(at_far)).any():
        inside, outside = starts[alone], signs[alone] * _FAR
        for _ in range(_BISECTIONS):
            fits = excess(alone, middle := (inside + outside) / 2) < 0
            inside, outside = np.where(fits, middle, inside), np.where(fits, outside, middle)
        ends[alone] = inside
    together = open_ & ~alone & ~(at_far < 0)
    ends[together] = _pulled(draws, rows[[freest]], columns[together], signs[together] * _FAR, engine)
    ends -= signs * _CLEARANCE
    return np.where(ends[0] < ends[1], ends, [[-np.inf], [np.inf]])


def _pulled(
    draws: Draws, best: Rows, columns: np.ndarray, goals: np.ndarray, engine: Sequence[Search]
) -> np.ndarray:
    """Where the other parameters can make up for a move, a wall is found by pulling toward it.

    Only the engine can tell that a steady state has turned unstable.
    """
    walls, state = np.sign(goals) * np.inf, draws.state(best)
    for first in range(0, len(columns), len(draws.all)):
        own = np.arange(len(columns))[first : first + len(draws.all)]
        probes = Draws(draws.posterior, draws.searches, [np.random.default_rng(0) for _ in own], draws.drifts)
        probes.start_at(probes.all, state, np.zeros(len(own), dtype=int))
        probes.centre[:] = probes.x
        probes.centre[probes.all, columns[own]] = goals[own]
        descend(probes, probes.all, 1.0, _STEPS)
        inside, outside = draws.x[best].repeat(len(own), axis=0), probes.x
        rows = np.flatnonzero(
            probes.blocked | np.isnan(probes.predict(outside, probes.all, engine)).any(axis=1)
        )
        for _ in range(_BISECTIONS if len(rows) else 0):
            runs = ~np.isnan(probes.predict(middle := (inside[rows] + outside[rows]) / 2, rows, engine)).any(
                axis=1
            )
            inside[rows[runs]], outside[rows[~runs]] = middle[runs], middle[~runs]
        walls[own[rows]] = inside[rows, columns[own[rows]]]
    return walls
