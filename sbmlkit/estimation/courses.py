"""Members of an ensemble on the one simulator: formulas over time, with drift, changes and sensitivities.

The simulator only sets constants at given times. A parameter that runs smoothly between knots, and a change
that follows a formula, are therefore written into the model as rules, whose constants are then set.
"""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property, lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.engines.protocol import Accuracy
from sbmlkit.estimation.ensemble import Drift, Members
from sbmlkit.estimation.formulas import Formulas
from sbmlkit.estimation.simulator import Simulator, Steps
from sbmlkit.problem.changes import Change, starting_changes
from sbmlkit.problem.dependence import influenced_by
from sbmlkit.problem.expression import ONE, TIME, ZERO, Expr, apply, in_order, substitute, symbol, symbols
from sbmlkit.problem.overriding import OverridingBuilder
from sbmlkit.problem.problem import Observable, Parameter, Period, Problem
from sbmlkit.problem.sbml import parse_model
from sbmlkit.runs.runner import Arrays

STEP_MARGIN = 1e-9  # of a step's length: it includes its end, also for a reader whose times are rounded
_MOST_NUMBERS, _MOST_MEMBERS = 4_000_000, 250  # in the largest array of one batch
_MOST_ERROR, _TIGHTEST = 1e-4, 1e-9  # of a state's peak, and the tolerance that is taken as exact
_FAULTS = {
    "div": "it divides {} by {}",
    "pow": "it raises {} to the power {}",
    "log": "it takes the logarithm of {}",
    "mul": "it multiplies {} by {}",
    "add": "it adds {} and {}",
    "sub": "it takes the difference of {} and {}",
}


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
    zeroes_noise
        As for `Simulator`.
    """

    problem: Problem
    condition: str
    times: np.ndarray
    formulas: Sequence[Expr]
    changes: tuple[Change, ...] = ()
    by: tuple[str, ...] = ()
    engine: str = "auto"
    accuracy: Accuracy = field(default_factory=Accuracy)
    zeroes_noise: bool = False

    def __call__(self, members: Members) -> Arrays:
        """`values` by formula, time and member; `sensitivities` by formula, id, time and member; and each
        member's reason in `failures`, or "". A member that failed has NaN throughout."""
        rewritten, drift = self._prepared(members.drift)[0], members.drift
        columns, table = [rewritten.column(name) for name in self.by], rewritten.table(members)
        seeds = np.zeros((*table.shape, len(columns)))
        seeds[:, columns, np.arange(len(columns))] = table[:, columns]
        if drift is None or not self.by:
            return self.push(members, seeds)
        follows = np.array([[baseline == name for name in self.by] for baseline in drift.baselines.values()])
        return self.push(members, seeds, np.where(drift.is_signed, drift.values, 1.0)[..., None] * follows)

    def push(self, members: Members, seeds: np.ndarray, knot_tangents: np.ndarray | None = None) -> Arrays:
        """As a call, but with `sensitivities` along any directions.

        `seeds` (member, parameter, direction) are the tangents of the table's linear values. `knot_tangents`
        (member, knot, id, direction) are those of the drift's logarithms, or of its signed values.
        """
        rewritten, simulator, formulas = self._prepared(members.drift)
        table = rewritten.table(members)
        read = simulator.read_many(table, seeds, rewritten.steps(members, knot_tangents))
        values, pushed = formulas.along(read.values, table, self.times, read.tangents, seeds)
        found = {
            "values": values.transpose(2, 1, 0).copy(),
            "sensitivities": pushed.transpose(2, 3, 1, 0).copy(),
        }
        failures = np.array([reason.rpartition(" simulated: ")[2] for reason in read.failures], dtype=str)
        for array in found.values():
            array[..., failures != ""] = np.nan
        return {**found, "failures": failures}

    def accurate_for(self, member: Members) -> "Courses":
        """At a tighter tolerance if errors pile up in this member's course, as over a rhythm's cycles."""
        rewritten, simulator, _ = self._prepared(member.drift)
        table, steps = rewritten.table(member), rewritten.steps(member, None)

        def states(tolerance: float) -> np.ndarray:
            own = simulator.with_accuracy(replace(self.accuracy, relative=tolerance))
            return own.read_many(table, None, steps).values[0, :, : len(own.problem.model.rates)]

        tolerance = self.accuracy.relative
        if tolerance > _TIGHTEST:
            fine = states(_TIGHTEST)
            peaks = np.abs(fine).max(axis=0)
            # A state that rests at nothing is all error.
            allowed = np.maximum(_MOST_ERROR * peaks, self.accuracy.floor * peaks.max(initial=0))
            while tolerance > 3 * _TIGHTEST and (np.abs(states(tolerance) - fine) > allowed).any():
                tolerance /= 10
        if tolerance == self.accuracy.relative:
            return self
        return replace(self, accuracy=replace(self.accuracy, relative=tolerance))

    def unaffected(self, drift: Drift | None) -> np.ndarray:
        """For each formula: can none of the changes reach it?"""
        rewritten = self._prepared(drift)[0]
        model = rewritten.problem.model
        # The way through an input's selector is not followed.
        selects = any(schedule.selector in rewritten.moved for schedule in self.problem.model.inputs)
        assumed = model.variables if selects else ()
        reached = influenced_by(rewritten.problem, [*rewritten.changed_by, *assumed])
        formulas = substitute(self.formulas, model.definitions)
        return np.array([reached.isdisjoint(symbols([formula])) for formula in formulas])

    def why_undefined(self, member: Members, formula: int, time: int) -> str:
        """The first operation that leaves a formula without a value, for one member at one of the times."""
        model = self._prepared(member.drift)[0].problem.model
        (node,) = substitute([self.formulas[formula]], model.definitions)
        nodes = in_order([node])
        values = dict(zip(nodes, replace(self, formulas=nodes)(member)["values"][:, time, 0], strict=True))
        while node.args:
            chosen = [node.args[1 if values[node.args[0]] else 2]] if node.op == "select" else node.args
            if not (undefined := [arg for arg in chosen if math.isnan(values[arg])]):
                texts = [
                    f"{arg.name} = " * bool(arg.name and arg is not TIME) + f"{values[arg]:.3g}"
                    for arg in node.args
                ]
                return _FAULTS.get(
                    node.op, f"it takes {node.op} of {' and '.join(['{}'] * len(texts))}"
                ).format(*texts)
            node = undefined[0]
        return f"{node.name} has none" if node.name else "no case of a piecewise formula holds"

    def is_compiled(self, drift: Drift | None) -> bool:
        """Get ready for members with such a drift. Only the compiled engine may run them in threads."""
        return self._prepared(drift)[1].stepper.name == "compiled"

    def batch_size(self, drift: Drift | None) -> int:
        """How many members to run together, so that memory depends on neither their number nor the model."""
        drifting, knots = (len(drift.ids), len(drift.times)) if drift else (0, 0)
        width = len(self.problem.model.variables) + len(self.problem.parameters) + 2 * drifting
        largest = max(len(self.times) * max(width, len(self.formulas)), 2 * knots * drifting) * max(
            len(self.by), 1
        )
        return int(np.clip(_MOST_NUMBERS // largest, 1, _MOST_MEMBERS))

    def _prepared(self, drift: Drift | None) -> "_Prepared":
        ramps = () if drift is None or drift.stepwise else tuple((i, i in drift.signed) for i in drift.ids)
        if ramps not in self._kept:
            scaled = tuple(name for name in self.by if name not in self.problem.parameters)
            rewritten = _rewrite(self.problem, ramps, self.changes, scaled)
            problem = rewritten.problem
            formulas = substitute(self.formulas, problem.model.definitions)
            watched = [name for name in symbols(formulas) if name in problem.model.index]
            simulator = Simulator(
                read_at(problem, self.condition, self.times, watched),
                self.engine,
                self.accuracy,
                self.zeroes_noise,
            )
            self._kept[ramps] = rewritten, simulator, Formulas(problem, formulas)
        return self._kept[ramps]

    @cached_property
    def _kept(self) -> dict[Hashable, "_Prepared"]:
        return {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Courses, tuple(getattr(self, item.name) for item in fields(self))


def read_at(problem: Problem, condition: str, times: np.ndarray, watched: Sequence[str] = ()) -> Problem:
    """With these times for its measurements, and one observable that needs the `watched` variables."""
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
    changed_by: Sequence[str] = ()  # the switch of each change, whether or not it has a time

    def column(self, name: str) -> int:
        return list(self.problem.parameters).index(self.gains.get(name) or self.moved.get(name, name))

    def table(self, members: Members) -> np.ndarray:
        return np.hstack([members.parameters, np.ones((len(members), len(self.gains)))])

    def steps(self, members: Members, knot_tangents: np.ndarray | None) -> Steps | None:
        ids, knots, parts = [*self.switches.values()], np.zeros(0), np.zeros((len(members), 0, 0, 1))
        if members.drift:
            drifting, knots, parts = self._drift_steps(members.drift, knot_tangents)
            ids = drifting + ids
        times = np.unique([*knots, *self.switches])
        if not len(times):
            return None
        merged = np.zeros((len(members), len(times), len(ids), parts.shape[3]))
        merged[..., 0] = np.nan
        merged[:, np.searchsorted(times, knots), : parts.shape[2]] = parts
        merged[:, np.searchsorted(times, list(self.switches)), np.arange(parts.shape[2], len(ids)), 0] = 1.0
        return Steps(ids, times, merged[..., 0], None if knot_tangents is None else merged[..., 1:])

    def _drift_steps(
        self, drift: Drift, tangents: np.ndarray | None
    ) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The constants, the times, and by member, time and constant the value followed by its tangents."""
        own, times = [self.moved.get(name, name) for name in drift.ids], drift.times
        values, signed = drift.values.astype(float)[..., None], drift.is_signed[:, None]
        tangents = values[..., :0] if tangents is None else tangents
        levels = np.concatenate([values, np.where(signed, 1, values) * tangents], axis=3)
        if drift.stepwise:
            return own, np.concatenate([times[:1], times[:-1] + STEP_MARGIN * np.diff(times)]), levels
        scaled = np.concatenate(
            [np.where(signed, values, np.log(np.where(signed, 1, values))), tangents], axis=3
        )
        rates = np.diff(scaled, axis=1, append=scaled[:, -1:]) / np.diff(times, append=np.inf)[:, None, None]
        since = np.zeros_like(levels[:, :, :1])
        since[:, :, 0, 0] = times
        return [*own, *self.rates.values(), self.since], times, np.concatenate([levels, rates, since], axis=2)


_Prepared = tuple[_Rewritten, Simulator, Formulas]


@lru_cache(maxsize=16)
def _rewrite(
    problem: Problem,
    ramps: tuple[tuple[str, bool], ...],
    changes: tuple[Change, ...],
    scaled: tuple[str, ...],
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
        return Period(
            period.start, dict(zip(own, substitute(list(own.values()), model.definitions), strict=True))
        )

    experiments = {name: tuple(map(rewritten, periods)) for name, periods in problem.experiments.items()}
    changed = replace(problem, model=model, parameters=parameters, experiments=experiments)
    return _Rewritten(changed, moved, rates, since, switches, gains, [*map(switch, changes)])


def _used_by(changes: Sequence[Change]) -> set[str]:
    return set(symbols(part for change in changes for part in (symbol(change.target), change.formula)))


def _ramp(change: Expr, signed: bool, level: Expr) -> Expr:
    return level + change if signed else level * apply("exp", change)
