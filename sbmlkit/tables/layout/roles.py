"""Which columns of a block describe its rows: their times, names, conditions, subjects and settings."""

import re

from sbmlkit.errors import InputError
from sbmlkit.tables.cells import is_value
from sbmlkit.tables.grids import match_header, simplify, split_unit
from sbmlkit.tables.layout.blocks import Block
from sbmlkit.tables.layout.header_rows import NAME_WORDS, are_times, is_caption
from sbmlkit.tables.layout.headers import numbered, split_header
from sbmlkit.tables.plates import WELL
from sbmlkit.tables.sample_sheets import SampleSheet
from sbmlkit.tables.samples import describe_names
from sbmlkit.tables.schema import CONDITIONS, CONTROL, STATISTICS, Schema, is_aside
from sbmlkit.tables.time_units import TIME_UNIT
from sbmlkit.tables.units import is_unit

Roles = dict[int, str]  # by position; "ignore" is a column that describes nothing of use


def column_roles(block: Block, schema: Schema, sheet: SampleSheet | None) -> tuple[Roles, list[str]]:
    """The role of each column that describes rows, and every column's own header among the header's rows."""
    titles = [_title(block, p, schema) for p in range(len(block.table.columns))]
    roles = {p: role for p, title in enumerate(titles) if (role := _role(block, p, title, schema))}
    _keep_one_of_each(block, roles, titles, schema)
    free = [p for p in range(len(titles)) if p not in roles and not block.is_empty(p)]
    _find_samples(block, roles, free, schema, sheet)
    if block.lead in free and block.lead not in roles and (role := _numbered_role(block, schema)):
        roles.update({} if role in roles.values() else {block.lead: role})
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
    if not role and _numbers_subjects(block, position, schema):
        return "subject"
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


def _numbers_subjects(block: Block, position: int, schema: Schema) -> bool:
    """In clinical data, a column ID does, unless it only counts the rows of a time course."""
    title = block.table.columns[position]
    if schema.recognises is None or simplify(title) not in ("id", "recordid") or schema.knows(title):
        return False
    repeats = not block.table.cells.iloc[:, position].is_unique
    return block.is_numeric(position) and (repeats or "time" not in map(schema.role, block.table.columns))


def _numbered_role(block: Block, schema: Schema) -> str:
    """Rows such as "Mouse 1" or "Replicate 2" say themselves what they are."""
    words = [word for word in block.words(block.lead) if not schema.statistic(word)]
    if schema.recognises is None or not words or any(map(schema.knows, words)):
        return ""
    headers = [split_header(word, schema) for word in words]
    return next((r for r in ("subject", "replicate") if all(r in h.says and not h.text for h in headers)), "")


def _keep_one_of_each(block: Block, roles: Roles, titles: list[str], schema: Schema) -> None:
    """A role's own name wins over other words for it, but the time elapsed wins over a clock."""
    times = [p for p in roles if roles[p] == "time"]
    if any("elapsed" in titles[p].lower() for p in times):
        clocks = (p for p in times if "elapsed" not in titles[p].lower() and ":" in "".join(block.words(p)))
        roles.update({p: "ignore" for p in clocks if not schema.given(titles[p])})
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
    if named is None and sheet is not None:  # Skyline calls its samples replicates
        others = (
            p for p in [*free, *(p for p in roles if roles[p] == "replicate")] if not block.is_numeric(p)
        )
        named = next(
            (p for p in others if 2 * sum(map(sheet.knows, block.words(p))) > len(block.words(p))), None
        )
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
        and (
            "fraction" in present
            or schema.only_fraction
            or any(name.lower() in ("serum", "plasma") for name in headers)
        )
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

    if (best := max(texts, key=score, default=None)) is None or score(best)[0]:
        return best
    has_bare_values = any(split_header(titles[p], schema).text == "" and titles[p] for p in free)
    is_meant = not placed or (has_bare_values and score(best)[1])
    return best if is_meant and not schema.knows(schema.unnamed) else None
