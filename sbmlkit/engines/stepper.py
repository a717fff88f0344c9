"""Advancing members, or bringing them to steady state, on either engine."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from sbmlkit.engines.protocol import Accuracy, Batch, Engine, Probes, Readings
from sbmlkit.engines.scales import smallest_scale
from sbmlkit.engines.sharing import advance_shared
from sbmlkit.engines.switches import Switches
from sbmlkit.problem.model import Model

_NO_PROBES, _NO_FAILURE = Probes(), np.array([""], dtype=object)
_FIRST_SETTLING_TIME, _LAST_SETTLING_TIME = 100.0, 1e14
_LOOSER_TANGENTS = 100.0  # they may still change this much more than the values


class Stepper:
    """An engine, with what is done alike for both. `reason` says why it is this engine."""

    def __init__(self, engine: Engine, reason: str, made_by: Callable[[Model, str], "Stepper"]) -> None:
        self.engine, self.model, self.name, self.reason = engine, engine.model, engine.name, reason
        self._made_by = made_by
        self._initially_true = np.array([[event.initially_true for event in self.model.events]], dtype=bool)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._made_by, (self.model, self.name)

    def start(self, values: np.ndarray, tangents: np.ndarray | None = None) -> Batch:
        """Members with these initial values, before any event."""
        tangents = np.zeros((*values.shape, 0)) if tangents is None else tangents
        triggers, failures = self._initially_true.repeat(len(values), axis=0), _NO_FAILURE.repeat(len(values))
        return Batch(np.array(values, dtype=float, order="C"), tangents, triggers, failures)

    def advance(
        self,
        batch: Batch,
        start: np.ndarray | float,
        end: np.ndarray | float,
        accuracy: Accuracy,
        probes: Probes = _NO_PROBES,
        *,
        share: bool = False,
    ) -> Readings:
        """Move `batch` from `start` to `end` in place, reading it at `probes`.

        Events at `start` fire first. Those at `end` fire only for a member that is read there, so that a
        change made at `end` can come before them. With `share`, members that are alike in all that the
        rates depend on are integrated once, for as long as they stay alike.
        """
        times = np.empty((2, len(batch)))
        times[0], times[1] = start, end
        return self.engine.advance(batch, times[0], times[1], probes, accuracy, share)

    def arrive(self, batch: Batch, time: float) -> None:
        """Fire the events that are due at `time`, as a reading there would."""
        if self.model.events or self.model.inputs:
            self.advance(
                batch, time, time, Accuracy(), Probes(np.arange(len(batch)), np.full(len(batch), time))
            )

    def settle(
        self,
        batch: Batch,
        accuracy: Accuracy,
        start: np.ndarray | float = 0.0,
        *,
        tolerance: float | None = None,
        share: bool = False,
    ) -> None:
        """Run `batch` to steady state in place: until ten times as long changes nothing more.

        Integration, unlike Newton's method, keeps conserved moieties and finds only the steady state that
        is really reached. `tolerance` is the relative change that counts as none.
        """
        origin = np.full(len(batch), start, dtype=float)
        tolerance = tolerance or 10 * accuracy.relative
        if batch.tangents.shape[2] and self.name != "compiled":
            from sbmlkit.engines.reference.differences import by_differences

            def run(copies: Batch, of: np.ndarray, at: Probes, tight: Accuracy) -> Readings:
                self.settle(copies, tight, origin[of], share=share)
                return Readings.blank(at, copies)

            by_differences(run, batch, _NO_PROBES, accuracy)
        elif share and len(batch) > 1 and self.engine.sharing:

            def run_leaders(members: np.ndarray, part: Batch, at: Probes) -> Readings:
                # Even members that differ may be alike until an event.
                self._settle(part, accuracy, origin[members], tolerance, bool(self.model.events))
                return Readings.blank(at, part)

            advance_shared(run_leaders, self.engine.sharing, batch, origin, origin, _NO_PROBES)
        else:
            self._settle(batch, accuracy, origin, tolerance, share)

    def _settle(
        self, batch: Batch, accuracy: Accuracy, origin: np.ndarray, tolerance: float, share: bool
    ) -> None:
        states, was_alive, decades = len(self.model.rates), batch.alive, _FIRST_SETTLING_TIME
        span = np.maximum(_FIRST_SETTLING_TIME, 2 * self._switches.latest(batch))
        read = self.engine.advance(batch, origin, origin + span, _NO_PROBES, accuracy, share)
        part, members, going = batch, np.arange(len(batch)), batch.alive
        floors = self._floors(batch, read, accuracy)
        while count := np.count_nonzero(going):
            if count < len(part):
                part, members, floors = part[going], members[going], floors[going]
                origin, span = origin[going], span[going]
            before, tangents_before = part.values[:, :states].copy(), part.tangents[:, :states].copy()
            late, begin = _after_settling_for(decades, accuracy), origin + span
            span, decades = 10 * span, 10 * decades
            read = self.engine.advance(part, begin, origin + span, _NO_PROBES, late, share)
            floors, values = np.maximum(floors, self._floors(part, read, late)), part.values[:, :states]
            size = np.abs(values) + floors
            change = np.abs(values - before) / size
            if (tangents := part.tangents[:, :states]).size:
                size += np.abs(tangents).max(axis=2)
                change = np.maximum(
                    change, np.abs(tangents - tangents_before).max(axis=2) / size / _LOOSER_TANGENTS
                )
            # Rounding makes conserved totals creep in proportion to time, so later checks allow for more.
            going = moving = change.max(axis=1, initial=0) > max(tolerance, min(1e-10 * decades, 1e-4))
            if self.model.has_delays:
                going = moving | np.array([events is not None for events in part.waiting])
            for member in np.flatnonzero(going) if decades >= _LAST_SETTLING_TIME else ():
                name = repr(self.model.states[change[member].argmax()]) if moving[member] else "an event"
                part.fail(member, f"{name} keeps changing")
            if part is not batch:
                batch[members] = part
            going = going & part.alive
        for member in (was_alive != batch.alive).nonzero()[0]:
            batch.failures[member] = f"no steady state was reached: {batch.failures[member]}"

    def _floors(self, batch: Batch, read: Readings, accuracy: Accuracy) -> np.ndarray:
        """The size of each state below which the engine does not tell changes apart."""
        if read.floors is not None:
            return read.floors
        return np.outer(
            accuracy.floor * smallest_scale(self.model, batch.values), np.ones(len(self.model.rates))
        )

    @cached_property
    def _switches(self) -> Switches:
        return Switches(self.model)


@lru_cache(maxsize=64)
def _after_settling_for(time: float, accuracy: Accuracy) -> Accuracy:
    """Rounding in a stiff model limits the step at a tight tolerance, and the end does not need one."""
    return replace(accuracy, relative=max(accuracy.relative, min(1e-13 * time, 1e-6)))
