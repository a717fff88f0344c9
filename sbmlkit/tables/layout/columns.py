"""The headers of a block's columns of values, as layers from which each step takes what it can explain."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from sbmlkit.errors import Faults, InputError, first_few, require
from sbmlkit.tables.account import Account
from sbmlkit.tables.cells import is_marked
from sbmlkit.tables.grids import simplify, split_unit
from sbmlkit.tables.layout.blocks import Block
from sbmlkit.tables.layout.header_rows import is_caption
from sbmlkit.tables.layout.headers import count_from_one, numbered, split_header
from sbmlkit.tables.layout.pairing import SPREADS, Column
from sbmlkit.tables.layout.roles import Roles
from sbmlkit.tables.sample_sheets import NeedsSheet, SampleSheet
from sbmlkit.tables.samples import describe_names, read_time, short_name
from sbmlkit.tables.scale import scale_in
from sbmlkit.tables.schema import Schema, is_aside
from sbmlkit.tables.times import stated_unit, time_text

_ALIKE = 2.0  # replicates differ by less than this factor in their typical size, unlike a mean and its SD


@dataclass(eq=False)
class Layer:
    """A row of the header, or a label of the block. `texts` are what is left to explain, by position."""

    cells: dict[int, str]
    caption: str = ""
    is_label: bool = False
    texts: dict[int, str] = field(default_factory=dict)


class Columns:
    """`kept` are the columns that are still in use, by position.

    `by_row` are the roles that the rows state. A block that is `alone` has no other to be told apart from.
    In a table that `is_long`, the values have headers such as "value" or "rep1", which name nothing.
    """

    def __init__(
        self,
        block: Block,
        roles: Roles,
        titles: list[str],
        schema: Schema,
        sheet: SampleSheet | None,
        account: Account,
        alone: bool,
    ) -> None:
        self.block, self.schema, self.sheet, self.account = block, schema, sheet, account
        self.name, self.alone, self.by_row = block.table.name, alone, set(roles.values())
        if "sample" in self.by_row:
            self.by_row |= sheet.roles if sheet else {"time", "subject", "fraction"}
        free = [p for p in range(len(titles)) if p not in roles and not block.is_empty(p)]
        self.headers = [
            Layer(
                {p: row[p] for p in free},
                next(
                    (row[p] for p in sorted(roles) if row[p] != titles[p] and is_caption(row[p], schema)), ""
                ),
            )
            for row in block.header
        ]
        self.anchor = self.headers[block.anchor]
        self.kept = {
            p: Column(p, " ".join(filter(None, (layer.cells[p] for layer in self.headers))))
            for p in self._extend(free)
        }
        self.labels = [Layer(dict.fromkeys(free, text), caption, True) for caption, text in block.labels]
        self.is_long, self._nameless = False, set[int]()
        for layer in self.layers:
            self._split(layer)
        if scale := next(filter(None, (scale_in(row[block.lead]) for row in block.header)), ""):
            for column in self.kept.values():
                column.says["scale"] = scale
        self._tell_n_from_species()
        self._find_owners()
        self._keep_values_of_long_table()
        for layer in self.headers:
            if schema.role(layer.caption) == "exclude":
                self.drop(p for p in self.kept if is_marked(layer.cells[p]))

    @property
    def layers(self) -> list[Layer]:
        return self.labels + self.headers

    @property
    def rows_are_samples(self) -> bool:
        return not self.by_row.isdisjoint({"time", "sample", "fraction"})

    def texts(self, layer: Layer) -> dict[int, str]:
        return {p: text for p in self.kept if (text := layer.texts.get(p))}

    def follows(self, position: int) -> bool:
        """Is this a statistic that has no name, and so belongs to the column before it?"""
        return position in self._nameless

    def pending(self, role: str) -> list[int]:
        """The columns of which nothing has said this yet."""
        lacking = (p for p, column in self.kept.items() if role not in column.says and not self.follows(p))
        return [] if role in self.by_row else list(lacking)

    def has_numbers(self, position: int) -> bool:
        return self.block.is_numeric(position) and bool(self.block.words(position))

    def assign(self, layer: Layer, role: str) -> None:
        for p, text in self.texts(layer).items():
            if role not in self.kept[p].says:
                self.kept[p].says[role], layer.texts[p] = text, ""

    def drop(self, positions: Iterable[int]) -> None:
        """Leave out columns, and the errors that follow them without a name of their own."""
        for p in list(positions):
            while column := self.kept.pop(p, None):
                self.account.skip("columns", [column.title])
                p = p + 1 if self.follows(p + 1) and not self.is_long else p

    def ask(self, why: str) -> NeedsSheet | InputError:
        """The refusal that a sample sheet settles."""
        if self.sheet is not None:
            return InputError(f"{self.name}: {why} Complete {self.sheet.name}.")
        names = [
            short_name(column.title)
            for p, column in self.kept.items()
            if self.block.is_numeric(p) and column.holds_values and not is_aside(column.title)
        ]
        described = {} if "time" in self.by_row else describe_names(names, self.schema)[0]
        return NeedsSheet(f"{self.name}: {why}", {name: described.get(name, {}) for name in names})

    def _extend(self, positions: list[int]) -> list[int]:
        """Let a header that was merged over several columns hold for each. Returns those of use."""
        given = [dict(layer.cells) for layer in self.headers]
        nameless = {p for p in positions if not any(cells[p] for cells in given)}
        for depth, layer in enumerate(self.headers):
            for p in positions:
                starts_group = any(cells[p] for cells in given[:depth])
                extends = depth < len(given) - 1 or layer.caption or p in nameless
                extends = extends and self.schema.role(layer.caption) != "exclude"
                if not layer.cells[p] and extends and not starts_group:
                    layer.cells[p] = layer.cells.get(p - 1, "")
        # The first may hold the row numbers that R and pandas write.
        useless = {p for p in nameless if p == 0 or not self.block.is_numeric(p)}
        self.account.skip("columns", (f"number {p + 1}" for p in sorted(useless)))
        notes = {
            p
            for p in positions
            if not self.block.is_numeric(p) and any(c[p] and is_aside(c[p]) for c in given)
        }
        self.account.skip(
            "columns", (next(cells[p] for cells in given[::-1] if cells[p]) for p in sorted(notes))
        )
        positions = [p for p in positions if p not in useless and p not in notes]
        if nameless - useless:
            self._require_subcolumns(positions, nameless - useless)
        return positions

    def _require_subcolumns(self, positions: list[int], nameless: set[int]) -> None:
        """Prism heads only the first of each set of replicates, but does the same with a mean, SD and n."""
        groups: list[list[int]] = []
        for p in filter(self.has_numbers, positions):
            if p not in nameless or not groups or groups[-1][-1] != p - 1:
                groups.append([])
            groups[-1].append(p)
        regular = len(set(map(len, groups))) == 1 and len(nameless) > 1
        regular = regular and nameless.isdisjoint(group[0] for group in groups)
        before = next(filter(None, reversed(self.block.table.columns[: min(nameless)])), "")
        corner = [row[self.block.lead] for row in self.block.header]
        require(
            not any(map(self.schema.statistic, corner)),
            f"{self.name}: the rows of the header do not line up, since one column is headed "
            f"{first_few(corner)} and another has no header. Move each heading above its values.",
        )
        require(
            self.schema.role(before) != "time",
            f"{self.name}: the column after {before!r} has no header. Name it; or, if line "
            f"{self.block.table.lines[0]} holds the times, give a time in each of its cells there.",
        )
        require(
            regular and all(map(self._are_alike, groups)),
            f"{self.name}: the column after {before!r} has values but no header, so it may hold a replicate "
            "or an error. Name it: replicates repeat their name, and errors are headed SD, SEM or N.",
        )
        self.account.note("Columns without a header were read as replicates of the one before.")

    def _are_alike(self, positions: list[int]) -> bool:
        scratch = replace(self.block.table, faults=Faults())
        values = np.abs([scratch.numbers(p, optional=True) for p in positions])
        sizes = np.nansum(values, axis=1) / np.maximum(np.isfinite(values).sum(axis=1), 1)
        return all(sizes[0] / _ALIKE <= size <= sizes[0] * _ALIKE or not size for size in sizes)

    def _split(self, layer: Layer) -> None:
        """Take from a layer what its caption and its cells say outright."""
        role = self.schema.role(layer.caption)
        if role not in ("subject", "time") and self.schema.sets(layer.caption, True):
            role = f"={layer.caption}"
        if role == "ignore":
            self.account.skip("rows", [layer.caption])
            return
        if role == "exclude":
            return
        for p, column in self.kept.items():
            header = split_header(cell := layer.cells[p], self.schema)
            if role not in ("", "sample") and (header.text or not header.statistic):
                self._say(column, role, cell, layer.caption)
            elif layer.is_label and self.alone:  # a title, unless it turns out to be the name
                layer.texts[p] = cell
            else:
                layer.texts[p], column.statistic = header.text, header.statistic or column.statistic
                column.says |= header.says

    def _say(self, column: Column, role: str, cell: str, caption: str) -> None:
        table = self.block.table
        if role == "time" and cell:
            if not isinstance(time := read_time(table, cell, stated_unit(caption)), str):
                column.says[role] = time_text(time)
            elif self.block.is_numeric(column.position):
                raise InputError(f"{self.name}: the time {cell!r} in the header {time}")
        elif cell:
            column.says[role] = table.with_decimal_point(cell) if role[0] == "=" or role == "limit" else cell

    def _erring(self) -> dict[int, str]:
        """The columns of SDs and SEMs, and what each is of, if it says."""
        return {p: _loose(text) for p, text in self.anchor.texts.items() if self.kept[p].statistic in SPREADS}

    def _is_whole(self, position: int) -> bool:
        return all(re.fullmatch(r"\d+([.,]0+)?", word) for word in self.block.words(position))

    def _tell_n_from_species(self) -> None:
        """In a model that has a species n, a column of that name counts only right after errors."""
        schema, erring = self.schema, self._erring()
        for p in self.anchor.texts:
            if (cell := self.anchor.cells[p]) in ("n", "N") and not schema.given(cell):
                species = schema.key not in self.by_row and schema.knows(cell) and not schema.sets(cell, True)
                has_errors = "n" in erring.values() or erring.get(p + 1) == ""
                like_count = self._is_whole(p) and (cell == "n" or len(self.block.words(p)) == 1)
                counts = not species or (p - 1 in erring and like_count and not has_errors)
                self.kept[p].statistic, self.anchor.texts[p] = ("n", "") if counts else ("", cell)

    def _find_owners(self) -> None:
        """ "a SD" belongs to "A", and STAT_n is a name of its own if STAT has no errors."""
        texts, with_errors = self.anchor.texts, set(self._erring().values())
        names = [text for p, text in texts.items() if self.kept[p].holds_values]
        owners = {_loose(name): name for name in names} | {split_unit(name)[0]: name for name in names}
        for p, text in texts.items():
            if text and not (column := self.kept[p]).holds_values:
                name, unit = split_unit(text)
                owner = owners.get(name) or owners.get(_loose(name))
                counts = _loose(name) in with_errors and self._is_whole(p)
                if owner and (column.statistic != "n" or counts):
                    texts[p] = split_unit(owner)[0] + f" ({unit})" * bool(unit)
                else:
                    column.statistic, texts[p] = "", self.anchor.cells[p]
        layers, first = [layer for layer in self.headers if self.texts(layer)], next(iter(self.kept), None)
        self._nameless = {
            p
            for p, column in self.kept.items()
            if column.statistic and not all(layer.texts.get(p) for layer in layers)
            if p != first or column.statistic in SPREADS
        }

    def _keep_values_of_long_table(self) -> None:
        """Beside a column "value" or "rep1", others hold no values."""
        schema, cells, named = self.schema, self.anchor.cells, self.texts(self.anchor)
        bare = [p for p in self.anchor.texts if p not in named and cells[p] and self.kept[p].holds_values]
        if "time" in self.by_row and bare and named and count_from_one(named.values()):
            self.assign(self.anchor, "replicate")
            named = {}
        known = any(map(schema.knows, named.values())) or numbered(named.values(), schema)
        self.is_long = bool(bare) and self.rows_are_samples and (schema.key in self.by_row or not known)
        if self.is_long:
            values = [p for p in bare if self.kept[p].statistic == "value"]
            exact = [p for p in values if _loose(cells[p]) == "value"]
            self.drop([*named, *(p for p in values if exact and p not in exact)])


def _loose(name: str) -> str:
    return simplify(split_unit(name)[0])
