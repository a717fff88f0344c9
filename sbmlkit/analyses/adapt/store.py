"""An ensemble's trajectories, streamed to a netCDF file so that memory does not grow with the members."""

import io
import shutil
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import h5netcdf
import h5py
import numpy as np
import xarray as xr

from sbmlkit.analyses.adapt.method.quantities import KINDS
from sbmlkit.errors import RunError
from sbmlkit.estimation.quantities import Quantity

_KEPT_IN_MEMORY = 200 * 2**20


class TrajectoryFile:
    """Each kind of quantity is a variable with the dimensions condition, sample, time and that kind."""

    def __init__(
        self,
        conditions: Sequence[str],
        samples: int,
        times: np.ndarray,
        quantities: Mapping[str, Quantity],
        chunk: int,
    ) -> None:
        size = 4 * len(conditions) * -(-samples // chunk) * min(chunk, samples) * len(times) * len(quantities)
        self._target: Any = io.BytesIO() if size <= _KEPT_IN_MEMORY else _temporary_file(size)
        self._file = h5netcdf.File(self._target, "w")
        ids = {kind: [name for name, q in quantities.items() if q.kind == kind] for kind in KINDS}
        self._ids = {kind: names for kind, names in ids.items() if names}
        self._kinds = np.array([quantity.kind for quantity in quantities.values()])
        self._quantities = quantities
        axes: dict[str, Any] = {"condition": conditions, "sample": np.arange(samples), "time": times}
        for dimension, labels in (axes | self._ids).items():
            self.add_dimension(dimension, labels)
        for kind in self._ids:
            dimensions = ("condition", "sample", "time", kind)
            chunks = (1, min(chunk, samples), len(times), 1)
            self._file.create_variable(KINDS[kind], dimensions, np.float32, chunks=chunks, fillvalue=np.nan)

    def add_dimension(self, name: str, labels: Sequence[str] | np.ndarray) -> None:
        self._file.dimensions[name] = len(labels)
        self.add(name, (name,), np.asarray(labels))

    def add(self, name: str, dimensions: tuple[str, ...], values: np.ndarray) -> None:
        is_text = values.dtype.kind in "UO"
        kind = h5py.string_dtype() if is_text else np.int8 if values.dtype == bool else values.dtype
        variable = self._file.create_variable(name, dimensions, kind)
        variable[...] = values.astype(object if is_text else kind)
        if values.dtype == bool:
            variable.attrs["dtype"] = "bool"  # xarray's way to store truth values

    def write(self, condition: int, members: range, steps: slice, values: np.ndarray) -> None:
        """`values` are by member, time and quantity."""
        for kind in self._ids:
            self._file[KINDS[kind]][condition, members.start : members.stop, steps] = values[
                :, :, self._kinds == kind
            ]

    def read(self, condition: int, steps: slice, name: str) -> np.ndarray:
        kind = self._quantities[name].kind
        return self._file[KINDS[kind]][condition, :, steps, self._ids[kind].index(name)]

    def finish(self) -> xr.Dataset:
        """A small ensemble is loaded. A large one stays in the file, which lasts as long as the data set."""
        self._file.close()
        data = xr.open_dataset(self._target, engine="h5netcdf", decode_times=False, cache=False)
        if isinstance(self._target, io.BytesIO):
            with data:
                return data.load()
        target = self._target

        def copy_to(path: Path) -> None:
            target.seek(0)
            with path.open("wb") as copy:
                shutil.copyfileobj(target, copy)

        weakref.finalize(copy_to, target.close)
        data.encoding["copy_to"] = copy_to
        return data


def _temporary_file(size: int) -> IO[bytes]:
    """It has no name, so nothing is left of it however the process ends."""
    folder = tempfile.gettempdir()
    if shutil.disk_usage(folder).free < 1.2 * size:  # HDF5 crashes on a full disk
        raise RunError(f"The trajectories need {size / 2**20:.0f} MB in {folder}. Make room, or set TMPDIR.")
    return tempfile.TemporaryFile()
