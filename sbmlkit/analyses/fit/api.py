"""`fit`: the parameter values that explain a problem's measurements best."""

from typing import TYPE_CHECKING, Any

from sbmlkit.analyses.fit.curves import smooth_curves
from sbmlkit.analyses.fit.result import Fit
from sbmlkit.analyses.fit.tables import estimate_tables, optima_table, starts_table
from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import RunError, require
from sbmlkit.estimation.estimates import parameter_table
from sbmlkit.estimation.fitting.closed_form import Reduced
from sbmlkit.estimation.fitting.criteria import information_criteria
from sbmlkit.estimation.fitting.descent import Descent
from sbmlkit.estimation.fitting.multistart import (
    SAME_OPTIMUM,
    LocalSearch,
    check_optimizer,
    check_starts,
    multistart,
    nominal_guess,
)
from sbmlkit.estimation.fitting.search import BUDGET, check_budget, default_search, search_objective
from sbmlkit.estimation.fitting.uncertainty import Uncertainty
from sbmlkit.estimation.objective import Objective
from sbmlkit.problem.loading import ProblemSource, load
from sbmlkit.reporting.best_fit import BestFit
from sbmlkit.runs.run import Run, analysis
from sbmlkit.runs.runner import Scheduler
from sbmlkit.tables.files import FilePath

if TYPE_CHECKING:
    import pypesto

_STARTS, _SCATTER_STARTS = 50, 4


