"""Checks of the options of `deconvolve`, made before any table is read."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import get_args

import numpy as np

from sbmlkit.analyses.splindid.method.batch import FEWEST_KNOTS, MOST_KNOTS, Knots
from sbmlkit.analyses.splindid.method.samples import Initial, Noise
from sbmlkit.analyses.splindid.transcripts import HalfLives
from sbmlkit.errors import Faults, InputError, require

_MOST_CYCLES_IN_A_STEP = 0.5
_LONGEST_PERIOD = 4.0  # times the length of the series


def check_options(
    cv: float,
    default: float | None,
    assume: Sequence[float] | None,
    knots: Knots,
    initial: str,
    noise: str,
    times: Sequence[float] | None,
) -> None:
    faults = Faults()
    if not 0 <= cv <= 10:
        faults.append(f"half_life_cv must be from 0 to 10, such as 0.3 for 30%; got {cv}.")
    for value in [*([] if default is None else [default]), *([] if assume is None else assume)]:
        if not 0 < value < np.inf:
            faults.append(f"A half-life must be a positive number; got {value}.")
    if assume is not None and not len(assume):
        faults.append("assume needs at least one half-life.")
    if knots not in ("average", "best") and not (
        isinstance(knots, Integral) and FEWEST_KNOTS <= knots <= MOST_KNOTS
    ):
        faults.append(
            f"knots must be 'average', 'best' or a whole number from {FEWEST_KNOTS} to {MOST_KNOTS}; "
            f"got {knots!r}."
        )
    for name, choice, choices in (
        ("initial", initial, ("auto", *get_args(Initial))),
        ("noise", noise, get_args(Noise)),
    ):
        if choice not in choices:
            faults.append(f"{name} must be one of {', '.join(choices)}; got {choice!r}.")
    if times is not None and not np.isfinite(times).all():
        faults.append("times must be finite numbers.")
    faults.raise_any()


def check_effects(
    half_life: HalfLives | None, cv: float, default: float | None, assume: Sequence[float] | None, bands: bool
) -> None:
    """Refuse options that would be ignored."""
    if assume is not None and (isinstance(half_life, Real) or default is not None):
        raise InputError("assume has no effect when every gene has a half-life. Leave out one of them.")
    if cv and (not bands or (half_life is None and default is None)):
        raise InputError("half_life_cv has no effect without a half-life, without bands, or with paper.")


def check_period(period: float, span: float, step: float, time_unit: str) -> None:
    """Refuse a period that the samples cannot show. Most often it is in another unit."""
    unit = f" {time_unit}".rstrip()
    require(
        step / _MOST_CYCLES_IN_A_STEP <= period <= _LONGEST_PERIOD * span,
        f"A period of {period:g} cannot show in samples that are {step:.3g}{unit} apart "
        f"and span {span:g}. Give it in the time unit of the data.",
    )
