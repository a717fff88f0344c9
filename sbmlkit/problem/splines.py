"""A piecewise cubic as a formula for SBML."""

from collections.abc import Sequence

import numpy as np

from sbmlkit.problem.expression import TIME, ZERO, Expr, apply


def cubic_pieces(
    knots: np.ndarray, coefficients: np.ndarray | Sequence[Sequence[Expr | float]], clock: Expr = TIME
) -> Expr:
    """Return a piecewise cubic of `clock` that keeps its last value after the last knot.

    `coefficients[power][piece]` are numbers or expressions, highest power first, as in SciPy's `PPoly`.
    """

    def between(first: int, last: int) -> Expr:
        # Halving keeps the formula shallow, and quick to evaluate, for a curve of many points.
        if last - first > 1:
            middle = (first + last) // 2
            return apply(
                "select", apply("lt", clock, knots[middle]), between(first, middle), between(middle, last)
            )
        elapsed = (apply("min", clock, knots[-1]) if last == len(knots) - 1 else clock) - knots[first]
        value = ZERO
        for power in coefficients:
            value = value * elapsed + power[first]
        return value

    return between(0, len(knots) - 1)
