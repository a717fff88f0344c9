"""`predict` against closed forms. The pool x' = k - d x rests at k / d."""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sbmlkit
from sbmlkit.estimation import batches
from sbmlkit.estimation.ensemble import Drift, Members

MODEL = "inflow: -> x; k\noutflow: x -> ; d * x\nk = 1; d = 1; x = 3; total := 2 * x"
PARAMETERS = {"k": ("log10", 1e-3, 1e3, 2), "d": ("log10", 1e-3, 1e3, 0.5)}
predict = partial(sbmlkit.predict, seed=1, workers=1)


@pytest.fixture(scope="module")
def pool(make):
    rows = {"preequilibrationConditionId": "c"}
    return make(MODEL, PARAMETERS, "outflow + x", [0, 4, 10], [6, 6, 6], noise=0.3, rows=rows)


@pytest.fixture(scope="module")
def draws():
    return np.exp(np.random.default_rng(0).normal(np.log([2, 0.5]), 0.2, (400, 2)))


@pytest.fixture(scope="module")
def stepped(pool, draws):
    ensemble = sbmlkit.Ensemble.constant(pool, draws)
    return predict(ensemble, changes="more:k=1.5*k@2", until=12, formulas={"half": "y / 2"})


def course(table, name, **labels):
    rows = table[(table[list(labels)] == pd.Series(labels)).all(axis=1) & (table["id"] == name)]
    return rows.set_index("time")


def ends(values):
    return np.quantile(values, [0.5, 0.025, 0.975], axis=-1).T


def test_a_step_change_follows_the_closed_form(stepped, draws):
    found, (k, d) = course(stepped.predictions, "x", scenario="more"), draws.T
    ratio = 1 + 0.5 * -np.expm1(-d * np.maximum(found.index.to_numpy()[:, None] - 2, 0))

    np.testing.assert_allclose(found[["median", "lower", "upper"]], ends(k / d * ratio), rtol=1e-5)
    paired = course(stepped.contrasts, "x", a="more", b="unchanged")
    np.testing.assert_allclose(paired[["median", "lower", "upper"]], ends(ratio), rtol=1e-5)
    assert paired["probability"].tolist() == [1.0 if time > 2 else 0.5 for time in paired.index]
    assert set(stepped.predictions["id"]) == {"y", "half", "x", "inflow", "outflow", "total", "k"}
    assert found.index[-1] == 12


def test_a_saved_prediction_opens_with_its_report_and_members(stepped, draws, tmp_path):
    import roadrunner

    again = sbmlkit.open(stepped.save(tmp_path / "out"))

    assert again.report().to_text() == stepped.report().to_text()
    assert "more / unchanged" in again.report().conclusions[0]
    assert again.plot().axes and (tmp_path / "out/scenarios/more.xml").read_text() == again.member_sbml()
    k, d = draws[7]
    last = roadrunner.RoadRunner(again.member_sbml(7)).simulate(0, 12, 2, ["x"])[-1, 0]
    assert last == pytest.approx(k / d * (1.5 - 0.5 * np.exp(-10 * d)), rel=1e-4)


@pytest.mark.parametrize(
    ("changes", "name", "expected"),
    [
        (["s:outflow=2*outflow"], "y", lambda t: 2 * (2 + 2 * np.exp(-t))),
        (["s:x=x+1@3"], "x", lambda t: 4 + (t >= 3) * np.exp(-(t - 3) / 2)),
        (["s:total=total+time@3"], "total", lambda t: 8 + (t >= 3) * t),
        (["s:k=2*k@1", "s:k=k/4@5"], "inflow", lambda t: np.select([t < 1, t < 5], [2, 4], 1)),
        (["s:k=d*x", "s:x=1"], "x", np.ones_like),
    ],
)
def test_fluxes_states_and_rules_can_be_changed(pool, changes, name, expected):
    found = course(predict(pool, changes=changes).predictions, name, scenario="s")

    np.testing.assert_allclose(found["median"], expected(found.index.to_numpy()), rtol=1e-5)


