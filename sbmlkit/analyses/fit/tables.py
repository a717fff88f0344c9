"""The tables of `fit`, on linear scale."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sbmlkit.estimation.fitting.descent import Descent
from sbmlkit.estimation.fitting.uncertainty import Uncertainty
from sbmlkit.estimation.space import Space
from sbmlkit.reporting.best_fit import BestFit, parameter_labels

DETERMINED, POORLY, COMBINED = "determined", "poorly determined", "only in a combination"
NO_EFFECT, FIXED, UNKNOWN = "no effect", "fixed", "not computed"


def starts_table(descents: Sequence[Descent]) -> pd.DataFrame:
    rows = [(k, d.origin, d.value, d.status, d.evaluations, d.message) for k, d in enumerate(descents)]
    table = pd.DataFrame(rows, columns=["start", "origin", "cost", "status", "evaluations", "message"])
    return table.sort_values("cost", kind="stable", ignore_index=True)


def optima_table(descents: Sequence[Descent], space: Space) -> pd.DataFrame:
    ended = [index for index, descent in enumerate(descents) if np.isfinite(descent.value)]
    values = space.to_linear(np.array([descents[index].x for index in ended]))
    return pd.DataFrame(
        {"start": np.repeat(ended, len(space)), "id": space.ids * len(ended), "value": values.ravel()}
    )


def estimate_tables(best: BestFit, uncertainty: Uncertainty | None) -> dict[str, pd.DataFrame]:
    """`estimates` and `combinations`. What is not determined has infinite ends, as in `bounds`."""
    space, x = best.objective.space, best.x
    values = np.array([best.problem.parameters[name].nominal for name in space.ids])
    table = parameter_labels(best.problem, space.ids).assign(value=values)
    columns = ["combination", "value", "standard_error", "exact"]
    if uncertainty is None:
        unknown = table.assign(standard_error=np.nan, lower=np.nan, upper=np.nan, status=UNKNOWN)
        return {"estimates": unknown, "combinations": pd.DataFrame(columns=columns)}
    combinations, errors = uncertainty.combinations, uncertainty.standard_errors
    combined = uncertainty.inseparable.copy()
    for combination in combinations:
        combined[combination.columns] |= combination.exact
    closed = uncertainty.determined | uncertainty.fixed
    reach = np.where(closed, errors, 0) * uncertainty.quantile
    lower, upper = (space.to_linear(np.clip(x + sign * reach, space.lower, space.upper)) for sign in (-1, 1))
    kinds = uncertainty.fixed, uncertainty.determined, uncertainty.without_effect, combined
    table = table.assign(
        standard_error=errors * space.derivatives(values),
        lower=np.where(closed, lower, -np.inf),
        upper=np.where(closed, upper, np.inf),
        status=np.select(kinds, [FIXED, DETERMINED, NO_EFFECT, COMBINED], POORLY),
    )
    rows = [(c.formula(space.ids), c.value, c.standard_error, c.exact) for c in combinations]
    return {"estimates": table, "combinations": pd.DataFrame(rows, columns=columns)}
