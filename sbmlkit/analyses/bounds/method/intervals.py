"""Profile-likelihood intervals of parameters and predictions.

Each end is a search of its own. The searches then help each other: a point that one found may lie beyond
another's end, or fit better than the best fit, and the searches that this concerns are run again from there.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from sbmlkit.analyses.bounds.method.one_end import End, EndSearch, Request
from sbmlkit.errors import RunError
from sbmlkit.estimation.constrained.walk import SIDES
from sbmlkit.estimation.fitting.descent import Descent
from sbmlkit.estimation.fitting.multistart import SAME_OPTIMUM, Search
from sbmlkit.runs.outcomes import from_arrays
from sbmlkit.runs.run import fingerprint
from sbmlkit.runs.runner import Runner

_MOST_ROUNDS = 8  # of sharing points, for one best fit


@dataclass(frozen=True)
class Intervals:
    """`ends[quantity, sign]` is the furthest of `searches[quantity, sign]`. Sign 1 is the lower end."""

    best: Descent
    threshold: float  # how far twice the negative log posterior may rise above the best fit's
    values: np.ndarray  # of the quantities, at the best fit
    searches: dict[tuple[int, int], list[End]]
    ends: dict[tuple[int, int], End]


def find_intervals(
    search: EndSearch,
    refit: Search,
    optima: Sequence[Descent],
    threshold_at: Callable[[np.ndarray], float],
    runner: Runner,
) -> Intervals:
    """The intervals of all quantities around the best of `optima`, or of a better fit if one turns up."""
    best = min(optima, key=lambda descent: descent.value)
    known = [(descent.x, 2 * descent.value) for descent in optima]
    # Along an endless valley each profile gains a little, so ever more is needed to begin again.
    worthwhile = 2 * SAME_OPTIMUM
    while True:
        found = _around(best, threshold_at(best.x), known, search, runner, worthwhile)
        if isinstance(found, Intervals):
            return found
        (stored,) = replace(runner, progress=False).map(
            refit, {fingerprint(found): (0, found)}, label="Refitting"
        )
        best = min(best, from_arrays(Descent, stored), key=lambda descent: descent.value)
        worthwhile *= 1.5


def _around(
    best: Descent,
    threshold: float,
    known: list[tuple[np.ndarray, float]],
    search: EndSearch,
    runner: Runner,
    worthwhile: float,
) -> Intervals | np.ndarray:
    """The intervals, or a point whose gain over `best` is worthwhile. Adds what it finds to `known`."""
    values, least = search.quantities.values(best.x), 2 * best.value
    searches: dict[tuple[int, int], list[End]] = {
        (k, s): [] for k in range(len(values)) for s in SIDES.values()
    }
    starts = dict.fromkeys(searches, best.x)
    points, at_points, looked_at = [best.x], [values], 0
    tried: set[str] = set()
    for _ in range(_MOST_ROUNDS):
        requests = {
            _key(key, x, best): Request(*key, x, values[key[0]], least, least + threshold)
            for key, x in starts.items()
        }
        tried |= requests.keys()
        for key, stored in zip(starts, runner.map(search, requests, label="Profiling"), strict=True):
            searches[key].append(end := from_arrays(End, stored))
            known.append((end.x, end.cost))
            if end.costs.min() < least - worthwhile:
                return end.least_x
        for x, cost in known[looked_at:]:
            if cost <= least + threshold:
                with suppress(RunError):  # the point is only a suggestion
                    at_points.append(search.quantities.values(x))
                    points.append(x)
        looked_at, ends = len(known), {key: _furthest(found, key[1]) for key, found in searches.items()}
        beyond = _points_beyond(ends, values, np.array(at_points))
        starts = {key: points[k] for key, k in beyond.items() if _key(key, points[k], best) not in tried}
        if not starts:
            break
    for key, k in beyond.items():
        reason = "Another search passed this end, and none went on from there."
        ends[key] = replace(ends[key], value=at_points[k][key[0]], stopped_by="failure", reason=reason)
    return Intervals(best, threshold, values, searches, ends)


def _points_beyond(
    ends: dict[tuple[int, int], End], best: np.ndarray, at_points: np.ndarray
) -> dict[tuple[int, int], int]:
    """For each end that a point lies beyond, the row of the furthest. An end at the bounds stays open."""
    beyond = {}
    for (quantity, sign), end in ends.items():
        leader = int(np.argmin(sign * at_points[:, quantity]))
        lead = sign * (end.value - at_points[leader, quantity])
        if end.stopped_by != "bounds" and lead > 2e-3 * abs(end.value - best[quantity]) + 1e-6 * abs(
            end.value
        ):
            beyond[quantity, sign] = leader
    return beyond


def _furthest(ends: Sequence[End], sign: int) -> End:
    return min(ends, key=lambda end: (end.stopped_by != "bounds", sign * end.value))


def _key(end: tuple[int, int], start: np.ndarray, best: Descent) -> str:
    """A checkpoint's name says all that the search depends on, since more starts may change the best fit."""
    return f"{end[0]} {end[1]} {fingerprint(np.append(start, best.x))}"
