"""The negative log posterior of a problem, as a function of its estimated parameters on their scales."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import RunError
from sbmlkit.estimation.likelihood import Likelihood, Score
from sbmlkit.estimation.observation import Simulated
from sbmlkit.estimation.simulator import Simulator
from sbmlkit.estimation.space import Space
from sbmlkit.problem.problem import Problem

if TYPE_CHECKING:
    from sbmlkit.estimation.adjoint import Adjoint


@dataclass(frozen=True)
class Evaluation:
    """The objective at one point, or at many with one more axis in front.

    All derivatives are by the scaled parameters.
    """

    prediction: Simulated
    score: Score
    prior: tuple[np.ndarray, ...]  # each parameter's negative log prior, its derivative and its curvature

    @cached_property
    def value(self) -> Any:
        """A number, or an array for many points. It is infinite where a point cannot be evaluated."""
        with np.errstate(all="ignore"):
            value = self.prior[0].sum(axis=-1) + self.score.terms.sum(axis=-1)
        return np.where(np.isfinite(value), value, np.inf) if value.ndim else float(value)

    @property
    def gradient(self) -> np.ndarray:
        return self.score.gradient + self.prior[1]

    @property
    def hessian(self) -> np.ndarray:
        hessian, diagonal = self.score.fisher.copy(), np.arange(self.prior[2].shape[-1])
        hessian[..., diagonal, diagonal] += self.prior[2]
        return hessian

    @property
    def terms(self) -> tuple[Any, np.ndarray, np.ndarray]:
        return self.value, self.gradient, self.hessian

    def failure(self, point: int) -> str:
        """Why one of many points has no finite value or gradient."""
        return self.prediction.failures[point] or self.score.likelihood.score(self.prediction[point]).fault()


class Objective:
    def __init__(
        self, problem: Problem, engine: str = "auto", accuracy: Accuracy | None = None, rounding: float = 0.0
    ) -> None:
        """`rounding` is for searches: see `Likelihood`."""
        self.problem = problem
        self.simulator = Simulator(problem, engine, accuracy)
        self.likelihood = Likelihood(problem, rounding)
        self.space = Space([problem.parameters[name] for name in problem.estimated], rounding)
        self.estimated = np.flatnonzero([parameter.estimate for parameter in problem.parameters.values()])
        self._nominal = problem.nominal

    @property
    def nominal(self) -> np.ndarray:
        """The point of the nominal values."""
        return self.space.to_scale(self._nominal[self.estimated])

    @cached_property
    def batch_size(self) -> int:
        """The most points that `many` should be given at once."""
        return self.simulator.batch_size(self.estimated)

    @cached_property
    def by_adjoints(self) -> bool:
        """Is the problem too large for forward sensitivities, and so for a Fisher matrix?"""
        from sbmlkit.estimation.adjoint import is_large

        return is_large(self.problem)

    def value_and_gradient(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        """In the way that suits the problem's size. Raises as a call does."""
        estimates = self.space.to_linear(x)
        if self.by_adjoints:
            value, gradient = self._adjoint(self._table(estimates), self.simulator.accuracy)
        else:
            score = self.likelihood(self.simulator.predict(self._table(estimates), self.estimated))
            value, gradient = -score.llh, score.gradient
        priors, by_priors, _ = self.space.prior_terms(x)
        return value + float(priors.sum()), gradient * self.space.derivatives(estimates) + by_priors

    @cached_property
    def _adjoint(self) -> "Adjoint":
        from sbmlkit.estimation.adjoint import Adjoint

        return Adjoint(self.problem, self.simulator.stepper, self.likelihood.rounding)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_adjoint"}

    def with_accuracy(self, accuracy: Accuracy) -> "Objective":
        """The same at other tolerances, without the work of setting it up again."""
        other = copy(self)
        other.simulator = self.simulator.with_accuracy(accuracy)
        return other

    def parameters(self, x: np.ndarray) -> np.ndarray:
        """The linear values of all parameters at one point or many."""
        return self._table(self.space.to_linear(x))

    def predict(self, x: np.ndarray, *, derivatives: bool = True) -> Simulated:
        predictions = self.predict_linear(self.space.to_linear(x[None]), derivatives=derivatives)
        if predictions.failures[0]:
            raise RunError(predictions.failures[0])
        return predictions[0]

    def predict_linear(self, estimates: np.ndarray, *, derivatives: bool) -> Simulated:
        """At linear values (point, parameter) of the estimated ones, with derivatives by the scaled."""
        linear = self.simulator.predict_many(self._table(estimates), self.estimated if derivatives else ())
        return linear.scaled(self.space.derivatives(estimates)) if derivatives else linear

    def evaluation(self, x: np.ndarray, prediction: Simulated) -> Evaluation:
        """At one point, for which it raises as a call does, or at many."""
        score = self.likelihood(prediction) if x.ndim == 1 else self.likelihood.score(prediction)
        return Evaluation(prediction, score, self.space.prior_terms(x))

    def __call__(self, x: np.ndarray, *, derivatives: bool = True) -> Evaluation:
        """Raises a `RunError` with the reason if the point cannot be evaluated."""
        return self.evaluation(x, self.predict(x, derivatives=derivatives))

    def many(self, x: np.ndarray, *, derivatives: bool = True) -> Evaluation:
        """At each row of `x`. A point that fails has an infinite value, and does not disturb the others."""
        return self.evaluation(x, self.predict_linear(self.space.to_linear(x), derivatives=derivatives))

    def _table(self, estimates: np.ndarray) -> np.ndarray:
        values = np.empty((*estimates.shape[:-1], len(self._nominal)))
        values[:] = self._nominal
        values[..., self.estimated] = estimates
        return values
