"""A problem's measurements as ADAPT needs them: for each output, a mean and an SD at each time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sbmlkit.analyses.adapt.method.series import Series
from sbmlkit.errors import Faults, InputError, did_you_mean
from sbmlkit.problem.expression import TIME, Expr, apply, in_order, number, substitute, symbol, symbols
from sbmlkit.problem.problem import LOG_FACTORS, Observable, Problem


@dataclass(frozen=True)
class Output:
    """An observable in one experiment. `formula` is on the scale of `series`."""

    observable: Observable
    linear_formula: Expr
    formula: Expr
    series: Series
    error: np.ndarray  # of each mean, for tests of significance
    assumed_noise: tuple[str, ...]  # estimated parameters whose nominal value had to serve for an SD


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
    table = problem.measurements[
        (problem.measurements["experiment"] == experiment) & problem.measurements["value"].notna()
    ]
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
                outputs.append(
                    replace(
                        output, series=replace(output.series, drawn=drawn, sample=sample.get(name, label))
                    )
                )
    faults.raise_any()
    return outputs


def _output(
    problem: Problem, observable: Observable, label: str, rows: pd.DataFrame, group_size: float
) -> Output:
    factor = LOG_FACTORS[observable.transformation]
    linear = substitute([observable.formula], _bound(observable.placeholders, rows["overrides"].iloc[0]))[0]
    noise = [_noise(problem, observable, row) for row in rows.itertuples()]
    points = (
        rows.assign(
            value=np.log(rows["value"]) / factor if factor else rows["value"], noise=[sd for sd, _ in noise]
        )
        .groupby("time")
        .agg(
            mean=("value", "mean"),
            spread=("value", "std"),
            n=("value", "size"),
            noise=("noise", "mean"),
            source=("source", "first"),
        )
    )
    estimated = tuple(dict.fromkeys(name for _, names in noise for name in names))
    sd = error = points["noise"]
    if estimated and points["spread"].notna().any():
        pooled = np.sqrt((points["spread"] ** 2).mean())
        sd, estimated = points["spread"].fillna(pooled), ()
        error = np.maximum(sd, pooled)  # the spread of a few replicates is often too small by chance
    if len(bad := points[~(sd > 0) | np.isinf(sd)]):
        raise InputError(
            *(
                f"{point.source}: {label} at time {time:g} has an SD of {sd[time]:g}. ADAPT needs a "
                "positive one, as a noise value or from replicates that differ."
                for time, point in bad.iterrows()
            )
        )
    mean, times = points["mean"].to_numpy(), points.index.to_numpy()
    series = Series(
        label,
        times,
        mean,
        sd.to_numpy(),
        not factor and bool((mean > 0).all()),
        np.ones(len(times), bool),
        label,
    )
    formula = apply("log", linear) / factor if factor else linear
    return Output(
        observable,
        linear,
        formula,
        series,
        (error / np.sqrt(np.where(points["n"] > 1, points["n"], group_size))).to_numpy(),
        estimated,
    )


def _bound(placeholders: Sequence[str], overrides: Sequence[float | str]) -> dict[str, Expr]:
    values = (symbol(item) if isinstance(item, str) else number(item) for item in overrides)
    return dict(zip(placeholders, values, strict=True))


def _noise(problem: Problem, observable: Observable, row: pd.Series) -> tuple[float, list[str]]:
    """A row's SD, with the measurement in place of the simulation, and the estimated parameters in it."""
    measured: dict[Expr, Expr] = {observable.formula: number(row.value), TIME: number(row.time)}
    for node in in_order([observable.noise], known=measured):
        measured[node] = apply(node.op, *(measured[arg] for arg in node.args)) if node.args else node
    overrides = _bound(
        (*observable.placeholders, *observable.noise_placeholders), (*row.overrides, *row.noise_overrides)
    )
    noise = substitute([measured[observable.noise]], overrides)[0]
    known = dict(zip(problem.model.variables, problem.model.initial_values, strict=True))
    known |= {name: parameter.nominal for name, parameter in problem.parameters.items()}
    names = symbols([noise])
    if states := [name for name in names if name in problem.model.states]:
        raise InputError(
            f"The noise of {observable.id} depends on the state {states[0]!r}. ADAPT needs it from the data."
        )
    sd = substitute([noise], {name: number(known[name]) for name in names})[0].value
    return sd * (np.sqrt(2) if observable.distribution == "laplace" else 1), [
        n for n in names if n in problem.estimated
    ]
