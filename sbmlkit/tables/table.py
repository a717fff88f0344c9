"""The one table reader: text files, Excel sheets and data frames, as people really save them."""

import io
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from os import PathLike
from typing import TypeAlias

import numpy as np
import pandas as pd

from sbmlkit.errors import Faults, InputError, did_you_mean, require
from sbmlkit.tables import grids
from sbmlkit.tables.files import FilePath
from sbmlkit.tables.grids import MAX_CELLS, Known, Rows, simplify, split_unit

TableSource: TypeAlias = FilePath | pd.DataFrame | io.StringIO

MISSING = frozenset(
    {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "--", "–", "—", "nd", "n.d."}
)

_WIDE_AND_TYPOGRAPHIC = str.maketrans("０１２３４５６７８９．＋－−–", "0123456789.+---")
_DECIMAL_COMMA = r"[-+]?\d*,\d+(?:[eE][-+]?\d+)?"
_DECIMAL_POINT = r"[-+]?\d*\.\d+(?:[eE][-+]?\d+)?"
_MAYBE_THOUSANDS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
# A finite number that no decimal comma elsewhere in the table could put in doubt. Most cells are one.
_UNMISTAKABLE = re.compile(rf"(?!{_MAYBE_THOUSANDS}$)-?\d{{1,99}}(?:\.\d+)?(?:[eE][-+]?\d\d?)?", re.ASCII)
# Thousands that cannot be anything else: 1,250.5 or 1.250.000 or 1 250.
_GROUPED = re.compile(
    r"[-+]?[1-9]\d{0,2}(?P<mark>[,.'\N{NARROW NO-BREAK SPACE} ])\d{3}"
    r"(?:(?P=mark)\d{3})*(?:(?!(?P=mark))[.,]\d+)?"
)


