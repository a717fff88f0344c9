"""The posterior as a density on all real numbers, which is what NUTS needs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import RunError
from sbmlkit.estimation.objective import Objective
from sbmlkit.estimation.space import Space
from sbmlkit.estimation.stated_priors import is_stated_linearly, with_stated_priors
from sbmlkit.problem.problem import LOG_FACTORS, Problem

ONE_SD = np.array([0.16, 0.84])
_SENSITIVITY_FACTOR = 100.0  # a rough gradient only costs acceptance; the density decides what is drawn
_MOST_STEPS = 20_000
_INSIDE = 1e-9  # of the range: how near to a bound a start may lie
_FLAT_WIDTH = 3.3  # from 16% to 84% of the logistic distribution, which a flat prior becomes


class Unbounded:
    """Points `u` of all real numbers for the points `x` of a space: by the logistic function between two
    bounds, and by the exponential beyond one."""

    def __init__(self, space: Space) -> None:
        low, high = np.isfinite(space.lower), np.isfinite(space.upper)
        self.between, self.beyond = low & high, low ^ high
        self._origin = np.where(low, space.lower, np.where(high, space.upper, 0.0))
        self._width = np.where(self.between, space.upper - self._origin, np.where(high, -1.0, 1.0))

    def __call__(self, u: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """x, dx/du, the logarithm of that apart from a constant, and the logarithm's derivative."""
        softplus = np.logaddexp(0, u) * self.between
        bounded = self.between | self.beyond
        share = np.where(bounded, np.exp(np.minimum(u * bounded - softplus, 700)), u)
        log_derivative = (u - 2 * softplus) * bounded
        derivative = self._width * np.exp(np.minimum(log_derivative, 700))
        return (
            self._origin + self._width * share,
            derivative,
            log_derivative,
            bounded - 2 * share * self.between,
        )

    def inverse(self, x: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            share = np.nan_to_num((x - self._origin) / self._width, nan=0.5)
            inside = np.clip(share, _INSIDE, np.where(self.between, 1 - _INSIDE, np.inf))
            return np.where(
                self.between, np.log(inside / (1 - inside)), np.where(self.beyond, np.log(inside), x)
            )


class Density:
    """The log posterior of `u`, apart from a constant. It is -inf where the model cannot be simulated.

    Attributes
    ----------
    evaluations, failures
        How often it was asked, and how often the model could not be simulated.
    failure
        The reason for the last of those.
    """

    def __init__(self, problem: Problem, engine: str, tolerance: float) -> None:
        stated = with_stated_priors(problem)
        with_priors = replace(problem, parameters={**problem.parameters, **{row.id: row for row in stated}})
        accuracy = Accuracy(tolerance, sensitivity_factor=_SENSITIVITY_FACTOR, max_steps=_MOST_STEPS)
        self.objective = Objective(with_priors, engine, accuracy)
        self.space, self.unbounded = self.objective.space, Unbounded(self.objective.space)
        # A density of a linear value gains that value as a factor on log scale.
        self._jacobian_gradient = np.array(
            [LOG_FACTORS[row.scale] * is_stated_linearly(row) for row in stated]
        )
        self.evaluations, self.failures, self.failure = 0, 0, ""

    def __call__(self, u: np.ndarray) -> tuple[float, np.ndarray]:
        """With its gradient."""
        x, derivative, log_derivative, log_derivative_gradient = self.unbounded(u)
        self.evaluations += 1
        try:
            cost, gradient = self.objective.value_and_gradient(x)
        except RunError as error:
            self.failures, self.failure = self.failures + 1, str(error)
            return -np.inf, np.zeros_like(u)
        value = self._jacobian_gradient @ x + log_derivative.sum() - cost
        return value, (self._jacobian_gradient - gradient) * derivative + log_derivative_gradient

    def curvature(self, u: np.ndarray) -> np.ndarray:
        """About the negative Hessian. The prior's width keeps it positive where nothing else does."""
        x, derivative, _, _ = self.unbounded(u)
        low, high = self.unbounded.inverse(self.prior_range)
        own = (2 / np.where(high != low, high - low, _FLAT_WIDTH)) ** 2
        return self.objective(x).hessian * np.outer(derivative, derivative) + np.diag(own)

    @cached_property
    def prior_range(self) -> np.ndarray:
        """The points x at the priors' 16% and 84%."""
        return self.space.starts_at(np.tile(ONE_SD[:, None], len(self.space)))

    def linear(self, u: np.ndarray) -> np.ndarray:
        return self.space.to_linear(self.unbounded(u)[0])


@dataclass(frozen=True)
class Whitened:
    """The density around one of its peaks, in coordinates in which it is near to a standard normal one."""

    density: Density
    centre: np.ndarray
    root: np.ndarray

    def __call__(self, z: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = self.density(self.centre + self.root @ z)
        return value, gradient @ self.root


def whiten(density: Density, x: np.ndarray, steps: int = 60) -> Whitened:
    """Climb from an optimum of the fit to the density's own peak. They differ most near a bound."""
    u = density.unbounded.inverse(x)
    value, gradient = density(u)
    if not np.isfinite(value):
        raise RunError(f"The posterior cannot be evaluated at the best fit. {density.failure}")
    for _ in range(steps):
        step = np.linalg.lstsq(density.curvature(u), gradient)[0]
        for share in 0.25 ** np.arange(6):
            if (trial := density(u + share * step))[0] > value:
                break
        if not trial[0] > value + 1e-3:
            break
        u, (value, gradient) = u + share * step, trial
    curvature = density.curvature(u)
    scales = np.sqrt(np.diag(curvature))
    sizes, directions = np.linalg.eigh(curvature / np.outer(scales, scales))
    # The symmetric root keeps each axis near to its parameter, so that the warm-up can still rescale it.
    return Whitened(
        density, u, directions / np.sqrt(np.maximum(sizes, 1e-14)) @ directions.T / scales[:, None]
    )
