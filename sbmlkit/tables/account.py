"""The few lines in which a command says how it read a table."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sbmlkit.errors import first_few
from sbmlkit.tables.cells import Rows
from sbmlkit.tables.grids import Sheet

_LONGEST_QUOTE = 30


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
        self.skip("lines", (f"{line} ({quoted(next(filter(None, cells), ''))})" for line, cells in rows))

    def choose_sheets(self, chosen: Sequence[Sheet], sheets: Sequence[Sheet]) -> None:
        titles = [sheet.title for sheet in chosen]
        if titles[0]:
            self.note(f"The data are on the sheet{'s' * (len(chosen) > 1)} {first_few(map(repr, titles))}.")
        left = (sheet for sheet in sheets if sheet.rows and sheet.title not in titles)
        self.skip("sheets", (f"{sheet.title!r}{' (hidden)' * sheet.hidden}" for sheet in left))

    def sentences(self) -> list[str]:
        parts = [
            f"{kind} {first_few(dict.fromkeys(names))}"
            for kind, names in sorted(self.unused.items())
            if names
        ]
        return [*self.notes, *[f"Not used: {'; '.join(parts)}."] * bool(parts)]


def quoted(cell: str) -> str:
    return repr(cell if len(cell) <= _LONGEST_QUOTE else f"{cell[: _LONGEST_QUOTE - 1]}…")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
