"""The one likelihood: PEtab's noise models, with the gradient and the Fisher matrix."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sbmlkit.errors import RunError
from sbmlkit.estimation.observation import Prediction
from sbmlkit.problem.problem import LOG_FACTORS, Problem


@dataclass(frozen=True)
class Score:
    """How well a prediction fits. Arrays have a row for each measurement that has a value."""

    terms: np.ndarray  # negative log-likelihoods
    residuals: np.ndarray  # (simulation - measurement) / sigma, on the observable's scale
    misfit_slopes: np.ndarray  # of the residuals with sigma held
    log_sigma_slopes: np.ndarray
    laplace: np.ndarray
    rounding: float = 0.0

    @property
    def llh(self) -> float:
        return -float(self.terms.sum())

    @property
    def chi2(self) -> float:
        return float(self.residuals @ self.residuals)

    @cached_property
    def gradient(self) -> np.ndarray:
        """Of the negative log-likelihood."""
        signs = self.residuals * self._weights if self.rounding else np.sign(self.residuals)
        pull = np.where(self.laplace, signs, self.residuals)
        return pull @ self.misfit_slopes + (1 - pull * self.residuals) @ self.log_sigma_slopes

    @cached_property
    def fisher(self) -> np.ndarray:
        """The expected Hessian of the negative log-likelihood. Gauss-Newton's, for known normal noise."""
        weights = np.where(self.laplace, 1.0, 2.0)[:, None]
        weighted = self.misfit_slopes * self._weights[:, None] if self.rounding else self.misfit_slopes
        return self.misfit_slopes.T @ weighted + self.log_sigma_slopes.T @ (weights * self.log_sigma_slopes)

    @cached_property
    def _weights(self) -> np.ndarray:
        """Those of iteratively reweighted least squares, with which steps follow a kink."""
        return np.where(self.laplace, 1 / np.hypot(self.residuals, self.rounding), 1.0)

    @property
    def residual_slopes(self) -> np.ndarray:
        return self.misfit_slopes - self.residuals[:, None] * self.log_sigma_slopes


class Likelihood:
    """`rows` are the measurement table's rows that have a value.

    Optimisers stall on the kinks of Laplace noise. `rounding` smooths each over that many noise levels.
    """

    def __init__(self, problem: Problem, rounding: float = 0.0) -> None:
        self.rounding = rounding
        self.rows = np.flatnonzero(problem.measurements["value"].notna())
        self._table = problem.measurements.iloc[self.rows]
        observables = [problem.observables[name] for name in self._table["observable"]]
        self.log_factors = np.array([LOG_FACTORS[observable.transformation] for observable in observables])
        self.logarithmic = self.log_factors > 0
        self.laplace = np.array(
            [observable.distribution == "laplace" for observable in observables], dtype=bool
        )
        values = self._table["value"].to_numpy()
        self.measured, stretch = self.transform(values)
        self._constants = np.where(self.laplace, math.log(2), math.log(2 * math.pi) / 2) - np.log(stretch)

    def transform(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Values on their observables' scales, and the slope of that map."""
        with np.errstate(all="ignore"):
            return (
                np.where(self.logarithmic, np.log(values) / self.log_factors, values),
                np.where(self.logarithmic, 1 / (values * self.log_factors), 1.0),
            )

    def __call__(self, prediction: Prediction) -> Score:
        """Raises a `RunError` that names the row, rather than return a score that is not finite."""
        simulation, sigma = prediction.simulation[self.rows], prediction.sigma[self.rows]
        scaled, stretch = self.transform(simulation)
        with np.errstate(all="ignore"):
            residuals = (scaled - self.measured) / sigma
            terms = (
                self._constants
                + np.log(sigma)
                + np.where(self.laplace, np.hypot(residuals, self.rounding), residuals**2 / 2)
            )
            misfit_slopes = prediction.simulation_slopes[self.rows] * (stretch / sigma)[:, None]
            log_sigma_slopes = prediction.sigma_slopes[self.rows] / sigma[:, None]
            usable = np.isfinite(terms + misfit_slopes.sum(axis=1) + log_sigma_slopes.sum(axis=1))
        for row in np.flatnonzero(~usable):
            what = "likelihood" if not np.isfinite(terms[row]) else "gradient"
            raise RunError(
                f"{self._table['source'].iloc[row]}: {self._table['observable'].iloc[row]} has no finite "
                f"{what}, as it is simulated as {simulation[row]:g} with noise {sigma[row]:g}."
            )
        return Score(
            terms,
            residuals,
            misfit_slopes,
            log_sigma_slopes,
            self.laplace,
            self.rounding if self.laplace.any() else 0,
        )
