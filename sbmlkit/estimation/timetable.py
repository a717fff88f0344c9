"""The stretches of time that experiments run through, cut wherever a period starts or a parameter steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sbmlkit.engines.protocol import Probes
from sbmlkit.estimation.conditions import Changes
from sbmlkit.problem.problem import Period, Problem, start_of


@dataclass(frozen=True)
class Stage:
    """The k-th stretch of each experiment that has one. The arrays up to `steps` follow `members`."""

    members: np.ndarray
    start: np.ndarray  # -inf: run to steady state
    end: np.ndarray
    changes: Changes | None
    which: np.ndarray  # of the sets of changes
    steps: np.ndarray  # member: the range of the steps that are due at the start
    resting: np.ndarray  # positions in `members` of those that run to steady state here
    timed: np.ndarray  # positions of the others
    probes: Probes  # of those
    probe_rows: np.ndarray

    @cached_property
    def is_idle(self) -> bool:
        """Is there nothing to run or read, as when only a steady state was measured?"""
        return not len(self.probes) and bool((self.start == self.end).all())

    def repeated(self, count: int, experiments: int, probes: int) -> "Stage":
        """For `count` parameter sets, each with all experiments and probes."""

        def shifted(indices: np.ndarray, stride: int) -> np.ndarray:
            return (stride * np.arange(count)[:, None] + indices).ravel()

        own, again = self.probes, shifted(np.arange(len(self.members)), 0)
        return Stage(
            shifted(self.members, experiments),
            self.start[again],
            self.end[again],
            self.changes,
            again,
            self.steps[again],
            shifted(self.resting, len(self.members)),
            shifted(self.timed, len(self.members)),
            replace(own, members=shifted(own.members, len(self.timed)), times=np.tile(own.times, count)),
            shifted(self.probe_rows, probes),
        )


class Timetable:
    """`finish` is each experiment's last reading, or when it begins to run to its last steady state."""

    def __init__(
        self, problem: Problem, experiments: Sequence[Sequence[Period]], probes: Probes, steps: np.ndarray
    ) -> None:
        self._problem, self._probes, self._steps = problem, probes, steps
        self._begin = np.array([start_of(own) for own in experiments])
        self._periods = [self._cut(*pair) for pair in zip(experiments, self._begin, strict=True)]
        finite = np.isfinite(probes.times)
        self.finish = self._begin.copy()
        np.maximum.at(self.finish, probes.members[finite], probes.times[finite])
        for member in probes.members[~finite]:
            self.finish[member] = max(self.finish[member], self._periods[member][-1].start)
        stages = map(self._stage, range(max(map(len, self._periods))))
        self.stages = [stage for stage in stages if len(stage.members)]
        self._repeated = 1, self.stages

    def repeated(self, count: int) -> list[Stage]:
        """The stages of so many parameter sets. Searches ask for one count many times over."""
        if count == 1:
            return self.stages
        known, stages = self._repeated
        if count != known:
            stages = [stage.repeated(count, len(self._periods), len(self._probes)) for stage in self.stages]
            self._repeated = count, stages
        return stages

    def _cut(self, periods: Sequence[Period], begin: float) -> list[Period]:
        cuts = np.setdiff1d(self._steps[self._steps > begin], [period.start for period in periods])
        return sorted([*periods, *(Period(time, {}) for time in cuts)], key=lambda period: period.start)

    def _stage(self, depth: int) -> Stage:
        start, following = (
            np.array([own[k].start if k < len(own) else np.inf for own in self._periods])
            for k in (depth, depth + 1)
        )
        members = np.flatnonzero(start <= self.finish)
        timed = np.flatnonzero(start[members] > -np.inf)
        of_probe, times = self._probes.members, self._probes.times
        rows = np.flatnonzero(
            np.isin(of_probe, members[timed]) & (start[of_probe] <= times) & (times < following[of_probe])
        )
        first_step = np.where(start > self._begin, self._steps.searchsorted(start), 0)
        changes = [self._periods[k][depth].changes for k in members]
        return Stage(
            members,
            start[members],
            np.minimum(following, self.finish)[members],
            Changes(self._problem, changes) if depth and any(changes) else None,
            np.arange(len(members)),
            np.column_stack([first_step, self._steps.searchsorted(start, "right")])[members],
            np.flatnonzero(start[members] == -np.inf),
            timed,
            Probes(np.searchsorted(members[timed], of_probe[rows]), times[rows], self._probes.watched),
            rows,
        )
