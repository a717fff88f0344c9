"""From a batch of time courses and half-lives to tables of rates, in the units of the data."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy.special import ndtri

from sbmlkit.estimation.runner import Arrays
from sbmlkit.methods.splindid import bands
from sbmlkit.methods.splindid.average import Average, Knots, average_splines, needed
from sbmlkit.methods.splindid.fit import Form, Initial, Noise
from sbmlkit.methods.splindid.half_life import longest_half_life
from sbmlkit.methods.splindid.samples import Floats, Integers, Samples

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

    def __getitem__(self, rows: Integers) -> Batch:
        return Batch(self.curve[rows], self.samples[rows], self.half_life[rows], self.spread[rows])


class Times(NamedTuple):
    """Where the curves are computed and searched for peaks, and where they are reported."""

    fine: Floats  # from the first sample of any gene to the last
    reported: Floats


class Estimates(NamedTuple):
    """Tables that each have a `curve` column. A curve that no spline fits is in none of them."""

    fits: pd.DataFrame  # one row for each curve
    rates: pd.DataFrame  # ... each reporting time within its samples
    splines: pd.DataFrame  # ... each spline that has weight

    @classmethod
    def join(cls, parts: Iterable[Estimates]) -> Estimates:
        """Put several sets of tables together, in the order of the curves."""
        return cls(
            *(
                pd.concat(tables).sort_values("curve", kind="stable", ignore_index=True)
                for tables in zip(*parts, strict=True)
            )
        )

    def to_arrays(self) -> Arrays:
        """Flatten the tables, for a checkpoint."""
        return {
            f"{name}.{column}": values.to_numpy()
            if is_numeric_dtype(values)
            else values.to_numpy(object).astype("S")
            for name, table in self._asdict().items()
            for column, values in table.items()
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Estimates:
        """Undo `to_arrays`."""
        tables: dict[str, Arrays] = {name: {} for name in cls._fields}
        for key, values in arrays.items():
            name, column = key.split(".")
            tables[name][column] = values.astype(str) if values.dtype.kind == "S" else values
        return cls(*map(pd.DataFrame, tables.values()))


def obstacles(batch: Batch, settings: Settings) -> dict[int, str]:
    """Return the reason for each curve that cannot be fitted."""
    reasons = {}
    for forms, group in _groups(batch, settings):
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


def estimate_as_arrays(batch: Batch, times: Times, settings: Settings) -> Arrays:
    """Fit a batch that has no `obstacles`. A curve's result does not depend on the others."""
    return Estimates.join(
        _estimate(group, forms, times, settings) for forms, group in _groups(batch, settings)
    ).to_arrays()


def _groups(batch: Batch, settings: Settings) -> Iterable[tuple[list[Form], Batch]]:
    at_zero = (batch.samples.mean[:, 0] == 0) & (batch.samples.scatter[:, 0] == 0)
    unknown = np.isnan(batch.half_life)
    for starts_at_zero in (False, True):
        for fit_decay in (False, True):
            rows = np.flatnonzero((at_zero == starts_at_zero) & (unknown == fit_decay))
            if len(rows):
                yield settings.forms(starts_at_zero, fit_decay), batch[rows]


def _estimate(batch: Batch, forms: list[Form], times: Times, settings: Settings) -> Estimates:
    data = batch.samples
    fit_decay = forms[0].fit_decay
    decay = 1 / data.step if fit_decay else np.log(2) / batch.half_life
    average = average_splines(data, forms, decay, settings.knots)
    decay = average.decay() if fit_decay else decay
    half_life = np.log(2) / decay if fit_decay else batch.half_life

    # Each gene's integration starts at its own first sample, and nothing is extrapolated.
    first, last = data.time[:, :1], data.time[:, -1:]
    dense = np.union1d(times.fine, times.reported)
    dense_grid = np.clip(dense, first, last)
    dense_rate, dense_mrna = average.curves(dense_grid)
    wanted = np.union1d(0, np.searchsorted(dense, times.reported))
    grid, rate, mrna = (np.take(values, wanted, axis=1) for values in (dense_grid, dense_rate, dense_mrna))

    columns = {"rate": rate, "rate_over_km": rate / decay[:, None], "mrna": mrna}
    if settings.bands:
        noise = bands.half_width(average, forms[-1], grid, rate)
        columns |= _limits(batch, forms, grid, rate, noise, settings.knots)
    sound = np.isfinite(average.criterion) & np.isfinite(sum(columns.values())).all(axis=1)
    row, column = np.nonzero(
        (grid == dense[wanted]) & np.isin(dense[wanted], times.reported) & sound[:, None]
    )
    rates = pd.DataFrame(
        {"curve": batch.curve[row], "time": grid[row, column], "half_life": half_life[row]}
        | {name: _rounded(values[row, column] * data.scale[row]) for name, values in columns.items()}
    )

    fits = _describe(average)
    fits.insert(0, "curve", batch.curve)
    fits.insert(1, "half_life", half_life)
    for name, values in (("rate", dense_rate), ("mrna", dense_mrna)):
        fits[f"{name}_peak_time"] = dense_grid[np.arange(len(data)), values.argmax(axis=1)]
    splines = _spline_table(average, batch.curve)
    return Estimates(fits[sound], rates, splines[splines["curve"].isin(batch.curve[sound])])


