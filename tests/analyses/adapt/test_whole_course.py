"""What a study brings: groups, animals, genes, limits and censored values; and fits that must not pass."""

import numpy as np
import pandas as pd
import pytest
from drifting_pathways import BRANCHED, TIMES, TRUTH, branched_outputs, branched_problem, fold_at, problem_of
from drifting_truths import diet_truth, scores

import sbmlkit

QUICK = {"samples": 60, "segments": 14, "seed": 0, "workers": 1}


def pools_only(**folds):
    """Without a flux, the data cannot fix how fast the pathway turns over."""
    outputs = {
        name: {k: v for k, v in branched_outputs("V2", fold).items() if k in "ABC"}
        for name, fold in folds.items()
    }
    return problem_of(BRANCHED, TRUTH, outputs, seed=0)


@pytest.fixture(scope="module")
def diet():
    truth = diet_truth(1, "one")
    return truth, sbmlkit.adapt(truth.problem, **QUICK | {"samples": 100, "segments": 42})


def test_a_diet_study_with_animals_an_input_and_estimated_noise_is_recovered(diet):
    truth, result = diet

    found = scores(truth, result)

    assert result.fits_data
    assert result.summary["accepted"] >= 0.95 * 300
    assert found["squared_error"] < found["nothing_changes"]
    assert min(found["parameters_covered"], found["outputs_covered"]) >= 0.85
    assert found["wrongly_named"] == 0
    np.testing.assert_allclose(result.tables["noise"]["median"], 0.15, rtol=0.25)


def test_a_report_on_groups_leads_with_their_contrasts(diet):
    report = diet[1].report()

    assert report.conclusions[0].startswith("fat over chow")
    assert [section.name for section in report.sections if not section.detail][:2] == ["contrasts", "outputs"]


def test_what_a_run_did_not_make_is_a_missing_attribute(diet):
    assert hasattr(diet[1], "contrasts")
    assert not hasattr(diet[1], "validation")
    with pytest.raises(sbmlkit.InputError, match="validate=True"):
        _ = diet[1].validation


def test_a_report_on_many_groups_sums_them_up():
    folds = {"a": 1, "b": 2.5, "c": 0.5, "d": 2.5, "e": 1, "f": 1, "g": 1}
    outputs = {name: branched_outputs("V2", fold) for name, fold in folds.items()}
    model = f'{BRANCHED}B is "bile acid"'

    report = sbmlkit.adapt(problem_of(model, TRUTH, outputs, seed=0), **QUICK | {"samples": 25}).report()

    assert "bile acid in c over a" in report.conclusions[0]
    assert report.conclusions[1] == "The data show drift in V2: it falls in c; rises in b, d."
    by_group = next(own.table for own in report.sections if own.title == "Drift by group")
    assert float(by_group.set_index("parameter").loc["V2", "b"]) == pytest.approx(2.5, rel=0.15)


def test_the_ensemble_runs_to_the_stored_trajectories_and_widens_past_the_data(diet):
    result = diet[1]

    predicted = (
        sbmlkit.predict(result, until=168, seed=0, workers=1)
        .tables["predictions"]
        .query("condition == 'fat'")
    )

    both = predicted.merge(result.trajectories, on=["id", "condition", "time"]).query("id == 'F'")
    np.testing.assert_allclose(both["median_x"], both["median_y"], rtol=1e-3)
    liver = predicted.query("id == 'L'").set_index("time")
    assert (liver["upper"] / liver["lower"])[168] > 1.1 * (liver["upper"] / liver["lower"])[84]


def test_groups_share_their_baseline_so_their_ratio_is_better_known_than_their_levels():
    result = sbmlkit.adapt(pools_only(control=1, treated=2.5), vary=["V2"], **QUICK)

    level = result.trajectories.query("id == 'V2' and time == 100").iloc[0]
    ratio = result.contrasts.query("id == 'V2' and time == 100").iloc[0]
    assert level["upper"] / level["lower"] > 3
    assert ratio["lower"] < 2.5 < ratio["upper"] < 1.4 * ratio["lower"]


