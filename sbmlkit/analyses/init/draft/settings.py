"""The table's conditions, the values that each sets, and the inputs that change over time within it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from sbmlkit.analyses.init.draft.matching import Match, Matcher
from sbmlkit.analyses.init.draft.remarks import Remarks
from sbmlkit.errors import Faults, InputError, first_few, require
from sbmlkit.tables.cells import MAYBE_THOUSANDS, plain_number
from sbmlkit.tables.grids import split_unit
from sbmlkit.tables.units import number_and_unit

ONLY_CONDITION = "baseline"
LABELS = ("condition", "treatment", "group", "genotype", "strain", "diet", "cell line", "experiment")
INPUT_ROLES = ("input", "steps", "lines")

_ASSIGNMENT = re.compile(r"(\w+) ?= ?(.*?) *(?:$|;|, |,(?=\w+ ?=)| (?=\w+ ?=))")


@dataclass(frozen=True)
class TableSettings:
    """`values` are by condition. Each input has the columns condition, time, value and interpolation."""

    values: dict[str, dict[Match, float]]
    inputs: dict[Match, pd.DataFrame]


def read_settings(
    rows: pd.DataFrame,
    matches: Mapping[str, Match],
    matcher: Matcher,
    roles: Mapping[str, str],
    source: str,
    remarks: Remarks,
) -> tuple[pd.DataFrame, TableSettings]:
    """Also returns the rows that are measurements, each with its whole condition."""
    columns = {
        match: column for column in rows if column[0] == "=" and (match := matcher.setting(column[1:], False))
    }
    rows = rows.assign(condition=_labels(rows, list(columns.values()), source))
    constants, courses, wishes = dict[Match, str](), {}, {}
    for match, column in sorted(columns.items(), key=lambda item: rows[item[1]].nunique()):
        wishes[match] = roles.get(column[1:]) or roles.get(split_unit(column[1:])[0], "")
        others = rows[list(constants.values())]
        if wishes[match] in INPUT_ROLES or (
            not wishes[match] and _is_input(rows, others, column, matcher, source)
        ):
            courses[match] = column
        else:
            constants[match] = column
    for match, column in ((match, column) for match, column in columns.items() if match in constants):
        rows = _split_by(rows, match, column, source)
    rows = rows.assign(condition=rows["condition"].replace("", ONLY_CONDITION))
    given = {
        match: rows.drop_duplicates(["condition", "time", "line", column]).assign(value=rows[column])
        for match, column in courses.items()
    }
    for label, own in rows.groupby("label", sort=False):  # a constant that has rows, or columns, of its own
        if (
            matcher.setting(label, True)
            and own.dropna(subset="value").groupby("condition")["time"].nunique().max() > 1
        ):
            given[matches[label]], wishes[matches[label]] = own, roles.get(matches[label].name, "")
            rows = rows[rows["label"] != label]
    in_columns = {match.formula for match, column in constants.items() if rows[column].notna().all()}
    values = {
        name: {
            m: value for m, value in _stated_in(name, matcher, source).items() if m.formula not in in_columns
        }
        | {
            match: float(own[column].dropna().iloc[0])
            for match, column in constants.items()
            if own[column].count()
        }
        for name, own in rows.groupby("condition", sort=False)
    }
    for match, own in list(given.items()):
        levels = own.dropna(subset="value").groupby("condition")["value"]
        if wishes[match] == "condition" or (not wishes[match] and levels.nunique().max() == 1):
            require(levels.nunique().max() == 1, f"{source}: {match.name} differs within a condition.")
            for name, level in levels.first().items():
                values.get(name, {})[match] = level
            del given[match]
    inputs = {match: _course(match, own, wishes[match], remarks) for match, own in given.items()}
    return rows, TableSettings(values, inputs)


def _labels(rows: pd.DataFrame, settings: list[str], source: str) -> list[str]:
    used = [label for label in LABELS if (rows[label] != "").any()]
    filled = rows["value"].notna() | (rows["side"] != 0) | rows[settings].notna().any(axis=1)
    Faults(
        f"{source}, line {line}: {label} is empty. Fill it in, or remove the row."
        for label in used
        for line in rows["line"][filled & (rows[label] == "")]
    ).raise_any()
    return [", ".join(dict.fromkeys(filter(None, labels))) for labels in rows[used].to_numpy()]


def _is_input(rows: pd.DataFrame, others: pd.DataFrame, column: str, matcher: Matcher, source: str) -> bool:
    """Does a column change over time within a subject or group, and not just between experiments?"""
    title = column[1:]
    if matcher.is_start(title):
        return False
    unit = pd.concat([rows[["condition", "subject", "replicate"]], others], axis=1)
    known = (
        rows[[column, "time"]]
        .assign(unit=unit.groupby(list(unit), dropna=False).ngroup())
        .dropna()
        .drop_duplicates()
    )
    if known.empty or known.groupby("unit")[column].nunique().max() < 2:
        return False
    at_a_time = known.groupby(["unit", "time"]).size()
    lasting = known.groupby(["unit", column]).size() > 1
    if at_a_time.max() > 1 and (lasting.mean() >= 0.5 or (at_a_time > 1).groupby("unit").sum().max() < 2):
        return False
    require(
        at_a_time.max() == 1 and matcher.setting(title, True) is not None,
        f"{source}: {title!r} may be an input that changes over time, or may set each experiment apart. "
        f"Say which with --column '{title}=input' or --column '{title}=condition'.",
    )
    return True


def _split_by(rows: pd.DataFrame, match: Match, column: str, source: str) -> pd.DataFrame:
    """Each value of a setting is a condition, unless the labels already tell them apart."""
    names = rows["condition"]
    if (names != "").any() and rows[column].groupby(names).nunique().max() < 2:
        return rows
    measured = rows["value"].notna() | (rows["side"] != 0)
    Faults(
        f"{source}, line {line}: {column[1:]} is missing. Give a number, or remove the row."
        for line in rows["line"][rows[column].isna() & measured]
    ).raise_any()
    names = (names + f", {match.formula}=" + rows[column].map("{:.12g}".format)).str.removeprefix(", ")
    return rows.assign(condition=names)[rows[column].notna()]


def _stated_in(label: str, matcher: Matcher, source: str) -> dict[Match, float]:
    """What a label such as "dose=10 nM; k2=0" sets."""
    values = {}
    for name, text in _ASSIGNMENT.findall(label):
        if (match := matcher.setting(name, False)) and (name not in ("n", "N") or match.how == "id"):
            stated = number_and_unit(text)
            if not stated or ("," in text and re.fullmatch(MAYBE_THOUSANDS, stated[0])):
                raise InputError(
                    f"{source}: the label {label!r} sets {name} to {text!r}. Give a plain number, such as "
                    f"0.5."
                )
            values[replace(match, how="label", unit=stated[1])] = float(plain_number(stated[0]))
    return values


def _course(match: Match, rows: pd.DataFrame, wish: str, remarks: Remarks) -> pd.DataFrame:
    """A level that mostly repeats is a protocol, which runs in steps. Any other was measured."""
    known = rows.dropna(subset="value")
    require(len(known) > 0, f"The input {match.name} has no values.")
    course = known.groupby(["condition", "time"], as_index=False)["value"].mean()
    changes = course.groupby("condition")["value"].diff().dropna()
    changes = changes[changes.ne(0).groupby(course["condition"]).transform("any")]
    kind = wish if wish in ("steps", "lines") else "steps" if changes.eq(0).mean() >= 0.5 else "lines"
    how, other = ("joined by lines", "steps") if kind == "lines" else ("each held until the next", "lines")
    remarks.assumed.append(
        f"{match.name} is an input over time in {first_few(course['condition'].unique())}: "
        f"{'the means of ' * (len(known) > len(course))}its values, {how}. "
        f"For {other}, add --column '{match.name}={other}'; for separate experiments, "
        f"'{match.name}=condition'."
    )
    return course.assign(interpolation=kind)
