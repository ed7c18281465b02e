"""What kernels are built from, as plain Python. `lowering` gives each its compiled form.

A `Real` is a float or, in a compiled batch, `LANES` floats in one vector register, one for each of
`LANES` states. Code that uses only + - * /, `abs` and the functions here, and never branches on a
`Real`, serves both. A `Pointer` is indexed like a flat array, with no bounds and no length.
"""

from typing import Any

import numpy as np

from .compiler import COMPILED

Real = Any
Pointer = Any

LANES = 8


def pointer(array: np.ndarray) -> Pointer:
    """The first element of a C-contiguous array."""
    return array.reshape(-1)


def pointers(arrays: tuple[np.ndarray, ...]) -> tuple[Pointer, ...]:
    """`pointer` of each array."""
    return tuple(array.reshape(-1) for array in arrays)


def at(numbers: Pointer, offset: int) -> Pointer:
    """The same numbers, starting `offset` further on."""
    return numbers[offset:]


def stack(like: Any, count: int) -> Pointer:
    """Unset room for `count` values of `like`'s type, tuples included.

    It lasts until the calling kernel returns, so never return it, and never ask in a loop.
    """
    if isinstance(like, float):
        return np.full(count, np.nan)
    return np.zeros(count, int) if isinstance(like, int | np.integer) else [None] * count


def splat(value: Any, like: Real) -> Any:
    """`value`, a number or nested tuples of numbers, with each number of `like`'s type."""
    return value


def sqrt(x: Real) -> Real:
    return np.sqrt(x)


def rint(x: Real) -> Real:
    """The nearest whole number."""
    return np.rint(x)


def if_less(a: Real, b: Real, then: Real, otherwise: Real) -> Real:
    """`then` where a < b, else `otherwise`."""
    return then if a < b else otherwise


def any_less(a: Real, b: Real) -> bool:
    """Whether a < b for any state."""
    return bool(a < b)


def as_lanes(numbers: Pointer) -> Pointer:
    """Compiled only: floats seen as vectors of `LANES`."""
    raise RuntimeError("vector lanes exist only in compiled kernels")


if COMPILED:
    from . import lowering  # noqa: F401
