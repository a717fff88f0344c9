"""Learning from inhibitors, choosing plausible parents, and predicting from a saved model."""

import numpy as np
import pandas as pd
import pytest

import sbmlkit
from sbmlkit.analyses.expansion.method.kinetics.grid import Grid
from sbmlkit.analyses.expansion.method.kinetics.motifs import NAMES, new_fits
from sbmlkit.analyses.expansion.method.prediction import Networks
from sbmlkit.analyses.expansion.synthetic import THREE_INHIBITORS, synthetic_study


def effects(result, condition):
    return result.predictions.query("condition == @condition").set_index(["site", "time"])


@pytest.fixture
def twins(small):
    """A second kinase, `Alt`, that is nearly the first in the control, but that `half` spares."""
    control = small["inputs"].query("condition == 'control'")
    other = control.assign(site="Alt_T1", value=control["value"] ** 1.001)
    inputs = pd.concat([small["inputs"], other, other.assign(condition="half")])
    return small | {"inputs": inputs, "prior": pd.DataFrame({"source": ["Kin", "Alt"], "target": "Up"})}


def weight_of(result, parent):
    return result.edges.set_index(["site", "parent"])["weight"].get(("Up_S1", parent), 0.0)


@pytest.mark.parametrize(("ratio", "parent"), [(0.6, "Kin_T9"), (1.0, "Alt_T1")])
def test_an_inhibitor_tells_two_kinases_apart_only_if_it_is_fitted(twins, ratio, parent):
    twins["perturbations"] = pd.DataFrame(
        {"site": ["Up_S1"], "condition": "half", "time": 40, "mean": ratio, "sem": 0.02}
    )

    scored, fitted = sbmlkit.expand(**twins), sbmlkit.expand(**twins, fit_perturbation="half")

    assert weight_of(scored, parent) == pytest.approx(0.5, abs=0.05)
    assert weight_of(fitted, parent) > 0.9
    assert fitted.tables["validation"].empty and fitted.tables["effects"]["fitted"].all()


def test_a_kinase_is_preferred_and_each_relation_is_named(twins):
    result = sbmlkit.expand(**twins | {"prior": twins["prior"].assign(source_type=["adaptor", "kinase"])})

    relations = result.edges.set_index(["site", "parent"])["relation"]
    assert weight_of(result, "Alt_T1") > 0.9
    assert (relations["Up_S1", "Alt_T1"], relations["Up_S1", "Kin_T9"]) == ("substrate", "interaction")
    assert set(relations["Down_T2"]) == {"follows"}


def test_a_partial_response_to_an_inhibitor_is_fitted_as_one(partial):
    result = sbmlkit.expand(**partial)

    assert result.sites.set_index("site")["input2"].to_dict() == {
        "Half_S1": "Kin_T9 (bypass)",
        "Whole_S1": "",
    }
    at_40 = effects(result, "drug").xs(40, level="time")
    for column in ("log2_ratio", "model_log2_ratio"):
        np.testing.assert_allclose(at_40[column][["Whole_S1", "Half_S1"]], np.log2([1 / 3, 2 / 3]), atol=0.07)


def test_fold_changes_of_each_condition_are_over_its_own_time_0(small):
    later = small["sites"].query("site == 'Up_S1'")
    u = (5 - 4 * np.exp(-0.2 * later["time"])) / 2
    halved = later.assign(condition="half", mean=21 * u / (10 + u))
    sites = pd.concat([later.assign(condition="control"), halved])

    result = sbmlkit.expand(**small | {"sites": sites})

    assert result.summary["fitted_conditions"] == ["control", "half"]
    assert effects(result, "half")["log2_ratio"]["Up_S1", 40] == pytest.approx(np.log2(15 / 25), abs=0.05)


@pytest.mark.parametrize("known", [1.0, 0.7])
def test_three_inhibitors_find_true_parents_and_stable_edges_hold(known):
    study = synthetic_study(400, known=known, inhibitors=THREE_INHIBITORS, seed=7)
    tables = {name: getattr(study, name) for name in ("sites", "prior", "inputs", "perturbations")}

    result = sbmlkit.expand(
        **tables, fit_perturbation=list(THREE_INHIBITORS), controls=False, rewirings=0, exports=False, seed=0
    )

    edges = result.edges.merge(study.truth[["site", "parent"]].assign(true=1), "left").fillna({"true": 0})
    assert edges.query("in_model")["true"].mean() >= 0.75 * known
    for measure in ("weight", "stability"):
        sure = edges[edges[measure] >= 0.8]
        assert len(sure) > 50 and sure["true"].mean() >= 0.8


