"""Plates: cells in the shape of one, and those exports of plate readers that are no plain table of wells."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise, takewhile
from string import ascii_uppercase
from typing import NamedTuple

from sbmlkit.tables.cells import Rows, cell_at, is_number
from sbmlkit.tables.grids import MAX_TITLE_ROWS, simplify, split_unit
from sbmlkit.tables.schema import Schema
from sbmlkit.tables.times import is_time, parse_time, with_time_unit

WELL = re.compile(r"[A-P]\d\d?")

_LETTERS = ascii_uppercase[:16]
_ROWS_BY_COLUMNS = {3: 2, 4: 3, 6: 4, 8: 6, 12: 8, 24: 16}
_CAPTION_ROWS = 4  # Tecan puts the cycle, the time and the temperature above each plate


class Grid(NamedTuple):
    """Rows from A on under columns from 1 on. `first` and `end` are indices of a sheet's rows."""

    first: int
    end: int
    corner: str
    cells: dict[str, str]  # by well
    lines: dict[str, int]


class PlateRead(NamedTuple):
    """One measured quantity as a plain table, with the indices of the rows that it came from."""

    label: str
    header: tuple[str, ...]
    body: Rows
    sources: Sequence[int]


def wells_in(text: str) -> list[str]:
    """The wells of "A1-A3", "A1:B12" or "A1, C5"; none of any other text."""
    wells = []
    for part in re.split(r"[,;] ?", text):
        if not (found := re.fullmatch(r"([A-P])(\d\d?)(?: ?[-–:] ?([A-P])(\d\d?))?", part)):
            return []
        letters = _LETTERS[_LETTERS.index(found[1]) : _LETTERS.index(found[3] or found[1]) + 1]
        numbers = range(int(found[2]), int(found[4] or found[2]) + 1)
        wells += [f"{letter}{number}" for letter in letters for number in numbers]
    return wells if len(wells) > 1 else []


def find_grids(rows: Rows) -> list[Grid]:
    grids = []
    for first, ((_, top), (_, below)) in enumerate(pairwise(rows)):
        left = next(p for p, cell in enumerate(below) if cell)
        if not _is_letter(below[left]) or _is_letter(cell_at(top, left)):
            continue
        numbers = [int(cell) for cell in takewhile(str.isdecimal, top[left + 1 :])]
        if len(numbers) < 2 or not all(0 < one == other - 1 for one, other in pairwise(numbers)):
            continue
        grid = Grid(first, first + 1, cell_at(top, left), {}, {})
        letters = _LETTERS[_LETTERS.index(below[left]) :]
        for letter, (line, cells) in zip(letters, rows[first + 1 : first + 1 + len(letters)], strict=False):
            if cell_at(cells, left) != letter:
                break
            for position, number in enumerate(numbers, start=left + 1):
                grid.cells[f"{letter}{number}"], grid.lines[f"{letter}{number}"] = (
                    cell_at(cells, position),
                    line,
                )
            grid = grid._replace(end=grid.end + 1)
        grids.append(grid)
    return grids


def _is_letter(cell: str) -> bool:
    return len(cell) == 1 and cell in _LETTERS


def plate_reads(rows: Rows, schema: Schema) -> list[PlateRead]:
    """The reads of SoftMax Pro, of BMG's MARS, or of a plate for each time; none for any other table."""
    if rows[0][1][0].startswith("##BLOCKS"):
        reads = _softmax(rows)
    else:
        reads = _mars(rows) or _plate_for_each_time(rows, schema)
    return [read for read in reads if read.body]


