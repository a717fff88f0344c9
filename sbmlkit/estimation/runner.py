"""The one runner: independent tasks on local workers or a Dask cluster, with checkpoints and progress."""

import secrets
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

import numpy as np

from sbmlkit.errors import InputError, RunError, require

Arrays = dict[str, np.ndarray]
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
    scheduler: Any = None  # a Dask scheduler's address, or a client
    progress: bool = False
    store: Store | None = None

    def __post_init__(self) -> None:
        require(self.workers is None or self.workers >= 1, f"workers must be at least 1; got {self.workers}.")

    def map(
        self, work: Callable[[Task], Arrays], tasks: Mapping[str, Task], *, label: str
    ) -> Iterator[Arrays]:
        """Yield `work(task)` for each task, in order. `label` and a task's key name its checkpoint.

        `work` travels to the workers by pickle, and returns arrays of numbers or fixed-width text.
        """
        store = self.store
        todo = {key: task for key, task in tasks.items() if store is None or f"{label} {key}" not in store}
        waiting: dict[str, Arrays] = {}
        with self._progress(label, len(tasks), len(todo)) as tick, self._results(work, todo) as results:
            for key in tasks:
                while key in todo and key not in waiting:
                    finished, arrays = next(results)
                    if store is not None:
                        store[f"{label} {finished}"] = arrays
                    waiting[finished] = arrays
                    tick()
                yield waiting.pop(key) if store is None or key in todo else store[f"{label} {key}"]

    @contextmanager
    def _results(
        self, work: Callable[[Task], Arrays], todo: Mapping[str, Task]
    ) -> Iterator[Iterator[tuple[str, Arrays]]]:
        import loky

        run = partial(_run_task, work)
        workers = min(self.workers or loky.cpu_count(), len(todo))
        if self.scheduler is not None and todo:
            with _dask_results(self.scheduler, work, todo) as results:
                yield results
        elif workers <= 1:
            yield map(run, todo.items())
        else:
            # loky, unlike multiprocessing, does not run the user's script again in each worker.
            pool = loky.get_reusable_executor(max_workers=workers, timeout=10)
            pending = {pool.submit(run, item) for item in todo.items()}
            try:
                yield (_take(future, pending) for future in loky.as_completed(pending))
            except loky.BrokenProcessPool:
                raise RunError(
                    "A worker process died, perhaps for lack of memory. Run again with fewer workers."
                ) from None
            finally:
                if pending:
                    pool.shutdown(wait=False, kill_workers=True)

    @contextmanager
    def _progress(self, label: str, total: int, todo: int) -> Iterator[Callable[[], None]]:
        if not self.progress:
            yield lambda: None
        elif sys.stderr.isatty() or "ipykernel" in sys.modules:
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


def _run_task(work: Callable[[Task], Arrays], item: tuple[str, Task]) -> tuple[str, Arrays]:
    from threadpoolctl import threadpool_limits

    # Threads would compete with the other workers, and change the rounding of sums.
    with threadpool_limits(1):
        return item[0], work(item[1])


def _take(future: Any, pending: set[Any]) -> tuple[str, Arrays]:
    """A future's result, dropping the future so that memory holds only what is still unread."""
    result = future.result()
    pending.discard(future)
    return result


@contextmanager
def _dask_results(
    scheduler: Any, work: Callable[[Task], Arrays], todo: Mapping[str, Task]
) -> Iterator[Iterator[tuple[str, Arrays]]]:
    try:
        import distributed
    except ImportError:
        raise InputError(
            'A scheduler needs the cluster extra: in the clone, pip install ".[cluster]".'
        ) from None
    try:
        client = (
            distributed.Client(scheduler, timeout=10, set_as_default=False)
            if isinstance(scheduler, str)
            else scheduler
        )
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler!r}: {error}") from None
    pending = set(client.map(partial(_run_task, work), list(todo.items()), pure=False))
    try:
        yield (_take(future, pending) for future in distributed.as_completed(pending, loop=client.loop))
    except distributed.KilledWorker as error:
        raise RunError(f"A task stopped every Dask worker that took it: {error}") from None
    finally:
        client.cancel(list(pending))
        if client is not scheduler:
            client.close()
