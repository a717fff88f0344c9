"""`fit_residuals` and `bound_residuals`: fits and bounds for a cost that the user writes in Python."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.analyses.own_cost.method.residuals import CustomCost, Function, Residuals
from sbmlkit.analyses.own_cost.method.searches import Found, Goal, Searches
from sbmlkit.analyses.own_cost.predictor import Predictor, Values
from sbmlkit.analyses.own_cost.result import ResidualBounds, ResidualFit
from sbmlkit.arguments import listed
from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import Faults, RunError, did_you_mean, require
from sbmlkit.estimation.constrained.walk import SIDES
from sbmlkit.estimation.estimates import linear_values, parameter_table
from sbmlkit.estimation.fitting.freedom import asymptotic_threshold
from sbmlkit.estimation.objective import Objective
from sbmlkit.runs.outcomes import from_arrays
from sbmlkit.runs.run import Run
from sbmlkit.runs.runner import member_generator
from sbmlkit.tables.files import FilePath


def fit_residuals(
    predictor: Any,
    function: Function,
    *,
    parameters: Values = None,
    starts: int = 1,
    iterations: int = 5000,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    progress: bool = False,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> ResidualFit:
    """Minimise a sum of squares that you compute from the predictions, subject to your constraints.

    The result is confirmed, and all its numbers are computed, on RoadRunner at a tolerance of 1e-10.

    Parameters
    ----------
    predictor
        A `Predictor`, or anything that `load` takes. The problem's noise models and priors are not used.
    function
        Takes the predictions as a `Traced` array, and returns `Residuals` or the residuals alone. It may
        raise a `RunError` to refuse a point.
    parameters
        Linear values that replace the nominal ones. The first start begins there.
    starts
        How many searches to run. Those after the first begin at draws from the priors or the bounds.
    iterations
        The most steps of one search.
    seed, workers, scheduler, out
        As for `fit`.

    Raises
    ------
    RunError
        If no search finds a point that meets every constraint.
    """
    require(starts >= 1, f"starts must be at least 1; got {starts}.")
    job = _Job(predictor, function, parameters, iterations)
    run = Run(
        "fit_residuals", inputs=job.inputs, settings=job.settings, seed=seed if starts > 1 or seed else 0,
        out=out, overwrite=overwrite, workers=workers, scheduler=scheduler, progress=progress,
    )  # fmt: skip
    draws = [member_generator(run.seed, index).random((1, len(job.space))) for index in range(1, starts)]
    ends = job.fit([job.start, *(job.space.starts_at(draw)[0] for draw in draws)], run)
    best = min(ends, key=lambda end: end.cost)
    made = job.searches.strict(best.x, slopes=False)
    summary = {
        "cost": made.cost,
        "residuals": len(made.residuals),
        "parameters": len(job.space),
        "converged": best.status == "converged",
        **job.summary,
    }
    history = pd.DataFrame(
        [(index, end.cost, end.status, end.message) for index, end in enumerate(ends)],
        columns=["start", "cost", "status", "message"],
    )
    tables = {
        "parameters": job.parameter_table(best.x),
        "residuals": pd.DataFrame({"position": range(len(made.residuals)), "residual": made.residuals.value}),
        "constraints": pd.DataFrame(made.slack.items(), columns=["constraint", "least"]),
        "outputs": pd.DataFrame(
            ((k, float(v.value)) for k, v in made.outputs.items()), columns=["id", "value"]
        ),
        "starts": history.sort_values("cost", kind="stable", ignore_index=True),
    }
    return run.finish(ResidualFit(summary, tables))


def bound_residuals(
    predictor: Any,
    function: Function,
    *,
    parameters: Values = None,
    outputs: Sequence[str] | None = None,
    limit: float | None = None,
    iterations: int = 5000,
    workers: int | None = None,
    scheduler: Any = None,
    progress: bool = False,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> ResidualBounds:
    """The least and greatest value of each output, with your cost within a limit and your constraints met.

    Each end is the value at a vector that RoadRunner confirms, so the true interval is never narrower. An
    end whose search was not finished is given as infinite, beside the value that it reached.

    Parameters
    ----------
    predictor, function, iterations
        As for `fit_residuals`. The function's `Residuals` must have `outputs`.
    parameters
        Where the searches begin: usually `fit.parameters`.
    outputs
        The names of those to bound. By default, all.
    limit
        The highest cost that is acceptable. By default the cost is first minimised from `parameters`, and the
        limit is 3.84 above that: a 95% interval if the residuals are independent and standard normal.

    Raises
    ------
    InputError
        If a limit is given, and `parameters` exceed it or break a constraint.
    """
    job = _Job(predictor, function, parameters, iterations)
    x, made = job.start, job.searches.strict(job.start, slopes=False)
    names = _outputs_to_bound(outputs, made, limit)
    run = Run(
        "bound_residuals", inputs=job.inputs, settings={**job.settings, "limit": limit}, out=out,
        overwrite=overwrite, workers=workers, scheduler=scheduler, progress=progress,
    )  # fmt: skip
    limit_is_firm = True
    if limit is None:
        (best,) = job.fit([x], run)
        x, limit_is_firm = best.x, best.status == "converged"
        made = job.searches.strict(x, slopes=False)
        limit = made.cost + asymptotic_threshold(0.95)
    goals = {
        (name, side): Goal(name, sign, made.cost, limit) for name in names for side, sign in SIDES.items()
    }
    tasks = {f"{name} {side}": (x, goal) for (name, side), goal in goals.items()}
    stored = run.runner.map(job.searches.bound, tasks, label="Profiling")
    ends = {key: from_arrays(Found, arrays) for key, arrays in zip(goals, stored, strict=True)}
    vectors = [(*key, *item) for key, end in ends.items() for item in linear_values(job.space, end.x).items()]
    summary = {
        "outputs": len(names),
        "cost": made.cost,
        "limit": limit,
        "unfinished_ends": sum(end.status == "stopped" for end in ends.values()),
        "limit_is_firm": limit_is_firm,
        **job.summary,
    }
    tables = {
        "bounds": _bounds_table({name: float(made.outputs[name].value) for name in names}, ends),
        "vectors": pd.DataFrame(vectors, columns=["id", "end", "parameterId", "value"]),
        "parameters": job.parameter_table(x),
    }
    return run.finish(ResidualBounds(summary, tables))


class _Job:
    """What both functions prepare."""

    def __init__(self, predictor: Any, function: Function, parameters: Values, iterations: int) -> None:
        require(callable(function), f"function must be callable; got {type(function).__name__}.")
        require(iterations >= 1, f"iterations must be at least 1; got {iterations}.")
        predictor = predictor if isinstance(predictor, Predictor) else Predictor(predictor)
        self.problem, simulator = predictor.problem_at(parameters), predictor.objective.simulator
        require(
            bool(self.problem.estimated), f"{self.problem.name} has no estimated parameter to search over."
        )
        Faults(
            f"{p.id} is {p.nominal:g}, outside its bounds of {p.lower:g} to {p.upper:g}. Move it, or them."
            for p in self.problem.parameters.values()
            if p.estimate and not p.lower <= p.nominal <= p.upper
        ).raise_any()
        fast = Objective(self.problem, simulator.stepper.name, simulator.accuracy)
        strict = Objective(self.problem, "roadrunner", Accuracy(min(1e-10, simulator.accuracy.relative)))
        self.searches = Searches(CustomCost(fast, function), CustomCost(strict, function), iterations)
        self.space = fast.space
        self.start = np.clip(fast.nominal, self.space.lower, self.space.upper)
        self.summary = {"problem": self.problem.name, "engine": simulator.stepper.name}
        self.settings = {"iterations": iterations, "tolerance": simulator.accuracy.relative, **self.summary}
        try:  # code cannot be hashed, but what it computes can
            first = self.searches.fast(self.start, slopes=False)
            computed: Any = [
                first.residuals.value,
                first.slack,
                {k: v.value for k, v in first.outputs.items()},
            ]
        except RunError as error:
            computed = str(error)
        rows = self.problem.measurements[["observable", "experiment", "time"]]
        self.inputs = {"problem": self.problem, "function": [rows, self.space.ids, computed]}

    def fit(self, starts: Sequence[np.ndarray], run: Run) -> list[Found]:
        stored = run.runner.map(self.searches.fit, {str(k): x for k, x in enumerate(starts)}, label="Fitting")
        ends = [from_arrays(Found, arrays) for arrays in stored]
        if all(end.status == "failed" for end in ends):
            raise RunError(f"Every start failed. The first: {ends[0].message}")
        return ends

    def parameter_table(self, x: np.ndarray) -> pd.DataFrame:
        """A parameter that `vary` leaves out keeps the mark that the user's table gives it."""
        table = parameter_table(self.problem.with_nominal(linear_values(self.space, x)))
        return table.assign(estimate=self.problem.tables["parameters"]["estimate"])


