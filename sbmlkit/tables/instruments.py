"""The tables of phosphosites that MaxQuant, DIA-NN and Spectronaut write, as plain tables of samples."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from sbmlkit.errors import InputError, require
from sbmlkit.tables.account import Account
from sbmlkit.tables.layout.blocks import Block
from sbmlkit.tables.table import Table

Flags = Mapping[str, "pd.Series | np.ndarray"]  # the rows to leave out, by the reason
Read = tuple[pd.DataFrame, Mapping[str, np.ndarray], Flags]  # the sites, and each sample's values

ALIASES = {
    "site": ["phosphosite", "site id", "psite"],
    "gene": ["gene symbol", "gene name", "gene names", "symbol"],
}
LEAST_LOCALISATION = 0.75  # "class I" sites

_SITE, _GENE = ((name, *others) for name, others in ALIASES.items())
_MAXQUANT_FLAGS = ("localization prob", "potential contaminant", "contaminant", "reverse", "decoy")
_CONTAMINANT = r"(?i)(?:CON__|Cont_|contam_|cRAP-)"
_GAP = "[ /._-]?"  # a space, as R or a person may have respelled it
_MAXQUANT_SAMPLES = [  # the first kind that a table has is used
    re.compile(rf"(?i){kind}(?P<gap> )(?P<sample>{name})(?:___(?P<multiplicity>\d))?".replace(" ", _GAP))
    for kind, name in (
        ("Reporter intensity corrected", r"\d.*?"),
        ("Reporter intensity", r"\d.*?"),
        ("Ratio H L normalized", r"[^\W_].*?"),
        ("Intensity", r"(?![LMH](?:___\d)?$)[^\W_].*?"),
    )
]
_OF_PEPTIDES = ("precursor.id", "eg.precursorid", "modified sequence", "modifications in master proteins")
_OF_DIA_NN = ("protein", "gene.names", "residue", "site")
_DIA_NN_NOTES = ("protein.names", "sequence")


def _bare(title: str) -> str:
    return re.sub(r"[\W_]", "", title).casefold()


class _Columns:
    """A table's columns by their names in any case and punctuation, without Perseus' prefixes such as T:."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.titles = [re.sub(r"^[CNTM]: ", "", title) for title in table.columns]
        self.positions = {_bare(title): p for p, title in reversed(list(enumerate(self.titles)))}
        self.exact = {title.casefold(): p for p, title in reversed(list(enumerate(self.titles)))}

    def has(self, *names: str) -> bool:
        return all(_bare(name) in self.positions for name in names)

    def text(self, *names: str) -> pd.Series:
        """The first of these columns that the table has; empty if it has none."""
        position = next((self.positions[_bare(name)] for name in names if self.has(name)), None)
        return pd.Series(
            "" if position is None else self.table.text(position, optional=True),
            range(len(self.table)),
            object,
        )

    def first(self, *names: str) -> pd.Series:
        cells = self.text(*names).tolist()
        return pd.Series([cell.partition(";")[0].removesuffix(".0") for cell in cells], dtype=object)

    def numbers(self, title: str) -> np.ndarray:
        return self.table.numbers(
            self.exact.get(title.casefold(), self.positions[_bare(title)]), optional=True
        )


def phosphosite_block(block: Block, account: Account) -> Block:
    """A block of site, gene, residue, position and a column for each sample.

    Any other table keeps its columns, but its flags are heeded too.
    """
    columns = _Columns(block.table)
    if _is_maxquant(columns):
        program, read = "MaxQuant", _maxquant
    elif columns.has("ptm.siteaa", "ptm.sitelocation") or columns.has("ptm.collapsekey"):
        program, read = "Spectronaut", _spectronaut
    elif columns.has(*_OF_DIA_NN) and block.is_numeric(columns.positions["site"]):
        program, read = "DIA-NN", _dia_nn
    else:
        require(
            not any(map(columns.has, _OF_PEPTIDES)),
            f"{block.table.name} lists peptides, not sites. Give the program's table of sites: Phospho "
            f"(STY)Sites.txt of MaxQuant, report.phosphosites_90.tsv of DIA-NN, or the PTM site report of "
            f"Spectronaut.",
        )
        return _unflagged(_with_whole_ids(block, columns), columns, account)
    sites, samples, flags = read(columns, account)
    for row in sites.index[~sites["position"].str.fullmatch("[0-9]*")]:
        if isinstance(number := block.table.parse(cell := sites["position"][row]), str):
            block.table.fault(sites["line"][row], f"the site's position {cell!r} {number}")
        else:
            sites.loc[row, "position"] = f"{number:.0f}"
    block.table.faults.raise_any()
    require(
        bool(samples),
        f"{block.table.name} is a table of {program}, but has no quantities for single samples.",
    )
    keep = _kept(
        block.table.name,
        len(sites),
        {"of contaminants": sites["protein"].str.match(_CONTAMINANT), **flags},
        account,
    )
    account.note(
        f"It is a table of {program}, whose 0 means not measured. Its other columns describe the sites."
    )
    kept = sites[keep]
    texts = {"site": _site_ids(kept), **{part: kept[part] for part in ("gene", "residue", "position")}}
    cells = {name: pd.Series(text.to_numpy(object), dtype=object) for name, text in texts.items()}
    for name, values in samples.items():
        cells[name] = own = values[keep]
        own[own == 0] = np.nan
    frame = pd.DataFrame(cells, copy=False).set_axis(kept["line"].to_numpy())
    return replace(block, table=Table(block.table.name, frame), header=[tuple(frame.columns)], anchor=0)


