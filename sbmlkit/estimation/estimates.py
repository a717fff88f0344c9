"""Estimates as the user gets them: a problem's nominal values, and its parameter table."""

import numpy as np
import pandas as pd

from sbmlkit.estimation.space import Space
from sbmlkit.problem.problem import Problem
from sbmlkit.runs.result import Result

LIMITS = "lower_limit", "upper_limit"  # the columns of a censored value in a table of simulations


class Estimates(Result):
    """A result whose table `parameters` is PEtab's, with the best fit as its nominal values."""

    @property
    def parameters(self) -> pd.Series:
        """The values of all parameters at the best fit, by id, on linear scale."""
        return self.tables["parameters"].set_index("parameterId")["nominalValue"]


def linear_values(space: Space, x: np.ndarray) -> dict[str, float]:
    """By id. A value at its bound is exactly that, where rounding would put it just inside or outside."""
    least, most = np.array([(parameter.lower, parameter.upper) for parameter in space.parameters]).T
    values = np.where(x <= space.to_scale(least), least, np.clip(space.to_linear(x), least, most))
    return dict(zip(space.ids, np.where(x >= space.to_scale(most), most, values), strict=True))


def limit_columns(problem: Problem) -> dict[str, np.ndarray]:
    """To add to a table of simulations, if any measurement is censored."""
    limits = problem.measurements.reindex(columns=["lower", "upper"]).to_numpy(dtype=float).T
    return {} if np.isnan(limits).all() else dict(zip(LIMITS, limits, strict=True))


def parameter_table(problem: Problem) -> pd.DataFrame:
    """The problem's own table, with numbers in place of their text."""
    table, parameters = problem.tables["parameters"].astype(str), problem.parameters.values()
    numbers = {
        "lowerBound": [parameter.lower for parameter in parameters],
        "upperBound": [parameter.upper for parameter in parameters],
        "nominalValue": problem.nominal,
        "estimate": [int(p.estimate) if problem.version == 1 else p.estimate for p in parameters],
    }
    return table.assign(**{column: values for column, values in numbers.items() if column in table})
