"""Predict a new subject's fractions from serum alone: p(x | y) is proportional to p(y | x) p(x).

In p(x), the fractions in which a lipid is detected follow one of the patterns seen for it in the
fitted subjects, and the detected amounts are log-normal around the lipid's own means. The others hold
what was imputed for them. Draws from p(x) are weighted by the forward model's likelihood of the new serum.
"""

from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.lipoprotein.method.forward import PREDICTIVE_QUANTILES, coefficients, new_subject_terms
from sbmlkit.analyses.lipoprotein.method.model import Cells, LipidChain
from sbmlkit.analyses.lipoprotein.method.readings import MISSING

# A lipid's variance is shrunk towards that of all lipids, which counts as this many values.
_POOLED_VALUES = 8.0
# Serum is unusual if fewer than this share of the simulated values lie beyond it.
_UNUSUAL_TAIL = 0.005
_SAMPLES = 4000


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
    sd: np.ndarray  # lipid, fraction: of a new log value
    dof: np.ndarray  # lipid, fraction
    correlation: np.ndarray  # fraction, fraction


def _prior(cells: Cells) -> _Prior:
    present = cells.measured
    logs = np.log(np.where(present, cells.amounts, 1.0))
    count = present.sum(axis=0)
    mean = logs.sum(axis=0) / count.clip(min=1)
    deviations = (logs - mean) * present
    squares, free = (deviations**2).sum(axis=0), (count - 1).clip(min=0)
    overall = (squares.sum() + 1) / (free.sum() + 1)
    pooled = (squares.sum(axis=0) + _POOLED_VALUES * overall) / (free.sum(axis=0) + _POOLED_VALUES)
    variance = (squares + _POOLED_VALUES * pooled) / (free + _POOLED_VALUES)

    # Each pair of fractions is judged on the cells that hold both, so the result needs repair.
    standard = (deviations / np.sqrt(variance)).reshape(-1, mean.shape[1])
    power = (standard**2).T @ (standard != 0) + _POOLED_VALUES
    correlation = standard.T @ standard / np.sqrt(power * power.T)
    np.fill_diagonal(correlation, 1.0)
    correlation += np.eye(len(power)) * max(0.0, 0.01 - np.linalg.eigvalsh(correlation)[0])
    sd = np.sqrt(variance * (1 + 1 / count.clip(min=1)))
    return _Prior(present, mean, sd, free + _POOLED_VALUES, correlation / correlation[0, 0])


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
    missing = False if fitted.status is None else fitted.status[..., 1:] == MISSING
    detected = prior.present | missing & (fitted.amounts > 0) & prior.present.any(axis=0)
    for i in np.flatnonzero(fitted.kept.any(axis=0)):
        subjects = np.flatnonzero(serum[:, i] > 0)
        like = np.flatnonzero(fitted.kept[:, i])
        like = like[sample * len(like) // _SAMPLES]
        present = detected[like, i]
        # One chi-square for all fractions keeps their correlation.
        dof = prior.dof[i].max()
        noise = normal * np.sqrt(dof / rng.chisquare(dof, (_SAMPLES, 1)))
        amounts = np.where(present, np.exp(prior.mean[i] + prior.sd[i] * noise), fitted.amounts[like, i])

        g = draws.labels[draw, i]
        scale, tails = parameters.scale[draw, g], parameters.dof[draw, g]
        errors = np.log(serum[subjects, i, None] / (recovery[draw, g] * amounts).sum(axis=1))
        errors -= parameters.b[draw, i]
        weights = np.exp(-0.5 * (tails + 1) * np.log1p((errors / scale) ** 2 / tails)) / scale
        detection[subjects, i] = weights @ present / weights.sum(axis=1, keepdims=True)
        below = (errors > scale * rng.standard_t(tails)).mean(axis=1)
        unusual[subjects, i] = np.minimum(below, 1 - below) < _UNUSUAL_TAIL
        for k in np.flatnonzero(present.any(axis=0)):
            chosen = present[:, k]
            quantiles[subjects, i, k] = _weighted_quantiles(amounts[chosen, k], weights[:, chosen])

    naive = np.where(prior.present.any(axis=0), np.exp(prior.mean), np.nan)
    by_share = np.where(serum > 0, serum, np.nan)[..., None] * _mean_shares(fitted)
    return Fractions(detection, quantiles, np.broadcast_to(naive, shape), by_share, unusual)


def _mean_shares(cells: Cells) -> np.ndarray:
    """Return each lipid's geometric mean of amount over serum, where the amount was measured."""
    count = cells.measured.sum(axis=0)
    logs = np.log(np.where(cells.measured, cells.ratios, 1.0)).sum(axis=0)
    return np.where(count > 0, np.exp(logs / count.clip(min=1)), np.nan)


def _weighted_quantiles(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the predictive quantiles of `values` under each row of `weights`."""
    order = np.argsort(values)
    cumulative = weights[:, order].cumsum(axis=1)
    ranks = [(cumulative < q * cumulative[:, -1:]).sum(axis=1) for q in PREDICTIVE_QUANTILES]
    return values[order][np.transpose(ranks)]
