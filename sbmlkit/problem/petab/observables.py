"""The observable table."""

import re
from collections import ChainMap
from collections.abc import Collection, Mapping, Sequence

from sbmlkit.errors import InputError
from sbmlkit.problem.expression import Expr, substitute, symbols
from sbmlkit.problem.formula import parse_formula
from sbmlkit.problem.model import Model
from sbmlkit.problem.petab.columns import choices, ids, rows, split_list
from sbmlkit.problem.problem import LOG_FACTORS, Observable
from sbmlkit.tables.table import Table

_PLACEHOLDER = re.compile(r"(observable|noise)Parameter(\d{1,3})_(.*)")
_DISTRIBUTIONS = [prefix + family for prefix in ("", "log-", "log10-") for family in ("normal", "laplace")]


def read_observables(
    tables: Sequence[Table], model: Model, parameters: Collection[str], aliases: Mapping[str, Expr]
) -> dict[str, Observable | None]:
    """An observable whose row has a fault is None."""
    observables: dict[str, Observable | None] = {}
    table_ids = dict.fromkeys(parameters)
    named = {*model.quantities, *parameters, *aliases}
    for table in tables:
        table.require("observableId", "observableFormula", "noiseFormula")
        columns = (
            ids(table, "observableId", observables),
            choices(table, "observableTransformation", list(LOG_FACTORS)),
            choices(table, "noiseDistribution", _DISTRIBUTIONS),
        )
        for (line, row), name, transformation, distribution in zip(rows(table, named), *columns, strict=True):
            observables[name] = None
            with table.faults.gather(table.where(line)):
                formula, noise = substitute(
                    [_formula(table, row, c) for c in ("observable", "noise")], aliases
                )
                own, for_noise = (
                    _placeholders(table, row, kind, [formula, noise]) for kind in ("observable", "noise")
                )
                known = ChainMap(dict.fromkeys([*own, *for_noise]), table_ids)
                unit = model.quantities[formula.name].unit if formula.name in model.quantities else ""
                written, formula = formula, model.expand(formula, known)
                noise = model.expand(
                    noise if name in model.quantities else substitute([noise], {name: formula})[0], known
                )
                scale, _, family = distribution.rpartition("-")
                observables[name] = Observable(
                    id=name,
                    name=row.get("observableName", name),
                    formula=formula,
                    noise=noise,
                    transformation=scale or transformation,
                    distribution=family,
                    placeholders=own,
                    noise_placeholders=for_noise,
                    unit=row.get("observableUnit", unit),
                    written=written,
                )
    return observables


def _formula(table: Table, row: Mapping[str, str], kind: str) -> Expr:
    if f"{kind}Formula" not in row:
        raise InputError(f"{kind}Formula is empty.")
    return parse_formula(table.with_decimal_point(row[f"{kind}Formula"]))


def _placeholders(table: Table, row: Mapping[str, str], kind: str, formulas: list[Expr]) -> tuple[str, ...]:
    """PEtab v2 lists them; v1 numbers them in their names."""
    if f"{kind}Placeholders" in row:
        return tuple(split_list(table, row[f"{kind}Placeholders"]))
    observable = row.get("observableId", "")
    numbered = filter(None, map(_PLACEHOLDER.fullmatch, symbols(formulas)))
    count = max((int(match[2]) for match in numbered if match.group(1, 3) == (kind, observable)), default=0)
    return tuple(f"{kind}Parameter{position + 1}_{observable}" for position in range(count))
