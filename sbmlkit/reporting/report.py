"""The one report frame: a self-contained HTML page with the conclusion first."""

from __future__ import annotations

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np
import pandas as pd

from sbmlkit.reporting.bands import Bands
from sbmlkit.reporting.svg import Frame

if TYPE_CHECKING:
    from markupsafe import Markup
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Section:
    """A heading with plain text, then a figure, a table, or both.

    `figure` is drawn only when needed. `name` is what `Result.plot(name)` calls it. A `searchable` table gets
    a filter box. Each row can carry a small chart: `curves` holds, for each row, x values, a line and points
    with their errors, as {"x": [...], "line": [...], "points": [...], "errors": [...]}.
    `bands` is a figure that the page draws itself. `html`, from an analysis' own template with
    users' text escaped, takes the figure's place on the page. A `detail` is folded away, below the rest.
    """

    title: str
    text: str = ""
    figure: Callable[[], Figure] | None = None
    table: pd.DataFrame | None = None
    name: str = ""
    searchable: bool = False
    curves: Sequence[Mapping[str, Sequence[float]]] | None = None
    bands: Callable[[], Bands] | None = None
    html: Callable[[], Markup] | None = None
    detail: bool = False

    @property
    def is_drawn(self) -> bool:
        return bool(self.figure or self.bands)

    def draw(self) -> Figure:
        if self.bands and not self.figure:
            from sbmlkit.reporting.figures import band_figure

            return band_figure(self.bands())
        assert self.figure
        return self.figure()


@dataclass(frozen=True)
class Report:
    """`warnings` stand above everything else. Three answers follow, in a sentence or two each: does the model
    `fit`, what was found (`conclusions`), and what to do next (`advice`). `terms` explains the words used."""

    title: str
    conclusions: Sequence[str]
    sections: Sequence[Section] = ()
    warnings: Sequence[str] = ()
    fit: Sequence[str] = ()
    advice: Sequence[str] = ()
    terms: Mapping[str, str] = field(default_factory=dict)
    reading: Sequence[str] = ()  # how the user's tables were read

    def to_text(self) -> str:
        warnings = (f"Warning: {text}" for text in self.warnings)
        advice = (f"Next: {text}" for text in self.advice)
        return "\n".join([*self.reading, *warnings, *self.fit, *self.conclusions, *advice])

    def to_html(self, provenance: Mapping[str, Any]) -> str:
        return _templates().get_template("report.html").render(report=self, provenance=provenance)

    def to_brief_html(self) -> str:
        """The conclusions and the first section, for a notebook cell."""
        return _templates().get_template("brief.html").render(report=self)


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("sbmlkit.reporting"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "svg": _embedded_svg,
        "frame": Frame,
        "rows": _formatted_rows,
        "rounded": _rounded_curves,
    }
    return templates


def _embedded_svg(draw: Callable[[], Figure]) -> str:
    from sbmlkit.reporting.figures import to_svg

    return "data:image/svg+xml;base64," + base64.b64encode(to_svg(draw())).decode()


def _formatted_rows(table: pd.DataFrame) -> list[tuple[str, ...]]:
    def formatted(column: pd.Series) -> list[str]:
        return [
            "" if is_empty else f"{cell:.4g}" if isinstance(cell, float) else str(cell)
            for cell, is_empty in zip(column.tolist(), column.isna().tolist(), strict=True)
        ]

    return list(zip(*(formatted(column) for _, column in table.items()), strict=True))


def _rounded_curves(curves: Sequence[Mapping[str, Sequence[float]]] | None) -> list[dict[str, Any]] | None:
    """To three digits, and all at once, as there may be a curve for every gene."""
    if not curves:
        return None
    numbers = np.concatenate([values for curve in curves for values in curve.values()], dtype=float)
    with np.errstate(all="ignore"):
        decimals = np.nan_to_num(2 - np.floor(np.log10(abs(numbers))), posinf=0)
        # Only whole powers of ten are exact, and give numbers that print short.
        up, down = 10 ** decimals.clip(0, 300), 10 ** (-decimals).clip(0, 300)
        rounded = np.round(numbers * up / down) * down / up
    each = iter(np.where(np.isfinite(rounded), rounded.astype(object), np.array(None)).tolist())
    return [{key: list(islice(each, len(values))) for key, values in curve.items()} for curve in curves]
