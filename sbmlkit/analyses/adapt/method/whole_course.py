"""The whole course fitted at once: the baseline, with smooth drift in some parameters."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sbmlkit.analyses.adapt.method.study import Study, make_grid
from sbmlkit.engines.protocol import Accuracy
from sbmlkit.estimation.solver import Minimize, least_squares_terms, minimize_batch
from sbmlkit.estimation.space import typical_sizes

ACCURACY = Accuracy(1e-5, sensitivity_factor=300, max_steps=3000, end_only=True)
_MOST_KNOTS, _SEGMENTS = 8, 40
_DRIFT_SD = 3.0  # natural logarithms; it only keeps undetermined drift finite

Chosen = tuple[int, ...]  # positions among the drifting parameters


@dataclass(frozen=True)
class Goal:
    """What to fit. `targets` and `anchors` may have a row for each member."""

    targets: np.ndarray  # at the measured points
    errors: np.ndarray
    anchors: np.ndarray  # the baseline is drawn toward these
    precision: np.ndarray  # of that pull, in units of the prior's


@dataclass(frozen=True)
class Fit:
    chosen: Chosen
    x: np.ndarray
    cost: float


class WholeCourse:
    """A point holds the baseline, then each parameter's drift at a few knots, linear between them."""

    def __init__(self, study: Study, spread: np.ndarray, goal: Goal) -> None:
        self._study, self._spread, self._goal = study, spread, goal
        times = np.unique([study.grid[0], *(time for series in study.series for time in series.times)])
        starts = [period.start for period in study.periods if study.grid[0] < period.start < times[-1]]
        self.grid = make_grid(np.unique([*times, *starts]), _SEGMENTS)
        knots = times[np.unique(np.round(np.linspace(0, len(times) - 1, _MOST_KNOTS + 1)).astype(int))]
        self.knots = len(knots) - 1
        self._basis = np.column_stack([np.interp(self.grid, knots, row) for row in np.eye(len(knots))[1:]])
        self._steps = np.concatenate([np.searchsorted(self.grid, series.times) for series in study.series])
        self._outputs = np.concatenate(
            [np.full(len(series.times), k) for k, series in enumerate(study.series)]
        )

    def point(self, baseline: np.ndarray) -> np.ndarray:
        return np.concatenate([baseline / self._spread, np.zeros(len(self._study.drifting) * self.knots)])

    def baseline_of(self, x: np.ndarray) -> np.ndarray:
        return x[:, : len(self._spread)] * self._spread

    def fit(
        self,
        choices: Sequence[Chosen],
        starts: Sequence[np.ndarray],
        minimize: Minimize = minimize_batch,
        tolerance: float = 1e-3,
    ) -> list[Fit]:
        """Fit from each start, with drift in the parameters of the matching choice only."""
        free, space = np.array([self._free(chosen) for chosen in choices]), self._study.space
        drift = np.full(free.shape[1] - len(space), 4 * _DRIFT_SD)
        lower, upper = (
            np.where(free, np.concatenate([bound / self._spread, sign * drift]), 0)
            for bound, sign in ((space.lower, -1), (space.upper, 1))
        )
        found = minimize(
            lambda x, members: self._terms(x, free[members], members), np.array(starts), lower, upper,
            tolerance=tolerance, max_iterations=40, max_step=1.0, damping=1e-5, scale_damping=False,
        )  # fmt: skip
        return [Fit(*fit) for fit in zip(choices, found.x, found.cost, strict=True)]

    def linear_costs(self, fit: Fit, choices: Sequence[Chosen]) -> np.ndarray:
        """The least cost of each choice, by the quadratic model at `fit`."""
        _, gradient, hessian = (
            part[0]
            for part in self._terms(fit.x[None], np.ones((1, len(fit.x)), dtype=bool), np.zeros(1, dtype=int))
        )
        costs = np.full(len(choices), fit.cost)
        for position, chosen in enumerate(choices if np.isfinite(hessian).all() else ()):
            free = self._free(chosen)
            step = np.where(free, 0, -fit.x)
            step[free] = -np.linalg.solve(hessian[free][:, free], (gradient + hessian @ step)[free])
            costs[position] += step @ (gradient + hessian @ step / 2)
        return costs

    def simulate(self, x: np.ndarray, free: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
        """The outputs at the measured points, their slopes by what is `free`, and the variables by time."""
        study, size, count = self._study, len(self._spread), len(self._study.drifting)
        baseline = self.baseline_of(x)
        table = study.table_at(baseline)
        # Directions must be of the parameters' own size. Each member's free ones are packed to the front.
        sizes = study.space.sizes(baseline)
        packed = np.argsort(~free, axis=1, kind="stable")[:, : free.sum(axis=1).max()]
        members = np.arange(len(x))[:, None]
        directions = (packed[:, None, :] == np.arange(x.shape[1])[:, None]) & free[:, :, None]
        seeds = (study.seeds_at(table) * sizes[:, None]) @ directions[:, :size]
        batch = study.begin_trial(table, seeds)
        first, first_tangents = batch.values[:, study.columns], batch.tangents[:, study.columns]
        unit = typical_sizes([study.problem.parameters[name] for name in study.drifting.values()], first)
        multiplies = (first > 0) & (study.limits[0] >= 0)
        drift = x[:, size:].reshape(len(x), count, self.knots)
        drift_directions = directions[:, size:].reshape(len(x), count, self.knots, -1) * 1.0
        outputs, slopes = (
            np.empty((len(x), len(self._steps))),
            np.zeros((len(x), len(self._steps), x.shape[1])),
        )
        values = []
        for step, time in enumerate(self.grid):
            if step:
                change = drift @ self._basis[step]
                factor = np.where(multiplies, np.exp(change), 1.0)
                batch.values[:, study.columns] = np.where(multiplies, first * factor, first + unit * change)
                by_drift = np.where(multiplies, first * factor, unit)[:, :, None] * (
                    self._basis[step] @ drift_directions
                )
                batch.tangents[:, study.columns] = first_tangents * factor[:, :, None] + by_drift
                study.advance(batch, table, seeds, self.grid[step - 1], time, ACCURACY)
            values.append(batch.values.copy())
            if len(rows := np.flatnonzero(self._steps == step)):
                observed, tangents = study.observe.push(batch, table, seeds, time)
                outputs[:, rows] = observed[:, self._outputs[rows]]
                slopes[members[:, :, None], rows[:, None], packed[:, None]] = tangents[:, self._outputs[rows]]
        outputs[~batch.alive] = np.nan
        slopes[:, :, :size] *= (self._spread / sizes)[:, None]
        return outputs, slopes, values

    def _free(self, chosen: Chosen) -> np.ndarray:
        drifts = np.isin(np.arange(len(self._study.drifting)), chosen)
        return np.concatenate([np.ones(len(self._spread), dtype=bool), np.repeat(drifts, self.knots)])

    def _terms(self, x: np.ndarray, free: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, ...]:
        goal, (outputs, slopes, _) = self._goal, self.simulate(x, free)
        targets, anchors = (
            part[members] if part.ndim == 2 else part for part in (goal.targets, goal.anchors)
        )
        cost, gradient, hessian = least_squares_terms(
            (outputs - targets) / goal.errors, slopes / goal.errors[:, None]
        )
        size = len(self._spread)
        precision = np.concatenate([goal.precision, np.full(x.shape[1] - size, _DRIFT_SD**-2)])
        away = np.hstack([x[:, :size] - anchors / self._spread, x[:, size:]])
        return (
            cost + (precision * away**2).sum(axis=1),
            gradient + 2 * precision * away,
            hessian + np.diag(2 * precision),
        )
