"""Formulas rewritten so that overflow and rounding do not make a well-defined value undefined."""

from collections.abc import Sequence

from sbmlkit.problem.expression import Expr, apply, in_order

_LARGEST_EXPONENT = 300.0  # beside which 1 is nothing, and whose square is still finite
_ROUNDED_WITHIN = 1e-6  # of the terms of a difference


def _exponentials_in(sums: list[Expr]) -> set[Expr]:
    """Those that are a term of one of the sums, or a factor of a term."""
    seen = set(sums)
    while sums:
        new = [arg for arg in sums.pop().args if arg not in seen]
        seen.update(new)
        sums += [arg for arg in new if arg.op in ("add", "mul")]
    return {node for node in seen if node.op == "exp"}


def tamed(roots: Sequence[Expr]) -> list[Expr]:
    """exp(a) / (1 + exp(a)) is 1 for any large a, and (1 - x)^2.5 is 0 if x has passed 1 by rounding."""
    nodes = in_order(roots)
    capped = _exponentials_in([n.args[1] for n in nodes if n.op == "div" and n.args[1].op == "add"])
    powers = {
        n for n in nodes if n.op == "pow" and n.args[0].op == "sub" and not n.args[1].value.is_integer()
    }
    if not (capped or powers):
        return list(roots)
    new: dict[Expr, Expr] = {}
    for node in nodes:
        args = tuple([new[arg] for arg in node.args])
        new[node] = node if args == node.args else apply(node.op, *args)
        if node in capped:
            new[node] = apply("exp", apply("min", args[0], _LARGEST_EXPONENT))
        elif node in powers:
            power, size = new[node], apply("abs", new[node.args[0].args[0]])
            is_rounded = apply("lt", apply("abs", args[0]), _ROUNDED_WITHIN * size)
            new[node] = apply("select", apply("lt", apply("eq", power, power), is_rounded), 0, power)
    return [new[root] for root in roots]
