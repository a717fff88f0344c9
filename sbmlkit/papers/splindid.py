"""The four studies of the SPLINDID paper (PMC2575693): doses, splice variants, the cell cycle and yeast.

The paper shows figures and gives no errors. Here each simulation is repeated over many synthetic data sets,
and an error is the root mean square of estimated minus true R / kM, in % of the true peak.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import sbmlkit
from sbmlkit.errors import require
from sbmlkit.output.report import Section
from sbmlkit.papers.findings import Finding, Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CLOSE = 10.0  # the median error, in % of the peak, up to which we call an estimate close to the truth
NOISE, REPLICATES = 0.2, 3


@dataclass(frozen=True)
class Scenario:
    model: str
    changes: Mapping[str, float]
    mrna: str = "M"
    decay: str = "kM"
    share: float = 1.0  # of the transcription R that becomes this mRNA

    def truth(self) -> pd.DataFrame:
        """The noise-free curves; `sampled` marks the times of the synthetic measurements."""
        # The paper's 1.5 h between samples cannot resolve a 25 min cycle, and it does not say what it used.
        end, steps, between_samples = (18, 180, 15) if self.model == "receptor" else (100, 500, 10)
        times = np.arange(steps + 1) * end / steps
        course = sbmlkit.timecourse(self.model, times, engine="roadrunner", values=self.changes)
        decay = course[self.decay].to_numpy()
        return pd.DataFrame(
            {
                "time": times,
                "half_life": math.log(2) / decay,
                "rate_over_km": self.share * course["R"].to_numpy() / decay,
                "mrna": course[self.mrna].to_numpy(),
                "sampled": np.arange(steps + 1) % between_samples == 0,
            }
        )


SCENARIOS = {
    **{f"dose_{dose}": Scenario("receptor", {"dose": dose}) for dose in (10, 100, 1000, 10000)},
    "splice_1.2": Scenario("receptor", {}, "M1", "kM1", 1 / 3),
    "splice_0.6": Scenario("receptor", {}, "M2", "kM2", 1 / 3),
    "splice_0.3": Scenario("receptor", {}, "M3", "kM3", 1 / 3),
    "cycle_fast": Scenario("cell-cycle", {"kM": 1.2}),  # the paper's 1.2, per minute of the model
    "cycle_slow": Scenario("cell-cycle", {"kM": 0.02}),  # the paper's 1.2 per hour
}


def synthetic_data(truth: pd.DataFrame, seeds: range) -> pd.DataFrame:
    """A synthetic gene for each seed: triplicates with a coefficient of variation of 0.2."""
    sampled = truth[truth["sampled"]]
    noise = np.array(
        [np.random.default_rng(seed).standard_normal((len(sampled), REPLICATES)) for seed in seeds]
    )
    return pd.DataFrame(
        {
            "gene": np.repeat([f"synthetic_{seed}" for seed in seeds], noise[0].size),
            "time": np.tile(np.repeat(sampled["time"], REPLICATES), len(seeds)),
            "value": (sampled["mrna"].to_numpy()[:, None] * (1 + NOISE * noise)).ravel(),
        }
    )


def error(estimates: np.ndarray, truth: pd.DataFrame) -> float:
    """The median error of estimates of R / kM at the times of `truth`, one gene after another."""
    true = truth["rate_over_km"].to_numpy()
    misses = np.reshape(estimates, (-1, len(true))) - true
    return float(np.median(100 * np.sqrt(np.mean(misses**2, axis=1)) / true.max()))


def band_quality(rates: pd.DataFrame, truth: pd.DataFrame) -> dict[str, float]:
    """Coverage, and median width in % of the peak, where the rate is over a tenth of its peak."""
    true = truth["rate_over_km"].to_numpy()
    lower, upper = (
        rates[f"rate_over_km_{end}"].to_numpy().reshape(-1, len(true)) for end in ("lower", "upper")
    )
    covered, active = (lower <= true) & (true <= upper), true > 0.1 * true.max()
    return {
        "coverage": 100 * covered[:, active].mean(),
        "coverage_all_times": 100 * covered.mean(),
        "band_width": 100 * float(np.median((upper - lower)[:, active])) / true.max(),
    }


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
    findings = _findings(errors.set_index("scenario"), yeast)
    errors = errors.drop(columns=["paper_peak_shift", "peak_shift"])  # meaningless where peaks repeat
    solvable = errors[errors["scenario"] != "cycle_slow"]
    conclusions = [
        f"With the half-life known, R / kM is recovered within {_span(solvable['km_known'])}% of its peak "
        "in every simulation but the cell cycle with slow decay.",
        f"With kM fitted, as published, the error is {_span(solvable['paper_km_fitted'])}%. The mRNA itself, "
        f"taken as the answer, scores {_span(solvable['true_mrna'])}%.",
    ]
    tables = {"errors": errors, "examples": pd.concat(examples, ignore_index=True), "yeast": yeast}
    return Study("SPLINDID: the paper's four studies", conclusions, findings, tables | yeast_tables)


def _simulation_study(
    truth: pd.DataFrame, seeds: range, workers: int | None
) -> tuple[dict[str, float], pd.DataFrame]:
    data, half_life = synthetic_data(truth, seeds), truth["half_life"].iloc[0]

    def fit(half_life: float | None, **options: bool) -> Any:
        return sbmlkit.deconvolve(data, half_life, times=truth["time"], workers=workers, **options)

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
    published = sbmlkit.deconvolve("cdc5-slt2", paper=True).fits.set_index("gene")
    rows = []
    for fit in result.fits.itertuples():
        curve = result.rates[result.rates["gene"] == fit.gene]
        points = result.tables["measurements"].query("gene == @fit.gene")
        residuals = points["value"] - np.interp(points["time"], curve["time"], curve["mrna"])
        rate_peaks, mrna_peaks = (_peaks(curve, column) for column in ("rate", "mrna"))
        leads = [mrna_peaks[mrna_peaks > peak][0] - peak for peak in rate_peaks]
        rows.append(
            {
                "gene": fit.gene,
                "r_squared": fit.r_squared,
                "paper_r_squared": published["r_squared"][fit.gene],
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


def _findings(errors: pd.DataFrame, yeast: pd.DataFrame) -> list[Finding]:
    def recovery(claim: str, published: str, scenarios: list[str], remark: str = "") -> Finding:
        fitted, known = errors.loc[scenarios, "paper_km_fitted"], errors.loc[scenarios, "km_known"]
        verdict = "holds only with kM known" if known.max() <= CLOSE else "does not hold"
        measured = f"error {_span(fitted)}% with kM fitted, {_span(known)}% with kM known{remark}"
        return Finding(claim, published, measured, "holds" if fitted.max() <= CLOSE else verdict)

    low, slow = errors.loc["dose_10"], errors.loc["cycle_slow"]
    receptor = errors[~errors.index.str.startswith("cycle")]
    fits_yeast = yeast["paper_r_squared"].min() >= 0.9 and yeast["bias_percent"].abs().max() <= 5
    return [
        recovery(
            "R / kM is recovered at each dose",
            "close to the truth, with an unexplained shift in time at dose 10 (Fig. 2)",
            ["dose_10", "dose_100", "dose_10000"],
            f"; the peak at dose 10 shifts by {low['paper_peak_shift']:+.1f} h "
            f"and {low['peak_shift']:+.1f} h",
        ),
        recovery(
            "R / kM is recovered for each splice variant",
            "close to the truth (Fig. 3)",
            ["splice_1.2", "splice_0.6", "splice_0.3"],
        ),
        recovery(
            "R / kM is recovered through the cell cycle, where decay is fast",
            "close to the truth but for sharp corners (Fig. 4)",
            ["cycle_fast"],
            f"; at kM = 1.2 per hour, {slow['paper_km_fitted']:.1f}% and {slow['km_known']:.1f}%",
        ),
        Finding(
            "CDC5 and SLT2 are fitted without bias",
            "satisfactory fits (Fig. 5)",
            f"R-squared {_span(yeast['paper_r_squared'], 2)} with kM fitted; with kM known, R-squared "
            f"{_span(yeast['r_squared'], 2)} and a mean residual of {_span(yeast['bias_percent'])}%",
            "holds" if fits_yeast else "does not hold",
        ),
        Finding(
            "R / kM is accurate although kM is not",
            "accurate without knowing kM",
            f"a fitted kM is within twofold in {_span(receptor['km_within_twofold'], 0)}% of receptor and "
            f"splice data sets, and R / kM errs by {_span(receptor['paper_km_fitted'])}%, against "
            f"{_span(receptor['true_mrna'])}% for the mRNA itself",
            "holds" if receptor["paper_km_fitted"].max() <= CLOSE else "does not hold",
        ),
    ]


def _span(values: pd.Series, decimals: int = 1) -> str:
    return " to ".join(dict.fromkeys(f"{value:.{decimals}f}" for value in (values.min(), values.max())))


def sections(tables: Mapping[str, pd.DataFrame]) -> list[Section]:
    from sbmlkit.output.splindid_report import draw_genes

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
    from sbmlkit.output.figures import COLOURS, draw_band, new_figure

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