def _outputs_to_bound(outputs: Sequence[str] | None, made: Residuals, limit: float | None) -> list[str]:
    known = made.outputs
    names = list(known if outputs is None else dict.fromkeys(listed(outputs)))
    faults = Faults(
        f"There is no output {n!r}.{did_you_mean(str(n), known)}" for n in names if n not in known
    )
    if not names:
        faults.append("There is nothing to bound. Return Residuals(..., outputs={name: value}).")
    if limit is not None and not made.cost < limit < np.inf:
        faults.append(
            f"limit must be finite and above the cost at `parameters`, {made.cost:g}; got {limit:g}."
        )
    if limit is not None:
        faults += [f"`parameters` break the constraint {name!r}. Begin at a fit." for name in made.broken]
    faults.raise_any()
    return names


def _bounds_table(best: Mapping[str, float], ends: Mapping[tuple[str, str], Found]) -> pd.DataFrame:
    table = pd.DataFrame({"id": list(best), "lower": -np.inf, "best": list(best.values()), "upper": np.inf})
    columns = {"cost_at_{}": "cost", "status_at_{}": "status", "{}_reached": "value", "{}_note": "message"}
    for (column, field), side in product(columns.items(), SIDES):
        table[column.format(side)] = [getattr(ends[name, side], field) for name in best]
    for side in SIDES:
        table[side] = table[side].where(table[f"status_at_{side}"] == "stopped", table[f"{side}_reached"])
    return table
