"""run.json: which run a folder belongs to, and the files as that run wrote them."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from sbmlkit.cache import replacing
from sbmlkit.problem.archive import is_inside
from sbmlkit.tables.files import FilePath

RUN_FILE = "run.json"
SUMMARY_FILE = "summary.json"  # written last and removed first, so it marks a result as whole


@dataclass
class Record:
    """A file may have two hashes in `files`: the old and the new content, while it is being replaced."""

    identity: dict[str, Any] = field(default_factory=dict)
    files: dict[str, list[str]] = field(default_factory=dict)
    extent: dict[str, int] = field(default_factory=dict)  # of the finished result, such as its samples

    def save(self, folder: Path) -> None:
        with replacing(folder / RUN_FILE) as partial:
            partial.write_text(json.dumps(asdict(self), indent=2))

    def edited(self, folder: Path) -> list[str]:
        """The run's files that somebody changed afterwards."""
        summary = folder / SUMMARY_FILE

        def is_edited(file: Path, hashes: list[str]) -> bool:
            if hashes:
                return file_hash(file) not in hashes
            # Format 1 kept no hashes, but it too wrote the summary last.
            return not summary.is_file() or file.stat().st_mtime_ns > summary.stat().st_mtime_ns

        present = {name: hashes for name, hashes in self.files.items() if (folder / name).is_file()}
        return [name for name, hashes in present.items() if is_edited(folder / name, hashes)]


def read_record(folder: FilePath) -> Record | None:
    """None if the folder belongs to no run."""
    try:
        stored = json.loads((Path(folder) / RUN_FILE).read_text())
        record = Record(dict(stored["identity"]), extent=dict(stored.get("extent", {})))
        files = stored["files"]
        for name in files:
            if is_inside(Path(folder, name), Path(folder)):
                record.files[name] = list(files[name]) if isinstance(files, dict) else []
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return record


def file_hash(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def is_finished(folder: FilePath) -> bool:
    return (Path(folder) / SUMMARY_FILE).is_file()
