"""Running many members in batches, and keeping what they give where memory does not grow with them."""

import tempfile
import time
from collections.abc import Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from sbmlkit.errors import RunError
from sbmlkit.estimation.courses import Courses
from sbmlkit.estimation.ensemble import Members
from sbmlkit.runs.runner import Arrays, Runner, chunks

Job = tuple[Courses, Members]
Jobs = dict[tuple[str, ...], Job]  # by condition and any further names

_KEPT_IN_MEMORY = 128 * 2**20
_SECONDS_BEFORE_PROCESSES, _MOST_THREADS = 8.0, 4
_SINGLE_PRECISION = 1e-6  # from this tolerance on, single precision loses nothing within its range


class Spool:
    """Arrays whose last axis is members, added batch by batch and read back one row at a time.

    Attributes
    ----------
    failures
        By job, the reason why each member failed, or "".
    """

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_KEPT_IN_MEMORY)  # noqa: SIM115
        self._batches: dict[tuple[Hashable, str], list[tuple[int, tuple[int, ...], np.dtype]]] = {}
        self.failures: dict[Hashable, list[str]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, job: Hashable, arrays: Arrays) -> None:
        self.failures.setdefault(job, []).extend(arrays["failures"].tolist())
        for part in ("values", "sensitivities"):
            self._batches.setdefault((job, part), []).append(
                (self._file.seek(0, 2), arrays[part].shape[1:], arrays[part].dtype)
            )
            self._file.write(arrays[part].ravel().data)

    def read(self, job: Hashable, formula: int, part: str = "values") -> np.ndarray:
        """One formula's values by time and member, or its sensitivities by id, time and member."""
        blocks = []
        for start, shape, kind in self._batches[job, part]:
            blocks.append(block := np.empty(shape, kind))
            self._file.seek(start + formula * block.nbytes)
            self._file.readinto(block.ravel().data)
        return np.concatenate(blocks, axis=-1)


def run_jobs(jobs: Jobs, spool: Spool, runner: Runner, label: str) -> pd.DataFrame:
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
    """Threads begin at once, but share the interpreter. Processes take over if the work proves long."""
    done, began, count = 0, time.monotonic(), min(runner.local_cores, _MOST_THREADS)
    if count > 1:
        with ThreadPoolExecutor(count) as threads:
            while done < len(tasks) and time.monotonic() - began < _SECONDS_BEFORE_PROCESSES:
                some = tasks[done : done + count]
                compiled = [courses.is_compiled(members.drift) for courses, members in some]
                yield from (threads.map if all(compiled) else map)(_run, some)
                done += len(some)
    if done < len(tasks):
        # A checkpoint of a batch would take as long to write as the batch does to run.
        rest = {str(k): task for k, task in enumerate(tasks[done:])}
        yield from replace(runner, store=None).map(_run, rest, label=label)


def _run(job: Job) -> Arrays:
    courses, members = job
    found = courses(members)
    for part in ("values", "sensitivities") if courses.accuracy.relative >= _SINGLE_PRECISION else ():
        with suppress(FloatingPointError), np.errstate(over="raise", under="raise"):
            found[part] = found[part].astype(np.float32)
    return found
