"""What `expand` decides, on problems whose answer is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import sbmlkit
from sbmlkit.analyses.expansion.method import scoring
from sbmlkit.analyses.expansion.method.pairs import rewire
from sbmlkit.analyses.expansion.method.paper.data import moderate
from sbmlkit.analyses.expansion.method.tables import credible_parents


def by_site(result, column):
    return result.sites.set_index("site")[column].to_dict()


def test_rising_and_falling_sites_get_their_motifs_and_flat_ones_stay_apart(small):
    result = sbmlkit.expand(**small)

    assert by_site(result, "motif") == {"Up_S1": "phos", "Down_T2": "dephos"}
    assert list(result.tables["flat_sites"]["site"]) == ["Flat_S3"]
    assert (result.summary["sites"], result.summary["layers"]) == (2, 1)


def test_the_published_procedure_takes_flat_sites_in_without_counting_them(small):
    result = sbmlkit.expand(**small, paper=True)

    assert (result.summary["sites"], result.summary["explained"]) == (3, 2)


def test_predictions_compare_unscaled_levels(small):
    predicted = sbmlkit.expand(**small).predictions.set_index(["site", "time"])["log2_ratio"]

    for time, u in ((0, 1), (40, 5)):
        assert predicted["Up_S1", time] == pytest.approx(np.log2((10 + u) / (20 + u)), abs=0.03)
        assert predicted["Down_T2", time] == pytest.approx(np.log2((1 + u) / (1 + u / 2)), abs=0.03)


def test_the_best_parent_wins_by_default_and_the_first_in_the_paper(small):
    control = small["inputs"].query("condition == 'control'")
    nearly = control.assign(site="Near_S1", value=5 - 4 * np.exp(-0.22 * control["time"]))
    nearly["value"] *= 1 + 0.06 * np.sin(nearly["time"] / 4)
    small |= {"inputs": pd.concat([control, nearly]), "errors": "measured"}
    equal = pd.DataFrame({"source": ["Near", "Kin"], "target": "Up"})

    default = sbmlkit.expand(**small | {"prior": equal})
    firsts = {
        by_site(sbmlkit.expand(**small | {"prior": equal, "seed": s}, paper=True), "input1")["Up_S1"]
        for s in range(6)
    }

    assert by_site(default, "input1")["Up_S1"] == "Kin_T9"
    assert list(default.parents.query("site == 'Up_S1'")["input1"]) == ["Kin_T9", "Near_S1"]
    assert firsts == {"Kin_T9", "Near_S1"}


def test_confidence_levels_open_from_the_highest(small):
    result = sbmlkit.expand(**small | {"prior": small["prior"].assign(confidence=[2, 7, 1])})

    assert by_site(result, "layer") == {"Down_T2": 1, "Up_S1": 2}


def test_a_sign_rules_out_the_opposite_motif(small):
    small |= {"prior": small["prior"].assign(sign=-1), "data_driven": False}

    assert by_site(sbmlkit.expand(**small), "motif") == {"Down_T2": "dephos"}
    assert len(sbmlkit.expand(**small, signs=False).sites) == 2


def test_a_residue_reaches_that_site_alone(small):
    result = sbmlkit.expand(**small | {"prior": small["prior"].assign(residue=["S1", "S77", ""])})

    assert by_site(result, "phase") == {"Up_S1": "responders", "Down_T2": "data_driven"}
    assert list(result.tables["unmatched"]["name"]) == ["Down_S77"]


def test_units_of_time_and_of_inputs_do_not_matter(small):
    sites, inputs = small["sites"], small["inputs"]
    rescaled = {
        "sites": sites.assign(time=sites["time"] * 60),
        "inputs": inputs.assign(time=inputs["time"] * 60, value=inputs["value"] * 1e-9),
    }

    first, second = (sbmlkit.expand(**small | change).predictions["log2_ratio"] for change in ({}, rescaled))

    np.testing.assert_allclose(first, second, atol=1e-3)


@pytest.mark.parametrize("table", ["inputs", "perturbations"])
def test_a_table_in_another_unit_of_time_is_converted(small, table):
    small["perturbations"] = pd.DataFrame({"site": ["Up_S1"], "condition": "half", "time": 20, "value": 0.6})
    expected = sbmlkit.expand(**small).tables["effects"]
    small["sites"] = small["sites"].rename(columns={"time": "time (min)"})
    small[table] = small[table].assign(time=60 * small[table]["time"]).rename(columns={"time": "time (s)"})

    result = sbmlkit.expand(**small)

    pd.testing.assert_frame_equal(result.tables["effects"], expected)
    assert result.summary["time_unit"] == "min" and result.report().reading


def test_an_input_that_starts_at_zero_can_raise_a_site(small):
    inputs = small["inputs"].query("condition == 'control'")

    result = sbmlkit.expand(**small | {"inputs": inputs.assign(value=inputs["value"] - 1)})

    assert by_site(result, "motif")["Up_S1"] == "basal_phos"
    fitted = result.tables["time_courses"].query("site == 'Up_S1'")
    np.testing.assert_allclose(fitted["fit"], fitted["mean"], rtol=0.04)


def test_missing_points_lower_the_degrees_of_freedom(small):
    result = sbmlkit.expand(**small | {"sites": small["sites"].drop(index=[0, 1])})

    assert by_site(result, "limit") == pytest.approx({"Up_S1": 9.488, "Down_T2": 12.592}, abs=1e-3)


@pytest.mark.parametrize("paper", [False, True])
def test_a_response_that_no_parent_fits_gives_an_empty_model_and_says_so(small, paper, tmp_path):
    rising = small["sites"].query("site == 'Up_S1'")
    small |= {"sites": rising.assign(mean=[9, 9, 9, 1, 1, 9.0], sem=0.03), "exports": True, "rewirings": 1}

    sbmlkit.expand(**small, paper=paper, submodel="Up", out=tmp_path)

    result = sbmlkit.open(tmp_path)
    assert result.sites.empty and list(result.tables["unexplained_sites"]["site"]) == ["Up_S1"]
    assert "No parent fits any site that responds." in result.report().warnings


@pytest.mark.parametrize("paper", [False, True])
def test_roadrunner_with_pypesto_finds_the_same_model(small, paper):
    small |= {"sites": small["sites"].query("site == 'Down_T2'"), "prior": small["prior"].assign(sign=-1)}
    small["sites"] = small["sites"].assign(mean=small["sites"]["mean"] * [1.04, 0.97, 1, 1.02, 0.96, 1])
    small |= {"errors": "measured", "paper": paper, "controls": False}

    ours, theirs = sbmlkit.expand(**small), sbmlkit.expand(**small, engine="roadrunner", optimizer="pypesto")

    assert by_site(theirs, "motif") == by_site(ours, "motif")
    assert by_site(theirs, "cost") == pytest.approx(by_site(ours, "cost"), abs=0.2)


def test_workers_and_perturbation_data_do_not_change_the_model(demo):
    other = demo.tables["effects"][["site", "condition", "time"]].assign(value=7.0)

    again = sbmlkit.expand("demo", perturbations=other, seed=0, workers=2, exports=False)

    for name in ("parents", "edges", "predictions", "prior_control", "controls"):
        pd.testing.assert_frame_equal(
            again.tables[name], demo.tables[name], check_dtype=False, check_exact=True
        )


def test_the_likely_parents_mostly_hold_the_true_one(demo):
    truth = demo.tables["true_network"][lambda table: table["site"].isin(demo.sites["site"])]
    likely = credible_parents(demo.parents)

    assert len(truth.merge(likely, on=["site", "parent"])) / len(truth) > 0.85
    assert len(likely) / len(demo.sites) < 4.5
    np.testing.assert_allclose(demo.parents.groupby("site")["weight"].sum(), 1)


def test_moderated_errors_follow_their_formula():
    mean, sem = np.array([[2.0, 2, 2], [1, 1, 1]]), np.array([[0, 0.6, 0.8], [0.01, 0.01, np.nan]])

    expected = [np.sqrt((sem[0] ** 2 + 0.6**2) / 2), [np.sqrt(0.0101 / 2), np.sqrt(0.0101 / 2), 0.1]]
    np.testing.assert_allclose(moderate(mean, sem, 0.1), expected)


def test_scores_count_a_missing_prediction_as_wrong():
    effects = pd.DataFrame(
        {
            "gene": list("AABCD"),
            "condition": "drug",
            "ratio": [0.5, 0.2, 3, 2, 1.01],
            "direction": [-1, -1, 1, 1, 0],
            "own_fold": [3, 2, 0.5, 4, 1],
            "model": [-1, 1, np.nan, 2, 0.5],
        }
    )

    scores = scoring.score(
        scoring.with_baselines(effects), ["model", *scoring.BASELINES], np.random.default_rng(0)
    )

    assert list(scores["accuracy"]) == [0.5, 0.5, 0.75]
    assert (scores["coverage"][0], scores["gain"][0], scores["scored"][0]) == (0.75, -0.25, 4)
    assert scores["spearman"][0] == pytest.approx(spearmanr([-1, 1, 0, 2, 0.5], effects["ratio"])[0])


def test_rewiring_keeps_each_measured_genes_edges():
    nodes = pd.DataFrame({"gene": list("KABC"), "is_core": [True, False, False, False]})
    edges = pd.DataFrame({"source": list("KKAABXK"), "target": list("ABBCCAY"), "residue": ""})

    rewired = rewire(edges, nodes, np.random.default_rng(1))

    assert sorted(rewired["source"]) == list("AABKK") and sorted(rewired["target"]) == list("ABBCC")
    assert list(rewired["target"]) != list("ABBCC")
