"""Scale, offset and noise parameters in closed form, so that an optimiser searches only for the others.

A measurement's observable must be `scale * h + offset` and its noise `factor * f`, where each of the three
may be absent and is used in no other way. See Loos, Krause and Hasenauer (2018).
"""

from copy import copy
from dataclasses import replace

import numpy as np

from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import RunError
from sbmlkit.estimation.fitting.descent import Terms
from sbmlkit.estimation.fitting.parameter_roles import find_roles
from sbmlkit.estimation.objective import Evaluation, Objective
from sbmlkit.estimation.observation import Simulated
from sbmlkit.estimation.sparse.jacobian import Jacobian, Pattern

_RIDGE = 1e-13  # on a unit diagonal, for a scale and an offset that cannot be told apart
_COUPLING_RIDGE = 1e-10
_NEGLIGIBLE = 1e-150
_MOST_REGRESSED = 2000  # beyond so many scales and offsets, their dense equations cost more than they save
_BLOCK_PIVOTS = 3  # rounds in which all wrong bounds change at once; one at a time always ends


class _Groups:
    """The rows that share each inner parameter. `column_of_row` is -1 where a row has none."""

    def __init__(self, column_of_row: np.ndarray) -> None:
        own = np.flatnonzero(column_of_row >= 0)
        self.rows = own[np.argsort(column_of_row[own], kind="stable")]
        self.column_of_row = column_of_row[self.rows]
        self.columns, self.starts, self.counts = np.unique(
            self.column_of_row, return_index=True, return_counts=True
        )

    def sum(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values[..., self.rows], self.starts, axis=-1)


