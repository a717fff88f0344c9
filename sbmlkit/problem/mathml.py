"""SBML's MathML to expressions, and back."""

import math
from collections.abc import Mapping
from typing import Any

import libsbml

from sbmlkit.errors import InputError
from sbmlkit.problem.expression import TIME, TRUTH_VALUED, ZERO, Expr, apply, in_order, number, symbol
from sbmlkit.problem.functions import FUNCTIONS, call
from sbmlkit.problem.schedule import TIME_TAG

MAX_FUNCTION_CALLS = 200_000

_FUNCTION_NAMES = {
    getattr(libsbml, constant): name
    for name in FUNCTIONS
    for family in ("", "FUNCTION_", "LOGICAL_", "RELATIONAL_")
    if hasattr(libsbml, constant := f"AST_{family}{name.upper()}")
} | {libsbml.AST_POWER: "pow", libsbml.AST_FUNCTION_POWER: "pow"}
_ARITHMETIC = {
    libsbml.AST_PLUS: "add",
    libsbml.AST_MINUS: "sub",
    libsbml.AST_TIMES: "mul",
    libsbml.AST_DIVIDE: "div",
}
_NUMBERS = {libsbml.AST_INTEGER, libsbml.AST_REAL, libsbml.AST_REAL_E, libsbml.AST_RATIONAL}
_Item = tuple[int, int, Any]  # a node's type, its number of children, and its name or value
_CONSTANTS = {
    libsbml.AST_NAME_TIME: TIME,
    libsbml.AST_NAME_AVOGADRO: number(6.02214179e23),
    libsbml.AST_CONSTANT_E: number(math.e),
    libsbml.AST_CONSTANT_PI: number(math.pi),
    libsbml.AST_CONSTANT_TRUE: number(1),
    libsbml.AST_CONSTANT_FALSE: number(0),
}


def rate_of(name: str) -> Expr:
    """A stand-in for the rate of change of an id, until the model's rates are known."""
    return symbol(f"<rate of {name}>")


def listed(items: libsbml.ListOf) -> list[Any]:
    """Three times quicker than libSBML's own iterator."""
    return list(map(items.get, range(items.size())))


def _in_postfix(root: libsbml.ASTNode) -> list[_Item]:
    """Each call of libSBML is slow, so this asks it as little as it can."""
    stack, items = [root], []
    while stack:
        node = stack.pop()
        kind = node.getType()
        if kind == libsbml.AST_NAME or kind in _NUMBERS:
            items.append((kind, 0, node.getName() if kind == libsbml.AST_NAME else node.getValue()))
        else:
            count = node.getNumChildren()
            items.append((kind, count, None if kind in _FUNCTION_NAMES else node.getName()))
            stack += map(node.getChild, range(count))
    return items[::-1]


