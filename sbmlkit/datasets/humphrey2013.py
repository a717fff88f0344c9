"""The insulin phosphoproteome of 3T3-L1 adipocytes, with the prior that Lövfors et al. used on it."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from sbmlkit.datasets.download import RemoteFile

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


def files() -> list[RemoteFile]:
    return [RemoteFile(name, ORIGIN, f"{folder}/{name}", sha256) for name, (folder, sha256) in _FILES.items()]


def convert(paths: Mapping[str, Path]) -> dict[str, pd.DataFrame]:
    """Return `sites`, `prior` and `perturbations` as `expand` reads them, and the `published` sites."""
    from matio import load_from_mat

    results = load_from_mat(str(paths[_RESULTS]), variable_names=["expData", "list"])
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
        "published": _published_layers(results["list"]),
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
    return pd.concat(replicates).dropna().sort_values("site", kind="stable")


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


def _published_layers(pairs: pd.DataFrame) -> pd.DataFrame:
    """The sites of the published model. Its count of rounds includes empty ones, which are not layers."""
    added = pairs[np.isfinite(pairs["ExpansionIteration"])]
    rounds = added["ExpansionIteration"].groupby(_text(added["Target"]).rename("site")).min()
    return rounds.rank(method="dense").astype(int).rename("layer").sort_values(kind="stable").reset_index()
