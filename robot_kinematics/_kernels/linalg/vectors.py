"""Vectors, rotations and transforms as tuples, which live in registers.

A rotation is its three columns. A transform is those and its origin, so any function of a rotation
also takes a transform.
"""

import math
from typing import Any

from ..jit.compiler import inline
from ..jit.primitives import Pointer, Real, rint
from ..layout import ROTATION_TOLERANCE

Vector = tuple[Real, Real, Real]
Rotation = Any
Transform = tuple[Vector, Vector, Vector, Vector]

ZERO = (0.0, 0.0, 0.0)
IDENTITY = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0), ZERO)

_PI_HIGH = round(math.pi * 2**24) / 2**24  # few bits, so that multiples of it are exact
_PI_LOW = (math.pi - _PI_HIGH) + math.sin(math.pi)  # sin(pi) is what the float pi lacks
_SIN = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(11))
_COS = tuple((-1) ** k / math.factorial(2 * k) for k in range(11))


@inline
def _series(c: tuple[float, ...], x: Real) -> Real:
    """Sum of c[k] x^k, grouped so that the terms do not wait for each other."""
    x2 = x * x
    x4 = x2 * x2
    low = (c[1] + c[2] * x) + (c[3] + c[4] * x) * x2
    high = (c[5] + c[6] * x) + (c[7] + c[8] * x) * x2 + (c[9] + c[10] * x) * x4
    return c[0] + x * (low + high * x4)


@inline
def sincos(angle: Real) -> tuple[Real, Real]:
    """Sine and cosine to about 3e-16, with no branch and no library call."""
    half_turns = rint(angle * (1.0 / math.pi))
    rest = (angle - half_turns * _PI_HIGH) - half_turns * _PI_LOW
    sign = 1.0 - 2.0 * abs(half_turns - 2.0 * rint(0.5 * half_turns))
    square = rest * rest
    return sign * rest * _series(_SIN, square), sign * _series(_COS, square)


@inline
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline
def subtract(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def scale(a: Vector, k: Real) -> Vector:
    return a[0] * k, a[1] * k, a[2] * k


@inline
def add_scaled(a: Vector, b: Vector, k: Real) -> Vector:
    """a + k b."""
    return a[0] + b[0] * k, a[1] + b[1] * k, a[2] + b[2] * k


@inline
def dot(a: Vector, b: Vector) -> Real:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def rotate(R: Rotation, v: Vector) -> Vector:
    """R v."""
    return add_scaled(add_scaled(scale(R[0], v[0]), R[1], v[1]), R[2], v[2])


@inline
def unrotate(R: Rotation, v: Vector) -> Vector:
    """R^T v."""
    return dot(R[0], v), dot(R[1], v), dot(R[2], v)


@inline
def compose(A: Transform, B: Transform) -> Transform:
    """A B."""
    return rotate(A, B[0]), rotate(A, B[1]), rotate(A, B[2]), add(A[3], rotate(A, B[3]))


@inline
def turn(T: Transform, sin: Real, cos: Real) -> Transform:
    """T turned about its own z."""
    x, y, z, origin = T
    return add_scaled(scale(x, cos), y, sin), add_scaled(scale(y, cos), x, -sin), z, origin


@inline
def is_rotation(R: Rotation) -> bool:
    """Whether R is orthonormal and right-handed. False if it holds NaN. Floats only."""
    x, y = R[0], R[1]
    z = subtract(cross(x, y), R[2])
    return (
        abs(dot(x, x) - 1.0) < ROTATION_TOLERANCE
        and abs(dot(y, y) - 1.0) < ROTATION_TOLERANCE
        and abs(dot(x, y)) < ROTATION_TOLERANCE
        and dot(z, z) < ROTATION_TOLERANCE**2
    )


@inline
def load_vector(numbers: Pointer, start: int, step: int = 1) -> Vector:
    return numbers[start], numbers[start + step], numbers[start + 2 * step]


@inline
def store_vector(numbers: Pointer, start: int, v: Vector, step: int = 1) -> None:
    numbers[start] = v[0]
    numbers[start + step] = v[1]
    numbers[start + 2 * step] = v[2]


@inline
def load_transform(numbers: Pointer, start: int) -> Transform:
    """From 12 numbers, as in the packed model."""
    return (
        load_vector(numbers, start),
        load_vector(numbers, start + 3),
        load_vector(numbers, start + 6),
        load_vector(numbers, start + 9),
    )


@inline
def load_matrix(numbers: Pointer) -> Transform:
    """From a row-major 4x4 matrix."""
    return (
        load_vector(numbers, 0, 4),
        load_vector(numbers, 1, 4),
        load_vector(numbers, 2, 4),
        load_vector(numbers, 3, 4),
    )


@inline
def store_matrix(numbers: Pointer, T: Transform) -> None:
    """As a row-major 4x4 matrix."""
    store_vector(numbers, 0, T[0], 4)
    store_vector(numbers, 1, T[1], 4)
    store_vector(numbers, 2, T[2], 4)
    store_vector(numbers, 3, T[3], 4)
    store_vector(numbers, 12, ZERO)
    numbers[15] = 1.0
