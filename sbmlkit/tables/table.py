"""A plain table with one header row, from a text file, a workbook or a data frame."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from sbmlkit.errors import Faults, InputError, did_you_mean, first_few, require
from sbmlkit.tables import grids
from sbmlkit.tables.account import Account, counted
from sbmlkit.tables.cells import (
    DECIMAL_COMMA,
    GROUPED,
    MAYBE_THOUSANDS,
    SPREADSHEET_ERROR,
    UNCALCULATED,
    WITH_ERROR,
    Rows,
    as_text,
    censoring,
    decimal_marks,
    is_comment,
    is_missing,
    is_value,
    plain_number,
    unguard,
)
from sbmlkit.tables.grids import MAX_CELLS, Known, Sheet, TableSource, simplify, split_unit
from sbmlkit.tables.scale import scale_in

__all__ = ["Measured", "Table", "TableSource", "read_table"]

# A finite number that no decimal comma elsewhere in the table could put in doubt. Most cells are one.
_UNMISTAKABLE = re.compile(rf"(?!{MAYBE_THOUSANDS}$)-?\d{{1,99}}(?:\.\d+)?(?:[eE][-+]?\d\d?)?", re.ASCII)


class Measured(NamedTuple):
    """`side` is -1 for a cell such as <0.4, 1 for >7 and else 0. Such a cell has no value, and its `limit`
    is NaN if it states none, as in <LOD."""

    value: np.ndarray
    side: np.ndarray
    limit: np.ndarray


@dataclass(frozen=True, eq=False)
class Table:
    """Cells as stripped text, indexed by line number. Reading a column notes its faults in `faults`.

    In a large table of time courses, a column of plain numbers holds floats.
    """

    name: str
    cells: pd.DataFrame
    faults: Faults = field(default_factory=Faults)
    spellings: Mapping[str, str] = field(default_factory=dict)  # each column's header as the user wrote it
    titles: Sequence[str] = ()  # the same by position, for the columns as they were read
    account: Account = field(default_factory=Account)
    _used: set[str] = field(default_factory=set)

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

    def reading(self) -> list[str]:
        """How the table was read: the columns that were asked for so far, and all that was not used."""
        titles = [self.spellings.get(name, name) or f"number {p + 1}" for p, name in enumerate(self.columns)]
        used = [name in self._used for name in self.columns]
        self.account.skip("columns", (title for title, own in zip(titles, used, strict=True) if not own))
        what = f"{counted(len(self), 'row')} of {first_few(compress(titles, used))}"
        return [f"Read {Path(self.name).name}: {what}.", *self.account.sentences()]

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

    def text(self, column: str | int, *, optional: bool = False) -> np.ndarray:
        """A column of names. If `optional`, cells may be empty and the column may be absent."""
        if optional and isinstance(column, str) and column not in self:
            return np.full(len(self), "", dtype=object)
        texts = self._column(column)
        cells = texts.to_numpy(dtype=object, copy=True) if texts.dtype != float else as_text(texts)
        if not optional:
            for line in self.lines[cells == ""]:
                self.fault(line, f"{texts.name} is empty. Fill it in, or remove the row.")
        return cells

    def numbers(self, column: str | int, *, optional: bool = False, infinite: bool = False) -> np.ndarray:
        """A column of numbers, by name or position. If `optional`, what is missing or absent gives NaN."""
        if optional and isinstance(column, str) and column not in self:
            return np.full(len(self), np.nan)
        texts = self._column(column)
        if isinstance(column, str) and scale_in(split_unit(title := self.spellings.get(column, ""))[1]):
            raise InputError(f"{self.name}: the column {title!r} holds logarithms. Give plain values.")
        if texts.dtype == float:
            values = texts.to_numpy()
            if not (np.isinf(values) if optional else ~np.isfinite(values)).any():
                return values
            texts = pd.Series(as_text(texts), name=texts.name)
        return self._parsed(texts, optional, infinite)

    def measured(self, column: str | int) -> Measured:
        """A column of numbers that may be missing or censored."""
        texts = self._column(column)
        distinct = () if texts.dtype == float else texts.unique()
        found = {cell: beyond for cell in distinct if (beyond := censoring(cell))}
        if not found:
            values = self.numbers(column, optional=True)
            return Measured(values, np.zeros(len(self), np.int8), np.broadcast_to(np.nan, len(self)))
        sides, numbers = zip(*(found.get(cell, (0, cell)) for cell in texts), strict=True)
        side, values = (
            np.array(sides, np.int8),
            self._parsed(pd.Series(numbers, name=texts.name), True, False),
        )
        return Measured(np.where(side, np.nan, values), side, np.where(side, values, np.nan))

    def _parsed(self, texts: pd.Series, optional: bool, infinite: bool) -> np.ndarray:
        codes, cells = pd.factorize(texts)
        parsed = [self.parse(cell, optional, infinite) for cell in cells.to_numpy(dtype=object)]
        title = f"under {texts.name}," if str(texts.name)[:1].isdigit() else texts.name
        bad = [code for code, value in enumerate(parsed) if isinstance(value, str)]
        for row in np.flatnonzero(np.isin(codes, bad)):
            self.fault(self.lines[row], f"{title} {cells[codes[row]][:60]!r} {parsed[codes[row]]}")
        return np.array([np.nan if isinstance(value, str) else value for value in parsed], dtype=float)[codes]

    def with_decimal_point(self, cell: str) -> str:
        """For a cell that holds a number or a formula: a number's decimal comma becomes a point."""
        respelled = re.fullmatch(DECIMAL_COMMA, cell) or GROUPED.fullmatch(cell) or not cell.isascii()
        if respelled and isinstance(self.parse(cell), float):
            return plain_number(cell)
        return cell

    def _column(self, column: str | int) -> pd.Series:
        self._used.add(self.columns[column] if isinstance(column, int) else column)
        if isinstance(column, int):
            return self.cells.iloc[:, column]
        self.require(column)
        if self.columns.count(column) > 1:
            raise InputError(f"{self.name} has the column {column!r} twice. Remove or rename one.")
        return self.cells[column]

    def parse(self, cell: str, optional: bool = False, infinite: bool = False) -> float | str:
        """The number in a cell, or what is wrong with it."""
        if _UNMISTAKABLE.fullmatch(cell):
            return float(cell)
        if is_missing(cell):
            return np.nan if optional else "is missing. Give a number, or remove the row."
        if ("," in cell or self._has_commas) and re.fullmatch(MAYBE_THOUSANDS, cell):
            mark = "," if "," in cell else "."
            if self._decimal_marks != {mark} and (mark == "," or "," in self._decimal_marks):
                return f"is ambiguous: {mark!r} may mark decimals or thousands. Use a decimal point only."
        try:
            value = float(plain_number(cell))
        except ValueError:
            return _why_no_number(cell, optional)
        return value if infinite or np.isfinite(value) else "is not finite. Give a finite number."

    @cached_property
    def _distinct_cells(self) -> np.ndarray:
        return pd.unique(self.cells.select_dtypes(exclude=float).to_numpy(dtype=object).ravel())

    @cached_property
    def _has_commas(self) -> bool:
        return any("," in cell for cell in self._distinct_cells)

    @cached_property
    def _decimal_marks(self) -> set[str]:
        return decimal_marks(self._distinct_cells)


