"""`sample` beside pyPESTO's adaptive Metropolis on AMICI, in effective samples of the slowest parameter."""

import logging
import time

import numpy as np
from amici_models import amici_problem, benchmark_problems
from harness import Case, Row

import sbmlkit
from sbmlkit.estimation.sampler import ess, require_sampler

STEPS = {"Boehm": 30_000}  # of each of Metropolis' chains


def metropolis(file, start, steps, chains=2):
    """CPU seconds and the least effective sample size, after a warm-up of a fifth of each chain.

    Each chain is judged alone, so that it is not held against them that they may disagree.
    """
    import pypesto.sample

    logging.disable(logging.INFO)  # printing would be timed
    problem = amici_problem(file)
    began, traces = time.process_time(), []
    x0 = np.log10([start[problem.x_names[k]] for k in problem.x_free_indices])
    for seed in range(chains):
        np.random.seed(seed)  # noqa: NPY002
        sampler = pypesto.sample.AdaptiveMetropolisSampler({"show_progress": False})
        result = pypesto.sample.sample(problem, steps, sampler, x0=np.clip(x0, problem.lb, problem.ub))
        traces.append(result.sample_result.trace_x[0, steps // 5 :])
    return time.process_time() - began, sum(ess(trace[None]) for trace in traces).min()


def row(name):
    require_sampler("This benchmark")
    file = benchmark_problems()[name]
    fit = sbmlkit.fit(file, starts=1, workers=1, seed=1)
    began = time.process_time()
    summary = sbmlkit.sample(fit, draws=1000, chains=2, workers=1, seed=1).summary
    ours = time.process_time() - began
    theirs, size = metropolis(
        file, dict(zip(fit.problem.parameters, fit.problem.nominal, strict=True)), STEPS[name]
    )
    note = f"Warm-up included. ESS {summary['ess']:.0f} in {ours:.0f} s, and {size:.0f} in {theirs:.0f} s"
    job = f"100 effective samples of {name}"
    return Row(
        job, 100 * ours / summary["ess"], "pyPESTO's adaptive Metropolis", 100 * theirs / size, 20, note
    )


def run():
    return [row(name) for name in STEPS]


def _case(size, source, draws):
    def prepare(folder):
        sbmlkit.fit(source(), starts=1, seed=1, out=folder / "fit")
        return ["sample", "fit", "--draws", str(draws)], f"sbmlkit.sample('fit', draws={draws})"

    return Case("sample", size, prepare)


CASES = [
    _case("Boehm, 4 chains of 200 draws", lambda: benchmark_problems()["Boehm"], 200),
    _case("Boehm, 4 chains of 2,000 draws", lambda: benchmark_problems()["Boehm"], 2000),
]
