"""`check`: everything that is wrong with a problem, before any long run."""

import math
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.checking.portability import differences_from_other_tools
from sbmlkit.checking.result import Check
from sbmlkit.engines.choice import ENGINES
from sbmlkit.errors import Faults, RunError, did_you_mean, first_few, require
from sbmlkit.estimation.adjoint import is_large
from sbmlkit.estimation.fitting.closed_form import Reduced
from sbmlkit.estimation.objective import Objective
from sbmlkit.problem.dependence import unobserved
from sbmlkit.problem.expression import ZERO
from sbmlkit.problem.loading import ProblemSource, load
from sbmlkit.problem.problem import Problem
from sbmlkit.problem.settings import SETTINGS_FILE, SETTINGS_KEYS, read_settings
from sbmlkit.runs.run import Run, analysis
from sbmlkit.tables.files import FilePath
from sbmlkit.tables.grids import split_sheet


@analysis
def check(
    problem: ProblemSource, *, engine: str = "auto", out: FilePath | None = None, overwrite: bool = False
) -> Check:
    """List every fault in a problem, say which engine will run it, and try it at the nominal values.

    Parameters
    ----------
    problem
        Anything that `load` takes. Its faults are returned, not raised.
    engine
        "auto", "compiled" or "roadrunner".
    out
        A folder in which to save the findings.
    overwrite
        Replace another result in that folder.

    Returns
    -------
    Check
        True if there is no fault. It has the lists `faults` and `warnings`.

    Examples
    --------
    >>> import sbmlkit
    >>> sbmlkit.check("toy").faults
    []
    """
    require(engine in ENGINES, f"There is no engine {engine!r}, only {', '.join(ENGINES)}.")
    faults, warnings, loaded = Faults(), list[str](), None
    summary: dict[str, Any] = {"engine": "", "problem": str(problem) if _is_path(problem) else "The problem"}
    with faults.gather():
        loaded = load(problem)
    with faults.gather():
        faults.extend(_settings_faults(loaded.settings if loaded else _settings_beside(problem)))
    if loaded:
        summary["problem"] = loaded.name
        warnings += [*_oddities(loaded), *differences_from_other_tools(loaded)]
        faults.extend(_missing_sites(loaded))
        with faults.gather():
            objective = Objective(loaded, engine)
            summary |= _description(objective)
            summary |= _try_nominal_values(objective, warnings)
            _try_adapt(loaded, faults, warnings)
    findings = [("fault", text) for text in dict.fromkeys(faults)] + [("warning", text) for text in warnings]
    summary = {
        "valid": not faults,
        "faults": len(findings) - len(warnings),
        "warnings": len(warnings),
        **summary,
    }
    run = Run("check", inputs={"problem": loaded}, settings={"engine": engine}, out=out, overwrite=overwrite)
    return run.finish(Check(summary, {"findings": pd.DataFrame(findings, columns=["severity", "message"])}))


def _is_path(problem: Any) -> bool:
    return isinstance(problem, str | PathLike)


def _settings_beside(problem: Any) -> Mapping[str, Any]:
    """The settings of a problem that could not be read."""
    if not (_is_path(problem) and Path(problem).exists()):
        return {}
    return read_settings(Path(problem) if Path(problem).is_dir() else Path(problem).parent)


def _settings_faults(settings: Mapping[str, Any]) -> list[str]:
    return [
        f"{SETTINGS_FILE} has the unknown key {key!r}; the known ones are {', '.join(SETTINGS_KEYS)}."
        + did_you_mean(str(key), SETTINGS_KEYS)
        for key in settings
        if key not in SETTINGS_KEYS
    ]


def _missing_sites(problem: Problem) -> list[str]:
    name = problem.settings.get("sites")
    missing = name is not None and not split_sheet(Path(problem.folder or "", str(name)))[0].is_file()
    return [f"{SETTINGS_FILE}: sites names {str(name)!r}, which is not a file."] * missing


def _try_adapt(problem: Problem, faults: Faults, warnings: list[str]) -> None:
    """What `adapt` would refuse is a fault only in a problem that has settings for it."""
    from sbmlkit.analyses.adapt.inputs import refusals

    if "adapt" in problem.settings:
        faults.extend(refusals(problem))
    elif not is_large(problem):
        warnings += [f"`adapt` would refuse this problem: {text}" for text in refusals(problem)]


def _oddities(problem: Problem) -> Iterator[str]:
    estimated, rows = [problem.parameters[name] for name in problem.estimated], problem.measurements
    measured = rows["value"].notna() | rows["lower"].notna()
    concerned = {
        "These have no nominalValue, which `simulate` needs": [
            p.id for p in estimated if math.isnan(p.nominal)
        ],
        "These have a nominalValue outside their bounds": [
            p.id for p in estimated if p.nominal < p.lower or p.nominal > p.upper
        ],
        "These have an infinite bound and no prior, so `fit` cannot draw random starts": [
            p.id for p in estimated if math.isinf(p.upper - p.lower) and not (p.prior or p.start_prior)
        ],
        "These reactions have no rate law, or a rate of zero": [
            name for name in problem.model.ids("reaction") if problem.model.definitions[name] is ZERO
        ],
        "These observables have no measurement": sorted(problem.observables.keys() - set(rows["observable"])),
        "These rows have no measured value, so they are simulated but not fitted": list(
            rows["source"][~measured]
        ),
    }
    yield from (f"{text}: {first_few(names)}." for text, names in concerned.items() if names)
    if len(estimated) > measured.sum():
        yield f"{len(estimated)} parameters are estimated from only {measured.sum()} measurements."


def _description(objective: Objective) -> dict[str, Any]:
    problem, stepper = objective.problem, objective.simulator.stepper
    return {
        "engine": stepper.name,
        "engine_reason": stepper.reason,
        "states": len(problem.model.rates),
        "experiments": problem.measurements["experiment"].nunique(),
        "measurements": len(objective.likelihood.rows),
        "estimated": len(problem.estimated),
        "closed_form": [objective.space.ids[column] for column in Reduced(objective).inner],
    }


def _try_nominal_values(objective: Objective, warnings: list[str]) -> dict[str, float | None]:
    """The score there. Failure is no fault, as a fit may start elsewhere."""
    if np.isnan(objective.problem.nominal).any():
        return {"llh": None}
    large = is_large(objective.problem)  # its sensitivities would take far longer than all else here
    try:
        found = objective(objective.nominal, derivatives=not large)
    except RunError as error:
        warnings.append(f"The nominal values cannot be scored. {error}")
        return {"llh": None}
    if large:
        idle = unobserved(objective.problem)
    else:
        idle = [objective.space.ids[column] for column in np.flatnonzero(np.diag(found.score.fisher) == 0)]
    if idle:
        warnings.append(
            f"At the nominal values no measurement depends on these estimated parameters: {first_few(idle)}."
        )
    return {"llh": found.score.llh, "chi2": found.score.chi2}
