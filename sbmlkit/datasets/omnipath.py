"""A dated snapshot of OmniPath's signalling interactions and enzyme-substrate relations."""

import csv
import io
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from sbmlkit.datasets.download import RemoteFile
from sbmlkit.errors import RunError, require
from sbmlkit.tables.files import read_bytes

CREDIT = (
    "OmniPath: Türei D et al., Nat Methods 13, 966-967 (2016). "
    "Its databases have their own terms. By default some are for academic use only; --license commercial "
    "asks for the others alone."
)
ORIGIN = "https://omnipathdb.org"
ORGANISMS = {"human": "9606", "mouse": "10090", "rat": "10116"}
LICENSES = ("academic", "commercial")

# Each service with its own filter, and a column that tells its table from an error message.
_SERVICES = {
    "interactions": ("datasets=omnipath,pathwayextra,kinaseextra,ligrecextra", "target_genesymbol"),
    "enzsub": ("types=phosphorylation,dephosphorylation", "substrate_genesymbol"),
}


def files(organism: str = "human", license: str = "academic") -> list[RemoteFile]:
    require(license in LICENSES, f"OmniPath has no licence {license!r}, only {' and '.join(LICENSES)}.")
    common = f"organisms={ORGANISMS[_name(organism)]}&genesymbols=1&fields=sources,references,curation_effort"
    return [
        RemoteFile(f"{service}.tsv", ORIGIN, service, query=f"{own}&{common}&license={license}")
        for service, (own, _) in _SERVICES.items()
    ]


def convert(
    paths: Mapping[str, Path], organism: str = "human", license: str = "academic"
) -> dict[str, pd.DataFrame]:
    today, terms = datetime.now(UTC).date(), "" if license == "academic" else f"-{license}"
    return {
        f"{service}-{_name(organism)}{terms}-{today}": _table(paths[f"{service}.tsv"], column)
        for service, (_, column) in _SERVICES.items()
    }


def _name(organism: str) -> str:
    name = {taxon: name for name, taxon in ORGANISMS.items()}.get(str(organism), str(organism).lower())
    require(name in ORGANISMS, f"OmniPath has no organism {organism!r}, only {', '.join(ORGANISMS)}.")
    return name


def _table(path: Path, column: str) -> pd.DataFrame:
    """The service answers a bad query with a message and status 200, and no hash can vouch for it."""
    text = read_bytes(path).decode("utf-8-sig", errors="replace")
    header, *rows = [
        row for row in csv.reader(io.StringIO(text), delimiter="\t", quoting=csv.QUOTE_NONE) if row
    ] or [[]]
    if column not in header:
        raise RunError(f"{path.name} is not an OmniPath table. It begins: {text[:200]!r}")
    if not rows or any(len(row) != len(header) for row in rows):
        raise RunError(f"{path.name} from OmniPath has no rows or is cut off. Fetch it again.")
    table = pd.DataFrame(rows, columns=header)
    # The service writes None where it knows no gene symbol.
    return table.replace({name: "None" for name in header if name.endswith("_genesymbol")}, "")
