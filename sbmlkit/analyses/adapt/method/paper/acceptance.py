"""Which of the paper's members count: those within the 95% interval of every measurement."""

from dataclasses import fields

import numpy as np
from scipy.special import ndtri

from sbmlkit.analyses.adapt.method.paper.curves import LIMIT
from sbmlkit.analyses.adapt.method.paper.penalties import Weights
from sbmlkit.analyses.adapt.method.study import ConditionStudy
from sbmlkit.runs.runner import Arrays

_ERRORS = ("data", "correlation", "fluctuation")  # Eq. 7, 8 and 11


def acceptance_limits(study: ConditionStudy) -> np.ndarray:
    """How many SDs from each measured mean a member may be: the data's 95% interval.

    A point that the fit cannot follow misses that interval one time in twenty, even for the true model. So
    for m such points the interval is at least the one that holds all m true means with 95% probability.
    """
    errors = np.concatenate([output.error / output.series.sd for output in study.outputs])
    points = study.unfollowed_points
    return np.maximum(LIMIT, errors * (ndtri((1 + 0.95 ** (1 / points)) / 2) if points else 0))


def judge_members(study: ConditionStudy, members: Arrays) -> Arrays:
    """Each member's outcome, with the first output and time at which it left the data's 95% interval."""
    names = np.array([series.name for series in study.series for _ in series.times])
    times = np.concatenate([series.times for series in study.series])
    outside, failed = np.abs(members["deviations"]) > acceptance_limits(study), members["failure"] != ""
    first = np.where(outside, times, np.inf).argmin(axis=1)
    rejected = outside.any(axis=1) & ~failed
    return {
        "outcome": np.select([failed, rejected], ["failed", "rejected"], "accepted"),
        "cause": np.where(rejected, names[first], members["failure"]),
        "time": np.where(rejected, times[first], members["failure_time"]),
        "chi2": (members["deviations"] ** 2).sum(axis=1),
        **{f"{name}_error": members["errors"][:, k] for k, name in enumerate(_ERRORS)},
        **{f"{field.name}_weight": members["weights"][:, k] for k, field in enumerate(fields(Weights))},
    }
