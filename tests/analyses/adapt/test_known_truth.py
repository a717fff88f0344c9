"""Synthetic data from a nonlinear pathway in which one parameter of five drifts."""

import numpy as np
import pandas as pd
import pytest
import roadrunner
from drifting_pathways import (
    BRANCHED,
    TRUTH,
    branched_outputs,
    branched_problem,
    chain_problem,
    fold_at,
    problem_of,
)

import sbmlkit

QUICK = {"segments": 30, "seed": 0, "workers": 1}


def change_of(result, condition="treated"):
    return result.tables["changes"].query("condition == @condition").iloc[1:]


@pytest.mark.parametrize(("replicates", "paper"), [(0, False), (4, False), (0, True), (4, True)])
def test_the_named_parameter_is_recovered_within_a_tenth(replicates, paper):
    problem = branched_problem(seed=0, replicates=replicates)

    result = sbmlkit.adapt(problem, paper=paper, vary=["V2"], samples=250 if paper else 60, **QUICK)

    change = change_of(result)
    np.testing.assert_allclose(change["median"], fold_at(change["time"], 2.5), rtol=0.1)
    held = result.accepted("V1")
    assert (held == held.isel(time=0)).all()
    assert result.determinacy.set_index("id").loc["V2", "direction"] == "rises"


def test_the_drifting_parameter_alone_is_named_with_all_free():
    for seed in range(3):
        drift = sbmlkit.adapt(branched_problem(seed=seed), samples=40, **QUICK).drift

        assert list(drift["id"][drift["verdict"] == "drifts"]) == ["V2"]


@pytest.mark.parametrize(("seed", "noise"), [(0, 0.03), (1, 0.03), (2, 2e-5), (3, 0.03)])
def test_nothing_is_reported_on_data_without_drift(seed, noise):
    problem = branched_problem(fold=1, seed=seed, noise=noise, replicates=3 * (seed % 2))

    result = sbmlkit.adapt(problem, samples=40, **QUICK)

    assert result.fits_data
    assert set(result.drift["verdict"]) == {"no evidence"}
    assert not {"rises", "falls"} & set(result.determinacy["direction"])


@pytest.mark.parametrize(("fold", "named"), [(1, set()), (2.5, {"V2"})])
def test_too_low_a_guess_of_the_noise_is_not_taken_for_drift(fold, named):
    # One measurement a point with 10% noise. Its level is estimated, and the nominal value is far too low.
    problem = branched_problem(fold=fold, seed=1, noise=0.1, replicates=1, nominal_noise=0.02)

    result = sbmlkit.adapt(problem, samples=60, **QUICK)

    assert set(result.drift["id"][result.drift["verdict"] != "no evidence"]) == named
    assert result.tables["noise"]["median"].item() == pytest.approx(0.1, rel=0.5)


def test_each_condition_has_its_own_drift():
    outputs = {"wild_type": branched_outputs("V2", 2.5), "knockout": branched_outputs("V2", 0.6)}

    result = sbmlkit.adapt(problem_of(BRANCHED, TRUTH, outputs, seed=1), vary=["V2"], samples=60, **QUICK)

    assert change_of(result, "wild_type")["median"].iloc[-1] == pytest.approx(2.5, rel=0.1)
    assert change_of(result, "knockout")["median"].iloc[-1] == pytest.approx(0.6, rel=0.1)
    assert [text.get_text() for text in result.plot("parameters").legends[0].get_texts()] == list(outputs)


@pytest.mark.parametrize("paper", [False, True])
def test_a_course_needs_no_steady_state(paper):
    times = np.linspace(0, 10, 11)
    exact = 5 * np.exp(-0.1 * times - 0.01 * np.maximum(times - 2, 0) ** 2)  # k = 0.1 + 0.02 (t - 2)
    model = "loss: A => ; k * A; A = 5; k = 1"
    problem = problem_of(
        model, {"k": 1.0}, {"treated": {"A": exact}}, seed=0, noise=0.001, times=times, equilibrates=False
    )

    result = sbmlkit.adapt(problem, paper=paper, samples=40, **QUICK | {"segments": 100})

    course = result.trajectories.query("id == 'k'")
    np.testing.assert_allclose(course["median"], 0.1 + 0.02 * np.maximum(course["time"] - 2, 0), rtol=0.1)