def _limits(
    batch: Batch, forms: list[Form], grid: Floats, rate: Floats, noise: Floats, knots: Knots
) -> dict[str, Floats]:
    """Return the bands of R and R / k.

    An uncertain half-life is not optimised, since the data cannot choose it. The gene is fitted
    again at both ends of its interval, and the shifts add to the noise in quadrature.
    """
    decay = np.log(2) / batch.half_life[:, None]
    refits, decays = np.array([rate, rate]), np.array([decay, decay])
    rows = np.flatnonzero(batch.spread > 0)
    if len(rows):
        for end, quantile in enumerate(ndtri([0.5 - bands.LEVEL / 2, 0.5 + bands.LEVEL / 2])):
            decays[end, rows, 0] *= np.exp(quantile * batch.spread[rows])
            refit = average_splines(batch.samples[rows], forms, decays[end, rows, 0], knots)
            refits[end, rows] = refit.curves(grid[rows])[0]

    limits = {}
    for name, centre, width, ends in (
        ("rate", rate, noise, refits),
        ("rate_over_km", rate / decay, noise / decay, refits / decays),
    ):
        down, up = np.maximum(centre - ends.min(axis=0), 0), np.maximum(ends.max(axis=0) - centre, 0)
        limits[f"{name}_lower"] = np.maximum(centre - np.hypot(width, down), 0)
        limits[f"{name}_upper"] = centre + np.hypot(width, up)
    return limits


def _describe(average: Average) -> pd.DataFrame:
    data = average.samples
    at_samples = average.curves(data.time)[1]
    grand_mean = (data.count * data.mean).sum(axis=1, keepdims=True) / data.size[:, None]
    unexplained, total = (
        (data.scatter + data.count * (data.mean - centre) ** 2).sum(axis=1)
        for centre in (at_samples, grand_mean)
    )
    # A gene whose values are all equal has no variance to explain, and so no R-squared.
    share = np.divide(unexplained, total, out=np.full_like(total, np.nan), where=total > 1e-20)
    freedom = average.residual_freedom()
    floor, slope = average.variance().T
    variance = (floor[:, None] + slope[:, None] * at_samples**2) * (data.size / freedom)[:, None]
    return pd.DataFrame(
        {
            "longest_half_life": longest_half_life(data, variance, freedom),
            "values": data.size.astype(int),
            "knots": average.best_size,
            "weight_at_rest": average.weight_at_rest(),
            "r_squared": 1 - share,
            "sd_intercept": np.sqrt(floor) * data.scale,
            "sd_slope": np.sqrt(slope),
        }
    )


def _spline_table(average: Average, curve: Integers) -> pd.DataFrame:
    """List each spline as exp(S) - `offset`, with S given by B-spline knots and coefficients."""
    tables = []
    for member in average.members:
        splines, scale = member.splines, member.splines.samples.scale
        table = {
            "curve": curve[member.rows],
            "weight": member.weight,
            "initial": splines.form.initial,
            "initial_mrna": splines.curves(splines.knots[:, :1].copy())[1][:, 0] * scale,
            "offset": float(splines.form.published),
            "knots": _as_text(splines.knots),
            "coefficients": _as_text(splines.x[:, : splines.size] + np.log(scale)[:, None]),
        }
        tables.append(pd.DataFrame(table))
    return pd.concat(tables)


def _rounded(values: Floats) -> Floats:
    """Keep eight significant digits, which is all that the quadrature gives and halves the saved table."""
    power = np.floor(np.log10(np.abs(values), out=np.zeros_like(values), where=values != 0))
    factor = 10.0 ** np.minimum(7 - power, 300)
    return np.round(values * factor) / factor


def _as_text(rows: Floats) -> list[str]:
    return [";".join(map(repr, row)) for row in rows.tolist()]
