"""What kernels are built from, as plain Python. `lowering` gives each its compiled form.

A `Real` is a float or, in a compiled batch, `LANES` floats in one vector register, one for each of
`LANES` states. Code that uses only + - * /, `abs` and the functions here, and does not branch on a
`Real`, serves both.
"""

from typing import Annotated, Any, Protocol, TypeVar, overload

import numpy as np

T = TypeVar("T")
R = TypeVar("R", covariant=True)

LANES = 8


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


class Table(Protocol[R]):
    """A batch of records: a NumPy array with one axis and their `records.table_dtype`."""

    def __len__(self) -> int: ...


Real = float
Reals = Pointer[Real]
Vector = tuple[Real, Real, Real]
Rotation = tuple[Vector, ...]  # the first three are its columns, so a transform will do
Transform = tuple[Vector, Vector, Vector, Vector]  # the x, y and z axes, then the origin

# C-contiguous arrays, as the arguments of an entry.
Floats = Annotated[np.ndarray, "f8[::1]"]
Ints = Annotated[np.ndarray, "i8[::1]"]
Bools = Annotated[np.ndarray, "b1[::1]"]
Matrix = Annotated[np.ndarray, "f8[:, ::1]"]
Matrices = Annotated[np.ndarray, "f8[:, :, ::1]"]


def pointer(array: np.ndarray) -> Reals:
    """The first element of a C-contiguous array."""
    return array.reshape(-1)


def row_of(table: Table[T], index: int) -> T:
    """One record of a table. A change to it changes the table."""
    return np.asarray(table).view(np.recarray)[index]


def vector_length(given: Any, like: np.ndarray) -> int:
    """The length of any Python object that is a contiguous vector of `like`'s class and dtype.

    For all others, -1. `like` must be an argument of the entry.
    """
    fits = type(given) is type(like) and given.dtype == like.dtype and given.ndim == 1
    return len(given) if fits and given.flags.c_contiguous else -1


def pointers(vectors: tuple[Any, ...]) -> tuple[Reals, ...]:
    """The first element of each of some Python objects that have a `vector_length`."""
    return vectors


def at(numbers: Pointer[T], offset: int) -> Pointer[T]:
    """The same numbers, starting `offset` further on."""
    return numbers[offset:]


def stack(like: T, count: int) -> Pointer[T]:
    """Unset room for `count` values of `like`'s type, tuples included.

    It lasts until the calling kernel returns, so never return it, and never ask in a loop.
    """
    if isinstance(like, float):
        return np.full(count, np.nan)
    return np.zeros(count, int) if type(like) in (int, np.int64) else np.empty(count, object)


def splat(value: T, like: Real) -> T:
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


def as_lanes(numbers: Reals) -> Reals:
    """A block of states as one `Real` for each joint.

    Compiled, it is floats seen as vectors of `LANES`, or singles as vectors of twice as many.
    """
    return numbers
