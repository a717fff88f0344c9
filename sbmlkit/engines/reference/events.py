"""Firing the events that are due at one moment, by SBML's rules of priority, persistence and cascades."""

from dataclasses import dataclass

import numpy as np

from sbmlkit.engines.program import Program
from sbmlkit.engines.protocol import Batch
from sbmlkit.problem.expression import ZERO
from sbmlkit.problem.model import Model

MAX_CASCADE = 1000


@dataclass
class _Triggered:
    """An event that waits to be executed, with the values that it would assign when it was triggered."""

    event: int
    waiting: np.ndarray  # by member
    values: np.ndarray


class Events:
    def __init__(self, model: Model) -> None:
        self._events = model.events
        self._triggers = Program([event.trigger for event in model.events], model.variables)
        self._priorities = Program([event.priority or ZERO for event in model.events], model.variables)
        self._assignments = [
            Program(list(event.assignments.values()), model.variables) for event in model.events
        ]
        self._targets = [[model.index[name] for name in event.assignments] for event in model.events]
        self._concentrations = np.array([model.index[name] for name in model.volumes], dtype=int)
        self._volumes = Program(list(model.volumes.values()), model.variables)
        self._sizes = set(self._volumes.used.tolist())

    def triggers(self, batch: Batch, time: np.ndarray) -> np.ndarray:
        return self._triggers(batch.values, time) != 0

    def fire(self, batch: Batch, time: np.ndarray) -> bool:
        """Execute, in place, the events whose triggers have turned true. Return whether there were any."""
        queue: list[_Triggered] = []
        for turn in range(MAX_CASCADE if self._events else 0):
            true = self.triggers(batch, time)
            risen = true & ~batch.triggers & batch.alive[:, None]
            batch.triggers = true
            for event in np.flatnonzero(risen.any(axis=0)):
                if self._events[event].delayed:
                    name = self._events[event].id
                    batch.fail(
                        risen[:, event],
                        f"the delayed event {name!r} is due at the start, which is not supported",
                    )
                assigned = self._assignments[event](batch.values, time)
                queue.append(_Triggered(int(event), risen[:, event], assigned))
            for entry in queue:
                entry.waiting &= true[:, entry.event] | self._events[entry.event].persistent
            queue = [entry for entry in queue if entry.waiting.any()]
            if not queue:
                return turn > 0
            chosen = self._choose(batch, queue, time, turn)
            for position in np.unique(chosen[chosen >= 0]):
                entry, members = queue[position], np.flatnonzero(chosen == position)
                part, assigned = batch[members], entry.values[members]
                if not self._events[entry.event].values_from_trigger_time:
                    assigned = self._assignments[entry.event](part.values, time[members])
                self._assign(part, self._targets[entry.event], assigned, time[members])
                batch[members], entry.waiting[members] = part, False
        for entry in queue:
            batch.fail(entry.waiting, "its events keep triggering each other")
        return bool(queue)

    def _choose(self, batch: Batch, queue: list[_Triggered], time: np.ndarray, turn: int) -> np.ndarray:
        """The position in the queue of the event that each member executes next, or -1."""
        if len(queue) == 1:
            return queue[0].waiting - 1
        events = [entry.event for entry in queue]
        waiting = np.column_stack([entry.waiting for entry in queue])
        priorities = np.where(waiting, self._priorities(batch.values, time)[:, events], -np.inf)
        tied = waiting & (priorities == priorities.max(axis=1, keepdims=True))
        chosen = np.where(waiting.any(axis=1), priorities.argmax(axis=1), -1)
        # SBML breaks ties of priority at random. Seeding by the time keeps a run repeatable.
        stated = np.array([self._events[event].priority is not None for event in events])
        for member in np.flatnonzero((tied & stated).sum(axis=1) > 1):
            random = np.random.default_rng([int(time[member].view(np.uint64)), turn])
            chosen[member] = random.choice(np.flatnonzero(tied[member] & stated))
        return chosen

    def keep_amounts(self, batch: Batch, before: np.ndarray, after: np.ndarray) -> None:
        """Rescale concentrations for compartments whose size switches between these two times."""
        sizes = self._volumes(batch.values, before), self._volumes(batch.values, after)
        batch.values[:, self._concentrations] *= sizes[0] / sizes[1]

    def _assign(self, batch: Batch, targets: list[int], values: np.ndarray, time: np.ndarray) -> None:
        before = None if self._sizes.isdisjoint(targets) else self._volumes(batch.values, time)
        batch.values[:, targets] = values
        if before is not None:
            batch.values[:, self._concentrations] *= before / self._volumes(batch.values, time)
