"""Does a model fit? By the size of its residuals, by their order in time, and beside a constant."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc, ndtr

from sbmlkit.estimation.fitting.freedom import leverages
from sbmlkit.estimation.fitting.parameter_roles import noise_parameters
from sbmlkit.estimation.likelihood import Score
from sbmlkit.estimation.objective import Objective
from sbmlkit.problem.problem import Problem

_LEVEL, _TREND_LEVEL = 0.05, 0.01
_LEAST_NEIGHBOURS = 6  # pairs of residuals; fewer cannot reach the level
_SLIGHT, _ROUNDING = 0.1, 1e-4  # residuals this far below the noise, or the signal, may have any trend


def goodness_of_fit(objective: Objective, x: np.ndarray, score: Score) -> dict[str, Any]:
    """The keys of a summary. `fits_data` is None where no test can be made."""
    likelihood = objective.likelihood
    shares = leverages(objective, x)
    used = round(shares.sum())
    # A censored value that the model meets has no residual.
    freedom = int(np.sum(~likelihood.censored | (score.residuals != 0))) - used
    obstacles = {
        "the noise levels were estimated from the same residuals": bool(
            noise_parameters(objective.problem, likelihood.rows)
        ),
        "the noise is not normal": likelihood.laplace.any(),
        "the parameters can fit every measurement": freedom < 1,
    }
    obstacle = next((text for text, holds in obstacles.items() if holds), "")
    p_value = None if obstacle else float(chdtrc(freedom, score.chi2))
    constants = _beside_constants(objective.problem, score, used)
    exact = score.chi2 < _SLIGHT**2 * freedom or (constants["explained"] or 0) > 1 - _ROUNDING**2
    trend_p_value = _trend(score) if freedom > 0 and not exact else None
    trend = trend_p_value is not None and trend_p_value < _TREND_LEVEL
    lack_p_value = _lack_of_fit(score, shares) if obstacle and not exact else None
    lack = lack_p_value is not None and lack_p_value < _TREND_LEVEL
    rejected = trend or lack or (p_value is not None and p_value < _LEVEL)
    tested = exact or any(value is not None for value in (p_value, trend_p_value, lack_p_value))
    return {
        "fits_data": not rejected if tested else None,
        "degrees_of_freedom": freedom,
        "p_value": p_value,
        "no_test_because": obstacle,
        "lack_of_fit": lack,
        "lack_of_fit_p_value": lack_p_value,
        "trend": trend,
        "trend_p_value": trend_p_value,
        **constants,
    }


def observable_table(problem: Problem, score: Score) -> pd.DataFrame:
    """For each observable's uncensored values: chi-square, and that of the best constant."""
    likelihood = score.likelihood
    own = ~likelihood.censored
    codes, names = likelihood.measurements["observable"].iloc[likelihood.rows[own]].factorize()
    measured, weights = likelihood.measured[own], (score.sigma[own].min(initial=1) / score.sigma[own]) ** 2
    means = np.bincount(codes, weights * measured) / np.bincount(codes, weights)
    return pd.DataFrame(
        {
            "id": list(names),
            "name": [problem.observables[name].name or name for name in names],
            "measurements": np.bincount(codes),
            "chi2": np.bincount(codes, score.residuals[own] ** 2),
            "chi2_of_constant": np.bincount(codes, ((measured - means[codes]) / score.sigma[own]) ** 2),
        }
    )


def _lack_of_fit(score: Score, shares: np.ndarray) -> float | None:
    """The F test of each observable's misses against the scatter of its replicates, with Bonferroni's factor.

    An estimated noise level absorbs a misfit, but the replicates do not.
    """
    likelihood = score.likelihood
    table = likelihood.measurements.iloc[likelihood.rows].assign(residual=score.residuals, share=shares)
    table = table[~likelihood.censored]
    cells = table.groupby(["observable", "experiment", "time", "overrides"], sort=False)["residual"]
    means, counts = cells.transform("mean"), cells.transform("size")
    parts = {
        "missed": means**2,
        "scatter": (table["residual"] - means) ** 2,
        "missed_freedom": 1 / counts - table["share"],
        "scatter_freedom": 1 - 1 / counts,
    }
    sums = pd.DataFrame(parts).groupby(table["observable"].to_numpy()).sum()
    own = sums[(sums["scatter"] > _ROUNDING**4 * sums["missed"]) & (sums["missed_freedom"] > 0.5)]
    if not len(own):
        return None
    ratios = own["missed"] / own["missed_freedom"] / (own["scatter"] / own["scatter_freedom"])
    return min(len(own) * float(fdtrc(own["missed_freedom"], own["scatter_freedom"], ratios).min()), 1.0)


def _trend(score: Score) -> float | None:
    """The chance that neighbours in a time course agree in sign as much as these, if signs are random.

    A fit makes neighbours disagree a little, so the test errs on the side of the model.
    """
    table = score.likelihood.measurements.iloc[score.likelihood.rows]
    series = table.groupby(["observable", "experiment"], sort=False).ngroup().to_numpy()
    order = np.lexsort([table["time"].to_numpy(), series])
    residuals = score.residuals[order]
    products = (residuals[1:] * residuals[:-1])[np.diff(series[order]) == 0]
    if np.count_nonzero(products) < _LEAST_NEIGHBOURS:
        return None
    return float(ndtr(-products.sum() / np.linalg.norm(products)))


def _beside_constants(problem: Problem, score: Score, used: int) -> dict[str, Any]:
    """By the F test, as if the constants were a special case of the model."""
    table = observable_table(problem, score)
    chi2, flat, count = table[["chi2", "chi2_of_constant", "measurements"]].sum()
    if count - max(used, len(table)) < 1 or not flat > 0:
        return {"explained": None, "no_better_than_constant": False}
    more, left = max(used - len(table), 1), count - used
    ratio = max(flat - chi2, 0) / more / max(chi2 / left, 1e-300)
    return {
        "explained": float(1 - chi2 / flat),
        "no_better_than_constant": bool(fdtrc(more, left, ratio) > _LEVEL and chi2 > flat / 2),
    }