def test_an_exported_output_follows_a_changed_flux(make):
    import roadrunner

    result = predict(make(MODEL, PARAMETERS, "inflow", [1], [1]), changes="more:inflow=3*inflow")

    assert roadrunner.RoadRunner(result.member_sbml()).simulate(0, 1, 2, ["y"])[-1, 0] == pytest.approx(6)


def test_a_difference_that_has_passed_is_still_told(pool):
    text = predict(pool, changes="bolus:x=x+4@2", until=50).report().to_text()

    assert "Largest ratios: 2 for y at time 2." in text


def test_the_headline_is_not_the_ratio_of_what_has_faded_and_names_states(make):
    model = "x' = -k * x; x = 1; z' = q; z = 1; k = 1; q = 0"
    problem = make(model, {"k": ("lin", 0, 9, 1)}, "x", [20], [1])

    slow, hidden, _ = (
        predict(problem, changes=["slow:k=k/2", "hidden:q=1"], times=[0, 1, 20]).report().conclusions
    )

    assert slow.endswith(f"{np.exp(0.5):.3g} for y at time 1.")
    assert hidden.endswith("no output differs. These states differ: 21 for z at time 20.")


def test_a_dose_changes_the_start_and_cannot_change_later(make):
    problem = make("x' = -x; x = dose; dose = 1", {"dose": ("lin", 0, 9, 2)}, "x", [1], [1])

    ratios = predict(problem, changes="high:dose=3*dose").contrasts

    np.testing.assert_allclose(ratios["median"], 3, rtol=1e-5)
    with pytest.raises(sbmlkit.InputError, match="Change x itself"):
        predict(problem, changes="high:dose=3*dose@0.5")


def test_one_member_does_not_look_certain(pool):
    single = predict(pool, changes="more:k=2*k")

    assert single.predictions[["lower", "upper"]].isna().all(axis=None)
    assert single.contrasts[["lower", "upper", "probability"]].isna().all(axis=None)
    assert "no uncertainty" in single.report().to_text()


def test_groups_are_compared_within_each_member(make):
    parameters = dict.fromkeys(("k_wt", "k_ko", "d"), ("log10", 0.001, 1000.0, 1))
    conditions = {
        "conditionId": ["wt", "ko"],
        "conditionName": ["wild type", "knock-out"],
        "k": ["k_wt", "k_ko"],
    }
    rows = {"simulationConditionId": ["wt", "ko"]}
    problem = make(MODEL, parameters, "x", [np.inf] * 2, [1, 1], conditions=conditions, rows=rows)
    draws = np.exp(np.random.default_rng(0).normal([0, 0.05, 0], [0.1, 0.1, 1], (2000, 3)))

    result = predict(sbmlkit.Ensemble.constant(problem, draws), outputs="x", conditions=["wild type", "ko"])

    (row,) = result.contrasts.itertuples()
    sd = 0.1 * np.sqrt(2)  # the wide spread of d cancels
    assert (row.a, row.b, row.time) == ("ko", "wt", np.inf)
    assert row.probability == pytest.approx(stats.norm.cdf(0.05 / sd), abs=0.03)
    assert np.log([row.lower, row.upper]) == pytest.approx(0.05 + 1.96 * sd * np.array([-1, 1]), abs=0.03)
    assert (
        result.report().conclusions[0].startswith("knock-out / wild type, at steady state: the data show no")
    )
    assert "steady state" in result.report().to_html({})


def test_a_condition_without_measurements_can_be_named(make):
    conditions = {"conditionId": ["c", "new"], "x": [3, 0]}
    problem = make(MODEL, PARAMETERS, "x", [2], [1], conditions=conditions)

    found = predict(problem, conditions="new", outputs="y", times=[2]).predictions

    assert found["median"].tolist() == pytest.approx([4 * (1 - np.exp(-1))], rel=1e-5)


def test_members_of_adapt_give_back_its_own_bands():
    for paper in (False, True):
        result = sbmlkit.adapt("toy", paper=paper, samples=20, seed=1, workers=1)
        theirs = result.accepted("s4").isel(time=-1)

        found = predict(result, outputs="s4", times=[float(theirs["time"])]).predictions

        np.testing.assert_allclose(found[["median", "lower", "upper"]], [ends(theirs.to_numpy())], rtol=1e-3)


