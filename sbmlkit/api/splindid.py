"""`deconvolve`: transcription rates from mRNA time courses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from sbmlkit.api.run import Run
from sbmlkit.api.splindid_options import check_effects, check_options
from sbmlkit.api.splindid_result import Deconvolution
from sbmlkit.errors import Faults, InputError, RunError, did_you_mean
from sbmlkit.estimation.runner import Runner, chunks
from sbmlkit.methods.splindid.average import Knots
from sbmlkit.methods.splindid.deconvolution import (
    Batch,
    Estimates,
    Settings,
    Times,
    estimate_as_arrays,
    obstacles,
)
from sbmlkit.methods.splindid.fit import Initial, Noise
from sbmlkit.methods.splindid.grid import fine_times, reporting_times
from sbmlkit.methods.splindid.half_life import half_life_range
from sbmlkit.methods.splindid.plan import ASSUMED, plan_curves
from sbmlkit.methods.splindid.samples import Samples
from sbmlkit.problem.files import FilePath
from sbmlkit.problem.tables import TableSource
from sbmlkit.problem.transcripts import HalfLives, read_half_lives, read_transcripts

BUILT_IN = "cdc5-slt2"
MOST_ROWS = 30_000_000
_VALUES_PER_TASK = 12_000  # sampling times, summed over the curves of a task
_LEAST_TASKS_FOR_WORKERS = 4  # fewer are done before a worker has started


def deconvolve(
    table: TableSource,
    half_life: HalfLives | None = None,
    *,
    half_life_cv: float = 0.0,
    default_half_life: float | None = None,
    assume: Sequence[float] | None = None,
    log2: bool = False,
    genes: Sequence[str] | None = None,
    knots: Knots = "average",
    initial: Initial | Literal["auto"] = "auto",
    noise: Noise = "mixed",
    paper: bool = False,
    bands: bool = True,
    times: Sequence[float] | None = None,
    time_unit: str = "",
    export: Sequence[str] = (),
    workers: int | None = None,
    scheduler: Any = None,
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
        ln 2 / kM, in the time unit of `table`: one number, a mapping by gene, a table (gene, half_life and
        optionally half_life_sd) or "cdc5-slt2". The mRNA cannot determine it, so a gene without one gets a
        curve for each half-life in `assume`.
    half_life_cv
        The relative SD of every half-life that has no SD of its own. It widens the bands.
    default_half_life
        For the genes that `half_life` does not list.
    assume
        Half-lives to try where none is known. By default five, doubling, around the time between samples.
    log2
        The values are log2 ratios or log2 levels.
    genes
        Fit only these.
    knots
        "average" weighs splines of every size by AICc, "best" takes the best, and a number fixes the size.
    initial
        The first level of mRNA: "free", "rest" (a steady state) or "zero". "auto" takes zero where the first
        values are all exactly 0, and otherwise weighs rest against free by AICc.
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
        Such as "min", for labels and exported models. By default, the unit in the table's header.
    export
        Genes to save as SBML and PEtab, in `genes/`.
    workers, scheduler
        The number of processes (by default all cores), or a Dask scheduler's address or client.
    out, overwrite
        A folder to save the result in, and whether it may replace another run.

    Raises
    ------
    InputError
        If the input is unusable, or no gene has enough data. Single genes are listed in `failures`.
    """
    check_options(half_life_cv, default_half_life, assume, knots, initial, noise, times)
    check_effects(half_life, half_life_cv, default_half_life, assume, bands and not paper)
    knots = knots if isinstance(knots, str) else int(knots)
    settings = Settings(
        initial, noise, "best" if paper and knots == "average" else knots, paper, bands and not paper
    )
    if isinstance(table, str) and table == BUILT_IN:
        from sbmlkit.datasets.spellman1998 import two_genes

        table, log2, time_unit = two_genes(), True, "min"
    data = _select(read_transcripts(table, log2=log2), genes, export)
    time_unit = time_unit or data.attrs["time_unit"]
    row, names = pd.factorize(data["series"])
    half_lives = _half_lives(half_life, pd.Index(data.drop_duplicates("series")["gene"]))

    present = data["value"].notna().to_numpy()
    if not present.any():
        raise InputError(f"{data.attrs['source']} has no values.")
    measured = data[present]
    time, value, replicates, sd = (
        measured[column].to_numpy(float) for column in ("time", "value", "n", "sd")
    )
    samples = Samples.gather(row[present], time, value, len(names), replicates, sd)
    several = samples[np.flatnonzero(samples.length > 1)]
    step = float(np.median(several.step)) if len(several) else 1.0
    assumed = _assumed_half_lives(assume, paper, step)
    curves = plan_curves(half_lives, default=default_half_life, cv=half_life_cv, assumed=assumed)
    curves.insert(0, "gene", names[curves["row"]])
    batch = Batch(
        curves.index.to_numpy(),
        samples[curves["row"].to_numpy()],
        curves["half_life"].to_numpy(),
        curves["spread"].to_numpy(),
    )
    reasons = obstacles(batch, settings)
    if len(reasons) == len(curves):
        raise InputError(*(f"{curves['gene'][curve]}: {reason}." for curve, reason in reasons.items()))
    grid = _reporting_times(time, times, len(curves))

    run = Run(
        "deconvolve",
        inputs={"table": data, "half-lives": curves, "times": grid},
        settings=asdict(settings) | {"log2": log2, "time_unit": time_unit, "export": list(export)},
        out=out,
        overwrite=overwrite,
        workers=workers,
        scheduler=scheduler,
        progress=progress,
    )
    fittable = batch[np.setdiff1d(batch.curve, list(reasons))]
    found = _estimate_all(fittable, grid, settings, run.runner)
    if found.fits.empty:
        raise RunError(
            "No gene gave a finite fit. Check that the half-lives are in the time unit of the data."
        )
    reasons |= dict.fromkeys(
        np.setdiff1d(fittable.curve, found.fits["curve"]), "no spline gives a finite fit"
    )
    tables = _tables(found, curves, reasons)
    tables["measurements"] = (
        measured.drop(columns="gene").rename(columns={"series": "gene"}).reset_index(drop=True)
    )

    fits = tables["fits"]
    summary = {
        "genes": fits["gene"].nunique(),
        "failed": tables["failures"]["gene"].nunique(),
        "median_r_squared": fits.groupby("gene")["r_squared"].max().median(),
        "half_life_source": half_lives.attrs["source"],
        "genes_by_half_life_source": fits.groupby("half_life_source")["gene"].nunique().to_dict(),
        "missing_values": int((~present).sum()),
        "sampling_step": step,
        "time_unit": time_unit,
        "paper": paper,
        "noise": noise,
        "notes": data.attrs["notes"],
    }
    result = Deconvolution(summary, tables)
    return run.finish(replace(result, files=result.export_files(export)) if export else result)


