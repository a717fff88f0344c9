"""Tasks on this machine's cores.

A worker takes a second or two to start. So this process begins at once, and workers join it when they can.
"""

import gc
import os
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from multiprocessing import resource_tracker
from queue import SimpleQueue
from typing import Any

import cloudpickle

from sbmlkit.errors import RunError
from sbmlkit.garbage import OBJECTS_PER_COLLECTION
from sbmlkit.runs.tasks import HOW_TO_RESUME, Arrays, Keep, Results, Work, on_one_thread, run_packed, unpacked

_SECONDS_ALONE = 0.25  # a shorter job starts no workers
_IDLE_SECONDS = 10  # after which a worker ends
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_workers_were_needed = threading.Event()


@contextmanager
def on_local_cores(work: Work, tasks: Mapping[str, Any], keep: Keep, cores: int) -> Iterator[Results]:
    if cores <= 1:
        yield (keep(key, on_one_thread(work, task)) for key, task in tasks.items())
        return
    team = _Team(work, tasks, keep, cores - 1)
    try:
        yield team.results()
    except BrokenExecutor:
        raise RunError(
            f"A worker died, perhaps for lack of memory; try fewer workers. {HOW_TO_RESUME}"
        ) from None
    finally:
        team.stop()


def local_pool(workers: int) -> Any:
    # loky, unlike multiprocessing, does not run the user's script again in each worker.
    import loky

    with warnings.catch_warnings(action="ignore"):  # that it waits for workers that are still starting
        return loky.get_reusable_executor(
            workers, timeout=_IDLE_SECONDS, env=_ONE_THREAD, initializer=_serve, initargs=(os.getpid(),)
        )


class _Team:
    """One queue of tasks. The caller's thread takes from it, and other threads do so for the workers."""

    def __init__(self, work: Work, tasks: Mapping[str, Any], keep: Keep, workers: int) -> None:
        self._work, self._tasks, self._keep, self._workers = work, tasks, keep, workers
        # Packed now, as a task that runs here may fill caches in them.
        self._packed_work = cloudpickle.dumps(work)
        self._queue = deque((key, cloudpickle.dumps(task)) for key, task in tasks.items())
        self._pool = local_pool(workers)
        self._ended: SimpleQueue[tuple[str, Arrays] | BaseException] = SimpleQueue()
        self._unfinished = len(tasks)
        self._lock, self._stopped = threading.Lock(), threading.Event()

    def results(self) -> Results:
        # A worker's second thread has its next task ready, but leaves the last ones to whoever is free.
        for reserve in [0, 2 * self._workers] * self._workers:
            threading.Thread(target=self._feed, args=(reserve,), daemon=True).start()
        for _ in self._tasks:
            while (key := self._own_task()) is not None:
                self._finish(key, on_one_thread(self._work, self._tasks[key]))
            if isinstance(ended := self._ended.get(), BaseException):
                raise ended
            yield ended

    def stop(self) -> None:
        with self._lock:
            self._stopped.set()
            self._queue.clear()
        if self._unfinished:
            self._pool.shutdown(kill_workers=True)

    def _own_task(self) -> str | None:
        """Results are handed on first, so that they do not pile up."""
        with self._lock:
            return self._queue.popleft()[0] if self._queue and self._ended.empty() else None

    def _finish(self, key: str, arrays: Arrays) -> None:
        with self._lock:
            if not self._stopped.is_set():
                self._unfinished -= 1
                self._ended.put(self._keep(key, arrays))

    def _feed(self, reserve: int) -> None:
        if not _workers_were_needed.is_set():
            self._stopped.wait(_SECONDS_ALONE)
        try:
            with self._lock:
                if len(self._queue) <= reserve:
                    return
                _workers_were_needed.set()
                _shield_from_ctrl_c()
                ready = self._pool.submit(_prepare, self._packed_work)
            ready.result()
            while True:
                with self._lock:
                    if len(self._queue) <= reserve:
                        return
                    key, task = self._queue.popleft()
                    running = self._pool.submit(run_packed, self._packed_work, task)
                self._finish(key, running.result())
        except BaseException as error:
            self._ended.put(error)


def _shield_from_ctrl_c() -> None:
    """Workers that this thread starts inherit its mask, and print no traceback if Ctrl-C comes early."""
    if os.name == "posix":
        resource_tracker.ensure_running()  # its start would lift the mask
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def _prepare(work: bytes) -> None:
    """Unpacking imports what the work needs."""
    unpacked(work)


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    gc.set_threshold(OBJECTS_PER_COLLECTION)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
