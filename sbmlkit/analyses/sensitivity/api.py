"""`sensitivity`: relative sensitivities over time, or Sobol indices."""

from collections.abc import Mapping, Sequence

import pandas as pd

from sbmlkit.analyses.sensitivity import local, sobol
from sbmlkit.analyses.sensitivity.result import Sensitivity
from sbmlkit.arguments import listed
from sbmlkit.errors import Faults, did_you_mean, require
from sbmlkit.estimation.batches import Jobs, Spool, run_jobs
from sbmlkit.estimation.ensemble import Ensemble
from sbmlkit.estimation.origin import EnsembleSource, origin_of
from sbmlkit.estimation.quantities import Quantities, chosen, described
from sbmlkit.problem.changes import acts_once
from sbmlkit.problem.problem import Problem
from sbmlkit.runs.run import Run, analysis
from sbmlkit.runs.runner import Scheduler
from sbmlkit.tables.files import FilePath

_INTERVALS = 20  # the least number of steps between the default times


@analysis
def sensitivity(
    problem: EnsembleSource,
    *,
    outputs: str | Sequence[str] | None = None,
    global_: bool = False,
    parameters: str | Sequence[str] | None = None,
    formulas: Mapping[str, str] | None = None,
    conditions: str | Sequence[str] | None = None,
    times: Sequence[float] | None = None,
    members: int = 400,
    samples: int | None = None,
    engine: str = "auto",
    tolerance: float | None = None,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: Scheduler = None,
    progress: bool = False,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> Sensitivity:
    """Find which parameters each output depends on, and when.

    A sensitivity is d ln output / d ln parameter: at 0.5, raising the parameter by 1% raises the output by
    0.5%. The parameter is raised over the whole course, with its drift and any pre-equilibration.

    Parameters
    ----------
    problem
        A problem, for its nominal values; or the result of `fit`, `sample` or `adapt`, its folder, or an
        `Ensemble`, for the spread over its members.
    outputs
        Ids of outputs, states or fluxes, or formulas on them. By default the problem's outputs.
    global_
        Also give Sobol indices: the share of each output's variance that each parameter causes, when all
        vary over their priors, or else between their bounds.
    parameters
        By default the estimated ones, or all of the table if none is. Any constant of the model may be named,
        and so may a reaction, which gives its control coefficient.
    formulas
        Further outputs by name, as formulas on the model's ids, the outputs and each other.
    conditions
        By default all that have members.
    times
        By default 20 to 50 round times up to the last measurement, and those of the measurements.
    members
        Use at most this many, evenly spread.
    samples
        For Sobol indices, a power of 2. Each costs a simulation for every parameter and two more. By default
        what fits in 50,000 simulations, from 256 to 8,192.
    engine
        "auto", "compiled" or "roadrunner".
    tolerance
        The relative error allowed in one integration step. By default 1e-6, or 1e-8 for one member, and
        less where errors pile up.
    seed
        Of the Sobol sample, and of any drift past the last measurement. If omitted, one is drawn.
    workers, scheduler
        How many cores to use (by default all), or a Dask client or its scheduler's address.
    progress
        Show the progress of long work.
    out, overwrite
        A folder for the result, and whether another run there may be replaced.

    Returns
    -------
    Sensitivity
        With the tables `sensitivities`, `ranking`, `failures` and, if asked for, `sobol`.

    Examples
    --------
    >>> import sbmlkit
    >>> found = sbmlkit.sensitivity("hepalip2", outputs="plasma_ffa", times=[504])
    >>> found.sensitivities.set_index("parameter")["median"].round(3)[["p12", "p13"]].to_dict()
    {'p12': -1.0, 'p13': 1.0}
    """
    origin = origin_of(problem, listed(conditions)).thinned(members)
    problem = origin.ensemble.problem
    by = _parameters(problem, listed(parameters), global_)
    catalogues = {name: Quantities(problem, name, formulas) for name in origin.ensemble.conditions}
    followed = chosen(catalogues, listed(outputs), "output")
    if not outputs:
        followed = {
            name: {k: own[k] for k in own.of_kind("output", "formula")} for name, own in catalogues.items()
        }
    grid = origin.grid(origin.last_measured, _INTERVALS) if times is None else origin.checked(times)
    require(global_ or samples is None, "samples is for Sobol indices. Add --global.")
    count = sobol.sample_size(samples, len(by)) if global_ else None
    settings = {"parameters": by, "samples": count, "engine": engine, "tolerance": tolerance}
    run = Run(
        "sensitivity", inputs={"members": origin.identity, "times": grid, "outputs": followed},
        settings=settings, seed=seed, out=out, overwrite=overwrite, workers=workers, scheduler=scheduler,
        progress=progress,
    )  # fmt: skip
    end = float(grid.max(initial=origin.start))
    ensemble = origin.until(end, run.seed).ensemble
    own_times = {name: origin.times_in(name, grid) for name in followed}
    ids = {name: list(own) for name, own in followed.items() if own and len(own_times[name])}
    require(bool(ids), "No output can be followed at these times. Name some with --output.")

    def simulate(spool: Spool, members: Ensemble, by: Sequence[str], label: str) -> pd.DataFrame:
        jobs: Jobs = {}
        for name in ids:
            read = [quantity.formula for quantity in followed[name].values()]
            courses = origin.courses(name, own_times[name], read, engine, tolerance, by=tuple(by))
            jobs[name,] = courses, members.conditions[name]
        return run_jobs(jobs, spool, run.runner, label).drop(columns="job")

    with Spool() as spool:
        failures = simulate(spool, ensemble, by, "Members")
        tables = {**local.tables(spool, ids, own_times, by), "failures": failures}
    if count:
        with Spool() as spool:
            failed = simulate(spool, sobol.draw(ensemble, by, count, run.seed), (), "Sobol sample")
            tables |= {"sobol": sobol.indices(spool, ids, own_times, by, count), "sobol_failures": failed}
    first = next(iter(catalogues.values()))
    tables |= {
        "outputs": described(followed.values()),
        "parameters": described([{name: first[name] for name in by}]),
    }
    summary = {**origin.summary, "until": end, "global": global_, "samples": count, "failed": len(failures)}
    return run.finish(Sensitivity(summary, tables))


def _parameters(problem: Problem, names: Sequence[str], drawn: bool) -> list[str]:
    model, faults = problem.model, Faults()
    known = [*problem.parameters, *model.quantities]
    for name in names:
        if name not in known:
            faults.append(f"There is no parameter {name!r}.{did_you_mean(name, known)}")
        elif drawn and name not in problem.estimated:
            faults.append(f"{name} is not estimated, so it has no prior or bounds to vary it over.")
        elif name not in problem.parameters and acts_once(model, name):
            faults.append(f"{name} is a state or a compartment. Name a parameter that gives it its value.")
    faults.raise_any()
    chosen = list(dict.fromkeys(names)) or problem.estimated or ([] if drawn else list(problem.parameters))
    require(
        bool(chosen), f"{problem.name} has no parameter to vary. Estimate some, or name them by --parameter."
    )
    return chosen
