"""Each measurement's observable and noise, from the model's variables and the row's overrides."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sbmlkit.engines.program import Program, chain
from sbmlkit.engines.protocol import Readings
from sbmlkit.problem.expression import Expr, substitute, symbol, symbols
from sbmlkit.problem.problem import Problem

_GROUP_SIZE = 1500  # rows times formulas. Below this, NumPy's overhead costs more than unneeded results.


@dataclass(frozen=True)
class Prediction:
    """For each measurement: the observable and its noise parameter, with slopes (row, parameter)."""

    simulation: np.ndarray
    sigma: np.ndarray
    simulation_slopes: np.ndarray
    sigma_slopes: np.ndarray


@dataclass(frozen=True)
class _Group:
    """Rows whose formulas are evaluated together."""

    rows: np.ndarray
    program: Program  # on the variables that it uses, then the given values that it uses
    variables: np.ndarray
    given: np.ndarray  # row, input: position among the parameters and the numeric overrides
    outputs: np.ndarray  # row: its observable and its noise among the program's outputs


class Observation:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        table = problem.measurements
        self._times = table["time"].to_numpy()
        self._position: dict[str | float, int] = {name: k for k, name in enumerate(problem.parameters)}
        self._overrides = [
            [self._position.setdefault(item, len(self._position)) for item in (*own, *for_noise)]
            for own, for_noise in zip(table["overrides"], table["noise_overrides"], strict=True)
        ]
        self._numbers = np.array(list(self._position)[len(problem.parameters) :], dtype=float)
        self._groups = [self._group(members) for members in self._gather()]
        self.watched = np.unique(
            np.concatenate([np.zeros(0, dtype=int), *(g.variables for g in self._groups)])
        )

    def __call__(
        self, readings: Readings, probe_of_row: np.ndarray, parameters: np.ndarray, seeds: np.ndarray
    ) -> Prediction:
        directions = seeds.shape[1]
        given = np.concatenate([parameters, self._numbers])
        given_tangents = np.vstack([seeds, np.zeros((len(self._numbers), directions))])
        results, tangents = np.empty((len(self._times), 2)), np.empty((len(self._times), 2, directions))
        for group in self._groups:
            probes, own = probe_of_row[group.rows, None], (np.arange(len(group.rows))[:, None], group.outputs)
            inputs = np.hstack([readings.values[probes, group.variables], given[group.given]])
            if directions:
                values, slopes = group.program.slopes(inputs, self._times[group.rows])
                moving = readings.tangents[probes, np.searchsorted(self.watched, group.variables)]
                slopes, split = slopes[own], len(group.variables)
                tangents[group.rows] = chain(slopes[:, :, :split], moving) + chain(
                    slopes[:, :, split:-1], given_tangents[group.given]
                )
            else:
                values = group.program(inputs, self._times[group.rows])
            results[group.rows] = values[own]
        return Prediction(results[:, 0], results[:, 1], tangents[:, 0], tangents[:, 1])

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

    def _group(self, members: list[tuple[list[Expr], np.ndarray]]) -> _Group:
        index = self._problem.model.index
        outputs = {formula: None for formulas, _ in members for formula in formulas}
        column = {formula: k for k, formula in enumerate(outputs)}
        names = symbols(outputs)
        variables = [name for name in names if name in index]
        parameters = [name for name in names if name not in index and name in self._problem.parameters]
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
            Program(list(outputs), [*variables, *parameters, *(f"<{slot}>" for slot in slots)]),
            np.array([index[name] for name in variables], dtype=int),
            np.array(given, dtype=int).reshape(len(rows), -1),
            np.array([[column[formula] for formula in formulas] for formulas, rows in members for _ in rows]),
        )