def random_walk(times, seed):
    steps = np.random.default_rng(seed).normal(0, 0.1 * np.diff(times, prepend=10) ** 0.5, (1000, len(times)))
    return 2 * np.exp(steps.cumsum(axis=1))[:, :, None]


@pytest.mark.parametrize(
    ("future", "sd", "said"), [(random_walk, 0.3, "widen"), (None, 0, "hold their last")]
)
def test_past_the_data_the_drift_goes_on_as_its_prior_says(pool, future, sd, said):
    drift = Drift({"k": "k"}, np.array([0.0, 10.0]), np.full((1000, 2, 1), 2.0), future=future)
    members = Members(np.tile(pool.nominal, (1000, 1)), np.arange(1000), drift)

    result = predict(sbmlkit.Ensemble(pool, {"c": members}), until=19, outputs="k")

    spread = np.log(course(result.predictions, "k", scenario="unchanged")[["lower", "upper"]] / 2)
    assert spread.loc[10].tolist() == pytest.approx([0, 0], abs=1e-9)
    assert spread.loc[19].tolist() == pytest.approx([-1.96 * sd, 1.96 * sd], abs=0.06)
    assert said in result.report().to_text()


def test_members_that_fail_under_a_change_are_named_and_counted(pool, draws):
    ensemble = sbmlkit.Ensemble.constant(pool, draws)

    result = predict(ensemble, changes="odd:inflow=sqrt(k-1.5)@5", outputs="x")

    failing = np.flatnonzero(draws[:, 0] < 1.5)
    assert result.failures["member"].tolist() == failing.tolist()
    assert set(course(result.predictions, "x", scenario="odd")["members"]) == {400 - len(failing)}
    assert f"{len(failing)} in odd" in result.report().to_text()
    with pytest.raises(sbmlkit.RunError, match="No member"):
        predict(ensemble, changes="odd:inflow=sqrt(-k)@5")


def test_new_measurements_are_scored_beside_the_last_value(pool, tmp_path):
    ensemble = sbmlkit.Ensemble.constant(pool, np.tile([2.0, 0.5], (50, 1)))
    (tmp_path / "new.csv").write_text("observable;time;value\ny;12;6,5\ny;14;7\ny;15;\n")

    result = predict(ensemble, data=tmp_path / "new.csv")

    points = result.tables["held_out"]
    np.testing.assert_allclose(points[["lower", "upper"]], [[6 - 0.588, 6 + 0.588]] * 2, atol=0.04)
    assert points["covered"].tolist() == [True, False]
    np.testing.assert_allclose(result.scores[["error", "baseline_error"]], np.sqrt(1.25 / 2), rtol=1e-5)
    assert "1 of 2 new measurements" in result.report().to_text()
    assert "1 empty cell" in result.report().reading[0]


def test_new_measurements_may_have_other_units_or_petabs_columns(make):
    model = "unit time_unit = 60 second; unit mM = 1e-3 mole / litre; x' = -x; x = 2; x has mM; s = 1"
    rows = {"observableParameters": 2, "noiseParameters": 0.1}
    problem = make(
        model,
        {"s": ("lin", 0, 9, 3)},
        "observableParameter1_y * x",
        [1],
        [1],
        noise="noiseParameter1_y",
        rows=rows,
    )
    wide = pd.DataFrame({"time (s)": [120], "x (µM)": [250]})
    petab = problem.tables["measurements"].assign(observableParameters="s", noiseParameters=1)

    converted, scaled = (predict(problem, data=data).tables["held_out"].iloc[0] for data in (wide, petab))

    assert (converted["time"], converted["value"]) == (2, 0.25)
    assert (scaled["median"], scaled["upper"]) == pytest.approx((6 / np.e, 6 / np.e + 1.96), abs=0.1)


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({"changes": "a:kk=2"}, "no id 'kk'. Did you mean 'k'"),
        ({"changes": "a:k=2*q"}, "'q' is not defined"),
        ({"changes": "k=2"}, "NAME:ID=FORMULA"),
        ({"changes": "a:k=2@11"}, "outside the course from 0 to 10"),
        ({"changes": "a:k=2@-1"}, "outside the course"),
        ({"changes": "a:x=2@-inf"}, "needs a finite time"),
        ({"changes": "a:k=2@day"}, "must be a number"),
        ({"changes": ["a:k=2", "a:k=3"]}, "already changes k"),
        ({"changes": "a:k=inflow"}, "defined through each other"),
        ({"until": -1}, "not before the start"),
        ({"outputs": "xx"}, "'xx' is not defined"),
        ({"conditions": "ko"}, "no members for the condition 'ko'"),
        ({"data": pd.DataFrame({"observable": ["z"], "time": [1], "value": [1]})}, "no quantity 'z'"),
    ],
)
def test_bad_input_is_named(pool, options, fault):
    with pytest.raises(sbmlkit.InputError, match=fault):
        predict(pool, **options)


