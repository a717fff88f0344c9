"""Formulas and their tangents, for each parameter set and probe or row.

A routine finds time in the first register, and its inputs after it. It writes its values from `first_output`
on, and then their partial derivatives. An infinite one does no harm to an input that does not move.
"""

import numpy as np

from sbmlkit.jit import lean_kernel
from sbmlkit.jit.pointers import run


@lean_kernel
def at_probes(
    routine: int,
    registers: np.ndarray,
    first_output: int,
    sources: np.ndarray,  # of each input: its position among the variables and then the parameters
    partials: np.ndarray,  # of each: its formula, and its position among the watched and then the parameters
    times: np.ndarray,  # set, probe
    readings: np.ndarray,  # set, probe, variable
    parameters: np.ndarray,  # set, parameter
    tangents: np.ndarray,  # set, probe, watched variable, direction
    seeds: np.ndarray,  # set, parameter, direction
    values: np.ndarray,  # set, probe, formula
    pushed: np.ndarray,  # zeros: set, probe, formula, direction
) -> None:
    count, probes, formulas = values.shape
    variables, watched = readings.shape[2], tangents.shape[2]
    for k in range(count):
        for probe in range(probes):
            registers[0] = times[k, probe]
            for i in range(len(sources)):
                own = sources[i]
                registers[1 + i] = (
                    readings[k, probe, own] if own < variables else parameters[k, own - variables]
                )
            run(routine, registers.ctypes)
            for formula in range(formulas):
                values[k, probe, formula] = registers[first_output + formula]
            for i in range(len(partials)):
                formula, own, partial = partials[i, 0], partials[i, 1], registers[first_output + formulas + i]
                for slot in range(seeds.shape[2] if partial != 0 else 0):
                    moved = tangents[k, probe, own, slot] if own < watched else seeds[k, own - watched, slot]
                    pushed[k, probe, formula, slot] += partial * moved if moved != 0 else 0.0


@lean_kernel
def at_rows(
    routines: np.ndarray,
    registers: np.ndarray,
    first_output: int,
    rows: np.ndarray,  # of each: its routine, its probe, and the range of its inputs
    inputs: np.ndarray,  # of each: its position among the variables and then the given, and among the watched
    times: np.ndarray,  # of each row
    readings: np.ndarray,  # set, probe, variable
    given: np.ndarray,  # set: the parameters, then the numeric overrides
    tangents: np.ndarray,  # set, probe, watched variable, slot
    columns: np.ndarray,  # of each given value: its position among the differentiated, or -1, and its slot
    sizes: np.ndarray,  # set, differentiated parameter: the length of its direction
    values: np.ndarray,  # observable or noise, set, row
    pushed: np.ndarray,  # zeros: observable or noise, set, row, slot
    partials: np.ndarray,  # observable or noise, input: those of the last set, if there is room
) -> None:
    variables = readings.shape[2]
    for k in range(len(readings)):
        for row in range(len(rows)):
            probe, first, count = rows[row, 1], rows[row, 2], rows[row, 3] - rows[row, 2]
            registers[0] = times[row]
            for i in range(count):
                own = inputs[first + i, 0]
                registers[1 + i] = readings[k, probe, own] if own < variables else given[k, own - variables]
            run(routines[rows[row, 0]], registers.ctypes)
            for part in range(2):
                values[part, k, row] = registers[first_output + part]
                for i in range(count if partials.shape[1] else 0):
                    partials[part, first + i] = registers[first_output + 2 + part * count + i]
                for i in range(count if pushed.shape[3] else 0):
                    own, partial = inputs[first + i, 0], registers[first_output + 2 + part * count + i]
                    if own < variables:
                        for slot in range(tangents.shape[3] if partial != 0 else 0):
                            moved = tangents[k, probe, inputs[first + i, 1], slot]
                            pushed[part, k, row, slot] += partial * moved if moved != 0 else 0.0
                    elif columns[own - variables, 0] >= 0 and partial != 0:
                        column, slot = columns[own - variables, 0], columns[own - variables, 1]
                        pushed[part, k, row, slot] += partial * sizes[k, column]
