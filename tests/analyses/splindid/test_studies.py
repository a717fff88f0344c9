import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sbmlkit
from sbmlkit.papers.splindid_simulations import SCENARIOS, band_quality, error, synthetic_data

TARGETS = {
    "dose_10": 7,
    "dose_100": 7,
    "dose_1000": 7.5,
    "dose_10000": 8.5,
    "splice_1.2": 7,
    "splice_0.6": 7.5,
    "splice_0.3": 9,
    "cycle_fast": 8,
}


@pytest.mark.parametrize(("name", "target"), TARGETS.items())
@pytest.mark.parametrize("share", [False, True])
def test_rates_are_close_and_their_bands_cover_the_truth(name, target, share):
    truth = SCENARIOS[name].truth()
    data = synthetic_data(truth, range(20 if name == "cycle_fast" else 100))

    rates = sbmlkit.deconvolve(data, truth["half_life"][0], times=truth["time"], share=share).rates

    assert error(rates["rate_over_km"].to_numpy(), truth) <= target
    bands = band_quality(rates, truth)
    assert bands["coverage"] >= 90
    assert bands["band_width"] < 50


def test_reproduce_gives_a_verdict_on_each_claim(tmp_path):
    result = sbmlkit.reproduce("splindid", draws=10, workers=1, out=tmp_path)

    verdicts = list(pd.read_csv(tmp_path / "findings.tsv", sep="\t")["verdict"])
    assert len(verdicts) == 5
    assert (verdicts[1], verdicts[3], verdicts[4]) == ("holds only with kM known", "holds", "does not hold")
    yeast = result.tables["yeast"]
    assert (yeast["paper_r_squared"] >= 0.9).all()
    assert yeast["least_lead_min"].min() >= 3
    assert yeast["most_lead_min"].max() <= 8
    assert yeast["between_peaks_min"].between(55, 77).all()  # the division time is 66 ± 11 min


@pytest.mark.parametrize(
    "gene",
    [
        "CDC5",
        pytest.param("SLT2", marks=pytest.mark.xfail(strict=True, reason="0.88: its waves are smoothed")),
    ],
)
def test_the_papers_genes_reach_an_r_squared_of_09(gene):
    assert sbmlkit.deconvolve("cdc5-slt2", "cdc5-slt2", genes=[gene]).fits["r_squared"].item() >= 0.9


def test_rates_agree_with_measured_transcription(reference):
    study = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks/splindid_accuracy.py"))

    myc, salt = (study[name](reference / "splindid").loc["rate"] for name in ("myc", "salt"))

    assert (myc["genes"], salt["genes"]) == (29, 595)
    assert myc["r"] >= 0.92
    assert myc["rmse"] <= 0.17
    assert salt["r"] >= 0.86


def test_every_gene_of_the_alpha_series_is_fitted(reference):
    table = pd.read_csv(reference / "splindid/spellman1998.tsv.gz", sep="\t").query("experiment == 'alpha'")
    table = table[table.groupby("orf")["orf"].transform("size") >= 15]

    result = sbmlkit.deconvolve(table, 7.36, log2=True, bands=False, workers=1)

    assert (result.summary["genes"], result.summary["failed"]) == (6019, 0)
    assert np.isfinite(result.rates["rate"]).all()
