"""The ensemble that an analysis is given, whatever holds it, with what its own report said of the fit."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import Faults, did_you_mean, require
from sbmlkit.estimation.courses import Courses
from sbmlkit.estimation.ensemble import Ensemble, Members
from sbmlkit.estimation.quantities import condition_names
from sbmlkit.problem.changes import Change
from sbmlkit.problem.expression import Expr
from sbmlkit.problem.loading import ProblemSource, load
from sbmlkit.problem.problem import start_of
from sbmlkit.runs.record import is_finished
from sbmlkit.runs.result import Result
from sbmlkit.runs.result import open as open_result

EnsembleSource: TypeAlias = "Result | Ensemble | ProblemSource"

MOST_TIMES = 10_000
_TOLERANCE_OF_ONE, _TOLERANCE_OF_MANY = 1e-8, 1e-6
_FLOOR = 1e-12  # ratios and relative sensitivities need the right digits of what has nearly faded
_LEAST_INTERVALS, _MOST_MEASURED_TIMES = 50, 200


@dataclass(frozen=True)
class Origin:
    """`fit` and `warnings` are those of the result that the members came from."""

    ensemble: Ensemble
    kind: str
    fit: Sequence[str] = ()
    warnings: Sequence[str] = ()

    @property
    def identity(self) -> list[Any]:
        """What decides a result that is made from these members."""
        members = self.ensemble.conditions
        drifts = [(m.drift.ids, m.drift.times, m.drift.values) for m in members.values() if m.drift]
        return [self.ensemble.problem, {name: m.parameters for name, m in members.items()}, drifts]

    @property
    def summary(self) -> dict[str, Any]:
        problem = self.ensemble.problem
        return {
            "problem": problem.name,
            "members": len(self.ensemble),
            "made_by": self.kind,
            "time_unit": problem.model.time_unit,
            "conditions": list(self.ensemble.conditions),
            "condition_names": {k: name for k, name in condition_names(problem).items() if k != name},
            "last_measured": self.last_measured,
            "beyond": self._beyond,
            "fit": list(self.fit),
            "fit_warnings": list(self.warnings),
        }

    @property
    def _beyond(self) -> str:
        """What the parameters do past the last measurement."""
        drifts = [members.drift for members in self.ensemble.conditions.values() if members.drift]
        return "constant" if not drifts else "drifting" if any(d.future for d in drifts) else "held"

    def accuracy(self, tolerance: float | None) -> Accuracy:
        """By default far finer than a band, and finer still where there is none."""
        usual = _TOLERANCE_OF_ONE if len(self.ensemble) == 1 else _TOLERANCE_OF_MANY
        return Accuracy(usual if tolerance is None else tolerance, _FLOOR)

    def courses(
        self,
        condition: str,
        times: np.ndarray,
        formulas: Sequence[Expr],
        engine: str,
        tolerance: float | None,
        *,
        changes: tuple[Change, ...] = (),
        by: tuple[str, ...] = (),
    ) -> Courses:
        problem, accuracy = self.ensemble.problem, self.accuracy(tolerance)
        courses = Courses(
            problem, condition, times, formulas, changes, by, engine, accuracy, zeroes_noise=True
        )
        return courses.accurate_for(self.ensemble.conditions[condition][:1]) if tolerance is None else courses

    def with_members(self, conditions: Mapping[str, Members]) -> "Origin":
        return replace(self, ensemble=Ensemble(self.ensemble.problem, conditions))

    def thinned(self, most: int) -> "Origin":
        """With at most so many members, evenly spread."""
        require(most >= 1, f"members must be at least 1; got {most}.")
        return self._each(lambda own: own[np.arange(most) * len(own) // most] if len(own) > most else own)

    def until(self, end: float, seed: int) -> "Origin":
        """With each member's drift drawn up to this time."""
        return self._each(lambda own: own.until(end, seed))

    def _each(self, change: Callable[[Members], Members]) -> "Origin":
        change = cache(change)  # conditions may share their members
        return self.with_members({name: change(own) for name, own in self.ensemble.conditions.items()})

    @property
    def start(self) -> float:
        return min(start_of(self.ensemble.problem.experiments[name]) for name in self.ensemble.conditions)

    def measured_times(self, condition: str | None = None) -> np.ndarray:
        table = self.ensemble.problem.measurements
        rows = table["experiment"].isin(list(self.ensemble.conditions) if condition is None else [condition])
        return np.unique(table["time"][rows].to_numpy(dtype=float))

    @property
    def last_measured(self) -> float:
        times = self.measured_times()
        return float(times[np.isfinite(times)].max(initial=self.start))

    def grid(self, end: float, intervals: int = _LEAST_INTERVALS) -> np.ndarray:
        """Round times from the start to `end`, with those of the measurements unless they are very many."""
        start, measured = self.start, self.measured_times()
        if end == start and measured.tolist() == [np.inf]:
            return np.zeros(0)
        times = [start, end, *(measured[measured <= end] if len(measured) <= _MOST_MEASURED_TIMES else [])]
        if end > start:
            power = math.floor(math.log10((end - start) / intervals))
            step = max(
                size for size in (1, 2, 5) if size * 10.0**power <= (end - start) / intervals * (1 + 1e-9)
            )
            counts = np.arange(math.ceil(start / (step * 10.0**power)), end / (step * 10.0**power))
            times += [float(f"{step * count:.0f}e{power}") for count in counts]
        return np.unique(times)

    def checked(self, times: Sequence[float] | np.ndarray, option: str = "times") -> np.ndarray:
        """The times that a user asks for, sorted."""
        asked, start = np.unique(np.asarray(times, dtype=float)), self.start
        require(len(asked) <= MOST_TIMES, f"{option} has more than the limit of {MOST_TIMES:,} values.")
        Faults(
            f"{option} must be finite and not before the start, at {start:g}; got {time:g}."
            for time in asked
            if not start <= time < math.inf
        ).raise_any()
        return asked

    def times_in(self, condition: str, times: np.ndarray) -> np.ndarray:
        """Those that are not before the condition's start, and its steady state if that was measured."""
        settled = self.measured_times(condition)[-1:]
        own = times[times >= start_of(self.ensemble.problem.experiments[condition])]
        return np.union1d(own, settled[settled == np.inf])