def _is_maxquant(columns: _Columns) -> bool:
    """Also a table of which only some columns were kept, unless it names its sites itself."""
    if columns.has("localization prob", "amino acid"):
        return not columns.has("site")
    has_intensities = any(title.startswith("Intensity ") for title in columns.titles)
    has_parts = columns.has("gene names", "amino acid", "position")
    return has_intensities and has_parts and not any(map(columns.has, _SITE))


def _kept(name: str, rows: int, flags: Flags, account: Account) -> np.ndarray:
    """The rows that have no flag. One with several is counted under the last."""
    keep, counts = np.ones(rows, bool), []
    for reason, flagged in reversed(list(flags.items())):
        if dropped := int((keep & np.asarray(flagged, bool)).sum()):
            counts.append(f"{dropped:,} {reason}")
        keep &= ~np.asarray(flagged, bool)
    require(bool(keep.any()), f"{name} has no site left: {', '.join(counts)}.")
    account.skip("sites:", counts)
    return keep


def _unflagged(block: Block, columns: _Columns, account: Account) -> Block:
    """A table that was made from MaxQuant's often still has its flags."""
    flagging = [columns.positions[_bare(title)] for title in _MAXQUANT_FLAGS if columns.has(title)]
    if not flagging:
        return block
    keep = _kept(block.table.name, len(block.table), _maxquant_flags(columns), account)
    block.table.faults.raise_any()
    others = [p for p in range(len(block.table.columns)) if p not in flagging]
    header = [tuple(row[p] for p in others) for row in block.header]
    return replace(block, table=Table(block.table.name, block.table.cells.iloc[keep, others]), header=header)


def _with_whole_ids(block: Block, columns: _Columns) -> Block:
    """Name a site after its gene, if the table gives only a residue such as S473 that is not enough."""
    genes = [title for title in _GENE if columns.has(title)]
    has_ids = any(map(columns.has, _SITE))
    if not genes or not (has_ids or (columns.has("position") and columns.has("residue"))):
        return block
    if has_ids:
        position = next(columns.positions[_bare(title)] for title in _SITE if columns.has(title))
        if not all(re.fullmatch(r"p?[STY]\d+|(?:Ser|Thr|Tyr)\d+", word) for word in block.words(position)):
            return block
        residues = columns.text(*_SITE)
        if columns.first(*genes).groupby(residues).nunique().max() < 2:
            return block
    elif block.lead != columns.positions[_bare(genes[0])] and not block.is_numeric(block.lead):
        return block  # its first column names the sites
    else:
        position, residues = len(block.table.columns), columns.text("residue") + columns.first("position")
    cells, header = block.table.cells.copy(), block.header
    if not has_ids:
        header = [(*row, "site" * (index == block.anchor)) for index, row in enumerate(header)]
        cells["site"] = ""
    cells.isetitem(
        position, pd.Series((columns.first(*genes) + "_" + residues).to_numpy(), cells.index, object)
    )
    return replace(block, table=Table(block.table.name, cells), header=header)


def _sites(columns: _Columns, **parts: pd.Series) -> pd.DataFrame:
    sites = pd.DataFrame({"multiplicity": "", **parts, "line": columns.table.lines})
    return sites.assign(gene=sites["gene"].where(sites["gene"] != "", sites["protein"]))


def _site_ids(sites: pd.DataFrame) -> pd.Series:
    """Akt1_S473; where that is not enough, with the number of phosphates on the peptide, or the protein."""
    ids = sites["gene"] + "_" + sites["residue"] + sites["position"]
    for detail in ("multiplicity", "protein", "line"):
        if not (repeated := ids.duplicated(keep=False)).any():
            break
        differs = sites[detail][repeated].groupby(ids[repeated]).transform("nunique") > 1
        ids[differs.index[differs]] += "_" + sites[detail][differs.index[differs]].astype(str)
    return ids


