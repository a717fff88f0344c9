"""mRNA time courses and half-lives in."""

import re
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import TypeAlias

import numpy as np
import pandas as pd

from sbmlkit.errors import InputError, first_few, require
from sbmlkit.tables.account import counted
from sbmlkit.tables.cells import censoring, symbols_turned_to_dates
from sbmlkit.tables.counts import at_equal_depth
from sbmlkit.tables.grids import plain_spelling, split_unit
from sbmlkit.tables.limits import halved_limits
from sbmlkit.tables.scale import like_log_expression, refuse_unstated_logs
from sbmlkit.tables.schema import Schema
from sbmlkit.tables.series import read_tidy
from sbmlkit.tables.spread import standard_deviation
from sbmlkit.tables.table import Table, TableSource, read_table
from sbmlkit.tables.time_units import TIME_UNIT, time_unit_in
from sbmlkit.tables.units import SECONDS

HalfLives: TypeAlias = float | Mapping[str, float] | pd.Series | TableSource

_GENE = [
    "orf",
    "gene_id",
    "gene_name",
    "gene symbol",
    "transcript",
    "transcript_id",
    "entrez_id",
    "symbol",
    "id",
]
_CONDITIONS = ["condition", "experiment", "treatment", "dose", "strain", "genotype", "tissue", "cell_line"]
_HALF_LIFE = [
    name + unit
    for name in ("half_life", "half-life", "mRNA half-life", "mRNA half life", "t_half", "t1/2", "t½")
    for unit in ("", "_s", "_min", "_minutes", "_h", "_hr", "_hours", "_d", "_days")
]
_WITH_UNIT = re.compile(rf"([-+]?[\d.,]*\d)\s*({TIME_UNIT})")
# Background subtraction leaves a few small negative values; log ratios have as many below zero as above.
_MOST_NEGATIVE_SHARE = 0.2


def read_transcripts(
    source: TableSource,
    *,
    log2: bool | None = None,
    sample_sheet: TableSource | None = None,
    time_unit: str = "",
) -> pd.DataFrame:
    """Read time courses onto a linear scale.

    Returns
    -------
    Columns gene, series, time, value, n and sd. A series is a gene in one condition. A row is one
    measurement (n = 1) or a mean of n. Missing values stay in as NaN.
    `attrs["reading"]` says how the table was read.
    """
    aliases = {"gene": _GENE, "value": ["mrna"]}
    schema = Schema(
        "gene", _CONDITIONS, aliases, "the time courses", "gene", sample_sheet, time_unit, censoring=True
    )
    tidy = read_tidy(source, schema)
    name, note, table = tidy.source, tidy.account.note, tidy.linear(log2)
    table = halved_limits(table, "gene", name, tidy.account)
    if dates := symbols_turned_to_dates(table["gene"].cat.categories):
        note(f"A spreadsheet seems to have made dates of these genes: {first_few(dates)}.")
    logs = tidy.states_logs if log2 is None else log2
    if not logs:
        _refuse_log_ratios(table, name)
    if log2 is None and not logs:
        refuse_unstated_logs(table, "gene", name, like_log_expression)
        table = at_equal_depth(tidy, table)
    if tidy.has_errors:  # a mean, its spread and its n hold all that the replicates themselves would
        sd = standard_deviation(table)
        usable = (sd + table["n"]).notna() & (not logs)
        if alone := (~usable & table["value"].notna()).sum():
            why = "errors of log2 values are not used" if logs else "an error is used only with a column n"
            note(f"{alone} means count as single measurements, since {why}.")
        table = table.assign(n=table["n"].where(usable, 1.0), sd=sd.where(usable, 0.0))
    else:
        table = table.assign(n=1.0, sd=0.0)
    series = gene = table["gene"].astype(str)
    if varying := [column for column in _CONDITIONS if table[column].nunique() > 1]:
        first, *others = (table[column].astype(str) for column in varying)
        series = gene + " (" + (first.str.cat(others, sep=", ") if others else first) + ")"
        note(f"Each gene is fitted on its own for each {' and '.join(varying)}.")
    table = table.assign(gene=gene, series=series)[["gene", "series", "time", "value", "n", "sd"]]
    table.attrs = {
        "source": name,
        "time_unit": tidy.time_unit,
        "reading": tidy.reading(),
        "log2": logs,
    }
    return table


def _refuse_log_ratios(table: pd.DataFrame, name: str) -> None:
    values = table["value"]
    if not values.min() < 0:
        return
    size = values.abs().groupby(table["gene"], observed=True).transform("max")
    relative = values / size.where(size > 0)
    if -relative.clip(upper=0).sum() > _MOST_NEGATIVE_SHARE * relative.clip(lower=0).sum():
        line, value = table["line"][values.idxmin()], values.min()
        raise InputError(
            f"{name}: {(values < 0).sum()} of {values.count()} values are negative (line {line}: {value:g}), "
            "which mRNA levels cannot be. If they are log2 ratios, pass --log2."
        )


