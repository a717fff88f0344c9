"""A cost that a user computes from the predictions: a sum of squared residuals, with constraints."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sbmlkit.errors import InputError, RunError, require
from sbmlkit.estimation.constrained.point import Point
from sbmlkit.estimation.objective import Objective
from sbmlkit.estimation.traced import Traced, traced


@dataclass(frozen=True)
class Residuals:
    """What a user's function makes of the predictions.

    Attributes
    ----------
    residuals
        The cost is the sum of their squares, so each should be a misfit divided by its standard error.
    constraints
        By name, values that must not be negative. Scale each so that 1 is a large change: searches stay
        0.001 inside.
    outputs
        By name, single values to report and to put bounds on.
    """

    residuals: Any
    constraints: Mapping[str, Any] = field(default_factory=dict)
    outputs: Mapping[str, Any] = field(default_factory=dict)

    @property
    def cost(self) -> float:
        return float(np.sum(traced(self.residuals, 0).value ** 2))

    @property
    def slack(self) -> dict[str, float]:
        """The least value of each constraint."""
        return {
            name: float(traced(values, 0).value.min(initial=np.inf))
            for name, values in self.constraints.items()
        }

    @property
    def broken(self) -> list[str]:
        return [name for name, slack in self.slack.items() if not slack >= 0]


Function = Callable[[Traced], Any]  # returns Residuals, or the residuals alone


@dataclass(frozen=True)
class CustomCost:
    """A user's function at points on the parameters' scales."""

    objective: Objective
    function: Function

    def __call__(self, x: np.ndarray, *, derivatives: bool = True) -> Residuals:
        """All values of the result are `Traced` and finite. Raises a `RunError` if they are not."""
        made = self._computed(x, derivatives)
        return replace(made, outputs={name: _output(made, name) for name in made.outputs})

    def point(self, x: np.ndarray, *, derivatives: bool, output: str | None = None, sign: int = 1) -> Point:
        """For a search. The other outputs are not looked at, so they cannot narrow this one's interval."""
        made = self._computed(x, derivatives)
        nothing = made.residuals[:0]
        slack: Any = np.concatenate([nothing, *made.constraints.values()])
        quantity = nothing.sum() if output is None else sign * _output(made, output)
        return Point(x, made.cost, made.residuals, slack, quantity)

    def _computed(self, x: np.ndarray, derivatives: bool) -> Residuals:
        prediction = self.objective.predict(x, derivatives=derivatives)
        with np.errstate(all="ignore"):
            made = self.function(Traced(prediction.simulation, prediction.simulation_sensitivities))
        made = made if isinstance(made, Residuals) else Residuals(made)
        return Residuals(
            _checked("A residual", made.residuals),
            {name: _checked(f"The constraint {name!r}", value) for name, value in made.constraints.items()},
            made.outputs,
        )


def _output(made: Residuals, name: str) -> Traced:
    values = _checked(f"The output {name!r}", made.outputs[name])
    require(len(values) == 1, f"The output {name!r} has {len(values)} values. Give each its own name.")
    return values[0]


def _checked(what: str, values: Any) -> Traced:
    parts = values if isinstance(values, list | tuple) else [values]
    if not any(isinstance(part, Traced) for part in parts):
        raise InputError(
            f"{what} has no slopes, as it is a {type(values).__name__}. "
            "Compute it from the predictions themselves, not from their `.value`."
        )
    flat: Any = np.concatenate(
        [part.reshape(-1) if isinstance(part, Traced) else np.ravel(part) for part in parts]
    )
    for position in np.flatnonzero(~np.isfinite(flat.value + flat.slopes.sum(axis=1))):
        where = f" at position {position}" if len(flat) > 1 else ""
        raise RunError(f"{what}{where} is {flat.value[position]:g}, or has slopes that are not finite.")
    return flat
