"""Are intervals and verdicts right? The figures of docs/fitting.md, partly on synthetic data."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from amici_models import amici_problem, benchmark_problems

import sbmlkit
from sbmlkit.estimation.fitting.closed_form import Reduced
from sbmlkit.estimation.fitting.descent import fides_optimizer
from sbmlkit.estimation.fitting.goodness import goodness_of_fit
from sbmlkit.estimation.fitting.multistart import LocalSearch
from sbmlkit.estimation.fitting.search import search_objective

DATA_SETS = 200
CHAIN = "model chain\n A -> B; k1 * A\n B -> ; k2 * B\n A = 1; B = 0; k1 = 1; k2 = 1\nend"


def against_pypesto(file, problem):
    """Move each parameter to each closed end in steps, while pyPESTO fits the rest of its `problem`.

    The rise should be 3.84. Less would show an interval to be too narrow.
    """
    result = sbmlkit.bounds(file, asymptotic=True, starts=0, seed=0, workers=1)
    names = [problem.x_names[index] for index in problem.x_free_indices]
    best, rises = pd.Series(np.log10(result.parameters[names])), []
    for name in names:
        index = problem.x_names.index(name)
        for end in filter(np.isfinite, result.table.loc[name, ["lower", "upper"]]):
            x = best.drop(name).to_numpy()
            for held in np.linspace(best[name], np.log10(end), 5)[1:]:
                problem.fix_parameters([index], [held])
                found = fides_optimizer(1e-5, 200).minimize(problem, x, "0")
                x = problem.get_reduced_vector(found.x)
            problem.unfix_parameters([index])
            rises.append(2 * (found.fval + result.llh))
    print(f"{file.stem}: {result.summary['unfinished_ends']} unfinished ends. The closed ones rise by")
    print(np.sort(rises).round(3))


def chain_problem(times, values, noise="sigma"):
    """B is measured through a scale. The rates could be swapped, so the bounds say which is the faster."""
    rows = [("k1", 0.45, 100, 5), ("k2", 1e-3, 0.45, 0.05), ("scale", 1e-2, 100, 1)]
    rows += [("sigma", 1e-3, 10, 1)] * (noise == "sigma")
    parameters = pd.DataFrame(rows, columns=["parameterId", "lowerBound", "upperBound", "nominalValue"])
    return sbmlkit.make_problem(
        CHAIN,
        parameters=parameters.assign(parameterScale="log10", estimate=1),
        observables=pd.DataFrame(
            {"observableId": ["y"], "observableFormula": "scale * B", "noiseFormula": noise}
        ),
        conditions=pd.DataFrame({"conditionId": ["c"]}),
        measurements=pd.DataFrame({"time": times, "measurement": values}).assign(
            observableId="y", simulationConditionId="c"
        ),
    )


def b_at(time):
    return (np.exp(-0.2 * time) - np.exp(-time)) / 0.8


def coverage(noise):
    """Of 12 points with noise of unknown size. An open end holds the truth."""
    times, random = np.linspace(0.5, 12, 12), np.random.default_rng(0)
    truth = pd.Series({"k1": 1.0, "k2": 0.2, "scale": 3.0, "B@c@20": b_at(20)})
    held = {"standard errors": [], "bounds": [], "bounds --asymptotic": []}
    for _ in range(DATA_SETS):
        problem = chain_problem(times, 3 * b_at(times) + random.normal(0, noise, len(times)))
        fitted = sbmlkit.fit(problem, starts=1, optimizer="lm", workers=1)
        determined = fitted.estimates.query("status == 'determined'").drop("sigma", errors="ignore")
        bounded = partial(
            sbmlkit.bounds, fitted, parameters=["k1", "k2"], predictions=[("B", "c", 20)], workers=1
        )
        tables = determined, bounded().table, bounded(asymptotic=True).table
        for rows, table in zip(held.values(), tables, strict=True):
            rows.append(truth[table.index].between(table["lower"], table["upper"]).astype(float))
    print(f"Noise {noise}: the share of 95% intervals that hold the truth, and their number")
    for method, rows in held.items():
        print(method, pd.DataFrame(rows).agg(["mean", "count"]).round(3), sep="\n", flush=True)


def verdicts():
    """How often `fits_data` is false, and null. A misfit is a smooth wave that the model cannot follow."""
    truths = {
        "right": lambda times, random: random.normal(0, 0.1, len(times)),
        "heavy tails": lambda times, random: 0.1 * random.standard_t(4, len(times)) / np.sqrt(2),
        "proportional noise": lambda times, random: random.normal(0, 0.24 * b_at(times)),
        "wave of 1 SD": lambda times, random: random.normal(0.14 * np.sin(times), 0.1),
        "wave of 3 SD": lambda times, random: random.normal(0.42 * np.sin(times), 0.1),
    }
    designs = [(8, 1, "sigma"), (16, 1, "sigma"), (24, 1, "sigma"), (8, 3, "sigma"), (8, 1, 0.1), (8, 3, 0.1)]
    for points, replicates, noise in designs:
        times, shares = np.linspace(0.5, 12, points).repeat(replicates), {}
        problem, random = chain_problem(times, 0.0, noise), np.random.default_rng(0)
        for name, errors in truths.items():
            found = [verdict(problem, 3 * b_at(times) + errors(times, random)) for _ in range(DATA_SETS)]
            shares[name] = f"{found.count(False) / DATA_SETS:.1%} / {found.count(None) / DATA_SETS:.0%}"
        print(f"{points} times, {replicates} each, noise {noise}: {shares}", flush=True)


def verdict(problem, values):
    """That of `fit`, without the rest of its result."""
    objective = search_objective(
        replace(problem, measurements=problem.measurements.assign(value=values)), "auto", 1e-6
    )
    start = objective.space.to_scale(np.array([1, 0.2, 3, 0.1][: len(objective.space)]))
    x = LocalSearch(Reduced(objective), 0, "lm")((0, start))["x"]
    return goodness_of_fit(objective, x, objective(x).score)["fits_data"]


if __name__ == "__main__":
    files = benchmark_problems()
    against_pypesto(files["Boehm"], amici_problem(files["Boehm"]))
    for noise in (0.1, 0.3):
        coverage(noise)
    verdicts()
