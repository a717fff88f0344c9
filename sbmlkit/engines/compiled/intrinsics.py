"""What Numba cannot express: calling machine code by address, and fixed-width vector arithmetic."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LANES = 8  # rows of sensitivities are padded to a multiple of this

_DOUBLE = ir.DoubleType()
_VECTOR = ir.VectorType(_DOUBLE, LANES)


def _data(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    return context.make_array(array_type)(context, builder, array).data


def _call_model(_: Any, address: Any, time: Any, inputs: Any, outputs: Any) -> Any:
    """Call a function of `MachineCode`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        arrays = [_data(context, builder, signature.args[k], args[k]) for k in (2, 3)]
        function_type = ir.FunctionType(ir.VoidType(), [_DOUBLE, *(array.type for array in arrays)])
        builder.call(builder.inttoptr(args[0], function_type.as_pointer()), [args[1], *arrays])

    return types.void(types.int64, types.float64, inputs, outputs), generate


call_model: Any = intrinsic(_call_model)


def _lanes(accumulate: bool) -> Any:
    @intrinsic
    def operation(_: Any, array: Any, target: Any, weight: Any, source: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            data = _data(context, builder, signature.args[0], args[0])
            to, origin = (builder.bitcast(builder.gep(data, [args[k]]), _VECTOR.as_pointer()) for k in (1, 3))
            first = builder.insert_element(_VECTOR(ir.Undefined), args[2], ir.IntType(32)(0))
            weights = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)([0] * LANES))
            result = builder.fmul(weights, builder.load(origin, align=8), flags=["contract"])
            if accumulate:
                result = builder.fadd(builder.load(to, align=8), result, flags=["contract"])
            builder.store(result, to, align=8)

        return types.void(array, types.int64, types.float64, types.int64), generate

    return operation


set_lanes = _lanes(
    accumulate=False
)  # array[target : target + LANES] = weight * array[source : source + LANES]
add_lanes = _lanes(accumulate=True)  # the same with +=
