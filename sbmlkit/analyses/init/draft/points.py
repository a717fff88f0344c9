"""The user's table as measured points, each with its match in the model and its condition."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from sbmlkit.analyses.init.draft.matching import Match, Matcher
from sbmlkit.analyses.init.draft.remarks import Remarks
from sbmlkit.analyses.init.draft.settings import INPUT_ROLES, LABELS, TableSettings, read_settings
from sbmlkit.errors import InputError, did_you_mean, first_few, require
from sbmlkit.problem.model import Model
from sbmlkit.tables.grids import split_unit
from sbmlkit.tables.schema import Schema
from sbmlkit.tables.series import Tidy, read_tidy
from sbmlkit.tables.spread import ERRORS
from sbmlkit.tables.table import TableSource

ROLES = (
    "time",
    "observable",
    "condition",
    "subject",
    "replicate",
    "value",
    *ERRORS,
    "unit",
    *INPUT_ROLES,
    "ignore",
)


@dataclass(frozen=True)
class Points:
    """`rows` has label, name, condition, subject, time, value, sd, sem, n, logged and line.

    A censored row has its limit as its value, and `side` -1 if the truth lies below that, or 1 if above.
    """

    rows: pd.DataFrame
    matches: dict[str, Match]
    unmatched: dict[str, str]  # with a suggestion
    settings: TableSettings
    source: str
    time_unit: str
    reading: list[str]


def read_points(
    source: TableSource,
    model: Model,
    matcher: Matcher,
    remarks: Remarks,
    *,
    sample_sheet: TableSource | None,
    roles: Mapping[str, str],
    time_zero: str,
) -> Points:
    for title, role in roles.items():
        require(
            role in ROLES,
            f"--column {title}: {role!r} is none of {', '.join(ROLES)}.{did_you_mean(role, ROLES)}",
        )
    inputs = {title for title, role in roles.items() if role in INPUT_ROLES}
    schema = Schema(
        "observable",
        LABELS,
        {"observable": ["observableId"]},
        "the table",
        unnamed="value",
        sample_sheet=sample_sheet,
        time_zero=time_zero,
        censoring=True,
        recognises=lambda name: matcher.find(name) is not None,
        sets=lambda title, wide: (
            matcher.setting(title, wide and inputs.isdisjoint({title, split_unit(title)[0]})) is not None
        ),
        verbatim={name for name in model.quantities if name != "t" and name.lower() != "time"},
        roles={title: role for title, role in roles.items() if title not in inputs},
    )
    tidy = read_tidy(source, schema)
    for title in roles:
        require(
            title in tidy.titles or title in tidy.points["observable"].cat.categories,
            f"--column: {tidy.source} has no column {title!r}.{did_you_mean(title, tidy.titles)}",
        )
    rows = _plain_rows(tidy)
    matches = matcher.find_all(list(rows["label"].unique()))
    unmatched = {label: matcher.suggestion(label) for label in tidy.unmatched}
    if not matches:
        raise InputError(
            f"Nothing in {tidy.source} matches the model (species: {first_few(model.ids('species'))}). "
            "Say what each name measures with --match NAME=FORMULA, or what each column holds with "
            "--sample-sheet.",
            *(f"{label!r} matches nothing.{hint}" for label, hint in unmatched.items()),
        )
    rows, settings = read_settings(rows, matches, matcher, roles, tidy.source, remarks)
    rows = rows.assign(name=[matches[label].name for label in rows["label"]])
    rows = _with_limits(rows, remarks).dropna(subset="value")
    require(len(rows) > 0, f"{tidy.source} has no values for {first_few(matches)}.")
    measured = {label: matches[label] for label in rows["label"].unique()}
    return Points(rows, measured, unmatched, settings, tidy.source, tidy.time_unit, tidy.reading())


def _plain_rows(tidy: Tidy) -> pd.DataFrame:
    """Each row's label is its name with its unit, as in "A (mM)"."""
    rows = tidy.linear()
    rows = rows.astype(dict.fromkeys(rows.select_dtypes("category"), object))
    labels = [
        f"{name} ({unit})" if unit and not split_unit(name)[1] else name
        for name, unit in zip(rows["observable"], rows["unit"], strict=True)
    ]
    logged = rows["scale"].isin(["2", "10", "e"])
    return rows.assign(
        label=labels, logged=logged, **{error: rows.get(error, float("nan")) for error in ERRORS}
    )


def _with_limits(rows: pd.DataFrame, remarks: Remarks) -> pd.DataFrame:
    """A limit of detection that the table does not state is no higher than the least value detected."""
    values = rows.groupby("label")["value"]
    positive = rows["value"].where(rows["value"] > 0).groupby(rows["label"])
    nearest = positive.transform("min").where(rows["side"] < 0, values.transform("max"))
    unstated = (rows["side"] != 0) & rows["limit"].isna()
    for (name, side), limit in nearest[unstated].groupby([rows["name"], rows["side"]]).first().items():
        require(
            pd.notna(limit),
            f"{name} has only values beyond a limit that is not stated. Write it, as in <0.4.",
        )
        remarks.assumed.append(
            f"The table states no {'lower' if side < 0 else 'upper'} limit for {name}, so its "
            f"{'least' if side < 0 else 'greatest'} value, {limit:g}, stands in. To state it, write <0.4 or "
            f">7."
        )
    return rows.assign(value=rows["value"].where(rows["side"] == 0, rows["limit"].fillna(nearest)))
