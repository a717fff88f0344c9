"""Formulas for the least and the greatest value of an expression, given those of time and the states."""

import math
from collections.abc import Collection, Sequence
from functools import partial, reduce

from sbmlkit.problem.expression import ONE, TIME, ZERO, Expr, apply, depending_on, in_order, symbol, truth

Bounds = tuple[Expr, Expr]

# A step may change an exponent by this much, so it lands where a pulse has at least 1/400 of its height.
_EXPONENT_PER_STEP = 6.0
_SATURATED_EXPONENT = 40.0

_least, _most = partial(apply, "min"), partial(apply, "max")


def low_name(name: str) -> str:
    return f"<least {name}>"


def high_name(name: str) -> str:
    return f"<most {name}>"


def enclose(roots: Sequence[Expr], varying: Collection[str]) -> list[Bounds]:
    """`roots` have their switches frozen."""
    bounds: dict[Expr, Bounds] = {}
    for node in in_order(roots):
        if node.name in varying:
            bounds[node] = symbol(low_name(node.name)), symbol(high_name(node.name))
        elif all(bounds[arg][0] is bounds[arg][1] for arg in node.args):
            bounds[node] = node, node
        else:
            bounds[node] = _bounds(node, [bounds[arg] for arg in node.args])
    return [bounds[root] for root in roots]


def _bounds(node: Expr, args: list[Bounds]) -> Bounds:
    op, a, b = node.op, args[0], args[-1]
    match op:
        case "sub":
            return a[0] - b[1], a[1] - b[0]
        case "neg":
            return -a[1], -a[0]
        case "mul" if node.args[0] is node.args[1]:
            size = _size(a)
            return size[0] * size[0], size[1] * size[1]
        case "mul" | "zero_mul":
            return _corners(op, a, b)
        case "div":
            low, high = _corners(op, a, b)
            return apply("select", _has_zero(b), -math.inf, low), apply(
                "select", _has_zero(b), math.inf, high
            )
        case "pow":
            (low, high), at_zero = _corners(op, a, b), ZERO ** b[0]
            least = apply("select", apply("lt", b[0], 0), -math.inf, _least(at_zero, low))
            return apply("select", _has_zero(a), least, low), apply(
                "select", _has_zero(a), _most(at_zero, high), high
            )
        case "sin" | "cos":
            (low, high), peak = _corners(op, a), math.pi / 2 if op == "sin" else 0.0
            return apply("select", _passes(a, peak + math.pi), -1, low), apply(
                "select", _passes(a, peak), 1, high
            )
        case "gamma":
            return _corners(op, a)
    # It rises with each of its arguments. The condition of a `select` is frozen.
    return apply(op, *(arg[0] for arg in args)), apply(op, *(arg[1] for arg in args))


def _corners(op: str, a: Bounds, b: Bounds | None = None) -> Bounds:
    corners = dict.fromkeys(apply(op, x, *y) for x in a for y in ([(y,) for y in b] if b else [()]))
    return reduce(_least, corners), reduce(_most, corners)


def _has_zero(a: Bounds) -> Expr:
    return ZERO if a[0] is a[1] else apply("and", apply("lt", a[0], 0), apply("lt", 0, a[1]))


def _size(a: Bounds) -> Bounds:
    return _most(_most(a[0], -a[1]), 0), _most(-a[0], a[1])


def _passes(a: Bounds, phase: float) -> Expr:
    return apply("lt", *(apply("floor", (end - phase) / (2 * math.pi)) for end in a))


def features_spanned(formulas: Sequence[Expr], states: Collection[str], clocks: Collection[str]) -> Expr:
    """Above 1 if a pulse could hide between the bounds: a wave turns, or an exponent moves too far.

    Powers and denominators count only if they follow time or clocks, whose own accuracy limits no step.
    """
    nodes = in_order(formulas)
    if (
        not clocks
        and TIME not in nodes
        and not any(node.op in ("exp", "tanh", "sin", "cos") for node in nodes)
    ):
        return ZERO
    varying = {*states, TIME.name}
    moving, exponential = depending_on(formulas, varying), set[Expr]()
    driven = moving - depending_on(formulas, {*states} - {*clocks})
    watched: list[tuple[Expr, str, Expr]] = []  # the node, the kind of its feature, and what to bound
    for node in (node for node in nodes if node.args and node in moving):
        first, last = node.args[0], node.args[-1]
        if node.op == "exp" or not exponential.isdisjoint(node.args):
            exponential.add(node)
        if node.op in ("exp", "tanh", "sin", "cos"):
            watched.append((node, "wave" if node.op in ("sin", "cos") else "exponent", first))
        elif node.op == "pow" and last in moving and node in driven:
            watched.append((node, "exponent", last * apply("log", first)))
        elif node.op == "pow" and node in driven and not 0 <= last.value <= _EXPONENT_PER_STEP:
            watched += [(node, "power", first), (node, "ratio", first)]
        elif node.op == "div" and last in driven and last not in exponential:
            watched.append((node, "ratio", last))
        elif node.op == "atan" and node in driven:
            watched.append((node, "ratio", 1 + first * first))
    if not watched:
        return ZERO
    matters = _conditions_to_matter(formulas, nodes, moving, {node for node, _, _ in watched})
    spans = [
        apply("select", matters[node], _span(kind, bounds, node), 0)
        for (node, kind, _), bounds in zip(watched, enclose([w[2] for w in watched], varying), strict=True)
    ]
    return reduce(_most, dict.fromkeys(spans), ZERO)


def _conditions_to_matter(
    formulas: Sequence[Expr], nodes: list[Expr], moving: set[Expr], watched: set[Expr]
) -> dict[Expr, Expr]:
    """A node does not matter in a branch that is not taken, or beside a factor that is zero for now."""
    holders = set(watched)
    for node in nodes:
        if not holders.isdisjoint(node.args):
            holders.add(node)
    matters = dict.fromkeys(formulas, ONE)
    for node in (node for node in reversed(nodes) if node in holders):
        for position, arg in ((k, arg) for k, arg in enumerate(node.args) if arg in holders):
            own, other = matters[node], node.args[0 if position else -1]
            if node.op == "select":
                own = apply("and", own, other if position == 1 else apply("not", other))
            elif other not in moving and (node.op in ("mul", "zero_mul") or (node.op == "div" and position)):
                own = apply("and", own, truth(other))
            matters[arg] = apply("or", matters[arg], own) if arg in matters else own
    return matters


def _span(kind: str, bounds: Bounds, node: Expr) -> Expr:
    if kind == "wave":
        return (bounds[1] - bounds[0]) / (math.pi / 2)
    if kind == "ratio":
        low, high = (_least(_most(size, 1e-150), 1e150) for size in _size(bounds))
        divides = apply("lt", node.args[1], 0) if node.op == "pow" else ONE
        return apply("select", divides, apply("log", high / low) / _EXPONENT_PER_STEP, 0)
    if kind == "power":  # near 1, where a high power turns, this is its logarithm
        low, high = (apply("abs", node.args[1]) * (size - 1) for size in _size(bounds))
        bounds = low, high
    low, high = (_least(_most(end, -_SATURATED_EXPONENT), _SATURATED_EXPONENT) for end in bounds)
    return (high - low) / _EXPONENT_PER_STEP
