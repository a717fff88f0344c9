"""Each measurement's observable and noise, from the model's variables and the row's overrides."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sbmlkit.engines.program import Program
from sbmlkit.estimation.sparse.jacobian import Jacobian, Pattern
from sbmlkit.problem.expression import Expr, substitute, symbol, symbols
from sbmlkit.problem.problem import Problem

_GROUP_SIZE = 500  # rows times formulas. Below this, NumPy's overhead costs more than unneeded results.
_MOST_COMPILED = 12  # groups. With more, compiling takes longer than a search gains.


@dataclass(frozen=True)
class Prediction:
    """For each measurement: the observable and its noise parameter, with their derivatives.

    That of many parameter sets has one more axis in front. A set's `failures` entry says why it could not be
    simulated, and is empty if it could. The values of a failed set are NaN.
    """

    simulation: np.ndarray
    sigma: np.ndarray
    simulation_jacobian: Jacobian
    sigma_jacobian: Jacobian
    failures: np.ndarray

    def __getitem__(self, parameter_set: int) -> "Prediction":
        return Prediction(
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

    def scaled(self, factors: np.ndarray) -> "Prediction":
        """With the derivatives by each parameter times its factor."""
        jacobians = self.simulation_jacobian.scaled(factors), self.sigma_jacobian.scaled(factors)
        return Prediction(self.simulation, self.sigma, *jacobians, self.failures)


@dataclass(frozen=True)
class _Group:
    """Rows whose formulas are evaluated together."""

    rows: np.ndarray
    program: Program  # on the variables that it uses, then the given values that it uses
    variables: np.ndarray
    given: np.ndarray  # row, input: position among the parameters and the numeric overrides
    outputs: np.ndarray  # row: its observable and its noise among the program's outputs


class Observation:
    """`probe_of_row` says where among the model's readings each row of the measurement table is.

    If it is to be `repeated` very often, its formulas are compiled.
    """

    def __init__(self, problem: Problem, probe_of_row: np.ndarray, repeated: bool = False) -> None:
        self._problem, self._probe_of_row = problem, probe_of_row
        table = problem.measurements
        self._times = table["time"].to_numpy()
        self._position: dict[str | float, int] = {name: k for k, name in enumerate(problem.parameters)}
        self._overrides = [
            [self._position.setdefault(item, len(self._position)) for item in (*own, *for_noise)]
            for own, for_noise in zip(table["overrides"], table["noise_overrides"], strict=True)
        ]
        self._numbers = np.array(list(self._position)[len(problem.parameters) :], dtype=float)
        gathered = list(self._gather())
        self._groups = [self._group(own, repeated and len(gathered) <= _MOST_COMPILED) for own in gathered]
        self.watched = np.unique(
            np.concatenate([np.zeros(0, dtype=int), *(g.variables for g in self._groups)])
        )

    def values(self, readings: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        """The observables and then the noise (2, set, row), from readings (set, probe, variable)."""
        results = np.empty((2, len(parameters), len(self._times)))
        for group, inputs, times in self._inputs(readings, parameters):
            self._store(group, group.program(inputs, times), results)
        return results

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
        from sbmlkit.estimation.sparse.kernels import add_chain_rule

        count, column = len(parameters), np.full(len(self._position), -1)
        column[by] = np.arange(len(by))
        results = np.empty((2, count, len(self._times)))
        total = np.zeros((*results.shape, pattern.width))
        for group, inputs, times in self._inputs(readings, parameters):
            values, partials = group.program.slopes(inputs, times)
            self._store(group, values, results)
            add_chain_rule(
                partials.reshape(count, len(group.rows), *partials.shape[1:]), group.outputs, group.rows,
                self._probe_of_row, self.watched.searchsorted(group.variables), tangents,
                column[group.given], pattern.slots, sizes, total,
            )  # fmt: skip
        return results, total

    def pull_back(
        self, readings: np.ndarray, parameters: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For one set: the gradient of `(weights * values).sum()` by the readings and by the parameters."""
        by_readings, by_given = np.zeros(readings.shape), np.zeros(len(self._position))
        for group, inputs, times in self._inputs(readings[None], parameters[None]):
            partials = group.program.slopes(inputs, times)[1]
            partials = partials[np.arange(len(group.rows))[:, None], group.outputs, :-1]
            own, split = weights[:, group.rows].T[:, :, None], len(group.variables)
            pulled = (np.where(own == 0, 0, partials) * own).sum(axis=1)
            np.add.at(by_readings, (self._probe_of_row[group.rows, None], group.variables), pulled[:, :split])
            np.add.at(by_given, group.given, pulled[:, split:])
        return by_readings, by_given[: len(parameters)]

    def parameters_of_rows(self) -> list[tuple[int, ...]]:
        """The positions of the parameters that each row's formulas and overrides name."""
        problem, count = self._problem, len(self._problem.parameters)
        named = {
            name: [self._position[s] for s in symbols([o.formula, o.noise]) if s in problem.parameters]
            for name, o in problem.observables.items()
        }
        return [
            (*named[name], *(position for position in own if position < count))
            for name, own in zip(problem.measurements["observable"].tolist(), self._overrides, strict=True)
        ]

    def _inputs(
        self, readings: np.ndarray, parameters: np.ndarray
    ) -> Iterator[tuple[_Group, np.ndarray, np.ndarray]]:
        count, size = parameters.shape
        given = np.empty((count, len(self._position)))
        given[:, :size], given[:, size:] = parameters, self._numbers
        for group in self._groups:
            read = readings[:, self._probe_of_row[group.rows, None], group.variables]
            inputs = np.concatenate([read, given[:, group.given]], axis=2)
            times = np.empty(inputs.shape[:2])
            times[:] = self._times[group.rows]
            yield group, inputs.reshape(times.size, inputs.shape[2]), times.ravel()

    @staticmethod
    def _store(group: _Group, values: np.ndarray, results: np.ndarray) -> None:
        rows = len(group.rows)
        own = values.reshape(-1, rows, values.shape[1])[:, np.arange(rows)[:, None], group.outputs]
        results[:, :, group.rows] = own.transpose(2, 0, 1)

    def _gather(self) -> Iterator[list[tuple[list[Expr], np.ndarray]]]:
        members: list[tuple[list[Expr], np.ndarray]] = []
        distinct: set[Expr] = set()
        for name, rows in self._problem.measurements.groupby("observable", sort=False).indices.items():
            observable = self._problem.observables[name]
            placeholders = (*observable.placeholders, *observable.noise_placeholders)
            numbered = {placeholder: symbol(f"<{k}>") for k, placeholder in enumerate(placeholders)}
            formulas = substitute([observable.formula, observable.noise], numbered)
            if (
                members
                and (len(rows) + sum(len(r) for _, r in members)) * len(distinct | {formulas[0]})
                > _GROUP_SIZE
            ):
                yield members
                members, distinct = [], set()
            members.append((formulas, rows))
            distinct.add(formulas[0])
        if members:
            yield members

    def _group(self, members: list[tuple[list[Expr], np.ndarray]], compiled: bool) -> _Group:
        index = self._problem.model.index
        outputs = {formula: None for formulas, _ in members for formula in formulas}
        column = {formula: k for k, formula in enumerate(outputs)}
        names = symbols(outputs)
        variables = [name for name in names if name in index]
        parameters = [name for name in names if name not in index and name in self._position]
        slots = [int(name[1:-1]) for name in names if name[1:-1].isdigit() and name[0] == "<"]
        rows = np.concatenate([rows for _, rows in members])
        fixed = [self._position[name] for name in parameters]
        # A row that lacks a placeholder does not use the result that depends on it.
        given = [
            fixed + [own[slot] if slot < len(own) else 0 for slot in slots]
            for own in map(self._overrides.__getitem__, rows)
        ]
        return _Group(
            rows,
            Program(list(outputs), [*variables, *parameters, *(f"<{slot}>" for slot in slots)], compiled),
            np.array([index[name] for name in variables], dtype=int),
            np.array(given, dtype=int).reshape(len(rows), -1),
            np.array([[column[formula] for formula in formulas] for formulas, rows in members for _ in rows]),
        )
