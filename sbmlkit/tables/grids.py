"""The cells of a text file, Excel sheet or data frame, and which row of them is the header."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from sbmlkit.errors import InputError, require
from sbmlkit.tables.files import MAX_FILE_BYTES, FilePath, read_bytes, read_text

# Line numbers with cells. The garbage collector would walk lists again and again, but skips tuples of text.
Row = tuple[int, tuple[str, ...]]
Rows = list[Row]
Known = Mapping[str, str]  # the caller's name for each simplified header

MAX_TITLE_ROWS = 50
MAX_CELLS = 50_000_000

_OTHER_SEPARATORS = ";,| "
_LEAST_FIELD_LIMIT = 2**20  # a formula may be this long
_UNIT = re.compile(r"[(\[（]([^()\[\]（）]*)[)\]）]$")


def simplify(header: str) -> str:
    return "".join(header.replace("_", "").split()).casefold()


def plain_spelling(name: str) -> str:
    """The same for names that differ only in letter case, character width or a final full stop."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def split_unit(header: str) -> tuple[str, str]:
    """Split "glucose (mM)" into glucose and mM."""
    unit = _UNIT.search(header) if header.endswith((")", "]", "）")) else None
    return (header[: unit.start()].strip(), unit[1].strip()) if unit and unit.start() else (header, "")


def match_header(header: str, known: Known) -> str | None:
    """The known column that a header names, with or without a unit in brackets or a leading #."""
    header = header.lstrip("#")
    return known.get(simplify(header)) or known.get(simplify(split_unit(header)[0]))


def find_header(rows: Rows, known: Known) -> tuple[int, int]:
    """The position of the row that names the most known columns, the first of the widest; and that count."""
    first = [cells for _, cells in rows[:MAX_TITLE_ROWS]] or [()]
    named = {cell: match_header(cell, known) for cell in set().union(*first)}
    scores = [(len({*map(named.get, cells)} - {None}), sum(map(bool, cells))) for cells in first]
    best = max(scores)
    # A corner cell may be empty, so a header without known names can be one cell short.
    enough = best if best[0] else (0, max(best[1] - 1, min(best[1], 2)))
    return next(position for position, score in enumerate(scores) if score >= enough), best[0]


def is_workbook(path: FilePath) -> bool:
    return Path(path).suffix.lower() in (".xlsx", ".xlsm")


def file_rows(path: FilePath, known: Known) -> Rows:
    suffix = Path(path).suffix.lower()
    require(
        suffix not in (".xls", ".xlsb", ".ods", ".numbers", ".pzfx", ".prism"),
        f"{path}: {suffix} files cannot be read. Save the table as .xlsx or as 'CSV UTF-8'.",
    )
    return _excel_rows(path, known) if is_workbook(path) else text_rows(read_text(path), str(path), known)


def text_rows(text: str, name: str, known: Known) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), _LEAST_FIELD_LIMIT))
    lines = io.StringIO(text, newline=None)

    def split(separator: str, most: int | None = None) -> Rows:
        lines.seek(0)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")
        try:
            return list(islice(_filled(name, ((reader.line_num, row) for row in reader)), most))
        except csv.Error as error:
            raise InputError(f"{name}, line {reader.line_num}: {error}. Check the quotation marks.") from None

    def score(separator: str) -> tuple[int, bool, int]:
        rows = split(separator, MAX_TITLE_ROWS)
        position, matches = find_header(rows, known)
        width = len(rows[position][1]) if rows else 0
        fitting = sum(len(cells) == width for _, cells in rows[position:])
        return matches, width > 1 and separator != " ", fitting

    separator = max(["\t", *(mark for mark in _OTHER_SEPARATORS if mark in text)], key=score)
    rows = split(separator)
    if '"' in text:
        _refuse_swallowed_rows(name, rows, separator)
    return rows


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


def _excel_rows(path: FilePath, known: Known) -> Rows:
    import openpyxl

    content = io.BytesIO(read_bytes(path))
    try:
        if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > MAX_FILE_BYTES:
            raise ValueError(f"it unpacks to more than the limit of {MAX_FILE_BYTES // 2**20} MB")
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles and charts
            sheets = {}
            for sheet in openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # many programs state them wrongly
                cells = (["" if cell is None else cell for cell in row] for row in sheet.values)
                sheets[sheet.title] = list(_filled(str(path), enumerate(cells, start=1)))
    except InputError:
        raise
    except (
        *(zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError),
        *(ValueError, TypeError, LookupError, SyntaxError),
    ) as error:
        raise InputError(f"{path} cannot be read as an Excel workbook: {error}.") from None
    matches = {title: find_header(rows, known)[1] for title, rows in sheets.items() if rows}
    best = [title for title in matches if matches[title] == max(matches.values())]
    require(len(best) < 2, f"{path}: the sheets {best} could each be the table. Save the right one alone.")
    return sheets[best[0]] if best else []


def frame_rows(frame: pd.DataFrame, name: str) -> Rows:
    """A named index is a column, and so is one of text."""
    levels = frame.index.names
    meant = any(level is not None for level in levels) or frame.index.inferred_type == "string"
    if meant and not set(levels) & set(frame.columns):
        frame = frame.reset_index(names=[level or "" for level in levels], allow_duplicates=True)
    cells = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    header = [" ".join(map(str, title)) if isinstance(title, tuple) else title for title in frame.columns]
    return list(_filled(name, enumerate([header, *cells], start=1)))


def _filled(name: str, rows: Iterable[tuple[int, Iterable[Any]]]) -> Iterable[Row]:
    """The rows that are not empty, as stripped text."""
    count = 0
    for line, row in rows:
        cells = tuple(map(str.strip, map(str, row)))
        if not "".join(cells).isascii():
            cells = tuple(map(_normalised, cells))
        count += len(cells)
        if count > MAX_CELLS:
            raise InputError(f"{name} has more than the limit of {MAX_CELLS:,} cells.")
        if any(cells):
            yield line, cells


def _normalised(cell: str) -> str:
    """é has two spellings, and pasted text has no-break spaces."""
    return unicodedata.normalize("NFC", cell).replace("\N{NO-BREAK SPACE}", " ")
