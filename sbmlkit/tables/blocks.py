"""Where the tables are in a file: its sheets, stacked or adjacent blocks, their header rows and labels."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from sbmlkit.errors import first_few, require
from sbmlkit.tables import grids
from sbmlkit.tables.account import Account, quoted
from sbmlkit.tables.cells import Rows, cell_at, is_comment, is_missing, is_number, is_value, unguard
from sbmlkit.tables.grids import MAX_CELLS, MAX_TITLE_ROWS, Sheet, TableSource, simplify, split_unit
from sbmlkit.tables.schema import CONDITIONS, CONTROL, STATISTICS, Schema
from sbmlkit.tables.table import Table, ends_in_totals, table_of
from sbmlkit.tables.times import is_time, parse_time
from sbmlkit.tables.units import is_unit

Cells = tuple[str, ...]

# Headers that often stand over the names of the series. They locate a header, and decide nothing else.
NAME_WORDS = {"species", "name", "analyte", "variable", "metabolite", "protein", "proteins", "readout", "id"}
_AXIS_WEIGHT, _HINT_WEIGHT = 3, 2
_WORDS = 200
_SUMMARY = re.compile(r"(?i)(grand )?(totals?|sum|auc|slope|end|results?)\b.*")
# Titles of sheets that hold stages of the same data, and no conditions.
_STAGE = re.compile(
    r"(?i)(sheet|tabelle|feuil|hoja|table|data) ?\d*$|(.*[\W_])?"
    r"(raw|norm\w*|summary|final|old|new|copy|backup|means?|averages?|processed|corrected|results?|plot|"
    r"log2|fold|analysis|calc\w*)([\W_].*)?$|.* \(\d\)$"
)


@dataclass(frozen=True)
class Block:
    """One table. `header[anchor]` is the row that names its times or series, and heads `table`.

    `labels` are the title of its sheet and the rows above it, each as a caption (often "") and a text.
    """

    table: Table
    header: list[Cells]
    anchor: int = 0
    labels: tuple[tuple[str, str], ...] = ()

    @cached_property
    def lead(self) -> int:
        """The first column that has a header or data."""
        return next((p for p in range(len(self.table.columns)) if not self.is_empty(p)), 0)

    def is_empty(self, position: int) -> bool:
        return not any(row[position] for row in self.header) and not self.words(position)

    def words(self, position: int) -> list[str]:
        """The first distinct cells of a column that are not missing."""
        if position not in self._words:
            column = self.table.cells.iloc[:, position]
            if column.dtype == float:
                numbers = column.to_numpy()
                first = [
                    repr(number).removesuffix(".0")
                    for number in pd.unique(numbers[~np.isnan(numbers)][:_WORDS]).tolist()
                ]
            else:
                first = column.unique()[:_WORDS]
            self._words[position] = [cell for cell in first if not is_missing(cell)]
        return self._words[position]

    def is_numeric(self, position: int) -> bool:
        """Mostly, so that a faulty cell is refused, and does not make its column one of text."""
        words = self.words(position)
        return 2 * sum(map(is_value, words)) >= len(words)

    @cached_property
    def _words(self) -> dict[int, list[str]]:
        return {}


def read_blocks(source: TableSource, schema: Schema, account: Account) -> tuple[str, list[Block]]:
    """What to call the table in messages, and its blocks."""
    name, sheets = grids.open_sheets(source, schema.known, schema.name, lazy=True)
    chosen = _data_sheets(name, sheets, schema, account)
    blocks = []
    for sheet in chosen:
        where = f"{name}#{sheet.title}" if len(chosen) > 1 else name
        own = (("", sheet.title),) * (len(chosen) > 1)
        found = _large(where, sheet, schema, account) or _blocks(
            where, sheet.rest.rows() if sheet.rest else sheet.rows, schema, account
        )
        if own and len(found) == 1:  # a title adds nothing to the name of its sheet
            titles = [label for label in found[0].labels if not (label[0] or schema.knows(label[1]))]
            account.skip("headings", (quoted(text) for _, text in titles))
            found = [replace(found[0], labels=found[0].labels * (not titles))]
        blocks += [replace(block, labels=own + block.labels) for block in found]
    require(bool(blocks), f"{name} has a header, but no data: it has no rows.")
    return name, [_without_totals(block, account) for block in blocks]


def _data_sheets(name: str, sheets: list[Sheet], schema: Schema, account: Account) -> list[Sheet]:
    visible = [sheet for sheet in sheets if sheet.rows and not sheet.hidden]
    if len(visible) < 2:
        chosen = [grids.only_sheet(name, sheets, schema.known)]
    else:
        scores = [_sheet_score(sheet, schema) for sheet in visible]
        chosen = [sheet for sheet, score in zip(visible, scores, strict=True) if score == max(scores)]
        require(
            max(scores) > 0, f"{name}: none of the sheets {first_few(s.title for s in visible)} has data."
        )
    titles = first_few(repr(sheet.title) for sheet in chosen)
    require(
        len(chosen) == 1 or not any(_STAGE.match(sheet.title) for sheet in chosen),
        f"{name}: the sheets {titles} could each be the table, or each a condition. Name one, as in "
        f"'{name}#{chosen[0].title}', or name each sheet after its condition.",
    )
    if chosen[0].title:
        account.note(f"The data are on the sheet{'s' * (len(chosen) > 1)} {titles}.")
    left = [sheet for sheet in sheets if sheet.rows and not any(sheet is other for other in chosen)]
    account.skip("sheets", (f"{sheet.title!r}{' (hidden)' * sheet.hidden}" for sheet in left))
    return chosen


def _sheet_score(sheet: Sheet, schema: Schema) -> int:
    """2 for data under a known header, 1 for other numbers, and 0 for notes or a sample sheet."""
    index = _best_anchor(sheet.rows, schema)
    titles, body = sheet.rows[index][1], sheet.rows[index + 1 : index + MAX_TITLE_ROWS]
    free = [p for p, title in enumerate(titles) if schema.role(title) in ("", *STATISTICS)]
    if not any(is_value(cell_at(cells, p)) for _, cells in body for p in free):
        return 0
    return 1 + (_weight(titles, schema) >= _HINT_WEIGHT)


def _large(name: str, sheet: Sheet, schema: Schema, account: Account) -> list[Block] | None:
    """A large table that is one plain block, as nearly all are."""
    if sheet.rest is None:
        return None
    trial = Account()
    blocks = _blocks(name, sheet.rows, schema, trial)
    if len(blocks) != 1 or blocks[0].table.lines[-1] != sheet.rows[-1][0]:
        return None
    block = blocks[0]
    titles, lead = block.table.columns, _lead(block.header[block.anchor], schema)
    textual = {0, lead, *(p for p, title in enumerate(titles) if schema.role(title) not in ("", *STATISTICS))}
    body = sheet.rest.body(int(block.table.lines[0]), len(titles), textual)
    if body is None or not body.index[: len(block.table)].equals(block.table.cells.index):
        return None
    require(body.size <= MAX_CELLS, f"{name} has more than the limit of {MAX_CELLS:,} cells.")
    leads, own = body[lead].unique(), _plain_title(titles[lead])
    if any(cell.startswith(("#", "```")) for cell in body[0].unique()) or own in map(str.casefold, leads):
        return None
    if _lead_is_time(block.header[block.anchor], sheet.rows[-3:], schema) and not all(map(is_time, leads)):
        return None
    for kind, names in trial.unused.items():
        account.skip(kind, names)
    return [replace(block, table=Table(name, body.set_axis(titles, axis=1)))]


def _blocks(name: str, rows: Rows, schema: Schema, account: Account) -> list[Block]:
    """Blocks side by side each have a column of times."""
    titles = rows[_best_anchor(rows, schema)][1]
    lead = _lead(titles, schema)
    starts = [p for p, title in enumerate(titles) if _plain_title(title) == _plain_title(titles[lead])]
    starts = [p for p in starts if len(titles[p]) > 1 or titles[p] == titles[lead]]  # t is no T
    if schema.role(titles[lead]) != "time" or len(starts) < 2:
        return _stacked(name, rows, schema, account)
    before = len([title for title in titles[:lead] if title])
    repeats = (
        starts[1] > lead + before and titles[lead - before : lead] == titles[starts[1] - before : starts[1]]
    )
    edges, shared = ([start - before for start in starts], lead - before) if repeats else (starts, lead)
    blocks = []
    for left, right in pairwise([*edges, max(len(cells) for _, cells in rows)]):
        part = [(line, cells[:shared] + cells[left:right]) for line, cells in rows if any(cells[left:right])]
        blocks += _stacked(name, part, schema, account)
    return blocks


def _stacked(name: str, rows: Rows, schema: Schema, account: Account) -> list[Block]:
    anchors = _anchors(rows, schema)
    spans: list[tuple[int, int, int]] = []  # the first header row, the anchor, and the first row of the body
    for index in anchors:
        floor = spans[-1][2] if spans else 0
        if index >= floor:
            spans.append((_top(rows, index, floor, schema), index, _bottom(rows, index, schema)))
    sections: list[tuple[Block, Rows]] = []  # with the rows above each that may label it
    above = rows[: spans[0][0]]
    for (top, index, start), (end, _, _) in pairwise([*spans, (len(rows), 0, 0)]):
        header = [cells for _, cells in rows[top:start]]
        anchor = _titles_row(header, index - top, schema)
        titles = header[anchor]
        body, below = _split_footer(titles, rows[start:end], schema, end < len(rows))
        parts = _sections(titles, body, schema, account, bool(above))
        for labels, part in parts:
            sections.append((_block(name, header, anchor, part, schema, account), above + labels))
            above = []
        if not parts:
            account.skip_rows(above + rows[top:start] if len(spans) > 1 else above)
        above = below
    account.skip_rows(above)
    return _labelled(sections, schema, account)


def _titles_row(header: list[Cells], anchor: int, schema: Schema) -> int:
    """If the times run along the header, another of its rows may head the columns of labels."""
    if not _lead_runs_along(header[anchor], schema):
        return anchor
    edge = _edge(header[anchor], schema)
    counts = [sum(_is_title(cell, schema) for cell in row[:edge]) for row in header]
    named = [any(_heads_names(cell, schema) for cell in row[:edge]) for row in header]
    return max(range(len(header)), key=lambda index: (counts[index], named[index], index == anchor))


def _weight(cells: Cells, schema: Schema) -> int:
    """How surely a row is a header. In a row of numbers, T is a residue or a gene."""
    numbers = sum(map(is_number, cells))
    words = {cell for cell in cells if cell and not is_number(cell) and (len(cell) > 1 or not numbers)}
    roles = set(map(schema.role, words)) - {"", "ignore"}
    named = roles - set(STATISTICS)
    timed = sum(parse_time(word) is not None for word in words if word[0].isdigit()) > 1
    hinted = timed or not NAME_WORDS.isdisjoint(map(simplify, words))
    weight = (
        sum(_AXIS_WEIGHT if role in ("time", schema.key) else 1 for role in named) + _HINT_WEIGHT * hinted
    )
    return weight + bool(weight and roles - named)


def _best_anchor(rows: Rows, schema: Schema) -> int:
    head = [cells for _, cells in rows[:MAX_TITLE_ROWS]]
    widths = [sum(map(bool, cells)) for cells in head]
    weights = [_weight(cells, schema) * (width > 1) for cells, width in zip(head, widths, strict=True)]
    if max(weights) < _HINT_WEIGHT:
        return grids.find_header(rows, {})[0]
    # "Time, 10:32:11" among a plate reader's settings is no header.
    scores = [
        (weight, width, not any(cell[:1].isdigit() for cell in cells))
        for weight, width, cells in zip(weights, widths, head, strict=True)
    ]
    return scores.index(max(scores))


def _lead(titles: Cells, schema: Schema) -> int:
    """The position of the times, or else of the names: a column that every row of data fills."""
    roles = [schema.role(title) if title not in schema.verbatim else "" for title in titles]
    if "time" in roles:
        return min(
            (p for p, role in enumerate(roles) if role == "time"),
            key=lambda p: "time" not in titles[p].lower(),
        )
    if schema.key in roles:
        return roles.index(schema.key)
    first = next((p for p, title in enumerate(titles) if title), 0)
    return first - 1 if first and any(map(str.isdigit, titles[first])) else first


def _plain_title(title: str) -> str:
    return split_unit(title)[0].casefold()


def _anchors(rows: Rows, schema: Schema) -> list[int]:
    """The best header, and each row that is like it."""
    best = _best_anchor(rows, schema)
    titles = rows[best][1]
    lead = _lead(titles, schema)
    own, role, filled = _plain_title(titles[lead]), schema.role(titles[lead]), set(filter(None, titles))

    def is_like(index: int) -> bool:
        cells = rows[index][1]
        if own and _plain_title(cell_at(cells, lead)) == own and sum(map(bool, cells)) > 1:
            below = rows[index + 1][1] if index + 1 < len(rows) else ()
            return len(filled.intersection(cells)) > 1 or sum(map(is_value, below)) > (index < best)
        if role == "time" and not is_number(cell_at(cells, lead)) and not any(map(is_value, cells)):
            return len(filled.intersection(cells)) > 0 and "time" in map(schema.role, cells[: lead + 3])
        return cells == titles

    return [index for index in range(len(rows)) if index == best or is_like(index)]


def is_caption(cell: str, schema: Schema) -> bool:
    """Does this cell, at the start of a row, say what the row holds for each column?"""
    return bool(cell) and (schema.role(cell) not in ("", *STATISTICS) or schema.sets(cell, True))


def are_units(cells: Cells) -> bool:
    filled = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(map(is_unit, filled)) >= max(len(filled), 1)


def _is_title(cell: str, schema: Schema) -> bool:
    """A word that heads the labels of rows. T may be a gene, and a model may have a species called Drug."""
    if cell in schema.verbatim or len(cell) < 2:
        return False
    return schema.role(cell) not in ("", *STATISTICS) or simplify(cell) in NAME_WORDS


def _heads_names(cell: str, schema: Schema) -> bool:
    return schema.role(cell) == schema.key or simplify(cell) in NAME_WORDS


def _edge(titles: Cells, schema: Schema) -> int:
    """How many of the first columns label the rows, and so hold no values."""
    edge = _lead(titles, schema) + 1
    while edge < len(titles) and _is_title(titles[edge], schema):
        if schema.role(titles[edge]) in CONDITIONS and any(
            CONTROL.fullmatch(split_unit(t)[0]) for t in titles
        ):
            break  # Drug beside Control
        edge += 1
    return edge


def _needs_more(names: Cells) -> bool:
    """Do several columns have the same header, or none?"""
    return len(set(names)) < len(names) or "" in names


def _top(rows: Rows, index: int, floor: int, schema: Schema) -> int:
    """The first of the header rows above an anchor."""
    titles = rows[index][1]
    edge, width = _edge(titles, schema), max(len(cells) for _, cells in rows[index : index + 2])
    while index > floor:
        line, cells = rows[index - 1]
        corner, rest = [cell for cell in cells[:edge] if cell], [cell for cell in cells[edge:] if cell]
        adjacent, needed = rows[index][0] - line == 1, _needs_more(titles[edge:])
        if (corner and is_comment(corner[:1])) or any(cells[width:]):
            belongs = False
        elif are_units(cells) and rest:
            belongs = not corner or is_unit(corner[0]) or is_caption(corner[0], schema)
        elif not corner:
            belongs = adjacent or needed
        elif all(_is_title(cell, schema) or schema.sets(cell, True) for cell in corner):
            heads_names = any(_heads_names(cell, schema) for cell in corner) and _lead_runs_along(
                titles, schema
            )
            belongs = adjacent and (len(rest) > 1 or heads_names)
        else:
            tells_apart = needed or len(set(rest)) < len(rest) == width - edge
            belongs = adjacent and len(corner) == 1 < len(rest) and tells_apart
            belongs &= not any(map(is_value, corner + rest))
        if not belongs:
            break
        index -= 1
    return index


def _bottom(rows: Rows, index: int, schema: Schema) -> int:
    """The first row below an anchor that is no part of the header."""
    titles = rows[index][1]
    lead, edge = _lead(titles, schema), _edge(titles, schema)
    for below in range(index + 1, len(rows)):
        cells = rows[below][1]
        corner = [cell for p, cell in enumerate(cells[:edge]) if cell and cell != titles[p]]
        rest = [cell for cell in cells[edge:] if cell]
        numeric = any(map(is_value, corner + rest))
        if is_comment(cells):
            belongs = cells[0].startswith("#!")
        elif not corner:
            later = any(cell_at(other, lead) for _, other in rows[below + 1 : below + 4])
            numbered = (
                all(is_time(cell) or schema.statistic(cell) for cell in rest)
                and _are_headings(rest)
                and later
            )
            needed = any(_needs_more(other[edge:]) for _, other in rows[index:below])
            belongs = not numeric or (numbered and needed)
        elif all(_is_title(cell, schema) for cell in corner):
            belongs = bool(rest) or _lead_runs_along(titles, schema)
        elif len(corner) == 1 and schema.sets(corner[0], True):  # a dose for each column, if it stands once
            belongs = sum(corner[0] in other[:edge] for _, other in rows[below : below + _WORDS]) == 1
        else:
            belongs = not numeric and bool(rest) and are_units(cells) and not any(map(is_time, corner))
        if not belongs:
            return below
    return len(rows)


def _lead_runs_along(titles: Cells, schema: Schema) -> bool:
    """Is this a row of times, after the word Time?"""
    lead = _lead(titles, schema)
    along = [title for title in titles[lead + 1 :] if title]
    return schema.role(titles[lead]) == "time" and 2 * sum(map(is_time, along)) > len(along)


def _are_headings(numbers: list[str]) -> bool:
    """Replicates, doses and times repeat under each name, or are whole numbers; measurements hardly do."""
    return len(set(numbers)) <= len(numbers) / 2 or not any(re.search(r"\d[.,]\d", n) for n in numbers)


def _lead_is_time(titles: Cells, body: Rows, schema: Schema) -> bool:
    """Times may also run along the header, with the names below its first cell."""
    lead = _lead(titles, schema)
    if schema.role(titles[lead]) != "time" or not _lead_runs_along(titles, schema):
        return schema.role(titles[lead]) == "time"
    return _are_times([cell for _, cells in body[:MAX_TITLE_ROWS] if (cell := cell_at(cells, lead))])


def _are_times(cells: list[str]) -> bool:
    return 2 * sum(map(is_time, cells)) > len(cells)


def _split_footer(titles: Cells, body: Rows, schema: Schema, another_follows: bool) -> tuple[Rows, Rows]:
    """The data, and the notes or labels below them."""
    lead, timed = _lead(titles, schema), _lead_is_time(titles, body, schema)

    def is_data(cells: Cells) -> bool:
        filled = [cell for cell in cells if cell]
        if timed:
            return is_time(cell_at(cells, lead)) and len(filled) > 1
        return any(map(is_value, filled[1:])) and not _is_label(cells, schema)

    end = next((index + 1 for index in reversed(range(len(body))) if is_data(body[index][1])), 0)
    # What follows without a gap is data too, if it may be: then a faulty row is refused, and not passed over.
    while end < len(body) and (end == 0 or body[end][0] == body[end - 1][0] + 1):
        cells = body[end][1]
        lone_name = not (timed or another_follows or is_comment(cells) or cells[0].endswith(":"))
        if _is_label(cells, schema) and not lone_name and not _is_lone_value(cells, lead):
            break
        end += 1
    return body[:end], body[end:]


def _is_lone_value(cells: Cells, lead: int) -> bool:
    return not cell_at(cells, lead) and is_value("".join(cells))


def _is_label(cells: Cells, schema: Schema) -> bool:
    filled = [cell for cell in cells if cell]
    captioned = filled[0].endswith(":") or (len(filled[0]) > 1 and is_caption(filled[0], schema))
    return len(filled) == 1 or (len(filled) == 2 and captioned and filled[0] not in schema.verbatim)


def _sections(
    titles: Cells, body: Rows, schema: Schema, account: Account, titled: bool
) -> list[tuple[Rows, Rows]]:
    """Split a body at the labels between its rows, if the parts repeat each other's times or names."""
    lead, timed = _lead(titles, schema), _lead_is_time(titles, body, schema)

    def is_aside(cells: Cells) -> bool:
        if is_comment(cells):
            return True
        lone = cells.count("") == len(cells) - 1 and not _is_lone_value(cells, lead)
        return lone and not (timed and is_time(cell_at(cells, lead)))

    parts: list[tuple[Rows, Rows]] = []
    for row in body:
        aside = is_aside(row[1])
        if not parts or (aside and parts[-1][1]):
            parts.append(([], []))
        parts[-1][not aside].append(row)
    leads = [{cell_at(cells, lead) for _, cells in part} for _, part in parts]
    commented = all(is_comment(labels[-1][1]) for labels, _ in parts[1:])
    if len(parts) > 1 and all(leads):
        if timed or commented:
            repeat = all(len(a & b) > 1 or a == b for a, b in pairwise(leads))
        else:
            repeat = all(a == b for a, b in pairwise(leads)) and (titled or bool(parts[0][0]))
        if repeat or (timed and parts[0][0] and not commented):
            return parts
    # Among names, a lone one is a series with no values.
    asides = {line for labels, _ in parts for line, cells in labels if timed or is_comment(cells)}
    account.skip_rows([row for row in body if row[0] in asides])
    data = [row for row in body if row[0] not in asides]
    return [([], data)] if data else []


