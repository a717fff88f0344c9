"""`expand`: grow a core model across a phosphoproteome."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.exports import CORE_FILE
from sbmlkit.analyses.expansion.inputs import ExpansionInputs, ExpansionSources, read_sources
from sbmlkit.analyses.expansion.method import validation
from sbmlkit.analyses.expansion.method.data import LogData
from sbmlkit.analyses.expansion.method.pairs import site_pairs
from sbmlkit.analyses.expansion.method.paper.procedure import run_growth
from sbmlkit.analyses.expansion.method.procedure import (
    HELD_OUT,
    SHUFFLED,
    SearchSettings,
    prior_of,
    run_search,
)
from sbmlkit.analyses.expansion.method.remainder import with_remainder
from sbmlkit.analyses.expansion.method.setup import BYPASS, ExpansionSetup, set_up, set_up_paper
from sbmlkit.analyses.expansion.method.tables import (
    control_table,
    core_tables,
    expansion_tables,
    prior_counts,
)
from sbmlkit.analyses.expansion.method.unmatched import unmatched
from sbmlkit.analyses.expansion.models import with_models
from sbmlkit.analyses.expansion.result import Expansion
from sbmlkit.analyses.expansion.summary import ExpansionSummary
from sbmlkit.arguments import listed
from sbmlkit.errors import Faults
from sbmlkit.estimation.solver import compile_solver
from sbmlkit.problem.loading import ModelSource, ProblemSource
from sbmlkit.runs.run import Run, analysis
from sbmlkit.runs.runner import Arrays, Scheduler
from sbmlkit.tables.files import FilePath
from sbmlkit.tables.table import TableSource


@analysis
def expand(
    dataset: str | None = None,
    *,
    sites: TableSource | None = None,
    sample_sheet: TableSource | None = None,
    prior: TableSource | Sequence[TableSource] | None = None,
    core: ProblemSource | ModelSource | None = None,
    condition: str | None = None,
    map: TableSource | None = None,
    start: float | str | None = None,
    inputs: TableSource | None = None,
    predict: Sequence[str] | None = None,
    changes: Mapping[str, Mapping[str, float | str]] | None = None,
    perturbations: TableSource | None = None,
    fit_perturbation: str | Sequence[str] = (),
    log2: bool | None = None,
    normalise: bool = True,
    paper: bool = False,
    fdr: float = 0.05,
    errors: str | None = None,
    relative_error: float | None = None,
    signs: bool = True,
    residues: bool = True,
    data_driven: bool = True,
    controls: bool = True,
    rewirings: int = 1,
    submodel: str | Sequence[str] = (),
    exports: bool = True,
    time_unit: str | None = None,
    engine: str = "auto",
    optimizer: str = "auto",
    seed: int | None = None,
    workers: int | None = None,
    scheduler: Scheduler = None,
    progress: bool = False,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> Expansion:
    """Add measured phosphosites to a core model, each driven by one or two parents that are already in it.

    Parameters
    ----------
    dataset
        "demo" (synthetic) or "humphrey2013" (after `sbmlkit.data`). It supplies the tables not given.
    sites
        Time courses, as intensities or fold changes: site, gene, time, with repeated values or mean and sem;
        or wide. With a column `condition`, all its conditions are fitted at once.
    sample_sheet
        For sites with a column for each sample: sample, time, and optionally condition and replicate.
    prior
        Gene edges (source, target, and optionally confidence, sign, residue, source_type), an OmniPath
        export, or several.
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
        Measured ratios to control: site, condition, time, value. They score the predictions.
    fit_perturbation
        The conditions of `perturbations` that join the fit instead.
    log2
        The values of `sites` and `perturbations` are log2, or with False linear. By default their headers
        decide, and values that look like logarithms are refused.
    normalise
        Scale samples of intensities if their replicates differ in loading. Not with `paper`.
    paper
        Follow the published procedure: linear fold changes with their errors as measured, the first parent
        that passes, flat sites in the model, and a column `responder` for the first phase.
    fdr
        The false discovery rate at which a site counts as responding. Only those enter the model.
    errors
        "moderated" (shared across sites) or "measured". By default moderated, unless `paper`.
    relative_error
        The typical standard error of a mean, as a share of it. By default it comes from the replicates.
    signs, residues
        Follow the prior's signs and residues, where it has them.
    data_driven
        Let a site follow a curve that the prior does not propose for it.
    controls
        Repeat the search on shuffled times, and with a replicate held out.
    rewirings
        The number of control runs on a randomly rewired prior.
    submodel
        Sites or genes to save with their ancestors, in `submodel/`.
    exports
        Write the SBML model, its PEtab problem and the GraphML, and replay some sites in RoadRunner.
    time_unit
        Such as "min", if neither the tables nor the core say. Times in other units are converted.
    engine, optimizer
        "roadrunner" with "pypesto" finishes every fit on those two: a cross-check for a few sites.
    seed
        For the resampling and the controls. If omitted, one is drawn.
    workers, scheduler
        The number of processes (by default all cores), or a Dask scheduler's address or client.
    progress
        Show how far the run has come.
    out, overwrite
        A folder to save the result in, and whether it may replace another run.

    Returns
    -------
    Expansion
        The model's sites, the weight and stability of each edge, the predictions and the controls. If no
        site responds, or none fits a parent, `sites` is empty and the report says why.

    Raises
    ------
    InputError
        With every fault in the inputs, before any fit.

    Examples
    --------
    >>> import sbmlkit
    >>> result = sbmlkit.expand("demo", fit_perturbation="inhibit_MID", controls=False, exports=False, seed=1)
    >>> sure = result.edges.query("stability >= 0.8")
    >>> knocked = result.predict({"less": {sure["parent"].iloc[0]: 0.1}})
    >>> list(knocked.predictions["condition"].unique())
    ['less']
    """
    errors, fitted = errors or ("measured" if paper else "moderated"), listed(fit_perturbation)
    _check_options(errors, relative_error, rewirings, engine, optimizer, fdr, paper and bool(fitted))
    sources = ExpansionSources(
        sites, sample_sheet, prior, core, condition, map, start, inputs, listed(predict) or None, changes,
        perturbations, time_unit,
    )  # fmt: skip
    submodel = listed(submodel)
    given = read_sources(
        dataset,
        sources,
        log2=log2,
        normalise=normalise and not paper,
        engine=engine,
        submodel=submodel,
        fitted=fitted,
    )
    edges = given.edges if signs and not paper else given.edges.assign(sign=0)
    edges = edges if residues and not paper else edges.assign(residue="")
    setup = _set_up(given, fitted, paper, fdr, moderated=errors == "moderated", relative_error=relative_error)
    not_matched, warnings = unmatched(setup.nodes[setup.nodes["gene"] != BYPASS], edges)
    measured = None
    if given.perturbations is not None:
        measured, notes = validation.usable_perturbations(given.perturbations, setup)
        setup = replace(setup, notes=[*setup.notes, *notes])

    data, of_core = setup.data, core_tables(given.core, setup)
    run = Run(
        "expand",
        inputs={
            "sites": [setup.nodes, data.points if isinstance(data, LogData) else data, data.grid.times],
            "prior": edges,
            "core": [given.core.sbml, of_core["core_curves"]],
            "perturbations": measured,
        },
        settings={
            "paper": paper,
            "data_driven": data_driven,
            "compiled": engine != "roadrunner",
            "errors": errors,
            "fdr": fdr,
            "controls": controls,
            "rewirings": rewirings,
            "conditions": list(given.core.conditions),
            "fitted": list(setup.conditions),
        },
        seed=seed,
        out=out,
        overwrite=overwrite,
        workers=workers,
        scheduler=scheduler,
        progress=progress,
    )
    scores = measured is not None and not measured["condition"].isin(setup.conditions).all()
    settings = SearchSettings(
        data_driven, engine != "roadrunner", len(given.core.conditions) > 1, scores, fdr, run.seed, threads=1
    )
    responds = (~data.flat & ~data.is_core).any()
    tasks: list[int | str] = [*range(1 + rewirings * responds)]
    if isinstance(data, LogData) and responds:
        prior_edges = prior_of(edges, setup.nodes, site_pairs(edges, setup.nodes))
        setup = replace(setup, data=with_remainder(data, prior_edges))
        tasks += [*[HELD_OUT] * data.points.has_replicates, SHUFFLED] * controls
    done = dict(zip(tasks, _search(setup, edges, settings, tasks, run), strict=True))
    runs = [arrays for task, arrays in done.items() if isinstance(task, int)]

    tables = expansion_tables(setup, runs[0])
    tables |= {"prior_control": prior_counts(setup, runs), "unmatched": not_matched, **of_core}
    tables |= validation.prediction_tables(
        setup, given.core, runs if scores else runs[:1], measured, run.seed
    )
    if given.truth is not None:
        tables["true_network"] = given.truth
    if isinstance(data, LogData):
        tables["controls"] = control_table(done)
    summary = _summary(given, setup, tables, settings, errors, warnings)
    files = {CORE_FILE: given.core.sbml}
    if model := given.core_model:
        tables["core_map"] = model.site_map[["site", "gene"]].assign(formula=model.site_map["text"])
        files |= model.files()
    result = Expansion(summary.stored(), tables, files=files)
    return run.finish(with_models(result, whole=exports, submodel=submodel))


def _summary(
    given: ExpansionInputs,
    setup: ExpansionSetup,
    tables: Mapping[str, pd.DataFrame],
    settings: SearchSettings,
    errors: str,
    warnings: list[str],
) -> ExpansionSummary:
    sites, data = tables["sites"], setup.data
    summary = ExpansionSummary(
        sites=len(sites),
        layers=sites["layer"].nunique(),
        explained=int((~sites["flat"]).sum()),
        responding=int((~data.flat & ~data.is_core).sum()),
        flat=len(tables["flat_sites"]),
        sites_by_phase=sites["phase"].value_counts(sort=False).to_dict(),
        paper=not isinstance(data, LogData),
        errors=errors,
        relative_error=setup.typical_error,
        engine="compiled" if settings.compiled else "roadrunner",
        seed=settings.seed,
        title=given.title,
        time_unit=given.time_unit,
        warnings=warnings,
        notes=setup.notes,
        reading=given.reading,
        fitted_conditions=list(setup.conditions),
        stimulus_time=given.core_model.start if given.core_model else None,
    )
    if not isinstance(data, LogData):
        return summary
    return replace(
        summary,
        fdr=settings.fdr,
        scatter_log2=data.response.scatter / np.log(2),
        remainder_log2=data.remainder / np.log(2),
        enzymes_known=bool(given.edges["enzyme"].any()),
        condition_ids=given.core.start_ids,
    )


def _set_up(
    given: ExpansionInputs,
    fitted: Sequence[str],
    paper: bool,
    fdr: float,
    *,
    moderated: bool,
    relative_error: float | None,
) -> ExpansionSetup:
    ratios, sites = given.perturbations, given.sites
    if ratios is not None:
        validation.check_perturbations(ratios, given.core, sites.sites["site"], sites.samples["time"].max())
    if paper:
        return set_up_paper(given.core, sites, moderated=moderated, relative_error=relative_error)
    ratios = ratios[ratios["condition"].isin(fitted)] if ratios is not None and fitted else None
    return set_up(given.core, sites, ratios, moderated=moderated, relative_error=relative_error, fdr=fdr)


def _search(
    setup: ExpansionSetup, edges: pd.DataFrame, settings: SearchSettings, tasks: Sequence[int | str], run: Run
) -> list[Arrays]:
    """The model on the true prior, and the controls beside it. Cores that are left over share the fits."""
    runner = run.runner
    if settings.compiled:
        runner.meanwhile(compile_solver)
    work: Callable[..., Arrays] = run_search if isinstance(setup.data, LogData) else run_growth
    work = partial(
        work,
        data=setup.data,
        edges=edges,
        nodes=setup.nodes,
        settings=replace(settings, threads=max(1, runner.local_cores // len(tasks))),
    )
    return list(runner.map(work, {str(task): task for task in tasks}, label="Networks"))


def _check_options(
    errors: str,
    relative_error: float | None,
    rewirings: int,
    engine: str,
    optimizer: str,
    fdr: float,
    paper_fits_perturbations: bool,
) -> None:
    faults = Faults()
    if not 0 < fdr <= 0.5:
        faults.append(f"fdr must be above 0 and at most 0.5, such as 0.05 for 5%; got {fdr}.")
    if paper_fits_perturbations:
        faults.append(
            "The published procedure fits no perturbation. Leave out --paper or --fit-perturbation."
        )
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
