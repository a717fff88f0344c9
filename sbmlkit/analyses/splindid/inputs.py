"""Read the time courses and half-lives that `deconvolve` was given, in one unit of time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sbmlkit.analyses.splindid.method.grid import Times, usual_times
from sbmlkit.analyses.splindid.method.samples import Samples
from sbmlkit.analyses.splindid.transcripts import HalfLives, read_half_lives, read_transcripts
from sbmlkit.errors import Faults, did_you_mean, require
from sbmlkit.tables.table import TableSource
from sbmlkit.tables.time_units import common_time_unit, time_unit_in

BUILT_IN = "cdc5-slt2"
MOST_ROWS = 30_000_000


@dataclass(frozen=True, eq=False)
class TimeCourses:
    """`names`, `samples` and `half_lives` have an entry for each series: a gene in one condition."""

    measurements: pd.DataFrame  # gene (the name of the series), time, value, n, sd
    missing_values: int
    names: pd.Index
    samples: Samples
    half_lives: pd.DataFrame
    time_unit: str
    notes: list[str]
    reading: list[str]  # how the table was read


def read_inputs(
    table: TableSource,
    half_life: HalfLives | None,
    *,
    sample_sheet: TableSource | None,
    log2: bool | None,
    time_unit: str,
    genes: Sequence[str],
    export: Sequence[str],
) -> TimeCourses:
    data = _select(_time_courses(table, log2, sample_sheet, time_unit), genes, export)
    time_unit = common_time_unit({"--time-unit": time_unit, data.attrs["source"]: data.attrs["time_unit"]})
    row, names = pd.factorize(data["series"])
    half_lives = _half_lives(half_life, pd.Index(data.drop_duplicates("series")["gene"]), time_unit)
    notes, own_unit = [], half_lives.attrs["time_unit"]
    if own_unit and not time_unit_in(time_unit):
        notes.append(
            f"The times were taken to be in {own_unit}, like the half-lives. If not, give --time-unit."
        )
    elif own_unit not in ("", time_unit_in(time_unit)):
        notes.append(f"The half-lives were converted from {own_unit} to {time_unit}.")

    present = data["value"].notna().to_numpy()
    require(present.any(), f"{data.attrs['source']} has no values.")
    measured = data[present].drop(columns="gene").rename(columns={"series": "gene"}).reset_index(drop=True)
    time, value, replicates, sd = (
        measured[column].to_numpy(float) for column in ("time", "value", "n", "sd")
    )
    samples = Samples.gather(row[present], time, value, len(names), replicates, sd)
    return TimeCourses(
        measured,
        int((~present).sum()),
        names,
        samples,
        half_lives,
        time_unit or own_unit,
        notes,
        data.attrs["reading"] + half_lives.attrs["reading"],
    )


def choose_times(given: TimeCourses, wanted: Sequence[float] | None, curves: int) -> Times:
    sampled = given.measurements["time"].to_numpy(float)
    fine, usual = usual_times(sampled, given.samples.length.max(), curves)
    times = usual if wanted is None else np.unique(np.asarray(wanted, float))
    require(
        len(times) > 0 and sampled.min() <= times[0] and times[-1] <= sampled.max(),
        f"times must lie within those of the data, {sampled.min():g} to {sampled.max():g}.",
    )
    require(
        curves * len(times) <= MOST_ROWS,
        f"{curves:,} curves at {len(times):,} times exceed the limit of {MOST_ROWS:,} rows. "
        "Split the table, or give half-lives or fewer times.",
    )
    return Times(fine, times)


def _time_courses(
    table: TableSource, log2: bool | None, sample_sheet: TableSource | None, time_unit: str
) -> pd.DataFrame:
    if not (isinstance(table, str) and table == BUILT_IN):
        return read_transcripts(table, log2=log2, sample_sheet=sample_sheet, time_unit=time_unit)
    from sbmlkit.datasets.spellman1998 import two_genes

    data = read_transcripts(two_genes(), log2=True)
    data.attrs |= {"source": BUILT_IN, "time_unit": "min"}
    return data


def _half_lives(source: HalfLives | None, genes: pd.Index, time_unit: str) -> pd.DataFrame:
    if not (isinstance(source, str) and source == BUILT_IN):
        return read_half_lives(source, genes, time_unit)
    from sbmlkit.datasets.spellman1998 import HALF_LIVES

    table = pd.DataFrame(HALF_LIVES.items(), columns=["gene", "half_life_min"])
    half_lives = read_half_lives(table, genes, time_unit)
    half_lives.attrs |= {"source": "Presnyak et al. 2015", "reading": []}
    return half_lives


def _select(data: pd.DataFrame, genes: Sequence[str], export: Sequence[str]) -> pd.DataFrame:
    """Keep the chosen genes, and refuse names that the table lacks before any work is done."""
    chosen = data[data["gene"].isin(genes) | data["series"].isin(genes)] if genes else data
    series = set(chosen["series"].unique())
    everything = {*data["gene"].unique(), *data["series"].unique()}
    Faults(
        f"There is no gene {name!r} to {verb}.{did_you_mean(name, known)}"
        for verb, names, known in (("fit", genes, everything), ("export", export, series))
        for name in names
        if name not in known
    ).raise_any()
    return chosen
