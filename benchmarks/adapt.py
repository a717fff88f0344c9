"""One ADAPT member: the default beside the paper's method, and that beside RoadRunner with SciPy."""

import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import roadrunner
from harness import Case, Row, cpu_seconds
from scipy.optimize import least_squares

import sbmlkit
from sbmlkit.analyses.adapt.inputs import merge_settings, prepare
from sbmlkit.analyses.adapt.method.paper.penalties import Weights
from sbmlkit.analyses.adapt.method.whole_course.scouts import BY_ENGINE
from sbmlkit.analyses.adapt.plan import AdaptPlan, PaperOptions
from sbmlkit.analyses.adapt.running import chunk_size
from sbmlkit.estimation.solver import minimize_batch
from sbmlkit.exchange.petab import petab_files

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from drifting_pathways import chain_problem

SEGMENTS = 200
ROUNDS = 5  # the two sides take turns, as the machine's speed wanders


def estimator_of(problem, paper):
    prepared = prepare(problem, merge_settings(problem), paper=paper, segments=SEGMENTS)
    options = PaperOptions(Weights(), False, minimize_batch) if paper else None
    return AdaptPlan(prepared.studies, prepared.genes, [], 2, 0, 1e-6, options).members()


def ensemble_of(problem):
    return estimator_of(problem, paper=True).conditions[0]


def usable_members(job, problem, count, target):
    """CPU seconds for each member that is accepted. The scouts, which run once, are left out."""
    default, seconds = estimator_of(problem, paper=False), []
    for estimator in (replace(default, scouts=default.scout()), estimator_of(problem, paper=True)):
        estimator.fit(range(1))
        start = time.process_time()
        accepted = (estimator.fit(range(count))["0 outcome"] == "accepted").sum()
        seconds.append((time.process_time() - start) / max(accepted, 1))
    return Row(f"ADAPT, a usable member: {job}", seconds[0], "the paper's method", seconds[1], target)


def by_the_engine(count=8):
    """Does the search's own integrator earn its place?"""
    estimator, seconds = estimator_of(sbmlkit.load("hepalip2"), paper=False), []
    scouts = estimator.scout()
    for own in (scouts, scouts | {"tolerance": np.array(BY_ENGINE)}):
        seconds.append(cpu_seconds(partial(replace(estimator, scouts=own).fit, range(count))) / count)
    return Row("ADAPT, a HepaLip2 member", seconds[0], "the same search on the engine", seconds[1], 2)


def ours(ensemble):
    """CPU seconds a member, gene terms included: in all, and for its baseline alone."""
    ensemble.fit(range(2))
    count, start = chunk_size([ensemble.study], quantities=1), time.process_time()
    members = ensemble.fit(range(count))
    middle = time.process_time()
    ensemble.baselines(range(count))
    return (middle - start) / count, (time.process_time() - middle) / count, members


def theirs(ensemble, members):
    """CPU seconds a member, from 20 of its segments, spread over as many members.

    It is given RoadRunner's fastest calls, and starts from our previous segment.
    """
    study, model = ensemble.study, ensemble.study.problem.model
    curves = ensemble.baselines(range(20))[0]
    runner = roadrunner.RoadRunner(model.sbml)
    runner.integrator.relative_tolerance, runner.integrator.absolute_tolerance = 1e-6, 1e-10
    state, names = runner.model, [model.variables[column] for column in study.changing]
    cells = {
        row.observableId: row.observableFormula for row in study.problem.tables["observables"].itertuples()
    }
    observed = [cells[output.series.name] for output in study.outputs]
    index = np.array([state.getGlobalParameterIds().index(name) for name in study.drifting], dtype=np.int32)
    start = time.process_time()
    for member, step in enumerate(range(5, SEGMENTS, 10)):
        values = dict(zip(model.variables, members["initial"][member], strict=True))
        baseline = np.array([values[name] for name in study.drifting])
        values |= dict(zip(names, members["changing"][member, step - 1].tolist(), strict=True))
        for name, value in values.items():
            state.setValue(f"[{name}]" if name in model.volumes else name, float(value))
        amounts, last = state.getFloatingSpeciesAmounts(), np.array([values[name] for name in study.drifting])
        length = study.grid[step] - study.grid[step - 1]

        def residuals(
            relative, member=member, step=step, amounts=amounts, last=last, baseline=baseline, length=length
        ):
            state.setGlobalParameterValues(index, relative * baseline)
            state.setFloatingSpeciesAmounts(amounts)
            runner.oneStep(0.0, length, True)
            outputs = np.array(
                [state.getValue(f"[{name}]" if name in model.volumes else name) for name in observed]
            )
            misfit = (outputs - curves[step, member]) * study.weights[step]
            return np.concatenate([misfit, np.sqrt(0.1) * (relative - last / baseline) / length])

        least_squares(residuals, last / baseline, bounds=(0, np.inf), diff_step=1e-3, ftol=1e-6, xtol=1e-6)
    return (time.process_time() - start) / 20 * SEGMENTS


def both(ensemble):
    seconds, baseline, members = ours(ensemble)
    return seconds, baseline, theirs(ensemble, members)


def run():
    hepalip2 = ensemble_of(sbmlkit.load("hepalip2"))
    jobs = {
        "HepaLip2, no genes": replace(hepalip2, follows_genes=False),
        "HepaLip2 with genes": hepalip2,
        "a nonlinear chain of 32 states": ensemble_of(chain_problem(32)),
    }
    rows = [usable_members("HepaLip2", sbmlkit.load("hepalip2"), 125, 2)]
    rows.append(usable_members("a nonlinear chain of 100 states", chain_problem(100), 25, 5))
    rows.append(by_the_engine())
    for job, ensemble in jobs.items():
        seconds, baseline, other = np.median([both(ensemble) for _ in range(ROUNDS)], axis=0)
        note = f"our baseline takes {baseline / seconds:.0%}; theirs has neither that nor gene terms"
        rows.append(Row(f"ADAPT member, --paper: {job}", seconds, "RoadRunner with SciPy", other, 200, note))
    return rows


def bundled_case(samples):
    arguments = ["adapt", "hepalip2", "--samples", str(samples), "--seed", "0"]
    return lambda folder: (arguments, f"sbmlkit.adapt('hepalip2', samples={samples}, seed=0)")


def chain_case(length):
    def write(folder):
        for name, text in petab_files(chain_problem(length)).items():
            (folder / name).write_text(text)
        arguments = ["adapt", "problem.yaml", "--samples", "100", "--seed", "0"]
        return arguments, "sbmlkit.adapt('problem.yaml', samples=100, seed=0)"

    return write


CASES = [
    Case("adapt", "HepaLip2, 500 members", bundled_case(500)),
    Case("adapt", "HepaLip2, 5,000 members", bundled_case(5000)),
    Case("adapt", "10 states, 100 members", chain_case(10)),
    Case("adapt", "100 states, 100 members", chain_case(100)),
]
