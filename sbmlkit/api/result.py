"""What every analysis returns, how it is saved, and how it is read back."""

from __future__ import annotations

import json
import math
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

import sbmlkit
from sbmlkit.errors import InputError, did_you_mean
from sbmlkit.output.folder import SUMMARY_FILE, Folder, is_finished
from sbmlkit.output.report import Report
from sbmlkit.output.tsv import column_types, read_tsv, write_tsv
from sbmlkit.problem.archive import is_inside
from sbmlkit.problem.files import FilePath, read_text

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure

FORMAT_VERSION = 1

_CLASSES: dict[str, type[Result]] = {}


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The outcome of an analysis. Everything that it knows is in these fields, so it is saved whole.

    Attributes
    ----------
    summary
        The headline numbers, saved as summary.json.
    tables
        Tidy tables by name, each saved as NAME.tsv.
    data
        Labelled arrays, saved as result.nc.
    files
        Text files by relative path, such as an SBML model.
    provenance
        The settings, seed, inputs' hashes and library versions: enough to repeat the run.
    """

    summary: Mapping[str, Any]
    tables: Mapping[str, pd.DataFrame]
    data: xr.Dataset | None = None
    files: Mapping[str, str] = field(default_factory=dict)
    provenance: Mapping[str, Any] = field(default_factory=dict)

    kind: ClassVar[str]  # the public function that makes this result
    has_report: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            _CLASSES[cls.kind] = cls

    def report(self) -> Report:
        """The conclusions, figures and tables that report.html shows."""
        raise NotImplementedError

    def plot(self, name: str | None = None) -> Figure:
        """The main figure, or the report's figure of that name."""
        figures = {part.name or part.title: part.figure for part in self.report().sections if part.figure}
        chosen = next(iter(figures), "") if name is None else name
        if chosen not in figures:
            raise InputError(
                f"There is no figure {chosen!r}, only {list(figures)}.{did_you_mean(chosen, figures)}"
            )
        return figures[chosen]()

    def save(self, out: FilePath, *, overwrite: bool = False) -> Path:
        """Write the result to a folder. One that holds anything but this run needs `overwrite`."""
        self.write(Folder(out, self.provenance.get("run", {"kind": self.kind}), overwrite=overwrite))
        return Path(out)

    def write(self, folder: Folder) -> None:
        folder.claim(SUMMARY_FILE, *(f"{name}.tsv" for name in self.tables), *self.files)
        with folder.writing(SUMMARY_FILE) as summary_file:
            (folder.path / SUMMARY_FILE).unlink(missing_ok=True)
            for name, table in self.tables.items():
                with folder.writing(f"{name}.tsv") as path:
                    write_tsv(table, path)
            if self.data is not None:
                with folder.writing("result.nc") as path:
                    _write_dataset(self.data, self.provenance, path)
            report = {"report.html": self.report().to_html(self.provenance)} if self.has_report else {}
            for name, text in {**self.files, **report}.items():
                with folder.writing(name) as path:
                    path.write_text(text, encoding="utf-8", newline="")
            stored = {
                "format_version": FORMAT_VERSION,
                "kind": self.kind,
                "tables": {name: column_types(table) for name, table in self.tables.items()},
                "files": list(self.files),
                "data": self.data is not None,
            }
            record = {**self.summary, "provenance": self.provenance, "stored": stored}
            summary_file.write_text(json.dumps(_plain(record), indent=2, allow_nan=False), encoding="utf-8")

    def __repr__(self) -> str:
        scalars = [
            (key, value)
            for key, value in _plain(self.summary).items()
            if isinstance(value, int | float | str)
        ]
        shown = (
            f"{key}={value:.6g}" if isinstance(value, float) else f"{key}={value!r}"
            for key, value in scalars[:5]
        )
        return f"<{type(self).__name__}: {', '.join(shown)}; tables: {', '.join(self.tables)}>"

    def _repr_html_(self) -> str:
        return self.report().to_brief_html()


def open(folder: FilePath) -> Result:
    """Read back the result that any analysis saved in `folder`."""
    folder = Path(folder)
    if not is_finished(folder):
        raise InputError(
            f"{folder} has no summary.json. If its run was interrupted, run the same command again."
        )
    try:
        summary = json.loads(read_text(folder / SUMMARY_FILE))
        stored, provenance = summary.pop("stored"), summary.pop("provenance")
        if stored["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder} was written by a newer sbmlkit. Upgrade to open it.")
        getattr(sbmlkit, stored["kind"])  # imports the module that defines the class
        result_class = _CLASSES[stored["kind"]]
        tables = {
            name: read_tsv(_inside(folder, f"{name}.tsv"), types) for name, types in stored["tables"].items()
        }
        files = {name: read_text(_inside(folder, name)) for name in stored["files"]}
        data = open_dataset(folder / "result.nc") if stored["data"] else None
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{folder} does not hold a whole sbmlkit result: {error!r}.") from None
    return result_class(summary, tables, data, files, provenance)


def _write_dataset(data: xr.Dataset, provenance: Mapping[str, Any], path: Path) -> None:
    """Data too large for memory name the file that they were streamed to, and that file is copied.

    HDF5 crashes the process when a write fails, so it is never the one to meet a full disk.
    """
    import h5netcdf

    stamp = {"format_version": FORMAT_VERSION, "provenance": json.dumps(_plain(provenance))}
    if "streamed_to" in data.encoding:
        shutil.copyfile(data.encoding["streamed_to"], path)
        with path.open("ab") as room:
            room.write(bytes(2**16 + 2 * len(json.dumps(stamp))))
        with h5netcdf.File(path, "r+") as copy:
            copy.attrs.update({**data.attrs, **stamp})
    else:
        path.write_bytes(data.assign_attrs(stamp).to_netcdf(engine="h5netcdf"))


def open_dataset(path: Path) -> xr.Dataset:
    """Arrays are read when they are used, so that a large ensemble need not fit in memory."""
    import xarray as xr

    return xr.open_dataset(path, engine="h5netcdf", decode_times=False, decode_timedelta=False, cache=False)


def _inside(folder: Path, name: str) -> Path:
    if not is_inside(folder / name, folder):
        raise InputError(f"{folder}: summary.json names the file {name!r}, which is outside the folder.")
    return folder / name


def _plain(value: Any) -> Any:
    """JSON's own types. It has no NaN or infinity, so those become null."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, np.generic):
        return _plain(value.item())
    return None if isinstance(value, float) and not math.isfinite(value) else value
