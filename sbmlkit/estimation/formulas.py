"""Formulas on a model's variables and a problem's parameters, with their tangents."""

from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from sbmlkit.engines.protocol import Batch
from sbmlkit.engines.taming import tamed
from sbmlkit.problem.expression import TIME, Expr, gradients, symbols
from sbmlkit.problem.problem import Problem

_RUNS_BEFORE_COMPILING = 100_000  # of each routine. Copying its inputs takes as long as interpreting it.


class Routines:
    """Each list of expressions as a routine, in the form that the kernels run."""

    def __init__(self, inputs: Sequence[str], bodies: Sequence[Sequence[Expr]]) -> None:
        from sbmlkit.engines.compiled.routines import Assembler

        assembler = self._assembler = Assembler()
        assembler.reserve(1 + len(inputs), [TIME.name, *inputs])
        self._first_output = assembler.reserve(max(map(len, bodies)))
        self._routines = [assembler.write(body, count(self._first_output)) for body in bodies]
        self._addresses = np.array([routine.address for routine in self._routines])
        self._registers, self._runs = assembler.new_registers(), 0

    def for_runs(self, runs: int) -> tuple[np.ndarray, np.ndarray, int]:
        """The routines' addresses, registers of the caller's own, and the first that holds an output."""
        self._runs += runs
        if self._assembler.library is None and self._runs > _RUNS_BEFORE_COMPILING * len(self._routines):
            self._assembler.compile(self._routines)
        return self._addresses, self._registers.copy(), self._first_output


class Formulas:
    """Formulas on a model's variables and on the parameters that only the parameter table has.

    Those `before_start` are on the table's parameters alone, and take readings without any variable.

    Attributes
    ----------
    used
        The positions of the variables that the formulas depend on, in ascending order.
    """

    def __init__(self, problem: Problem, formulas: Sequence[Expr], before_start: bool = False) -> None:
        variables = () if before_start else problem.model.variables
        self._formulas, self._sizes = tamed(formulas), (len(variables), len(problem.parameters))
        places = {name: len(variables) + k for k, name in enumerate(problem.parameters)}
        places |= {name: k for k, name in enumerate(variables)}
        self._inputs = sorted({*symbols(formulas)} - {TIME.name}, key=places.__getitem__)
        self._sources = np.array([places[name] for name in self._inputs], dtype=np.int64)
        self.used = self._sources[self._sources < len(variables)]

    def __getstate__(self) -> dict[str, Any]:
        """Without the routines, which hold addresses in this process."""
        return {name: value for name, value in vars(self).items() if not name.endswith("_partials")}

    def __call__(self, values: np.ndarray, parameters: np.ndarray, time: np.ndarray | float) -> np.ndarray:
        """By member and formula, from each member's variables and parameters."""
        return self.along(values[:, None], parameters, np.reshape(time, (-1, 1)))[0][:, 0]

    def push(
        self, batch: Batch, parameters: np.ndarray, seeds: np.ndarray, time: np.ndarray | float
    ) -> tuple[np.ndarray, np.ndarray]:
        """As a call, and the tangents (member, formula, direction)."""
        moved, times = batch.tangents.take(self.used, axis=1)[:, None], np.reshape(time, (-1, 1))
        values, tangents = self.along(batch.values[:, None], parameters, times, moved, seeds)
        return values[:, 0], tangents[:, 0]

    def along(
        self,
        readings: np.ndarray,
        parameters: np.ndarray,
        times: np.ndarray | float,
        tangents: np.ndarray | None = None,
        seeds: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The values (set, probe, formula), and their tangents with a last axis for the directions.

        `readings` are by set, probe and variable. `tangents` (set, probe, variable, direction) are those of
        the `used` ones, and `seeds` (set, parameter, direction) those of the parameters.
        """
        from sbmlkit.estimation.kernels.formulas import at_probes
        from sbmlkit.jit.pointers import writable

        sets, probes, variables = readings.shape
        seeds = np.zeros((*parameters.shape, 0)) if seeds is None else seeds
        shape = sets, probes, len(self.used), seeds.shape[2]
        tangents = np.zeros(shape) if tangents is None else tangents
        if not (
            (variables, parameters.shape[1]) == self._sizes
            and tangents.shape == shape
            and seeds.shape[:2] == parameters.shape == (sets, self._sizes[1])
        ):
            raise ValueError("The sizes of the readings, parameters and tangents do not fit the formulas.")
        routines, partials = self._with_partials if shape[3] else self._without_partials
        (routine,), registers, first_output = routines.for_runs(sets * probes)
        moments, values = np.empty((sets, probes)), np.empty((sets, probes, len(self._formulas)))
        moments[:], pushed = times, np.zeros((*values.shape, shape[3]))
        at_probes(
            routine, registers, first_output, self._sources, partials, moments,
            writable(readings), writable(parameters), writable(tangents), writable(seeds),
            values, pushed,
        )  # fmt: skip
        return values, pushed

    @cached_property
    def _without_partials(self) -> tuple[Routines, np.ndarray]:
        return Routines(self._inputs, [self._formulas]), np.zeros((0, 2), dtype=np.int64)

    @cached_property
    def _with_partials(self) -> tuple[Routines, np.ndarray]:
        parameters = self._sources[len(self.used) :] - self._sizes[0]
        places = dict(zip(self._inputs, [*range(len(self.used)), *len(self.used) + parameters], strict=True))
        partials = {
            (formula, places[name]): partial
            for formula, own in enumerate(gradients(self._formulas, places))
            for name, partial in own.items()
        }
        routines = Routines(self._inputs, [[*self._formulas, *partials.values()]])
        return routines, np.array(list(partials), dtype=np.int64).reshape(-1, 2)
