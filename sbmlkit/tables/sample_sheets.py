"""Sample sheets, which say what each sample is, and drafts of them for the user to complete."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, count, zip_longest
from os import PathLike
from pathlib import Path

import pandas as pd

from sbmlkit.errors import InputError, did_you_mean, first_few, require
from sbmlkit.tables.account import Account
from sbmlkit.tables.cells import is_marked
from sbmlkit.tables.grids import (
    Known,
    Sheet,
    TableSource,
    find_header,
    match_header,
    open_sheets,
    plain_spelling,
    simplify,
    split_sheet,
)
from sbmlkit.tables.plates import WELL, find_grids, wells_in
from sbmlkit.tables.samples import Says, read_time, short_name
from sbmlkit.tables.schema import CONDITIONS, Schema, may_be_pooled
from sbmlkit.tables.table import Table, known_columns, table_among
from sbmlkit.tables.times import stated_unit, time_of, time_text
from sbmlkit.tables.tsv import to_tsv

_QUANTITY = re.compile(
    r"(?i)^(?:(?:reporter )?intensity(?: corrected)?|ratio h/l normalized) |___\d$|\.PTM\.Quantity$"
)
_BLANK = re.compile(r"(?i)blank|blk|empty")
_DOSE = re.compile(r"(?i)dose|(?<![a-z])conc|dilution|ratio|moi")
_ACCESSION = re.compile(r"[SED]RX\d+")  # what the Sequence Read Archive calls an experiment is one sample


class NeedsSheet(Exception):
    """The names of the samples do not say what they are. `with_draft` makes an `InputError` of it."""

    def __init__(self, why: str, samples: Mapping[str, Says]) -> None:
        self.why, self.samples = why, samples


@dataclass(frozen=True)
class SampleSheet:
    name: str
    samples: dict[str, Says]
    spellings: dict[str, str]
    found: set[str] = field(default_factory=set)

    @property
    def roles(self) -> set[str]:
        return {role for says in self.samples.values() for role in says}

    def knows(self, sample: str) -> bool:
        return sample in self.samples or _loose(sample) in self.spellings

    def says(self, sample: str) -> Says:
        sample = sample if sample in self.samples else self.spellings[_loose(sample)]
        self.found.add(sample)
        return self.samples[sample]

    def require_all_found(self, table: str, names: Collection[str]) -> None:
        absent = [sample for sample, says in self.samples.items() if says and sample not in self.found]
        if absent:
            raise InputError(
                f"{self.name} lists samples that {table} lacks: {first_few(absent)}."
                f"{did_you_mean(absent[0], names)} Correct or remove them."
            )


def read_sample_sheet(
    source: TableSource, names: Collection[str], schema: Schema, account: Account
) -> SampleSheet:
    """`names` are the texts of the data that may name samples."""
    roles = ["time", "condition", "replicate", "subject", "observable"]
    roles = [
        *(roles if schema.timed else ["subject", "fraction", "condition", "replicate"]),
        *CONDITIONS,
        *schema.labels,
    ]
    aliases = {
        r: [word for word, role in schema.known.items() if role == r] for r in (*roles, "sample", "exclude")
    }
    aliases["sample"] += ["column", "run", "file", "file name"]
    known = known_columns(aliases, aliases)
    name, sheets = open_sheets(source, known, "the sample sheet")
    sheets = _from_plate_maps(sheets, known, schema) or [_upright(sheet, known) for sheet in sheets]
    table = _with_wells(table_among(name, sheets, known, row_names="sample"), names)
    used = {
        column: f"={title}" if setting else schema.key if column == "observable" else column
        for column, title in zip(table.columns, table.titles, strict=True)
        if (setting := column not in ("sample", "time", "subject") and schema.sets(title, False))
        or (column in roles and not all(map(_ACCESSION.fullmatch, table.text(column, optional=True))))
    }
    key = _sample_column(table, used, names)
    samples = _samples(table, key, used)
    require(
        any(samples.values()),
        f"{name} says nothing about its samples. Fill in {first_few(used or roles[:3])}.",
    )
    others = [p for p, column in enumerate(table.columns) if p != key and column not in (*used, "exclude")]
    if schema.timed:
        _refuse_hidden_groups(table, others, [samples[sample] for sample in table.text(key)], schema)
    account.note(f"The samples are described by {Path(name).name}.")
    account.skip("columns of the sample sheet", (table.titles[p] for p in others))
    return SampleSheet(name, samples, _spellings(samples))


def _from_plate_maps(sheets: list[Sheet], known: Known, schema: Schema) -> list[Sheet]:
    """Maps in the shape of the plate, as a row for each well.

    A map's corner, or else the line above it or its sheet, says what it holds: by default the condition.
    """

    def is_heading(text: str) -> bool:
        return match_header(text, known) not in (None, "sample") or schema.sets(text, False)

    maps = [(sheet, grid) for sheet in sheets if not sheet.hidden for grid in find_grids(sheet.rows)]
    if not maps or any(find_header(sheet.rows, known)[1] > 1 for sheet in sheets if not sheet.hidden):
        return []
    titles = []
    for sheet, grid in maps:
        above = [cell for _, cells in sheet.rows[: grid.first][-1:] for cell in cells if cell]
        stated = list(filter(None, [grid.corner.strip("<>"), *above * (len(above) == 1), sheet.title]))
        title = next(filter(is_heading, stated), "")
        is_own = len(maps) > 1 and stated and match_header(stated[0], known) is None
        titles.append(title or (stated[0] if is_own else "condition"))
    wells = {well: line for _, grid in reversed(maps) for well, line in grid.lines.items()}
    rows = [(line, (well, *(grid.cells.get(well, "") for _, grid in maps))) for well, line in wells.items()]
    return [Sheet([(0, ("sample", *titles)), *rows])]


def _upright(sheet: Sheet, known: Known) -> Sheet:
    """A sheet may have a column for each sample, like the data."""
    down = [match_header(cells[0], known) for _, cells in sheet.rows]
    if len(down) < 2 or not all(down[1:]) or any(match_header(cell, known) for cell in sheet.rows[0][1][1:]):
        return sheet
    columns = zip_longest(*(cells for _, cells in sheet.rows), fillvalue="")
    return Sheet([(sheet.rows[0][0], column) for column in columns if any(column)], sheet.title, sheet.hidden)


def _with_wells(table: Table, names: Collection[str]) -> Table:
    """A sheet may give a well's row and column apart, or several wells in one cell, as A1-A3."""
    cells, titles = table.cells, list(table.titles)
    heads = [simplify(title).removeprefix("well") for title in titles]
    if "row" in heads and (column := next((h for h in ("column", "col") if h in heads), "")):
        parts = [heads.index("row"), heads.index(column)]
        wells = cells.iloc[:, parts[0]] + cells.iloc[:, parts[1]]
        if all(map(WELL.fullmatch, wells)):
            others = [p for p in range(len(titles)) if p not in parts]
            cells = pd.concat([wells.rename("sample"), cells.iloc[:, others]], axis=1)
            titles = ["sample", *(titles[p] for p in others)]
    elif table.columns.count("sample") == 1:
        listed = [[cell] if cell in names else wells_in(cell) or [cell] for cell in cells["sample"]]
        cells = cells.take([row for row, wells in enumerate(listed) for _ in wells])
        cells = cells.assign(sample=pd.Series(list(chain(*listed)), cells.index, object))
    return replace(table, cells=cells, titles=titles)


