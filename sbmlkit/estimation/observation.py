"""Each measurement's observable and noise, from the model's variables and the row's overrides."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from sbmlkit.engines.taming import tamed
from sbmlkit.estimation.formulas import Routines
from sbmlkit.estimation.sparse.jacobian import Jacobian, Pattern
from sbmlkit.problem.expression import TIME, ZERO, Expr, gradients, substitute, symbol, symbols
from sbmlkit.problem.problem import Observable, Problem

_NO_TANGENTS, _NO_SIZES = np.zeros((0, 0, 0, 0)), np.zeros((0, 0))
_NO_COLUMNS, _NO_PARTIALS = np.zeros((0, 2), dtype=np.int64), np.zeros((2, 0))


@dataclass(frozen=True)
class Simulated:
    """For each measurement: the observable and its noise parameter, with their derivatives.

    That of many parameter sets has one more axis in front. A set's `failures` entry says why it could not be
    simulated, and is empty if it could. The values of a failed set are NaN.
    """

    simulation: np.ndarray
    sigma: np.ndarray
    simulation_jacobian: Jacobian
    sigma_jacobian: Jacobian
    failures: np.ndarray

    def __getitem__(self, parameter_set: int) -> "Simulated":
        return Simulated(
            self.simulation[parameter_set],
            self.sigma[parameter_set],
            self.simulation_jacobian[parameter_set],
            self.sigma_jacobian[parameter_set],
            self.failures[parameter_set, ...],
        )

    @property
    def simulation_sensitivities(self) -> np.ndarray:
        """As a dense array (..., row, parameter)."""
        return self.simulation_jacobian.dense

    @property
    def sigma_sensitivities(self) -> np.ndarray:
        return self.sigma_jacobian.dense

    def scaled(self, factors: np.ndarray) -> "Simulated":
        """With the derivatives by each parameter times its factor."""
        jacobians = self.simulation_jacobian.scaled(factors), self.sigma_jacobian.scaled(factors)
        return Simulated(self.simulation, self.sigma, *jacobians, self.failures)


class Observation:
    """`probe_of_row` says where among the model's readings each row of the measurement table is.

    Observables whose formulas differ only in their ids share a routine, so thousands of them cost few.

    Attributes
    ----------
    watched
        The positions of the variables that any row depends on, in ascending order.
    """

    def __init__(self, problem: Problem, probe_of_row: np.ndarray) -> None:
        table, index = problem.measurements, problem.model.index
        self._times = np.array(table["time"], dtype=float)
        self._variables, self._parameters = len(index), len(problem.parameters)
        # A row's inputs are variables, parameters, and the numbers that override placeholders.
        given: dict[str | float, int] = {name: len(index) + k for k, name in enumerate(problem.parameters)}
        self._forms: dict[tuple[Expr, ...], int] = {}  # the observable, its noise, and then their inputs
        names = table["observable"].tolist()
        described = {name: self._described(problem.observables[name]) for name in dict.fromkeys(names)}
        forms, sources = [], []
        for name, own, for_noise in zip(names, table["overrides"], table["noise_overrides"], strict=True):
            (form, inputs), overrides = described[name], (*own, *for_noise)
            forms.append(form)
            sources.append([
                given.setdefault(overrides[item], len(index) + len(given)) if isinstance(item, int)
                else index[item] if item in index
                else given[item]
                for item in inputs
            ])  # fmt: skip
        self._numbers = np.array(list(given)[self._parameters :], dtype=float)
        ends = np.cumsum([0, *map(len, sources)])
        self._rows = np.column_stack([forms, probe_of_row, ends[:-1], ends[1:]]).astype(np.int64)
        flat = np.fromiter(chain.from_iterable(sources), np.int64)
        self.watched = np.unique(flat[flat < self._variables])
        self._inputs = np.column_stack([flat, self.watched.searchsorted(flat)])
        self._probes = int(probe_of_row.max(initial=-1)) + 1

    def values(self, readings: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        """The observables and then the noise (2, set, row), from readings (set, probe, variable)."""
        return self._run(self._without_partials, readings, parameters)[0]

    def derivatives(
        self,
        readings: np.ndarray,
        tangents: np.ndarray,
        parameters: np.ndarray,
        by: np.ndarray,
        sizes: np.ndarray,
        pattern: Pattern,
    ) -> tuple[np.ndarray, np.ndarray]:
        """As `values`, and their tangents (2, set, row, slot) along the parameters `by` times their `sizes`.

        `tangents` (set, probe, watched variable, slot) need only have the slots that reach the model.
        """
        columns = np.full((self._parameters + len(self._numbers), 2), -1)
        columns[by, 0], columns[by, 1] = np.arange(len(by)), pattern.slots
        return self._run(self._with_partials, readings, parameters, tangents, columns, sizes, pattern.width)

    def pull_back(
        self, readings: np.ndarray, parameters: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For one set: the gradient of `(weights * values).sum()` by the readings and by the parameters."""
        partials, sources, rows = np.empty((2, len(self._inputs))), self._inputs[:, 0], self._row_of_input
        self._run(self._with_partials, readings[None], parameters[None], partials=partials)
        pulled = (np.where(weights[:, rows] == 0, 0, partials) * weights[:, rows]).sum(axis=0)
        is_read, by_readings = sources < self._variables, np.zeros(readings.shape)
        np.add.at(by_readings, (self._rows[rows[is_read], 1], sources[is_read]), pulled[is_read])
        by_source = np.bincount(sources, pulled, self._variables + self._parameters)
        return by_readings, by_source[self._variables :][: self._parameters]

    def parameters_of_rows(self) -> list[tuple[int, ...]]:
        """The positions of the parameters that each row's formulas and overrides name."""
        positions = (self._inputs[:, 0] - self._variables).tolist()
        return [
            tuple(own for own in positions[first:last] if 0 <= own < self._parameters)
            for first, last in self._rows[:, 2:].tolist()
        ]

    def _run(
        self,
        routines: Routines,
        readings: np.ndarray,
        parameters: np.ndarray,
        tangents: np.ndarray = _NO_TANGENTS,
        columns: np.ndarray = _NO_COLUMNS,
        sizes: np.ndarray = _NO_SIZES,
        width: int = 0,
        partials: np.ndarray = _NO_PARTIALS,
    ) -> tuple[np.ndarray, np.ndarray]:
        from sbmlkit.estimation.kernels.formulas import at_rows
        from sbmlkit.jit.pointers import writable

        count, rows = len(parameters), len(self._rows)
        if readings.shape != (count, self._probes, self._variables):
            raise ValueError("The readings do not fit the measurement table.")
        given = np.empty((count, self._parameters + len(self._numbers)))
        given[:, : self._parameters], given[:, self._parameters :] = parameters, self._numbers
        values, pushed = np.empty((2, count, rows)), np.zeros((2, count, rows, width))
        at_rows(
            *routines.for_runs(count * rows), self._rows, self._inputs, self._times, writable(readings),
            given, writable(tangents), columns, writable(sizes), values, pushed, partials,
        )  # fmt: skip
        return values, pushed

    def _described(self, observable: Observable) -> tuple[int, list[str | int]]:
        """The number of its form, and for each input an id or the position of a placeholder."""
        formulas = [observable.formula, observable.noise]
        names = [name for name in symbols(formulas) if name != TIME.name]
        slots = {name: symbol(f"<{k}>") for k, name in enumerate(names)}
        form = (*substitute(formulas, slots), *slots.values())
        placeholders = (*observable.placeholders, *observable.noise_placeholders)
        inputs = [placeholders.index(name) if name in placeholders else name for name in names]
        return self._forms.setdefault(form, len(self._forms)), inputs

    @cached_property
    def _row_of_input(self) -> np.ndarray:
        return np.repeat(np.arange(len(self._rows)), self._rows[:, 3] - self._rows[:, 2])

    @cached_property
    def _without_partials(self) -> Routines:
        return self._routines([tamed(form[:2]) for form in self._forms])

    @cached_property
    def _with_partials(self) -> Routines:
        bodies = []
        for form in self._forms:
            formulas, names = tamed(form[:2]), [slot.name for slot in form[2:]]
            partials = [own.get(name, ZERO) for own in gradients(formulas, set(names)) for name in names]
            bodies.append([*formulas, *partials])
        return self._routines(bodies)

    def _routines(self, bodies: list[list[Expr]]) -> Routines:
        return Routines([slot.name for slot in max(self._forms, key=len)[2:]], bodies)
