"""How many degrees of freedom a fit uses up, and what that means for its tests and intervals."""

import numpy as np
from scipy.special import chdtri, fdtri

from sbmlkit.estimation.box import Box
from sbmlkit.estimation.fitting.parameter_roles import noise_is_estimated, noise_parameters
from sbmlkit.estimation.objective import Objective

_NOTICEABLE = 0.25  # noise levels for a large change, of which a parameter's range holds about four
_MOST_ENTRIES = 5_000_000  # of a dense Jacobian. Beyond it, every parameter counts.


class Influence:
    """How far the fit at `x` follows each measurement: the hat matrix of its linearisation.

    A parameter that no measurement feels, or the second factor of a product, cannot fit any noise.

    Attributes
    ----------
    leverages
        Each measurement's share in the fit. They sum to the number of directions that the data determine.
    """

    def __init__(self, objective: Objective, x: np.ndarray) -> None:
        box, rows = Box.of(objective.space), len(objective.likelihood.rows)
        if objective.by_adjoints or rows * len(x) > _MOST_ENTRIES:
            self._directions = np.zeros((rows, 0))
            self.leverages = np.full(rows, min(box.free.sum() / rows, 1))
            return
        score = objective(x).score
        weights = np.where(objective.likelihood.censored, score.residual_weights, 1.0)
        sensitivities = weights[:, None] * score.misfit_sensitivities * box.units(x) * box.free
        directions, singular_values, _ = np.linalg.svd(sensitivities, full_matrices=False)
        self._directions = directions[:, singular_values > _NOTICEABLE]
        self.leverages = np.sum(self._directions**2, axis=1)

    def between(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """How far the fit at each of `rows` follows the measurement at its partner in `others`."""
        return np.sum(self._directions[rows] * self._directions[others], axis=1)


def asymptotic_threshold(level: float) -> float:
    """How far twice the negative log posterior rises within an interval, given many measurements."""
    return float(chdtri(1, 1 - level))


def noise_freedom(objective: Objective, x: np.ndarray) -> tuple[float, float] | None:
    """The measurements for each estimated noise level, and their degrees of freedom after the fit at `x`.

    Several levels are treated as if they shared the rows equally. None if no level is estimated.
    """
    problem, rows = objective.problem, objective.likelihood.rows
    if not (levels := len(noise_parameters(problem, rows))):
        return None
    noisy = noise_is_estimated(problem, rows)
    count = noisy.sum() / levels
    return count, max(count - Influence(objective, x).leverages[noisy].sum() / levels, 1)


def small_sample_threshold(objective: Objective, level: float, x: np.ndarray) -> float:
    """The same as `asymptotic_threshold` for these measurements, fitted at `x`.

    Noise that is estimated from few residuals comes out too small, which the F test allows for. That is exact
    for linear regression with one noise level.
    """
    if not (found := noise_freedom(objective, x)):
        return asymptotic_threshold(level)
    count, freedom = found
    return max(float(count * np.log1p(fdtri(1, freedom, level) / freedom)), asymptotic_threshold(level))
