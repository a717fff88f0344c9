"""A problem refuses edits, and its changed copies are the same whether they are run or exported."""

import pickle

import numpy as np
import pandas as pd
import pytest

import sbmlkit
from sbmlkit import InputError

EDITS = [
    "problem.measurements['value'] = 0",
    "problem.measurements['value'] *= 2",
    "rows = problem.measurements; rows.loc[0, 'value'] = 0",
    "rows = problem.measurements; rows.iloc[0, 3] = 0",
    "rows = problem.measurements; rows.value = 0",
    "rows = problem.measurements; rows.at[0, 'time'] = 9",
    "problem.measurements.drop(index=0, inplace=True)",
    "problem.measurements = None",
    "problem.tables['measurements']['measurement'] = '0'",
    "problem.tables['parameters'] = None",
    "problem.parameters.pop('a')",
    "problem.parameters['a'].nominal = 0",
    "problem.observables.clear()",
    "problem.experiments['c'][0].changes['x'] = 0",
    "problem.settings['adapt']['vary'] = []",
]


def exported(problem, folder):
    return sbmlkit.load(sbmlkit.export(problem, folder / "a.omex"))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_in_place_is_refused(line, edit):
    problem = pickle.loads(pickle.dumps(line().with_settings({"adapt": {"vary": ["a"]}})))

    with pytest.raises((TypeError, AttributeError)):
        exec(edit)

    np.testing.assert_array_equal(problem.measurements["value"], line.values)


def test_an_edit_that_cannot_be_refused_changes_nothing(line):
    settings = {"adapt": {"vary": ["a"]}}
    problem = line().with_settings(settings)

    problem.measurements["value"].array[:] = 0
    problem.tables["measurements"]["measurement"].array[:] = "0"
    problem.settings["adapt"]["vary"].clear()
    settings["adapt"].clear()

    np.testing.assert_array_equal(problem.measurements["value"], line.values)
    np.testing.assert_array_equal(problem.tables["measurements"]["measurement"].astype(float), line.values)
    assert problem.settings == {"adapt": {"vary": ["a"]}}


def test_changed_measurements_are_fitted_and_exported_and_never_resumed_as_the_old(line, tmp_path):
    problem = line()
    sbmlkit.fit(problem, starts=1, seed=0, workers=1, out=tmp_path / "fit")
    changed = problem.with_measurements(problem.measurements.assign(value=2 * line.values))

    with pytest.raises(InputError, match="overwrite"):
        sbmlkit.fit(changed, starts=1, seed=0, workers=1, out=tmp_path / "fit")
    result = sbmlkit.fit(changed, starts=1, seed=0, workers=1)

    np.testing.assert_allclose(result.parameters, 2 * line.estimates, rtol=1e-5)
    np.testing.assert_array_equal(exported(result, tmp_path).measurements["value"], 2 * line.values)


def test_rows_can_be_dropped_added_and_censored_and_keep_their_other_columns():
    problem = sbmlkit.load("toy")
    labels = [f"set{k}" for k in range(len(problem.measurements))]
    problem = problem.with_measurements(problem.tables["measurements"].assign(datasetId=labels))
    rows = problem.measurements.iloc[[7, 2, 2]].reset_index(drop=True)
    rows.loc[2, ["time", "value", "lower", "upper"]] = 3.5, np.nan, -np.inf, 0.4

    changed = problem.with_measurements(rows)

    pd.testing.assert_frame_equal(rows.drop(columns="source"), changed.measurements.drop(columns="source"))
    assert list(changed.tables["measurements"]["datasetId"]) == ["set7", "set2", "set2"]
    assert changed.experiments == problem.experiments and changed.settings == problem.settings


@pytest.mark.filterwarnings("ignore")
def test_a_value_below_a_limit_reaches_other_tools_in_columns_that_they_read(make):
    problem = make("x' = a; x = 0; a = 1", {"a": ("lin", 0, 9, 1)}, "x", [1, 2, 3], ["<0.4", 2, ">7"])

    theirs = problem.to_petab()

    assert theirs.measurement_df["measurement"].tolist() == [0.4, 2, 7]
    assert theirs.measurement_df["measurementType"].dropna().tolist() == ["left-censored", "right-censored"]
    assert sbmlkit.simulate(theirs).llh == pytest.approx(sbmlkit.simulate(problem).llh)


def test_parameters_and_priors_change_in_the_export_too(make, tmp_path):
    problem = make("x' = a * b; x = 0; a = 1; b = 3", {"a": ("lin", 0, 9, 1)}, "x", [1], [1])

    changed = problem.with_parameters(
        {
            "a": {"nominal": 2, "estimate": False},
            "b": {"estimate": True, "lower": 1, "upper": 5, "scale": "log"},
        }
    ).with_priors({"b": ("normal", 3, 0.5)})

    for one in (changed, exported(changed, tmp_path)):
        assert one.estimated == ["b"] and one.parameters["b"].prior.arguments == (3, 0.5)
        assert sbmlkit.simulate(one)["simulation"].item() == pytest.approx(6)
    assert changed.with_priors({"b": None}).parameters["b"].prior is None
    assert problem.estimated == ["a"] and problem.fingerprint != changed.fingerprint


@pytest.mark.parametrize(
    ("method", "change", "message"),
    [
        ("with_parameters", {"aa": {"nominal": 1}}, "Did you mean 'a'"),
        ("with_parameters", {"a": {"uper": 1}}, "Did you mean 'upper'"),
        ("with_parameters", {"a": 1}, "must be a dict"),
        ("with_parameters", {"a": {"lower": 99}}, "lowerBound below"),
        ("with_priors", {"a": ("normal", 0, -1)}, "cannot have the parameters"),
        ("with_priors", {"a": "normal"}, "tuple such as"),
        ("with_measurements", pd.DataFrame({"observable": ["y"]}), "lack the columns"),
    ],
)
def test_a_bad_change_is_named(line, method, change, message):
    with pytest.raises(InputError, match=message):
        getattr(line(), method)(change)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("case", ["v1.0.0/0010", "v2.0.0/0010", "v2.0.0/0023"])
def test_a_problem_goes_to_the_petab_library_and_back(reference, case):
    problem = sbmlkit.load(reference / "petab-cases" / "test-suite" / case / f"_{case[-4:]}.yaml")

    theirs = problem.to_petab()

    assert type(theirs).__module__.startswith(f"petab.{case[:2]}")
    assert sbmlkit.simulate(theirs).llh == pytest.approx(sbmlkit.simulate(problem).llh)


def test_export_replaces_only_its_own_unedited_archive_that_it_did_not_read(tmp_path):
    import zipfile

    path = sbmlkit.export("toy", tmp_path / "a.omex")
    for source in (path, sbmlkit.load(path), sbmlkit.load(path).with_priors({"k2": None})):
        with pytest.raises(InputError, match="is an input"):
            sbmlkit.export(source, path, overwrite=True)
    with zipfile.ZipFile(sbmlkit.export("toy", path, overwrite=True), "a") as archive:
        archive.writestr("notes.txt", "mine")

    with pytest.raises(InputError, match="was edited"):
        sbmlkit.export("toy", path, overwrite=True)
    assert zipfile.ZipFile(path).read("notes.txt") == b"mine"
