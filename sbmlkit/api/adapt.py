"""`adapt`: which parameters drift over time, and how."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.api.adapt_ensemble import CHUNK, Finished, run_ensemble
from sbmlkit.api.adapt_inputs import merge_settings, prepare_genes, prepare_studies
from sbmlkit.api.adapt_result import AdaptResult
from sbmlkit.api.run import Run
from sbmlkit.engines.choice import stepper_for
from sbmlkit.errors import RunError, require
from sbmlkit.estimation.one_by_one import minimize_one_by_one
from sbmlkit.estimation.solver import compile_solver, minimize_batch
from sbmlkit.methods.adapt.baseline import Baseline
from sbmlkit.methods.adapt.members import Ensemble
from sbmlkit.methods.adapt.penalties import Weight
from sbmlkit.methods.adapt.quantities import Quantity, Trajectories, list_quantities
from sbmlkit.methods.adapt.summary import scan_weights, summarise
from sbmlkit.methods.adapt.verdicts import acceptance_limits
from sbmlkit.output.adapt_store import TrajectoryFile
from sbmlkit.output.petab import petab_files
from sbmlkit.problem.files import FilePath
from sbmlkit.problem.loading import load
from sbmlkit.problem.tables import TableSource

MAX_SAMPLES, MAX_SEGMENTS = 1_000_000, 10_000
_OPTIMIZERS = {"batched": minimize_batch, "pypesto": minimize_one_by_one}


def adapt(
    problem: Any,
    *,
    vary: Sequence[str] | None = None,
    genes: TableSource | bool | None = None,
    couples: TableSource | None = None,
    samples: int = 1000,
    segments: int = 200,
    conditions: Sequence[str] | None = None,
    formulas: Mapping[str, str] | None = None,
    shared_draws: Sequence[Sequence[str]] | None = None,
    not_drawn: Mapping[str, Sequence[float]] | None = None,
    group_sizes: Mapping[str, float] | float | None = None,
    smoothness: Weight | None = None,
    correlation_weight: Weight | None = None,
    fluctuation_weight: Weight | None = None,
    scan: bool = False,
    baseline: str = "prior",
    engine: str = "auto",
    optimizer: str = "batched",
    tolerance: float = 1e-6,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    progress: bool = False,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> AdaptResult:
    """Estimate how parameters drift over time, one time segment after another.

    Options that are left out come from the `adapt` section of the problem's sbmlkit.yaml, if it has one.

    Parameters
    ----------
    problem
        Anything that `load` takes. It is not modified.
    vary
        The parameters that may drift; by default, all estimated constants of the model.
    genes, couples
        Expression over time (gene, time, and mean with sd or repeated values) and the genes of each parameter
        (parameter, gene). `genes=False` leaves out those of sbmlkit.yaml.
    samples
        Members for each condition. Running again in the same `out` with more extends the ensemble.
    segments
        Nearly equal segments between the start and the last measurement. Each measurement ends one.
    conditions
        The conditions (PEtab v2: experiments) to run; by default all, each with an ensemble of its own.
    formulas
        Further quantities to follow, by name, such as {"share": "v1 / (v1 + v2)"}.
    shared_draws, not_drawn
        Groups of observables that come from one sample, and the times at which an observable is fixed by
        definition.
    group_sizes
        How many animals or samples stand behind a mean and its SD, for all observables or for each. The test
        for drift divides the SD by its root. The default, 1, is cautious, and right for a standard error.
    smoothness, correlation_weight, fluctuation_weight
        The weights of the paper's Eq. 13 (default 0.1), Eq. 8 (0.1) and Eq. 11 (1e-4). A pair (low, high) is
        drawn log-uniformly for each member.
    scan
        Draw both gene weights from wide ranges, to see which work.
    baseline
        Where each member's baseline fit starts: "prior", or "scatter" for the paper's scatter search.
    engine, optimizer
        "auto", "compiled" or "roadrunner"; "batched" or "pypesto".
    tolerance
        The relative error allowed in one integration step. The solver's tolerances follow it.
    seed
        If omitted, one is drawn and kept in the result.

    Raises
    ------
    InputError
        Before the long run, for anything that is wrong with the input.
    RunError
        If no member is accepted, or RoadRunner disagrees with the compiled engine. Single failures are listed
        in `AdaptResult.members`.
    """
    require(1 <= samples <= MAX_SAMPLES, f"samples must be from 1 to {MAX_SAMPLES:,}; got {samples}.")
    require(1 <= segments <= MAX_SEGMENTS, f"segments must be from 1 to {MAX_SEGMENTS:,}; got {segments}.")
    require(1e-10 <= tolerance <= 1e-4, f"ADAPT's tolerance must be from 1e-10 to 1e-4; got {tolerance}.")
    require(baseline in ("prior", "scatter"), f"baseline is 'prior' or 'scatter'; got {baseline!r}.")
    require(optimizer in _OPTIMIZERS, f"optimizer is 'batched' or 'pypesto'; got {optimizer!r}.")
    problem = load(problem)
    settings = merge_settings(
        problem,
        vary=vary,
        genes=None if genes is True else genes,
        couples=couples,
        formulas=formulas,
        shared_draws=shared_draws,
        not_drawn=not_drawn,
        group_sizes=group_sizes,
        smoothness=smoothness,
        correlation_weight=correlation_weight,
        fluctuation_weight=fluctuation_weight,
    )
    if genes is False:
        settings = replace(settings, genes=None, couples=None)
    weights, stepper = settings.weights(scan), stepper_for(problem.model, engine)
    studies = prepare_studies(problem, stepper, settings, conditions, segments)
    gene_sets, notes = prepare_genes(studies, settings)
    require(
        not scan or any(own.couples for own in gene_sets),
        "A scan of the gene weights needs genes and couples.",
    )
    quantities = list_quantities(studies, settings.formulas)
    deciding = {"segments": segments, "vary": {study.experiment: list(study.drifting) for study in studies}}
    deciding |= {
        "weights": asdict(weights),
        "shared_draws": settings.shared_draws,
        "not_drawn": settings.not_drawn,
    }
    deciding |= {"group_sizes": settings.group_sizes}
    deciding |= {"baseline": baseline, "engine": stepper.name, "optimizer": optimizer, "tolerance": tolerance}
    run = Run(
        "adapt",
        inputs={"problem": problem, "genes": gene_sets},
        settings=deciding,
        seed=seed,
        out=out,
        overwrite=overwrite,
        workers=workers,
        scheduler=scheduler,
        progress=progress,
    )
    ensembles = [
        Ensemble(study, own, weights, run.seed, tolerance, baseline == "scatter", _OPTIMIZERS[optimizer])
        for study, own in zip(studies, gene_sets, strict=True)
    ]
    run.runner.meanwhile(compile_solver)  # while this process compiles the integrator
    for ensemble in ensembles:
        Baseline(ensemble.study, ensemble.accuracy).runnable_point()

    times = np.unique(np.concatenate([study.grid for study in studies]))
    file = TrajectoryFile([study.experiment for study in studies], samples, times, quantities, CHUNK)
    finished = {}
    for row, (ensemble, study) in enumerate(zip(ensembles, studies, strict=True)):
        steps = slice(first := int(np.searchsorted(times, study.grid[0])), first + len(study.grid))
        finished[study.experiment] = run_ensemble(
            ensemble, samples, Trajectories(study, quantities), file, row, steps, run.runner
        )
    tables = _tables(finished, quantities)
    _add_members(file, finished)
    if assumed := sorted(
        {name for study in studies for output in study.outputs for name in output.assumed_noise}
    ):
        notes.append(
            f"Points without replicates have the nominal values of {', '.join(assumed)} as their "
            "noise. Fit those first."
        )
    if (moved := tables["members"]["start_moved"].mean()) > 0.05:
        notes.append(
            f"{moved:.0%} of the random starts led to no baseline near the data, and were moved "
            "toward one that does. "
            "Bands are therefore narrower than the bounds allow. Give bounds or priors within which "
            "the model runs."
        )
    if missing := int(problem.measurements["value"].isna().sum()):
        notes.append(f"{missing} rows of the measurement table have no value.")
    summary = _summary(finished, tables["members"]) | {
        "segments": len(times) - 1,
        "seed": run.seed,
        "notes": notes,
    }
    result = AdaptResult(summary, tables, file.finish(), petab_files(problem, folder="problem"))
    return run.finish(replace(result, files={**result.files, "best_member.xml": result.member_sbml()}))


def _tables(finished: Mapping[str, Finished], quantities: Mapping[str, Quantity]) -> dict[str, pd.DataFrame]:
    outcomes = {name: done.fitted.outcomes for name, done in finished.items()}
    members = pd.concat(outcomes, names=["condition", "sample"]).reset_index()
    rejections = members[members["outcome"] != "accepted"].value_counts(
        ["condition", "outcome", "cause", "time"]
    )
    tables = {"members": members, "rejections": rejections.rename("members").reset_index()}
    if not (members["outcome"] == "accepted").any():
        raise RunError(_why_none_was_accepted(tables["rejections"]))
    parts = {
        name: summarise(done.fitted, quantities)
        for name, done in finished.items()
        if (outcomes[name]["outcome"] == "accepted").any()
    }
    for table in dict.fromkeys(table for part in parts.values() for table in part):
        tables[table] = pd.concat(
            [part[table].assign(condition=name) for name, part in parts.items() if table in part],
            ignore_index=True,
        )
    if "groups" in tables and members[["correlation_weight", "fluctuation_weight"]].nunique().max() > 1:
        tables["weight_scan"] = scan_weights(members)
    return tables


def _why_none_was_accepted(rejections: pd.DataFrame) -> str:
    causes = [
        f"  {row.members} in {row.condition} "
        + (
            f"missed {row.cause} at time {row.time:g}"
            if row.outcome == "rejected"
            else f"failed at time {row.time:g}: {row.cause}"
        )
        for row in rejections.head(5).itertuples()
    ]
    advice = (
        "Let more parameters vary, above all those that act on these outputs; widen their bounds; "
        "lower the smoothness "
        "or the gene weights; or check that the SDs are not too small for what the model can do."
    )
    return "\n".join(
        [f"None of the {rejections['members'].sum()} members was accepted. Most often:", *causes, advice]
    )


def _add_members(file: TrajectoryFile, finished: Mapping[str, Finished]) -> None:
    """Who was accepted, and each member's values at the start at full precision."""
    fits = [done.fitted for done in finished.values()]
    problem = fits[0].ensemble.study.problem
    outside = [k for k, name in enumerate(problem.parameters) if name not in problem.model.index]
    file.add_dimension(
        "variable", [*problem.model.variables, *(list(problem.parameters)[k] for k in outside)]
    )
    initial = [
        np.hstack([f.members["initial"], f.ensemble.study.table_at(f.members["baseline"])[0][:, outside]])
        for f in fits
    ]
    file.add("initial", ("condition", "sample", "variable"), np.array(initial))
    file.add(
        "accepted", ("condition", "sample"), np.array([fit.outcomes["outcome"] == "accepted" for fit in fits])
    )


