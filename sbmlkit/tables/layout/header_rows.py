"""Which rows of a sheet are headers. The best of them, the anchor, names the times or the series."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile, zip_longest

from sbmlkit.tables.cells import Rows, cell_at, is_comment, is_missing, is_number, is_value
from sbmlkit.tables.grids import MAX_TITLE_ROWS, find_header, simplify, split_unit
from sbmlkit.tables.schema import CONDITIONS, CONTROL, STATISTICS, Schema
from sbmlkit.tables.times import is_time, parse_time, with_time_unit
from sbmlkit.tables.units import is_unit

Cells = tuple[str, ...]

# Headers that often stand over the names of the series, whatever the analysis calls those.
NAME_WORDS = {"species", "name", "analyte", "variable", "metabolite", "protein", "proteins", "readout", "id"}
NAME_WORDS |= {"target", "targetname", "molecule", "moleculename", "compound"}
HINT_WEIGHT = 2
_AXIS_WEIGHT = 3
_MOST_SETTINGS = 1000  # rows in which an instrument may list its settings above the data


@dataclass(frozen=True)
class Anchor:
    cells: Cells
    schema: Schema

    @cached_property
    def lead(self) -> int:
        """The position of the times, or else of the names: a column that every row of data fills."""
        cells, schema = self.cells, self.schema
        roles = [schema.role(title) if title not in schema.verbatim else "" for title in cells]
        if times := [p for p, role in enumerate(roles) if role == "time"]:
            return min(times, key=lambda p: "time" not in cells[p].lower())
        if schema.key in roles:
            return roles.index(schema.key)
        first = next((p for p, title in enumerate(cells) if title), 0)
        return first - 1 if first and any(map(str.isdigit, cells[first])) else first

    @cached_property
    def word(self) -> str:
        """The header of the lead, as it would be repeated."""
        return plain_title(self.cells[self.lead])

    @cached_property
    def says_time(self) -> bool:
        return self.schema.role(self.cells[self.lead]) == "time"

    @cached_property
    def runs_along(self) -> bool:
        """Is this a row of times, after the word Time?"""
        return self.says_time and are_times([title for title in self.cells[self.lead + 1 :] if title])

    def heads_times(self, body: Rows) -> bool:
        below = [cell for _, cells in body[:MAX_TITLE_ROWS] if (cell := cell_at(cells, self.lead))]
        return self.says_time and (not self.runs_along or are_times(below))

    @cached_property
    def _labels(self) -> set[int]:
        """The columns that label the rows, and so hold no values."""
        has_control = any(CONTROL.fullmatch(split_unit(title)[0]) for title in self.cells)
        first = next((p for p, title in enumerate(self.cells) if title), 0)
        return {self.lead, *range(min(first, self.lead))} | {
            p
            for p, title in enumerate(self.cells)
            if _is_title(title, self.schema)
            if p < self.lead or not (has_control and self.schema.role(title) in CONDITIONS)  # as Drug may be
        }

    def corner(self, cells: Cells) -> list[str]:
        """What a row has in the columns that label rows."""
        return [cells[p] for p in sorted(self._labels) if cell_at(cells, p)]

    def rest(self, cells: Cells) -> list[str]:
        """A row's other cells, the empty ones too."""
        return [cell for p, cell in enumerate(cells) if p not in self._labels]


def plain_title(title: str) -> str:
    return split_unit(title)[0].casefold()


def are_times(cells: list[str]) -> bool:
    return 2 * sum(map(is_time, cells)) > len(cells)


def are_units(cells: Cells) -> bool:
    filled = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(map(is_unit, filled)) >= max(len(filled), 1)


def is_caption(cell: str, schema: Schema) -> bool:
    """Does this cell, at the start of a row, say what the row holds for each column?"""
    return bool(cell) and (schema.role(cell) not in ("", *STATISTICS) or schema.sets(cell, True))


def _is_title(cell: str, schema: Schema) -> bool:
    """A word that heads the labels of rows. T may be a gene, and a model may have a species called Drug."""
    if cell in schema.verbatim or len(cell) < 2:
        return False
    return schema.role(cell) not in ("", *STATISTICS) or simplify(cell) in NAME_WORDS


def _heads_names(cell: str, schema: Schema) -> bool:
    return schema.role(cell) == schema.key or simplify(cell) in NAME_WORDS


def weight(cells: Cells, schema: Schema) -> int:
    """How surely a row is a header. In a row of numbers, T is a residue or a gene."""
    words = {cell for cell in cells if cell and not is_number(cell)}
    if len(words) < len(set(cells) - {""}):
        words = {word for word in words if len(word) > 1}
    if cells[0].startswith("!") or (len(words) > 1 and all(map(is_unit, words))):  # as "min" over "time"
        return 0
    roles = set(map(schema.role, words)) - {"", "ignore"}
    named = roles - set(STATISTICS)
    timed = sum(parse_time(word) is not None for word in words if word[0].isdigit()) > 1
    total = sum(_AXIS_WEIGHT if role in ("time", schema.key) else 1 for role in named)
    total += HINT_WEIGHT * (timed or not NAME_WORDS.isdisjoint(map(simplify, words)))
    return total + bool(total and roles - named)


