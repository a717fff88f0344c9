"""Which sheets of a file hold data, and how each is read: as a plate, in bulk, or row by row."""

import re
from dataclasses import replace
from itertools import groupby

import pandas as pd

from sbmlkit.errors import first_few, require
from sbmlkit.tables import grids
from sbmlkit.tables.account import Account, quoted
from sbmlkit.tables.cells import (
    Rows,
    cell_at,
    is_value,
)
from sbmlkit.tables.grids import MAX_CELLS, MAX_TITLE_ROWS, Sheet, TableSource
from sbmlkit.tables.layout.blocks import Block, blocks_in
from sbmlkit.tables.layout.header_rows import (
    HINT_WEIGHT,
    Anchor,
    best_anchor,
    has_label_in_corner,
    weight,
    with_captions_lowered,
)
from sbmlkit.tables.plates import PlateRead, plate_reads
from sbmlkit.tables.schema import STATISTICS, Schema
from sbmlkit.tables.table import Table, ends_in_totals, table_of
from sbmlkit.tables.times import is_time

# Titles of sheets that hold stages of the same data, and no conditions.
_STAGE = re.compile(
    r"(?i)(sheet|tabelle|feuil|hoja|table|data) ?\d*$|(.*[\W_])?"
    r"(raw|norm(ali[sz]\w+)?|summary|final|new|copy|backup|means?|averages?|processed|corrected|results?|plot|"
    r"log2|fold|analysis|calc\w*)([\W_].*)?$|.* \(\d\)$"
)


def read_blocks(source: TableSource, schema: Schema, account: Account) -> tuple[str, list[Block]]:
    """What to call the table in messages, and its blocks."""
    name, sheets = grids.open_sheets(source, schema.known, schema.name, lazy=True)
    chosen = _data_sheets(name, sheets, schema, account)
    blocks = []
    for sheet in chosen:
        where = f"{name}#{sheet.title}" if len(chosen) > 1 else name
        own = (("", sheet.title),) * (len(chosen) > 1 or schema.measures(sheet.title))
        found = _sheet_blocks(where, sheet, schema, account)
        if own and len(found) == 1:  # a title adds nothing to the name of its sheet
            titles = [label for label in found[0].labels if not (label[0] or schema.knows(label[1]))]
            account.skip("headings", (quoted(text) for _, text in titles))
            found = [replace(found[0], labels=found[0].labels * (not titles))]
        blocks += [replace(block, labels=own + block.labels) for block in found]
    require(bool(blocks), f"{name} has a header but no data: it has no rows.")
    return name, [_without_totals(block, account) for block in blocks]


def _sheet_blocks(name: str, sheet: Sheet, schema: Schema, account: Account) -> list[Block]:
    is_plate = schema.recognises is not None and bool(plate_reads(sheet.rows, schema))
    if not is_plate and (large := _large(name, sheet, schema, account)):
        return large
    rows = sheet.rest.rows() if sheet.rest else sheet.rows
    if is_plate:
        return _plate_blocks(name, rows, plate_reads(rows, schema), account)
    return blocks_in(name, rows, schema, account)


def _plate_blocks(name: str, rows: Rows, reads: list[PlateRead], account: Account) -> list[Block]:
    used = {index for read in reads for index in read.sources}
    for is_used, run in groupby(range(len(rows)), used.__contains__):
        account.skip_run([rows[index] for index in run if not is_used])
    return [
        Block(
            table_of(name, read.header, read.body),
            [read.header],
            labels=(("", read.label),) * bool(read.label),
        )
        for read in reads
    ]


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
    account.choose_sheets(chosen, sheets)
    return chosen


def _sheet_score(sheet: Sheet, schema: Schema) -> int:
    """2 for data under a known header, 1 for other numbers, and 0 for notes or a sample sheet."""
    rows = with_captions_lowered(sheet.rows[: 2 * MAX_TITLE_ROWS], schema)
    index = best_anchor(rows, schema)
    titles, body = rows[index][1], rows[index + 1 :]
    free = [p for p, title in enumerate(titles) if schema.role(title) in ("", *STATISTICS)]
    if not any(is_value(cell_at(cells, p)) for _, cells in body for p in free):
        return 0
    return 1 + (weight(titles, schema) >= HINT_WEIGHT)


def _large(name: str, sheet: Sheet, schema: Schema, account: Account) -> list[Block] | None:
    """A large table that is one plain block, as nearly all are."""
    if sheet.rest is None:
        return None
    trial = Account()
    blocks = blocks_in(name, sheet.rows, schema, trial)
    if len(blocks) != 1 or blocks[0].table.lines[-1] != sheet.rows[-1][0]:
        return None
    block = blocks[0]
    titles, anchor = block.table.columns, Anchor(block.header[block.anchor], schema)
    lead = anchor.lead
    textual = {0, lead, *(p for p, title in enumerate(titles) if schema.role(title) not in ("", *STATISTICS))}
    body = sheet.rest.body(int(block.table.lines[0]), len(titles), textual)
    if body is None or not body.index[: len(block.table)].equals(block.table.cells.index):
        return None
    require(body.size <= MAX_CELLS, f"{name} has more than the limit of {MAX_CELLS:,} cells.")
    if _may_have_more_blocks(body, anchor, sheet.rows):
        return None
    for kind, names in trial.unused.items():
        account.skip(kind, names)
    return [replace(block, table=Table(name, body.set_axis(titles, axis=1)))]


def _may_have_more_blocks(body: pd.DataFrame, anchor: Anchor, head: Rows) -> bool:
    leads = body[anchor.lead].unique()
    if any(cell.startswith(("#", "```", "!")) for cell in body[0].unique()) or anchor.word in map(
        str.casefold, leads
    ):
        return True
    if has_label_in_corner(anchor):
        rows = body
        for position in range(anchor.lead + 1, body.shape[1]):
            title = anchor.cells[position]
            rows = rows[rows[position].isin([title, pd.to_numeric(title, errors="coerce")])]
        if len(rows):
            return True
    return anchor.heads_times(head[-3:]) and not all(map(is_time, leads))


def _without_totals(block: Block, account: Account) -> Block:
    table = block.table
    if not ends_in_totals(table):
        return block
    account.skip_rows([(table.lines[-1], (table.cells.iat[-1, 0],))])
    return replace(block, table=Table(table.name, table.cells.iloc[:-1]))
