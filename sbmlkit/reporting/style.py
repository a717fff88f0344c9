"""What every drawing shares, by Matplotlib or as SVG: the colours, and a few round ticks."""

import colorsys
import math

import numpy as np

# Okabe and Ito's palette, which colour-blind readers can tell apart, then four of Paul Tol's.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"),
    *("#882255", "#999933", "#332288", "#44AA99"),
)

_LEAST_LOG_TICKS, _MOST_TICKS = 3, 6
_ROUNDING = 1e-9


def distinct_colours(count: int) -> list[str]:
    """The palette, or for more groups than it has, hues around the circle in two shades."""
    if count <= len(COLOURS):
        return list(COLOURS[:count])
    shades = (colorsys.hls_to_rgb(k / count, 0.5 if k % 2 else 0.3, 0.75) for k in range(count))
    return ["#" + bytes(round(255 * part) for part in shade).hex() for shade in shades]


def even_ticks(low: float, high: float) -> np.ndarray:
    least = (high - low) / (_MOST_TICKS - 1)
    decade = 10.0 ** math.floor(math.log10(least))
    step = next(size * decade for size in (1, 2, 2.5, 5, 10) if size * decade >= least * (1 - _ROUNDING))
    return step * np.arange(math.ceil(low / step - _ROUNDING), math.floor(high / step + _ROUNDING) + 1)


def log_ticks(low: float, high: float) -> np.ndarray:
    """Whole decades; in a narrower view their round multiples; in a still narrower one, even steps."""
    powers = np.arange(math.floor(math.log10(low)), math.floor(math.log10(high) + _ROUNDING) + 1)
    decades = 10.0 ** powers[powers % math.ceil(len(powers) / _MOST_TICKS) == 0]
    for leading in ((1,), (1, 3), (1, 2, 5)):
        ticks = np.outer(decades, leading).ravel()
        ticks = ticks[(ticks >= low * (1 - _ROUNDING)) & (ticks <= high * (1 + _ROUNDING))]
        if len(ticks) >= _LEAST_LOG_TICKS or len(decades) < len(powers):
            return ticks
    return even_ticks(low, high)
