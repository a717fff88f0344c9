"""The four studies of the SPLINDID paper (PMC2575693): doses, splice variants, the cell cycle and yeast.

The paper shows figures and gives no errors. Here each simulation is repeated over many synthetic data sets.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import sbmlkit
from sbmlkit.errors import require
from sbmlkit.papers.findings import Study
from sbmlkit.papers.splindid_findings import CLOSE, judge_claims, span
from sbmlkit.papers.splindid_simulations import SCENARIOS, band_quality, error, synthetic_data
from sbmlkit.reporting.report import Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def reproduce(seed: int, workers: int | None, progress: bool, draws: int = 100) -> Study:
    """Run each study on `draws` synthetic data sets; a fifth as many for the long cell-cycle series."""
    require(draws >= 1, f"draws must be at least 1; got {draws}.")
    rows, examples = [], []
    for name, scenario in SCENARIOS.items():
        count = draws if scenario.model == "receptor" else math.ceil(draws / 5)
        row, example = _simulation_study(scenario.truth(), range(seed * draws, seed * draws + count), workers)
        rows.append({"scenario": name, **row})
        examples.append(example.assign(scenario=name))
    errors = pd.DataFrame(rows)
    yeast, yeast_tables = _yeast_study()
    findings = judge_claims(errors.set_index("scenario"), yeast)
    errors = errors.drop(columns=["paper_peak_shift", "peak_shift"])  # meaningless where peaks repeat
    solvable = errors[errors["scenario"] != "cycle_slow"]
    conclusions = [
        f"With the half-life known, R / kM is recovered within {span(solvable['km_known'])}% of its peak "
        "in every simulation but the cell cycle with slow decay.",
        f"With kM fitted, as published, the error is {span(solvable['paper_km_fitted'])}%. The mRNA itself, "
        f"taken as the answer, scores {span(solvable['true_mrna'])}%.",
    ]
    tables = {"errors": errors, "examples": pd.concat(examples, ignore_index=True), "yeast": yeast}
    return Study("SPLINDID: the paper's four studies", conclusions, findings, tables | yeast_tables)


def _simulation_study(
    truth: pd.DataFrame, seeds: range, workers: int | None
) -> tuple[dict[str, float], pd.DataFrame]:
    data, half_life = synthetic_data(truth, seeds), truth["half_life"].iloc[0]

    def fit(half_life: float | None, **options: Any) -> Any:
        # The data sets have one truth, so that sharing between them would flatter the method.
        return sbmlkit.deconvolve(
            data, half_life, times=truth["time"], share=False, workers=workers, **options
        )

    results = {
        "paper_km_fitted": fit(None, paper=True),
        "paper_km_known": fit(half_life, paper=True),
        "km_known": fit(half_life),
        "km_doubled": fit(half_life / 2, bands=False),
        "km_halved": fit(half_life * 2, bands=False),
    }
    published = results["paper_km_fitted"]
    true_peak = truth["time"][truth["rate_over_km"].idxmax()]
    row = {
        "true_mrna": error(truth["mrna"].to_numpy(), truth),
        **{name: error(result.rates["rate_over_km"].to_numpy(), truth) for name, result in results.items()},
        **band_quality(results["km_known"].rates, truth),
        "km_within_twofold": 100 * (np.abs(np.log2(published.fits["half_life"] / half_life)) <= 1).mean(),
        "paper_peak_shift": (published.fits["rate_peak_time"] - true_peak).median(),
        "peak_shift": (results["km_known"].fits["rate_peak_time"] - true_peak).median(),
    }
    first = results["km_known"].rates.iloc[: len(truth)]
    example = first[["time", "rate_over_km", "rate_over_km_lower", "rate_over_km_upper"]].assign(
        truth=truth["rate_over_km"], paper=published.rates["rate_over_km"].iloc[: len(truth)]
    )
    return row, example


def _yeast_study() -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    result = sbmlkit.deconvolve("cdc5-slt2", "cdc5-slt2")
    published = sbmlkit.deconvolve("cdc5-slt2", paper=True)
    rows = []
    for fit in result.fits.itertuples():
        curve = result.rates[result.rates["gene"] == fit.gene]
        points = result.measurements.query("gene == @fit.gene")
        theirs = published.rates[published.rates["gene"] == fit.gene]
        residuals = points["value"] - np.interp(points["time"], theirs["time"], theirs["mrna"])
        rate_peaks, mrna_peaks = (_peaks(curve, column) for column in ("rate", "mrna"))
        leads = [mrna_peaks[mrna_peaks > peak][0] - peak for peak in rate_peaks]
        rows.append(
            {
                "gene": fit.gene,
                "r_squared": fit.r_squared,
                "paper_r_squared": published.fits.set_index("gene")["r_squared"][fit.gene],
                "bias_percent": 100 * residuals.mean() / points["value"].mean(),
                "least_lead_min": min(leads),
                "most_lead_min": max(leads),
                "between_peaks_min": np.diff(rate_peaks).mean(),
            }
        )
    return pd.DataFrame(rows), {
        f"yeast_{name}": result.tables[name] for name in ("rates", "fits", "measurements")
    }


def _peaks(curve: pd.DataFrame, column: str) -> np.ndarray:
    values = curve[column]
    return curve["time"][(values > values.shift(1)) & (values > values.shift(-1))].to_numpy()


def sections(tables: Mapping[str, pd.DataFrame]) -> list[Section]:
    from sbmlkit.analyses.splindid.report import draw_genes

    yeast = {name: tables[f"yeast_{name}"] for name in ("rates", "fits", "measurements")}
    errors = tables["errors"].round(1)
    return [
        Section(
            "One synthetic data set of each simulation",
            "The band is the pointwise 95% interval with kM known.",
            lambda: _draw_examples(tables["examples"]),
            name="simulations",
        ),
        Section(
            "Median errors over the synthetic data sets",
            f"Root mean square error of R / kM, in % of its peak; up to {CLOSE:g} counts as close. "
            "Columns that begin with paper use the published recipe. true_mrna takes the noise-free mRNA as "
            "the answer.",
            table=errors.loc[:, :"km_halved"],
        ),
        Section(
            "Bands",
            "Coverage in %, and median width in % of the peak, where the rate is over a tenth of its peak.",
            table=errors[["scenario", "coverage", "coverage_all_times", "band_width"]],
        ),
        Section(
            "CDC5 and SLT2",
            "The alpha-factor series of Spellman et al. (1998); half-lives from Presnyak et al. (2015).",
            lambda: draw_genes(list(tables["yeast"]["gene"]), yeast, "min"),
            tables["yeast"],
            name="yeast",
        ),
    ]


def _draw_examples(examples: pd.DataFrame) -> Figure:
    from sbmlkit.reporting.figures import COLOURS, draw_band, new_figure

    figure, panels = new_figure(len(SCENARIOS), columns=3, size=(3.4, 2.4))
    for axes, (name, scenario) in zip(panels, SCENARIOS.items(), strict=True):
        own = examples[examples["scenario"] == name]
        band = (own[f"rate_over_km{part}"] for part in ("_lower", "", "_upper"))
        draw_band(axes, own["time"], *band, label="kM known")
        axes.plot(own["time"], own["paper"], color=COLOURS[1], linewidth=1, label="kM fitted, as published")
        axes.plot(own["time"], own["truth"], "--", color="black", linewidth=1, label="truth")
        time, level = ("h", "nM") if scenario.model == "receptor" else ("min", "µM")
        peak = own["truth"].max()
        axes.set(
            title=name, xlabel=f"Time ({time})", ylabel=f"R / kM ({level})", ylim=(-0.1 * peak, 1.5 * peak)
        )
    panels[0].legend(fontsize=7)
    return figure
