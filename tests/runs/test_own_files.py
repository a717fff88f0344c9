"""No command removes or replaces a file that it read, whatever the options."""

import inspect
import shutil

import pytest

import sbmlkit

MODEL = "A -> ; k * A\nA = 2; k = 0.5\n"
DATA = "time,A\n0,2.02\n1,1.19\n2,0.75\n3,0.44\n4,0.28\n"


def content(folder):
    return {file: file.read_bytes() for file in folder.rglob("[!.]*") if file.is_file()}


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.ant").write_text(MODEL)
    (tmp_path / "data.csv").write_text(DATA)
    sbmlkit.init("model.ant", "data.csv", out="study")
    return tmp_path / "study"


@pytest.mark.parametrize("overwrite", [[], ["--overwrite"]])
@pytest.mark.parametrize("name", ["simulate", "check", "fit", "bounds", "adapt", "sample", "sensitivity"])
def test_the_folder_of_a_problem_is_not_given_to_its_results(study, command, name, overwrite):
    before = content(study)

    status, printed = command(name, "study/problem.yaml", "--out", "study", *overwrite)

    assert (status, "own input" in printed, "--overwrite" in printed) == (2, True, False)
    assert content(study) == before


def test_a_problem_that_was_loaded_earlier_keeps_its_files(study):
    problem, before = sbmlkit.load(study).with_nominal({"k": 1}), content(study)

    with pytest.raises(sbmlkit.InputError, match="own input"):
        sbmlkit.simulate(problem, out=study, overwrite=True)
    assert content(study) == before


@pytest.mark.parametrize("name", ["bounds", "sample", "predict", "sensitivity"])
def test_a_result_is_not_replaced_by_one_that_is_made_from_it(study, command, tmp_path, name):
    sbmlkit.fit(study, starts=1, workers=1, out="fit")
    before = content(tmp_path / "fit")

    status, printed = command(name, "fit", "--out", "fit", "--overwrite")

    assert (status, "own input" in printed) == (2, True)
    assert content(tmp_path / "fit") == before


def test_an_input_with_the_name_of_a_result_stays(study, command, tmp_path):
    mine = shutil.copytree(study, tmp_path / "mine", ignore=shutil.ignore_patterns("*.json", "*.html"))
    shutil.copy("data.csv", mine / "measurements.csv")
    before = content(mine)

    fit = command("fit", mine / "problem.yaml", "--starts", 1, "--workers", 1, "--out", mine, "--overwrite")
    init = command("init", mine / "model.xml", mine / "measurements.csv", "--out", mine, "--overwrite")

    assert (fit[0], init[0]) == (2, 2)
    assert content(mine).items() >= before.items()


@pytest.mark.parametrize("name", [name for name in dir(sbmlkit) if name.islower()])
def test_every_function_that_writes_records_what_it_reads(name):
    function = getattr(sbmlkit, name)

    if "out" in inspect.signature(function).parameters:
        assert "@analysis" in inspect.getsource(function)
