"""Predict a new subject's fractions from serum alone: p(x | y) is proportional to p(y | x) p(x).

In p(x), the fractions in which a lipid is detected follow one of the patterns seen for it in the
fitted subjects, and the detected amounts are log-normal around the lipid's own means, moved by the subject's
levels (`levels.py`). The others hold what was imputed for them. Draws from p(x) are weighted by the forward
model's likelihood of the new serum.
"""

from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.lipoprotein.method.forward import PREDICTIVE_QUANTILES, coefficients, new_subject_terms
from sbmlkit.analyses.lipoprotein.method.levels import (
    POOLED_VALUES,
    fitted_levels,
    level_covariance,
    new_levels,
)
from sbmlkit.analyses.lipoprotein.method.model import Cells, LipidChain
from sbmlkit.analyses.lipoprotein.method.readings import MISSING

# Serum is unusual if fewer than this share of the simulated values lie beyond it.
_UNUSUAL_TAIL = 0.005
_SAMPLES, _LEAST_DOF = 2000, 3


class Fractions(NamedTuple):
    """Predictions by subject, lipid and fraction. NaN marks what cannot be predicted."""

    detection: np.ndarray  # probability of a non-zero value
    quantiles: np.ndarray  # of the amount if it is detected; the last axis is the quantile
    naive: np.ndarray  # geometric mean of the lipid's non-zero values in the fitted subjects
    by_share: np.ndarray  # the new serum value times the geometric mean of those values over their serum
    unusual: np.ndarray  # subject, lipid: serum lies outside what the fitted subjects suggest


class _Prior(NamedTuple):
    present: np.ndarray  # subject, lipid, fraction
    mean: np.ndarray  # lipid, fraction
    levels: np.ndarray  # subject, lipid, fraction
    sd: np.ndarray  # lipid, fraction: of a new log value, given the levels
    dof: np.ndarray  # lipid, fraction
    correlation: np.ndarray  # fraction, fraction


def _prior(cells: Cells) -> _Prior:
    present = cells.measured
    logs = np.log(np.where(present, cells.amounts, 1.0))
    count = present.sum(axis=0)
    mean = logs.sum(axis=0) / count.clip(min=1)
    levels = fitted_levels((logs - mean) * present, present)
    deviations = (logs - mean - levels) * present
    squares, free = (deviations**2).sum(axis=0), (count - 1).clip(min=0)
    overall = (squares.sum() + 1) / (free.sum() + 1)
    pooled = (squares.sum(axis=0) + POOLED_VALUES * overall) / (free.sum(axis=0) + POOLED_VALUES)
    variance = (squares + POOLED_VALUES * pooled) / (free + POOLED_VALUES)

    # Each pair of fractions is judged on the cells that hold both, so the result needs repair.
    standard = (deviations / np.sqrt(variance)).reshape(-1, mean.shape[1])
    power = (standard**2).T @ (standard != 0) + POOLED_VALUES
    correlation = standard.T @ standard / np.sqrt(power * power.T)
    np.fill_diagonal(correlation, 1.0)
    correlation += np.eye(len(power)) * max(0.0, 0.01 - np.linalg.eigvalsh(correlation)[0])
    sd = np.sqrt(variance * (1 + 1 / count.clip(min=1)))
    return _Prior(present, mean, levels, sd, free + POOLED_VALUES, correlation / correlation[0, 0])


