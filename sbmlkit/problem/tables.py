"""The one table reader: text files, Excel sheets and data frames, as people really save them."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from sbmlkit.errors import Faults, InputError, did_you_mean
from sbmlkit.problem.files import MAX_FILE_BYTES, FilePath, read_bytes, read_text

TableSource = FilePath | pd.DataFrame
Rows = list[tuple[int, list[str]]]  # line number and cells

MAX_TITLE_ROWS = 50
MAX_CELLS = 50_000_000
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "nd", "n.d."})

_SEPARATORS = "\t;,| "
_DECIMAL_COMMA = r"[-+]?\d*,\d+(?:[eE][-+]?\d+)?"
_DECIMAL_POINT = r"[-+]?\d*\.\d+(?:[eE][-+]?\d+)?"
_MAYBE_THOUSANDS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"


@dataclass(frozen=True, eq=False)
class Table:
    """Cells as stripped text, indexed by line number. Reading a column notes its faults in `faults`."""

    name: str
    cells: pd.DataFrame
    faults: Faults = field(default_factory=Faults)
    spellings: Mapping[str, str] = field(default_factory=dict)  # each column's header as the user wrote it

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, column: str) -> bool:
        return column in self.cells.columns

    @property
    def columns(self) -> list[str]:
        return list(self.cells.columns)

    @property
    def lines(self) -> np.ndarray:
        return self.cells.index.to_numpy()

    def where(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def fault(self, line: int, message: str) -> None:
        self.faults.append(f"{self.where(line)}: {message}")

    def require(self, *columns: str) -> None:
        """Raise unless the table has all of these columns."""
        found = ", ".join(self.columns[:20])
        if absent := [column for column in columns if column not in self]:
            raise InputError(
                *(
                    f"{self.name} has no column {column!r}; its header has: {found}."
                    f"{did_you_mean(column, self.columns)}"
                    for column in absent
                )
            )

    def text(self, column: str, *, optional: bool = False) -> np.ndarray:
        """A column of names. If `optional`, cells may be empty and the column may be absent."""
        if optional and column not in self:
            return np.full(len(self), "", dtype=object)
        cells = self._column(column).to_numpy(dtype=object, copy=True)
        if not optional:
            for line in self.lines[cells == ""]:
                self.fault(line, f"{column} is empty. Fill it in, or remove the row.")
        return cells

    def numbers(self, column: str | int, *, optional: bool = False, infinite: bool = False) -> np.ndarray:
        """A column of numbers, by name or position. If `optional`, what is missing or absent gives NaN."""
        if isinstance(column, int):
            texts = self.cells.iloc[:, column]
        elif optional and column not in self:
            return np.full(len(self), np.nan)
        else:
            texts = self._column(column)
        codes, cells = pd.factorize(texts)
        parsed = [self._parse(cell, optional, infinite) for cell in cells.to_numpy(dtype=object)]
        bad = [code for code, value in enumerate(parsed) if isinstance(value, str)]
        for row in np.flatnonzero(np.isin(codes, bad)):
            self.fault(self.lines[row], f"{texts.name} {cells[codes[row]][:60]!r} {parsed[codes[row]]}")
        return np.array([np.nan if isinstance(value, str) else value for value in parsed], dtype=float)[codes]

    def with_decimal_point(self, cell: str) -> str:
        """For a cell that holds a number or a formula: a number's decimal comma becomes a point."""
        if re.fullmatch(_DECIMAL_COMMA, cell) and isinstance(self._parse(cell, False, False), float):
            return cell.replace(",", ".")
        return cell

    def _column(self, column: str) -> pd.Series:
        self.require(column)
        if self.columns.count(column) > 1:
            raise InputError(f"{self.name} has the column {column!r} twice. Remove or rename one.")
        return self.cells[column]

    def _parse(self, cell: str, optional: bool, infinite: bool) -> float | str:
        """The number in a cell, or what is wrong with it."""
        if cell.lower() in MISSING:
            return np.nan if optional else "is missing. Give a number, or remove the row."
        if ("," in cell or self._has_commas) and re.fullmatch(_MAYBE_THOUSANDS, cell):
            mark = "," if "," in cell else "."
            if self._decimal_marks != {mark} and (mark == "," or "," in self._decimal_marks):
                return f"is ambiguous: {mark!r} may mark decimals or thousands. Use a decimal point only."
        try:
            value = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-").replace("_", " "))
        except ValueError:
            return "is not a number. Give a plain number" + (
                ", or leave the cell empty." if optional else "."
            )
        return value if infinite or np.isfinite(value) else "is not finite. Give a finite number."

    @cached_property
    def _distinct_cells(self) -> np.ndarray:
        return pd.unique(self.cells.to_numpy(dtype=object).ravel())

    @cached_property
    def _has_commas(self) -> bool:
        return any("," in cell for cell in self._distinct_cells)

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """The marks that this table uses in numbers where they cannot mean thousands."""
        return {
            mark
            for mark, pattern in ((",", _DECIMAL_COMMA), (".", _DECIMAL_POINT))
            if any(
                re.fullmatch(pattern, cell) and not re.fullmatch(_MAYBE_THOUSANDS, cell)
                for cell in self._distinct_cells
            )
        }


