"""The uncertainty of a single fit: the normal approximation of its posterior."""

import numpy as np

from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import require
from sbmlkit.estimation.objective import Objective
from sbmlkit.problem.problem import Problem

_WIDEST = 1e3  # in its own sizes, the range that stands in for a parameter's infinite one


def covariance_root(
    problem: Problem, values: np.ndarray, engine: str, accuracy: Accuracy
) -> tuple[np.ndarray, np.ndarray]:
    """At these values of the table: seeds by parameter and direction, and a root of their covariance.

    Bounds count as a normal prior with the variance of the uniform one, so what no data hold stays finite.
    """
    require(bool(problem.estimated), f"{problem.name} has no estimated parameter, so nothing is uncertain.")
    objective = Objective(
        problem.with_nominal(dict(zip(problem.parameters, values.tolist(), strict=True))), engine, accuracy
    )
    space, x = objective.space, objective.nominal
    sizes = space.sizes(x)
    widths = np.where(np.isfinite(space.upper - space.lower), (space.upper - space.lower) / sizes, _WIDEST)
    precision = objective(x).hessian * np.outer(sizes, sizes)
    held = np.array([row.prior is not None and row.prior.family != "uniform" for row in space.parameters])
    prior = np.where(held & (space.prior_terms(x)[2] > 0), 0, 12 / np.maximum(widths, 1e-9) ** 2)
    precision += np.diag(prior)
    scales = np.sqrt(np.diag(precision))
    curvatures, directions = np.linalg.eigh(precision / np.outer(scales, scales))
    seeds = np.zeros((len(values), len(x)))
    seeds[objective.estimated, np.arange(len(x))] = sizes * space.slopes(space.to_linear(x))
    return seeds, directions / np.sqrt(np.maximum(curvatures, 1e-15)) / scales[:, None]
