"""Standard errors from the curvature at a best fit, and the combinations of parameters that it determines."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from sbmlkit.errors import RunError
from sbmlkit.estimation.box import Box
from sbmlkit.estimation.fitting.descent import Descent
from sbmlkit.estimation.fitting.freedom import noise_freedom
from sbmlkit.estimation.fitting.ridges import along_ridges
from sbmlkit.estimation.objective import Objective

_SINGULAR = 3e-6  # among columns of length one: a smaller singular value is the error of the sensitivities
_INVOLVED = 1e-3  # a parameter's least share in a direction that is exactly flat
# The largest standard error, in units: the 95% interval is then within a factor of three. With a larger one,
# the same approximation on linear scale would not even rule out zero.
_DETERMINED = 0.24
_RELATIVE = _DETERMINED * np.log(10)  # the same as a share of the value
_FURTHEST = 10.0  # units: the spread that any parameter is allowed when it stands in for another
_INSIDE, _STEP = 1e-2, 1e-3  # units: the least distance from a bound, and the step of a difference
_STATIONARY = 0.3  # with a longer gradient the point is no optimum, and its curvature is not measured
_AGREEING, _MOST_MEASURED = 0.1, 5  # two measurements of a curvature, relatively; how many directions
_NO_EFFECT = 1e-12  # noise levels for a large change
_ROUNDING = 3e-8  # the least singular value that a squared matrix resolves
_NEGLIGIBLE, _WHOLE = 0.03, 0.05  # an exponent that is left out, and the most that one is rounded by
_MOST_TERMS = 4
_SKEW = 2.0  # a value that fits as well may lie so many times as far as its interval reaches
_TRIAL_FACTOR = 0.7  # of the step that tells a sum from a product


@dataclass(frozen=True)
class Combination:
    """A product of powers of the parameters at `columns` or, if `is_sum`, a sum with these factors.

    One that is not `exact` has exponents that hold only near the best fit.
    """

    columns: np.ndarray
    numbers: np.ndarray
    is_sum: bool
    exact: bool
    value: float
    standard_error: float

    def at(self, values: np.ndarray) -> np.ndarray:
        """For linear values (point, parameter)."""
        with np.errstate(all="ignore"):
            own = values[:, self.columns]
            return own @ self.numbers if self.is_sum else np.prod(own**self.numbers, axis=1)

    def formula(self, ids: list[str]) -> str:
        terms = [(ids[column], number) for column, number in zip(self.columns, self.numbers, strict=True)]
        if self.is_sum:
            return "".join(f" {'+' if n > 0 else '-'} {name}" for name, n in terms).removeprefix(" + ")
        powers = sorted(terms, key=lambda term: term[1] < 0)
        return "".join(
            f" {'*' if n > 0 else '/'} {name}" + (f"^{abs(n):.2g}" if round(abs(n), 2) != 1 else "")
            for name, n in powers
        ).removeprefix(" * ")


class Uncertainty:
    """The normal approximation at `x`, from the Fisher matrix and the priors. All of it is on scale.

    Where noise is estimated, it is corrected for the fitted directions as in linear regression, and
    `quantile` is that of Student's t. Errors are widened to cover the other `optima`, and the points along
    ridges, that fit as well. Raises a `RunError` if the derivatives cannot be computed.

    Attributes
    ----------
    standard_errors
        Infinite for a parameter that has no effect, or whose effect others can cancel exactly.
    rival_values
        By column, for each parameter that looks determined here: a far value that it has in another optimum.
    """

    def __init__(self, objective: Objective, x: np.ndarray, optima: Sequence[Descent] = ()) -> None:
        if objective.by_adjoints:
            raise RunError("The problem is too large for its Fisher matrix.")
        self._objective, self._x, box = objective, x, Box.of(objective.space)
        self._units = units = box.units(x)
        found = objective(x)
        fisher = found.hessian * np.outer(units * box.free, units * box.free)
        if not np.isfinite(fisher).all():
            raise RunError("The Fisher matrix is not finite.")
        self.fixed, self.without_effect = ~box.free, box.free & (np.diag(fisher) < _NO_EFFECT**2)
        own, self.inseparable = box.free & ~self.without_effect, np.zeros(len(x), dtype=bool)
        flat = _inverse_root(fisher[np.ix_(own, own)], _SINGULAR)[1]
        self.inseparable[own] = np.linalg.norm(flat, axis=1) > _INVOLVED
        inside = own & ~self.inseparable & (np.minimum(x - box.lower, box.upper - x) > _INSIDE * units)
        if np.linalg.norm((found.gradient * units)[inside]) < _STATIONARY:
            fisher += self._missed_curvature(fisher, inside)
        count, freedom = noise_freedom(objective, x) or (np.inf, np.inf)
        fisher *= min(freedom / count, 1) if count < np.inf else 1
        plain = np.where(box.free, np.inf, 0.0)
        plain[own] = np.linalg.norm(_inverse_root(fisher[np.ix_(own, own)], _SINGULAR)[0], axis=1)
        plain[self.inseparable] = np.inf
        # By a straight line, a rate that is next to nothing could make up for others by moving without end.
        self._root, _ = _inverse_root(fisher + np.eye(len(x)) / _FURTHEST**2, _ROUNDING)
        errors = np.linalg.norm(self._root, axis=1)
        self.determined = own & ~self.inseparable & self._is_small(errors)
        self.quantile = float(stdtrit(freedom, 0.975))
        rise = self.quantile**2 / 2 * (max(count / freedom, 1) if count < np.inf else 1)
        rivals = [other.x for other in optima if other.value < found.value + rise]
        self.rival_values = self._rival_values(rivals, errors)
        errors = np.maximum(errors, self._checked(np.flatnonzero(box.free & ~self.determined), rise, rivals))
        self.standard_errors = units * np.where(self.determined, errors, plain)
        self.determined &= self._is_small(errors)

    def _is_small(self, errors: np.ndarray) -> np.ndarray:
        space = self._objective.space
        positive = ~space.logarithmic & (space.lower >= 0)
        return (errors < _DETERMINED) & (~positive | (errors * self._units < _RELATIVE * self._x))

    def _rival_values(self, rivals: list[np.ndarray], errors: np.ndarray) -> dict[int, float]:
        points = np.vstack([self._x, *rivals])
        gaps = np.abs(points - self._x) / self._units
        far = self.determined & (gaps.max(axis=0) > _SKEW * self.quantile * errors)
        values = self._objective.space.to_linear(points)
        return {int(k): float(values[gaps[:, k].argmax(), k]) for k in np.flatnonzero(far)}

    def _checked(self, loose: np.ndarray, rise: float, rivals: list[np.ndarray]) -> np.ndarray:
        """Keep the combinations that hold wherever the fit is as good. Return the errors seen there."""
        proposed, points, followed = (
            self._combinations(loose[~self.without_effect[loose]]),
            self._x[None],
            loose,
        )
        if len(loose) and (proposed or self.determined.any()):
            named = [column for combination in proposed for column in combination.columns]
            order = np.array(list(dict.fromkeys([*named, *loose])))
            points, followed = along_ridges(self._objective, self._x, order, rise)
        points = np.vstack([points, *rivals])
        values = self._objective.space.to_linear(points)
        self.combinations = [
            combination
            for combination in proposed
            if np.isin(combination.columns, followed).all()
            and np.abs(combination.at(values) - combination.value).max()
            < _SKEW * self.quantile * combination.standard_error
        ]
        return np.abs(points - self._x).max(axis=0) / self._units / self.quantile

    def _missed_curvature(self, fisher: np.ndarray, inside: np.ndarray) -> np.ndarray:
        """Where the Fisher matrix is nearly flat, the residuals themselves may curve the cost much more."""
        expected, axes = np.linalg.eigh(fisher[np.ix_(inside, inside)])
        weak = np.flatnonzero(expected < _DETERMINED**-2)[-_MOST_MEASURED:]
        directions = np.zeros((len(weak), len(inside)))
        directions[:, inside] = axes[:, weak].T
        missed = np.zeros(fisher.shape)
        for direction, curvature in zip(directions, expected[weak], strict=True):
            step = _STEP * direction * self._units
            with suppress(RunError):
                # Two lengths must agree, as a straight step soon leaves a valley that bends.
                short, long = (
                    (
                        self._objective(self._x + k * step).gradient
                        - self._objective(self._x - k * step).gradient
                    )
                    @ step
                    / (2 * k * _STEP**2)
                    for k in (1, 3)
                )
                if short > _DETERMINED**-2 and abs(long - short) < _AGREEING * short:
                    missed += (short - curvature) * np.outer(direction, direction)
        return missed

    def _combinations(self, loose: np.ndarray) -> list[Combination]:
        """Those that are determined though none of their parameters is, with as few terms as can be."""
        if len(loose) < 2:
            return []
        root = self._root[loose]
        axes, errors, _ = np.linalg.svd(root, full_matrices=False)
        rows = _echelon(axes[:, errors < _DETERMINED].T)
        found = (self._named(loose, row, float(np.linalg.norm(row @ root))) for row in rows)
        return [combination for combination in found if combination]

    def _named(self, columns: np.ndarray, weights: np.ndarray, error: float) -> Combination | None:
        """From a linear function of the point in units, whose standard error is `error`."""
        space, pivot = self._objective.space, int(np.abs(weights).argmax())
        linear = space.to_linear(self._x)
        values, by_value = linear[columns], weights / (self._units * space.derivatives(linear))[columns]
        exponents, factors = by_value * values, by_value / by_value[pivot]
        if error > _DETERMINED:
            return None
        needed, candidates = np.abs(weights) > _NEGLIGIBLE, []
        terms = np.abs(np.abs(factors) - 1) < _WHOLE / 10
        if 2 <= terms.sum() <= _MOST_TERMS and (terms | ~needed).all():
            signs = np.sign(factors[terms] * factors[terms][0])
            total = float(signs @ values[terms])
            candidates.append(
                Combination(columns[terms], signs, True, True, total, error / abs(by_value[pivot]))
            )
        if 2 <= needed.sum() <= _MOST_TERMS and (values[needed] > 0).all():
            unit = np.sign(exponents[needed][0]) * np.abs(exponents[needed]).min()
            powers = exponents[needed] / unit
            if exact := bool((np.abs(powers - powers.round()) < _WHOLE).all() and np.abs(powers).max() < 3.5):
                powers = powers.round()
            else:
                unit *= np.abs(powers).max()
                powers = (exponents[needed] / unit).round(2)
            value = float(np.prod(values[needed] ** powers))
            if (exact or not candidates) and error < _RELATIVE * abs(unit):
                candidates.append(
                    Combination(columns[needed], powers, False, exact, value, value * error / abs(unit))
                )
        return min(candidates, key=self._cost_along) if len(candidates) > 1 else next(iter(candidates), None)

    def _cost_along(self, combination: Combination) -> float:
        """Between equal values a sum and a product look alike, so take a step that keeps one constant."""
        space, (first, second), (a, b) = (
            self._objective.space,
            combination.columns[:2],
            combination.numbers[:2],
        )
        values = space.to_linear(self._x)
        if combination.is_sum:
            values[second] += a / b * (1 - _TRIAL_FACTOR) * values[first]
        else:
            values[second] *= _TRIAL_FACTOR ** (-a / b)
        values[first] *= _TRIAL_FACTOR
        with suppress(RunError):
            return float(self._objective(space.to_scale(values), derivatives=False).value)
        return np.inf


def _inverse_root(matrix: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray]:
    """R with R @ R.T the inverse, and the axes that are singular once the diagonal is scaled to one."""
    norms = np.sqrt(np.diag(matrix))
    eigenvalues, axes = np.linalg.eigh(matrix / np.outer(norms, norms))
    return axes / norms[:, None] / np.sqrt(np.maximum(eigenvalues, least**2)), axes[:, eigenvalues < least**2]


def _echelon(rows: np.ndarray) -> np.ndarray:
    """Another basis of the same rows, in which each has a column to itself: Gauss-Jordan elimination."""
    rows = rows.copy()
    for k in range(len(rows)):
        row, column = np.unravel_index(np.abs(rows[k:]).argmax(), rows[k:].shape)
        rows[[k, k + row]] = rows[[k + row, k]]
        pivot = rows[k] / rows[k, column]
        rows -= np.outer(rows[:, column], pivot)
        rows[k] = pivot
    return rows
