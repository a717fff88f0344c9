"""The uncertainty of a single fit: a normal approximation of the posterior at each of its optima."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sbmlkit.estimation.objective import Objective
from sbmlkit.estimation.optima import LEAST_WEIGHT

_WIDEST = 1e3  # in its own sizes, the range that stands in for a parameter's infinite one
_MOST_OPTIMA, _DRAWS = 8, 2000


@dataclass(frozen=True)
class NormalMixture:
    """Each array has the optima along its first axis. A direction is that of one estimated parameter."""

    parameters: np.ndarray  # the linear values of the whole table
    seeds: np.ndarray  # parameter, direction: the tangents of those values
    roots: np.ndarray  # direction, axis: a root of the covariance
    weights: np.ndarray

    def __len__(self) -> int:
        return len(self.weights)

    def draws(self) -> tuple[np.ndarray, np.ndarray]:
        """Each draw's optimum, and its step from there along each direction."""
        rng = np.random.default_rng(0)  # they stand in for an integral, so no seed should change them
        optima = rng.permutation(np.repeat(np.arange(len(self)), np.rint(_DRAWS * self.weights).astype(int)))
        steps = rng.standard_normal((len(optima), self.roots.shape[2]))
        for optimum, root in enumerate(self.roots):
            steps[optima == optimum] @= root.T
        return optima, steps


def normal_mixture(objective: Objective, optima: Sequence[np.ndarray]) -> NormalMixture:
    """Of those optima that hold a share of the posterior, by Laplace's approximation."""
    points = np.array(optima[:_MOST_OPTIMA])
    seeds, roots, log_masses = map(np.array, zip(*(_at(objective, x) for x in points), strict=True))
    weights = np.exp(log_masses - log_masses.max())
    kept = weights >= LEAST_WEIGHT * weights.sum()
    return NormalMixture(
        objective.parameters(points[kept]), seeds[kept], roots[kept], weights[kept] / weights[kept].sum()
    )


def _at(objective: Objective, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Bounds count as a normal prior with their uniform variance, so what no data hold stays finite."""
    space, found = objective.space, objective(x)
    sizes = space.sizes(x)
    widths = np.where(np.isfinite(space.upper - space.lower), (space.upper - space.lower) / sizes, _WIDEST)
    held = np.array([row.prior is not None and row.prior.family != "uniform" for row in space.parameters])
    prior = np.where(held & (found.prior[2] > 0), 0, 12 / np.maximum(widths, 1e-9) ** 2)
    precision = found.hessian * np.outer(sizes, sizes) + np.diag(prior)
    scales = np.sqrt(np.diag(precision))
    curvatures, directions = np.linalg.eigh(precision / np.outer(scales, scales))
    spreads = 1 / np.sqrt(np.maximum(curvatures, 1e-15))
    seeds = np.zeros((len(objective.problem.parameters), len(x)))
    seeds[objective.estimated, np.arange(len(x))] = sizes * space.derivatives(space.to_linear(x))
    return seeds, directions * spreads / scales[:, None], np.log(spreads * sizes / scales).sum() - found.value
