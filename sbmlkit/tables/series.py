"""Any table of measurements as one tidy frame. Every cell that is not empty is used, or named as not used.

`blocks` finds the tables in a file. For each, `roles` picks the columns that describe rows, `rows` reads
them, and `columns` reads the headers of the others. A value is then described by its row and its column.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from sbmlkit.errors import Faults, InputError, first_few, require
from sbmlkit.tables.account import Account, counted
from sbmlkit.tables.blocks import Block, read_blocks
from sbmlkit.tables.columns import ColumnReader
from sbmlkit.tables.grids import MAX_CELLS, TableSource, plain_spelling, split_unit
from sbmlkit.tables.pairing import Column
from sbmlkit.tables.roles import column_roles, with_errors_apart, with_units_in_titles
from sbmlkit.tables.rows import Described, describe_rows, refuse_hidden_groups
from sbmlkit.tables.samples import NeedsSheet, SampleSheet, read_sample_sheet, time_of, with_draft
from sbmlkit.tables.scale import to_linear
from sbmlkit.tables.schema import CONDITIONS, Schema
from sbmlkit.tables.spread import ERRORS, check_errors
from sbmlkit.tables.times import in_one_unit

Instrument = Callable[[Block, Account], Block]

_ROWS_AT_ONCE = 1024  # which stay in the processor's cache while they are turned
_NUMBERS = ("value", *ERRORS, "side", "stated limit", "line", "column")


@dataclass(frozen=True, eq=False)
class Tidy:
    """A table's values, with a row of `points` for each cell; a missing one stays in as NaN.

    `points` has these columns. All of text are categorical, with "" where the table says nothing.

    - The schema's key and labels; condition, subject, replicate, unit and scale; time, or else fraction.
    - `value`, and `sd`, `sem` and `n` if the table has any errors.
    - If the schema allows censored cells, `side` and `limit` as in `Measured`.
    - Each value of the model that the table sets, as "=" and its header.
    - `line`, and a number for each `column` of values.
    """

    points: pd.DataFrame
    source: str
    times: np.ndarray  # the distinct ones, sorted
    time_unit: str
    unmatched: list[str]  # the names that mean nothing to the model
    layout: str
    account: Account
    key: str
    titles: set[str]  # every header, with and without its unit

    @property
    def has_errors(self) -> bool:
        return "sd" in self.points

    @property
    def states_logs(self) -> bool:
        return any(self.points["scale"].cat.categories)

    def linear(self, log2: bool | None = None) -> pd.DataFrame:
        """The points on linear scale. `log2` says what the values are; by default their headers do."""
        points, sentence = to_linear(self.points, self.source, log2)
        if sentence:
            self.account.note(sentence)
        return points

    def reading(self) -> list[str]:
        """How the table was read, in a few sentences."""
        points = self.points
        names, subjects, *groups = (
            [name for name in points[role].cat.categories if name]
            for role in (self.key, "subject", *CONDITIONS)
            if role in points
        )
        given = int(points["value"].count())
        censored = int(np.count_nonzero(points["side"])) if "side" in points else 0
        errors = [error for error in ERRORS if error in points and points[error].count()]
        what = first_few(names) if len(names) < 7 else counted(len(names), self.key)
        parts = [f"{counted(given + censored, 'value')} of {what}"]
        if errors:
            parts[0] += f", with {' and '.join(e if e == 'n' else e.upper() for e in errors)}"
        if "time" in points and len(times := self.times):
            shown = (
                ", ".join(map("{:g}".format, times)) if len(times) < 10 else f"{times[0]:g} to {times[-1]:g}"
            )
            parts.append(f"{counted(len(times), 'time')} ({f'{shown} {self.time_unit}'.strip()})")
        if "fraction" in points:
            parts.append(f"the fractions {first_few(points['fraction'].cat.categories)}")
        parts += [f"the condition{'s' * (len(own) > 1)} {first_few(own)}" for own in groups if own]
        parts += [counted(len(subjects), "subject")] * bool(subjects)
        parts += [f"{censored:,} beyond a limit"] * bool(censored)
        if empty := len(points) - given - censored:
            parts.append(counted(empty, "empty cell"))
        return [
            f"Read {Path(self.source).name}, with {self.layout}: {'; '.join(parts)}.",
            *self.account.sentences(),
        ]


def read_tidy(source: TableSource, schema: Schema, instrument: Instrument | None = None) -> Tidy:
    """Read a table in any layout. `instrument` may first rewrite a block that a known program wrote."""
    account = Account()
    name, blocks = read_blocks(source, schema, account)
    sheet = None if schema.sample_sheet is None else read_sample_sheet(schema.sample_sheet, schema, account)
    parts, unmatched, layouts, faults = [], [], [], Faults()
    firsts: dict[object, int] = {}
    width = 0
    try:
        for block in blocks:
            block = instrument(block, account) if instrument else block
            with faults.gather():
                part, layout = _read_block(block, schema, sheet, account, unmatched, len(blocks) == 1)
                # A block that only continues another has the same columns.
                first = firsts.setdefault((block.labels, *block.header), width)
                width += len(block.table.columns) * (first == width)
                parts.append(part.assign(column=part["column"] + first) if first else part)
                layouts.append(layout)
    except NeedsSheet as needs:
        raise with_draft(needs, source, schema) from None
    faults.raise_any()
    if sheet is not None:
        sheet.require_all_found(name, [title for block in blocks for title in block.table.columns])
    _refuse_blocks_that_repeat(name, parts)
    points = _joined(parts, schema, account)
    numbers, time_unit = np.zeros(0), ""
    if schema.timed:
        stated = points["time"].cat
        times = [time_of(text) for text in stated.categories]
        numbers, time_unit = (
            in_one_unit(times, schema.time_unit, schema.time_zero, name, account)
            if times
            else (np.zeros(0), "")
        )
        points["time"] = numbers[stated.codes]
    if "sd" in points:
        check_errors(points, name, faults)
    faults.raise_any()
    titles = {
        text
        for block in blocks
        for row in block.header
        for cell in row
        for text in (cell, split_unit(cell)[0])
    }
    titles |= set(points[schema.key].cat.categories if schema.roles else ())
    layout = layouts[0] + (f" in {len(blocks)} blocks" if len(blocks) > 1 else "")
    return Tidy(
        points,
        name,
        np.unique(numbers),
        time_unit,
        list(dict.fromkeys(unmatched)),
        layout,
        account,
        schema.key,
        titles,
    )


def read_series(
    source: TableSource,
    key: str,
    *,
    labels: Sequence[str] = (),
    aliases: Mapping[str, Iterable[str]] | None = None,
    name: str = "table",
    time_unit: str = "",
) -> pd.DataFrame:
    """`read_tidy` for a small table on linear scale, as a plain data frame.

    Returns
    -------
    Columns `key`, `labels`, time, line, and either value (a row per replicate) or mean with sd, sem and n.
    `attrs` has the table's name as "source", its "time_unit", and how it was read as "reading".
    """
    tidy = read_tidy(source, Schema(key, labels, aliases or {}, name, time_unit=time_unit))
    points = tidy.linear()
    conditions = points["condition"].cat.categories
    require(
        "condition" in labels or len(conditions) < 2,
        f"{tidy.source} has several conditions: {first_few(conditions)}. Give one.",
    )
    series = points[[key, *labels, "time", "value", *ERRORS * tidy.has_errors, "line"]]
    series = series.astype(dict.fromkeys([key, *labels], str))
    series = series.rename(columns={"value": "mean"}) if tidy.has_errors else series
    series.attrs = {
        "source": tidy.source,
        "time_unit": tidy.time_unit,
        "ignored": list(dict.fromkeys(tidy.account.unused["columns"])),
        "reading": tidy.reading(),
    }
    return series


def _read_block(
    block: Block,
    schema: Schema,
    sheet: SampleSheet | None,
    account: Account,
    unmatched: list[str],
    alone: bool,
) -> tuple[pd.DataFrame, str]:
    """The block's values with what describes each, and its layout in words."""
    block = with_errors_apart(with_units_in_titles(block, schema))
    roles, titles = column_roles(block, schema, sheet)
    account.skip("columns", (titles[p] for p, role in roles.items() if role == "ignore"))
    reader = ColumnReader(block, roles, titles, schema, sheet, account, alone)
    columns = reader.read()
    rows = describe_rows(block, roles, titles, schema, sheet, account)
    unmatched += reader.unmatched + rows.unmatched
    require(
        bool(columns or unmatched),
        f"{block.table.name} has no column of values; its header has: "
        f"{first_few(filter(None, block.table.columns))}.",
    )
    used = {p for column in columns for p in (column.position, *column.errors.values())}
    unused = [p for p in range(len(titles)) if p not in used and roles.get(p, "ignore") == "ignore"]
    refuse_hidden_groups(rows, [p for p in unused if block.words(p)], schema, account)
    require(
        len(rows.table) * len(columns) <= MAX_CELLS,
        f"{block.table.name} has more than the limit of {MAX_CELLS:,} cells.",
    )
    points = _points(rows, columns, schema)
    rows.table.faults.raise_any()
    if "statistic" in points:
        points = _with_rows_of_errors(points, block.table.name)
    if schema.key not in rows.says and len({column.says.get(schema.key) for column in columns}) > 1:
        return points, f"a column for each {schema.key}"
    along = any({"time", "fraction", "subject"} & column.says.keys() for column in columns)
    return (
        points,
        "a column for each sample" if along else f"a row for each {'time' if schema.timed else 'sample'}",
    )


