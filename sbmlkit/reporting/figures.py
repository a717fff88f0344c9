"""The frame that every figure is drawn in: one style, and users' names kept as plain text."""

import io
import math
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler
from matplotlib.text import Text
from matplotlib.ticker import LogFormatter, LogLocator, MaxNLocator

from sbmlkit.reporting.bands import Bands
from sbmlkit.reporting.style import COLOURS, even_ticks, log_ticks

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 9,
    "font.size": 8.5,
    "legend.frameon": False,
    "svg.fonttype": "none",  # text stays text, to be edited
    "svg.hashsalt": "sbmlkit",  # the same figure gives the same file
    "text.parse_math": False,
}
_MOST_VECTOR_MARKS = 2000  # a denser cloud of points becomes an image within the SVG
_MARGINS = {"left": 0.75, "right": 0.15, "bottom": 0.55, "top": 0.4}  # inches around each panel


class _EvenTicks(MaxNLocator):
    """Ticks are most of what a small panel costs, and Matplotlib's own go beyond the view."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        return even_ticks(*self.nonsingular(vmin, vmax))


class _LogTicks(LogLocator):
    def tick_values(self, vmin: float, vmax: float) -> Any:
        return log_ticks(*self.nonsingular(vmin, vmax))


class PlainFigure(Figure):
    """A figure in which `$x$` is text wherever it is drawn, and that shows itself in Jupyter."""

    def draw(self, renderer: Any) -> None:
        for axes in self.axes:
            # Titles set after `new_figure` returned have Matplotlib's size, not the style's. Placing
            # them by hand spares Matplotlib a measurement of every tick label.
            size = min(axes.title.get_fontproperties().get_size_in_points(), 9.5)
            axes.set_title(axes.get_title(), y=1.0, fontsize=size, color=axes.title.get_color())
            for axis in (axes.xaxis, axes.yaxis):
                if isinstance(axis.get_major_formatter(), LogFormatter):
                    _label_plainly(axis)
        with matplotlib.rc_context(_STYLE):
            for text in self.findobj(Text):
                text.set_parse_math(False)
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        return to_png(self)


def new_figure(
    panels: int = 1,
    *,
    columns: int = 4,
    size: tuple[float, float] = (2.8, 2.2),
    fit_labels: bool | None = None,
) -> tuple[Figure, list[Axes]]:
    """A figure with a grid of panels, each `size` inches with its labels.

    `fit_labels` makes room for long labels, colour bars and outside legends. It doubles the drawing time,
    so by default only figures of up to four panels get it.
    """
    columns = max(1, min(columns, panels))
    rows = max(1, math.ceil(panels / columns))
    width, height = size[0] * columns, size[1] * rows
    fit_labels = panels <= 4 if fit_labels is None else fit_labels
    with matplotlib.rc_context(_STYLE):
        figure = PlainFigure((width, height), dpi=110, layout="constrained" if fit_labels else None)
        grid = figure.add_gridspec(rows, columns)
        if not fit_labels:
            across, down = _MARGINS["left"] + _MARGINS["right"], _MARGINS["bottom"] + _MARGINS["top"]
            grid.update(
                left=_MARGINS["left"] / width,
                right=1 - _MARGINS["right"] / width,
                bottom=_MARGINS["bottom"] / height,
                top=1 - _MARGINS["top"] / height,
                wspace=across / (size[0] - across),
                hspace=down / (size[1] - down),
            )
        panel_axes = [figure.add_subplot(grid[divmod(panel, columns)]) for panel in range(panels)]
    for axes in panel_axes:
        axes.xaxis.set_major_locator(_EvenTicks())
        axes.yaxis.set_major_locator(_EvenTicks())
    return figure, panel_axes


def draw_band(
    axes: Axes,
    times: np.ndarray,
    lower: np.ndarray,
    middle: np.ndarray,
    upper: np.ndarray,
    *,
    colour: str = COLOURS[0],
    label: str | None = None,
) -> None:
    """A curve with its uncertainty band."""
    axes.fill_between(times, lower, upper, color=colour, alpha=0.22, linewidth=0)
    axes.plot(times, middle, color=colour, linewidth=1.4, label=label)


def band_figure(bands: Bands) -> Figure:
    size = (2.8, 2.4) if len(bands.panels) > 1 else (5.6, 3.4)
    figure, panels = new_figure(len(bands.panels), size=size, fit_labels=bool(bands.legend) or None)
    for axes, panel in zip(panels, bands.panels, strict=True):
        for colour, values in panel.curves:
            draw_band(axes, *values, colour=colour)
        for colour, (time, lower, mean, upper) in panel.points:
            errors = [mean - lower, upper - mean]
            axes.errorbar(time, mean, errors, fmt="o", color=colour, markersize=3, linewidth=0.8)
        if bands.fold:
            axes.axhline(1, color="grey", linewidth=0.6)
        axes.set(title=panel.title, xlabel=bands.x_label, ylabel=panel.y_label)
        if panel.y.log:
            axes.set_yscale("log")
        axes.set_ylim(panel.y.low, panel.y.high)
    if bands.legend:
        # Explicit labels, since Matplotlib would hide a name that begins with an underscore.
        handles = [Line2D([], [], color=colour) for colour in bands.legend.values()]
        columns = 2 * min(len(panels), 4)
        figure.legend(
            handles, list(bands.legend), loc="outside upper center", ncols=columns, fontsize=8, frameon=False
        )
    return figure


def with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def to_png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    with matplotlib.rc_context(_STYLE):
        # Not `savefig`, which draws a figure twice if it has to fit its labels.
        FigureCanvasAgg(figure).print_png(buffer, pil_kwargs={"compress_level": 3})
    return buffer.getvalue()


def to_svg(figure: Figure) -> bytes:
    for axes in figure.axes:
        for cloud in axes.collections:
            marks = max(len(np.asarray(cloud.get_offsets())), len(cloud.get_paths()))
            cloud.set_rasterized(cloud.get_rasterized() or marks > _MOST_VECTOR_MARKS)
        for line in axes.lines:
            line.set_rasterized(
                line.get_marker() != "None" and np.size(line.get_xdata()) > _MOST_VECTOR_MARKS
            )
    buffer = io.BytesIO()
    with matplotlib.rc_context(_STYLE):
        FigureCanvasSVG(figure).print_svg(buffer, metadata={"Date": None, "Creator": None})
    return buffer.getvalue()


def _label_plainly(axis: Axis) -> None:
    """Matplotlib writes logarithmic ticks as maths, which these figures do not parse."""
    if type(axis.get_major_locator()) is LogLocator:  # and not ticks that were placed by hand
        axis.set_major_locator(_LogTicks())
    axis.set_major_formatter("{x:g}")
    axis.minorticks_off()