@dataclass(frozen=True, eq=False)
class Table:
    """Cells as stripped text, indexed by line number. Reading a column notes its faults in `faults`."""

    name: str
    cells: pd.DataFrame
    faults: Faults = field(default_factory=Faults)
    spellings: Mapping[str, str] = field(default_factory=dict)  # each column's header as the user wrote it
    titles: Sequence[str] = ()  # the same by position, for the columns as they were read
    verbatim: Collection[str] = ()  # headers that mean only what they say

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    @cached_property
    def columns(self) -> list[str]:
        return self.cells.columns.tolist()

    @cached_property
    def lines(self) -> np.ndarray:
        return self.cells.index.to_numpy()

    def where(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def fault(self, line: int, message: str) -> None:
        self.faults.append(f"{self.where(line)}: {message}")

    def require(self, *columns: str) -> None:
        """Raise unless the table has all of these columns."""
        if absent := [column for column in columns if column not in self]:
            found = ", ".join(self.columns[:20])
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
        respelled = re.fullmatch(_DECIMAL_COMMA, cell) or _GROUPED.fullmatch(cell) or not cell.isascii()
        if respelled and isinstance(self._parse(cell, False, False), float):
            return _plain_number(cell)
        return cell

    def _column(self, column: str) -> pd.Series:
        self.require(column)
        if self.columns.count(column) > 1:
            raise InputError(f"{self.name} has the column {column!r} twice. Remove or rename one.")
        return self.cells[column]

    def _parse(self, cell: str, optional: bool, infinite: bool) -> float | str:
        """The number in a cell, or what is wrong with it."""
        if _UNMISTAKABLE.fullmatch(cell):
            return float(cell)
        if cell.lower() in MISSING:
            return np.nan if optional else "is missing. Give a number, or remove the row."
        if ("," in cell or self._has_commas) and re.fullmatch(_MAYBE_THOUSANDS, cell):
            mark = "," if "," in cell else "."
            if self._decimal_marks != {mark} and (mark == "," or "," in self._decimal_marks):
                return f"is ambiguous: {mark!r} may mark decimals or thousands. Use a decimal point only."
        try:
            value = float(_plain_number(cell))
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


def _plain_number(cell: str) -> str:
    if not cell.isascii():
        cell = cell.translate(_WIDE_AND_TYPOGRAPHIC)
    if (grouped := _GROUPED.fullmatch(cell)) and not re.fullmatch(_MAYBE_THOUSANDS, cell):
        cell = cell.replace(grouped["mark"], "")
    return cell.replace(",", ".").replace("_", " ")  # Python alone would read 1_0 as 10


def read_table(
    source: TableSource,
    columns: Sequence[str],
    *,
    aliases: Mapping[str, Iterable[str]] | None = None,
    verbatim: Collection[str] = (),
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
    verbatim
        Headers that are never taken for one of `columns`, such as a species named T.
    name
        What to call a data frame in messages.
    """
    known = {simplify(alias): column for column, others in (aliases or {}).items() for alias in others}
    known |= {simplify(column): column for column in columns}
    if isinstance(source, pd.DataFrame):
        rows = grids.frame_rows(source, name)
    elif isinstance(source, io.StringIO):
        rows = grids.text_rows(source.getvalue(), name, known)
    else:
        require(
            isinstance(source, str | PathLike),
            f"{name} must be a file or a data frame; got {type(source).__name__}.",
        )
        name, rows = str(source), grids.file_rows(source, known)
    require(bool(rows), f"{name} is empty.")
    position = 0 if isinstance(source, pd.DataFrame) else grids.find_header(rows, known)[0]
    titles = rows[position][1]
    table = _table(name, titles, _column_names(titles, known, verbatim), rows[position + 1 :])
    _refuse_totals(table)
    return replace(table, verbatim=verbatim)


def unguard(cell: str) -> str:
    """Drop the apostrophe that keeps a spreadsheet from running a cell as a formula."""
    return re.sub(r"^'(?='*[-=+@])", "", cell)


def _column_names(titles: Sequence[str], known: Known, verbatim: Collection[str]) -> list[str]:
    """A column's own name wins over an alias of it, which then stays an ordinary column."""
    matched = [
        None if split_unit(title)[0] in verbatim else grids.match_header(title, known) for title in titles
    ]
    exact = [
        column is not None and simplify(column) in (simplify(title), simplify(split_unit(title)[0]))
        for title, column in zip(titles, matched, strict=True)
    ]
    taken = {column for column, is_exact in zip(matched, exact, strict=True) if is_exact}
    return [
        column if column and (is_exact or column not in taken) else unguard(title)
        for title, column, is_exact in zip(titles, matched, exact, strict=True)
    ]


def _refuse_totals(table: Table) -> None:
    """A spreadsheet's last row of sums would pass for data."""
    if len(table) < 3 or not re.fullmatch(r"(?i)(grand )?(totals?|sum):?", table.cells.iat[-1, 0]):
        return
    scratch = replace(table, faults=Faults())
    columns = [scratch.numbers(position, optional=True) for position in range(1, len(table.columns))]
    require(
        not any(
            values[-1] != 0 and np.isclose(values[-1], np.nansum(values[:-1]), 1e-4, 0) for values in columns
        ),
        f"{table.where(table.lines[-1])}: this row holds the sums of the others. Remove it.",
    )


def _table(name: str, titles: Sequence[str], header: list[str], rows: Rows) -> Table:
    width = len(titles)
    body = [
        (line, cells)
        for line, cells in rows
        if cells != titles and not (cells[0].startswith("#") and not any(cells[1:]))
    ]
    require(width * len(body) <= MAX_CELLS, f"{name} has more than the limit of {MAX_CELLS:,} cells.")
    if too_long := [line for line, cells in body if len(cells) > width and any(cells[width:])]:
        raise InputError(
            *(
                f"{name}, line {line}: the row has more cells than the header's {width}. "
                "Check for a stray separator, or a decimal comma in a comma-separated file."
                for line in too_long
            )
        )
    grid = [cells if len(cells) == width else (cells + ("",) * width)[:width] for _, cells in body]
    grid = [tuple(map(unguard, cells)) if "'" in "".join(cells) else cells for cells in grid]
    frame = pd.DataFrame(grid, columns=header, index=[line for line, _ in body], dtype=object)
    used = [bool(title) or any(row[position] for row in grid) for position, title in enumerate(header)]
    spellings = dict(zip(header, titles, strict=True))
    return Table(name, frame.loc[:, used], spellings=spellings, titles=list(compress(titles, used)))
