"""Sensitivities by central differences, for the engine that has no exact ones."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sbmlkit.engines.protocol import Accuracy, Batch, Probes, Readings

# Differences magnify integration error by 1 / STEP, so they need a tight tolerance to be right.
STEP = 1e-4
TOLERANCE = 1e-11

# Runs copies of the members `origins` in place.
Run = Callable[[Batch, np.ndarray, Probes, Accuracy], Readings]


def by_differences(run: Run, batch: Batch, probes: Probes, accuracy: Accuracy) -> Readings:
    """Do as `run` would with tangents, by running copies that are moved a little along each direction."""
    count, variables, _ = batch.tangents.shape
    members, directions = np.nonzero(batch.tangents.any(axis=1))
    origins = np.concatenate([np.arange(count), members, members])
    moves = STEP * batch.tangents[members, :, directions]
    values = batch.values[origins] + np.concatenate([np.zeros_like(batch.values), moves, -moves])
    still = np.zeros((len(origins), variables, 0))
    copies = Batch(values, still, batch.triggers[origins], batch.failures[origins], batch.waiting[origins])
    copy_of_row, rows = _rows_of(probes, origins)
    tight = replace(accuracy, relative=min(accuracy.relative, TOLERANCE))
    read = run(copies, origins, Probes(copy_of_row, probes.times[rows]), tight).values

    batch.values, batch.triggers = copies.values[:count], copies.triggers[:count]
    batch.failures, batch.waiting = copies.failures[:count], copies.waiting[:count]
    up, down = np.split(copies.values[count:], 2)
    batch.tangents[members, :, directions] = (up - down) / (2 * STEP)
    for copy in np.flatnonzero(~copies.alive & batch.alive[origins]):
        batch.fail(origins[copy], copies.failures[copy])
    readings = Readings.blank(probes, batch)
    readings.values[:] = read[: len(probes)]
    up, down = np.split(read[len(probes) :, probes.watched], 2)
    moved = slice(len(probes), len(probes) + len(up))
    readings.tangents[rows[moved], :, directions[copy_of_row[moved] - count]] = (up - down) / (2 * STEP)
    return readings


def _rows_of(probes: Probes, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The probes of each of `members` in turn: its position in `members`, and the probe's row."""
    first, last = (np.searchsorted(probes.members, members, side) for side in ("left", "right"))
    position = np.repeat(np.arange(len(members)), last - first)
    return position, np.arange(len(position)) + (last - np.cumsum(last - first))[position]
