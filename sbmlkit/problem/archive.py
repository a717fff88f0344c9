"""COMBINE archives in: unpacked within limits into a private folder, and never beyond it."""

import atexit
import io
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from xml.etree import ElementTree

from sbmlkit.errors import InputError, require
from sbmlkit.tables.files import FilePath, read_bytes

MAX_ARCHIVE_FILES = 10_000
MAX_UNPACKED_BYTES = 2**30
MAX_MANIFEST_BYTES = 4 * 2**20

MANIFEST = "manifest.xml"
MAIN_MODEL = "model.xml"


def is_archive(path: FilePath) -> bool:
    return Path(path).suffix.lower() in (".omex", ".zip", ".sedx", ".sbex")


def scratch_folder() -> Path:
    """A private folder that is kept until this process ends."""
    folder = Path(tempfile.mkdtemp(prefix="sbmlkit-")).resolve()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@contextmanager
def unpacked(path: FilePath) -> Iterator[Path]:
    """Yield a scratch folder with an archive's files. Faults name the archive."""
    folder = scratch_folder()
    try:
        _extract(path, folder)
        yield folder
    except InputError as error:
        shutil.rmtree(folder)
        raise InputError(*(fault.replace(str(folder), str(path)) for fault in error.faults)) from None


def main_model(folder: Path) -> Path:
    """The SBML file of an unpacked archive: its only one, its master file, or model.xml."""
    try:
        entries = ElementTree.fromstring(read_bytes(folder / MANIFEST, MAX_MANIFEST_BYTES))
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{folder} has no readable {MANIFEST}: {str(error).rstrip('.')}.") from None
    models = {
        Path(entry.get("location", "").lstrip("/")): entry.get("master") == "true"
        for entry in entries
        if "sbml" in entry.get("format", "").rpartition("/")[2]
    }
    chosen = [name for name, is_master in models.items() if is_master]
    chosen = chosen or [name for name in models if str(name) == MAIN_MODEL] or list(models)
    require(
        len(chosen) == 1,
        f"{folder} must hold one SBML model; it lists {len(chosen)}. Unzip it and name one.",
    )
    require(is_inside(folder / chosen[0], folder), f"{folder} lists a model outside itself.")
    return folder / chosen[0]


def is_inside(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())


def _extract(path: FilePath, folder: Path) -> None:
    content = io.BytesIO(read_bytes(path))
    try:
        with zipfile.ZipFile(content) as archive:
            _check_members(archive.infolist(), path)
            archive.extractall(folder)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{path} cannot be unpacked: {error}.") from None


def _check_members(members: list[zipfile.ZipInfo], path: FilePath) -> None:
    require(
        len(members) <= MAX_ARCHIVE_FILES, f"{path} has more than the limit of {MAX_ARCHIVE_FILES:,} files."
    )
    require(
        sum(member.file_size for member in members) <= MAX_UNPACKED_BYTES,
        f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**20} MB.",
    )
    for member in members:
        name = PureWindowsPath(member.filename)  # it splits at both kinds of slash
        require(
            not name.anchor and ".." not in name.parts,
            f"{path} holds {member.filename!r}, which would lie outside its folder.",
        )
        # Only with these does zipfile stop unpacking at the size that a member declares.
        require(
            member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED),
            f"{path}: {member.filename!r} has an unusual compression. Zip it again with deflate.",
        )
