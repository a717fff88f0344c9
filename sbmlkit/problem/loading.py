"""A problem from whatever names it: a YAML file, a folder, a bundled name or a petab object."""

import os
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

from sbmlkit.errors import InputError, did_you_mean, require
from sbmlkit.problem.archive import is_archive, is_inside, unpacked
from sbmlkit.problem.model import Model
from sbmlkit.problem.petab.assemble import make_problem
from sbmlkit.problem.petab.columns import FILE_KEYS
from sbmlkit.problem.problem import Problem
from sbmlkit.problem.sbml import read_model
from sbmlkit.problem.settings import SETTINGS_FILE, named_files, read_settings
from sbmlkit.problem.sources import HoldsProblem, PetabProblem, Runner, SbmlObject
from sbmlkit.problem.strict_yaml import read_yaml
from sbmlkit.tables.files import note_read, recording_reads

ModelSource: TypeAlias = str | os.PathLike[str] | Model | Problem | Runner | SbmlObject
ProblemSource: TypeAlias = str | os.PathLike[str] | Problem | PetabProblem | HoldsProblem


def bundled(folder: str) -> Path:
    """`models` or `petab_problems`: inside the installed package, or beside it in a clone."""
    package = Path(__file__).parents[1]
    return package / folder if (package / folder).is_dir() else package.parent / folder


def load(problem: ProblemSource) -> Problem:
    """Read and validate a problem.

    Parameters
    ----------
    problem
        A PEtab YAML file (v1 or v2) or its folder, a COMBINE archive, a bundled name such as "hepalip2",
        a `petab.Problem`, or the result of `init` or `fit`.

    Returns
    -------
    Problem
        It cannot be edited. Its methods `with_...` give changed copies.

    Raises
    ------
    InputError
        With every fault that was found, each with its file and line.

    Examples
    --------
    >>> import sbmlkit
    >>> len(sbmlkit.load("toy").measurements)
    20
    """
    if hasattr(problem, "measurement_df"):
        return _from_petab(problem)
    if isinstance(held := getattr(problem, "problem", problem), Problem):
        note_read(*held.files)
        return held
    with recording_reads() as read:
        path = _locate(problem)
        loaded = _from_archive(path) if is_archive(path) else _from_yaml(path)
        note_read(*named_files(loaded.settings, loaded.folder or Path()))
    return replace(loaded, files=frozenset(read))


def load_model(model: ModelSource) -> Model:
    """A model from anything that `read_model` takes, a problem, or a bundled model's name."""
    if isinstance(model, Problem):
        return load(model).model
    if isinstance(model, str) and model in _bundled_models() and not Path(model).is_file():
        return read_model(_bundled_models()[model])
    return read_model(model)


@cache
def _bundled_models() -> dict[str, Path]:
    return {file.stem: file for file in bundled("models").glob("*.xml")}


def _locate(name: Any) -> Path:
    if not isinstance(name, str | os.PathLike):
        raise InputError(
            "A problem is a PEtab YAML file, a bundled name, a petab.Problem, or the result of init or fit; "
            f"got {type(name).__name__}."
        )
    path = Path(name)
    names = {file.parent.name: file for file in sorted(bundled("petab_problems").glob("*/problem.yaml"))}
    found = []
    if os.path.isdir(path):  # a result keeps its problem in petab/
        found = _problem_files(path, "*.y*ml") or _problem_files(path, "petab/problem.yaml")
    if os.path.isfile(path):
        require(
            path.suffix.lower() not in (".xml", ".sbml", ".ant"),
            f"{path} is a model, not a problem. Make one from it and your data: sbmlkit init {path} TABLE",
        )
        return path
    if len(found) == 1:
        return found[0]
    if str(name) in names:
        return names[str(name)]
    require(
        not found, f"{path} holds several YAML files: {', '.join(file.name for file in found)}. Name one."
    )
    raise InputError(
        f"{str(name)!r} is neither a PEtab YAML file, a folder with one, nor a bundled problem "
        f"({', '.join(names)}).{did_you_mean(str(name), names)}"
    )


def _problem_files(folder: Path, pattern: str) -> list[Path]:
    """Hidden files are the ones that macOS adds to folders and archives."""
    return sorted(file for file in folder.glob(pattern) if file.name != SETTINGS_FILE and file.name[0] != ".")


def _from_archive(path: Path) -> Problem:
    with unpacked(path) as folder:
        found = [file for file in _problem_files(folder, "**/*.y*ml") if "format_version" in read_yaml(file)]
        require(
            bool(found),
            f"{path} holds no PEtab problem. Make one from it and your data: sbmlkit init {path} TABLE",
        )
        require(len(found) == 1, f"{path} holds {len(found)} PEtab problems. Unzip it and name one.")
        problem = _from_yaml(found[0], confined_to=folder)
    sources = problem.measurements["source"].str.replace(str(folder), str(path))
    return replace(problem, name=path.stem, measurements=problem.measurements.assign(source=sources))


def _from_yaml(path: Path, confined_to: Path | None = None) -> Problem:
    content = read_yaml(path)
    version = str(content.get("format_version", ""))[:1]
    if version not in ("1", "2"):
        raise InputError(f"{path} is no PEtab problem: it needs 'format_version' 1 or 2.0.0.")
    try:
        required = [name for name, e in (content.get("extensions") or {}).items() if e.get("required")]
        parts = [content, *content.get("problems", [])]
        models = {*_paths(path, parts, "sbml_files")}
        models |= {
            path.parent / m["location"] for part in parts for m in part.get("model_files", {}).values()
        }
        sources = {kind: _paths(path, parts, key) for kind, key in FILE_KEYS.items()}
        sources["parameters"] += _paths(path, parts, "parameter_file")
    except (TypeError, AttributeError, KeyError):
        raise InputError(f"{path} does not list its files as PEtab v{version} does.") from None
    require(not required, f"{path} needs the PEtab extensions {required}, which are not supported.")
    if len(models) != 1:
        raise InputError(f"{path} must name exactly one model; it names {len(models)}.")
    name = path.resolve().parent.name if path.stem == "problem" else path.stem
    settings = read_settings(path.parent)
    if confined_to is not None:
        for file in chain(models, *sources.values(), named_files(settings, path.parent)):
            require(
                is_inside(file, confined_to), f"{path} names {file.name!r}, which is outside the archive."
            )
    problem = make_problem(models.pop(), name=name, version=int(version), **sources)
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
    require(hasattr(problem.model, "sbml_model"), "The petab.Problem must have an SBML model.")
    return make_problem(problem.model.sbml_model, **present)
