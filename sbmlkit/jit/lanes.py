"""Eight numbers that kernels treat as one: `+ - * /` and `abs` work on them, and mix with plain floats.

The width is fixed, whatever the processor's, so the order of operations is the same on every machine.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from sbmlkit.jit.pointers import address, keep_loops_short

LANES = 8

_VECTOR, _BITS = ir.VectorType(ir.DoubleType(), LANES), ir.VectorType(ir.IntType(64), LANES)


class _Lanes(types.Type):
    pass


_LANES = _Lanes("lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def padded(count: int) -> int:
    return -(-count // LANES) * LANES


def aligned_zeros(rows: int, length: int) -> np.ndarray:
    """A matrix whose rows are at least this long, and may be seen `in_lanes`."""
    width = padded(length)
    spare = np.zeros(rows * width + LANES)
    return np.ndarray((rows, width), float, spare, -address(spare) % (8 * LANES))


def _spread(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(_VECTOR(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)([0] * LANES))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(get_or_insert_function(builder.module, kind, name), arguments)


def _define_operator(function: Any, instruction: str) -> None:
    pairs = [(_LANES, _LANES), (_LANES, types.float64), (types.float64, _LANES)]
    type_callable(function)(lambda _: lambda a, b: _LANES if (a, b) in pairs else None)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*(_spread(builder, value) for value in args), flags=["contract"])

    for pair in pairs:
        lower_builtin(function, *pair)(generate)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(getattr(operator, _name), _instruction)
    _define_operator(getattr(operator, f"i{_name}"), _instruction)

type_callable(abs)(lambda _: lambda value: _LANES if value == _LANES else None)
lower_builtin(abs, _LANES)(
    lambda context, builder, _, args: _call(builder, "llvm.fabs.v8f64", _VECTOR, *args)
)


def _function(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a function for kernels from one that writes its instructions."""

    def define(write: Callable[..., Any]) -> Any:
        typed = signature, lambda context, builder, _, args: write(builder, *args)
        return intrinsic((lambda _, a: typed) if len(signature.args) == 1 else (lambda _, a, b: typed))

    return define


@_function(types.CPointer(_LANES)(types.CPointer(types.float64)))
def in_lanes(builder: Any, pointer: Any) -> Any:
    """The same memory, eight numbers at a time."""
    keep_loops_short(builder)
    return builder.bitcast(pointer, _VECTOR.as_pointer())


@_function(_LANES(types.float64))
def all_lanes(builder: Any, value: Any) -> Any:
    return _spread(builder, value)


@_function(_LANES(types.int64))
def one_in_lane(builder: Any, lane: Any) -> Any:
    return builder.insert_element(_VECTOR([0.0] * LANES), ir.DoubleType()(1.0), lane)


@_function(_LANES(_LANES, _LANES))
def larger(builder: Any, a: Any, b: Any) -> Any:
    """Of magnitudes, in each lane. Their bits are in the same order, with NaN last, so NaN is not lost."""
    bits = [builder.bitcast(value, _BITS) for value in (a, b)]
    return builder.bitcast(_call(builder, "llvm.umax.v8i64", _BITS, *bits), _VECTOR)


@_function(_LANES(_LANES, _LANES))
def upper(builder: Any, a: Any, b: Any) -> Any:
    """The greater of two signed numbers, in each lane."""
    return builder.select(builder.fcmp_ordered("<", a, b), b, a)


@_function(_LANES(_LANES, _LANES))
def lower(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), b, a)


@_function(_LANES(_LANES, _LANES))
def if_above(builder: Any, a: Any, b: Any) -> Any:
    """`a` where it is above `b`, and zero elsewhere."""
    return builder.select(builder.fcmp_ordered(">", a, b), a, _VECTOR([0.0] * LANES))


@_function(types.float64(_LANES))
def largest(builder: Any, values: Any) -> Any:
    """Of magnitudes, or NaN if any is."""
    bits = _call(builder, "llvm.vector.reduce.umax.v8i64", ir.IntType(64), builder.bitcast(values, _BITS))
    return builder.bitcast(bits, ir.DoubleType())