def best_anchor(rows: Rows, schema: Schema) -> int:
    def score(cells: Cells) -> tuple[int, int, bool]:
        width = len(cells) - cells.count("")
        return weight(cells, schema) * (width > 1), width, not any(cell[:1].isdigit() for cell in cells)

    scores = [score(cells) for _, cells in rows[:MAX_TITLE_ROWS]]
    if max(scores)[1:] == (
        2,
        False,
    ):  # "Time, 10:32:11" is one of an instrument's settings, and more may follow
        scores += [score(cells) for _, cells in rows[MAX_TITLE_ROWS:_MOST_SETTINGS]]
    return scores.index(max(scores)) if max(scores)[0] >= HINT_WEIGHT else find_header(rows, {})[0]


def with_captions_lowered(rows: Rows, schema: Schema) -> Rows:
    """Make "15 min" and "dose=10 nM" of numbers under a merged cell, as "Time (min)" or "dose (nM)"."""
    rows = rows.copy()
    wide = [index for index, (_, cells) in enumerate(rows) if any(cells[1:])]
    for index, lower_index, after in zip(wide, wide[1:], wide[2:], strict=False):
        upper, lower = rows[index][1], rows[lower_index][1]
        if (len(upper) >= len(lower) and "" not in upper) or any(map(is_value, upper)):
            continue
        above, below = map(list, zip(*zip_longest(upper, lower, fillvalue=""), strict=True))
        spans = _captioned_spans(above, below, rows[after][1], schema)
        is_unit_of_times = spans and index and schema.role(cell_at(rows[index - 1][1], spans[0][0])) == "time"
        if not spans or is_unit_of_times:
            continue
        for span in spans:
            caption, above[span[0]] = above[span[0]], ""
            for p in span:
                below[p] = _captioned(below[p], caption, schema)
        merged = tuple(own or other for own, other in zip(below, above, strict=True))
        rows[index], rows[lower_index] = (0, ()), (rows[lower_index][0], merged)
    return [row for row in rows if row[1]]


def _captioned(number: str, caption: str, schema: Schema) -> str:
    name, unit = split_unit(caption)
    if schema.role(caption) == "time":
        return with_time_unit(number, caption)
    return f"{name}={number} {unit}".strip()


def _captioned_spans(above: list[str], below: list[str], next_row: Cells, schema: Schema) -> list[list[int]]:
    """The columns under each such caption; none unless all else in the two rows makes one header."""
    spans = []
    for start in range(1, len(above) - 1):
        caption = above[start]
        if not (caption and not above[start + 1] and is_time(below[start]) and is_time(below[start + 1])):
            continue
        if schema.role(caption) == "time" or schema.sets(caption, True):
            more = takewhile(lambda p: not above[p] and is_time(below[p]), range(start + 1, len(above)))
            spans.append([start, *more])
    others = set(range(len(above))).difference(*spans)
    fits = all(not is_value(below[p]) and (above[p] in ("", below[p]) or not below[p]) for p in others)
    own = [below[p] for p in others if below[p] != above[p] and below[p]]
    is_header = not own or any(_is_title(cell, schema) for cell in own)
    return spans if spans and fits and is_header and any(next_row[: spans[0][0]]) else []


def are_labels(cells: list[str]) -> bool:
    """Words that repeat, one for each column, as "wt, wt, ko, ko" or "-, -, +, +"."""
    words = set(cells)
    return words == {"+", "-"} or (
        1 < len(words) < len(cells) and not any(is_value(word) or is_missing(word) for word in words)
    )


def find_headers(rows: Rows, schema: Schema) -> list[tuple[int, int, int]]:
    """For each header, the indices of its first row, of its anchor, and of the first row below it."""
    spans: list[tuple[int, int, int]] = []
    for index in _anchors(rows, schema):
        if index >= (floor := spans[-1][2] if spans else 0):
            anchor = Anchor(rows[index][1], schema)
            top, end = _top(rows, index, floor, anchor), _end(rows, index, anchor)
            spans.append((top, _titles_row(rows, range(top, end), index, anchor), end))
    return spans


def has_label_in_corner(anchor: Anchor) -> bool:
    """As "Control, 0, 5, 10" may, if "Drug, 0, 5, 10" follows."""
    corner, others = anchor.cells[anchor.lead], [cell for cell in anchor.cells[anchor.lead + 1 :] if cell]
    is_label = CONTROL.fullmatch(corner) or anchor.schema.role(corner) in CONDITIONS[1:]
    return len(others) > 1 and bool(corner) and bool(is_label or not _is_title(corner, anchor.schema))


