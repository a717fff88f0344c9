"""Does a model fit? By the size of its residuals, by their order in time, and beside a constant."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc, ndtr

from sbmlkit.estimation.fitting.freedom import Influence
from sbmlkit.estimation.fitting.parameter_roles import noise_parameters
from sbmlkit.estimation.likelihood import Score
from sbmlkit.estimation.objective import Objective
from sbmlkit.problem.problem import Problem

LEVEL, _STRICT_LEVEL = 0.05, 0.01  # of chi-square, and of the tests of trend and lack of fit
_LEAST_PAIRS = 6  # of neighbouring residuals; fewer cannot reach the level
_CONVINCING_PAIRS = 15  # fewer miss even a gross trend, so finding none says nothing
_SLIGHT, _ROUNDING = 0.1, 1e-4  # residuals this far below the noise, or the signal, may have any trend


def goodness_of_fit(objective: Objective, x: np.ndarray, score: Score) -> dict[str, Any]:
    """The keys of a summary. `fits_data` is None where no test could have shown a misfit."""
    likelihood = objective.likelihood
    influence = Influence(objective, x)
    used = round(influence.leverages.sum())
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
    products = _neighbour_products(score, influence)
    pairs = len(products) if freedom > 0 and not exact else 0
    trend_p_value = float(ndtr(-products.sum() / np.linalg.norm(products))) if pairs >= _LEAST_PAIRS else None
    trend = trend_p_value is not None and trend_p_value < _STRICT_LEVEL
    lack_p_value = _lack_of_fit(score, influence.leverages) if obstacle and not exact else None
    lack = lack_p_value is not None and lack_p_value < _STRICT_LEVEL
    rejected = trend or lack or (p_value is not None and p_value < LEVEL)
    tested = (
        exact or rejected or p_value is not None or lack_p_value is not None or pairs >= _CONVINCING_PAIRS
    )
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


def _neighbour_products(score: Score, influence: Influence) -> np.ndarray:
    """Of neighbouring residuals in each time course. Without a trend, their mean is zero.

    A fit makes neighbours disagree, which would hide a trend. So what it takes away is added again. A pair
    that then has none, as when the fit leaves it no freedom, tells nothing and is left out.
    """
    table = score.likelihood.measurements.iloc[score.likelihood.rows]
    series = table.groupby(["observable", "experiment"], sort=False).ngroup().to_numpy()
    order = np.lexsort([table["time"].to_numpy(), series])
    joined = np.diff(series[order]) == 0
    before, after, residuals = order[:-1][joined], order[1:][joined], score.residuals
    left = np.maximum(2 - influence.leverages[before] - influence.leverages[after], _ROUNDING)
    variances = (residuals[before] ** 2 + residuals[after] ** 2) / left
    products = residuals[before] * residuals[after] + influence.between(before, after) * variances
    return products[np.abs(products) > _ROUNDING**2 * np.mean(residuals**2)]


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
        "no_better_than_constant": bool(fdtrc(more, left, ratio) > LEVEL and chi2 > flat / 2),
    }
