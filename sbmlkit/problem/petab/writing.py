"""A model and PEtab tables as the text of PEtab's files."""

from collections.abc import Mapping

import pandas as pd
import yaml

from sbmlkit.problem.petab.columns import FILE_KEYS
from sbmlkit.tables.tsv import to_tsv


def petab_texts(
    sbml: str, tables: Mapping[str, pd.DataFrame], *, version: int = 1, folder: str = ""
) -> dict[str, str]:
    """By file name, from tables by kind that are known to be valid."""
    listed = {FILE_KEYS[kind]: [f"{kind}.tsv"] for kind in tables}
    if version == 1:
        parameter_file = listed.pop("parameter_files")[0]
        index = {
            "format_version": 1,
            "parameter_file": parameter_file,
            "problems": [{"sbml_files": ["model.xml"], **listed}],
        }
    else:
        index = {
            "format_version": "2.0.0",
            "model_files": {"model": {"language": "sbml", "location": "model.xml"}},
            **listed,
        }
    files = {"problem.yaml": yaml.safe_dump(index, sort_keys=False), "model.xml": sbml}
    # Formulas were parsed, so they hold only mathematics, and other tools must find them unchanged.
    formulas = ("observableFormula", "noiseFormula", "targetValue")
    files |= {f"{kind}.tsv": to_tsv(table, verbatim=formulas) for kind, table in tables.items()}
    return in_folder(folder, files)


def in_folder(folder: str, files: Mapping[str, str]) -> dict[str, str]:
    return {f"{folder}/{name}" if folder else name: text for name, text in files.items()}
