"""A result folder: it belongs to one run, keeps that run's checkpoints, and never takes a user's files."""

import hashlib
import json
import os
import shutil
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from sbmlkit.cache import PARTIAL_FILES, replacing
from sbmlkit.errors import first_few, require
from sbmlkit.runs.lock import LOCK_FILES, lock_folder
from sbmlkit.runs.record import RUN_FILE, SUMMARY_FILE, Record, file_hash, is_finished, read_record
from sbmlkit.tables.files import FilePath, files_read


class Folder:
    """Claims a folder for the run that `identity` describes.

    A folder that holds the same run is resumed, unless its finished result has a larger `extent`. One that
    holds anything else is refused, unless `overwrite`: then the files of an earlier run are removed.
    Whatever the options, a file stays if this call read it, if it was edited, or if no run wrote it.

    From the first write until `release`, or the end of this object or process, other processes are refused.
    """

    def __init__(
        self,
        path: FilePath,
        identity: Mapping[str, Any],
        *,
        extent: Mapping[str, int] | None = None,
        overwrite: bool = False,
    ) -> None:
        self.path = Path(path)
        self._identity = json.loads(json.dumps(identity, default=_json_value))
        self._extent = {name: int(size) for name, size in (extent or {}).items()}
        self._overwrite = overwrite
        self._inputs = files_read()
        self._checkpoints = self.path / ".checkpoints"
        self._record: Record | None = None  # None until this run has written something
        existing = next(p for p in (self.path.absolute(), *self.path.absolute().parents) if p.exists())
        require(existing.is_dir(), f"{existing} is a file. Name a folder for the results.")
        require(os.access(existing, os.W_OK | os.X_OK), f"{existing} is not writable. Choose another folder.")
        self._lock: filelock.BaseFileLock | None = None
        if any(self.path.glob(LOCK_FILES)):  # better to hear now than after the first task
            lock_folder(self.path).release(force=True)
        self._resumes = self._earlier().identity == self._identity and not (overwrite and is_finished(path))

    def release(self) -> None:
        if self._lock is not None:
            self._lock.release(force=True)

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """Yield a temporary path that becomes the file `name` once it is whole."""
        with self.writing_all(name) as partials:
            yield partials[name]

    @contextmanager
    def writing_all(self, *names: str) -> Iterator[dict[str, Path]]:
        """Yield temporary paths by name. Once all are whole they become those files, summary.json last."""
        self._refuse_to_replace(names)
        record = self._claimed()
        with ExitStack() as replaced_in_reverse:
            partials = {}
            for name in sorted(names, key=lambda name: name != SUMMARY_FILE):
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                partials[name] = replaced_in_reverse.enter_context(replacing(self.path / name))
            yield partials
            self._refuse_to_lose(record)  # a long run leaves time for edits
            for name, partial in partials.items():
                before = [file_hash(self.path / name)] if (self.path / name).is_file() else []
                record.files[name] = [*before, file_hash(partial)]
            record.extent = self._extent
            record.save(self.path)
            if SUMMARY_FILE in names:
                (self.path / SUMMARY_FILE).unlink(missing_ok=True)

    def __contains__(self, key: str) -> bool:
        return self._resumes and _is_whole(self._checkpoint(key))

    def __getitem__(self, key: str) -> dict[str, np.ndarray]:
        with np.load(self._checkpoint(key), allow_pickle=False) as stored:
            return dict(stored)

    def __setitem__(self, key: str, arrays: dict[str, np.ndarray]) -> None:
        self._claimed()
        self._checkpoints.mkdir(exist_ok=True)
        with replacing(self._checkpoint(key)) as partial, partial.open("wb") as stream:
            np.savez(stream, allow_pickle=False, **arrays)

    def _checkpoint(self, key: str) -> Path:
        # With the identity in the name, no run can take another's checkpoint for its own.
        digest = hashlib.sha256(json.dumps([key, self._identity], sort_keys=True).encode())
        return self._checkpoints / f"{digest.hexdigest()[:24]}.npz"

    def _earlier(self) -> Record:
        """The record of the run that is in the folder. Raises if this run may not take its place."""
        record = read_record(self.path)
        require(record is not None or not (self.path / RUN_FILE).exists(), self._holds_own([RUN_FILE]))
        earlier = record or Record()
        self._refuse_to_lose(earlier)
        if self._overwrite or not any(self.path.glob("[!.]*")):
            return earlier
        holds, advice = f"{self.path} holds", "Choose another folder, or pass --overwrite."
        require(record is not None, f"{holds} other files. {advice}")
        theirs, ours = earlier.identity, self._identity
        differing = ", ".join(key for key in ours | theirs if theirs.get(key) != ours.get(key))
        require(not differing, f"{holds} another run (it differs in: {differing}). {advice}")
        larger = [f"{n} {name}" for name, n in earlier.extent.items() if n > self._extent.get(name, n)]
        require(
            not (larger and is_finished(self.path)),
            f"{holds} a finished, larger result of this run ({', '.join(larger)}). {advice}",
        )
        return earlier

    def _refuse_to_lose(self, record: Record) -> None:
        read = [name for name in record.files if (self.path / name).resolve() in self._inputs]
        require(
            not read,
            f"{self.path} holds this run's own input ({first_few(read)}), which its results would replace. "
            f"Choose another folder, such as {self.path / str(self._identity.get('kind', 'result'))}.",
        )
        edited = record.edited(self.path)
        require(
            not edited,
            f"In {self.path}, {first_few(edited)} was edited after sbmlkit wrote it, and is never replaced. "
            "Choose another folder, or move or delete what was edited.",
        )

    def _refuse_to_replace(self, names: tuple[str, ...]) -> None:
        ours = (self._record or read_record(self.path) or Record()).files
        own = [name for name in names if name not in ours and os.path.lexists(self.path / name)]
        require(not own, self._holds_own(own))

    def _holds_own(self, names: list[str]) -> str:
        return (
            f"{self.path} holds your own {first_few(names)}, which a result of that name would replace. "
            "Choose another folder, or move it."
        )

    def _claimed(self) -> Record:
        """The folder is touched only when there is something to write, so that bad input costs nothing."""
        if self._record is None:
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock = lock_folder(self.path)
            self._record = self._cleared(self._earlier())  # another run may have come since the start
            self._record.save(self.path)
            self._resumes = True
        return self._record

    def _cleared(self, earlier: Record) -> Record:
        """Remove what an earlier or interrupted run left, and return the record that goes on."""
        files = [self.path / name for name in earlier.files]
        folders = {self.path, self._checkpoints, *(file.parent for file in files)}
        for leftover in [file for folder in folders for file in folder.glob(PARTIAL_FILES)]:
            leftover.unlink(missing_ok=True)
        if self._resumes and earlier.identity == self._identity:
            return earlier
        for file in sorted(files, key=lambda file: file.name != SUMMARY_FILE):
            file.unlink(missing_ok=True)
        shutil.rmtree(self._checkpoints, ignore_errors=True)
        return Record(self._identity)


def _json_value(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else os.fspath(value)


def _is_whole(checkpoint: Path) -> bool:
    try:
        with zipfile.ZipFile(checkpoint) as archive:
            return archive.testzip() is None
    except (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile):
        return False
