"""Fitting members of an ensemble: draw the data, fit the baseline, then refit segment by segment."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sbmlkit.analyses.adapt.method.genes import Genes
from sbmlkit.analyses.adapt.method.outcomes import by_condition
from sbmlkit.analyses.adapt.method.paper.acceptance import judge_members
from sbmlkit.analyses.adapt.method.paper.baseline import Baseline
from sbmlkit.analyses.adapt.method.paper.curves import draw_curves
from sbmlkit.analyses.adapt.method.paper.penalties import Penalties, Weights
from sbmlkit.analyses.adapt.method.study import ConditionStudy, no_seeds
from sbmlkit.engines.protocol import Accuracy, Batch
from sbmlkit.estimation.ensemble import Drift, Members
from sbmlkit.estimation.solver import Minimize, least_squares_terms
from sbmlkit.estimation.space import typical_sizes
from sbmlkit.runs.runner import Arrays, member_generator

_DATA, _GENES, _STARTS, _WEIGHTS = range(4)  # separate streams, so that one setting changes no other draw


@dataclass(frozen=True)
class PaperMembers:
    """The paper's method as an `Estimator`. Each condition has members of its own."""

    conditions: Sequence["ForwardMembers"]

    @property
    def studies(self) -> list[ConditionStudy]:
        return [own.study for own in self.conditions]

    @property
    def genes(self) -> list[Genes]:
        return [own.genes for own in self.conditions]

    def fit(self, members: range) -> Arrays:
        return by_condition([own.fit(members) for own in self.conditions])

    def runnable(self, which: int, members: Arrays) -> Members:
        study = self.conditions[which].study
        values = members["changing"][:, :, np.searchsorted(study.changing, study.columns)]
        drift = Drift(study.drifting, study.grid, values, stepwise=True)
        return Members(members["table"], np.arange(len(values)), drift)

    def gene_curves(self, which: int, members: range) -> tuple[np.ndarray, np.ndarray]:
        own = self.conditions[which]
        curves = draw_curves(own.genes.series, own.study.grid, own.generators(members, _GENES))[0]
        covered = np.array([series.covers(own.study.grid) for series in own.genes.series])
        return own.study.grid, np.where(covered, curves.transpose(1, 2, 0), np.nan)


@dataclass(frozen=True)
class ForwardMembers:
    """Everything that decides a member of one condition but its index."""

    study: ConditionStudy
    genes: Genes
    weights: Weights
    seed: int
    tolerance: float
    scatter: bool
    minimize: Minimize
    follows_genes: bool = True

    @cached_property
    def accuracy(self) -> Accuracy:
        return Accuracy(self.tolerance, max_steps=5000, end_only=True)

    @cached_property
    def search_accuracy(self) -> Accuracy:
        """Trials need only be far more exact than the data, and their sensitivities only steer the solver."""
        with np.errstate(divide="ignore"):
            finest = min((series.sd / np.abs(series.mean)).min() for series in self.study.series)
        looser = float(np.clip(1000 * finest, 1, 100))
        return replace(
            self.accuracy, relative=min(looser * self.tolerance, 1e-3), sensitivity_factor=1e4 / looser
        )

    def generators(self, members: range, stream: int) -> list[np.random.Generator]:
        experiment = zlib.crc32(self.study.experiment.encode())
        return [member_generator(self.seed, experiment, member, stream) for member in members]

    def baselines(self, members: range) -> tuple[np.ndarray, ...]:
        """The members' curves, random starts and fitted baselines, and which starts had to be moved."""
        curves = draw_curves(self.study.series, self.study.grid, self.generators(members, _DATA))[0]
        baseline = Baseline(self.study, self.accuracy)
        starts = baseline.draw_starts(self.generators(members, _STARTS), curves, self.scatter)
        return curves, starts, *baseline.fit(starts, curves, self.minimize)

    def fit(self, members: range) -> Arrays:
        study, (curves, starts, fitted, moved) = self.study, self.baselines(members)
        table = study.table_at(fitted)
        batch = study.begin(
            table,
            no_seeds(table),
            replace(self.accuracy, relative=self.tolerance / 100, max_steps=50_000, end_only=False),
        )
        initial = batch.values.copy()
        weights = self.weights.draw(self.generators(members, _WEIGHTS))
        course = _Course(self, batch, table, curves, weights, self.generators(members, _GENES))
        for step in range(1, len(study.grid)):
            course.fit_segment(step)
        deviations = np.column_stack(
            [
                (course.outputs[np.searchsorted(study.grid, series.times), :, k].T - series.mean) / series.sd
                for k, series in enumerate(study.series)
            ]
        )
        ends = {"failure": course.batch.failures.astype(str), "failure_time": course.failure_time}
        judged = judge_members(
            study, ends | {"deviations": deviations, "weights": weights, "errors": course.errors}
        )
        return judged | {
            "start_moved": moved,
            "start": study.table_at(starts),
            "table": table,
            "initial": initial,
            "changing": course.changing.transpose(1, 0, 2).astype(np.float32),
            "correlations": course.penalties.correlations(course.relative),
        }