def opened(source: EnsembleSource) -> EnsembleSource:
    """The result in a folder. Anything else stays as it is."""
    is_result = isinstance(source, str | os.PathLike) and os.path.isdir(source) and is_finished(Path(source))
    return open_result(source) if is_result else source  # type: ignore[arg-type]


def origin_of(source: EnsembleSource, conditions: Sequence[str] = ()) -> Origin:
    """Only these conditions, if any are named.

    What has no ensemble is read as a problem, with its nominal values as the one member.
    """
    source = opened(source)
    if isinstance(source, Ensemble):
        origin = Origin(source, "ensemble")
    elif isinstance(source, Result) and hasattr(type(source), "ensemble"):
        report = source.report()
        origin = Origin(source.ensemble, source.kind, report.fit, report.warnings)  # type: ignore[attr-defined]
    else:
        if isinstance(source, Result):
            require(
                hasattr(source, "problem"),
                f"A result of {source.kind} has no members. Give one of fit, sample or adapt.",
            )
        problem = load(source)  # type: ignore[arg-type]
        Faults(
            f"{name} has no nominalValue. Give one, or give the result of a fit."
            for name, parameter in problem.parameters.items()
            if math.isnan(parameter.nominal)
        ).raise_any()
        origin = Origin(Ensemble.constant(problem), "problem", ["These are the nominal values, not a fit."])
    ids = {name: key for key, name in condition_names(origin.ensemble.problem).items()}
    conditions = [ids.get(name, name) for name in conditions]
    origin = _with_unmeasured(origin, conditions)
    known = origin.ensemble.conditions
    Faults(
        f"There are no members for the condition {name!r}.{did_you_mean(name, known)}"
        for name in conditions
        if name not in known
    ).raise_any()
    return origin.with_members({name: known[name] for name in conditions or known})


def _with_unmeasured(origin: Origin, conditions: Sequence[str]) -> Origin:
    """PEtab v1 makes no experiment of a condition without measurements. Constant members can run it."""
    problem, (members, *others) = origin.ensemble.problem, origin.ensemble.conditions.values()
    new = [name for name in conditions if name not in problem.experiments]
    if not new or problem.version != 1 or members.drift or any(own is not members for own in others):
        return origin
    tables = problem.tables
    defined = set(tables["conditions"]["conditionId"]) if "conditions" in tables else set()
    rows = [
        tables["measurements"].head(1).assign(simulationConditionId=name, measurement="")
        for name in new
        if name in defined
    ]
    wider = problem.with_tables(measurements=pd.concat([tables["measurements"], *rows], ignore_index=True))
    return replace(origin, ensemble=Ensemble(wider, dict.fromkeys(wider.experiments, members)))
