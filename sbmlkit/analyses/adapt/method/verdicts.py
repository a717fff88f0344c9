"""What an ensemble shows: which members count, and which conclusions come from the data."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np
import pandas as pd
from scipy.special import ndtri

from sbmlkit.analyses.adapt.method.penalties import Weights
from sbmlkit.analyses.adapt.method.series import LIMIT
from sbmlkit.analyses.adapt.method.study import Study
from sbmlkit.runs.runner import Arrays

GROUPS = (0.1, 0.05)
LEAST_MEMBERS = 20  # for any verdict on a level or a direction
AGREEMENT = 0.95  # of the members, for a direction
_ERRORS = ("data", "correlation", "fluctuation")  # Eq. 7, 8 and 11


def acceptance_limits(study: Study) -> np.ndarray:
    """How many SDs from each measured mean a member may be: the data's 95% interval.

    A point that the fit cannot follow misses that interval one time in twenty, even for the true model. So
    for m such points the interval is at least the one that holds all m true means with 95% probability.
    """
    errors = np.concatenate([output.error / output.series.sd for output in study.outputs])
    points = study.unfollowed_points
    return np.maximum(LIMIT, errors * (ndtri((1 + 0.95 ** (1 / points)) / 2) if points else 0))


def judge_members(study: Study, members: Arrays) -> pd.DataFrame:
    """Each member's outcome, with the first output and time at which it left the data's 95% interval."""
    names = np.array([series.name for series in study.series for _ in series.times])
    times = np.concatenate([series.times for series in study.series])
    outside, failed = np.abs(members["deviations"]) > acceptance_limits(study), members["failure"] != ""
    first = np.where(outside, times, np.inf).argmin(axis=1)
    rejected = outside.any(axis=1) & ~failed
    return pd.DataFrame(
        {
            "outcome": np.select([failed, rejected], ["failed", "rejected"], "accepted"),
            "cause": np.where(rejected, names[first], members["failure"]),
            "time": np.where(rejected, times[first], members["failure_time"]),
            "start_moved": members["start_moved"],
            "chi2": (members["deviations"] ** 2).sum(axis=1),
            **{f"{name}_error": members["errors"][:, k] for k, name in enumerate(_ERRORS)},
            **{f"{field.name}_weight": members["weights"][:, k] for k, field in enumerate(fields(Weights))},
        }
    )


def best_fraction(correlation_errors: np.ndarray, fraction: float) -> np.ndarray:
    """The group G_f: the members with the lowest summed Eq. 8."""
    return np.argsort(correlation_errors, kind="stable")[: max(round(fraction * len(correlation_errors)), 2)]


def band(values: np.ndarray) -> dict[str, np.ndarray]:
    """The median and the central 95% over members (the first axis), of those that are defined."""
    finite = np.isfinite(values)
    if finite.all():
        median, lower, upper = np.quantile(values, [0.5, 0.025, 0.975], axis=0)
    else:
        median, lower, upper = (
            pd.DataFrame(np.where(finite, values, np.nan)).quantile([0.5, 0.025, 0.975]).to_numpy()
        )
    return {"median": median.astype(float), "lower": lower.astype(float), "upper": upper.astype(float)}


def variance_reduction(group: np.ndarray, control: np.ndarray) -> np.ndarray:
    """1 - Var(group) / Var(control) at each time; of logarithms where possible, as the tails are heavy."""
    with np.errstate(all="ignore"):
        positive = (group > 0).all() and (control > 0).all()
        own, other = (
            np.var(np.log(x) if positive else x, axis=0, ddof=1, dtype=float) for x in (group, control)
        )
        return np.where(
            other > 1e-12 * np.abs(control).mean() ** (2 * (not positive)), 1 - own / other, np.nan
        )


def judge_level(courses: np.ndarray, prior: np.ndarray, starts: np.ndarray) -> dict[str, float | str]:
    """Do the data fix a quantity's baseline? `prior` has its values at random `starts`, before any fit."""
    usable = np.isfinite(courses).all(axis=1)
    values, starts, prior = courses[usable, 0], starts[usable], prior[np.isfinite(prior)]
    if min(len(values), len(prior)) < LEAST_MEMBERS:
        return {"level": "too few members", "range_over_prior": np.nan, "share_from_prior": np.nan}
    if (np.abs(values) <= 1e-5 * np.abs(courses[usable]).max(axis=1)).mean() > AGREEMENT:
        return {"level": "zero at baseline", "range_over_prior": np.nan, "share_from_prior": np.nan}
    ends, prior_ends = np.quantile(values, [0.05, 0.95]), np.quantile(prior, [0.05, 0.95])
    fold = np.abs(ends).max() / np.abs(ends).min() if ends.prod() > 0 else np.inf
    scale = np.log if min(ends[0], prior_ends[0]) > 0 else np.asarray
    if np.ptp(scale(prior_ends)) <= 1e-6 * (scale is np.log or np.abs(prior_ends).max()):
        return {"level": "fixed by the model", "range_over_prior": np.nan, "share_from_prior": np.nan}
    narrowing, from_prior = np.ptp(scale(ends)) / np.ptp(scale(prior_ends)), _explained(values, starts)
    if narrowing < 0.5 and (fold < 1.5 or (fold < 4 and not from_prior > 0.5)):
        level = "determined"
    else:
        level = "partly determined" if narrowing < 0.5 and not from_prior > 0.5 else "echoes the prior"
    return {"level": level, "range_over_prior": float(narrowing), "share_from_prior": from_prior}


