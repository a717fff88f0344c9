"""The paper's spline, with R = exp(S) - 1, for each gene of a batch: by maximum likelihood."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from sbmlkit.analyses.splindid.method.kinetics import EXTRAS, FLOOR, LOG_DECAY, PROPORTIONAL, START
from sbmlkit.analyses.splindid.method.paper.likelihood import score
from sbmlkit.analyses.splindid.method.samples import (
    GREATEST_SD,
    LEAST_SD,
    Floats,
    Initial,
    Integers,
    Noise,
    Samples,
)
from sbmlkit.estimation.solver import minimize_batch
from sbmlkit.jit import kernel

Objective = Callable[[Floats, Integers], tuple[Floats, Floats, Floats]]

_LOG_RATE_RANGE = (-25.0, 12.0)  # of R / k, relative to the gene's largest mean
_LOG_DECAY_RANGE = 3.5  # a fitted k stays within this many e-folds of its start
_LONGEST_STEP = 3.0  # a longer fall in log R can land where the cost is flat, and never return


@dataclass(frozen=True)
class Form:
    """The choices that fix which parameters a spline fit has."""

    initial: Initial = "free"
    noise: Noise = "mixed"
    fit_decay: bool = False

    def shaping(self, size: int) -> Integers:
        """Positions of the free parameters that move M, for a spline of `size` coefficients."""
        pinned = self.initial == "zero"  # S(0) = 0, so that R(0) = 0
        extras = [START] * (self.initial == "free") + [LOG_DECAY] * self.fit_decay
        return np.array([*range(pinned, size), *(size + EXTRAS + extra for extra in extras)])

    def free(self, size: int) -> Integers:
        """Positions of all free parameters."""
        extras = {"mixed": [FLOOR, PROPORTIONAL], "proportional": [PROPORTIONAL], "constant": [FLOOR]}
        return np.append(self.shaping(size), size + EXTRAS + np.array(extras[self.noise]))


@dataclass(frozen=True)
class Splines:
    """A spline of the same size for each gene of `samples`, in units of the gene's scale."""

    samples: Samples
    form: Form
    knots: Floats
    x: Floats  # whole parameter vectors, as laid out in `kinetics`

    @classmethod
    def guess(cls, samples: Samples, form: Form, knots: Floats, decay: Floats) -> Splines:
        """Start from the rates that would join the means by steps of constant transcription."""
        size = knots.shape[1] - 4
        x = np.zeros((len(samples), size + EXTRAS))
        splines = cls(samples, form, knots, x)
        stepwise = _stepwise_rates(samples.length, samples.time, samples.mean, knots, decay)
        x[:, :size] = np.log(np.exp(stepwise) + splines.offset[:, None])
        if 0 not in form.shaping(size):
            x[:, 0] = np.log(splines.offset)
        if form.initial == "free":
            x[:, START] = np.maximum(samples.mean[:, 0], 0)
        x[:, LOG_DECAY] = np.log(decay)
        x[:, FLOOR] = {"mixed": 0.02**2, "proportional": LEAST_SD**2, "constant": 0.1**2}[form.noise]
        x[:, FLOOR] += samples.resolution**2
        x[:, PROPORTIONAL] = 0.0 if form.noise == "constant" else 0.2**2
        return splines

    @property
    def size(self) -> int:
        """Number of coefficients of each spline."""
        return self.knots.shape[1] - 4

    @property
    def offset(self) -> Floats:
        """What is taken from exp(S) to give R: 1 in the unit of the data."""
        return 1 / self.samples.scale

    def __getitem__(self, rows: Integers) -> Splines:
        return Splines(self.samples[rows], self.form, self.knots[rows], self.x[rows])

    def cost(self) -> Floats:
        """Return -log L of each gene."""
        return self.score(np.empty(0, np.int64))[0]

    def score(self, free: Integers) -> tuple[Floats, Floats, Floats]:
        """Return the cost that `optimized` minimises, with its gradient and Fisher matrix."""
        evaluate, here = self._objective(free)
        return evaluate(here, np.arange(len(here)))

    def optimized(self, free: Integers, tolerance: float = 1e-6) -> Splines:
        """Minimise -log L over `free`."""
        evaluate, here = self._objective(free)
        lower, upper = (bound[free] for bound in _bounds(self.size))
        found = minimize_batch(evaluate, here, lower, upper, tolerance=tolerance, max_step=_LONGEST_STEP).x
        x = self.x.copy()
        x[:, free] = self._origin()[:, free] + found
        return replace(self, x=x)

    def _objective(self, free: Integers) -> tuple[Objective, Floats]:
        """Return the cost as a function of the distance from the origin, and the present one."""
        origin, data, offset = self._origin()[:, free], self.samples, self.offset
        at_rest = self.form.initial == "rest"

        def evaluate(shift: Floats, members: Integers) -> tuple[Floats, Floats, Floats]:
            x = self.x[members]
            x[:, free] = origin[members] + shift
            return score(
                x,
                members,
                free,
                self.knots,
                offset,
                at_rest,
                data.length,
                data.time,
                data.count,
                data.mean,
                data.scatter,
            )

        return evaluate, self.x[:, free] - origin

    def _origin(self) -> Floats:
        """Return parameters that take up each gene's units, so that all genes share bounds."""
        step = self.samples.step
        origin = np.zeros_like(self.x)
        origin[:, LOG_DECAY] = -np.log(step)
        # Zero counts are not exact. Taken as exact, they would drag the curve down to meet them.
        origin[:, FLOOR] = self.samples.resolution**2
        decay = 1 / step if self.form.fit_decay else np.exp(self.x[:, LOG_DECAY])
        usual_rate = np.maximum(decay, 1 / self.samples.span)
        origin[:, : self.size] = np.log(usual_rate + self.offset)[:, None]
        return origin