def _softmax(rows: Rows) -> list[PlateRead]:
    """Each kinetic plate has a line for each time, or the plate's rows. Its short times are m:ss."""
    reads = []
    for index, (_, settings) in enumerate(rows[:-1]):
        if settings[0] != "Plate:" or "Kinetic" not in settings:
            continue
        titles, own = rows[index + 1][1], list(takewhile(lambda row: row[1][0] != "~End", rows[index + 2 :]))
        runs = groupby(list(enumerate(titles))[2:], lambda column: bool(column[1]))
        wavelengths = [[p for p, _ in columns] for filled, columns in runs if filled]
        by_line = dict(own)
        for number, positions in enumerate(wavelengths, start=1):
            if titles[positions[0]].isdigit():
                letters = _LETTERS[: _ROWS_BY_COLUMNS.get(len(positions), 1)]
                wells = {
                    letter + titles[p]: (down, p) for down, letter in enumerate(letters) for p in positions
                }
            else:
                wells = {titles[p]: (0, p) for p in positions}
            wells = {titles[1]: (0, 1)} | wells  # the temperature
            body = [
                (line, (cells[0], *(cell_at(by_line.get(line + down, ()), p) for down, p in wells.values())))
                for line, cells in own
                if cells[0]
            ]
            lines = {line + down for line, _ in body for down, _ in wells.values()}
            sources = [index + 1, *(at for at, (line, _) in enumerate(own, index + 2) if line in lines)]
            label = cell_at(settings, 1) + f" wavelength {number}" * (len(wavelengths) > 1)
            reads.append(PlateRead(label, ("time (m:ss)", *wells), body, sources))
    return reads if len(reads) != 1 else [reads[0]._replace(label="")]


def _mars(rows: Rows) -> list[PlateRead]:
    """A row for each well, under a row that names each read and one of times."""
    starts = [[simplify(title) for title in titles[:3]] for _, titles in rows[:-1][:MAX_TITLE_ROWS]]
    heads = [
        words[:2] == ["well", "content"] or words == ["wellrow", "wellcol", "content"] for words in starts
    ]
    if not any(heads):
        return []
    index = heads.index(True)
    content, titles, times = starts[index].index("content"), rows[index][1], rows[index + 1][1]
    caption = next((cell for cell in times if split_unit(cell)[0] == "Time"), "")
    columns, label = defaultdict(list), ""
    for position in range(content + 1, len(times) if caption else 0):
        label = " ".join(cell_at(titles, position).split()) or label
        if is_time(times[position]):
            columns[label].append(position)
    notes = [p for p in range(content, len(titles)) if titles[p] and not is_time(cell_at(times, p))]
    own = list(takewhile(lambda row: WELL.fullmatch("".join(row[1][:content])), rows[index + 2 :]))
    return [
        PlateRead(
            label,
            ("well", *(titles[p] for p in notes), *(with_time_unit(times[p], caption) for p in positions)),
            [
                (line, ("".join(cells[:content]), *(cell_at(cells, p) for p in notes + positions)))
                for line, cells in own
            ],
            range(index, index + 2 + len(own)),
        )
        for label, positions in columns.items()
    ]


def _plate_for_each_time(rows: Rows, schema: Schema) -> list[PlateRead]:
    """Each plate has its time in its corner or above it. A read ends where a time comes again."""
    reads: list[PlateRead] = []
    floor, seen = 0, set[str]()
    for grid in find_grids(rows):
        above = [[cell for cell in cells if cell] for _, cells in rows[floor : grid.first]]
        times = [_stated_time(cells, schema) for cells in [*above[-_CAPTION_ROWS:], [grid.corner]]]
        start, floor = max(floor, grid.first - _CAPTION_ROWS), grid.end
        letters = {well[0] for well in grid.cells}
        are_species = schema.sample_sheet is None and 2 * sum(map(schema.knows, letters)) >= len(letters)
        if are_species or not (time := next(filter(None, reversed(times)), "")):
            continue
        if not reads or time in seen:
            lone = (
                cells[0] for cells in reversed(above) if len(cells) == 1 and not _stated_time(cells, schema)
            )
            reads.append(PlateRead(next(lone, "").removeprefix("Label: "), ("time", *grid.cells), [], []))
            seen = set()
        seen.add(time)
        read = reads[-1]
        read.body.append(
            (rows[grid.first][0], (time, *(grid.cells.get(well, "") for well in read.header[1:])))
        )
        reads[-1] = read._replace(sources=[*read.sources, *range(start, grid.end)])
    return reads if any(len(read.body) > 1 for read in reads) else []


def _stated_time(cells: list[str], schema: Schema) -> str:
    """The time in a line such as "30 min" or "Time [s], 600"; "" in any other."""
    if len(cells) == 2 and schema.role(cells[0]) == "time" and is_time(cells[1]):
        return with_time_unit(cells[1], cells[0])
    return cells[0] if len(cells) == 1 and not is_number(cells[0]) and parse_time(cells[0]) else ""
