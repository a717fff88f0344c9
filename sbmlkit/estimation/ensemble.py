"""What joins the analyses: a problem, and members whose parameters may change over time and by condition."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from sbmlkit.errors import Faults, InputError, did_you_mean, first_few, require
from sbmlkit.problem.problem import Problem

# From later times and a seed: each member's draw from the drift's prior, by member, time and id.
Future = Callable[[np.ndarray, int], np.ndarray]

_MOST_FUTURE_KNOTS = 40
_FUTURE_KNOTS_PER_COURSE = 12


@dataclass(frozen=True, eq=False, repr=False)
class Drift:
    """How some constants of the model change over one condition's course.

    Attributes
    ----------
    baselines
        For each id of the model that drifts, the parameter of the table that gives its baseline.
    times
        The knots, from the start of the experiment on.
    values
        On linear scale, by member, knot and id.
    stepwise
        Whether `values[:, k]` hold after `times[k - 1]`, up to and including `times[k]`. If not, the
        logarithm of each id runs straight from knot to knot.
    signed
        The ids that run straight on linear scale instead.
    future
        How the members go on after the last knot. Without it they keep their last values.
    """

    baselines: Mapping[str, str]
    times: np.ndarray
    values: np.ndarray
    stepwise: bool = False
    signed: frozenset[str] = frozenset()
    future: Future | None = None

    def __post_init__(self) -> None:
        require(
            self.values.shape[1:] == (len(self.times), len(self.baselines)),
            f"A drift needs values by member, {len(self.times)} knots and {len(self.baselines)} ids; "
            f"got the shape {self.values.shape}.",
        )
        require(bool((np.diff(self.times) > 0).all()), "The knots of a drift must rise.")
        lowest = self.values.min(axis=(0, 1), initial=np.inf)
        for name, value in zip(self.baselines, lowest, strict=True):
            require(
                value > (-np.inf if self.stepwise or name in self.signed else 0),
                f"The drift of {name} reaches {value:g}. It must be a number, and positive unless signed.",
            )

    @property
    def ids(self) -> list[str]:
        return list(self.baselines)

    @property
    def is_signed(self) -> np.ndarray:
        return np.array([name in self.signed for name in self.baselines], dtype=bool)

    def __getitem__(self, rows: slice | np.ndarray) -> Drift:
        future = self.future and partial(_future_of_some, self.future, rows)
        return replace(self, values=self.values[rows], future=future)

    def until(self, end: float, seed: int) -> Drift:
        """With knots up to `end`, if the prior says how to go on."""
        first, last = self.times[0], self.times[-1]
        if self.future is None or end <= last:
            return replace(self, future=None)
        count = min(math.ceil(_FUTURE_KNOTS_PER_COURSE * (end - last) / (last - first)), _MOST_FUTURE_KNOTS)
        later = np.linspace(last, end, count + 1)[1:]
        values = np.concatenate([self.values, self.future(later, seed)], axis=1)
        return replace(self, times=np.concatenate([self.times, later]), values=values, future=None)


def _future_of_some(future: Future, rows: slice | np.ndarray, times: np.ndarray, seed: int) -> np.ndarray:
    return future(times, seed)[rows]


@dataclass(frozen=True, eq=False, repr=False)
class Members:
    """The members of an ensemble in one condition.

    Attributes
    ----------
    parameters
        The linear values of the whole parameter table, by member and parameter.
    numbers
        What the result that they came from calls each member.
    """

    parameters: np.ndarray
    numbers: np.ndarray
    drift: Drift | None = None

    def __post_init__(self) -> None:
        drifting = len(self) if self.drift is None else len(self.drift.values)
        require(
            len(self) == len(self.numbers) == drifting,
            f"{len(self)} members have {len(self.numbers)} numbers and {drifting} drifts.",
        )

    def __len__(self) -> int:
        return len(self.parameters)

    def __getitem__(self, rows: slice | np.ndarray) -> Members:
        return Members(self.parameters[rows], self.numbers[rows], self.drift and self.drift[rows])

    def until(self, end: float, seed: int) -> Members:
        return replace(self, drift=self.drift and self.drift.until(end, seed))


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble:
    """A problem and a set of members, which `predict`, `sensitivity` and `design` take.

    The `ensemble` of a result of `fit` has one member; those of `sample` and `adapt` have many.

    Attributes
    ----------
    conditions
        The members in each experiment of the problem. Across conditions, those in the same place are a pair.
    """

    problem: Problem
    conditions: Mapping[str, Members]

    def __post_init__(self) -> None:
        known, width = self.problem.experiments, len(self.problem.parameters)
        require(bool(self.conditions), "An ensemble needs at least one condition with members.")
        for name, members in self.conditions.items():
            if name not in known:
                raise InputError(f"There is no condition {name!r}.{did_you_mean(name, known)}")
            require(
                len(members) > 0 and members.parameters.shape[1:] == (width,),
                f"The members of {name!r} need a row each, with the {width} values of the parameter table.",
            )

    @classmethod
    def constant(cls, problem: Problem, estimates: pd.DataFrame | np.ndarray | None = None) -> Ensemble:
        """Members whose parameters do not drift, in every condition of the problem.

        Parameters
        ----------
        problem
            The problem that they belong to.
        estimates
            Linear values, with a row for each member. A data frame names its parameters, and the others keep
            their nominal values. An array has all estimated ones, in the order of `problem.estimated`. By
            default one member has the nominal values.

        Returns
        -------
        Ensemble
            For `predict`, `sensitivity` and `design`.

        Examples
        --------
        >>> import pandas as pd
        >>> import sbmlkit
        >>> len(sbmlkit.Ensemble.constant(sbmlkit.load("toy"), pd.DataFrame({"k4": [0.5, 1, 2]})))
        3
        """
        table, column = problem.nominal[None].copy(), {name: k for k, name in enumerate(problem.parameters)}
        if estimates is not None:
            ids = list(estimates.columns) if isinstance(estimates, pd.DataFrame) else problem.estimated
            Faults(
                f"There is no parameter {name!r}.{did_you_mean(str(name), column)}"
                for name in ids
                if name not in column
            ).raise_any()
            values = np.asarray(estimates, dtype=float)
            require(
                values.shape[1:] == (len(ids),),
                f"Give a row of {len(ids)} estimates for each member; got the shape {values.shape}.",
            )
            unusable = [name for name, own in zip(ids, values.T, strict=True) if not np.isfinite(own).all()]
            require(not unusable, f"Some members have no finite value for {first_few(unusable)}.")
            table = table.repeat(len(values), axis=0)
            table[:, [column[name] for name in ids]] = values
        return cls(problem, dict.fromkeys(problem.experiments, Members(table, np.arange(len(table)))))

    def __len__(self) -> int:
        """The number of members, in the condition that has most."""
        return max(map(len, self.conditions.values()))

    def __repr__(self) -> str:
        drifting = {
            name for members in self.conditions.values() if members.drift for name in members.drift.ids
        }
        return (
            f"<Ensemble of {self.problem.name}: {len(self)} members, {len(self.conditions)} conditions, "
            f"{len(drifting)} drifting parameters>"
        )