def read_table(
    source: TableSource,
    columns: Sequence[str],
    *,
    aliases: Mapping[str, Iterable[str]] | None = None,
    name: str = "table",
) -> Table:
    """Read a TSV, CSV, Excel file or data frame.

    Parameters
    ----------
    columns
        The column names that the caller knows. They locate the header and the separator, and are matched
        without regard to case, spaces or underscores. Other columns keep their spelling.
    aliases
        Other spellings of those names.
    name
        What to call a data frame in messages.
    """
    known = {_simplify(alias): column for column, others in (aliases or {}).items() for alias in others}
    known |= {_simplify(column): column for column in columns}
    if isinstance(source, pd.DataFrame):
        named_index = any(level is not None for level in source.index.names)
        keep_index = named_index and not set(source.index.names) & set(source.columns)
        rows = _frame_rows(source.reset_index() if keep_index else source)
    elif Path(source).suffix.lower() in {".xlsx", ".xlsm"}:
        name, rows = str(source), _excel_rows(source, known)
    else:
        name, rows = str(source), _text_rows(source, known)
    return _below_header(name, rows, known)


def unguard(cell: str) -> str:
    """Drop the apostrophe that keeps a spreadsheet from running a cell as a formula."""
    return re.sub(r"^'(?='*[-=+@])", "", cell)


def _simplify(header: str) -> str:
    return re.sub(r"[\s_]+", "", header).casefold()


def _match(header: str, known: Mapping[str, str]) -> str | None:
    """The known column that a header names, with or without a unit in brackets."""
    return known.get(_simplify(header)) or known.get(
        _simplify(re.sub(r"[(\[][^()\[\]]*[)\]]\s*$", "", header))
    )


def _find_header(rows: Rows, known: Mapping[str, str]) -> tuple[tuple[int, int], int]:
    """The score and position of the row that names the most known columns; the first of the widest."""
    scores = [
        (len({_match(cell, known) for cell in cells} - {None}), sum(map(bool, cells)))
        for _, cells in rows[:MAX_TITLE_ROWS]
    ] or [(0, 0)]
    best = max(scores)
    # A corner cell may be empty, so a header without known names can be one cell short.
    enough = best if best[0] else (0, max(best[1] - 1, min(best[1], 2)))
    return best, next(position for position, score in enumerate(scores) if score >= enough)


def _text_rows(path: FilePath, known: Mapping[str, str]) -> Rows:
    text = read_text(path)

    def split(separator: str, most: int | None = None) -> Rows:
        lines = io.StringIO(text, newline=None)
        reader = csv.reader(
            lines, delimiter=separator, skipinitialspace=separator != "\t", strict=most is None
        )
        try:
            filled = (row for row in reader if any(cell.strip() for cell in row))
            return [(reader.line_num, [cell.strip() for cell in row]) for row in islice(filled, most)]
        except csv.Error as error:
            raise InputError(f"{path}, line {reader.line_num}: {error}. Check the quotation marks.") from None

    def score(separator: str) -> tuple[int, bool, int]:
        rows = split(separator, MAX_TITLE_ROWS)
        (matches, _), position = _find_header(rows, known)
        width = len(rows[position][1]) if rows else 0
        fitting = sum(len(cells) == width for _, cells in rows[position:])
        return matches, width > 1 and separator != " ", fitting

    return split(max(_SEPARATORS, key=score))


def _excel_rows(path: FilePath, known: Mapping[str, str]) -> Rows:
    content = io.BytesIO(read_bytes(path))
    try:
        if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > MAX_FILE_BYTES:
            raise ValueError(f"it unpacks to more than the limit of {MAX_FILE_BYTES // 2**20} MB")
        sheets = pd.read_excel(content, sheet_name=None, header=None, dtype=object, na_filter=False)
    except (zipfile.BadZipFile, ValueError, KeyError, OSError, SyntaxError) as error:
        raise InputError(f"{path} cannot be read as an Excel workbook: {error}.") from None
    rows = {title: _frame_rows(sheet, header=False) for title, sheet in sheets.items() if not sheet.empty}
    matches = {title: _find_header(sheet, known)[0][0] for title, sheet in rows.items()}
    best = [title for title in rows if matches[title] == max(matches.values())]
    if len(best) > 1:
        raise InputError(f"{path}: the sheets {best} could each be the table. Save the right one alone.")
    return rows[best[0]] if best else []


def _frame_rows(frame: pd.DataFrame, header: bool = True) -> Rows:
    cells = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    rows = [list(frame.columns), *cells] if header else cells
    stripped = ([str(cell).strip() for cell in row] for row in rows)
    return [(line, row) for line, row in enumerate(stripped, start=1) if any(row)]


def _below_header(name: str, rows: Rows, known: Mapping[str, str]) -> Table:
    if not rows:
        raise InputError(f"{name} is empty.")
    position = _find_header(rows, known)[1]
    titles = rows[position][1]
    body = [(line, cells) for line, cells in rows[position + 1 :] if cells != titles]
    body = [(line, cells) for line, cells in body if not (cells[0].startswith("#") and not any(cells[1:]))]
    width = len(titles)
    if width * len(body) > MAX_CELLS:
        raise InputError(f"{name} has more than the limit of {MAX_CELLS:,} cells.")
    if too_long := [line for line, cells in body if any(cells[width:])]:
        raise InputError(
            *(
                f"{name}, line {line}: the row has more cells than the header's {width}. "
                "Check for a stray separator, or a decimal comma in a comma-separated file."
                for line in too_long
            )
        )
    # An exact name wins over an alias of it, which then stays an ordinary column.
    exact = {_simplify(title) for title in titles}
    header = [
        column
        if (column := _match(title, known))
        and (_simplify(column) == _simplify(title) or _simplify(column) not in exact)
        else unguard(title)
        for title in titles
    ]
    grid = [
        [unguard(cell) if cell[:1] == "'" else cell for cell in cells[:width]] + [""] * (width - len(cells))
        for _, cells in body
    ]
    frame = pd.DataFrame(grid, columns=header, index=[line for line, _ in body], dtype=object)
    used = (frame.columns != "") | (frame != "").any().to_numpy()
    return Table(name, frame.loc[:, used], spellings=dict(zip(header, titles, strict=True)))
