"""The work of a search, in seconds of a typical core.

It is counted and not timed, so that a budget ends a run at the same point on any machine, under any load.
`benchmarks/fitting_search.py --whole` shows it beside the clock.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from sbmlkit.estimation.objective import Objective
from sbmlkit.problem.expression import in_order

_CALL, _EXPERIMENT, _ROW = 4e-4, 1e-5, 1e-7
_STEP, _OPERATION, _SENSITIVITY = 3e-7, 4e-9, 1e-9  # the last two for each operation of the rates
_REFERENCE_STEPS = 1000  # RoadRunner's are not counted; this many would take as long as one of its runs


class Effort:
    def __init__(self, objective: Objective) -> None:
        simulator = objective.simulator
        self._engine, self._experiments = simulator.stepper.engine, len(simulator.experiments)
        self._operations, self._rows = (
            len(in_order(objective.problem.model.rates)),
            len(simulator.probe_of_row),
        )
        self._directions = 3 if objective.by_adjoints else simulator.directions(objective.estimated)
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
        self.seconds += _CALL + points * (self._experiments * _EXPERIMENT + self._rows * _ROW)
        self.seconds += steps * (_STEP + self._operations * (_OPERATION + directions * _SENSITIVITY))
