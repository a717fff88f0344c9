"""What drives an expansion: plain input curves, or a map from a core model's variables to sites."""

import numpy as np
import pandas as pd

from sbmlkit.analyses.expansion.readers.phosphosites import genes_of, note_rows
from sbmlkit.errors import Faults, require
from sbmlkit.problem.formula import parse_formula
from sbmlkit.problem.model import Model
from sbmlkit.tables.instruments import ALIASES
from sbmlkit.tables.series import read_series
from sbmlkit.tables.table import TableSource, read_table

CONTROL = "control"
MAX_INPUT_POINTS = 2_000


def read_inputs(source: TableSource, until: float, time_unit: str = "") -> pd.DataFrame:
    """Return `condition, site, gene, time, value`. Each curve covers the times from 0 to `until`."""
    rows = read_series(
        source,
        "site",
        labels=("gene", "condition"),
        aliases=ALIASES,
        name="the inputs table",
        time_unit=time_unit,
    )
    name, time_unit, faults = rows.attrs["source"], rows.attrs["time_unit"], Faults()
    reading = rows.attrs["reading"]
    rows = rows.rename(columns={"mean": "value"}).dropna(subset="value")
    require(len(rows) > 0, f"{name} has no values.")
    rows = rows.assign(
        gene=genes_of(rows["site"], rows["gene"]), condition=rows["condition"].replace("", CONTROL)
    )
    note_rows(faults, rows, rows["value"] < 0, "value", "is negative. An input is an amount or an activity")
    repeated = rows.duplicated(["condition", "site", "time"])
    note_rows(faults, rows, repeated, "time", "is there twice for this input. Give one smooth curve")
    spans = rows.groupby(["condition", "site"])["time"].agg(["min", "max", "size"])
    spans = spans.reindex(pd.MultiIndex.from_product(spans.index.levels))
    for (condition, site), (first, last, size) in spans.iterrows():
        curve = f"{name}: the curve of {site!r} in condition {condition!r}"
        if np.isnan(size):
            faults.append(f"{curve} is missing. Every condition needs every input.")
        elif first > 0 or last < until:
            faults.append(f"{curve} covers times {first:g} to {last:g}, but the sites need 0 to {until:g}.")
        elif size > MAX_INPUT_POINTS:
            faults.append(f"{curve} has {size:,.0f} points; the limit is {MAX_INPUT_POINTS:,}.")
    faults.raise_any()
    columns = ["condition", "site", "gene", "time", "value"]
    points = rows[columns].sort_values(["condition", "site", "time"], ignore_index=True)
    points.attrs = {"time_unit": time_unit, "reading": reading}
    return points


def read_site_map(source: TableSource, model: Model) -> pd.DataFrame:
    """Return `site, gene, formula, text`, the formula parsed and checked against the model's ids."""
    table = read_table(source, ("site", "gene", "formula"), aliases=ALIASES, name="the map")
    table.require("site", "formula")
    require(len(table) > 0, f"{table.name} has a header but no rows.")
    sites = pd.Series(table.text("site"), dtype=str)
    for line, site in zip(table.lines[sites.duplicated()], sites[sites.duplicated()], strict=True):
        table.fault(line, f"site {site!r} is there twice. Keep one row.")
    formulas = []
    for line, text in zip(table.lines, table.text("formula"), strict=True):
        with table.faults.gather(table.where(line)):
            formulas.append(parse_formula(text))
            model.expand(formulas[-1])
    table.faults.raise_any()
    genes = genes_of(sites, pd.Series(table.text("gene", optional=True), dtype=str))
    site_map = pd.DataFrame(
        {"site": sites, "gene": genes, "formula": formulas, "text": table.text("formula")}
    )
    site_map.attrs["reading"] = table.reading()
    return site_map.sort_values("site", ignore_index=True)
