"""Arrays as bare pointers inside kernels.

A Numba array is seven words and each index into it a dozen instructions. With dozens of short arrays that
nearly doubles the time to compile and to run, so such kernels get their memory as records of pointers.
"""

import ctypes
import struct
from functools import cache
from typing import Annotated, Any, get_origin, get_type_hints

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

Floats = Annotated[np.ndarray, types.CPointer(types.float64), np.float64]
Integers = Annotated[np.ndarray, types.CPointer(types.int64), np.int64]
Rows = Annotated[np.ndarray, types.CPointer(types.CPointer(types.float64)), np.uint64]  # see `row_addresses`

_word_at = ctypes.c_size_t.from_address


def floats(array: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(array, dtype=float)


def writable(array: np.ndarray) -> np.ndarray:
    """As `floats`, and never read-only: Numba would compile a kernel again for that."""
    return array if array.flags.carray and array.dtype == float else np.array(array, dtype=float, order="C")


def address(array: np.ndarray) -> int:
    """As `array.ctypes.data`, in a fifth of the time: it is the first field of NumPy's own struct."""
    return _word_at(id(array) + object.__basicsize__).value


def row_addresses(matrix: np.ndarray) -> np.ndarray:
    """A kernel indexes these as it would the matrix, and reorders rows by swapping them."""
    return (address(matrix) + matrix.strides[0] * np.arange(len(matrix))).astype(np.uint64)


def pack(record: Any) -> bytes:
    """A named tuple as a C struct. The caller keeps the tuple, and so its arrays, alive."""
    layout, arrays, records = _layout(record.__class__)
    words = list(record)
    for position, dtype in arrays:
        array = words[position]
        if not (isinstance(array, np.ndarray) and array.dtype == dtype and array.flags.c_contiguous):
            raise TypeError(f"{record._fields[position]} is not a contiguous array of {dtype}.")
        words[position] = address(array)
    for position in records:
        words[position] = pack(words[position])
    return layout.pack(*words)


def unpacker(record: type) -> Any:
    """A function for kernels that turns what `pack` made into the named tuple."""
    result = _numba_type(record)

    def unpack(_: Any, packed: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            data = context.make_array(packed)(context, builder, args[0]).data
            return builder.load(builder.bitcast(data, context.get_value_type(result).as_pointer()), align=1)

        return result(packed), generate

    return intrinsic(unpack)


@cache
def _layout(record: type) -> tuple[struct.Struct, list[tuple[int, np.dtype]], list[int]]:
    """The struct, its arrays with their types, and the records inside it."""
    kinds = field_kinds(record)
    arrays = [(k, np.dtype(kind.__metadata__[1])) for k, kind in enumerate(kinds) if get_origin(kind)]
    inner = {k: _layout(kind)[0].size for k, kind in enumerate(kinds) if hasattr(kind, "_fields")}
    codes = (f"{inner[k]}s" if k in inner else "d" if kind is float else "q" for k, kind in enumerate(kinds))
    return struct.Struct("".join(codes)), arrays, list(inner)


def field_kinds(record: type) -> list[Any]:
    return list(get_type_hints(record, include_extras=True).values())


def _numba_type(kind: Any) -> Any:
    if kind in (int, float):
        return types.int64 if kind is int else types.float64
    if isinstance(kind, type):
        return types.NamedTuple([_numba_type(field) for field in field_kinds(kind)], kind)
    return kind.__metadata__[0]


def keep_loops_short(builder: Any) -> None:
    """Loops over pointers are short or in lanes already. Unrolling them would only cost time."""
    builder.function.attributes.add("minsize")


def _offset(_: Any, pointer: Any, count: Any) -> Any:
    """What `pointer[count:]` is to an array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        keep_loops_short(builder)
        return builder.gep(args[0], args[1:])

    return pointer(pointer, types.int64), generate


def _call_model(_: Any, code: Any, time: Any, inputs: Any, outputs: Any) -> Any:
    """Call a function of `MachineCode`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        function = ir.FunctionType(ir.VoidType(), [argument.type for argument in args[1:]])
        builder.call(builder.inttoptr(args[0], function.as_pointer()), args[1:])

    pointer = types.CPointer(types.float64)
    return types.void(types.int64, types.float64, pointer, pointer), generate


def _copy(_: Any, source: Any, target: Any, count: Any) -> Any:
    """`target[:count] = source[:count]`, which may overlap."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cgutils.raw_memmove(builder, args[1], args[0], args[2], 8)

    return types.void(source, source, types.int64), generate


def _clear(_: Any, target: Any, count: Any) -> Any:
    """`target[:count] = 0`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cgutils.memset(builder, args[0], builder.mul(args[1], args[1].type(8)), 0)

    return types.void(target, types.int64), generate


def _run(_: Any, routine: Any, registers: Any) -> Any:
    """Run a routine of `engines.compiled.routines`. Its first word is the address of the code to call."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        function = ir.FunctionType(ir.VoidType(), [argument.type for argument in args])
        builder.call(builder.load(builder.inttoptr(args[0], function.as_pointer().as_pointer())), args)

    return types.void(types.int64, types.CPointer(types.float64)), generate


offset: Any = intrinsic(_offset)
copy: Any = intrinsic(_copy)
clear: Any = intrinsic(_clear)
run: Any = intrinsic(_run)
call_model: Any = intrinsic(_call_model)