def _sample_column(table: Table, used: Collection[str], names: Collection[str]) -> int:
    """Sheets often have several names for each sample, or a first column without a header."""
    loose = set(map(_loose, names))

    def rank(position: int) -> tuple[bool, bool, int]:
        found = len(loose & _spellings(set(table.cells.iloc[:, position]) - {""}).keys())
        return found > 0, table.columns[position] == "sample", found

    candidates = [p for p, column in enumerate(table.columns) if column not in used]
    if not any(any(rank(position)) for position in candidates):
        table.require("sample")
    return max(candidates, key=rank)


def _samples(table: Table, key: int, used: Mapping[str, str]) -> dict[str, Says]:
    """Of a blank or an excluded sample, nothing is said."""
    cells = {role: table.text(column, optional=True) for column, role in used.items()}
    unit, excluded = stated_unit(table.spellings.get("time", "")), table.text("exclude", optional=True)
    samples: dict[str, Says] = {}
    for row, (line, sample) in enumerate(zip(table.lines, table.text(key), strict=True)):
        says = {role: texts[row] for role, texts in cells.items() if texts[row] not in ("", "NA", "nan")}
        if is_marked(excluded[row]) or any(map(_BLANK.fullmatch, says.values())):
            says = {}
        says |= {role: table.with_decimal_point(text) for role, text in says.items() if role[0] == "="}
        if isinstance(time := read_time(table, says.get("time", "0"), unit), str):
            table.fault(line, f"time {says['time']!r} {time}")
        elif "time" in says:
            says["time"] = time_text(time)
        if samples.setdefault(sample, says) != says:
            table.fault(line, f"the sample {sample!r} is there twice. Keep one row.")
    table.faults.raise_any()
    return samples