@analysis
def fit(
    problem: ProblemSource,
    *,
    starts: int | None = None,
    optimizer: str = "auto",
    budget: float | None = None,
    nominal: bool = True,
    closed_form: bool = True,
    max_iterations: int = 1000,
    engine: str = "auto",
    tolerance: float = 1e-8,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: Scheduler = None,
    progress: bool = False,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> Fit:
    """Estimate a problem's parameters, and say how well the data determine them.

    By default it searches until the best value has been found again independently, or `budget` ends.

    Parameters
    ----------
    problem
        Anything that `load` takes. It is not modified.
    starts
        Run exactly so many independent local searches instead. More extend the run in `out`.
    optimizer
        What runs each of those: "fides" (trust regions, through pyPESTO), "scatter" (scatter search with
        Fides inside), "lm" (Levenberg-Marquardt) or "lbfgs" (L-BFGS-B, which needs only gradients). Naming
        one implies 50 starts, or 4 for "scatter". With `starts`, "auto" is Fides, or L-BFGS-B for a problem
        that needs adjoint gradients.
    budget
        The work after which the default search ends, in seconds of a typical core: by default 120. It is
        counted in integration steps, so a run repeats exactly. Finishing the best point may add 30%.
    nominal
        Begin the first start at the nominal values. The others are drawn from the priors or the bounds.
    closed_form
        Solve for scale, offset and noise parameters where the formulas allow, rather than search for them.
    max_iterations
        Of one local search.
    engine
        "auto", "compiled" or "roadrunner".
    tolerance
        The relative error allowed in one integration step. The default search begins more coarsely.
    seed
        Of the random starts. If omitted, one is drawn and kept in the result.
    workers, scheduler
        The number of processes (by default all cores), or a Dask client or its scheduler's address.
    progress
        Show how far the run has come.
    out
        A folder for the result. Finished parts are saved there, and the same call resumes the run.
    overwrite
        Replace another run in `out`.

    Returns
    -------
    Fit
        The estimates with their standard errors, the fitted problem, and how the search went.

    Raises
    ------
    RunError
        If every start fails. Single failures are counted, and `Fit.starts` has reasons.

    Examples
    --------
    >>> import sbmlkit
    >>> fitted = sbmlkit.fit("cell-cycle", starts=2, optimizer="lm", seed=1, workers=1)
    >>> fitted.llh >= sbmlkit.simulate("cell-cycle").llh
    True
    >>> list(fitted.estimates.columns)
    ['name', 'unit', 'value', 'standard_error', 'lower', 'upper', 'status']
    """
    check_optimizer(optimizer, "auto")
    searching = starts is None and optimizer == "auto"
    require(searching or budget is None, "budget is for the default search. Leave out starts and optimizer.")
    count = (_SCATTER_STARTS if optimizer == "scatter" else _STARTS) if starts is None else starts
    check_starts(count)
    check_budget(budget := BUDGET if budget is None else budget)
    problem = load(problem)
    reduced = Reduced(search_objective(problem, engine, tolerance), closed_form=closed_form)
    if optimizer == "auto" and not searching:
        optimizer = reduced.optimizer
    settings = {
        "optimizer": optimizer, "nominal": nominal, "closed_form": closed_form,
        "max_iterations": max_iterations, "engine": engine, "tolerance": tolerance,
    }  # fmt: skip
    run = Run(
        "fit", inputs={"problem": problem}, settings=settings, seed=seed, out=out, overwrite=overwrite,
        extent={"seconds": round(budget)} if searching else {"starts": count},
        workers=workers, scheduler=scheduler, progress=progress,
    )  # fmt: skip
    if searching:
        found = default_search(
            reduced, run.seed, run.runner, nominal=nominal, budget=budget, max_iterations=max_iterations
        )
        descents, effort = found.descents, {**found.summary, "budget": budget}
    else:
        search = LocalSearch(reduced, run.seed, optimizer, max_iterations)
        descents = multistart(search, count, nominal_guess(search) if nominal else [], run.runner)
        effort = {"starts": count, "failed": sum(descent.status == "failed" for descent in descents)}
    return run.finish(_result(reduced, descents, {"optimizer": optimizer, **effort}))


def _result(reduced: Reduced, descents: list[Descent], effort: dict[str, Any]) -> Fit:
    space, winner = reduced.objective.space, min(descents, key=lambda descent: descent.value)
    best = BestFit(reduced.objective, winner.x)
    uncertainty, obstacle = None, ""
    try:
        uncertainty = Uncertainty(best.objective, best.x, descents)
    except RunError as error:
        obstacle = str(error)
    at_best = [descent for descent in descents if descent.value <= winner.value + SAME_OPTIMUM]
    summary, free = best.summary, int((space.lower < space.upper).sum())
    summary |= {
        **effort,
        "at_best": len(at_best),
        "converged": any(descent.converged for descent in at_best),
        "parameters": free,
        **information_criteria(summary["llh"], free, summary["measurements"]),
        "closed_form": [space.ids[column] for column in reduced.inner],
        "no_errors_because": obstacle,
        "rival_values": {space.ids[k]: v for k, v in uncertainty.rival_values.items()} if uncertainty else {},
    }
    tables = {
        "parameters": parameter_table(best.problem),
        **estimate_tables(best, uncertainty),
        "simulations": best.simulations,
        "curves": smooth_curves(best.objective, best.x),
        "observables": best.observables,
        "starts": starts_table(descents),
        "optima": optima_table(descents, space),
    }
    return Fit(summary, tables, files=best.files)


def to_pypesto(
    problem: ProblemSource, *, search_scales: bool = False, engine: str = "auto", tolerance: float = 1e-10
) -> "pypesto.Problem":
    """A problem as pyPESTO's, for its optimisers, samplers and profiles.

    Parameters
    ----------
    problem
        Anything that `load` takes.
    search_scales
        Keep every parameter on the scale that `fit` searches. That is for optimisers only, as a sampler
        would then weigh a prior wrongly that is a density of the linear value, as all in PEtab v2 are. By
        default such a parameter is a linear variable.
    engine
        "auto", "compiled" or "roadrunner".
    tolerance
        The relative error allowed in one integration step.

    Returns
    -------
    pypesto.Problem
        Its variables are the estimated parameters, on the scales in `x_scales`. Its objective gives the
        negative log posterior with its gradient and Fisher matrix, and the residuals with their Jacobian.

    Examples
    --------
    >>> import sbmlkit
    >>> converted = sbmlkit.to_pypesto("toy")
    >>> converted.x_names == sbmlkit.load("toy").estimated
    True
    """
    objective = Objective(load(problem), engine, Accuracy(tolerance))
    from sbmlkit.estimation.fitting.for_pypesto import pypesto_problem

    return pypesto_problem(objective, search_scales=search_scales)
