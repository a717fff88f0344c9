"""The paper's joint model, in which the labels are sampled with everything else.

NUTS cannot alternate with discrete moves, so a chain alternates the label moves of `label_moves.py`
with Hamiltonian steps on the same whitened density that NUTS gets.
"""

from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.lipoprotein.method.clustering import Grouping, search
from sbmlkit.analyses.lipoprotein.method.density import (
    WhitenedModel,
    log_density,
    make_target,
    parameters_at,
    position_of,
    whitened_size,
)
from sbmlkit.analyses.lipoprotein.method.label_moves import Observations, exact_sweep
from sbmlkit.analyses.lipoprotein.method.model import Cells, LipidChain, Parameters, redraw_unobserved, stack
from sbmlkit.analyses.lipoprotein.method.whitening import linearise

_TARGET_ACCEPT = 0.8
_STEPS_PER_SWEEP = 3  # a sweep over the labels costs as much as several
_DIVERGENT_ENERGY = 1000.0


def joint_chain(
    cells: Cells, grouping: Grouping, draws: int, warmup: int, rng: np.random.Generator
) -> LipidChain:
    """Run one chain from its own search, so that agreement between chains is evidence."""
    start = search(cells, grouping, rng)
    members, state = grouping.members(cells, start.labels[-1]), start.parameters
    labels = members.labels
    reference, linear = state, linearise(cells, state)
    target = make_target(cells, labels, linear, reference)
    curvature = np.ones_like(position_of(state, target))
    scales = slice(whitened_size(target), None)
    step, curvature[scales] = 0.2, 400.0
    states, visited, divergences = [], [], 0
    for iteration in range(warmup + draws):
        state = state._replace(h=state.h.copy(), b=state.b.copy())
        gumbel, log_uniform = (
            rng.gumbel(size=(len(labels), grouping.clusters)),
            -rng.exponential(size=len(labels)),
        )
        exact_sweep(Observations.of(cells), linear, state, members, gumbel, log_uniform)

        target = make_target(cells, labels, linear, reference)
        observed = target.h_frame.observed.reshape(state.h.shape)
        position = position_of(redraw_unobserved(state, observed, rng, normal=True), target)
        for _ in range(_STEPS_PER_SWEEP):
            move = _hamiltonian_step(position, target, step / np.sqrt(curvature), rng)
            position = move.position
            if iteration < warmup:
                step *= np.exp((move.acceptance - _TARGET_ACCEPT) / np.sqrt(4 * iteration + 16))
                curvature[scales] += 0.02 * (1 + move.gradient[scales] ** 2 - curvature[scales])
            else:
                divergences += move.divergent
        state = redraw_unobserved(parameters_at(position, target), observed, rng)
        states.append(state)
        visited.append(labels.copy())
        if iteration < warmup and iteration % 25 == 24:
            recent = stack(states[iteration // 2 :])
            reference = Parameters(*(np.median(values, axis=0) for values in recent))
            linear = linearise(cells, reference)
    return LipidChain(stack(states[warmup:]), np.array(visited[warmup:]), divergences)


class _Move(NamedTuple):
    position: np.ndarray
    gradient: np.ndarray
    acceptance: float
    divergent: bool


def _hamiltonian_step(
    start: np.ndarray, target: WhitenedModel, step: np.ndarray, rng: np.random.Generator
) -> _Move:
    momentum = rng.standard_normal(len(start))
    density, first_gradient = log_density(start, target)
    energy = 0.5 * momentum @ momentum - density
    position, gradient = start, first_gradient
    step = step * rng.uniform(0.7, 1.1)
    for _ in range(rng.integers(3, 12)):
        momentum = momentum + 0.5 * step * gradient
        position = position + step * momentum
        density, gradient = log_density(position, target)
        momentum = momentum + 0.5 * step * gradient
        error = 0.5 * momentum @ momentum - density - energy
        if not error < _DIVERGENT_ENERGY:
            return _Move(start, first_gradient, 0.0, True)
    acceptance = float(np.exp(min(0.0, -error)))
    if rng.uniform() < acceptance:
        return _Move(position, gradient, acceptance, False)
    return _Move(start, first_gradient, acceptance, False)
