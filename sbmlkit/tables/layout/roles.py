"""Which columns of a block describe its rows: their times, names, conditions, subjects and settings."""

import re
from dataclasses import replace

import pandas as pd

from sbmlkit.errors import InputError, require
from sbmlkit.tables.cells import is_missing, is_value
from sbmlkit.tables.grids import match_header, simplify, split_unit
from sbmlkit.tables.layout.blocks import Block
from sbmlkit.tables.layout.header_rows import NAME_WORDS, are_times, are_units, is_caption
from sbmlkit.tables.layout.headers import numbered, scale_in, split_header
from sbmlkit.tables.samples import WELL, SampleSheet, describe_names
from sbmlkit.tables.schema import CONDITIONS, CONTROL, STATISTICS, Schema, is_aside
from sbmlkit.tables.table import Table
from sbmlkit.tables.time_units import TIME_UNIT
from sbmlkit.tables.units import conversion_factor, is_unit

Roles = dict[int, str]  # by position; "ignore" is a column that describes nothing of use

_WITH_ERROR = re.compile(r"(?i)[\s,]*(?:mean)?\s*(?:±|\+/-)\s*(s\.?d\.?|s\.?e\.?m?\.?)")


def with_units_in_titles(block: Block, schema: Schema) -> Block:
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


def with_errors_apart(block: Block) -> Block:
    """Make two columns of one that is headed "A ± SD" and holds cells such as 5.6 ± 0.3."""
    cells, titles = block.table.cells, block.table.columns
    if not any(map(_WITH_ERROR.search, titles)):
        return block
    parts, origins, names = [], [], []
    for p, title in enumerate(titles):
        if (stated := _WITH_ERROR.search(title)) and cells.iloc[:, p].dtype != float:
            halves = cells.iloc[:, p].str.replace("+/-", "±").str.partition("±")
            parts += [halves[half].str.strip().astype(object) for half in (0, 2)]
            names += [re.sub(r"\s*\(\s*\)", "", _WITH_ERROR.sub("", title)).strip() or "mean", stated[1]]
            origins += [p, p]
        else:
            parts, names, origins = [*parts, cells.iloc[:, p]], [*names, title], [*origins, p]
    header = [tuple(row[p] for p in origins) for row in block.header]
    header[block.anchor] = tuple(names)
    return replace(
        block, table=Table(block.table.name, pd.concat(parts, axis=1).set_axis(names, axis=1)), header=header
    )


def column_roles(block: Block, schema: Schema, sheet: SampleSheet | None) -> tuple[Roles, list[str]]:
    """The role of each column that describes rows, and every column's own header among the header's rows."""
    titles = [_title(block, p, schema) for p in range(len(block.table.columns))]
    roles = {p: role for p, title in enumerate(titles) if (role := _role(block, p, title, schema))}
    _keep_one_of_each(block, roles, titles, schema)
    free = [p for p in range(len(titles)) if p not in roles and not block.is_empty(p)]
    _find_samples(block, roles, free, schema, sheet)
    if schema.key not in roles.values() and (key := _key(block, roles, titles, schema)) is not None:
        roles[key] = schema.key
    bare = any(schema.role(title) in ("value", "mean") for title in block.table.columns)
    wide = schema.key not in roles.values() and not bare
    for p, title in enumerate(titles):
        open_role = (
            roles.get(p, "condition") in (*CONDITIONS, *schema.labels)
            and schema.role(title) not in STATISTICS
        )
        if not (open_role and schema.given(title) in ("", "condition") and schema.sets(title, wide)):
            continue
        if match_header(title, schema.known) == "subject" and not split_unit(title)[1]:
            continue
        # One under a heading, or beside its twin, holds for some columns only.
        for_all = titles.count(title) == 1 and all(row[p] in ("", title) for row in block.header)
        if block.is_numeric(p) and (for_all or (not wide and p <= min(free, default=0))):
            roles[p] = f"={title}"
    return roles, titles


def _title(block: Block, position: int, schema: Schema) -> str:
    """Above or below the header of the names, a word such as Time or Group is the caption of its row."""
    stack = [row[position] for row in block.header if row[position]]
    own = block.header[block.anchor][position]
    alone = position + 1 == len(block.table.columns) or not schema.role(block.table.columns[position + 1])
    if position == block.lead and alone and len(stack) > 1 and schema.role(own) not in ("time", schema.key):
        return next((cell for cell in stack if schema.role(cell) == schema.key), "")
    if schema.role(own) == "time" and not are_times(block.words(position)):
        along = [title for title in block.header[block.anchor][position + 1 :] if title]
        if are_times(along):
            return next((cell for cell in stack if schema.role(cell) == schema.key), "")
    return own or next((cell for cell in stack if is_caption(cell, schema)), "")


