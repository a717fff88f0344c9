"""From a batch of time courses and half-lives to tables of rates, in the units of the data."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtri

from sbmlkit.analyses.splindid.method.batch import CurveBatch, DeconvolutionSettings, by_start
from sbmlkit.analyses.splindid.method.curves import Curves
from sbmlkit.analyses.splindid.method.estimates import CurveTables
from sbmlkit.analyses.splindid.method.evidence import RatePrior
from sbmlkit.analyses.splindid.method.grid import Times
from sbmlkit.analyses.splindid.method.half_life import longest_half_life
from sbmlkit.analyses.splindid.method.misfit import may_be_too_fast, misfits, r_squared
from sbmlkit.analyses.splindid.method.paper.selection import fit_as_published
from sbmlkit.analyses.splindid.method.penalised import LEVEL, RatePosterior, fit_penalised, total_evidence
from sbmlkit.analyses.splindid.method.samples import Floats, Integers
from sbmlkit.analyses.splindid.method.shapes import KINDS, LEAST_CYCLES
from sbmlkit.runs.runner import Arrays

_FAST_DECAY = 3.0  # e-folds between samples, at which the mRNA follows its rate at once


def estimate_as_arrays(
    batch: CurveBatch, times: Times, settings: DeconvolutionSettings, prior: RatePrior
) -> Arrays:
    """Fit a batch that has no `obstacles`. Given the prior, a curve does not depend on the others."""
    return CurveTables.join(_estimates(batch, times, settings, prior)).to_arrays()


def _estimates(
    batch: CurveBatch, times: Times, settings: DeconvolutionSettings, prior: RatePrior
) -> Iterator[CurveTables]:
    for from_zero, group in by_start(batch, settings):
        if settings.paper:
            for rows, curves in fit_as_published(group, from_zero, settings):
                yield _tabulate(group[rows], curves, times, _describe(curves), None)
            continue
        for rows, posterior in fit_penalised(group.samples, group.decay, from_zero, settings, prior):
            fits = _describe(posterior.curves, _gain_of_fast_decay(posterior, from_zero, settings, prior))
            fits = fits.assign(**_shape_columns(posterior, settings.period))
            yield _tabulate(group[rows], posterior.curves, times, fits, posterior if settings.bands else None)


def _gain_of_fast_decay(
    posterior: RatePosterior, from_zero: bool, settings: DeconvolutionSettings, prior: RatePrior
) -> Floats:
    curves, data = posterior.curves, posterior.curves.samples
    gain = np.zeros(len(data))
    rows = np.flatnonzero(may_be_too_fast(curves, r_squared(data, curves.at(data.time)[1])))
    for own, fast in fit_penalised(data[rows], _FAST_DECAY / data.step[rows], from_zero, settings, prior):
        gain[rows[own]] = total_evidence(fast, prior) - total_evidence(posterior, prior)[rows[own]]
    return gain


def _shape_columns(posterior: RatePosterior, period: float | None) -> dict[str, np.ndarray]:
    sizes, kinds = np.array([kind.size for kind in KINDS]), np.array([kind.name for kind in KINDS])
    rhythmic = (kinds == "rhythm") & (sizes >= LEAST_CYCLES)
    names = np.select([rhythmic | (kinds == "period"), kinds == "rhythm"], ["rhythm", "smooth"], kinds)
    shapes, shape = np.unique(names, return_inverse=True)
    probability = posterior.kind_probability
    likeliest = shapes[(probability @ np.eye(len(shapes))[shape]).argmax(axis=1)]
    rhythm = likeliest == "rhythm"
    found = period or posterior.curves.samples.span / np.where(rhythm, posterior.cycles, 1.0)
    return {
        "probability_of_change": 1 - probability[:, 0],
        "shape": likeliest,
        "period": np.where(rhythm, found, np.nan),
    }


def _tabulate(
    batch: CurveBatch, curves: Curves, times: Times, fits: pd.DataFrame, posterior: RatePosterior | None
) -> CurveTables:
    data, decay = batch.samples, curves.decay[:, None]
    half_life = np.where(np.isnan(batch.half_life), np.log(2) / curves.decay, batch.half_life)

    # Each gene's integration starts at its own first sample, and nothing is extrapolated.
    dense = np.union1d(times.fine, times.reported)
    dense_grid = np.clip(dense, data.time[:, :1], data.time[:, -1:])
    dense_rate, dense_mrna = curves.at(dense_grid)
    wanted = np.union1d(0, np.searchsorted(dense, times.reported))
    grid, rate, mrna = (np.take(values, wanted, axis=1) for values in (dense_grid, dense_rate, dense_mrna))

    columns = {"rate": rate, "rate_over_km": rate / decay, "mrna": mrna}
    if posterior is not None:
        columns |= _bands(rate, mrna, posterior.band(grid, rate), decay, batch.spread[:, None])
    sound = np.asarray(np.isfinite(list(columns.values())).all(axis=(0, 2)))
    row, column = np.nonzero(
        (grid == dense[wanted]) & np.isin(dense[wanted], times.reported) & sound[:, None]
    )
    rates = pd.DataFrame(
        {"curve": batch.curve[row], "time": grid[row, column], "half_life": half_life[row]}
        | {name: _rounded(values[row, column] * data.scale[row]) for name, values in columns.items()}
    )

    fits.insert(0, "curve", batch.curve)
    fits.insert(1, "half_life", half_life)
    for name, values in (("rate", dense_rate), ("mrna", dense_mrna)):
        fits[f"{name}_peak_time"] = dense_grid[np.arange(len(data)), values.argmax(axis=1)]
    return CurveTables(fits[sound], rates, _spline_table(curves, batch.curve)[sound])


def _bands(
    rate: Floats, mrna: Floats, limits: tuple[Floats, Floats], decay: Floats, spread: Floats
) -> dict[str, Floats]:
    """Return the bands of R and R / k, widened for an uncertain half-life.

    With another k', the rate R + (k' - k) M gives the same mRNA. Its shifts at both ends of the
    half-life's interval add to the noise in quadrature.
    """
    decays = decay * np.exp(ndtri(0.5 + LEVEL / 2) * np.array([-spread, spread]))
    shifted = np.maximum(rate + (decays - decay) * mrna, 0)
    columns = {}
    for name, unit, ends in (("rate", 1.0, shifted), ("rate_over_km", decay, shifted / decays)):
        centre, lower, upper = rate / unit, limits[0] / unit, limits[1] / unit
        down, up = np.maximum(centre - ends.min(axis=0), 0), np.maximum(ends.max(axis=0) - centre, 0)
        columns[f"{name}_lower"] = np.maximum(centre - np.hypot(centre - lower, down), 0)
        columns[f"{name}_upper"] = centre + np.hypot(upper - centre, up)
    return columns


def _describe(curves: Curves, gain_of_fast_decay: Floats | float = 0.0) -> pd.DataFrame:
    data = curves.samples
    at_samples = curves.at(data.time)[1]
    constant, proportional = curves.variance.T
    variance = (constant[:, None] + proportional[:, None] * at_samples**2) * curves.variance_bias[:, None]
    reasons = misfits(curves, at_samples, gain_of_fast_decay)
    return pd.DataFrame(
        {
            "longest_half_life": longest_half_life(data, variance, curves.residual_freedom),
            "values": data.size.astype(int),
            "knots": curves.coefficients.shape[1],
            "weight_at_rest": curves.weight_at_rest,
            "r_squared": r_squared(data, at_samples),
            "sd_intercept": np.sqrt(constant) * data.scale,
            "sd_slope": np.sqrt(proportional),
            "fits_data": reasons == "",
            "misfit": reasons,
        }
    )


def _spline_table(curves: Curves, curve: Integers) -> pd.DataFrame:
    """List each spline as exp(S) - `offset`, with S given by B-spline knots and coefficients."""
    scale = curves.samples.scale
    knots, which = np.unique(curves.knots, axis=0, return_inverse=True)
    return pd.DataFrame(
        {
            "curve": curve,
            "weight": 1.0,
            "initial": curves.initial,
            "initial_mrna": curves.at(curves.knots[:, :1].copy())[1][:, 0] * scale,
            "offset": (curves.offset > 0).astype(float),
            "knots": np.array(_as_text(knots), dtype=object)[which.ravel()],
            "coefficients": _as_text(curves.coefficients + np.log(scale)[:, None]),
        }
    )


def _rounded(values: Floats) -> Floats:
    """Keep eight significant digits, which is all that the quadrature gives and halves the saved table."""
    power = np.floor(np.log10(np.abs(values), out=np.zeros_like(values), where=values != 0))
    factor = 10.0 ** np.minimum(7 - power, 300)
    return np.round(values * factor) / factor


def _as_text(rows: Floats) -> list[str]:
    return [";".join(map(repr, row)) for row in rows.tolist()]