def test_a_level_that_no_flux_fixes_is_said_to_echo_the_prior():
    outputs = {
        "treated": {name: course for name, course in branched_outputs("V2", 2.5).items() if name in "ABC"}
    }
    formulas = {"turnover": "first / A"}

    without_flux = sbmlkit.adapt(
        problem_of(BRANCHED, TRUTH, outputs, seed=0), formulas=formulas, samples=80, **QUICK
    )
    with_flux = sbmlkit.adapt(branched_problem(seed=0), formulas=formulas, samples=80, **QUICK)

    for name in ("V1", "turnover"):
        assert without_flux.determinacy.set_index("id").loc[name, "level"] == "echoes the prior"
        assert with_flux.determinacy.set_index("id").loc[name, "level"] == "determined"


@pytest.mark.parametrize("paper", [False, True])
def test_plain_roadrunner_replays_an_exported_member(paper):
    result = sbmlkit.adapt(branched_problem(seed=0), paper=paper, samples=20, **QUICK)
    member = int(result.members.query("outcome == 'accepted'")["sample"].iloc[0])

    runner = roadrunner.RoadRunner(result.member_sbml(member))
    runner.integrator.relative_tolerance = 1e-8
    replayed = runner.simulate(
        times=list(result.data["time"].to_numpy()), selections=["[A]", "[B]", "[C]", "V2", "drain"]
    )

    for column, name in enumerate(["A", "B", "C", "V2", "drain"]):
        np.testing.assert_allclose(replayed[:, column], result.accepted(name).sel(sample=member), rtol=1e-4)
    scored = sbmlkit.simulate(result.member_problem(member))
    assert scored.chi2 == pytest.approx(result.members["chi2"][member], rel=1e-2)


@pytest.mark.parametrize(("paper", "least"), [(False, 19), (True, 10)])
def test_members_are_found_where_most_random_starts_have_no_steady_state(paper, least):
    result = sbmlkit.adapt(chain_problem(8), paper=paper, samples=20, **QUICK)

    assert result.summary["failed"] <= 1
    assert result.summary["accepted"] >= least
    assert result.drift["id"].iloc[0] == "V3"


@pytest.mark.parametrize("paper", [False, True])
def test_periods_events_log_scale_and_a_parameter_that_a_condition_sets(paper):
    """A is near its steady state dose / k. The dose doubles at time 5 by a period, and again at
    7.5 by an event."""
    times = np.arange(0.0, 11)
    rate = 100 * (1 + times / 10)
    dose = np.select([times <= 5, times < 7.5], [100, 200], 400)
    problem = sbmlkit.make_problem(
        "=> A; dose; A => ; k * A; A = 0; k = 1; dose = 100; at time >= 7.5 && dose > 150: dose = 400",
        parameters=pd.DataFrame(
            {"parameterId": ["k_fed", "gain"], "lowerBound": 1, "upperBound": 1e4, "nominalValue": [50, 3]}
            | {"estimate": ["true", "false"]}
        ),
        observables=pd.DataFrame(
            [
                {
                    "observableId": "y",
                    "observableFormula": "gain * A",
                    "noiseFormula": 0.01,
                    "noiseDistribution": "log-normal",
                }
            ]
        ),
        conditions=pd.DataFrame(
            {"conditionId": ["fed", "more"], "targetId": ["k", "dose"], "targetValue": ["k_fed", 200]}
        ),
        experiments=pd.DataFrame(
            {"experimentId": "e", "time": [-np.inf, 5], "conditionId": ["fed", "more"]}
        ).pipe(lambda table: pd.concat([table, pd.DataFrame([{"experimentId": "e", "time": 0}])])),
        measurements=pd.DataFrame(
            {"observableId": "y", "experimentId": "e", "time": times, "measurement": 3 * dose / rate}
        ),
    )

    result = sbmlkit.adapt(problem, vary=["k_fed"], paper=paper, **QUICK | {"samples": 5, "segments": 10})

    np.testing.assert_allclose(result.accepted("k").median("sample"), rate, rtol=0.03)
    member = int(result.members.query("outcome == 'accepted'").sort_values("chi2")["sample"].iloc[0])
    replayed = sbmlkit.timecourse(result.member_sbml(), times, "roadrunner")
    np.testing.assert_allclose(replayed["A"], result.accepted("A").sel(sample=member), rtol=1e-4)
