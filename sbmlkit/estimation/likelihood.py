"""The one likelihood: PEtab's noise models and censored values, with the gradient and the Fisher matrix."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sbmlkit.errors import RunError
from sbmlkit.estimation.censoring import censored_terms
from sbmlkit.estimation.observation import Simulated
from sbmlkit.problem.problem import LOG_FACTORS, Problem

_LEAST_POSITIVE = 1e-300


@dataclass(frozen=True)
class Score:
    """How well a prediction fits. The last axis of each array has the likelihood's `rows`.

    Attributes
    ----------
    terms
        The negative log-likelihoods.
    residuals
        (simulation - measurement) / sigma, on the observable's scale. A censored measurement counts as the
        nearest point of its interval.
    by_residual, by_log_sigma
        The derivatives of the terms: by the simulation, in noise levels, and by the logarithm of sigma.
    residual_weights, log_sigma_weights
        The roots of the expected second derivatives by the same.
    residual_derivative
        The derivative of a residual by the simulation.
    """

    likelihood: "Likelihood"
    prediction: Simulated
    terms: np.ndarray
    residuals: np.ndarray
    by_residual: np.ndarray
    by_log_sigma: np.ndarray
    residual_weights: np.ndarray
    log_sigma_weights: np.ndarray
    residual_derivative: np.ndarray
    sigma: np.ndarray

    @property
    def llh(self) -> float:
        """Of one parameter set."""
        return -float(self.terms.sum())

    @property
    def chi2(self) -> float:
        """Of one parameter set."""
        return float(self.residuals @ self.residuals)

    @property
    def by_simulation(self) -> np.ndarray:
        """The derivative of the negative log-likelihood by each row of the prediction, measured or not."""
        return self.likelihood.on_all_rows(self.by_residual * self.residual_derivative)

    @property
    def by_sigma(self) -> np.ndarray:
        return self.likelihood.on_all_rows(self.by_log_sigma / self.sigma)

    @cached_property
    def gradient(self) -> np.ndarray:
        """Of the negative log-likelihood."""
        simulation, sigma = self.prediction.simulation_jacobian, self.prediction.sigma_jacobian
        with np.errstate(all="ignore"):
            return simulation.weighted_sum(self.by_simulation) + sigma.weighted_sum(self.by_sigma)

    @cached_property
    def fisher(self) -> np.ndarray:
        """The expected Hessian of the negative log-likelihood. Gauss-Newton's, for known normal noise."""
        spread, prediction = self.likelihood.on_all_rows, self.prediction
        with np.errstate(all="ignore"):
            total = prediction.simulation_jacobian.gram(
                spread(self.residual_weights * self.residual_derivative)
            )
            total += prediction.sigma_jacobian.gram(spread(self.log_sigma_weights / self.sigma))
        return total

    @cached_property
    def misfit_sensitivities(self) -> np.ndarray:
        """Of the residuals with sigma held, as a dense array (..., row, parameter)."""
        rows, derivative = self.likelihood.rows, self.residual_derivative[..., None]
        return (
            np.where(derivative == 0, 0, self.prediction.simulation_sensitivities[..., rows, :]) * derivative
        )

    @cached_property
    def log_sigma_sensitivities(self) -> np.ndarray:
        return self.prediction.sigma_sensitivities[..., self.likelihood.rows, :] / self.sigma[..., None]

    def weighted(self, weights: np.ndarray) -> "Score":
        """As if each measurement had been made `weights` times."""
        roots = np.sqrt(weights)
        return replace(
            self,
            terms=self.terms * weights,
            by_residual=self.by_residual * weights,
            by_log_sigma=self.by_log_sigma * weights,
            residual_weights=self.residual_weights * roots,
            log_sigma_weights=self.log_sigma_weights * roots,
        )

    def fault(self) -> str:
        """For one parameter set: the first row that makes the score or its gradient not finite."""
        with np.errstate(all="ignore"):
            rest = self.misfit_sensitivities.sum(axis=1) + self.log_sigma_sensitivities.sum(axis=1)
            unusable = np.flatnonzero(~np.isfinite(self.terms + rest))
        if not len(unusable):
            return "The likelihood or its gradient is too large for a floating-point number."
        position, table = unusable[0], self.likelihood.measurements
        row, what = (
            self.likelihood.rows[position],
            "gradient" if np.isfinite(self.terms[position]) else "likelihood",
        )
        return (
            f"{table['source'].iloc[row]}: {table['observable'].iloc[row]} has no finite {what}, as it is "
            f"simulated as {self.prediction.simulation[row]:g} with noise {self.prediction.sigma[row]:g}."
        )


