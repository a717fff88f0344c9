"""Twice the negative log posterior as a sum of squares, near one point."""

import numpy as np

from sbmlkit.estimation.objective import Evaluation
from sbmlkit.estimation.traced import Traced


def local_residuals(found: Evaluation, noisy: np.ndarray, with_prior: np.ndarray) -> Traced:
    """Residuals whose squares have twice the objective's gradient, and twice its Fisher matrix.

    There is one for each measurement, each of the `noisy` ones (whose noise is estimated), and each prior.
    """
    score, (_, prior_slopes, prior_bends) = found.score, found.prior
    weights = np.where(score.laplace, np.hypot(score.residuals, score.rounding), 1) ** -0.5
    misfits = weights * score.residuals
    noise_weights = np.where(score.laplace, 1, np.sqrt(2))[noisy]
    # A prior may have a slope and no curvature, which no square has.
    prior_weights = np.sqrt(np.maximum(prior_bends, 1e-4 * prior_slopes**2 + 1e-300))
    residuals = [
        misfits,
        (1 - misfits[noisy] ** 2) / noise_weights,
        (prior_slopes / prior_weights)[with_prior],
    ]
    slopes = [
        weights[:, None] * score.misfit_slopes,
        noise_weights[:, None] * score.log_sigma_slopes[noisy],
        np.diag(prior_weights)[with_prior, : score.misfit_slopes.shape[1]],
    ]
    return Traced(np.concatenate(residuals), np.vstack(slopes))
