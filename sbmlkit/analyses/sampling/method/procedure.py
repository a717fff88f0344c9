"""From a fit's optima to chains that cover the posterior, or the reasons why they do not."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.sampling.method.chains import Chain, run_chains
from sbmlkit.analyses.sampling.method.density import Density
from sbmlkit.analyses.sampling.method.modes import Mode, find_modes
from sbmlkit.engines.protocol import Accuracy
from sbmlkit.estimation.optima import LEAST_WEIGHT
from sbmlkit.estimation.sampler import MIN_ESS, Effort, convergence_faults, ess, rhat
from sbmlkit.problem.problem import Problem
from sbmlkit.runs.runner import Runner

_TIGHTEST = 1e-10
_DENSITY_ERROR = 0.02  # in the log density, from the integrator
_CAREFUL_ACCEPT = 0.95
_HOPEFUL_ESS = MIN_ESS / 6  # with less, chains three times as long would not converge either


class Worst(NamedTuple):
    """Over all chains and parameters."""

    rhat: float
    ess: float
    divergences: int


@dataclass(frozen=True)
class Sampled:
    """`dropped` counts the modes that were found and carry almost none of the posterior."""

    chains: Sequence[Chain]
    modes: Sequence[Mode]
    dropped: int
    effort: Effort

    @cached_property
    def positions(self) -> np.ndarray:
        return np.array([chain.positions for chain in self.chains])

    @property
    def mode_numbers(self) -> np.ndarray:
        """Each chain's, from 1."""
        numbers = {chain: number for number, mode in enumerate(self.modes, start=1) for chain in mode.chains}
        return np.array([numbers[chain] for chain in range(len(self.chains))])

    def diagnostics(self, chains: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """Each parameter's R-hat and effective sample size. Both are of ranks, so scales do not matter."""
        draws = self.positions[list(chains)]
        halves = np.concatenate(np.split(draws[:, : draws.shape[1] // 2 * 2], 2, axis=1))
        return rhat(draws if len(draws) > 1 else halves), ess(draws)

    @cached_property
    def worst(self) -> Worst:
        rhats, sizes = self.diagnostics(range(len(self.chains)))
        divergences = sum(int(chain.diverging.sum()) for chain in self.chains)
        return Worst(float(rhats.max()), float(sizes.min()), divergences)

    @property
    def faults(self) -> list[str]:
        apart = [f"the chains stay in {len(self.modes)} separate modes"] * (len(self.modes) > 1)
        return apart or convergence_faults(*self.worst)


def accurate_density(problem: Problem, engine: str, tolerance: float, x: np.ndarray) -> Density:
    """At this tolerance, or at a tighter one if precise data feel the integrator's error at the best fit."""
    while True:
        density = Density(problem, engine, tolerance)
        if tolerance <= _TIGHTEST:
            return density
        objective = density.objective
        rough, fine = (
            own.many(x[None], derivatives=False).value[0]
            for own in (objective, objective.with_accuracy(Accuracy(_TIGHTEST)))
        )
        if not np.isfinite(fine) or abs(rough - fine) <= _DENSITY_ERROR:
            return density
        tolerance /= 10


def sample_posterior(
    density: Density, optima: Sequence[np.ndarray], effort: Effort, seed: int, runner: Runner
) -> Sampled:
    """Chains that end in a mode without weight are run again, from the starts of the others."""
    starts = {number: optima[number % len(optima)] for number in range(effort.chains)}
    chains = run_chains(density, starts, effort, seed, runner)
    modes = find_modes(chains)
    light = [mode for mode in modes if mode.weight < LEAST_WEIGHT]
    if wasted := [number for mode in light for number in mode.chains]:
        good = [number for number in starts if number not in wasted]
        again = {number: starts[good[k % len(good)]] for k, number in enumerate(wasted)}
        starts |= again
        for number, chain in zip(again, run_chains(density, again, effort, seed, runner), strict=True):
            chains[number] = chain
        modes = find_modes(chains)
    sampled = Sampled(chains, modes, len(light), effort)
    if effort.may_extend and (raised := _raised(sampled)):
        return replace(
            sample_posterior(density, list(starts.values()), raised, seed, runner), dropped=len(light)
        )
    return sampled


def _raised(sampled: Sampled) -> Effort | None:
    """The effort with which a second run may converge, if there is need and hope."""
    effort, worst = replace(sampled.effort, may_extend=False), sampled.worst
    if len(sampled.modes) > 1 or not sampled.faults or worst.ess < _HOPEFUL_ESS:
        return None
    if convergence_faults(worst.rhat, worst.ess, divergences=0):
        return effort.raised()
    return replace(effort, target_accept=_CAREFUL_ACCEPT) if effort.target_accept < _CAREFUL_ACCEPT else None
