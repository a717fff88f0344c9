"""The negative log posterior as half a sum of squares, for solvers that need residuals."""

import numpy as np

from sbmlkit.estimation.fitting.parameter_roles import noise_is_estimated
from sbmlkit.estimation.objective import Evaluation, Objective
from sbmlkit.estimation.traced import Traced

_SHIFT = 50.0  # keeps a negative log density positive under a root
_LEAST_DIVISOR = 1e-8
_LEAST_PRIOR_CURVATURE = 1e-4  # times the squared derivative: a prior may have none, unlike any square


class PosteriorResiduals:
    """One residual for each measurement, each measurement whose noise is estimated, and each prior."""

    def __init__(self, objective: Objective) -> None:
        self._likelihood = objective.likelihood
        self._noisy = noise_is_estimated(objective.problem, objective.likelihood.rows)
        self._with_prior = np.array([p.prior is not None for p in objective.space.parameters], dtype=bool)

    def __len__(self) -> int:
        return len(self._noisy) + int(self._noisy.sum() + self._with_prior.sum())

    def local(self, found: Evaluation) -> Traced:
        """Near this point only: they give the objective's gradient and its Fisher matrix."""
        score, noisy, (_, by_prior, curvature) = found.score, self._noisy, found.prior
        prior_weights = np.sqrt(np.maximum(curvature, _LEAST_PRIOR_CURVATURE * by_prior**2))
        weights = self._joined(score.residual_weights, score.log_sigma_weights, prior_weights)
        derivatives = self._joined(score.by_residual, score.by_log_sigma, by_prior)
        rows = score.misfit_sensitivities, score.log_sigma_sensitivities[noisy], self._prior_rows(found)
        return Traced(derivatives / np.where(weights > 0, weights, 1), weights[:, None] * np.vstack(rows))

    def exact(self, found: Evaluation) -> Traced:
        """Everywhere: half the sum of their squares is the objective, apart from a constant."""
        score, likelihood, noisy = found.score, self._likelihood, self._noisy
        known = ~likelihood.censored  # the term of a censored value has no logarithm of sigma
        misfits = np.where(likelihood.laplace, np.abs(score.residuals), score.residuals**2 / 2)
        misfits = np.where(known, misfits, np.maximum(score.terms, 0))
        signs = np.where(known & (score.residuals < 0), -1.0, 1.0)
        roots = np.sqrt(
            2 * self._joined(misfits, known * np.log(score.sigma) + _SHIFT, found.prior[0] + _SHIFT)
        )
        by_misfit = (
            score.by_residual[:, None] * score.misfit_sensitivities
            + (score.by_log_sigma - known)[:, None] * score.log_sigma_sensitivities
        )
        by_noise = (known[:, None] * score.log_sigma_sensitivities)[noisy]
        by_prior = found.prior[1][self._with_prior, None] * self._prior_rows(found)
        jacobian = np.vstack([signs[:, None] * by_misfit, by_noise, by_prior])
        jacobian /= np.maximum(roots, _LEAST_DIVISOR)[:, None]
        plain = np.flatnonzero(known & ~likelihood.laplace)  # these stay exact where a residual is zero
        jacobian[plain] = (
            score.misfit_sensitivities - score.residuals[:, None] * score.log_sigma_sensitivities
        )[plain]
        roots[: len(signs)] *= signs
        return Traced(roots, jacobian)

    def _joined(self, measurements: np.ndarray, noise: np.ndarray, priors: np.ndarray) -> np.ndarray:
        return np.concatenate([measurements, noise[self._noisy], priors[self._with_prior]])

    def _prior_rows(self, found: Evaluation) -> np.ndarray:
        return np.eye(len(self._with_prior), found.score.misfit_sensitivities.shape[1])[self._with_prior]
