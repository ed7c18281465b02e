"""Teaches Numba the `records`, and reads Numba's types from annotations."""

from typing import Annotated, Any, get_args, get_origin

import numpy as np
from llvmlite import ir
from numba import extending, from_dtype
from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate

from .primitives import Pointer, Table, row_of
from .records import NUMBERS, Record, is_record

_declared: set[type] = set()


class RecordType(types.Type):
    """The address of a record."""

    def __init__(self, record: type[Record]) -> None:
        super().__init__(f"{record.__module__}.{record.__qualname__}")
        self.record = record


class TableType(types.Type):
    """The address of a table's first record, their count, and the bytes from one to the next."""

    def __init__(self, item: RecordType) -> None:
        super().__init__(f"Table({item})")
        self.item = item


extending.register_model(RecordType)(extending.models.OpaqueModel)


@extending.register_model(TableType)
class _TableModel(extending.models.StructModel):
    def __init__(self, manager: Any, kind: TableType) -> None:
        members = [("start", types.voidptr), ("count", types.int64), ("stride", types.int64)]
        super().__init__(manager, kind, members)


def numba_type(kind: Any) -> Any:
    """The type of a field or an argument. `Annotated[..., "f8[::1]"]` names it outright."""
    parts = get_args(kind)
    if get_origin(kind) is Annotated:
        return eval(parts[1], vars(types)) if isinstance(parts[1], str) else numba_type(parts[0])
    if get_origin(kind) is tuple:
        return types.Tuple([numba_type(part) for part in parts if part != ()])
    if get_origin(kind) is Pointer:  # Numba cannot load a bool through a pointer.
        return types.CPointer(types.uint8 if parts[0] is bool else numba_type(parts[0]))
    if get_origin(kind) is Table:
        return TableType(RecordType(parts[0]))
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
        address = builder.bitcast(cgutils.alloca_once(builder, words), cgutils.voidptr_t)
        cgutils.memset(builder, address, cgutils.intp_t(8 * record._size), 0)
        return address

    extending.type_callable(record)(lambda context: lambda: RecordType(record))
    extending.lower_builtin(record)(construct)


@extending.unbox(RecordType)
def _unbox(kind: RecordType, record: Any, c: Any) -> Any:
    address = c.pyapi.long_as_voidptr(record)
    return extending.NativeValue(address, is_error=cgutils.is_null(c.builder, address))


@extending.unbox(TableType)
def _unbox_table(kind: TableType, given: Any, c: Any) -> Any:
    array = c.context.make_array(types.uint8[:])(c.context, c.builder)
    failed = c.pyapi.numba_array_adaptor(
        given, c.builder.bitcast(array._getpointer(), c.pyapi.voidptr)
    )
    table = cgutils.create_struct_proxy(kind)(c.context, c.builder)
    table.start, table.count = array.data, array.nitems
    table.stride = c.builder.extract_value(array.strides, 0)
    return extending.NativeValue(table._getvalue(), is_error=cgutils.is_not_null(c.builder, failed))


@extending.type_callable(len)
def _length_type(context: Any) -> Any:
    return lambda table: types.int64 if isinstance(table, TableType) else None


@extending.lower_builtin(len, TableType)
def _length(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.extract_value(values[0], 1)


@extending.type_callable(row_of)
def _row_type(context: Any) -> Any:
    return lambda table, index: table.item


@extending.lower_builtin(row_of, TableType, types.Integer)
def _row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    start, stride = (builder.extract_value(values[0], member) for member in (0, 2))
    return builder.gep(start, [builder.mul(values[1], stride)])


@extending.infer_getattr
class _Fields(AttributeTemplate):
    key = RecordType

    def generic_resolve(self, kind: RecordType, name: str) -> Any:  # type: ignore[override]
        return numba_type(kind.record._kinds[name]) if name in kind.record._kinds else None


def _place(context: Any, builder: Any, kind: Any, address: Any, name: str) -> tuple[Any, Any]:
    """The type that a field is stored as, and a pointer to it. A bool fills its word."""
    annotation = kind.record._kinds[name]
    field = numba_type(int if annotation is bool else annotation)
    start = builder.gep(address, [cgutils.intp_t(8 * kind.record._starts[name])], inbounds=True)
    return field, builder.bitcast(start, context.get_data_type(field).as_pointer())


@extending.lower_getattr_generic(RecordType)
def _load(context: Any, builder: Any, kind: Any, address: Any, name: str) -> Any:
    field, place = _place(context, builder, kind, address, name)
    if get_origin(kind.record._kinds[name]) is Annotated:
        return builder.bitcast(place, context.get_value_type(field))
    value = context.unpack_value(builder, field, place)
    return context.cast(builder, value, field, numba_type(kind.record._kinds[name]))


@extending.lower_setattr_generic(RecordType)
def _store(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    kind, given = signature.args
    if get_origin(kind.record._kinds[name]) is Annotated:
        raise TypeError(f"{name} is an array of fixed size: assign its items")
    field, place = _place(context, builder, kind, values[0], name)
    context.pack_value(builder, field, context.cast(builder, values[1], given, field), place)
