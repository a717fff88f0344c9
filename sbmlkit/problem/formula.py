"""Formulas as PEtab writes them, parsed into expressions. Nothing here is evaluated as Python."""

import math
import re

from sbmlkit.errors import InputError, did_you_mean
from sbmlkit.problem.expression import TIME, Expr, number, symbol
from sbmlkit.problem.functions import FUNCTIONS, call

MAX_FORMULA_LENGTH = 1_000_000
MAX_FORMULA_DEPTH = 200
IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")

_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_TOKEN = re.compile(rf"{_NUMBER.pattern}|{IDENTIFIER.pattern}|\*\*|&&|\|\||[<>=!]=|\S")
_CONSTANTS = {"time": TIME, "true": number(1), "false": number(0), "inf": number(math.inf)}
_UNARY_BINDING = 5
_BINARY = {  # token: how tightly it binds, and its function
    "&&": (1, "and"),
    "||": (1, "or"),
    "<": (2, "lt"),
    "<=": (2, "leq"),
    ">": (2, "gt"),
    ">=": (2, "geq"),
    "==": (2, "eq"),
    "!=": (2, "neq"),
    "+": (3, "plus"),
    "-": (3, "minus"),
    "*": (4, "times"),
    "/": (4, "divide"),
    "^": (6, "pow"),
    "**": (6, "pow"),
}


def parse_formula(text: str) -> Expr:
    """`log` is natural, `^` is a power, and `time` is the model's time."""
    if len(text) > MAX_FORMULA_LENGTH:
        raise InputError(f"the formula is longer than the limit of {MAX_FORMULA_LENGTH:,} characters.")
    tokens = ["", *reversed(_TOKEN.findall(text))]
    try:
        formula = _expression(tokens, 0, 0)
        _expect(tokens, "")
    except InputError as error:
        raise InputError(f"the formula {text[:80]!r} cannot be read: {error}") from None
    return formula


def _expression(tokens: list[str], binding: int, depth: int) -> Expr:
    if depth > MAX_FORMULA_DEPTH:
        raise InputError(f"it nests deeper than the limit of {MAX_FORMULA_DEPTH}.")
    left = _operand(tokens, depth + 1)
    while tokens[-1] in _BINARY and _BINARY[tokens[-1]][0] > binding:
        tightness, function = _BINARY[tokens.pop()]
        right_to_left = function == "pow"
        left = call(function, [left, _expression(tokens, tightness - right_to_left, depth + 1)])
    return left


def _operand(tokens: list[str], depth: int) -> Expr:
    token = tokens.pop()
    if token in ("+", "-", "!"):
        operand = _expression(tokens, _UNARY_BINDING, depth)
        return call({"+": "plus", "-": "minus", "!": "not"}[token], [operand])
    if token == "(":
        inner = _expression(tokens, 0, depth)
        _expect(tokens, ")")
        return inner
    if _NUMBER.fullmatch(token):
        return number(float(token))
    if not IDENTIFIER.fullmatch(token):
        raise InputError(f"a number or a name should come {f'before {token!r}' if token else 'at the end'}.")
    if tokens[-1] != "(":
        return _CONSTANTS.get(token) or symbol(token)
    if token not in FUNCTIONS:
        raise InputError(f"there is no function {token!r}.{did_you_mean(token, FUNCTIONS)}")
    args: list[Expr] = []
    while not args or tokens[-1] == ",":
        tokens.pop()
        args.append(_expression(tokens, 0, depth))
    _expect(tokens, ")")
    return call(token, args)


def _expect(tokens: list[str], expected: str) -> None:
    found = tokens.pop()
    if found != expected:
        raise InputError(f"{found!r} is unexpected." if found else f"{expected!r} is missing.")
