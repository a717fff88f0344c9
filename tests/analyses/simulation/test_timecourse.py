"""`timecourse` with frames of values, reaction rates and inputs."""

import numpy as np
import pandas as pd
import pytest

import sbmlkit
from sbmlkit.problem.document import read_document
from sbmlkit.problem.sbml import read_model

DECAY = "compartment c = 2; species A in c = A0; J: A -> ; c * k * A; k = 1; A0 = 1"


@pytest.mark.parametrize("engine", ["compiled", "roadrunner"])
def test_a_frame_runs_one_member_for_each_row(engine):
    values = pd.DataFrame({"k": [0.5, 2], "A0": [3, 4]}, index=["slow", "fast"])

    course = sbmlkit.timecourse(DECAY, [2, 0, 2, 1], engine, values=values, rates=True)

    assert list(course.index) == [(member, time) for member in values.index for time in (2, 0, 2, 1)]
    exact = course["A0"] * np.exp(-course["k"] * course.index.get_level_values("time"))
    np.testing.assert_allclose(course[["k", "A0"]], values.to_numpy().repeat(4, axis=0))
    np.testing.assert_allclose(course[["A", "J"]].T, [exact, 2 * course["k"] * exact], rtol=1e-7)


def test_a_large_scan_is_the_same_as_its_members_alone():
    rates, times = np.linspace(0.1, 2, 1500), np.linspace(0, 3, 101)

    scan = sbmlkit.timecourse(DECAY, times, values=pd.DataFrame({"k": rates}))

    for member in (0, 700, 1499):
        alone = sbmlkit.timecourse(DECAY, times, values={"k": rates[member]})
        pd.testing.assert_frame_equal(scan.loc[member], alone, check_exact=True)


def test_each_member_fails_on_its_own():
    with pytest.warns(RuntimeWarning, match="1 of 2 members failed"):
        course = sbmlkit.timecourse("x' = x^2; x = 1", [0.5, 2], values=pd.DataFrame({"x": [1, 0.25]}))

    np.testing.assert_allclose(course["x"], [2, np.nan, 1 / 3.5, 0.5], rtol=1e-7)
    assert list(course.attrs["failures"]) == [0]
    with pytest.raises(sbmlkit.RunError, match="for every row"):
        sbmlkit.timecourse("x' = x^2; x = 1", [2], values=pd.DataFrame({"x": [1, 2]}))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (pd.DataFrame({"k": [1, np.nan]}), "'k' has no value in row 1"),
        (pd.DataFrame({"k": ["a"]}), "must be numbers"),
        (pd.DataFrame({"k": []}), "no rows"),
        (pd.DataFrame({"kk": [1]}), "no value 'kk' to set"),
        ({"k": [1, 2]}, "or a data frame"),
        ([1, 2], "by id"),
        ({"J": 1}, "computed by the model"),
    ],
)
def test_bad_values_are_named(values, message):
    with pytest.raises(sbmlkit.InputError, match=message):
        sbmlkit.timecourse(DECAY, [1], values=values)


def test_a_local_parameter_is_set_by_the_name_of_its_reaction():
    document = read_document(read_model("J: A -> ; k * A; k = 1; A = 1").sbml)
    model = document.getModel()
    model.removeParameter("k")
    local = model.getReaction("J").getKineticLaw().createLocalParameter()
    local.setId("k")
    local.setValue(1)

    course = sbmlkit.timecourse(model, [1], values=pd.DataFrame({"J_k": [1, 3]}))

    np.testing.assert_allclose(course["A"], np.exp(-course["J_k"]), rtol=1e-7)
    with pytest.raises(sbmlkit.InputError, match="Did you mean J_k"):
        sbmlkit.timecourse(model, [1], values={"k": 3})


@pytest.mark.parametrize("use", ["at time > q: x = 0", "at time > 1: x = q", "y' = -k * y; y = 1; k = 2 * q"])
def test_a_parameter_without_a_value_is_named(use):
    with pytest.raises(sbmlkit.InputError, match="'q' has no value"):
        sbmlkit.timecourse(f"x' = -x; x = 1; {use}", [2])
    assert sbmlkit.timecourse(f"x' = -x; x = 1; {use}", [2], values={"q": 1}).notna().all(axis=None)


def test_durations_are_not_read_as_numbers():
    with pytest.raises(sbmlkit.InputError, match="durations"):
        sbmlkit.timecourse(DECAY, pd.to_timedelta([1, 2], unit="h"))


def test_an_input_of_ten_thousand_points():
    times, levels = np.arange(10_000) / 10, np.random.default_rng(0).uniform(0, 1, 10_000)
    inputs = pd.DataFrame({"input": "u", "time": times, "value": levels, "interpolation": "lines"})

    course = sbmlkit.timecourse("x' = u; x = 0; u = 0", [times[-1]], inputs=inputs)

    assert list(course.columns) == ["x", "u"]
    assert course["x"].iloc[0] == pytest.approx(np.trapezoid(levels, times), rel=1e-8)
