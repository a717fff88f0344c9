"""Compiled integration of one site, with its sensitivities.

Given its parents a site is linear, so a step of the two-stage Radau IIA method (order 3, L-stable)
is a 2 x 2 solve with a closed form, however stiff the rates are.
"""

import numpy as np

from sbmlkit.analyses.expansion.method.kinetics.motifs import (
    FROM_POOL,
    HALF,
    MAX_CONSTANTS,
    NOTHING,
    OFF,
    ON,
    SECOND,
    SQUARED,
    TO_POOL,
    TOTAL,
)
from sbmlkit.jit import kernel, lean_inner_kernel

_A11, _A12, _A21, _A22 = 5 / 12, -1 / 12, 3 / 4, 1 / 4
# Keeps ratios and logarithms finite when a site is switched off altogether.
TINY = 1e-100


@lean_inner_kernel
def fill_rates(
    roles: np.ndarray,
    inputs: np.ndarray,
    k: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    rates: np.ndarray,
    partials: np.ndarray,
) -> tuple[float, float]:
    """Fill `rates` with a and b at each node, and `partials` with the derivatives of their terms in log k.

    Returns the rates into and out of the pool, which are 0 and 1 without one.
    """
    to_pool, from_pool = 0.0, 1.0
    nodes = len(first)
    rates[:] = 0.0
    for j in range(MAX_CONSTANTS):
        role = roles[j]
        parent = second if inputs[j] == SECOND else first
        if ON <= role <= OFF:
            side = role - ON
            for i in range(nodes):
                partials[j, i] = k[j] if inputs[j] == NOTHING else k[j] * parent[i]
                if inputs[j] == SQUARED:
                    partials[j, i] *= parent[i]
                rates[side, i] += partials[j, i]
        elif role == HALF:
            for i in range(nodes):
                free = 1.0 / (k[j] + parent[i])
                partials[0, i] *= free
                partials[j, i] = -partials[0, i] * k[j] * free
                rates[0, i] = partials[0, i]
        elif role == TO_POOL:
            to_pool = k[j]
        elif role == FROM_POOL:
            from_pool = k[j]
    return to_pool, from_pool


@lean_inner_kernel
def integrate(
    rates: np.ndarray,
    to_pool: float,
    from_pool: float,
    steps: np.ndarray,
    p: float,
    q: float,
    curve: np.ndarray,
) -> float:
    """Fill `curve` with p from the state (p, q), or from steady state if p < 0. Return the last q."""
    if p < 0.0:
        p, q = _steady(rates[0, 0], rates[1, 0], to_pool, from_pool)
    curve[0] = p
    for step in range(len(steps)):
        h, i = steps[step], 2 * step + 1
        a1, a2 = rates[0, i], rates[0, i + 1]
        if to_pool == 0.0:
            inverse = _resolvent(h, a1 + rates[1, i], a2 + rates[1, i + 1])
            curve[i], p = _apply(inverse, _advance(p, h, TOTAL * a1, TOTAL * a2))
        else:
            system = _pool_system(h, a1, a2, rates[1, i], rates[1, i + 1], to_pool, from_pool)
            curve[i], p, _, q = _pool_step(system, h, a1, a2, p, q, TOTAL * a1, TOTAL * a2, 0.0, 0.0)
        curve[i + 1] = p
    return q


