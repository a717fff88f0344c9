"""What every analysis does around its method: seed, result folder, runner and provenance."""

import dataclasses
import hashlib
import platform
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

import sbmlkit
from sbmlkit.garbage import rare_collections
from sbmlkit.runs.folder import Folder
from sbmlkit.runs.record import is_finished, read_record
from sbmlkit.runs.result import Result
from sbmlkit.runs.runner import Runner, Scheduler, choose_seed
from sbmlkit.tables.files import FilePath, recording_reads

Function = TypeVar("Function", bound=Callable[..., Any])
SomeResult = TypeVar("SomeResult", bound=Result)

# Distribution names by module. Those that the run imported are recorded.
_LIBRARIES = {
    name: name for name in ("numpy", "scipy", "pandas", "numba", "pypesto", "fides", "nutpie", "arviz")
}
_LIBRARIES |= {"roadrunner": "libroadrunner", "libsbml": "python-libsbml"}

_enclosing: ContextVar["Run | None"] = ContextVar("enclosing", default=None)


def analysis(function: Function) -> Function:
    """For every public function that takes `out`: no file that it reads can be replaced by its results."""
    return recording_reads()(rare_collections()(function))


class Run:
    """One call of an analysis. Make it once the inputs are read, and end with `return run.finish(result)`.

    Parameters
    ----------
    inputs, settings
        What decides the result: parsed inputs (they are hashed) and options (JSON values). A folder with the
        same ones is resumed.
    extent
        What may grow in a resumed run but not shrink, such as {"samples": 1000}.
    seed
        If None, that of the run being resumed, or else a fresh one. Leave it at 0 where nothing is random.
    """

    def __init__(
        self,
        kind: str,
        *,
        inputs: Mapping[str, Any],
        settings: Mapping[str, Any],
        extent: Mapping[str, int] | None = None,
        seed: int | None = 0,
        out: FilePath | None = None,
        overwrite: bool = False,
        workers: int | None = 1,
        scheduler: Scheduler = None,
        progress: bool = False,
    ) -> None:
        if seed is None and out is not None and not (overwrite and is_finished(out)):
            seed = record.identity.get("seed") if (record := read_record(out)) else None
        self._extent = dict(extent or {})
        self._reading = getattr(inputs.get("problem"), "reading", ())
        self.seed = choose_seed(seed)
        hashes = {f"{name} sha256": fingerprint(value) for name, value in inputs.items() if value is not None}
        self._identity = {
            "kind": kind,
            "sbmlkit": sbmlkit.__version__,
            "sbmlkit's code": _code_fingerprint(),
            "seed": self.seed,
            **settings,
            **hashes,
        }
        self.folder = None if out is None else Folder(out, self._identity, extent=extent, overwrite=overwrite)
        self.runner = Runner(workers, scheduler, progress, self.folder)
        self._parts = 0
        if out is None and (study := _enclosing.get()):
            study._parts += 1
            name = fingerprint([study._parts, self._identity])
            self.runner = Runner(workers, study.runner.scheduler, progress, study.folder, name)

    @contextmanager
    def enclosing(self) -> Iterator[None]:
        """Analyses that run in this block share this run's folder for checkpoints, and its cluster."""
        token = _enclosing.set(self)
        try:
            yield
        finally:
            _enclosing.reset(token)

    def finish(self, result: SomeResult) -> SomeResult:
        """Add the provenance and how the problem was read, and save the result if the run has a folder."""
        versions = {
            name: metadata.version(name) for module, name in _LIBRARIES.items() if module in sys.modules
        }
        provenance: dict[str, Any] = {
            "run": self._identity,
            "versions": {"python": platform.python_version(), **versions},
        }
        provenance |= {"extent": self._extent} if self._extent else {}
        result = dataclasses.replace(result, provenance=provenance)
        if self._reading:
            reading = [*self._reading, *result.summary.get("reading", ())]
            result = dataclasses.replace(result, summary={**result.summary, "reading": reading})
        if self.folder is not None:
            result.write(self.folder)
        return result


@cache
def _code_fingerprint() -> str:
    """A clone changes between versions too, and no run may go on from what other code began."""
    files = sorted(Path(sbmlkit.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def fingerprint(value: Any) -> str:
    """A hash of content: text, numbers, arrays, data frames, and dataclasses and containers of those."""
    if isinstance(value, pd.DataFrame | pd.Series):
        frame = pd.DataFrame(value).drop(columns="line", errors="ignore")
        content = repr(list(frame.columns)).encode() + pd.util.hash_pandas_object(frame).to_numpy().tobytes()
    elif isinstance(value, np.ndarray) and value.dtype != object:
        content = repr(value.shape).encode() + value.tobytes()
    elif hasattr(value, "fingerprint"):
        content = value.fingerprint.encode()
    elif dataclasses.is_dataclass(value):
        return fingerprint([getattr(value, field.name) for field in dataclasses.fields(value)])
    elif isinstance(value, Mapping):
        return fingerprint(list(value.items()))
    elif isinstance(value, set | frozenset):
        return fingerprint(sorted(map(fingerprint, value)))
    elif isinstance(value, list | tuple | np.ndarray):
        content = " ".join(map(fingerprint, value)).encode()
    else:
        content = repr(value).encode()
    return hashlib.sha256(content).hexdigest()