def _maxquant(columns: _Columns, account: Account) -> Read:
    require(
        not any(_bare(title).startswith("ratioml") for title in columns.titles),
        f"{columns.table.name} has three SILAC labels. Make a table with a column for each sample.",
    )
    found: dict[str, dict[str | None, str]] = defaultdict(dict)
    for pattern in _MAXQUANT_SAMPLES:
        for match in (matches := list(filter(None, map(pattern.fullmatch, columns.titles)))):
            found[match["sample"]][match["multiplicity"]] = match[0]
        if found:
            break
    names = {name.casefold() for name in found}
    are_respelled = any(match["gap"] != " " for match in matches) or "1" in names
    require(
        not (are_respelled and any(re.sub(r"[ ._-]1$", "", name) in names - {name} for name in names)),
        f"{columns.table.name}: MaxQuant's headers were respelled, so that its ___1 cannot be told from a "
        "replicate. Give the table as MaxQuant wrote it.",
    )
    samples = {}
    for sample, titles in found.items():
        if None in titles:
            samples[sample] = columns.numbers(titles[None])
        else:
            samples[sample] = np.nansum([columns.numbers(title) for title in titles.values()], axis=0)
    if any(set(titles) - {None} for titles in found.values()):
        account.note("Singly and multiply phosphorylated peptides of a site count together.")
    protein = columns.first("protein", "leading proteins", "proteins")
    multiplicity = columns.text("multiplicity").str.replace("___", "M")
    sites = _sites(
        columns,
        protein=protein,
        gene=columns.first("gene names"),
        residue=columns.text("amino acid"),
        position=columns.first("position", "positions within proteins", "positions"),
        multiplicity=multiplicity,
    )
    flags = _maxquant_flags(columns)
    flags["of contaminants"] |= protein.str.startswith("CON__")
    flags["of decoys"] |= protein.str.startswith("REV__")
    return sites, samples, flags


def _maxquant_flags(columns: _Columns) -> dict[str, pd.Series]:
    stated = columns.has("localization prob")
    localised = columns.numbers("localization prob") >= LEAST_LOCALISATION if stated else True
    return {
        f"with a localisation probability below {LEAST_LOCALISATION}": ~pd.Series(
            localised, range(len(columns.table))
        ),
        "of contaminants": columns.text("potential contaminant", "contaminant") == "+",
        "of decoys": columns.text("reverse", "decoy") == "+",
    }


def _dia_nn(columns: _Columns, account: Account) -> Read:
    """DIA-NN has already chosen its sites by their localisation."""
    sites = _sites(
        columns,
        protein=columns.first("protein"),
        gene=columns.first("gene.names"),
        residue=columns.text("residue"),
        position=columns.first("site"),
    )
    block = Block(columns.table, [tuple(columns.titles)])
    others = [
        p
        for p, title in enumerate(columns.titles)
        if title and _bare(title) not in map(_bare, _OF_DIA_NN + _DIA_NN_NOTES)
    ]
    return (
        sites,
        {columns.titles[p]: columns.numbers(columns.titles[p]) for p in others if block.is_numeric(p)},
        {},
    )


def _spectronaut(columns: _Columns, account: Account) -> Read:
    """A report has a row for each site and run, or, as a pivot report, a column for each run."""
    key = columns.text("ptm.collapsekey").str.extract(r"^(.*)_([A-Z])(\d+)_(M\d+)").fillna("").astype(object)

    def stated(part: int, *names: str) -> pd.Series:
        return _or(columns.first(*names), key[part])

    sites = _sites(
        columns,
        protein=_or(stated(0, "ptm.proteinid"), columns.first("pg.proteingroups", "pg.proteinaccessions")),
        gene=columns.first("pg.genes"),
        residue=stated(1, "ptm.siteaa"),
        position=stated(2, "ptm.sitelocation"),
        multiplicity=_or(key[3], "M" + columns.first("ptm.multiplicity")),
    )
    modification = columns.text("ptm.modificationtitle")
    other = ((modification != "") & ~modification.str.contains("(?i)phospho")).to_numpy(bool)
    decoy = columns.text("eg.isdecoy").str.lower().isin(["true", "1"]).to_numpy()
    quantities = {}
    unsure = np.zeros(len(sites), int)
    for title in columns.titles:
        if title.casefold().endswith("ptm.quantity"):
            run = title[: -len("ptm.quantity")]
            values = columns.numbers(title)
            if columns.has(probability := f"{run}ptm.siteprobability".casefold()):
                low = (columns.numbers(probability) < LEAST_LOCALISATION) & (values > 0)
                unsure, values = unsure + low, np.where(low, np.nan, values)
            quantities[run.rstrip(".")] = values
    if count := int(unsure[~other].sum()):
        account.skip("values:", [f"{count:,} with a localisation probability below {LEAST_LOCALISATION}"])
    if "" in quantities:
        run = columns.text("r.filename", "r.label")
        if (run == "").any():
            raise InputError(
                f"{columns.table.name} does not name the run of each row. Add R.FileName to the report."
            )
        sites = sites.assign(other=other, decoy=decoy)
        site = sites.groupby([part for part in sites if part != "line"], sort=False).ngroup()
        wide = pd.Series(quantities[""]).groupby([site, run], sort=False).max().unstack().sort_index()
        sites = sites[~site.duplicated()].reset_index(drop=True)
        other, decoy = sites["other"].to_numpy(), sites["decoy"].to_numpy()
        quantities = {name: wide[name].to_numpy() for name in run.unique()}
    empty = ~np.any([values > 0 for values in quantities.values()], axis=0) if quantities else other
    return (
        sites,
        quantities,
        {"with no value left": empty, "of other modifications": other, "of decoys": decoy},
    )


def _or(first: pd.Series, second: pd.Series) -> pd.Series:
    return first.where(first != "", second)
