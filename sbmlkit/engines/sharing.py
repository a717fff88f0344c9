"""Members that begin alike, such as experiments with one resting period, share that beginning."""

import numpy as np

from sbmlkit.engines.protocol import Accuracy, Batch, Engine, Probes, Readings, Stretch


def integrate_shared(
    engine: Engine, in_rates: np.ndarray, batch: Batch, stretch: Stretch, probes: Probes, accuracy: Accuracy
) -> Readings:
    """As `engine.integrate`, but once for members that agree in their states and the variables `in_rates`."""
    states = len(engine.model.rates)
    felt = np.union1d(np.arange(states), in_rates)
    tangents = batch.tangents @ np.cos(np.arange(batch.tangents.shape[2]))  # equal only if all are
    keys = np.column_stack(
        [stretch.start, stretch.end, batch.alive, batch.values[:, felt], tangents[:, felt]]
    )
    seen: dict[bytes, int] = {}
    leaders, group = np.unique(
        [seen.setdefault(key.tobytes(), k) for k, key in enumerate(keys)], return_inverse=True
    )
    if len(leaders) == len(batch):
        return engine.integrate(batch, stretch, probes, accuracy)
    order = np.lexsort((probes.times, group[probes.members]))
    led = batch[leaders]
    of_leaders = Stretch(*(array[leaders] for array in vars(stretch).values()))
    read = engine.integrate(
        led, of_leaders, Probes(group[probes.members][order], probes.times[order], probes.watched), accuracy
    )
    # Only the states are shared. Each member keeps its own constants.
    readings = Readings(batch.values[probes.members], batch.tangents[probes.members[:, None], probes.watched])
    readings.values[order, :states] = read.values[:, :states]
    watched = np.flatnonzero(probes.watched < states)
    readings.tangents[order[:, None], watched] = read.tangents[:, watched]
    batch.values[:, :states], batch.tangents[:, :states] = (
        led.values[group, :states],
        led.tangents[group, :states],
    )
    for member in np.flatnonzero(batch.alive & ~led.alive[group]):
        batch.fail(member, led.failures[group[member]])
    return readings