def _why_no_number(cell: str, optional: bool) -> str:
    if re.fullmatch(r"[-+\d.,eE]+\*", cell):
        return (
            "has an asterisk, which may mark a value that Prism excluded, or a significant one. "
            "Remove the value or the asterisk."
        )
    if WITH_ERROR.fullmatch(cell):
        return "holds an error that may be an SD or an SEM. End the column's header in '± SD' or '± SEM'."
    if cell == UNCALCULATED:
        return "is a formula that has no saved value. Open the workbook in a spreadsheet, and save it again."
    if censoring(cell):
        why = "is beyond a limit, which cannot be used here"
    else:
        why = "is the error of a formula" if SPREADSHEET_ERROR.fullmatch(cell) else "is not a number"
    return f"{why}. Give a plain number{', or leave the cell empty' * optional}."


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
    known = known_columns(columns, aliases or {})
    name, sheets = grids.open_sheets(source, known, name)
    return table_among(name, sheets, known, titled=not isinstance(source, pd.DataFrame))


def known_columns(columns: Iterable[str], aliases: Mapping[str, Iterable[str]]) -> Known:
    known = {simplify(alias): column for column, others in aliases.items() for alias in others}
    return known | {simplify(column): column for column in columns}


def table_among(
    name: str, sheets: list[Sheet], known: Known, *, titled: bool = True, row_names: str = ""
) -> Table:
    """The table on the sheet that has the known columns.

    If `titled`, other rows may stand above its header. R's row names may replace the column `row_names`.
    """
    sheet, account = grids.only_sheet(name, sheets, known), Account()
    account.choose_sheets([sheet], sheets)
    rows = sheet.rows
    position = grids.find_header(rows, known)[0] if titled else 0
    titles, below = rows[position][1], rows[position + 1 :]
    comments = {line: cells for line, cells in below if is_comment(cells)}
    body = [row for row in below if row[1] != titles and row[0] not in comments]
    account.skip_run(rows[:position])
    account.skip_rows(list(comments.items()))
    lacks_names = bool(row_names) and row_names not in _column_names(titles, known)
    [titles] = fitted_header(name, [titles], body, lacks_names=lacks_names)
    header = _column_names(titles, known)
    cells = table_of(name, header, body).cells
    used = [bool(title) or (cells.iloc[:, p] != "").any() for p, title in enumerate(header)]
    spellings = dict(zip(header, titles, strict=True))
    table = Table(name, cells.loc[:, used], Faults(), spellings, list(compress(titles, used)), account)
    if ends_in_totals(table):
        raise InputError(f"{table.where(table.lines[-1])}: this row holds the sums of the others. Remove it.")
    return table


