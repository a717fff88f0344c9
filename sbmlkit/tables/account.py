"""The few lines in which a command says how it read a table."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sbmlkit.errors import first_few
from sbmlkit.tables.cells import Rows
from sbmlkit.tables.grids import Sheet

_LONGEST_QUOTE = 30
_ROWS_SPELLED_OUT = 3


@dataclass(frozen=True)
class Account:
    notes: list[str] = field(default_factory=list)
    unused: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by kind, as "columns"

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def skip(self, kind: str, names: Iterable[str]) -> None:
        self.unused[kind].extend(names)

    def skip_rows(self, rows: Rows) -> None:
        self.skip("lines", (f"{line} ({_first_cell(cells)})" for line, cells in rows))

    def skip_run(self, rows: Rows) -> None:
        """Rows that follow each other, such as an instrument's settings."""
        if len(rows) <= _ROWS_SPELLED_OUT:
            self.skip_rows(rows)
        else:
            self.skip("lines", [f"{rows[0][0]} to {rows[-1][0]} ({_first_cell(rows[0][1])} …)"])

    def choose_sheets(self, chosen: Sequence[Sheet], sheets: Sequence[Sheet]) -> None:
        titles = [sheet.title for sheet in chosen]
        if titles[0]:
            self.note(f"The data are on the sheet{'s' * (len(chosen) > 1)} {first_few(map(repr, titles))}.")
        if any(sheet.hides_cells for sheet in chosen):
            self.note("Hidden rows and columns were read like the others. To leave them out, delete them.")
        left = (sheet for sheet in sheets if sheet.rows and sheet.title not in titles)
        self.skip("sheets", (f"{sheet.title!r}{' (hidden)' * sheet.hidden}" for sheet in left))

    def sentences(self) -> list[str]:
        self.unused["lines"].sort(key=lambda entry: int(entry.partition(" ")[0]))
        parts = [
            f"{kind} {first_few(dict.fromkeys(names))}"
            for kind, names in sorted(self.unused.items())
            if names
        ]
        return [*self.notes, *[f"Not used: {'; '.join(parts)}."] * bool(parts)]


def _first_cell(cells: Sequence[str]) -> str:
    return quoted(next(filter(None, cells), ""))


def quoted(cell: str) -> str:
    return repr(cell if len(cell) <= _LONGEST_QUOTE else f"{cell[: _LONGEST_QUOTE - 1]}…")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
