"""A problem's measurements as ADAPT needs them: for each output its rows, and a mean and an SD by time."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.analyses.adapt.method.series import Series
from sbmlkit.errors import Faults, InputError, did_you_mean
from sbmlkit.problem.expression import TIME, Expr, apply, in_order, number, substitute, symbol, symbols
from sbmlkit.problem.problem import LOG_FACTORS, Observable, Problem

PREDICTION = symbol("<prediction>")  # in a row's noise, the observable itself, on linear scale


@dataclass(frozen=True)
class Output:
    """An observable in one experiment. `formula` and `rows` are on the scale of `series`.

    `rows` have a time, a source, the ends `lower` and `upper` (equal unless the row is censored), and `noise`
    as a formula on `PREDICTION` and the parameter table. `series` has the times with uncensored rows.
    """

    observable: Observable
    linear_formula: Expr
    formula: Expr
    rows: pd.DataFrame
    group_size: float  # how many samples stand behind a row that has no replicate
    series: Series
    error: np.ndarray  # of each mean
    assumed_noise: tuple[str, ...]  # estimated parameters whose nominal value had to serve for an SD
    borrowed: tuple[float, ...]  # the times whose SD was 0, and is that of the point nearest in size

    def without(self, times: Collection[float]) -> "Output":
        series, kept = self.series, ~np.isin(self.series.times, list(times))
        parts: dict[str, Any] = {key: getattr(series, key)[kept] for key in ("times", "mean", "sd", "drawn")}
        rows = self.rows[~self.rows["time"].isin(times)]
        return replace(self, rows=rows, series=replace(series, **parts), error=self.error[kept])


def measured_rows(problem: Problem) -> pd.DataFrame:
    """Those that have a value or are censored."""
    table = problem.measurements
    return table[table["value"].notna() | table["lower"].notna()]


def read_outputs(
    problem: Problem,
    experiment: str,
    shared_draws: Sequence[Sequence[str]],
    not_drawn: Mapping[str, Sequence[float]],
    group_sizes: Mapping[str, float],
) -> list[Output]:
    faults = Faults(
        f"The observable {name!r} of the ADAPT settings is not "
        f"defined.{did_you_mean(name, problem.observables)}"
        for name in [*(name for group in shared_draws for name in group), *not_drawn, *group_sizes]
        if name not in problem.observables
    )
    faults.extend(
        f"The group size of {name} must be at least 1; got {size:g}."
        for name, size in group_sizes.items()
        if not size >= 1
    )
    faults.raise_any()
    table = measured_rows(problem)
    table = table[table["experiment"] == experiment]
    faults.extend(
        f"{source}: ADAPT cannot use a measurement at time inf."
        for source in table["source"][table["time"] == np.inf]
    )
    sample = {name: group[0] for group in shared_draws for name in group}
    outputs = []
    for name, of_observable in table.groupby("observable", sort=False):
        for overrides, rows in of_observable.groupby("overrides", sort=False):
            label = name if len(rows) == len(of_observable) else f"{name}({';'.join(map(str, overrides))})"
            with faults.gather():
                output = _output(problem, problem.observables[name], label, rows, group_sizes.get(name, 1))
                drawn = ~np.isin(output.series.times, not_drawn.get(name, ()))
                series = replace(output.series, drawn=drawn, sample=sample.get(name, label))
                outputs.append(replace(output, series=series))
    faults.raise_any()
    return outputs


def _output(
    problem: Problem, observable: Observable, label: str, table: pd.DataFrame, group_size: float
) -> Output:
    factor = LOG_FACTORS[observable.transformation]
    linear = substitute([observable.formula], _bound(observable.placeholders, table["overrides"].iloc[0]))[0]
    noise = _noise(problem, observable, table)
    times = table["time"].to_numpy()
    values = table["value"].to_numpy()
    ends = np.where(np.isnan(values), table[["lower", "upper"]].to_numpy().T, values)
    with np.errstate(divide="ignore"):
        lower, upper = np.log(np.maximum(ends, 0)) / factor if factor else ends
    nominal = {
        name: number(problem.parameters[name].nominal) for name in symbols(noise) if name != PREDICTION.name
    }
    estimated = tuple(name for name in nominal if problem.parameters[name].estimate)
    to_sd = np.sqrt(2) if observable.distribution == "laplace" else 1
    levels = np.array(
        [
            substitute([formula], nominal | {PREDICTION.name: number(value)})[0].value * to_sd
            for formula, value in zip(noise, np.where(np.isfinite(ends[1]), ends[1], ends[0]), strict=True)
        ]
    )
    exact, sources = ~np.isnan(values), table["source"].to_numpy()
    points = pd.DataFrame({"value": lower[exact], "noise": levels[exact]}).groupby(times[exact])
    means, n = points.mean(), points.size().to_numpy()
    at, mean, sd = means.index.to_numpy(), means["value"].to_numpy(), means["noise"].to_numpy()
    spread, pooled = points["value"].std().to_numpy(), 0.0
    if estimated and (differ := spread > 0).any():
        pooled = np.sqrt((spread[differ] ** 2).mean())
        sd, estimated = np.where(differ, spread, pooled), ()
    borrows = (sd == 0) & (sd > 0).any()
    if borrows.any():
        sd = sd[
            np.where(
                borrows, np.abs(mean[:, None] - np.where(sd > 0, mean, np.inf)).argmin(axis=1), range(len(sd))
            )
        ]
        noise = [
            number(sd[at == t][0] / to_sd) if t in at[borrows] else own
            for own, t in zip(noise, times, strict=True)
        ]
    unusable = (levels < 0) | np.isinf(levels) | ((levels == 0) & ~exact)
    unusable |= np.isin(times, at[~(sd > 0)]) & (not estimated)
    Faults(
        f"{source}: {label} at time {time:g} has an SD of {level:g}. ADAPT needs a positive one, as a noise "
        "value or from replicates that differ."
        for source, time, level in zip(sources[unusable], times[unusable], levels[unusable], strict=True)
    ).raise_any()
    rows = pd.DataFrame({"time": times, "lower": lower, "upper": upper, "noise": noise, "source": sources})
    series = Series(label, at, mean, sd, not factor and bool((mean > 0).all()), np.ones(len(at), bool), label)
    # The spread of a few replicates is often too small by chance.
    error = np.maximum(sd, pooled) / np.sqrt(np.where(n > 1, n, group_size))
    formula = apply("log", linear) / factor if factor else linear
    return Output(observable, linear, formula, rows, group_size, series, error, estimated, tuple(at[borrows]))


def _bound(placeholders: Sequence[str], overrides: Sequence[float | str]) -> dict[str, Expr]:
    values = (symbol(item) if isinstance(item, str) else number(item) for item in overrides)
    return dict(zip(placeholders, values, strict=True))


def _noise(problem: Problem, observable: Observable, table: pd.DataFrame) -> list[Expr]:
    model, known = problem.model, {observable.formula: PREDICTION}
    for node in in_order([observable.noise], known=known):
        if node.name in model.states:
            raise InputError(
                f"The noise of {observable.id} depends on the state {node.name!r}. ADAPT needs it to follow "
                "from the observable and the parameters."
            )
        if node.name in model.index and node.name not in problem.parameters:
            known[node] = number(model.initial_values[model.index[node.name]])
        else:
            known[node] = apply(node.op, *(known[arg] for arg in node.args)) if node.args else node
    placeholders = (*observable.placeholders, *observable.noise_placeholders)
    return [
        substitute(
            [known[observable.noise]], _bound(placeholders, (*own, *for_noise)) | {TIME.name: number(time)}
        )[0]
        for own, for_noise, time in zip(
            table["overrides"], table["noise_overrides"], table["time"], strict=True
        )
    ]
