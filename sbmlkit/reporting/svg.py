"""Where the parts of a panel lie in SVG's coordinates. templates/bands.html draws them."""

import numpy as np

from sbmlkit.reporting.bands import Panel, Scale
from sbmlkit.reporting.style import even_ticks, log_ticks


class Frame:
    width, height = 300, 200
    left, right, top, bottom = 76, 288, 8, 162

    def __init__(self, panel: Panel) -> None:
        self._panel = panel

    def x(self, times: np.ndarray | float) -> np.ndarray:
        return _placed(times, self._panel.x, self.left, self.right)

    def y(self, values: np.ndarray | float) -> np.ndarray:
        return _placed(values, self._panel.y, self.bottom, self.top)

    def x_ticks(self) -> list[tuple[float, str]]:
        return [(float(self.x(tick)), f"{tick:g}") for tick in _ticks(self._panel.x)]

    def y_ticks(self) -> list[tuple[float, str]]:
        return [(float(self.y(tick)), f"{tick:g}") for tick in _ticks(self._panel.y)]

    def line(self, values: np.ndarray) -> str:
        """The path of a layer's middle."""
        return "".join(self._path(time, middle) for time, middle in _stretches(values[[0, 2]]))

    def band(self, values: np.ndarray) -> str:
        """The path around its lower and upper ends."""
        return "".join(
            self._path(np.append(time, time[::-1]), np.append(lower, upper[::-1])) + "Z"
            for time, lower, upper in _stretches(values[[0, 1, 3]])
        )

    def marks(self, values: np.ndarray) -> list[list[float]]:
        """x, and y of the lower end, middle and upper end of each point. One without an error has no bar."""
        time, *ends = values[:, np.isfinite(values[2])]
        heights = self.y(np.where(np.isnan(ends), ends[1], ends))
        return np.vstack([self.x(time), heights]).T.tolist()

    def _path(self, times: np.ndarray, values: np.ndarray) -> str:
        return "M" + " ".join(map("{},{}".format, self.x(times).tolist(), self.y(values).tolist()))


def _placed(values: np.ndarray | float, scale: Scale, start: float, end: float) -> np.ndarray:
    view, values = np.array([scale.low, scale.high]), np.clip(values, scale.low, scale.high)
    view, values = (np.log(view), np.log(values)) if scale.log else (view, values)
    return np.round(np.interp(values, view, [start, end]), 1)


def _ticks(scale: Scale) -> np.ndarray:
    return (log_ticks if scale.log else even_ticks)(scale.low, scale.high)


def _stretches(rows: np.ndarray) -> list[np.ndarray]:
    """The runs of columns without NaN, so that no line bridges a gap."""
    known = np.flatnonzero(~np.isnan(rows).any(axis=0))
    return [rows[:, run] for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1) if len(run)]
