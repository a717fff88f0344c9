"""A result folder belongs to one run."""

import errno
import fcntl
import json
import os
import shutil
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import sbmlkit
from sbmlkit import InputError, Result
from sbmlkit.runs.folder import Folder
from sbmlkit.runs.record import file_hash
from sbmlkit.runs.run import Run
from sbmlkit.runs.storage import open_dataset, read_result


class Squares(Result):
    kind = "squares"
    has_report = False


def squares(out, count=3, *, calls=None, stop_at=None, power=2, **options):
    def work(number):
        if number == stop_at:
            raise KeyboardInterrupt
        if calls is not None:
            calls.append(number)
        return {"value": np.array([number**power + run.seed])}

    options = {"seed": 0, "extent": {"squares": count}, **options}
    run = Run("squares", inputs={}, settings={"power": power}, out=out, **options)
    done = run.runner.map(work, {str(number): number for number in range(count)}, label="Squares")
    table = pd.DataFrame({"value": [part["value"].item() - run.seed for part in done]})
    return run.finish(Squares({"seed": run.seed}, {f"power{power}": table}))


def content(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_another_run_is_refused_and_left_whole_unless_overwritten(tmp_path):
    squares(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    before = content(tmp_path)

    with pytest.raises(InputError, match=r"another run \(it differs in: power\)"):
        squares(tmp_path, power=3)
    assert content(tmp_path) == before

    assert squares(tmp_path, power=3, overwrite=True).tables["power3"]["value"].tolist() == [0, 1, 8]
    assert not (tmp_path / "power2.tsv").exists()
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_run_that_other_code_began_is_not_resumed(tmp_path, monkeypatch):
    squares(tmp_path)
    monkeypatch.setattr("sbmlkit.runs.run._code_fingerprint", lambda: "changed")

    with pytest.raises(InputError, match="differs in: sbmlkit's code"):
        squares(tmp_path, count=5)


def test_other_files_are_never_mixed_with(tmp_path):
    (tmp_path / "summary.json").write_text("mine")

    with pytest.raises(InputError, match="other files"):
        squares(tmp_path)
    with pytest.raises(InputError, match="is a file"):
        squares(tmp_path / "summary.json" / "below")


def test_a_file_that_the_user_added_meanwhile_is_not_replaced(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        squares(tmp_path, stop_at=2)
    (tmp_path / "power2.tsv").write_text("mine")

    with pytest.raises(InputError, match=r"your own power2\.tsv"):
        squares(tmp_path)
    assert (tmp_path / "power2.tsv").read_text() == "mine"


@pytest.mark.parametrize("name", ["power2.tsv", "summary.json", "run.json"])
def test_a_users_own_file_with_a_results_name_stays_even_with_overwrite(tmp_path, name):
    (tmp_path / name).write_text("mine")

    with pytest.raises(InputError, match=f"your own {name}"):
        squares(tmp_path, overwrite=True)
    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.parametrize("options", [{}, {"overwrite": True}, {"overwrite": True, "power": 3}, {"count": 5}])
@pytest.mark.parametrize("stored_format", [1, 2])
def test_an_edited_file_stays_whatever_the_options(tmp_path, options, stored_format):
    squares(tmp_path)
    if stored_format == 1:
        as_format_1(tmp_path)
    (tmp_path / "power2.tsv").write_text("value\n7\n")
    os.utime(tmp_path / "summary.json", (0, (tmp_path / "power2.tsv").stat().st_mtime - 1))
    before = content(tmp_path)

    with pytest.raises(InputError, match=r"power2\.tsv was edited") as refusal:
        squares(tmp_path, **options)
    assert content(tmp_path) == before
    assert "--overwrite" not in str(refusal.value)


def as_format_1(folder):
    record = json.loads((folder / "run.json").read_text())
    old = {"identity": record["identity"], "files": list(record["files"])}
    (folder / "run.json").write_text(json.dumps(old))


def test_an_untouched_folder_of_format_1_can_be_overwritten(tmp_path):
    squares(tmp_path)
    as_format_1(tmp_path)

    squares(tmp_path, power=3, overwrite=True)

    assert [file.name for file in tmp_path.glob("*.tsv")] == ["power3.tsv"]


def test_a_smaller_run_does_not_replace_a_finished_larger_one(tmp_path):
    small = squares(None, 2)
    squares(tmp_path, 5)

    with pytest.raises(InputError, match=r"larger result of this run \(5 squares\)"):
        squares(tmp_path, 2)
    with pytest.raises(InputError, match="larger result"):
        small.save(tmp_path)
    assert len(read_result(tmp_path)[2].tables["power2"]) == 5
    assert len(squares(tmp_path, 2, overwrite=True).tables["power2"]) == 2


@pytest.mark.parametrize("number", [0, errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_folder_is_locked_while_another_process_writes_even_without_flock(tmp_path, monkeypatch, number):
    def no_flock(*_):
        raise OSError(number, os.strerror(number))

    holder = (
        "import fcntl, sys; from sbmlkit.runs.folder import Folder\n"
        f"def no_flock(*_): raise OSError({number}, 'no flock')\n"
        f"if {number}: fcntl.flock = no_flock\n"
        "folder = Folder(sys.argv[1], {}); folder['a'] = {}; print(flush=True); input()"
    )
    if number:
        monkeypatch.setattr(fcntl, "flock", no_flock)
    command = [sys.executable, "-c", holder, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with pytest.raises(InputError, match="Another process is writing"):
            squares(tmp_path, overwrite=True)
        other.kill()

    assert squares(tmp_path, overwrite=True).tables["power2"]["value"].tolist() == [0, 1, 4]


def test_of_two_runs_that_start_in_one_empty_folder_the_second_is_refused(tmp_path):
    first, second = Folder(tmp_path, {"seed": 1}), Folder(tmp_path, {"seed": 2})
    first["a"] = {"x": np.ones(1)}

    with pytest.raises(InputError, match="another run"):
        second["a"] = {"x": np.zeros(1)}


def test_a_study_resumes_the_analyses_that_it_runs(tmp_path):
    def study(calls, stop_at=None):
        with Run("study", inputs={}, settings={}, out=tmp_path).enclosing():
            first = squares(None, calls=calls)
            return first, squares(None, calls=calls, power=3, stop_at=stop_at)

    with pytest.raises(KeyboardInterrupt):
        study([], stop_at=2)
    first, second = study(calls := [])

    assert calls == [2]
    assert first.tables["power2"]["value"].tolist() == [0, 1, 4]
    assert second.tables["power3"]["value"].tolist() == [0, 1, 8]


@pytest.mark.parametrize("overwrite", [False, True])
def test_the_same_call_resumes_with_the_seed_that_was_drawn(tmp_path, overwrite):
    calls = []
    with pytest.raises(KeyboardInterrupt):
        squares(tmp_path, 5, stop_at=3, seed=None, overwrite=overwrite)
    with pytest.raises(InputError, match="run the same command again"):
        sbmlkit.open(tmp_path)

    result = squares(tmp_path, 5, calls=calls, seed=None, overwrite=overwrite)

    assert calls == [3, 4]
    assert result.tables["power2"]["value"].tolist() == [0, 1, 4, 9, 16]


def test_a_larger_count_extends_a_run_and_a_damaged_checkpoint_is_made_again(tmp_path):
    calls = []
    squares(tmp_path, 1)
    (checkpoint,) = (tmp_path / ".checkpoints").iterdir()
    squares(tmp_path, 3)
    checkpoint.write_bytes(checkpoint.read_bytes()[:-30])
    (tmp_path / ".summary.json.abc.partial").write_text("left by a killed process")

    assert squares(tmp_path, 4, calls=calls).tables["power2"]["value"].tolist() == [0, 1, 4, 9]
    assert calls == [0, 3]
    assert not list(tmp_path.glob("*.partial"))


def test_a_folders_own_records_cannot_reach_files_outside_it(tmp_path):
    outside, folder = tmp_path / "outside.txt", tmp_path / "run"
    outside.write_text("mine")
    squares(folder)
    summary, record = (json.loads((folder / name).read_text()) for name in ("summary.json", "run.json"))
    summary["stored"]["files"].append("../outside.txt")
    (folder / "summary.json").write_text(json.dumps(summary))
    record["files"] |= {name: [file_hash(folder / name)] for name in ("../outside.txt", "summary.json")}
    (folder / "run.json").write_text(json.dumps(record))

    with pytest.raises(InputError, match="outside the folder"):
        sbmlkit.open(folder)
    squares(folder, power=3, overwrite=True)
    assert outside.read_text() == "mine"


@pytest.mark.parametrize("streamed", [False, True])
def test_arrays_come_back_whether_they_were_in_memory_or_streamed_to_a_file(tmp_path, streamed):
    data = arrays = xr.Dataset({"x": ("id", [0.1, np.nan])}, {"id": ["<b>", "é"]})
    if streamed:
        arrays.to_netcdf(tmp_path / "stream.nc", engine="h5netcdf")
        data = open_dataset(tmp_path / "stream.nc")
        data.encoding["copy_to"] = partial(shutil.copyfile, tmp_path / "stream.nc")

    *_, opened = read_result(Squares({}, {}, data, provenance={"seed": 4}).save(tmp_path / "out"))

    xr.testing.assert_equal(opened.data, arrays)
    assert json.loads(opened.data.attrs["provenance"]) == {"seed": 4}