def _refuse_hidden_groups(table: Table, unused: list[int], samples: list[Says], schema: Schema) -> None:
    """A column that differs for nearly every sample names it, unless it is a dose."""
    described = [bool(says) for says in samples]
    points = [
        str({role: text for role, text in says.items() if role not in ("replicate", "subject")})
        for says in samples
        if says
    ]
    for position in unused:
        title, levels = table.titles[position], pd.Series(table.text(position, optional=True)[described])
        groups = 2 * levels.nunique() <= len(levels) or _DOSE.search(title)
        if groups and not may_be_pooled(title) and levels.groupby(points).nunique().max() > 1:
            raise InputError(
                f"{table.name}: samples that differ in {title!r} would be pooled as replicates. Head that "
                f"column 'condition' or 'replicate', or remove it.{schema.how_to_set(title)}"
            )


def _spellings(samples: Collection[str]) -> dict[str, str]:
    """Other ways in which the data may spell each sample, where they fit no other. R makes X1.a of 1-a."""
    spellings = defaultdict(set)
    for sample in samples:
        for spelling in (sample, re.sub(r"^(?=\d)", "X", re.sub(r"[^\w.]", ".", sample))):
            spellings[_loose(spelling)].add(sample)
    return {spelling: own.pop() for spelling, own in spellings.items() if len(own) == 1}


def _loose(sample: str) -> str:
    name = plain_spelling(short_name(_QUANTITY.sub("", sample)))
    return re.sub(r"^([a-p])0(\d)$", r"\1\2", name).removesuffix(".0")


def with_draft(needs: NeedsSheet, source: TableSource, schema: Schema) -> InputError:
    """Write a draft sample sheet in the working folder, under a name that no other file has."""
    roles = ["time", "condition", "replicate"] if schema.timed else ["subject", "fraction"]
    roles += ["observable"] * (schema.recognises is not None)
    rows = [
        {"sample": sample, **{role: says.get(role, "") for role in roles}}
        for sample, says in needs.samples.items()
    ]
    for row in rows:
        if row.get("time"):
            row["time"] = "{:g} {}".format(*time_of(row["time"])).strip()
    fix = f"Describe the samples in a table with the columns {', '.join(['sample', *roles])}"
    if isinstance(source, str | PathLike):
        path = _write_new(split_sheet(source)[0].name.split(".")[0], to_tsv(pd.DataFrame(rows)))
        if path:
            return InputError(f"{needs.why} Complete the draft {path}, and add --sample-sheet {path}.")
    return InputError(f"{needs.why} {fix}, and pass it as --sample-sheet.")


def _write_new(stem: str, text: str) -> Path | None:
    for number in count(1):
        path = Path(f"{stem}-samples{f'-{number}' * (number > 1)}.tsv")
        try:
            with path.open("xb") as stream:
                stream.write(text.encode())
        except FileExistsError:
            if not (
                path.is_file()
                and path.stat().st_size == len(text.encode())
                and path.read_bytes() == text.encode()
            ):
                continue
        except OSError:
            return None
        return path
    return None
