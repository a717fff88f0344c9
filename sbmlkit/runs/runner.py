"""The one runner: independent tasks on local workers or a Dask cluster, with checkpoints and progress."""

import secrets
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Protocol, TypeAlias, TypeVar

import numpy as np

from sbmlkit.errors import require
from sbmlkit.runs.cluster import on_dask
from sbmlkit.runs.tasks import Arrays, Keep, Results
from sbmlkit.runs.workers import local_pool, on_local_cores

if TYPE_CHECKING:
    from distributed import Client

Scheduler: TypeAlias = "str | Client | None"  # a Dask scheduler's address, or a client
Task = TypeVar("Task")


class Store(Protocol):
    """Where finished tasks are kept, so that an interrupted run can resume."""

    def __contains__(self, key: str) -> bool: ...

    def __getitem__(self, key: str) -> Arrays: ...

    def __setitem__(self, key: str, arrays: Arrays) -> None: ...


def choose_seed(seed: int | None) -> int:
    """The user's seed, or a fresh one to be recorded in the result."""
    require(
        seed is None or 0 <= seed < 2**63, f"The seed must be a whole number from 0 to 2**63; got {seed}."
    )
    return secrets.randbelow(2**31) if seed is None else int(seed)


def member_generator(seed: int, *index: int) -> np.random.Generator:
    """Random numbers that depend on the seed and the member's index alone."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=index))


def chunks(count: int, size: int) -> dict[str, range]:
    """Tasks that cover range(count). Chunks are the same for any worker count and any larger count."""
    spans = (range(first, min(first + size, count)) for first in range(0, count, size))
    return {f"{span.start}-{span.stop}": span for span in spans}


@dataclass(frozen=True)
class Runner:
    """How tasks are run. Results never depend on it."""

    workers: int | None = 1  # None: all cores
    scheduler: Scheduler = None
    progress: bool = False
    store: Store | None = None
    name: str = ""  # tells apart the runs that share a store

    def __post_init__(self) -> None:
        require(self.workers is None or self.workers >= 1, f"workers must be at least 1; got {self.workers}.")

    @property
    def local_cores(self) -> int:
        """How many cores of this machine the run may use. On a cluster, each task has one."""
        if self.scheduler is not None:
            return 1
        return self.workers or _usable_cores()

    def meanwhile(self, job: Callable[[], None]) -> None:
        """Start a job that only fills the cache, if another core is free for it. Nothing waits for it."""
        if self.local_cores > 1:
            local_pool(1).submit(job)

    def map(
        self, work: Callable[[Task], Arrays], tasks: Mapping[str, Task], *, label: str
    ) -> Iterator[Arrays]:
        """Yield `work(task)` for each task, in order. `label` and a task's key name its checkpoint.

        `work` travels to the workers by pickle, and returns arrays of numbers or fixed-width text.
        """
        store, stem = self.store, f"{self.name}{label}"
        todo = {key: task for key, task in tasks.items() if store is None or f"{stem} {key}" not in store}
        waiting: dict[str, Arrays] = {}

        def keep(key: str, arrays: Arrays) -> tuple[str, Arrays]:
            if store is not None:
                store[f"{stem} {key}"] = arrays
            tick()
            return key, arrays

        with self._progress(label, len(tasks), len(todo)) as tick, self._results(work, todo, keep) as results:
            for key in tasks:
                while key in todo and key not in waiting:
                    waiting.update([next(results)])
                yield waiting.pop(key) if store is None or key in todo else store[f"{stem} {key}"]

    def _results(
        self, work: Callable[[Task], Arrays], todo: Mapping[str, Task], keep: Keep
    ) -> AbstractContextManager[Results]:
        if self.scheduler is not None and todo:
            return on_dask(work, todo, keep, self.scheduler)
        return on_local_cores(work, todo, keep, min(self.local_cores, len(todo)))

    @contextmanager
    def _progress(self, label: str, total: int, todo: int) -> Iterator[Callable[[], None]]:
        if not self.progress:
            yield lambda: None
        elif sys.stderr.isatty():
            from rich.console import Console
            from rich.markup import escape
            from rich.progress import Progress

            with Progress(console=Console(stderr=True)) as bar:
                yield partial(bar.advance, bar.add_task(escape(label), total=total, completed=total - todo))
        else:
            done = iter(range(total - todo + 1, total + 1))

            def log_each_tenth() -> None:
                count = next(done)
                if 10 * count // total > 10 * (count - 1) // total:
                    print(f"{label}: {100 * count // total}%", file=sys.stderr, flush=True)

            yield log_each_tenth


def _usable_cores() -> int:
    """loky heeds the limits that containers and batch systems set."""
    import loky

    return loky.cpu_count()
