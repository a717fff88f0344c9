"""`@kernel`: Numba compilation, kept in sbmlkit's checked cache."""

import hashlib
import inspect
import pickle
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, serialize
from numba.core.runtime import rtsys

from sbmlkit.cache import load_code, save_code
from sbmlkit.garbage import rare_collections

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **options: bool) -> Function:
    """Compile `function` on first use. Division by zero gives inf or NaN, as in NumPy."""
    dispatcher = _compile(function, **options)
    dispatcher._cache = _CheckedCache(function)
    dispatcher.compile = rare_collections()(dispatcher.compile)
    return cast(Function, dispatcher)


def inner_kernel(function: Function, **options: bool) -> Function:
    """A function that only kernels call. It compiles faster, as it needs no Python wrapper."""
    return cast(Function, _compile(function, no_cpython_wrapper=True, forceinline=True, **options))


def lean_kernel(function: Function) -> Function:
    """A kernel that makes no arrays, and so need not count references to those that it passes around."""
    return kernel(function, _nrt=False)


def lean_inner_kernel(function: Function) -> Function:
    return inner_kernel(function, _nrt=False)


def lean_called_kernel(function: Function) -> Function:
    """An inner kernel with many callers, which would take long to compile into each."""
    return cast(Function, _compile(function, no_cpython_wrapper=True, _nrt=False))


def _compile(function: Function, **options: bool) -> Any:
    return numba.njit(  # type: ignore[call-overload]
        function, error_model="numpy", nogil=True, no_cfunc_wrapper=True, **options
    )


class _CheckedCache(caching.NullCache):
    """Numba's own cache trusts damaged files and misses edits to the functions that a kernel calls."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def _key(self, signature: Any, codegen: Any) -> str:
        source = _hash_of_sources(Path(inspect.getfile(self._function)).parent)
        name = self._function.__module__, self._function.__qualname__
        types = [str(argument) for argument in getattr(signature, "args", signature)]
        return repr((name, types, source, codegen.magic_tuple(), numba.__version__, sys.version))

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # all that finished code needs of Numba's start-up
        code = load_code(self._key(signature, context.codegen()))
        if code is None:
            return None
        return numba.core.compiler.CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:
            save_code(self._key(signature, compiled.codegen), serialize.dumps(compiled._reduce()))


@cache
def _hash_of_sources(package: Path) -> str:
    """Of this folder, of the kernel's own, and of the files with kernels that those import."""
    root = Path(__file__).parents[2]
    files = [file for folder in (Path(__file__).parent, package) for file in sorted(folder.glob("*.py"))]
    sources = [file.read_bytes() for file in files]
    for source in sources:  # which grows
        for module in re.findall(rb"^from (sbmlkit[\w.]*) import", source, re.MULTILINE):
            file = root.joinpath(*module.decode().split(".")).with_suffix(".py")
            if file not in files and file.is_file() and b"\nfrom sbmlkit.jit" in (text := file.read_bytes()):
                files.append(file)
                sources.append(text)
    return hashlib.sha256(b"".join(sources)).hexdigest()
