"""`adapt`: which parameters drift over time, and how."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from sbmlkit.analyses.adapt.ensemble import run_ensembles
from sbmlkit.analyses.adapt.inputs import merge_settings, prepare_genes, prepare_studies
from sbmlkit.analyses.adapt.method.baseline import runnable_point
from sbmlkit.analyses.adapt.method.members import Ensemble
from sbmlkit.analyses.adapt.method.noise import raise_assumed_noise
from sbmlkit.analyses.adapt.method.penalties import Weight
from sbmlkit.analyses.adapt.method.quantities import list_quantities
from sbmlkit.analyses.adapt.result import AdaptResult
from sbmlkit.analyses.adapt.tables import adapt_notes, adapt_summary, adapt_tables
from sbmlkit.engines.choice import stepper_for
from sbmlkit.errors import require
from sbmlkit.estimation.one_by_one import minimize_one_by_one
from sbmlkit.estimation.solver import compile_solver, minimize_batch
from sbmlkit.exchange.petab import petab_files
from sbmlkit.problem.loading import load
from sbmlkit.runs.run import Run
from sbmlkit.tables.files import FilePath
from sbmlkit.tables.table import TableSource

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
    run = Run(
        "adapt",
        inputs={"problem": problem, "genes": gene_sets},
        settings={
            "segments": segments,
            "vary": {study.experiment: list(study.drifting) for study in studies},
            "weights": asdict(weights),
            "shared_draws": settings.shared_draws,
            "not_drawn": settings.not_drawn,
            "group_sizes": settings.group_sizes,
            "baseline": baseline,
            "engine": stepper.name,
            "optimizer": optimizer,
            "tolerance": tolerance,
        },
        seed=seed,
        out=out,
        overwrite=overwrite,
        workers=workers,
        scheduler=scheduler,
        progress=progress,
    )
    run.runner.meanwhile(compile_solver)  # while this process compiles the integrator
    ensembles, noise_factors = [], {}
    for given, own in zip(studies, gene_sets, strict=True):
        study, noise_factors[given.experiment] = raise_assumed_noise(given, runnable_point(given))
        ensembles.append(
            Ensemble(study, own, weights, run.seed, tolerance, baseline == "scatter", _OPTIMIZERS[optimizer])
        )
    fits, file = run_ensembles(ensembles, samples, quantities, run.runner)
    tables = adapt_tables(fits, quantities)
    data = file.finish()
    notes += adapt_notes(problem, tables["members"], noise_factors)
    summary = adapt_summary(fits) | {"segments": data.sizes["time"] - 1, "seed": run.seed, "notes": notes}
    result = AdaptResult(summary, tables, data, petab_files(problem, folder="problem"))
    return run.finish(replace(result, files={**result.files, "best_member.xml": result.member_sbml()}))
