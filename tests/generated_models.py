"""Seeded small models with switches, events and pulses, whose answers are known in closed form.

Each is written in a random unit (over 30 decades) and a random unit of time, beside an unrelated state of any
size, and with either `time` or a clock state. The tests and the benchmarks both use this.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from sbmlkit.engines.choice import stepper_for
from sbmlkit.engines.protocol import Accuracy, Probes
from sbmlkit.problem.expression import symbols
from sbmlkit.problem.sbml import read_model


@dataclass(frozen=True)
class Kind:
    """`equations` are for x in units of U, and for the time t in units of T. `exact` knows of neither."""

    equations: str
    parameters: dict[str, float]
    exact: Callable[..., float]
    until: float = 10.0


def infusion(random):
    width = 10 ** random.uniform(-5, 0.3)

    def exact(t, a, k, R):
        return R / k * -math.expm1(-k * np.clip(t - a, 0, width)) * math.exp(-k * max(t - a - width, 0))

    test = random.choice(
        [
            f"t > a && t < a + {width}",
            f"abs(t - a - {width / 2}) <= {width / 2}",
            f"(t - a - {width / 2})^2 < {width**2 / 4}",
        ]
    )
    return Kind(
        f"x' = (piecewise(R * U, {test}, 0) - k * x) / T; x = 0", _draw(random, a=2, k=0.4, R=3), exact
    )


def daily_infusion(random):
    def exact(t, period, lasts, R):
        return R * (t // period * lasts + min(t % period, lasts))

    equations = "x' = piecewise(R * U, t - period * floor(t / period) < lasts, 0) / T; x = 0"
    return Kind(equations, _draw(random, period=1, lasts=10 ** random.uniform(-4, -1), R=2), exact)


def repeated_doses(random):
    def exact(t, first, period, D, k):
        return sum(D * math.exp(-k * (t - dose)) for dose in np.arange(first, t, period))

    trigger = f"t {random.choice(['>', '>='])} first + n * period"
    equations = f"x' = -k * x / T; x = 0; n = 0; at {trigger}: x = x + D * U, n = n + 1"
    return Kind(equations, _draw(random, first=0.5, period=0.8, D=2, k=1), exact)


def refill(random):
    is_delayed = random.random() < 0.5

    def exact(t, k, low, D, lag):
        level, now = 8.0, 0.0
        while now + (wait := math.log(level / low) / k + lag * is_delayed) < t:
            level, now = low + D, now + wait
        return level * math.exp(-k * (t - now))

    equations = f"x' = -k * x / T; x = 8 * U; at {'lag * T after' * is_delayed} x < low * U: x = x + D * U"
    return Kind(equations, _draw(random, k=0.8, low=2, D=6, lag=0.3), exact)


def elimination_until_empty(random):
    """The pool empties, stays empty while the inflow is slower, and fills again. x is what has left."""

    def exact(t, k, v, A0):
        empty, refills = (k - math.sqrt(k * k - 2 * v * A0)) / v, k / v
        return k * t if t < empty else A0 + v * min(t, refills) ** 2 / 2 + k * max(t - refills, 0)

    guard = random.choice(["piecewise(k, A > 0, 0)", "piecewise(0, A <= 0, k)", "piecewise(k, A >= 0, 0)"])
    equations = f"A' = (v * t - {guard}) * U / T; x' = {guard} * U / T; x = 0; A = A0 * U"
    return Kind(equations, _draw(random, k=3, v=0.4, A0=1), exact)


def pursuit(random):
    """x is driven towards another state, and then slides along with it."""

    def exact(t, k, v, gap):
        return min(k * t, gap + v * t)

    equations = "y' = v * U / T; y = gap * U; x' = piecewise(k, x < y, -k) * U / T; x = 0"
    return Kind(equations, _draw(random, k=2, v=0.4, gap=3), exact)


def smooth_pulse(random):
    w = 10 ** random.uniform(-4, -1)
    rate, area = [
        (f"exp(-((t - a) / {w})^2)", lambda s: math.sqrt(math.pi) / 2 * math.erf(s)),
        (f"1 / (1 + ((t - a) / {w})^2)", math.atan),
        (f"(1 - tanh((t - a) / {w})^2)", math.tanh),
        (
            f"(1 / (1 + exp(-(t - a) / {w})) - 1 / (1 + exp(3 - (t - a) / {w})))",
            lambda s: 3.0 if s > 50 else np.logaddexp(0, s) - np.logaddexp(0, s - 3),
        ),
    ][random.integers(4)]
    return Kind(
        f"x' = R * U * {rate} / {w} / T; x = 0",
        _draw(random, a=3, R=2),
        lambda t, a, R: R * (area((t - a) / w) - area(-a / w)),
    )


def daily_smooth_pulse(random):
    sharpness = 10 ** random.uniform(2, 5)

    def exact(t, R):
        near = round(t - 0.5) + 0.5  # the nearest peak, around which the pulse is integrated by Gauss's rule
        reach = np.clip(t - near, *np.array([-1, 1]) * min(1.5 / math.sqrt(sharpness), 0.5))
        nodes, weights = np.polynomial.legendre.leggauss(60)
        part = weights @ np.exp(sharpness * (np.cos(np.pi * reach * (nodes + 1)) - 1)) * reach / 2
        return R * (near * special.i0e(sharpness) + part)

    equations = f"x' = R * U * exp({sharpness} * (cos(2 * pi * (t - 0.5)) - 1)) / T; x = 0"
    return Kind(equations, _draw(random, R=2), exact)


def steep_logistic(random):
    steep = 10 ** random.uniform(1, 4)
    rate = random.choice(
        [f"1 / (1 + exp(-{steep} * (t - a)))", f"exp({steep} * (t - a)) / (1 + exp({steep} * (t - a)))"]
    )
    return Kind(
        f"x' = R * U * {rate} / T; x = 0",
        _draw(random, a=3, R=2),
        lambda t, a, R: R * (np.logaddexp(0, steep * (t - a)) - np.logaddexp(0, -steep * a)) / steep,
    )


def regrowth(random):
    """A population falls by up to 30 decades and grows back, alone or through a second stage."""
    rate = random.uniform(2, 14)
    staged = f"x' = ({rate} * y - x * D) / T; y' = ({rate} * x - y * D) / T; y = U"
    equations = random.choice([f"x' = ({rate} - D) * x / T", staged])
    return Kind(
        f"{equations}; x = U; D := piecewise({2 * rate} * k, t < 5, 0)",
        {"k": random.uniform(0.98, 1.0)},
        lambda t, k: math.exp(rate * (t - 2 * k * min(t, 5))),
    )


def growth_after_a_lag(random):
    """x gathers a term that saturates long before the product of a growing population has risen far."""
    half = 10 ** random.uniform(-9, -1)

    def exact(t, r, lag):
        s = max(t - lag, 0)  # y is exp(r s) - 1
        return (math.log1p(math.expm1(r * s) / half) * half / r - half * s) / (half - 1) + s

    equations = (
        f"n' = piecewise(r, t > lag, 0) * n / T; n = U; y' = piecewise(r, t > lag, 0) * n / T; y = 0; "
        f"x' = U * y / ({half} * U + y) / T; x = 0"
    )
    return Kind(equations, _draw(random, r=1, lag=2), exact)


def washout(random):
    def exact(t, k, n, K):
        return (np.logaddexp(0, n * math.log(10 / K)) - np.logaddexp(0, n * (math.log(10 / K) - k * t))) / (
            n * k
        )

    equations = "S' = -k * S / T; S = 10 * U; x' = U * S^n / ((K * U)^n + S^n) / T; x = 0"
    return Kind(
        equations, _draw(random, k=10 ** random.uniform(0, 2), n=1.6, K=10 ** random.uniform(-8, 0)), exact
    )


def chain(random):
    """Each stage is in a unit of its own."""
    stages = int(random.integers(2, 12))
    units = [*(10 ** random.uniform(-15, 15, stages)).tolist(), "U"]
    names = [*(f"s{k}" for k in range(stages)), "x"]
    equations = [f"s0' = -k * s0 / T; s0 = {units[0]}"] + [
        f"{names[k]}' = k * ({names[k - 1]} * {units[k]} / {units[k - 1]} - {names[k]}) / T; {names[k]} = 0"
        for k in range(1, stages + 1)
    ]
    return Kind(
        "; ".join(equations),
        _draw(random, k=stages / 4),
        lambda t, k: (k * t) ** stages * math.exp(-k * t) / math.factorial(stages),
    )


def bouncing(random):
    def exact(t, g, e):
        flight = math.sqrt(2 * 20 / g)
        speed, t = g * flight, t + flight
        while t > 2 * speed / g:
            speed, t = e * speed, t - 2 * speed / g
        return speed * t - g * t * t / 2

    equations = (
        f"x' = v * U / T; v' = -g / T; x = 20 * U; v = 0; at x {random.choice(['<', '<='])} 0: v = -e * v"
    )
    return Kind(equations, _draw(random, g=10) | {"e": random.uniform(0.85, 0.95)}, exact)


def dilution(random):
    """The compartment grows at once when the concentration reaches a threshold, or at a time."""
    by_event = random.random() < 0.5
    grows = "V = 1; at x > top * U && V == 1: V = f" if by_event else "V := piecewise(f, t > top / k, 1)"
    return Kind(
        f"compartment V; species x in V = 0; -> x; k * U / T; {grows}",
        _draw(random, k=1, top=3, f=4),
        lambda t, k, top, f: k * t / (f if k * t > top else 1),
    )


KINDS = (
    *(infusion, daily_infusion, repeated_doses, refill, elimination_until_empty, pursuit, smooth_pulse),
    *(daily_smooth_pulse, steep_logistic, regrowth, growth_after_a_lag, washout, chain, bouncing, dilution),
)


def _draw(random, **typical):
    return {name: value * random.uniform(0.7, 1.4) for name, value in typical.items()}


def run_case(seed, tolerance=1e-10):
    """The model's text, and the errors of x and of its sensitivities as shares of their largest values.

    Raises RuntimeError if the engine says that it failed.
    """
    random = np.random.default_rng(seed)
    kind = KINDS[seed % len(KINDS)](random)
    unit, period, other = 10 ** random.uniform([-15, -4, -25], [15, 4, 5])
    clock = random.choice(["t := time / T", "t' = 1 / T; t = 0"])
    values = kind.parameters | {"U": unit, "T": period, "z": other}
    text = "; ".join(
        [kind.equations, clock, "z' = -0.1 * z / T", *(f"{n} = {float(v)!r}" for n, v in values.items())]
    )
    times = np.sort([*random.uniform(0, kind.until, 5), kind.until * 0.999])

    def exact(**changed):
        return np.array([kind.exact(t, **kind.parameters | changed) for t in times])

    expected = [
        (exact(**{name: value * (1 + 1e-7)}) - exact(**{name: value * (1 - 1e-7)})) / 2e-7
        for name, value in kind.parameters.items()
    ]
    model = read_model(text)
    stepper = stepper_for(model)
    probes = Probes(np.zeros(len(times), dtype=int), times * period, np.array([model.index["x"]]))
    errors = []
    for explicit, tangents in ((True, None), (False, None), (False, _tangents(model, kind.parameters))):
        batch = stepper.start(model.initial_values[None], tangents)
        read = stepper.advance(batch, 0.0, probes.times[-1], Accuracy(tolerance, explicit=explicit), probes)
        if not batch.alive[0]:
            raise RuntimeError(f"{batch.failures[0]} in {text}")
        errors.append(np.abs(read.values[:, model.index["x"]] / unit - exact()).max())
    size = np.abs(exact()).max()
    error = np.abs(read.tangents[:, 0].T / unit - expected).max() / max(np.abs(expected).max(), size)
    return text, np.max(errors) / size, error


def _tangents(model, parameters):
    """By the logarithm of each parameter. Initial values are proportional to those that they depend on."""
    tangents = np.zeros((1, len(model.variables), len(parameters)))
    for direction, name in enumerate(parameters):
        for row, variable in enumerate(model.variables):
            if variable == name or name in symbols([model.initial[variable]]):
                tangents[0, row, direction] = model.initial_values[row]
    return tangents
