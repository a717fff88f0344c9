"""Running the chains, each from one of the fit's distinct optima."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from sbmlkit.analyses.sampling.method.density import Density, whiten
from sbmlkit.estimation.sampler import Effort, nuts
from sbmlkit.runs.outcomes import as_arrays, from_arrays
from sbmlkit.runs.runner import Arrays, Runner, member_generator

_STREAM = 7  # apart from the random numbers of the search for optima
_START_WITHIN = 10.0  # in log density below the peak, and one more for each parameter


@dataclass(frozen=True)
class Chain:
    positions: np.ndarray  # draw, parameter, without bounds
    log_density: np.ndarray
    diverging: np.ndarray
    evaluations: int
    failures: int  # of those, where the model could not be simulated
    failure: str


def run_chains(
    density: Density, starts: Mapping[int, np.ndarray], effort: Effort, seed: int, runner: Runner
) -> list[Chain]:
    """`starts` has an optimum for each chain's number. A chain depends on those and the seed alone."""
    tasks = {f"{number} from {zlib.crc32(x.tobytes())}": (number, x) for number, x in starts.items()}
    label = f"Chains of {effort.draws} draws at acceptance {effort.target_accept:g}"
    results = runner.map(partial(_run, density, effort, seed), tasks, label=label)
    return [from_arrays(Chain, arrays) for arrays in results]


def _run(density: Density, effort: Effort, seed: int, task: tuple[int, np.ndarray]) -> Arrays:
    number, optimum = task
    rng, target = member_generator(seed, number, _STREAM), whiten(density, optimum)
    # Chains that start apart let R-hat see whether they meet.
    start, peak = rng.standard_normal(len(optimum)), target(np.zeros(len(optimum)))[0]
    while not target(start)[0] >= peak - _START_WITHIN - len(start):
        start /= 2
    density.evaluations = density.failures = 0
    # The curvature at the peak says little about a ridge that bends, or a plateau beside it.
    draws = nuts(target, start, effort, rng, correlated=True)
    positions = target.centre + draws.positions @ target.root.T
    counts = density.evaluations, density.failures, density.failure
    return as_arrays(Chain(positions, draws.log_density, draws.diverging, *counts))
