"""The curves to estimate, the choices that hold for them, and what keeps some from being fitted."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from sbmlkit.analyses.splindid.method.average import Knots, needed
from sbmlkit.analyses.splindid.method.fit import Form, Initial, Noise
from sbmlkit.analyses.splindid.method.samples import Floats, Integers, Samples

MOST_TIMES = 2000


@dataclass(frozen=True)
class Settings:
    """The choices that hold for every gene. `sbmlkit.deconvolve` describes them."""

    initial: Initial | Literal["auto"] = "auto"
    noise: Noise = "mixed"
    knots: Knots = "average"
    published: bool = False
    bands: bool = True

    def forms(self, starts_at_zero: bool, fit_decay: bool) -> list[Form]:
        """Return the forms to weigh for a gene, the simplest first."""
        initials: list[Initial]
        if self.initial != "auto":
            initials = [self.initial]
        elif starts_at_zero:
            initials = ["zero"]
        else:
            initials = ["free"] if self.published else ["rest", "free"]
        return [Form(initial, self.noise, self.published, fit_decay) for initial in initials]


@dataclass(frozen=True)
class Batch:
    """Curves to estimate: row i of `samples` at `half_life[i]`, labelled `curve[i]`."""

    curve: Integers
    samples: Samples
    half_life: Floats  # NaN to fit it, as the paper does
    spread: Floats  # SD of its logarithm

    @classmethod
    def of(cls, curves: pd.DataFrame, samples: Samples) -> Batch:
        """Return the batch that `plan_curves` planned for the genes of `samples`."""
        row, half_life, spread = (curves[column].to_numpy() for column in ("row", "half_life", "spread"))
        return cls(curves.index.to_numpy(), samples[row], half_life, spread)

    def __getitem__(self, rows: Integers) -> Batch:
        return Batch(self.curve[rows], self.samples[rows], self.half_life[rows], self.spread[rows])


def obstacles(batch: Batch, settings: Settings) -> dict[int, str]:
    """Return the reason for each curve that cannot be fitted."""
    reasons = {}
    for forms, group in by_forms(batch, settings):
        times, values = needed(forms[0], settings.knots)
        data = group.samples
        for curve, length, size, scale in zip(group.curve, data.length, data.size, data.scale, strict=True):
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


def by_forms(batch: Batch, settings: Settings) -> Iterable[tuple[list[Form], Batch]]:
    """Yield the parts of `batch` whose curves share their forms, with those forms."""
    at_zero = (batch.samples.mean[:, 0] == 0) & (batch.samples.scatter[:, 0] == 0)
    unknown = np.isnan(batch.half_life)
    for starts_at_zero in (False, True):
        for fit_decay in (False, True):
            rows = np.flatnonzero((at_zero == starts_at_zero) & (unknown == fit_decay))
            if len(rows):
                yield settings.forms(starts_at_zero, fit_decay), batch[rows]
