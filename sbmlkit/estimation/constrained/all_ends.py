"""Both ends of many intervals, each a task of the runner.

The searches help each other: a point that one found may lie beyond another's end, which is then searched
again from there.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np

from sbmlkit.errors import RunError
from sbmlkit.estimation.constrained.one_end import End, Request
from sbmlkit.estimation.constrained.walk import CLOSE, NOISE, SIDES
from sbmlkit.runs.outcomes import as_arrays, from_arrays
from sbmlkit.runs.run import fingerprint
from sbmlkit.runs.runner import Arrays, Runner

Key = tuple[int, int]  # a quantity, and 1 for its lower end or -1 for its upper


class Quantities(Protocol):
    """What gets intervals. It travels to the workers."""

    @property
    def ids(self) -> Sequence[str]: ...

    def values(self, x: np.ndarray) -> np.ndarray: ...

    def end(self, request: Request) -> End: ...


@dataclass(frozen=True)
class Ends:
    """`furthest[key]` is the furthest of `searches[key]`. `values` are the quantities' at the best fit."""

    values: np.ndarray
    searches: dict[Key, list[End]]
    furthest: dict[Key, End]


def search_ends(
    quantities: Quantities,
    best: np.ndarray,
    least: float,
    limit: float,
    runner: Runner,
    *,
    known: list[tuple[np.ndarray, float]] | None = None,
    sharing: int = 0,
    restart_below: float = -np.inf,
) -> Ends | np.ndarray:
    """The ends around the best fit, whose cost is `least`; or a point with a cost under `restart_below`.

    Parameters
    ----------
    known
        Points with their costs, to share besides those that are found. These are added to it.
    sharing
        How many times ends that a point lies beyond are searched again.
    """
    values, known = quantities.values(best), [] if known is None else known
    searches: dict[Key, list[End]] = {(k, sign): [] for k in range(len(values)) for sign in SIDES.values()}
    starts, points, at_points, looked_at = dict.fromkeys(searches, best), [best], [values], 0
    tried: set[str] = set()
    beyond: dict[Key, int] = {}

    def name(key: Key, start: np.ndarray) -> str:
        """Of a checkpoint. It says all that the search depends on, as more starts may change the best fit."""
        return f"{key[1]} {fingerprint([quantities.ids[key[0]], start, best])}"

    for _ in range(1 + sharing):
        requests = {name(key, x): Request(*key, x, values[key[0]], least, limit) for key, x in starts.items()}
        tried |= requests.keys()
        found = runner.map(partial(_end, quantities), requests, label="Profiling")
        for key, stored in zip(starts, found, strict=True):
            searches[key].append(end := from_arrays(End, stored))
            known.append((end.x, end.cost))
            if end.costs.min() < restart_below:
                return end.least_x
        ends = {key: _furthest(own, key[1]) for key, own in searches.items()}
        for x in (x for x, cost in known[looked_at:] if sharing and cost <= limit):
            with suppress(RunError):  # the point is only a suggestion
                at_points.append(quantities.values(x))
                points.append(x)
        looked_at, beyond = len(known), _points_beyond(ends, values, np.array(at_points)) if sharing else {}
        if not (starts := {key: points[k] for key, k in beyond.items() if name(key, points[k]) not in tried}):
            break
    for key, k in beyond.items():
        reason = "Another search passed this end, and none went on from there."
        ends[key] = replace(ends[key], value=at_points[k][key[0]], stopped_by="failure", reason=reason)
    return Ends(values, searches, ends)


def _end(quantities: Quantities, request: Request) -> Arrays:
    return as_arrays(quantities.end(request))


def _points_beyond(ends: dict[Key, End], best: np.ndarray, at_points: np.ndarray) -> dict[Key, int]:
    """For each end that a point lies beyond, the row of the furthest. An end at the bounds stays open."""
    beyond = {}
    for (quantity, sign), end in ends.items():
        leader = int(np.argmin(sign * at_points[:, quantity]))
        lead = sign * (end.value - at_points[leader, quantity])
        precision = 2 * CLOSE * abs(end.value - best[quantity]) + NOISE * abs(end.value)
        if end.stopped_by != "bounds" and lead > precision:
            beyond[quantity, sign] = leader
    return beyond


def _furthest(ends: Sequence[End], sign: int) -> End:
    return min(ends, key=lambda end: (end.stopped_by != "bounds", sign * end.value))
