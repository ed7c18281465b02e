"""Compiled code that looks at a Python object as numpy's C macros would.

Checking an argument in Python costs more than a pose does. The fields read here are those behind
PyArray_DATA, PyArray_NDIM and the like, which numpy 1 and 2 lay out alike. That is checked at
import; where it does not hold, compiled code calls back into Python, and asks numpy.
"""

import ctypes
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from . import primitives

_BYTE, _INT, _SIZE, _ADDRESS = ir.IntType(8), ir.IntType(32), cgutils.intp_t, cgutils.voidptr_t
_WORD = _SIZE.width // 8
_HEAD = object.__basicsize__  # the header of every object, which ends with its class
_CLASS = _HEAD - _WORD
_DATA, _NDIM, _SHAPE, _STRIDES, _BASE, _DTYPE, _FLAGS = (_HEAD + k * _WORD for k in range(7))
_TYPE_CODE, _BYTE_ORDER = _HEAD + _WORD + 1, _HEAD + _WORD + 2  # in a dtype
_C_CONTIGUOUS = 1
_SWAPPED = ">" if sys.byteorder == "little" else "<"


def _laid_out_as_expected() -> bool:
    """Whether each field holds what numpy says of sample arrays. No read leaves the object."""

    def read(address: int, kind: Any = ctypes.c_ssize_t) -> Any:
        return kind.from_address(address).value

    return np.ndarray.__basicsize__ >= _FLAGS + _WORD and all(
        read(id(array) + _CLASS) == id(np.ndarray)
        and read(id(array) + _DATA) == array.ctypes.data
        and read(id(array) + _NDIM, ctypes.c_int) == array.ndim
        and read(id(array) + _DTYPE) == id(array.dtype)
        and (read(id(array) + _FLAGS, ctypes.c_int) & _C_CONTIGUOUS) == array.flags.c_contiguous
        and read(id(array.dtype) + _TYPE_CODE, ctypes.c_char) == array.dtype.char.encode()
        and read(id(array.dtype) + _BYTE_ORDER, ctypes.c_char) == array.dtype.byteorder.encode()
        and read(read(id(array) + _SHAPE)) == len(array)
        for array in (np.zeros(5), np.zeros((3, 4), f"{_SWAPPED}f4").T)
    )


READS_FIELDS = _laid_out_as_expected()


def _ask_python(context: Any, builder: Any, function: Callable[..., int], *objects: Any) -> Any:
    """Emit a call of `function`, which must not raise. Entries that take objects hold the GIL."""
    api = context.get_python_api(builder)
    callee = api.unserialize(api.serialize_object(function))
    answer = api.call_function_objargs(callee, objects)
    number = api.number_as_ssize_t(answer)
    api.decref(answer)
    api.decref(callee)
    return number


def _address(array: np.ndarray) -> int:
    return array.ctypes.data


def _field(builder: Any, address: Any, offset: int, kind: Any) -> Any:
    start = builder.gep(builder.bitcast(address, _ADDRESS), [_SIZE(offset)])
    return builder.load(builder.bitcast(start, kind.as_pointer()))


def data(context: Any, builder: Any, array: Any) -> Any:
    doubles = ir.DoubleType().as_pointer()
    if READS_FIELDS:
        return _field(builder, array, _DATA, doubles)
    return builder.inttoptr(_ask_python(context, builder, _address, array), doubles)


def vector_length(context: Any, builder: Any, given: Any, like: Any) -> Any:
    """The length of `given` if it is a contiguous float vector of `like`'s class, else -1."""
    if not READS_FIELDS:
        return _ask_python(context, builder, primitives.vector_length, given, like)
    length = cgutils.alloca_once(builder, _SIZE)
    builder.store(_SIZE(-1), length)
    classes = [_field(builder, item, _CLASS, _ADDRESS) for item in (given, like)]
    with builder.if_then(builder.icmp_unsigned("==", *classes)):
        dtype = _field(builder, given, _DTYPE, _ADDRESS)
        contiguous = builder.and_(_field(builder, given, _FLAGS, _INT), _INT(_C_CONTIGUOUS))
        fits = cgutils.true_bit
        for value, relation, wanted in (
            (_field(builder, given, _NDIM, _INT), "==", 1),
            (contiguous, "!=", 0),
            (_field(builder, dtype, _TYPE_CODE, _BYTE), "==", ord("d")),
            (_field(builder, dtype, _BYTE_ORDER, _BYTE), "!=", ord(_SWAPPED)),
        ):
            fits = builder.and_(fits, builder.icmp_signed(relation, value, value.type(wanted)))
        with builder.if_then(fits):
            shape = _field(builder, given, _SHAPE, _ADDRESS)
            builder.store(_field(builder, shape, 0, _SIZE), length)
    return builder.load(length)