def _summary(finished: Mapping[str, Finished], members: pd.DataFrame) -> dict[str, Any]:
    def median(parts: list[np.ndarray]) -> float | None:
        values = np.concatenate([part.ravel() for part in parts])
        return float(np.median(values)) if len(values) else None

    fits = {name: done.fitted for name, done in finished.items()}
    accepted = {name: (fit.outcomes["outcome"] == "accepted").to_numpy() for name, fit in fits.items()}
    study = next(iter(fits.values())).ensemble.study
    differences = [done.replay_difference for done in finished.values() if done.replay_difference is not None]
    return {
        "samples": len(members),
        **{
            outcome: int((members["outcome"] == outcome).sum())
            for outcome in ("accepted", "rejected", "failed")
        },
        "engine": study.stepper.name,
        "engine_reason": study.stepper.reason,
        "problem": study.problem.name,
        "time_unit": study.problem.model.time_unit,
        "conditions": {name: int(mask.sum()) for name, mask in accepted.items()},
        "acceptance_sd": max(acceptance_limits(fit.ensemble.study).max() for fit in fits.values()),
        "replayed": sum(done.replayed for done in finished.values()),
        "replay_difference": max(differences, default=None),
        "correlation": median([fit.members["correlations"][accepted[name]] for name, fit in fits.items()]),
        "correlation_without_genes": median([done.control_correlations for done in finished.values()]),
        "evidence": {
            name: dict(
                zip(
                    ("constant_cost", "sparse_cost", "threshold"), fit.evidence["costs"].tolist(), strict=True
                )
            )
            for name, fit in fits.items()
        },
    }
