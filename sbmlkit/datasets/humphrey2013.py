"""The insulin phosphoproteome of 3T3-L1 adipocytes, with the prior that Lövfors et al. used on it."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from sbmlkit.datasets.download import RemoteFile
from sbmlkit.errors import InputError

CREDIT = (
    "Measurements: Humphrey SJ et al., Cell Metab 17, 1009-1020 (2013). Prior: OmniPath, Türei D et al., "
    "Nat Methods 13, 966-967 (2016). As compiled by Lövfors W et al., npj Syst Biol Appl 9, 24 (2023), "
    "whose repository states no licence."
)
ORIGIN = "https://raw.githubusercontent.com/willov/comprehensive-adipocyte/511fef316d594447523cd54f766205d3e6379b30"
TIMES = (0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 60.0)
INHIBITOR_TIME = 20.0

_RESULTS, _PRIOR, _RESPONDERS = (
    "post-all-inhibs-precalculated.mat",
    "interactionsOmni.mat",
    "responders_sequence.mat",
)
_FILES = {
    _RESULTS: (
        "phosphoproteome scripts/Results",
        "1b9b592a3eea89950665007f18d645d78c0833c7f91378175c95ee49a748ced2",
    ),
    _PRIOR: (
        "phosphoproteome scripts/Interactions",
        "5b86f8d5be9cb54189af73d162dbef20ec25eaa2e669770aff52c38636705b1b",
    ),
    _RESPONDERS: ("Data/MS data", "1482413a8eff22cac6dc5b2dfdd5c9cb44df3fcab549b95e3e76ca22a1c3670f"),
}
_VARIABLES = ["expData", "list", "structure", "parameters", "direction_MK", "direction_LY"]
# The reaction types that the original lists for a site, with the motif and its number of constants.
_MOTIFS = {
    "P": ("phos", 2),
    "D": ("dephos", 2),
    "PM": ("saturating", 3),
    "P PO": ("double_phos", 3),
    "D DO": ("double_dephos", 3),
    "PO DO": ("phos_dephos", 2),
    "P O O": ("pool", 4),
}


def files() -> list[RemoteFile]:
    return [RemoteFile(name, ORIGIN, f"{folder}/{name}", sha256) for name, (folder, sha256) in _FILES.items()]


def convert(paths: Mapping[str, Path]) -> dict[str, pd.DataFrame]:
    """Return `sites`, `prior` and `perturbations` as `expand` reads them, and the published result."""
    try:
        from matio import load_from_mat
    except ImportError:
        raise InputError("Converting humphrey2013 needs the package mat-io: pip install mat-io.") from None

    results = load_from_mat(str(paths[_RESULTS]), variable_names=_VARIABLES)
    measured = results["expData"][_text(results["expData"]["Source"]) != "Start"]
    windows = _text(load_from_mat(str(paths[_RESPONDERS]))["responders_sequence"]["SequenceWindow"])
    prior = load_from_mat(str(paths[_PRIOR]))["interactionsOmni"]
    edges = pd.DataFrame(
        {
            "source": _text(prior["Source"]),
            "target": _text(prior["Target"]),
            "confidence": prior["Conf"].astype(int),
        }
    )
    return {
        "sites": _time_courses(measured, set(windows)),
        "prior": edges[(edges["source"] != "") & (edges["target"] != "")],
        "perturbations": _inhibitor_ratios(measured),
        "published_model": _published_model(results),
        "published_accuracy": _published_accuracy(results),
    }


def _text(column: pd.Series) -> pd.Series:
    """MATLAB's strings arrive in arrays of one element, or of none."""
    return column.map("".join)


def _time_courses(measured: pd.DataFrame, responding_windows: set[str]) -> pd.DataFrame:
    site = _text(measured["Genenamesprimary"])
    responder = _text(measured["SequenceWindow"]).isin(responding_windows).astype(int)
    labels = pd.DataFrame({"site": site, "gene": site.str.split("_").str[0], "responder": responder})
    replicates = [
        labels.assign(time=time, value=np.exp2(measured[f"TC_Exp{replicate}_{column}"]))
        for column, time in enumerate(TIMES, start=1)
        for replicate in (1, 2, 3)
    ]
    # A missing value keeps its row, so that each replicate keeps its place.
    return pd.concat(replicates).sort_values("site", kind="stable")


def _inhibitor_ratios(measured: pd.DataFrame) -> pd.DataFrame:
    labels = pd.DataFrame({"site": _text(measured["Genenamesprimary"])})
    replicates = [
        labels.assign(
            condition=inhibitor, time=INHIBITOR_TIME, value=measured[f"{inhibitor}ExpInsulin_{replicate}"]
        )
        for inhibitor in ("MK", "LY")
        for replicate in (1, 2, 3)
    ]
    return pd.concat(replicates).dropna().sort_values("site", kind="stable")


def _published_model(results: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Layers 1 to 56; layer 57 has no stored constants. Names repeat, so constants match by order."""
    added = results["list"][np.isfinite(results["list"]["ExpansionIteration"])]
    # The original counts empty rounds too.
    layers = (
        added["ExpansionIteration"].groupby(_text(added["Target"])).min().rank(method="dense").astype(int)
    )
    reactions = results["structure"].map("".join).query("Type != 'Interp9'")
    owners = reactions["Target"].mask(reactions["Type"] == "O").ffill()
    constants, rows = iter(np.exp(results["parameters"]["Value"])), []
    for site, own in reactions.groupby(owners, sort=False):
        motif, size = _MOTIFS[" ".join(own["Type"])]
        inputs = [source.removesuffix("_p") for source in own["Source"]] + [""]
        described = {
            "site": site,
            "layer": layers[site],
            "motif": motif,
            "input1": inputs[0],
            "input2": inputs[1],
        }
        rows.append(described | {f"k{j + 1}": next(constants) for j in range(size)})
    return pd.DataFrame(rows)


def _published_accuracy(results: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The stored accuracy up to each layer, at 94% inhibition."""
    stored = {name: results[f"direction_{name}"].query("Additions > 0")["I94"] for name in ("MK", "LY")}
    return pd.concat(
        pd.DataFrame(
            {"condition": name, "layer": np.arange(1, len(column) + 1), "accuracy": column.to_numpy()}
        )
        for name, column in stored.items()
    )
