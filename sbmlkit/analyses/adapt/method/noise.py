"""A check of noise levels that are only assumed: too low a guess would pass noise off as drift."""

from dataclasses import replace

import numpy as np

from sbmlkit.analyses.adapt.method.evidence import fit_without_drift
from sbmlkit.analyses.adapt.method.outputs import Output
from sbmlkit.analyses.adapt.method.study import Study


def raise_assumed_noise(study: Study, baseline: np.ndarray) -> tuple[Study, dict[str, float]]:
    """The study with each assumed SD at least as large as the data show, and the factors by output.

    The data show it in how a fit without drift misses them from one point to the next. Drift moves
    neighbouring points alike, so it adds little to that.
    """
    if not any(output.assumed_noise for output in study.outputs):
        return study, {}
    course, fit = fit_without_drift(study, baseline[None])
    simulated = course.simulate(fit.x[None], np.zeros((1, len(fit.x)), dtype=bool))[0][0]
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
    return replace(study, outputs=outputs), factors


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
