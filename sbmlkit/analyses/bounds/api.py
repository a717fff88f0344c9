"""`bounds`: how far the data allow each parameter and each prediction to go."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from sbmlkit.analyses.bounds.method.intervals import find_intervals
from sbmlkit.analyses.bounds.method.quantities import ProfiledQuantities
from sbmlkit.analyses.bounds.result import Bounds
from sbmlkit.analyses.bounds.tables import bounds_tables
from sbmlkit.arguments import listed
from sbmlkit.errors import Faults, RunError, did_you_mean, require
from sbmlkit.estimation.estimates import parameter_table
from sbmlkit.estimation.fitting.closed_form import Reduced
from sbmlkit.estimation.fitting.freedom import asymptotic_threshold, small_sample_threshold
from sbmlkit.estimation.fitting.multistart import (
    SAME_OPTIMUM,
    LocalSearch,
    check_starts,
    multistart,
    nominal_guess,
)
from sbmlkit.estimation.fitting.search import default_search, search_objective
from sbmlkit.estimation.optima import fitted_optima
from sbmlkit.estimation.origin import opened
from sbmlkit.problem.loading import ProblemSource, load
from sbmlkit.problem.predictions import Predictions, with_predictions
from sbmlkit.problem.problem import Problem
from sbmlkit.reporting.best_fit import BestFit, PetabEstimates, parameter_labels
from sbmlkit.runs.run import Run, analysis
from sbmlkit.runs.runner import Scheduler
from sbmlkit.tables.files import FilePath

_MOST_OPTIMA = 50  # of a fit, to go on from
_MOST_PARAMETERS = 5000  # each step factorises a dense Jacobian


@analysis
def bounds(
    problem: ProblemSource,
    *,
    parameters: Sequence[str] | None = None,
    predictions: Predictions | None = None,
    level: float = 0.95,
    asymptotic: bool = False,
    starts: int | None = None,
    max_iterations: int = 5000,
    engine: str = "auto",
    tolerance: float = 1e-8,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: Scheduler = None,
    progress: bool = False,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> Bounds:
    """Find profile-likelihood intervals of parameters and predictions.

    An interval spans the values that a quantity takes over all parameter sets that fit the data nearly as
    well as the best one, by the likelihood-ratio test. An end that the data do not set is open. It is given
    as infinite, and so is one whose search was not finished.

    Parameters
    ----------
    problem
        Anything that `load` takes, or the result or the folder of `fit`. The best fit is searched for first.
    parameters
        Ids of the parameters to bound. By default, all estimated ones.
    predictions
        A list of (observable, condition, time or times), or a table with those columns. An observable may be
        any formula on the model's ids, and none of the three need have been measured.
    level
        The confidence level of each interval.
    asymptotic
        Use the chi-square threshold even if noise levels are estimated, as most other tools do. By default it
        is then raised by the F test, without which few measurements give intervals that are too narrow.
    starts
        Look for the best fit from the nominal values and so many random starts. By default, the search of
        `fit` looks for it, unless `problem` is a fit already.
    max_iterations
        Of the search for one end.
    engine, tolerance, seed, workers, scheduler, progress, overwrite
        As in `fit`.
    out
        A folder for the result. Each end is saved there when it is found, and the same call resumes the run.

    Returns
    -------
    Bounds
        The intervals in `.table`, with what set each end.

    Raises
    ------
    RunError
        If no start can be fitted, or a prediction cannot be simulated at the best fit.

    Examples
    --------
    >>> import sbmlkit
    >>> found = sbmlkit.bounds("toy", parameters=["k1"], starts=0, workers=1)
    >>> bool(found.table["lower"]["k1"] < found.table["best"]["k1"])
    True
    """
    source = opened(problem)
    earlier = source if isinstance(source, PetabEstimates) and "starts" in source.tables else None
    problem = load(source)  # type: ignore[arg-type]
    names = problem.estimated if parameters is None else list(dict.fromkeys(listed(parameters)))
    count, searching = starts or 0, starts is None and not earlier
    faults = _faults(problem, names, level, count, max_iterations)
    with faults.gather():
        predicting, predicted = with_predictions(problem, predictions)
        objective = search_objective(problem, engine, tolerance)
        require(
            len(names) + len(predicted) > 0, "There is nothing to bound. Name a parameter or a prediction."
        )
    faults.raise_any()
    space, usual = objective.space, asymptotic_threshold(level)
    threshold_at = (lambda _: usual) if asymptotic else partial(small_sample_threshold, objective, level)
    optima = _near_best(*ends, usual) if (ends := fitted_optima(earlier, space)) else []
    rows = predicting.measurements.iloc[len(problem.measurements) :]
    settings = {
        "parameters": names, "level": level, "asymptotic": asymptotic, "max_iterations": max_iterations,
        "engine": engine, "tolerance": tolerance, "searching": searching,
    }  # fmt: skip
    run = Run(
        "bounds",
        inputs={"problem": problem, "predictions": [predicted, list(rows["overrides"])], "fit": optima},
        settings=settings, extent={"starts": count}, seed=seed, out=out, overwrite=overwrite,
        workers=workers, scheduler=scheduler, progress=progress,
    )  # fmt: skip
    search = LocalSearch(Reduced(objective), run.seed, "lm")
    confirmed = earlier.summary.get("confirmed") if earlier else None
    if searching:
        found = default_search(search.reduced, run.seed, run.runner)
        descents, confirmed = found.descents, found.confirmed
    else:
        guesses = optima or nominal_guess(search)
        descents = multistart(search, max(1, len(guesses) + count), guesses, run.runner)
    columns = [space.ids.index(name) for name in names]
    quantities = ProfiledQuantities(objective, columns, predicting, max_iterations)
    intervals = find_intervals(quantities, search, descents, threshold_at, run.runner)
    best = BestFit(objective, intervals.best.x)
    tables = bounds_tables(intervals, space, parameter_labels(problem, names), predicted)
    is_open = tables["bounds"]["lower_open"] | tables["bounds"]["upper_open"]
    summary = {
        "intervals": len(is_open),
        "open": int(is_open.sum()),
        "unfinished_ends": sum(end.stopped_by == "failure" for end in intervals.ends.furthest.values()),
        "level": level,
        **best.summary,
        "threshold": intervals.threshold,
        "asymptotic_threshold": usual,
        "starts": len(descents),
        "at_best": sum(descent.value <= intervals.best.value + SAME_OPTIMUM for descent in descents),
        "gain_over_nominal": _gain(search, intervals.best.value),
        "settled": bool(tables["profiles"]["rise"].min() > -10 * SAME_OPTIMUM),
        "confirmed": confirmed,
        "reading": list(predicting.reading[len(problem.reading) :]),
    }
    return run.finish(
        Bounds(summary, {**tables, "parameters": parameter_table(best.problem)}, files=best.files)
    )


def _faults(problem: Problem, names: list[str], level: float, starts: int, max_iterations: int) -> Faults:
    faults = Faults(
        f"{name!r} is not an estimated parameter.{did_you_mean(name, problem.estimated)}"
        for name in names
        if name not in problem.estimated
    )
    if len(problem.estimated) > _MOST_PARAMETERS:
        faults.append(
            f"{problem.name} has {len(problem.estimated):,} estimated parameters, and bounds takes at most "
            f"{_MOST_PARAMETERS:,}. Set 'estimate' to 0 for those that are not in question."
        )
    if not 0 < level < 1:
        faults.append(f"level must lie between 0 and 1, such as 0.95; got {level}.")
    if max_iterations < 1:
        faults.append(f"max_iterations must be at least 1; got {max_iterations}.")
    with faults.gather():
        check_starts(starts, least=0)
    return faults


def _near_best(points: np.ndarray, costs: np.ndarray, within: float) -> list[np.ndarray]:
    """Where the fit's starts ended, as far as they came near the best."""
    order = np.argsort(costs, kind="stable")[:_MOST_OPTIMA]
    return list(points[order[costs[order] <= costs.min() + within]])


def _gain(search: LocalSearch, least: float) -> float | None:
    objective = search.reduced.objective
    try:
        return objective(objective.nominal, derivatives=False).value - least
    except RunError:
        return None