def test_a_group_measured_only_at_the_start_or_only_at_the_end_is_used():
    problem = problem_of(
        BRANCHED, TRUTH, dict.fromkeys(["before", "late"], branched_outputs("V2", 2.5)), seed=0
    )
    table = problem.tables["measurements"]
    kept = table["time"].astype(float) == np.where(table["simulationConditionId"] == "before", 0, 100)

    result = sbmlkit.adapt(problem.with_tables(measurements=table[kept]), vary=["V2"], **QUICK)

    assert result.summary["points"] == 10
    assert result.changes["median"].iloc[-1] == pytest.approx(2.5, rel=0.1)


def test_a_model_that_cannot_fit_is_said_not_to():
    result = sbmlkit.adapt(branched_problem(seed=0), vary=["V1"], **QUICK | {"samples": 20})

    assert result.fits_data is False
    assert "does not fit" in result.report().warnings[0]
    assert "Nothing can be concluded" in result.report().conclusions[0]


def test_estimated_noise_does_not_hide_a_misfit_that_replicates_show():
    times = np.arange(7.0)
    outputs = {"c": {"A": 13 * np.exp(-0.3 * times)}}  # the model starts at 10
    options = {"seed": 0, "noise": 0.04, "replicates": 3, "times": times, "equilibrates": False}
    problem = problem_of("A => ; k * A; A = 10; k = 0.3", {"k": 0.3}, outputs, **options)

    result = sbmlkit.adapt(problem, **QUICK | {"samples": 30})

    assert result.fits_data is False
    assert "at the start" in result.report().advice[0]


def test_a_parameter_on_its_bound_is_named_and_more_samples_are_not_advised():
    problem = branched_problem(seed=0).with_parameters({"V2": {"upper": 4.0}})

    result = sbmlkit.adapt(problem, vary=["V2"], **QUICK | {"samples": 15})

    assert result.summary["on_bounds"] == ["V2"]
    assert result.accepted("V2").max() <= 4
    assert "more samples" not in " ".join(result.report().advice)


def test_a_limit_holds_a_flux_that_the_data_leave_open():
    free, limited = (
        sbmlkit.adapt(pools_only(c=2.5), limits=limits, **QUICK) for limits in ([], ["first <= 2"])
    )

    assert free.accepted("first").quantile(0.9) > 4
    assert limited.accepted("first").max() < 2 * 1.06
    assert limited.fits_data
    assert limited.summary["accepted"] >= 57


def test_a_censored_value_bounds_the_output_and_does_not_pull_it_to_the_limit():
    problem = branched_problem(seed=0)
    table, true = problem.tables["measurements"].copy(), branched_outputs("V2", 2.5)["B"]
    below = (table["observableId"] == "obs_B") & (table["measurement"].astype(float) < 0.5)
    table.loc[below, "measurement"] = "<0.5"

    result = sbmlkit.adapt(problem.with_tables(measurements=table), vary=["V2"], **QUICK)

    late = result.accepted("B").sel(time=100)
    assert below.sum() >= 3
    assert result.fits_data
    assert late.min() < true[-1] < late.max() < 0.53


@pytest.mark.parametrize("replicates", [0, 3])
def test_an_sd_of_zero_and_identical_replicates_are_not_taken_for_certainty(replicates):
    problem = branched_problem(seed=0, replicates=replicates)
    table = problem.tables["measurements"].copy()
    first = table["time"].astype(float) == 0
    if replicates:
        table.loc[first, "measurement"] = (
            table[first].groupby("observableId")["measurement"].transform("first")
        )
    else:
        table.loc[first, "noiseParameters"] = "0"

    result = sbmlkit.adapt(problem.with_tables(measurements=table), vary=["V2"], **QUICK)

    assert result.fits_data
    assert result.accepted("A").sel(time=0).std() > 0.002
    assert ("Identical replicates" if replicates else "SD of 0") in result.summary["notes"][0]


