"""What a problem's parameters and conditions do to its model: initial values, and changes between periods."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from sbmlkit.engines.adjoint.graph import Graph
from sbmlkit.engines.protocol import Batch
from sbmlkit.estimation.formulas import Formulas
from sbmlkit.problem.expression import TIME, Expr, number, resolve, symbol
from sbmlkit.problem.problem import Period, Problem
from sbmlkit.problem.schedule import schedules


class InitialValues:
    """The variables at the start of some experiments, as functions of the parameter table's values."""

    def __init__(self, problem: Problem, first_periods: Sequence[Period]) -> None:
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
        self._pool, self._ids = list(pool), list(problem.parameters)
        self._formulas = Formulas(problem, self._pool, before_start=True)
        self._pool_index = np.array(rows, dtype=int).reshape(len(rows), -1)

    def __call__(self, parameters: np.ndarray, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Values and tangents for each row of `parameters` in each experiment.

        Experiments vary fastest. `seeds` (row, parameter, direction) are the tangents of the parameters.
        """
        values, tangents = self._formulas.along(
            np.zeros((len(parameters), 1, 0)), parameters, 0.0, None, seeds
        )
        shape = len(parameters) * len(self._pool_index), self._pool_index.shape[1]
        return (
            values.take(self._pool_index, axis=2).reshape(shape),
            tangents.take(self._pool_index, axis=2).reshape(*shape, seeds.shape[2]),
        )

    def of_one(self, experiment: int, parameters: np.ndarray, seeds: np.ndarray) -> tuple[np.ndarray, ...]:
        """As a call, for one parameter set in one experiment."""
        return tuple(part[None, self._pool_index[experiment]] for part in self._graph.push(parameters, seeds))

    def pull_back(self, experiment: int, parameters: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The gradient, by the parameters, of the weighted sum of that experiment's initial values."""
        pooled = np.bincount(self._pool_index[experiment], weights, len(self._pool))
        return self._graph.pull(parameters, pooled)[0]

    @cached_property
    def _graph(self) -> Graph:
        return Graph(self._pool, self._ids)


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
            place = members, index[members, targets]
            batch.values[members, targets], batch.tangents[members, targets] = values[place], tangents[place]
