"""Checks of the options of `deconvolve`, made before any table is read."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import get_args

import numpy as np

from sbmlkit.analyses.splindid.method.average import SIZES, Knots
from sbmlkit.analyses.splindid.method.fit import Initial, Noise
from sbmlkit.analyses.splindid.transcripts import HalfLives
from sbmlkit.errors import Faults, InputError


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
    if knots not in ("average", "best") and not (isinstance(knots, Integral) and 4 <= knots <= SIZES[-1]):
        faults.append(
            f"knots must be 'average', 'best' or a whole number from 4 to {SIZES[-1]}; got {knots!r}."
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
