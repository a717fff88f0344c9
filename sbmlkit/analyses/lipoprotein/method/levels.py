"""A subject's level of each fraction, which all its lipids share, and what serum tells of it.

Where VLDL is high, the lipids that sit in VLDL are high in serum. So the serum values of all lipids together
say more about the fractions than each does alone. Levels are logarithms, relative to the fitted subjects.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from sbmlkit.analyses.lipoprotein.method.model import SUBJECT_TERM, Cells, LipidChain

# A level is drawn toward zero with the weight of this many lipids.
_PRIOR_LIPIDS = 1.0
# A lipid's variance is drawn toward that of all lipids, which counts as this many values.
POOLED_VALUES = 8.0
_WILDEST = 4.0  # SDs, beyond which one serum value has no more say
_LEAST_VARIANCE = 1e-4
_TRACE = 1e-12  # gives shares to a lipid that no fitted subject had
_STEPS = 4


def fitted_levels(deviations: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Return the level by subject, lipid and fraction that the other lipids' log amounts show."""
    total, count = (values.sum(axis=1, keepdims=True) - values for values in (deviations, present))
    return total / (count + _PRIOR_LIPIDS)


def level_covariance(levels: np.ndarray) -> np.ndarray:
    """Return that of a new subject's levels. Few subjects say little of the correlations."""
    subjects, lipids, size = levels.shape
    flat = levels.reshape(-1, size)
    covariance = flat.T @ flat / (lipids * max(subjects - 1, 1)) * (1 + 1 / subjects)
    trust = subjects / (subjects + size)
    return trust * covariance + (1 - trust) * np.diag(covariance.diagonal()) + _LEAST_VARIANCE * np.eye(size)


class NewLevels(NamedTuple):
    """By new subject and lipid, the normal distribution of the levels given the serum of the other lipids."""

    mean: np.ndarray  # subject, lipid, fraction
    root: np.ndarray  # subject, lipid, fraction, fraction: of the covariance, lower triangular


class _SerumModel(NamedTuple):
    """log serum = usual + log(shares . exp(levels)) + the cluster's term + shares . h + noise, by lipid."""

    usual: np.ndarray  # NaN for a lipid that no fitted subject had
    shares: np.ndarray  # lipid, fraction
    others: np.ndarray  # lipid, term: the factors on the clusters' terms and on h
    variance: np.ndarray  # of the noise
    prior: np.ndarray  # the covariance of the levels and the other terms


def new_levels(fitted: Cells, draws: LipidChain, levels: np.ndarray, serum: np.ndarray) -> NewLevels:
    """Infer them from `serum` (subject, lipid), given the `levels` of the `fitted` subjects."""
    model = _serum_model(fitted, draws, levels)
    changes = np.log(np.where(serum > 0, serum, np.nan)) - model.usual
    return NewLevels(*map(np.array, zip(*(_regress(model, own) for own in changes), strict=True)))


def _serum_model(fitted: Cells, draws: LipidChain, levels: np.ndarray) -> _SerumModel:
    labels, parameters, size = draws.labels[-1], draws.parameters, levels.shape[2]
    member, known = np.eye(parameters.a.shape[1])[labels], fitted.kept & ~fitted.serum_censored
    count = known.sum(axis=0).clip(min=1)
    parts = fitted.amounts * np.exp(np.median(parameters.a, axis=0)[labels] - levels)
    shares = (parts / np.where(known, parts.sum(axis=2), np.inf)[..., None]).sum(axis=0) + _TRACE
    shares /= shares.sum(axis=1, keepdims=True)
    logs = known * np.log(np.where(known, fitted.serum, 1.0) / (shares * np.exp(levels)).sum(axis=2))
    usual = logs.sum(axis=0) / count
    of_clusters, of_lipids = _variances(known * (logs - usual), known, member)
    # One h stands for all the clusters', as what is lost of a fraction is lost for all its lipids.
    h_variance = np.median(parameters.spread[:, SUBJECT_TERM]) ** 2
    variances = np.repeat([of_clusters, h_variance], [member.shape[1], size])
    prior = block_diag(level_covariance(levels), np.diag(variances))
    return _SerumModel(
        np.where(known.any(axis=0), usual, np.nan), shares, np.hstack([member, shares]), of_lipids, prior
    )


def _regress(model: _SerumModel, change: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One subject's part of `NewLevels`, by Gauss-Newton steps. `change` is its log serum less the usual."""
    size, precision = model.shares.shape[1], np.linalg.inv(model.prior)
    design, best = np.hstack([model.shares, model.others]), np.zeros(len(precision))
    reach = _WILDEST * np.sqrt((design @ model.prior * design).sum(axis=1) + model.variance)
    weight, change = ~np.isnan(change) / model.variance, np.nan_to_num(change).clip(-reach, reach)
    for _ in range(_STEPS):
        parts = model.shares * np.exp(best[:size])
        design[:, :size] = parts / parts.sum(axis=1, keepdims=True)
        wanted = change - np.log(parts.sum(axis=1)) + design[:, :size] @ best[:size]
        covariance = np.linalg.inv(precision + design.T * weight @ design)
        best = covariance @ ((weight * wanted) @ design)
    # A lipid's own serum will weigh its draws, so it is taken out of the regression again.
    pull = design @ covariance
    own = (weight / (1 - weight * (pull * design).sum(axis=1)))[:, None] * pull[:, :size]
    mean = best[:size] - own * (wanted - design @ best)[:, None]
    return mean, np.linalg.cholesky(covariance[:size, :size] + own[:, :, None] * pull[:, None, :size])


def _variances(residuals: np.ndarray, known: np.ndarray, member: np.ndarray) -> tuple[float, np.ndarray]:
    """Of what a subject's lipids of one cluster share in log serum, and of what each has beyond it."""
    sums, counts = residuals @ member, known @ member
    shared = ((sums**2).sum() - (residuals**2).sum()) / max((counts * (counts - 1)).sum(), 1)
    others = (sums @ member.T - residuals) / (counts @ member.T - known + _PRIOR_LIPIDS)
    squares, free = (known * (residuals - others) ** 2).sum(axis=0), (known.sum(axis=0) - 1).clip(min=0)
    pooled = squares.sum() / max(free.sum(), 1) + _LEAST_VARIANCE
    of_lipids = (squares + POOLED_VALUES * pooled) / (free + POOLED_VALUES) * (1 + 1 / (free + 1))
    return max(shared, _LEAST_VARIANCE), of_lipids
