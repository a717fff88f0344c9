"""ADAPT's gene tables: expression over time, and which genes go with which parameter."""

from collections.abc import Collection

import pandas as pd

from sbmlkit.errors import Faults, InputError, did_you_mean
from sbmlkit.tables.grids import plain_spelling
from sbmlkit.tables.series import read_series
from sbmlkit.tables.spread import standard_deviation
from sbmlkit.tables.table import TableSource, read_table


def read_genes(source: TableSource, time_unit: str = "") -> pd.DataFrame:
    """A row for each point: condition ("" for all), gene, time, mean, sd, n and source.

    A point has the SD of its replicates, its `sd`, or its `sem` (times the root of `n` if that is given).
    `attrs["missing"]` counts the rows without a value, and `attrs["reading"]` says how the table was read.
    """
    series = read_series(source, "gene", labels=["condition"], name="the gene table", time_unit=time_unit)
    name, keys = series.attrs["source"], ["condition", "gene", "time"]
    series["gene"] = series.groupby(series["gene"].map(plain_spelling))["gene"].transform("first")
    present = series.dropna(subset="value" if "value" in series else "mean")
    faults = Faults()
    if "value" in series:
        points = present.groupby(keys, as_index=False).agg(
            mean=("value", "mean"), sd=("value", "std"), n=("value", "size"), line=("line", "first")
        )
    else:
        points = present.assign(
            sd=standard_deviation(present).fillna(present["sem"]), n=present["n"].fillna(1)
        )
        faults.extend(
            f"{name}, line {point.line}: {point.gene} at time {point.time:g} is given twice. Keep one."
            for point in points[points.duplicated(keys)].itertuples()
        )
    points = points.assign(source=[f"{name}, line {line}" for line in points["line"]]).sort_values(keys)
    faults.raise_any()
    genes = points[[*keys, "mean", "sd", "n", "source"]].reset_index(drop=True)
    genes.attrs = series.attrs | {"missing": len(series) - len(present)}
    return genes


def read_couples(
    source: TableSource, genes: Collection[str], parameters: Collection[str]
) -> tuple[list[tuple[str, str]], list[str]]:
    """Pairs of parameter and gene, and how their table was read."""
    table = read_table(
        source, ["parameter", "gene"], aliases={"parameter": ["parameterId"]}, name="the couples table"
    )
    table.require("parameter", "gene")
    spelling = {plain_spelling(gene): gene for gene in genes}
    couples = []
    for line, parameter, gene in zip(table.lines, table.text("parameter"), table.text("gene"), strict=True):
        matched = spelling.get(plain_spelling(gene), "")
        if parameter and parameter not in parameters:
            table.fault(
                line, f"{parameter!r} is not a parameter that can drift.{did_you_mean(parameter, parameters)}"
            )
        if gene and not matched:
            table.fault(line, f"the gene {gene!r} is not in the gene table.{did_you_mean(gene, genes)}")
        couples.append((parameter, matched))
    table.faults.raise_any()
    if not couples:
        raise InputError(f"{table.name} has a header but no couples.")
    return list(dict.fromkeys(couples)), table.reading()
