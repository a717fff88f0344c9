"""Measurements that no fit saw: reading them, and scoring the prediction beside a trivial baseline."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from sbmlkit.analyses.prediction.tables import Followed
from sbmlkit.errors import Faults, first_few, require
from sbmlkit.estimation.batches import Spool
from sbmlkit.estimation.contrasts import band
from sbmlkit.estimation.places import ALIASES, Places
from sbmlkit.estimation.quantities import Noise, Quantities
from sbmlkit.problem.changes import UNCHANGED
from sbmlkit.problem.expression import ZERO, Expr, number
from sbmlkit.problem.formula import parse_formula
from sbmlkit.problem.problem import Problem
from sbmlkit.runs.runner import member_generator
from sbmlkit.tables.series import Schema, read_tidy
from sbmlkit.tables.spread import standard_error
from sbmlkit.tables.table import TableSource

_LABELS = ("scenario", "observableParameters", "noiseParameters", "censoringBounds")
_NOISY_DRAWS = 4000
_NOISE_STREAM = 1


class HeldOut:
    """`rows` has id, condition, scenario, time, value and the value's own `error`, if the table gives one.

    A censored value is its limit, and has the `side` -1 if it lies below that, or 1 if above.
    """

    def __init__(
        self,
        source: TableSource,
        problem: Problem,
        catalogues: Mapping[str, Quantities],
        scenarios: Sequence[str],
    ) -> None:
        self._catalogues, places = catalogues, Places(problem, catalogues)
        tidy = read_tidy(source, Schema("observable", _LABELS, ALIASES, "data", censoring=True))
        read = tidy.linear()
        read = read.assign(error=standard_error(read).fillna(read["sd"]) if tidy.has_errors else np.nan)
        self.reading, to_model = tidy.reading(), places.time_factor(tidy.time_unit)
        given = read.assign(value=read["value"].fillna(read["limit"]))[
            read["value"].notna() | (read["side"] != 0)
        ]
        require(len(given) > 0, f"{tidy.source} has no measured value.")
        faults, rows, self._noise = Faults(), [], []
        for row in given.itertuples():
            with faults.gather(f"{tidy.source}, line {row.line}"):
                require(
                    not (math.isnan(row.value) or row.censoringBounds),
                    "a censored value needs its limit in its own cell, as in '<0.4'.",
                )
                condition, scenario = places.condition(row.condition), row.scenario or UNCHANGED
                require(
                    scenario in scenarios, f"there is no scenario {scenario!r}, only {first_few(scenarios)}."
                )
                own, time = catalogues[condition], places.time(row.time * to_model, condition)
                overrides = _overrides(row.observableParameters)
                header = own.variant(row.observable, overrides) if overrides else row.observable
                name, factor = places.quantity(header, condition, row.unit)
                rows.append(
                    (name, condition, scenario, time, row.value * factor, row.error * factor, row.side)
                )
                if not math.isnan(row.error):
                    noise = Noise(number(row.error * factor), False)
                elif row.noiseParameters:
                    noise = own.stated_noise(row.observable, (*overrides, *_overrides(row.noiseParameters)))
                else:
                    noise = own.noise(name, time) or Noise(ZERO, False)
                self._noise.append(noise)
        faults.raise_any()
        self.rows = pd.DataFrame(
            rows, columns=["id", "condition", "scenario", "time", "value", "error", "side"]
        )

    @property
    def times(self) -> list[float]:
        return self.rows["time"].unique().tolist()

    def ids(self, condition: str) -> list[str]:
        return self.rows["id"][self.rows["condition"] == condition].unique().tolist()

    def noise_formulas(self, condition: str) -> list[Expr]:
        """Those that vary between members. They are followed after the condition's quantities."""
        own = (self._noise[row].sd for row in np.flatnonzero(self.rows["condition"] == condition))
        return [formula for formula in dict.fromkeys(own) if formula.op != "number"]

    def scores(self, spool: Spool, followed: Mapping[str, Followed], seed: int) -> dict[str, pd.DataFrame]:
        rng, parts = member_generator(seed, _NOISE_STREAM), []
        for (name, condition, scenario), rows in self.rows.groupby(
            ["id", "condition", "scenario"], sort=False
        ):
            own, job, formulas = followed[condition], (condition, scenario), self.noise_formulas(condition)
            values, ends = spool.read(job, own.index[name]), []
            places = np.searchsorted(own.times, rows["time"])
            for row, place in zip(rows.itertuples(), places, strict=True):
                noise = self._noise[row.Index]
                sd: float | np.ndarray = noise.sd.value
                if noise.sd.op != "number":
                    sd = spool.read(job, len(own.ids) + formulas.index(noise.sd))[place]
                errors = sd * rng.standard_normal((-(-_NOISY_DRAWS // values.shape[1]), values.shape[1]))
                noisy = values[place] * np.exp(errors) if noise.logarithmic else values[place] + errors
                ends.append(band(noisy.ravel())[1:])
            times, means = self._catalogues[condition].measured(name)
            finite = np.isfinite(times)
            baseline = np.interp(rows["time"], times[finite], means[finite]) if finite.any() else np.nan
            lower, upper = np.array(ends).T
            value, side = rows["value"], rows["side"]
            seen = rows["time"].isin(times) & np.isclose(baseline, value, rtol=1e-9, atol=0)
            parts.append(
                rows.assign(
                    median=band(values[places]).median, lower=lower, upper=upper, baseline=baseline,
                    fitted=seen, covered=((lower <= value) | (side > 0)) & ((value <= upper) | (side < 0)),
                )
            )  # fmt: skip
        scored = pd.concat(parts).sort_index()
        shown = scored if scored["side"].any() else scored.drop(columns="side")
        return {"held_out": shown, "scores": _by_quantity(scored)}


def _by_quantity(scored: pd.DataFrame) -> pd.DataFrame:
    """As in the likelihood's residuals, a censored value counts as the nearest point beyond its limit."""

    def squared(column: str) -> pd.Series:
        error = scored[column] - scored["value"]
        return error.mask(error * scored["side"] > 0, 0) ** 2

    squares = scored.assign(error=squared("median"), baseline_error=squared("baseline")).groupby(
        "id", sort=False
    )
    table = squares[["error", "baseline_error"]].mean() ** 0.5
    return table.assign(covered=squares["covered"].mean(), points=squares.size()).reset_index()


def _overrides(cell: str) -> tuple[float | str, ...]:
    """PEtab's list of numbers and parameter ids."""
    parts = [parse_formula(text) for text in cell.split(";") if cell]
    require(not any(part.args for part in parts), f"{cell!r} must be numbers or ids, separated by ';'.")
    return tuple(part.name or part.value for part in parts)
