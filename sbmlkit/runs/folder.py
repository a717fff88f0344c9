"""A result folder: it belongs to one run, keeps that run's checkpoints, and never takes others' files."""

import hashlib
import json
import os
import shutil
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from sbmlkit.cache import PARTIAL_FILES, replacing
from sbmlkit.errors import InputError, require
from sbmlkit.problem.archive import is_inside
from sbmlkit.tables.files import FilePath

RUN_FILE = "run.json"
SUMMARY_FILE = "summary.json"  # written last and removed first, so it marks a result as whole

_LOCK_FILE = ".lock"
_ADVICE = "Choose another folder, or pass --overwrite."


class Folder:
    """Claims a folder for the run that `identity` describes.

    A folder that holds the same run is resumed. One that holds anything else is refused, unless `overwrite`:
    then the files of an earlier run are removed, and other files stay unless a result has their name.

    From the first write until `release`, or the end of this object or process, other processes are refused.
    """

    def __init__(self, path: FilePath, identity: Mapping[str, Any], *, overwrite: bool = False) -> None:
        self.path = Path(path)
        self._identity = json.loads(json.dumps(identity, default=_json_value))
        self._overwrite = overwrite
        self._checkpoints = self.path / ".checkpoints"
        self._files: set[str] | None = None  # None until this run has written something
        existing = next(p for p in (self.path.absolute(), *self.path.absolute().parents) if p.exists())
        require(existing.is_dir(), f"{existing} is a file. Name a folder for the results.")
        require(os.access(existing, os.W_OK | os.X_OK), f"{existing} is not writable. Choose another folder.")
        self._lock: filelock.BaseFileLock | None = None
        if (self.path / _LOCK_FILE).exists():  # better to hear now than after the first task
            self._acquire()
            self.release()
        self._resumes = self._holds_this_run() and not (overwrite and is_finished(self.path))

    def claim(self, *names: str) -> None:
        """Record that these files are this run's, before they are written.

        The folder is touched only now, when there is something to write, so that bad input costs nothing.
        """
        first = self._files is None
        files = self._take_over() if self._files is None else self._files
        if new := [name for name in names if name not in files]:
            for name in new:
                require(self._overwrite or not (self.path / name).exists(), self._holds(f"your own {name}"))
        if new or first:
            with replacing(self.path / RUN_FILE) as partial:
                record = {"identity": self._identity, "files": sorted({*files, *new})}
                partial.write_text(json.dumps(record, indent=2))
        files.update(new)
        self._files = files

    def release(self) -> None:
        if self._lock is not None:
            self._lock.release(force=True)

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """Yield a temporary path that becomes the file `name` once it is whole."""
        self.claim(name)
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.path / name) as partial:
            yield partial

    def __contains__(self, key: str) -> bool:
        return self._resumes and _is_whole(self._checkpoint(key))

    def __getitem__(self, key: str) -> dict[str, np.ndarray]:
        with np.load(self._checkpoint(key), allow_pickle=False) as stored:
            return dict(stored)

    def __setitem__(self, key: str, arrays: dict[str, np.ndarray]) -> None:
        self.claim()
        self._checkpoints.mkdir(exist_ok=True)
        with replacing(self._checkpoint(key)) as partial, partial.open("wb") as stream:
            np.savez(stream, allow_pickle=False, **arrays)

    def _acquire(self) -> None:
        # One lock a process: a notebook keeps an interrupted run alive, and must still be able to resume it.
        self._lock = filelock.FileLock(
            self.path.resolve() / _LOCK_FILE, thread_local=False, is_singleton=True
        )
        try:
            self._lock.acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(
                f"Another process is writing to {self.path}. Wait for it, or choose another folder."
            ) from None

    def _checkpoint(self, key: str) -> Path:
        # With the identity in the name, no run can take another's checkpoint for its own.
        digest = hashlib.sha256(json.dumps([key, self._identity], sort_keys=True).encode())
        return self._checkpoints / f"{digest.hexdigest()[:24]}.npz"

    def _holds(self, what: str) -> str:
        return f"{self.path} holds {what}. {_ADVICE}"

    def _holds_this_run(self) -> bool:
        """Raises if the folder holds anything else that may not be overwritten."""
        earlier = read_run(self.path).get("identity", {})
        differing = [key for key in self._identity | earlier if earlier.get(key) != self._identity.get(key)]
        if differing and not self._overwrite and any(self.path.glob("[!.]*")):
            holds = f"another run (it differs in: {', '.join(differing)})" if earlier else "other files"
            raise InputError(self._holds(holds))
        return not differing

    def _take_over(self) -> set[str]:
        """Clear what an earlier or interrupted run left, and return the files that stay this run's."""
        self.path.mkdir(parents=True, exist_ok=True)
        self._acquire()
        resumes = self._holds_this_run() and self._resumes  # another run may have come since the start
        listed = read_run(self.path).get("files", [])
        files = [self.path / name for name in listed if is_inside(self.path / name, self.path)]
        folders = {self.path, self._checkpoints, *(file.parent for file in files)}
        for leftover in [file for folder in folders for file in folder.glob(PARTIAL_FILES)]:
            leftover.unlink(missing_ok=True)
        self._resumes = True
        if resumes:
            return set(listed)
        for file in sorted(files, key=lambda file: file.name != SUMMARY_FILE):
            file.unlink(missing_ok=True)
        shutil.rmtree(self._checkpoints, ignore_errors=True)
        return set()


def read_run(folder: FilePath) -> dict[str, Any]:
    """The record of the run that a folder belongs to; empty if it belongs to none."""
    try:
        record = json.loads((Path(folder) / RUN_FILE).read_text())
    except (OSError, ValueError):
        return {}
    match record:
        case {"identity": dict(), "files": list(files)} if all(isinstance(name, str) for name in files):
            return record
    return {}


def is_finished(folder: FilePath) -> bool:
    return (Path(folder) / SUMMARY_FILE).is_file()


def _json_value(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else os.fspath(value)


def _is_whole(checkpoint: Path) -> bool:
    try:
        with zipfile.ZipFile(checkpoint) as archive:
            return archive.testzip() is None
    except (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile):
        return False
