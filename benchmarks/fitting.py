"""Gradients, start-up and fits beside AMICI's, both through pyPESTO. All times are CPU times.

It needs SBMLKIT_REFERENCE_DATA and takes half an hour, and longer when AMICI's models are first built.
"""

import logging
import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import numpy as np
import pandas as pd
from amici_models import amici_problem, benchmark_problems, cold_start
from fitting_search import COMPARED, search_row
from harness import Case, Row, cpu_seconds
from pypesto.optimize import FidesOptimizer, minimize
from pypesto.profile import calculate_approximate_ci, chi2_quantile_to_ratio, parameter_profile

import sbmlkit
from sbmlkit.estimation.objective import Objective
from sbmlkit.exchange.petab import petab_files

FIRST_GRADIENT = """
import sys, time
import numba, pypesto, sbmlkit.analyses.fit.api, sbmlkit.engines.compiled.engine
start = time.process_time()
problem = sbmlkit.load(sys.argv[1])
x = sbmlkit.estimation.space.Space([problem.parameters[name] for name in problem.estimated])
sbmlkit.to_pypesto(problem).objective(x.to_scale([p.nominal for p in x.parameters]), sensi_orders=(0, 1))
print(time.process_time() - start)
"""


def amici_at(file, relative, absolute):
    problem = amici_problem(file)
    solver = getattr(problem.objective, "_objectives", [problem.objective])[0].amici_solver  # beside priors
    solver.set_relative_tolerance(relative)
    solver.set_absolute_tolerance(absolute)
    solver.set_max_steps(100_000)
    return problem


def at_nominal_values(file):
    """A job that gives the value and the gradient of a pyPESTO problem there."""
    x = Objective(sbmlkit.load(file)).nominal
    return lambda problem: problem.objective(x, sensi_orders=(0, 1))


def errors(found, exact):
    """Of the value, and of the gradient relative to its norm."""
    return np.array(
        [abs(found[0] - exact[0]), np.linalg.norm(found[1] - exact[1]) / np.linalg.norm(exact[1])]
    )


def gradient_row(name, file):
    """AMICI at its default tolerances, and ours at the loosest that is no less accurate on both counts."""
    evaluate, theirs = at_nominal_values(file), amici_at(file, 1e-8, 1e-16)
    if not np.isfinite(evaluate(theirs)[0]):  # its default absolute tolerance can be too tight to integrate
        theirs = amici_at(file, 1e-8, 1e-14)
    exact = evaluate(amici_at(file, 1e-12, 1e-15))
    their_errors = errors(evaluate(theirs), exact)
    if theirs.x_priors:  # pyPESTO does not cut a prior off at the bounds, which shifts the value
        exact = evaluate(sbmlkit.to_pypesto(file, search_scales=True, tolerance=1e-13))[0], exact[1]
    for tolerance in 10.0 ** np.arange(-8, -13.1, -0.5):
        ours = sbmlkit.to_pypesto(file, search_scales=True, tolerance=tolerance)
        our_errors = errors(evaluate(ours), exact)
        if matched := (our_errors <= their_errors).all():
            break
    note = f"tolerance {tolerance:.0e}" + ("" if matched else ", yet further from AMICI's tight result")
    note += "; errors of value and gradient {:.0e}, {:.0e} ".format(*our_errors)
    note += "(AMICI {:.0e}, {:.0e})".format(*their_errors)
    default = sbmlkit.to_pypesto(file, search_scales=True)
    note += f"; gradient error at our default {errors(evaluate(default), exact)[1]:.0e}"
    times = [cpu_seconds(partial(evaluate, problem)) for problem in (ours, theirs)]
    return Row(f"Objective and gradient, {name}", times[0], "AMICI", times[1], 10, note)


def gradient_rows(files):
    rows = [gradient_row(name, file) for name, file in files.items()]
    ours, theirs = np.exp(np.mean(np.log([(row.ours, row.theirs) for row in rows]), axis=0))
    return [*rows, Row(f"Objective and gradient, geometric mean of {len(rows)}", ours, "AMICI", theirs, 10)]


def first_gradient(file, cache):
    environment = {**os.environ, "SBMLKIT_CACHE": cache}
    command = [sys.executable, "-c", FIRST_GRADIENT, file]
    return float(subprocess.run(command, env=environment, check=True, capture_output=True).stdout)


def start_up_rows(files):
    """The first use on a machine also compiles the integrator, which all models share."""
    cold, warm, first_name = {}, {}, next(iter(files))
    with tempfile.TemporaryDirectory() as cache:
        for name, file in files.items():
            cold[name], warm[name] = first_gradient(file, cache), first_gradient(file, cache)
    ever = cold.pop(first_name)
    theirs = {name: cold_start(file)["cpu"] for name, file in files.items()}
    worst, slowest = min(cold, key=lambda name: theirs[name] / cold[name]), max(files, key=warm.get)
    job, evaluate = "Files to first gradient", at_nominal_values(files[slowest])
    start = time.process_time()
    evaluate(amici_problem(files[slowest]))
    their_warm = time.process_time() - start
    return [
        Row(f"{job}, first use ever, {first_name}", ever, "AMICI", theirs[first_name], 3, "empty cache"),
        Row(
            f"{job}, new model, {worst}",
            cold[worst],
            "AMICI",
            theirs[worst],
            3,
            "the least ratio of the other 7",
        ),
        Row(
            f"{job}, warm cache, {slowest}",
            warm[slowest],
            "AMICI",
            their_warm,
            1,
            "our slowest; the aim is 1 s",
        ),
    ]


