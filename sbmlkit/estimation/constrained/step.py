"""One damped step for least squares under constraints: a quadratic programme on their linearisation."""

from dataclasses import dataclass

import numpy as np

from sbmlkit.estimation.box import Box
from sbmlkit.estimation.constrained.point import Point

_CLEARANCE = 1e-3  # steps aim this far inside each constraint
_LONGEST_STEP = 2.0  # units


@dataclass(frozen=True)
class Penalties:
    """What is added to the cost: a square that pulls the quantity to a target, and one for each constraint.

    The constraints yield, so that a step exists even where they conflict. Each is set further in by as much
    as it yielded to the last step, so that a search still ends inside.
    """

    target_weight: float = 0.0  # the residual for each unit by which the quantity misses its target
    target: float = 0.0
    constraint_weight: float = 100.0  # the residual for each unit by which a constraint is missed
    multipliers: np.ndarray | float = 0.0  # of the constraints: half of what a unit of each is worth in cost

    @property
    def aims(self) -> np.ndarray | float:
        return _CLEARANCE + self.multipliers / self.constraint_weight**2

    def miss(self, value: float) -> float:
        return self.target_weight * (value - self.target)

    def shortfall(self, slack: np.ndarray) -> np.ndarray:
        return self.constraint_weight * np.maximum(self.aims - slack, 0)

    def total(self, value: float, slack: np.ndarray) -> float:
        return self.miss(value) ** 2 + float(np.sum(self.shortfall(slack) ** 2))

    def merit(self, point: Point) -> float:
        return point.cost + self.total(point.value, point.slack.value)


@dataclass(frozen=True)
class Step:
    x: np.ndarray
    length: float  # in units
    promised: float  # the fall in merit
    multipliers: np.ndarray  # of the constraints, as in `Penalties`


class Linearised:
    """The problem near `origin`. `correction` is half the Hessian that Gauss-Newton omits."""

    def __init__(self, origin: Point, box: Box, penalties: Penalties, correction: np.ndarray) -> None:
        self._origin, self._box, self._penalties = origin, box, penalties
        self._units = box.units(origin.x)
        to_x = np.diag(self._units)[:, box.free]
        curvatures, axes = np.linalg.eigh(to_x.T @ correction @ to_x)
        correction_root = (axes * np.sqrt(np.maximum(curvatures, 0))).T
        self._correction = correction_root @ (to_x.T / self._units**2)
        rows = np.vstack([origin.triangle, penalties.target_weight * origin.quantity.slopes]) @ to_x
        _, self._singular_values, axes = np.linalg.svd(
            np.vstack([rows, correction_root]), full_matrices=False
        )
        self._axes = to_x @ axes.T

    def step(self, through: Point, damping: float) -> Step:
        """The best step from the origin, on the model with its derivatives that passes `through` a point."""
        origin, box, penalties = self._origin, self._box, self._penalties
        back = origin.x - through.x
        residuals = through.residuals.value + origin.residuals.slopes @ back
        slack = through.slack.value + origin.slack.slopes @ back
        value = through.value + origin.quantity.slopes @ back
        gradient = residuals @ origin.residuals.slopes
        gradient += penalties.target_weight * penalties.miss(value) * origin.quantity.slopes
        # With move = basis @ z, the damped merit is the plain distance of z from a point.
        basis = self._axes / np.sqrt(self._singular_values**2 + damping)
        z = -gradient @ basis
        room = np.minimum([origin.x - box.lower, box.upper - origin.x], _LONGEST_STEP * self._units)
        walls = np.vstack([origin.slack.slopes @ basis, basis[box.free], -basis[box.free]])
        needed = np.concatenate([penalties.aims - slack, -room[:, box.free].ravel()]) - walls @ z
        if (needed > 0).any():
            yielding = np.eye(len(walls), len(slack)) / penalties.constraint_weight
            z += _nearest(np.hstack([walls, yielding]), needed)[: len(z)]
        x = box.clip(origin.x + basis @ z)
        move = x - origin.x
        residuals, slack = residuals + origin.residuals.slopes @ move, slack + origin.slack.slopes @ move
        rise = (residuals - through.residuals.value) @ (residuals + through.residuals.value)
        merit = through.cost + rise + np.sum((self._correction @ move) ** 2)
        merit += penalties.total(value + origin.quantity.slopes @ move, slack)
        return Step(
            x,
            float(np.linalg.norm(move / self._units)),
            penalties.merit(origin) - merit,
            penalties.constraint_weight * penalties.shortfall(slack),
        )


def _nearest(walls: np.ndarray, needed: np.ndarray) -> np.ndarray:
    """The shortest z with walls @ z >= needed, by Lawson and Hanson's least distance programming."""
    from scipy.optimize import nnls

    norms = np.linalg.norm(walls, axis=1)
    distances = needed / norms
    furthest = distances.max()
    matrix = np.vstack([walls.T / norms, distances / furthest])
    last = np.eye(1, len(matrix), len(matrix) - 1)[0]
    misfit = matrix @ nnls(matrix, last, maxiter=30 * len(walls))[0] - last
    return -misfit[:-1] / misfit[-1] * furthest
