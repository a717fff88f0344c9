"""The lock that keeps two processes from writing one result folder."""

from pathlib import Path

import filelock

from sbmlkit.errors import InputError

LOCK_FILE = ".lock"


def lock_folder(folder: Path) -> filelock.BaseFileLock:
    """Hold the folder until the lock is released, or this process ends."""
    try:
        return _acquired(filelock.FileLock, folder.resolve() / LOCK_FILE)
    except OSError:  # many clusters' file systems have no flock; a marker file works on any
        return _acquired(filelock.SoftFileLock, folder.resolve() / f"{LOCK_FILE}-marker")


def _acquired(kind: type[filelock.BaseFileLock], path: Path) -> filelock.BaseFileLock:
    # One lock a process: a notebook keeps an interrupted run alive, and must still be able to resume it.
    lock = kind(path, thread_local=False, is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(
            f"Another process is writing to {path.parent}. Wait for it, or choose another folder. "
            f"If it was killed on another machine, delete {path}."
        ) from None
    return lock
