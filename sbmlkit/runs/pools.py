"""Where tasks run: in this process, on local workers, or on a Dask cluster. Results come as they end."""

import gc
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, nullcontext
from functools import lru_cache
from typing import Any

import cloudpickle
import numpy as np
from threadpoolctl import threadpool_limits

from sbmlkit import __version__
from sbmlkit.errors import InputError, RunError

Arrays = dict[str, np.ndarray]
Work = Callable[[Any], Arrays]
Results = Iterator[tuple[str, Arrays]]

CONNECT_SECONDS = 10

# Threads would compete with the other workers, and change the rounding of sums.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_RESUME = "Finished tasks are kept if the run has a folder, and the same command resumes it."
# A Dask worker may have several threads, but a process's engines serve one task at a time.
_one_task_at_a_time = threading.Lock()


@contextmanager
def in_this_process(work: Work, tasks: Mapping[str, Any]) -> Iterator[Results]:
    yield ((key, _on_one_thread(work, task)) for key, task in tasks.items())


def local_pool(workers: int) -> Any:
    # loky, unlike multiprocessing, does not run the user's script again in each worker.
    import loky

    return loky.get_reusable_executor(
        workers, timeout=10, env=_ONE_THREAD, initializer=_serve, initargs=(os.getpid(),)
    )


@contextmanager
def on_local_workers(work: Work, tasks: Mapping[str, Any], workers: int) -> Iterator[Results]:
    import loky

    pool = local_pool(workers)
    packed, pending = cloudpickle.dumps(work), {}
    try:
        for key, task in tasks.items():
            pending[pool.submit(_run_packed, packed, cloudpickle.dumps(task))] = key
        yield (_take(future, pending) for future in loky.as_completed(pending))
    except loky.BrokenProcessPool:
        raise RunError(f"A worker died, perhaps for lack of memory; try fewer workers. {_RESUME}") from None
    finally:
        if pending:
            pool.shutdown(kill_workers=True)


@contextmanager
def on_dask(work: Work, tasks: Mapping[str, Any], scheduler: Any) -> Iterator[Results]:
    try:
        import distributed
    except ImportError:
        raise InputError(
            'A scheduler needs the cluster extra: in the clone, pip install ".[cluster]".'
        ) from None
    try:
        is_address = isinstance(scheduler, str)
        client = _connect(scheduler) if is_address else scheduler
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler!r}: {error}") from None
    with closing(client) if is_address else nullcontext():
        if not client.nthreads():
            print("The Dask scheduler has no workers yet; waiting for one.", file=sys.stderr, flush=True)
        packed = cloudpickle.dumps(work)
        futures = client.map(
            _run_packed,
            [packed] * len(tasks),
            list(map(cloudpickle.dumps, tasks.values())),
            version=__version__,
            pure=False,
        )
        pending = dict(zip(futures, tasks, strict=True))
        del futures
        try:
            yield (_take(future, pending) for future in distributed.as_completed(pending, loop=client.loop))
        except distributed.KilledWorker as error:
            raise RunError(f"A task stopped every Dask worker that took it: {error} {_RESUME}") from None
        except (CancelledError, distributed.comm.CommClosedError):
            raise RunError(f"The connection to the Dask scheduler was lost. {_RESUME}") from None
        finally:
            for future in pending:
                future.release()


def _connect(address: str) -> Any:
    from distributed import Client

    return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)


def _on_one_thread(work: Work, task: Any) -> Arrays:
    with threadpool_limits(1):
        return work(task)


def _run_packed(work: bytes, task: bytes, version: str = __version__) -> Arrays:
    if version != __version__:
        raise RunError(f"A worker has sbmlkit {__version__}, but this run has {version}. Install the same.")
    with _one_task_at_a_time:
        return _on_one_thread(_unpacked(work), pickle.loads(task))


@lru_cache(maxsize=1)
def _unpacked(work: bytes) -> Work:
    """A worker rebuilds a run's work once, however many of its tasks it gets."""
    return pickle.loads(work)


def _take(future: Any, pending: dict[Any, str]) -> tuple[str, Arrays]:
    """A future's result, dropping the future so that memory holds only what is still unread."""
    arrays = future.result()
    return pending.pop(future), arrays


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    gc.set_threshold(100_000)  # imports are a fifth quicker without constant searches for garbage
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
