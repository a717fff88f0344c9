"""The real phosphoproteome, against the results that Lövfors et al. stored."""

import numpy as np
import pandas as pd
import pytest

import sbmlkit
from sbmlkit.analyses.expansion.method import network
from sbmlkit.analyses.expansion.method.fitting import CompiledFitter
from sbmlkit.analyses.expansion.method.grid import Grid
from sbmlkit.analyses.expansion.method.motifs import new_fits
from sbmlkit.analyses.expansion.method.study import Study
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
        "exports": False,
    }


@pytest.fixture(scope="module")
def defaults(study, read):
    ratios = read("inhibitors")[["site", "inhibitor", "mean", "sem", "n"]].assign(time=20)
    changes = {"MK": {"kG4a": "kG4a / 16"}, "LY": {"kG4a": "kG4a / 16", "kG4e": "kG4e / 16"}}
    return sbmlkit.expand(**study, predict=["ins_10_t2d"], changes=changes, perturbations=ratios)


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
    study = Study(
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

    costs = CompiledFitter(study, published_bounds=True)(fits, curves)["cost"].reshape(-1, 3).min(axis=1)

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


def test_defaults_explain_most_regulated_sites_under_the_stated_errors(defaults, read):
    data = read("timecourses")
    usual = (data["sem"] / data["mean"]).groupby(data["site"]).transform("median").clip(lower=0.1025)
    data = data.assign(variance=(data["sem"] ** 2 + (usual * data["mean"]) ** 2) / 2)
    data = data.merge(defaults.tables["time_courses"][["site", "time", "fit"]]).assign(flat=1.0)
    flat, fit = (
        ((data[column] - data["mean"]) ** 2 / data["variance"]).groupby(data["site"]).sum(min_count=8)
        < 15.507
        for column in ("flat", "fit")
    )
    regulated = data.query("time == 20 and (mean >= 2 or mean <= 0.5)")["site"]

    assert (~flat[regulated]).sum() == 1025
    assert (fit & ~flat)[regulated].sum() >= 900


def test_defaults_get_the_inhibitors_directions_on_the_papers_311_sites(defaults, read):
    confident = read("published_model").query("layer <= 30")["site"]
    effects = defaults.tables["effects"][
        lambda table: table["site"].isin(confident) & (table["direction"] != 0)
    ]

    right = (np.sign(effects["model"]) == effects["direction"]).groupby(effects["condition"])

    assert right.size().to_dict() == {"MK": 235, "LY": 245}
    assert right.mean()["MK"] >= 0.72 and right.mean()["LY"] >= 0.83
