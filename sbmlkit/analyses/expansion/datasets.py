"""The data sets that `expand` knows by name, as its own arguments."""

from typing import Any

from sbmlkit.analyses.expansion.synthetic import synthetic_study
from sbmlkit.datasets.download import stored_folder
from sbmlkit.errors import did_you_mean, require

DATASETS = ("demo", "humphrey2013")
# Lövfors et al. model both inhibitors by slowing the phosphorylation of PKB, here by 94%.
_MK2206 = {"kG4a": "kG4a / 16"}
_LY294002 = {**_MK2206, "kG4e": "kG4e / 16"}


def dataset_arguments(name: str) -> dict[str, Any]:
    require(
        name in DATASETS,
        f"There is no data set {name!r} to expand, only {', '.join(DATASETS)}. "
        f"Give your own tables with --sites and --prior.{did_you_mean(name, DATASETS)}",
    )
    if name == "demo":
        demo = synthetic_study()
        tables = {table: getattr(demo, table) for table in ("sites", "prior", "inputs", "perturbations")}
        return {**tables, "title": "a synthetic data set", "time_unit": "min", "truth": demo.truth}
    files = {table: stored_folder(name) / f"{table}.tsv" for table in ("sites", "prior", "perturbations")}
    require(all(file.is_file() for file in files.values()), f"Fetch the data first: sbmlkit data {name}")
    return {
        **files,
        "title": "insulin signalling in adipocytes (Humphrey et al. 2013)",
        "time_unit": "min",
        "core": "adipocyte-core",
        "condition": "ins_10_normal",
        "predict": ["ins_10_t2d"],
        "changes": {"MK": _MK2206, "LY": _LY294002},
    }
