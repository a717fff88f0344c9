"""Prior knowledge of who acts on whom: an OmniPath export or a plain edge table."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from sbmlkit.errors import require
from sbmlkit.tables.cells import MISSING
from sbmlkit.tables.table import Table, TableSource, read_table

# The columns that hold gene symbols, best first. OmniPath's `source` and `enzyme` hold UniProt ids.
_ENDS = (
    ("enzyme_genesymbol", "substrate_genesymbol"),
    ("source_genesymbol", "target_genesymbol"),
    ("source", "target"),
    ("enzyme", "substrate"),
)
_SIGN_PAIRS = (("consensus_stimulation", "consensus_inhibition"), ("is_stimulation", "is_inhibition"))
_OTHERS = ("confidence", "sources", "sign", "modification", "is_directed", "residue", "residue_offset")
_SOURCE_TYPE, _ENZYME_TYPES = "source_type", "kinase|phosphatase|enzyme"
# Databases that OmniPath quotes and that list only kinases' and phosphatases' substrates.
_ENZYME_DATABASES = (
    r"(?:^|[;_])(?:KEA|phosphoELM|PhosphoNetworks|NetworKIN|DEPOD|MIMP|HPRD-phos|RLIMS-P)(?:[;_]|$)"
)
_ALIASES = {
    "confidence": ["n_primary_sources", "score"],
    "residue": ["residue_type"],
    "residue_offset": ["position"],
    "enzyme": ["kinase"],
}
_SIGNS = {
    **dict.fromkeys(["1", "+1", "+", "true", "activation", "stimulation", "phosphorylation"], 1),
    **dict.fromkeys(["-1", "-", "inhibition", "dephosphorylation"], -1),
    **dict.fromkeys(["0", "false", "unknown", *(MISSING - {"-"})], 0),
}


def read_prior(sources: TableSource | Sequence[TableSource]) -> pd.DataFrame:
    """Return the edges of one table or several: `source, target, confidence, sign, residue, enzyme`.

    `enzyme` marks the rows that show their source to be a kinase or a phosphatase.
    Without a confidence column, OmniPath's `sources` give the number of primary databases.
    `attrs["reading"]` says how the tables were read, and which rows were left out.
    """
    reading: list[str] = []
    listed = sources if isinstance(sources, list | tuple) else [sources]
    edges = pd.concat([_read_edges(source, reading) for source in listed])
    edges = edges.sort_values(list(edges.columns), ignore_index=True)
    edges.attrs["reading"] = reading
    return edges


def _read_edges(source: TableSource, reading: list[str]) -> pd.DataFrame:
    known = [*(column for pair in (*_ENDS, *_SIGN_PAIRS) for column in pair), *_OTHERS, _SOURCE_TYPE]
    table = read_table(source, known, aliases=_ALIASES, name="the prior")
    ends = next((pair for pair in _ENDS if all(column in table for column in pair)), ("source", "target"))
    table.require(*ends)
    require(len(table) > 0, f"{table.name} has a header but no edges.")
    edges = pd.DataFrame(
        {
            "source": _members(table, ends[0]),
            "target": _members(table, ends[1]),
            "confidence": _confidence(table),
            "sign": _signs(table),
            "residue": _residues(table),
            "enzyme": _enzymes(table, ends[0]),
        }
    ).astype({"source": str, "target": str, "residue": str})
    undirected = _flags(table, "is_directed") == 0 if "is_directed" in table else np.zeros(len(table), bool)
    table.faults.raise_any()
    modification = pd.Series(table.text("modification", optional=True), dtype=str).str.casefold()
    unrelated = ~modification.isin(["", "phosphorylation", "dephosphorylation"])
    unnamed = (edges["source"] == "") | (edges["target"] == "")
    for left_out, why in ((unrelated, "not about phosphorylation"), (unnamed, "without a gene symbol")):
        table.account.skip("rows:", [f"{left_out.sum():,} {why}"] * bool(left_out.any()))
    reading += table.reading()
    usable = ~(unrelated | unnamed)
    require(bool(usable.any()), f"{table.name} has no edge to use. {reading[-1]}")
    reverse = edges[usable & undirected].rename(columns={"source": "target", "target": "source"})
    edges = pd.concat([edges[usable], reverse.assign(residue="", enzyme=False)], ignore_index=True)
    for end in ("source", "target"):
        edges = edges.assign(**{end: edges[end].str.split(";")}).explode(end, ignore_index=True)
        edges[end] = edges[end].astype(str).str.strip('" ')
    return edges[~edges["source"].isin(["", "None"]) & ~edges["target"].isin(["", "None"])]


def _enzymes(table: Table, source: str) -> np.ndarray:
    def has(column: str, pattern: str) -> np.ndarray:
        codes, cells = pd.factorize(table.text(column, optional=True))
        return np.array([re.search(pattern, cell, re.IGNORECASE) is not None for cell in cells])[codes]

    if _SOURCE_TYPE in table:
        return has(_SOURCE_TYPE, _ENZYME_TYPES)
    shown = (
        has("modification", "phosphorylation") | has("sign", "phosphorylation") | has("residue", r"^[STY]")
    )
    shown |= has("sources", _ENZYME_DATABASES) | source.startswith("enzyme")
    # Most members of a complex are no enzymes.
    return np.asarray(shown & ~has(source.removesuffix("_genesymbol"), "^COMPLEX:"))


def _members(table: Table, column: str) -> pd.Series:
    """An OmniPath complex, such as MTOR_RPTOR, stands for each of its members."""
    # The service writes None where it knows no symbol.
    symbols = pd.Series(table.text(column, optional=True), dtype=str).replace("None", "")
    ids = pd.Series(table.text(column.removesuffix("_genesymbol"), optional=True), dtype=str)
    return symbols.mask(
        ids.str.startswith("COMPLEX:"), symbols.str.removeprefix("COMPLEX:").str.replace("_", ";")
    )


def _confidence(table: Table) -> np.ndarray:
    if "confidence" in table:
        confidence = table.numbers("confidence")
        for line, value in zip(table.lines[confidence < 0], confidence[confidence < 0], strict=True):
            table.fault(line, f"confidence {value:g} is negative. Put signs in a column 'sign'.")
        return confidence
    if "sources" not in table:
        return np.ones(len(table))
    # A name with an underscore is one database as quoted by another.
    cells = table.text("sources", optional=True)
    return np.array(
        [len({name for name in cell.split(";") if name and "_" not in name}) for cell in cells], float
    )


def _signs(table: Table) -> np.ndarray:
    if "sign" in table:
        return _flags(table, "sign")
    if "modification" in table:
        return np.array(
            [_SIGNS.get(cell.casefold(), 0) for cell in table.text("modification", optional=True)]
        )
    up, down = next((pair for pair in _SIGN_PAIRS if pair[0] in table), _SIGN_PAIRS[0])
    return np.asarray(_flags(table, up) - _flags(table, down))


def _flags(table: Table, column: str) -> np.ndarray:
    codes, cells = pd.factorize(table.text(column, optional=True))
    values = [
        _SIGNS.get(re.sub(r"[.,]0+$", "", cell.casefold()).replace("\N{MINUS SIGN}", "-")) for cell in cells
    ]
    for code in (code for code, value in enumerate(values) if value is None):
        for line in table.lines[codes == code]:
            table.fault(line, f"{column} {cells[code]!r} is none of 1, -1, 0, True, False or empty.")
    return np.array([value or 0 for value in values])[codes]


def _residues(table: Table) -> pd.Series:
    """Such as S473, from one column or from a letter and a position."""
    letters = pd.Series(table.text("residue", optional=True), dtype=str).str.upper()
    positions = pd.Series(table.numbers("residue_offset", optional=True))
    residues = letters + positions.map("{:.0f}".format).where(positions > 0, "")
    return residues.where(residues.str.fullmatch(r"[A-Z]\d+"), "")
