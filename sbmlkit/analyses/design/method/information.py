"""How much of a target's variance noisy measurements would explain.

The expected fall in the variance is the variance of E[target | measurement]. That expectation is fitted over
the members, on a few features of each noisy measurement. Everything here is a deviation from the mean, scaled
so that products sum to covariances; the linear case has the columns of a covariance's root for its members.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

LEAST_GAIN = 0.05  # of the variance that is left: below this a measurement does not count as helping

_KNOTS = (0.002, 0.2, 0.5, 0.8, 0.998)  # quantiles of a measurement, between which features are straight
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
_SHIFTS, _CHANCE_LEVEL = 40, 0.95
_RANK_TOLERANCE = 1e-10


def features(values: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """From values by candidate and member: features by candidate, feature and member.

    They hold what the members cause. With what the noise adds, each candidate's are uncorrelated with
    variance 1. Being bounded, they are not led by the few members far out in a tail.
    """
    count = values.shape[1]
    noise = np.random.default_rng(0).permutation(ndtri((np.arange(count) + 0.5) / count))
    knots = np.quantile(values + sd[:, None] * noise, _KNOTS, axis=1).T[:, :, None]
    low, high = knots[:, :-1], knots[:, 1:]
    widths = np.where(high > low, high - low, 1.0)
    signal, squares = np.zeros((*low.shape[:2], count)), np.zeros((*low.shape[:2], low.shape[1]))
    for node, weight in zip(_NODES, _WEIGHTS / _WEIGHTS.sum(), strict=True):
        noisy = (np.clip((values + node * sd[:, None])[:, None], low, high) - low) / widths
        signal += weight * noisy
        squares += weight * noisy @ noisy.mT / count
    mean = signal.mean(axis=2, keepdims=True)
    return _inverse_root(squares - mean @ mean.mT) @ (signal - mean) / np.sqrt(count)


def linear_features(deviations: np.ndarray, sd: np.ndarray) -> np.ndarray:
    total = np.hypot(np.linalg.norm(deviations, axis=1), sd)
    return (deviations / np.where(total > 0, total, 1)[:, None])[:, None]


def with_decoys(target: np.ndarray) -> np.ndarray:
    """A target's values over the members, and then shifted copies, which no measurement can inform.

    What those seem to gain is chance. Shifting, unlike shuffling, keeps a chain's autocorrelation.
    """
    shifts = np.linspace(0.1, 0.9, _SHIFTS) * len(target)
    return linear_target(np.array([np.roll(target - target.mean(), int(k)) for k in (0, *shifts)]))


def linear_target(deviations: np.ndarray) -> np.ndarray:
    rows = np.atleast_2d(deviations)
    return rows.T / np.linalg.norm(rows, axis=1)


def gains(candidates: np.ndarray, target: np.ndarray) -> np.ndarray:
    """By candidate, what each explains of the target and of each decoy."""
    return ((candidates @ target) ** 2).sum(axis=1)


def beyond_chance(gains: np.ndarray, left: float = 1.0) -> tuple[np.ndarray, float]:
    """Each candidate's gain less what it gains on average by chance, and the most that any would by chance.

    `left` is the share of the target's variance that is still unexplained.
    """
    if gains.shape[1] == 1:
        return gains[:, 0], 0.0
    usual = gains[:, 1:].mean(axis=1, keepdims=True)
    net = np.maximum(gains - usual * np.where(np.arange(gains.shape[1]), 1, left), 0) / (1 - usual)
    return net[:, 0], left * float(np.quantile(net[:, 1:].max(axis=0), _CHANCE_LEVEL))


@dataclass(frozen=True)
class Choice:
    candidate: int
    gain: float  # as a share of the target's present variance, given the choices before it


def choose(candidates: np.ndarray, target: np.ndarray, most: int) -> list[Choice]:
    """Take the best candidate, and then the one that adds most to those taken, while any helps."""
    size = candidates.shape[1]
    explained, spread = candidates @ target, np.tile(np.eye(size), (len(candidates), 1, 1))
    shared: list[np.ndarray] = []  # each candidate's covariance with what each choice added
    choices: list[Choice] = []
    left = 1.0
    while len(choices) < min(most, len(candidates)):
        roots = _inverse_root(spread)
        found = ((roots @ explained) ** 2).sum(axis=1)
        found[[choice.candidate for choice in choices]] = 0
        net, chance = beyond_chance(found, left)
        if net[best := int(net.argmax())] < max(LEAST_GAIN * left, LEAST_GAIN / 5, chance):
            break
        covariance = candidates @ candidates[best].T - sum(part @ part[best].T for part in shared)
        shared.append(new := covariance @ roots[best].T)
        explained = explained - new @ (roots[best] @ explained[best])
        spread = spread - new @ new.mT
        choices.append(Choice(best, min(float(net[best]), left)))
        left -= choices[-1].gain
    return choices


def _inverse_root(covariances: np.ndarray) -> np.ndarray:
    """Matrices that whiten, and drop the directions without variance."""
    variances, directions = np.linalg.eigh(covariances)
    kept = variances > _RANK_TOLERANCE
    return (directions * (kept / np.sqrt(np.where(kept, variances, 1)))[:, None]).mT
