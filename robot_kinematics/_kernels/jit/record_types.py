"""Teaches Numba the `records`, and reads Numba's types from annotations."""

from typing import Annotated, Any, get_args, get_origin

import numpy as np
from llvmlite import ir
from numba import extending, from_dtype
from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate

from .primitives import Pointer
from .records import NUMBERS, Record, is_record

_declared: set[type] = set()


class RecordType(types.Type):
    """The address of a record."""

    def __init__(self, record: type[Record]) -> None:
        super().__init__(f"{record.__module__}.{record.__qualname__}")
        self.record = record


extending.register_model(RecordType)(extending.models.OpaqueModel)


def numba_type(kind: Any) -> Any:
    """The type of a field or an argument. `Annotated[..., "f8[::1]"]` names it outright."""
    parts = get_args(kind)
    if get_origin(kind) is Annotated:
        return eval(parts[1], vars(types)) if isinstance(parts[1], str) else numba_type(parts[0])
    if get_origin(kind) is tuple:
        return types.Tuple([numba_type(part) for part in parts if part != ()])
    if get_origin(kind) is Pointer:  # Numba cannot load a bool through a pointer.
        return types.CPointer(types.uint8 if parts[0] is bool else numba_type(parts[0]))
    if kind is object:
        return types.Object(object)
    return RecordType(kind) if is_record(kind) else from_dtype(np.dtype(NUMBERS[kind]))


def declare_constructors(base: Any = Record) -> None:
    """Let kernels call each record class that has been defined so far."""
    for record in base.__subclasses__():
        declare_constructors(record)
        if record not in _declared:
            _declared.add(record)
            _declare_constructor(record)


def _declare_constructor(record: Any) -> None:
    def construct(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = ir.ArrayType(ir.IntType(64), record._size)
        return builder.bitcast(cgutils.alloca_once(builder, words, zfill=True), cgutils.voidptr_t)

    extending.type_callable(record)(lambda context: lambda: RecordType(record))
    extending.lower_builtin(record)(construct)


@extending.unbox(RecordType)
def _unbox(kind: RecordType, record: Any, c: Any) -> Any:
    address = c.pyapi.long_as_voidptr(record)
    return extending.NativeValue(address, is_error=cgutils.is_null(c.builder, address))


@extending.infer_getattr
class _Fields(AttributeTemplate):
    key = RecordType

    def generic_resolve(self, kind: RecordType, name: str) -> Any:  # type: ignore[override]
        return numba_type(kind.record._kinds[name]) if name in kind.record._kinds else None


def _place(context: Any, builder: Any, kind: Any, address: Any, name: str) -> tuple[Any, Any]:
    """A field's type, and a pointer to it."""
    field = numba_type(kind.record._kinds[name])
    start = builder.gep(address, [cgutils.intp_t(8 * kind.record._starts[name])], inbounds=True)
    return field, builder.bitcast(start, context.get_data_type(field).as_pointer())


@extending.lower_getattr_generic(RecordType)
def _load(context: Any, builder: Any, kind: Any, address: Any, name: str) -> Any:
    field, place = _place(context, builder, kind, address, name)
    if get_origin(kind.record._kinds[name]) is Annotated:
        return builder.bitcast(place, context.get_value_type(field))
    return context.unpack_value(builder, field, place)


@extending.lower_setattr_generic(RecordType)
def _store(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    kind, given = signature.args
    if get_origin(kind.record._kinds[name]) is Annotated:
        raise TypeError(f"{name} is an array of fixed size: assign its items")
    field, place = _place(context, builder, kind, values[0], name)
    context.pack_value(builder, field, context.cast(builder, values[1], given, field), place)
