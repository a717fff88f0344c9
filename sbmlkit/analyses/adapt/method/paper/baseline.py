"""Each member's parameters at the start of the experiment.

There are often more parameters than measurements, so where a solver stops would decide the ensemble.
Here each member is drawn toward its own random start, as firmly as the prior is wide. What the data leave
open therefore keeps the prior's spread, and the spread is a stated assumption.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.special import chdtri

from sbmlkit.analyses.adapt.method.paper.coarse_course import CoarseCourse, Goal
from sbmlkit.analyses.adapt.method.study import ConditionStudy, no_seeds, runnable_point
from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import require
from sbmlkit.estimation.solver import Minimize, least_squares_terms

_PRIOR_WEIGHTS = (1e3, 30.0, 1.0)  # times the prior's precision
_SHARES_OF_START = (0.5, 0.25, 0.1, 0.0)
_SCATTER_DRAWS = 50  # a member starts from one of the best tenth of these


class Baseline:
    """Fits the steady state to the first data. Without one, the first interval is fitted with constant
    parameters, since initial values alone say nothing of rates."""

    def __init__(self, study: ConditionStudy, accuracy: Accuracy) -> None:
        self._study, self._accuracy = study, accuracy
        measured = np.searchsorted(
            study.grid, np.unique(np.concatenate([series.times for series in study.series]))
        )
        steady = study.equilibrates and measured[0] == 0
        self._steps = [0] if steady else [0, int(measured[measured > 0][0])]
        self._weights = study.weights[self._steps].ravel()
        space = study.space
        low, middle, high = space.starts_at(np.tile([[0.16], [0.5], [0.84]], len(space)))
        sizes = space.sizes(middle)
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
        space, count = self._study.space, _SCATTER_DRAWS if scatter else 1
        quantiles = np.concatenate([generator.random((count, len(space))) for generator in generators])
        points = space.starts_at(quantiles)
        if not scatter:
            return points
        require(
            np.isfinite(space.upper - space.lower)[~self.informed].all(),
            "A scatter search needs finite bounds.",
        )
        points = np.where(self.informed, points, space.lower + quantiles * (space.upper - space.lower))
        costs = self._misfit(points, np.repeat(self._targets(curves), count, axis=0)).reshape(-1, count)
        chosen = np.argsort(costs, axis=1, kind="stable")[:, : count // 10].min(axis=1)
        return points[np.arange(len(generators)) * count + chosen]

    def fit(
        self, starts: np.ndarray, curves: np.ndarray, minimize: Minimize
    ) -> tuple[np.ndarray, np.ndarray]:
        """The baselines, and whether each member's start had to be moved.

        From many random starts a nonlinear model has no steady state, or none near the data. Such a start is
        moved toward a fit to the means, no further than it needs.
        """
        study, targets, anchors = self._study, self._targets(curves), starts.copy()
        x = self._descend(anchors, targets, minimize)
        poor = 2 * chdtri(max(np.count_nonzero(self._weights), 1), 1e-3)
        misfit = self._misfit(x, targets)
        if (misfit > poor).any():
            means = [
                np.interp(study.grid[step], s.times, s.mean) for step in self._steps for s in study.series
            ]
            centre = self._descend(runnable_point(study)[None], np.array([means]), minimize)
            poor += self._misfit(centre, np.array([means]))[0]
            for share in _SHARES_OF_START:
                if len(rows := np.flatnonzero(misfit > poor)):
                    anchors[rows] = centre + share * (starts[rows] - centre)
                    x[rows] = self._descend(anchors[rows], targets[rows], minimize)
                    misfit[rows] = self._misfit(x[rows], targets[rows])
        holds_some = len(study.space) > len(study.drifting)
        if holds_some and (study.unfollowed_points or not study.equilibrates):
            x = self._refit_to_all_times(x, anchors, curves, minimize)
        return x, (anchors != starts).any(axis=1)

    def _descend(self, anchors: np.ndarray, targets: np.ndarray, minimize: Minimize) -> np.ndarray:
        """Fit from each anchor. One at which the model cannot be run stays as it is."""
        space, first = self._study.space, self._outputs(anchors, sensitive=False)[0]
        runs, fitted = np.isfinite(first).all(axis=1), anchors.copy()
        if not runs.any():
            return fitted
        scaled_anchors, targets = anchors[runs] / self.spread, targets[runs]

        def evaluate(
            weight: float, in_logs: np.ndarray, scaled: np.ndarray, members: np.ndarray
        ) -> tuple[np.ndarray, ...]:
            (outputs, sensitivities), target = self._outputs(scaled * self.spread), targets[members]
            with np.errstate(all="ignore"):
                misfit = np.where(in_logs[members], target * np.log(outputs / target), outputs - target)
                stretch = np.where(in_logs[members], target / outputs, 1.0) * self._weights
                cost, gradient, hessian = least_squares_terms(
                    misfit * self._weights, sensitivities * stretch[:, :, None] * self.spread
                )
            away = scaled - scaled_anchors[members]
            return (
                cost + weight * (away**2).sum(axis=1),
                gradient + 2 * weight * away,
                hessian + 2 * weight * np.eye(len(space)),
            )

        # Far from the data, positive outputs are much nearer to linear in logarithms.
        positive = np.tile([series.positive for series in self._study.series], len(self._steps))
        far, x = positive & (first[runs] > 0), scaled_anchors
        for weight, in_logs in [
            *((weight, far) for weight in _PRIOR_WEIGHTS),
            (_PRIOR_WEIGHTS[-1], np.zeros_like(far)),
        ]:
            x = minimize(
                partial(evaluate, weight, in_logs),
                x,
                space.lower / self.spread,
                space.upper / self.spread,
                tolerance=1e-4 if weight == _PRIOR_WEIGHTS[-1] else 1e-2,
                max_step=1.0,
                damping=1e-6,
                scale_damping=False,
                max_iterations=60,
            ).x
        fitted[runs] = x * self.spread
        return fitted

    def _misfit(self, x: np.ndarray, targets: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            chi2 = (((self._outputs(x, sensitive=False)[0] - targets) * self._weights) ** 2).sum(axis=1)
        return np.where(np.isnan(chi2), np.inf, chi2)

    def _refit_to_all_times(
        self, x: np.ndarray, starts: np.ndarray, curves: np.ndarray, minimize: Minimize
    ) -> np.ndarray:
        """A parameter that is held cannot be corrected later, so every measurement must have its say now."""
        study = self._study
        draws = [
            curves[np.searchsorted(study.grid, series.times), :, k].T for k, series in enumerate(study.series)
        ]
        errors = np.concatenate([np.maximum(output.series.sd, output.error) for output in study.outputs])
        course = CoarseCourse(
            study, self.spread, Goal(np.hstack(draws), errors, starts, np.ones(len(study.space)))
        )
        return course.baseline_of(course.fit([course.point(point) for point in x], True, minimize, 1e-6))

    def _targets(self, curves: np.ndarray) -> np.ndarray:
        return np.hstack(list(curves[self._steps]))

    def _outputs(self, x: np.ndarray, sensitive: bool = True) -> tuple[np.ndarray, np.ndarray]:
        study = self._study
        table = study.table_at(x)
        sizes = study.space.sizes(x)
        seeds = study.seeds_at(table) * sizes[:, None] if sensitive else no_seeds(table)
        batch = study.begin_trial(table, seeds)
        parts = [study.observe.push(batch, table, seeds, study.grid[0])]
        if len(self._steps) > 1:
            end = study.grid[self._steps[1]]
            edges = np.unique(
                [study.grid[0], end, *(p.start for p in study.periods if study.grid[0] < p.start < end)]
            )
            for start, stop in pairwise(edges):
                study.advance(
                    batch, table, seeds, start, stop, replace(self._accuracy, sensitivity_factor=100)
                )
            parts.append(study.observe.push(batch, table, seeds, end))
        outputs, sensitivities = (np.concatenate(part, axis=1) for part in zip(*parts, strict=True))
        unmeasured = self._weights == 0
        outputs[:, unmeasured], sensitivities[:, unmeasured] = 0, 0
        outputs[~batch.alive] = np.nan
        return outputs, sensitivities / sizes[:, None] if sensitive else sensitivities
