"""A grid of curves with their bands and measured points: what is shown, apart from how it is drawn.

A report draws it as SVG, as Matplotlib takes seconds over the scores of panels that an ensemble has.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sbmlkit.reporting.style import distinct_colours

Labels = Mapping[str, tuple[str, str]]  # the title and the y label of each id's panel
Layers = list[tuple[str, np.ndarray]]  # a colour, with the four rows time, lower, middle and upper


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    log: bool = False


@dataclass(frozen=True)
class Panel:
    title: str
    y_label: str
    x: Scale
    y: Scale
    curves: Layers
    points: Layers


@dataclass(frozen=True)
class Bands:
    """`legend` has the colour of each name. `fold` changes get a line at 1."""

    panels: list[Panel]
    x_label: str
    legend: Mapping[str, str]
    fold: bool


def bands(
    curves: pd.DataFrame,
    labels: Labels,
    time_unit: str,
    *,
    points: pd.DataFrame | None = None,
    by: str = "condition",
    fold: bool = False,
) -> Bands:
    """A panel for each id in `labels`, with a colour for each value of the column `by`."""
    groups = curves[by].unique()
    colours = dict(zip(groups, distinct_colours(len(groups)), strict=True))
    several = len(colours) > 1
    lines = _layers(curves, labels, by, "median", colours, "")
    marks = _layers(points, labels, by, "mean", colours if several else {}, "grey" if several else "black")
    panels = [
        Panel(title, y_label, *_scales(lines[name], marks[name], fold), lines[name], marks[name])
        for name, (title, y_label) in labels.items()
    ]
    return Bands(panels, f"time ({time_unit})" if time_unit else "time", colours if several else {}, fold)


def _layers(
    table: pd.DataFrame | None, labels: Labels, by: str, middle: str, colours: Mapping[str, str], other: str
) -> dict[str, Layers]:
    layers: dict[str, Layers] = {name: [] for name in labels}
    if table is not None:
        values = table[["time", "lower", middle, "upper"]].to_numpy(dtype=float).T
        for (name, group), rows in table.groupby(["id", by], sort=False).indices.items():
            if name in layers:
                layers[name].append((colours.get(group, other), values[:, rows]))
    return layers


def _scales(curves: Layers, points: Layers, fold: bool) -> tuple[Scale, Scale]:
    everything = np.hstack([values for _, values in curves + points])
    times, middles = everything[0], _finite(everything[2], *[1.0] * fold)
    band = _finite(np.hstack([values[1:] for _, values in curves]), *middles)
    # Heavy tails would flatten the median on a linear axis.
    if len(middles) and band.min() > 0 and (fold or band.max() > 20 * middles.max()):
        return _around(times), Scale(max(band.min(), middles.min() / 100) / 1.2, band.max() * 1.2, log=True)
    return _around(times), _around(_finite(everything[1:], *middles))


def _finite(values: np.ndarray, *more: float) -> np.ndarray:
    return np.append(values[np.isfinite(values)], more)


def _around(values: np.ndarray) -> Scale:
    """With a margin. What is constant but for rounding is drawn as constant."""
    low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
    size = max(abs(low), abs(high))
    margin = 0.05 * (high - low if high - low > 1e-4 * size else size or 1.0)
    return Scale(low - margin, high + margin)
