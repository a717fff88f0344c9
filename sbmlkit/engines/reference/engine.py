"""RoadRunner, behind the engine protocol: it is stopped at every switch in time, and events fire there."""

import numpy as np

from sbmlkit.engines.protocol import Accuracy, Batch, Probes, Readings
from sbmlkit.engines.reference.differences import by_differences
from sbmlkit.engines.reference.events import Events
from sbmlkit.engines.reference.runner import Runner, Stretch
from sbmlkit.engines.sharing import Sharing, advance_shared
from sbmlkit.engines.switches import Switches
from sbmlkit.errors import require
from sbmlkit.problem.expression import symbols
from sbmlkit.problem.model import Model


class RoadRunnerEngine:
    name, sharing = "roadrunner", None

    def __init__(self, model: Model) -> None:
        require(
            not (model.has_delays and model.inputs),
            "The roadrunner engine cannot take both delayed events and inputs over time. Use 'auto'.",
        )
        self.model, self._switches, self._events = model, Switches(model), Events(model)
        self._runner = Runner(model, self._switches)
        self._sharing = Sharing(model, {*symbols(model.rates)}, {*model.states})

    def advance(
        self,
        batch: Batch,
        start: np.ndarray,
        end: np.ndarray,
        probes: Probes,
        accuracy: Accuracy,
        share: bool,
    ) -> Readings:
        if batch.tangents.shape[2]:  # RoadRunner's own sensitivities are wrong in most uses
            return by_differences(
                lambda copies, of, at, tight: self.advance(copies, start[of], end[of], at, tight, share),
                batch, probes, accuracy,
            )  # fmt: skip
        now = start.copy()
        # Events with a delay wait inside RoadRunner, so such a model runs there in one stretch.
        if self.model.has_delays:
            require(
                all(waiting is None for waiting in batch.waiting),
                "On the roadrunner engine, delayed events need experiments of one finite period. Use 'auto'.",
            )
            batch.waiting[end > start] = "lost with the stretch"
            self._events.fire(batch, now)
        if self.model.has_delays or not (self._switches.exist or self.model.events or self.model.inputs):
            return self._integrate(batch, Stretch(now, end, now, end), probes, accuracy, share)
        readings = Readings.blank(probes, batch)
        closes = np.isin(np.arange(len(batch)), probes.members[probes.times == end[probes.members]])
        members = np.arange(len(batch))
        self._follow_inputs(batch, now)
        while len(members := members[batch.alive[members] & ((now < end) | closes)[members]]):
            part = batch[members]
            self._events.fire(part, now[members])
            rows, at = _select(probes, members, probes.times == now[probes.members])
            readings.values[rows] = part.values[at.members]
            batch[members] = part
            if len(members := members[(now < end)[members]]):
                part = batch[members]
                stretch = self._enter(part, now[members], end[members])
                before, now[members] = now.copy(), stretch.end
                inside = (probes.times > before[probes.members]) & (probes.times < now[probes.members])
                rows, at = _select(probes, members, inside)
                readings.values[rows] = self._integrate(part, stretch, at, accuracy, share).values
                self._leave(part, stretch)
                batch[members] = part
        return readings

    def _follow_inputs(self, batch: Batch, time: np.ndarray) -> np.ndarray:
        """Set the inputs for this time, and return when one of them next changes."""
        index, changes = self.model.index, np.full(len(batch), np.inf)
        for schedule in self.model.inputs:
            values, following = schedule.at(batch.values[:, index[schedule.selector]], time)
            batch.values[:, [index[name] for name in schedule.targets]] = values
            changes = np.minimum(changes, following)
        return changes

    def _enter(self, batch: Batch, now: np.ndarray, end: np.ndarray) -> Stretch:
        """Step just past `now`, where a strict inequality turns."""
        end = np.minimum(end, self._follow_inputs(batch, now))
        stop = self._switches.next(batch, now, end)
        earliest = now + np.minimum(
            (stop - now) / 2, 1e-13 * np.maximum(np.abs(now), np.minimum(stop - now, 1))
        )
        if self._switches.volumes_jump:
            self._events.keep_amounts(batch, now, earliest)
        if self._events.fire(batch, earliest):
            stop = self._switches.next(batch, now, end)
        latest = np.maximum(stop - 1e-13 * np.maximum(np.abs(stop), np.minimum(stop - now, 1)), earliest)
        latest = np.where(latest < stop, latest, now)  # between neighbouring floating-point numbers
        return Stretch(now, stop, np.minimum(earliest, latest), latest)

    def _leave(self, batch: Batch, stretch: Stretch) -> None:
        batch.triggers = self._events.triggers(batch, stretch.latest)
        if self._switches.volumes_jump:
            self._events.keep_amounts(batch, stretch.latest, stretch.end)
        self._follow_inputs(batch, stretch.end)

    def _integrate(
        self, batch: Batch, stretch: Stretch, probes: Probes, accuracy: Accuracy, share: bool
    ) -> Readings:
        if not share or len(batch) < 2 or self._switches.fire_inside_stretches:
            return self._runner.integrate(batch, stretch, probes, accuracy)

        def run(members: np.ndarray, part: Batch, at: Probes) -> Readings:
            return self._runner.integrate(part, Stretch(*(times[members] for times in stretch)), at, accuracy)

        return advance_shared(run, self._sharing, batch, stretch.start, stretch.end, probes)


def _select(probes: Probes, members: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, Probes]:
    """The wanted probes of these members: their rows, and themselves with the members numbered afresh."""
    rows = wanted.nonzero()[0]
    positions = members.searchsorted(probes.members[rows])
    among = members.take(positions, mode="clip") == probes.members[rows]
    return rows[among], Probes(positions[among], probes.times[rows[among]], probes.watched)
