"""Soft limits: what a formula cannot exceed, or fall below, at any time."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sbmlkit.analyses.adapt.method.study import ConditionStudy, no_seeds, runnable_point
from sbmlkit.engines.protocol import Accuracy
from sbmlkit.errors import Faults, InputError, require
from sbmlkit.estimation.formulas import Formulas
from sbmlkit.estimation.quantities import Quantities
from sbmlkit.problem.expression import Expr, apply, in_order
from sbmlkit.problem.formula import parse_formula

SOFTNESS = 0.02  # of the limit's own size


@dataclass(frozen=True)
class Limit:
    """`excess` should stay below zero. Above, it counts like a residual with the SD `softness`."""

    text: str
    excess: Expr
    softness: float


def read_limits(texts: Sequence[str], study: ConditionStudy, formulas: Mapping[str, str]) -> list[Limit]:
    """Each text is an inequality, which may end in its softness: "uptake <= 5 +- 0.1"."""
    faults, limits = Faults(), []
    for text in texts:
        with faults.gather(f"The limit {text[:100]!r}"):
            limits.append(_limit(text, study, Quantities(study.problem, study.experiment, formulas)))
    faults.raise_any()
    return limits


def _limit(text: str, study: ConditionStudy, quantities: Quantities) -> Limit:
    inequality, *stated = re.split(r"\+-|\+/-|±", text, maxsplit=1)
    sides = re.split(r"<=?|>=?", inequality)
    require(len(sides) == 2, "it must be one inequality, such as 'uptake <= 5'.")
    problem = study.problem
    left, right = (
        problem.model.expand(quantities.read(side.strip()).formula, problem.parameters) for side in sides
    )
    excess = left - right if "<" in inequality else right - left
    require(excess.op != "number", "it names nothing of the model.")
    if stated:
        softness = parse_formula(stated[0]).value
        require(
            0 < softness < np.inf,
            f"the softness after +- must be a positive number; got {stated[0].strip()!r}.",
        )
        return Limit(text, excess, softness)
    size = next((abs(side.value) for side in (left, right) if abs(side.value) > 0), None) or _size(
        excess, study
    )
    if not 0 < size < np.inf:
        raise InputError("nothing tells its size. Say how far it may be passed, as in 'flux >= 0 +- 0.01'.")
    return Limit(text, excess, SOFTNESS * size)


def _size(formula: Expr, study: ConditionStudy) -> float:
    """That of its terms at the baseline, as their sum may be zero there."""
    sizes: dict[Expr, Expr] = {}
    for node in in_order([formula]):
        parts = [sizes[arg] for arg in node.args]
        joined = {"add": "add", "sub": "add", "mul": "mul", "div": "div", "neg": "abs"}.get(node.op)
        sizes[node] = apply(joined, *parts) if joined else apply("abs", node)
    table = study.table_at(runnable_point(study)[None])
    values = study.begin(table, no_seeds(table), Accuracy(1e-6)).values
    return float(Formulas(study.problem, [sizes[formula]])(values, table, study.grid[0])[0, 0])
