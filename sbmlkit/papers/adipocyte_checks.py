"""What Lövfors et al. 2023 require of a fitted vector besides a low cost, as constraints."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import cast

import numpy as np
import pandas as pd

from sbmlkit import Traced

REFERENCE = "vitro_iso_0_normal"  # isoprenaline without insulin

_SIGNALS = ("BETA2", "BETA2a", "ALPHA", "ALPHAa", "AC", "ACa", "PDE3B", "PDE3Ba", "cAMP", "HSL", "HSLp")
_LIPOLYSIS = (*_SIGNALS, "Gly", "FA")
_RELEASE = (
    "BETA3",
    "BETA3a",
    "BETA3de",
    "Ca",
    "ATP",
    "cAMP",
    "Rel",
    "PM",
    "Endo",
    "pipCa",
    "pipATP",
    "pipcAMP",
)
_VISIBLE = ("Gly", "FA", "HSLp", "PKB_S308P + PKB_S308P_T473P", "PKB_T473P + PKB_S308P_T473P")
_PEAKS = {"adi_EPI_ATP": (1.1, 1.7), "adi_CL_Ca": (1.6, 2.0)}  # minutes

_PEAK_MINUTES = np.concatenate([np.arange(0, 3, 0.05), np.arange(3, 12.1, 0.5)])
# A span over these few times is never more than the true one, so the check is never more lenient.
_SPAN_MINUTES = (0, 50, 52, 55, 60, 80, 200, 230, 260, 268, 375)
_END_OF_REST = (-10.001, -0.001)  # before the events that begin the experiment
_TINY = 1e-30


class Checks:
    """`readings` says what to predict, in minutes after the rest. Calling it judges those predictions."""

    def __init__(self) -> None:
        self._rows: list[tuple[str, str, float]] = []
        self._checks: dict[str, tuple[slice, int, Callable[[Traced], Traced]]] = {}
        for experiment, (early, late) in _PEAKS.items():
            name = f"release peaks at {early} to {late} min in {experiment}"
            self._add(
                name, ["capacitance_rate"], experiment, _PEAK_MINUTES, partial(_peak_within, early, late)
            )
        for experiment in ("vivo_epi", "vivo_epi_clamp", "vivo_epi_phe_clamp", "vivo_iso_clamp"):
            states = [state for state in _LIPOLYSIS if "iso" not in experiment or "ALPHA" not in state]
            self._add(f"states span more than 0.1 in {experiment}", states, experiment, _SPAN_MINUTES, _spans)
        self._add("the rest in vivo has settled", _LIPOLYSIS, "vivo_epi", _END_OF_REST, partial(_still, 1e-6))
        self._add("the rest in vitro has settled", _SIGNALS, REFERENCE, _END_OF_REST, partial(_still, 1e-6))
        # A slope of 1e-8 for 10 min. What is settling is slowest at the end.
        self._add(
            "the rest before release has settled", _RELEASE, "adi_CL_Ca", _END_OF_REST, partial(_still, 1e-7)
        )
        self._add("lipolysis in vitro reaches 0.001", _VISIBLE, REFERENCE, [70], _reach)

    @property
    def readings(self) -> pd.DataFrame:
        return pd.DataFrame(self._rows, columns=["formula", "experiment", "minute"])

    def __call__(self, predicted: Traced) -> dict[str, Traced]:
        return {
            name: judge(predicted[rows].reshape(formulas, -1))
            for name, (rows, formulas, judge) in self._checks.items()
        }

    def _add(
        self,
        name: str,
        formulas: Sequence[str],
        experiment: str,
        minutes: Sequence[float] | np.ndarray,
        judge: Callable[[Traced], Traced],
    ) -> None:
        first = len(self._rows)
        self._rows += product(formulas, [experiment], minutes)
        self._checks[name] = slice(first, len(self._rows)), len(formulas), judge


def _peak_within(early: float, late: float, curves: Traced) -> Traced:
    """The peak is that of the parabola through the highest point and its neighbours."""
    highest = int(curves.value.argmax())
    if highest in (0, len(_PEAK_MINUTES) - 1):
        peak = _PEAK_MINUTES[highest] + 0 * curves[0, highest]
    else:
        minutes = _PEAK_MINUTES[highest - 1 : highest + 2]
        before, after = np.diff(curves[0, highest - 1 : highest + 2]) / np.diff(minutes)
        peak = minutes[:2].mean() + (minutes[2] - minutes[0]) / 2 * before / (before - after)
    return cast(Traced, np.stack([peak - early, late - peak]))


def _spans(curves: Traced) -> Traced:
    return np.log((curves.max(axis=1) - curves.min(axis=1) + _TINY) / 0.1)


def _still(most: float, curves: Traced) -> Traced:
    # The movement falls exponentially with the rates. Far below the limit it is integration noise.
    return np.log10(most / np.maximum(abs(np.diff(curves)), most / 10))


def _reach(values: Traced) -> Traced:
    return cast(Traced, np.log(np.maximum(values, _TINY) / 1e-3))
