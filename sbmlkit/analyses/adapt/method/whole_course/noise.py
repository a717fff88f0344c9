"""The errors of the points, and draws of the noise parameters given a member's predictions."""

from collections.abc import Collection, Sequence

import numpy as np

from sbmlkit.analyses.adapt.method.outputs import PREDICTION
from sbmlkit.analyses.adapt.method.whole_course.points import Points
from sbmlkit.engines.program import Program
from sbmlkit.estimation.censoring import censored_terms
from sbmlkit.estimation.space import Space
from sbmlkit.problem.expression import substitute, symbol, symbols
from sbmlkit.problem.problem import Problem

_FARTHEST = 3.0  # noise that follows the prediction takes it as within this factor of the measurement
_STEP_SIZES = (1.0, 1.0, 1.0, 5.0)  # of the Metropolis steps in turn; the long one finds a far-off level


class PointNoise:
    """`columns` are the estimated parameters of the table that only the noise depends on.

    One without a prior is uniform on linear scale. A log-uniform prior would favour a vanishing noise level,
    and so pass noise off as drift.
    """

    def __init__(self, problem: Problem, points: Points, in_model: Collection[str]) -> None:
        rows, self._points = points.rows, points
        self._point, self._laplace = rows["point"].to_numpy(), rows["laplace"].to_numpy()
        self._lower, self._upper = rows["lower"].to_numpy(), rows["upper"].to_numpy()
        self._censored, self._shrinking = self._lower != self._upper, rows["samples"].to_numpy() ** -0.5
        pairs = list(zip(rows["noise"], self._point, strict=True))
        own = {
            pair: substitute([pair[0]], {PREDICTION.name: symbol(f"<{pair[1]}>")})[0] for pair in set(pairs)
        }
        place = {formula: k for k, formula in enumerate(dict.fromkeys(own[pair] for pair in pairs))}
        self._formula_of_row = np.array([place[own[pair]] for pair in pairs])
        self._program = Program(list(place), [*problem.parameters, *(f"<{k}>" for k in range(len(points)))])
        named = [set(symbols([formula])) for formula in place]
        used = set().union(*named)
        names = [name for name in problem.estimated if name in used and name not in in_model]
        self.space = Space([problem.parameters[name] for name in names])
        self.columns = np.array([list(problem.parameters).index(name) for name in names], dtype=int)
        reached = np.array([[name in some for some in named] for name in names], dtype=bool).reshape(
            -1, len(named)
        )
        self._rows = reached[:, self._formula_of_row] & points.drawn[self._point]
        self.estimated = np.logical_or.reduceat(self._rows.any(axis=0), points.first_rows)
        self.is_drawn = bool(len(names) or self._laplace.any())
        self._turns = _apart(self._rows)

    def first_guess(self, table: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        """The table with noise parameters that suit the scatter of replicates, or else of neighbours."""
        points, expected, table = self._points, self._points.typical.copy(), table.copy()
        for series in np.unique(keys := points.group * len(points) + points.formula):
            own = np.flatnonzero(points.exact & (keys == series))
            if len(own) > 1 and (points.replicates[own] == 1).all():
                padded = np.pad(points.typical[own], 1, mode="reflect")
                expected[own] = (padded[:-2] + padded[2:]) / 2
        middle = self.space.starts_at(np.full((1, len(self.space)), 0.5))[0]
        nominal = table[self.columns]
        table[self.columns] = np.where(nominal > 0, nominal, self.space.to_linear(middle))
        return self.draw_parameters(table[None], expected[None], [generator], steps=100)[0]

    def levels(self, tables: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """The noise level of each row."""
        factor = self._points.log_factor
        with np.errstate(all="ignore"):
            linear, typical = (
                np.where(factor > 0, np.exp(factor * x), x) for x in (predicted, self._points.typical)
            )
            near = np.fmax(np.fmin(linear / typical, _FARTHEST), 1 / _FARTHEST) * typical
        return np.abs(self._program(np.hstack([tables, near]))[:, self._formula_of_row]) * self._shrinking

    def means(
        self, tables: np.ndarray, predicted: np.ndarray, generators: Sequence[np.random.Generator] = ()
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each point's mean and standard error.

        Laplace noise is normal noise whose variance is drawn for each row, if there are `generators`.
        """
        levels, values = self.levels(tables, predicted), np.where(self._censored, 0.0, self._lower)
        weights = np.where(self._laplace, 0.5, 1.0) * np.ones_like(levels)
        if generators and len(own := np.flatnonzero(self._laplace & ~self._censored)):
            distances = np.fmax(np.abs(predicted[:, self._point[own]] - values[own]) / levels[:, own], 1e-3)
            weights[:, own] = [g.wald(1 / row, 1.0) for g, row in zip(generators, distances, strict=True)]
        weights /= levels**2
        total, moment = (
            np.add.reduceat(x, self._points.first_rows, axis=1) for x in (weights, weights * values)
        )
        return moment / total, total**-0.5

    def draw_parameters(
        self, tables: np.ndarray, predicted: np.ndarray, generators: Sequence[np.random.Generator], steps: int
    ) -> np.ndarray:
        """Metropolis steps, for all parameters at once that share no row."""
        shape, scales = (steps, len(self.columns)), 1.7 / np.sqrt(np.maximum(self._rows.sum(axis=1), 1))
        moves = np.array([generator.normal(size=shape) for generator in generators]) * scales
        allowances = np.array([generator.exponential(size=shape) for generator in generators])
        multiplies = self.space.to_linear(self.space.lower) >= 0
        tables, costs = tables.copy(), None
        for step in range(steps):
            for turn in self._turns:
                if costs is None or len(self._turns) > 1:
                    costs = self._costs(tables, predicted, multiplies)
                trial, values = tables.copy(), tables[:, self.columns]
                move = moves[:, step] * turn * _STEP_SIZES[step % len(_STEP_SIZES)]
                trial[:, self.columns] = moved = np.where(multiplies, values * np.exp(move), values + move)
                trial_costs = self._costs(trial, predicted, multiplies)
                taken = turn & (trial_costs < costs + allowances[:, step])
                tables[:, self.columns] = np.where(taken, moved, values)
                costs = np.where(taken, trial_costs, costs)
        return tables

    def _costs(self, tables: np.ndarray, predicted: np.ndarray, multiplies: np.ndarray) -> np.ndarray:
        """Each parameter's negative log posterior, as a density of what its steps add to."""
        space, values, levels = self.space, tables[:, self.columns], self.levels(tables, predicted)
        with np.errstate(all="ignore"):
            below = (self._lower - predicted[:, self._point]) / levels
            terms = np.log(levels) + np.where(self._laplace, np.abs(below), below**2 / 2)
            if len(own := np.flatnonzero(self._censored)):
                above = (self._upper[own] - predicted[:, self._point[own]]) / levels[:, own]
                terms[:, own] = censored_terms(below[:, own], above, self._laplace[own]).terms
            x, stated = space.to_scale(values), np.array([p.prior is not None for p in space.parameters])
            costs = space.prior_terms(x)[0] - np.where(
                multiplies & ~(stated & space.logarithmic), np.log(values), 0
            )
        costs += np.column_stack([terms[:, rows].sum(axis=1) for rows in self._rows])
        return np.where((space.lower <= x) & (x <= space.upper) & ~np.isnan(costs), costs, np.inf)


def _apart(rows: np.ndarray) -> list[np.ndarray]:
    """Masks of parameters, such that those of one mask have no row in common."""
    turns: list[np.ndarray] = []
    for parameter, own in enumerate(rows):
        free = next((turn for turn in turns if not (rows[turn] & own).any()), None)
        if free is None:
            turns.append(free := np.zeros(len(rows), dtype=bool))
        free[parameter] = True
    return turns
