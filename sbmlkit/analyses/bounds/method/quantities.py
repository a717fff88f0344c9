"""The parameters and predictions that get an interval, as the constrained search sees them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from sbmlkit.errors import RunError
from sbmlkit.estimation.constrained.one_end import End, EndSearch, Request
from sbmlkit.estimation.constrained.point import Evaluate, Point
from sbmlkit.estimation.objective import Objective
from sbmlkit.estimation.residuals import PosteriorResiduals
from sbmlkit.estimation.traced import Traced
from sbmlkit.problem.problem import Problem


class ProfiledQuantities:
    """The estimated parameters at `columns`, each on its scale, then the predictions.

    `predicting` is the objective's problem with a further measurement row, without a value, for each
    prediction.
    """

    def __init__(
        self, objective: Objective, columns: Sequence[int], predicting: Problem, iterations: int
    ) -> None:
        self.objective, self._columns, self._predicting = objective, list(columns), predicting
        self._rows = range(len(objective.problem.measurements), len(predicting.measurements))
        self._iterations, self._measured = iterations, objective.likelihood.rows
        self.ids = [*(objective.space.ids[column] for column in columns), *map(str, self._rows)]
        self._residuals = PosteriorResiduals(objective)

    def end(self, request: Request) -> End:
        column = self._columns[request.quantity] if request.quantity < len(self._columns) else None
        evaluate = self._evaluator(request.quantity, request.sign, column)
        return EndSearch(evaluate, self.objective.space, request, self._iterations, column).run()

    def values(self, x: np.ndarray) -> np.ndarray:
        if not self._rows:
            return x[self._columns]
        predicted = self._all_predictions.predict(x, derivatives=False).simulation
        for source in self._predicting.measurements["source"].iloc[self._rows][~np.isfinite(predicted)]:
            raise RunError(f"{source}: the prediction is not a finite number.")
        return np.concatenate([x[self._columns], predicted])

    def _evaluator(self, quantity: int, sign: int, column: int | None) -> Evaluate:
        """A prediction is simulated without the others, so that their failures cannot narrow its interval."""
        objective = self.objective
        if column is None:
            objective = self._with_rows([*self._measured, self._rows[quantity - len(self._columns)]])

        def evaluate(x: np.ndarray, *, derivatives: bool) -> Point:
            found = objective(x, derivatives=derivatives)
            value, by_x = found.prediction.simulation[-1], found.prediction.simulation_sensitivities[-1]
            if column is not None:
                value, by_x = x[column], np.eye(1, len(by_x), column)[0]
            residuals = self._residuals.local(found)
            if not np.isfinite(found.value + value + by_x.sum() + residuals.value.sum()):
                raise RunError("The quantity, a prior or their derivatives are not finite numbers.")
            return Point(x, 2 * found.value, residuals, residuals[:0], Traced(sign * value, sign * by_x))

        return evaluate

    @cached_property
    def _all_predictions(self) -> Objective:
        return self._with_rows(list(self._rows))

    def _with_rows(self, rows: list[int]) -> Objective:
        problem = replace(self._predicting, measurements=self._predicting.measurements.iloc[rows])
        simulator, rounding = self.objective.simulator, self.objective.likelihood.rounding
        return Objective(problem, simulator.stepper.name, simulator.accuracy, rounding)
