"""The loops over a compressed Jacobian. The first axis of each array is the parameter set's."""

import numpy as np

from sbmlkit.jit import lean_kernel


@lean_kernel
def add_weighted_rows(
    values: np.ndarray,
    factors: np.ndarray,
    weights: np.ndarray,
    kind_of_row: np.ndarray,
    columns: np.ndarray,
    total: np.ndarray,
) -> None:
    for k in range(values.shape[0]):
        for row in range(values.shape[1]):
            for slot in range(values.shape[2] if weights[k, row] != 0 else 0):
                column = columns[kind_of_row[row], slot]
                if column >= 0:
                    total[k, column] += values[k, row, slot] * factors[k, column] * weights[k, row]


@lean_kernel
def add_outer_products(
    values: np.ndarray,
    factors: np.ndarray,
    weights: np.ndarray,
    kind_of_row: np.ndarray,
    columns: np.ndarray,
    rows_by_kind: np.ndarray,
    scratch: np.ndarray,  # zeros: the sum for one kind of row, then one weighted row
    total: np.ndarray,
) -> None:
    count, rows, width = values.shape
    for k in range(count):
        for position in range(rows):
            row = rows_by_kind[position]
            kind, weight = kind_of_row[row], weights[k, row]
            if weight != 0:
                for i in range(width):
                    column = columns[kind, i]
                    scratch[width, i] = values[k, row, i] * factors[k, column] * weight if column >= 0 else 0
                for i in range(width):
                    entry = scratch[width, i]
                    for j in range(width if entry != 0 else 0):
                        scratch[i, j] += entry * scratch[width, j]
            if position + 1 == rows or kind_of_row[rows_by_kind[position + 1]] != kind:
                for i in range(width):
                    for j in range(width):
                        if columns[kind, i] >= 0 and columns[kind, j] >= 0:
                            total[k, columns[kind, i], columns[kind, j]] += scratch[i, j]
                        scratch[i, j] = 0.0
