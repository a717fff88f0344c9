"""Where the tables are on a sheet: stacked or adjacent blocks, with their header rows and labels."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import pandas as pd

from sbmlkit.errors import first_few, require
from sbmlkit.tables.account import Account
from sbmlkit.tables.cells import (
    Rows,
    cell_at,
    is_comment,
    is_missing,
    is_number,
    is_value,
    plain_number,
    unguard,
)
from sbmlkit.tables.grids import simplify
from sbmlkit.tables.layout.header_rows import (
    NAME_WORDS,
    Anchor,
    Cells,
    best_anchor,
    find_headers,
    has_label_in_corner,
    is_caption,
    is_note,
    plain_title,
    with_captions_lowered,
)
from sbmlkit.tables.layout.headers import names_a_control
from sbmlkit.tables.plates import WELL
from sbmlkit.tables.schema import Schema
from sbmlkit.tables.table import Table, fitted_header, table_of
from sbmlkit.tables.times import is_time

MAX_BLOCKS = 2000
_WORDS = 200
_TEMPERATURE = re.compile(r"([\d.,]+ ?°C)?")
_SUMMARY = re.compile(r"(?i)(grand )?(totals?|sum|auc|slope|end|results?)\b.*")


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
                numbers = column.iloc[:_WORDS].dropna()
                numbers = (numbers if len(numbers) else column.dropna().iloc[:_WORDS]).unique().tolist()
                first = [repr(number).removesuffix(".0") for number in numbers]
            else:
                first = column.unique()[:_WORDS]
            self._words[position] = [cell for cell in first if not is_missing(cell)]
        return self._words[position]

    def has_text(self, position: int) -> bool:
        return not self._holds_floats[position] and not all(map(is_value, self.words(position)))

    def is_numeric(self, position: int) -> bool:
        """Mostly, so that a faulty cell is refused, and does not make its column one of text."""
        if self._holds_floats[position]:
            return True
        words = self.words(position)
        return 2 * sum(map(is_value, words)) >= len(words)

    @cached_property
    def _holds_floats(self) -> list[bool]:
        return [kind == "float64" for kind in self.table.cells.dtypes]

    @cached_property
    def _words(self) -> dict[int, list[str]]:
        return {}


def blocks_in(name: str, rows: Rows, schema: Schema, account: Account) -> list[Block]:
    """Blocks side by side each have a column of times."""
    rows = with_captions_lowered(rows, schema)
    anchor = Anchor(rows[best_anchor(rows, schema)][1], schema)
    titles, lead = anchor.cells, anchor.lead
    starts = [p for p, title in enumerate(titles) if plain_title(title) == anchor.word]
    starts = [p for p in starts if len(titles[p]) > 1 or titles[p] == titles[lead]]  # t is no T
    if not anchor.says_time or len(starts) < 2:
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
    titles = rows[best := best_anchor(rows, schema)][1]
    unlabelled = all(len(cells) - cells.count("") > 1 for _, cells in rows[best:])
    if unlabelled and sum(cells == titles for _, cells in rows) > MAX_BLOCKS:  # a small file for each gene
        rows = rows[: best + 1] + [row for row in rows[best:] if row[1] != titles]
    spans = find_headers(rows, schema)
    sections: list[tuple[Block, Rows]] = []  # with the rows above each that may label it
    above = rows[: spans[0][0]]
    corners = {anchor.word: anchor for _, index, _ in spans for anchor in [Anchor(rows[index][1], schema)]}
    for (top, index, start), (end, _, _) in pairwise([*spans, (len(rows), 0, 0)]):
        header, anchor = [cells for _, cells in rows[top:start]], Anchor(rows[index][1], schema)
        body, below = _split_footer(anchor, rows[start:end], end < len(rows))
        parts = _sections(anchor, body, account, bool(above))
        if len(corners) > 1 and all(map(has_label_in_corner, corners.values())):
            above = [*above, (rows[index][0], (anchor.cells[anchor.lead],))]
            header[index - top] = tuple(cell * (p != anchor.lead) for p, cell in enumerate(anchor.cells))
        require(
            len(sections) + len(parts) <= MAX_BLOCKS,
            f"{name} has more than the limit of {MAX_BLOCKS:,} blocks.",
        )
        for labels, part in parts:
            sections.append((_block(name, header, index - top, part, schema, account), above + labels))
            above = []
        if not parts:
            account.skip_run(above + rows[top:start] if len(spans) > 1 else above)
        above = below
    account.skip_run(above)
    return _labelled(sections, schema, account)


def _split_footer(anchor: Anchor, body: Rows, another_follows: bool) -> tuple[Rows, Rows]:
    """The data, and the notes or labels below them."""
    schema, lead, timed = anchor.schema, anchor.lead, anchor.heads_times(body)

    def is_data(cells: Cells) -> bool:
        filled = [cell for cell in cells if cell]
        if timed:
            return is_time(cell_at(cells, lead)) and len(filled) > 1 and not filled[0].endswith(":")
        return any(map(is_value, filled[1:])) and not _is_label(cells, schema)

    end = next((index + 1 for index in reversed(range(len(body))) if is_data(body[index][1])), 0)
    # What follows without a gap is data too, if it may be: then a faulty row is refused, and not passed over.
    while end < len(body) and (end == 0 or body[end][0] == body[end - 1][0] + 1):
        cells = body[end][1]
        lone_name = not (timed or another_follows or is_comment(cells) or cells[0].endswith(":"))
        lone_name = lone_name or (
            not timed
            and all(WELL.fullmatch(cell_at(row[1], lead)) for row in body[max(end - 1, 0) : end + 1])
        )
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


def _sections(anchor: Anchor, body: Rows, account: Account, titled: bool) -> list[tuple[Rows, Rows]]:
    """Split a body at the labels between its rows, if the parts repeat each other's times or names."""
    lead, timed = anchor.lead, anchor.heads_times(body)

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
    if (own := Anchor(titles, schema)).heads_times(body):
        lead = own.lead
        words = {cell_at(cells, lead) for _, cells in body}
        limits = {word for word in words if schema.role(word) == "limit"}
        summaries = {word for word in words if schema.statistic(word) or _SUMMARY.fullmatch(word)}
        header = header + [cells for _, cells in body if cell_at(cells, lead) in limits]
        account.skip_rows([row for row in body if cell_at(row[1], lead) in summaries])
        body = [row for row in body if cell_at(row[1], lead) not in summaries | limits]
    header = fitted_header(name, header, body, lacks_names=not any(map(schema.role, titles)))
    header = [tuple(unguard(cell).replace("\n", " ") for cell in cells) for cells in header]
    notes = [
        row
        for row in header[anchor + 1 :]
        if is_comment(row) or is_note(row, schema) or _are_temperatures(row)
    ]
    account.skip("rows of annotations", (repr(next(filter(None, row))) for row in notes))
    header = [_with_signs_named(row) for row in header if row not in notes]
    block = Block(table_of(name, header[anchor], body), header, anchor)
    _refuse_missing_header(block, schema)
    return block


