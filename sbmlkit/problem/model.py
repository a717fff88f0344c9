"""A model as differential equations. Every id has the value that it has in SBML's mathematics."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sbmlkit.errors import InputError, did_you_mean
from sbmlkit.problem.expression import TIME, ZERO, Expr, resolve, substitute, symbol, symbols
from sbmlkit.problem.frozen import FrozenDict
from sbmlkit.problem.schedule import Schedule


@dataclass(frozen=True)
class Quantity:
    kind: str  # species, parameter, compartment, stoichiometry, reaction or schedule
    name: str
    unit: str


@dataclass(frozen=True)
class Event:
    id: str
    trigger: Expr
    assignments: Mapping[str, Expr]
    priority: Expr | None
    delay: Expr | None
    initially_true: bool
    persistent: bool
    values_from_trigger_time: bool

    @property
    def delayed(self) -> bool:
        return self.delay not in (None, ZERO)

    @property
    def formulas(self) -> list[Expr]:
        """Its delay, its priority and the values that it assigns."""
        return [self.delay or ZERO, self.priority or ZERO, *self.assignments.values()]


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """All expressions here are in terms of `variables` and `TIME` alone."""

    sbml: str  # the text that was read
    reader: Callable[[str], "Model"]  # what read it
    quantities: Mapping[str, Quantity]
    variables: tuple[str, ...]  # first the states, then what only events and conditions can change
    rates: tuple[Expr, ...]  # of the states
    initial: Mapping[str, Expr]  # of each variable, from the initial values of the others
    definitions: Mapping[str, Expr]  # assignment rules and reaction rates
    volumes: Mapping[str, Expr]  # the compartment size of each variable that is a concentration
    events: tuple[Event, ...]
    time_unit: str
    inputs: tuple[Schedule, ...] = ()

    @property
    def states(self) -> tuple[str, ...]:
        return self.variables[: len(self.rates)]

    @cached_property
    def has_delays(self) -> bool:
        return any(event.delayed for event in self.events)

    @cached_property
    def index(self) -> dict[str, int]:
        return FrozenDict({name: position for position, name in enumerate(self.variables)})

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.sbml.encode()).hexdigest()

    @cached_property
    def initial_values(self) -> np.ndarray:
        """Of the variables, as the model itself gives them at time 0."""
        resolved = resolve({**self.initial, TIME.name: ZERO})
        values = np.array([resolved[name].value for name in self.variables], dtype=float)
        values.flags.writeable = False
        return values

    def ids(self, *kinds: str) -> list[str]:
        return [name for name, quantity in self.quantities.items() if quantity.kind in kinds]

    def expand(self, formula: Expr, others: Collection[str] = ()) -> Expr:
        """A formula on the model's ids (and `others`), in terms of its variables."""
        outside = (name for name in symbols([formula]) if name != TIME.name and name not in self.quantities)
        if unknown := [name for name in outside if name not in others]:
            known = [*self.quantities, *others]
            raise InputError(
                *(f"{name!r} is not defined anywhere.{did_you_mean(name, known)}" for name in unknown)
            )
        return substitute([formula], self.definitions)[0]

    def unset_in(self, formulas: Iterable[Expr]) -> list[str]:
        """The parameters in these formulas to which the model gives no value."""
        stated = ((name, self.initial[name]) for name in symbols(formulas) if name in self.initial)
        return [name for name, value in stated if value.op == "number" and np.isnan(value.value)]

    def value_of(self, name: str) -> Expr:
        return self.definitions.get(name) or symbol(name)

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker reads and compiles a model once, however many tasks bring it.
        return self.reader, (self.sbml,)

    def __repr__(self) -> str:
        return (
            f"<Model: {len(self.rates)} states, {len(self.ids('reaction'))} reactions, "
            f"{len(self.events)} events>"
        )
