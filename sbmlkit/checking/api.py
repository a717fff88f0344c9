"""`check`: everything that is wrong with a problem, before any long run."""

import math
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.engines.choice import ENGINES
from sbmlkit.errors import Faults, RunError, did_you_mean, first_few, require
from sbmlkit.estimation.fitting.closed_form import Reduced
from sbmlkit.estimation.objective import Objective
from sbmlkit.problem.loading import load
from sbmlkit.problem.problem import Problem
from sbmlkit.problem.settings import SETTINGS_FILE, SETTINGS_KEYS, read_settings
from sbmlkit.reporting.report import Report, Section
from sbmlkit.runs.result import Result
from sbmlkit.runs.run import Run
from sbmlkit.tables.files import FilePath


class Check(Result):
    """A fault stops an analysis. A warning does not, but is probably not what was meant."""

    kind = "check"

    @property
    def valid(self) -> bool:
        return self.summary["valid"]

    @property
    def faults(self) -> list[str]:
        return self._messages("fault")

    @property
    def warnings(self) -> list[str]:
        return self._messages("warning")

    def __bool__(self) -> bool:
        return self.valid

    def _messages(self, severity: str) -> list[str]:
        findings = self.tables["findings"]
        return list(findings["message"][findings["severity"] == severity])

    def report(self) -> Report:
        summary, faults = self.summary, self.faults
        count = f"{len(faults)} faults:" if len(faults) > 1 else "1 fault:" if faults else "no faults."
        lines = [f"{summary['problem']} has {count}", *faults]
        if summary["engine"]:
            lines += [
                f"It has {summary['states']} states, {summary['experiments']} experiments, "
                f"{summary['measurements']} measurements and {summary['estimated']} estimated parameters.",
                f"The {summary['engine']} engine will run it, because {summary['engine_reason']}.",
            ]
        if summary.get("closed_form"):
            lines.append(f"A fit will solve for these in closed form: {first_few(summary['closed_form'])}.")
        if summary.get("llh") is not None:
            lines.append(f"At the nominal values the log-likelihood is {summary['llh']:.6f}.")
        sections = [Section("Findings", table=self.tables["findings"])] if faults or self.warnings else []
        return Report(f"Check of {summary['problem']}", lines, sections, self.warnings)


def check(
    problem: Any, *, engine: str = "auto", out: FilePath | None = None, overwrite: bool = False
) -> Check:
    """List every fault in a problem, say which engine will run it, and try it at the nominal values.

    Parameters
    ----------
    problem
        Anything that `load` takes. Its faults are returned, not raised.
    engine
        "auto", "compiled" or "roadrunner".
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
        warnings += _oddities(loaded)
        with faults.gather():
            faults.extend(_section_faults(loaded))
        with faults.gather():
            objective = Objective(loaded, engine)
            summary |= _description(objective)
            summary["llh"] = _try_nominal_values(objective, warnings)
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


def _section_faults(problem: Problem) -> Iterator[str]:
    from sbmlkit.analyses.adapt.inputs import merge_settings

    def absent(key: str, name: Any) -> list[str]:
        missing = name is not None and not Path(problem.folder or "", str(name)).is_file()
        return [f"{SETTINGS_FILE}: {key} names {str(name)!r}, which is not a file."] * missing

    yield from absent("sites", problem.settings.get("sites"))
    adapt = merge_settings(problem)
    yield from absent("genes", adapt.genes) + absent("couples", adapt.couples)
    for name in sorted({*(adapt.vary or ())} - {*problem.parameters, *problem.model.index}):
        hint = did_you_mean(name, problem.parameters)
        yield f"{SETTINGS_FILE}: vary names {name!r}, which is not a parameter.{hint}"
    adapt.weights(scan=False)


def _oddities(problem: Problem) -> Iterator[str]:
    estimated, rows = [problem.parameters[name] for name in problem.estimated], problem.measurements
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
        "These observables have no measurement": sorted(problem.observables.keys() - set(rows["observable"])),
        "These rows have no measured value, so they are simulated but not fitted": list(
            rows["source"][rows["value"].isna()]
        ),
    }
    yield from (f"{text}: {first_few(names)}." for text, names in concerned.items() if names)
    if len(estimated) > rows["value"].count():
        yield f"{len(estimated)} parameters are estimated from only {rows['value'].count()} measurements."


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


def _try_nominal_values(objective: Objective, warnings: list[str]) -> float | None:
    """The log-likelihood there. Failure is no fault, as a fit may start elsewhere."""
    if np.isnan(objective.problem.nominal).any():
        return None
    try:
        found = objective(objective.nominal)
    except RunError as error:
        warnings.append(f"The nominal values cannot be scored. {error}")
        return None
    if idle := [objective.space.ids[column] for column in np.flatnonzero(np.diag(found.score.fisher) == 0)]:
        warnings.append(
            f"At the nominal values no measurement depends on these estimated parameters: {first_few(idle)}."
        )
    return found.score.llh
