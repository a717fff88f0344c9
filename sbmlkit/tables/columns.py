"""What each column of values holds, from its header's rows, its block's labels and a sample sheet."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from sbmlkit.errors import Faults, InputError, first_few, require
from sbmlkit.tables.account import Account
from sbmlkit.tables.blocks import Block, is_caption
from sbmlkit.tables.cells import is_number
from sbmlkit.tables.grids import simplify, split_unit
from sbmlkit.tables.headers import (
    count_from_one,
    name_within,
    names_a_control,
    numbered,
    scale_in,
    split_header,
)
from sbmlkit.tables.pairing import SPREADS, Column, paired
from sbmlkit.tables.roles import Roles
from sbmlkit.tables.samples import (
    FRACTION,
    SERUM,
    WELL,
    NeedsSheet,
    SampleSheet,
    Says,
    describe_names,
    read_time,
    short_name,
    time_of,
    time_text,
)
from sbmlkit.tables.schema import ASIDE, Schema
from sbmlkit.tables.times import BASELINE, stated_unit
from sbmlkit.tables.units import is_unit

# Numbers that stand beside the samples of an omics table.
_ANNOTATION = re.compile(
    r"(?i).*(?<![a-z])(?:length|start|end|chr|m/?z|mass|rt|score|position|charge|[pq].?val(?:ue)?|padj|fdr|pep|"
    r"ids?|entrez|qc|blank|pool(?:ed)?|total)(?![a-z]).*"
)
_ALIKE = 2.0  # replicates differ by less than this factor in their typical size, unlike a mean and its SD


@dataclass(eq=False)
class _Layer:
    """A row of the header, or a label of the block. `texts` are what is left to explain, by position."""

    cells: dict[int, str]
    caption: str = ""
    is_label: bool = False
    texts: dict[int, str] = field(default_factory=dict)


class ColumnReader:
    """`read` gives the columns of values. `unmatched` then lists the names that mean nothing to the model."""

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
        self._block, self._schema, self._sheet, self._account = block, schema, sheet, account
        self._name, self._alone, self._by_row = block.table.name, alone, set(roles.values())
        self.unmatched: list[str] = []
        self._is_long = False
        self._nameless: set[int] = set()
        if "sample" in self._by_row:
            stated = {role for says in sheet.samples.values() for role in says} if sheet else None
            self._by_row |= {"time", "subject", "fraction"} if stated is None else stated
        positions = [p for p in range(len(titles)) if p not in roles and not block.is_empty(p)]
        if positions[:1] == [0] and not any(row[0] for row in block.header):  # R's and pandas' row numbers
            del positions[0]
        self._layers = [self._layer(row, positions, roles, titles) for row in block.header]
        self._anchor = self._layers[block.anchor]
        self._extend(positions)
        self._columns = {
            p: Column(p, " ".join(filter(None, (layer.cells[p] for layer in self._layers))))
            for p in positions
        }
        labels = [_Layer(dict.fromkeys(positions, text), caption, True) for caption, text in block.labels]
        self._layers = labels + self._layers
        self._corner_scale = next(filter(None, (scale_in(row[block.lead]) for row in block.header)), "")

    def read(self) -> list[Column]:
        self._split_headers()
        self._keep_values_of_long_table()
        if self._sheet is not None and "sample" not in self._by_row:
            self._apply_sheet(self._sheet)
        self._find_times() if self._schema.timed else self._find_fractions()
        if self._schema.key not in self._by_row:
            self._find_names()
        self._find_conditions()
        columns = paired(self._block, list(self._columns.values()), self._schema, self._account)
        for role in {"time"} - self._by_row if self._schema.timed else {"subject", "fraction"} - self._by_row:
            if lacking := [column.title for column in columns if role not in column.says]:
                raise self._ask(f"there is no {role} for {first_few(lacking)}.")
        return self._with_shared_baseline(columns)

    def _layer(self, row: tuple[str, ...], positions: list[int], roles: Roles, titles: list[str]) -> _Layer:
        captions = (row[p] for p in sorted(roles) if row[p] != titles[p] and is_caption(row[p], self._schema))
        return _Layer({p: row[p] for p in positions}, next(captions, ""))

    def _extend(self, positions: list[int]) -> None:
        """Let a header that was merged over several columns hold for each."""
        given = [dict(layer.cells) for layer in self._layers]
        nameless = [p for p in positions if not any(cells[p] for cells in given)]
        for depth, layer in enumerate(self._layers):
            for p in positions:
                starts_group = any(cells[p] for cells in given[:depth])
                below = depth < len(given) - 1 or layer.caption or p in nameless
                if not layer.cells[p] and below and not starts_group:
                    layer.cells[p] = layer.cells.get(p - 1, "")
        if nameless := [p for p in nameless if self._block.is_numeric(p)]:
            self._require_subcolumns(positions, nameless)
        for p in positions:
            if not any(cells[p] for cells in given) and p not in nameless:
                self._account.skip("columns", [f"number {p + 1}"])
        positions[:] = [p for p in positions if p in nameless or any(cells[p] for cells in given)]

    def _require_subcolumns(self, positions: list[int], nameless: list[int]) -> None:
        """Prism heads only the first of each set of replicates, but does the same with a mean, SD and n."""
        groups: list[list[int]] = []
        for p in filter(self._block.is_numeric, positions):
            groups[-1].append(p) if p in nameless and groups and groups[-1][-1] == p - 1 else groups.append(
                [p]
            )
        groups = [group for group in groups if len(group) > 1 or self._block.words(group[0])]
        regular = len(set(map(len, groups))) == 1 and len(nameless) > 1 and groups[0][0] not in nameless
        before = next(filter(None, reversed(self._block.table.columns[: nameless[0]])), "")
        require(
            regular and all(map(self._are_alike, groups)),
            f"{self._name}: the column after {before!r} has values but no header, so it may hold a "
            f"replicate or an error. Name it: replicates repeat their name, and errors are headed SD, SEM "
            f"or N.",
        )
        self._account.note("Columns without a header were read as replicates of the one before.")

    def _are_alike(self, positions: list[int]) -> bool:
        scratch = replace(self._block.table, faults=Faults())
        values = np.abs([scratch.numbers(p, optional=True) for p in positions])
        sizes = np.nansum(values, axis=1) / np.maximum(np.isfinite(values).sum(axis=1), 1)
        return all(sizes[0] / _ALIKE <= size <= sizes[0] * _ALIKE or not size for size in sizes)

    def _split_headers(self) -> None:
        schema = self._schema
        for layer in self._layers:
            role = schema.role(layer.caption)
            role = (
                f"={layer.caption}"
                if role not in ("subject", "time") and schema.sets(layer.caption, True)
                else role
            )
            if role == "ignore":
                self._account.skip("rows", [layer.caption])
                continue
            for p, column in self._columns.items():
                header = split_header(cell := layer.cells[p], schema)
                if role and role != "sample" and not (header.statistic and not header.text):
                    self._say(column, role, cell, layer.caption)
                    continue
                if layer.is_label and self._alone:
                    layer.texts[p] = cell
                    continue
                layer.texts[p] = header.text
                column.statistic = header.statistic or column.statistic
                column.says |= {
                    part: text
                    for part in ("replicate", "subject", "unit", "scale")
                    if (text := getattr(header, part))
                }
        for column in self._columns.values():
            column.says |= {"scale": self._corner_scale} if self._corner_scale else {}
        self._restore_names()
        headers = [layer for layer in self._layers if not layer.is_label and self._texts(layer)]
        first = next(iter(self._columns), None)
        self._nameless = {
            p
            for p, column in self._columns.items()
            if column.statistic and not all(layer.texts.get(p) for layer in headers)
            if p != first or column.statistic in SPREADS
        }

    def _say(self, column: Column, role: str, cell: str, caption: str) -> None:
        table = self._block.table
        if role == "time" and cell:
            time = read_time(table, cell, stated_unit(caption))
            if isinstance(time, str):
                require(
                    not self._block.is_numeric(column.position),
                    f"{self._name}: the time {cell!r} in the header {time}",
                )
            else:
                column.says[role] = time_text(time)
        elif cell:
            column.says[role] = table.with_decimal_point(cell) if role[0] == "=" or role == "limit" else cell

    def _restore_names(self) -> None:
        """STAT_n counts nothing if STAT has no errors, and n may be a species."""
        texts, columns, schema = self._anchor.texts, self._columns, self._schema
        erring = {p: split_unit(text)[0] for p, text in texts.items() if columns[p].statistic in SPREADS}
        for p, cell in self._anchor.cells.items():
            if cell in ("n", "N") and p in texts and not schema.given(cell):
                species = (
                    schema.key not in self._by_row and schema.knows(cell) and not schema.sets(cell, True)
                )
                has_errors = cell in erring.values() or erring.get(p + 1) == ""
                like_count = self._is_whole(p) and (cell == "n" or len(self._block.words(p)) == 1)
                counts = not species or (p - 1 in erring and like_count and not has_errors)
                columns[p].statistic, texts[p] = ("n", "") if counts else ("", cell)
        names = {p: split_unit(text)[0] for p, text in texts.items()}
        owners = {name for p, name in names.items() if columns[p].statistic in ("", "value", "mean")}
        with_errors = set(erring.values())
        for p, name in names.items():
            statistic = columns[p].statistic
            no_count = statistic == "n" and not (name in with_errors and self._is_whole(p))
            if name and statistic not in ("", "value", "mean") and (name not in owners or no_count):
                columns[p].statistic, texts[p] = "", self._anchor.cells[p]

    def _is_whole(self, position: int) -> bool:
        return all(re.fullmatch(r"\d+([.,]0+)?", word) for word in self._block.words(position))

    def _drop(self, positions: Iterable[int]) -> None:
        """Leave out columns, and the errors that follow them without a name of their own."""
        for p in list(positions):
            if column := self._columns.pop(p, None):
                self._account.skip("columns", [column.title])
                while p + 1 in self._columns and self._follows(p + 1) and not self._is_long:
                    p += 1
                    del self._columns[p]

    def _follows(self, position: int) -> bool:
        """Is this a statistic that has no name, and so belongs to the column before it?"""
        return position in self._nameless

    def _keep_values_of_long_table(self) -> None:
        """Beside a column "value" or "rep1", others hold no values."""
        texts, schema = self._anchor.texts, self._schema
        bare = [
            p
            for p, c in self._columns.items()
            if texts.get(p) == "" and self._anchor.cells[p] and c.statistic in ("", "value", "mean")
        ]
        named = [p for p in self._columns if texts.get(p)]
        if "time" in self._by_row and bare and named and count_from_one([texts[p] for p in named]):
            self._assign(self._anchor, "replicate")
            named = []
        known = any(schema.knows(texts[p]) for p in named) or numbered([texts[p] for p in named], schema)
        placed = not {"time", "sample", "fraction"}.isdisjoint(self._by_row)
        self._is_long = bool(bare) and placed and (schema.key in self._by_row or not known)
        if self._is_long:
            self._drop(named)
            cells = {p: self._anchor.cells[p] for p in bare if self._columns[p].statistic == "value"}
            if len(set(cells.values())) > 1 and (
                exact := [c for c in cells.values() if simplify(split_unit(c)[0]) == "value"]
            ):
                self._drop(p for p, cell in cells.items() if cell not in exact)

    def _texts(self, layer: _Layer) -> dict[int, str]:
        return {p: text for p in self._columns if (text := layer.texts.get(p))}

    def _pending(self, role: str) -> list[int]:
        """The columns of which nothing has said this yet."""
        if role in self._by_row:
            return []
        return [p for p, column in self._columns.items() if role not in column.says and not self._follows(p)]

    def _ask(self, why: str) -> NeedsSheet | InputError:
        if self._sheet is not None:
            return InputError(f"{self._name}: {why} Complete {self._sheet.name}.")
        names = [
            short_name(column.title)
            for p, column in self._columns.items()
            if self._block.is_numeric(p)
            and column.statistic in ("", "value", "mean")
            and not ASIDE.fullmatch(simplify(column.title))
        ]
        described = {} if "time" in self._by_row else describe_names(names, self._schema)[0]
        return NeedsSheet(f"{self._name}: {why}", {name: described.get(name, {}) for name in names})

    def _apply_sheet(self, sheet: SampleSheet) -> None:
        schema, left = self._schema, []
        headers = [layer for layer in self._layers if not layer.is_label]
        for p, column in self._columns.items():
            options = [
                (column.title, headers),
                *((name, [layer]) for layer in headers for name in (layer.cells[p], layer.texts.get(p, ""))),
            ]
            name, layers = next(((n, ls) for n, ls in options if n and sheet.knows(n)), ("", []))
            if not name:
                keeps = self._follows(p) or (
                    "time" in self._by_row and any(schema.knows(layer.texts.get(p, "")) for layer in headers)
                )
                left += [p] * (not keeps)
                continue
            if not (says := sheet.says(name)):
                left.append(p)
                continue
            require(
                "time" not in says or "time" not in self._by_row,
                f"{sheet.name} gives times, and so does {self._name}. Remove them from the sample sheet.",
            )
            column.says |= says
            for layer in layers:
                text = layer.texts.get(p, "")
                own = text if schema.knows(text) else name_within(text, schema)[0]
                layer.texts[p] = own if schema.key not in {*says, *self._by_row} else ""
                if is_unit(unit := split_unit(text)[1]):
                    column.says["unit"] = unit
            column.described = True
        self._drop(left)

    def _find_times(self) -> None:
        if not (pending := self._pending("time")):
            return
        if any("time" in column.says for column in self._columns.values()):
            if lacking := [
                self._columns[p].title for p in pending if self._block.is_numeric(p) and self._block.words(p)
            ]:
                raise self._ask(f"there is no time for {first_few(lacking)}.")
            self._drop(pending)
            return
        described, settled, layer = self._best_description()
        texts = self._texts(layer)
        if any(
            not time_of(says["time"]).number and not BASELINE.fullmatch(name)
            for name, says in described.items()
        ):
            described = {name: says for name, says in described.items() if not BASELINE.fullmatch(name)}
        timed = [p for p in pending if texts.get(p) in described]
        if not timed:
            header = first_few(filter(None, self._block.table.columns))
            why = (
                "there is neither a column 'time' nor a time in each column's name (as in 15 min, or "
                f"Ins_30s_rep2); the header has: {header}."
            )
            raise (
                self._ask(why)
                if sum(map(self._block.is_numeric, pending)) > 1
                else InputError(f"{self._name}: {why}")
            )
        are_samples = any(len(says) > 1 for says in described.values())
        unread = [
            column.title
            for p in pending
            if p not in timed and self._block.is_numeric(p) and self._block.words(p)
            for column in [self._columns[p]]
            if timed[0] < p < timed[-1]
            or (
                (are_samples or column.says.get("replicate") or names_a_control(column.title))
                and not _ANNOTATION.fullmatch(column.title)
            )
        ]
        if unread or not settled:
            raise self._ask(
                f"no time can be read from the headers {first_few(unread)}."
                if unread
                else f"names such as {texts[timed[-1]]!r} do not say which samples are replicates."
            )
        _refuse_renamed_repeats(self._name, [texts[p] for p in timed])
        self._describe(layer, described, pending)

    def _best_description(self) -> tuple[dict[str, Says], bool, _Layer]:
        """Of the header's rows, the one whose names say most. Replicates' numbers would pass for times."""
        options = []
        for layer in self._layers:
            if layer.is_label and self._alone:
                continue
            texts = self._texts(layer)
            described, settled = describe_names(list(dict.fromkeys(texts.values())), self._schema)
            count = sum(text in described for text in texts.values())
            options.append(
                (
                    (count, not count_from_one(texts.values()), layer is self._anchor),
                    described,
                    settled,
                    layer,
                )
            )
        return max(options, key=lambda option: option[0])[1:]

    def _describe(self, layer: _Layer, described: dict[str, Says], pending: list[int]) -> None:
        for p, text in self._texts(layer).items():
            if text in described:
                column = self._columns[p]
                column.says, column.described, layer.texts[p] = described[text] | column.says, True, ""
        self._drop(
            p
            for p in self._columns
            if not self._columns[p].described and (p in pending or layer.texts.get(p))
        )

    def _find_fractions(self) -> None:
        """For lipids, a sample is a fraction of a subject."""
        self._drop(
            p
            for p in self._columns
            if not self._block.words(p) or not self._block.is_numeric(p)
            if not self._is_fraction(self._anchor.texts.get(p, ""))
            and not self._is_long
            and not self._columns[p].described
            and not describe_names([self._columns[p].title], self._schema)[0]
        )
        if (pending := self._pending("fraction")) and self._pending("subject"):
            described, _, layer = self._best_description()
            texts = self._texts(layer)
            unread = [
                texts[p]
                for p in pending
                if p in texts and texts[p] not in described and not _ANNOTATION.fullmatch(texts[p])
            ]
            if described and unread:
                raise self._ask(f"no subject and fraction can be read from the headers {first_few(unread)}.")
            if described:
                self._describe(layer, described, pending)
        layers = [
            layer for layer in self._layers if self._texts(layer) and not (layer.is_label and self._alone)
        ]
        layers.sort(key=lambda layer: layer is not self._anchor)
        if self._schema.key not in self._by_row and self._anchor in layers:
            layers.remove(self._anchor)
        for role in ("fraction", "subject"):
            if self._pending(role):
                fitting = [
                    layer
                    for layer in layers
                    if any(map(self._is_fraction, self._texts(layer).values())) == (role == "fraction")
                ]
                layer = next(iter(fitting or (layers if "subject" in self._by_row else ())), None)
                if layer is None:
                    raise self._ask(f"the names of the samples do not give their {role} (as P01_VLDL would).")
                layers.remove(layer)
                self._assign(layer, role)
                self._drop(self._pending(role))
        if wanted := {fraction.casefold() for fraction in self._schema.fractions or ()}:
            fractions = {p: c.says["fraction"] for p, c in self._columns.items() if "fraction" in c.says}
            self._drop(
                p
                for p, name in fractions.items()
                if name.casefold() not in wanted and not SERUM.fullmatch(split_unit(name)[0])
            )

    def _is_fraction(self, text: str) -> bool:
        return bool(FRACTION.fullmatch(split_unit(text)[0])) or text in (self._schema.fractions or ())

    def _assign(self, layer: _Layer, role: str) -> None:
        for p, text in self._texts(layer).items():
            if role not in self._columns[p].says:
                self._columns[p].says[role], layer.texts[p] = text, ""

    def _find_names(self) -> None:
        schema, key = self._schema, self._schema.key
        headers = [layer for layer in self._layers if not layer.is_label and self._texts(layer)]
        labels = [layer for layer in self._layers if layer.is_label and self._texts(layer)]
        if schema.recognises is None:
            self._drop(p for p in self._columns if not self._block.is_numeric(p) and not self._is_long)
            layers = [self._anchor] * (self._anchor in headers) + headers[::-1] + labels * (not self._alone)
            layers += labels * (not schema.unnamed)
        else:
            for layer in headers:
                self._split_names(layer)
            layers = sorted(
                [*headers[::-1], *labels],
                key=lambda layer: -sum(map(schema.knows, self._texts(layer).values())),
            )
            if labels and any(WELL.fullmatch(column.title) for column in self._columns.values()):
                require(
                    self._alone or any(key not in column.says for column in self._columns.values()),
                    f"{self._name} has several reads of the plate, so the sample sheet cannot say what a "
                    f"well measures. Empty its column 'observable', and name each read with --match "
                    f"READ=FORMULA.",
                )
                layers = labels[-1:] if self._sheet is not None else layers
            elif not (layers and any(map(schema.knows, self._texts(layers[0]).values()))):
                layers = headers[::-1] + labels * (not self._alone)
        if layers and self._pending(key):
            self._assign(layers[0], key)
        for p, column in self._columns.items():
            if key not in column.says and (self._is_long or not self._follows(p)):
                if column.described and schema.recognises is not None:
                    raise self._ask(f"nothing says what {column.title!r} measures; that is its 'observable'.")
                require(
                    bool(schema.unnamed),
                    f"{self._name} has no column {key!r}; its header has: "
                    f"{first_few(filter(None, self._block.table.columns))}.",
                )
                column.says[key] = schema.unnamed
        if schema.recognises is not None:
            self._drop_unmatched()

    def _split_names(self, layer: _Layer) -> None:
        """Names such as "A 2" have a replicate in them, and "A control" beside "A treated" a condition."""
        schema, texts = self._schema, self._texts(layer)
        names = list(dict.fromkeys(texts.values()))
        parts: dict[str, tuple[str, str, str]] = {}
        for stem, group in numbered(names, schema).items():
            if not count_from_one(group.values()):
                raise self._ask(
                    f"the columns {first_few(map(repr, group))} are not numbered 1 to {len(group)}, so they "
                    f"may be replicates, doses or times."
                )
            parts |= {name: (stem, "replicate", number) for name, number in group.items()}
        within = {
            name: name_within(name, schema)
            for name in names
            if name not in parts and (split_unit(name)[1] or not schema.knows(name))
        }
        within = {
            name: pair
            for name, pair in within.items()
            if pair[0]
            and name not in schema.verbatim
            and not (schema.knows(name) and not schema.knows(pair[0]))
        }
        controlled = {stem for stem, rest in within.values() if names_a_control(rest)}
        for name, (stem, rest) in within.items():
            if stem in controlled:
                parts[name] = stem, "label", rest
        for p, text in texts.items():
            if text in parts:
                layer.texts[p], role, value = parts[text]
                if role == "label" and (counted := re.fullmatch(r"(.+?)[\s_.-]+(\d)", value)):
                    numbers = [
                        r[-1] for s, r in within.values() if s == layer.texts[p] and r[:-1] == value[:-1]
                    ]
                    if len(numbers) > 1 and count_from_one(numbers):
                        value, self._columns[p].says["replicate"] = counted.groups()
                self._columns[p].says[role] = value

    def _drop_unmatched(self) -> None:
        schema, key = self._schema, self._schema.key
        unknown = {
            p: c.says[key]
            for p, c in self._columns.items()
            if key in c.says and not schema.knows(c.says[key])
        }
        names = [name for name in unknown.values() if not ASIDE.fullmatch(simplify(name))]
        nothing = len(unknown) == sum(key in column.says for column in self._columns.values())
        if (
            nothing
            and self._sheet is None
            and len(names) > 1
            and (all(map(WELL.fullmatch, names)) or any(map(names_a_control, names)))
        ):
            raise self._ask(
                f"the columns {first_few(dict.fromkeys(names))} name samples, and not what was measured in "
                f"them."
            )
        self.unmatched += [name for p, name in unknown.items() if name in names and self._block.is_numeric(p)]
        self._drop(unknown)

    def _find_conditions(self) -> None:
        """What is left of the headers tells conditions apart, or numbers replicates."""
        schema = self._schema
        if (
            schema.key in self._by_row
            and not self._is_long
            and not {"time", "sample", "fraction"}.isdisjoint(self._by_row)
        ):
            self._drop(
                p
                for p, c in self._columns.items()
                if not self._block.is_numeric(p) or ASIDE.fullmatch(simplify(c.title))
            )
            texts = set(self._texts(self._anchor).values())
            if len(texts) == 1:  # the only column of numbers, whatever it is called
                for p, text in self._texts(self._anchor).items():
                    self._columns[p].says |= {"unit": unit} if (unit := split_unit(text)[1]) else {}
                    self._anchor.texts[p] = ""
            elif texts and not count_from_one(texts) and not any(map(names_a_control, texts)):
                raise self._ask(
                    f"there is no column 'value', 'mean' or 'rep1', and {first_few(sorted(texts))} may be "
                    "conditions, replicates or other quantities."
                )
        for layer in self._layers:
            texts = self._texts(layer)
            distinct = set(texts.values())
            names = {_plain(column.says.get(schema.key, "")) for column in self._columns.values()}
            lacking = [c for p, c in self._columns.items() if p not in texts and not layer.cells[p]]
            twins = {self._columns[p].says.get(schema.key) for p in texts} & {
                c.says.get(schema.key) for c in lacking
            }
            if len(distinct) == 1 and (self._alone or _plain(*distinct) in names) and not twins:
                self._account.skip("headings", map(repr, distinct))
            elif distinct and all(map(is_number, distinct)) and not layer.is_label:
                if not count_from_one(distinct):
                    raise self._ask(
                        f"the numbers {first_few(sorted(distinct))} in the header are not 1 to "
                        f"{len(distinct)}, so they may be replicates, doses or animals. Start their row "
                        f"with what they are, such as 'mouse'. Or:"
                    )
                self._assign(layer, "replicate")
            elif distinct:
                require(
                    not lacking,
                    f"{self._name}: the columns {first_few(c.title for c in lacking)} stand under none of "
                    f"the headings {first_few(sorted(distinct))}. Put a heading over the first column of "
                    f"each group.",
                )
                for p, text in texts.items():
                    says = self._columns[p].says
                    if is_unit(unit := split_unit(text)[1]):
                        text, says["unit"] = split_unit(text)[0], unit
                    says["label"] = ", ".join(filter(None, (says.get("label"), text)))

    def _with_shared_baseline(self, columns: list[Column]) -> list[Column]:
        """Samples such as Basal_0s are the start of each condition that has none of its own."""
        times = defaultdict(set)
        for column in columns:
            if column.described and "time" in column.says:
                times[column.says.get("condition", "")].add(time_of(column.says["time"]).number)
        starts = [name for name, own in times.items() if max(own) <= 0]
        late = [name for name, own in times.items() if min(own) > 0]
        if len(starts) != 1 or not late:
            return columns
        self._account.note(f"The samples {starts[0] or 'at time 0'} are the start of {first_few(late)}.")
        shared = [column for column in columns if column.says.get("condition", "") == starts[0]]
        copies = [
            replace(column, says=column.says | {"condition": name}) for name in late for column in shared
        ]
        return copies + [column for column in columns if column not in shared]


def _plain(name: str) -> str:
    return simplify(split_unit(name)[0])


def _refuse_renamed_repeats(name: str, headers: list[str]) -> None:
    """R and pandas rename the replicates 15, 15, 15 as 15, 15.1, 15.2."""
    whole = [header for header in headers if header.isdigit()]
    require(
        len(whole) < 2 or not all(f"{header}.1" in headers for header in whole) or f"{whole[0]}.9" in headers,
        f"{name}: headers such as {whole[-1] if whole else ''}.1 may be times, or replicates that R or "
        f"pandas renamed. Write a replicate as 15_2, or a time with its unit.",
    )