class Reduced:
    """An objective as a function of its `outer` parameters, with the `inner` ones at their best values."""

    def __init__(self, objective: Objective, *, closed_form: bool = True) -> None:
        self.objective, space, likelihood = objective, objective.space, objective.likelihood
        roles = find_roles(objective.problem, likelihood.rows, closed_form)
        if len({*roles.scale[~likelihood.logarithmic], *roles.offset} - {-1}) > _MOST_REGRESSED:
            roles = find_roles(objective.problem, likelihood.rows, wanted=False)
        self._roles = roles
        self.inner = np.setdiff1d(np.concatenate([roles.scale, roles.offset, roles.noise]), [-1])
        self.outer = np.setdiff1d(np.arange(len(space)), self.inner)
        self.lower, self.upper = space.lower[self.outer], space.upper[self.outer]
        self._least, self._most = space.to_linear(space.lower), space.to_linear(space.upper)
        self._neutral = np.where(np.isin(self.inner, roles.offset), 0.0, 1.0)
        self._scales, self._offsets, self._levels = map(_Groups, (roles.scale, roles.offset, roles.noise))
        self._log_scales = _Groups(np.where(likelihood.logarithmic, roles.scale, -1))
        # The others are linear regressions. Blocks of one size are solved together.
        pairs = np.where(likelihood.logarithmic, -1, [roles.scale, roles.offset]).T
        self._linear = np.setdiff1d(pairs, [-1])
        kinds, kind_of_row = np.unique(pairs, axis=0, return_inverse=True)
        self._design = Pattern((kinds[:, :, None] == self._linear).any(axis=1), kind_of_row.ravel())
        self._in_design = self._design.columns[self._design.kind_of_row]
        self._is_offset = np.append(np.isin(self._linear, roles.offset), False)[self._in_design]
        blocks = [self._linear.searchsorted(own) for own in roles.blocks if own[0] in self._linear]
        self._blocks = [np.array([b for b in blocks if len(b) == size]) for size in {*map(len, blocks)}]

    def with_accuracy(self, accuracy: Accuracy) -> "Reduced":
        other = copy(self)
        other.objective = self.objective.with_accuracy(accuracy)
        return other

    def __call__(self, outer: np.ndarray) -> Terms:
        """Raises a `RunError` with the reason if the point cannot be evaluated."""
        x, evaluation = self.solve_many(outer[None])
        value, gradient, hessian = self._terms(x, evaluation)
        if not np.isfinite(value[0] + gradient.sum()):
            raise RunError(evaluation.failure(0))
        return float(value[0]), gradient[0], hessian[0]

    @property
    def optimizer(self) -> str:
        """The local optimiser that suits the problem's size."""
        return "lbfgs" if self.objective.by_adjoints else "fides"

    def without_hessian(self, outer: np.ndarray) -> Terms:
        """As a call, with an empty Hessian."""
        if self.objective.by_adjoints:
            x = self.solve(outer, derivatives=False)[0] if len(self.inner) else outer
            value, gradient = self.objective.value_and_gradient(x)
        else:
            evaluation = self.solve(outer)[1]
            value, gradient = evaluation.value, evaluation.gradient
        return value, gradient[self.outer], np.zeros((0, 0))

    def many(self, outer: np.ndarray, weights: np.ndarray | None = None) -> tuple[np.ndarray, ...]:
        """The values, gradients and Hessians at each row. A point that fails has an infinite value.

        `weights` say how many times each measurement counts.
        """
        x, prediction = self._completed(outer, True, weights)
        evaluation = self.objective.evaluation(x, prediction)
        if weights is not None:
            evaluation = replace(evaluation, score=evaluation.score.weighted(weights))
        return self._terms(x, evaluation)

    def solve(self, outer: np.ndarray, *, derivatives: bool = True) -> tuple[np.ndarray, Evaluation]:
        """The point of all estimated parameters, and the objective there."""
        x, prediction = self._completed(outer[None], derivatives)
        if prediction.failures[0]:
            raise RunError(prediction.failures[0])
        return x[0], self.objective.evaluation(x[0], prediction[0])

    def solve_many(self, outer: np.ndarray, *, derivatives: bool = True) -> tuple[np.ndarray, Evaluation]:
        x, prediction = self._completed(outer, derivatives)
        return x, self.objective.evaluation(x, prediction)

    def _terms(self, x: np.ndarray, evaluation: Evaluation) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        value, gradient, hessian = evaluation.terms
        outer, inner, space = self.outer, self.inner, self.objective.space
        if not len(inner):
            return value, gradient, hessian
        # The inner parameters follow the outer ones, which takes away part of the curvature.
        usable = np.isfinite(hessian).all(axis=(1, 2))
        hessian[~usable], diagonal = 0.0, hessian[:, inner, inner]
        free = (x[:, inner] > space.lower[inner]) & (x[:, inner] < space.upper[inner]) & usable[:, None]
        units = (free & (diagonal > _NEGLIGIBLE)) / np.sqrt(np.fmax(diagonal, _NEGLIGIBLE))
        coupling = hessian[:, inner[:, None], outer] * units[:, :, None]
        own = hessian[:, inner[:, None], inner] * units[:, :, None] * units[:, None]
        own[:, np.arange(len(inner)), np.arange(len(inner))] = 1 + _COUPLING_RIDGE
        with np.errstate(all="ignore"):
            reduced = hessian[:, outer[:, None], outer] - coupling.mT @ np.linalg.solve(own, coupling)
        return np.where(usable, value, np.inf), gradient[:, outer], reduced

    def _completed(
        self, outer: np.ndarray, derivatives: bool, weights: np.ndarray | None = None
    ) -> tuple[np.ndarray, Simulated]:
        """One simulation with neutral inner parameters gives the prediction at any values of them."""
        objective, space, inner = self.objective, self.objective.space, self.inner
        x = np.zeros((len(outer), len(space)))
        x[:, self.outer] = outer
        values = space.to_linear(x)
        values[:, inner] = self._neutral
        prediction = objective.predict_linear(values, derivatives=derivatives)
        if not len(inner):
            return x, prediction
        rows = objective.likelihood.rows
        bare, bare_sigma = prediction.simulation[:, rows], prediction.sigma[:, rows]
        with np.errstate(all="ignore"):
            errors = bare_sigma if weights is None else bare_sigma / np.sqrt(weights)
            self._solve_log_scales(bare, errors, values)
            self._solve_regressions(bare, errors, values)
            self._apply(self._scales, prediction.simulation, prediction.simulation_jacobian, values)
            prediction.simulation[:, rows[self._offsets.rows]] += values[:, self._offsets.column_of_row]
            self._solve_noise(prediction.simulation[:, rows], bare_sigma, weights, values)
            self._apply(self._levels, prediction.sigma, prediction.sigma_jacobian, values)
            x[:, inner] = np.clip(space.to_scale(values), space.lower, space.upper)[:, inner]
        if derivatives:
            by_simulation, by_sigma = prediction.simulation_jacobian, prediction.sigma_jacobian
            for groups, jacobian, column in (
                (self._scales, by_simulation, bare[:, self._scales.rows]),
                (self._offsets, by_simulation, 1.0),
                (self._levels, by_sigma, bare_sigma[:, self._levels.rows]),
            ):
                jacobian.values[:, rows[groups.rows], jacobian.pattern.slots[groups.column_of_row]] = column
            by_simulation.factors[:, inner] = by_sigma.factors[:, inner] = space.derivatives(values)[:, inner]
        return x, prediction

    def _apply(self, groups: _Groups, predicted: np.ndarray, jacobian: Jacobian, values: np.ndarray) -> None:
        if len(groups.rows):
            factors = np.ones(predicted.shape)
            factors[:, self.objective.likelihood.rows[groups.rows]] = values[:, groups.column_of_row]
            predicted *= factors
            jacobian.values[...] *= factors[:, :, None]

    def _set(self, values: np.ndarray, columns: np.ndarray, best: np.ndarray) -> None:
        """Where the model gives no finite value they stay neutral, and the likelihood names the row."""
        best = np.minimum(np.maximum(best, self._least[columns]), self._most[columns])
        values[:, columns] = np.where(np.isnan(best), values[:, columns], best)

    def _solve_log_scales(self, bare: np.ndarray, sigma: np.ndarray, values: np.ndarray) -> None:
        """On log scale, the logarithm of a scale is an offset."""
        groups, likelihood = self._log_scales, self.objective.likelihood
        if len(groups.rows):
            weights = (sigma * likelihood.log_factors) ** -2
            misses = likelihood.measured * likelihood.log_factors - np.log(bare)
            self._set(values, groups.columns, np.exp(groups.sum(weights * misses) / groups.sum(weights)))

    def _solve_regressions(self, bare: np.ndarray, sigma: np.ndarray, values: np.ndarray) -> None:
        if not self._blocks:
            return
        ones = np.ones((len(bare), len(self._linear)))
        design = Jacobian(np.where(self._is_offset, 1.0, bare[:, :, None]), ones, self._design)
        wanted = self.objective.likelihood.measured - np.where(self._roles.scale < 0, bare, 0)
        gram, right = design.gram(1 / sigma), design.weighted_sum(wanted / sigma**2)
        for block in self._blocks:
            columns = self._linear[block]
            own = gram[:, block[:, :, None], block[:, None]]
            best = _bounded_minimum(own, right[:, block], self._least[columns], self._most[columns])
            self._set(values, columns, best)

    def _solve_noise(
        self, simulated: np.ndarray, sigma: np.ndarray, weights: np.ndarray | None, values: np.ndarray
    ) -> None:
        groups, likelihood = self._levels, self.objective.likelihood
        if len(groups.rows):
            misses = np.abs(likelihood.transform(simulated)[0] - likelihood.measured) / sigma
            misses = np.where(likelihood.laplace, misses, misses**2)
            mean = (
                groups.sum(misses) / groups.counts
                if weights is None
                else groups.sum(misses * weights) / groups.sum(weights)
            )
            laplace = likelihood.laplace[groups.rows[groups.starts]]
            self._set(values, groups.columns, np.where(laplace, mean, np.sqrt(mean)))


