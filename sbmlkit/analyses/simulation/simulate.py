"""`simulate`: a problem's measurements, predicted at given parameter values."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import InputError, RunError
from sbmlkit.estimation.likelihood import Likelihood
from sbmlkit.estimation.simulator import Simulator
from sbmlkit.estimation.space import Space
from sbmlkit.problem.loading import ProblemSource, load
from sbmlkit.problem.parameter_values import with_parameters
from sbmlkit.problem.problem import Problem
from sbmlkit.reporting.report import Report, Section
from sbmlkit.runs.result import Result
from sbmlkit.runs.run import Run
from sbmlkit.tables.files import FilePath, recording_reads
from sbmlkit.tables.table import TableSource


class Simulation(Result):
    """The measurement rows with their simulated values. `result["simulation"]` reads a column."""

    kind = "simulate"
    has_report = False

    @property
    def table(self) -> pd.DataFrame:
        return self.tables["simulations"]

    @property
    def llh(self) -> float:
        return self.summary["llh"]

    @property
    def chi2(self) -> float:
        return self.summary["chi2"]

    def __getitem__(self, column: str) -> pd.Series:
        return self.table[column]

    def report(self) -> Report:
        summary = self.summary
        conclusions = [
            f"Log-likelihood {self.llh:.6f} and chi-square {self.chi2:.6f} over {summary['measurements']} "
            f"measurements, on the {summary['engine']} engine."
        ]
        if summary["missing"]:
            conclusions.append(
                f"{summary['missing']} rows have no measured value: they are simulated but not scored."
            )
        return Report(
            f"Simulation of {summary['problem']}",
            conclusions,
            [Section("Simulated and measured", figure=self._figure)],
        )

    def _figure(self) -> Any:
        from sbmlkit.reporting.measurements import measurement_figure

        return measurement_figure(self.table, self.summary["time_unit"], self.summary["units"])


@recording_reads()
def simulate(
    problem: ProblemSource,
    *,
    parameters: TableSource | Mapping[str, float] | None = None,
    engine: str = "auto",
    tolerance: float = 1e-10,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> Simulation:
    """Simulate every row of a problem's measurement table, and score the result.

    Parameters
    ----------
    problem
        Anything that `load` takes.
    parameters
        Linear values that replace the nominal ones: a mapping, or a table with parameterId and nominalValue.
    engine
        "auto", "compiled" or "roadrunner".
    tolerance
        The relative error allowed in one integration step.
    out
        A folder for the result.
    overwrite
        Replace another run in `out`.

    Returns
    -------
    Simulation
        The measurement rows with a column `simulation`, the log-likelihood and the chi-square.

    Raises
    ------
    RunError
        If an experiment cannot be integrated or a row has no finite likelihood, naming which.

    Examples
    --------
    >>> import sbmlkit
    >>> result = sbmlkit.simulate("toy")
    >>> "simulation" in result.table
    True
    """
    problem = with_parameters(load(problem), parameters)
    if unset := [name for name, parameter in problem.parameters.items() if math.isnan(parameter.nominal)]:
        raise InputError(*(f"{name} has no nominalValue to simulate with. Give one." for name in unset))
    simulator = Simulator(problem, engine, Accuracy(tolerance))
    settings = {"engine": engine, "tolerance": tolerance}
    run = Run("simulate", inputs={"problem": problem}, settings=settings, out=out, overwrite=overwrite)
    prediction, likelihood = simulator.predict(problem.nominal), Likelihood(problem)
    score = likelihood(prediction)
    for source in problem.measurements["source"][~np.isfinite(prediction.simulation)]:
        raise RunError(f"{source}: the observable is not a finite number there.")
    summary = {
        "llh": score.llh,
        "chi2": score.chi2,
        "engine": simulator.stepper.name,
        "log_prior": _log_prior(problem),
        "problem": problem.name,
        "measurements": len(likelihood.rows),
        "missing": len(problem.measurements) - len(likelihood.rows),
        "time_unit": problem.model.time_unit,
        "units": {name: observable.unit for name, observable in problem.observables.items()},
    }
    return run.finish(Simulation(summary, {"simulations": problem.simulation_table(prediction.simulation)}))


def _log_prior(problem: Problem) -> float:
    """In PEtab v2 a parameter without a prior is uniform between its bounds. In v1 it adds nothing."""
    estimated = [problem.parameters[name] for name in problem.estimated]
    space = Space(estimated)
    x = space.to_scale(np.array([[parameter.nominal for parameter in estimated]]))
    widths = [p.upper - p.lower for p in estimated if p.prior is None and problem.version == 2]
    outside = ((x < space.lower) | (x > space.upper))[0] & np.array(
        [p.prior is not None for p in estimated], dtype=bool
    )
    total = space.prior_terms(x)[0].sum() + sum(math.log(width) for width in widths if 0 < width < math.inf)
    return -math.inf if outside.any() else -float(total)
