"""Members of the posterior: each starts beside a scout, and is then fitted and redrawn in turn."""

from dataclasses import dataclass, field

import numpy as np

from sbmlkit.analyses.adapt.method.genes import Genes
from sbmlkit.analyses.adapt.method.outcomes import by_condition, joined
from sbmlkit.analyses.adapt.method.study import ConditionStudy
from sbmlkit.analyses.adapt.method.whole_course.descent import descend
from sbmlkit.analyses.adapt.method.whole_course.draws import Draws, Rows
from sbmlkit.analyses.adapt.method.whole_course.gene_curves import GeneCurves, log_means
from sbmlkit.analyses.adapt.method.whole_course.gene_evidence import gene_evidence
from sbmlkit.analyses.adapt.method.whole_course.posterior import Posterior
from sbmlkit.analyses.adapt.method.whole_course.priors import KIND_SIZES, SIZES
from sbmlkit.analyses.adapt.method.whole_course.scouts import scout, searches_of
from sbmlkit.analyses.adapt.method.whole_course.updates import draw_kinds, draw_noise
from sbmlkit.engines.protocol import Accuracy
from sbmlkit.estimation.courses import Courses
from sbmlkit.estimation.ensemble import Members
from sbmlkit.problem.expression import symbol
from sbmlkit.runs.runner import Arrays, member_generator

_SCOUTS, _MEMBERS, _GENES = range(3)  # streams of random numbers
_RETRIES = 5
_FIRST_LOOSENESS, _FIRST_STEPS, _STEPS = 10.0, 8, 40
_MOST_DERIVATIVES = 2_000_000  # in the members that are fitted together