def _role(block: Block, position: int, title: str, schema: Schema) -> str:
    role, (name, unit) = schema.role(title), split_unit(title)
    if role in ("", *STATISTICS) or schema.given(title):
        return "" if role in STATISTICS else role
    words, numeric = block.words(position), block.is_numeric(position) and bool(block.words(position))
    if role == "subject":  # but a mouse may be prey, and its volume may be given
        return "" if numeric and schema.knows(title) and (unit or not schema.sets(title, True)) else role
    if role == "unit":
        if words and all(re.fullmatch(TIME_UNIT, word.lower()) for word in words):
            return "time unit"
        return role if any(map(is_unit, words)) else "ignore"  # a unit may also be an animal or a dish
    if role == "time":
        others = any(schema.role(other) == "time" for other in block.table.columns if other != title)
        return "" if name in schema.verbatim and (others or len(name) == 1) else role
    if role in CONDITIONS and numeric:
        headers = [split_unit(cell)[0] for row in block.header for cell in row]
        measured = len(words) == len(block.table) > 2 or any(map(CONTROL.fullmatch, headers))
        measured |= schema.knows(title) and not schema.sets(title, True)
        return "" if measured else role
    return "" if numeric and name in schema.verbatim and role != schema.key else role


def _keep_one_of_each(block: Block, roles: Roles, titles: list[str], schema: Schema) -> None:
    """A role's own name wins over other words for it."""
    for role in set(roles.values()) - {"ignore", *CONDITIONS}:
        positions = [p for p in roles if roles[p] == role]
        exact = [p for p in positions if schema.given(titles[p])]
        exact = exact or [p for p in positions if simplify(split_unit(titles[p])[0]) == simplify(role)]
        rivals = exact or (positions if role == "time" else positions[:1])
        if len(rivals) > 1:
            first, second = (titles[p] for p in rivals[:2])
            raise InputError(
                f"{block.table.name} has the column {role!r} twice, as {first!r} and {second!r}. "
                "Remove or rename one."
            )
        for p in set(positions) - set(rivals):
            roles[p] = "ignore"
            if len(titles[p]) == 1:
                del roles[p]


def _find_samples(
    block: Block, roles: Roles, free: list[int], schema: Schema, sheet: SampleSheet | None
) -> None:
    """Keep the role "sample" for a column that has to say what the rows are."""
    present = set(roles.values())
    placed = "time" in present if schema.timed else {"subject", "fraction"} <= present
    named = next((p for p in roles if roles[p] == "sample"), None)
    position = block.lead if named is None and block.lead in free and schema.key not in present else named
    if position is None:
        return

    def are_samples(names: list[str]) -> bool:
        if sheet is not None:
            return any(map(sheet.knows, names))
        if schema.recognises is not None and not placed and not any(map(schema.knows, names)):
            wells = sum(map(bool, map(WELL.fullmatch, names)))
            if wells > 1 and 2 * wells > len(names):
                return True
        return not placed and 2 * len(describe_names(names, schema)[0]) > len(names)

    headers = [name for row in block.header for p in free if p != position and (name := row[p])]
    in_columns = any(are_samples([row[p] for p in free if p != position and row[p]]) for row in block.header)
    may_be = named is not None or not (in_columns or (sheet is None and block.is_numeric(position)))
    if may_be and are_samples(block.words(position)):
        roles[position] = "sample"
    elif (
        named is not None
        and not schema.timed
        and "subject" not in present
        and not in_columns
        and ("fraction" in present or any(name.lower() in ("serum", "plasma") for name in headers))
    ):
        roles[position] = "subject"
    elif named is not None and (placed or in_columns):
        del roles[position]
        if placed or schema.key in present:
            roles[position] = "ignore"


def _key(block: Block, roles: Roles, titles: list[str], schema: Schema) -> int | None:
    """The column that names the series, in a table that does not head it so."""
    free = [p for p in range(len(titles)) if p not in roles and not block.is_empty(p)]
    placed = not {"time", "sample"}.isdisjoint(roles.values()) or {"subject", "fraction"} <= set(
        roles.values()
    )
    texts = [p for p in free if not block.is_numeric(p)]
    if schema.recognises is None:
        hinted = next((p for p in texts if simplify(titles[p]) in NAME_WORDS), None)
        if placed or not free:
            return hinted
        first = free[0]
        is_sample = first != block.lead or bool(describe_names([titles[first]], schema)[0])
        return hinted if block.is_numeric(first) and is_sample else first
    if any(
        schema.knows(split_header(titles[p], schema).text) and not schema.sets(titles[p], True)
        for p in free
        if p not in texts
    ):
        return None
    texts += [p for p in roles if roles[p] == "ignore"]

    def score(position: int) -> tuple[int, bool]:
        words = [word for word in block.words(position) if not is_value(word)]
        known = sum(map(schema.knows, words)) + len(numbered(words, schema))
        return known, position in free and not is_aside(titles[position])

    best = max(texts, key=score, default=None)
    long = not placed or any(split_header(titles[p], schema).text == "" and titles[p] for p in free)
    return (
        best if best is not None and (score(best)[0] or (long and (score(best)[1] or not placed))) else None
    )
