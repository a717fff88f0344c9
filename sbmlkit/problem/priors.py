"""Prior distributions, as PEtab v1 and v2 name them."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np

from sbmlkit.errors import InputError, did_you_mean
from sbmlkit.problem.expression import ONE, Expr, apply, number


def _log(x: Expr) -> Expr:
    return apply("log", x)


# By name: SciPy's distribution with its arguments, and the negative log density of x apart from a constant.
_FAMILIES: dict[str, Callable[..., tuple[str, tuple[float, ...], Expr]]] = {
    "uniform": lambda x, low, high: ("uniform", (low, high - low), 0 * x),
    "normal": lambda x, mean, sd: ("norm", (mean, sd), ((x - mean) / sd) ** 2 / 2),
    "laplace": lambda x, centre, scale: ("laplace", (centre, scale), apply("abs", x - centre) / scale),
    "cauchy": lambda x, centre, scale: ("cauchy", (centre, scale), _log(1 + ((x - centre) / scale) ** 2)),
    "lognormal": lambda x, mean, sd: (
        "lognorm",
        (sd, 0, np.exp(mean)),
        _log(x) + ((_log(x) - mean) / sd) ** 2 / 2,
    ),
    "loglaplace": lambda x, centre, scale: (
        "loglaplace",
        (1 / scale, 0, np.exp(centre)),
        _log(x) + apply("abs", _log(x) - centre) / scale,
    ),
    "loguniform": lambda x, low, high: ("loguniform", (low, high), _log(x)),
    "chisquare": lambda x, freedom: ("chi2", (freedom,), x / 2 - (freedom / 2 - 1) * _log(x)),
    "exponential": lambda x, scale: ("expon", (0, scale), x / scale),
    "gamma": lambda x, shape, scale: ("gamma", (shape, 0, scale), x / scale - (shape - 1) * _log(x)),
    "rayleigh": lambda x, scale: ("rayleigh", (0, scale), (x / scale) ** 2 / 2 - _log(x)),
}


@dataclass(frozen=True)
class Prior:
    """A distribution of a parameter's value or, if `on_scale`, of its value on the parameter's scale."""

    family: str
    arguments: tuple[float, ...]
    on_scale: bool = False

    def distribution(self) -> Any:
        """The frozen SciPy distribution, not yet cut at the parameter's bounds."""
        import scipy.stats

        name, arguments, _ = _FAMILIES[self.family](ONE, *self.arguments)
        return getattr(scipy.stats, name)(*arguments)

    def negative_log_density(self, x: Expr, lower: float, upper: float) -> Expr:
        """Of the distribution cut at these bounds, for x within its support."""
        distribution = self.distribution()
        middle = distribution.median()
        mass = distribution.cdf(upper) - distribution.cdf(lower)
        shape, at_middle = (_FAMILIES[self.family](at, *self.arguments)[2] for at in (x, number(middle)))
        return shape + (float(np.log(mass or 1) - distribution.logpdf(middle)) - at_middle)


def make_prior(name: str, arguments: tuple[float, ...]) -> Prior:
    simple = name.lower().replace("-", "")
    family = simple.removeprefix("parameterscale")
    if family not in _FAMILIES:
        raise InputError(f"there is no prior {name!r}.{did_you_mean(family, _FAMILIES)}")
    if not _can_take(family, arguments):
        raise InputError(f"a {name} prior cannot have the parameters {';'.join(map(str, arguments))!r}.")
    return Prior(family, arguments, on_scale=family != simple)


def _can_take(family: str, arguments: tuple[float, ...]) -> bool:
    """Without SciPy's distributions, which take longer to import than a problem takes to read."""
    if len(arguments) != len(signature(_FAMILIES[family]).parameters) - 1 or not np.isfinite(arguments).all():
        return False
    if family.endswith("uniform"):
        return (0 if family == "loguniform" else -np.inf) < arguments[0] < arguments[1]
    return arguments[-1] > 0 and (family != "gamma" or arguments[0] > 0)
