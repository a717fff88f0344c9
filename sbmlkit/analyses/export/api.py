"""`export`: a problem or a result as a COMBINE archive, for COPASI, tellurium and PEtab tools."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import sbmlkit
from sbmlkit.cache import replacing
from sbmlkit.errors import require
from sbmlkit.exchange.combine import archive_files, is_as_written, write_archive
from sbmlkit.problem.archive import is_archive
from sbmlkit.problem.loading import ProblemSource, load
from sbmlkit.problem.problem import Problem
from sbmlkit.runs.record import is_finished, read_record
from sbmlkit.runs.result import Result
from sbmlkit.runs.run import analysis
from sbmlkit.tables.files import FilePath, files_read

# For each kind of result that holds many models: the method that gives one, and the options that choose it.
_CHOSEN_BY = {
    "adapt": ("member_problem", ("member", "condition")),
    "expand": ("submodel", ("sites",)),
    "deconvolve": ("problem", ("gene", "half_life")),
}


@analysis
def export(
    source: ProblemSource | Result,
    out: FilePath,
    *,
    member: int | None = None,
    condition: str | None = None,
    sites: Sequence[str] | None = None,
    gene: str | None = None,
    half_life: float | None = None,
    overwrite: bool = False,
) -> Path:
    """Write a COMBINE archive with SBML, SED-ML and PEtab, and return its path.

    Parameters
    ----------
    source
        Anything that `load` takes, or the result of `fit`, `adapt`, `expand` or `deconvolve`, or its folder.
    out
        The archive's name, ending in .omex.
    member
        The member of an ADAPT ensemble. By default the one that fits best.
    condition
        The condition of an ADAPT ensemble. By default the first.
    sites
        The sites or genes of an expansion to keep, with their ancestors. By default all.
    gene
        The gene of a deconvolution, if it has several.
    half_life
        That gene's half-life, if it was fitted with several.
    overwrite
        Replace an earlier export of that name. A file that was read, edited or made otherwise never is.

    Returns
    -------
    Path
        The archive.

    Raises
    ------
    InputError
        If the result holds no model, or `out` exists and `overwrite` is not set.

    Examples
    --------
    >>> import sbmlkit
    >>> sbmlkit.export("toy", "toy.omex").name
    'toy.omex'
    """
    path = Path(out)
    require(is_archive(path) and not path.is_dir(), f"{path} is no name for an archive. End it in .omex.")
    options = {"member": member, "condition": condition, "sites": sites, "gene": gene, "half_life": half_life}
    problem = _problem_of(source, {k: v for k, v in options.items() if v is not None})
    if path.exists():
        require(
            path.resolve() not in files_read(), f"{path} is an input of this export. Choose another name."
        )
        require(
            is_as_written(path),
            f"{path} exists, and was edited or is no export of this version. Choose another name.",
        )
        require(overwrite, f"{path} exists. Choose another name, or pass --overwrite.")
    files = archive_files(problem)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial:
        write_archive(files, partial)
    return path


def _problem_of(source: Any, options: dict[str, Any]) -> Problem:
    # The folder that `init` wrote is read as a problem, since it is there to be edited.
    if isinstance(source, str | PathLike) and (is_finished(source) or read_record(source)):
        source = source if Path(source, "problem.yaml").is_file() else sbmlkit.open(source)
    kind = source.kind if isinstance(source, Result) else ""
    method, allowed = _CHOSEN_BY.get(kind, ("", ()))
    for option in options:
        owner = next(name for name, (_, its_options) in _CHOSEN_BY.items() if option in its_options)
        require(option in allowed, f"The option {option!r} applies only to a result of {owner}.")
    if method:
        return getattr(source, method)(**options)
    require(not kind or hasattr(source, "problem"), f"A result of {kind} holds no model to export.")
    return load(source)
