"""The values of a block, with all that describes them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from sbmlkit.errors import InputError, first_few, require
from sbmlkit.tables.account import Account
from sbmlkit.tables.grids import MAX_CELLS
from sbmlkit.tables.layout.blocks import Block
from sbmlkit.tables.layout.columns import Columns
from sbmlkit.tables.layout.naming import find_conditions, find_names
from sbmlkit.tables.layout.pairing import Column, paired
from sbmlkit.tables.layout.placing import place, require_placed, with_shared_baseline
from sbmlkit.tables.layout.pooling import refuse_pooled_columns, refuse_pooled_rows
from sbmlkit.tables.layout.quantities import with_plain_quantities
from sbmlkit.tables.layout.roles import column_roles
from sbmlkit.tables.layout.rows import Described, describe_rows
from sbmlkit.tables.sample_sheets import SampleSheet
from sbmlkit.tables.schema import CONDITIONS, Schema
from sbmlkit.tables.spread import ERRORS

_ROWS_AT_ONCE = 1024  # which stay in the processor's cache while they are turned
NUMBERS = ("value", *ERRORS, "side", "stated limit", "line", "column")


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
        return categorical(np.tile(_small(column_codes), shape[0]), column_texts)
    row_codes, row_texts = pd.factorize(of_rows.to_numpy())
    if not any(of_columns):
        return categorical(_along_rows(_small(row_codes), shape), row_texts)
    pairs = [joint_label(c, r) if join else c or r for r in row_texts for c in column_texts]
    codes, texts = pd.factorize(np.array(pairs, dtype=object))
    return categorical(codes[np.add.outer(row_codes * len(column_texts), column_codes).ravel()], texts)


def _along_rows(values: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """As `np.repeat`, which takes several times as long."""
    return np.broadcast_to(values[:, None], shape).flatten()


def _small(codes: np.ndarray) -> np.ndarray:
    """In the type that pandas would otherwise copy millions of them to."""
    return codes.astype(np.min_scalar_type(-codes.max(initial=0) - 3))


def categorical(codes: np.ndarray, texts: Sequence[str] | np.ndarray) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, pd.Index(texts, dtype=object), validate=False)


def joint_label(*labels: str) -> str:
    return ", ".join(dict.fromkeys(filter(None, labels)))


def _with_rows_of_errors(points: pd.DataFrame, name: str) -> pd.DataFrame:
    """Put the rows "SD", "SEM" and "n" beside the row of their means."""
    about = [role for role in points if role not in (*NUMBERS, "statistic", "unit")]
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
