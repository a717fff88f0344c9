"""Running many members in batches, and keeping what they give where memory does not grow with them."""

import tempfile
import time
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from sbmlkit.errors import RunError
from sbmlkit.estimation.courses import Courses
from sbmlkit.estimation.ensemble import Members
from sbmlkit.runs.runner import Arrays, Runner, chunks

Job = tuple[Courses, Members]

_KEPT_IN_MEMORY = 64 * 2**20
_SECONDS_BEFORE_WORKERS = 4.0  # they take about half of that to start


class Spool:
    """Arrays whose last axis is members, added batch by batch and read back one row at a time.

    Attributes
    ----------
    failures
        By job, the reason why each member failed, or "".
    """

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_KEPT_IN_MEMORY)  # noqa: SIM115
        self._batches: dict[tuple[Hashable, str], list[tuple[int, tuple[int, ...]]]] = {}
        self.failures: dict[Hashable, list[str]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, job: Hashable, arrays: Arrays) -> None:
        self.failures.setdefault(job, []).extend(arrays["failures"].tolist())
        for part in ("values", "sensitivities"):
            self._batches.setdefault((job, part), []).append((self._file.seek(0, 2), arrays[part].shape[1:]))
            self._file.write(arrays[part].ravel().data)

    def read(self, job: Hashable, formula: int, part: str = "values") -> np.ndarray:
        """One formula's values by time and member, or its sensitivities by id, time and member."""
        blocks = []
        for start, shape in self._batches[job, part]:
            blocks.append(block := np.empty(shape))
            self._file.seek(start + formula * block.nbytes)
            self._file.readinto(block.ravel().data)
        return np.concatenate(blocks, axis=-1)


def run_jobs(jobs: Mapping[tuple[str, ...], Job], spool: Spool, runner: Runner, label: str) -> pd.DataFrame:
    """Fill the spool. Return the members that failed: job, condition, member and reason.

    Raises
    ------
    RunError
        If every member of a job fails.
    """
    tasks = [
        (key, (courses, members[span.start : span.stop]))
        for key, (courses, members) in jobs.items()
        for span in chunks(len(members), courses.batch_size(members.drift)).values()
    ]
    for (key, _), arrays in zip(tasks, _results([task for _, task in tasks], runner, label), strict=True):
        spool.add(key, arrays)
    rows = []
    for key, (courses, members) in jobs.items():
        reasons = spool.failures[key]
        if all(reasons):
            raise RunError(
                f"No member can be simulated for {', '.join(key)}. The first fails with: {reasons[0]}"
            )
        rows += [
            (key[-1], courses.condition, number, reason)
            for number, reason in zip(members.numbers.tolist(), reasons, strict=True)
            if reason
        ]
    return pd.DataFrame(rows, columns=["job", "condition", "member", "reason"]).astype({"member": int})


def _results(tasks: list[Job], runner: Runner, label: str) -> Iterator[Arrays]:
    """Unless workers were asked for, they are started only once the work has proved long."""
    done, began = 0, time.monotonic()
    if runner.workers is None and runner.scheduler is None:
        while done < len(tasks) and time.monotonic() - began < _SECONDS_BEFORE_WORKERS:
            yield _run(tasks[done])
            done += 1
    if done < len(tasks):
        # A checkpoint of a batch would take as long to write as the batch does to run.
        rest = {str(k): task for k, task in enumerate(tasks[done:])}
        yield from replace(runner, store=None).map(_run, rest, label=label)


def _run(job: Job) -> Arrays:
    courses, members = job
    return courses(members)
