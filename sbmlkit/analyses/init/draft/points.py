"""The user's table as measured points, each with its match in the model and its condition."""

import re
from dataclasses import dataclass, replace

import pandas as pd

from sbmlkit.analyses.init.draft.matching import Match, Matcher
from sbmlkit.analyses.init.draft.remarks import Remarks
from sbmlkit.analyses.init.draft.stated_units import REPLICATE, split_value_unit, with_units_in_names
from sbmlkit.errors import InputError, first_few, require
from sbmlkit.problem.model import Model
from sbmlkit.tables.grids import plain_spelling, simplify, split_unit
from sbmlkit.tables.series import (
    STATISTICS,
    has_column_per_series,
    read_series_table,
    series_of,
    split_statistic,
)
from sbmlkit.tables.table import Table, TableSource

ONLY_CONDITION = "baseline"

_KEY = "observable"
_LABELS = ("condition", "treatment", "group", "genotype", "strain", "diet", "cell line", "experiment")
_ALIASES = {_KEY: ["observableId"], "condition": ["conditions", "conditionId", "simulationConditionId"]}
# Columns that tell replicates apart or annotate them, and so change nothing.
_ASIDES = re.compile(r"(?:mouse|rat|animal|subject|patient|donor|sample|well|unit|note|comment|)s?(?:id|no)?")


@dataclass(frozen=True)
class Points:
    """`rows` has name, condition, time, value, sd, sem, n and line; `settings` is by condition and id."""

    rows: pd.DataFrame
    matches: dict[str, Match]
    unmatched: dict[str, str]  # with a suggestion
    settings: dict[str, dict[str, float]]
    inputs: list[Match]  # of the columns that give settings
    source: str
    time_unit: str


def read_points(source: TableSource, model: Model, matcher: Matcher, remarks: Remarks) -> Points:
    ids = {name for name in model.quantities if name != "t" and name.lower() != "time"}
    table = read_series_table(source, _KEY, labels=_LABELS, aliases=_ALIASES, verbatim=ids, name="the table")
    table, unit = split_value_unit(table)
    table = with_units_in_names(_with_key(table, matcher), _KEY, unit)
    wide = has_column_per_series(table, _KEY)
    inputs = _inputs(table, model, matcher, wide)
    setting_columns = {column: match.formula for column, match in inputs.items()}
    conditions, settings = _conditions(table, setting_columns, model)
    table = replace(table, cells=table.cells.drop(columns=[*setting_columns, *_LABELS], errors="ignore"))
    series = series_of(_without_unmatched(table, matcher) if wide else table, _KEY, unnamed="value")
    rows = series.rename(columns={_KEY: "label", "mean": "value"})
    rows = rows.reindex(columns=["label", "time", "value", "sd", "sem", "n", "line"])
    rows["condition"] = conditions[rows["line"]].to_numpy()
    _refuse_inputs_that_vary(table, rows, setting_columns, settings)
    names = pd.Series(list(settings))
    if len(alike := names[names.map(plain_spelling).duplicated(keep=False)]):
        remarks.warnings.append(
            f"The conditions {first_few(alike)} differ only in spelling, but were kept apart."
        )
    for column in series.attrs["ignored"]:
        if not _ASIDES.fullmatch(simplify(column)) and table.cells[[column]].nunique().max() > 1:
            remarks.warnings.append(
                f"The column {column!r} was not used, so rows that differ only in it count as replicates."
                f"{matcher.suggestion(column)} If it sets a value of the model, add --match '{column}=ID'."
            )
    labels = list(rows["label"].unique())
    matches = matcher.find_all(labels)
    unmatched = {
        label: matcher.suggestion(label)
        for label in labels
        if label not in matches and not (wide and _ASIDES.fullmatch(simplify(label)))
    }
    if not matches:
        raise InputError(
            f"Nothing in {table.name} matches the model (species: {first_few(model.ids('species'))}). "
            "Say what each name measures with --match NAME=FORMULA.",
            *(f"{label!r} matches nothing.{hint}" for label, hint in unmatched.items()),
        )
    rows = rows[rows["label"].isin(list(matches))]
    if empty := int(rows["value"].isna().sum()):
        remarks.assumed.append(f"Empty values were left out: {empty}.")
    rows = rows.dropna(subset="value").assign(name=lambda r: r["label"].map(lambda x: matches[x].name))
    require(len(rows) > 0, f"{table.name} has no values for {first_few(matches)}.")
    time_unit = series.attrs["time_unit"] or split_unit(table.spellings.get("time", ""))[1]
    return Points(rows, matches, unmatched, settings, list(inputs.values()), table.name, time_unit)


