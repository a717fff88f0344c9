"""`predict`, `sensitivity` and `design` on HepaLip2's members, beside loops over RoadRunner."""

import functools
import time
from itertools import pairwise

import numpy as np
from harness import Case, Row, cpu_seconds

import sbmlkit
from sbmlkit.problem.expression import TIME, apply, symbol
from sbmlkit.problem.overriding import OverridingBuilder

FLUX, FACTOR, FROM = "FFA_uptake", 0.5, 96.0
CHANGE = f"less:{FLUX}={FACTOR}*{FLUX}@{FROM:g}"
TARGET = "log(p12 * x11)@T0901317@504"
TOLERANCE = 1e-6
MOST_MEMBERS = 2000
LOOPED = 40  # members that RoadRunner runs; its time is scaled up from them


class Loop:
    """RoadRunner with its fastest calls: one model for all members, and values set by index at each knot."""

    def __init__(self, ensemble, ids):
        import roadrunner

        problem, (self.members,) = ensemble.problem, ensemble.conditions.values()
        drift, builder = self.members.drift, OverridingBuilder(problem.model)
        since, gain, rates = builder.add_parameter("since"), builder.add_parameter("gain", 1.0), []
        for name in [] if drift.stepwise else drift.ids:
            rates.append(builder.add_parameter(f"{name}_rate"))
            builder.override(name, apply("exp", symbol(rates[-1]) * (TIME - symbol(since))).__mul__)
        builder.override(FLUX, symbol(gain).__mul__)
        self.runner = runner = roadrunner.RoadRunner(builder.to_sbml())
        runner.integrator.relative_tolerance, runner.integrator.absolute_tolerance = TOLERANCE, 1e-8
        concentrations = problem.model.volumes
        runner.timeCourseSelections = [f"[{name}]" if name in concentrations else name for name in ids]
        known = runner.model.getGlobalParameterIds()
        names = [*(builder.moved.get(name, name) for name in drift.ids), *rates, since, gain]
        self.places = np.array([known.index(name) for name in names], dtype=np.int32)
        self.count, self.initial = len(drift.ids), runner.model.getFloatingSpeciesAmounts().copy()

    def __call__(self, row, times, factor=1.0, scales=1.0):
        runner, drift = self.runner, self.members.drift
        model, knots, values = runner.model, drift.times, drift.values[row].astype(float) * scales
        rates = np.diff(np.log(values), axis=0) / np.diff(knots)[:, None]
        rates, levels = (rates[:, :0], values[1:]) if drift.stepwise else (rates, values)
        model.setFloatingSpeciesAmounts(self.initial)
        model.setGlobalParameterValues(self.places, np.concatenate([values[0], 0 * rates[0], [0, 1]]))
        runner.oneStep(0, 1e5)
        edges, rows = np.union1d(knots, [FROM] * (factor != 1)), []
        for start, end in pairwise(edges):
            k = knots.searchsorted(start, "right") - 1
            own = [knots[k], factor if start >= FROM else 1]
            model.setGlobalParameterValues(self.places, np.concatenate([levels[k], rates[k], own]))
            wanted = times[(times > start) & (times <= end)]
            if len(wanted):
                rows.append(runner.simulate(times=np.unique([start, *wanted, end]))[1 : len(wanted) + 1])
            else:
                runner.oneStep(start, end - start)
        return np.concatenate(rows)


@functools.cache
def adapted(paper):
    return sbmlkit.adapt("hepalip2", paper=paper, samples=1000 if paper else MOST_MEMBERS, seed=1)


def thousand(result):
    """Exactly so many members, some of them repeated if the paper's rule rejected any."""
    ensemble = result.ensemble
    kept = {name: own[np.arange(1000) % len(own)] for name, own in ensemble.conditions.items()}
    return sbmlkit.Ensemble(ensemble.problem, kept)


def scenario_row(ensemble, label):
    job = functools.partial(sbmlkit.predict, ensemble, changes=CHANGE, tolerance=TOLERANCE, workers=1, seed=1)
    table = job().predictions
    model, times = ensemble.problem.model, table["time"].unique()
    ids = [*model.states, *model.definitions]
    loop, began = Loop(ensemble, ids), time.process_time()
    courses = [[loop(row, times, factor) for factor in (1.0, FACTOR)] for row in range(LOOPED)]
    theirs = (time.process_time() - began) * len(ensemble) / LOOPED
    first = sbmlkit.Ensemble(ensemble.problem, {k: own[:LOOPED] for k, own in ensemble.conditions.items()})
    ours = sbmlkit.predict(first, changes=CHANGE, outputs=model.states, times=times[1:]).predictions
    ours = ours["median"][ours["scenario"] == "less"].to_numpy().reshape(len(model.states), -1)
    difference = np.abs(np.median(courses, axis=0)[1, :, : len(model.states)].T / ours - 1).max()
    note = f"Ours includes bands and contrasts. The medians differ by {difference:.0e}"
    job_name = f"A scenario and the unchanged course, {len(ensemble):,} {label}"
    return Row(job_name, cpu_seconds(job), "RoadRunner loop", theirs, 10, note)


def sensitivity_row(ensemble):
    job = functools.partial(sbmlkit.sensitivity, ensemble, workers=1, seed=1)
    result, loop = job(), Loop(ensemble, ensemble.problem.model.ids("species"))
    times, began = result.sensitivities["time"].unique(), time.process_time()
    for row in range(2):
        for scales in 1 + 1e-3 * np.eye(loop.count + 1, loop.count):
            loop(row, times, scales=scales)
    theirs = (time.process_time() - began) * result.summary["members"] / 2
    name = f"Sensitivities of {result.summary['members']} members to {loop.count} parameters"
    return Row(name, cpu_seconds(job), "RoadRunner, forward differences", theirs, 10)


def run():
    members = thousand(adapted(paper=False))
    return [
        scenario_row(members, "members"),
        scenario_row(thousand(adapted(paper=True)), "members of --paper"),
        sensitivity_row(members),
    ]


def _case(verb, count, arguments=(), keywords=""):
    def prepare(folder):
        adapted(paper=False).save(folder / "members")
        call = f"sbmlkit.{verb}('members', members={count}, {keywords})"
        return [verb, "members", "--members", str(count), *arguments], call

    return Case(verb, f"{count:,} members", prepare)


def _sobol(samples):
    call = f"sbmlkit.sensitivity('hepalip2', global_=True, samples={samples})"
    arguments = ["sensitivity", "hepalip2", "--global", "--samples", str(samples)]
    return Case("sensitivity --global", f"{samples:,} samples", lambda folder: (arguments, call))


CASES = [
    *(_case("predict", size, ["--change", CHANGE], f"changes={CHANGE!r}") for size in (200, 1000, 2000)),
    *(_case("sensitivity", size) for size in (200, 2000)),
    *(_sobol(size) for size in (256, 2048)),
    *(_case("design", size, ["--target", TARGET], f"targets={TARGET!r}") for size in (200, 2000)),
]
