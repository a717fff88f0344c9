"""Separate peaks of a posterior: which chains stay apart, and their weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import chdtri, logsumexp, softmax

from sbmlkit.analyses.sampling.method.chains import Chain
from sbmlkit.estimation.optima import LEAST_WEIGHT
from sbmlkit.estimation.sampler import ess

_OVERLAP = 0.005  # the tails of two chains that must not reach each other
_CORE = 0.7  # the share of a normal distribution on which a mode's weight is judged
_LEAST_ESS = 30  # of the chains in one mode. With less they may only be slow, and its weight means nothing.
_SURELY_LIGHT = LEAST_WEIGHT / 100  # even if its chains have seen only a part of it


@dataclass(frozen=True)
class Mode:
    """Chains that meet. `weight` is the estimated share of the posterior that they cover."""

    chains: list[int]
    weight: float


def find_modes(chains: Sequence[Chain]) -> list[Mode]:
    """From the heaviest to the lightest. Chains that have not covered their own regions count as one."""
    meet = np.eye(len(chains), dtype=bool)
    for a, b in combinations(range(len(chains)), 2):
        meet[a, b] = _overlap(chains[a].positions, chains[b].positions)
    count, labels = connected_components(meet, directed=False)
    groups = [np.flatnonzero(labels == label).tolist() for label in range(count)]
    weights = softmax([_log_mass([chains[k] for k in group]) for group in groups]) if count > 1 else [1.0]
    modes = sorted(map(Mode, groups, map(float, weights)), key=lambda mode: -mode.weight)
    mixed = (
        ess(np.array([chains[k].positions for k in mode.chains])).min() >= _LEAST_ESS
        for mode in modes
        if not mode.weight < _SURELY_LIGHT
    )
    return modes if count == 1 or all(mixed) else [Mode(list(range(len(chains))), 1.0)]


def _overlap(a: np.ndarray, b: np.ndarray) -> bool:
    """Along each parameter, and along the direction that tells the two apart best."""
    spread = np.atleast_2d(np.cov(a.T) + np.cov(b.T))
    axes = np.column_stack([np.eye(a.shape[1]), np.linalg.lstsq(spread, a.mean(axis=0) - b.mean(axis=0))[0]])
    (low_a, high_a), (low_b, high_b) = (
        np.quantile(part @ axes, [_OVERLAP, 1 - _OVERLAP], axis=0) for part in (a, b)
    )
    return bool(((low_a <= high_b) & (low_b <= high_a)).all())


def _log_mass(chains: Sequence[Chain]) -> float:
    """By Gelfand and Dey's identity, with the core of a normal distribution fitted to the draws."""
    draws = np.concatenate([chain.positions for chain in chains])
    log_density = np.concatenate([chain.log_density for chain in chains])
    variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(draws.T)))
    variances = np.maximum(variances, 1e-300)
    distances = (((draws - draws.mean(axis=0)) @ directions) ** 2 / variances).sum(axis=1)
    core = distances <= max(chdtri(draws.shape[1], 1 - _CORE), distances.min())
    log_normal = -(distances[core] + np.log(variances).sum()) / 2
    return float(np.log(len(draws)) - logsumexp(log_normal - log_density[core]))
