"""How often, and how soon, the default search reaches the best known value from random starts.

`python benchmarks/fitting_search.py [--seeds 0,1] [--whole] [PROBLEM...]` needs SBMLKIT_REFERENCE_DATA. A run
is ended as soon as it has the value, unless `--whole` lets it end by its own rule. `--fides` gives the rows
of the comparison with multistart Fides on AMICI, which take a quarter of an hour.
"""

import argparse
import logging
import time
from contextlib import suppress
from unittest.mock import patch

import numpy as np
from amici_models import amici_problem, benchmark_problems
from harness import Row
from pypesto.optimize import FidesOptimizer, minimize

import sbmlkit
from sbmlkit.estimation.fitting.exploration import Exploration

# The cost of the refitted nominal values, except for the last three, where random starts did better.
BEST_KNOWN = {
    "Boehm": 138.222, "Brannmark": 141.825, "Crauste": 190.964, "Elowitz": -63.240, "Fujita": -53.231,
    "Sneyd": -319.792, "Weber": 296.202, "Liu": 723.357, "Borghans": -104.286,
    "Zheng": -292.96, "Blasi": -1090.56, "Schwen": 950.50,
}  # fmt: skip
# AMICI simulates Liu differently: it gives 918.7 at the published optimum.
COMPARED = [name for name in BEST_KNOWN if name != "Liu"]
WITHIN = 0.1
SEEDS = range(5)
FIDES_SECONDS = 20, 200  # it gets 25 times our time, within these limits


class _ReachedError(Exception):
    pass


def time_to_best(name, seed, *, whole=False):
    """CPU seconds until the value was reached, or None; those of the whole run; and its result, if any."""
    problem, goal = sbmlkit.load(benchmark_problems()[name]), BEST_KNOWN[name] + WITHIN
    remember, reached, result = Exploration._remember, [], None

    def watched(self, found):
        remember(self, found)
        if self._best < goal and self._racer.values(self._fine, self._optima[0].x[None])[0] < goal:
            reached.append(time.process_time() - start)
            if not whole:
                raise _ReachedError

    start = time.process_time()
    with patch.object(Exploration, "_remember", watched), suppress(_ReachedError):
        result = sbmlkit.fit(problem, nominal=False, seed=seed, workers=1)
    seconds = time.process_time() - start
    if result and result.summary["cost"] < goal:
        reached.append(seconds)
    return min(reached, default=None), seconds, result


def compile_model(name):
    """Neither side is timed for that."""
    problem = sbmlkit.to_pypesto(benchmark_problems()[name], search_scales=True)
    problem.objective((problem.lb + problem.ub) / 2, sensi_orders=(0, 1, 2))


def fides_multistart(name, seconds):
    """pyPESTO's starts and defaults, until it has as many hits as we have seeds or the time is up.

    Our objective scores its ends, as pyPESTO's priors have another constant.
    """
    file, costs = benchmark_problems()[name], []
    problem, ours = amici_problem(file), sbmlkit.to_pypesto(file, search_scales=True).objective
    np.random.seed(0)  # noqa: NPY002
    hits = spent = 0
    while spent < seconds and hits < len(SEEDS):
        start = time.process_time()
        found = minimize(problem, FidesOptimizer(verbose=logging.CRITICAL), n_starts=1, progress_bar=False)
        spent, end = spent + time.process_time() - start, found.optimize_result.x[0]
        costs.append(np.inf if end is None else ours(problem.get_reduced_vector(end)))
        hits += costs[-1] < BEST_KNOWN[name] + WITHIN
    return spent, hits, costs


def search_row(name):
    """Each side's time for one hit. If Fides has none, its time and the ratio are lower limits."""
    compile_model(name)
    runs = [time_to_best(name, seed) for seed in SEEDS]
    our_hits = sum(reached is not None for reached, _, _ in runs)
    ours = sum(reached or whole for reached, whole, _ in runs) / max(our_hits, 1)
    spent, hits, costs = fides_multistart(name, np.clip(25 * ours, *FIDES_SECONDS))
    note = f"{our_hits} of {len(runs)} seeds; Fides {hits} of {len(costs)} starts"
    note += "" if hits else f", at best {min(costs):.1f}, so the ratio is a lower limit"
    job = f"Random starts to the best known value, {name}"
    return Row(job, ours, "Fides on AMICI", spent / max(hits, 1), 20, note)


def describe_run(name, seed, whole):
    reached, seconds, result = time_to_best(name, seed, whole=whole)
    line = f"{name} seed {seed}: " + ("missed" if reached is None else f"reached after {reached:.2f} s")
    if result:
        summary = result.summary
        line += f"; ended after {seconds:.1f} s at {summary['cost']:.3f}, by "
        line += "agreement" if summary["confirmed"] else "the budget"
        line += f" ({summary['explorations_at_best']} of {summary['explorations']})"
    return line


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("problems", nargs="*", default=list(BEST_KNOWN))
    parser.add_argument("--seeds", default=",".join(map(str, SEEDS)))
    parser.add_argument("--whole", action="store_true")
    parser.add_argument("--fides", action="store_true")
    options = parser.parse_args()
    for name in options.problems:
        if options.fides:
            print(search_row(name), flush=True)
            continue
        compile_model(name)
        for seed in map(int, options.seeds.split(",")):
            print(describe_run(name, seed, options.whole), flush=True)
