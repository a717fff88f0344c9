"""The compiled engine, behind the engine protocol."""

import threading
from functools import cached_property
from typing import Any

import numpy as np

from sbmlkit.engines.compiled.equations import Equations
from sbmlkit.engines.compiled.kernels import hybrid, records, smooth
from sbmlkit.engines.compiled.system import CompiledSystem, Memory
from sbmlkit.engines.protocol import Accuracy, Batch, Probes, Readings
from sbmlkit.engines.sharing import Sharing, advance_shared
from sbmlkit.garbage import rare_collections
from sbmlkit.jit.pointers import floats, writable
from sbmlkit.jit.records import Stored
from sbmlkit.problem.expression import symbols
from sbmlkit.problem.model import Model

MAX_WAITING_EVENTS = 100_000
_MOST_SHARED_STRETCHES = 20  # each costs a few calls of the kernel

_REASONS = {
    records.QUEUE_FULL: f"more than {MAX_WAITING_EVENTS:,} delayed events were waiting",
    records.NOT_FINITE: "the rate of {state!r} is not a finite number",
    records.TOO_MANY_STEPS: "the integrator needed too many steps",
    records.STEP_TOO_SMALL: "{state!r} or its rate became infinite or undefined",
    records.TOO_MANY_SWITCHES: "the model had switched too many times",
    records.ENDLESS_CASCADE: "its events keep triggering each other",
    records.BAD_DELAY: "the delay of an event is negative or undefined",
}
_NO_TRACE = np.zeros(0), np.zeros(1, dtype=np.int64)


