"""A check of noise levels that are only assumed: too low a guess would pass noise off as drift."""

from dataclasses import replace

import numpy as np

from sbmlkit.analyses.adapt.method.outputs import Output
from sbmlkit.analyses.adapt.method.paper.baseline import Baseline
from sbmlkit.analyses.adapt.method.paper.coarse_course import ACCURACY, CoarseCourse, Goal
from sbmlkit.analyses.adapt.method.study import ConditionStudy


def raise_assumed_noise(study: ConditionStudy, baseline: np.ndarray) -> ConditionStudy:
    """The study with each assumed SD at least as large as the data show.

    The data show it in how a fit without drift misses them from one point to the next. Drift moves
    neighbouring points alike, so it adds little to that.
    """
    if not any(output.assumed_noise for output in study.outputs):
        return study
    simulated = _fit_without_drift(study, baseline)
    ends = np.cumsum([len(series.times) for series in study.series])
    jumps = {
        output.series.name: _jumps(output, own)
        for output, own in zip(study.outputs, np.split(simulated, ends[:-1]), strict=True)
        if output.assumed_noise
    }
    # A few points often scatter too little by chance, so the pooled estimate is a floor.
    least = max(1.0, _root_mean_square(np.concatenate(list(jumps.values()))))
    factors = {name: max(least, _root_mean_square(own)) for name, own in jumps.items()}
    outputs = [_widened(output, factors.get(output.series.name, 1.0)) for output in study.outputs]
    return replace(study, outputs=outputs)


def _fit_without_drift(study: ConditionStudy, baseline: np.ndarray) -> np.ndarray:
    """The outputs at the measured points, for the best constant parameters."""
    prior = Baseline(study, ACCURACY)
    # A parameter without a prior is held only enough to keep the fit well posed.
    goal = Goal(
        np.concatenate([series.mean for series in study.series]),
        np.concatenate([output.error for output in study.outputs]),
        np.where(prior.informed, prior.middle, baseline),
        np.where(prior.informed, 1.0, 0.01),
    )
    course = CoarseCourse(study, prior.spread, goal)
    x = course.fit([course.point(baseline)], drifts=False)
    return course.simulate(x, drifts=False, sensitive=False)[0][0]


def _jumps(output: Output, simulated: np.ndarray) -> np.ndarray:
    """Each residual's distance from the line through its neighbours, in SDs of that distance."""
    series = output.series
    residuals, gaps, sd = series.mean - simulated, np.diff(series.times), series.sd
    before = gaps[1:] / (gaps[1:] + gaps[:-1])
    after = 1 - before
    distances = residuals[1:-1] - before * residuals[:-2] - after * residuals[2:]
    jumps = distances / np.sqrt(sd[1:-1] ** 2 + (before * sd[:-2]) ** 2 + (after * sd[2:]) ** 2)
    return jumps[np.isfinite(jumps)]


def _root_mean_square(values: np.ndarray) -> float:
    return float(np.sqrt(values @ values / max(len(values), 1)))


def _widened(output: Output, factor: float) -> Output:
    series = replace(output.series, sd=factor * output.series.sd)
    return replace(output, series=series, error=factor * output.error)
