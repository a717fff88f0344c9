"""mRNA time courses and half-lives in."""

import re
from collections.abc import Mapping
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from sbmlkit.errors import Faults, InputError, first_few, require
from sbmlkit.tables.grids import split_unit
from sbmlkit.tables.series import read_series
from sbmlkit.tables.table import TableSource, read_table
from sbmlkit.tables.time_units import TIME_UNIT, time_unit_in
from sbmlkit.tables.units import SECONDS

HalfLives: TypeAlias = float | Mapping[str, float] | pd.Series | TableSource

_GENE = ["orf", "gene_id", "gene_name", "transcript", "symbol", "id"]
_CONDITIONS = ["condition", "experiment", "treatment", "dose", "strain", "genotype", "tissue", "cell_line"]
_LOG_VALUE = ["log2_ratio", "log2", "log2fc", "logfc", "log2_fold_change", "log2_value"]
_HALF_LIFE = ["half-life", "half_life_min", "half_life_h", "t_half", "t1/2"]
_WITH_UNIT = re.compile(rf"([-+]?[\d.]*\d)\s*({TIME_UNIT})")
_LARGEST_LOG2 = 100
# Background subtraction leaves a few small negative values; log ratios have as many below zero as above.
_MOST_NEGATIVE_SHARE = 0.2


def read_transcripts(
    source: TableSource, *, log2: bool, sample_sheet: TableSource | None = None
) -> pd.DataFrame:
    """Read time courses onto a linear scale.

    Returns
    -------
    Columns gene, series, time, value, n and sd. A series is a gene in one condition. A row is one
    measurement (n = 1) or a mean of n. Missing values stay in as NaN. `attrs["notes"]` says what was assumed.
    """
    aliases = {"gene": _GENE}
    aliases |= {"value": ["values", "measurement", "expression", "mrna", *(_LOG_VALUE if log2 else [])]}
    table = read_series(
        source, "gene", labels=_CONDITIONS, aliases=aliases, name="the time courses", unnamed="gene"
    )
    name, time_unit = table.attrs["source"], table.attrs["time_unit"]
    ignored = table.attrs["ignored"]
    notes = [f"Columns that were not used: {first_few(ignored)}."] if ignored else []
    table = table.assign(n=1.0, sd=0.0) if "value" in table else _from_means(table, name, log2, notes)
    table["value"] = _linear(table, name, log2)
    table["series"] = table["gene"]
    if varying := [column for column in _CONDITIONS if table[column].nunique() > 1]:
        condition = (
            table[varying[0]].str.cat(table[varying[1:]], sep=", ") if varying[1:] else table[varying[0]]
        )
        table["series"] = table["gene"] + " (" + condition + ")"
        notes.append(f"Each gene is fitted on its own for each {' and '.join(varying)}.")
    table = table[["gene", "series", "time", "value", "n", "sd"]]
    table.attrs = {"source": name, "time_unit": time_unit, "notes": notes}
    return table


def _from_means(table: pd.DataFrame, name: str, log2: bool, notes: list[str]) -> pd.DataFrame:
    """A mean, its spread and its number of replicates hold all that the replicates themselves would."""
    faults = Faults()
    for column, wrong, rule in (
        ("sd", table["sd"] < 0, "cannot be negative"),
        ("sem", table["sem"] < 0, "cannot be negative"),
        ("n", (table["n"] < 1) | (table["n"] % 1 > 0), "must be a whole number, 1 or more"),
    ):
        for line, value in zip(table["line"][wrong], table[column][wrong], strict=True):
            faults.append(f"{name}, line {line}: {column} is {value:g}, but {rule}.")
    faults.raise_any()
    sd = table["sd"].fillna(table["sem"] * np.sqrt(table["n"]))
    usable = (sd + table["n"]).notna() & (not log2)
    if alone := (~usable & table["mean"].notna()).sum():
        why = "errors of log2 values are not used" if log2 else "an error is used only with a column n"
        notes.append(f"{alone} means count as single measurements, since {why}.")
    return table.assign(value=table["mean"], n=table["n"].where(usable, 1.0), sd=sd.where(usable, 0.0))


