"""`Predictor`: a problem's predictions with their slopes, at any parameter values."""

import math
from collections.abc import Collection, Mapping

import numpy as np

from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import InputError
from sbmlkit.estimation.objective import Objective
from sbmlkit.estimation.traced import Traced
from sbmlkit.problem.loading import ProblemSource, load
from sbmlkit.problem.parameter_values import with_parameters
from sbmlkit.problem.problem import Problem
from sbmlkit.problem.readings import with_estimated, with_readings
from sbmlkit.tables.table import TableSource

Values = TableSource | Mapping[str, float] | None


class Predictor:
    """Simulates a problem again and again, with exact slopes by its estimated parameters.

    Parameters
    ----------
    problem
        Anything that `load` takes.
    readings
        What to predict: a table with `formula`, `experiment` and `time`. A formula is on the ids of the model
        and the parameter table. By default, the rows of the measurement table.
    vary
        The estimated parameters to take slopes by, and to search over. By default, all of them.
    engine
        "auto", "compiled" or "roadrunner". RoadRunner's slopes are central differences.
    tolerance
        The relative error allowed in one integration step.

    Attributes
    ----------
    ids
        The parameters of the slopes' last axis, in the parameter table's order.

    Examples
    --------
    >>> import sbmlkit
    >>> sbmlkit.Predictor("toy", vary=["k1"])({"k1": 2.0}).slopes.shape
    (20, 1)
    """

    def __init__(
        self,
        problem: ProblemSource,
        readings: TableSource | None = None,
        *,
        vary: Collection[str] | None = None,
        engine: str = "auto",
        tolerance: float = 1e-8,
    ) -> None:
        problem = load(problem)
        problem = problem if readings is None else with_readings(problem, readings)
        self.problem = problem if vary is None else with_estimated(problem, vary)
        self.ids = self.problem.estimated
        self.objective = Objective(self.problem, engine, Accuracy(tolerance))

    def __call__(self, parameters: Values = None, *, slopes: bool = True) -> Traced:
        """Predict each row, at the nominal values or these linear ones. Slopes are by the linear values.

        Raises
        ------
        RunError
            If an experiment cannot be simulated, with its name and the reason.
        """
        problem = self.problem_at(parameters)
        by = np.flatnonzero([slopes and parameter.estimate for parameter in problem.parameters.values()])
        prediction = self.objective.simulator.predict(problem.nominal, by)
        return Traced(prediction.simulation, prediction.simulation_sensitivities)

    def problem_at(self, parameters: Values) -> Problem:
        """The problem with these values as its nominal ones. None may be missing."""
        problem = with_parameters(self.problem, parameters)
        if unset := [name for name, parameter in problem.parameters.items() if math.isnan(parameter.nominal)]:
            raise InputError(*(f"{name} has no nominalValue. Give one in `parameters`." for name in unset))
        return problem

    def __repr__(self) -> str:
        rows, engine = len(self.problem.measurements), self.objective.simulator.stepper.name
        return f"<Predictor of {self.problem.name}: {rows} rows, {len(self.ids)} parameters, {engine} engine>"
