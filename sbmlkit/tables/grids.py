"""The cells of a text file, Excel sheet or data frame, and which row of them is the header."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
import zlib
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, zip_longest
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from sbmlkit.errors import InputError, first_few, require
from sbmlkit.tables.bulk import frame_body, text_body
from sbmlkit.tables.cells import UNCALCULATED, Row, Rows, cell_at, is_value, normalised
from sbmlkit.tables.files import MAX_FILE_BYTES, FilePath, decoded, read_bytes
from sbmlkit.tables.units import is_unit

TableSource: TypeAlias = FilePath | pd.DataFrame | io.StringIO
Known = Mapping[str, str]  # the caller's name for each simplified header

MAX_TITLE_ROWS = 100
MAX_CELLS = 50_000_000

_OTHER_SEPARATORS = ";,| "
_LEAST_FIELD_LIMIT = 2**20  # a formula may be this long
_LEAST_BULK = 200_000  # bytes
_WIDEST_PLATE = 24
_HEAD_ROWS = 2 * MAX_TITLE_ROWS
_MERGED = re.compile(rb'<mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_HIDDEN = re.compile(rb'<(?:row|col) [^>]*hidden="(?:1|true)"')
_UNCALCULATED = re.compile(rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_UNIT = re.compile(r"[(\[（]([^()\[\]（）]*)[)\]）]$")


@dataclass(frozen=True)
class Rest:
    """Two ways to read all of a large table: as rows of text, or as one body by `bulk.py`."""

    rows: Callable[[], Rows]
    body: Callable[[int, int, Collection[int]], pd.DataFrame | None]


@dataclass(frozen=True)
class Sheet:
    rows: Rows  # only the first ones, if there is a `rest`
    title: str = ""
    hidden: bool = False
    rest: Rest | None = None
    hides_cells: bool = False


def simplify(header: str) -> str:
    return "".join(header.replace("_", "").split()).casefold()


def plain_spelling(name: str) -> str:
    """The same for names that differ only in letter case, character width or a final full stop."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def split_unit(header: str) -> tuple[str, str]:
    """Split "glucose (mM)" into glucose and mM. COPASI's "Values[k]" is k, without a unit."""
    if header.startswith(("Values[", "Compartments[")) and header.endswith("]"):
        return header.partition("[")[2][:-1], ""
    unit = _UNIT.search(header) if header.endswith((")", "]", "）")) else None
    return (header[: unit.start()].strip(), unit[1].strip()) if unit and unit.start() else (header, "")


def match_header(header: str, known: Known) -> str | None:
    """The known column that a header names, with or without a unit in brackets or a leading #."""
    header = header.lstrip("#").rstrip(":")
    return known.get(simplify(header)) or known.get(simplify(split_unit(header)[0]))


def find_header(rows: Rows, known: Known) -> tuple[int, int]:
    """The position of the row that names the most known columns, the first of the widest; and that count."""
    first = [() if cell_at(cells, 0)[:1] == "!" else cells for _, cells in rows[:MAX_TITLE_ROWS]] or [()]
    named = {cell: match_header(cell, known) for cell in set().union(*first) if not cell[:1].isdigit()}
    scores = [(len({*map(named.get, cells)} - {None}), sum(map(bool, cells))) for cells in first]
    best = max(scores)
    # A corner cell may be empty, so a header without known names can be one cell short.
    enough = best if best[0] else (0, max(best[1] - 1, min(best[1], 2)))
    position = next(position for position, score in enumerate(scores) if score >= enough)
    if position and not best[0] and _heads_numbers(first[position - 1], first[position]):
        position -= 1
    return position, best[0]


def _heads_numbers(above: Sequence[str], cells: Sequence[str]) -> bool:
    """Is there a name above each of several numbers, as when only the columns of labels have no header?"""
    names = [cell_at(above, p) for p, cell in enumerate(cells) if is_value(cell)]
    return len(names) > 1 and not cell_at(above, 0) and all(name and not is_value(name) for name in names)


def is_workbook(path: FilePath) -> bool:
    return Path(path).suffix.lower() in (".xlsx", ".xlsm")


