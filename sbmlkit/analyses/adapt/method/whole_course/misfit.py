"""Does the model fit? If it does, a member's residuals are what the stated noise would give."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc, ndtr

from sbmlkit.analyses.adapt.method.quantities import output_id
from sbmlkit.analyses.adapt.method.whole_course.posterior import Posterior
from sbmlkit.runs.runner import Arrays

FITS = 0.01  # the least probability of so large a misfit
_BROKEN = 3.0  # times its softness: a limit that is passed by more does not hold


def fitted_points(posterior: Posterior, members: Sequence[Arrays]) -> pd.DataFrame:
    """The points and limits, with the typical member's `error` and `residual`. `members` are by condition."""
    points = posterior.points
    ids = [
        [output_id(output, posterior.problem) for output in group.study.outputs] for group in posterior.groups
    ]
    rows = zip(points.group, points.formula, points.is_limit, points.names, strict=True)
    return pd.DataFrame(
        {
            "condition": [posterior.groups[group].study.experiment for group in points.group],
            "id": [name if is_limit else ids[group][formula] for group, formula, is_limit, name in rows],
            "time": points.time,
            "mean": np.where(points.exact, points.typical, np.nan),
            "error": np.median(np.hstack([own["errors"] for own in members]), axis=0),
            "residual": np.median(np.hstack([own["residuals"] for own in members]), axis=0),
            "replicates": np.where(posterior.noise.estimated & points.exact, points.replicates, 1),
            "scatter": points.rows.groupby("point")["upper"].std().to_numpy(),
            "at_start": points.time
            == np.array([group.study.grid[0] for group in posterior.groups])[points.group],
            "log_factor": points.log_factor,
            "is_limit": points.is_limit,
            "counts": points.drawn & ~points.is_limit,
            "noise_from_misfit": posterior.noise.estimated & (points.replicates == 1) & points.exact,
        }
    )


def judge_fit(points: pd.DataFrame, members: Sequence[Arrays]) -> tuple[pd.DataFrame, float]:
    """Each output's chi-square, and the probability of a misfit as large as the worst of four.

    Those are all points together, the worst output, residuals that stay on one side over time, and the
    misfit beside the scatter of replicates. An estimated noise level absorbs only the first two.
    """
    residuals, counted = np.hstack([own["residuals"] for own in members]), points[points["counts"]]
    places = {
        key: counted.index[own]
        for key, own in counted.groupby(["condition", "id"], sort=False).indices.items()
    }
    chi2 = np.array([(residuals[:, own] ** 2).sum(axis=1) for own in places.values()])
    counts = np.array([len(own) for own in places.values()])
    table = pd.DataFrame(list(places), columns=["condition", "id"]).assign(
        points=counts, chi2=np.median(chi2, axis=1), probability=chdtrc(counts[:, None], chi2).mean(axis=1)
    )
    runs = np.hstack([residuals[:, own[1:]] * residuals[:, own[:-1]] for own in places.values()])
    one_sided = ndtr(-runs.sum(axis=1) / np.sqrt(max(runs.shape[1], 1))).mean()
    together = chdtrc(counts.sum(), chi2.sum(axis=0)).mean()
    return table, float(
        min(together, len(table) * table["probability"].min(), one_sided, _lack_of_fit(counted))
    )


def _lack_of_fit(points: pd.DataFrame) -> float:
    """The F test of each output's means against its replicates, where the noise is estimated."""
    found = []
    for _, own in points[points["replicates"] > 1].groupby("id"):
        freedom = own["replicates"] - 1
        pure = np.average(own["scatter"] ** 2 / own["replicates"] / own["error"] ** 2, weights=freedom)
        found.append(fdtrc(len(own), freedom.sum(), (own["residual"] ** 2).mean() / pure))
    return len(found) * min(found) if found else 1.0


def misses_at_start(points: pd.DataFrame) -> bool:
    """Is the worst point one at the start, which no drift can mend?"""
    counted = points[points["counts"]]
    return bool(counted["at_start"][counted["residual"].abs().idxmax()])


def broken_limits(points: pd.DataFrame) -> list[str]:
    return list(points["id"][points["is_limit"] & (points["residual"] > _BROKEN)].unique())
