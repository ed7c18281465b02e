"""Single numbers, and flat vectors of any length. All but `largest_at` serve any `Real`."""

from ..jit.compiler import inline
from ..jit.primitives import Real, Reals, if_less, splat


@inline
def least(a: Real, b: Real) -> Real:
    return if_less(a, b, a, b)


@inline
def clip(x: Real, lower: Real, upper: Real) -> Real:
    above = if_less(x, lower, lower, x)
    return if_less(upper, above, upper, above)


@inline
def inner(a: Reals, b: Reals, count: int) -> Real:
    """a . b."""
    total = splat(-0.0, a[0])  # Adding to -0 changes no number, so the compiler drops that step.
    for k in range(count):
        total += a[k] * b[k]
    return total


@inline
def copy(a: Reals, b: Reals, count: int) -> None:
    """a = b."""
    for k in range(count):
        a[k] = b[k]


@inline
def assign(a: Reals, b: Reals, factor: Real, count: int) -> None:
    """a = factor b."""
    for k in range(count):
        a[k] = factor * b[k]


@inline
def add_to(a: Reals, b: Reals, factor: Real, count: int) -> None:
    """a += factor b."""
    for k in range(count):
        a[k] += factor * b[k]


@inline
def clear(a: Reals, count: int) -> None:
    for k in range(count):
        a[k] = 0.0


@inline
def multiply_transposed(M: Reals, columns: int, x: Reals, out: Reals) -> None:
    """out = M^T x, for a row-major M with six rows."""
    for column in range(columns):
        total = M[column] * x[0]
        for row in range(1, 6):
            total += M[row * columns + column] * x[row]
        out[column] = total


@inline
def largest_at(a: Reals, count: int) -> int:
    """The index of the largest magnitude."""
    best = 0
    for k in range(1, count):
        if abs(a[k]) > abs(a[best]):
            best = k
    return best
