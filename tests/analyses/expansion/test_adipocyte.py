"""The real phosphoproteome, against the results that Lövfors et al. stored."""

import numpy as np
import pandas as pd
import pytest

import sbmlkit
from sbmlkit.analyses.expansion.method.kinetics import network
from sbmlkit.analyses.expansion.method.kinetics.grid import Grid
from sbmlkit.analyses.expansion.method.kinetics.motifs import new_fits
from sbmlkit.analyses.expansion.method.paper.data import LinearData
from sbmlkit.analyses.expansion.method.paper.fitting import LinearFitter
from sbmlkit.datasets import download
from sbmlkit.papers.expansion_replay import replay_published

CONDITIONS = {"ins_10_normal": "control", "ins_10_t2d": "T2D", "MK": "MK94", "LY": "LY94"}


@pytest.fixture(scope="module")
def read(reference):
    return lambda name: pd.read_csv(next((reference / "phosphoproteome").glob(f"{name}.tsv*")), sep="\t")


@pytest.fixture(scope="module")
def stored_curves(read):
    return read("core_sites").query("used_as_input == 1").merge(read("core_inputs"))


@pytest.fixture(scope="module")
def study(read):
    return {
        "sites": read("timecourses")[["site", "time", "mean", "sem"]].merge(
            read("sites")[["site", "responder"]]
        ),
        "prior": read("prior_interactions"),
        "core": "adipocyte-core",
        "condition": "ins_10_normal",
        "seed": 0,
        "rewirings": 0,
        "controls": False,
        "exports": False,
    }


@pytest.fixture(scope="module")
def inhibited(read):
    return {
        "perturbations": read("inhibitors")[["site", "inhibitor", "mean", "sem", "n"]].assign(time=20),
        "changes": {"MK": {"kG4a": "kG4a / 16"}, "LY": {"kG4a": "kG4a / 16", "kG4e": "kG4e / 16"}},
    }


@pytest.fixture(scope="module")
def defaults(study, inhibited):
    return sbmlkit.expand(**study, **inhibited, predict=["ins_10_t2d"])


def test_the_published_procedure_gives_a_model_like_the_published_one(study, read):
    result = sbmlkit.expand(**study, paper=True)

    first, second, third = np.cumsum(list(result.summary["sites_by_phase"].values()))
    assert 240 <= first <= 280 and 2150 <= second <= 2350 and third >= 3059
    assert read("published_edges")["site"].drop_duplicates().isin(result.sites["site"]).mean() >= 0.95
    assert result.summary["flat"] == 1228


def test_the_fitter_accepts_the_published_single_input_passes(read, stored_curves):
    pairs, model = read("published_edge_fits").query("cost_is_single_input == 1"), read("published_model")
    core = stored_curves.query("condition == 'control'").pivot(index="site", columns="time", values="value")
    mean, sem = (read("timecourses").pivot(index="site", columns="time", values=v) for v in ("mean", "sem"))
    grid = Grid.through(mean.columns.to_numpy())
    curves = network.rejoined(np.vstack([core, model.filter(like="p_")]), grid.fine)
    study = LinearData(
        grid,
        curves[: len(core)],
        *(np.array(table, order="C") for table in (mean, 1 / sem)),
        np.zeros(len(mean), bool),
    )
    site, parent = (
        mean.index.get_indexer(pairs["site"]),
        pd.Index([*core.index, *model["site"]]).get_indexer(pairs["source"]),
    )
    fits = new_fits(np.repeat(site, 3), np.tile([0, 1, 2], len(pairs)), np.repeat(parent, 3))

    costs = LinearFitter(study)(fits, curves)["cost"].reshape(-1, 3).min(axis=1)

    passed = pairs["cost"].to_numpy() < 15.507
    assert passed.sum() == 2784
    assert (costs[passed] < 15.507).mean() >= 0.995


def test_our_core_gives_the_published_input_curves(defaults, stored_curves):
    ours = defaults.tables["core_curves"].replace({"condition": CONDITIONS})

    both = ours.merge(stored_curves, on=["condition", "site", "gene", "time"])

    assert len(both) == 4 * 30 * 9
    np.testing.assert_allclose(both["value_x"], both["value_y"], rtol=1e-6)


def test_the_published_model_replays_its_diabetes_predictions(defaults, read):
    published = read("published_edges").drop_duplicates("site").set_index("site")["t2d_log2_fold_20min"]

    replayed = replay_published(read("published_model"), defaults.tables["core_curves"])["ins_10_t2d"]

    difference = (replayed - published).dropna().abs()
    assert len(difference) == 3035
    assert difference.max() < 0.01


def test_defaults_explain_most_regulated_sites(defaults, read):
    regulated = read("timecourses").query("time == 20 and (mean >= 2 or mean <= 0.5)")["site"]

    assert len(regulated) == 1136
    assert regulated.isin(defaults.sites["site"]).sum() >= 900


def test_a_textbook_substrate_of_akt_hangs_on_akt(defaults):
    assert defaults.sites.set_index("site")["input1"]["Gsk3b_S9"].startswith("Akt")


def test_one_inhibitor_predicts_the_other_better_than_its_copy(study, inhibited, read):
    regulated = read("timecourses").query("time == 20 and (mean >= 2 or mean <= 0.5)")["site"]
    sites = study["sites"][study["sites"]["site"].isin(regulated)]

    result = sbmlkit.expand(**study | {"sites": sites}, **inhibited, fit_perturbation="MK")

    effects = result.tables["effects"].query("condition == 'LY'").dropna(subset="copy_of_MK")
    errors = effects[["model", "copy_of_MK"]].fillna(0).sub(np.log2(effects["ratio"]), axis=0)
    assert (errors["model"] ** 2).mean() < (errors["copy_of_MK"] ** 2).mean()


def test_reproduce_gives_a_verdict_on_each_claim(reference, monkeypatch, tmp_path):
    monkeypatch.setattr(download, "cache_folder", lambda: tmp_path)
    sbmlkit.data("humphrey2013", source=reference / "phosphoproteome" / "upstream")

    study = sbmlkit.reproduce("expansion", genes=40, workers=1, out=tmp_path / "out")

    findings = study.findings.set_index("finding")
    assert (
        "with the inhibitors swapped 0.74 / 0.73"
        in findings["measured"]["Inhibitor directions in layers 1-30 (MK / LY)"]
    )
    assert findings["verdict"]["Sites after each phase"] == "not reproduced"
    assert (tmp_path / "out" / "report.html").is_file()


def test_defaults_get_the_inhibitors_directions_on_the_papers_311_sites(defaults, read):
    confident = read("published_model").query("layer <= 30")["site"]
    effects = defaults.tables["effects"][
        lambda table: table["site"].isin(confident) & (table["direction"] != 0)
    ]

    right = (np.sign(effects["model"]) == effects["direction"]).groupby(effects["condition"])

    assert right.size().to_dict() == {"MK": 235, "LY": 245}
    assert right.mean()["MK"] >= 0.72 and right.mean()["LY"] >= 0.83
