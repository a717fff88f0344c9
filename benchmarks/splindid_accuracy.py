"""The accuracy of `deconvolve`: the figures in docs/splindid.md that `reproduce splindid` does not give.

Run as a script, with SBMLKIT_REFERENCE_DATA naming the folder that holds splindid/.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import sbmlkit
from sbmlkit.datasets.spellman1998 import HALF_LIVES, two_genes
from sbmlkit.papers.splindid_simulations import SCENARIOS, synthetic_data

# Rates over 48 h that none of the method's shapes generated. Each is given a random delay of up to 6 h.
RATES = {
    "flat": lambda t: 1 + 0 * t,
    "step up": lambda t: 1 + 3.0 * (t > 18),
    "step down": lambda t: 1 + 3.0 * (t < 18),
    "square pulse": lambda t: 1 + 3.0 * (abs(t - 20) < 8),
    "sigmoid": lambda t: 1 + 3 / (1 + np.exp((20 - t) / 4)),
    "transient": lambda t: 1 + 5 * t.clip(0) / 6 * np.exp(1 - t.clip(0) / 6),
    "sine": lambda t: 2 + 1.5 * np.sin(2 * np.pi * t / 24),
    "daily burst": lambda t: 1 + 6 * np.cos(np.pi * t / 24) ** 8,
}


def other_rates(genes=60, step=2, replicates=1, half_life=2.0, noise=0.15, seed=0, **options):
    """Synthetic genes with log-normal noise, each fitted on its own: error in % of the peak, and coverage."""
    rng, tick, rows = np.random.default_rng(seed), 0.02, {}
    time, kept = np.arange(-5000, 2401) * tick, 2 ** (-tick / half_life)
    sampled, scored = np.repeat(np.arange(5000, 7401, round(step / tick)), replicates), slice(5000, None, 25)
    for name, rate in RATES.items():
        target = rate(time - rng.uniform(0, 6, (genes, 1)))
        mrna = lfilter([1 - kept], [1, -kept], target)[:, sampled]
        values = mrna * rng.lognormal(-(noise**2) / 2, noise, mrna.shape)
        table = {"gene": np.arange(genes).repeat(len(sampled)), "time": np.tile(time[sampled], genes)}
        table = pd.DataFrame(table | {"value": values.ravel()})
        result = sbmlkit.deconvolve(table, half_life, times=time[scored], workers=1, **options)
        truth = target[:, scored]
        lower, found, upper = (
            result.rates[f"rate_over_km{end}"].to_numpy().reshape(truth.shape)
            for end in ("_lower", "", "_upper")
        )
        rows[name] = {
            "error": 100 * np.median(np.sqrt(((found - truth) ** 2).mean(axis=1)) / truth.max(axis=1)),
            "coverage": 100 * ((lower <= truth) & (truth <= upper)).mean(),
        }
    return pd.DataFrame(rows).T


def held_out_times(folder, experiment, genes=600, **options):
    """Yeast cell cycle: the RMS error in log2 at every fourth time, which the fit did not see."""
    table = pd.read_csv(folder / "spellman1998.tsv.gz", sep="\t").query("experiment == @experiment")
    wide = table.pivot(index="orf", columns="time_min", values="log2_ratio").dropna()
    wide = wide.iloc[:: len(wide) // genes].rename_axis(index="gene", columns=None)
    half_lives = pd.read_csv(folder / "presnyak2015_half_lives.tsv", sep="\t", index_col="orf")[
        "half_life_min"
    ]
    unseen = wide.columns[2:-1:4]
    seen = wide.drop(columns=unseen)
    result = sbmlkit.deconvolve(
        seen, half_lives, default_half_life=7.36, log2=True, times=unseen, bands=False, workers=1, **options
    )
    predictions = {
        "deconvolve": np.log2(result.rates["mrna"].to_numpy().reshape(len(wide), -1)),
        "the gene's mean": seen.mean(axis=1).to_numpy()[:, None],
        "straight lines": np.array([np.interp(unseen, seen.columns, row) for row in seen.to_numpy()]),
    }
    return {
        name: np.sqrt(((found - wide[unseen].to_numpy()) ** 2).mean()) for name, found in predictions.items()
    }


def left_out_points():
    """CDC5 and SLT2: the RMS error in log2 at each inner time, when the fit has not seen it."""
    rows = {}
    for gene, series in two_genes().iterrows():
        times, unseen = series.index.to_numpy(float), np.eye(len(series), dtype=bool)[1:-1]
        table = pd.DataFrame(np.where(unseen, np.nan, series), columns=times).rename_axis("gene")
        for paper in (False, True):
            result = sbmlkit.deconvolve(table, HALF_LIVES[gene], log2=True, paper=paper, times=times)
            misses = np.log2(result.rates["mrna"].to_numpy()[unseen.ravel()]) - series.to_numpy()[1:-1]
            rows[gene, "--paper" if paper else "default"] = np.sqrt(np.mean(misses**2))
    return pd.Series(rows).unstack()


def myc(folder):
    """Mouse fibroblasts after MYC activation: genes whose labelled RNA changes at least twofold."""
    table = pd.read_csv(folder / "depretis2017_myc.tsv", sep="\t", dtype={"entrez_id": str})
    names = {
        "entrez_id": "gene",
        "time_min": "time",
        "total_exon_rpkm": "value",
        "labelled_exon_rpkm": "labelled",
    }
    hours = pd.read_csv(folder / "depretis2017_myc_half_lives.tsv", sep="\t", dtype={"entrez_id": str})
    half_lives = 60 * hours.set_index("entrez_id")["half_life_h"]
    return compare(table.rename(columns=names), half_lives, least_change=2, pulse=10)


def salt(folder):
    """Yeast in 0.8 M NaCl: reliable genes with a half-life, whose labelled RNA changes at least fourfold."""
    half_lives = pd.read_csv(folder / "presnyak2015_half_lives.tsv", sep="\t", index_col="orf")[
        "half_life_min"
    ]
    table = pd.read_csv(folder / "miller2011_salt.tsv.gz", sep="\t")
    table = table[(table["reliable"] == 1) & table["orf"].isin(half_lives.index)]
    signals = table[["total", "labelled"]]
    signals = signals / signals.groupby([table["condition"], table["harvest_min"]]).transform("median")
    time = table["harvest_min"].where(table["condition"] == "salt", 0).rename("time")
    means = signals.groupby([table["orf"].rename("gene"), time]).mean().reset_index()
    return compare(means.rename(columns={"total": "value"}), half_lives, least_change=4, pulse=6)


def compare(table, half_lives, least_change, pulse):
    """Score the default estimate, read at the middle of each labelling pulse, and total mRNA itself."""
    means = table.groupby(["gene", "time"])[["value", "labelled"]].mean().unstack()
    change = np.log(means["labelled"].div(means["labelled"][0], axis=0).clip(lower=1e-9)).abs().max(axis=1)
    means = means[change >= np.log(least_change)]
    result = sbmlkit.deconvolve(
        table[["gene", "time", "value"]],
        half_lives,
        genes=list(means.index),
        times=np.maximum(means["value"].columns - pulse / 2, 0),
        bands=False,
        workers=1,
    )
    rates = result.rates.pivot(index="gene", columns="time", values="rate").loc[means.index]
    scores = {"rate": score(rates, means["labelled"]), "total mRNA": score(means["value"], means["labelled"])}
    return pd.DataFrame(scores).T


def score(estimate, labelled):
    """Medians over genes, on log2 values centred over time. Estimates are floored at 2% of their peak."""
    estimate = estimate.to_numpy()
    ours = np.log2(np.maximum(estimate, 0.02 * estimate.max(axis=1, keepdims=True)))
    ours, theirs = (
        values - values.mean(axis=1, keepdims=True) for values in (ours, np.log2(labelled.to_numpy()))
    )
    r = (ours * theirs).sum(axis=1) / np.sqrt((ours**2).sum(axis=1) * (theirs**2).sum(axis=1))
    return {
        "genes": len(r),
        "r": np.median(r),
        "rmse": np.median(np.sqrt(((ours - theirs) ** 2).mean(axis=1))),
    }


def half_life_bounds(draws=100):
    """How often the bound lies above the true half-life, and by what median factor."""
    rows = {}
    for name, scenario in SCENARIOS.items():
        truth = scenario.truth()
        fits = sbmlkit.deconvolve(synthetic_data(truth, range(draws)), bands=False, workers=1).fits
        factor = fits.groupby("gene")["longest_half_life"].first() / truth["half_life"][0]
        rows[name] = {"holds_percent": 100 * (factor >= 1).mean(), "median_factor": factor.median()}
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    data = Path(os.environ["SBMLKIT_REFERENCE_DATA"]) / "splindid"
    series = {name: held_out_times(data, name) for name in ("alpha", "cdc15", "cdc28", "elu")}
    tables = (
        pd.concat({"MYC": myc(data), "salt": salt(data)}).round(3),
        pd.DataFrame(series).round(3),
        left_out_points().round(3),
        other_rates(genes=99, seed=1).round(1),
        half_life_bounds().round(1),
    )
    print(*tables, sep="\n\n")
