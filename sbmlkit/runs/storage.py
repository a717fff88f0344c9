"""The stored form of a result. Every later version must open what an earlier one wrote."""

from __future__ import annotations

import io
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sbmlkit.errors import InputError, require
from sbmlkit.problem.archive import is_inside
from sbmlkit.runs.folder import Folder
from sbmlkit.runs.record import SUMMARY_FILE, is_finished
from sbmlkit.tables.files import read_text
from sbmlkit.tables.tsv import column_types, read_tsv, write_tsv

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 2
DATA_FILE, REPORT_FILE = "result.nc", "report.html"


@dataclass(frozen=True, eq=False, repr=False)
class Content:
    """All that a result knows. `sbmlkit.Result` describes the fields."""

    summary: Mapping[str, Any]
    tables: Mapping[str, pd.DataFrame]
    data: xr.Dataset | None = None
    files: Mapping[str, str] = field(default_factory=dict)
    provenance: Mapping[str, Any] = field(default_factory=dict)


def write_result(folder: Folder, kind: str, content: Content, report: str | None) -> None:
    """Write every file, summary.json last, and release the folder."""
    stored = {
        "format_version": FORMAT_VERSION,
        "kind": kind,
        "tables": {name: column_types(table) for name, table in content.tables.items()},
        "files": list(content.files),
        "data": content.data is not None,
    }
    record = json_types({**content.summary, "provenance": content.provenance, "stored": stored})
    texts = {**content.files, SUMMARY_FILE: json.dumps(record, indent=2, allow_nan=False)}
    texts |= {} if report is None else {REPORT_FILE: report}
    tables = {f"{name}.tsv": table for name, table in content.tables.items()}
    with folder.writing_all(*tables, *texts, *([] if content.data is None else [DATA_FILE])) as paths:
        for name, table in tables.items():
            write_tsv(table, paths[name])
        for name, text in texts.items():
            paths[name].write_text(text, encoding="utf-8", newline="")
        if content.data is not None:
            _write_dataset(content.data, content.provenance, paths[DATA_FILE])
    folder.release()


def read_result(folder: Path) -> tuple[str, int, Content]:
    """The kind of result in a folder, its format version, and its content."""
    require(
        is_finished(folder),
        f"{folder} has no {SUMMARY_FILE}. If its run was interrupted, run the same command again.",
    )
    try:
        summary = json.loads(read_text(folder / SUMMARY_FILE))
        stored, provenance = summary.pop("stored"), summary.pop("provenance")
        require(
            stored["format_version"] <= FORMAT_VERSION,
            f"{folder} was written by a newer sbmlkit. Upgrade to open it.",
        )
        tables = {
            name: read_tsv(_inside(folder, f"{name}.tsv"), types) for name, types in stored["tables"].items()
        }
        files = {name: read_text(_inside(folder, name)) for name in stored["files"]}
        data = open_dataset(folder / DATA_FILE) if stored["data"] else None
        return (
            str(stored["kind"]),
            stored["format_version"],
            Content(summary, tables, data, files, provenance),
        )
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{folder} does not hold a whole sbmlkit result: {error!r}.") from None


def _write_dataset(data: xr.Dataset, provenance: Mapping[str, Any], path: Path) -> None:
    """Data too large for memory bring a function that copies the file that they were streamed to.

    HDF5 crashes the process when a write fails, so it is never the one to meet a full disk.
    """
    import h5netcdf
    from xarray.backends import H5NetCDFStore

    stamp = {"format_version": FORMAT_VERSION, "provenance": json.dumps(json_types(provenance))}
    if "copy_to" in data.encoding:
        data.encoding["copy_to"](path)
        with path.open("ab") as room:
            room.write(bytes(2**16 + 2 * len(json.dumps(stamp))))
        with path.open("r+b") as stream, h5netcdf.File(stream, "r+") as copy:  # a name would need flock
            copy.attrs.update({**data.attrs, **stamp})
    else:
        # `to_netcdf` would ask any live Dask client for a lock on the file.
        with h5netcdf.File(image := io.BytesIO(), "w") as file:
            data.assign_attrs(stamp).dump_to_store(H5NetCDFStore(file, mode="w"))
        path.write_bytes(image.getbuffer())


def open_dataset(path: Path) -> xr.Dataset:
    """Arrays are read when they are used, so that a large ensemble need not fit in memory."""
    import xarray as xr

    return xr.open_dataset(path, engine="h5netcdf", decode_times=False, decode_timedelta=False, cache=False)


def _inside(folder: Path, name: str) -> Path:
    if not is_inside(folder / name, folder):
        raise InputError(f"{folder}: summary.json names the file {name!r}, which is outside the folder.")
    return folder / name


def json_types(value: Any) -> Any:
    """JSON's own types. It has no NaN or infinity, so those become null."""
    if isinstance(value, Mapping):
        return {str(key): json_types(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [json_types(item) for item in value]
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, np.generic):
        return json_types(value.item())
    return None if isinstance(value, float) and not math.isfinite(value) else value