@lean_inner_kernel
def integrate_sensitivities(
    roles: np.ndarray,
    size: int,
    rates: np.ndarray,
    partials: np.ndarray,
    to_pool: float,
    from_pool: float,
    steps: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` (step edge, 1 + constant) with p from steady state and its sensitivities to log k."""
    a, b = rates[0, 0], rates[1, 0]
    p, q = _steady(a, b, to_pool, from_pool)
    out[0, 0] = p
    # The last row of `out` is scratch: the sensitivities of q.
    pool = out[-1]
    for j in range(size):
        fp, fq = _forcing(roles[j], partials[j, 0], p, q, to_pool, from_pool)
        loss = a + b + to_pool + a * to_pool / from_pool + TINY
        out[0, j + 1] = (fp - a * fq / from_pool) / loss
        pool[j] = (to_pool * out[0, j + 1] + fq) / from_pool
    for step in range(len(steps)):
        h, i = steps[step], 2 * step + 1
        a1, a2 = rates[0, i], rates[0, i + 1]
        if to_pool == 0.0:
            inverse = _resolvent(h, a1 + rates[1, i], a2 + rates[1, i + 1])
            p1, p = _apply(inverse, _advance(p, h, TOTAL * a1, TOTAL * a2))
            for j in range(size):
                f1 = partials[j, i] * (-p1 if roles[j] == OFF else TOTAL - p1)
                f2 = partials[j, i + 1] * (-p if roles[j] == OFF else TOTAL - p)
                out[step + 1, j + 1] = _apply(inverse, _advance(out[step, j + 1], h, f1, f2))[1]
        else:
            system = _pool_system(h, a1, a2, rates[1, i], rates[1, i + 1], to_pool, from_pool)
            p1, p, q1, q = _pool_step(system, h, a1, a2, p, q, TOTAL * a1, TOTAL * a2, 0.0, 0.0)
            for j in range(size):
                f1, g1 = _forcing(roles[j], partials[j, i], p1, q1, to_pool, from_pool)
                f2, g2 = _forcing(roles[j], partials[j, i + 1], p, q, to_pool, from_pool)
                _, out[step + 1, j + 1], _, pool[j] = _pool_step(
                    system, h, a1, a2, out[step, j + 1], pool[j], f1, f2, g1, g2
                )
        out[step + 1, 0] = p


@kernel
def simulate_fits(
    roles: np.ndarray,
    inputs: np.ndarray,
    fits: np.ndarray,
    parents: np.ndarray,
    steps: np.ndarray,
    state: np.ndarray,
    rows: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the curve of each fit to its row of `out`, in order, and its last p and q to `state`.

    `state` holds the starts, with p < 0 for steady state. `out` may be `parents`, which couples
    the fits.
    """
    nodes = parents.shape[1]
    rates, partials = np.empty((2, nodes)), np.empty((MAX_CONSTANTS, nodes))
    for n in range(len(fits)):
        fit, curve = fits[n], out[rows[n]]
        first, second = parents[fit.input1], parents[fit.input2]
        to_pool, from_pool = fill_rates(
            roles[fit.motif], inputs[fit.motif], fit.k, first, second, rates, partials
        )
        state[n, 1] = integrate(rates, to_pool, from_pool, steps, state[n, 0], state[n, 1], curve)
        state[n, 0] = curve[-1]
        for i in range(nodes):
            curve[i] = max(curve[i], TINY)


_Pair = tuple[float, float]
_Matrix = tuple[float, float, float, float]


@lean_inner_kernel
def _steady(a: float, b: float, to_pool: float, from_pool: float) -> _Pair:
    p = max(TOTAL * a / (a * (1.0 + to_pool / from_pool) + b + to_pool + TINY), TINY)
    return p, p * to_pool / from_pool


@lean_inner_kernel
def _forcing(role: int, partial: float, p: float, q: float, to_pool: float, back: float) -> _Pair:
    """Derivatives of dp/dt and dq/dt in the logarithm of one constant."""
    if role == TO_POOL:
        return -to_pool * p, to_pool * p
    if role == FROM_POOL:
        return 0.0, -back * q
    return partial * (-p if role == OFF else TOTAL - p - q), 0.0


@lean_inner_kernel
def _advance(start: float, h: float, f1: float, f2: float) -> _Pair:
    return start + h * (_A11 * f1 + _A12 * f2), start + h * (_A21 * f1 + _A22 * f2)


@lean_inner_kernel
def _apply(m: _Matrix, x: _Pair) -> _Pair:
    return m[0] * x[0] + m[1] * x[1], m[2] * x[0] + m[3] * x[1]


@lean_inner_kernel
def _invert(m11: float, m12: float, m21: float, m22: float) -> _Matrix:
    scale = 1.0 / (m11 * m22 - m12 * m21)
    return m22 * scale, -m12 * scale, -m21 * scale, m11 * scale


@lean_inner_kernel
def _resolvent(h: float, loss1: float, loss2: float) -> _Matrix:
    """Inverse of I + h A diag(loss)."""
    x, y = h * loss1, h * loss2
    return _invert(1.0 + _A11 * x, _A12 * y, _A21 * x, 1.0 + _A22 * y)


@lean_inner_kernel
def _pool_system(
    h: float, a1: float, a2: float, b1: float, b2: float, to_pool: float, from_pool: float
) -> tuple[_Matrix, _Matrix, _Matrix]:
    """Eliminate q's stages: return q's resolvent, their derivatives in p's stages, and p's resolvent."""
    decay = _resolvent(h, from_pool, from_pool)
    c11, c21 = _apply(decay, _advance(0.0, h, to_pool, 0.0))
    c12, c22 = _apply(decay, _advance(0.0, h, 0.0, to_pool))
    m11, m21 = _advance(0.0, h, a1 + b1 + to_pool + a1 * c11, a2 * c21)
    m12, m22 = _advance(0.0, h, a1 * c12, a2 + b2 + to_pool + a2 * c22)
    return decay, (c11, c12, c21, c22), _invert(1.0 + m11, m12, m21, 1.0 + m22)


@lean_inner_kernel
def _pool_step(
    system: tuple[_Matrix, _Matrix, _Matrix],
    h: float,
    a1: float,
    a2: float,
    p: float,
    q: float,
    f1: float,
    f2: float,
    g1: float,
    g2: float,
) -> _Matrix:
    """Both stages of p and of q, when f is added to dp/dt and g to dq/dt."""
    decay, coupling, inverse = system
    free1, free2 = _apply(decay, _advance(q, h, g1, g2))
    p1, p2 = _apply(inverse, _advance(p, h, f1 - a1 * free1, f2 - a2 * free2))
    fed1, fed2 = _apply(coupling, (p1, p2))
    return p1, p2, free1 + fed1, free2 + fed2
