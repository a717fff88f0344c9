"""How often, and how soon, the default search reaches the best known value from random starts.

`python benchmarks/fitting_search.py [--seeds 0,1] [--whole] [PROBLEM...]` needs SBMLKIT_REFERENCE_DATA. A run
is ended as soon as it has the value, unless `--whole` lets it end by its own rule.
"""

import argparse
import time
from contextlib import suppress
from unittest.mock import patch

import pypesto.optimize  # noqa: F401  (imports are not timed)
from amici_models import benchmark_problems

import sbmlkit
from sbmlkit.estimation.fitting.exploration import Exploration

# The cost of the refitted nominal values, except for the last three, where random starts did better.
BEST_KNOWN = {
    "Boehm": 138.222, "Brannmark": 141.825, "Crauste": 190.964, "Elowitz": -63.240, "Fujita": -53.231,
    "Sneyd": -319.792, "Weber": 296.202, "Liu": 723.357, "Borghans": -104.286,
    "Zheng": -292.96, "Blasi": -1090.56, "Schwen": 950.50,
}  # fmt: skip
WITHIN = 0.1


class _ReachedError(Exception):
    pass


def time_to_best(name, seed, *, whole=False):
    """CPU seconds until the value was reached, or None; those of the whole run; and its result, if any."""
    problem, remember, reached, result = (
        sbmlkit.load(benchmark_problems()[name]),
        Exploration._remember,
        [],
        None,
    )

    goal = BEST_KNOWN[name] + WITHIN

    def watched(self, found):
        remember(self, found)
        if (
            self._best < goal
            and self._fine.many(self._coordinates.to_outer(self._optima[0].x[None]))[0] < goal
        ):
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("problems", nargs="*", default=list(BEST_KNOWN))
    parser.add_argument("--seeds", default="0,1,2,3,4")
    parser.add_argument("--whole", action="store_true")
    options = parser.parse_args()
    for name in options.problems:
        for seed in map(int, options.seeds.split(",")):
            reached, seconds, result = time_to_best(name, seed, whole=options.whole)
            line = f"{name} seed {seed}: " + (
                "missed" if reached is None else f"reached after {reached:.2f} s"
            )
            if result:
                summary = result.summary
                line += f"; ended after {seconds:.1f} s at {summary['cost']:.3f}, by "
                line += "agreement" if summary["confirmed"] else "the budget"
                line += f" ({summary['explorations_at_best']} of {summary['explorations']})"
            print(line, flush=True)
