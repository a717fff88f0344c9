"""A model's equations as the kernels take them: routines, tables, and memory of the sizes that they need."""

from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate, count

import numpy as np

from sbmlkit.engines.compiled import sparse
from sbmlkit.engines.compiled.depths import depths
from sbmlkit.engines.compiled.enclosures import enclose, features_spanned, high_name, low_name
from sbmlkit.engines.compiled.equations import Equations
from sbmlkit.engines.compiled.kernels import records
from sbmlkit.engines.compiled.routines import NUMBERS, RUNS_BEFORE_COMPILING, Assembler, Routine, Scope
from sbmlkit.engines.taming import tamed
from sbmlkit.jit.lanes import LANES, aligned_zeros, padded
from sbmlkit.jit.pointers import row_addresses
from sbmlkit.jit.records import Stored
from sbmlkit.problem.expression import ONE, TIME, ZERO, Expr, gradients, symbol, symbols

_LARGE_BATCH, _SOONER = 32, 10


def _integers(values: Iterable[int]) -> np.ndarray:
    return np.array(list(values), dtype=np.int64)


def _firsts(lengths: Iterable[int]) -> np.ndarray:
    return _integers(accumulate(lengths, initial=0))


class CompiledSystem:
    """Unless it is `sensitive` it has no derivatives by constants, so a plain run need not wait for them."""

    def __init__(self, equations: Equations, sensitive: bool) -> None:
        self._equations, self._sensitive = equations, sensitive
        self.steps = 0
        model, switches = equations.model, equations.switches
        states, length = len(model.rates), padded(len(model.rates))
        assembler = self._assembler = Assembler()
        self._held = self._jumping_sizes()
        constants = [*model.variables[states:], *(held.name for held in self._held.values()), TIME.name]
        self._rows = {name: row for row, name in enumerate([*model.states, *constants])}
        self._first = {"point": assembler.reserve(states, model.states, varying=True)}
        self._first["time"] = assembler.reserve(len(constants), constants) + len(constants) - 1
        assembler.name(self._first["time"], [TIME.name], varying=True)
        self._first["sliding"] = assembler.reserve(len(switches), (s.sliding.name for s in switches))
        self._first["levels"] = assembler.reserve(len(switches), (s.level.name for s in switches))
        self.slots, self.point_size = dict(assembler.symbols), assembler.size

        rates = tamed(equations.rates)
        volumes = {size for size in equations.volumes if size.name and self._rows[size.name] >= states}
        # A division by a constant size would be the slowest operation of most rates.
        rates = [r.args[0] * (1 / r.args[1]) if r.op == "div" and r.args[1] in volumes else r for r in rates]
        by_states = gradients(rates, {*model.states, TIME.name})
        clocks = [n for n, own in zip(model.states, by_states, strict=True) if own.keys() <= {TIME.name}]
        drivers = {name for own in by_states for name in own}
        rows, columns, jacobian = self._entries(
            [{n: own[n] for n in own if n != TIME.name} for own in by_states]
        )
        plan = sparse.plan_factorisation(states, list(zip(rows.tolist(), columns.tolist(), strict=True)))
        constant_rows, constant_variables, by_constants = self._entries(
            gradients(rates, set(model.variables[states:])) if sensitive else []
        )
        sizes = {"rates": length + plan.size, "by_constants": len(by_constants), "factors": plan.size}
        for name, size in (sizes | dict.fromkeys(("correction", "unfrozen_rates"), states)).items():
            self._first[name] = assembler.reserve(size)
        scope: Scope = {}
        of_rates = assembler.write(rates, count(self._first["rates"]), scope)
        of_jacobian = assembler.write(jacobian, count(self._first["rates"] + length), scope)
        of_constants = assembler.write(by_constants, count(self._first["by_constants"]), scope)
        factorise, solve = self._linear_algebra(plan)
        self._hot = [of_rates, of_jacobian, of_constants, factorise, solve]
        self._interpreted_rates = Routine(of_rates.operations)
        unfrozen = (
            equations.in_rates and assembler.write(model.rates, count(self._first["unfrozen_rates"])).address
        )
        features = features_spanned(
            equations.rates_without_sliding, model.states, drivers.intersection(clocks)
        )
        self.is_smooth = not (switches or model.events or model.inputs) and features is ZERO
        identity, vectors = aligned_zeros(1, plan.size)[0], aligned_zeros(2, length)
        identity[plan.diagonal] = 1.0
        vectors[0, :states] = depths(model)
        vectors[1, [model.index[name] for name in clocks]] = 1.0
        formulas, switch_table, events = self._formulas(), self._switches(features), self._events()
        self._hot.append(assembler.preparation())
        self.record = records.System(
            states=states,
            blocks=length // LANES,
            variables=len(model.variables),
            rows=len(self._rows),
            registers=_integers(self.slots[name] for name in self._rows),
            point_size=self.point_size,
            prepare=self._hot[-1].address,
            rates=of_rates.address,
            jacobian=of_jacobian.address,
            by_constants=of_constants.address,
            factorise=factorise.address,
            solve=solve.address,
            unfrozen_rates=unfrozen,
            interpreted_rates=self._interpreted_rates.address,
            operation_count=len(of_rates.operations),
            operations=of_rates.operations,
            jacobian_entries=len(rows),
            jacobian_rows=rows,
            jacobian_columns=columns,
            identity=identity,
            constant_entries=len(constant_rows),
            constant_rows=constant_rows,
            constant_variables=constant_variables,
            plan=plan,
            depths=vectors[0],
            clocks=vectors[1],
            follows_time=not drivers.isdisjoint([TIME.name, *clocks]),
            formulas=formulas,
            switches=switch_table,
            events=events,
            inputs=self._inputs(),
        )

    def compile(self) -> None:
        """Turn what every step runs into machine code."""
        self._assembler.compile(self._hot)

    def budget(self, members: int) -> int:
        """The steps that it may still take before it should be compiled. A large batch is seldom the last."""
        if self._assembler.library:
            return 2**62
        return RUNS_BEFORE_COMPILING // (_SOONER if members >= _LARGE_BATCH else 1) - self.steps

    def _entries(self, derivatives: Sequence[dict[str, Expr]]) -> tuple[np.ndarray, np.ndarray, list[Expr]]:
        """The formula, the row of the variable, and the value of each derivative."""
        return (
            _integers(k for k, own in enumerate(derivatives) for _ in own),
            _integers(self._rows[name] for own in derivatives for name in own),
            [derivative for own in derivatives for derivative in own.values()],
        )

    def _linear_algebra(self, plan: sparse.Plan) -> tuple[Routine, Routine]:
        """The plan's factorisation and its solve, written out."""
        factors, vector, one = self._first["factors"], self._first["correction"], self._assembler.number(ONE)
        kind, target, a, b = (plan.operations.reshape(-1, 4) + np.array([0, factors, factors, factors])).T
        numbers = np.zeros(3, dtype=np.int64)
        numbers[[sparse.INVERT, sparse.SCALE, sparse.UPDATE]] = [
            NUMBERS[n] for n in ("div", "mul", "sub_product")
        ]
        inverts = kind == sparse.INVERT
        factorise = [numbers[kind], target, np.where(inverts, one, target), np.where(inverts, target, a), b]

        def substitute(steps: np.ndarray) -> np.ndarray:
            row, source, entry = (steps.reshape(-1, 3) + np.array([vector, vector, factors])).T
            return np.array([np.full(len(row), NUMBERS["sub_product"]), row, row, entry, source])

        rows, pivots = vector + np.arange(plan.rows), factors + plan.diagonal
        scale = np.array([np.full(plan.rows, NUMBERS["mul"]), rows, rows, pivots, pivots])
        solve = np.hstack([substitute(plan.forward), scale, substitute(plan.backward)])
        return self._assembler.add(np.array(factorise).T), self._assembler.add(solve.T)

    def _jumping_sizes(self) -> dict[Expr, Expr]:
        """The sizes of compartments that can jump, each with a symbol for what it was before."""
        model = self._equations.model
        jumping = {name for event in model.events for name in event.assignments}
        jumping |= {switch.level.name for switch in self._equations.switches}
        jumping |= {name for schedule in model.inputs for name in schedule.targets}
        sizes = [
            size for size in dict.fromkeys(self._equations.volumes) if jumping.intersection(symbols([size]))
        ]
        return {size: symbol(f"<held size {k}>") for k, size in enumerate(sizes)}

    def _formulas(self) -> records.Formulas:
        equations, model, held = self._equations, self._equations.model, self._held
        resized = [
            (n, size) for n, size in zip(model.volumes, equations.volumes, strict=True) if size in held
        ]
        groups = [
            [("", switch.argument) for switch in equations.switches],
            [(before.name, size) for size, before in held.items()],
            [(name, symbol(name) * (held[size] / size)) for name, size in resized],
            *(
                list(zip(["", "", *event.assignments], tamed(formulas), strict=True))
                for event, formulas in zip(model.events, equations.event_formulas, strict=True)
            ),
        ]
        outputs = [formula for group in groups for _, formula in group]
        moving: Collection[str] = self._rows if self._sensitive else {*model.states, TIME.name}
        derivatives = gradients(outputs if self._sensitive else outputs[: len(equations.switches)], moving)
        derivatives += [{}] * (len(outputs) - len(derivatives))
        _, rows, values = self._entries(derivatives)
        first_output, first_derivative = _firsts(map(len, groups)), _firsts(map(len, derivatives))
        results = self._first["results"] = self._assembler.reserve(len(outputs))
        places = self._first["derivatives"] = self._assembler.reserve(len(values))
        routines = []
        for first, last in zip(first_output.tolist(), first_output[1:].tolist(), strict=False):
            begin, end = first_derivative[[first, last]].tolist()
            targets = [*range(results + first, results + last), *range(places + begin, places + end)]
            routines.append(self._assembler.write([*outputs[first:last], *values[begin:end]], targets))
        self._hot.append(routines[records.ARGUMENTS])
        self.event_rows = 1 + max(map(len, groups[records.FIRST_EVENT :]), default=1)
        self._entry_rows = 1 + max(map(len, groups[records.HOLD_SIZES :]))
        targets = [self._rows.get(name, -1) for group in groups for name, _ in group]
        addresses = _integers(routine.address for routine in routines)
        return records.Formulas(addresses, first_output, _integers(targets), first_derivative, rows)

    def _switches(self, features: Expr) -> records.Switches:
        equations, assembler, states = self._equations, self._assembler, self._equations.model.states
        switches, length = equations.switches, padded(len(states))
        for part, named in (("low", low_name), ("high", high_name)):
            self._first[part] = assembler.reserve(
                length + 1, () if self.is_smooth else map(named, states), True
            )
            assembler.name(self._first[part] + length, [named(TIME.name)], varying=True)
        for part in ("lowest", "highest", "features"):
            self._first[part] = assembler.reserve(max(len(switches), 1))
        kinds = [
            [k for k, s in enumerate(switches) if s.on_states == on_states] for on_states in (False, True)
        ]
        routines = []
        for kind in kinds:
            bounds = enclose([switches[k].argument for k in kind], {*states, TIME.name})
            targets = [self._first[part] + k for k in kind for part in ("lowest", "highest")]
            routines.append(assembler.write([end for pair in bounds for end in pair], targets, {}))
        routines.append(assembler.write([features], [self._first["features"]], {}))
        self._hot += routines
        return records.Switches(
            size=len(switches),
            is_floor=_integers(switch.is_floor for switch in switches),
            in_rates=_integers(k < equations.in_rates for k in range(len(switches))),
            on_states=_integers(switch.on_states for switch in switches),
            exits=_integers(equations.exits.get(k, -1) for k in range(len(switches))),
            slider_count=len(equations.exits),
            timed_count=len(kinds[0]),
            order=_integers([*kinds[0], *kinds[1]]),
            enclose_timed=routines[0].address,
            enclose_others=routines[1].address,
            measure_features=0 if features is ZERO else routines[2].address,
            features_follow_time=set(symbols([features])).isdisjoint(
                named(state) for named in (low_name, high_name) for state in states
            ),
        )

    def _events(self) -> records.Events:
        equations, events = self._equations, self._equations.model.events
        self._first["truths"] = self._assembler.reserve(len(events))
        in_triggers = [equations.switches_in(trigger) for trigger in equations.triggers]
        return records.Events(
            size=len(events),
            triggers=self._assembler.write(equations.triggers, count(self._first["truths"])).address,
            persistent=_integers(event.persistent for event in events),
            uses_trigger_time=_integers(event.values_from_trigger_time for event in events),
            has_priority=_integers(event.priority is not None for event in events),
            first_switch=_firsts(map(len, in_triggers)),
            switches=_integers(k for own in in_triggers for k in own),
            resizes=bool(self._held),
        )

    def _inputs(self) -> records.Inputs:
        inputs = self._equations.model.inputs
        return records.Inputs(
            size=len(inputs),
            selectors=_integers(self._rows[own.selector] for own in inputs),
            first_course=_firsts(len(own.first) - 1 for own in inputs),
            first_entry=_firsts(size for own in inputs for size in np.diff(own.first)),
            times=np.concatenate([np.zeros(0), *(own.times for own in inputs)]),
            targets=_integers(
                self._rows.get(name, -1) for own in inputs for name in (*own.targets, "", "")[:3]
            ),
            values=np.vstack(
                [
                    np.zeros((0, 3)),
                    *(np.pad(own.values, [(0, 0), (0, 3 - len(own.targets))]) for own in inputs),
                ]
            ),
        )

    def new_workspace(self, directions: int, capacity: int) -> "Memory":
        """For one thread, with room for `capacity` waiting events."""
        system, registers = self.record, self._assembler.new_registers()
        length, switches = system.blocks * LANES, system.switches.size
        terms, step = system.constant_entries * (directions + 1), system.states * padded(1 + directions)
        entry_size = self.event_rows * (1 + directions)
        sizes = {
            **dict.fromkeys(("target", "slack"), length),
            **dict.fromkeys(("weights", "depths", "least", "early", "noise"), 2 * length),
            **dict.fromkeys(("errors", "times", "distances", "reciprocals", "coefficients"), LANES),
            **dict.fromkeys(("velocity", "velocity_before"), system.rows),
            **dict.fromkeys(("seen", "lower_limits", "upper_limits", "headings", "moved"), switches),
            **dict.fromkeys(("shift", "no_shift"), directions),
            "stages": records.STAGES * length,
            "fading": system.plan.size,
            "rounding": len(registers),
            "error_block": system.states * LANES,
            "scratch": step,
            "forcing_weights": terms,
            "tangents": system.rows * directions,
            "were_true": system.events.size,
            "shifts": switches * directions,
            "queue": capacity * entry_size,
            "entry": self._entry_rows * (1 + directions),
        }
        arrays = {name: aligned_zeros(1, size)[0] for name, size in sizes.items()}
        arrays |= {name: registers[first:] for name, first in self._first.items()}
        arrays["unfrozen_rates"][: system.states], arrays["velocity"][system.rows - 1] = np.nan, 1.0
        matrices = [aligned_zeros(records.SLOTS, size) for size in (2 * length, 2 * length, step)]
        differences, trial_differences, history = map(row_addresses, matrices)
        workspace = records.Workspace(
            system=system,
            progress=records.Progress(),
            directions=directions,
            differences=differences,
            trial_differences=trial_differences,
            history=history,
            moving=np.empty(directions, dtype=np.int64),
            blend=(1 - np.arange(directions) % 2 * 2) * (1 - np.arange(directions) * 0.618 % 1 / 2),
            forcing_entries=np.empty(terms, dtype=np.int64),
            forcing_places=np.empty(terms, dtype=np.int64),
            capacity=capacity,
            entry_size=entry_size,
            **arrays,
        )
        return Memory(workspace, matrices)


class Memory(Stored):
    def __init__(self, workspace: records.Workspace, matrices: list[np.ndarray]) -> None:
        super().__init__(workspace)
        self._matrices = matrices  # the workspace has only the addresses of their rows
