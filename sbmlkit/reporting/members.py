"""What the reports of `predict`, `sensitivity` and `design` all say about the members that they ran."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from sbmlkit.errors import first_few
from sbmlkit.reporting.report import Section

TERMS = {
    "member": "One set of parameter values that fits the data. The spread of the members is the uncertainty.",
    "band": "The range that holds the central 95% of the members.",
}


def moment(time: float, unit: str) -> str:
    """Such as "at 56 d"."""
    return (
        "at steady state" if time == float("inf") else f"at {time:g} {unit}" if unit else f"at time {time:g}"
    )


def with_band(row: Any, digits: int = 3) -> str:
    """The `median` of a table's row, with its `lower` and `upper` ends if it has any."""
    ends = "" if pd.isna(row.lower) else f" ({row.lower:.{digits}g} to {row.upper:.{digits}g})"
    return f"{row.median:.{digits}g}{ends}"


def names_of(quantities: pd.DataFrame) -> dict[str, str]:
    """What to call each id: its name, with the id if an earlier one has that name too."""
    shared = quantities["name"].duplicated() & (quantities["name"] != quantities["id"])
    names = quantities["name"].where(~shared, quantities["name"] + " (" + quantities["id"] + ")")
    return dict(zip(quantities["id"], names, strict=True))


def with_condition_names(
    summary: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]
) -> dict[str, pd.DataFrame]:
    """The tables with each condition's name in place of its id, also where a contrast is between two."""
    renamed, names = dict(tables), summary["condition_names"]
    for key, table in tables.items() if names else ():
        columns = {"condition": table["condition"].replace(names)} if "condition" in table else {}
        for side in {"a", "b"}.intersection(table):
            columns[side] = table[side].where(table["scenario"].fillna("") == "", table[side].replace(names))
        renamed[key] = table.assign(**columns)
    return renamed


def fit_lines(summary: Mapping[str, Any]) -> list[str]:
    source = f"{summary['members']} members from {summary['made_by']}"
    return [*summary["fit"], *([f"This rests on {source}."] if summary["members"] > 1 else [])]


def beyond_warnings(summary: Mapping[str, Any], end: float) -> list[str]:
    """For a result that reaches to the time `end`."""
    if end <= summary["last_measured"]:
        return []
    what = {
        "constant": "the model is taken to hold as it was fitted",
        "drifting": "each member's parameters go on drifting as the drift's prior says, so the bands widen",
        "held": "these members hold their last parameter values. The bands leave out any further drift, and "
        "are too narrow",
    }
    last = moment(summary["last_measured"], summary["time_unit"])
    return [f"The last measurement is {last}. Past it, {what[summary['beyond']]}."]


def failure_warnings(failures: pd.DataFrame, what: str = "members", table: str = "failures") -> list[str]:
    if failures.empty:
        return []
    keys = [key for key in ("scenario", "condition") if key in failures]
    counts = (
        f"{count} in {', '.join(key)}" for key, count in failures.value_counts(keys, sort=False).items()
    )
    return [
        f"Some {what} could not be simulated and are left out, which may bias the rest: {first_few(counts)}. "
        f"The first is number {failures['member'].iloc[0]}: {failures['reason'].iloc[0].rstrip('.')}. "
        f"{table}.tsv lists them all."
    ]


def failure_sections(failures: pd.DataFrame) -> list[Section]:
    return [] if failures.empty else [Section("Failures", table=failures, searchable=True, detail=True)]
