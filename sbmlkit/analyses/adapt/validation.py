"""Leaving out each time in turn, and predicting it: with drift, without, and by straight lines."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from sbmlkit.analyses.adapt.method.outcomes import Estimator, accepted, by_condition, of_condition
from sbmlkit.analyses.adapt.method.quantities import output_id
from sbmlkit.analyses.adapt.method.study import ConditionStudy
from sbmlkit.analyses.adapt.method.whole_course.members import PosteriorMembers
from sbmlkit.analyses.adapt.plan import AdaptPlan
from sbmlkit.errors import require
from sbmlkit.runs.runner import Arrays, Runner

MOST_FOLDS = 10  # with more times, several that lie far apart are left out together
MEMBERS, CONSTANT_MEMBERS = 64, 8
PREDICTIONS = ("median", "line", "constant")
_POINT = ["condition", "id", "time"]
_BAND = 1.96


def folds_of(studies: Sequence[ConditionStudy]) -> dict[str, np.ndarray]:
    """The times to leave out together. A time is scored where its output has one before it and one after."""
    times = np.unique(
        np.concatenate([output.series.times[1:-1] for study in studies for output in study.outputs])
    )
    require(len(times) > 0, "Validation needs an output that is measured at three times or more.")
    return {str(fold): times[fold::MOST_FOLDS] for fold in range(min(len(times), MOST_FOLDS))}


def validate(plan: AdaptPlan, points: pd.DataFrame, runner: Runner) -> pd.DataFrame:
    """A row for each left-out point. `points` have the standard errors of the full fit."""
    folds, parts = folds_of(plan.studies), list[pd.DataFrame]()
    fitted = runner.map(partial(_fold, plan), folds, label="ADAPT validation")
    for times, arrays in zip(folds.values(), fitted, strict=True):
        for which, study in enumerate(plan.studies):
            parts += _left_out(study, times, of_condition(arrays, which))
    errors = points[points["mean"].notna()][[*_POINT, "error", "log_factor"]]
    table = pd.concat(parts).merge(errors, on=_POINT).sort_values(_POINT, ignore_index=True)
    measured, error, factor = table["measured"], table["error"], table["log_factor"]
    scores = {f"{name}_error": (table[name] - measured) / error for name in PREDICTIONS}
    covered = (table["median"] - measured).abs() <= _BAND * np.hypot(table["sd"], error)
    linear = {n: table[n].mask(factor > 0, np.exp(factor * table[n])) for n in ("measured", *PREDICTIONS)}
    return table[_POINT].assign(**linear, **scores, covered=covered)


def _left_out(study: ConditionStudy, times: np.ndarray, found: Arrays) -> Iterator[pd.DataFrame]:
    """For each output, its points at these times with their predictions, on its own scale."""
    for k, output in enumerate(study.outputs):
        series, rest = output.series, output.without(times).series
        if len(own := np.intersect1d(series.times[1:-1], times)):
            yield pd.DataFrame(
                {"condition": study.experiment, "id": output_id(output, study.problem), "time": own}
                | {"measured": series.mean[series.times.searchsorted(own)]}
                | {"line": np.interp(own, rest.times, rest.mean)}
                | {key: values[times.searchsorted(own), k] for key, values in found.items()}
            )


def validation_summary(table: pd.DataFrame) -> dict[str, float]:
    """Root mean squares, in standard errors, over the points that could be predicted."""
    scored = table.dropna()
    names = dict(zip(PREDICTIONS, ("error", "straight_lines", "no_drift"), strict=True))
    errors = {name: float(np.sqrt((scored[f"{column}_error"] ** 2).mean())) for column, name in names.items()}
    return errors | {
        "covered": float(scored["covered"].mean()),
        "points": len(scored),
        "unscored": len(table) - len(scored),
    }


def _fold(plan: AdaptPlan, times: np.ndarray) -> Arrays:
    reduced = replace(plan, studies=[_without(study, times) for study in plan.studies])
    drifting = _outputs(reduced.members(), MEMBERS, times)
    constant = _outputs(reduced.without_genes(drifts=False), CONSTANT_MEMBERS, times)
    pairs = zip(drifting, constant, strict=True)
    return by_condition(
        [
            {"median": np.median(a, axis=0), "sd": a.std(axis=0), "constant": np.median(b, axis=0)}
            for a, b in pairs
        ]
    )


def _without(study: ConditionStudy, times: np.ndarray) -> ConditionStudy:
    """The course keeps its two ends and its knots, and each output something."""
    inner = np.intersect1d(times, study.sampling_times[1:-1])
    pairs = ((output.without(inner), output) for output in study.outputs)
    outputs = [less if len(less.rows) else whole for less, whole in pairs]
    return replace(study, outputs=outputs, left_out=inner.tolist())


def _outputs(estimator: Estimator, count: int, times: np.ndarray) -> list[np.ndarray]:
    """By condition: the accepted members' outputs (member, time, output), or NaN if there are none."""
    if isinstance(estimator, PosteriorMembers):
        estimator = replace(estimator, scouts=estimator.scout())
    arrays, found = estimator.fit(range(count)), []
    for which, study in enumerate(estimator.studies):
        members = accepted(of_condition(arrays, which))
        outputs = np.full((max(len(members["table"]), 1), len(times), len(study.outputs)), np.nan)
        for k in np.flatnonzero(np.isin(times, study.grid)) if len(members["table"]) else ():
            values = members["initial"].copy()
            values[:, study.changing] = members["changing"][:, study.grid.searchsorted(times[k])]
            outputs[:, k] = study.observe(values, members["table"], times[k])
        found.append(outputs)
    return found
