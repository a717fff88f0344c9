"""Prior distributions, as PEtab v1 and v2 name them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sbmlkit.errors import InputError, did_you_mean

# name: SciPy's distribution and its arguments, from PEtab's parameters
_FAMILIES: dict[str, Callable[..., tuple[str, tuple[float, ...]]]] = {
    "uniform": lambda low, high: ("uniform", (low, high - low)),
    "normal": lambda mean, sd: ("norm", (mean, sd)),
    "laplace": lambda centre, scale: ("laplace", (centre, scale)),
    "cauchy": lambda centre, scale: ("cauchy", (centre, scale)),
    "lognormal": lambda mean, sd: ("lognorm", (sd, 0, np.exp(mean))),
    "loglaplace": lambda centre, scale: ("loglaplace", (1 / scale, 0, np.exp(centre))),
    "loguniform": lambda low, high: ("loguniform", (low, high)),
    "chisquare": lambda freedom: ("chi2", (freedom,)),
    "exponential": lambda scale: ("expon", (0, scale)),
    "gamma": lambda shape, scale: ("gamma", (shape, 0, scale)),
    "rayleigh": lambda scale: ("rayleigh", (0, scale)),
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

        name, arguments = _FAMILIES[self.family](*self.arguments)
        return getattr(scipy.stats, name)(*arguments)


def make_prior(name: str, arguments: tuple[float, ...]) -> Prior:
    simple = name.lower().replace("-", "")
    family = simple.removeprefix("parameterscale")
    if family not in _FAMILIES:
        raise InputError(f"there is no prior {name!r}.{did_you_mean(family, _FAMILIES)}")
    prior = Prior(family, arguments, on_scale=family != simple)
    try:
        valid = np.isfinite(prior.distribution().median())
    except (TypeError, ZeroDivisionError):
        valid = False
    if not valid:
        raise InputError(f"a {name} prior cannot have the parameters {';'.join(map(str, arguments))!r}.")
    return prior
