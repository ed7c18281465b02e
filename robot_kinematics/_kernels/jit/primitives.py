"""What kernels are built from, as plain Python. `lowering` gives each its compiled form.

A `Real` is a float or, in a compiled batch, `LANES` floats in one vector register, one for each of
`LANES` states. In a batch without Numba it is an array. Code that uses only + - * /, `abs` and the
functions here, and neither branches on a `Real` nor changes one in place (+=), serves all three.
"""

from typing import Annotated, Any, Protocol, TypeVar, overload

import numpy as np

Real = Any
T = TypeVar("T")


class Pointer(Protocol[T]):
    """A flat array with no bounds and no length. Only Python can slice it, for NumPy's array."""

    @overload
    def __getitem__(self, index: int, /) -> T: ...
    @overload
    def __getitem__(self, index: slice, /) -> Any: ...
    @overload
    def __setitem__(self, index: int, value: T, /) -> None: ...
    @overload
    def __setitem__(self, index: slice, value: Any, /) -> None: ...


# C-contiguous arrays, as the arguments of an entry.
Floats = Annotated[np.ndarray, "f8[::1]"]
Ints = Annotated[np.ndarray, "i8[::1]"]
Matrix = Annotated[np.ndarray, "f8[:, ::1]"]

LANES = 8


def pointer(array: np.ndarray) -> Pointer:
    """The first element of a C-contiguous array."""
    return array.reshape(-1)


def vector_length(given: Any, like: np.ndarray) -> int:
    """The length of any Python object that is a contiguous vector of `like`'s class and dtype.

    For all others, -1. `like` must be an argument of the entry.
    """
    fits = type(given) is type(like) and given.dtype == like.dtype and given.ndim == 1
    return len(given) if fits and given.flags.c_contiguous else -1


def pointers(vectors: tuple[Any, ...]) -> tuple[Pointer, ...]:
    """The first element of each of some Python objects that have a `vector_length`."""
    return vectors


def at(numbers: Pointer[T], offset: int) -> Pointer[T]:
    """The same numbers, starting `offset` further on."""
    return numbers[offset:]


def stack(like: Any, count: int) -> Pointer:
    """Unset room for `count` values of `like`'s type, tuples included.

    It lasts until the calling kernel returns, so never return it, and never ask in a loop.
    """
    if isinstance(like, float):
        return np.full(count, np.nan)
    return np.zeros(count, int) if type(like) in (int, np.int64) else np.empty(count, object)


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
    less = a < b
    if isinstance(less, np.ndarray):
        return np.where(less, then, otherwise)
    return then if less else otherwise


def any_less(a: Real, b: Real) -> bool:
    """Whether a < b for any state."""
    less = a < b
    return bool(less.any() if isinstance(less, np.ndarray) else less)


def as_lanes(numbers: Pointer) -> Pointer:
    """Compiled only: floats seen as vectors of `LANES`, or singles as vectors of twice as many."""
    raise RuntimeError("vector lanes exist only in compiled kernels")