def _points(rows: Described, columns: list[Column], schema: Schema) -> pd.DataFrame:
    table, shape = rows.table, (len(rows.table), len(columns))

    def flat(parts: Sequence[np.ndarray]) -> np.ndarray:
        starts = range(0, shape[0], _ROWS_AT_ONCE) if parts else ()
        pieces = [np.stack([part[start : start + _ROWS_AT_ONCE] for part in parts], 1) for start in starts]
        return np.concatenate(pieces).ravel() if pieces else np.zeros(0)

    if schema.censoring:
        measured = [table.measured(column.position) for column in columns]
        numbers = {
            name: flat([part[index] for part in measured])
            for index, name in enumerate(("value", "side", "stated limit"))
        }
    else:
        numbers = {"value": flat([table.numbers(column.position, optional=True) for column in columns])}
    if any(column.errors for column in columns):
        nothing = np.full(shape[0], np.nan)
        for kind in (*ERRORS, "cv"):
            numbers[kind] = flat(
                [
                    table.numbers(c.errors[kind], optional=True) if kind in c.errors else nothing
                    for c in columns
                ]
            )
        numbers["sd"] = np.where(
            np.isnan(numbers["sd"]), numbers.pop("cv") * np.abs(numbers["value"]) / 100, numbers["sd"]
        )
    numbers["line"] = np.repeat(table.lines.astype(np.int32), shape[1])
    numbers["column"] = np.tile(np.arange(shape[1], dtype=np.int32), shape[0])
    roles = dict.fromkeys([*rows.says, *(role for column in columns for role in column.says)])
    texts = {
        role: _crossed(
            rows.says.get(role), [column.says.get(role, "") for column in columns], shape, role in CONDITIONS
        )
        for role in roles
    }
    return pd.DataFrame(texts | numbers, copy=False)


