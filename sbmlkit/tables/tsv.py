"""Tables out, with users' text kept as text when a spreadsheet opens them."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from sbmlkit.tables.table import unguard

_LOOKS_LIKE_FORMULA = re.compile(r"'*[-=+@]")


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    _guarded(table).to_csv(path, sep="\t", index=False, lineterminator="\n")


def to_tsv(table: pd.DataFrame, *, verbatim: Collection[str] = ()) -> str:
    return _guarded(table, verbatim).to_csv(sep="\t", index=False, lineterminator="\n")


def _guarded(table: pd.DataFrame, verbatim: Collection[str] = ()) -> pd.DataFrame:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe, which readers here drop."""
    guarded = table.rename(columns=_guard)
    for column in _text_columns(guarded):
        changes = {cell: safe for cell in guarded[column].unique() if (safe := _guard(cell)) is not cell}
        if changes and column not in verbatim:
            guarded[column] = guarded[column].astype(object).replace(changes)
    return guarded


def column_types(table: pd.DataFrame) -> dict[str, str]:
    """What `read_tsv` needs to give the table back as it was."""
    text = _text_columns(table)
    return {str(column): "str" if column in text else str(kind) for column, kind in table.dtypes.items()}


def read_tsv(path: Path, types: Mapping[str, str]) -> pd.DataFrame:
    if not types:
        return pd.DataFrame()
    empty_is_missing = {column: [""] for column, kind in types.items() if kind != "str"}
    table = pd.read_csv(
        path,
        sep="\t",
        header=0,
        names=list(types),
        dtype=dict(types),
        keep_default_na=False,
        na_values=empty_is_missing,
    )
    for column in _text_columns(table):
        if len(guarded := table[column][table[column].str.startswith("'")]):
            table.loc[guarded.index, column] = guarded.map(unguard)
    return table


def _text_columns(table: pd.DataFrame) -> list[Any]:
    return [column for column, kind in table.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]


def _guard(cell: Any) -> Any:
    if not isinstance(cell, str) or not _LOOKS_LIKE_FORMULA.match(cell):
        return cell
    # Numbers and PEtab's lists of numbers are harmless, and other tools must be able to read them.
    return cell if re.fullmatch(r"[-+.;\deE]+|-inf", cell) else f"'{cell}"
