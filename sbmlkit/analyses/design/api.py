"""`design`: the measurements that would settle a question."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from sbmlkit.analyses.design.inputs import default_candidates, read_candidates, read_targets
from sbmlkit.analyses.design.method.linear import NormalMixture, normal_mixture
from sbmlkit.analyses.design.outcomes import Outcomes
from sbmlkit.analyses.design.result import Design
from sbmlkit.analyses.design.tables import design_tables
from sbmlkit.arguments import listed
from sbmlkit.errors import require
from sbmlkit.estimation.batches import Spool
from sbmlkit.estimation.objective import Objective
from sbmlkit.estimation.optima import distinct_optima, fitted_optima
from sbmlkit.estimation.origin import EnsembleSource, Origin, opened, origin_of
from sbmlkit.estimation.quantities import Quantities, described
from sbmlkit.runs.run import Run, analysis
from sbmlkit.runs.runner import Scheduler
from sbmlkit.tables.files import FilePath
from sbmlkit.tables.table import TableSource

MOST_CHOSEN = 50


@analysis
def design(
    result: EnsembleSource,
    targets: str | Sequence[str],
    *,
    candidates: TableSource | None = None,
    formulas: Mapping[str, str] | None = None,
    precision: float = 0.1,
    choose: int = 5,
    members: int = 4000,
    engine: str = "auto",
    tolerance: float | None = None,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: Scheduler = None,
    progress: bool = False,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> Design:
    """Rank possible measurements by how much each is expected to lower a target's variance.

    Parameters
    ----------
    result
        The result of `sample` or `adapt`, its folder, or an `Ensemble`. For that of `fit`, or a problem at
        its nominal values, the posterior is taken to be normal and the model linear, around each of the fit's
        separate optima.
    targets
        What should become known, each as "FORMULA@CONDITION@TIME". A constant parameter needs neither. The
        only condition need not be named, and the time is by default that of the last measurement.
    candidates
        What could be measured: a table with observable (an output, state, flux or formula's name), condition,
        time and sd, the error of the measurement in the quantity's own unit. By default every output, state
        and flux, in each condition, at about a dozen times.
    formulas
        Further quantities by name, for targets and candidates.
    precision
        The relative error where no sd is given and the problem has no noise for the quantity. It is taken of
        the predicted value, or of a tenth of the quantity's largest if that is more.
    choose
        The most measurements in the set that is chosen for each target.
    members
        Use at most this many, evenly spread.
    engine
        "auto", "compiled" or "roadrunner".
    tolerance
        The relative error allowed in one integration step. By default 1e-6, or 1e-8 for one member, and
        less where errors pile up.
    seed
        Of any drift past the last measurement. If omitted, one is drawn.
    workers, scheduler
        How many cores to use (by default all), or a Dask client or its scheduler's address.
    progress
        Show the progress of long work.
    out, overwrite
        A folder for the result, and whether another run there may be replaced.

    Returns
    -------
    Design
        With the `ranking` of all candidates, and the `plan`: a few that add to each other.

    Raises
    ------
    InputError
        For an unknown id or condition, a time before the start, or 2 to 49 members.

    Examples
    --------
    >>> import sbmlkit
    >>> found = sbmlkit.design("hepalip2", "log(p12)")
    >>> found.plan["observable"].iloc[0]
    'FFA_uptake'
    """
    require(0 < precision < math.inf, f"precision must be a positive share, such as 0.1; got {precision}.")
    require(1 <= choose <= MOST_CHOSEN, f"choose must be from 1 to {MOST_CHOSEN}; got {choose}.")
    result = opened(result)
    origin = origin_of(result).thinned(members)
    problem = origin.ensemble.problem
    catalogues = {name: Quantities(problem, name, formulas) for name in origin.ensemble.conditions}
    asked = read_targets(listed(targets), origin, catalogues)
    table, reading = (
        (default_candidates(origin, catalogues), [])
        if candidates is None
        else read_candidates(candidates, origin, catalogues)
    )
    mixture = _mixture(result, origin, engine, tolerance)
    settings = {
        "targets": listed(targets), "formulas": dict(formulas or {}), "precision": precision,
        "choose": choose, "engine": engine, "tolerance": tolerance,
    }  # fmt: skip
    inputs = {"members": origin.identity, "optima": mixture and mixture.parameters, "candidates": table}
    run = Run(
        "design", inputs=inputs, settings=settings, seed=seed, out=out, overwrite=overwrite, workers=workers,
        scheduler=scheduler, progress=progress,
    )  # fmt: skip
    times = np.array([*table["time"], *(target.time for target in asked)])
    end = float(times[np.isfinite(times)].max(initial=origin.start))
    with Spool() as spool:
        outcomes = Outcomes(origin.until(end, run.seed), mixture, catalogues, asked, table, spool)
        failures = outcomes.simulate(engine, tolerance, run.runner, precision)
        tables = design_tables(outcomes, asked, choose)
    named = table.drop_duplicates("observable")
    measured = [
        {name: catalogues[key][name]}
        for name, key in zip(named["observable"], named["condition"], strict=True)
    ]
    summary = {
        **origin.summary,
        "members": 1 if mixture else outcomes.members,
        "helps": {target.text: bool((tables["plan"]["target"] == target.text).any()) for target in asked},
        "linear": mixture is not None,
        "optima": len(mixture or ()),
        "reading": reading,
        "candidates": len(table),
        "listed": candidates is not None,
        "until": end,
        "failed": len(failures),
        "left_out": outcomes.left_out,
    }
    return run.finish(Design(summary, {**tables, "failures": failures, "quantities": described(measured)}))


def _mixture(
    source: EnsembleSource, origin: Origin, engine: str, tolerance: float | None
) -> NormalMixture | None:
    """Of one member that does not drift, and of the other good optima if it is a fit."""
    problem, groups = origin.ensemble.problem, list(origin.ensemble.conditions.values())
    if len(origin.ensemble) > 1 or any(members.drift for members in groups):
        return None
    require(bool(problem.estimated), f"{problem.name} has no estimated parameter, so nothing is uncertain.")
    values = dict(zip(problem.parameters, groups[0].parameters[0].tolist(), strict=True))
    objective = Objective(problem.with_nominal(values), engine, origin.accuracy(tolerance))
    fitted = fitted_optima(source, objective.space)
    others = [] if fitted is None else distinct_optima(objective, *fitted)[1:]
    return normal_mixture(objective, [objective.nominal, *others])
