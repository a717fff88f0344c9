"""The space that optimisers search: the estimated parameters, each on its scale, with bounds and priors."""

from collections.abc import Sequence

import numpy as np

from sbmlkit.engines.program import Program
from sbmlkit.errors import require
from sbmlkit.problem.expression import ZERO, Expr, apply, gradients, in_order, symbol
from sbmlkit.problem.priors import Prior
from sbmlkit.problem.problem import LOG_FACTORS, Parameter


class Space:
    """A point `x` has the parameters on their scales, along its last axis.

    `rounding` smooths the kink of a Laplace prior, as in `Likelihood`.
    """

    def __init__(self, parameters: Sequence[Parameter], rounding: float = 0.0) -> None:
        self.parameters = list(parameters)
        self.ids = [parameter.id for parameter in parameters]
        self._factors = np.array([LOG_FACTORS[parameter.scale] for parameter in parameters])
        self.logarithmic = self._factors > 0
        self.lower = self.to_scale(np.array([parameter.lower for parameter in parameters]))
        self.upper = self.to_scale(np.array([parameter.upper for parameter in parameters]))
        terms = [self._prior_term(position) for position in range(len(parameters))]
        self._with_prior = np.array([p.prior is not None for p in parameters], dtype=bool)
        derivatives = [
            gradients([term], {name})[0].get(name, ZERO) for name, term in zip(self.ids, terms, strict=True)
        ]
        curvatures = [
            gradients([first], {name})[0].get(name, ZERO)
            for name, first in zip(self.ids, derivatives, strict=True)
        ]
        columns = np.flatnonzero(self._with_prior)
        for column in columns.tolist() if rounding else ():
            for kink in (node for node in in_order([terms[column]]) if node.op == "abs"):
                name, prior = self.ids[column], parameters[column].prior
                width = prior.arguments[1] if prior else 1
                distance = kink.args[0] / width
                smooth = (distance * distance + rounding**2) ** 0.5
                terms[column] += smooth - kink / width
                derivatives[column], rate = (
                    found[name] for found in gradients([terms[column], distance], {name})
                )
                curvatures[column] = rate * rate / smooth
        self._priors = Program(
            [part[column] for part in (terms, derivatives, curvatures) for column in columns],
            self.ids,
            compiled=bool(len(columns)),
        )

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def middle(self) -> np.ndarray:
        """The median start."""
        return self.starts_at(np.full((1, len(self)), 0.5))[0]

    def to_scale(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.where(self.logarithmic, np.log(values) / self._factors, values)

    def to_linear(self, x: np.ndarray) -> np.ndarray:
        return np.where(self.logarithmic, np.exp(np.where(self.logarithmic, x, 0) * self._factors), x)

    def derivatives(self, values: np.ndarray) -> np.ndarray:
        """The derivative of each linear value by its scaled one."""
        return np.where(self.logarithmic, values * self._factors, 1.0)

    def sizes(self, x: np.ndarray) -> np.ndarray:
        """The step along each axis that changes its parameter by about its own size."""
        return np.where(self.logarithmic, 1.0, typical_sizes(self.parameters, x))

    def prior_terms(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For one point or many: each parameter's negative log prior, its derivative and curvature (>= 0)."""
        parts = np.zeros((3, *x.shape))
        if self._priors.outputs:
            found = self._priors(np.atleast_2d(x)).reshape(*x.shape[:-1], 3, -1)
            parts[..., self._with_prior] = np.moveaxis(found, -2, 0)
        return parts[0], parts[1], np.maximum(parts[2], 0)

    def starts_at(self, quantiles: np.ndarray) -> np.ndarray:
        """Points at these quantiles (k, p) of the start priors, else the priors, else the bounds."""
        starts = np.empty_like(quantiles)
        for column, parameter in enumerate(self.parameters):
            low, high, prior = (
                self.lower[column],
                self.upper[column],
                parameter.start_prior or parameter.prior,
            )
            if prior is None:
                require(
                    np.isfinite(high - low),
                    f"{parameter.id} needs finite bounds or a prior to draw starts from.",
                )
                starts[:, column] = low + quantiles[:, column] * (high - low)
            else:
                distribution = prior.distribution()
                first, last = distribution.cdf(
                    (low, high) if prior.on_scale else (parameter.lower, parameter.upper)
                )
                drawn = distribution.ppf(first + quantiles[:, column] * (last - first))
                starts[:, column] = np.clip(self._from_prior(drawn, prior, column), low, high)
        return starts

    def _from_prior(self, values: np.ndarray, prior: Prior, column: int) -> np.ndarray:
        if prior.on_scale or not self.logarithmic[column]:
            return values
        with np.errstate(divide="ignore"):
            return np.log(np.maximum(values, 0)) / self._factors[column]

    def _prior_term(self, column: int) -> Expr:
        """The prior as a function of the scaled value. Its support narrows the bounds."""
        parameter = self.parameters[column]
        prior, x = parameter.prior, symbol(parameter.id)
        if prior is None:
            return ZERO
        if prior.on_scale:
            term = prior.negative_log_density(x, self.lower[column], self.upper[column])
        else:
            value = apply("exp", x * self._factors[column]) if self.logarithmic[column] else x
            term = prior.negative_log_density(value, parameter.lower, parameter.upper)
        low, high = self._from_prior(np.array(prior.distribution().support(), dtype=float), prior, column)
        self.lower[column], self.upper[column] = max(low, self.lower[column]), min(high, self.upper[column])
        require(
            self.lower[column] <= self.upper[column], f"The prior of {parameter.id} lies outside its bounds."
        )
        return term


def typical_sizes(parameters: Sequence[Parameter], values: np.ndarray) -> np.ndarray:
    """How far to move each parameter along a direction: by its own size, but by something if that is zero."""
    return np.maximum(np.abs(values), least_sizes(parameters))


def least_sizes(parameters: Sequence[Parameter]) -> np.ndarray:
    least = [
        0.0
        if p.scale != "lin"
        else 1e-2 * next(s for s in (abs(p.nominal), min(p.upper - p.lower, 1), 1) if s > 0)
        for p in parameters
    ]
    return np.maximum(least, 1e-300)
