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
from sbmlkit.estimation.quantities import Quantities
from sbmlkit.problem.changes import UNCHANGED
from sbmlkit.problem.expression import Expr
from sbmlkit.problem.problem import Problem
from sbmlkit.runs.runner import member_generator
from sbmlkit.tables.series import read_series
from sbmlkit.tables.table import TableSource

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
            source, "observable", labels=("condition", "scenario"), aliases=ALIASES, name="data"
        )
        table, places = read.attrs["source"], Places(problem, catalogues)
        read = read.assign(time=read["time"] * places.time_factor(read.attrs["time_unit"]), error=np.nan)
        if "mean" in read:
            read = read.assign(
                value=read["mean"], error=read["sem"].fillna(read["sd"] / read["n"].fillna(1) ** 0.5)
            )
        self.empty = int(read["value"].isna().sum())
        require(self.empty < len(read), f"{table} has no measured value.")
        faults, rows = Faults(), []
        for row in read[read["value"].notna()].itertuples():
            with faults.gather(f"{table}, line {row.line}"):
                condition, scenario = places.condition(row.condition), row.scenario or UNCHANGED
                name, factor = places.quantity(row.observable, condition)
                require(
                    scenario in scenarios, f"there is no scenario {scenario!r}, only {first_few(scenarios)}."
                )
                time = places.time(row.time, condition)
                rows.append((name, condition, scenario, time, row.value * factor, row.error * factor))
        faults.raise_any()
        self.rows = pd.DataFrame(rows, columns=["id", "condition", "scenario", "time", "value", "error"])
        distinct = dict.fromkeys((condition, name, time) for name, condition, _, time, *_ in rows)
        self._noise = {place: catalogues[place[0]].noise(*place[1:]) for place in distinct}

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
                    median=band(values[places]).median, lower=lower, upper=upper, baseline=baseline,
                    fitted=seen, covered=(lower <= rows["value"]) & (rows["value"] <= upper),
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
