"""Where the pieces of the paper's cubic spline join."""

from __future__ import annotations

from functools import cache

import numpy as np

from sbmlkit.analyses.splindid.method.samples import Floats, Samples


def published_knots(samples: Samples, size: int) -> Floats:
    """Knots of the paper: optimal for interpolation at `size` equally spaced times."""
    first, last = samples.time[:, :1], samples.time[:, -1:]
    return np.hstack([first] * 4 + [first + samples.span[:, None] * optimal_knots(size)] + [last] * 4)


@cache
def optimal_knots(size: int) -> Floats:
    """Interior knots of de Boor's optimal interpolation at `size` even sites on [0, 1].

    They are the sign changes of a step function of height 1 that is orthogonal to every cubic
    B-spline on five consecutive sites.
    """
    from scipy.interpolate import BSpline
    from scipy.optimize import fsolve

    if size == 4:
        return np.empty(0)
    area = BSpline.basis_element(np.arange(5.0)).antiderivative()
    first_sites = np.arange(size - 4.0)
    signs = (-1.0) ** np.arange(size - 3)

    def products(changes: Floats) -> Floats:
        edges = np.concatenate([[0], changes, [size - 1]])
        return np.diff(area(np.clip(edges - first_sites[:, None], 0, 4))) @ signs

    return fsolve(products, first_sites + 2, xtol=1e-10) / (size - 1)