class CompiledEngine:
    name = "compiled"

    def __init__(self, model: Model) -> None:
        self.model, self.equations = model, Equations(model)
        self.steps = 0  # taken so far
        self._lock = threading.Lock()
        self._systems: dict[tuple[tuple[int, ...], bool], CompiledSystem] = {}
        self._memories: dict[tuple[CompiledSystem, int, int, int], Memory] = {}
        plain = self.system((), False)
        self.slots, self.point_size = plain.slots, plain.point_size

    def advance(
        self,
        batch: Batch,
        start: np.ndarray,
        end: np.ndarray,
        probes: Probes,
        accuracy: Accuracy,
        share: bool,
    ) -> Readings:
        if not share or len(batch) < 2 or self.model.has_delays:
            return self._run(batch, start, end, probes, accuracy)

        def shared(sharing: Sharing, since: np.ndarray, until: np.ndarray, at: Probes) -> Readings:
            def run(members: np.ndarray, part: Batch, at: Probes) -> Readings:
                return self._run(part, since[members], until[members], at, accuracy)

            return advance_shared(run, sharing, batch, since, until, at)

        # Some members part only at an event, such as experiments after one resting period.
        before_events, throughout = self._sharing
        beginnings: list[tuple[np.ndarray, Readings]] = []
        unread = np.ones(len(probes), dtype=bool)
        while before_events and len(beginnings) < _MOST_SHARED_STRETCHES:
            moving, distinct = np.flatnonzero(start < end), throughout.count(batch, start, end)
            if not len(moving) or before_events.count(batch, start) == distinct:
                break
            self._run(batch, start, start, Probes(moving, start[moving]), accuracy)  # fires what is due
            middle = self._first_stop(batch, start, end, accuracy)
            if not (middle > start).any() or before_events.count(batch, start, middle) >= distinct:
                break
            early = unread & (probes.times < middle[probes.members])
            beginnings.append((early, shared(before_events, start, middle, probes[early])))
            start, unread = middle, unread & ~early
        if not beginnings:
            return shared(throughout, start, end, probes)
        readings, last = Readings.blank(probes, batch), shared(throughout, start, end, probes[unread])
        for rows, read in [*beginnings, (unread, last)]:
            readings[rows] = read
        return Readings(readings.values, readings.tangents, last.floors)

    @property
    def sharing(self) -> Sharing | None:
        return None if self.model.has_delays else self._sharing[1]

    @cached_property
    def _sharing(self) -> tuple[Sharing | None, Sharing]:
        """What members must agree in until the first event, if its time is foreseen, and throughout."""
        model, equations = self.model, self.equations
        changing = {*model.states, *(name for event in model.events for name in event.assignments)}
        changing |= {name for schedule in model.inputs for name in (schedule.selector, *schedule.targets)}
        changing |= set(model.volumes) if self._systems[(), False].record.events.resizes else set()
        felt = {*symbols([*model.rates, *model.volumes.values()])}
        in_events = symbols(formula for event in model.events for formula in (event.trigger, *event.formulas))
        is_foreseen = not any(
            equations.switches[k].on_states
            for trigger in equations.triggers
            for k in equations.switches_in(trigger)
        )
        before_events = Sharing(model, felt, changing) if is_foreseen and {*in_events} - felt else None
        return before_events, Sharing(model, {*felt, *in_events}, changing)

    def _first_stop(self, batch: Batch, start: np.ndarray, end: np.ndarray, accuracy: Accuracy) -> np.ndarray:
        """For each member, a time before which no event fires."""
        plain = Batch(batch.values, batch.tangents[:, :, :0], batch.triggers, batch.failures)
        job = self._job(plain, start, end, Probes(), accuracy)._replace(peek=1)
        self._call(self.system((), False), job, np.flatnonzero(batch.alive), 0, len(self.model.events) + 1)
        return np.where(batch.alive & (job.outcomes[:, 0] == records.DONE), job.outcomes[:, 1], start)

    def _run(
        self, batch: Batch, start: np.ndarray, end: np.ndarray, probes: Probes, accuracy: Accuracy
    ) -> Readings:
        """A member that needs more than the plain system, or a longer queue, is run again from its start."""
        job, alive = self._job(batch, start, end, probes, accuracy), batch.alive
        directions, traced, outcomes = batch.tangents.shape[2], job.trace_length[0], job.outcomes
        waiting = [() if events is None else events for events in batch.waiting] if job.has_delays else []
        capacity = 2 ** (len(self.model.events) + 2 * max(map(len, waiting), default=0)).bit_length()
        tasks: list[tuple[np.ndarray, tuple[int, ...], int]] = [(alive.nonzero()[0], (), capacity)]
        all_done = len(tasks[0][0]) == len(alive)
        while tasks:
            members, sliders, capacity = tasks.pop()
            system, job.trace_length[0] = self.system(sliders, directions > 0), traced
            if job.has_delays:
                job = job._replace(waiting=_queues(waiting, members, capacity, system.event_rows, directions))
            self._call(system, job, members, directions, capacity)
            status = outcomes[:, 0][members]
            for member in members[status == records.DONE] if job.has_delays else ():
                queue = job.waiting[member]
                batch.waiting[member] = queue[queue[:, 0, 0] >= 0] if queue[0, 0, 0] >= 0 else None
            if np.count_nonzero(status):
                all_done = False
                slides, switches = status == records.SLIDES, outcomes[members, 3].astype(int)
                tasks += [
                    (members[slides & (switches == k)], (*sliders, k), capacity)
                    for k in {*switches[slides].tolist()}
                ]
                if (status == records.OVER_BUDGET).any():
                    system.compile()
                    tasks.append((members[status == records.OVER_BUDGET], sliders, capacity))
                if (status == records.QUEUE_FULL).any() and capacity < MAX_WAITING_EVENTS:
                    tasks.append((members[status == records.QUEUE_FULL], sliders, 4 * capacity))
        if self.model.events:
            batch.triggers = job.triggers != 0
        for member in () if all_done else np.flatnonzero(~alive | (outcomes[:, 0] != records.DONE)):
            status, reached, unread, culprit = outcomes[member]
            unread = int(unread) if alive[member] else job.first_probe[member]
            job.read_values[unread : job.first_probe[member + 1]] = np.nan
            if alive[member]:
                state = "".join(self.model.states[int(culprit) :][:1])
                batch.fail(member, f"{_REASONS[int(status)].format(state=state)} at time {reached:.6g}")
        return Readings(job.read_values, job.read_tangents, job.floors)

    def _job(
        self, batch: Batch, start: np.ndarray, end: np.ndarray, probes: Probes, accuracy: Accuracy
    ) -> records.Job:
        count, variables, directions = batch.tangents.shape
        batch.check(self.model, probes)
        batch.values, batch.tangents = writable(batch.values), writable(batch.tangents)
        trace, trace_length = (batch.trace.buffer, batch.trace.length) if batch.trace else _NO_TRACE
        return records.Job(
            values=batch.values,
            tangents=batch.tangents,
            triggers=batch.triggers.astype(float, order="C"),
            has_delays=self.model.has_delays,
            waiting=trace[:0],
            start=floats(start),
            end=floats(end),
            first_probe=probes.members.searchsorted(np.arange(count + 1)),
            probe_times=floats(probes.times),
            watched_count=len(probes.watched),
            watched=np.ascontiguousarray(probes.watched, dtype=np.int64),
            read_values=np.empty((len(probes), variables)),
            read_tangents=np.zeros((len(probes), len(probes.watched), directions)),
            floors=np.zeros((count, len(self.model.rates))),
            outcomes=np.zeros((count, 4)),
            relative=accuracy.relative,
            floor=accuracy.floor,
            sensitivity_factor=accuracy.sensitivity_factor,
            max_steps=accuracy.max_steps,
            max_order=accuracy.max_order,
            end_only=accuracy.end_only and not len(probes),
            explicit=accuracy.explicit and not len(trace),
            peek=0,
            trace_capacity=len(trace),
            trace=trace,
            trace_length=trace_length,
        )

    def _call(
        self, system: CompiledSystem, job: records.Job, members: np.ndarray, directions: int, capacity: int
    ) -> None:
        key = system, directions, capacity, threading.get_ident()
        if (memory := self._memories.get(key)) is None:
            if len(self._memories) >= 16:
                self._memories.clear()
            memory = self._memories[key] = system.new_workspace(directions, capacity)
        stored, entry = Stored(job), smooth if system.is_smooth else hybrid
        steps = entry.advance(memory.address, stored.address, members, system.budget(len(members)))
        self.steps, system.steps = self.steps + steps, system.steps + steps

    def system(self, sliders: tuple[int, ...], sensitive: bool) -> CompiledSystem:
        with self._lock:
            if (sliders, sensitive) not in self._systems:
                with rare_collections():
                    equations = Equations(self.model, sliders) if sliders else self.equations
                    self._systems[sliders, sensitive] = CompiledSystem(equations, sensitive)
            return self._systems[sliders, sensitive]


def _queues(waiting: list[Any], members: np.ndarray, capacity: int, rows: int, directions: int) -> np.ndarray:
    """The waiting events of these members, as the kernel takes them."""
    queues = np.zeros((len(waiting), capacity, rows, 1 + directions))
    queues[members, :, 0, 0] = -1.0
    for member in (member for member in members if len(waiting[member])):
        events = waiting[member]
        columns = 1 + directions if events.shape[2] == 1 + directions else 1  # other directions start afresh
        queues[member, : len(events), :, :columns] = events[:, :, :columns]
    return queues