def _block(
    name: str, header: list[Cells], anchor: int, body: Rows, schema: Schema, account: Account
) -> Block:
    titles = header[anchor]
    lead = _lead(titles, schema)
    if _lead_is_time(titles, body, schema):
        words = {cell_at(cells, lead) for _, cells in body}
        limits = {word for word in words if schema.role(word) == "limit"}
        summaries = {word for word in words if schema.statistic(word) or _SUMMARY.fullmatch(word)}
        header = header + [cells for _, cells in body if cell_at(cells, lead) in limits]
        account.skip_rows([row for row in body if cell_at(row[1], lead) in summaries])
        body = [row for row in body if cell_at(row[1], lead) not in summaries | limits]
    width = max(map(len, header))
    one_short = all(len(cells) == width + 1 and not is_value(cells[0]) for _, cells in body)
    if one_short and any(cells[-1] for _, cells in body) and not any(map(schema.role, titles)):
        header, width = [("", *cells) for cells in header], width + 1  # R leaves out the corner
    header = [(*map(unguard, cells), *[""] * (width - len(cells))) for cells in header]
    notes = [row for index, row in enumerate(header) if index > anchor and is_comment(row)]
    account.skip("rows of annotations", (repr(row[0]) for row in notes))
    header = [row for row in header if row not in notes]
    return Block(table_of(name, header[anchor], body), header, anchor)


