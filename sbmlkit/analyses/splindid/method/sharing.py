"""What the genes of one experiment have in common: their shapes, their noise and how much they change."""

from __future__ import annotations

import numpy as np
from scipy.special import softmax

from sbmlkit.analyses.splindid.method.batch import CurveBatch, DeconvolutionSettings, by_start
from sbmlkit.analyses.splindid.method.evidence import RatePrior, Scales
from sbmlkit.analyses.splindid.method.penalised import VAGUE_PRIOR, fit_penalised
from sbmlkit.analyses.splindid.method.samples import Floats

LEAST_GENES = 100  # from this many on, sharing is the default
_CURVES_IN_A_ROUND = (60, 300)
_WORTH_OF_THE_VAGUE_PRIOR = 10.0  # in genes
_VAGUE_SHARE = 0.15  # of the weights, so that a gene unlike all others is still followed
_EM_STEPS = 50
_LEAST_WIDTH = 0.25


def learn_prior(batch: CurveBatch, settings: DeconvolutionSettings) -> RatePrior:
    """Estimate the prior from a sample of the curves (empirical Bayes)."""
    # Ordered by their values, the sample does not depend on the genes' names or the order of the rows.
    data = batch.samples
    order = np.lexsort((batch.half_life, (data.mean * data.count).sum(axis=1).round(9)))
    prior = VAGUE_PRIOR
    for count in _CURVES_IN_A_ROUND:
        count = min(count, len(order))
        sample = batch[order[(2 * np.arange(count) + 1) * len(order) // (2 * count)]]
        fitted = [
            posterior
            for from_zero, group in by_start(sample, settings)
            for _, posterior in fit_penalised(group.samples, group.decay, from_zero, settings, prior)
        ]
        log_evidence, log_noise, log_amplitude = (
            np.concatenate([getattr(posterior, name) for posterior in fitted])
            for name in ("log_evidence", "log_noise", "log_amplitude")
        )
        sound = np.abs(log_noise) + np.abs(log_amplitude) < 100
        weights, changing = _kind_weights(log_evidence[sound])
        vague = VAGUE_PRIOR.scales
        noise = _centre_and_width(log_noise[sound], 1.0, *vague[:2])
        prior = RatePrior(
            np.log(weights), Scales(*noise, *_centre_and_width(log_amplitude[sound], changing, *vague[2:]))
        )
    return prior


def _kind_weights(log_evidence: Floats) -> tuple[Floats, Floats]:
    """Return the mixture's weights by EM, and each gene's probability of not being of the first kind."""
    likelihood = softmax(log_evidence, axis=1)
    vague = np.exp(VAGUE_PRIOR.log_weights)
    weights = vague = vague / vague[likelihood.any(axis=0)].sum()
    for _ in range(_EM_STEPS):
        share = likelihood * weights
        share /= share.sum(axis=1, keepdims=True)
        weights = (share.sum(axis=0) + _WORTH_OF_THE_VAGUE_PRIOR * vague) / (
            len(share) + _WORTH_OF_THE_VAGUE_PRIOR
        )
    return (1 - _VAGUE_SHARE) * weights + _VAGUE_SHARE * vague, 1 - share[:, 0]


def _centre_and_width(
    values: Floats, weights: Floats | float, centre: float, width: float
) -> tuple[float, float]:
    """Return the weighted mean and SD, with two points that stand for the vague prior."""
    weights = np.append(np.broadcast_to(weights, values.shape), [_WORTH_OF_THE_VAGUE_PRIOR / 2] * 2)
    values = np.append(values, [centre - width, centre + width])
    mean = np.average(values, weights=weights)
    return mean, max(np.sqrt(np.average((values - mean) ** 2, weights=weights)), _LEAST_WIDTH)
