"""A block's units into its headers, and its errors into columns, wherever the table had put them."""

import re
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from sbmlkit.errors import InputError, require
from sbmlkit.tables.cells import WITH_ERROR, is_missing
from sbmlkit.tables.grids import split_unit
from sbmlkit.tables.layout.blocks import Block
from sbmlkit.tables.layout.header_rows import are_units, is_caption
from sbmlkit.tables.layout.headers import split_header
from sbmlkit.tables.scale import scale_in
from sbmlkit.tables.schema import STATISTICS, Schema
from sbmlkit.tables.table import Table
from sbmlkit.tables.units import conversion_factor, is_unit, number_and_unit

_ERROR = r"(s\.?d\.?|s\.?e\.?m?\.?)"
_STATES_ERROR = re.compile(rf"(?i)[\s,]*(?:(?:mean)?\s*(?:±|\+/-)\s*{_ERROR}|mean\s*\({_ERROR}\))")


def with_plain_quantities(block: Block, schema: Schema) -> Block:
    return _with_units_from_cells(_with_errors_apart(_with_units_from_rows(block, schema)), schema)


def _with_units_from_rows(block: Block, schema: Schema) -> Block:
    """Move a row of units into the headers, as in "A (nM)"."""
    titles, header, anchor = list(block.header[block.anchor]), [], block.anchor
    for index, row in enumerate(block.header):
        named = any(map(schema.knows, row)) and not any(map(schema.knows, titles))
        named |= sum(map(bool, row)) == 1 and bool(scale_in(" ".join(row)))  # a heading over all columns
        captioned = "unit" in map(schema.role, row[: block.lead + 1])
        if (
            index == block.anchor
            or named
            or not (captioned or are_units(row) or _must_be_units(block, index, schema))
        ):
            header.append(row)
            continue
        anchor -= index < block.anchor
        stated = {
            titles[p]: cell.strip("()[] ")
            for p, cell in enumerate(row)
            if not is_missing(cell) and schema.role(cell) != "unit"
        }
        _refuse_units_that_may_extend(block, row, stated, schema)
        for p, title in enumerate(titles):
            unit = row[p].strip("()[] ") if row[p] and title in stated else stated.get(title, "")
            if title and not is_missing(unit):
                own = split_unit(title)[1]
                require(
                    not is_unit(own) or conversion_factor(own, unit) == 1,
                    f"{block.table.name}: the column {title!r} has a second unit, {unit}. Keep one.",
                )
                titles[p] = title if is_unit(own) else f"{title} ({unit})"
    if len(header) == len(block.header):
        return block
    header[anchor] = tuple(titles)
    table = Table(block.table.name, block.table.cells.set_axis(titles, axis=1))
    return replace(block, table=table, header=header, anchor=anchor)


def _must_be_units(block: Block, index: int, schema: Schema) -> bool:
    """Words under names that are complete can only be their units, such as cells."""
    titles, row = block.header[block.anchor], block.header[index]
    names = [title for title, cell in zip(titles, row, strict=True) if cell and schema.role(title) != "time"]
    plain = all(split_header(cell, schema).text == cell and not cell[:1].isdigit() for cell in row)
    complete = len(set(titles[block.lead :])) == len(titles) - block.lead and all(map(schema.knows, names))
    return index > block.anchor and plain and complete and not is_caption(row[block.lead], schema)


def _refuse_units_that_may_extend(
    block: Block, row: tuple[str, ...], stated: dict[str, str], schema: Schema
) -> None:
    """Saved as text, a unit that was merged over several columns stays in the first."""
    titles = block.header[block.anchor]
    names = [p for p, title in enumerate(titles) if schema.knows(split_header(title, schema).text)]
    if len(names) > 1 and [p for p in names if row[p]] == names[:1] and is_unit(row[names[0]]):
        bare = [
            titles[p]
            for p in names
            if titles[p] not in stated and not split_header(titles[p], schema).statistic
        ]
        if bare and not split_unit(bare[0])[1]:
            raise InputError(
                f"{block.table.name}: the unit {row[names[0]]} may hold for {titles[names[0]]!r} alone, or "
                f"for {bare[0]!r} too. Give each column its unit, or a dash for none."
            )


def _with_errors_apart(block: Block) -> Block:
    """Make two columns of cells such as 5.6 ± 0.3 under "A ± SD", or 5.6 (0.3) under "mean (SD)"."""
    cells, titles = block.table.cells, block.table.columns
    if not any(map(_STATES_ERROR.search, titles)):
        return block
    parts, origins, names = [], [], []
    for p, title in enumerate(titles):
        if (stated := _STATES_ERROR.search(title)) and cells.iloc[:, p].dtype != float:
            halves = cells.iloc[:, p].str.extract(f"^{WITH_ERROR.pattern}$").astype(object)
            parts += [
                halves[0].where(halves[0].notna(), cells.iloc[:, p]),
                halves[1].where(halves[1].notna(), ""),
            ]
            names += [
                re.sub(r"\s*\(\s*\)", "", _STATES_ERROR.sub("", title)).strip() or "mean",
                stated[1] or stated[2],
            ]
            origins += [p, p]
        else:
            parts, names, origins = [*parts, cells.iloc[:, p]], [*names, title], [*origins, p]
    header = [tuple(row[p] for p in origins) for row in block.header]
    header[block.anchor] = tuple(names)
    return replace(
        block, table=Table(block.table.name, pd.concat(parts, axis=1).set_axis(names, axis=1)), header=header
    )


def without_units(table: Table, title: str, cells: Iterable[str]) -> tuple[str, dict[str, str]]:
    """The title with the unit of its first cell, and each cell's number in that unit."""
    stated = {cell: parts for cell in cells if (parts := number_and_unit(cell))}
    name, unit = split_unit(title)
    if not (units := [own for _, own in stated.values() if own]):
        return title, {}
    target, plain = unit or units[0], {}
    for cell, (text, own) in stated.items():
        number, factor = table.parse(text), conversion_factor(own or target, target)
        if factor is None or not (own or unit or number == 0):
            raise InputError(
                f"{table.name}: {name} is in {target}, but also given as {cell!r}. Give it all in one unit."
            )
        plain[cell] = text if isinstance(number, str) else f"{number * float(factor):.15e}"
    return f"{name} ({target})", plain


def _with_units_from_cells(block: Block, schema: Schema) -> Block:
    """Make plain numbers in one unit of cells such as "10 nM" and "1 µM"."""
    table, titles, columns = block.table, list(block.header[block.anchor]), {}
    for p, title in enumerate(titles):
        role = schema.role(title)
        is_quantity = role in STATISTICS or (not role and schema.knows(title))
        if not is_quantity or not block.has_text(p):
            continue
        cells = table.cells.iloc[:, p]
        titles[p], plain = without_units(table, title, cells.unique())
        columns[p] = pd.Series([plain.get(cell, cell) for cell in cells], cells.index, object)
    if not columns:
        return block
    parts = [columns.get(p, table.cells.iloc[:, p]) for p in range(len(titles))]
    header = [tuple(titles) if index == block.anchor else row for index, row in enumerate(block.header)]
    return replace(
        block, table=Table(table.name, pd.concat(parts, axis=1).set_axis(titles, axis=1)), header=header
    )
