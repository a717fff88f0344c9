"""Leaving out each time in turn, and predicting it: with drift, without, and by straight lines."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from sbmlkit.analyses.adapt.method.outcomes import Estimator, accepted, by_condition, of_condition
from sbmlkit.analyses.adapt.method.quantities import output_id
from sbmlkit.analyses.adapt.method.study import ConditionStudy
from sbmlkit.analyses.adapt.method.whole_course.members import PosteriorMembers
from sbmlkit.analyses.adapt.plan import Plan
from sbmlkit.errors import require
from sbmlkit.runs.runner import Arrays, Runner

MOST_FOLDS = 10  # with more times, several that lie far apart are left out together
MEMBERS, CONSTANT_MEMBERS = 64, 8
PREDICTIONS = ("median", "line", "constant")
_BAND = 1.96


def folds_of(studies: list[ConditionStudy]) -> dict[str, np.ndarray]:
    """The times to leave out together. A time is scored where its output has one before it and one after."""
    times = np.unique(
        np.concatenate([output.series.times[1:-1] for study in studies for output in study.outputs])
    )
    require(len(times) > 0, "Validation needs an output that is measured at three times or more.")
    return {str(fold): times[fold::MOST_FOLDS] for fold in range(min(len(times), MOST_FOLDS))}


def validate(plan: Plan, points: pd.DataFrame, runner: Runner) -> pd.DataFrame:
    """A row for each left-out point. `points` have the standard errors of the full fit."""
    folds, rows = folds_of(list(plan.studies)), []
    errors = points[points["mean"].notna()].set_index(["condition", "id", "time"])[["error", "log_factor"]]
    for times, arrays in zip(
        folds.values(), runner.map(partial(_fold, plan), folds, label="ADAPT validation"), strict=True
    ):
        for which, study in enumerate(plan.studies):
            found = of_condition(arrays, which)
            for k, output in enumerate(study.outputs):
                series, rest, name = (
                    output.series,
                    output.without(times).series,
                    output_id(output, study.problem),
                )
                for time in np.intersect1d(series.times[1:-1], times):
                    median, sd, constant = (
                        found[key][times.searchsorted(time), k] for key in ("median", "sd", "constant")
                    )
                    scaled = np.array(
                        [
                            series.mean[series.times == time][0],
                            median,
                            np.interp(time, rest.times, rest.mean),
                            constant,
                        ]
                    )
                    error, factor = errors.loc[study.experiment, name, time]
                    covered = abs(median - scaled[0]) <= _BAND * np.hypot(sd, error)
                    linear = np.exp(factor * scaled) if factor else scaled
                    rows.append(
                        (study.experiment, name, time, *linear, *(scaled[1:] - scaled[0]) / error, covered)
                    )
    columns = [
        "condition",
        "id",
        "time",
        "measured",
        *PREDICTIONS,
        *(f"{p}_error" for p in PREDICTIONS),
        "covered",
    ]
    return pd.DataFrame(rows, columns=columns).sort_values(columns[:3], ignore_index=True)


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


def _fold(plan: Plan, times: np.ndarray) -> Arrays:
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