def predict_fractions(
    fitted: Cells, draws: LipidChain, serum: np.ndarray, rng: np.random.Generator
) -> Fractions:
    """Predict from `serum` (subject, lipid), given the cells that `draws` were fitted to."""
    prior = _prior(fitted)
    lipids, size = prior.mean.shape
    shape = len(serum), lipids, size
    detection = np.full(shape, np.nan)
    quantiles = np.full((*shape, len(PREDICTIVE_QUANTILES)), np.nan)
    unusual = np.zeros(serum.shape, dtype=bool)

    sample = np.arange(_SAMPLES)
    draw = sample % len(draws.labels)
    parameters = draws.parameters
    recovery = coefficients(parameters, new_subject_terms(parameters, rng))
    normal = rng.multivariate_normal(np.zeros(size), prior.correlation, _SAMPLES, method="cholesky")
    levels, white = new_levels(fitted, draws, prior.levels, serum), rng.standard_normal((size, _SAMPLES))
    # The levels' covariance is known only from so many subjects.
    subject_dof = max(len(fitted.serum) - 1, _LEAST_DOF)
    white *= np.sqrt(subject_dof / rng.chisquare(subject_dof, _SAMPLES))
    any_levels = np.linalg.cholesky(level_covariance(prior.levels)) @ white
    missing = False if fitted.status is None else fitted.status[..., 1:] == MISSING
    detected = prior.present | missing & (fitted.amounts > 0) & prior.present.any(axis=0)
    for i in np.flatnonzero(fitted.kept.any(axis=0)):
        subjects = np.flatnonzero(serum[:, i] > 0)
        like = np.flatnonzero(fitted.kept[:, i])
        like = like[sample * len(like) // _SAMPLES]
        present, hidden = detected[like, i].T, fitted.amounts[like, i].T
        # One chi-square for all fractions keeps their correlation.
        dof = prior.dof[i].max()
        widening = np.sqrt(dof / rng.chisquare(dof, _SAMPLES))
        logs = prior.mean[i, :, None] + prior.sd[i, :, None] * normal.T * widening
        own_levels = levels.mean[subjects, i, :, None] + levels.root[subjects, i] @ white
        amounts = np.where(present, np.exp(logs + own_levels), hidden)

        g = draws.labels[draw, i]
        scale, tails, factors = parameters.scale[draw, g], parameters.dof[draw, g], recovery[draw, g].T
        to_explain = np.log(serum[subjects, i, None]) - parameters.b[draw, i]
        errors = to_explain - np.log((factors * amounts).sum(axis=1))
        weights = np.exp(-0.5 * (tails + 1) * np.log1p((errors / scale) ** 2 / tails)) / scale
        detection[subjects, i] = weights @ present.T / weights.sum(axis=1, keepdims=True)
        for k in np.flatnonzero(present.any(axis=1)):
            quantiles[subjects, i, k] = _weighted_quantiles(amounts[:, k, present[k]], weights[:, present[k]])

        # The subject's own levels would excuse a wrong unit.
        anyone = np.where(present, np.exp(logs + any_levels), hidden)
        simulated = np.log((factors * anyone).sum(axis=0)) + scale * rng.standard_t(tails)
        below = (simulated < to_explain).mean(axis=1)
        unusual[subjects, i] = np.minimum(below, 1 - below) < _UNUSUAL_TAIL

    naive = np.where(prior.present.any(axis=0), np.exp(prior.mean), np.nan)
    by_share = np.where(serum > 0, serum, np.nan)[..., None] * _mean_shares(fitted)
    return Fractions(detection, quantiles, np.broadcast_to(naive, shape), by_share, unusual)


def _mean_shares(cells: Cells) -> np.ndarray:
    """Return each lipid's geometric mean of amount over serum, where the amount was measured."""
    count = cells.measured.sum(axis=0)
    logs = np.log(np.where(cells.measured, cells.ratios, 1.0)).sum(axis=0)
    return np.where(count > 0, np.exp(logs / count.clip(min=1)), np.nan)


def _weighted_quantiles(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the predictive quantiles of each row of `values`."""
    row, order = np.arange(len(values))[:, None], np.argsort(values)
    cumulative = weights[row, order].cumsum(axis=1)
    ranks = [(cumulative < q * cumulative[:, -1:]).sum(axis=1) for q in PREDICTIVE_QUANTILES]
    return values[row, order[row, np.transpose(ranks)]]
