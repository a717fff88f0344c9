"""What a problem's parameters and conditions do to its model: initial values, and changes between periods."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from sbmlkit.engines.adjoint.graph import Graph
from sbmlkit.engines.program import Program, chain
from sbmlkit.engines.protocol import Batch
from sbmlkit.problem.expression import TIME, Expr, number, resolve, symbol
from sbmlkit.problem.problem import Period, Problem
from sbmlkit.problem.schedule import schedules

_MOST_DENSE_DERIVATIVES = 200_000


class InitialValues:
    """The variables at the start of some experiments, as functions of the parameter table's values."""

    def __init__(self, problem: Problem, first_periods: Sequence[Period], compiled: bool = False) -> None:
        model = problem.model
        own = {name: value for name, value in model.initial.items() if name not in problem.parameters}
        pool: dict[Expr, int] = {}
        rows, inputs = [], schedules(model.sbml)
        for period in first_periods:
            start = number(period.start if np.isfinite(period.start) else 0)
            values = {**own, **period.changes, TIME.name: start}
            for schedule in inputs:
                selected = values.get(schedule.selector) or number(
                    problem.parameters[schedule.selector].nominal
                )
                held = schedule.at(np.array([selected.value]), np.array([start.value]))[0][0]
                values |= dict(zip(schedule.targets, map(number, held), strict=True))
            values = resolve(values)
            rows.append(
                [pool.setdefault(values.get(name) or symbol(name), len(pool)) for name in model.variables]
            )
        self._formulas, self._ids = list(pool), list(problem.parameters)
        is_large = len(pool) * len(self._ids) > _MOST_DENSE_DERIVATIVES
        self._program = None if is_large else Program(self._formulas, self._ids, compiled)
        self._pool_index = np.array(rows, dtype=int).reshape(len(rows), -1)

    def __call__(self, parameters: np.ndarray, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Values and tangents for each row of `parameters` in each experiment.

        Experiments vary fastest. `seeds` (row, parameter, direction) are the tangents of the parameters.
        """
        if self._program is None:
            values, tangents = map(np.array, zip(*map(self._graph.push, parameters, seeds), strict=True))
        else:
            values, tangents = self._program.push(parameters, seeds)
        shape = len(parameters) * len(self._pool_index), self._pool_index.shape[1]
        index = self._pool_index.ravel()
        return values.take(index, axis=1).reshape(shape), tangents.take(index, axis=1).reshape(
            *shape, seeds.shape[2]
        )

    def of_one(self, experiment: int, parameters: np.ndarray, seeds: np.ndarray) -> tuple[np.ndarray, ...]:
        """As a call, for one parameter set in one experiment."""
        return tuple(part[None, self._pool_index[experiment]] for part in self._graph.push(parameters, seeds))

    def pull_back(self, experiment: int, parameters: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The gradient, by the parameters, of the weighted sum of that experiment's initial values."""
        pooled = np.bincount(self._pool_index[experiment], weights, len(self._formulas))
        return self._graph.pull(parameters, pooled)[0]

    @cached_property
    def _graph(self) -> Graph:
        return Graph(self._formulas, self._ids)


class Formulas:
    """Formulas on a model's variables and on parameters that only the parameter table has."""

    def __init__(self, problem: Problem, formulas: Sequence[Expr], compiled: bool = False) -> None:
        variables = problem.model.variables
        outside = [name if name not in problem.model.index else "" for name in problem.parameters]
        self._program = Program(formulas, [*variables, *outside], compiled)
        used = self._program.used
        self._variables, self._parameters = (
            used[used < len(variables)],
            used[used >= len(variables)] - len(variables),
        )

    def __call__(self, values: np.ndarray, parameters: np.ndarray, time: np.ndarray | float) -> np.ndarray:
        return self._program(np.hstack([values, parameters]), time)

    def push(
        self, batch: Batch, parameters: np.ndarray, seeds: np.ndarray, time: np.ndarray | float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The formulas' values and tangents. `parameters` and `seeds` have a row for each member."""
        results, slopes = self._program.slopes(np.hstack([batch.values, parameters]), time)
        split = len(self._variables)
        tangents = chain(slopes[:, :, :split], batch.tangents.take(self._variables, axis=1))
        if len(self._parameters):
            tangents += chain(slopes[:, :, split:-1], seeds.take(self._parameters, axis=1))
        return results, tangents


class Changes:
    """Sets of simultaneous changes to a running model. A change of size leaves concentrations as they are."""

    def __init__(self, problem: Problem, sets: Sequence[Mapping[str, Expr]]) -> None:
        pool = {value: None for changes in sets for value in changes.values()}
        position = {value: index for index, value in enumerate(pool)}
        self._formulas = Formulas(problem, list(pool))
        self._pool_index = np.full((len(sets), len(problem.model.variables)), -1)
        for row, changes in enumerate(sets):
            for target, value in changes.items():
                self._pool_index[row, problem.model.index[target]] = position[value]

    def apply(
        self,
        batch: Batch,
        which: np.ndarray,
        parameters: np.ndarray,
        seeds: np.ndarray,
        time: np.ndarray | float,
    ) -> None:
        """Make the changes of set `which[member]` to each live member, in place."""
        index = self._pool_index[which]
        members, targets = np.nonzero((index >= 0) & batch.alive[:, None])
        if len(members):
            values, tangents = self._formulas.push(batch, parameters, seeds, time)
            batch.values[members, targets] = values[members, index[members, targets]]
            batch.tangents[members, targets] = tangents[members, index[members, targets]]
