"""Members that begin alike, such as experiments with one resting period, share that beginning."""

from collections.abc import Callable, Set

import numpy as np

from sbmlkit.engines.protocol import Batch, Probes, Readings
from sbmlkit.problem.model import Model

# Advances a batch in place, given which of the members it holds.
Run = Callable[[np.ndarray, Batch, Probes], Readings]


class Sharing:
    """Members that agree in the variables `felt` and `changing` go the same way. Only the latter change."""

    def __init__(self, model: Model, felt: Set[str], changing: Set[str]) -> None:
        self.changes = np.array([name in changing for name in model.variables], dtype=bool)
        self._felt = np.flatnonzero(self.changes | np.array([name in felt for name in model.variables], bool))

    def groups(self, batch: Batch, *more: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first member of each group, and each member's group. They agree in `more` too."""
        parts = [np.array([*more, batch.alive]).T, batch.triggers, batch.values.take(self._felt, axis=1)]
        if directions := batch.tangents.shape[2]:  # a blend of them is equal only if all are
            parts.append((batch.tangents @ np.cos(np.arange(directions))).take(self._felt, axis=1))
        leaders: dict[bytes, int] = {}
        led_by = [leaders.setdefault(key.tobytes(), k) for k, key in enumerate(np.concatenate(parts, axis=1))]
        first = np.array(list(leaders.values()))
        return first, first.searchsorted(led_by)

    def count(self, batch: Batch, *more: np.ndarray) -> int:
        return len(self.groups(batch, *more)[0])


def advance_shared(
    run: Run, sharing: Sharing, batch: Batch, start: np.ndarray, end: np.ndarray, probes: Probes
) -> Readings:
    """As `run`, but once for each group of members."""
    fires_at_end = np.zeros(len(batch), dtype=bool)
    if batch.triggers.shape[1]:
        fires_at_end[probes.members[probes.times == end[probes.members]]] = True
    leaders, group = sharing.groups(batch, start, end, fires_at_end)
    if len(leaders) == len(batch) or batch.trace:
        return run(np.arange(len(batch)), batch, probes)
    changes, led, of_probe = sharing.changes, batch[leaders], group[probes.members]
    order = np.lexsort((probes.times, of_probe))
    read = run(leaders, led, Probes(of_probe[order], probes.times[order], probes.watched))
    if len(probes):  # each member keeps its own constants
        rows, own_tangents = order.argsort(), batch.tangents[probes.members[:, None], probes.watched]
        values = np.where(changes, read.values[rows], batch.values[probes.members])
        read = Readings(
            values, np.where(changes[probes.watched, None], read.tangents[rows], own_tangents), read.floors
        )
    batch.values, batch.triggers = np.where(changes, led.values[group], batch.values), led.triggers[group]
    batch.tangents = np.where(changes[:, None], led.tangents[group], batch.tangents)
    for member in (led.failures[group] != batch.failures).nonzero()[0]:
        if not batch.failures[member]:
            batch.fail(member, led.failures[group[member]])
    return Readings(read.values, read.tangents, None if read.floors is None else read.floors[group])