@pytest.mark.parametrize("times", [TIMES, TIMES[-1:]])
def test_the_data_favour_a_true_couple_and_refuse_a_wrong_one(times):
    problem = branched_problem(seed=0, noise=0.1)
    genes = pd.DataFrame({"gene": "G", "time": times, "mean": fold_at(times, 2.5), "sd": 0.05})

    true, wrong = (
        sbmlkit.adapt(problem, genes=genes, couples=pd.DataFrame({"parameter": [name], "gene": "G"}), **QUICK)
        for name in ("V2", "V1")
    )

    assert true.summary["genes"]["log_bayes_factor"] > 0 > wrong.summary["genes"]["log_bayes_factor"]
    assert true.tables["couplings"]["upper"].item() > 0.8 > 0.1 > wrong.tables["couplings"]["median"].item()
    assert wrong.changes.query("id == 'V1'")["median"].iloc[-1] == pytest.approx(1, abs=0.1)


def test_laplace_noise_lets_an_outlying_animal_count_for_little():
    problem = branched_problem(seed=0, replicates=5)
    table, observables = problem.tables["measurements"].copy(), problem.tables["observables"]
    table.loc[table.index[table["observableId"] == "obs_B"][-1], "measurement"] = "1.5"
    problem = problem.with_tables(
        measurements=table, observables=observables.assign(noiseDistribution="laplace")
    )

    result = sbmlkit.adapt(problem, vary=["V2"], **QUICK | {"samples": 30})

    true = branched_outputs("V2", 2.5)["B"][-1]
    assert result.accepted("B").sel(time=100).median() == pytest.approx(
        true, abs=0.05
    )  # the mean is 0.26 higher


def test_genes_of_one_group_serve_that_group():
    genes = pd.DataFrame(
        {"gene": "G", "condition": "treated", "time": TIMES, "mean": fold_at(TIMES, 2.5), "sd": 0.05}
    )
    couples = pd.DataFrame({"parameter": ["V2"], "gene": "G"})

    result = sbmlkit.adapt(
        pools_only(control=1, treated=2.5),
        vary=["V2"],
        genes=genes,
        couples=couples,
        **QUICK | {"samples": 20},
    )

    assert result.tables["couplings"].set_index("condition")["median"].to_dict() == {
        "treated": pytest.approx(1, abs=0.15)
    }
    assert "Gene expression" in result.report().to_html({})


def test_an_event_that_a_state_triggers_is_fitted_by_the_engine():
    """A tank that fills at the rate k is emptied whenever it is full. A second one counts the inflow."""
    times = np.arange(5.0)
    model = "=> A; k; => B; k; A = 0; B = 1; k = 1; at A > 0.77: A = 0"
    total = 1 + (np.exp(0.2 * times) - 1) / 0.2
    outputs = {"c": {"B": total, "A": np.append(0.01, (total[1:] - 1) % 0.77)}}
    problem = problem_of(model, {"k": 1.0}, outputs, seed=0, noise=0.01, times=times, equilibrates=False)
    table = problem.tables["measurements"]
    problem = problem.with_tables(
        measurements=table.assign(noiseParameters=np.where(table["observableId"] == "obs_A", 0.3, 0.02))
    )

    result = sbmlkit.adapt(problem, **QUICK | {"samples": 10})

    assert result.accepted("A").max() <= 0.7701
    assert result.accepted("k").sel(time=3).median() == pytest.approx(np.exp(0.6), rel=0.1)


def test_left_out_times_are_predicted_better_than_without_drift():
    problem = branched_problem(seed=0)

    result = sbmlkit.adapt(problem, vary=["V2"], validate=True, **QUICK | {"samples": 20})

    found, at = result.summary["validation"], result.validation.query("id == 'obs_B' and time == 10").iloc[0]
    assert found["points"] == 5 * 6
    assert found["error"] < found["straight_lines"] < found["no_drift"]
    assert at["line"] == pytest.approx(
        problem.measurements.query("observable == 'obs_B' and time in (0, 20)")["value"].mean()
    )


def test_the_published_study_runs_by_both_methods():
    study = sbmlkit.reproduce("adapt", samples=55, workers=1)

    verdicts = study.findings.set_index("finding")["verdict"]
    assert verdicts.filter(like="particle secretion falls").str.endswith("agree)").tolist() == [True, True]
    assert verdicts.filter(like="FFA is about 80%").iloc[-1] == "not determined by the data"
    assert set(study.tables["steps"]["time"]) == set(range(22))
    assert "settle" in study.report().to_text()
    assert "What liver triglyceride depends on" in study.report().to_html({})