def _with_key(table: Table, matcher: Matcher) -> Table:
    """In a long table, the column whose cells name the model's quantities says what a row measures."""
    long = "value" in table or "mean" in table or "time" not in table
    if _KEY in table or not (long or any(map(REPLICATE.fullmatch, table.columns))):
        return table
    words = {
        position: [
            cell
            for cell in table.cells.iloc[:, position].unique()[:200]
            if cell[:1].isalpha() or cell[:1] == "["
        ]
        for position, column in enumerate(table.columns)
        if column not in (*_LABELS, *STATISTICS, "time", "replicate")
    }
    scores = {
        position: (len(matcher.find_all(cells)), not _ASIDES.fullmatch(simplify(table.columns[position])))
        for position, cells in words.items()
        if cells
    }
    best = max(scores, key=scores.__getitem__, default=None)
    if best is None or not any(scores[best]):
        return table
    columns = [_KEY if position == best else column for position, column in enumerate(table.columns)]
    return replace(table, cells=table.cells.set_axis(columns, axis=1))


def _inputs(table: Table, model: Model, matcher: Matcher, wide: bool) -> dict[str, Match]:
    """Columns such as "dose" that set a value of the model. Beside measured columns, a start is "A(0)"."""
    changing = {*model.states, *(name for event in model.events for name in event.assignments)}
    found = {}
    for column in table.columns:
        bare, unit = split_unit(column)
        start, unit = (bare, unit) if split_unit(bare)[1] else (column, "")
        is_start = split_unit(start)[1].lower() in ("0", "initial")
        match = None if column in (_KEY, "time", *STATISTICS) else matcher.find(start if is_start else column)
        if match and match.formula in model.index and (is_start or not wide or match.formula not in changing):
            found[column] = replace(match, unit=unit) if is_start else match
    return found


def _conditions(
    table: Table, setting_columns: dict[str, str], model: Model
) -> tuple[pd.Series, dict[str, dict[str, float]]]:
    """The condition of each line, and the values that each condition sets."""
    labels = [
        c for c in _LABELS if c in table and c not in setting_columns and table.text(c, optional=True).any()
    ]
    words = pd.DataFrame({column: table.text(column) for column in labels}, index=table.lines)
    values = pd.DataFrame({name: table.numbers(c) for c, name in setting_columns.items()}, index=table.lines)
    names = pd.Series([", ".join(row) for row in words.to_numpy()], index=table.lines)
    for name in values:
        if not labels or values[name].groupby(names).nunique().max() > 1:
            names = (names + f", {name}=" + values[name].map("{:.12g}".format)).str.removeprefix(", ")
    names = names.replace("", ONLY_CONDITION)
    settings = {
        name: _stated_in(name, model) | values.loc[line].to_dict()
        for line, name in names.drop_duplicates().items()
    }
    return names, settings


def _stated_in(label: str, model: Model) -> dict[str, float]:
    """What a label such as "dose=10; k2=0" sets."""
    pairs = re.findall(
        r"(\w+) ?= ?([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?) *(?:$|;|, | (?=\w+ ?=))", label
    )
    return {name: float(value) for name, value in pairs if name in model.index}


def _refuse_inputs_that_vary(
    table: Table, rows: pd.DataFrame, setting_columns: dict[str, str], settings: dict[str, dict[str, float]]
) -> None:
    """A column that differs between time points is a measured input, not a row of experiments."""
    shares_a_time = rows.groupby("time")["condition"].nunique().max() > 1
    for column, name in setting_columns.items():
        split_by_it = sum(f"{name}=" in condition for condition in settings) > 1
        require(
            shares_a_time or not split_by_it or len({values[name] for values in settings.values()}) < 2,
            f"{table.name}: {column!r} changes with time, but {name} is constant in the model. Give it a "
            "rule or events there; or, if these are separate experiments, name them in a column 'condition'.",
        )


def _without_unmatched(table: Table, matcher: Matcher) -> Table:
    """Empty the columns that mean nothing to the model, as they may hold anything."""
    about = {column: split_statistic(column)[0] for column in table.columns}
    matched = matcher.find_all(list(dict.fromkeys([*about, *about.values()])))
    cells = table.cells.copy()
    for position, column in enumerate(table.columns):
        if not {column, about[column]} & {*matched, *STATISTICS, "time"}:
            cells.iloc[:, position] = ""
    return replace(table, cells=cells)