def test_a_prior_of_wrong_edges_is_found_out():
    study = synthetic_study(400, known=0.0, seed=7)
    tables = {name: getattr(study, name) for name in ("sites", "prior", "inputs")}

    result = sbmlkit.expand(**tables, controls=False, rewirings=0, exports=False, seed=0)

    named = result.edges.query("relation != 'follows' and parent.str.startswith('Syn')")
    assert len(named) > 100 and named["weight"].max() < 0.8
    assert result.tables["prior_control"]["named_share"].item() < 0.2


def test_a_knock_down_reaches_a_site_only_as_far_as_its_parent_is_the_very_one():
    grid, names = Grid.through(np.array([1.0])), np.array(["input", "parent", "own child", "follower"])
    fits = new_fits(np.array([1, 2, 3, 3]), NAMES.index("phos"), np.array([0, 1, 1, 1]))
    weights, stands_for = np.array([1, 1, 0.5, 0.5]), np.array([1, 1, 1, 1e9])
    networks = Networks(fits[:3], fits, weights, names, grid, 0, stands_for=stands_for)
    cores = dict.fromkeys(["control", "less"], np.ones((1, len(grid.nodes))))

    predicted = networks.predict(cores, np.ones(1), amounts=np.array([[1, 1, 1, 1], [1, 0.1, 1, 1]]))

    assert list(predicted["share_down"]) == [1, 1, 0.5]


def test_a_remainder_carries_over_to_a_like_inhibitor_alone():
    inhibitors = {"a": ("MID",), "like_a": ("MID", "SLOW"), "unlike": ("FAST",)}
    study = synthetic_study(150, inhibitors=inhibitors, seed=3)
    ratios = study.perturbations.copy()
    names = ratios["site"].unique()
    off_target = pd.Series(np.random.default_rng(0).normal(0, 1, len(names)), names)
    ratios["value"] *= np.exp2(ratios["site"].map(off_target))

    result = sbmlkit.expand(
        sites=study.sites, prior=study.prior, inputs=study.inputs, perturbations=ratios,
        fit_perturbation="a", controls=False, rewirings=0, exports=False, seed=0,
    )  # fmt: skip

    own, like, unlike = (effects(result, name)["remainder"].xs(20, level="time") for name in inhibitors)
    assert own.corr(off_target) > 0.9
    np.testing.assert_allclose(like, own / 2**0.5, rtol=0.06, atol=1e-6)
    np.testing.assert_allclose(unlike, 0, atol=1e-6)


def test_a_knock_down_reaches_the_children_and_nothing_else(demo):
    edge = demo.edges[demo.edges["parent"].isin(demo.sites["site"])].nlargest(1, "weight").iloc[0]
    gene = edge["parent"].split("_")[0]

    predicted = effects(demo.predict({"less": {gene: f"0.25 * {gene}"}}), "less")

    np.testing.assert_allclose(predicted["model_log2_ratio"][edge["parent"]], -2, atol=1e-6)
    assert (predicted["log2_ratio"][edge["site"]] * edge["sign"] < -0.1).all()
    untouched = predicted[(predicted["log2_ratio"] == 0) & (predicted["spread"] == 0)]
    assert len(untouched) > 0 and (untouched[["share_down", "share_up"]] == 0).all(axis=None)


def test_a_site_that_does_not_respond_gets_no_direction(demo):
    flat = demo.predictions.query("flat")

    assert len(flat) > 0 and (flat[["share_down", "share_up"]] == 0).all(axis=None)


def test_an_effect_of_zero_has_no_direction(small):
    control = small["inputs"].query("condition == 'control'")
    same = control.assign(condition="same", value=control["value"] * (1 - 1e-12))

    predicted = sbmlkit.expand(**small | {"inputs": pd.concat([control, same])}).predictions

    assert (predicted[["log2_ratio", "share_down", "share_up"]] == 0).all(axis=None)


def test_a_saved_model_takes_new_curves_or_a_share_of_an_input(small, command, tmp_path):
    result = sbmlkit.expand(**small, out=tmp_path / "model")

    status, printed = command(
        "predict", tmp_path / "model", "--change=half:Kin=Kin/2", "--out", tmp_path / "new"
    )

    assert status == 0 and "half is predicted to lower 1 sites and raise 1" in printed
    for later in (sbmlkit.open(tmp_path / "new"), result.predict(inputs=small["inputs"])):
        assert effects(later, "half")["log2_ratio"]["Up_S1", 40] == pytest.approx(np.log2(15 / 25), abs=0.03)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"Upp": 0.1}, "Did you mean 'Up'"), ({"Up": -1}, "no share"), ({"Up": "k"}, "no share")],
)
def test_a_wrong_change_names_its_cause(small, change, message):
    with pytest.raises(sbmlkit.InputError, match=message):
        sbmlkit.expand(**small, controls=False).predict({"less": change})
