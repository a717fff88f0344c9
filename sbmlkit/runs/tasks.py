"""A task on its way to the process that runs it, and its result on the way back."""

import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from sbmlkit import __version__
from sbmlkit.errors import RunError

Arrays = dict[str, np.ndarray]
Work = Callable[[Any], Arrays]
Results = Iterator[tuple[str, Arrays]]  # by the task's key, as they end
Keep = Callable[[str, Arrays], tuple[str, Arrays]]  # saves a result at once, and passes it on

HOW_TO_RESUME = "Finished tasks are kept if the run has a folder, and the same command resumes it."
# A Dask worker may have several threads, but a process's engines serve one task at a time.
_one_task_at_a_time = threading.Lock()


def on_one_thread(work: Work, task: Any) -> Arrays:
    """Threads would compete with the other workers, and change the rounding of sums."""
    with _thread_pools(len(sys.modules)).limit(limits=1):
        return work(task)


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only an import brings new ones."""
    return ThreadpoolController()


def run_packed(work: bytes, task: bytes, version: str = __version__) -> Arrays:
    if version != __version__:
        raise RunError(f"A worker has sbmlkit {__version__}, but this run has {version}. Install the same.")
    with _one_task_at_a_time:
        return on_one_thread(unpacked(work), pickle.loads(task))


@lru_cache(maxsize=1)
def unpacked(work: bytes) -> Work:
    """A worker rebuilds a run's work once, however many of its tasks it gets."""
    return pickle.loads(work)
