"""Time courses from a table in any common layout: long, a column per time, or a column per series."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sbmlkit.errors import InputError, require
from sbmlkit.tables.grids import split_unit
from sbmlkit.tables.table import Table, TableSource, read_table
from sbmlkit.tables.time_units import TIME_UNIT, time_unit_in
from sbmlkit.tables.units import conversion_factor, is_amount

STATISTICS = ("value", "mean", "sd", "sem", "n")
_Read = tuple[pd.DataFrame, list[int]]  # the points, and the positions of the columns that gave them

_ALIASES = {
    "time": ["t", "timepoint", "times", "day", "days", "hour", "hours", "minutes", "week", "weeks"]
    + [f"time_{unit}" for unit in ("s", "sec", "min", "h", "hr", "hours", "d", "days")],
    "value": ["values", "measurement", "expression"],
    "mean": ["average", "avg"],
    "sd": ["std", "s.d.", "stdev", "stddev", "standard deviation"],
    "sem": ["se", "s.e.m.", "stderr", "standard error"],
    "replicate": ["rep"],
}
_STATISTIC = r"(?P<statistic>mean|avg|sd|std|stdev|sem|se|stderr|n)"
_STATISTIC_AFTER = re.compile(rf"(?P<rest>.*[^\s_.(])[\s_.(]+{_STATISTIC}\)?", re.IGNORECASE)
_STATISTIC_BEFORE = re.compile(rf"{_STATISTIC}[\s_.]+(?P<rest>.+)", re.IGNORECASE)
_REPLICATE_SUFFIX = re.compile(r"[\s_.-]{1,3}(?:rep(?:licate)?|r)[\s_]*\d+$", re.IGNORECASE)
_REPLICATE_HEADER = re.compile(r"(?:rep(?:licate)?|r|value|sample|mouse|exp)[\s_.]*\d+", re.IGNORECASE)
_TIME_HEADER = re.compile(
    rf"(?:(?:time|t|x)[\s_=]*|(?P<before>{TIME_UNIT})[\s_]*)?(?P<time>-?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)"
    rf"[\s_]*(?P<after>{TIME_UNIT})?(?:_\d+)?",
    re.IGNORECASE,
)


def read_series(
    source: TableSource,
    key: str,
    *,
    labels: Sequence[str] = (),
    aliases: Mapping[str, Iterable[str]] | None = None,
    name: str = "table",
    unnamed: str = "",
) -> pd.DataFrame:
    """Read time courses into long form.

    Parameters
    ----------
    key
        The column that names a series, such as "gene". In a table with a column per series, the headers do.
    labels
        Other text columns to keep, such as "condition". An absent one is filled with "".
    unnamed
        The name of the one series of a table that names none. By default such a table is refused.

    Returns
    -------
    Columns `key`, `labels`, time, line, and either value (a row per replicate) or mean with sd, sem and n
    (NaN where not given). A missing value stays in as NaN, for the caller to count. `attrs` has the
    table's name as "source", "time_unit" if the header gives one, and as "ignored" the headers of the
    columns that were not used.
    """
    table = read_series_table(source, key, labels=labels, aliases=aliases, name=name)
    return series_of(table, key, labels=labels, unnamed=unnamed)


def read_series_table(
    source: TableSource,
    key: str,
    *,
    labels: Sequence[str] = (),
    aliases: Mapping[str, Iterable[str]] | None = None,
    verbatim: Collection[str] = (),
    name: str = "table",
) -> Table:
    """The first half of `read_series`, for a caller that must see the columns before `series_of` does."""
    known = [key, *labels, "time", *STATISTICS, "replicate"]
    aliases = {**_ALIASES, **(aliases or {})}
    table = read_table(source, known, aliases=aliases, verbatim=set(verbatim) - set(known), name=name)
    require(len(table) > 0, f"{table.name} has a header but no data.")
    _refuse_errors_in_other_units(table)
    return table


def _refuse_errors_in_other_units(table: Table) -> None:
    """An "SD (%)" or "SD (µM)" beside values in mM would be read as if in mM."""
    names, units = zip(*map(split_unit, table.titles), strict=True)
    for position, (column, unit) in enumerate(zip(table.columns, units, strict=True)):
        about, statistic = ("", column) if column in STATISTICS else split_statistic(names[position])
        if statistic in ("sd", "sem") and ("%" in unit or is_amount(unit)):
            owners = [p for p, name in enumerate(names) if name == about] if about else []
            owners += [p for p, other in enumerate(table.columns) if other in ("value", "mean")]
            own = units[owners[0] if owners else position - 1]
            require(
                conversion_factor(unit, own) == 1 if own else "%" not in unit,
                f"{table.name}: the errors in {table.titles[position]!r} are not in the unit of their "
                f"values{f', {own}' if own else ''}. Convert them to that unit.",
            )


def has_column_per_series(table: Table, key: str) -> bool:
    return "time" in table and not any(column in table for column in (key, "value", "mean"))


def series_of(table: Table, key: str, *, labels: Sequence[str] = (), unnamed: str = "") -> pd.DataFrame:
    single = "value" in table or "mean" in table or any(map(_REPLICATE_HEADER.fullmatch, table.columns))
    if unnamed and single and "time" in table and key not in table:
        table = replace(table, cells=table.cells.assign(**{key: unnamed}))
    described = (key, *labels, "time", "replicate")
    others = [position for position, column in enumerate(table.columns) if column not in described]
    if "time" not in table:
        series, used = _from_time_columns(table, key, others)
    elif has_column_per_series(table, key):
        series, used = _from_series_columns(table, key, others)
    elif "value" in table or "mean" in table:
        series, used = _from_long(table, key), [p for p in others if table.columns[p] in STATISTICS]
    else:
        series, used = _from_replicate_columns(table, key, others)
    for label in labels:
        series[label] = table.text(label, optional=True)[np.searchsorted(table.lines, series["line"])]
    table.faults.raise_any()
    if "mean" in series and not {"sd", "sem"} & set(series) and "value" not in series:
        series = series.rename(columns={"mean": "value"})
    statistics = ["value"] if "value" in series else ["mean", "sd", "sem", "n"]
    series = series.reindex(columns=[key, *labels, "time", *statistics, "line"]).reset_index(drop=True)
    ignored = [table.columns[position] for position in sorted(set(others) - set(used))]
    series.attrs = {
        "source": table.name,
        "time_unit": _time_unit(table),
        "ignored": list(filter(None, ignored)),
    }
    return series


def _time_unit(table: Table) -> str:
    """The unit in a header such as "time (min)" or "15 min", as s, min, h, d or weeks."""
    timed = (
        [table.spellings["time"]] if "time" in table else list(filter(_TIME_HEADER.fullmatch, table.columns))
    )
    return time_unit_in(" ".join(timed))


def _from_long(table: Table, key: str) -> pd.DataFrame:
    series = _points(table, key, table.text(key), table.numbers("time"))
    series = series.assign(
        **{column: table.numbers(column, optional=True) for column in STATISTICS if column in table}
    )
    if "mean" not in table and ("sd" in table or "sem" in table):
        return series.rename(columns={"value": "mean"})
    return series


def _from_replicate_columns(table: Table, key: str, positions: list[int]) -> _Read:
    replicates = [p for p in positions if _REPLICATE_HEADER.fullmatch(table.columns[p])]
    if not replicates:
        raise InputError(
            f"{table.name} has no column 'value', 'mean' or 'rep1'; "
            f"its header has: {', '.join(table.columns[:20])}."
        )
    rows = _points(table, key, table.text(key), table.numbers("time"))
    return _melt(table, [(rows, "value", position) for position in replicates], []), replicates


def _from_series_columns(table: Table, key: str, positions: list[int]) -> _Read:
    times, headers = table.numbers("time"), _split_headers(table, positions)
    if table.columns[0] == "":  # the row numbers that R and pandas write
        del headers[0]
    for position, (series, _) in headers.items():
        require(
            series != "",
            f"{table.name}: the column after {table.columns[position - 1]!r} has values but no header. "
            "Name it; replicates repeat their name.",
        )
    require(bool(headers), f"{table.name} has a time column but no data columns.")
    # "A (mM)" and "A_sd" are about the same series.
    names = [name for name, kind in headers.values() if kind in ("value", "mean")]
    full = {split_unit(name)[0]: name for name in names} | {name: name for name in names}
    with_errors = {full[name] for name, kind in headers.values() if kind in ("sd", "sem") and name in full}
    columns = []
    for position, (name, kind) in headers.items():
        if with_errors and table.columns[position] == "n" and table.columns.count("n") == 1:
            about, kind = sorted(with_errors), "n"
        elif kind in ("value", "mean") or full.get(name) in with_errors:
            about = [full[name]]
        else:  # STAT_n counts nothing if STAT has no errors
            about, kind = [table.columns[position]], "value"
        columns += [(_points(table, key, series, times), kind, position) for series in about]
    return _melt(table, columns, [key, "line"]), list(headers)


def _from_time_columns(table: Table, key: str, positions: list[int]) -> _Read:
    headers = _split_headers(table, positions)
    timed = {p: match for p, (rest, _) in headers.items() if (match := _TIME_HEADER.fullmatch(rest))}
    if not timed:
        raise InputError(
            f"{table.name} has neither a column 'time' nor a column per time point (such as 0, 15, 30); "
            f"its header has: {', '.join(table.columns[:20])}."
        )
    if unread := [
        table.columns[p] for p in positions if p > min(timed) and p < max(timed) and p not in timed
    ]:
        raise InputError(
            f"{table.name}: no time can be read from the headers {unread}. Give each as a number."
        )
    times = {p: float(match["time"].replace(",", ".")) for p, match in timed.items()}
    units = {(match["before"] or match["after"] or " ")[0].lower() for p, match in timed.items() if times[p]}
    if len(units) > 1:
        raise InputError(f"{table.name}: the time points in the header mix units. Give them all in one unit.")
    first_column_names_rows = key not in table and 0 in positions and 0 not in timed
    names = table.text(table.columns[0] if first_column_names_rows else key)
    columns = [(_points(table, key, names, times[p]), headers[p][1], p) for p in timed]
    return _melt(table, columns, ["time", "line"]), [*timed, *[0] * first_column_names_rows]


def _split_headers(table: Table, positions: list[int]) -> dict[int, tuple[str, str]]:
    """What each column is about, and its statistic. A bare "SD" belongs to the column before it."""
    headers: dict[int, tuple[str, str]] = {}
    for position in positions:
        header, (about, statistic) = table.columns[position], headers.get(position - 1, ("", ""))
        if about and (header in ("sd", "sem") or (header == "n" and statistic in ("sd", "sem"))):
            headers[position] = about, header
        elif split_unit(header)[0] in table.verbatim:
            headers[position] = header, "value"
        else:
            headers[position] = split_statistic(table.spellings[header] if header == "n" else header)
    return headers


def split_statistic(header: str) -> tuple[str, str]:
    """Split glucose_sd into (glucose, sd), and glucose_rep2 into (glucose, value)."""
    name, unit = split_unit(header)
    if unit and (inner := split_statistic(name))[0] != name:
        return f"{inner[0]} ({unit})", inner[1]
    match = _STATISTIC_AFTER.fullmatch(header) or _STATISTIC_BEFORE.fullmatch(header)
    if match is None or match["statistic"] == "N":  # Urea_N is a name
        return _REPLICATE_SUFFIX.sub("", header), "value"
    statistic = match["statistic"].lower()
    return match["rest"], next((s for s, words in _ALIASES.items() if statistic in words), statistic)


def _points(table: Table, key: str, names: np.ndarray | str, times: np.ndarray | float) -> pd.DataFrame:
    return pd.DataFrame({key: names, "time": times, "line": table.lines})


def _melt(table: Table, columns: list[tuple[pd.DataFrame, str, int]], point: list[str]) -> pd.DataFrame:
    """Stack data columns; those that are statistics of one `point` end in one row."""
    summarised = any(statistic in ("sd", "sem") for _, statistic, _ in columns)
    parts = []
    for rows, statistic, position in columns:
        if statistic in ("value", "mean"):
            statistic = "mean" if summarised else "value"
        parts.append(rows.assign(**{statistic: table.numbers(position, optional=True)}))
    series = pd.concat(parts, ignore_index=True)
    if summarised:
        require("mean" in series, f"{table.name} has columns of errors, but none of values for them.")
        points = series.groupby(point, sort=False, as_index=False)
        if (points["mean"].count()["mean"] > 1).any():
            raise InputError(f"{table.name} has both replicate columns and errors. Give one or the other.")
        series = points.first()
    elif "n" in series:
        series = series[series["n"].isna()]
    return series.sort_values("line", kind="stable")
