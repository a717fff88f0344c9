"""A problem as PEtab files that other tools can run."""

import io
from collections.abc import Mapping
from typing import Any

import pandas as pd
import yaml

from sbmlkit.output.tsv import to_tsv
from sbmlkit.problem.loading import FILE_KEYS
from sbmlkit.problem.petab.assemble import make_problem
from sbmlkit.problem.problem import Problem


def petab_files(problem: Problem, *, folder: str = "") -> dict[str, str]:
    """The text of each file by name, problem.yaml among them, in the PEtab version that was read."""
    return petab_texts(problem.model.sbml, problem.tables, version=problem.version, folder=folder)


def petab_texts(
    sbml: str, tables: Mapping[str, pd.DataFrame], *, version: int = 1, folder: str = ""
) -> dict[str, str]:
    """The same, from tables by kind that are known to be valid."""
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
    return {f"{folder}/{name}" if folder else name: text for name, text in files.items()}


def problem_from_files(files: Mapping[str, str], *, folder: str = "", name: str = "problem") -> Problem:
    """The problem that `petab_files` wrote."""
    prefix = f"{folder}/" if folder else ""
    tables: dict[str, Any] = {
        kind: io.StringIO(files[f"{prefix}{kind}.tsv"])
        for kind in FILE_KEYS
        if f"{prefix}{kind}.tsv" in files
    }
    return make_problem(files[f"{prefix}model.xml"], name=name, **tables)