def test_memory_does_not_hold_every_course(pool, monkeypatch):
    monkeypatch.setattr(batches, "_KEPT_IN_MEMORY", 1)
    formulas = {f"f{k}": f"x + {k}" for k in range(40)}

    def peak(count):
        tracemalloc.start()
        predict(sbmlkit.Ensemble.constant(pool, np.tile([2.0, 0.5], (count, 1))), formulas=formulas)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(4000) < 1.3 * peak(1000)


def test_the_command_writes_the_tables(pool, written, command, tmp_path):
    status, _ = command("predict", written(pool), "--change", "more:k=1.2*k@5", "--out", tmp_path / "out")

    assert status == 0
    columns = pd.read_csv(tmp_path / "out/contrasts.tsv", sep="\t").columns[:8].tolist()
    assert columns == ["id", "time", "a", "b", "median", "lower", "upper", "probability"]


@pytest.mark.parametrize("seconds_in_threads", [0, 60])
def test_threads_and_processes_change_nothing(pool, draws, monkeypatch, seconds_in_threads):
    monkeypatch.setattr(batches, "_SECONDS_BEFORE_PROCESSES", seconds_in_threads)
    ensemble = sbmlkit.Ensemble.constant(pool, draws)

    alone, shared = (predict(ensemble, changes="more:k=2*k", workers=count) for count in (1, 2))

    pd.testing.assert_frame_equal(alone.predictions, shared.predictions)


def test_a_repeated_dose_is_changed_from_its_first_on_or_from_a_later_one(make):
    model = "x' = -x; x = dose; dose = 1; at time >= 2: x = x + dose"
    problem = make(model, {"dose": ("lin", 0, 9, 1)}, "x", [1, 3], [1, 1])

    result = predict(problem, changes=["all:dose=2*dose", "later:dose=2*dose@1"], outputs="x", times=[1, 3])

    medians = result.predictions.groupby("scenario")["median"].apply(list)
    np.testing.assert_allclose(medians["all"], 2 * np.exp([-1, -3]) + [0, 2 * np.exp(-1)], rtol=1e-5)
    np.testing.assert_allclose(medians["later"], np.exp([-1, -3]) + np.array([0, 2 * np.exp(-1)]), rtol=1e-5)


def test_an_initial_value_that_does_not_follow_a_changed_rate_is_named(make):
    problem = make("x' = k - x; x = k; k = 1", {"k": ("lin", 0, 9, 1)}, "x", [1], [1])

    result = predict(problem, changes="step:k=2*k", outputs="x", times=[1])

    assert result.contrasts["median"].item() == pytest.approx(2 - np.exp(-1), rel=1e-5)
    assert "k also sets the initial value of x" in result.report().to_text()


