"""A problem as PEtab files that other tools can run."""

import csv
import io
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from sbmlkit.errors import InputError
from sbmlkit.problem.archive import scratch_folder
from sbmlkit.problem.loading import FILE_KEYS
from sbmlkit.problem.petab.assemble import make_problem
from sbmlkit.problem.problem import Problem
from sbmlkit.problem.settings import SETTINGS_FILE, with_files_renamed
from sbmlkit.tables.files import read_text
from sbmlkit.tables.grids import file_rows, is_workbook
from sbmlkit.tables.tsv import to_tsv

_TABLES = "tables"
# The columns by which the right sheet of a workbook is found.
_SIDE_COLUMNS = {name: name for name in ("parameter", "gene", "time", "site", "formula")}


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
    return _under(folder, files)


def settings_files(problem: Problem, *, folder: str = "") -> dict[str, str]:
    """sbmlkit.yaml with a copy of each table that it names, so that the problem can be moved."""
    files: dict[str, str] = {}

    def copy(table: Path) -> str:
        name = f"{_TABLES}/{len(files) + 1}_{plain_name(table.name.removesuffix('.gz'))}"
        name += ".tsv" * is_workbook(table)
        try:
            files[name] = _sheet_as_text(table) if is_workbook(table) else read_text(table)
        except InputError:  # not worth losing a fit over; the analysis that needs this table will refuse it
            return table.name
        return name

    if problem.settings:
        settings = with_files_renamed(problem.settings, problem.folder or Path(), copy)
        files[SETTINGS_FILE] = yaml.safe_dump(settings, sort_keys=False)
    return _under(folder, files)


def problem_from_files(files: Mapping[str, str], *, folder: str = "", name: str = "problem") -> Problem:
    """The problem that `petab_files` and `settings_files` wrote."""
    prefix = f"{folder}/" if folder else ""
    own = {file.removeprefix(prefix): text for file, text in files.items() if file.startswith(prefix)}
    tables: dict[str, Any] = {
        kind: io.StringIO(own[f"{kind}.tsv"]) for kind in FILE_KEYS if f"{kind}.tsv" in own
    }
    problem = make_problem(own["model.xml"], name=name, **tables)
    if SETTINGS_FILE not in own:
        return problem
    scratch = scratch_folder()
    (scratch / _TABLES).mkdir()
    for file, text in own.items():
        if Path(file).parent == Path(_TABLES):
            (scratch / file).write_text(text, encoding="utf-8", newline="")
    return replace(problem, settings=yaml.safe_load(own[SETTINGS_FILE]), folder=scratch)


def plain_name(name: str) -> str:
    """A part of a file name that every system takes."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", name)[-80:]


def _under(folder: str, files: Mapping[str, str]) -> dict[str, str]:
    return {f"{folder}/{name}" if folder else name: text for name, text in files.items()}


def _sheet_as_text(workbook: Path) -> str:
    text = io.StringIO()
    csv.writer(text, "excel-tab").writerows(cells for _, cells in file_rows(workbook, _SIDE_COLUMNS))
    return text.getvalue()
