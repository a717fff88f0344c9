"""Sparse LDU factorisation of I - gamma J, planned once for each model.

There is no pivoting: the matrix nears the identity as the step shrinks, which the integrator does by itself
when a solve is poor.
"""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sbmlkit.engines.compiled.intrinsics import LANES, add_lanes, set_lanes
from sbmlkit.errors import InputError
from sbmlkit.jit import lean_inner_kernel

MAX_OPERATIONS = 3_000_000
_INVERT, _SCALE, _UPDATE = range(3)


class Plan(NamedTuple):
    """The Jacobian's own entries come first in a factorisation, then those that fill in."""

    size: int
    diagonal: np.ndarray  # the entry of each row's diagonal
    operations: np.ndarray  # kind, target entry, and two operand entries
    substitutions: np.ndarray  # target row, source row, entry; a diagonal entry scales its row


def plan_factorisation(size: int, pattern: Sequence[tuple[int, int]]) -> Plan:
    """Eliminate in the order that fills in least (Markowitz's rule)."""
    entry = {
        position: k for k, position in enumerate(dict.fromkeys([*pattern, *((i, i) for i in range(size))]))
    }
    right, below = [set[int]() for _ in range(size)], [set[int]() for _ in range(size)]
    for row, column in pattern:
        if row != column:
            right[row].add(column)
            below[column].add(row)
    queue = sorted((len(right[i]) * len(below[i]), i) for i in range(size))
    operations, forward, backward, eliminated = [], [], [], set[int]()
    while queue:
        cost, pivot = heapq.heappop(queue)
        if pivot in eliminated or cost != len(right[pivot]) * len(below[pivot]):
            continue
        eliminated.add(pivot)
        rows, columns, inverse = sorted(below[pivot]), sorted(right[pivot]), entry[pivot, pivot]
        operations.append((_INVERT, inverse, 0, 0))
        for row in rows:
            operations.append((_SCALE, entry[row, pivot], inverse, 0))
            operations += [
                (
                    _UPDATE,
                    entry.setdefault((row, column), len(entry)),
                    entry[row, pivot],
                    entry[pivot, column],
                )
                for column in columns
            ]
            right[row] = (right[row] | right[pivot]) - {row, pivot}
        for column in columns:
            below[column] = (below[column] | below[pivot]) - {column, pivot}
        forward += [(row, pivot, entry[row, pivot]) for row in rows]
        backward += [(pivot, pivot, inverse), *((pivot, column, entry[pivot, column]) for column in columns)]
        for neighbour in {*rows, *columns}:
            heapq.heappush(queue, (len(right[neighbour]) * len(below[neighbour]), neighbour))
        if len(operations) > MAX_OPERATIONS:
            raise InputError("its Jacobian is too large and dense.")
    return Plan(
        len(entry),
        np.array([entry[i, i] for i in range(size)], dtype=np.uint32),
        np.array(operations, dtype=np.uint32).reshape(-1, 4),
        np.array(forward + backward[::-1], dtype=np.uint32).reshape(-1, 3),
    )


@lean_inner_kernel
def factorise(
    plan: Plan, jacobian: np.ndarray, first: int, count: int, gamma: float, factors: np.ndarray
) -> None:
    """The Jacobian's entries are jacobian[first : first + count]."""
    for k in range(plan.size):
        factors[k] = -gamma * jacobian[np.uint64(first + k)] if k < count else 0.0
    for i in range(len(plan.diagonal)):
        factors[plan.diagonal[i]] += 1.0
    operations = plan.operations
    for k in range(len(operations)):
        kind, target = operations[k, 0], operations[k, 1]
        if kind == _UPDATE:
            factors[target] -= factors[operations[k, 2]] * factors[operations[k, 3]]
        elif kind == _SCALE:
            factors[target] *= factors[operations[k, 2]]
        else:
            factors[target] = 1 / factors[target]


@lean_inner_kernel
def solve(plan: Plan, factors: np.ndarray, vector: np.ndarray) -> None:
    steps = plan.substitutions
    for k in range(len(steps)):
        row, source, factor = steps[k, 0], steps[k, 1], factors[steps[k, 2]]
        vector[row] = factor * vector[row] if row == source else vector[row] - factor * vector[source]


@lean_inner_kernel
def solve_rows(plan: Plan, factors: np.ndarray, array: np.ndarray, first: int, width: int) -> None:
    """Solve for every column of the matrix that starts at array[first], in rows of `width`."""
    steps = plan.substitutions
    for k in range(len(steps)):
        row, source, factor = first + width * steps[k, 0], first + width * steps[k, 1], factors[steps[k, 2]]
        if row == source:
            for lane in range(0, width, LANES):
                set_lanes(array, row + lane, factor, row + lane)
        else:
            for lane in range(0, width, LANES):
                add_lanes(array, row + lane, -factor, source + lane)