def open_sheets(
    source: TableSource, known: Known, name: str, *, lazy: bool = False
) -> tuple[str, list[Sheet]]:
    """What to call a table in messages, and its sheets. If `lazy`, a large one is left to `Sheet.rest`."""
    if isinstance(source, pd.DataFrame):
        return name, [_frame_sheet(source, name, lazy)]
    if isinstance(source, io.StringIO):
        return name, [_text_sheet(source.getvalue().encode(errors="replace"), name, known, lazy)]
    require(
        isinstance(source, str | PathLike),
        f"{name} must be a file or a data frame; got {type(source).__name__}.",
    )
    path, title = split_sheet(source)
    suffix = path.suffix.lower()
    require(
        suffix not in (".xls", ".xlsb", ".ods", ".numbers", ".pzfx", ".prism", ".parquet"),
        f"{path}: {suffix} files cannot be read. Save the table as .xlsx or as 'CSV UTF-8'.",
    )
    if not is_workbook(path):
        return str(source), [_text_sheet(read_bytes(path), str(source), known, lazy)]
    sheets = _excel_sheets(path)
    if title:
        titles = [sheet.title for sheet in sheets]
        require(title in titles, f"{path} has no sheet {title!r}, only {first_few(titles)}.")
        sheets = [replace(sheets[titles.index(title)], hidden=False)]
    return str(source), sheets


def split_sheet(path: FilePath) -> tuple[Path, str]:
    """Split "book.xlsx#Drug" into the file and the sheet."""
    named = re.fullmatch(r"(?i)(.+?\.xls[xm])#([^/\\]+)", str(path))
    return (Path(named[1]), named[2]) if named and not Path(path).exists() else (Path(path), "")


def only_sheet(name: str, sheets: list[Sheet], known: Known) -> Sheet:
    """The visible sheet that has the most known columns."""
    scored = [(find_header(s.rows, known)[1], s) for s in sheets if s.rows and not s.hidden]
    best = [sheet for matches, sheet in scored if matches == max(score for score, _ in scored)]
    require(bool(best), f"{name} is empty{', or its sheets are hidden' * any(s.rows for s in sheets)}.")
    require(
        len(best) == 1,
        f"{name}: the sheets {first_few(repr(sheet.title) for sheet in best)} could each be the table. "
        f"Name one, as in '{name}#{best[0].title}'.",
    )
    return best[0]


def file_rows(path: FilePath, known: Known) -> Rows:
    return only_sheet(*open_sheets(path, known, ""), known).rows


def _text_sheet(content: bytes, name: str, known: Known, lazy: bool) -> Sheet:
    csv.field_size_limit(max(csv.field_size_limit(), _LEAST_FIELD_LIMIT))

    def split(separator: str, most: int | None = None) -> Rows:
        lines = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig")
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")
        try:
            return list(islice(_filled(name, ((reader.line_num, row) for row in reader)), most))
        except UnicodeDecodeError:
            decoded(content, name)  # which names the line
            raise
        except csv.Error as error:
            raise InputError(f"{name}, line {reader.line_num}: {error}. Check the quotation marks.") from None

    def score(separator: str) -> tuple[int, bool, int]:
        rows = split(separator, MAX_TITLE_ROWS)
        position, matches = find_header([(line, cells * (len(cells) > 1)) for line, cells in rows], known)
        width = len(rows[position][1]) if rows else 0
        fitting = sum(len(cells) == width for _, cells in rows[position:])
        fitting += sum(len(cells) == width + 1 for _, cells in rows) * content.startswith(b'"')  # as R writes
        is_prose = separator == " " and 2 * fitting <= len(rows) - position  # as "Time course of a mouse"
        return 0 if is_prose else matches, width > 1 and separator != " ", fitting

    marks = [mark for mark in _OTHER_SEPARATORS if mark.encode() in content]
    if ";" in marks and not re.search(rb"\D,|,\D", content[:_LEAST_BULK]):  # any commas are decimal ones
        marks = [mark for mark in marks if mark != ","]
    separator = max(["\t", *marks], key=score)

    def rows(most: int | None = None) -> Rows:
        found = split(separator, most)
        if b'"' in content:
            _refuse_swallowed_rows(name, found, separator)
        return found

    if lazy and len(content) > _LEAST_BULK and separator != " " and b"\0" not in content:
        head = rows(_HEAD_ROWS)
        return Sheet(head, rest=Rest(rows, partial(text_body, content, separator, head)))
    return Sheet(rows())


def _refuse_swallowed_rows(name: str, rows: Rows, separator: str) -> None:
    """A quotation mark that is never closed makes one cell of the rows that follow."""
    least = max(1, max((len(cells) for _, cells in rows[:MAX_TITLE_ROWS]), default=0) - 1)
    for line, cells in rows:
        for cell in cells:
            if "\n" in cell and any(part.count(separator) >= least for part in cell.split("\n")[1:]):
                raise InputError(
                    f"{name}, line {line - cell.count(chr(10))}: a quotation mark opens a cell that runs "
                    "on through the next rows. Close it or remove it."
                )


