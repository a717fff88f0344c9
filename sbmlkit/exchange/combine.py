"""A problem as a COMBINE archive: PEtab, an SBML model for each experiment, and SED-ML that runs them."""

import hashlib
import zipfile
from collections.abc import Mapping
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from sbmlkit.exchange.petab import petab_files, plain_name, settings_files
from sbmlkit.exchange.sedml import sedml, xml_text
from sbmlkit.exchange.standalone import standalone_models, with_nominal_values
from sbmlkit.problem.archive import MAIN_MODEL, MANIFEST
from sbmlkit.problem.problem import Problem

_STANDARD = "http://identifiers.org/combine.specifications/"
_MEDIA = "http://purl.org/NET/mediatypes/"
_FORMATS = {
    ".xml": f"{_STANDARD}sbml",
    ".sedml": f"{_STANDARD}sed-ml",
    ".tsv": f"{_MEDIA}text/tab-separated-values",
    ".csv": f"{_MEDIA}text/csv",
    ".yaml": f"{_MEDIA}application/yaml",
}


def archive_files(problem: Problem) -> dict[str, bytes]:
    """The content of each file of the archive, by name."""
    texts: dict[str, str] = {}
    # COPASI takes one model from a SED-ML file, so each experiment has its own.
    for count, model in enumerate(standalone_models(problem), start=1):
        name = f"experiment_{count}_{plain_name(model.experiment)}"
        texts |= {f"{name}.sedml": sedml(model, name), f"{name}.xml": model.sbml}
    texts |= petab_files(problem) | {MAIN_MODEL: with_nominal_values(problem).to_sbml()}
    files = {name: text.encode() for name, text in (texts | settings_files(problem)).items()}
    return {MANIFEST: _manifest(files).encode(), **files}


def write_archive(files: Mapping[str, bytes], path: Path) -> None:
    """Entries carry no date, so equal problems give equal archives."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
        archive.comment = _seal(archive)


def is_as_written(path: Path) -> bool:
    """Whether this is an archive from `write_archive` that nobody has changed."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment == _seal(archive)
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        return False


def _seal(archive: zipfile.ZipFile) -> bytes:
    entries = [(entry.filename, entry.file_size, entry.CRC) for entry in archive.infolist()]
    return f"sbmlkit {hashlib.sha256(repr(entries).encode()).hexdigest()}".encode()


def _manifest(files: Mapping[str, bytes]) -> str:
    root = Element("omexManifest", xmlns=f"{_STANDARD}omex-manifest")
    SubElement(root, "content", location=".", format=f"{_STANDARD}omex")
    for name in files:
        kind = _FORMATS.get(Path(name).suffix, f"{_MEDIA}application/octet-stream")
        SubElement(
            root, "content", location=f"./{name}", format=kind, master=str(name.endswith(".sedml")).lower()
        )
    return xml_text(root)