@dataclass(frozen=True, eq=False)
class PosteriorMembers:
    """Everything that decides a member but its index.

    Without `drifts` all parameters are constant. `rival_genes` are not fitted, but weighed against the fit.
    """

    posterior: Posterior
    seed: int
    tolerance: float
    drifts: bool = True
    rival_genes: tuple[GeneCurves, ...] = ()
    scouts: Arrays = field(default_factory=dict)

    @property
    def studies(self) -> list[ConditionStudy]:
        return [group.study for group in self.posterior.groups]

    @property
    def genes(self) -> list[Genes]:
        return [group.genes for group in self.posterior.groups]

    def runnable(self, which: int, members: Arrays) -> Members:
        return self.posterior.groups[which].prior.members(members["table"], members["levels"])

    def gene_curves(self, which: int, members: range) -> tuple[np.ndarray, np.ndarray]:
        group, knots = self.posterior.groups[which], self.posterior.groups[which].prior.knots
        curves = np.array(
            [group.gene_curves.draw(member_generator(self.seed, _GENES, k))[1] for k in members]
        )
        # Only changes are fitted. For the eye, each gene is put at the level of its points.
        for k, (series, errors) in enumerate(zip(group.genes.series, group.genes.errors, strict=True)):
            gaps = log_means(series) - np.interp(series.times, knots, curves[:, k].mean(axis=0))
            curves[:, k] += np.average(gaps, weights=errors**-2)
        return knots, np.exp(curves)

    @property
    def together(self) -> int:
        """How many members are fitted at once."""
        derivatives = sum(np.prod(group.shape) * len(group.readings.times) for group in self.posterior.groups)
        return int(np.clip(_MOST_DERIVATIVES // derivatives, 4, 64))

    def scout(self) -> Arrays:
        count = 16 if self.together > 4 else 8
        generators = [member_generator(self.seed, _SCOUTS, index) for index in range(count)]
        with np.errstate(all="ignore"):
            return scout(self.posterior, generators, self.tolerance, self.drifts)

    def fit(self, members: range) -> Arrays:
        posterior, accuracy = self.posterior, Accuracy(self.tolerance, max_steps=20_000)
        searches = searches_of(posterior, float(self.scouts["tolerance"]), self.tolerance)
        variables = [symbol(name) for name in posterior.problem.model.variables]
        courses = [
            Courses(s.problem, s.experiment, s.grid, variables, engine=s.stepper.name, accuracy=accuracy)
            for s in self.studies
        ]
        baseline, parts = posterior.baseline.within(self.scouts["runnable"]), []
        for batch in np.array_split(members, -(-len(members) // self.together)):
            generators = [member_generator(self.seed, _MEMBERS, index) for index in batch]
            draws = Draws(posterior, searches, generators, self.drifts)
            draws.baseline = baseline
            with np.errstate(all="ignore"):
                found = self._attempt(draws, draws.all, courses)
                for _ in range(_RETRIES):
                    if not len(again := np.flatnonzero(found["0 outcome"] != "accepted")):
                        break
                    # The posterior has no mass where the model fails or misses, so that draw is rejected.
                    draws.randomise(again)
                    for key, part in self._attempt(draws, again, courses).items():
                        found[key] = found[key].astype(np.result_type(found[key], part))
                        found[key][again] = part
            parts.append(found)
        return joined(parts)

    def _attempt(self, draws: Draws, rows: Rows, courses: list[Courses]) -> Arrays:
        """Move to the member's baseline under a scout's kinds and noise, draw its own there, and refit."""
        centres = draws.centre[rows, None, : len(self.posterior.columns)]
        draws.start_at(
            rows, self.scouts, ((centres - self.scouts["baseline"]) ** 2).sum(axis=2).argmin(axis=1)
        )
        draws.in_logs = True
        if len(running := rows[np.isfinite(descend(draws, rows, _FIRST_LOOSENESS, _FIRST_STEPS))]):
            draw_noise(draws, running)
            draw_kinds(draws, running)
            draws.in_logs = False
            descend(draws, running, 1.0, _STEPS)
        return self._finish(draws, rows, courses)

    def _finish(self, draws: Draws, rows: Rows, courses: list[Courses]) -> Arrays:
        """Run the members on the engine at the full tolerance, and judge them by that run."""
        posterior, points, x = self.posterior, self.posterior.points, draws.x[rows]
        tables, starts = draws.table_at(x, rows)[0], draws.table_at(draws.centre[rows], rows)[0]
        predicted, failures, parts = draws.predicted[rows], np.full(len(rows), ""), []
        for which, (group, run) in enumerate(zip(posterior.groups, courses, strict=True)):
            study, levels = group.study, draws.levels(which, x, rows, tables)[0]
            ran = run(group.prior.members(tables, levels))
            values, failures = ran["values"].T, np.where(failures != "", failures, ran["failures"])
            steps = np.searchsorted(study.grid, study.sampling_times)
            times, repeated = np.tile(study.sampling_times, len(rows)), tables.repeat(len(steps), axis=0)
            outputs = study.observe(values[:, steps].reshape(len(times), -1), repeated, times)
            own = np.arange(len(points))[group.points][~points.is_limit[group.points]]
            places = np.searchsorted(study.sampling_times, points.time[own])
            predicted[:, own] = outputs.reshape(len(rows), len(steps), -1)[:, places, points.formula[own]]
            couplings = draws.blocks(which, x, rows)[:, :, 0]
            genes = group.gene_curves
            curves = draws.gene_curves[which][rows]
            if self.rival_genes:
                genes = self.rival_genes[which]
                curves = np.array([genes.draw(draws.generators[row])[1] for row in rows])
            correlations = genes.correlations(levels, curves)
            sizes = np.hypot(
                SIZES[KIND_SIZES[draws.kinds[which][rows]]], couplings * draws.curves[which][rows].std(axis=2)
            )
            parts.append(
                {
                    "initial": values[:, 0].copy(),
                    "changing": values[:, :, study.changing].astype(np.float32),
                    "levels": levels,
                    "correlations": correlations,
                    "correlation_error": ((1 - correlations) ** 2).sum(axis=1),
                    "sizes": sizes * group.prior.units,
                    "changes": (levels - levels[:, :, :1]) / group.prior.units[:, None],
                    "gains": draws.gains[which][rows],
                    "couplings": couplings,
                }
            )
        residuals = draws.residuals(predicted, rows, drawn=False)[0]
        chi2 = draws.chi2(predicted, rows)
        worst = np.nan_to_num(np.abs(residuals) * ~points.is_limit, nan=np.inf).argmax(axis=1)
        undefined = np.char.add(points.names[worst], " is not a finite number")
        failures = np.where((failures == "") & ~np.isfinite(chi2), undefined, failures)
        failed, missed = failures != "", chi2 > self.scouts["ceiling"]
        shared = {
            "table": tables,
            "start": starts,
            "outcome": np.select(
                [failed, missed | ~draws.converged[rows]], ["failed", "rejected"], "accepted"
            ),
            "cause": np.select(
                [failed, missed, ~draws.converged[rows]],
                [failures, points.names[worst], "no convergence"],
                "",
            ),
            "time": np.where(missed & ~failed, points.time[worst], np.nan),
            "shared_error": draws.correlation[rows],
        }
        for part, group in zip(parts, posterior.groups, strict=True):
            span = group.points
            part |= shared | {"residuals": residuals[:, span], "errors": draws.errors[rows, span]}
            part["chi2"] = part["data_error"] = (residuals**2 * ~points.is_limit)[:, span].sum(axis=1)
        if self.rival_genes:
            parts[0]["gene_evidence"] = gene_evidence(draws, rows, self.rival_genes)
        return by_condition(parts)
