"""The genes and residues of the sites and of the prior that found no partner."""

import pandas as pd

from sbmlkit.errors import first_few, require
from sbmlkit.tables.cells import symbols_turned_to_dates


def unmatched(nodes: pd.DataFrame, edges: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return `name, table, reason` for the genes and residues that found no partner, and warnings."""
    in_prior = pd.Series(pd.unique(pd.concat([edges["source"], edges["target"]])), dtype=str)
    genes = nodes.drop_duplicates("gene")
    known = genes["gene"].str.casefold()
    absent = genes[~known.isin(in_prior.str.casefold())]
    require(
        len(absent) < len(genes),
        f"No gene of the sites (such as {', '.join(genes['gene'][-3:])}) is in the prior (such as "
        f"{', '.join(in_prior[:3])}). Both need gene symbols; from OmniPath, ask for genesymbols=1.",
    )
    residues = edges[(edges["residue"] != "") & edges["target"].str.casefold().isin(known)]
    named = (residues["target"] + "_" + residues["residue"]).drop_duplicates()
    unmeasured = named[~named.str.casefold().isin((nodes["gene"] + "_" + nodes["residue"]).str.casefold())]
    dates = {
        "sites": symbols_turned_to_dates(list(genes["gene"])),
        "prior": symbols_turned_to_dates(list(in_prior)),
    }
    rows = [(name, table, "a spreadsheet turned it into a date") for table in dates for name in dates[table]]
    rows += [
        (gene, "core" if is_core else "sites", "the prior does not have this gene")
        for gene, is_core in zip(absent["gene"], absent["is_core"], strict=True)
        if gene not in dates["sites"]
    ]
    rows += [(name, "prior", "the gene was measured, but not this residue") for name in unmeasured]
    warnings = [
        f"A spreadsheet has turned gene symbols of the {table} into dates: {first_few(names)}. "
        "Restore them (2-Sep was SEPT2, 1-Mar was MARCH1 or MARC1)."
        for table, names in dates.items()
        if names
    ]
    if not edges["source"].str.casefold().isin(nodes["gene"][nodes["is_core"]].str.casefold()).any():
        warnings.append(
            "No gene of the core is a source in the prior, so the prior could not start the expansion."
        )
    if len(named) and len(unmeasured) == len(named):
        warnings.append(
            "No residue of the prior is a measured site. Check the numbering and the site ids (such as "
            "Akt1_S473), or pass --no-residues."
        )
    return pd.DataFrame(rows, columns=["name", "table", "reason"], dtype=str), warnings
