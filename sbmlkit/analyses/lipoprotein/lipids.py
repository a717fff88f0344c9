"""Read lipid concentrations in serum and in lipoprotein fractions, and the tables that go with them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sbmlkit.errors import InputError, did_you_mean, first_few, require
from sbmlkit.tables.table import Table, TableSource, read_table

_KNOWN = ("lipid", "subject", "serum", "group", "fraction", "value")
_ALIASES = {
    "lipid": ("lipid name", "lipid species"),
    "subject": ("subject id", "sample", "sample id", "patient", "participant"),
    "serum": ("plasma",),
    "value": ("concentration",),
}
_NAME_FRACTIONS = "Remove the column, or name the real fractions with --fraction."
_LIMIT = r"(?:l?lo[dq]|[mb]?dl|[mb]?ql|blo?[dq])"
# <0.4, <LOD, < LOD (0.4), BLQ and the like. "n.d." may also mean not determined, so it stays an empty cell.
_BELOW_LIMIT = re.compile(
    rf"(?:(?:<=?|≤|＜|below)\s*|(?={_LIMIT}))(?:{_LIMIT}\s*)?\(?(?P<limit>[\d.,][-+\d.,e]*)?\)?|not detected",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class LipidTable:
    """Both frames have a row for each (lipid, subject), and the columns serum and then the fractions."""

    name: str
    values: pd.DataFrame  # NaN where a cell is empty or below a limit
    limits: pd.DataFrame  # the limit that a cell lies below; inf if it gives none, NaN for all other cells
    groups: dict[str, str]  # of each subject
    notes: list[str]


def in_natural_order(names: Iterable[str]) -> list[str]:
    """The distinct names, with S2 before S10. Results then do not depend on the order of rows."""
    return sorted(
        set(names), key=lambda name: (re.sub(r"\d+", lambda digits: digits[0].zfill(12), name), name)
    )


def read_lipidomics(
    source: TableSource, fractions: Sequence[str] | None = None, sample_sheet: TableSource | None = None
) -> LipidTable:
    """Read `lipid, subject, serum` with a column per fraction, or `lipid, subject, fraction, value`."""
    table = read_table(source, [*_KNOWN, *(fractions or ())], aliases=_ALIASES, name="the lipid table")
    require(len(table) > 0, f"{table.name} has no rows.")
    notes: list[str] = []
    cells = _stacked(table, fractions) if "fraction" in table else _side_by_side(table, fractions, notes)
    groups = _groups(table)
    if len(groups) < 2 and not table.faults:
        table.faults.append(
            f"{table.name} has only one subject, {next(iter(groups))!r}. The model needs two."
        )
    table.faults.raise_any()
    return LipidTable(table.name, cells.where(cells >= 0), -cells.where(cells < 0), groups, notes)


def _side_by_side(table: Table, fractions: Sequence[str] | None, notes: list[str]) -> pd.DataFrame:
    table.require("lipid", "subject", "serum", *(fractions or ()))
    others = [column for column in table.columns if column not in _KNOWN]
    names = list(fractions or (name for name in others if _has_numbers(table.cells[[name]])))
    require(bool(names), f"{table.name} has no fractions. Add a column for each, such as VLDL, LDL and HDL.")
    require(all(names), f"{table.name} has a column of numbers with no name. {_NAME_FRACTIONS}")
    if not fractions and (ignored := [name for name in others if name not in names]):
        notes.append(f"Columns that hold no numbers were ignored: {first_few(ignored)}.")
    values = {name: _concentrations(table, name) for name in ("serum", *names)}
    frame = pd.DataFrame(values, _keys(table, "lipid", "subject"))
    if not fractions:
        _refuse_annotations(table, frame.drop(columns="serum").clip(lower=0))
    return frame


def _has_numbers(cells: pd.DataFrame) -> bool:
    return any(
        re.fullmatch(r"[-+.,]*\d[-+.,\deE]*", cell) or _BELOW_LIMIT.fullmatch(cell)
        for cell in cells.to_numpy().flat
    )


def _refuse_annotations(table: Table, values: pd.DataFrame) -> None:
    """A total, an age or an m/z beside the fractions would otherwise be fitted as one of them."""
    if values.shape[1] > 2:
        halves = (2 * values.div(values.sum(axis=1), axis=0) - 1).abs() < 0.01
        table.faults.extend(
            f"{table.name}: the column {name!r} is the sum of the other fractions. {_NAME_FRACTIONS}"
            for name in values.columns[halves.mean() > 0.9]
        )
    positive = values.loc[:, (values > 0).mean() > 0.5]
    for level in ("lipid", "subject"):
        by_level = positive.groupby(level=level)
        if 1 < by_level.ngroups <= len(values) / 2:
            table.faults.extend(
                f"{table.name}: the column {name!r} has one value for each {level}, so it is not a "
                f"fraction. {_NAME_FRACTIONS}"
                for name in positive.columns[by_level.nunique().max() == 1]
            )


def _stacked(table: Table, fractions: Sequence[str] | None) -> pd.DataFrame:
    table.require("lipid", "subject", "value")
    is_serum = table.cells["fraction"].str.lower().isin(["serum", *_ALIASES["serum"]])
    table.cells.loc[is_serum, "fraction"] = "serum"
    keys = _keys(table, "lipid", "subject", "fraction")
    values = pd.Series(_concentrations(table, "value"), keys)
    found = list(keys.unique("fraction"))
    wanted = list(dict.fromkeys(["serum", *(fractions or found)]))
    table.faults.extend(
        f"{table.name} has no rows whose fraction is {name!r}.{did_you_mean(name, found)}"
        for name in wanted
        if name not in found
    )
    if len(wanted) == 1:
        table.faults.append(f"{table.name} has no fraction besides serum.")
    table.faults.raise_any()
    return values.unstack("fraction")[wanted]


def _keys(table: Table, *columns: str) -> pd.MultiIndex:
    """The columns that identify a row; a repeated row is a fault."""
    keys = pd.MultiIndex.from_arrays([_names(table, column) for column in columns], names=columns)
    first_line: dict[tuple[str, ...], int] = {}
    for key, line in zip(keys, table.lines, strict=True):
        if first_line.setdefault(key, line) != line and all(key):
            named = ", ".join(f"{column} {name!r}" for column, name in zip(columns, key, strict=True))
            table.fault(
                line, f"{named} is a duplicate of line {first_line[key]}. Keep one row, or average them."
            )
    return keys


def _names(table: Table, column: str) -> list[str]:
    """Pasted lipid names often hold doubled or non-breaking spaces."""
    return [" ".join(name.split()) for name in table.text(column)]


def _concentrations(table: Table, column: str) -> np.ndarray:
    """A cell below a detection limit gives minus that limit, or minus infinity if it states none."""
    table.require(column)
    texts = table.text(column, optional=True)
    limits = {text: found["limit"] or "" for text in set(texts) if (found := _BELOW_LIMIT.fullmatch(text))}
    below = np.array([text in limits for text in texts], dtype=bool)
    if limits:
        table = replace(table, cells=table.cells.assign(**{column: [limits.get(t, t) for t in texts]}))
    values = table.numbers(column, optional=True)
    for line, value in zip(table.lines[values < 0], values[values < 0], strict=True):
        table.fault(
            line,
            f"{column} is negative ({value:g}). Give concentrations, not logarithms; 0 means not detected.",
        )
    return np.where(below, -np.where(values > 0, values, np.inf), values)


def _groups(table: Table) -> dict[str, str]:
    groups: dict[str, str] = {}
    subjects = _names(table, "subject")
    for line, subject, group in zip(table.lines, subjects, table.text("group", optional=True), strict=True):
        if groups.setdefault(subject, group) != group:
            table.fault(
                line, f"subject {subject!r} is in group {group!r}, but earlier in {groups[subject]!r}."
            )
    return groups


def read_clusters(source: TableSource | Mapping[str, object], lipids: Sequence[str]) -> list[str]:
    """Return the cluster of each of `lipids`, from a `lipid, cluster` table or a mapping."""
    if isinstance(source, Mapping | pd.Series):
        source = pd.DataFrame(list(source.items()), columns=["lipid", "cluster"])
    aliases = {"lipid": _ALIASES["lipid"], "cluster": ("class", "lipid class")}
    table = read_table(source, ["lipid", "cluster"], aliases=aliases, name="the cluster table")
    table.require("lipid", "cluster")
    known = dict(zip(_keys(table, "lipid").get_level_values(0), _names(table, "cluster"), strict=True))
    if absent := [lipid for lipid in lipids if lipid not in known]:
        hint = did_you_mean(absent[0], set(known) - set(lipids))
        table.faults.append(f"{table.name} gives no cluster for {first_few(absent)}.{hint}")
    table.faults.raise_any()
    return [known[lipid] for lipid in lipids]


def read_serum(source: TableSource, lipids: Sequence[str]) -> pd.DataFrame:
    """Read new subjects' serum as `lipid, subject, serum`, or `lipid` and a column per subject.

    Returns a row for each subject and a column for each lipid in the table. Some must be among `lipids`.
    """
    table = read_table(source, ["lipid", "subject", "serum"], aliases=_ALIASES, name="the serum table")
    table.require("lipid")
    if "subject" in table:
        values = pd.Series(_concentrations(table, "serum"), _keys(table, "lipid", "subject"))
        table.faults.raise_any()
        serum = values.unstack("lipid")
    else:
        columns = {name: _concentrations(table, name) for name in table.columns if name != "lipid"}
        serum = pd.DataFrame(columns, _keys(table, "lipid").get_level_values(0)).T
        table.faults.raise_any()
    if not (serum.reindex(columns=lipids) > 0).any(axis=None):
        raise InputError(
            f"{table.name} has no positive value for any fitted lipid, such as {first_few(lipids[:3])}."
        )
    return serum.loc[in_natural_order(serum.index)].clip(lower=0)
