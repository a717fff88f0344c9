"""The user's private store of compiled code, and the atomic write that it shares with result folders."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from sbmlkit import __version__

PARTIAL_FILES = ".*.partial"  # what `replacing` leaves if its process is killed

_DIGEST_SIZE = hashlib.sha256().digest_size


def cache_folder() -> Path:
    """The folder named by SBMLKIT_CACHE, or the platform's cache folder for this user."""
    return Path(os.environ.get("SBMLKIT_CACHE") or platformdirs.user_cache_dir("sbmlkit"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` only if the block finishes."""
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def load_code(key: str) -> bytes | None:
    """Return the entry stored under `key`; None if it is absent, damaged or not private."""
    with suppress(OSError):
        stored = _entry(key).read_bytes()
        digest, code = stored[:_DIGEST_SIZE], stored[_DIGEST_SIZE:]
        if hashlib.sha256(key.encode() + code).digest() == digest:
            return code
    return None


def save_code(key: str, code: bytes) -> None:
    """Store an entry. A cache that cannot be written only costs compilation time, so that is no error."""
    with suppress(OSError), replacing(_entry(key)) as partial:
        partial.write_bytes(hashlib.sha256(key.encode() + code).digest() + code)


def _entry(key: str) -> Path:
    folder = cache_folder() / f"compiled-{__version__}"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.stat()
    # Entries are executed, so nobody else may be able to put one there.
    if os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & 0o022):
        raise PermissionError(f"{folder} is not private")
    return folder / hashlib.sha256(key.encode()).hexdigest()