def _bounded_minimum(gram: np.ndarray, right: np.ndarray, least: np.ndarray, most: np.ndarray) -> np.ndarray:
    """Stacked least squares from normal equations, within bounds, by principal pivoting (Murty 1974)."""
    size = right.shape[-1]
    norms = np.sqrt(np.diagonal(gram, axis1=-2, axis2=-1))
    norms = np.where(norms < _NEGLIGIBLE, 1.0, norms)
    if size == 1:
        return right / norms**2
    usable, identity = np.isfinite(norms + right).all(axis=-1, keepdims=True), np.eye(size, dtype=bool)
    gram = np.where(
        identity, 1 + _RIDGE, np.where(usable[..., None], gram / norms[..., None] / norms[..., None, :], 0)
    )
    right, low, high = np.where(usable, right / norms, np.nan), least * norms, most * norms
    side = np.zeros(right.shape)  # -1 where held at the lower bound, 1 at the upper
    for turn in range(10 * size):
        held = side != 0
        wanted = np.where(held, np.where(side < 0, low, high), right)
        x = np.linalg.solve(np.where(held[..., None], identity, gram), wanted[..., None])
        gradient, x = (gram @ x)[..., 0] - right, x[..., 0]
        wrong = np.where(held, side * gradient > 0, (x < low) | (x > high))
        if not wrong.any():
            break
        if turn >= _BLOCK_PIVOTS:
            wrong &= wrong.cumsum(axis=-1) == 1
        side = np.where(wrong, np.where(held, 0.0, np.where(x < low, -1.0, 1.0)), side)
    return np.where(side == 0, x / norms, np.where(side < 0, least, most))
