"""The yeast cell-cycle microarrays of Spellman et al., as log2 ratios to an asynchronous culture."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from sbmlkit.datasets.download import RemoteFile

CREDIT = (
    "Spellman PT et al., Mol Biol Cell 9, 3273-3297 (1998); the cdc28 series is from Cho et al. (1998). "
    "The file is a text copy of the matrix in Bioconductor's yeastCC (Artistic-2.0). "
    "Values are log2 ratios and times are minutes: pass --log2 to sbmlkit deconvolve."
)
ORIGIN = (
    "https://raw.githubusercontent.com/cengle12/Microarray_Analysis/147113cf549a8c6772ab6ffb493303b0d6e501b1"
)
_FILE = "spellman.txt"
_SHA256 = "d12a5cb6573254cda7fe560b7af707d8f2a9b083adabfef88cdb77ed798915e6"
_SERIES = ("alpha", "cdc15", "cdc28", "elu")

# The two genes of the SPLINDID paper: the alpha-factor series, every 7 min from 0.
_TWO_GENES = {
    "CDC5": [-0.99, -1.19, -1.33, -1.59, -0.74, 0.05, 1.01, 0.83, 1.22,
             0.70, 0.16, -0.21, -0.53, -0.21, 0.32, 0.70, 1.11, 0.70],
    "SLT2": [1.46, 0.17, -0.15, -0.18, -0.09, 0.10, 0.23, -0.09, 0.07,
             -0.37, -0.29, -0.37, -0.08, -0.25, 0.00, 0.34, -0.37, -0.12],
}  # fmt: skip
# Minutes, from Presnyak et al., Cell (2015), doi:10.1016/j.cell.2015.02.029: another growth condition.
HALF_LIVES = {"CDC5": 4.21, "SLT2": 4.62}


def files() -> list[RemoteFile]:
    return [RemoteFile(_FILE, ORIGIN, f"Lab_02/{_FILE}", _SHA256)]


def convert(paths: Mapping[str, Path]) -> dict[str, pd.DataFrame]:
    """Return a matrix of genes by minutes for each series, without the four cyclin inductions."""
    matrix = pd.read_csv(paths[_FILE], sep=r"\s+", index_col=0).rename_axis("gene")
    tables = {}
    for series in _SERIES:
        minutes = {name: match[1] for name in matrix if (match := re.fullmatch(rf"{series}[_.]?(\d+)", name))}
        tables[series] = matrix[list(minutes)].rename(columns=minutes).reset_index()
    return tables


def two_genes() -> pd.DataFrame:
    """Return CDC5 and SLT2, which need no download."""
    return pd.DataFrame.from_dict(_TWO_GENES, orient="index", columns=range(0, 120, 7)).rename_axis("gene")
