"""Compiled code that looks at a Python object as numpy's C macros would.

Checking an argument in Python costs more than a pose does. The fields read here are those behind
PyArray_DATA, PyArray_NDIM and the like, which numpy 1 and 2 lay out alike.
"""

import sys
from typing import Any

from llvmlite import ir
from numba.core import cgutils

_BYTE, _INT, _SIZE, _ADDRESS = ir.IntType(8), ir.IntType(32), cgutils.intp_t, cgutils.voidptr_t
_WORD = _SIZE.width // 8
_HEAD = object.__basicsize__  # the header of every object, which ends with its class
_CLASS = _HEAD - _WORD
_DATA, _NDIM, _SHAPE, _STRIDES, _BASE, _DTYPE, _FLAGS = (_HEAD + k * _WORD for k in range(7))
_TYPE_CODE, _BYTE_ORDER = _HEAD + _WORD + 1, _HEAD + _WORD + 2  # in a dtype
_C_CONTIGUOUS = 1
_SWAPPED = ">" if sys.byteorder == "little" else "<"


def _field(builder: Any, address: Any, offset: int, kind: Any) -> Any:
    start = builder.gep(builder.bitcast(address, _ADDRESS), [_SIZE(offset)])
    return builder.load(builder.bitcast(start, kind.as_pointer()))


def data(builder: Any, array: Any) -> Any:
    return _field(builder, array, _DATA, ir.DoubleType().as_pointer())


def vector_length(builder: Any, given: Any, like: Any) -> Any:
    """The length of `given` if it is a contiguous float vector of `like`'s class, else -1."""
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
