"""Members that begin alike, such as experiments with one resting period, share that beginning."""

from collections.abc import Callable, Collection

import numpy as np

from sbmlkit.engines.protocol import Batch, Probes, Readings
from sbmlkit.problem.model import Model

# Advances a batch in place, given which of the members it holds.
Run = Callable[[np.ndarray, Batch, Probes], Readings]


class Sharing:
    """Members that agree in the variables `felt` and `changing` go the same way. Only the latter change."""

    def __init__(self, model: Model, felt: Collection[str], changing: Collection[str]) -> None:
        self.changing = np.array(sorted(model.index[name] for name in changing), dtype=np.int64)
        self._felt = np.array(
            sorted(model.index[n] for n in {*felt, *changing} if n in model.index), dtype=int
        )

    def groups(self, batch: Batch, *more: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first member of each group, and each member's group. They agree in `more` too."""
        blend = np.cos(np.arange(batch.tangents.shape[2]))  # equal only if all tangents are
        felt = batch.values[:, self._felt], (batch.tangents @ blend)[:, self._felt]
        seen: dict[bytes, int] = {}
        keys = np.column_stack([*more, batch.alive, batch.triggers, *felt])
        return np.unique(
            [seen.setdefault(key.tobytes(), k) for k, key in enumerate(keys)], return_inverse=True
        )

    def count(self, batch: Batch, *more: np.ndarray) -> int:
        return len(self.groups(batch, *more)[0])


def advance_shared(
    run: Run, sharing: Sharing, batch: Batch, start: np.ndarray, end: np.ndarray, probes: Probes
) -> Readings:
    """As `run`, but once for each group of members."""
    fires_at_end = np.zeros(len(batch), dtype=bool)
    fires_at_end[probes.members[probes.times == end[probes.members]]] = batch.triggers.shape[1] > 0
    leaders, group = sharing.groups(batch, start, end, fires_at_end)
    if len(leaders) == len(batch) or batch.trace:
        return run(np.arange(len(batch)), batch, probes)
    order, changing, led = np.lexsort((probes.times, group[probes.members])), sharing.changing, batch[leaders]
    of_leaders = Probes(group[probes.members][order], probes.times[order], probes.watched)
    read = run(leaders, led, of_leaders)
    # Each member keeps its own constants.
    readings = Readings(
        batch.values[probes.members],
        batch.tangents[probes.members[:, None], probes.watched],
        None if read.floors is None else read.floors[group],
    )
    readings.values[order[:, None], changing] = read.values[:, changing]
    watched = np.flatnonzero(np.isin(probes.watched, changing))
    readings.tangents[order[:, None], watched] = read.tangents[:, watched]
    batch.values[:, changing] = led.values[group[:, None], changing]
    batch.tangents[:, changing], batch.triggers = led.tangents[group[:, None], changing], led.triggers[group]
    for member in np.flatnonzero(batch.alive & ~led.alive[group]):
        batch.fail(member, led.failures[group[member]])
    return readings
