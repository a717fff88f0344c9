"""What a simulation condition of PEtab v1 changes after a pre-equilibration.

A parameter's cell means what it would without pre-equilibration: if it is empty, the model's value, and if it
names another column, that column's value in the same condition. All that the table does not set carries over.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace

from sbmlkit.problem.expression import TIME, ZERO, Expr, resolve, substitute, symbols
from sbmlkit.problem.model import Model
from sbmlkit.problem.petab.experiments import Experiments


def with_parameters_reset(
    experiments: Experiments, model: Model, parameters: Collection[str], aliased: Mapping[str, Expr]
) -> Experiments:
    """`aliased` holds the model's parameters that the parameter table knows by another name."""
    stated = {name: value for name, value in model.initial.items() if name not in parameters}
    stated |= {**aliased, TIME.name: ZERO}
    constants = {*model.variables} - {*model.states}
    has_own_value = {
        name
        for name in constants.intersection(stated, model.ids("parameter", "schedule"))
        if stated[name].op != "number" or not math.isnan(stated[name].value)
    }

    def reset(before: Mapping[str, Expr], during: Mapping[str, Expr]) -> dict[str, Expr]:
        # A value that uses the very id that it sets refers to the steady state.
        given = {name: value for name, value in during.items() if name not in symbols([value])}
        emptied = [name for name in before if name not in during and name in has_own_value]
        own = resolve(stated | given) if emptied else {}
        changed = {name: own[name] for name in emptied}
        changed = resolve(changed | {name: value for name, value in given.items() if name in constants})
        return dict(zip(during, substitute(list(during.values()), changed), strict=True)) | changed

    return {
        name: (periods[0], replace(periods[1], changes=reset(periods[0].changes, periods[1].changes)))
        if len(periods) == 2
        else periods
        for name, periods in experiments.items()
    }
