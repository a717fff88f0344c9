"""The check of a compiled run: some members, run again in RoadRunner from their stored parameters."""

from dataclasses import replace

import numpy as np

from sbmlkit.analyses.adapt.method.study import Study, no_seeds
from sbmlkit.engines.choice import stepper_for
from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import RunError
from sbmlkit.runs.runner import Arrays

_ALLOWED = 1000  # times the step tolerance, as errors add up over the steps of all segments


def replay_differences(study: Study, members: Arrays, tolerance: float) -> np.ndarray:
    """Each member's largest difference in a state, relative to that state's peak. Raises if too large."""
    reference = replace(study, stepper=stepper_for(study.problem.model, "roadrunner"))
    table = study.table_at(members["baseline"])
    states, accuracy = len(study.problem.model.rates), Accuracy(min(1e-8, tolerance / 10))
    batch = reference.begin(table, no_seeds(table), accuracy)
    stored, replayed = members["changing"], [batch.values[:, :states].copy()]
    for step in range(1, len(study.grid)):
        batch.values[:, study.columns] = stored[:, step, np.searchsorted(study.changing, study.columns)]
        reference.advance(batch, table, no_seeds(table), study.grid[step - 1], study.grid[step], accuracy)
        replayed.append(batch.values[:, :states].copy())
    for failure in batch.failures[~batch.alive]:
        raise RunError(
            f"The compiled run cannot be checked, as RoadRunner fails on an accepted member: {failure}."
        )
    sizes = (
        np.abs(stored[:, :, :states]).max(axis=1, keepdims=True)
        + accuracy.floor * reference.stepper.scale(batch)[:, None, None]
    )
    differences = np.abs(np.stack(replayed, axis=1) - stored[:, :, :states]) / sizes
    if (largest := float(differences.max(initial=0))) > max(_ALLOWED * tolerance, 1e-5):
        _, step, state = np.unravel_index(differences.argmax(), differences.shape)
        raise RunError(
            f"The engines disagree: RoadRunner differs by {largest:.2g} in "
            f"{study.problem.model.states[state]} at time {study.grid[step]:g}. Run again with more "
            "segments, a smaller tolerance, or the engine 'roadrunner'."
        )
    return differences.max(axis=(1, 2), initial=0)
