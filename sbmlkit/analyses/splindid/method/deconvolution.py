"""From a batch of time courses and half-lives to tables of rates, in the units of the data."""

from __future__ import annotations

import numpy as np
import pandas as pd

from sbmlkit.analyses.splindid.method import bands
from sbmlkit.analyses.splindid.method.average import Average, average_splines
from sbmlkit.analyses.splindid.method.batch import Batch, Settings, by_forms
from sbmlkit.analyses.splindid.method.estimates import Estimates
from sbmlkit.analyses.splindid.method.fit import Form
from sbmlkit.analyses.splindid.method.grid import Times
from sbmlkit.analyses.splindid.method.half_life import longest_half_life
from sbmlkit.analyses.splindid.method.samples import Floats, Integers
from sbmlkit.runs.runner import Arrays


def estimate_as_arrays(batch: Batch, times: Times, settings: Settings) -> Arrays:
    """Fit a batch that has no `obstacles`. A curve's result does not depend on the others."""
    return Estimates.join(
        _estimate(group, forms, times, settings) for forms, group in by_forms(batch, settings)
    ).to_arrays()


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
        columns |= bands.limits(batch, average, forms, settings.knots, grid, rate)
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
