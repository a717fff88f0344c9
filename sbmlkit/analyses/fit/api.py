"""`fit`: the parameter values that explain a problem's measurements best."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sbmlkit.analyses.fit.result import Fit
from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import require
from sbmlkit.estimation.estimates import parameter_table
from sbmlkit.estimation.fitting.closed_form import Reduced
from sbmlkit.estimation.fitting.descent import Descent
from sbmlkit.estimation.fitting.multistart import SAME_OPTIMUM, Search, multistart, nominal_guess
from sbmlkit.estimation.objective import Objective
from sbmlkit.problem.loading import load
from sbmlkit.reporting.best_fit import BestFit, search_objective
from sbmlkit.runs.run import Run
from sbmlkit.tables.files import FilePath

if TYPE_CHECKING:
    import pypesto


def fit(
    problem: Any,
    *,
    starts: int | None = None,
    optimizer: str = "fides",
    nominal: bool = True,
    closed_form: bool = True,
    max_iterations: int = 1000,
    engine: str = "auto",
    tolerance: float = 1e-8,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    progress: bool = False,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> Fit:
    """Estimate a problem's parameters, by minimising its negative log posterior from many starts.

    Parameters
    ----------
    problem
        Anything that `load` takes. It is not modified.
    starts
        How many searches to run: by default 50, or 4 scatter searches. More extend the run in `out`.
    optimizer
        "fides" (trust regions, through pyPESTO), "scatter" (scatter search with Fides inside) or "lm"
        (Levenberg-Marquardt). All use the Gauss-Newton Hessian.
    nominal
        Begin the first start at the nominal values. The others are drawn from the priors or the bounds.
    closed_form
        Solve for scale, offset and noise parameters where the formulas allow, rather than search for them.
    max_iterations
        Of one local search.
    engine
        "auto", "compiled" or "roadrunner".
    tolerance
        The relative error allowed in one integration step during the search.
    seed
        Of the random starts. If omitted, one is drawn and kept in the result.
    workers, scheduler
        The number of processes (by default all cores), or a Dask client or its scheduler's address.
    out
        A folder for the result. Each start is saved there as it ends, and the same call resumes the run.

    Raises
    ------
    RunError
        If every start fails. Single failures are listed, with their reasons, in `Fit.starts`.
    """
    problem = load(problem)
    count = (4 if optimizer == "scatter" else 50) if starts is None else starts
    require(count >= 1, f"starts must be at least 1; got {starts}.")
    objective = search_objective(problem, engine, tolerance)
    reduced = Reduced(objective, closed_form=closed_form)
    settings = {
        "optimizer": optimizer,
        "nominal": nominal,
        "closed_form": closed_form,
        "max_iterations": max_iterations,
        "engine": engine,
        "tolerance": tolerance,
    }
    run = Run(
        "fit", inputs={"problem": problem}, settings=settings, seed=seed, out=out, overwrite=overwrite,
        workers=workers, scheduler=scheduler, progress=progress,
    )  # fmt: skip
    search = Search(reduced, run.seed, optimizer, max_iterations)
    guesses = nominal_guess(search) if nominal else []
    descents = multistart(search, count, guesses, run.runner)
    winner = min(descents, key=lambda descent: descent.value)
    best = BestFit(objective, winner.x)
    table = _starts_table(descents, len(guesses))
    at_best = table[table["cost"] <= winner.value + SAME_OPTIMUM]
    summary = {
        **best.summary,
        **best.chi_square_test(),
        "optimizer": optimizer,
        "starts": count,
        "at_best": len(at_best),
        "converged": bool((at_best["status"] == "converged").any()),
        "failed": int((table["status"] == "failed").sum()),
        "closed_form": [objective.space.ids[column] for column in reduced.inner],
    }
    tables = {
        "parameters": parameter_table(best.problem),
        "simulations": best.simulations,
        "starts": table,
        "optima": _optima_table(descents, objective),
    }
    return run.finish(Fit(summary, tables, files=best.files))


def to_pypesto(problem: Any, *, engine: str = "auto", tolerance: float = 1e-10) -> "pypesto.Problem":
    """A problem as pyPESTO's, for its optimisers, samplers and profiles.

    Its variables are the estimated parameters, each on its scale. Its objective gives the negative log
    posterior with its gradient and Fisher matrix, and the residuals with their Jacobian.

    Parameters
    ----------
    problem
        Anything that `load` takes.
    engine
        "auto", "compiled" or "roadrunner".
    tolerance
        The relative error allowed in one integration step.
    """
    objective = Objective(load(problem), engine, Accuracy(tolerance))
    from sbmlkit.estimation.fitting.for_pypesto import pypesto_problem

    return pypesto_problem(objective)


def _starts_table(descents: Sequence[Descent], guessed: int) -> pd.DataFrame:
    rows = [
        {
            "start": index,
            "origin": "nominal" if index < guessed else "random",
            "cost": descent.value,
            "status": descent.status,
            "evaluations": descent.evaluations,
            "message": descent.message,
        }
        for index, descent in enumerate(descents)
    ]
    return pd.DataFrame(rows).sort_values("cost", kind="stable", ignore_index=True)


def _optima_table(descents: Sequence[Descent], objective: Objective) -> pd.DataFrame:
    rows = [
        (index, name, value)
        for index, descent in enumerate(descents)
        if np.isfinite(descent.value)
        for name, value in zip(objective.space.ids, objective.space.to_linear(descent.x), strict=True)
    ]
    return pd.DataFrame(rows, columns=["start", "id", "value"])
