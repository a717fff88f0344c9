"""Members of an ensemble on the one simulator: formulas over time, with drift, changes and sensitivities.

The simulator only sets constants at given times. A parameter that runs smoothly between knots, and a change
that follows a formula, are therefore written into the model as rules, whose constants are then set.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property, lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.engines.protocol import Accuracy, Batch
from sbmlkit.estimation.conditions import Formulas
from sbmlkit.estimation.ensemble import Drift, Members
from sbmlkit.estimation.simulator import Simulator, Steps
from sbmlkit.problem.changes import Change, starting_changes
from sbmlkit.problem.expression import ONE, TIME, ZERO, Expr, apply, substitute, symbol, symbols
from sbmlkit.problem.overriding import OverridingBuilder
from sbmlkit.problem.problem import Observable, Parameter, Period, Problem
from sbmlkit.problem.sbml import parse_model
from sbmlkit.runs.runner import Arrays

STEP_MARGIN = 1e-9  # of a step's length: it includes its end, also for a reader whose times are rounded
_MOST_NUMBERS, _MOST_MEMBERS = 4_000_000, 500  # in the largest array of one batch


@dataclass(frozen=True, eq=False)
class Courses:
    """Some formulas at some times of one condition.

    Attributes
    ----------
    formulas
        On the ids of the model and the parameter table.
    times
        Sorted, distinct, and not before the condition starts. The last may be infinite.
    by
        What to differentiate by: parameters of the table, or constants, rules and fluxes of the model. Each
        is scaled over the whole course, so the sensitivities are d formula / d ln id.
    """

    problem: Problem
    condition: str
    times: np.ndarray
    formulas: Sequence[Expr]
    changes: tuple[Change, ...] = ()
    by: tuple[str, ...] = ()
    engine: str = "auto"
    accuracy: Accuracy = field(default_factory=Accuracy)

    def __call__(self, members: Members) -> Arrays:
        """`values` by formula, time and member; `sensitivities` by formula, id, time and member; and each
        member's reason in `failures`, or "". A member that failed has NaN throughout."""
        rewritten, simulator, formulas = self._prepared(members.drift)
        count, times = len(members), len(self.times)
        table = np.hstack([members.parameters, np.ones((count, len(rewritten.gains)))])
        columns = [rewritten.column(name) for name in self.by]
        seeds = np.zeros((*table.shape, len(columns)))
        seeds[:, columns, np.arange(len(columns))] = table[:, columns]
        read = simulator.read_many(table, seeds, rewritten.steps(members, self.by))
        variables = read.values.reshape(count * times, -1)
        parameters, moments = np.repeat(table, times, axis=0), np.tile(self.times, count)
        sensitivities = np.zeros((len(variables), len(self.formulas), 0))
        if self.by:
            tangents = np.zeros((*variables.shape, len(columns)))
            tangents[:, simulator.watched] = read.tangents.reshape(len(variables), -1, len(columns))
            batch = Batch(variables, tangents, np.zeros((len(variables), 0)), np.zeros(0))
            values, sensitivities = formulas.push(batch, parameters, np.repeat(seeds, times, axis=0), moments)
        else:
            values = formulas(variables, parameters, moments)
        found = {
            "values": values.reshape(count, times, -1).transpose(2, 1, 0).copy(),
            "sensitivities": sensitivities.reshape(count, times, *sensitivities.shape[1:]).transpose(2, 3, 1, 0).copy(),
        }
        failures = np.asarray(read.failures, dtype=str)
        for array in found.values():
            array[..., failures != ""] = np.nan
        return {**found, "failures": failures}

    def batch_size(self, drift: Drift | None) -> int:
        """How many members to run together, so that memory depends on neither their number nor the model."""
        drifting, knots = (len(drift.ids), len(drift.times)) if drift else (0, 0)
        width = len(self.problem.model.variables) + len(self.problem.parameters) + 2 * drifting
        largest = max(len(self.times) * max(width, len(self.formulas)), 2 * knots * drifting) * max(len(self.by), 1)
        if self.by:  # the derivative of each formula by each variable
            largest = max(largest, len(self.times) * len(self.formulas) * width)
        return int(np.clip(_MOST_NUMBERS // largest, 1, _MOST_MEMBERS))

    def _prepared(self, drift: Drift | None) -> tuple["_Rewritten", Simulator, Formulas]:
        ramps = () if drift is None or drift.stepwise else tuple((i, i in drift.signed) for i in drift.ids)
        if ramps not in self._kept:
            scaled = tuple(name for name in self.by if name not in self.problem.parameters)
            rewritten = _rewrite(self.problem, ramps, self.changes, scaled)
            problem = rewritten.problem
            formulas = substitute(self.formulas, problem.model.definitions)
            watched = [name for name in symbols(formulas) if name in problem.model.index] if self.by else []
            simulator = Simulator(read_at(problem, self.condition, self.times, watched), self.engine, self.accuracy)
            self._kept[ramps] = rewritten, simulator, Formulas(problem, formulas)
        return self._kept[ramps]

    @cached_property
    def _kept(self) -> dict[tuple[tuple[str, bool], ...], tuple["_Rewritten", Simulator, Formulas]]:
        return {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Courses, tuple(getattr(self, item.name) for item in fields(self))


def read_at(problem: Problem, condition: str, times: np.ndarray, watched: Sequence[str] = ()) -> Problem:
    """With these times in place of the measurements, and one observable that needs the `watched` variables."""
    observable = Observable("reading", "", sum(map(symbol, watched), ZERO), ONE, "lin", "normal", (), ())
    blank = [()] * len(times)
    rows = pd.DataFrame({"observable": "reading", "experiment": condition, "time": times, "source": ""})
    rows = rows.assign(overrides=blank, noise_overrides=blank).reindex(columns=problem.measurements.columns)
    return replace(problem, observables={"reading": observable}, measurements=rows)


@dataclass(frozen=True)
class _Rewritten:
    """A problem whose table has the original's rows in their places, and then a row for each gain."""

    problem: Problem
    moved: Mapping[str, str]  # the constant that now holds each overridden constant's own value
    rates: Mapping[str, str]  # of each id that runs between knots
    since: str  # the time of the last knot
    switches: Mapping[float, str]
    gains: Mapping[str, str]

    def column(self, name: str) -> int:
        return list(self.problem.parameters).index(self.gains.get(name) or self.moved.get(name, name))

    def steps(self, members: Members, by: Sequence[str]) -> Steps | None:
        drift = members.drift
        ids, knots, values = self._drift_steps(drift) if drift else ([], np.zeros(0), np.zeros((len(members), 0, 0)))
        times = np.unique([*knots, *self.switches])
        if not len(times):
            return None
        merged = np.full((len(members), len(times), len(ids) + len(self.switches)), np.nan)
        merged[:, np.searchsorted(times, knots), : len(ids)] = values
        merged[:, np.searchsorted(times, list(self.switches)), np.arange(len(ids), merged.shape[2])] = 1.0
        follows = np.zeros((merged.shape[2], len(by)))
        for name, baseline in drift.baselines.items() if drift else ():
            scaled = [self.moved.get(name, name), *([self.rates[name]] if drift and name in drift.signed & {*self.rates} else [])]
            follows[np.ix_([ids.index(item) for item in scaled], [k for k, other in enumerate(by) if other == baseline])] = 1
        tangents = np.nan_to_num(merged)[..., None] * follows if by else None
        return Steps([*ids, *self.switches.values()], times, merged, tangents)

    def _drift_steps(self, drift: Drift) -> tuple[list[str], np.ndarray, np.ndarray]:
        own, times, values = [self.moved.get(name, name) for name in drift.ids], drift.times, drift.values.astype(float)
        if drift.stepwise:
            return own, np.concatenate([times[:1], times[:-1] + STEP_MARGIN * np.diff(times)]), values
        signed = np.isin(drift.ids, list(drift.signed))
        levels = np.where(signed, values, np.log(np.where(signed, 1, values)))
        rates = np.diff(levels, axis=1, append=levels[:, -1:]) / np.diff(times, append=np.inf)[:, None]
        since = np.broadcast_to(times[:, None], (*values.shape[:2], 1))
        return [*own, *self.rates.values(), self.since], times, np.concatenate([values, rates, since], axis=2)


@lru_cache(maxsize=16)
def _rewrite(
    problem: Problem, ramps: tuple[tuple[str, bool], ...], changes: tuple[Change, ...], scaled: tuple[str, ...]
) -> _Rewritten:
    if not (ramps or changes or scaled):
        return _Rewritten(problem, {}, {}, "", {}, {})
    builder = OverridingBuilder(problem.model)
    for name in problem.parameters.keys() - problem.model.quantities.keys() - _used_by(changes):
        builder.new_id(name)  # so that nothing added takes it
    since = builder.add_parameter("last_knot")
    rates = {name: builder.add_parameter(f"{name}_drift_rate") for name, _ in ramps}
    for name, signed in ramps:
        builder.override(name, partial(_ramp, symbol(rates[name]) * (TIME - symbol(since)), signed))
    gains = {name: builder.add_parameter(f"{name}_gain", 1.0) for name in scaled}
    for name, gain in gains.items():
        builder.override(name, symbol(gain).__mul__)
    from_start, switches = starting_changes(problem, changes), dict[float, str]()

    @cache
    def switch(change: Change) -> str:
        if change in from_start:
            return builder.add_parameter("change_is_on", 1.0)
        if change.time not in switches:
            switches[change.time] = builder.add_parameter("change_is_on", 0.0)
        return switches[change.time]

    builder.make_changes(changes, switch, dict.fromkeys(problem.parameters, math.nan))
    model, moved = parse_model(builder.to_sbml()), builder.moved
    parameters = {moved.get(name, name): row for name, row in problem.parameters.items()}
    parameters |= {gain: Parameter(gain, gain, "lin", 1.0, 1.0, 1.0, False) for gain in gains.values()}

    def rewritten(period: Period) -> Period:
        own = {
            moved.get(target, target): substitute([value], {target: symbol(moved.get(target, target))})[0]
            for target, value in period.changes.items()
        }
        return Period(period.start, dict(zip(own, substitute(list(own.values()), model.definitions), strict=True)))

    experiments = {name: tuple(map(rewritten, periods)) for name, periods in problem.experiments.items()}
    changed = replace(problem, model=model, parameters=parameters, experiments=experiments)
    return _Rewritten(changed, moved, rates, since, switches, gains)


def _used_by(changes: Sequence[Change]) -> set[str]:
    return set(symbols(part for change in changes for part in (symbol(change.target), change.formula)))


def _ramp(change: Expr, signed: bool, level: Expr) -> Expr:
    return level + change if signed else level * apply("exp", change)
