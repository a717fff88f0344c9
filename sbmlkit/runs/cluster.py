"""Tasks on a Dask cluster."""

import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, nullcontext
from typing import Any

import cloudpickle

from sbmlkit import __version__
from sbmlkit.errors import InputError, RunError
from sbmlkit.runs.tasks import HOW_TO_RESUME, Keep, Results, Work, run_packed

CONNECT_SECONDS = 10


@contextmanager
def on_dask(work: Work, tasks: Mapping[str, Any], keep: Keep, scheduler: Any) -> Iterator[Results]:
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
            run_packed,
            [packed] * len(tasks),
            list(map(cloudpickle.dumps, tasks.values())),
            version=__version__,
            pure=False,
        )
        pending = dict(zip(futures, tasks, strict=True))
        del futures
        try:
            # Each future is dropped once read, so that the cluster holds only what is still unread.
            ended = distributed.as_completed(pending, loop=client.loop)
            yield (keep(pending.pop(future), future.result()) for future in ended)
        except distributed.KilledWorker as error:
            raise RunError(
                f"A task stopped every Dask worker that took it: {error} {HOW_TO_RESUME}"
            ) from None
        except (CancelledError, distributed.comm.CommClosedError):
            raise RunError(f"The connection to the Dask scheduler was lost. {HOW_TO_RESUME}") from None
        finally:
            for future in pending:
                future.release()


def _connect(address: str) -> Any:
    from distributed import Client

    return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
