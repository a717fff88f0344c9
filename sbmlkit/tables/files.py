"""Reading a user's file within the size limit, with errors that name it."""

import gzip
import zlib
from os import PathLike
from pathlib import Path

from sbmlkit.errors import InputError

FilePath = str | PathLike[str]

MAX_FILE_BYTES = 256 * 2**20


def read_bytes(path: FilePath, limit: int = MAX_FILE_BYTES) -> bytes:
    """The content of a file, unpacked if its name ends in .gz."""
    path = Path(path)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            content = b"" if path.stat().st_size > limit else stream.read(limit + 1)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from None
    if max(len(content), path.stat().st_size) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 2**20} MB.")
    return content


def read_text(path: FilePath, limit: int = MAX_FILE_BYTES) -> str:
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8 (in Excel: 'CSV UTF-8')."
        ) from None
