"""A problem from whatever names it: a YAML file, a folder, a bundled name or a petab object."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from sbmlkit.errors import InputError, did_you_mean
from sbmlkit.problem.files import read_text
from sbmlkit.problem.model import Model
from sbmlkit.problem.petab.assemble import make_problem
from sbmlkit.problem.problem import Problem
from sbmlkit.problem.sbml import read_model

SETTINGS_FILE = "sbmlkit.yaml"
MAX_YAML_BYTES = 2**20
# The YAML keys of each table.
FILE_KEYS = {
    "parameters": "parameter_files",
    "observables": "observable_files",
    "conditions": "condition_files",
    "experiments": "experiment_files",
    "measurements": "measurement_files",
    "mapping": "mapping_files",
}


def bundled(folder: str) -> Path:
    """`models` or `petab_problems`: inside the installed package, or beside it in a clone."""
    package = Path(__file__).parents[1]
    return package / folder if (package / folder).is_dir() else package.parent / folder


def load(problem: Any) -> Problem:
    """Read and validate a problem.

    Parameters
    ----------
    problem
        A PEtab YAML file (v1 or v2) or its folder, a bundled name such as "hepalip2", or a `petab.Problem`.

    Raises
    ------
    InputError
        With every fault that was found, each with its file and line.
    """
    if isinstance(problem, Problem):
        return problem
    if hasattr(problem, "measurement_df"):
        return _from_petab(problem)
    return _from_yaml(_locate(problem))


def load_model(model: Any) -> Model:
    """A model from anything that `read_model` takes, a problem, or a bundled model's name."""
    if isinstance(model, Problem):
        return model.model
    names = {file.stem: file for file in bundled("models").glob("*.xml")}
    is_bundled = isinstance(model, str) and model in names and not Path(model).is_file()
    return read_model(names[model] if is_bundled else model)


def read_yaml(path: Path) -> Mapping[str, Any]:
    text = read_text(path, MAX_YAML_BYTES)
    try:
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.SafeLoader)):
            raise InputError(f"{path} uses a YAML alias (*name). Write the value out.")
        content = yaml.safe_load(text) or {}
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold keys with values, such as 'format_version: 1'.")
    return content


def _locate(name: Any) -> Path:
    if not isinstance(name, str | Path):
        raise InputError(
            f"A problem is a PEtab YAML file, a bundled name or a petab.Problem; got {type(name).__name__}."
        )
    path = Path(name)
    names = {file.parent.name: file for file in sorted(bundled("petab_problems").glob("*/problem.yaml"))}
    found = [file for file in path.glob("*.y*ml") if file.name != SETTINGS_FILE] if path.is_dir() else []
    if path.is_file():
        return path
    if len(found) == 1:
        return found[0]
    if str(name) in names:
        return names[str(name)]
    raise InputError(
        f"{str(name)!r} is neither a PEtab YAML file, a folder with one, nor a bundled problem "
        f"({', '.join(names)}).{did_you_mean(str(name), names)}"
    )


def _from_yaml(path: Path) -> Problem:
    content = read_yaml(path)
    version = str(content.get("format_version", ""))[:1]
    if version not in ("1", "2"):
        raise InputError(f"{path} is no PEtab problem: it needs 'format_version' 1 or 2.0.0.")
    if required := [
        name for name, e in dict(content.get("extensions") or {}).items() if dict(e).get("required")
    ]:
        raise InputError(f"{path} needs the PEtab extensions {required}, which are not supported.")
    try:
        parts = [content, *content.get("problems", [])]
        models = {*_paths(path, parts, "sbml_files")}
        models |= {
            path.parent / m["location"] for part in parts for m in part.get("model_files", {}).values()
        }
        sources = {kind: _paths(path, parts, key) for kind, key in FILE_KEYS.items()}
        sources["parameters"] += _paths(path, parts, "parameter_file")
    except (TypeError, AttributeError, KeyError):
        raise InputError(f"{path} does not list its files as PEtab v{version} does.") from None
    if len(models) != 1:
        raise InputError(f"{path} must name exactly one model; it names {len(models)}.")
    name = path.resolve().parent.name if path.stem == "problem" else path.stem
    problem = make_problem(models.pop(), name=name, version=int(version), **sources)
    settings = read_yaml(path.with_name(SETTINGS_FILE)) if path.with_name(SETTINGS_FILE).is_file() else {}
    return replace(problem, settings=settings, folder=path.resolve().parent)


def _paths(path: Path, parts: list[Any], key: str) -> list[Any]:
    listed = [part.get(key) or [] for part in parts]
    names = [name for entry in listed for name in ([entry] if isinstance(entry, str) else entry)]
    return [path.parent / name for name in dict.fromkeys(names)]


def _from_petab(problem: Any) -> Problem:
    frames = {kind: getattr(problem, f"{kind.removesuffix('s')}_df", None) for kind in FILE_KEYS}
    present: dict[str, Any] = {
        kind: frame for kind, frame in frames.items() if frame is not None and len(frame)
    }
    return make_problem(problem.model.sbml_model, **present)
