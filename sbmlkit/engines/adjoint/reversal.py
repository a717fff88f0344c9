"""A traced run of the compiled engine in reverse: its stretches, and the switches and events between them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sbmlkit.engines.adjoint import kernels
from sbmlkit.engines.adjoint.graph import Graph
from sbmlkit.engines.adjoint.kernels import HEADER
from sbmlkit.engines.compiled.engine import CompiledEngine
from sbmlkit.engines.compiled.kernels.records import SLOTS
from sbmlkit.problem.expression import symbols

_SAME_TIME = 1e-9  # relative; switches that arrive within this of each other do so together


class Sliding(Exception):
    """A state slid along a switch, which is not reversed here."""


@dataclass(frozen=True)
class Trace:
    """Where the engine appends its records. `length[0]` goes on counting past the end of the buffer."""

    buffer: np.ndarray
    length: np.ndarray


@dataclass(frozen=True)
class _Record:
    """The engine's registers before an event, or else (`event` is -1) before some steps or at the end."""

    event: int
    time: float
    point: np.ndarray
    steps: np.ndarray


class Reversal:
    """`moving` are the variables that may depend on the parameters. It serves one thread at a time."""

    def __init__(self, engine: CompiledEngine, moving: Collection[str]) -> None:
        model, self._equations = engine.model, engine.equations
        self._states, self._size = len(model.rates), engine.point_size
        self._memory = engine.system((), True).new_workspace(0, 1)
        self._pending = np.zeros((SLOTS, self._states))
        self._names = [""] * self._size
        for name, slot in engine.slots.items():
            self._names[slot] = name
        self._variables = np.array([engine.slots[name] for name in model.variables], dtype=int)
        self._events = [
            (Graph(formulas[2:], self._names), [model.index[name] for name in event.assignments])
            for event, formulas in zip(model.events, self._equations.event_formulas, strict=True)
        ]
        self._switches = [
            (engine.slots[switch.level.name], switch.is_floor, Graph([switch.argument], self._names))
            for switch in self._equations.switches
            if any(name in moving for name in symbols([switch.argument]))
        ]
        self._levels = np.array([slot for slot, _, _ in self._switches], dtype=int)

    def __call__(
        self,
        trace: np.ndarray,
        adjoint: np.ndarray,
        times: np.ndarray,
        read: np.ndarray,
        weights: np.ndarray,
        halved: bool,
    ) -> None:
        """Turn `adjoint`, the gradient by the variables at the end of `trace`, into that at its start.

        The variables were `read` at `times`, and `weights` is the gradient by those readings. If `halved`,
        only every other step is taken.
        """
        records, unread, states = list(self._records(trace)), len(times), self._states
        last = len(records) - 1  # of the records of one moment, which end with one that is no event
        for position in range(last, -1, -1):
            record = records[position]
            if len(record.steps):
                first = int(times[:unread].searchsorted(record.time, "right"))
                within, unread = slice(first, unread), first
                elapsed = np.append(times[within], records[position + 1].time) - record.time
                pulled = np.vstack([weights[within, :states], adjoint[:states]])
                adjoint[:states], adjoint[states:] = (
                    0.0,
                    adjoint[states:] + weights[within, states:].sum(axis=0),
                )
                steps = _every_other(record.steps) if halved else record.steps
                kernels.reverse_steps(
                    self._memory.address, record.point, steps, elapsed, pulled, self._pending, adjoint
                )
            if record.event < 0:
                last = position
            if position == 0 or records[position - 1].event < 0:
                is_read = unread > 0 and times[unread - 1] >= record.time
                unread -= is_read
                before = records[position - 1] if position and len(records[position - 1].steps) else None
                reading = (read[unread], weights[unread]) if is_read else None
                self._reverse_moment(before, records[position : last + 1], adjoint, reading)

    def _records(self, trace: np.ndarray) -> Iterator[_Record]:
        place, width = 0, HEADER + self._states
        while place < len(trace):
            kind, sliders, time = trace[place : place + HEADER].tolist()
            if sliders:
                raise Sliding
            first = place + HEADER + self._size
            point, place = (
                trace[place + HEADER : first],
                first + width * kernels.count_steps(trace, first, self._states),
            )
            yield _Record(-1 - int(kind), time, point, trace[first:place].reshape(-1, width))

    def _reverse_moment(
        self,
        stretch: _Record | None,
        moment: list[_Record],
        adjoint: np.ndarray,
        reading: tuple[np.ndarray, np.ndarray] | None,
    ) -> None:
        """If the moment comes later, the rates before it act that much longer and those after it less."""
        time, states = moment[0].time, self._states
        before = stretch or moment[0]
        moved = np.flatnonzero(before.point[self._levels] != moment[0].point[self._levels])
        by_time = -adjoint[:states] @ self._velocity(moment[-1].point, time) if len(moved) else 0.0
        for record in reversed(moment):
            if record.event >= 0:
                assignments, targets = self._events[record.event]
                by_point, by_own_time = assignments.pull(record.point, adjoint[targets], time)
                adjoint[targets], by_time = 0.0, by_time + by_own_time
                adjoint += by_point[self._variables]
            # A reading comes after the events of `>=` and before those of `>`.
            if reading and (record is moment[0] or (record.point[self._variables] == reading[0]).all()):
                adjoint += reading[1]
                reading = None
        if len(moved):
            arrived = np.concatenate([moment[0].point[:states], before.point[states:]])
            velocity = self._velocity(arrived, time)
            if (shift := self._shift(moved, arrived, velocity, time)) is not None:
                adjoint += (by_time + adjoint[:states] @ velocity) * shift[self._variables]

    def _shift(
        self, moved: np.ndarray, point: np.ndarray, velocity: np.ndarray, time: float
    ) -> np.ndarray | None:
        """The gradient of the time at which one of these switches arrived. None if they only jumped along."""
        for _, is_floor, argument in (self._switches[k] for k in moved):
            by_point, by_time = argument.pull(point, np.ones(1), time)
            speed, value = by_point[: self._states] @ velocity + by_time, argument(point, time)[0]
            distance = value - round(value) if is_floor else value
            size = np.abs(by_point[self._variables]) @ np.abs(np.nan_to_num(point[self._variables]))
            if speed and abs(distance) <= _SAME_TIME * (abs(speed * time) + size):
                return -by_point / speed
        return None

    def _velocity(self, point: np.ndarray, time: float) -> np.ndarray:
        return np.nan_to_num(self._rates(point, time), posinf=0.0, neginf=0.0)

    @cached_property
    def _rates(self) -> Graph:
        return Graph(self._equations.rates, self._names)


def _every_other(steps: np.ndarray) -> np.ndarray:
    """With the last, and with orders that rise from 1 as slowly as the engine's do."""
    kept = steps[(len(steps) - 1) % 2 :: 2].copy()
    kept[:, 0] = np.minimum(kept[:, 0], 1 + np.arange(len(kept)) // 2)
    return kept
