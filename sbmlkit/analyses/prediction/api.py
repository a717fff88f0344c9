"""`predict`: bands and contrasts for what would happen."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np
import pandas as pd

from sbmlkit.analyses.prediction import stored
from sbmlkit.analyses.prediction.held_out import HeldOut
from sbmlkit.analyses.prediction.result import Prediction
from sbmlkit.analyses.prediction.tables import Followed, central_rows, measured_points, summarise
from sbmlkit.arguments import listed
from sbmlkit.errors import Faults, require
from sbmlkit.estimation.batches import Jobs, Spool, run_jobs
from sbmlkit.estimation.ensemble import Ensemble
from sbmlkit.estimation.origin import EnsembleSource, Origin, opened, origin_of
from sbmlkit.estimation.quantities import Quantities, Quantity, chosen, described
from sbmlkit.exchange.members import member_sbml
from sbmlkit.exchange.petab import petab_files, plain_name
from sbmlkit.problem.changes import (
    OUTSET,
    Change,
    check_starting_changes,
    kept_at_start,
    read_scenarios,
    split_change,
)
from sbmlkit.runs.run import Run, analysis
from sbmlkit.runs.runner import Scheduler
from sbmlkit.tables.files import FilePath
from sbmlkit.tables.table import TableSource

if TYPE_CHECKING:
    from sbmlkit.analyses.expansion.result import Expansion

_MOST_VALUES, _LEAST_MEMBERS = 250_000_000, 500  # by default, more values than this thin the members
_MOST_EXPLAINED = 3  # quantities without a value

Scenarios = Mapping[str, tuple[Change, ...]]


@overload
def predict(  # type: ignore[overload-overlap]
    result: "Expansion", *, changes: str | Sequence[str], out: FilePath | None = None, overwrite: bool = False
) -> "Expansion": ...
@overload
def predict(
    result: EnsembleSource,
    *,
    changes: str | Sequence[str] | None = None,
    until: float | None = None,
    formulas: Mapping[str, str] | None = None,
    data: TableSource | None = None,
    outputs: str | Sequence[str] | None = None,
    conditions: str | Sequence[str] | None = None,
    times: Sequence[float] | None = None,
    members: int | None = None,
    engine: str = "auto",
    tolerance: float | None = None,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: Scheduler = None,
    progress: bool = False,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> Prediction: ...
@analysis
def predict(
    result: EnsembleSource,
    *,
    changes: str | Sequence[str] | None = None,
    until: float | None = None,
    formulas: Mapping[str, str] | None = None,
    data: TableSource | None = None,
    outputs: str | Sequence[str] | None = None,
    conditions: str | Sequence[str] | None = None,
    times: Sequence[float] | None = None,
    members: int | None = None,
    engine: str = "auto",
    tolerance: float | None = None,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: Scheduler = None,
    progress: bool = False,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> "Prediction | Expansion":
    """Predict every quantity with its band, and contrast scenarios and conditions member by member.

    Parameters
    ----------
    result
        The result of `fit`, `sample` or `adapt`, its folder, or an `Ensemble`. A problem stands for its
        nominal values. One member alone gives no bands and no probabilities. The result of `expand`
        takes `changes` alone, and answers as its own method `predict` does.
    changes
        Each as "NAME:ID=FORMULA@TIME". Those with one name make one scenario. A parameter, rule or flux
        follows the formula from that time on (by default 0), and a state is set once. In the formula, the id
        stands for what it would have been, so "more:k=1.2*k@56" raises k by a fifth on top of its drift.
        At the time -inf, as for a knock-out, the initial values and any pre-equilibration follow it too.
    until
        The last time, in the model's unit. By default that of the last measurement.
    formulas
        Further quantities by name, as formulas on the model's ids, the outputs and each other.
    data
        Measurements that the fit did not see, to score the prediction on: observable, time, value (or mean
        with sd, sem or n) and, where there are several, condition and scenario. A value may be "<0.4".
    outputs
        The ids or formulas to follow. By default all outputs, states, fluxes, rules and drifting parameters.
    conditions
        By default all that have members. After `fit` or `sample`, a condition without measurements may be
        named too. Later ones are divided by earlier ones.
    times
        When to predict. By default 50 to 125 round times, and those of measurements and changes.
    members
        Use at most this many, evenly spread. By default all, unless that takes over 1 GB of temporary files.
    engine
        "auto", "compiled" or "roadrunner".
    tolerance
        The relative error allowed in one integration step. By default 1e-6, or 1e-8 for one member, and
        less where errors pile up.
    seed
        Of the drift past the last measurement, and of the noise around `data`. If omitted, one is drawn.
    workers, scheduler
        How many cores to use (by default all), or a Dask client or its scheduler's address.
    progress
        Show the progress of long work.
    out, overwrite
        A folder for the result, and whether another run there may be replaced.

    Returns
    -------
    Prediction
        With the tables `predictions`, `contrasts` and `failures`, and any member as plain SBML. For the
        result of `expand` it is an `Expansion`.

    Raises
    ------
    InputError
        For an unknown id, or a time outside the course.
    RunError
        If every member of a scenario fails. Single failures are counted and listed.

    Examples
    --------
    >>> import sbmlkit
    >>> prediction = sbmlkit.predict("hepalip2", changes="less:FFA_uptake=0.5*FFA_uptake@96", outputs="x4")
    >>> last = prediction.contrasts.iloc[-1]
    >>> last["a"], last["b"], float(last["time"])
    ('less', 'unchanged', 504.0)
    """
    result = opened(result)
    if own_way := getattr(result, "predict", None):
        others = [until, formulas or None, data, outputs, conditions, times, members]
        require(all(option is None for option in others), "This result takes changes, and no other option.")
        return own_way(_lasting_changes(listed(changes)), out=out, overwrite=overwrite)
    origin = origin_of(result, listed(conditions))
    problem = origin.ensemble.problem
    scenarios = read_scenarios(listed(changes), problem)
    catalogues = {name: Quantities(problem, name, formulas) for name in origin.ensemble.conditions}
    held_out = None if data is None else HeldOut(data, problem, catalogues, list(scenarios))
    grid = _grid(origin, until, times, scenarios, held_out.times if held_out else [])
    quantities = _followed(origin, catalogues, listed(outputs), scenarios, held_out)
    size = len(grid) * len(scenarios) * sum(map(len, quantities.values()))
    origin = origin.thinned(max(_MOST_VALUES // max(size, 1), _LEAST_MEMBERS) if members is None else members)
    settings = {
        "changes": listed(changes),
        "formulas": dict(formulas or {}),
        "engine": engine,
        "tolerance": tolerance,
    }
    inputs = {
        "members": origin.identity,
        "times": grid,
        "followed": quantities,
        "data": held_out and held_out.rows,
    }
    run = Run(
        "predict", inputs=inputs, settings=settings, seed=seed, out=out, overwrite=overwrite, workers=workers,
        scheduler=scheduler, progress=progress,
    )  # fmt: skip
    ensemble = origin.until(grid.max(initial=origin.start), run.seed).ensemble
    followed = {name: Followed(list(own), origin.times_in(name, grid)) for name, own in quantities.items()}
    jobs: Jobs = {}
    for name, own in ensemble.conditions.items():
        read = [
            *(q.formula for q in quantities[name].values()),
            *(held_out.noise_formulas(name) if held_out else []),
        ]
        for scenario, made in scenarios.items() if len(followed[name].times) and read else ():
            check_starting_changes(problem, name, made, own.drift is not None)
            courses = origin.courses(name, followed[name].times, read, engine, tolerance, changes=made)
            jobs[name, scenario] = courses, own
    require(bool(jobs), "There is nothing to predict at these times.")
    followed = {name: followed[name] for name, _ in jobs}
    with Spool() as spool:
        failures = run_jobs(jobs, spool, run.runner, "Members").rename(columns={"job": "scenario"})
        unaffected = {
            job: courses.unaffected(own.drift) for job, (courses, own) in jobs.items() if courses.changes
        }
        predictions, contrasts = summarise(spool, followed, list(scenarios), unaffected)
        tables = {"predictions": predictions, "contrasts": contrasts, "failures": failures}
        tables |= held_out.scores(spool, followed, run.seed) if held_out else {}
        central = central_rows(spool, followed, list(scenarios))
        undefined = _undefined(predictions, spool)
        reasons = {
            row.id: _reason(row, spool, jobs, followed) for row in undefined[:_MOST_EXPLAINED].itertuples()
        }
    tables |= {"quantities": described(quantities.values()), "measured": measured_points(catalogues)}
    files = petab_files(problem, folder="problem") | _scenario_files(ensemble, scenarios, central)
    arrays, layout = stored.to_arrays(ensemble)
    summary = {
        **origin.summary,
        "scenarios": list(scenarios),
        "changes": listed(changes),
        "kept_at_start": kept_at_start(problem, [change for made in scenarios.values() for change in made]),
        "until": float(grid.max(initial=origin.start)),
        "failed": len(failures),
        "reading": held_out.reading if held_out else [],
        "undefined": undefined["id"].tolist(),
        "why_undefined": reasons,
        "central_members": {
            name: int(ensemble.conditions[name].numbers[row]) for name, row in central.items()
        },
        "ensemble": layout,
    }
    return run.finish(Prediction(summary, tables, arrays, files))


def _lasting_changes(texts: Sequence[str]) -> dict[str, dict[str, str]]:
    scenarios: dict[str, dict[str, str]] = {}
    faults = Faults()
    for text in texts:
        with faults.gather(f"The change {text[:100]!r}"):
            name, target, formula, time = split_change(text)
            require(not time, "this result takes changes from the start only. Remove @TIME.")
            scenarios.setdefault(name, {})[target] = formula
    faults.raise_any()
    return scenarios


def _grid(
    origin: Origin,
    until: float | None,
    times: Sequence[float] | None,
    scenarios: Scenarios,
    scored: Sequence[float],
) -> np.ndarray:
    start, asked = origin.start, origin.checked([] if times is None else times)
    wanted = [*asked, *scored]
    end = max([*wanted, start if len(asked) else origin.last_measured])
    end = end if until is None else origin.checked([until], "until")[0]
    settles = np.inf in origin.measured_times()
    faults = Faults(f"The time {time:g} is after until, {end:g}." for time in wanted if time > end)
    faults.extend(
        f"The scenario {name!r} changes {change.target} at time {change.time:g}, outside the course from "
        f"{start:g} to {end:g}." + " Give a later --until." * bool(change.time > end)
        for name, made in scenarios.items()
        for change in made
        if OUTSET < change.time < min(start, 0) or (change.time > end and not settles)
    )
    faults.raise_any()
    if len(asked):
        return np.unique(wanted)
    changed = [change.time for made in scenarios.values() for change in made if start < change.time <= end]
    return np.unique([*origin.grid(end), *wanted, *changed])


def _followed(
    origin: Origin,
    catalogues: Mapping[str, Quantities],
    outputs: Sequence[str],
    scenarios: Scenarios,
    held_out: HeldOut | None,
) -> dict[str, dict[str, Quantity]]:
    followed = chosen(catalogues, outputs, "output")
    for name, own in catalogues.items():
        drift = origin.ensemble.conditions[name].drift
        ids = own.of_kind("formula") + (held_out.ids(name) if held_out else [])
        if not outputs:
            ids = (
                own.of_kind("output", "formula", "state", "flux", "rule") + (drift.ids if drift else []) + ids
            )
            ids += [change.target for made in scenarios.values() for change in made]
        followed[name] |= {key: own[key] for key in ids}
    return followed


def _undefined(predictions: pd.DataFrame, spool: Spool) -> pd.DataFrame:
    """For each id, the first row at which a member that did not fail has no value."""
    ran = {job: reasons.count("") for job, reasons in spool.failures.items()}
    rows = predictions[predictions["members"] < max(ran.values())]
    expected = [ran[job] for job in zip(rows["condition"], rows["scenario"], strict=True)]
    return rows[rows["members"] < expected].drop_duplicates("id")


def _reason(row: Any, spool: Spool, jobs: Jobs, followed: Mapping[str, Followed]) -> dict[str, Any]:
    """Why the first such member has none."""
    job, own = (row.condition, row.scenario), followed[row.condition]
    (courses, members), formula, time = jobs[job], own.index[row.id], int(own.times.searchsorted(row.time))
    first = np.flatnonzero(np.isnan(spool.read(job, formula)[time]) & (np.array(spool.failures[job]) == ""))[
        :1
    ]
    reason = courses.why_undefined(members[first], formula, time)
    return {"condition": row.condition, "scenario": row.scenario, "time": str(row.time), "reason": reason}


def _scenario_files(ensemble: Ensemble, scenarios: Scenarios, central: Mapping[str, int]) -> dict[str, str]:
    """Each scenario as SBML, for the central member of the first condition."""
    files: dict[str, str] = {}
    for scenario, changes in list(scenarios.items())[1:]:
        stem = f"scenarios/{plain_name(scenario)}"
        while f"{stem}.xml".lower() in map(str.lower, files):
            stem += "_"
        files[f"{stem}.xml"] = member_sbml(ensemble, *next(iter(central.items())), changes)
    return files
