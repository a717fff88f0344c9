"""Results that a release stored open whole in every later version.

Each archive in released/ holds result folders as that release wrote them, without report.html and
checkpoints. Their inputs are synthetic or bundled. Never write one again with a later version.
"""

import json
import tarfile
from pathlib import Path

import pandas as pd
import pytest
import xarray as xr

import sbmlkit

ARCHIVES = sorted(Path(__file__).with_name("released").glob("*.tar.xz"))


def stored_results():
    for archive in ARCHIVES:
        with tarfile.open(archive) as content:
            names = [Path(name).parent.name for name in content.getnames() if name.endswith("/summary.json")]
        yield from (f"{archive.name.removesuffix('.tar.xz')}/{name}" for name in names)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    for archive in ARCHIVES:
        with tarfile.open(archive) as content:
            content.extractall(folder / archive.name.removesuffix(".tar.xz"), filter="data")
    return folder


@pytest.mark.parametrize("name", list(stored_results()))
def test_a_released_result_is_opened_drawn_and_saved_again(released, name, tmp_path):
    folder = released / name
    record = json.loads((folder / "summary.json").read_text(encoding="utf-8"))
    stored = record.pop("stored")

    old = sbmlkit.open(folder)
    again = sbmlkit.open(old.save(tmp_path))

    assert again.kind == stored["kind"]
    assert again.provenance == record.pop("provenance")
    assert again.summary.items() >= record.items()
    assert again.report().conclusions
    for table, columns in stored["tables"].items():
        assert set(again.tables[table]) >= set(columns)
        pd.testing.assert_frame_equal(again.tables[table], old.tables[table], check_exact=True)
    for file in stored["files"]:
        assert (tmp_path / file).read_bytes() == (folder / file).read_bytes()
    if stored["data"]:
        xr.testing.assert_equal(again.data, xr.load_dataset(folder / "result.nc", engine="h5netcdf"))
    if again.kind != "check":
        assert any(axes.has_data() for axes in again.plot().axes)


@pytest.mark.parametrize(
    ("name", "choice"),
    [("fit", {}), ("adapt", {}), ("expand", {}), ("deconvolve", {"gene": "=SUM(A1)"})],
)
@pytest.mark.parametrize("release", ["0.1.0", "0.2.0", "0.3.0"])
def test_the_model_of_a_released_result_is_exported(released, release, name, choice, tmp_path):
    archive = sbmlkit.export(released / release / name, tmp_path / "model.omex", **choice)

    assert len(sbmlkit.load(archive).measurements) > 0
