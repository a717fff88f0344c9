"""`fit_residuals` and `bound_residuals`: fits and bounds for a cost that the user writes in Python."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.analyses.own_cost.method.residuals import CustomCost, Function, Residuals
from sbmlkit.analyses.own_cost.method.searches import Found, Searches
from sbmlkit.analyses.own_cost.predictor import Predictor, Values
from sbmlkit.analyses.own_cost.result import ResidualBounds, ResidualFit
from sbmlkit.arguments import listed
from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import Faults, InputError, RunError, did_you_mean, require
from sbmlkit.estimation.constrained.all_ends import Ends, search_ends
from sbmlkit.estimation.constrained.one_end import End
from sbmlkit.estimation.constrained.walk import SIDES
from sbmlkit.estimation.estimates import linear_values, parameter_table
from sbmlkit.estimation.fitting.freedom import asymptotic_threshold
from sbmlkit.estimation.fitting.multistart import check_starts
from sbmlkit.estimation.objective import Objective
from sbmlkit.problem.loading import ProblemSource
from sbmlkit.runs.outcomes import from_arrays
from sbmlkit.runs.run import Run, analysis
from sbmlkit.runs.runner import Scheduler, member_generator
from sbmlkit.tables.files import FilePath

_STATUSES = {
    "data": "converged",
    "bounds": "below the limit",
    "model": "below the limit",
    "failure": "stopped",
}
_STRICT = 1e-10
_SAME_COST, _SAME_COST_RELATIVE = 0.04, 1e-6


@analysis
def fit_residuals(
    predictor: Predictor | ProblemSource,
    function: Function,
    *,
    parameters: Values = None,
    starts: int = 1,
    iterations: int = 5000,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: Scheduler = None,
    progress: bool = False,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> ResidualFit:
    """Minimise a sum of squares that you compute from the predictions, subject to your constraints.

    All numbers of the result are computed again at a tolerance of 1e-10, and RoadRunner replays the best fit.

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
    seed, workers, scheduler, progress, out, overwrite
        As for `fit`.

    Returns
    -------
    ResidualFit
        The least `cost`, and the `parameters` that reach it.

    Raises
    ------
    RunError
        If no search finds a point that meets every constraint.

    Examples
    --------
    >>> import sbmlkit
    >>> problem = sbmlkit.load("toy")
    >>> predictor = sbmlkit.Predictor(problem, vary=["k1"])
    >>> data = problem.measurements["value"].to_numpy()
    >>> fitted = sbmlkit.fit_residuals(predictor, lambda y: y - data, workers=1)
    >>> fitted.summary["converged"]
    True
    """
    check_starts(starts)
    job = _Job(predictor, function, parameters, iterations)
    run = Run(
        "fit_residuals", inputs=job.inputs, settings=job.settings, seed=seed if starts > 1 or seed else 0,
        extent={"starts": starts}, out=out, overwrite=overwrite, workers=workers, scheduler=scheduler,
        progress=progress,
    )  # fmt: skip
    draws = [member_generator(run.seed, index).random((1, len(job.space))) for index in range(1, starts)]
    ends = job.fit([job.start, *(job.space.starts_at(draw)[0] for draw in draws)], run)
    best = min(ends, key=lambda end: end.cost)
    made = job.searches.strict(best.x, derivatives=False)
    summary = {
        "cost": made.cost,
        "residuals": len(made.residuals),
        "parameters": len(job.space),
        "converged": best.status == "converged",
        **job.summary,
        "roadrunner_confirms": job.is_confirmed(best.x, made.cost),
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


@analysis
def bound_residuals(
    predictor: Predictor | ProblemSource,
    function: Function,
    *,
    parameters: Values = None,
    outputs: Sequence[str] | None = None,
    limit: float | None = None,
    iterations: int = 5000,
    workers: int | None = None,
    scheduler: Scheduler = None,
    progress: bool = False,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> ResidualBounds:
    """The least and greatest value of each output, with your cost within a limit and your constraints met.

    Each end is the value at a vector that a stricter simulation confirms, so the true interval is never
    narrower. An end whose search was not finished is given as infinite, beside the value that it reached.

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
    workers, scheduler, progress, out, overwrite
        As for `fit`.

    Returns
    -------
    ResidualBounds
        The intervals in `.table`, and the parameter values behind each end.

    Raises
    ------
    InputError
        If a limit is given, and `parameters` exceed it or break a constraint.

    Examples
    --------
    >>> import sbmlkit
    >>> problem = sbmlkit.load("toy")
    >>> predictor = sbmlkit.Predictor(problem, vary=["k1"])
    >>> data = problem.measurements["value"].to_numpy()
    >>> def cost(y):
    ...     return sbmlkit.Residuals(y - data, outputs={"last": y[-1]})
    >>> list(sbmlkit.bound_residuals(predictor, cost, workers=1).table.index)
    ['last']
    """
    job = _Job(predictor, function, parameters, iterations)
    x, made = job.start, job.searches.strict(job.start, derivatives=False)
    names = _outputs_to_bound(outputs, made, limit)
    run = Run(
        "bound_residuals", inputs=job.inputs, settings={**job.settings, "limit": limit}, out=out,
        overwrite=overwrite, workers=workers, scheduler=scheduler, progress=progress,
    )  # fmt: skip
    limit_is_firm = True
    if limit is None:
        (best,) = job.fit([x], run)
        x, limit_is_firm = best.x, best.status == "converged"
        made = job.searches.strict(x, derivatives=False)
        limit = made.cost + asymptotic_threshold(0.95)
    found = search_ends(replace(job.searches, ids=names), x, made.cost, limit, run.runner)
    assert isinstance(found, Ends)
    ends = {
        (name, side): found.furthest[k, sign] for k, name in enumerate(names) for side, sign in SIDES.items()
    }
    vectors = [(*key, *item) for key, end in ends.items() for item in linear_values(job.space, end.x).items()]
    summary = {
        "outputs": len(names),
        "cost": made.cost,
        "limit": limit,
        "unfinished_ends": sum(end.stopped_by == "failure" for end in ends.values()),
        "limit_is_firm": limit_is_firm,
        **job.summary,
        "roadrunner_confirms": all(job.is_confirmed(end.x, end.cost) for end in ends.values()),
    }
    tables = {
        "bounds": _bounds_table(dict(zip(names, found.values, strict=True)), ends, job.space.ids),
        "vectors": pd.DataFrame(vectors, columns=["id", "end", "parameterId", "value"]),
        "parameters": job.parameter_table(x),
    }
    return run.finish(ResidualBounds(summary, tables))


class _Job:
    """What both functions prepare."""

    def __init__(
        self, predictor: Predictor | ProblemSource, function: Function, parameters: Values, iterations: int
    ) -> None:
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
        strict = fast.with_accuracy(Accuracy(min(_STRICT, simulator.accuracy.relative)))
        self.searches = Searches(CustomCost(fast, function), CustomCost(strict, function), iterations)
        self.space = fast.space
        self.start = np.clip(fast.nominal, self.space.lower, self.space.upper)
        self.summary = {"problem": self.problem.name, "engine": simulator.stepper.name}
        self.settings = {"iterations": iterations, "tolerance": simulator.accuracy.relative, **self.summary}
        try:  # code cannot be hashed, but what it computes can
            first = self.searches.fast(self.start, derivatives=False)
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

    def is_confirmed(self, x: np.ndarray, cost: float) -> bool:
        """By RoadRunner. It can be the one that is wrong, so it only has a say in the report."""
        try:
            made = self._reference(x, derivatives=False)
        except (RunError, InputError):
            return False
        return abs(made.cost - cost) <= _SAME_COST + _SAME_COST_RELATIVE * cost and not made.broken

    @cached_property
    def _reference(self) -> CustomCost:
        strict = self.searches.strict
        return replace(
            strict, objective=Objective(self.problem, "roadrunner", strict.objective.simulator.accuracy)
        )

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


def _bounds_table(
    best: Mapping[str, float], ends: Mapping[tuple[str, str], End], ids: list[str]
) -> pd.DataFrame:
    table = pd.DataFrame({"id": list(best), "lower": -np.inf, "best": list(best.values()), "upper": np.inf})
    columns: dict[str, Callable[[End], object]] = {
        "cost_at_{}": lambda end: end.cost,
        "status_at_{}": lambda end: _STATUSES[end.stopped_by],
        "{}_reached": lambda end: end.value,
        "{}_note": lambda end: end.note(ids),
    }
    for (column, read), side in product(columns.items(), SIDES):
        table[column.format(side)] = [read(ends[name, side]) for name in best]
    for side in SIDES:
        table[side] = table[side].where(table[f"status_at_{side}"] == "stopped", table[f"{side}_reached"])
    return table
