"""Reading a user's file within the size limit, with errors that name it and a record that protects it."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from os import PathLike
from pathlib import Path

from sbmlkit.errors import InputError

FilePath = str | PathLike[str]

MAX_FILE_BYTES = 256 * 2**20

_read: ContextVar[set[Path] | None] = ContextVar("read", default=None)


@contextmanager
def recording_reads() -> Iterator[set[Path]]:
    """Gather the files that are read in a block, or in a function that this decorates.

    No result folder removes or replaces one of them meanwhile.
    """
    read: set[Path] = set()
    token = _read.set(read)
    try:
        yield read
    finally:
        _read.reset(token)
        note_read(*read)


def note_read(*paths: FilePath) -> None:
    """Record inputs that a library read itself, or that were read before this call."""
    if (read := _read.get()) is not None:
        read.update(Path(path).resolve() for path in paths)


def files_read() -> frozenset[Path]:
    return frozenset(_read.get() or ())


def read_bytes(path: FilePath, limit: int = MAX_FILE_BYTES) -> bytes:
    """The content of a file, unpacked if its name ends in .gz."""
    path = Path(path)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            content = b"" if path.stat().st_size > limit else stream.read(limit + 1)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from None
    note_read(path)
    if max(len(content), path.stat().st_size) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 2**20} MB.")
    return content


def read_text(path: FilePath, limit: int = MAX_FILE_BYTES) -> str:
    return decoded(read_bytes(path, limit), str(path))


def decoded(content: bytes, path: str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8 (in Excel: 'CSV UTF-8')."
        ) from None
