"""The lock that keeps two processes from writing one result folder."""

import sys
import tempfile
from pathlib import Path

import filelock

from sbmlkit.errors import InputError

LOCK_FILES = ".lock*"


def lock_folder(folder: Path) -> filelock.BaseFileLock:
    """Hold the folder until the lock is released, or this process ends."""
    kind, name = (filelock.FileLock, ".lock") if _has_flock(folder) else (filelock.SoftFileLock, ".locked")
    # One lock a process: a notebook keeps an interrupted run alive, and must still be able to resume it.
    lock = kind(folder.resolve() / name, thread_local=False, is_singleton=True)
    try:
        lock.acquire(timeout=0.2)  # a first try may only clear the marker of a process that died
    except filelock.Timeout:
        raise InputError(
            f"Another process is writing to {folder}. Wait for it, or choose another folder. "
            f"If it was killed on another machine, delete {folder / name}."
        ) from None
    return lock


def _has_flock(folder: Path) -> bool:
    """Many clusters' file systems have none, and filelock may take their refusal for a held lock."""
    if sys.platform == "win32":
        return True
    import fcntl

    with tempfile.TemporaryFile(dir=folder, prefix=".") as probe:
        try:
            fcntl.flock(probe, fcntl.LOCK_EX)
        except OSError:
            return False
    return True