class _Course:
    """A batch of members on their way through the segments."""

    def __init__(
        self,
        ensemble: ForwardMembers,
        batch: Batch,
        table: np.ndarray,
        curves: np.ndarray,
        weights: np.ndarray,
        generators: list[np.random.Generator],
    ) -> None:
        self._ensemble, self._study = ensemble, ensemble.study
        self.batch, self._table, self._curves = batch, table, curves
        study, count = self._study, len(batch)
        self._unit = typical_sizes(
            [study.problem.parameters[name] for name in study.drifting.values()],
            batch.values[:, study.columns],
        )
        lengths = np.diff(study.grid)
        # Each segment's length over that of the one before.
        self._stretch = np.concatenate([[0, 0], lengths[1:] / lengths[:-1]])
        self.relative = np.full((len(study.grid), count, len(study.columns)), np.nan)
        self.changing = np.full((len(study.grid), count, len(study.changing)), np.nan)
        self.outputs = np.full(curves.shape, np.nan)
        self.errors = np.zeros((count, 3))  # Eq. 7, 8 and 11, summed over the segments
        self.failure_time = np.full(count, np.nan)
        self._still = np.broadcast_to(0.0, (*table.shape, len(study.columns)))  # the table's tangents
        self._record(0)
        self.penalties = Penalties(
            ensemble.genes,
            list(study.drifting),
            study.grid,
            weights,
            generators,
            self.relative[0],
            ensemble.follows_genes,
        )

    def fit_segment(self, step: int) -> None:
        study, tolerance = self._study, self._ensemble.search_accuracy.relative
        self.penalties.prepare()
        live = np.flatnonzero(self.batch.alive)
        last = self.relative[step - 1, live]
        # The solver works on each parameter relative to its present size.
        scale = np.maximum(np.abs(last), 1e-2)
        lower, upper = study.bounds[:, None] / (self._unit[live] * scale)
        trend = (last - self.relative[max(step - 2, 0), live]) / scale * self._stretch[step]
        reasons: dict[int, str] = {}

        def evaluate(x: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, ...]:
            members = live[among]
            batch, residuals, sensitivities = self._try(step, members, x, scale[among])
            reasons.update(zip(members[~batch.alive], batch.failures[~batch.alive], strict=True))
            terms = least_squares_terms(residuals, sensitivities)
            self.penalties.add_to(terms, x, scale[among], members)
            return terms

        if len(live):
            start = last / scale + np.clip(trend, -0.2, 0.2)
            solution = self._ensemble.minimize(
                evaluate, start, lower, upper, tolerance=1e-14, damping=1e-10, max_iterations=40,
                step_tolerance=1.5 * tolerance**0.5, noise=100 * tolerance,
            )  # fmt: skip
            # The chosen parameters are run once more, at full accuracy.
            batch, table = self.batch[live], self._table[live]
            batch.values[:, study.columns] = (solution.x + solution.last_step) * scale * self._unit[live]
            study.advance(
                batch,
                table,
                no_seeds(table),
                study.grid[step - 1],
                study.grid[step],
                self._ensemble.accuracy,
            )
            self.batch[live] = batch
            for member in live[np.isinf(solution.cost)]:
                self.batch.fail(
                    member, reasons.get(member, "an output or its sensitivity is not a finite number")
                )
        self._record(step)
        self.errors[:, 1:] += self.penalties.commit(self.relative[step])

    def _try(
        self, step: int, members: np.ndarray, x: np.ndarray, scale: np.ndarray
    ) -> tuple[Batch, np.ndarray, np.ndarray]:
        """Run one segment with trial parameters. Return the end state, and residuals with sensitivities."""
        study, table, size = self._study, self._table[members], x.shape[1]
        batch = self.batch[members]
        sizes = scale * self._unit[members]
        batch.values[:, study.columns] = x * sizes
        batch.tangents = np.zeros((*batch.values.shape, size))
        batch.tangents[:, study.columns, np.arange(size)] = sizes
        seeds = self._still[: len(members)]
        study.advance(
            batch, table, seeds, study.grid[step - 1], study.grid[step], self._ensemble.search_accuracy
        )
        outputs, sensitivities = study.observe.push(batch, table, seeds, study.grid[step])
        weights, measured = study.weights[step], study.weights[step] > 0
        residuals = ((outputs - self._curves[step, members]) * weights)[:, measured]
        residuals[~batch.alive] = np.nan
        return batch, residuals, sensitivities[:, measured] * weights[measured, None]

    def _record(self, step: int) -> None:
        study, values = self._study, self.batch.values
        self.outputs[step] = study.observe(values, self._table, study.grid[step])
        measured = study.weights[step] > 0
        for member, k in zip(
            *np.nonzero(~np.isfinite(self.outputs[step]) & measured & self.batch.alive[:, None]), strict=True
        ):
            self.batch.fail(member, f"{study.series[k].name} is not a finite number")
        self.failure_time[~self.batch.alive & np.isnan(self.failure_time)] = study.grid[step]
        self.relative[step] = values[:, study.columns] / self._unit
        self.changing[step] = values[:, study.changing]
        if step:
            self.errors[:, 0] += (
                ((self.outputs[step] - self._curves[step]) * study.weights[step])[:, measured] ** 2
            ).sum(axis=1)