def profile_row(name, file):
    """All intervals around one optimum, by pyPESTO's profiles with its defaults."""
    ours = partial(sbmlkit.bounds, file, asymptotic=True, starts=0, seed=0, workers=1)
    found, problem = ours(), amici_problem(file)
    names = [problem.x_names[index] for index in problem.x_free_indices]
    problem.set_x_guesses(problem.get_full_vector(np.log10(found.parameters[names].to_numpy()))[None])
    optimizer, start = FidesOptimizer(verbose=logging.CRITICAL), time.process_time()
    result = minimize(problem, optimizer, n_starts=1, progress_bar=False)
    profiles = parameter_profile(problem, result, optimizer, progress_bar=False).profile_result.list[0]
    theirs, gaps = time.process_time() - start, []
    for parameter, index in zip(names, problem.x_free_indices, strict=True):
        path = profiles[index]
        ends = calculate_approximate_ci(path.x_path[index], path.ratio_path, chi2_quantile_to_ratio(0.95))
        own = found.table.loc[parameter, ["lower", "upper"]]
        gaps += [10**end / value - 1 for end, value in zip(ends, own, strict=True) if np.isfinite(value)]
    note = (
        f"{len(gaps)} closed ends differ by {np.median(np.abs(gaps)):.1%}, at most {np.abs(gaps).max():.1%}"
    )
    return Row(f"Profile intervals, {name}", cpu_seconds(ours), "pyPESTO on AMICI", theirs, 10, note)


def run():
    files = benchmark_problems(["benchmarks"])
    more = {name: benchmark_problems()[name] for name in (*COMPARED, "Beer")}
    for file in more.values():
        cold_start(file)
    rows = [*gradient_rows(more), *start_up_rows(files)]
    return [*rows, profile_row("Boehm", files["Boehm"]), *map(search_row, COMPARED)]


def synthetic_cascade(folder, states, conditions):
    """A chain of saturable steps with synthetic data: each state is measured at 10 times under each dose."""
    random, names = np.random.default_rng(0), [f"x{k}" for k in range(states)]
    steps = [
        f"{name}' = {before} * (1 - {name}) / (1.5 - {name}) - k_{name} * {name}; {name} = 0; k_{name} = 1"
        for before, name in zip(["dose", *names], names, strict=False)
    ]
    estimated = [f"k_{name}" for name in names] + ["sigma"]
    doses = [f"dose{k}" for k in range(conditions)]
    times = np.geomspace(0.3, 3 * states, 10)
    rows = pd.MultiIndex.from_product(
        [[f"y_{name}" for name in names], doses, times],
        names=["observableId", "simulationConditionId", "time"],
    )
    tables = {
        "parameters": pd.DataFrame(
            {"parameterId": estimated, "parameterScale": "log10", "lowerBound": 1e-3}
        ).assign(upperBound=10, nominalValue=random.uniform(0.2, 0.8, states + 1), estimate=1),
        "observables": pd.DataFrame(
            {"observableId": rows.unique(0), "observableFormula": names, "noiseFormula": "sigma"}
        ),
        "conditions": pd.DataFrame({"conditionId": doses, "dose": np.geomspace(0.1, 3, conditions)}),
        "measurements": rows.to_frame(index=False).assign(measurement=0.0),
    }
    model = "\n".join(["model cascade", "dose = 1", *steps, "end"])
    exact = sbmlkit.simulate(sbmlkit.make_problem(model, **tables), engine="auto")["simulation"]
    tables["measurements"]["measurement"] = exact + random.normal(0, 0.02, len(rows))
    for name, text in petab_files(sbmlkit.make_problem(model, **tables)).items():
        (folder / name).write_text(text)


def case(feature, states, conditions, **options):
    def prepare(folder):
        synthetic_cascade(folder, states, conditions)
        arguments = [part for name, value in options.items() for part in (f"--{name}", str(value))]
        return [feature, "problem.yaml", *arguments], f"sbmlkit.{feature}('problem.yaml', **{options})"

    size = f"{states} states, {states + 1} parameters, {conditions} conditions"
    return Case(feature, f"{size}, {10 * states * conditions:,} measurements", prepare)


def comparison(conditions):
    def prepare(folder):
        synthetic_cascade(folder, 8, conditions)
        problem = sbmlkit.load(folder / "problem.yaml")
        for name, own in {"a": problem, "b": problem.with_parameters({"k_x0": {"estimate": False}})}.items():
            sbmlkit.fit(own, starts=1, optimizer="lm", out=folder / name)
        return ["compare", "a", "b"], "sbmlkit.compare('a', 'b')"

    return Case("compare", f"2 fits of {80 * conditions:,} measurements", prepare)


# A usual size, then ten times the states and parameters, then ten times the conditions.
CASES = [
    case(feature, *size, **options)
    for feature, options in (("check", {}), ("fit", {"seed": 0}), ("bounds", {"starts": 4, "seed": 0}))
    for size in ((8, 4), (80, 4), (8, 40))
]
CASES += [
    Case(
        "fit",
        "cell-cycle",
        lambda _: (["fit", "cell-cycle", "--seed", "0"], "sbmlkit.fit('cell-cycle', seed=0)"),
    ),
    *map(comparison, (4, 40)),
]

if __name__ == "__main__":
    for row in run():
        print(row)