def _explained(values: np.ndarray, starts: np.ndarray) -> float:
    """The share of the variance of the members' ranks that their random starts predict."""
    count, size = starts.shape
    if count < 3 * size + 2:
        return np.nan
    ranks = pd.DataFrame(np.column_stack([starts, values])).rank().to_numpy() - (count + 1) / 2
    left = ranks[:, -1] - ranks[:, :-1] @ np.linalg.lstsq(ranks[:, :-1], ranks[:, -1])[0]
    return float(
        np.clip(1 - (left @ left / (count - size - 1)) / max(ranks[:, -1].var(ddof=1), 1e-300), 0, 1)
    )


def judge_direction(
    values: np.ndarray, sparse: np.ndarray, times: np.ndarray, doubtful: bool
) -> dict[str, float | str]:
    """Do the data fix a direction of change? `values` (member, time) and `sparse` start with the baseline.

    The members must agree, and the sparsest explanation of the data must move the same way. If only the
    members agree, it is the penalty that made them.
    """
    values = values[np.isfinite(values).all(axis=1)].astype(float)
    if len(values) < LEAST_MEMBERS:
        return {"direction": "too few members", "at_time": np.nan, "fold_change": np.nan, "agreement": np.nan}
    positive = (values > 0).all() and (sparse > 0).all()
    changes, sparse_change = (
        np.log(x / x[..., :1]) if positive else x - x[..., :1] for x in (values, sparse)
    )
    step = np.abs(np.median(changes, axis=0)).argmax()
    typical = np.median(changes[:, step])
    agreement = float(np.mean(changes[:, step] * typical > 0))
    if (values == values[:, :1]).all():
        direction = "constant"
    elif agreement < AGREEMENT:
        direction = "not determined"
    elif doubtful or not sparse_change[step] / typical > 0.2:
        direction = "follows the penalty"
    else:
        direction = "rises" if typical > 0 else "falls"
    fold = float(np.exp(typical)) if positive else np.nan
    return {
        "direction": direction,
        "at_time": float(times[step]),
        "fold_change": fold,
        "agreement": agreement,
    }


def rank_drift(names: Sequence[str], evidence: Arrays) -> pd.DataFrame:
    """The drifting parameters, those with the strongest evidence first."""
    selected, substitutes = evidence["order"] < len(names), evidence["substitutes"]
    interchangeable = substitutes | substitutes.T
    verdict = np.select(
        [evidence["needed"] & ~substitutes.any(axis=1), selected | substitutes.any(axis=0)],
        ["drifts", "may drift"],
        "no evidence",
    )
    table = pd.DataFrame(
        {
            "id": names,
            "verdict": verdict,
            "chi2_gain": evidence["gain"],
            "interchangeable_with": [", ".join(np.array(names)[row]) for row in interchangeable],
        }
    )
    keys = (-evidence["gain"], ~substitutes.any(axis=0), evidence["order"], verdict != "drifts")
    table = table.iloc[np.lexsort(keys)]
    return table.assign(rank=np.arange(1, len(names) + 1))[["rank", *table.columns]]