def _column_names(titles: Sequence[str], known: Known) -> list[str]:
    """A column's own name wins over an alias of it, which then stays an ordinary column."""
    matched = [grids.match_header(title, known) for title in titles]
    exact = [
        column is not None and simplify(column) in (simplify(title), simplify(split_unit(title)[0]))
        for title, column in zip(titles, matched, strict=True)
    ]
    taken = {column for column, is_exact in zip(matched, exact, strict=True) if is_exact}
    return [
        column if column and (is_exact or column not in taken) else unguard(title)
        for title, column, is_exact in zip(titles, matched, exact, strict=True)
    ]


def ends_in_totals(table: Table) -> bool:
    """A spreadsheet's last row of sums would pass for data."""
    if len(table) < 3 or not re.fullmatch(r"(?i)(grand )?(totals?|sum):?", str(table.cells.iat[-1, 0])):
        return False
    scratch = Table(table.name, table.cells)
    columns = (scratch.numbers(position, optional=True) for position in range(1, len(table.columns)))
    return any(
        values[-1] != 0 and np.isclose(values[-1], np.nansum(values[:-1]), 1e-4, 0) for values in columns
    )


def fitted_header(
    name: str, header: list[tuple[str, ...]], body: Rows, *, lacks_names: bool
) -> list[tuple[str, ...]]:
    """The rows of a header, all as wide as the table.

    R leaves out the corner above its rows' numbers, or above their names if the header `lacks_names`. In a
    workbook, no stray separator can have shifted a cell, so what stands beyond the header is a column too.
    """
    width = max(map(len, header))
    if grids.is_workbook(grids.split_sheet(name)[0]):
        width = max([width, *(len(cells) for _, cells in body if any(cells[width:]))])
    elif all(len(cells) == width + 1 for _, cells in body) and any(cells[-1] for _, cells in body):
        numbered = all(
            cells[0] == str(row) and not is_value(cells[1]) for row, (_, cells) in enumerate(body, 1)
        )
        if numbered or (lacks_names and not any(is_value(cells[0]) for _, cells in body)):
            header, width = [("", *cells) for cells in header], width + 1
    return [(*cells, *[""] * (width - len(cells))) for cells in header]


def table_of(name: str, header: Sequence[str], body: Rows) -> Table:
    width = len(header)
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
    lines = pd.Index([line for line, _ in body], dtype=int)
    return Table(name, pd.DataFrame(grid, columns=list(header), index=lines, dtype=object))
