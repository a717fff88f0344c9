"""The curves to estimate, the choices that hold for them, and what keeps some from being fitted."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from sbmlkit.analyses.splindid.method.samples import Floats, Initial, Integers, Noise, Samples

Knots = Literal["average", "best"] | int

MOST_TIMES = 2000
FEWEST_KNOTS, MOST_KNOTS = 4, 64


@dataclass(frozen=True)
class DeconvolutionSettings:
    """The choices that hold for every gene. `sbmlkit.deconvolve` describes them."""

    initial: Initial | Literal["auto"] = "auto"
    noise: Noise = "mixed"
    knots: Knots = "average"
    paper: bool = False
    bands: bool = True
    period: float | None = None

    def simplest_start(self, from_zero: bool) -> Initial:
        """Return the start with the fewest parameters among those that a gene may get."""
        if self.initial != "auto":
            return self.initial
        return "zero" if from_zero else "free" if self.paper else "rest"


@dataclass(frozen=True)
class CurveBatch:
    """Curves to estimate: row i of `samples` at `half_life[i]`, labelled `curve[i]`."""

    curve: Integers
    samples: Samples
    half_life: Floats  # NaN to fit it, as the paper does
    spread: Floats  # SD of its logarithm

    @classmethod
    def of(cls, curves: pd.DataFrame, samples: Samples) -> CurveBatch:
        """Return the batch that `plan_curves` planned for the genes of `samples`."""
        row, half_life, spread = (curves[column].to_numpy() for column in ("row", "half_life", "spread"))
        return cls(curves.index.to_numpy(), samples[row], half_life, spread)

    @property
    def decay(self) -> Floats:
        """kM of each curve."""
        return np.log(2) / self.half_life

    def __getitem__(self, rows: Integers) -> CurveBatch:
        return CurveBatch(self.curve[rows], self.samples[rows], self.half_life[rows], self.spread[rows])


def fewest_points(size: int, initial: Initial, paper: bool, fit_decay: bool) -> tuple[int, int]:
    """Return the fewest distinct times, and the fewest measurements, that allow a spline of this size."""
    parameters = size + (initial == "free") + fit_decay - (paper and initial == "zero")
    return parameters + (initial == "zero"), parameters + 2


def obstacles(batch: CurveBatch, settings: DeconvolutionSettings) -> dict[int, str]:
    """Return the reason for each curve that cannot be fitted."""
    reasons = {}
    knots = settings.knots if isinstance(settings.knots, int) else FEWEST_KNOTS
    for from_zero, group in by_start(batch, settings):
        data, initial = group.samples, settings.simplest_start(from_zero)
        columns = group.curve, data.length, data.size, data.scale, np.isnan(group.half_life)
        for curve, length, size, scale, fit_decay in zip(*(part.tolist() for part in columns), strict=True):
            times, values = fewest_points(knots, initial, settings.paper, fit_decay)
            if length < times or size < values:
                reasons[curve] = (
                    f"too few points: {size:.0f} values at {length} times, "
                    f"where {values} values at {times} times are needed"
                )
            elif length > MOST_TIMES:
                reasons[curve] = f"{length} times, where the limit is {MOST_TIMES}"
            elif scale <= 0:
                reasons[curve] = "no signal: the mean is zero or negative at every time"
    return reasons


def by_start(batch: CurveBatch, settings: DeconvolutionSettings) -> Iterable[tuple[bool, CurveBatch]]:
    """Yield the curves that do not start with no mRNA, then those that do."""
    at_zero = batch.samples.starts_at_zero & (settings.initial == "auto") | (settings.initial == "zero")
    for from_zero in (False, True):
        if len(rows := np.flatnonzero(at_zero == from_zero)):
            yield from_zero, batch[rows]
