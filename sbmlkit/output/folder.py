"""A result folder: it belongs to one run, keeps that run's checkpoints, and never takes others' files."""

import hashlib
import json
import shutil
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from sbmlkit.cache import replacing
from sbmlkit.errors import InputError
from sbmlkit.problem.files import FilePath

RUN_FILE = "run.json"


class Folder:
    """Claims a folder for the run that `identity` describes.

    A folder that holds the same run is resumed. One that holds anything else is refused, unless `overwrite`:
    then the files of an earlier run are removed, and other files stay unless a result has their name.
    """

    def __init__(self, path: FilePath, identity: Mapping[str, Any], *, overwrite: bool = False) -> None:
        self.path = Path(path)
        self._identity = json.loads(json.dumps(identity))
        self._checkpoints = self.path / ".checkpoints"
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. Name a folder for the results.")
        earlier = read_run(self.path)
        self._files: list[str] = earlier.get("files", [])
        differing = _differences(earlier.get("identity", {}), self._identity)
        self._replaces_earlier_run = bool(differing or overwrite)
        if differing and not overwrite and any(file.suffix != ".partial" for file in self.path.glob("*")):
            holds = f"another run (it differs in: {', '.join(differing)})" if earlier else "other files"
            raise InputError(f"{self.path} holds {holds}. Choose another folder, or pass --overwrite.")

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """Yield a temporary path that becomes the file `name` once it is whole."""
        self._claim(name)
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.path / name) as partial:
            yield partial

    def __contains__(self, key: str) -> bool:
        return not self._replaces_earlier_run and _is_whole(self._checkpoint(key))

    def __getitem__(self, key: str) -> dict[str, np.ndarray]:
        with np.load(self._checkpoint(key), allow_pickle=False) as stored:
            return dict(stored)

    def __setitem__(self, key: str, arrays: dict[str, np.ndarray]) -> None:
        self._claim()
        self._checkpoints.mkdir(exist_ok=True)
        with replacing(self._checkpoint(key)) as partial, partial.open("wb") as stream:
            np.savez(stream, allow_pickle=False, **arrays)

    def _checkpoint(self, key: str) -> Path:
        return self._checkpoints / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.npz"

    def _claim(self, *names: str) -> None:
        """Touch the folder only when there is something to write, so that bad input costs nothing."""
        self.path.mkdir(parents=True, exist_ok=True)
        if self._replaces_earlier_run:
            shutil.rmtree(self._checkpoints, ignore_errors=True)
            for file in (self.path / name for name in self._files):
                if file.resolve().is_relative_to(self.path.resolve()):
                    file.unlink(missing_ok=True)
            self._files, self._replaces_earlier_run = [], False
        self._files = sorted({*self._files, *names})
        with replacing(self.path / RUN_FILE) as partial:
            partial.write_text(json.dumps({"identity": self._identity, "files": self._files}, indent=2))


def read_run(folder: FilePath) -> dict[str, Any]:
    """The record of the run that a folder belongs to; empty if it belongs to none."""
    try:
        record = json.loads((Path(folder) / RUN_FILE).read_text())
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) and isinstance(record.get("identity"), dict) else {}


def _differences(earlier: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    return [key for key in {**now, **earlier} if earlier.get(key) != now.get(key)]


def _is_whole(checkpoint: Path) -> bool:
    try:
        with zipfile.ZipFile(checkpoint) as archive:
            return archive.testzip() is None
    except (OSError, zipfile.BadZipFile):
        return False
