"""Rough sizes of the states, from which RoadRunner gets its absolute tolerances."""

from functools import lru_cache

import numpy as np

from sbmlkit.engines.program import Program
from sbmlkit.problem.model import Model

_WIDEST_RANGE = 1e-12  # an initial value this far below the largest is a stray, as in a saved steady state
_STAGES = 3  # of states that wait for each other to leave zero
_SMALLEST_RISE = 1e-15  # beside the smallest initial value


def smallest_scale(model: Model, values: np.ndarray) -> np.ndarray:
    """For each row of `values`."""
    largest, nominal = np.abs(values[:, : len(model.rates)]).max(axis=1, initial=0), _nominal_scale(model)
    return np.where(largest > 0, np.minimum(np.maximum(largest, 1e-6 * nominal), nominal), nominal)


def rising_sizes(model: Model) -> np.ndarray:
    """What each state that starts at zero gains in a unit of time, at first. Infinite for the others."""
    states, values = len(model.rates), model.initial_values[None].copy()
    rates, sizes = Program(model.rates, model.variables), np.full(states, np.inf)
    for _ in range(_STAGES):
        gains = np.abs(rates(values)[0])
        rising = np.flatnonzero((values[0, :states] == 0) & (gains > 0) & np.isfinite(gains))
        sizes[rising] = values[0, rising] = gains[rising]
    return np.maximum(sizes, _SMALLEST_RISE * _nominal_scale(model))


@lru_cache(maxsize=16)
def _nominal_scale(model: Model) -> float:
    """The smallest initial state or, if all are zero, initial rate. A model in mol/L may have 1e-15."""
    values = model.initial_values[None]
    for sizes in np.abs([values[0, : len(model.rates)], Program(model.rates, model.variables)(values)[0]]):
        if (sizes > 0).any():
            return float(np.clip(sizes[sizes > _WIDEST_RANGE * np.nanmax(sizes)].min(initial=1), 1e-24, 1))
    return 1.0
