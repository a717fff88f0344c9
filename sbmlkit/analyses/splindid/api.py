"""`deconvolve`: transcription rates from mRNA time courses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Literal

import numpy as np

from sbmlkit.analyses.splindid.inputs import choose_times, read_inputs
from sbmlkit.analyses.splindid.method.batch import CurveBatch, DeconvolutionSettings, Knots, obstacles
from sbmlkit.analyses.splindid.method.deconvolution import estimate_as_arrays
from sbmlkit.analyses.splindid.method.estimates import CurveTables
from sbmlkit.analyses.splindid.method.evidence import RatePrior
from sbmlkit.analyses.splindid.method.grid import Times
from sbmlkit.analyses.splindid.method.half_life import half_life_range
from sbmlkit.analyses.splindid.method.penalised import VAGUE_PRIOR
from sbmlkit.analyses.splindid.method.plan import plan_curves
from sbmlkit.analyses.splindid.method.samples import Initial, Noise
from sbmlkit.analyses.splindid.method.sharing import LEAST_GENES, learn_prior
from sbmlkit.analyses.splindid.options import check_effects, check_options, check_period
from sbmlkit.analyses.splindid.result import Deconvolution
from sbmlkit.analyses.splindid.summary import DeconvolutionSummary
from sbmlkit.analyses.splindid.tables import named_tables, one_curve_each
from sbmlkit.analyses.splindid.transcripts import HalfLives
from sbmlkit.analyses.splindid.verdicts import changing, not_fitted
from sbmlkit.arguments import listed
from sbmlkit.errors import InputError, RunError, require
from sbmlkit.runs.run import Run, analysis
from sbmlkit.runs.runner import Runner, Scheduler, chunks
from sbmlkit.tables.files import FilePath
from sbmlkit.tables.table import TableSource

_VALUES_PER_TASK = 24_000  # sampling times, summed over the curves of a task


@analysis
def deconvolve(
    table: TableSource,
    half_life: HalfLives | None = None,
    *,
    sample_sheet: TableSource | None = None,
    half_life_cv: float = 0.0,
    default_half_life: float | None = None,
    assume: Sequence[float] | None = None,
    log2: bool | None = None,
    genes: Sequence[str] | None = None,
    period: float | None = None,
    share: bool | None = None,
    knots: Knots = "average",
    initial: Initial | Literal["auto"] = "auto",
    noise: Noise = "mixed",
    paper: bool = False,
    bands: bool = True,
    times: Sequence[float] | None = None,
    time_unit: str = "",
    export: Sequence[str] = (),
    seed: int | None = None,
    workers: int | None = None,
    scheduler: Scheduler = None,
    progress: bool = False,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> Deconvolution:
    """Recover each gene's transcription rate R(t) from its mRNA M, where dM/dt = R(t) - kM M.

    Parameters
    ----------
    table
        Time courses, long (gene, time, value) or wide, as a file or data frame; or "cdc5-slt2".
    half_life
        ln 2 / kM: one number, a mapping by gene, a table (gene, half_life and optionally half_life_sd) or
        "cdc5-slt2". It is in the time unit of `table` unless it states its own, as "1.5 h" or the header
        "half_life (h)" do. The mRNA cannot determine it, so a gene without one gets a curve for each
        half-life in `assume`.
    sample_sheet
        For a table with a column for each sample: `sample`, which names that column, `time`, and perhaps
        `condition` and `replicate`.
    half_life_cv
        The relative SD of every half-life that has no SD of its own. It widens the bands.
    default_half_life
        For the genes that `half_life` does not list.
    assume
        Half-lives to try where none is known. By default five, doubling, around the time between samples.
    log2
        The values are log2 ratios or log2 levels. By default the header decides.
    genes
        Fit only these.
    period
        The period of a rhythm that the genes may follow, in the time unit of `table`, such as 24. Without it
        rhythms of any period are tried.
    share
        Learn from all genes together which shapes are common, and how noisy a gene is. By default this is
        done from 100 genes on. Without it, a gene's fit does not depend on the others.
    knots
        "average" weighs all shapes of the rate by their evidence, and "best" reports the likeliest alone.
        A number limits the spline to so many coefficients; by default it has two for each sampling time.
    initial
        The first level of mRNA: "free", "rest" (a steady state) or "zero". "auto" takes zero where the first
        values are all exactly 0, and otherwise lets the data decide between the other two.
    noise
        The variance of a measurement: "mixed" is a^2 + (b M)^2; "proportional" and "constant" keep one term.
    paper
        Follow the published recipe: R = exp(S) - 1, optimal knots for equally spaced times, the best size by
        AIC, and kM fitted unless given. Its result depends on the unit of the data, and has no bands.
    bands
        Add pointwise 95% bands.
    times
        Where to report the curves. By default about 120 times (50 for over 1,000 curves), the sampling
        times among them.
    time_unit
        Such as "min": the unit of the times, the half-lives and the period. Times whose header states
        another are converted to it.
    export
        Genes to save as SBML and PEtab, in `genes/`.
    seed
        Without effect, as nothing here is random. Every analysis takes it.
    workers, scheduler
        The number of processes (by default all cores), or a Dask scheduler's address or client.
    progress
        Show how far the run has come.
    out, overwrite
        A folder to save the result in, and whether it may replace another run.

    Returns
    -------
    Deconvolution
        `rates` has the curves and their bands, `fits` a row for each gene, and `misfits` the genes that
        their curve does not fit.

    Raises
    ------
    InputError
        If the input is unusable, or no gene has enough data. Single genes are listed in `failures`.

    Examples
    --------
    >>> import sbmlkit
    >>> result = sbmlkit.deconvolve("cdc5-slt2", half_life="cdc5-slt2")
    >>> list(result.fits["gene"]), len(result.misfits)
    (['CDC5', 'SLT2'], 0)
    """
    check_options(half_life_cv, default_half_life, assume, knots, initial, noise, times)
    check_effects(half_life, half_life_cv, default_half_life, assume, bands and not paper)
    genes, export = listed(genes), listed(export)
    knots = knots if isinstance(knots, str) else int(knots)
    require(not (paper and (period is not None or share)), "The paper's recipe has no period and no sharing.")
    settings = DeconvolutionSettings(
        initial, noise, "best" if paper and knots == "average" else knots, paper, bands and not paper, period
    )
    given = read_inputs(
        table,
        half_life,
        sample_sheet=sample_sheet,
        log2=log2,
        time_unit=time_unit,
        genes=genes,
        export=export,
    )
    step = given.samples.typical_step()
    if assume is None and not paper:
        assume = list(half_life_range(step))
    curves = plan_curves(given.half_lives, default=default_half_life, cv=half_life_cv, assumed=assume)
    curves.insert(0, "gene", given.names[curves["row"]])
    batch = CurveBatch.of(curves, given.samples)
    reasons = obstacles(batch, settings)
    if len(reasons) == len(curves):
        raise InputError(*(f"{curves['gene'][curve]}: {reason}." for curve, reason in reasons.items()))
    grid = choose_times(given, times, len(curves))
    if period is not None:
        check_period(period, float(np.ptp(grid.fine)), step, given.time_unit)
    share = (len(given.names) >= LEAST_GENES and not paper) if share is None else share

    run = Run(
        "deconvolve",
        inputs={"table": given.measurements, "half-lives": curves, "times": grid},
        settings=asdict(settings)
        | {"share": share, "log2": log2, "time_unit": given.time_unit, "export": export},
        out=out,
        overwrite=overwrite,
        workers=workers,
        scheduler=scheduler,
        progress=progress,
    )
    fittable = batch[np.setdiff1d(batch.curve, list(reasons))]
    prior = learn_prior(fittable, settings) if share else VAGUE_PRIOR
    found = _estimate_all(fittable, grid, settings, prior, run.runner)
    if found.fits.empty:
        raise RunError(
            "No gene gave a finite fit. Check that the half-lives are in the time unit of the data."
        )
    reasons |= dict.fromkeys(
        np.setdiff1d(fittable.curve, found.fits["curve"]), "no spline gives a finite fit"
    )
    tables = named_tables(found, curves, reasons) | {"measurements": given.measurements}
    fits = tables["fits"]
    leading = one_curve_each(fits)
    summary = DeconvolutionSummary(
        genes=len(leading),
        failed=tables["failures"]["gene"].nunique(),
        misfits=len(not_fitted(leading)),
        changing=None if paper else len(changing(leading)),
        median_r_squared=fits.groupby("gene")["r_squared"].max().median(),
        half_life_source=given.half_lives.attrs["source"],
        genes_by_half_life_source=fits.groupby("half_life_source")["gene"].nunique().to_dict(),
        missing_values=given.missing_values,
        sampling_step=step,
        time_unit=given.time_unit,
        paper=paper,
        noise=noise,
        period=period,
        shared=share,
        notes=given.notes,
        reading=given.reading,
    )
    result = Deconvolution(asdict(summary), tables)
    return run.finish(replace(result, files=result.export_files(export)) if export else result)


def _estimate_all(
    batch: CurveBatch, times: Times, settings: DeconvolutionSettings, prior: RatePrior, runner: Runner
) -> CurveTables:
    size = max(1, _VALUES_PER_TASK // int(batch.samples.length.max()))
    tasks = {key: batch[np.array(rows)] for key, rows in chunks(len(batch.curve), size).items()}
    runner = replace(runner, progress=runner.progress and len(tasks) > 1)
    results = runner.map(
        partial(estimate_as_arrays, times=times, settings=settings, prior=prior), tasks, label="Genes"
    )
    return CurveTables.join(map(CurveTables.from_arrays, results))
