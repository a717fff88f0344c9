"""`data`: fetch a public data set from its origin, check it and convert it."""

import inspect
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from sbmlkit.cache import replacing
from sbmlkit.datasets import NAMES
from sbmlkit.datasets.download import fetch, stored_folder
from sbmlkit.errors import did_you_mean, require
from sbmlkit.runs.folder import Folder
from sbmlkit.runs.run import analysis
from sbmlkit.tables.files import FilePath
from sbmlkit.tables.tsv import write_tsv


@dataclass(frozen=True, eq=False, repr=False)
class DataSet:
    """Converted tables by name, each saved as NAME.tsv in `folder`, and whom to credit for them."""

    name: str
    tables: Mapping[str, pd.DataFrame]
    folder: Path
    credit: str

    def __repr__(self) -> str:
        return f"<DataSet {self.name} in {self.folder}; tables: {', '.join(self.tables)}>"


@analysis
def data(
    name: str,
    *,
    source: FilePath | None = None,
    out: FilePath | None = None,
    overwrite: bool = False,
    **options: Any,
) -> DataSet:
    """Download a public data set, check it, and save it as tables that the analyses read.

    The tables are kept in sbmlkit's cache folder, where analyses find them by the data set's name.

    Parameters
    ----------
    name
        One of `sbmlkit.datasets.NAMES`, such as "humphrey2013" or "omnipath".
    source
        A folder that already holds the original files, or the address of a mirror. By default, the origin.
    out, overwrite
        A folder for a copy of the tables, and whether it may hold another run or other files.
    options
        The data set's own options: for "omnipath", `organism` and `license` ("academic" or "commercial").

    Returns
    -------
    DataSet
        The tables by name, their folder, and whom to credit.

    Raises
    ------
    InputError
        If a file in `source` is absent or is not the pinned one.
    RunError
        If a download fails or is not the expected file. Nothing is saved then.

    Examples
    --------
    Here OmniPath's two replies are files in a folder. Without `source` they come from the service.

    >>> import sbmlkit
    >>> from pathlib import Path
    >>> _ = Path("interactions.tsv").write_text("source_genesymbol\\ttarget_genesymbol\\nAkt1\\tGsk3b\\n")
    >>> _ = Path("enzsub.tsv").write_text("enzyme_genesymbol\\tsubstrate_genesymbol\\nAkt1\\tGsk3b\\n")
    >>> len(sbmlkit.data("omnipath", organism="mouse", source=".").tables)
    2
    """
    require(
        name in NAMES, f"There is no data set {name!r}, only {', '.join(NAMES)}.{did_you_mean(name, NAMES)}"
    )
    module = import_module(f"sbmlkit.datasets.{name}")
    unknown = sorted(set(options) - set(inspect.signature(module.files).parameters))
    require(not unknown, f"The data set {name} has no option {', '.join(unknown)}.")
    copy = None if out is None else Folder(out, {"kind": "data", "name": name}, overwrite=overwrite)
    with tempfile.TemporaryDirectory() as scratch:
        tables = module.convert(fetch(module.files(**options), source, Path(scratch)), **options)
    stored = stored_folder(name)
    stored.mkdir(parents=True, exist_ok=True)
    for title, table in tables.items():
        with replacing(stored / f"{title}.tsv") as path:
            write_tsv(table, path)
        if copy is not None:
            with copy.writing(f"{title}.tsv") as path:
                write_tsv(table, path)
    if copy is not None:
        copy.release()
    return DataSet(name, tables, stored if copy is None else copy.path, module.CREDIT)
