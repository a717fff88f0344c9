"""What the integrator is told about a model, and the memory that it works in.

The history holds the last few steps as matrices with a row for each state: its value, a blend of its
sensitivities, then the sensitivities themselves. The blend stands in for them all in error control.
"""

from typing import NamedTuple

import numpy as np

from sbmlkit.engines.compiled.intrinsics import LANES
from sbmlkit.engines.compiled.sparse import Plan

MAX_ORDER = 5
SLOTS = MAX_ORDER + 2  # steps that are remembered
VALUE, BLEND, FIRST_DIRECTION = range(3)  # columns of the history


class System(NamedTuple):
    states: int
    rates: int  # addresses of machine code
    rates_and_jacobian: int
    by_constants: int
    jacobian_pattern: np.ndarray  # entry: row, column
    constants_pattern: np.ndarray  # entry: row, variable
    plan: Plan
    follows_time: bool  # do the rates change smoothly with time itself?


class Workspace(NamedTuple):
    point: np.ndarray  # all variables, with the states at their trial values
    rates: np.ndarray  # the rates, then the Jacobian's entries
    by_constants: np.ndarray
    factors: np.ndarray
    target: np.ndarray  # what the past contributes to the corrector equation
    correction: np.ndarray
    weights: np.ndarray  # reciprocal tolerances of the values, then of the blends
    differences: np.ndarray  # divided differences of the same, by order
    trial_differences: np.ndarray
    errors: np.ndarray
    error_block: np.ndarray  # state, lane: the errors of the value and of the blend at three orders
    fading: np.ndarray  # factors of the matrix that tells how errors fade
    times: np.ndarray  # of the remembered steps, latest first
    distances: np.ndarray
    coefficients: np.ndarray
    slots: np.ndarray  # where each remembered step starts in the history, latest first
    history: np.ndarray
    directions: np.ndarray  # those along which this member moves at all
    blend: np.ndarray  # their weights in the blend
    forcing_places: np.ndarray  # term: entry of by_constants, place in a step of the history
    forcing_weights: np.ndarray


def new_workspace(system: System, variables: int, directions: int) -> Workspace:
    states, terms = system.states, len(system.constants_pattern)
    width = -(-(FIRST_DIRECTION + directions) // LANES) * LANES
    spare = np.empty((SLOTS + 1) * states * width + LANES)
    aligned = spare[-spare.ctypes.data % (8 * LANES) // 8 :]  # so that no vector straddles two cache lines
    return Workspace(
        point=np.empty(variables),
        rates=np.empty(states + len(system.jacobian_pattern)),
        by_constants=np.empty(terms),
        factors=np.empty(system.plan.size),
        target=np.empty(states),
        correction=np.empty(states),
        weights=np.zeros(2 * states),
        differences=np.empty((SLOTS, 2 * states)),
        trial_differences=np.zeros((SLOTS, 2 * states)),
        errors=np.empty(3),
        error_block=np.zeros(states * LANES),
        fading=np.empty(system.plan.size),
        times=np.empty(SLOTS),
        distances=np.empty(SLOTS),
        coefficients=np.empty(SLOTS),
        slots=np.empty(SLOTS, dtype=np.int64),
        history=aligned,
        directions=np.empty(directions, dtype=np.uint32),
        blend=(1 - np.arange(directions) % 2 * 2) * (1 - np.arange(directions) * 0.618 % 1 / 2),
        forcing_places=np.empty((terms * (directions + 1), 2), dtype=np.uint32),
        forcing_weights=np.empty(terms * (directions + 1)),
    )
