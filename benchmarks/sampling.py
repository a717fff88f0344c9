"""`sample` beside pyPESTO's adaptive Metropolis on AMICI, in effective samples of the slowest parameter.

python benchmarks/sampling.py [PROBLEM ...]
"""

import logging
import sys
import time

import numpy as np
from amici_models import amici_problem, benchmark_problems
from harness import Case, Row

import sbmlkit
from sbmlkit.estimation.sampler import ess, require_sampler, rhat

CHAINS = 2
METROPOLIS_SECONDS = 50.0  # for all chains of one problem
WARMUP_AND_DRAWS = {
    "Boehm": (400, 1000),
    "Blasi": (400, 1000),
    "Liu": (400, 1000),
    "Crauste": (300, 400),
}


def metropolis(file, start):
    """CPU seconds, and the draws after a warm-up of a fifth of each chain."""
    import pypesto.sample

    logging.disable(logging.INFO)  # printing would be timed
    problem = amici_problem(file)
    free = [(problem.x_names[k], problem.x_scales[k]) for k in problem.x_free_indices]
    scales = {"lin": float, "log": np.log, "log10": np.log10}
    x0 = np.clip([scales[scale](start[name]) for name, scale in free], problem.lb, problem.ub)

    def chains(count, steps):
        began, traces = time.process_time(), []
        for seed in range(count):
            np.random.seed(seed)  # noqa: NPY002
            sampler = pypesto.sample.AdaptiveMetropolisSampler({"show_progress": False})
            traces.append(pypesto.sample.sample(problem, steps, sampler, x0=x0).sample_result.trace_x[0])
        return time.process_time() - began, np.array(traces)[:, steps // 5 :]

    trial = 500
    return chains(CHAINS, int(METROPOLIS_SECONDS / CHAINS * trial / chains(1, trial)[0]))


def row(name):
    """Both start from the refitted nominal values. Metropolis' chains count alone, if that gives more."""
    require_sampler("This benchmark")
    file, (warmup, draws) = benchmark_problems()[name], WARMUP_AND_DRAWS[name]
    fit = sbmlkit.fit(file, starts=1, workers=1, seed=1)
    began = time.process_time()
    summary = sbmlkit.sample(fit, warmup=warmup, draws=draws, chains=CHAINS, workers=1, seed=1).summary
    ours = time.process_time() - began
    theirs, traces = metropolis(file, fit.parameters)
    size = max(ess(traces).min(), sum(ess(trace[None]) for trace in traces).min())
    note = (
        f"Warm-up included. Ours: ESS {summary['ess']:.0f}, R-hat {summary['rhat']:.2f} and "
        f"{summary['divergences']} divergences in {ours:.0f} s. Theirs: ESS {size:.0f} and R-hat "
        f"{rhat(traces).max():.2f} in {theirs:.0f} s, from {traces.shape[1]:,} draws a chain"
    )
    job, alternative = f"100 effective samples of {name}", "pyPESTO's adaptive Metropolis"
    return Row(job, 100 * ours / summary["ess"], alternative, 100 * theirs / size, 20, note)


def run():
    return [row(name) for name in WARMUP_AND_DRAWS]


def _case(draws):
    def prepare(folder):
        sbmlkit.fit(benchmark_problems()["Boehm"], starts=1, seed=1, out=folder / "fit")
        arguments = ["sample", "fit", "--draws", str(draws), "--chains", str(CHAINS)]
        return arguments, f"sbmlkit.sample('fit', draws={draws}, chains={CHAINS})"

    return Case("sample", f"Boehm, {CHAINS} chains of {draws:,} draws", prepare)


CASES = [_case(200), _case(2000)]

if __name__ == "__main__":
    for name in sys.argv[1:] or WARMUP_AND_DRAWS:
        print(found := row(name), f"Ratio {found.theirs / found.ours:.3g}", flush=True)
