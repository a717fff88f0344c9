"""What each member would give for the targets and the candidates."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from sbmlkit.analyses.design.inputs import Target
from sbmlkit.analyses.design.method import information
from sbmlkit.analyses.design.method.linear import NormalMixture
from sbmlkit.errors import RunError, require
from sbmlkit.estimation.batches import Jobs, Spool, run_jobs
from sbmlkit.estimation.contrasts import TIE
from sbmlkit.estimation.ensemble import Members
from sbmlkit.estimation.origin import Origin
from sbmlkit.estimation.quantities import Quantities
from sbmlkit.problem.expression import Expr
from sbmlkit.runs.runner import Runner

LEAST_MEMBERS = 50
_DETECTION_FLOOR = 0.1  # of a quantity's largest value: the default error does not shrink below this size's
_BLOCK = 400_000  # candidates times members, whose features are made at once


class Outcomes:
    """Values by member or, for a single optimum, `linear` deviations along the axes of its covariance.

    A fit with several optima gets members from its `mixture`, whose values are linear around each.

    Attributes
    ----------
    candidates
        With every `sd` filled in, the `median` value, and whether every member has one (`defined`).
    left_out
        How many members that ran have no value for a target.
    """

    def __init__(
        self,
        origin: Origin,
        mixture: NormalMixture | None,
        catalogues: Mapping[str, Quantities],
        targets: Sequence[Target],
        candidates: pd.DataFrame,
        spool: Spool,
    ) -> None:
        self._origin, self._catalogues, self._targets, self._spool = origin, catalogues, targets, spool
        self._mixture, self.linear = mixture, mixture is not None and len(mixture) == 1
        self.candidates, self.left_out = candidates.copy(), 0
        self._groups = candidates.groupby(["condition", "observable"], sort=False).indices
        measured = origin.ensemble.problem.measurements
        self._censored = measured[np.isinf(measured["lower"]) != np.isinf(measured["upper"])]
        self._when = candidates["time"].to_numpy(dtype=float)
        self._noise = {
            row: noise
            for (condition, name), rows in self._groups.items()
            for row in rows[np.isnan(candidates["sd"].to_numpy()[rows])]
            if (noise := catalogues[condition].noise(name, self._when[row]))
        }
        self._formulas: dict[str, dict[Expr, int]] = {}
        times: dict[str, list[float]] = {}
        wanted = [(target.condition, [target.quantity.formula], [target.time]) for target in targets]
        for (condition, name), rows in self._groups.items():
            levels = [
                self._noise[row].sd
                for row in rows
                if row in self._noise and self._noise[row].sd.op != "number"
            ]
            wanted.append(
                (condition, [catalogues[condition][name].formula, *levels], self._when[rows].tolist())
            )
        for condition, formulas, moments in wanted:
            own = self._formulas.setdefault(condition, {})
            for formula in formulas:
                own.setdefault(formula, len(own))
            times.setdefault(condition, []).extend(moments)
        self._times = {condition: np.unique(moments) for condition, moments in times.items()}
        self._read = lru_cache(4)(self._read_spool)
        self._draws = None if mixture is None or self.linear else mixture.draws()

    def simulate(
        self, engine: str, tolerance: float | None, runner: Runner, precision: float
    ) -> pd.DataFrame:
        """Run the members, and fill in the default errors. Return the failures."""
        groups = self._origin.ensemble.conditions
        jobs: Jobs = {
            (name,): (
                self._origin.courses(name, self._times[name], list(own), engine, tolerance),
                groups[name],
            )
            for name, own in self._formulas.items()
        }
        if self._mixture is None:
            count = min(len(members) for _, members in jobs.values())
            require(
                count >= LEAST_MEMBERS,
                f"design needs a fit, or at least {LEAST_MEMBERS} members in each condition; got {count}.",
            )
            failures = run_jobs(jobs, self._spool, runner, "Members")
            ran = [np.array(self._spool.failures[key][:count]) == "" for key in jobs]
            self._usable = np.flatnonzero(np.all(ran, axis=0))
        else:
            optima = Members(self._mixture.parameters, np.arange(len(self._mixture)))
            for key, (courses, _) in jobs.items():
                self._spool.add(key, courses.push(optima, self._mixture.seeds))
                for reason in filter(None, self._spool.failures[key]):
                    raise RunError(f"{key[0]} cannot be simulated: {reason}")
            failures = run_jobs({}, self._spool, runner, "")
            self._usable = np.arange(1 if self._draws is None else len(self._draws[0]))
        defined = np.all([np.isfinite(self.target_values(target)) for target in self._targets], axis=0)
        self._usable, self.left_out = self._usable[defined], int((~defined).sum())
        if len(self._usable) < (1 if self.linear else LEAST_MEMBERS):
            raise RunError(f"Only {len(self._usable)} members ran and gave a finite value for every target.")
        self._fill_in(precision)
        return failures.drop(columns="job")

    @property
    def members(self) -> int:
        return len(self._usable)

    def target_values(self, target: Target) -> np.ndarray:
        return self._values(target.condition, target.quantity.formula, [target.time])[0]

    def target(self, target: Target) -> tuple[float, np.ndarray | None]:
        """Its SD, and its deviations as `information` takes them, unless it has no uncertainty."""
        values = self.target_values(target)
        if self.linear:
            deviations = self._deviations(target.condition, target.quantity.formula, [target.time])
        sd = float(np.linalg.norm(deviations) if self.linear else values.std())
        if not sd > TIE * np.abs(values).max():
            return sd, None
        return sd, information.linear_target(deviations) if self.linear else information.with_decoys(values)

    def features(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        """Of these candidates, block by block."""
        size = max(
            _BLOCK // (len(self._origin.ensemble.problem.estimated) if self.linear else self.members), 1
        )
        read, made = (
            (self._deviations, information.linear_features)
            if self.linear
            else (self._values, information.features)
        )
        for first in range(0, len(rows), size):
            block = self.candidates.iloc[rows[first : first + size]]
            groups, times = (
                block.groupby(["condition", "observable"], sort=False).indices,
                block["time"].to_numpy(),
            )
            parts = [
                read(key[0], self._catalogues[key[0]][key[1]].formula, times[own])
                for key, own in groups.items()
            ]
            yield made(
                np.concatenate(parts)[np.argsort(np.concatenate(list(groups.values())))],
                block["sd"].to_numpy(),
            )

    def _fill_in(self, precision: float) -> None:
        sd, medians = self.candidates["sd"].to_numpy(dtype=float, copy=True), np.zeros(len(self._when))
        for (condition, name), rows in self._groups.items():
            formula = self._catalogues[condition][name].formula
            values = self._values(condition, formula, self._when[rows])
            spread = self._deviations(condition, formula, self._when[rows]) if self.linear else values
            defined = np.isfinite(values).all(axis=1) & np.isfinite(spread).all(axis=1)
            medians[rows] = np.where(defined, np.median(np.nan_to_num(values), axis=1), np.nan)
            sizes = np.nan_to_num(np.abs(medians[rows]))
            default = precision * np.maximum(sizes, _DETECTION_FLOOR * sizes.max())
            for k, row in enumerate(rows):
                if noise := self._noise.get(row):
                    own = noise.sd.value
                    if noise.sd.op != "number":
                        own = np.median(self._values(condition, noise.sd, [self._when[row]]))
                    default[k] = abs(own) * (sizes[k] if noise.logarithmic else 1)
            low, high = self._detectable(name)
            default[(medians[rows] < low) | (medians[rows] > high)] = np.inf  # it would only read "<limit"
            sd[rows] = np.where(np.isnan(sd[rows]), default, sd[rows])
        self.candidates = self.candidates.assign(sd=sd, median=medians, defined=np.isfinite(medians + sd))

    def _detectable(self, name: str) -> tuple[float, float]:
        """The range of an output's assay, as far as its censored measurements show it."""
        own = self._censored[self._censored["observable"] == name.partition("(")[0]]
        below, above = own["upper"][own["lower"] == -np.inf], own["lower"][own["upper"] == np.inf]
        return min(below, default=-np.inf), max(above, default=np.inf)

    def _values(self, condition: str, formula: Expr, times: Sequence[float] | np.ndarray) -> np.ndarray:
        """By time and usable member."""
        places = np.searchsorted(self._times[condition], times)
        values = self._read(condition, formula, "values")[places]
        if self._draws is not None:
            (optima, steps), values = self._draws, values[:, self._draws[0]]
            for optimum, own in enumerate(self._read(condition, formula, "sensitivities")[:, places].T):
                values[:, optima == optimum] += own @ steps[optima == optimum].T
        return values[:, self._usable]

    def _deviations(self, condition: str, formula: Expr, times: Sequence[float] | np.ndarray) -> np.ndarray:
        """By time and axis of the covariance."""
        assert self._mixture is not None
        places = np.searchsorted(self._times[condition], times)
        return self._read(condition, formula, "sensitivities")[:, places, 0].T @ self._mixture.roots[0]

    def _read_spool(self, condition: str, formula: Expr, part: str) -> np.ndarray:
        return self._spool.read((condition,), self._formulas[condition][formula], part).astype(float)