@pytest.mark.parametrize("rests", [False, True])
def test_a_change_from_the_outset_sets_the_start_too(make, rests):
    import roadrunner

    rows = {"preequilibrationConditionId": "c"} if rests else {}
    model = "x' = k - x; x = 3 * k; twice = 2 * k; z' = twice - z; z = 0; k = 1"
    problem = make(model, {"k": ("lin", 0, 9, 1)}, "x", [1], [1], rows=rows)

    result = predict(problem, changes="mutant:k=2*k@-inf", outputs=["x", "z"], times=[0, 1])

    expected = [2, 2, 4, 4] if rests else [6, 2 + 4 / np.e, 0, 4 - 4 / np.e]
    np.testing.assert_allclose(
        result.predictions.query("scenario == 'mutant'")["median"], expected, rtol=1e-5
    )
    replayed = roadrunner.RoadRunner(result.member_sbml()).simulate(0, 1, 2, ["x", "z"])
    np.testing.assert_allclose(np.ravel(replayed.T), expected, rtol=1e-4)
    assert not result.summary["kept_at_start"]


def test_what_fades_is_right_until_it_reads_as_zero(make):
    problem, times = make("x' = -k * x; x = 1; k = 1", {"k": ("lin", 0, 9, 1)}, "x", [1], [1]), [10, 25, 60]
    k = np.linspace(0.99, 1.01, 41)

    found = predict(sbmlkit.Ensemble.constant(problem, k[:, None]), outputs="x", times=times).predictions

    expected = ends(np.exp(-np.outer(times, k))) * [[1], [1], [0]]
    np.testing.assert_allclose(found[["median", "lower", "upper"]], expected, rtol=1e-3)


@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        ("1 + (inflow - k) / (k - inflow)", "at time 0, as it divides 0 by 0"),
        ("piecewise(sqrt(-k), time > 99, log(3 - time))", "at time 4, as it takes the logarithm of -1"),
        ("(-d)^d", "at time 0, as it raises -0.5 to the power d = 0.5"),
    ],
)
def test_a_formula_without_a_value_says_why(pool, formula, reason):
    result = predict(pool, formulas={"odd": formula}, outputs="x", times=[0, 4])

    assert f"odd has none {reason}." in result.report().to_text()


def test_censored_measurements_are_scored_by_their_side_of_the_limit(pool):
    data = pd.DataFrame({"observable": "y", "time": [11, 12, 13, 14], "value": ["<9", ">1", "<5", ">6.3"]})

    result = predict(pool, data=data)

    assert result.tables["held_out"]["covered"].tolist() == [True, True, False, True]  # y is 6, with SD 0.3
    assert result.scores["error"].item() == pytest.approx(np.sqrt((1 + 0.3**2) / 4), rel=1e-5)
    assert not hasattr(predict(pool), "scores")
    with pytest.raises(sbmlkit.InputError, match=r"line 2.*needs its limit"):
        predict(pool, data=data.assign(value="<LOD"))


def test_members_are_matched_to_parameters_by_name(pool):
    members = sbmlkit.Ensemble.constant(pool, pd.DataFrame({"d": [1, 4], "k": [8, 8]}))

    assert predict(members, outputs="x", times=[0]).predictions["median"].item() == pytest.approx(5)
    with pytest.raises(sbmlkit.InputError, match="a row of 2 estimates for each member"):
        sbmlkit.Ensemble.constant(pool, np.array([2, 0.5]))


def test_a_rhythm_stays_right_and_feels_no_change_downstream(make):
    model = "x' = w * v; v' = -w * x; x = 1; v = 0; z' = x - k * z; z = 0; w = 1; k = 1"
    problem, times = make(model, {"w": ("lin", 0, 9, 1)}, "x + 2", [300], [1]), np.array([100, 200, 300])

    result = predict(sbmlkit.Ensemble.constant(problem, np.ones((3, 1))), changes="s:k=20*k@3", times=times)

    np.testing.assert_allclose(
        course(result.predictions, "x", scenario="s")["median"], np.cos(times), atol=1e-4
    )
    assert set(course(result.contrasts, "v", a="s")["probability"]) == {0.5}
    assert 0.5 not in set(course(result.contrasts, "z", a="s")["probability"])


def test_a_change_reaches_through_the_delay_of_an_event(make):
    problem = make(
        "x' = 0; x = 1; lag = 1; at lag after time > 1: x = 2", {"lag": ("lin", 0, 9, 1)}, "x", [3], [1]
    )

    assert predict(problem, changes="late:lag=5", outputs="x", times=[3]).contrasts["median"].item() == 0.5