def _are_temperatures(cells: Cells) -> bool:
    """As a plate reader logs them, and not the settings of an experiment."""
    return all(map(_TEMPERATURE.fullmatch, cells)) and any(re.search(r"\d[.,]\d", cell) for cell in cells)


def _with_signs_named(cells: Cells) -> Cells:
    """The row "EGF, -, +" above a blot's lanes, as "EGF -" and "EGF +"."""
    names = set(cells) - {"", "+", "-"}
    if len(names) != 1 or not {"+", "-"} <= set(cells):
        return cells
    name = names.pop()
    return tuple(f"{name} {cell}" if cell in ("+", "-") else "" for cell in cells)


def _refuse_missing_header(block: Block, schema: Schema) -> None:
    """HTSeq and STAR write none, and the first gene's counts would pass for times."""
    corner, *cells = block.header[0]
    if len(block.header) > 1 or len(block.table) < 2 or not (corner and cells and all(map(is_number, cells))):
        return
    if schema.role(corner) or simplify(corner) in NAME_WORDS or not schema.timed:
        return
    numbers = pd.to_numeric(pd.Series(map(plain_number, cells)), errors="coerce")
    like_times = (
        schema.sample_sheet is not None or numbers[0] == numbers.min() < numbers.max() or len(cells) < 2
    )
    shape = re.sub(r"\d+", "0", corner)
    like_a_row = "0" in shape and (
        is_number(corner) or shape == re.sub(r"\d+", "0", block.table.cells.iat[0, 0])
    )
    require(
        like_times and not like_a_row,
        f"{block.table.name} seems to have no header: it starts with {first_few(block.header[0][:4])}. Add a "
        f"first row that names each column. If that is one, head its first column {schema.key!r} or 'time'.",
    )


def _labelled(sections: list[tuple[Block, Rows]], schema: Schema, account: Account) -> list[Block]:
    """Give each block the rows above it, as many as all have. What is the same above each is a title."""
    candidates = []
    for _, above in sections:
        count = next(
            (n for n, (_, cells) in enumerate(reversed(above)) if not _is_label(cells, schema)), None
        )
        candidates.append(above[len(above) - count :] if count is not None else above[:])
    if len(candidates) > 1 and max(map(len, candidates[1:])) == 1:  # the first has the file's titles too
        candidates[0].sort(key=lambda row: names_a_control(" ".join(row[1])))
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
        account.skip_run([row for row in above if row not in used])
        blocks.append(replace(block, labels=tuple(_label(cells, schema) for _, cells in used)))
    return [block for block in blocks if len(block.table)]


def _label(cells: Cells, schema: Schema) -> tuple[str, str]:
    text = ": ".join(cell.rstrip(":") for cell in cells if cell).strip("#*=-[]: ")
    caption, _, rest = text.partition(":")
    return (caption.strip(), rest.strip()) if rest and is_caption(caption.strip(), schema) else ("", text)
