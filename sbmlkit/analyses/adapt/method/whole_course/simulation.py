"""The fitted points of one condition, and their derivatives by the parameter table and by every knot."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from sbmlkit.analyses.adapt.method.whole_course.kernels import adjoint, forward
from sbmlkit.analyses.adapt.method.whole_course.kernels.records import HEADER, STAGES, Memory
from sbmlkit.analyses.adapt.method.whole_course.priors import DriftPrior
from sbmlkit.analyses.adapt.method.whole_course.script import Readings, write_script
from sbmlkit.engines.protocol import Accuracy
from sbmlkit.estimation.courses import Courses
from sbmlkit.estimation.space import typical_sizes
from sbmlkit.jit.lanes import aligned_zeros, padded
from sbmlkit.jit.pointers import floats, pack

_ROUGHER = 10  # derivatives only steer the search, so their runs may be this much less exact
_MOST_TANGENTS = 2_000_000  # of the knots, in one call of the engine


class Search(Protocol):
    """Members are given by their `tables`, and by their `levels` (member, parameter, knot)."""

    def __call__(self, tables: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """The points of each member, or NaN if it fails."""
        ...

    def jacobians(self, tables: np.ndarray, levels: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each member, by (column, point) and by (parameter, knot, point). The next may reuse them."""
        ...


class KernelSearch:
    """By the kernels: many times faster than the engine, for the models that a script can describe."""

    def __init__(self, readings: Readings, tolerance: float) -> None:
        self._made_from = readings, tolerance
        self._script, self._code = script, _ = write_script(readings, tolerance)
        width, entries = padded(script.rows), max(script.plan.size, script.transposed_plan.size)
        sizes = {
            "point": script.slots,
            "levels": script.drifting * script.knots,
            "outputs": script.rows,
            "rates": padded(script.states) + entries,
            "factors": entries,
            "results": script.constant_entries + len(script.targets) + len(script.entry_slots),
            **dict.fromkeys(("start", "base", "correction"), script.states),
            "stages": STAGES * script.states,
            "tape": script.most_records * (HEADER + script.slots),
            "adjoint": script.slots * width,
            "stage_adjoints": max(STAGES * script.states, script.slots) * width,
            "by_levels": script.drifting * script.knots * width,
        }
        arrays = {name: aligned_zeros(1, size)[0] for name, size in sizes.items()}
        self._memory = Memory(records=np.zeros(1, dtype=np.int64), **arrays)
        self._packed = pack(script), pack(self._memory)
        self._rough = pack(script._replace(tolerance=_ROUGHER * tolerance))
        self._by_slots = self._memory.adjoint.reshape(script.slots, width)[:, : script.rows]
        self._by_levels = self._memory.by_levels.reshape(script.drifting, script.knots, width)[
            :, :, : script.rows
        ]
        self._slots = script.parameter_slots[readings.by]

    def __reduce__(self) -> tuple[Any, ...]:
        return KernelSearch, self._made_from

    def __call__(self, tables: np.ndarray, levels: np.ndarray) -> np.ndarray:
        script = self._script
        if (*tables.shape, *levels.shape[1:]) != (
            len(levels),
            script.parameters,
            script.drifting,
            script.knots,
        ):
            raise ValueError(f"Tables {tables.shape} and levels {levels.shape} do not fit the script.")
        points = np.empty((len(tables), script.rows))
        forward.simulate(*self._packed, floats(tables), floats(levels), points)
        return points

    def jacobians(self, tables: np.ndarray, levels: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        points = np.empty((1, self._script.rows))
        for member in range(len(tables)):
            one = floats(tables[member : member + 1]), floats(levels[member : member + 1]), points
            forward.simulate(self._rough, self._packed[1], *one)
            if np.isnan(points).any():
                forward.simulate(*self._packed, *one)
            adjoint.differentiate(*self._packed)
            yield self._by_slots[self._slots], self._by_levels


class EngineSearch:
    """By the engine and its forward sensitivities, for any model."""

    def __init__(self, readings: Readings, prior: DriftPrior, tolerance: float) -> None:
        self._readings, self._prior, study = readings, prior, readings.study
        times, time_of_row = np.unique(readings.times, return_inverse=True)
        accuracy = Accuracy(tolerance, sensitivity_factor=100, max_steps=5000)
        self._courses = Courses(
            study.problem,
            study.experiment,
            times,
            readings.formulas,
            engine=study.stepper.name,
            accuracy=accuracy,
        )
        self._formulas, self._times = readings.formula_of_row, time_of_row

    def __call__(self, tables: np.ndarray, levels: np.ndarray) -> np.ndarray:
        values = self._courses(self._prior.members(tables, levels))["values"]
        return np.ascontiguousarray(values[self._formulas, self._times].T)

    def jacobians(self, tables: np.ndarray, levels: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        by, (_, drifting, knots) = self._readings.by, levels.shape
        parameters = list(self._readings.study.problem.parameters.values())
        directions = np.eye(len(by) + drifting * knots)
        of_levels = directions[len(by) :].reshape(drifting, knots, -1) * self._prior.units[:, None, None]
        together = max(_MOST_TANGENTS // of_levels.size, 1)
        for first in range(0, len(tables), together):
            own = tables[first : first + together]
            sizes = typical_sizes([parameters[k] for k in by], own[:, by])
            seeds = np.zeros((*own.shape, len(directions)))
            seeds[:, by, np.arange(len(by))] = sizes
            found = self.along(own, levels[first : first + together], seeds, of_levels)
            for member, size in zip(found, sizes, strict=True):
                by_levels = member[len(by) :].reshape(drifting, knots, -1) / self._prior.units[:, None, None]
                yield member[: len(by)] / size[:, None], by_levels

    def along(
        self, tables: np.ndarray, levels: np.ndarray, seeds: np.ndarray, of_levels: np.ndarray
    ) -> np.ndarray:
        """Derivatives (member, direction, point), given the tangents of each table and of the levels."""
        tangents = np.broadcast_to(of_levels, (len(tables), *of_levels.shape)).transpose(0, 2, 1, 3)
        found = self._courses.push(self._prior.members(tables, levels), seeds, tangents)["sensitivities"]
        return np.nan_to_num(found[self._formulas, :, self._times].T, posinf=0, neginf=0)