def _linear(table: pd.DataFrame, name: str, log2: bool) -> pd.Series:
    values = table["value"]
    if log2:
        if (too_large := values.abs() > _LARGEST_LOG2).any():
            line, value = table["line"][too_large].iloc[0], values[too_large].iloc[0]
            raise InputError(f"{name}, line {line}: {value:g} cannot be a log2 value. Leave out --log2.")
        return 2.0**values
    size = values.abs().groupby(table["gene"]).transform("max")
    relative = values / size.where(size > 0)
    if -relative.clip(upper=0).sum() > _MOST_NEGATIVE_SHARE * relative.clip(lower=0).sum():
        line, value = table["line"][values.idxmin()], values.min()
        raise InputError(
            f"{name}: {(values < 0).sum()} of {values.count()} values are negative (line {line}: {value:g}), "
            "which mRNA levels cannot be. If they are log2 ratios, pass --log2."
        )
    return values


def read_half_lives(source: HalfLives | None, genes: pd.Index, time_unit: str) -> pd.DataFrame:
    """Return half_life and half_life_sd for each of `genes`; NaN where none is given.

    They are converted to `time_unit` if both it and their own unit are known. `attrs` has that own
    "time_unit", and the "source" that they came from.
    """
    half_lives = pd.DataFrame(np.nan, index=genes, columns=["half_life", "half_life_sd"])
    unit = ""
    if isinstance(source, str) and (match := _WITH_UNIT.fullmatch(source)):
        source, unit = pd.to_numeric(match[1], errors="coerce"), time_unit_in(match[2])
    if source is None:
        name = "none given"
    elif isinstance(source, Real):
        require(0 < float(source) < np.inf, f"The half-life must be a positive number; got {source}.")
        half_lives["half_life"], name = float(source), "one value for all genes"
    else:
        half_lives, name, unit = _half_life_table(source, genes)
    half_lives = half_lives * _factor(unit, time_unit_in(time_unit))
    half_lives.attrs = {"source": name, "time_unit": unit}
    return half_lives


def _factor(unit: str, to: str) -> float:
    return SECONDS[unit] / SECONDS[to] if unit and to else 1.0


def _half_life_table(source: Any, genes: pd.Index) -> tuple[pd.DataFrame, str, str]:
    """The half-lives, the name of their table, and the unit in its header."""
    if isinstance(source, Mapping | pd.Series):
        source = pd.DataFrame(list(source.items()), columns=["gene", "half_life"])
    table = read_table(
        source,
        ["gene", "half_life", "half_life_sd"],
        aliases={"gene": _GENE, "half_life": _HALF_LIFE, "half_life_sd": ["sd"]},
        name="the table of half-lives",
    )
    table.require("gene", "half_life")
    found = pd.DataFrame(
        {column: table.numbers(column, optional=True) for column in ("half_life", "half_life_sd")}
    ).assign(gene=table.text("gene", optional=True), line=table.lines)
    found = found[found["gene"].isin(genes) & found["half_life"].notna()]
    found = found.drop_duplicates(["gene", "half_life", "half_life_sd"])
    for row in found[found["half_life"] <= 0].itertuples():
        table.fault(row.line, f"half_life is {row.half_life:g}. Give a positive number, or leave it empty.")
    for row in found[found["half_life_sd"] < 0].itertuples():
        table.fault(row.line, f"half_life_sd is {row.half_life_sd:g}, but cannot be negative.")
    for row in found[found["gene"].duplicated()].itertuples():
        table.fault(row.line, f"{row.gene!r} already has another half-life. Keep one.")
    table.faults.raise_any()
    require(
        len(found) > 0,
        f"{table.name} has a half-life for none of the genes. It names {list(table.cells['gene'][:3])}; "
        f"the time courses name {list(genes[:3])}.",
    )
    unit = time_unit_in(table.spellings["half_life"])
    found["half_life_sd"] *= _factor(
        time_unit_in(split_unit(table.spellings.get("half_life_sd", ""))[1]), unit
    )
    return found.set_index("gene")[["half_life", "half_life_sd"]].reindex(genes), table.name, unit
