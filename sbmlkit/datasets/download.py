"""The one download frame: fetch files or take them from a folder, and check them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

from sbmlkit.cache import cache_folder
from sbmlkit.errors import Faults, InputError, RunError, require
from sbmlkit.tables.files import FilePath

TIMEOUT_SECONDS = 120


@dataclass(frozen=True)
class RemoteFile:
    """A file at `origin`/`path`. A live service has a `query` and no `sha256`."""

    name: str
    origin: str
    path: str
    sha256: str | None = None
    query: str = ""

    def url(self, mirror: str | None = None) -> str:
        address = f"{(mirror or self.origin).rstrip('/')}/{quote(self.path)}"
        return f"{address}?{self.query}" if self.query else address


def stored_folder(name: str) -> Path:
    """Where the converted tables of a data set are kept."""
    return cache_folder() / "data" / name


def fetch(files: Sequence[RemoteFile], source: FilePath | None, scratch: Path) -> dict[str, Path]:
    """Return the checked files by name.

    `source` is a folder that holds them (by name, or under their paths at the origin), the address of a
    mirror, or None for the origin. Downloads go to `scratch`.
    """
    if source is None or urlsplit(str(source)).scheme in ("http", "https"):
        mirror = None if source is None else str(source)
        return {file.name: _download(file, mirror, scratch / file.name) for file in files}
    require(Path(source).is_dir(), f"{source} is not a folder.")
    paths, faults = {}, Faults()
    for file in files:
        with faults.gather():
            paths[file.name] = _find(file, Path(source))
    faults.raise_any()
    return paths


def _find(file: RemoteFile, folder: Path) -> Path:
    for path in (folder / file.name, folder / Path(file.path).name, folder / file.path):
        if path.is_file():
            if fault := _fault(file, path):
                raise InputError(f"{path} {fault}. Get it again from {file.url()}")
            return path
    raise InputError(f"{folder} has no {file.name}. Get it from {file.url()}")


def _download(file: RemoteFile, mirror: str | None, path: Path) -> Path:
    import pooch  # here, as analyses import this module only to find what is stored
    import requests

    advice = f"Try again, or save it as {file.name} in a folder and pass --from FOLDER."
    try:
        pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS, chunk_size=2**16)(file.url(mirror), str(path), None)
    except requests.RequestException as error:
        raise RunError(f"{file.url(mirror)} could not be downloaded: {error}. {advice}") from None
    if fault := _fault(file, path):
        raise RunError(f"The reply from {file.url(mirror)} {fault}. {advice}")
    return path


def _fault(file: RemoteFile, path: Path) -> str:
    if path.stat().st_size == 0:
        return "is empty"
    if file.sha256 is not None and (found := hashlib.sha256(path.read_bytes()).hexdigest()) != file.sha256:
        return f"is not the expected file: its sha256 is {found}, not {file.sha256}"
    return ""
