"""`reproduce`: a paper's claims beside what this package measures."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from importlib import import_module
from inspect import signature
from typing import Any

import pandas as pd

from sbmlkit.errors import InputError, did_you_mean, require
from sbmlkit.reporting.report import Report, Section
from sbmlkit.runs.result import Result
from sbmlkit.runs.run import Run, analysis
from sbmlkit.runs.runner import Scheduler
from sbmlkit.tables.files import FilePath

# Each is a module of this package with `reproduce(seed, workers, progress, **options) -> Study`
# and `sections(tables) -> list[Section]`, which draws the report from the saved tables alone.
STUDIES = ("adapt", "adipocyte", "expansion", "splindid", "lipoprotein")


@dataclass(frozen=True)
class Finding:
    finding: str
    published: str
    measured: str
    verdict: str


@dataclass(frozen=True)
class Study:
    title: str
    conclusions: Sequence[str]
    findings: Sequence[Finding]
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)


class Reproduction(Result):
    """A paper's findings, recomputed."""

    kind = "reproduce"

    @property
    def findings(self) -> pd.DataFrame:
        return self.tables["findings"]

    def report(self) -> Report:
        sections = import_module(f"sbmlkit.papers.{self.summary['study']}").sections(self.tables)
        findings = Section("The paper's findings", table=self.findings)
        return Report(self.summary["title"], self.summary["conclusions"], [findings, *sections])


@analysis
def reproduce(
    study: str,
    *,
    seed: int = 0,
    workers: int | None = None,
    scheduler: Scheduler = None,
    progress: bool = False,
    out: FilePath | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Reproduction:
    """Recompute the findings of a paper, with a verdict on each. With `out`, it resumes like any analysis.

    Parameters
    ----------
    study
        "adapt", "adipocyte", "expansion", "splindid" or "lipoprotein".
    seed
        Seed of the random numbers.
    workers, scheduler
        The number of local processes (default: all cores), or a Dask scheduler's address or client.
    progress
        Show progress.
    out, overwrite
        Save the result in this folder; replace another run that is there.
    options
        The study's own options, such as `samples`. See its page of the manual.

    Returns
    -------
    Reproduction
        Its `findings` hold each claim, what was published, what is measured here, and a verdict.

    Examples
    --------
    >>> import sbmlkit
    >>> list(sbmlkit.reproduce("splindid", workers=1).findings.columns)
    ['finding', 'published', 'measured', 'verdict']
    """
    require(
        study in STUDIES,
        f"There is no study {study!r}, only {', '.join(STUDIES)}.{did_you_mean(study, STUDIES)}",
    )
    script = import_module(f"sbmlkit.papers.{study}")
    try:
        signature(script.reproduce).bind(seed=seed, workers=workers, progress=progress, **options)
    except TypeError as error:
        raise InputError(f"The study {study} {error}.") from None
    settings = {"study": study, **{name: str(value) for name, value in options.items()}}
    run = Run(
        "reproduce",
        inputs={},
        settings=settings,
        seed=seed,
        scheduler=scheduler,
        out=out,
        overwrite=overwrite,
    )
    with run.enclosing():
        done: Study = script.reproduce(seed=run.seed, workers=workers, progress=progress, **options)
    summary = {"study": study, "title": done.title, "conclusions": list(done.conclusions)}
    findings = pd.DataFrame([asdict(finding) for finding in done.findings])
    return run.finish(Reproduction(summary, {"findings": findings, **done.tables}))
