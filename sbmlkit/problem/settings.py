"""sbmlkit.yaml: what PEtab cannot say about a problem, and the tables that it names."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from sbmlkit.problem.strict_yaml import read_yaml
from sbmlkit.tables.grids import split_sheet

SETTINGS_FILE = "sbmlkit.yaml"
SETTINGS_KEYS = ("adapt", "sites", "stimulus_time")

_KEYS_OF_TABLES = ("genes", "couples", "sites")


def read_settings(folder: Path) -> Mapping[str, Any]:
    return read_yaml(folder / SETTINGS_FILE) if (folder / SETTINGS_FILE).is_file() else {}


def with_files_renamed(
    settings: Mapping[str, Any], folder: Path, rename: Callable[[Path], str]
) -> dict[str, Any]:
    """The settings, with `rename(path)` for each table that they name and that exists."""
    renamed = dict(settings)
    for key, value in settings.items():
        if isinstance(value, Mapping):
            renamed[key] = with_files_renamed(value, folder, rename)
        elif key in _KEYS_OF_TABLES and os.path.isfile(split_sheet(folder / str(value))[0]):
            renamed[key] = rename(folder / str(value))
    return renamed


def named_files(settings: Mapping[str, Any], folder: Path) -> list[Path]:
    files: list[Path] = []

    def note(file: Path) -> str:
        files.append(split_sheet(file)[0])
        return str(file)

    with_files_renamed(settings, folder, note)
    return files
