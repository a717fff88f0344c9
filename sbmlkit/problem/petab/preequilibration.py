"""What a simulation condition of PEtab v1 changes after a pre-equilibration.

Only what the model changes by itself carries over. Each parameter is as it would be in that condition
without pre-equilibration: an empty cell means the model's value, and initial assignments are evaluated anew.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace

from sbmlkit.problem.expression import TIME, ZERO, Expr, resolve, substitute, symbols
from sbmlkit.problem.model import Model
from sbmlkit.problem.problem import Period

Experiments = dict[str, tuple[Period, ...]]


def with_parameters_reset(
    experiments: Experiments, model: Model, parameters: Collection[str], aliased: Mapping[str, Expr]
) -> Experiments:
    """`aliased` holds the model's parameters that the parameter table knows by another name."""
    stated = {name: value for name, value in model.initial.items() if name not in parameters} | {**aliased}
    stated[TIME.name] = ZERO
    states, by_events = set(model.states), {name for event in model.events for name in event.assignments}
    constants = [
        name for name in model.ids("parameter", "compartment") if name in stated and name not in states
    ]

    def reset(before: Mapping[str, Expr], during: Mapping[str, Expr]) -> dict[str, Expr]:
        # A value that uses a state, or the very id that it sets, refers to the steady state.
        running = {
            name for name, value in during.items() if any(n == name or n in states for n in symbols([value]))
        }
        old = resolve(stated | {**before})
        new = resolve(stated | {name: value for name, value in during.items() if name not in running})
        changed = {
            name: new[name]
            for name in constants
            if name not in running
            and (name in during or new[name] is not old[name] or (name in before and name in by_events))
            and (name in during or not carries_over(name, before))
        }
        given = substitute(list(during.values()), changed)
        return dict(zip(during, given, strict=True)) | changed

    def carries_over(name: str, before: Mapping[str, Expr]) -> bool:
        """An empty cell keeps a compartment's size, and a parameter that has no value in the model."""
        if name not in before:
            return name in by_events
        is_unset = stated[name].op == "number" and math.isnan(stated[name].value)
        return is_unset or model.quantities[name].kind == "compartment"

    return {
        name: (periods[0], replace(periods[1], changes=reset(periods[0].changes, periods[1].changes)))
        if len(periods) == 2
        else periods
        for name, periods in experiments.items()
    }
