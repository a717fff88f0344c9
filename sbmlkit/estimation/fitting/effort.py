"""The work of a search, in seconds of a typical core.

It is counted and not timed, so that a budget ends a run at the same point on any machine, under any load.
The prices below were fitted to 16 problems, whose CPU times they then gave within a factor of 1.5.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from sbmlkit.estimation.objective import Objective
from sbmlkit.problem.expression import in_order

_CALL, _CALL_WITH_STEADY_STATES, _EXPERIMENT, _ROW = 6e-4, 1.2e-3, 1.7e-5, 3.3e-8
_OPERATION, _SENSITIVITY = 2e-9, 1.7e-10  # in one step, for each operation of the rates
_ADJOINT_DIRECTIONS = 40  # so many cost as much as the way back
_REFERENCE_STEPS = 5000  # RoadRunner's are not counted; this many would take as long as one of its runs


class Effort:
    def __init__(self, objective: Objective) -> None:
        simulator, problem = objective.simulator, objective.problem
        self._engine, self._experiments = simulator.stepper.engine, len(simulator.experiments)
        self._operations, self._rows = len(in_order(problem.model.rates)), len(simulator.probe_of_row)
        forward = not objective.by_adjoints
        self._directions = simulator.directions(objective.estimated) if forward else _ADJOINT_DIRECTIONS
        times = [
            *simulator.probes.times,
            *(problem.experiments[name][0].start for name in simulator.experiments),
        ]
        self._call = _CALL_WITH_STEADY_STATES if np.isinf(times).any() else _CALL
        self.seconds = 0.0

    @contextmanager
    def counting(self, points: int, *, differentiated: bool) -> Iterator[None]:
        """Add the work of a block that evaluates so many points."""
        before, directions = getattr(self._engine, "steps", None), self._directions * differentiated
        yield
        if before is None:
            steps, directions = _REFERENCE_STEPS * points * self._experiments * (1 + 2 * directions), 0
        else:
            steps = self._engine.steps - before  # type: ignore[attr-defined]
        self.seconds += self._call + steps * self._operations * (_OPERATION + directions * _SENSITIVITY)
        self.seconds += points * (self._experiments * _EXPERIMENT + self._rows * (2 + directions) * _ROW)
