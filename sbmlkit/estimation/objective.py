"""The negative log posterior of a problem, as a function of its estimated parameters on their scales."""

from dataclasses import dataclass, replace

import numpy as np

from sbmlkit.engines.protocol import Accuracy
from sbmlkit.estimation.likelihood import Likelihood, Score
from sbmlkit.estimation.observation import Prediction
from sbmlkit.estimation.simulator import Simulator
from sbmlkit.estimation.space import Space
from sbmlkit.problem.problem import Problem


@dataclass(frozen=True)
class Evaluation:
    """The objective at one point. All slopes are by the scaled parameters."""

    prediction: Prediction
    score: Score
    prior: tuple[np.ndarray, ...]  # each parameter's negative log prior, its slope and its curvature

    @property
    def value(self) -> float:
        return float(self.prior[0].sum()) - self.score.llh

    @property
    def gradient(self) -> np.ndarray:
        return self.score.gradient + self.prior[1]

    @property
    def hessian(self) -> np.ndarray:
        return self.score.fisher + np.diag(self.prior[2])

    @property
    def terms(self) -> tuple[float, np.ndarray, np.ndarray]:
        return self.value, self.gradient, self.hessian


class Objective:
    def __init__(
        self, problem: Problem, engine: str = "auto", accuracy: Accuracy | None = None, rounding: float = 0.0
    ) -> None:
        """`rounding` is for searches: see `Likelihood`."""
        self.problem = problem
        self.simulator = Simulator(problem, engine, accuracy)
        self.likelihood = Likelihood(problem, rounding)
        self.space = Space([problem.parameters[name] for name in problem.estimated], rounding)
        self._nominal = problem.nominal
        self._estimated = np.flatnonzero([parameter.estimate for parameter in problem.parameters.values()])

    @property
    def nominal(self) -> np.ndarray:
        """The point of the nominal values."""
        return self.space.to_scale(self._nominal[self._estimated])

    def parameters(self, x: np.ndarray) -> np.ndarray:
        """The linear values of all parameters at a point."""
        values = self._nominal.copy()
        values[self._estimated] = self.space.to_linear(x)
        return values

    def predict(self, x: np.ndarray, *, slopes: bool = True) -> Prediction:
        return self.predict_linear(self.space.to_linear(x), np.arange(len(x) if slopes else 0))

    def predict_linear(self, estimates: np.ndarray, by: np.ndarray) -> Prediction:
        """At linear values of the estimated parameters, with slopes by the scaled ones at positions `by`."""
        values = self._nominal.copy()
        values[self._estimated] = estimates
        linear, chain = self.simulator.predict(values, self._estimated[by]), self.space.slopes(estimates)[by]
        return replace(
            linear,
            simulation_slopes=linear.simulation_slopes * chain,
            sigma_slopes=linear.sigma_slopes * chain,
        )

    def evaluation(self, x: np.ndarray, prediction: Prediction) -> Evaluation:
        prior = tuple(part[0] for part in self.space.prior_terms(x[None]))
        return Evaluation(prediction, self.likelihood(prediction), prior)

    def __call__(self, x: np.ndarray, *, slopes: bool = True) -> Evaluation:
        """Raises a `RunError` with the reason if the point cannot be evaluated."""
        return self.evaluation(x, self.predict(x, slopes=slopes))
