"""What an ensemble shows: which members count, and which conclusions come from the data."""

import numpy as np
import pandas as pd

from sbmlkit.estimation import contrasts
from sbmlkit.problem.problem import Parameter

GROUPS = (0.1, 0.05)
LEAST_MEMBERS = 20  # for any verdict on a level or a direction
AGREEMENT = 0.95  # of the members, for a direction
_NEAR_A_BOUND, _SHARE_OF_RANGE, _RESTING = 0.05, 0.02, 0.3  # in ln p; at most; the share of the members


def best_fraction(correlation_errors: np.ndarray, fraction: float) -> np.ndarray:
    """The group G_f: the members with the lowest summed Eq. 8."""
    return np.argsort(correlation_errors, kind="stable")[: max(round(fraction * len(correlation_errors)), 2)]


def band(values: np.ndarray) -> dict[str, np.ndarray]:
    """The median and the central 95% over members (the first axis), of those that are defined."""
    found = contrasts.band(np.ascontiguousarray(np.where(np.isfinite(values), values, np.nan).T))
    return {key: part.T for key, part in found._asdict().items()}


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
    values: np.ndarray, times: np.ndarray, posterior: np.ndarray | None = None
) -> dict[str, float | str]:
    """Do the data fix a direction of change? `values` (member, time) start with the baseline.

    The paper's members may agree only because of their penalty, so the members of the `posterior` must too.
    """
    values = values[np.isfinite(values).all(axis=1)].astype(float)
    if len(values) < LEAST_MEMBERS:
        return {"direction": "too few members", "at_time": np.nan, "fold_change": np.nan, "agreement": np.nan}
    positive = (values > 0).all()
    changes = np.log(values / values[:, :1]) if positive else values - values[:, :1]
    changes[np.abs(values - values[:, :1]) <= contrasts.TIE * np.abs(values[:, :1])] = 0
    medians = np.median(changes, axis=0)
    agreements = (changes * medians > 0).mean(axis=0)
    # The largest change that the members agree on, if there is one.
    step = np.lexsort([np.abs(medians), agreements >= (1 + AGREEMENT) / 2])[-1]
    if not changes.any():
        direction = "constant"
    elif agreements[step] < (AGREEMENT if posterior is not None else (1 + AGREEMENT) / 2):
        direction = "not determined"
    elif (
        posterior is not None
        and ((posterior[:, step] - posterior[:, 0]) * medians[step] > 0).mean() < AGREEMENT
    ):
        direction = "follows the penalty"
    else:
        direction = "rises" if medians[step] > 0 else "falls"
    return {
        "direction": direction,
        "at_time": float(times[step]),
        "fold_change": float(np.exp(medians[step])) if positive else np.nan,
        "agreement": float(agreements[step]),
    }


def resting_bound(values: np.ndarray, parameter: Parameter) -> str:
    """The bound, "lower" or "upper", at which many members (the first axis) are at some time; or "".

    A bound of zero on a positive parameter is only neared, so nothing rests on it.
    """
    is_positive = parameter.lower >= 0
    with np.errstate(all="ignore"):
        bounds = np.array([parameter.lower, parameter.upper])
        (low, high), scaled = (np.log(x) if is_positive else x for x in (bounds, values))
        size = 1.0 if is_positive else np.abs(values).max(axis=1).mean()
        near = min(_NEAR_A_BOUND * size, _SHARE_OF_RANGE * (high - low))
        shares = {
            side: (np.abs(scaled - end) < near).mean(axis=0).max()
            for side, end in (("lower", low), ("upper", high))
        }
    return next((side for side, share in shares.items() if share > _RESTING), "")
