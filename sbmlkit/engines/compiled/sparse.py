"""Sparse LDU factorisation of I - gamma J, planned once for each model.

There is no pivoting: the matrix nears the identity as the step shrinks, which the integrator does by itself
when a solve is poor.
"""

import heapq
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sbmlkit.errors import InputError
from sbmlkit.jit import lean_inner_kernel
from sbmlkit.jit.lanes import LANES, in_lanes
from sbmlkit.jit.pointers import Floats, Integers, offset

MAX_OPERATIONS = 3_000_000
INVERT, SCALE, UPDATE = range(3)


class Plan(NamedTuple):
    """The Jacobian's own entries come first in a factorisation, then those that fill in."""

    rows: int
    size: int  # entries
    diagonal: Integers  # the entry of each row's diagonal
    operation_count: int
    operations: Integers  # kind, target entry, and two operand entries
    forward_count: int
    forward: Integers  # substitutions: target row, source row, entry
    backward_count: int
    backward: Integers


def plan_factorisation(size: int, pattern: Sequence[tuple[int, int]]) -> Plan:
    """Eliminate in the order that fills in least (Markowitz's rule).

    Among equals, take the pivot that waits for the fewest others, so that the processor can overlap them.
    """
    entry = {
        position: k for k, position in enumerate(dict.fromkeys([*pattern, *((i, i) for i in range(size))]))
    }
    right, below = [set[int]() for _ in range(size)], [set[int]() for _ in range(size)]
    for row, column in pattern:
        if row != column:
            right[row].add(column)
            below[column].add(row)
    queue = sorted((len(right[i]) * len(below[i]), 0, i) for i in range(size))
    depth = [0] * size
    operations, forward, backward, eliminated = [], [], [], set[int]()
    while queue:
        cost, waits, pivot = heapq.heappop(queue)
        if pivot in eliminated or (cost, waits) != (len(right[pivot]) * len(below[pivot]), depth[pivot]):
            continue
        eliminated.add(pivot)
        rows, columns, inverse = sorted(below[pivot]), sorted(right[pivot]), entry[pivot, pivot]
        operations.append((INVERT, inverse, 0, 0))
        for row in rows:
            operations.append((SCALE, entry[row, pivot], inverse, 0))
            operations += [
                (
                    UPDATE,
                    entry.setdefault((row, column), len(entry)),
                    entry[row, pivot],
                    entry[pivot, column],
                )
                for column in columns
            ]
            right[row] = (right[row] | right[pivot]) - {row, pivot}
        for column in columns:
            operations.append((SCALE, entry[pivot, column], inverse, 0))
            below[column] = (below[column] | below[pivot]) - {column, pivot}
        forward += [(row, pivot, entry[row, pivot]) for row in rows]
        backward += [(pivot, column, entry[pivot, column]) for column in columns]
        for neighbour in {*rows, *columns}:
            depth[neighbour] = max(depth[neighbour], waits + 1)
            cost = len(right[neighbour]) * len(below[neighbour])
            heapq.heappush(queue, (cost, depth[neighbour], neighbour))
        if len(operations) > MAX_OPERATIONS:
            raise InputError("its Jacobian is too large and dense.")
    return Plan(
        size,
        len(entry),
        np.array([entry[i, i] for i in range(size)], dtype=np.int64),
        len(operations),
        np.array(operations, dtype=np.int64),
        len(forward),
        np.array(forward, dtype=np.int64),
        len(backward),
        np.array(backward[::-1], dtype=np.int64),
    )


@lean_inner_kernel
def factorise(plan: Plan, jacobian: Floats, gamma: float, factors: Floats) -> None:
    """`jacobian` has zeros for the entries that fill in."""
    for block in range((plan.size + LANES - 1) // LANES):
        in_lanes(factors)[block] = -gamma * in_lanes(jacobian)[block]
    for i in range(plan.rows):
        factors[plan.diagonal[i]] += 1.0
    for k in range(plan.operation_count):
        operation = offset(plan.operations, 4 * k)
        kind, target = operation[0], operation[1]
        if kind == UPDATE:
            factors[target] -= factors[operation[2]] * factors[operation[3]]
        elif kind == SCALE:
            factors[target] *= factors[operation[2]]
        else:
            factors[target] = 1 / factors[target]


@lean_inner_kernel
def solve(plan: Plan, factors: Floats, matrix: Any, width: int) -> None:
    """Solve in place for each of `width` columns, which may be of numbers or of lanes."""
    _substitute(plan.forward, plan.forward_count, factors, matrix, width)
    for row in range(plan.rows):
        inverse = factors[plan.diagonal[row]]
        for column in range(width):
            matrix[row * width + column] *= inverse
    _substitute(plan.backward, plan.backward_count, factors, matrix, width)


@lean_inner_kernel
def _substitute(steps: Integers, count: int, factors: Floats, matrix: Any, width: int) -> None:
    for k in range(count):
        step = offset(steps, 3 * k)
        row, source, factor = (
            offset(matrix, width * step[0]),
            offset(matrix, width * step[1]),
            factors[step[2]],
        )
        for column in range(width):
            row[column] -= factor * source[column]
