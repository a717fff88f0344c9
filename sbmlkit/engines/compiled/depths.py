"""How far below its own peak each state is followed to full relative accuracy.

What has faded usually stays negligible, and following it further only costs steps. But a population grows
back from any remnant, and a threshold or a half-saturation constant may lie far below the peak.
"""

import numpy as np

from sbmlkit.problem.expression import COMPARISONS, Expr, in_order, symbols
from sbmlkit.problem.model import Model

SELF_RENEWING, IN_A_CYCLE, NONLINEAR, OTHER = 1e-280, 1e-32, 1e-12, 1.0

# A sum of products is summed up by three sets of states, as bits above the lowest, which says that there is
# such a product: the factors of any positive product, of any negative one, and of every negative one.
_Terms = tuple[int, int, int]
_NEGATIVE = (0, 1, 1)


def depths(model: Model) -> np.ndarray:
    """For each state, as a share of its peak. `Accuracy.floor` holds where that is less."""
    bits = {name: 2 << k for k, name in enumerate(model.states)}
    assigned = [(name, value) for event in model.events for name, value in event.assignments.items()]
    nodes = in_order([*model.rates, *(value for _, value in assigned), *(e.trigger for e in model.events)])
    signed = {name for name, value in zip(model.variables, model.initial_values, strict=True) if value < 0}
    for _ in range(3):  # a state may go below zero if it has a loss that does not vanish with it
        terms, nonlinear = _terms(nodes, bits, signed)
        found = {n for n, rate in zip(model.states, model.rates, strict=True) if not terms[rate][2] & bits[n]}
        found |= {name for name, value in assigned if terms[value][1]}
        if found <= signed:
            break
        signed |= found
    feeders = [_members(terms[rate][0] >> 1) for rate in model.rates]
    result = np.full(len(bits), OTHER)
    result[_members(nonlinear >> 1)] = NONLINEAR
    seeds = {seed for name, value in assigned for seed in symbols([value]) if seed != name and seed in bits}
    result[[model.index[name] for name in seeds]] = IN_A_CYCLE  # an event may amplify them
    for cycle in _cycles(feeders):
        result[cycle] = SELF_RENEWING if _multiplies(cycle, model, terms) else IN_A_CYCLE
    result[[k for k, own in enumerate(feeders) if k in own]] = SELF_RENEWING
    return result


def _terms(nodes: list[Expr], bits: dict[str, int], signed: set[str]) -> tuple[dict[Expr, _Terms], int]:
    """With the states that stand in a denominator, a comparison or a function."""
    terms: dict[Expr, _Terms] = {}
    inside: dict[Expr, int] = {}
    nonlinear = 0
    for node in nodes:
        op, args = node.op, node.args
        if not args:
            own = inside[node] = bits.get(node.name, 0)
            if node.name in signed:
                terms[node] = 1 | own, 1, 1  # its sign bears on the other factors, not on its own effect
            else:
                terms[node] = _NEGATIVE if node.value < 0 else (1 | own, 0, -1)
            continue
        a, b = terms[args[-2 if op == "select" else 0]], terms[args[-1]]
        inside[node] = inside[args[-2 if op == "select" else 0]] | inside[args[-1]]
        if op in ("add", "select", "min", "max"):
            terms[node] = a[0] | b[0], a[1] | b[1], a[2] & b[2]
        elif op == "sub":
            terms[node] = a[0] | b[1], a[1] | b[0], a[2] & (b[0] or -1)
        elif op == "neg":
            terms[node] = a[1], a[0], a[0] or -1
        elif op in ("mul", "zero_mul"):
            terms[node] = _product(a, b)
        elif op == "div":
            terms[node], nonlinear = _product(a, (b[0] & 1, b[1] & 1, 1)), nonlinear | inside[args[1]]
        elif op == "pow" and not args[1].value < 0:
            terms[node] = a
            nonlinear |= 0 if args[1].value >= 1 else inside[node]
        else:
            is_positive = op in ("exp", "abs", "pow", "and", "or", "not") or op in COMPARISONS
            own = 1 if is_positive and op != "abs" else 1 | inside[node]
            terms[node], nonlinear = (own, 0, -1) if is_positive else (own, own, 1), nonlinear | inside[node]
    return terms, nonlinear


def _product(a: _Terms, b: _Terms) -> _Terms:
    same = (a[0] and b[0] and a[0] | b[0]) | (a[1] and b[1] and a[1] | b[1])
    first, second = a[0] and b[1] and a[0] | b[1], a[1] and b[0] and a[1] | b[0]
    return same, first | second, (a[0] | b[2] if first else -1) & (a[2] | b[0] if second else -1)


def _members(bits: int) -> list[int]:
    found = []
    while bits:
        found.append(bits.bit_length() - 1)
        bits ^= 1 << found[-1]
    return found


def _multiplies(cycle: list[int], model: Model, terms: dict[Expr, _Terms]) -> bool:
    """Does a state feed another without being used up, as infected cells shed virus?"""
    inside, summands = sum(2 << k for k in cycle), {k: _summands(model.rates[k], model) for k in cycle}
    return any(
        summand not in summands[feeder]
        for own in summands.values()
        for summand, is_added in own.items()
        for feeder in _members((terms[summand][0 if is_added else 1] & inside) >> 1)
    )


def _summands(rate: Expr, model: Model) -> dict[Expr, bool]:
    """Each term of a rate, without its stoichiometry and volume, and whether it is added."""
    found, unread = {}, [(rate, True)]
    while unread:
        node, is_added = unread.pop()
        if node.op in ("add", "sub", "neg"):
            unread += [(arg, is_added) for arg in node.args[:-1]]
            unread.append((node.args[-1], is_added == (node.op == "add")))
        elif node.op == "mul" and node.args[0].op == "number":
            unread.append((node.args[1], is_added == (node.args[0].value > 0)))
        elif node is rate and node.op == "div" and node.args[1].name in model.index:
            unread.append((node.args[0], is_added))
        else:
            found[node] = is_added
    return found


def _cycles(feeders: list[list[int]]) -> list[list[int]]:
    """Each largest group of states that all feed each other (Tarjan's algorithm)."""
    lowest: dict[int, int] = {}  # the earliest place in `waiting` that a state reaches
    waiting, cycles = list[int](), []
    for root in (root for root in range(len(feeders)) if root not in lowest):
        lowest[root], path = 0, [(root, 0, iter(feeders[root]))]
        waiting.append(root)
        while path:
            state, place, others = path[-1]
            for other in others:
                if other not in lowest:
                    lowest[other] = len(waiting)
                    path.append((other, len(waiting), iter(feeders[other])))
                    waiting.append(other)
                    break
            else:
                path.pop()
                lowest[state] = min([place, *(lowest[other] for other in feeders[state])])
                if lowest[state] == place:
                    group, waiting[place:] = waiting[place:], []
                    lowest |= dict.fromkeys(group, len(feeders))
                    cycles += [group] * (len(group) > 1)
    return cycles
