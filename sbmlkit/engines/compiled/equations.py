"""A model's equations with every switch frozen, so that they are smooth until the engine moves one."""

from collections.abc import Sequence
from dataclasses import dataclass

from sbmlkit.problem.expression import (
    COMPARISONS,
    TIME,
    ZERO,
    Expr,
    apply,
    gradients,
    in_order,
    substitute,
    symbol,
    symbols,
)
from sbmlkit.problem.model import Model

_SWITCHING = COMPARISONS | {"floor", "abs", "min", "max"}
_CONSTANT, _TIMED, _ON_STATES = range(3)  # what a node changes with between two switches


@dataclass(frozen=True)
class Switch:
    """The sign or the floor of `argument`, held in the symbol `level` (see `kernels.records.Switches`)."""

    argument: Expr
    level: Expr
    is_floor: bool
    on_states: bool

    @property
    def sliding(self) -> Expr:
        return symbol(f"{self.level.name} slides")


class Equations:
    """`sliders` are the switches, by position, along which a state may slide."""

    def __init__(self, model: Model, sliders: Sequence[int] = ()) -> None:
        self.model, self.switches = model, list[Switch]()
        self._states = set(model.states)
        self._frozen: dict[Expr, Expr] = {}
        self._changes_with: dict[Expr, int] = {}
        self._levels: dict[tuple[Expr, ...], Expr] = {}
        self.rates = self.rates_without_sliding = self._freeze(model.rates)
        self.in_rates = len(self.switches)  # they come first
        self.volumes = self._freeze(list(model.volumes.values()))
        self.triggers = self._freeze([event.trigger for event in model.events])
        # These are only evaluated at a moment, so they need no switches of their own.
        self.event_formulas = [self._freeze(event.formulas, adds=False) for event in model.events]
        self.exits: dict[int, int] = {}
        for position in sliders:
            self._allow_sliding(position)

    def _freeze(self, roots: Sequence[Expr], adds: bool = True) -> list[Expr]:
        frozen, changes_with = self._frozen, self._changes_with
        for node in in_order(roots, known=frozen):
            if not node.args:
                changes = _TIMED if node is TIME else _ON_STATES if node.name in self._states else _CONSTANT
                frozen[node], changes_with[node] = node, changes
                continue
            args = tuple([frozen[arg] for arg in node.args])
            changes = max([changes_with[arg] for arg in node.args])
            new = self._switched(node.op, args, changes, adds) if changes and node.op in _SWITCHING else None
            if new is not None and node.op not in ("abs", "min", "max"):
                changes = _CONSTANT
            frozen[node] = new or (node if args == node.args else apply(node.op, *args))
            changes_with[node] = changes
        return [frozen[root] for root in roots]

    def _switched(self, op: str, args: tuple[Expr, ...], changes: int, adds: bool) -> Expr | None:
        key = (args[0], ZERO) if op == "abs" else args
        if key not in self._levels and key[::-1] not in self._levels:
            if not adds:
                return None
            argument = key[0] if op == "floor" else key[0] - key[1]
            self._levels[key] = self._add(argument, op == "floor", changes == _ON_STATES)
        level = self._levels.get(key) or -self._levels[key[::-1]]
        match op:
            case "floor":
                return apply("floor", 0.5 * level)
            case "abs":
                return apply("select", apply("lt", level, 0), -args[0], args[0])
            case "min" | "max":
                return apply("select", apply("lt", level, 0), *args[:: 1 if op == "min" else -1])
        return apply(op, level, 0)

    def _add(self, argument: Expr, is_floor: bool, on_states: bool) -> Expr:
        self.switches.append(Switch(argument, symbol(f"<switch {len(self.switches)}>"), is_floor, on_states))
        return self.switches[-1].level

    def _allow_sliding(self, position: int) -> None:
        """While both sides push a state back onto a threshold, its rates are the blend of the two that keeps
        it there (Filippov's solution). Two more switches end that when one side stops pushing."""
        switch, states = self.switches[position], self.model.states
        exits = [k for first in self.exits.values() for k in (first, first + 1)]
        formulas = [*self.rates, *(self.switches[k].argument for k in exits)]
        above, below = (substitute(formulas, {switch.level.name: switch.level + side}) for side in (1, -1))
        derivatives = gradients([switch.argument], {*states, TIME.name})[0]
        falls, rises = (
            sum(
                (
                    part * rates[self.model.index[n]] if n != TIME.name else part
                    for n, part in derivatives.items()
                ),
                ZERO,
            )
            for rates in (above, below)
        )
        blended = [
            plain
            if up is down
            else apply("select", switch.sliding, (rises * up - falls * down) / (rises - falls), plain)
            for plain, up, down in zip(formulas, above, below, strict=True)
        ]
        if len(derivatives) == 1:  # that state stands still, without rounding
            row = self.model.index[next(iter(derivatives))]
            blended[row] = apply("select", switch.sliding, ZERO, formulas[row])
        self.rates = blended[: len(states)]
        for k, argument in zip(exits, blended[len(states) :], strict=True):
            self.switches[k] = Switch(argument, self.switches[k].level, False, True)
        self.exits[position] = len(self.switches)
        self._add(apply("select", switch.sliding, falls, -1), False, True)
        self._add(apply("select", switch.sliding, rises, 1), False, True)

    def switches_in(self, formula: Expr) -> list[int]:
        """With those in their arguments."""
        found: dict[int, None] = {}
        unread = [formula]
        while unread:
            levels = (name for name in symbols([unread.pop()]) if name.startswith("<switch "))
            for position in (int(name[len("<switch ") : -1]) for name in levels):
                if position not in found:
                    found[position] = None
                    unread.append(self.switches[position].argument)
        return list(found)