def _anchors(rows: Rows, schema: Schema) -> list[int]:
    """The best header, and each row that is like it."""
    best = best_anchor(rows, schema)
    anchor = Anchor(rows[best][1], schema)
    lead, filled, cornered = anchor.lead, set(filter(None, anchor.cells)), has_label_in_corner(anchor)

    def is_like(index: int) -> bool:
        cells = rows[index][1]
        if anchor.word and plain_title(cell_at(cells, lead)) == anchor.word and sum(map(bool, cells)) > 1:
            below = rows[index + 1][1] if index + 1 < len(rows) else ()
            return len(filled.intersection(cells)) > 1 or sum(map(is_value, below)) > (index < best)
        if anchor.says_time and not any(map(is_value, cells)):  # with its columns in another order
            return len(filled.intersection(cells)) > (len(filled) > 2) and "time" in map(
                schema.role, cells[: lead + 3]
            )
        return cells == anchor.cells or (cornered and cells[lead + 1 :] == anchor.cells[lead + 1 :])

    return [index for index in range(len(rows)) if index == best or is_like(index)]


def _needs_more(names: list[str]) -> bool:
    """Do several columns have the same header, or none?"""
    return len(set(names)) < len(names) or "" in names


def _top(rows: Rows, index: int, floor: int, anchor: Anchor) -> int:
    schema, names = anchor.schema, anchor.rest(anchor.cells)
    width = max(len(cells) for _, cells in rows[index : index + 2])
    while index > floor:
        line, cells = rows[index - 1]
        corner, rest = anchor.corner(cells), list(filter(None, anchor.rest(cells)))
        adjacent = rows[index][0] - line == 1
        if is_comment(cells) or any(cells[width:]):
            belongs = False
        elif are_units(cells) and rest:
            belongs = not corner or is_unit(corner[0]) or is_caption(corner[0], schema)
        elif not corner:
            belongs = (adjacent and not cells[0].endswith(":")) or _needs_more(names)
        elif all(_is_title(cell, schema) or schema.sets(cell, True) for cell in corner):
            heads_names = anchor.runs_along and any(_heads_names(cell, schema) for cell in corner)
            belongs = adjacent and (len(rest) > 1 or heads_names)
        else:
            tells_apart = _needs_more(names) or len(set(rest)) < len(rest) == len(names)
            belongs = adjacent and len(corner) == 1 < len(rest) and tells_apart
            belongs &= not any(map(is_value, corner + rest))
        if not belongs:
            break
        index -= 1
    return index


def _end(rows: Rows, index: int, anchor: Anchor) -> int:
    schema = anchor.schema
    for below in range(index + 1, len(rows)):
        cells = rows[below][1]
        corner = [cell for cell in anchor.corner(cells) if cell not in anchor.corner(anchor.cells)]
        rest = list(filter(None, anchor.rest(cells)))
        numeric = any(map(is_value, corner + rest))
        if is_comment(cells) or (is_note(cells, schema) and corner):
            following = next((other for _, other in rows[below : below + 4] if any(other[1:])), ())
            belongs = cells[0].startswith("#!") or _continues_header(following, anchor)
        elif not corner:
            needed = any(_needs_more(anchor.rest(other)) for _, other in rows[index:below])
            led = any(cell_at(other, anchor.lead) for _, other in rows[below + 1 : below + 4])
            belongs = not numeric or (needed and led and _are_headings(rest, schema))
        elif all(_is_title(cell, schema) for cell in corner):
            belongs = bool(rest) or anchor.runs_along
        elif len(corner) == 1 and schema.sets(corner[0], True):  # a dose for each column, if it stands once
            belongs = (
                sum(corner == anchor.corner(other) for _, other in rows[below : below + MAX_TITLE_ROWS]) == 1
            )
        else:
            describes = are_units(cells) or (are_labels(rest) and not any(map(schema.measures, corner)))
            belongs = not numeric and bool(rest) and describes and not any(map(is_time, corner))
        if not belongs:
            return below
    return len(rows)


def is_note(cells: Cells, schema: Schema) -> bool:
    """A row of one first cell that says nothing about the columns."""
    first = cells[0]
    return bool(first) and not (
        any(cells[1:]) or is_time(first) or is_unit(first) or _is_title(first, schema)
    )


def _continues_header(cells: Cells, anchor: Anchor) -> bool:
    """As ", Mean, SD" does, even if a note stands between the two."""
    rest = list(filter(None, anchor.rest(cells)))
    return bool(rest) and not anchor.corner(cells) and all(map(anchor.schema.statistic, rest))


def _are_headings(cells: list[str], schema: Schema) -> bool:
    """Replicates, doses and times repeat under each name, or are whole numbers; measurements hardly do."""
    whole = not any(re.search(r"\d[.,]\d", cell) for cell in cells)
    return all(is_time(c) or schema.statistic(c) for c in cells) and (
        whole or len(set(cells)) <= len(cells) / 2
    )


def _titles_row(rows: Rows, header: range, index: int, anchor: Anchor) -> int:
    """If the times run along the header, another of its rows may head the columns of labels."""

    def rank(row: int) -> tuple[int, bool, bool]:
        corner, schema = anchor.corner(rows[row][1]), anchor.schema
        titles = sum(_is_title(cell, schema) for cell in corner)
        return titles, any(_heads_names(cell, schema) for cell in corner), row == index

    return max(header, key=rank) if anchor.runs_along else index
