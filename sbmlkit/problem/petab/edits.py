"""Changes to a problem, made in its PEtab tables so that they are validated and exported like any other."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Literal, TypeAlias, TypedDict

import numpy as np
import pandas as pd

from sbmlkit.errors import Faults, InputError, did_you_mean, require


class ParameterChange(TypedDict, total=False):
    """Values and bounds are on linear scale."""

    nominal: float
    lower: float
    upper: float
    estimate: bool
    scale: Literal["lin", "log", "log10"]


PriorChange: TypeAlias = tuple[str, *tuple[float, ...]] | None

_PARAMETER_COLUMNS = {
    "nominal": "nominalValue",
    "lower": "lowerBound",
    "upper": "upperBound",
    "estimate": "estimate",
    "scale": "parameterScale",
}
_CENSORING_COLUMNS = ["measurementType", "censoringBounds"]
_EXPERIMENT_COLUMNS = ("preequilibrationConditionId", "simulationConditionId", "experimentId")


def require_known(names: Collection[str], parameters: Collection[str]) -> None:
    Faults(
        f"{name!r} is not in the parameter table.{did_you_mean(str(name), parameters)}"
        for name in names
        if name not in parameters
    ).raise_any()


def with_cells(table: pd.DataFrame, cells: Mapping[str, Mapping[str, str]]) -> pd.DataFrame:
    """A parameter table with these cells, by id and column. A new id or column is added."""
    rows = {row["parameterId"]: row for row in table.to_dict("records")}
    for name, changed in cells.items():
        rows[name] = {**rows.get(name, {"parameterId": name}), **changed}
    return pd.DataFrame(rows.values(), dtype=object).fillna("") if rows else table


def parameter_cells(name: str, change: ParameterChange, version: int) -> dict[str, str]:
    require(
        isinstance(change, Mapping),
        f"The change of {name!r} must be a dict such as {{'nominal': 2, 'upper': 10}}; got {change!r}.",
    )
    for key in change.keys() - _PARAMETER_COLUMNS.keys():
        raise InputError(
            f"A parameter has no {key!r}, only {', '.join(_PARAMETER_COLUMNS)}."
            + did_you_mean(str(key), _PARAMETER_COLUMNS)
        )
    cells = {_PARAMETER_COLUMNS[key]: str(value) for key, value in change.items()}
    if isinstance(estimate := change.get("estimate"), bool | np.bool_):
        cells["estimate"] = str(int(estimate)) if version == 1 else str(estimate).lower()
    return cells


def prior_cells(name: str, prior: PriorChange, version: int) -> dict[str, str]:
    require(
        prior is None or (isinstance(prior, tuple | list) and len(prior) > 0),
        f"The prior of {name!r} must be None or a tuple such as ('normal', 1, 0.2); got {prior!r}.",
    )
    kind, *arguments = prior or ("",)
    columns = (
        ("objectivePriorType", "objectivePriorParameters")
        if version == 1
        else ("priorDistribution", "priorParameters")
    )
    return dict(zip(columns, (str(kind), ";".join(map(str, arguments))), strict=True))


def measurement_table(edited: pd.DataFrame, parsed: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """PEtab's table for an edited copy of `parsed`, which has a row for each row of `table`."""
    absent = [name for name in ("observable", "experiment", "time", "value") if name not in edited]
    require(not absent, f"The measurements lack the columns {', '.join(absent)}.")
    edited = edited.reindex(columns=parsed.columns).reset_index(drop=True)

    def rows_like(column: str) -> pd.DataFrame:
        first = table.set_axis(parsed[column])[~parsed[column].duplicated().to_numpy()]
        return first.reindex(edited[column].astype(object)).reset_index(drop=True).fillna("")

    new, of_experiment = rows_like("source"), rows_like("experiment")
    measured = edited["experiment"].isin(parsed["experiment"])
    for column in (column for column in _EXPERIMENT_COLUMNS if column in table):
        unmeasured = "" if column == _EXPERIMENT_COLUMNS[0] else edited["experiment"]
        new[column] = of_experiment[column].where(measured, unmeasured)
    new = new.assign(observableId=edited["observable"], time=edited["time"], measurement=edited["value"])
    for column, own in (("observableParameters", "overrides"), ("noiseParameters", "noise_overrides")):
        cells = [_listed(items) for items in edited[own]]
        if column in table or any(cells):
            new[column] = cells
    if "measurementType" in new:
        new[_CENSORING_COLUMNS] = ""
    return with_censoring_columns(new, edited)


def with_censoring_columns(table: pd.DataFrame, parsed: pd.DataFrame) -> pd.DataFrame:
    """Censored rows as pyPESTO has them, with a limit in place of the measurement: PEtab needs a number."""
    censored = parsed["lower"].notna().to_numpy()
    if not censored.any():
        return table
    table = table.assign(**{name: table.get(name, "") for name in _CENSORING_COLUMNS}).astype(object)
    limits = parsed.loc[censored, ["lower", "upper"]].to_numpy().tolist()
    table.loc[censored, ["measurement", *_CENSORING_COLUMNS]] = [_censoring(*pair) for pair in limits]
    return table


def _listed(items: Sequence[float | str] | float | str) -> str:
    if isinstance(items, tuple | list):
        return ";".join(map(str, items))
    return "" if pd.isna(items) else str(items)


def _censoring(lower: float, upper: float) -> list[str]:
    kind = "left" if lower == -math.inf else "right" if upper == math.inf else "interval"
    limits = [limit for limit in (lower, upper) if math.isfinite(limit)]
    return [_listed(limits[-1:]), f"{kind}-censored", _listed(limits)]