def read_half_lives(source: HalfLives | None, genes: pd.Index, time_unit: str) -> pd.DataFrame:
    """Return half_life and half_life_sd for each of `genes`; NaN where none is given.

    They are converted to `time_unit` if both it and their own unit are known. `attrs` has that own
    "time_unit", the "source" that they came from, and a table's "reading".
    """
    half_lives = pd.DataFrame(np.nan, index=genes, columns=["half_life", "half_life_sd"])
    unit, reading = "", list[str]()
    if isinstance(source, str) and (match := _WITH_UNIT.fullmatch(source)):
        source, unit = pd.to_numeric(match[1], errors="coerce"), time_unit_in(match[2])
    if source is None:
        name = "none given"
    elif isinstance(source, Real):
        require(0 < float(source) < np.inf, f"The half-life must be a positive number; got {source}.")
        half_lives["half_life"], name = float(source), "one value for all genes"
    else:
        half_lives, table, unit = _half_life_table(source, genes)
        name, reading = table.name, table.reading()
    half_lives = half_lives * _factor(unit, time_unit_in(time_unit))
    half_lives.attrs = {"source": name, "time_unit": unit, "reading": reading}
    return half_lives


def _factor(unit: str, to: str) -> float:
    return SECONDS[unit] / SECONDS[to] if unit and to else 1.0


def _half_life_table(
    source: Mapping[str, float] | pd.Series | TableSource, genes: pd.Index
) -> tuple[pd.DataFrame, Table, str]:
    """The half-lives, their table, and their unit."""
    if isinstance(source, Mapping | pd.Series):
        source = pd.DataFrame(list(source.items()), columns=["gene", "half_life"])
    table = read_table(
        source,
        ["gene", *_GENE, "half_life", "half_life_sd", "unit"],
        aliases={"half_life": _HALF_LIFE, "half_life_sd": ["sd"], "unit": ["units", "time unit"]},
        name="the table of half-lives",
    )
    names = {
        column: _as_spelled_in(genes, table.cells[[column]].iloc[:, 0])
        for column in ("gene", *_GENE)
        if column in table
    }
    key = max(names, key=lambda column: names[column].nunique(), default="gene")
    table.require(key, "half_life")
    given, wanted = table.text(key, optional=True), names[key].notna().to_numpy()
    found, unit = _in_one_unit(replace(table, cells=table.cells[wanted]))
    found = found.assign(gene=names[key][wanted].to_numpy(), line=table.lines[wanted]).dropna(
        subset="half_life"
    )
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
        f"{table.name} has a half-life for none of the genes. It names "
        f"{first_few(given[given != ''][:3]) or 'none'}; the time courses name {first_few(genes[:3])}.",
    )
    if not wanted.all():
        table.account.skip("genes without a time course:", given[~wanted])
    return found.set_index("gene")[["half_life", "half_life_sd"]].reindex(genes), table, unit


def _as_spelled_in(genes: pd.Index, names: pd.Series) -> pd.Series:
    """Each name as a gene of the time courses, or NaN. DBP is Dbp, unless the table has Dbp too."""
    own, absent = names.isin(genes), genes.difference(names)
    loose = pd.Series(absent, absent.map(plain_spelling), dtype=object)
    return names.where(own, names.map(plain_spelling).map(loose[~loose.index.duplicated(keep=False)]))


def _in_one_unit(table: Table) -> tuple[pd.DataFrame, str]:
    """A half-life's unit stands in its cell, a column `unit` or the header. Of >24, the limit stands in."""
    cells, units, beyond = table.text("half_life", optional=True), table.text("unit", optional=True), 0
    for row, (line, cell) in enumerate(zip(table.lines, cells, strict=True)):
        if stated := _WITH_UNIT.fullmatch(cell):
            cells[row], units[row] = stated.groups()
        elif (limit := censoring(cell)) and limit[1]:
            cells[row], beyond = limit[1], beyond + 1
        if units[row] and not time_unit_in(units[row]):
            table.fault(line, f"{units[row]!r} is no unit of time. Use s, min, h, d or weeks.")
    if beyond:
        table.account.note(
            f"For {counted(beyond, 'gene')} with a half-life beyond a limit, the limit stands in."
        )
    header = table.spellings["half_life"]
    units = np.array([time_unit_in(own) or time_unit_in(header) for own in units], dtype=object)
    unit = next(filter(None, units), "")
    values = replace(table, cells=table.cells.assign(half_life=cells)).numbers("half_life", optional=True)
    for line in table.lines[bool(unit) & (units == "") & ~np.isnan(values)]:
        table.fault(line, "this half-life has no unit, but others have one. Give it its unit.")
    of_errors = time_unit_in(split_unit(table.spellings.get("half_life_sd", ""))[1])
    errors = table.numbers("half_life_sd", optional=True) * [_factor(of_errors or own, unit) for own in units]
    return pd.DataFrame(
        {"half_life": values * [_factor(own, unit) for own in units], "half_life_sd": errors}
    ), unit