def _labelled(sections: list[tuple[Block, Rows]], schema: Schema, account: Account) -> list[Block]:
    """Give each block the rows above it, as many as all have. What is the same above each is a title."""
    candidates = []
    for _, above in sections:
        count = next(
            (n for n, (_, cells) in enumerate(reversed(above)) if not _is_label(cells, schema)), None
        )
        candidates.append(above[len(above) - count :] if count is not None else above)
    depth = min(map(len, candidates), default=0)
    depth = depth if len(sections) > 1 else min(depth, 1)
    steps = [
        step
        for step in range(-depth, 0)
        if len(sections) == 1 or len({rows[step][1] for rows in candidates}) > 1
    ]
    blocks = []
    for (block, above), rows in zip(sections, candidates, strict=True):
        used = [rows[step] for step in steps]
        account.skip_rows([row for row in above if row not in used])
        blocks.append(replace(block, labels=tuple(_label(cells, schema) for _, cells in used)))
    return [block for block in blocks if len(block.table)]


def _label(cells: Cells, schema: Schema) -> tuple[str, str]:
    text = ": ".join(cell.rstrip(":") for cell in cells if cell).strip("#*=-[]: ")
    caption, _, rest = text.partition(":")
    return (caption.strip(), rest.strip()) if rest and is_caption(caption.strip(), schema) else ("", text)


def _without_totals(block: Block, account: Account) -> Block:
    table = block.table
    if not ends_in_totals(table):
        return block
    account.skip_rows([(table.lines[-1], (table.cells.iat[-1, 0],))])
    return replace(block, table=Table(table.name, table.cells.iloc[:-1]))
