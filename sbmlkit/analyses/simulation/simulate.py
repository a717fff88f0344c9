"""`simulate`: a problem's measurements, predicted at given parameter values."""

import math
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import InputError, RunError
from sbmlkit.estimation.estimates import limit_columns
from sbmlkit.estimation.likelihood import Likelihood
from sbmlkit.estimation.quantities import figure_labels
from sbmlkit.estimation.simulator import Simulator
from sbmlkit.estimation.space import Space
from sbmlkit.problem.loading import ProblemSource, load
from sbmlkit.problem.parameter_values import with_parameters
from sbmlkit.problem.problem import Problem
from sbmlkit.reporting.report import Report, Section
from sbmlkit.runs.result import Result
from sbmlkit.runs.run import Run, analysis
from sbmlkit.tables.files import FilePath
from sbmlkit.tables.table import TableSource

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SAME_WITHIN = 1e-4  # of an observable's largest value, beside 1,000 times the tolerance


class Simulation(Result):
    """The measurement rows with their simulated values. `result["simulation"]` reads a column."""

    kind = "simulate"
    has_report = False

    @property
    def table(self) -> pd.DataFrame:
        """PEtab's measurement table, with a column `simulation`."""
        return self.tables["simulations"]

    @property
    def llh(self) -> float:
        """The log-likelihood, without priors."""
        return self.summary["llh"]

    @property
    def chi2(self) -> float:
        """The sum of the squared residuals, in units of the noise."""
        return self.summary["chi2"]

    def __getitem__(self, column: str) -> pd.Series:
        return self.table[column]

    def report(self) -> Report:
        summary = self.summary
        conclusions = [
            f"Log-likelihood {self.llh:.6f} and chi-square {self.chi2:.6f} over {summary['measurements']:,} "
            f"measurements, on the {summary['engine']} engine."
        ]
        if summary["missing"]:
            conclusions.append(
                f"{summary['missing']:,} rows have no measured value: they are simulated but not scored."
            )
        text = "Points are measurements, and lines join the model's values."
        if summary.get("censored"):
            text += " A triangle is a limit, and points to where the value lies."
        return Report(
            f"Simulation of {summary['problem']}",
            conclusions,
            [Section("Simulated and measured", text, self._figure)],
            summary.get("warnings", ()),
            reading=summary.get("reading", ()),
        )

    def _figure(self) -> "Figure":
        from sbmlkit.reporting.measurements import measurement_figure

        summary = self.summary
        return measurement_figure(
            self.table, summary["time_unit"], summary["units"],
            names=summary.get("names"), conditions=summary.get("condition_names"),
        )  # fmt: skip


@analysis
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
        "auto", "compiled" or "roadrunner". With the last, a warning says if the compiled engine disagrees.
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
    summary: dict[str, Any] = {
        "llh": score.llh,
        "chi2": score.chi2,
        "engine": simulator.stepper.name,
        "log_prior": _log_prior(problem),
        "problem": problem.name,
        "measurements": len(likelihood.rows),
        "censored": int(likelihood.censored.sum()),
        "missing": len(problem.measurements) - len(likelihood.rows),
        **figure_labels(problem),
        "warnings": _disagreement(simulator, prediction.simulation) if engine == "roadrunner" else [],
    }
    for message in summary["warnings"]:
        warnings.warn(message, RuntimeWarning, stacklevel=4)
    table = problem.simulation_table(prediction.simulation).assign(**limit_columns(problem))
    return run.finish(Simulation(summary, {"simulations": table}))


def _disagreement(reference: Simulator, simulated: np.ndarray) -> list[str]:
    """RoadRunner can step over a brief switch on a state, or lose a state that is far below the others."""
    problem, accuracy = reference.problem, reference.accuracy
    try:
        other = Simulator(problem, "compiled", accuracy).predict(problem.nominal).simulation
    except (InputError, RunError) as error:
        return [f"These values could not be checked with the compiled engine. {error}"]
    rows = problem.measurements
    largest = pd.Series(np.maximum(abs(simulated), abs(other))).groupby(rows["observable"]).transform("max")
    differs = np.abs(simulated - other) > (_SAME_WITHIN + 1000 * accuracy.relative) * largest.to_numpy()
    return [
        f"The engines disagree on {differs.sum():,} of {len(rows):,} rows. At {rows['source'][row]}, "
        f"RoadRunner gives {simulated[row]:.6g} and the compiled engine {other[row]:.6g}. RoadRunner can "
        "miss brief switches and very small states."
        for row in np.flatnonzero(differs)[:1]
    ]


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
