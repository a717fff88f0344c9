"""Units that a long table states apart from the names: in the header of its values, or in a column."""

import re
from dataclasses import replace

import pandas as pd

from sbmlkit.errors import require
from sbmlkit.tables.grids import simplify, split_unit
from sbmlkit.tables.table import Table
from sbmlkit.tables.units import is_amount

REPLICATE = re.compile(r"(?i)rep\D*\d+")


def split_value_unit(table: Table) -> tuple[Table, str]:
    """The table with plain headers for its replicates, and the unit of "value (mM)" or "rep1 (mM)"."""
    columns = [bare if REPLICATE.fullmatch(bare := split_unit(c)[0]) else c for c in table.columns]
    units = {
        split_unit(title)[1]
        for column, title in zip(columns, table.titles, strict=True)
        if column in ("value", "mean") or REPLICATE.fullmatch(column)
    } - {""}
    require(
        len(units) < 2, f"{table.name} has values in {' and '.join(sorted(units))}. Give them in one unit."
    )
    return replace(table, cells=table.cells.set_axis(columns, axis=1)), next(iter(units), "")


def with_units_in_names(table: Table, key: str, unit: str) -> Table:
    """Write each row's unit behind its name, as in "A (mM)", unless the name has one."""
    units = pd.Series(unit, index=table.cells.index)
    for column in (c for c in table.columns if simplify(c) in ("unit", "units")):
        stated = table.text(column, optional=True)
        if any(map(is_amount, set(stated))):  # a unit may also be an animal or a dish
            units = units.where(stated == "", stated)
    if not (units != "").any() or not (key in table or unit):
        return table
    names = table.cells[key] if key in table else ["value"] * len(table)
    labelled = [
        f"{name} ({own})" if name and own and not split_unit(name)[1] else name
        for name, own in zip(names, units, strict=True)
    ]
    return replace(table, cells=table.cells.assign(**{key: labelled}))
