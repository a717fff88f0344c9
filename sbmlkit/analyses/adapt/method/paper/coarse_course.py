"""A rough fit to all times, for the baselines that the first data cannot fix and for assumed noise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sbmlkit.analyses.adapt.method.study import ConditionStudy, make_grid
from sbmlkit.engines.protocol import Accuracy
from sbmlkit.estimation.solver import Minimize, least_squares_terms, minimize_batch
from sbmlkit.estimation.space import typical_sizes

ACCURACY = Accuracy(1e-5, sensitivity_factor=300, max_steps=3000, end_only=True)
_MOST_KNOTS, _SEGMENTS = 8, 40
_DRIFT_SD = 3.0  # natural logarithms; it only keeps undetermined drift finite


@dataclass(frozen=True)
class Goal:
    """What to fit. `targets` and `anchors` may have a row for each member."""

    targets: np.ndarray  # at the measured points
    errors: np.ndarray
    anchors: np.ndarray  # the baseline is drawn toward these
    precision: np.ndarray  # of that pull, in units of the prior's


class CoarseCourse:
    """A point holds the baseline, then each parameter's drift at a few knots, linear between them."""

    def __init__(self, study: ConditionStudy, spread: np.ndarray, goal: Goal) -> None:
        self._study, self._spread, self._goal = study, spread, goal
        times = study.sampling_times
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
        starts: Sequence[np.ndarray],
        drifts: bool,
        minimize: Minimize = minimize_batch,
        tolerance: float = 1e-3,
    ) -> np.ndarray:
        """The best point from each start, with drift or with constant parameters."""
        space = self._study.space
        drift = np.full(len(starts[0]) - len(space), 4 * _DRIFT_SD * drifts)
        lower, upper = (
            np.concatenate([bound / self._spread, sign * drift])
            for bound, sign in ((space.lower, -1), (space.upper, 1))
        )
        return minimize(
            lambda x, members: self._terms(x, drifts, members), np.array(starts), lower, upper,
            tolerance=tolerance, max_iterations=40, max_step=1.0, damping=1e-5, scale_damping=False,
        ).x  # fmt: skip

    def simulate(self, x: np.ndarray, drifts: bool, sensitive: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """The outputs at the measured points, and their sensitivities to the baseline and any drift."""
        study, size, count = self._study, len(self._spread), len(self._study.drifting)
        baseline = self.baseline_of(x)
        table = study.table_at(baseline)
        sizes = study.space.sizes(baseline)  # directions must be of the parameters' own size
        directions = np.eye(x.shape[1])[:, : (x.shape[1] if drifts else size) * sensitive]
        seeds = (study.seeds_at(table) * sizes[:, None]) @ directions[:size]
        batch = study.begin_trial(table, seeds)
        first, first_tangents = batch.values[:, study.columns], batch.tangents[:, study.columns]
        unit = typical_sizes([study.problem.parameters[name] for name in study.drifting.values()], first)
        multiplies = (first > 0) & ~study.signed
        drift = x[:, size:].reshape(len(x), count, self.knots)
        drift_directions = directions[size:].reshape(count, self.knots, directions.shape[1])
        outputs = np.empty((len(x), len(self._steps)))
        sensitivities = np.zeros((*outputs.shape, x.shape[1]))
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
            if len(rows := np.flatnonzero(self._steps == step)):
                observed, tangents = study.observe.push(batch, table, seeds, time)
                outputs[:, rows] = observed[:, self._outputs[rows]]
                sensitivities[:, rows, : directions.shape[1]] = tangents[:, self._outputs[rows]]
        outputs[~batch.alive] = np.nan
        sensitivities[:, :, :size] *= (self._spread / sizes)[:, None]
        return outputs, sensitivities

    def _terms(self, x: np.ndarray, drifts: bool, members: np.ndarray) -> tuple[np.ndarray, ...]:
        goal, (outputs, sensitivities) = self._goal, self.simulate(x, drifts)
        targets, anchors = (
            part[members] if part.ndim == 2 else part for part in (goal.targets, goal.anchors)
        )
        cost, gradient, hessian = least_squares_terms(
            (outputs - targets) / goal.errors, sensitivities / goal.errors[:, None]
        )
        size = len(self._spread)
        precision = np.concatenate([goal.precision, np.full(x.shape[1] - size, _DRIFT_SD**-2)])
        away = np.hstack([x[:, :size] - anchors / self._spread, x[:, size:]])
        return (
            cost + (precision * away**2).sum(axis=1),
            gradient + 2 * precision * away,
            hessian + np.diag(2 * precision),
        )
