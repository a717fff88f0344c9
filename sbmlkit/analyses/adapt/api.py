"""`adapt`: which parameters drift over time, and how."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

from sbmlkit.analyses.adapt import validation
from sbmlkit.analyses.adapt.inputs import KNOTS, SEGMENTS, merge_settings, prepare
from sbmlkit.analyses.adapt.method.paper.penalties import Weight
from sbmlkit.analyses.adapt.method.whole_course.members import PosteriorMembers
from sbmlkit.analyses.adapt.plan import AdaptPlan, PaperOptions
from sbmlkit.analyses.adapt.result import AdaptResult
from sbmlkit.analyses.adapt.running import run_estimators
from sbmlkit.analyses.adapt.tables import Findings
from sbmlkit.errors import require
from sbmlkit.estimation.one_by_one import minimize_one_by_one
from sbmlkit.estimation.solver import compile_solver, minimize_batch
from sbmlkit.exchange.petab import petab_files
from sbmlkit.problem.loading import ProblemSource, load
from sbmlkit.runs.run import Run, analysis
from sbmlkit.runs.runner import Scheduler
from sbmlkit.tables.files import FilePath
from sbmlkit.tables.table import TableSource

MAX_SAMPLES, MAX_SEGMENTS, MAX_KNOTS = 1_000_000, 10_000, 8
_OPTIMIZERS = {"batched": minimize_batch, "pypesto": minimize_one_by_one}


@analysis
def adapt(
    problem: ProblemSource,
    *,
    paper: bool = False,
    vary: Sequence[str] | None = None,
    genes: TableSource | bool | None = None,
    couples: TableSource | None = None,
    samples: int = 1000,
    segments: int = SEGMENTS,
    knots: int = KNOTS,
    least_change: float = 1.2,
    limits: Sequence[str] | None = None,
    validate: bool = False,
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
    scheduler: Scheduler = None,
    progress: bool = False,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> AdaptResult:
    """Estimate which parameters drift over time, and how.

    The baseline and the drift of all conditions are fitted at once, and each member is a draw from their
    posterior. Options that are left out come from the `adapt` section of the problem's sbmlkit.yaml.

    Parameters
    ----------
    problem
        Anything that `load` takes. It is not modified.
    paper
        Step forward one segment after another, as van Riel et al. (2021) do. The three weights, `scan`,
        `baseline="scatter"` and `optimizer="pypesto"` belong to that method, and each selects it.
    vary
        The parameters that may drift; by default, all estimated constants of the model.
    genes, couples
        Expression over time (gene, time, and mean with sd or repeated values) and the genes of each parameter
        (parameter, gene). `genes=False` leaves out those of sbmlkit.yaml.
    samples
        Members for each condition. Running again in the same `out` with more extends the ensemble.
    segments
        Nearly equal steps of the trajectories' time grid. Each measurement ends one. The paper's method fits
        each in turn.
    knots
        How many knots the drift has to each interval between sampling times.
    least_change
        The fold change, up or down and at any time, from which a parameter counts as drifting.
    limits
        Inequalities that hold at all times, such as "uptake <= 5". They are soft, by 2% or by what follows
        "+-" at their end.
    validate
        Also leave out each time in turn, and score its prediction beside straight lines and constant
        parameters.
    conditions
        The conditions (PEtab v2: experiments) to fit; by default all.
    formulas
        Further quantities to follow, by name, such as {"share": "v1 / (v1 + v2)"}.
    shared_draws, not_drawn
        Groups of observables that come from one sample, so that their errors go together; and the times at
        which an observable is fixed by definition.
    group_sizes
        How many animals or samples stand behind a mean and its SD, for all observables or for each. The SD is
        divided by its root. The default, 1, is cautious, and right for a standard error.
    smoothness, correlation_weight, fluctuation_weight
        The paper's penalties: on any change of a parameter without genes (default 0.1), on not following the
        genes (0.1), and on changing while they do not (1e-4). A pair (low, high) is drawn for each member.
    scan
        Draw both gene weights from wide ranges, to see which work.
    baseline
        Where the paper's baseline fits start: "prior", or "scatter" for its scatter search.
    engine, optimizer
        "auto", "compiled" or "roadrunner"; "batched" or "pypesto".
    tolerance
        The relative error allowed in one integration step. The search's tolerances follow it.
    seed
        If omitted, one is drawn and kept in the result.
    workers, scheduler
        How many cores to use (by default all), or a Dask client or its scheduler's address.
    progress
        Show the progress of long work.
    out, overwrite
        A folder for the result, and whether another run there may be replaced.

    Returns
    -------
    AdaptResult
        With `fits_data`, the `drift` of each parameter, the `trajectories`, and the `ensemble`.

    Raises
    ------
    InputError
        Before the long run, for anything that is wrong with the input.
    RunError
        If no member is accepted, or a second simulation disagrees with the members. Single failures are
        listed in `AdaptResult.members`.

    Examples
    --------
    >>> import sbmlkit
    >>> result = sbmlkit.adapt("toy", samples=40, seed=0, workers=1)
    >>> result.fits_data, result.drift["id"].iloc[0], result.drift["verdict"].iloc[0]
    (True, 'k1', 'drifts')
    """
    require(1 <= samples <= MAX_SAMPLES, f"samples must be from 1 to {MAX_SAMPLES:,}; got {samples}.")
    require(1 <= segments <= MAX_SEGMENTS, f"segments must be from 1 to {MAX_SEGMENTS:,}; got {segments}.")
    require(knots in range(1, MAX_KNOTS + 1), f"knots must be from 1 to {MAX_KNOTS}; got {knots}.")
    require(
        1.05 <= least_change < math.inf, f"least_change is a fold change of 1.05 or more; got {least_change}."
    )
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
        limits=limits,
        shared_draws=shared_draws,
        not_drawn=not_drawn,
        group_sizes=group_sizes,
        smoothness=smoothness,
        correlation_weight=correlation_weight,
        fluctuation_weight=fluctuation_weight,
    )
    if genes is False:
        settings = replace(settings, genes=None, couples=None)
    given = {"scan": scan, "baseline": baseline != "prior", "optimizer": optimizer != "batched"}
    selecting = (
        [] if paper else [*settings.stated_weights, *(name for name, is_set in given.items() if is_set)]
    )
    paper, weights = paper or bool(selecting), settings.weights(scan)
    prepared = prepare(
        problem, settings, paper=paper, engine=engine, conditions=conditions, segments=segments, knots=knots
    )
    studies = prepared.studies
    require(
        not scan or any(own.couples for own in prepared.genes),
        "A scan of the gene weights needs genes and couples.",
    )
    if validate:
        validation.folds_of(studies)
    of_paper = {"weights": asdict(weights), "baseline": baseline, "optimizer": optimizer}
    run = Run(
        "adapt",
        inputs={"problem": problem, "genes": prepared.genes},
        settings={
            "method": "paper" if paper else "whole course",
            "segments": segments,
            "knots": knots,
            "vary": {study.experiment: list(study.drifting) for study in studies},
            "limits": [[limit.text, limit.excess.fingerprint] for limit in prepared.limits],
            "shared_draws": settings.shared_draws,
            "not_drawn": settings.not_drawn,
            "group_sizes": settings.group_sizes,
            "engine": studies[0].stepper.name,
            "tolerance": tolerance,
            **(of_paper if paper else {}),
        },
        extent={"samples": samples},
        seed=seed,
        out=out,
        overwrite=overwrite,
        workers=workers,
        scheduler=scheduler,
        progress=progress,
    )
    if paper:
        run.runner.meanwhile(compile_solver)  # while this process compiles the other kernels
    options = PaperOptions(weights, baseline == "scatter", _OPTIMIZERS[optimizer]) if paper else None
    plan = AdaptPlan(studies, prepared.genes, prepared.limits, knots, run.seed, tolerance, options)
    estimators = plan.estimators()
    fits, file = run_estimators(estimators, samples, prepared.quantities, tolerance, run.runner)
    posterior = next(own.posterior for own in estimators.values() if isinstance(own, PosteriorMembers))
    found = Findings(estimators["members"], posterior, fits, prepared.quantities, least_change)
    data, scores = file.finish(), None
    if validate:
        found.tables["validation"] = validation.validate(plan, found.points, run.runner)
        scores = validation.validation_summary(found.tables["validation"])
    selected = [
        f"Only the paper's forward method has {', '.join(selecting)}, so that method was used, as "
        "with --paper."
    ]
    summary = found.summary() | {"validation": scores, "segments": data.sizes["time"] - 1, "seed": run.seed}
    summary |= {
        "reading": prepared.reading,
        "notes": [*selected * bool(selecting), *prepared.notes, *found.notes()],
    }
    result = AdaptResult(summary, found.tables, data, petab_files(problem, folder="problem"))
    return run.finish(replace(result, files={**result.files, "best_member.xml": result.member_sbml()}))
