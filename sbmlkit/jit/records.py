"""Named tuples as C structs that kernels hold by reference: they read any field, and may assign numbers.

A record of a hundred fields then costs one pointer to pass, and its numbers carry state from call to call.
"""

from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from sbmlkit.jit.pointers import address, field_kinds, keep_loops_short, pack

_WORDS = ir.IntType(64).as_pointer()


class Stored:
    """A record's struct, at `address`. It keeps the record, and so its arrays, alive."""

    def __init__(self, record: Any) -> None:
        self.record, self._words = record, np.frombuffer(bytearray(pack(record)), dtype=np.int64)
        self.address = address(self._words)


def viewer(record: type) -> Any:
    """A function for kernels that gives the record at an address."""
    typed = _Reference(record)(types.int64), lambda _, builder, __, args: builder.inttoptr(args[0], _WORDS)
    return intrinsic(lambda _, at: typed)


class _Reference(types.Type):
    def __init__(self, record: type) -> None:
        self.record = record
        super().__init__(record.__name__)

    @property
    def key(self) -> type:
        return self.record


@register_model(_Reference)
class _ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _WORDS)


@cache
def _fields(record: Any) -> tuple[dict[str, tuple[int, Any]], int]:
    """The place and the type of each field, and the size of them all, in words."""
    fields, size = dict[str, tuple[int, Any]](), 0
    for name, kind in zip(record._fields, field_kinds(record), strict=True):
        if kind in (int, float):
            fields[name], size = (size, types.int64 if kind is int else types.float64), size + 1
        elif isinstance(kind, type):
            fields[name], size = (size, _Reference(kind)), size + _fields(kind)[1]
        else:
            fields[name], size = (size, kind.__metadata__[0]), size + 1
    return fields, size


@infer_getattr
class _FieldTypes(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> Any:  # type: ignore[override]
        return _fields(reference.record)[0].get(name, (0, None))[1]


def _field(context: Any, builder: Any, reference: _Reference, words: Any, name: str) -> tuple[Any, Any]:
    keep_loops_short(builder)
    place, kind = _fields(reference.record)[0][name]
    pointer = builder.gep(words, [ir.IntType(64)(place)])
    if isinstance(kind, _Reference):
        return pointer, kind
    return builder.bitcast(pointer, context.get_value_type(kind).as_pointer()), kind


@lower_getattr_generic(_Reference)
def _read(context: Any, builder: Any, reference: _Reference, words: Any, name: str) -> Any:
    pointer, kind = _field(context, builder, reference, words, name)
    if isinstance(kind, _Reference):
        return pointer
    value = builder.load(pointer)
    if isinstance(kind, types.CPointer):  # so a store to an array does not make every pointer be read again
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@lower_setattr_generic(_Reference)
def _assign(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    pointer, kind = _field(context, builder, signature.args[0], args[0], name)
    if not isinstance(kind, types.Number):
        raise TypeError(f"{name} is not a number, so a kernel cannot assign it.")
    builder.store(context.cast(builder, args[1], signature.args[1], kind), pointer)
