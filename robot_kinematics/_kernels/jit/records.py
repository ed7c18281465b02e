"""Records: the named, typed fields that Python and kernels share.

    class Joint(Record):
        lower: float
        wraps: bool
        axis: Vector                          # tuples of floats, nested or not
        gains: Annotated[Pointer[float], 3]   # an array of fixed size

    class Chain(Record):
        dof: int
        q: Pointer[float]                     # an array of any size
        joints: Pointer[Joint]
        last: Joint

The numbers lie in one block of 8-byte words, as in a C struct. Other records, and arrays of any
size, are held by reference, as in any Python object. A kernel takes a record by its address, so a
call costs the same however much the record holds.

Python makes one with `Chain(dof=2, q=np.zeros(2), ...)`, and sees arrays as NumPy's. Numbers that
are not given are zero; references must be given before a kernel reads them. In a kernel, `Chain()`
makes one on the stack, which lasts until that kernel returns. Only in such a record may a kernel
assign a reference.

A batch of records that hold only floats and integers is a `Table`: Python makes a structured array
of their `table_dtype`, and a kernel takes one record of it with `row_of`. Only a table's records
may hold `singles`.
"""

import functools
from array import array
from collections.abc import Iterator
from operator import setitem
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np

from .primitives import Table

NUMBERS = {float: np.float64, int: np.int64, bool: np.bool_, np.float32: np.float32}
R = TypeVar("R", bound="Record")

if TYPE_CHECKING:
    _Address = object
else:
    _Address = int  # which compiled code reads faster than any attribute or buffer


class Record(_Address):
    """The base of all records. They can be pickled and deep-copied."""

    _kinds: ClassVar[dict[str, Any]]  # each field's annotation
    _starts: ClassVar[dict[str, int]]  # and its first word
    _size: ClassVar[int]  # in words
    _floats: np.ndarray
    _ints: Any  # the same memory
    _references: dict[str, Any]

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls, include_extras=True)
        cls._kinds = {name: kind for name, kind in hints.items() if not name.startswith("_")}
        cls._starts, cls._size = {}, 0
        for name, kind in cls._kinds.items():
            setattr(cls, name, _field(name, kind, cls._size))
            cls._starts[name] = cls._size
            cls._size += _words(kind)

    def __new__(cls, memory: Any = None, /, **_: Any) -> Any:
        words = memory or array("q", bytes(8 * cls._size))
        record: Any = int.__new__(cls, words.buffer_info()[0])  # type: ignore[type-var]
        record._ints, record._floats, record._references = words, np.frombuffer(words), {}
        return record

    def __init__(self, **values: Any) -> None:
        for name, value in values.items():
            if name not in self._kinds:
                raise TypeError(f"{type(self).__name__} has no field {name!r}")
            setattr(self, name, value)

    def __copy__(self: R) -> R:
        other = Record.__new__(type(self), self._ints[:])
        other._references.update(self._references)
        return other

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._kinds if hasattr(self, name)}

    def __setstate__(self, values: dict[str, Any]) -> None:
        Record.__init__(self, **values)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (), self.__getstate__()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.__getstate__()})"


@functools.cache
def table_dtype(record: type[Record], last: int = 0) -> np.dtype:
    """A structured dtype with the record's layout. `last` cuts the last field to so many floats."""
    sizes = [_words(kind) for kind in record._kinds.values()]
    sizes[-1] = last or sizes[-1]
    formats = [_format(kind, size) for kind, size in zip(record._kinds.values(), sizes)]
    offsets = [8 * start for start in record._starts.values()]
    layout: Any = {"names": list(record._kinds), "formats": formats, "offsets": offsets}
    return np.dtype(layout | {"itemsize": 8 * sum(sizes)})


def _format(kind: Any, words: int) -> Any:
    singles = get_args(kind)[:1] == (np.float32,)
    return NUMBERS.get(kind, (np.float32 if singles else float, (words,)))


def is_record(kind: Any) -> bool:
    return get_origin(kind) is None and issubclass(kind, Record)


def _words(kind: Any) -> int:
    if get_origin(kind) is tuple:
        return sum(map(_words, get_args(kind)))
    if get_origin(kind) is Table:  # its address, length and stride
        return 3
    return get_args(kind)[1] if get_origin(kind) is Annotated else 1


def _flattened(value: Any) -> list[float]:
    if isinstance(value, tuple | list):
        return [number for part in value for number in _flattened(part)]
    return np.ravel(value).tolist()


def _nested(kind: Any, numbers: Iterator[float]) -> Any:
    parts = get_args(kind)
    return tuple([_nested(part, numbers) for part in parts]) if parts else next(numbers)


def _field(name: str, kind: Any, start: int) -> property:
    """Floats are read as NumPy's, so that an uncompiled kernel can divide by zero."""
    if kind is np.float32:
        return property()
    if kind is float:
        return property(lambda r: r._floats[start], lambda r, x: setitem(r._floats, start, x))
    if kind is int:
        return property(lambda r: r._ints[start], lambda r, x: setitem(r._ints, start, x))
    if kind is bool:
        return property(
            lambda r: r._ints[start] != 0, lambda r, x: setitem(r._ints, start, bool(x))
        )
    count = _words(kind)
    span = slice(start, start + count)
    if get_origin(kind) is tuple:
        return property(
            lambda r: _nested(kind, iter(r._floats[span])),
            lambda r, x: setitem(r._floats, span, _flattened(x)),
        )
    if get_origin(kind) is Annotated:
        number = NUMBERS[get_args(get_args(kind)[0])[0]]
        return property(
            lambda r: (
                r._floats[span] if number is np.float64 else r._floats[span].view(number)[:count]
            ),
            lambda r, x: setitem(getattr(r, name), slice(None), x),
        )

    def load(record: Record) -> Any:
        if name not in record._references:
            raise AttributeError(f"{type(record).__name__}.{name} was never set")
        return record._references[name][0]

    def store(record: Record, value: Any) -> None:
        plain = is_record(kind) or get_origin(kind) is Table
        seen, data = (value, value) if plain else _array(get_args(kind)[0], value)
        record._references[name] = seen, data
        record._ints[start] = int(data) if is_record(kind) else data.ctypes.data
        if get_origin(kind) is Table:
            record._ints[start + 1], record._ints[start + 2] = len(data), data.strides[0]

    return property(load, store)


def _array(item: Any, values: Any) -> tuple[Any, np.ndarray]:
    """What Python sees of an array field, and what kernels see."""
    if is_record(item):
        return tuple(values), np.array([int(record) for record in values], np.intp)
    if item in NUMBERS:
        values = np.ascontiguousarray(values, NUMBERS[item]).reshape(-1)
    elif np.asarray(values).dtype != object:  # Objects come from `stack`, uncompiled.
        values = np.ascontiguousarray(values, float)
    return values, values
