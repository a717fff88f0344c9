"""The values of each block with all that describes them, and all blocks in one frame."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from sbmlkit.errors import InputError, first_few, require
from sbmlkit.tables.account import Account
from sbmlkit.tables.cells import is_missing
from sbmlkit.tables.grids import MAX_CELLS, plain_spelling
from sbmlkit.tables.layout.blocks import Block
from sbmlkit.tables.layout.columns import Columns
from sbmlkit.tables.layout.naming import find_conditions, find_names
from sbmlkit.tables.layout.pairing import Column, paired
from sbmlkit.tables.layout.placing import place, require_placed, with_shared_baseline
from sbmlkit.tables.layout.pooling import refuse_pooled_columns, refuse_pooled_rows
from sbmlkit.tables.layout.quantities import with_plain_quantities, without_units
from sbmlkit.tables.layout.roles import column_roles
from sbmlkit.tables.layout.rows import Described, describe_rows
from sbmlkit.tables.sample_sheets import SampleSheet
from sbmlkit.tables.schema import CONDITIONS, Schema
from sbmlkit.tables.spread import ERRORS

_ROWS_AT_ONCE = 1024  # which stay in the processor's cache while they are turned
_STAGE = re.compile(r"(?i)\b(?:raw(?! ?264)|normali[sz]ed|subtracted|fold change|relative to)\b")
_NUMBERS = ("value", *ERRORS, "side", "stated limit", "line", "column")


class Part(NamedTuple):
    block: Block
    points: pd.DataFrame
    layout: str  # in words
    unmatched: list[str]


def read_block(
    block: Block, schema: Schema, sheet: SampleSheet | None, account: Account, alone: bool
) -> Part:
    block = with_plain_quantities(block, schema)
    roles, titles = column_roles(block, schema, sheet)
    account.skip("columns", (titles[p] for p, role in roles.items() if role == "ignore"))
    headers = Columns(block, roles, titles, schema, sheet, account, alone)
    place(headers)
    unmatched = find_names(headers)
    find_conditions(headers)
    columns = paired(block, list(headers.kept.values()), schema, account)
    require_placed(headers, columns)
    columns = with_shared_baseline(columns, account)
    used = {p for column in columns for p in (column.position, *column.errors.values())}
    described = [p for p, role in roles.items() if role != "ignore"]
    rows = describe_rows(
        _without_rows_beside(block, [*described, *used]), roles, titles, schema, sheet, account
    )
    unmatched += rows.unmatched
    require(
        bool(columns or unmatched),
        f"{block.table.name} has no column of values; its header has: "
        f"{first_few(filter(None, block.table.columns))}.",
    )
    unused = [p for p in range(len(titles)) if p not in used and roles.get(p, "ignore") == "ignore"]
    refuse_pooled_rows(rows, [p for p in unused if block.words(p)], schema, account)
    for key in (p for p, role in roles.items() if role == schema.key):
        refuse_pooled_columns(block, key, rows.unmatched, columns, schema)
    require(
        len(rows.table) * len(columns) <= MAX_CELLS,
        f"{block.table.name} has more than the limit of {MAX_CELLS:,} cells.",
    )
    points = _points(rows, columns, schema)
    rows.table.faults.raise_any()
    if "statistic" in points:
        points = _with_rows_of_errors(points, block.table.name)
    return Part(block, points, _layout(columns, schema), unmatched)


def _without_rows_beside(block: Block, used: list[int]) -> Block:
    """A second table beside the data may be longer than they are."""
    cells = block.table.cells
    last = cells.iloc[-1:, used]
    if not used or not (last.isna() | (last == "")).all(axis=None):
        return block
    filled = (cells.iloc[:, used].notna() & (cells.iloc[:, used] != "")).any(axis=1).to_numpy()
    return replace(block, table=replace(block.table, cells=cells[filled])) if filled.any() else block


def _layout(columns: list[Column], schema: Schema) -> str:
    if len({column.says.get(schema.key) for column in columns}) > 1:
        return f"a column for each {schema.key}"
    said = {role for column in columns for role, text in column.says.items() if text} - {schema.key, "unit"}
    if {"time", "fraction"} & said or ("subject" in said and not schema.timed):
        once_each = said == {"time"} and len({column.says["time"] for column in columns}) == len(columns)
        return f"a column for each {'time' if once_each else 'sample'}"
    return f"a row for each {'time' if schema.timed else 'sample'}"


def _points(rows: Described, columns: list[Column], schema: Schema) -> pd.DataFrame:
    table, shape = rows.table, (len(rows.table), len(columns))

    def flat(parts: Sequence[np.ndarray]) -> np.ndarray:
        values = np.empty(shape, parts[0].dtype if parts else float)
        for start in range(0, shape[0] * bool(parts), _ROWS_AT_ONCE):
            some = slice(start, start + _ROWS_AT_ONCE)
            values[some] = np.stack([part[some] for part in parts]).T
        return values.ravel()

    if schema.censoring:
        measured = [table.measured(column.position) for column in columns]
        kinds = ("value", "side", "stated limit") if any(part.side.any() for part in measured) else ("value",)
        numbers = {kind: flat([part[index] for part in measured]) for index, kind in enumerate(kinds)}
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
        counts = np.tile([float(column.says.get("count", "nan")) for column in columns], shape[0])
        numbers["n"] = np.where(np.isnan(numbers["n"]), counts, numbers["n"])
        numbers["sd"] = np.where(
            np.isnan(numbers["sd"]), numbers.pop("cv") * np.abs(numbers["value"]) / 100, numbers["sd"]
        )
    numbers["line"] = _along_rows(table.lines.astype(np.int32), shape)
    numbers["column"] = np.tile(np.arange(shape[1], dtype=np.int32), shape[0])
    roles = dict.fromkeys([*rows.says, *(role for column in columns for role in column.says)])
    texts = {
        role: _crossed(
            rows.says.get(role), [column.says.get(role, "") for column in columns], shape, role in CONDITIONS
        )
        for role in roles
        if role != "count"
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
        return _categorical(_along_rows(_small(row_codes), shape), row_texts)
    pairs = [_join(c, r) if join else c or r for r in row_texts for c in column_texts]
    codes, texts = pd.factorize(np.array(pairs, dtype=object))
    return _categorical(codes[np.add.outer(row_codes * len(column_texts), column_codes).ravel()], texts)


def _along_rows(values: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """As `np.repeat`, which takes several times as long."""
    return np.broadcast_to(values[:, None], shape).flatten()


def _small(codes: np.ndarray) -> np.ndarray:
    """In the type that pandas would otherwise copy millions of them to."""
    return codes.astype(np.min_scalar_type(-codes.max(initial=0) - 3))


def _categorical(codes: np.ndarray, texts: Sequence[str] | np.ndarray) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, pd.Index(texts, dtype=object), validate=False)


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
            f"be a replicate, another condition or a summary. Put a label above each block, such as Control "
            f"or Replicate 1, and remove a summary.",
        )
        seen |= own


def _refuse_stages(name: str, labels: Sequence[str]) -> None:
    require(
        len(labels) < 2 or not any(map(_STAGE.search, labels)),
        f"{name}: {first_few(map(repr, labels))} may be conditions, or stages of the same data. Keep one "
        f"stage, or name each after its condition.",
    )


def joined(name: str, parts: list[Part], schema: Schema, account: Account) -> pd.DataFrame:
    """All blocks in one frame, with the columns that `Tidy` promises. Times are still text."""
    frames, firsts, width = [], dict[object, int](), 0
    for block, points, *_ in parts:
        first = firsts.setdefault((block.labels, *block.header), width)  # a block may only continue another
        width += len(block.table.columns) * (first == width)
        frames.append(points.assign(column=points["column"] + first) if first else points)
    _refuse_blocks_that_repeat(name, frames)
    promised = [schema.key, *schema.labels, "condition", "subject", "replicate", "unit", "scale"]
    roles = [*promised, "time" if schema.timed else "fraction", *(role for frame in frames for role in frame)]
    columns: dict[str, Any] = {role: _stacked(frames, role) for role in dict.fromkeys(roles)}
    for role in ("label", *CONDITIONS, "subject", "fraction"):
        if role in columns:
            columns[role] = spelled_alike(columns[role], account)
    if "label" in columns:
        _refuse_stages(name, columns["label"].categories)
    if schema.recognises is None:  # a model knows its own spellings
        columns[schema.key] = spelled_alike(columns[schema.key], account, only_rare=True)
    others = {
        r: columns.pop(r) for r in ("label", *CONDITIONS[1:]) if r in columns and r not in schema.labels
    }
    if varying := {role: labels for role, labels in others.items() if len(labels.categories) > 1}:
        above = {"label": varying.pop("label")} if "label" in varying else {}
        columns["condition"] = _combined(above | {"condition": columns["condition"]} | varying)
    for role in [role for role in columns if role[0] == "="]:
        title, plain = without_units(parts[0].block.table, role[1:], columns[role].categories)
        columns[f"={title}"] = _as_numbers(f"{name}: {title}", columns.pop(role), plain)
    if "limit" in columns:
        columns["limit"] = _as_numbers(f"{name}: the limit", columns["limit"], {})
    if schema.censoring and "side" not in columns:  # as views, since a table may have millions of values
        columns["side"] = np.broadcast_to(np.int8(0), len(columns["value"]))
        columns["limit"] = np.broadcast_to(np.nan, len(columns["value"]))
    elif schema.censoring:
        stated, general = columns.pop("stated limit"), columns.get("limit", np.nan)
        columns["limit"] = np.where(np.isnan(stated) & (columns["side"] < 0), general, stated)
    return pd.DataFrame(columns, copy=False)


def _stacked(frames: list[pd.DataFrame], role: str) -> np.ndarray | pd.Categorical:
    if role in _NUMBERS:
        numbers = [
            frame[role].to_numpy() if role in frame else np.full(len(frame), 0 if role == "side" else np.nan)
            for frame in frames
        ]
        return np.concatenate(numbers) if len(frames) > 1 else numbers[0]
    texts = [frame[role].array if role in frame else _blank(len(frame)) for frame in frames]
    return (
        texts[0]
        if len(frames) == 1 and len(frames[0])
        else union_categoricals(texts).remove_unused_categories()
    )


def _combined(labels: dict[str, pd.Categorical]) -> pd.Categorical:
    groups = pd.DataFrame(labels).groupby(list(labels), observed=True, sort=False)
    codes, texts = pd.factorize(np.array([_join(*parts) for parts in groups.size().index], dtype=object))
    return _categorical(codes[groups.ngroup().to_numpy()], texts)


def _as_numbers(what: str, texts: pd.Categorical, plain: Mapping[str, str]) -> np.ndarray:
    numbers = pd.to_numeric(
        pd.Series([plain.get(text, text) for text in texts.categories]), errors="coerce"
    ).to_numpy(float)
    for text in texts.categories[~np.isfinite(numbers)]:
        require(is_missing(text), f"{what} is given as {text!r}, which is not a number.")
    return numbers[texts.codes]


def spelled_alike(labels: pd.Categorical, account: Account, *, only_rare: bool = False) -> pd.Categorical:
    """Control and control are one condition, but the genotypes AA and Aa are two.

    Genes too may differ in letter case alone, so of names `only_rare` spellings are taken for slips.
    """
    names = labels.categories.to_numpy(copy=True)
    if len(set(spellings := list(map(plain_spelling, names)))) == len(names):
        return labels
    plain = pd.Series(spellings)
    counts = np.bincount(labels.codes, minlength=len(names))
    for spelling, alike in plain[plain.duplicated(keep=False)].groupby(plain, sort=False):
        usual, *others = sorted(alike.index, key=lambda code: -counts[code])
        for code in others:
            is_word = spelling == "wt" or re.search(r"\w{3}", spelling)
            if is_word and not (only_rare and 2 * counts[code] > counts[usual]):
                account.note(f"{names[code]!r} was read as {names[usual]!r}.")
                names[code] = names[usual]
            else:
                account.note(f"{names[code]!r} and {names[usual]!r} were kept apart.")
    codes, texts = pd.factorize(names)
    return _categorical(codes[labels.codes], texts)
