"""Each member's parameters at the start of the experiment.

There are often more parameters than measurements, so where a solver stops would decide the ensemble.
Here each member is drawn toward its own random start, as firmly as the prior is wide. What the data leave
open therefore keeps the prior's spread, and the spread is a stated assumption.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import InputError
from sbmlkit.estimation.solver import Minimize, least_squares_terms
from sbmlkit.estimation.space import typical_sizes
from sbmlkit.methods.adapt.study import Study
from sbmlkit.methods.adapt.whole_course import Goal, WholeCourse

_PULLS = (1e3, 30.0, 1.0)  # times the prior's precision
_ATTEMPTS = 10
_SCATTER_DRAWS = 50  # a member starts from one of the best tenth of these
# A steady state is the same however roughly the way to it is followed.
_ROUGH = Accuracy(1e-3, sensitivity_factor=100, max_steps=2000)


class Baseline:
    """Fits the steady state to the first data. Without one, the first interval is fitted with constant
    parameters, since initial values alone say nothing of rates."""

    def __init__(self, study: Study, accuracy: Accuracy) -> None:
        self._study, self._accuracy = study, accuracy
        measured = np.searchsorted(
            study.grid, np.unique(np.concatenate([series.times for series in study.series]))
        )
        steady = study.equilibrates and measured[0] == 0
        self._steps = [0] if steady else [0, int(measured[measured > 0][0])]
        space = study.space
        low, middle, high = space.starts_at(np.tile([[0.16], [0.5], [0.84]], len(space)))
        sizes = np.where(space.logarithmic, 1.0, typical_sizes(space.parameters, middle))
        # Narrow starts are a hint for the solver. Only a prior may hold a parameter against the data.
        least = np.minimum(0.34 * (space.upper - space.lower), sizes)
        informed = np.array(
            [p.prior is not None and p.prior.family != "uniform" for p in space.parameters], dtype=bool
        )
        self.informed, self.middle = informed, middle
        self.spread = np.maximum(
            np.where(informed, (high - low) / 2, np.maximum((high - low) / 2, least)), 1e-300
        )

    def draw_starts(
        self, generators: Sequence[np.random.Generator], curves: np.ndarray, scatter: bool
    ) -> np.ndarray:
        """Random points at which the model can be run, as far as some attempts find one."""
        space = self._study.space
        starts, missing = np.empty((len(generators), len(space))), np.arange(len(generators))
        for _ in range(_ATTEMPTS):
            count = _SCATTER_DRAWS if scatter else 1
            quantiles = np.concatenate([generators[member].random((count, len(space))) for member in missing])
            points = space.starts_at(quantiles)
            if scatter:
                points = np.where(
                    self.informed, points, space.lower + quantiles * (space.upper - space.lower)
                )
            outputs = self._outputs(points, sensitive=False)[0]
            targets, weights = (np.repeat(part[missing], count, axis=0) for part in self._data(curves))
            with np.errstate(all="ignore"):
                costs = np.nan_to_num(
                    (((outputs - targets) * weights) ** 2).sum(axis=1), nan=np.inf, posinf=np.inf
                )
            costs = costs.reshape(-1, count)
            chosen = np.argsort(costs, axis=1, kind="stable")[:, : max(count // 10, 1)].min(axis=1)
            starts[missing] = points[np.arange(len(missing)) * count + chosen]
            missing = missing[np.isinf(costs[np.arange(len(missing)), chosen])]
            if not len(missing):
                break
        return starts

    def fit(self, starts: np.ndarray, curves: np.ndarray, minimize: Minimize) -> np.ndarray:
        space, (targets, weights) = self._study.space, self._data(curves)
        positive = np.tile([series.positive for series in self._study.series], len(self._steps))
        # Far from the data, positive outputs are much nearer to linear in logarithms.
        far = positive & (self._outputs(starts, sensitive=False)[0] > 0)
        x = starts
        for pull, logarithmic in [*((pull, far) for pull in _PULLS), (_PULLS[-1], np.zeros_like(far))]:

            def evaluate(
                scaled: np.ndarray,
                members: np.ndarray,
                pull: float = pull,
                logarithmic: np.ndarray = logarithmic,
            ) -> tuple[np.ndarray, ...]:
                outputs, slopes = self._outputs(scaled * self.spread)
                target, in_logs = targets[members], logarithmic[members]
                with np.errstate(all="ignore"):
                    misfit = np.where(in_logs, target * np.log(outputs / target), outputs - target)
                    stretch = np.where(in_logs, target / outputs, 1.0) * weights[members]
                    cost, gradient, hessian = least_squares_terms(
                        misfit * weights[members], slopes * stretch[:, :, None] * self.spread
                    )
                away = scaled - starts[members] / self.spread
                return (
                    cost + pull * (away**2).sum(axis=1),
                    gradient + 2 * pull * away,
                    hessian + 2 * pull * np.eye(len(space)),
                )

            bounds = space.lower / self.spread, space.upper / self.spread
            tolerance = 1e-4 if pull == _PULLS[-1] else 1e-2
            solution = minimize(
                evaluate,
                x / self.spread,
                *bounds,
                tolerance=tolerance,
                max_step=1.0,
                damping=1e-6,
                scale_damping=False,
                max_iterations=60,
            )
            x = solution.x * self.spread
        holds_some = len(space) > len(self._study.drifting)
        if holds_some and (self._study.unfollowed_points or not self._study.equilibrates):
            return self._refit_to_all_times(x, starts, curves, minimize)
        return x

    def _refit_to_all_times(
        self, x: np.ndarray, starts: np.ndarray, curves: np.ndarray, minimize: Minimize
    ) -> np.ndarray:
        """A parameter that is held cannot be corrected later, so every measurement must have its say now."""
        study = self._study
        draws = [
            curves[np.searchsorted(study.grid, series.times), :, k].T for k, series in enumerate(study.series)
        ]
        errors = np.concatenate([np.maximum(output.series.sd, output.error) for output in study.outputs])
        course = WholeCourse(
            study, self.spread, Goal(np.hstack(draws), errors, starts, np.ones(len(study.space)))
        )
        fits = course.fit(
            [tuple(range(len(study.drifting)))] * len(x), [course.point(point) for point in x], minimize, 1e-6
        )
        return course.baseline_of(np.array([fit.x for fit in fits]))

    def check_runs(self) -> None:
        """Raise, before any long run, if neither the nominal values nor any random start can be run."""
        space = self._study.space
        points = space.starts_at(np.random.default_rng(0).random((_ATTEMPTS, len(space))))
        nominal = space.to_scale(np.array([parameter.nominal for parameter in space.parameters]))
        failures = []
        for point in [*([nominal] if np.isfinite(nominal).all() else []), *points]:
            table, seeds = self._study.table_at(point[None])
            failures.append(self._study.begin(table, seeds[:, :, :0], self._accuracy).failures[0])
            if not failures[-1]:
                return
        raise InputError(
            f"Experiment {self._study.experiment!r} has no baseline at the nominal values or at {_ATTEMPTS} random ones: "
            f"{failures[0]}. Correct the model, or remove the pre-equilibration to start from its initial values."
        )

    def _data(self, curves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        targets = np.hstack(list(curves[self._steps]))
        return targets, np.broadcast_to(self._study.weights[self._steps].ravel(), targets.shape)

    def _outputs(self, x: np.ndarray, sensitive: bool = True) -> tuple[np.ndarray, np.ndarray]:
        study = self._study
        table, seeds = study.table_at(x)
        sizes = np.where(study.space.logarithmic, 1.0, typical_sizes(study.space.parameters, x))
        seeds = seeds * sizes[:, None] if sensitive else seeds[:, :, :0]
        batch = study.begin(table, seeds, _ROUGH, settled_within=1e-5)
        parts = [study.observe.push(batch, table, seeds, study.grid[0])]
        if len(self._steps) > 1:
            end = study.grid[self._steps[1]]
            edges = np.unique(
                [study.grid[0], end, *(p.start for p in study.periods if study.grid[0] < p.start < end)]
            )
            for start, stop in zip(edges, edges[1:], strict=False):
                study.advance(
                    batch, table, seeds, start, stop, replace(self._accuracy, sensitivity_factor=100)
                )
            parts.append(study.observe.push(batch, table, seeds, end))
        outputs, slopes = (np.concatenate(part, axis=1) for part in zip(*parts, strict=True))
        unmeasured = study.weights[self._steps].ravel() == 0
        outputs[:, unmeasured], slopes[:, unmeasured] = 0, 0
        outputs[~batch.alive] = np.nan
        return outputs, slopes / sizes[:, None] if sensitive else slopes