def _bounds(size: int) -> tuple[Floats, Floats]:
    lower, upper = np.zeros(size + EXTRAS), np.full(size + EXTRAS, np.inf)
    lower[:size], upper[:size] = _LOG_RATE_RANGE
    lower[LOG_DECAY], upper[LOG_DECAY] = -_LOG_DECAY_RANGE, _LOG_DECAY_RANGE
    lower[FLOOR:], upper[FLOOR:] = LEAST_SD**2, GREATEST_SD**2
    return lower, upper


def fit_splines(samples: Samples, form: Form, knots: Floats, decay: Floats) -> Splines:
    """Fit each gene by maximum likelihood. `decay` is k, or where a fitted k starts."""
    guess = Splines.guess(samples, form, knots, decay)
    # Released from the start, the variance would grow to excuse a poor first curve.
    shaped = guess.optimized(form.shaping(guess.size), tolerance=1e-2)
    return shaped.optimized(form.free(guess.size))


@kernel
def _stepwise_rates(length: Integers, time: Floats, mean: Floats, knots: Floats, decay: Floats) -> Floats:
    """Return log R, by differences of the means, where each B-spline has its centre."""
    size = knots.shape[1] - 4
    start = np.empty((len(length), size))
    for i in range(len(length)):
        middle, log_rate = np.empty(length[i] - 1), np.empty(length[i] - 1)
        for j in range(length[i] - 1):
            lost = -np.expm1(-decay[i] * (time[i, j + 1] - time[i, j]))
            target = mean[i, j] + (mean[i, j + 1] - mean[i, j]) / lost
            middle[j] = 0.5 * (time[i, j] + time[i, j + 1])
            log_rate[j] = np.log(decay[i] * max(target, 0.2 * mean[i, j + 1], 1e-3))
        for a in range(size):
            centre = (knots[i, a + 1] + knots[i, a + 2] + knots[i, a + 3]) / 3
            j = min(max(np.searchsorted(middle, centre), 1), len(middle) - 1)
            share = min(max((centre - middle[j - 1]) / (middle[j] - middle[j - 1]), 0.0), 1.0)
            start[i, a] = log_rate[j - 1] + share * (log_rate[j] - log_rate[j - 1])
    return start
