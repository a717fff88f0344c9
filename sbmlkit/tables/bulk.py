"""The body of a large, regular table at the speed of pandas: its numbers never become Python's text.

Each function takes the body's first line, its width and the positions of the columns that must stay text.
It gives None for a body that has to be read row by row.
"""

import io
import warnings
from collections.abc import Collection

import pandas as pd

from sbmlkit.tables.cells import MISSING, Rows, as_text, decimal_marks

# Before 3.1, pandas' default may lose a number's last digit; from then on it is exact and has no option.
EXACT_FLOATS = {"float_precision": "round_trip"} if pd.__version__.split(".")[:2] < ["3", "1"] else {}

_MISSING = [*MISSING, *map(str.upper, MISSING), "NaN", "None", "Filtered"]
_SAMPLED_ROWS = 30
_TAIL = 1000  # bytes in which to count the empty lines at the end


def text_body(
    content: bytes, separator: str, head: Rows, first: int, width: int, textual: Collection[int]
) -> pd.DataFrame | None:
    marks = decimal_marks({cell for _, cells in head[-_SAMPLED_ROWS:] for cell in cells if "," in cell})
    if marks and (separator == "," or "." in decimal_marks({c for _, cells in head for c in cells})):
        return None
    if b"\r" in content and content.count(b"\r") != content.count(b"\r\n"):
        return None
    stream = io.BytesIO(content)
    for _ in range(first - 1):
        stream.readline()
    start, tail = stream.tell(), content[-_TAIL:]
    blank = tail[len(tail.rstrip(b"\r\n")) :].count(b"\n")
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            body = pd.read_csv(
                stream,
                sep=separator,
                header=None,
                names=range(width),
                index_col=False,
                dtype=dict.fromkeys(textual, object),
                keep_default_na=False,
                na_values={position: [""] if position in textual else _MISSING for position in range(width)},
                decimal="," if marks else ".",
                skip_blank_lines=False,
                skipinitialspace=separator != "\t",
                **EXACT_FLOATS,
            )
    except (ValueError, OverflowError):
        return None
    cell_spans_lines = b'"' in content and len(body) != content.count(b"\n", start) + (not blank)
    body = body[: len(body) - max(blank - 1, 0)]
    return None if cell_spans_lines else _typed(body, first, textual)


def frame_body(
    frame: pd.DataFrame, header_rows: int, first: int, width: int, textual: Collection[int]
) -> pd.DataFrame | None:
    return _typed(frame.iloc[first - header_rows - 1 :], first, textual) if width == frame.shape[1] else None


def _typed(body: pd.DataFrame, first: int, textual: Collection[int]) -> pd.DataFrame | None:
    if body[body.iloc[:, 0].isna()].isna().all(axis=1).any():  # an empty row may end the table
        return None
    lines = pd.RangeIndex(first, first + len(body))
    columns = {
        position: pd.Series(column.to_numpy(float, na_value=float("nan")), lines, copy=False)
        if column.dtype.kind in "iuf" and position not in textual
        else pd.Series(as_text(column), lines, dtype=object, copy=False)
        for position, (_, column) in enumerate(body.items())
    }
    return pd.DataFrame(columns, copy=False)
