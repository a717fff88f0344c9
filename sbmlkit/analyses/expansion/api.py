"""`expand`: grow a core model across a phosphoproteome."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.inputs import Sources, read_sources
from sbmlkit.analyses.expansion.method import validation
from sbmlkit.analyses.expansion.method.fitting import compile_fitter
from sbmlkit.analyses.expansion.method.procedure import Settings, run_expansion
from sbmlkit.analyses.expansion.method.setup import Setup, set_up, unmatched
from sbmlkit.analyses.expansion.method.tables import core_tables, expansion_tables, prior_counts
from sbmlkit.analyses.expansion.models import with_models
from sbmlkit.analyses.expansion.result import CORE_FILE, Expansion
from sbmlkit.arguments import listed
from sbmlkit.errors import Faults, RunError
from sbmlkit.estimation.solver import compile_solver
from sbmlkit.runs.run import Run
from sbmlkit.runs.runner import Arrays
from sbmlkit.tables.files import FilePath
from sbmlkit.tables.table import TableSource

# A smaller study is done before a worker has started.
_LEAST_SITES_FOR_WORKERS = 1_000


def expand(
    dataset: str | None = None,
    *,
    sites: TableSource | None = None,
    sample_sheet: TableSource | None = None,
    prior: TableSource | Sequence[TableSource] | None = None,
    core: Any = None,
    condition: str | None = None,
    map: TableSource | None = None,
    start: float | str | None = None,
    inputs: TableSource | None = None,
    predict: Sequence[str] | None = None,
    changes: Mapping[str, Mapping[str, float | str]] | None = None,
    perturbations: TableSource | None = None,
    log2: bool = False,
    paper: bool = False,
    errors: str | None = None,
    relative_error: float | None = None,
    signs: bool = True,
    residues: bool = True,
    data_driven: bool = True,
    rewirings: int = 1,
    submodel: Sequence[str] = (),
    exports: bool = True,
    time_unit: str | None = None,
    engine: str = "auto",
    optimizer: str = "auto",
    seed: int | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    progress: bool = False,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> Expansion:
    """Add measured phosphosites to a core model, layer by layer, each driven by parents that are already in.

    Parameters
    ----------
    dataset
        "demo" (synthetic) or "humphrey2013" (after `sbmlkit.data`). It supplies the tables not given.
    sites
        Time courses as fold changes: site, gene, time, with mean and sem or repeated values; or wide.
    sample_sheet
        For sites with a column for each sample: sample, time, and optionally condition and replicate.
    prior
        Gene edges (source, target, and optionally confidence, sign, residue), an OmniPath export, or several.
    core, condition
        A PEtab problem or an SBML model, and its condition in which the sites were measured.
    map
        The core's variables that can be parents: site, gene, formula. By default the table that the
        problem's sbmlkit.yaml names as `sites`.
    start
        The core's time of the stimulus, if it rests first: a number, or a parameter that each condition sets.
    inputs
        Instead of a core, its curves: site, gene, time, value, and optionally condition.
    predict
        Other conditions of the core to predict. Those of `inputs` and of `perturbations` always are.
    changes
        New conditions to predict, each `condition` with some values changed: {"drug": {"k1": "k1 / 10"}}.
    perturbations
        Measured ratios to control: site, condition, time, value. They score the predictions and reach no fit.
    log2
        The values of `sites` and `perturbations` are log2.
    paper
        Follow the published procedure: the first parent that passes, errors as measured, an unscaled screen,
        flat sites in the model, no signs or residues, and a column `responder` for the first phase.
    errors
        "moderated" or "measured". By default moderated, unless `paper`.
    relative_error
        The typical standard error of a mean, as a share of it. By default the median of the data.
    signs, residues
        Follow the prior's signs and residues, where it has them.
    data_driven
        Run the last phase, in which the data propose parents that the prior lacks.
    rewirings
        The number of control runs on a randomly rewired prior. Other workers run them beside the model.
    submodel
        Sites or genes to save with their ancestors, in `submodel/`.
    exports
        Write the SBML model, its PEtab problem and the GraphML, and replay some sites in RoadRunner.
    time_unit
        Such as "min", if neither the tables nor the core say. All must count time in one unit.
    engine, optimizer
        "roadrunner" with "pypesto" runs every fit on those two: a cross-check for a few sites.
    seed
        Orders parents of equal confidence, rewires the prior and resamples genes. If omitted, one is drawn.
    workers, scheduler
        The number of processes (by default all cores), or a Dask scheduler's address or client.
    out, overwrite
        A folder to save the result in, and whether it may replace another run.

    Raises
    ------
    InputError
        With every fault in the inputs, before any fit.
    RunError
        If no site could be added.
    """
    errors = errors or ("measured" if paper else "moderated")
    _check_options(errors, relative_error, rewirings, engine, optimizer)
    predict, submodel = listed(predict) or None, listed(submodel)
    sources = Sources(
        sites,
        prior,
        core,
        condition,
        map,
        start,
        inputs,
        predict,
        changes,
        perturbations,
        time_unit,
        sample_sheet,
    )
    given = read_sources(dataset, sources, log2=log2, engine=engine, submodel=submodel)
    edges = given.edges if signs and not paper else given.edges.assign(sign=0)
    edges = edges if residues and not paper else edges.assign(residue="")
    setup = set_up(
        given.core,
        given.sites,
        moderated=errors == "moderated",
        relative_error=relative_error,
        given_responders=paper,
    )
    not_matched, warnings = unmatched(setup.nodes, edges)
    notes, measured = [*given.edges.attrs["notes"], *setup.notes], None
    if given.perturbations is not None:
        measured, left_out = validation.usable_perturbations(given.perturbations, setup, given.core)
        notes += left_out

    study, conditions = setup.study, given.core.conditions
    of_core = core_tables(given.core, np.append(0.0, study.grid.times))
    settings = Settings(
        paper, data_driven, compiled=engine != "roadrunner", scores_controls=measured is not None
    )
    run = Run(
        "expand",
        inputs={
            "sites": [setup.nodes, study.mean, study.weight, study.first_phase, study.grid.times],
            "prior": edges,
            "core": [given.core.sbml, of_core["core_curves"]],
            "perturbations": measured,
        },
        settings=asdict(settings)
        | {"errors": errors, "rewirings": rewirings, "conditions": list(conditions)},
        seed=seed,
        out=out,
        overwrite=overwrite,
        workers=workers,
        scheduler=scheduler,
        progress=progress,
    )
    runs = _grow(setup, edges, settings, rewirings, run)
    responding = int((~study.flat & ~study.is_core).sum())
    if not len(runs[0]["model"]):
        raise RunError(
            f"No site could be added: a flat line fits {study.flat.sum():,} sites, and no parent fits any of "
            f"the other {responding:,}. Check that the core and the sites count time in one unit, from the "
            "stimulus."
        )

    tables = expansion_tables(setup, runs[0])
    tables |= {"prior_control": prior_counts(setup, runs), "unmatched": not_matched, **of_core}
    tables |= validation.prediction_tables(setup, given.core, runs, measured, run.seed)
    if given.truth is not None:
        tables["true_network"] = given.truth
    summary = {
        "sites": len(tables["sites"]),
        "layers": int(tables["sites"]["layer"].max()),
        "explained": int((~tables["sites"]["flat"]).sum()),
        "responding": responding,
        "flat": len(tables["flat_sites"]),
        "sites_by_phase": tables["sites"]["phase"].value_counts(sort=False).to_dict(),
        "paper": paper,
        "errors": errors,
        "relative_error": setup.typical_error,
        "engine": "compiled" if settings.compiled else "roadrunner",
        "seed": run.seed,
        "title": given.title,
        "time_unit": given.time_unit,
        "warnings": warnings,
        "notes": notes,
    }
    result = Expansion(summary, tables, files={CORE_FILE: given.core.sbml})
    return run.finish(with_models(result, whole=exports, submodel=submodel))


def _grow(setup: Setup, edges: pd.DataFrame, settings: Settings, rewirings: int, run: Run) -> list[Arrays]:
    """The model on the true prior, then the controls."""
    runner = run.runner
    if settings.compiled and len(setup.nodes) < _LEAST_SITES_FOR_WORKERS:
        runner = replace(runner, workers=1)
    elif settings.compiled:
        # On first use two processes share the compiling, where each would do all of it.
        runner.meanwhile(compile_solver)
        if rewirings:
            runner.meanwhile(compile_fitter)
    threads = max(1, runner.local_cores // (rewirings + 1))
    work = partial(
        run_expansion,
        study=setup.study,
        edges=edges,
        nodes=setup.nodes,
        settings=settings,
        seed=run.seed,
        threads=threads,
    )
    return list(runner.map(work, {str(index): index for index in range(rewirings + 1)}, label="Networks"))


def _check_options(
    errors: str, relative_error: float | None, rewirings: int, engine: str, optimizer: str
) -> None:
    faults = Faults()
    if errors not in ("moderated", "measured"):
        faults.append(f"errors must be moderated or measured; got {errors!r}.")
    if relative_error is not None and not 0 < relative_error <= 2:
        faults.append(
            f"relative_error must be above 0 and at most 2, such as 0.15 for 15%; got {relative_error}."
        )
    if not 0 <= rewirings <= 1000:
        faults.append(f"rewirings must be from 0 to 1000; got {rewirings}.")
    if engine not in ("auto", "compiled", "roadrunner"):
        faults.append(f"engine must be auto, compiled or roadrunner; got {engine!r}.")
    elif optimizer not in ("auto", own := "pypesto" if engine == "roadrunner" else "batched"):
        faults.append(
            f"With engine {engine} the optimizer is {own}, not {optimizer!r}. "
            "For the cross-check, pass --engine roadrunner --optimizer pypesto."
        )
    faults.raise_any()
