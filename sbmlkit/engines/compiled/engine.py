"""The compiled engine, behind the engine protocol."""

import threading
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from sbmlkit.engines.compiled import integrator
from sbmlkit.engines.compiled.machine_code import MachineCode
from sbmlkit.engines.compiled.sparse import plan_factorisation
from sbmlkit.engines.compiled.workspace import System, new_workspace
from sbmlkit.engines.protocol import Accuracy, Batch, Probes, Readings, Stretch
from sbmlkit.problem.expression import TIME, Expr, gradients
from sbmlkit.problem.model import Model

_REASONS = {
    integrator.NOT_FINITE: "a rate is not a finite number",
    integrator.TOO_MANY_STEPS: "the integrator needed too many steps",
    integrator.STEP_TOO_SMALL: "a value or a rate became infinite or undefined",
}


class CompiledEngine:
    name = "compiled"
    has_sensitivities = True

    def __init__(self, model: Model) -> None:
        self.model = model
        self.steps = 0  # taken so far, for tests and benchmarks
        states = len(model.rates)
        slopes = gradients(model.rates, {*model.variables, TIME.name})
        entries = [
            (row, model.index[name], slope)
            for row, by_name in enumerate(slopes)
            for name, slope in by_name.items()
            if name != TIME.name
        ]
        jacobian = [entry for entry in entries if entry[1] < states]
        by_constants = [entry for entry in entries if entry[1] >= states]
        plan = plan_factorisation(states, [(row, column) for row, column, _ in jacobian])
        functions = [model.rates, [*model.rates, *(e[2] for e in jacobian)], [e[2] for e in by_constants]]
        self._code = MachineCode(functions, model.index)
        rates, rates_and_jacobian, constants = self._code.addresses
        follows_time = any(TIME.name in by_name for by_name in slopes)
        self._system = System(
            states,
            rates,
            rates_and_jacobian,
            constants,
            _pattern(jacobian),
            _pattern(by_constants),
            plan,
            follows_time,
        )
        self._workspace = lru_cache(8)(
            lambda variables, directions, thread: new_workspace(self._system, variables, directions)
        )

    def integrate(self, batch: Batch, stretch: Stretch, probes: Probes, accuracy: Accuracy) -> Readings:
        readings = Readings.blank(probes, batch)
        absolute = accuracy.relative * accuracy.floor * stretch.scale
        outcomes = np.zeros((len(batch), 3))
        batch.values, batch.tangents = (
            np.ascontiguousarray(batch.values),
            np.ascontiguousarray(batch.tangents),
        )
        integrator.integrate_batch(
            self._system,
            self._workspace(*batch.tangents.shape[1:], threading.get_ident()),
            np.flatnonzero(batch.alive),
            batch.values,
            batch.tangents,
            np.column_stack([stretch.start, stretch.end, stretch.earliest, stretch.latest, absolute]),
            np.searchsorted(probes.members, np.arange(len(batch) + 1)),
            np.array(probes.times, dtype=float),
            np.array(probes.watched, dtype=np.int64),
            readings.values,
            readings.tangents,
            float(accuracy.relative),
            float(accuracy.sensitivity_factor),
            accuracy.max_steps,
            accuracy.max_order,
            accuracy.end_only and not len(probes),
            outcomes,
        )
        self.steps += int(outcomes[:, 2].sum())
        for member in np.flatnonzero(outcomes[:, 0]):
            batch.fail(member, f"{_REASONS[int(outcomes[member, 0])]} at time {outcomes[member, 1]:.6g}")
        return readings


def _pattern(entries: Sequence[tuple[int, int, Expr]]) -> np.ndarray:
    return np.array([entry[:2] for entry in entries], dtype=np.uint32).reshape(-1, 2)
