"""Measurements that no fit saw: reading them, and scoring the prediction beside a trivial baseline."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from sbmlkit.analyses.prediction.tables import Followed
from sbmlkit.errors import Faults, InputError, did_you_mean, first_few, require
from sbmlkit.estimation.batches import Spool
from sbmlkit.estimation.contrasts import band
from sbmlkit.estimation.quantities import Quantities
from sbmlkit.problem.changes import UNCHANGED, start_of
from sbmlkit.problem.expression import Expr
from sbmlkit.problem.problem import Problem
from sbmlkit.runs.runner import member_generator
from sbmlkit.tables.grids import split_unit
from sbmlkit.tables.series import read_series
from sbmlkit.tables.table import TableSource
from sbmlkit.tables.time_units import time_unit_in
from sbmlkit.tables.units import SECONDS, conversion_factor

_ALIASES = {
    "observable": ["observableId", "id", "output", "variable", "species"],
    "condition": ["simulationConditionId", "experimentId", "experiment", "conditionId", "group"],
}
_NOISY_DRAWS = 4000
_NOISE_STREAM = 1


class HeldOut:
    """`rows` has id, condition, scenario, time, value and the value's own `error`, if the table gives one."""

    def __init__(
        self,
        source: TableSource,
        problem: Problem,
        catalogues: Mapping[str, Quantities],
        scenarios: Sequence[str],
    ) -> None:
        self._catalogues = catalogues
        read = read_series(
            source, "observable", labels=("condition", "scenario"), aliases=_ALIASES, name="data"
        )
        table, units = read.attrs["source"], (read.attrs["time_unit"], time_unit_in(problem.model.time_unit))
        if "mean" in read:
            read = read.assign(
                value=read["mean"], error=read["sem"].fillna(read["sd"] / read["n"].fillna(1) ** 0.5)
            )
        self.empty = int(read["value"].isna().sum())
        read = read[read["value"].notna()].reindex(
            columns=[*read.columns.drop("error", errors="ignore"), "error"]
        )
        require(len(read) > 0, f"{table} has no measured value.")
        to_model = SECONDS[units[0]] / SECONDS[units[1]] if all(units) else 1.0
        only, faults, rows = next(iter(catalogues)) if len(catalogues) == 1 else "", Faults(), []
        for row in read.itertuples():
            with faults.gather(f"{table}, line {row.line}"):
                condition = _among(row.condition or only, catalogues, "condition")
                name, factor = _quantity(row.observable, catalogues[condition])
                time, start = row.time * to_model, start_of(problem, condition)
                require(
                    start <= time < math.inf,
                    f"time {time:g} must be finite and not before the start, at {start:g}.",
                )
                scenario = _among(row.scenario or UNCHANGED, scenarios, "scenario")
                rows.append((name, condition, scenario, time, row.value * factor, row.error * factor))
        faults.raise_any()
        self.rows = pd.DataFrame(rows, columns=["id", "condition", "scenario", "time", "value", "error"])
        places = dict.fromkeys((row[1], row[0], row[3]) for row in rows)
        self._noise = {place: catalogues[place[0]].noise(*place[1:]) for place in places}

    @property
    def times(self) -> list[float]:
        return self.rows["time"].unique().tolist()

    def ids(self, condition: str) -> list[str]:
        return self.rows["id"][self.rows["condition"] == condition].unique().tolist()

    def noise_formulas(self, condition: str) -> list[Expr]:
        """Those that vary between members. They are followed after the condition's quantities."""
        formulas = (noise.sd for place, noise in self._noise.items() if noise and place[0] == condition)
        return [formula for formula in dict.fromkeys(formulas) if formula.op != "number"]

    def scores(self, spool: Spool, followed: Mapping[str, Followed], seed: int) -> dict[str, pd.DataFrame]:
        rng, parts = member_generator(seed, _NOISE_STREAM), []
        for (name, condition, scenario), rows in self.rows.groupby(
            ["id", "condition", "scenario"], sort=False
        ):
            own, job, formulas = followed[condition], (condition, scenario), self.noise_formulas(condition)
            values, ends = spool.read(job, own.index[name]), []
            places = np.searchsorted(own.times, rows["time"])
            for row, place in zip(rows.itertuples(), places, strict=True):
                noise, sd, logarithmic = (
                    self._noise[condition, name, row.time],
                    np.nan_to_num(row.error),
                    False,
                )
                if noise and math.isnan(row.error):
                    sd, logarithmic = noise.sd.value, noise.logarithmic
                    if noise.sd in formulas:
                        sd = spool.read(job, len(own.ids) + formulas.index(noise.sd))[place]
                errors = sd * rng.standard_normal((-(-_NOISY_DRAWS // values.shape[1]), values.shape[1]))
                noisy = values[place] * np.exp(errors) if logarithmic else values[place] + errors
                ends.append(band(noisy.ravel())[1:])
            times, means = self._catalogues[condition].measured(name)
            finite = np.isfinite(times)
            baseline = np.interp(rows["time"], times[finite], means[finite]) if finite.any() else np.nan
            lower, upper = np.array(ends).T
            seen = rows["time"].isin(times) & np.isclose(baseline, rows["value"], rtol=1e-9, atol=0)
            parts.append(
                rows.assign(
                    median=band(values[places]).median, lower=lower, upper=upper, baseline=baseline, fitted=seen,
                    covered=(lower <= rows["value"]) & (rows["value"] <= upper),
                )
            )  # fmt: skip
        scored = pd.concat(parts).sort_index()
        return {"held_out": scored, "scores": _by_quantity(scored)}


def _by_quantity(scored: pd.DataFrame) -> pd.DataFrame:
    squares = scored.assign(
        error=(scored["median"] - scored["value"]) ** 2,
        baseline_error=(scored["baseline"] - scored["value"]) ** 2,
    ).groupby("id", sort=False)
    table = squares[["error", "baseline_error"]].mean() ** 0.5
    return table.assign(covered=squares["covered"].mean(), points=squares.size()).reset_index()


def _among(name: str, known: Sequence[str] | Mapping[str, object], what: str) -> str:
    require(bool(name), f"it needs a {what}, as there are several: {first_few(known)}.")
    if name not in known:
        raise InputError(f"there is no {what} {name!r}.{did_you_mean(name, known)}")
    return name


def _quantity(header: str, quantities: Quantities) -> tuple[str, float]:
    """The id that a header such as "TG (mM)" means, and the factor to that id's unit."""
    if header in quantities:
        return header, 1.0
    label, unit = split_unit(header)
    named = [key for key, quantity in quantities.items() if quantity.name.lower() == label.lower()]
    name = _among(label if label in quantities or not named else named[0], quantities, "quantity")
    own = quantities[name].unit
    factor = conversion_factor(unit, own) if unit and own else 1
    require(factor is not None, f"{header!r} cannot be converted to the unit of {name}, {own}.")
    return name, float(factor or 1)
