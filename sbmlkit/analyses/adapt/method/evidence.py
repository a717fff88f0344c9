"""Which parameters must drift? The fewest that explain the measured means, by forward selection.

An ensemble cannot answer this: its penalty spreads every change over all parameters that can carry it.
Here the whole course is fitted at once, baseline included, with drift allowed in a few parameters only.
"""

import numpy as np
from scipy.special import chdtri

from sbmlkit.analyses.adapt.method.baseline import Baseline
from sbmlkit.analyses.adapt.method.study import Study
from sbmlkit.analyses.adapt.method.whole_course import ACCURACY, Fit, Goal, WholeCourse
from sbmlkit.runs.runner import Arrays

FALSE_ALARM_RATE = 0.01  # of naming any parameter when none drifts
EQUIVALENT = 6.0  # a chi-square difference that leaves two explanations open (likelihood ratio 20)
_MOST_SELECTED = 12
_REFITTED = 4  # of the candidates that a linear estimate ranks first
_SEARCHED_WELL = 2  # sets up to this size have few rivals, so being needed within the set is enough


def fit_without_drift(study: Study, baselines: np.ndarray) -> tuple[WholeCourse, Fit]:
    """The best fit of constant parameters to the measured means, from these starts."""
    prior = Baseline(study, ACCURACY)
    # A parameter without a prior is held only enough to keep the fit well posed.
    goal = Goal(
        np.concatenate([series.mean for series in study.series]),
        np.concatenate([output.error for output in study.outputs]),
        np.where(prior.informed, prior.middle, baselines[0]),
        np.where(prior.informed, 1.0, 0.01),
    )
    model = WholeCourse(study, prior.spread, goal)
    starts = [model.point(baseline) for baseline in baselines]
    return model, min(model.fit([()] * len(starts), starts), key=lambda fit: fit.cost)


def weigh_evidence(study: Study, baselines: np.ndarray) -> Arrays:
    """Start from some members' baselines. Return, for each drifting parameter:

    gain: the fall in chi-square when it was selected, or if it were added last.
    order: when it was selected.
    needed: does the explanation fail without it?
    substitutes (parameter, parameter): which others explain the data as well in its place?
    """
    model, best = fit_without_drift(study, baselines)
    count, threshold = len(study.drifting), float(chdtri(model.knots, FALSE_ALARM_RATE / len(study.drifting)))
    constant_cost, gain = best.cost, np.zeros(count)
    while others := [k for k in range(count) if k not in best.chosen]:
        gain[others] = best.cost - model.linear_costs(best, [(*best.chosen, k) for k in others])
        leading = sorted(others, key=lambda k: -gain[k])[: _REFITTED if best.chosen else 2 * _REFITTED]
        # The constant fit may have bent the baseline, so the first round also starts afresh.
        starts = [best.x] if best.chosen else [best.x, model.point(baselines[0])]
        fits = model.fit(
            [(*best.chosen, k) for _ in starts for k in leading], [x for x in starts for _ in leading]
        )
        gain[leading] = best.cost - np.reshape([fit.cost for fit in fits], (len(starts), -1)).min(axis=0)
        gain[others] = np.clip(gain[others], 0, max(gain[leading].max(), 0))
        if gain[leading].max() < threshold or len(best.chosen) == _MOST_SELECTED:
            break
        best = min(fits, key=lambda fit: fit.cost)
    substitutes = np.zeros((count, count), dtype=bool)
    needed = np.zeros(count, dtype=bool)
    if len(best.chosen) > _SEARCHED_WELL:
        # Other sets may do as well, so a parameter counts only if all the others together cannot replace it.
        sets = [tuple(other for other in range(count) if other != k) for k in (-1, *best.chosen)]
        everything, *without_each = model.fit(sets, [best.x] * len(sets))
        needed[list(best.chosen)] = [fit.cost - everything.cost >= threshold for fit in without_each]
    for k in best.chosen:
        rest = tuple(other for other in best.chosen if other != k)
        swaps = [(*rest, other) for other in others]
        nearest = np.argsort(model.linear_costs(best, swaps))
        if len(best.chosen) > _SEARCHED_WELL:
            trials = [swaps[position] for position in nearest[:1] if not needed[k]]
        else:
            trials = [rest, *(swaps[position] for position in nearest[: 2 * _REFITTED])]
        for fit in model.fit(trials, [best.x] * len(trials)) if trials else ():
            if fit.chosen == rest:
                needed[k] = fit.cost - best.cost >= threshold
            elif fit.cost - best.cost < EQUIVALENT:
                substitutes[k, fit.chosen[-1]] = True
    return {
        "gain": gain,
        "order": np.array([best.chosen.index(k) if k in best.chosen else count for k in range(count)]),
        "needed": needed,
        "substitutes": substitutes,
        "costs": np.array([constant_cost, best.cost, threshold]),
        "times": model.grid,
        "baseline": model.baseline_of(best.x[None]),
        "values": np.concatenate(model.simulate(best.x[None], np.zeros((1, len(best.x)), dtype=bool))[2]),
    }