def _select(data: pd.DataFrame, genes: Sequence[str] | None, export: Sequence[str]) -> pd.DataFrame:
    """Keep the chosen genes, and refuse names that the table lacks before any work is done."""
    chosen = data[data["gene"].isin(genes) | data["series"].isin(genes)] if genes else data
    series = set(chosen["series"].unique())
    everything = {*data["gene"].unique(), *data["series"].unique()}
    Faults(
        f"There is no gene {name!r} to {verb}.{did_you_mean(name, known)}"
        for verb, names, known in (("fit", genes or (), everything), ("export", export, series))
        for name in names
        if name not in known
    ).raise_any()
    return chosen


def _half_lives(source: HalfLives | None, genes: pd.Index) -> pd.DataFrame:
    if source is None:
        unknown = pd.DataFrame(np.nan, index=genes, columns=["half_life", "half_life_sd"])
        unknown.attrs["source"] = "none given"
        return unknown
    if isinstance(source, str) and source == BUILT_IN:
        from sbmlkit.datasets.spellman1998 import HALF_LIVES

        half_lives = read_half_lives(HALF_LIVES, genes)
        half_lives.attrs["source"] = "Presnyak et al. 2015"
        return half_lives
    return read_half_lives(source, genes)


def _assumed_half_lives(assume: Sequence[float] | None, paper: bool, step: float) -> list[float] | None:
    if assume is not None:
        return sorted(set(map(float, assume)))
    return None if paper else list(half_life_range(step))


def _reporting_times(sampled: np.ndarray, wanted: Sequence[float] | None, curves: int) -> Times:
    times = reporting_times(sampled, curves) if wanted is None else np.unique(np.asarray(wanted, float))
    if not len(times) or times[0] < sampled.min() or times[-1] > sampled.max():
        raise InputError(f"times must lie within those of the data, {sampled.min():g} to {sampled.max():g}.")
    if curves * len(times) > MOST_ROWS:
        raise InputError(
            f"{curves:,} curves at {len(times):,} times exceed the limit of {MOST_ROWS:,} rows. "
            "Split the table, or give half-lives or fewer times."
        )
    return Times(fine_times(sampled), times)


def _estimate_all(batch: Batch, times: Times, settings: Settings, runner: Runner) -> Estimates:
    size = max(1, _VALUES_PER_TASK // int(batch.samples.length.max()))
    tasks = {key: batch[np.array(rows)] for key, rows in chunks(len(batch.curve), size).items()}
    if len(tasks) < _LEAST_TASKS_FOR_WORKERS:
        runner = replace(runner, workers=1, progress=False)
    results = runner.map(partial(estimate_as_arrays, times=times, settings=settings), tasks, label="Genes")
    return Estimates.join(map(Estimates.from_arrays, results))


def _tables(found: Estimates, curves: pd.DataFrame, reasons: dict[int, str]) -> dict[str, pd.DataFrame]:
    """Name the curves by gene and half-life."""
    fits = found.fits.set_index("curve")
    fits.insert(1, "half_life_source", curves["half_life_source"])
    # The shortest half-life constrains the fit least, so its estimate of the noise is the one to trust.
    fits["longest_half_life"] = fits.groupby(curves["gene"])["longest_half_life"].transform("first")

    def named(table: pd.DataFrame) -> pd.DataFrame:
        curve = table["curve"].to_numpy()
        labels = {"gene": curves["gene"].to_numpy()[curve]}
        if "half_life" not in table:
            labels["half_life"] = fits["half_life"].loc[curve].to_numpy()
        return pd.concat([pd.DataFrame(labels), table.drop(columns="curve")], axis=1)

    failed = curves.loc[sorted(reasons)].assign(reason=pd.Series(reasons, dtype=object))
    some_fitted = failed["gene"].isin(curves["gene"][fits.index]) & (failed["half_life_source"] == ASSUMED)
    failed.loc[some_fitted, "reason"] += [
        f" at a half-life of {h:g}" for h in failed["half_life"][some_fitted]
    ]
    return {
        "rates": named(found.rates),
        "fits": named(fits.reset_index()),
        "failures": failed[["gene", "reason"]].drop_duplicates(ignore_index=True),
        "splines": named(found.splines),
    }
