"""What one cell may hold: a number in any spelling, nothing, or a value beyond a limit."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

# Line numbers with cells. The garbage collector would walk lists again and again, but skips tuples of text.
Row = tuple[int, tuple[str, ...]]
Rows = list[Row]

MISSING = frozenset(
    {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "--", "–", "—", "nd", "n.d.", "n.a."}
    | {".", "filtered", "?????"}  # of SAS, Spectronaut and Gen5
)
UNCALCULATED = "#FORMULA!"  # stands for a workbook's formula that has no saved value
SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")
WITH_ERROR = re.compile(r"([^±(]*\d)\s*(?:±|\+/-|\((?=.*\)$))\s*(\d[\d.,eE+-]*|\.\d+)\)?")  # 5 ± 1, 5 (1)

DECIMAL_COMMA = r"[-+]?\d*,\d+(?:[eE][-+]?\d+)?"
MAYBE_THOUSANDS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
# Thousands that cannot be anything else: 1,250.5 or 1.250.000 or 1 250.
GROUPED = re.compile(
    r"[-+]?[1-9]\d{0,2}(?P<mark>[,.'\N{NARROW NO-BREAK SPACE} ])\d{3}"
    r"(?:(?P=mark)\d{3})*(?:(?!(?P=mark))[.,]\d+)?"
)
_DECIMAL_POINT = r"[-+]?\d*\.\d+(?:[eE][-+]?\d+)?"
_TIMES_TEN = re.compile(r" ?[x×*·] ?10\^")
_NUMBER = re.compile(rf"[-+−]?[.,]?\d[\d.,．' ]*(?:(?:[eE]|{_TIMES_TEN.pattern})[-+]?\d+)?")
_WIDE_AND_TYPOGRAPHIC = str.maketrans("０１２３４５６７８９．＋－−–", "0123456789.+---")
_LIMIT_WORD = r"(?:[lu]?lo[dq]|[mb]?dl|[mb]?ql|blo?[dq]|detection limit)"
# "n.d." may also mean not determined, so it stays an empty cell.
_CENSORED = re.compile(
    rf"(?:(?P<below><=?|≤|＜|below)|(?P<above>>=?|≥|＞|above))\s*(?:{_LIMIT_WORD}\s*)?"
    r"\(?(?P<limit>-?[\d.,][-+\d.,e]*)?\)?"
    r"|(?P<under>b?dl|bql|blo?[dq]|l?lo[dq]|not detected|undetermined)"
    r"|(?P<over>over|ovrflw|overflow|alq|#sat)",
    re.IGNORECASE,
)
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|sept|oct|nov|dec)"
_DATE = re.compile(
    rf"\d\d?[-/. ]+{_MONTH}\.?(?:[-/. ]\d+)?|{_MONTH}[-/. ]+\d\d(?:\d\d)?|\d+[-/.]\d+[-/.]\d+(?:[ T][\d:]+)?",
    re.IGNORECASE,
)
_DAY_NUMBER = re.compile(r"[34]\d{4}(?:\.0)?")


def is_missing(cell: str) -> bool:
    """Na is sodium."""
    return cell.lower() in MISSING and cell != "Na"


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_value(cell: str) -> bool:
    """Does this cell stand where a number would, even if it cannot be read as one?"""
    if is_number(cell) or censoring(cell) or SPREADSHEET_ERROR.fullmatch(cell):
        return True
    return bool((parts := WITH_ERROR.fullmatch(cell)) and is_number(parts[1]))


def is_marked(cell: str) -> bool:
    """Does a cell in a column such as "exclude" say yes?"""
    return not is_missing(cell) and cell.lower() not in ("0", "0.0", "no", "n", "false", "f")


def censoring(cell: str) -> tuple[int, str] | None:
    """(-1, "0.4") for <0.4, (1, "") for >ULOQ, and None for any cell that is not beyond a limit."""
    found = None if cell[:1].isdigit() else _CENSORED.fullmatch(cell)
    return found and (-1 if found["below"] or found["under"] else 1, found["limit"] or "")


def plain_number(cell: str) -> str:
    if not cell.isascii():
        cell = cell.translate(_WIDE_AND_TYPOGRAPHIC)
    if (grouped := GROUPED.fullmatch(cell)) and not re.fullmatch(MAYBE_THOUSANDS, cell):
        cell = cell.replace(grouped["mark"], "")
    cell = _TIMES_TEN.sub("e", cell) if "^" in cell else cell
    return cell.replace(",", ".").replace("_", " ")  # Python alone would read 1_0 as 10


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that these cells use in numbers where they cannot mean thousands."""
    clear = [cell for cell in cells if not re.fullmatch(MAYBE_THOUSANDS, cell)]
    patterns = {",": re.compile(DECIMAL_COMMA), ".": re.compile(_DECIMAL_POINT)}
    return {mark for mark, pattern in patterns.items() if any(map(pattern.fullmatch, clear))}


def symbols_turned_to_dates(genes: Sequence[str]) -> list[str]:
    """Return the symbols that a spreadsheet has rewritten, as it does to SEPT2, MARCH1 and DEC1."""
    # Numbers are dates among symbols, but not in a table of numeric gene ids.
    among_symbols = sum(gene[:1].isalpha() for gene in genes) > len(genes) / 2
    return [
        gene for gene in genes if _DATE.fullmatch(gene) or (among_symbols and _DAY_NUMBER.fullmatch(gene))
    ]


def cell_at(cells: Sequence[str], position: int) -> str:
    return cells[position] if position < len(cells) else ""


def is_comment(cells: Sequence[str]) -> bool:
    """Perseus starts its rows of annotations with #!, and GEO with !."""
    return cells[0].startswith(("#", "!", "```")) and ("!" in cells[0][:2] or not any(cells[1:]))


def unguard(cell: str) -> str:
    """Drop the apostrophe that keeps a spreadsheet from running a cell as a formula."""
    return re.sub(r"^'(?='*[-=+@])", "", cell) if cell.startswith("'") else cell


def normalised(cell: str) -> str:
    """é has two spellings, and pasted text has no-break spaces."""
    return unicodedata.normalize("NFC", cell).replace("\N{NO-BREAK SPACE}", " ")


def as_text(column: pd.Series) -> np.ndarray:
    """Any column as the cells that a text file would give."""
    codes, distinct = pd.factorize(column)
    cells = distinct.to_numpy(dtype=object)
    texts = [repr(float(c)).removesuffix(".0") if isinstance(c, float) else str(c).strip() for c in cells]
    if "'" in (joined := "".join(texts)) or not joined.isascii():
        texts = [unguard(normalised(text)) for text in texts]
    return np.array([*texts, ""], dtype=object)[codes]
