"""Mathematics as a graph of shared nodes: built from SBML or PEtab, differentiated, and never run as text.

Equal expressions are the same object, so common subexpressions are computed once. Every walk is a loop, so
depth is no concern. Truth values are the numbers 0 and 1.
"""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from sbmlkit.errors import InputError


def _as_number(test: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments: test(*arguments) * 1.0


def _gamma(value: Any) -> Any:
    from scipy.special import gamma

    return gamma(value)


OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "neg": np.negative,
    "pow": np.power,
    "exp": np.exp,
    "log": np.log,
    "sin": np.sin,
    "cos": np.cos,
    "asin": np.arcsin,
    "atan": np.arctan,
    "sinh": np.sinh,
    "tanh": np.tanh,
    "asinh": np.arcsinh,
    "acosh": np.arccosh,
    "atanh": np.arctanh,
    "gamma": _gamma,
    "abs": np.abs,
    "min": np.minimum,
    "max": np.maximum,
    "floor": np.floor,
    "lt": _as_number(np.less),
    "le": _as_number(np.less_equal),
    "eq": _as_number(np.equal),
    "and": np.minimum,
    "or": np.maximum,
    "not": lambda truth: 1 - truth,
    "select": lambda truth, yes, no: np.where(truth != 0, yes, no),
    "zero_mul": lambda a, b: np.where((a == 0) | (b == 0), 0.0, a * b),  # zero even beside infinity
}
COMPARISONS = frozenset({"lt", "le", "eq"})
TRUTH_VALUED = COMPARISONS | {"and", "or", "not"}
JUMPS = COMPARISONS | {"floor"}


class Expr:
    """A number, a symbol, or one of `OPERATIONS` on `args`. Make them with `number`, `symbol` and `apply`."""

    __slots__ = ("__weakref__", "args", "name", "op", "value")
    op: str
    args: tuple[Expr, ...]
    name: str
    value: float

    def __add__(self, other: Expr | float) -> Expr:
        return apply("add", self, other)

    def __radd__(self, other: float) -> Expr:
        return apply("add", other, self)

    def __sub__(self, other: Expr | float) -> Expr:
        return apply("sub", self, other)

    def __rsub__(self, other: float) -> Expr:
        return apply("sub", other, self)

    def __mul__(self, other: Expr | float) -> Expr:
        return apply("mul", self, other)

    def __rmul__(self, other: float) -> Expr:
        return apply("mul", other, self)

    def __truediv__(self, other: Expr | float) -> Expr:
        return apply("div", self, other)

    def __rtruediv__(self, other: float) -> Expr:
        return apply("div", other, self)

    def __pow__(self, other: Expr | float) -> Expr:
        return apply("pow", self, other)

    def __neg__(self) -> Expr:
        return apply("neg", self)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unflatten, (_flatten(self),)

    def __repr__(self) -> str:
        return self.name or (repr(self.value) if self.op == "number" else f"<{self.op} of {symbols([self])}>")

    @property
    def fingerprint(self) -> str:
        return repr(_flatten(self))


# A WeakValueDictionary would double the time to make a node, so dead entries are swept now and then.
_nodes: dict[tuple[Any, ...], weakref.ref[Expr]] = {}
_sweep_at = [100_000]


def _node(op: str, args: tuple[Expr, ...] = (), name: str = "", value: float = math.nan) -> Expr:
    if len(args) == 2:
        key: tuple[Any, ...] = (op, id(args[0]), id(args[1]))
    else:
        key = (op, *map(id, args)) if args else (op, name, value if value == value else None)
    held = _nodes.get(key)
    node = None if held is None else held()
    if node is None:
        node = Expr()
        node.op, node.args, node.name, node.value = op, args, name, value
        _nodes[key] = weakref.ref(node)
        if len(_nodes) > _sweep_at[0]:
            for dead in [key for key, held in _nodes.copy().items() if held() is None]:
                _nodes.pop(dead, None)
            _sweep_at[0] = 100_000 + 2 * len(_nodes)
    return node


def number(value: float) -> Expr:
    return _node("number", value=float(value) + 0.0)


def symbol(name: str) -> Expr:
    return _node("symbol", name=name)


ZERO, ONE = number(0), number(1)
TIME = symbol("<time>")  # no SBML id has angle brackets


