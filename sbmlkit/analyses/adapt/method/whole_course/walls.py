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

_OPEN = 0.7  # the share of its prior's variance that a coordinate keeps
_FAR, _CLEARANCE = 2.5, 0.02  # in prior SDs. A wall stands a little differently for each member
_AWAY = 1.0  # in prior SDs: a move that shows a coordinate to be open on that side
_OBJECTION = 4.0  # a rise in chi-square
_AS_GOOD = 3.0  # SDs of chi-square
_BISECTIONS, _STEPS = 6, 12


def runnable_ends(draws: Draws, rows: Rows, engine: Sequence[Search]) -> np.ndarray:
    """The lower and upper ends of the baseline's coordinates, as seen from one of these members."""
    best, variances = _freest(draws, rows)
    count, allowed = len(variances), draws.chi2(draws.predicted[best], best) + _OBJECTION
    signs, columns = np.repeat([-1, 1], count), np.tile(np.arange(count), 2)
    at_far, ends = _chi2(draws, best, columns, signs * _FAR), np.outer([-np.inf, np.inf], np.ones(count))
    # Near its wall a parameter is felt, and so looks determined, though it is free to move away.
    free = (at_far < allowed) & (signs * (signs * _FAR - draws.x[best[0], columns]) > _AWAY)
    open_ = np.tile((variances > _OPEN) | free[:count] | free[count:], 2)
    signs, columns, at_far = signs[open_], columns[open_], at_far[open_]
    walls, alone, objects = signs * np.inf, np.isnan(at_far), at_far > allowed
    inside, outside = draws.x[best[0], columns[alone]], signs[alone] * _FAR
    for _ in range(_BISECTIONS):
        fits = _chi2(draws, best, columns[alone], middle := (inside + outside) / 2) < allowed
        inside, outside = np.where(fits, middle, inside), np.where(fits, outside, middle)
    walls[alone], walls[objects] = (
        inside,
        _pulled(draws, best, columns[objects], signs[objects] * _FAR, engine),
    )
    ends[(signs + 1) // 2, columns] = walls - signs * _CLEARANCE
    return np.where(ends[0] < ends[1], ends, [[-np.inf], [np.inf]])


def _freest(draws: Draws, rows: Rows) -> tuple[Rows, np.ndarray]:
    """Of the members that fit, the one whose baseline is most open, and its variances.

    One that leans on walls cannot move to look for them.
    """
    chi2 = draws.chi2(draws.predicted[rows], rows)
    rows = rows[chi2 <= chi2.min() + _AS_GOOD * np.sqrt(2 * len(draws.posterior.points))]
    variances = np.nan_to_num([linearised(draws, row)[0][0].baseline_variances() for row in rows[:, None]])
    freest = variances.sum(axis=1).argmax()
    return rows[[freest]], variances[freest]


def _chi2(draws: Draws, best: Rows, columns: np.ndarray, coordinates: np.ndarray) -> np.ndarray:
    """With each of these coordinates moved alone."""
    x = draws.x[rows := best.repeat(len(columns))]
    x[range(len(columns)), columns] = coordinates
    return draws.chi2(draws.predict(x, rows), rows) if len(columns) else np.zeros(0)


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
