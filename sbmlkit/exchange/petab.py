"""A problem as PEtab files that other tools can run."""

import csv
import io
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from sbmlkit.errors import InputError
from sbmlkit.problem.archive import scratch_folder
from sbmlkit.problem.petab.assemble import make_problem
from sbmlkit.problem.petab.columns import FILE_KEYS
from sbmlkit.problem.petab.writing import in_folder, petab_texts
from sbmlkit.problem.problem import Problem
from sbmlkit.problem.settings import SETTINGS_FILE, with_files_renamed
from sbmlkit.tables.files import read_text
from sbmlkit.tables.grids import file_rows, is_workbook, split_sheet

_TABLES = "tables"
# The columns by which the right sheet of a workbook is found.
_SIDE_COLUMNS = {name: name for name in ("parameter", "gene", "time", "site", "formula")}


def petab_files(problem: Problem, *, folder: str = "") -> dict[str, str]:
    """The text of each file by name, problem.yaml among them, in the PEtab version that was read."""
    return petab_texts(problem.model.sbml, problem.tables, version=problem.version, folder=folder)


def settings_files(problem: Problem, *, folder: str = "") -> dict[str, str]:
    """sbmlkit.yaml with a copy of each table that it names, so that the problem can be moved."""
    files: dict[str, str] = {}

    def copy(table: Path) -> str:
        name = f"{_TABLES}/{len(files) + 1}_{plain_name(table.name.removesuffix('.gz'))}"
        is_sheet = is_workbook(split_sheet(table)[0])
        name += ".tsv" * is_sheet
        try:
            files[name] = _sheet_as_text(table) if is_sheet else read_text(table)
        except InputError:  # not worth losing a fit over; the analysis that needs this table will refuse it
            return table.name
        return name

    if problem.settings:
        settings = with_files_renamed(problem.settings, problem.folder or Path(), copy)
        files[SETTINGS_FILE] = yaml.safe_dump(settings, sort_keys=False)
    return in_folder(folder, files)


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


def _sheet_as_text(workbook: Path) -> str:
    text = io.StringIO()
    csv.writer(text, "excel-tab").writerows(cells for _, cells in file_rows(workbook, _SIDE_COLUMNS))
    return text.getvalue()
