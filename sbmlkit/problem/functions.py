"""The functions of MathML and PEtab, by name, in terms of the few operations of an expression."""

import math
from collections.abc import Callable
from functools import partial, reduce
from itertools import pairwise

from sbmlkit.errors import InputError
from sbmlkit.problem.expression import ONE, ZERO, Expr, apply, piecewise, truth

Function = Callable[..., Expr]


def _fold(op: str, empty: Expr) -> Function:
    return lambda *args: reduce(partial(apply, op), args) if args else empty


def _logic(op: str, empty: Expr) -> Function:
    return lambda *args: _fold(op, empty)(*map(truth, args))


def _chain(op: str, swap: bool = False) -> Function:
    """a < b < c means a < b and b < c."""
    return lambda *args: _logic("and", ONE)(
        *(apply(op, *pair[:: -1 if swap else 1]) for pair in pairwise(args))
    )


def _unary(op: str) -> Function:
    return lambda x: apply(op, x)


def _differ(a: Expr, b: Expr) -> Expr:
    return apply("not", apply("eq", a, b))


def _ceiling(x: Expr) -> Expr:
    return -apply("floor", -x)


def _quotient(a: Expr, b: Expr) -> Expr:
    return piecewise(_ceiling(a / b), apply("lt", a / b, 0), apply("floor", a / b))


_log = _unary("log")
_TRIGONOMETRY: dict[str, Function] = {
    **{name: _unary(name) for name in ("sin", "cos", "sinh", "tanh")},
    **{f"arc{name}": _unary(f"a{name}") for name in ("sin", "tan", "sinh", "cosh", "tanh")},
    "tan": lambda x: apply("sin", x) / apply("cos", x),
    "cosh": lambda x: (apply("exp", x) + apply("exp", -x)) / 2,
    "arccos": lambda x: math.pi / 2 - apply("asin", x),
}


def _reciprocals(name: str, base: str) -> dict[str, Function]:
    return {
        name: lambda x: 1 / _TRIGONOMETRY[base](x),
        f"arc{name}": lambda x: _TRIGONOMETRY[f"arc{base}"](1 / x),
    }


FUNCTIONS: dict[str, Function] = {
    **_TRIGONOMETRY,
    **{
        name: function
        for pair in (("sec", "cos"), ("csc", "sin"), ("cot", "tan"))
        for suffix in ("", "h")
        for name, function in _reciprocals(pair[0] + suffix, pair[1] + suffix).items()
    },
    **{name: _unary(name) for name in ("exp", "abs", "floor")},
    "plus": _fold("add", ZERO),
    "minus": lambda a, b=None: -a if b is None else a - b,
    "times": _fold("mul", ONE),
    "divide": lambda a, b: a / b,
    "pow": lambda a, b: a**b,
    "sqrt": lambda x: x**0.5,
    "ln": _log,
    "log": lambda x, base=None: _log(x) if base is None else _log(x) / _log(base),  # as PEtab has it
    "log2": lambda x: _log(x) / math.log(2),
    "log10": lambda x: _log(x) / math.log(10),
    "sign": lambda x: piecewise(1, apply("lt", 0, x), -1, apply("lt", x, 0), 0),
    "ceiling": _ceiling,
    "factorial": lambda x: apply("gamma", x + 1),
    "quotient": _quotient,
    "rem": lambda a, b: a - b * _quotient(a, b),
    "min": lambda a, *rest: _fold("min", a)(a, *rest),
    "max": lambda a, *rest: _fold("max", a)(a, *rest),
    "piecewise": piecewise,
    "lt": _chain("lt"),
    "leq": _chain("le"),
    "gt": _chain("lt", swap=True),
    "geq": _chain("le", swap=True),
    "eq": _chain("eq"),
    "neq": _differ,
    "and": _logic("and", ONE),
    "or": _logic("or", ZERO),
    "xor": lambda *args: reduce(_differ, map(truth, args), ZERO),
    "not": lambda x: apply("not", truth(x)),
    "implies": lambda a, b: apply("or", apply("not", truth(a)), truth(b)),
}


def call(name: str, args: list[Expr]) -> Expr:
    try:
        return FUNCTIONS[name](*args)
    except TypeError:
        raise InputError(f"{name} cannot take {len(args)} arguments.") from None
