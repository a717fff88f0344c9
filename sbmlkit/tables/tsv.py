"""Tables out, with users' text kept as text when a spreadsheet opens them."""

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd

from sbmlkit.tables.bulk import EXACT_FLOATS
from sbmlkit.tables.cells import unguard

_LOOKS_LIKE_FORMULA = re.compile(r"'*[-=+@]")
_NEEDS_QUOTES = re.compile(r'["\t\n\r]')
_CELLS_AT_ONCE = 200_000


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    with path.open("wb") as stream:
        stream.writelines(_pieces(table, ()))


def to_tsv(table: pd.DataFrame, *, verbatim: Collection[str] = ()) -> str:
    return b"".join(_pieces(table, verbatim)).decode()


def _pieces(table: pd.DataFrame, verbatim: Collection[str]) -> Iterator[bytes]:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe, which readers here drop."""
    yield b"\t".join(_quoted(_guard(str(title))) for title in table.columns) + b"\n"
    width = table.shape[1]
    nothing = b'""' if width == 1 else b""  # an empty line would be no row
    columns = [_cells(column, title not in verbatim, nothing) for title, column in table.items()]
    step = max(1, _CELLS_AT_ONCE // max(width, 1))
    for start in range(0, len(table) if width else 0, step):
        parts = [_printed(column[start : start + step], nothing) for column in columns]
        yield b"\n".join(map(b"\t".join, zip(*parts, strict=True))) + b"\n"


def _cells(column: pd.Series, guard: bool, nothing: bytes) -> np.ndarray:
    """Plain numbers as they are, and anything else as the bytes of each cell."""
    if isinstance(column.dtype, np.dtype) and (column.dtype.kind in "iu" or column.dtype in ("f4", "f8")):
        return np.ascontiguousarray(column)
    # As keys, 1, 1.0 and True are one.
    codes, distinct = pd.factorize(column.map(str, na_action="ignore") if _is_mixed(column) else column)
    texts = [_quoted(_guard(str(cell)) if guard else str(cell)) or nothing for cell in distinct.tolist()]
    return np.array([*texts, nothing], dtype=object)[codes]


def _is_mixed(column: pd.Series) -> bool:
    return column.dtype == object and pd.api.types.infer_dtype(column) != "string"


def _printed(cells: np.ndarray, nothing: bytes) -> list[bytes]:
    """orjson prints the shortest digits that give a float back, many times faster than Python."""
    if cells.dtype == object:
        return cells.tolist()
    texts = orjson.dumps(cells, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].replace(b"null", nothing).split(b",")
    for row in np.flatnonzero(np.isinf(cells)):
        texts[row] = b"inf" if cells[row] > 0 else b"-inf"
    return texts


def _quoted(text: str) -> bytes:
    return ('"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text).encode()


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
        **EXACT_FLOATS,
    )
    for column in _text_columns(table):
        if len(guarded := table[column][table[column].str.startswith("'")]):
            table.loc[guarded.index, column] = guarded.map(unguard)
    return table


def _text_columns(table: pd.DataFrame) -> list[Any]:
    return [column for column, kind in table.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]


def _guard(cell: str) -> str:
    if not _LOOKS_LIKE_FORMULA.match(cell):
        return cell
    # Numbers and PEtab's lists of numbers are harmless, and other tools must be able to read them.
    return cell if re.fullmatch(r"[-+.;\deE]+|-inf", cell) else f"'{cell}"
