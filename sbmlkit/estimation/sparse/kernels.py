"""The loops over a compressed Jacobian. The first axis of each array is the parameter set's."""

import numpy as np

from sbmlkit.jit import lean_kernel


@lean_kernel
def add_chain_rule(
    partials: np.ndarray,  # set, row of the group, formula, variable and then given value
    outputs: np.ndarray,  # row of the group: the formulas of its observable and its noise
    rows: np.ndarray,
    probe_of_row: np.ndarray,
    variables: np.ndarray,  # positions among the watched
    tangents: np.ndarray,  # set, probe, watched variable, slot
    given: np.ndarray,  # row of the group, given value: its parameter among the differentiated, or -1
    slots: np.ndarray,
    sizes: np.ndarray,  # set, parameter: the length of its direction
    total: np.ndarray,  # observable or noise, set, row, slot
) -> None:
    """An infinite partial derivative does no harm to an input that does not move."""
    for k in range(partials.shape[0]):
        for own in range(len(rows)):
            row = rows[own]
            for part in range(2):
                formula = outputs[own, part]
                for i in range(len(variables)):
                    partial = partials[k, own, formula, i]
                    for slot in range(tangents.shape[3] if partial != 0 else 0):
                        tangent = tangents[k, probe_of_row[row], variables[i], slot]
                        total[part, k, row, slot] += partial * tangent if tangent != 0 else 0.0
                for i in range(given.shape[1]):
                    parameter, partial = given[own, i], partials[k, own, formula, len(variables) + i]
                    if parameter >= 0 and partial != 0:
                        total[part, k, row, slots[parameter]] += partial * sizes[k, parameter]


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