def apply(op: str, *operands: Expr | float) -> Expr:
    """An operation on expressions, with constants folded and zeros and ones dropped."""
    args: Any = operands
    first, last = args[0], args[-1]
    if first.__class__ is not Expr or last.__class__ is not Expr or len(args) > 2:
        args = tuple([operand if isinstance(operand, Expr) else number(operand) for operand in operands])
        first, last = args[0], args[-1]
    if first.op != "number" != last.op and op != "neg" and op != "select":
        return _node(op, args)
    if first.op == last.op == args[len(args) // 2].op == "number":
        return _folded(op, *args)
    match op:
        case "add" | "sub" if last is ZERO:
            return first
        case "add" | "sub" if first is ZERO:
            return last if op == "add" else -last
        case "mul" | "zero_mul" | "div" if first is ZERO or (last is ZERO and op != "div"):
            return ZERO
        case "mul" | "zero_mul" | "div" | "pow" if last is ONE:
            return first
        case "mul" | "zero_mul" if first is ONE:
            return last
        case "neg" if first.op == "neg":
            return first.args[0]
        case "select" if first.op == "number" or args[1] is last:
            return args[1] if first.value else last
    return _node(op, args)


@lru_cache(maxsize=1024)  # differentiation asks for the same few again and again
def _folded(op: str, *numbers: Expr) -> Expr:
    with np.errstate(all="ignore"):
        return number(OPERATIONS[op](*(np.float64(arg.value) for arg in numbers)))


def truth(value: Expr) -> Expr:
    """A number read as a truth value."""
    return value if value.op in TRUTH_VALUED else apply("not", apply("eq", value, 0))


def piecewise(*arguments: Expr | float) -> Expr:
    """value, condition, value, condition, ..., otherwise. Without `otherwise` the rest is undefined."""
    args = [argument if isinstance(argument, Expr) else number(argument) for argument in arguments]
    result = args.pop() if len(args) % 2 else number(math.nan)
    for value, condition in reversed(list(zip(args[::2], args[1::2], strict=True))):
        result = apply("select", truth(condition), value, result)
    return result


def in_order(roots: Iterable[Expr], known: Container[Expr] = ()) -> list[Expr]:
    """Every node under `roots` that is not `known`, once, each after its arguments."""
    done: dict[Expr, None] = {}
    for root in roots:
        stack = [] if root in done or root in known else [root]
        while stack:
            for arg in stack[-1].args:
                if arg not in done and arg not in known:
                    if arg.args:
                        stack.append(arg)
                        break
                    done[arg] = None
            else:
                done[stack.pop()] = None
    return list(done)


def symbols(roots: Iterable[Expr]) -> list[str]:
    return [node.name for node in in_order(roots) if node.name]


def depending_on(roots: Iterable[Expr], names: Container[str]) -> set[Expr]:
    """The nodes under `roots` that contain one of these symbols."""
    found: set[Expr] = set()
    for node in in_order(roots):
        if (node.op == "symbol" and node.name in names) or not found.isdisjoint(node.args):
            found.add(node)
    return found


def substitute(roots: Sequence[Expr], replacements: Mapping[str, Expr]) -> list[Expr]:
    changed: dict[Expr, Expr] = {}
    for node in in_order(roots):
        if not node.args:
            if node.name in replacements:
                changed[node] = replacements[node.name]
        elif not changed.keys().isdisjoint(node.args):
            changed[node] = apply(node.op, *[changed.get(arg, arg) for arg in node.args])
    return [changed.get(root, root) for root in roots]


def resolve(definitions: Mapping[str, Expr]) -> dict[str, Expr]:
    """Rewrite definitions that use each other, so that none does."""
    resolved: dict[Expr, Expr] = {}
    for root in (root for root in definitions.values() if root.op != "number"):
        path = {root: None}  # the nodes that wait, each for the next
        while path:
            node = next(reversed(path))
            parts = (definitions[node.name],) if node.name in definitions else node.args
            for part in parts:
                if part in path:
                    circle = [other.name for other in list(path)[list(path).index(part) :] if other.name]
                    raise InputError(
                        f"These are defined through each other: {' -> '.join(circle + circle[:1])}."
                    )
                if part not in resolved and (part.args or part.name in definitions):
                    path[part] = None
                    break
            else:
                new = tuple([resolved.get(part, part) for part in parts])
                resolved[node] = node if new == node.args else apply(node.op, *new) if node.args else new[0]
                path.popitem()
    return {name: resolved.get(value, value) for name, value in definitions.items()}


def gradients(roots: Sequence[Expr], names: Container[str]) -> list[dict[str, Expr]]:
    """The nonzero partial derivatives of each root by the named symbols."""
    found: dict[Expr, dict[str, Expr]] = {}
    steep: set[Expr] = set()  # may overflow on the way to a finite result
    for node in in_order(roots):
        if not node.args:
            found[node] = {node.name: ONE} if node.name and node.name in names else {}
            continue
        if node.op in ("exp", "sinh") or not steep.isdisjoint(node.args):
            steep.add(node)
        first, last = found[node.args[-2 if node.op == "select" else 0]], found[node.args[-1]]
        found[node] = _chain_rule(node, first, last, node in steep) if first or last else first
    return [dict(found[root]) for root in roots]


_DERIVATIVES: dict[str, Callable[[Expr, Expr], Expr]] = {
    "exp": lambda x, y: y,
    "log": lambda x, y: 1 / x,
    "sin": lambda x, y: apply("cos", x),
    "cos": lambda x, y: -apply("sin", x),
    "asin": lambda x, y: (1 - x * x) ** -0.5,
    "atan": lambda x, y: 1 / (1 + x * x),
    "sinh": lambda x, y: (1 + y * y) ** 0.5,
    "tanh": lambda x, y: 1 - y * y,
    "asinh": lambda x, y: (x * x + 1) ** -0.5,
    "acosh": lambda x, y: (x * x - 1) ** -0.5,
    "atanh": lambda x, y: 1 / (1 - x * x),
    "gamma": lambda x, y: ZERO,  # it only serves the factorial, which takes whole numbers
    "abs": lambda x, y: apply("select", apply("lt", x, 0), -1, 1),
}


def _chain_rule(node: Expr, of_a: dict[str, Expr], of_b: dict[str, Expr], steep: bool) -> dict[str, Expr]:
    """The gradient of a node, from those of its arguments a and b (the branches, for a `select`)."""
    op, a, b = node.op, node.args[0], node.args[-1]
    times = "zero_mul" if steep else "mul"
    match op:
        case "add" | "sub":
            return _summed(op, of_a, of_b)
        case "neg":
            return _summed("sub", {}, of_a)
        case "mul" | "zero_mul":
            return _summed("add", _scaled(op, b, of_a), _scaled(op, a, of_b))
        case "div":
            inverse = ONE / b
            if steep:  # node * inverse could underflow
                through_b = _scaled(times, node, _scaled(times, inverse, of_b))
            else:
                through_b = _scaled(times, node * inverse, of_b) if of_b else of_b
            return _summed("sub", _scaled(times, inverse, of_a), through_b)
        case "pow":
            # At a base of zero one factor is infinite and the other zero. The limit is zero.
            by_base = _scaled("mul" if b.value >= 1 else "zero_mul", b * _next_power(node), of_a)
            by_exponent = _scaled("mul", apply("zero_mul", node, apply("log", a)), of_b) if of_b else of_b
            return _summed("add", by_base, by_exponent)
        case "min" | "max" | "select":
            test = a if op == "select" else apply("eq", node, a)
            chosen = {n: apply("select", test, of_a.get(n, ZERO), of_b.get(n, ZERO)) for n in of_a | of_b}
            return {name: derivative for name, derivative in chosen.items() if derivative is not ZERO}
        case op if op in _DERIVATIVES:
            return _scaled("mul", _DERIVATIVES[op](a, node), of_a)
    return {}


def _next_power(power: Expr) -> Expr:
    """a^(b - 1) beside a^b. A division is much quicker than a second power."""
    a, b = power.args
    return (
        a ** (b - 1) if b.op == "number" else apply("select", apply("eq", a, 0), ZERO ** (b - 1), power / a)
    )


def _scaled(op: str, factor: Expr, gradient: dict[str, Expr]) -> dict[str, Expr]:
    return {} if factor is ZERO else {name: apply(op, factor, part) for name, part in gradient.items()}


def _summed(op: str, first: dict[str, Expr], second: dict[str, Expr]) -> dict[str, Expr]:
    total = dict(first) if second else first
    for name, part in second.items():
        total[name] = apply(op, total.get(name, ZERO), part)
        if total[name] is ZERO:
            del total[name]
    return total


def _flatten(root: Expr) -> list[tuple[Any, ...]]:
    position = {node: index for index, node in enumerate(in_order([root]))}
    return [(node.op, [position[arg] for arg in node.args], node.name, node.value) for node in position]


def _unflatten(rows: list[tuple[Any, ...]]) -> Expr:
    nodes: list[Expr] = []
    for op, args, name, value in rows:
        nodes.append(_node(op, tuple(nodes[index] for index in args), name, value))
    return nodes[-1]