def _crossed(
    of_rows: pd.Series | None, of_columns: list[str], shape: tuple[int, int], join: bool
) -> pd.Categorical:
    """What the row and the column of each value say of it. The column wins, unless both are joined."""
    column_codes, column_texts = pd.factorize(np.array(of_columns, dtype=object))
    if of_rows is None:
        return _categorical(np.tile(_small(column_codes), shape[0]), column_texts)
    row_codes, row_texts = pd.factorize(of_rows.to_numpy())
    if not any(of_columns):
        return _categorical(np.repeat(_small(row_codes), shape[1]), row_texts)
    pairs = [_join(c, r) if join else c or r for r in row_texts for c in column_texts]
    codes, texts = pd.factorize(np.array(pairs, dtype=object))
    return _categorical(codes[np.add.outer(row_codes * len(column_texts), column_codes).ravel()], texts)


def _small(codes: np.ndarray) -> np.ndarray:
    """In the type that pandas would otherwise copy millions of them to."""
    return codes.astype(np.min_scalar_type(-codes.max(initial=0) - 3))


def _categorical(codes: np.ndarray, texts: Iterable[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, pd.Index(list(texts), dtype=object), validate=False)


def _blank(length: int) -> pd.Categorical:
    return _categorical(np.zeros(length, np.int8), [""])


def _join(*labels: str) -> str:
    return ", ".join(dict.fromkeys(filter(None, labels)))


def _with_rows_of_errors(points: pd.DataFrame, name: str) -> pd.DataFrame:
    """Put the rows "SD", "SEM" and "n" beside the row of their means."""
    about = [role for role in points if role not in (*_NUMBERS, "statistic", "unit")]
    point = points.groupby([*about, "column"], observed=True, sort=False).ngroup()
    kinds = points.pop("statistic")
    means = points[kinds == "mean"].copy()
    erring = point[kinds != "mean"]
    wrong = pd.concat([point, kinds], axis=1).duplicated() & point.isin(erring)
    wrong |= ~point.isin(point[kinds == "mean"]) & points["value"].notna()
    if wrong.any():
        raise InputError(
            f"{name}, line {points['line'][wrong].iloc[0]}: this row is not one of exactly one mean and its "
            "errors. Give each mean and each error once."
        )
    for kind in ERRORS if kinds.isin(["sd", "sem"]).any() else ():
        means[kind] = point[kinds == "mean"].map(
            points["value"][kinds == kind].set_axis(point[kinds == kind])
        )
    return means.reset_index(drop=True)


def _refuse_blocks_that_repeat(name: str, parts: list[pd.DataFrame]) -> None:
    """Blocks of the same times that nothing tells apart may be conditions as well as replicates."""
    seen: set[frozenset[tuple[str, str]]] = set()
    for part in parts if len(parts) > 1 else ():
        about = part.loc[
            part["value"].notna(), [role for role in part if role not in _NUMBERS]
        ].drop_duplicates()
        own = {frozenset(zip(about, row, strict=True)) for row in about.itertuples(index=False)}
        times = {text for point in own & seen for role, text in point if role == "time"}
        require(
            len(times) < 2 or 2 * len(own & seen) <= len(own),
            f"{name}, line {part['line'].min()}: this block repeats the times of an earlier one, so it may "
            f"be a replicate or another condition. Put a label above each block, such as Control or "
            f"Replicate 1.",
        )
        seen |= own


def _joined(parts: list[pd.DataFrame], schema: Schema, account: Account) -> pd.DataFrame:
    """All blocks in one frame, with the columns that `Tidy` promises."""
    promised = [schema.key, *schema.labels, "condition", "subject", "replicate", "unit", "scale"]
    promised.append("time" if schema.timed else "fraction")
    columns: dict[str, np.ndarray | pd.Categorical] = {}
    for role in dict.fromkeys([*promised, *(role for part in parts for role in part)]):
        if role in _NUMBERS:
            numbers = [
                part[role].to_numpy() if role in part else np.full(len(part), np.nan) for part in parts
            ]
            columns[role] = np.concatenate(numbers) if len(parts) > 1 else numbers[0]
        else:
            texts = [part[role].array if role in part else _blank(len(part)) for part in parts]
            columns[role] = (
                union_categoricals(texts).remove_unused_categories()
                if len(parts) > 1 or not len(parts[0])
                else texts[0]
            )
    points = pd.DataFrame(columns, copy=False)
    for role in {"label", *CONDITIONS} & set(points):
        points[role] = _spelled_alike(points[role].array, account)
    extra = [role for role in ("label", *CONDITIONS[1:]) if role in points and role not in schema.labels]
    varying = [role for role in extra if len(points[role].cat.categories) > 1]
    if varying:
        groups = points.groupby(
            [*varying[:1], "condition", *varying[1:]] if varying[0] == "label" else ["condition", *varying],
            observed=True,
            sort=False,
        )
        names = np.array([_join(*labels) for labels in groups.size().index], dtype=object)
        codes, texts = pd.factorize(names)
        points["condition"] = _categorical(codes[groups.ngroup().to_numpy()], texts)
    for role in points:
        if role[0] == "=" or role == "limit":
            texts = points[role].cat
            numbers = pd.to_numeric(pd.Series(texts.categories), errors="coerce").to_numpy(float)
            if wrong := [
                text
                for text, n in zip(texts.categories, numbers, strict=True)
                if np.isnan(n) and text not in ("", "nan")
            ]:
                raise InputError(f"{role.lstrip('=')} is given as {wrong[0]!r}, which is not a number.")
            points[role] = numbers[texts.codes]
    if schema.censoring:
        stated = points.pop("stated limit")
        points["limit"] = (
            stated.fillna(points["limit"].where(points["side"] < 0)) if "limit" in points else stated
        )
    for role in extra:
        del points[role]
    return points


def _spelled_alike(labels: pd.Categorical, account: Account) -> pd.Categorical:
    """Control and control are one condition, but the genotypes AA and Aa are two."""
    first: dict[str, str] = {}
    names = [
        first.setdefault(plain_spelling(name), name)
        if name.lower() == "wt" or re.search(r"[^\W\d]{3}", name)
        else name
        for name in labels.categories
    ]
    codes, texts = pd.factorize(np.array(names, dtype=object))
    for name, same in zip(labels.categories, names, strict=True):
        if name != same:
            account.note(f"{name!r} was read as {same!r}.")
    return labels if len(texts) == len(names) else _categorical(codes[labels.codes], texts)
