"""Score predicted effects against perturbation data, beside baselines that need no model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

ALWAYS_DOWN, REVERSE_OWN = "always_down", "reverse_own"
BASELINES = (ALWAYS_DOWN, REVERSE_OWN)
NO_EFFECT, COPY = "no_effect", "copy_of_"
RESAMPLES = 1000
# The sign of a smaller log2 ratio is the integrator's, not the model's.
NEGLIGIBLE = 1e-6


def directions(mean: np.ndarray, sem: np.ndarray) -> np.ndarray:
    """Return -1 or +1 where a measured ratio lies more than its error from 1, and otherwise 0."""
    return np.asarray((mean - sem > 1).astype(int) - (mean + sem < 1))


def with_baselines(effects: pd.DataFrame) -> pd.DataFrame:
    """Add the predictions that every site falls, and that each undoes its `own_fold` change."""
    return effects.assign(**{ALWAYS_DOWN: -1.0, REVERSE_OWN: -np.log2(effects["own_fold"])})


def is_right(effects: pd.DataFrame, predictor: str) -> pd.Series:
    """Return whether each prediction has the measured direction. A missing or negligible one is wrong."""
    return effects[predictor] * effects["direction"] > NEGLIGIBLE


def score(effects: pd.DataFrame, predictors: Sequence[str], rng: np.random.Generator) -> pd.DataFrame:
    """Return a row for each condition and predictor, with 95% bootstrap intervals over genes.

    `effects` has `gene, condition, ratio, direction` and a column of log2 ratios for each predictor. Accuracy
    counts the rows that have a direction. The correlation takes all rows, and no prediction as no effect.
    """
    rows = []
    for condition, group in effects.groupby("condition", sort=False):
        clear = (group["direction"] != 0).to_numpy()
        if not clear.any():
            continue
        y = group["ratio"].rank().to_numpy() - (len(group) + 1) / 2
        terms = [clear, is_right(group, REVERSE_OWN), np.ones(len(y)), y, y * y]
        for predictor in predictors:
            x = group[predictor].fillna(0.0).rank().to_numpy() - (len(group) + 1) / 2
            terms += [is_right(group, predictor), x, x * x, x * y]
        scored, baseline, count, y, yy, *others = _resampled_totals(group["gene"], terms, rng)
        usable, yy = scored > 0, yy - y * y / count
        for predictor, (right, x, xx, xy) in zip(
            predictors, np.split(np.array(others), len(predictors)), strict=True
        ):
            xx, xy = xx - x * x / count, xy - x * y / count
            varies = (xx > 1e-9) & (yy > 1e-9)
            rows.append(
                {
                    "condition": condition,
                    "predictor": predictor,
                    "scored": int(clear.sum()),
                    "coverage": (group[predictor][clear].abs() > NEGLIGIBLE).mean(),
                    **_interval("accuracy", right[usable] / scored[usable]),
                    **_interval("gain", (right - baseline)[usable] / scored[usable]),
                    **_interval("spearman", xy[varies] / np.sqrt((xx * yy)[varies])),
                }
            )
    return pd.DataFrame(rows)


def rms_errors(effects: pd.DataFrame, predictors: Sequence[str]) -> pd.DataFrame:
    """Return `condition, predictor, rms_error` in log2. No prediction counts as no effect."""
    errors = effects[list(predictors)].fillna(0.0).sub(np.log2(effects["ratio"]), axis=0)
    means = (errors**2).groupby(effects["condition"]).mean()
    return (means**0.5).reset_index().melt("condition", var_name="predictor", value_name="rms_error")


def accuracy_by_layer(effects: pd.DataFrame, predictors: Sequence[str]) -> pd.DataFrame:
    """Return the accuracy on the sites up to each `layer`."""
    clear = effects[(effects["direction"] != 0) & effects["layer"].notna()]
    right = clear[["condition", "layer"]].assign(
        scored=1, **{name: is_right(clear, name) for name in predictors}
    )
    sums = right.astype({"layer": int}).groupby(["condition", "layer"]).sum().groupby("condition").cumsum()
    return sums.assign(**{name: sums[name] / sums["scored"] for name in predictors}).reset_index()


def _resampled_totals(genes: pd.Series, terms: Sequence[ArrayLike], rng: np.random.Generator) -> np.ndarray:
    """The sum of each term (rows) in the data and then in each resample (columns).

    Sites of one gene share their errors, so genes are what is resampled.
    """
    gene, names = pd.factorize(genes)
    by_gene, count = np.array([np.bincount(gene, term) for term in terms]), len(names)
    resamples = (np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(RESAMPLES))
    return np.column_stack([by_gene.sum(axis=1), *(by_gene @ counts for counts in resamples)])


def _interval(name: str, samples: np.ndarray) -> dict[str, float]:
    """NaN stands for a correlation with a constant, which is undefined."""
    values = [samples[0], *np.quantile(samples, [0.025, 0.975])] if len(samples) else [np.nan] * 3
    return dict(zip((name, f"{name}_lower", f"{name}_upper"), values, strict=True))
