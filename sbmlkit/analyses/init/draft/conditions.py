"""The condition table: what tells the user's experiments apart, and the rest before them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import pandas as pd

from sbmlkit.problem.model import Model

REST = "rest"
ByCondition = Mapping[
    str, Mapping[str, float | str]
]  # by condition and id: a number, or the id of a parameter


@dataclass(frozen=True)
class Conditions:
    table: pd.DataFrame
    during: dict[str, str]  # the id of each of the user's conditions
    before: dict[str, str]  # and that of its pre-equilibration, if any


def draft_conditions(
    model: Model,
    settings: ByCondition,
    lasting: ByCondition,
    starts: Mapping[str, str],
    rest: Mapping[str, float | str] | None,
    new_id: Callable[[str], str],
) -> Conditions:
    """`settings` hold from time 0, and `lasting` ones during the rest too. `starts` are set first of all."""
    during = {name: new_id(name) for name in settings}
    rows = {
        during[name]: {"conditionName": name, **(starts if rest is None else {}), **lasting[name], **values}
        for name, values in settings.items()
    }
    before: dict[str, str] = {}
    if rest is not None:
        shared = not any(lasting.values())
        ids = [new_id(REST)] * len(settings) if shared else [new_id(f"{REST}_{name}") for name in settings]
        before = dict(zip(settings, ids, strict=True))
        for name, key in before.items():
            rows[key] = {"conditionName": "steady state before time 0", **starts, **lasting[name], **rest}
    table = pd.DataFrame.from_dict(rows, orient="index", dtype=object)
    # PEtab lets only a state be empty, which leaves it as it is.
    own = dict(zip(model.variables, model.initial_values.tolist(), strict=True))
    for name in table.columns[1:]:
        if name not in model.states and not math.isnan(own[name]):
            table[name] = [own[name] if pd.isna(cell) else cell for cell in table[name]]
    return Conditions(table.rename_axis("conditionId").reset_index(), during, before)