def _excel_sheets(path: Path) -> list[Sheet]:
    import openpyxl

    content = io.BytesIO(read_bytes(path))
    try:
        if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > MAX_FILE_BYTES:
            raise ValueError(f"it unpacks to more than the limit of {MAX_FILE_BYTES // 2**20} MB")
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles and charts
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
            sheets = [_excel_sheet(str(path), sheet) for sheet in book.worksheets]
    except InputError:
        raise
    except (
        *(zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError),
        *(ValueError, TypeError, LookupError, SyntaxError),
    ) as error:
        raise InputError(f"{path} cannot be read as an Excel workbook: {error}.") from None
    return sheets


def _excel_sheet(name: str, sheet: Any) -> Sheet:
    from openpyxl.utils import coordinate_to_tuple, range_boundaries

    sheet.reset_dimensions()  # many programs state them wrongly
    with sheet._get_source() as source:  # a sheet that is opened for reading lists only its values
        xml = source.read()
    uncalculated = {coordinate_to_tuple(cell.decode()) for cell in _UNCALCULATED.findall(xml)}

    def cells(line: int, row: Sequence[Any]) -> list[Any]:
        return [
            cell if cell is not None else UNCALCULATED if (line, column) in uncalculated else ""
            for column, cell in enumerate(row, start=1)
        ]

    rows = list(_filled(name, ((line, cells(line, row)) for line, row in enumerate(sheet.values, start=1))))
    ranges = [range_boundaries(merged.decode()) for merged in _MERGED.findall(xml)]
    hidden = sheet.sheet_state != "visible"
    return Sheet(_unmerged(rows, ranges), sheet.title, hidden, hides_cells=bool(_HIDDEN.search(xml)))


def _unmerged(rows: Rows, ranges: list[tuple[int, int, int, int]]) -> Rows:
    """A cell that is merged downwards holds for each row. Sideways, only a unit is copied, and what
    a row of a plate holds: a title stays one cell, and headers extend over empty cells anyway."""
    lines = [line for line, _ in rows]
    for left, top, right, bottom in ranges:
        first = bisect_left(lines, top)
        if top in lines[first : first + 1] and (value := cell_at(rows[first][1], left - 1)):
            in_plate = re.fullmatch("[A-P]", next(filter(None, rows[first][1][: left - 1]), ""))
            copied = (in_plate and right - left < _WIDEST_PLATE) or (
                is_unit(value) and right - left < len(rows[first][1])
            )
            span = right - left + 1 if copied else 1
            for index in range(first, bisect_left(lines, bottom + 1)):
                cells = rows[index][1] + ("",) * (left - len(rows[index][1]))
                rows[index] = lines[index], (*cells[: left - 1], *[value] * span, *cells[left - 1 + span :])
    return rows


def _frame_sheet(frame: pd.DataFrame, name: str, lazy: bool) -> Sheet:
    """A named index is a column, and so is one of text."""
    levels = frame.index.names
    meant = any(level is not None for level in levels) or frame.index.inferred_type == "string"
    if meant and not set(levels) & set(frame.columns):
        frame = frame.reset_index(names=[level or "" for level in levels], allow_duplicates=True)
    titles = [title if isinstance(title, tuple) else (title,) for title in frame.columns]
    header = [*zip_longest(*titles, fillvalue="")] if lazy else [[" ".join(map(str, t)) for t in titles]]

    def rows(most: int | None = None) -> Rows:
        part = frame.iloc[:most]
        cells = part.astype(object).where(part.notna(), "").to_numpy().tolist()
        return list(_filled(name, enumerate([*header, *cells], start=1)))

    if lazy and frame.size > _LEAST_BULK // 10:
        return Sheet(rows(_HEAD_ROWS), rest=Rest(rows, partial(frame_body, frame, len(header))))
    return Sheet(rows())


def _filled(name: str, rows: Iterable[tuple[int, Iterable[Any]]]) -> Iterable[Row]:
    """The rows that are neither empty nor only dashes, as stripped text."""
    count = 0
    for line, row in rows:
        cells = tuple(map(str.strip, map(str, row)))
        if not (joined := "".join(cells)).isascii():
            cells = tuple(map(normalised, cells))
        count += len(cells)
        if count > MAX_CELLS:
            raise InputError(f"{name} has more than the limit of {MAX_CELLS:,} cells.")
        if joined.strip("-–—:"):
            yield line, cells