class MathReader:
    """Reads the mathematics of one model, with its function definitions written out."""

    def __init__(self, model: libsbml.Model) -> None:
        self._definitions = {
            function.getId(): function for function in listed(model.getListOfFunctionDefinitions())
        }
        self._bodies: dict[str, tuple[list[str], list[_Item]]] = {}
        self._calls: dict[tuple[Any, ...], Expr] = {}
        self._calling: list[str] = []

    def read(self, root: libsbml.ASTNode, local: Mapping[str, Expr] | None = None) -> Expr:
        return self._run(_in_postfix(root), local or {})

    def _run(self, items: list[_Item], local: Mapping[str, Expr]) -> Expr:
        done: list[Expr] = []
        for kind, count, content in items:
            if kind == libsbml.AST_NAME:
                done.append(local.get(content) or symbol(content))
            elif count == 2 and kind in _ARITHMETIC:
                done.append(apply(_ARITHMETIC[kind], done.pop(-2), done.pop()))
            else:
                first = len(done) - count
                done[first:] = [self._convert(kind, content, done[first:])]
        return done[0]

    def _convert(self, kind: int, content: Any, args: list[Expr]) -> Expr:
        if kind in _FUNCTION_NAMES:
            base_comes_first = kind == libsbml.AST_FUNCTION_LOG
            return call(_FUNCTION_NAMES[kind], args[::-1] if base_comes_first else args)
        if kind in _CONSTANTS:
            return _CONSTANTS[kind]
        if kind in _NUMBERS:
            return number(content)
        if kind == libsbml.AST_FUNCTION_ROOT and args:
            return args[-1] ** (1 / args[0] if len(args) == 2 else 0.5)
        if kind == libsbml.AST_FUNCTION_RATE_OF and len(args) == 1:
            return rate_of(args[0].name) if args[0].name else ZERO
        if kind == libsbml.AST_FUNCTION:
            return self._call(content, args)
        feature = "delay" if kind == libsbml.AST_FUNCTION_DELAY else content
        raise InputError(f"it uses the function {feature!r}, which neither engine supports.")

    def _call(self, name: str, args: list[Expr]) -> Expr:
        if name not in self._bodies and (function := self._definitions.get(name)) and function.getBody():
            arguments = [function.getArgument(k).getName() for k in range(function.getNumArguments())]
            self._bodies[name] = arguments, _in_postfix(function.getBody())
        arguments, body = self._bodies.get(name, ([], []))
        if not body or len(arguments) != len(args):
            raise InputError(f"it calls {name!r} with {len(args)} arguments, but defines no such function.")
        if name in self._calling or len(self._calling) > 100 or len(self._calls) > MAX_FUNCTION_CALLS:
            raise InputError(f"its function {name!r} calls itself, or expands beyond the size limit.")
        key = (name, *args)
        if key not in self._calls:
            self._calling.append(name)
            self._calls[key] = self._run(body, dict(zip(arguments, args, strict=True)))
            self._calling.pop()
        return self._calls[key]


_TAGS = {"add": "plus", "sub": "minus", "neg": "minus", "mul": "times", "zero_mul": "times", "div": "divide"}
_TAGS |= {"pow": "power", "log": "ln", "le": "leq"}
_TAGS |= {op: f"arc{op[1:]}" for op in ("asin", "atan", "asinh", "acosh", "atanh")}


def to_ast(root: Expr) -> libsbml.ASTNode:
    """An expression as libSBML holds it, in forms that COPASI reads too."""
    written: dict[Expr, str] = {}
    for node in in_order([root]):
        written[node] = _write(node, written)
    text = f'<math xmlns="http://www.w3.org/1998/Math/MathML">{written[root]}</math>'
    return libsbml.readMathMLFromString(text)


def _piecewise(yes: str, condition: str, no: str) -> str:
    rest = (
        no[len("<piecewise>") :]
        if no.startswith("<piecewise>")
        else f"<otherwise>{no}</otherwise></piecewise>"
    )
    return f"<piecewise><piece>{yes}{condition}</piece>{rest}"


def _write(node: Expr, written: Mapping[Expr, str]) -> str:
    takes_truth = {"and": 2, "or": 2, "not": 1, "select": 1}.get(node.op, 0)
    args = [_as_kind(arg, written[arg], position < takes_truth) for position, arg in enumerate(node.args)]
    match node.op:
        case "symbol":
            return TIME_TAG if node is TIME else f"<ci>{node.name}</ci>"
        case "number" if math.isnan(node.value):
            return "<notanumber/>"
        case "number" if math.isinf(node.value):
            return "<infinity/>" if node.value > 0 else "<apply><minus/><infinity/></apply>"
        case "number":
            return f"<cn>{node.value!r}</cn>"
        case "select":
            return _piecewise(args[1], args[0], args[2])
        case "min" | "max":
            test = "leq" if node.op == "min" else "geq"
            return _piecewise(args[0], f"<apply><{test}/>{args[0]}{args[1]}</apply>", args[1])
        case "gamma":
            return f"<apply><factorial/><apply><minus/>{args[0]}<cn>1</cn></apply></apply>"
    return f"<apply><{_TAGS.get(node.op, node.op)}/>{''.join(args)}</apply>"


def _as_kind(node: Expr, text: str, truth_wanted: bool) -> str:
    """MathML keeps truth values and numbers apart."""
    if truth_wanted and node.op == "number":
        return "<true/>" if node.value else "<false/>"
    if not truth_wanted and node.op in TRUTH_VALUED:
        return _piecewise("<cn>1</cn>", text, "<cn>0</cn>")
    return text