class Likelihood:
    """`rows` are the measurement table's rows that have a value or are censored.

    Optimisers stall on the kinks of Laplace noise. `rounding` smooths each over that many noise levels.
    """

    def __init__(self, problem: Problem, rounding: float = 0.0) -> None:
        self.rounding, self.measurements = rounding, problem.measurements
        known = self.measurements.reindex(columns=["value", "lower", "upper"]).to_numpy(dtype=float)
        self.rows = np.flatnonzero(~np.isnan(known).all(axis=1))
        self._all_rows = len(known)
        self._own = slice(None) if len(self.rows) == len(known) else self.rows
        values, lower, upper = known[self.rows].T
        codes, names = self.measurements["observable"].iloc[self.rows].factorize()
        observables = [problem.observables[name] for name in names]
        self.log_factors = np.array([LOG_FACTORS[o.transformation] for o in observables], dtype=float)[codes]
        self.laplace = np.array([o.distribution == "laplace" for o in observables], dtype=bool)[codes]
        self.logarithmic, self.censored = self.log_factors > 0, np.isnan(values)
        self._kinks, self._limited = np.flatnonzero(self.laplace), np.flatnonzero(self.censored)
        self._any_logarithmic = bool(self.logarithmic.any())
        self.measured, derivative = self.transform(values)
        self._constants = np.where(self.laplace, math.log(2), math.log(2 * math.pi) / 2) - np.log(derivative)
        lower = np.where(self.logarithmic, np.maximum(lower, 0), lower)
        self._lower, self._upper = (self.transform(end)[0][self._limited] for end in (lower, upper))
        # On log scale, nothing at all is still below a limit of detection.
        self._may_vanish = self._limited[self.logarithmic[self._limited] & np.isinf(self._lower)]
        self._ones = np.ones(len(self.rows))
        self._log_sigma_weights = np.where(self.laplace, 1.0, math.sqrt(2))

    def transform(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        """Values on their observables' scales, and the derivative of that map."""
        if not self._any_logarithmic:
            return values, 1.0
        with np.errstate(all="ignore"):
            return (
                np.where(self.logarithmic, np.log(values) / self.log_factors, values),
                np.where(self.logarithmic, 1 / (values * self.log_factors), 1.0),
            )

    def on_all_rows(self, values: np.ndarray) -> np.ndarray:
        """With zeros for the rows that are not measured."""
        if len(self.rows) == self._all_rows:
            return values
        spread = np.zeros((*values.shape[:-1], self._all_rows))
        spread[..., self.rows] = values
        return spread

    def __call__(self, prediction: Simulated) -> Score:
        """Of one parameter set. Raises a `RunError` that names the row, if the score is not finite."""
        score = self.score(prediction)
        with np.errstate(all="ignore"):
            differentiated = prediction.simulation_jacobian.pattern.size > 0
            if not np.isfinite(score.terms.sum() + (score.gradient.sum() if differentiated else 0)):
                raise RunError(score.fault())
        return score

    def score(self, prediction: Simulated) -> Score:
        """Of one parameter set or many, finite or not."""
        simulation, sigma = prediction.simulation[..., self._own], prediction.sigma[..., self._own]
        if len(vanishing := self._may_vanish):
            simulation = simulation.copy()
            simulation[..., vanishing] = np.maximum(simulation[..., vanishing], _LEAST_POSITIVE)
        scaled, derivative = self.transform(simulation)
        with np.errstate(all="ignore"):
            residuals, derivative = (scaled - self.measured) / sigma, derivative / sigma
            misfits, by_residual, weights = residuals**2 / 2, residuals, self._ones
            noise_weights = self._log_sigma_weights
            if len(kinks := self._kinks) + len(self._limited):
                by_residual, weights = residuals.copy(), np.ones(residuals.shape)
                misfits[..., kinks] = distances = np.hypot(residuals[..., kinks], self.rounding)
                by_residual[..., kinks] /= np.maximum(distances, _LEAST_POSITIVE)
                # Those of iteratively reweighted least squares, with which steps follow a kink.
                weights[..., kinks] = distances**-0.5 if self.rounding else 1.0
            terms, by_log_sigma = self._constants + np.log(sigma) + misfits, 1 - by_residual * residuals
            if len(own := self._limited):
                centre, level = scaled[..., own], np.where(sigma[..., own] > 0, sigma[..., own], np.nan)
                found = censored_terms(
                    (self._lower - centre) / level, (self._upper - centre) / level, self.laplace[own]
                )
                terms[..., own], by_residual[..., own], by_log_sigma[..., own] = found[:3]
                weights[..., own], residuals[..., own] = np.sqrt(found.curvature), found.outside
                noise_weights = np.where(self.censored, weights, 1.0) * noise_weights
                derivative[..., vanishing] *= simulation[..., vanishing] > _LEAST_POSITIVE
        return Score(
            self,
            prediction,
            terms,
            residuals,
            by_residual,
            by_log_sigma,
            weights,
            noise_weights,
            derivative,
            sigma,
        )
