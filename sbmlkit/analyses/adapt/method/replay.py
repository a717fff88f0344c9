"""The check of a compiled run: some members, run again in RoadRunner from their stored parameters."""

from dataclasses import replace

import numpy as np

from sbmlkit.analyses.adapt.method.study import ConditionStudy
from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import InputError, RunError
from sbmlkit.estimation.courses import Courses
from sbmlkit.estimation.ensemble import Members
from sbmlkit.problem.expression import symbol

_ALLOWED = 1000  # times the step tolerance, as errors add up over the steps of all segments
_NEGLIGIBLE = 1e-9  # of the largest state


def replay_differences(
    study: ConditionStudy, members: Members, changing: np.ndarray, tolerance: float
) -> np.ndarray:
    """Each member's largest difference in a state, relative to that state's peak.

    RoadRunner is itself wrong on some models. If it disagrees, a far tighter compiled run decides: the
    differences are NaN if that confirms the members, and otherwise this raises a `RunError`.
    """
    states, allowed = study.problem.model.states, max(_ALLOWED * tolerance, 1e-5)
    stored = changing[:, :, : len(states)].T
    if not states:
        return np.zeros(0)
    peaks = np.abs(stored).max(axis=1, keepdims=True)
    accuracy = Accuracy(min(1e-8, tolerance / 100))
    courses = Courses(study.problem, study.experiment, study.grid, [*map(symbol, states)], accuracy=accuracy)
    for engine in ("roadrunner", "compiled"):
        try:
            replayed = replace(courses, engine=engine)(members)["values"]
        except InputError:  # RoadRunner cannot take the model in pieces
            continue
        differences = np.nan_to_num(
            np.abs(replayed - stored) / (peaks + _NEGLIGIBLE * peaks.max() + 1e-300), nan=np.inf
        )
        if differences.max() <= allowed:
            return differences.max(axis=(0, 1)) * (1 if engine == "roadrunner" else np.nan)
    state, step, _ = np.unravel_index(differences.argmax(), differences.shape)
    raise RunError(
        f"The engines disagree with the stored members, by {differences.max():.2g} in {states[state]} at "
        f"time {study.grid[step]:g}. Run again with a smaller tolerance, or the engine 'roadrunner'."
    )
