"""Vectors, rotations and transforms as tuples, which live in registers.

A rotation is its three columns. A transform is those and its origin, so any function of a rotation
also takes a transform.
"""

from ..jit.compiler import inline
from ..jit.primitives import Real, Reals, Rotation, Transform, Vector, sqrt

ZERO = (0.0, 0.0, 0.0)
IDENTITY = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0), ZERO)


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
def norm(v: Vector) -> Real:
    return sqrt(dot(v, v))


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
def transposed(R: Rotation) -> tuple[Vector, Vector, Vector]:
    x, y, z = R[0], R[1], R[2]
    return (x[0], y[0], z[0]), (x[1], y[1], z[1]), (x[2], y[2], z[2])


@inline
def transform_point(T: Transform, point: Vector) -> Vector:
    return add(T[3], rotate(T, point))


@inline
def inverse(T: Transform) -> Transform:
    x, y, z = transposed(T)
    return x, y, z, scale(unrotate(T, T[3]), -1.0)


@inline
def relative(A: Transform, B: Transform) -> Transform:
    """A^-1 B."""
    return (
        unrotate(A, B[0]),
        unrotate(A, B[1]),
        unrotate(A, B[2]),
        unrotate(A, subtract(B[3], A[3])),
    )


@inline
def compose(A: Transform, B: Transform) -> Transform:
    """A B."""
    return rotate(A, B[0]), rotate(A, B[1]), rotate(A, B[2]), add(A[3], rotate(A, B[3]))


@inline
def spin(v: Vector, sin: Real, cos: Real) -> Vector:
    """v turned about z."""
    return cos * v[0] - sin * v[1], sin * v[0] + cos * v[1], v[2]


@inline
def turn(T: Transform, sin: Real, cos: Real) -> Transform:
    """T turned about its own z."""
    x, y, z, origin = T
    return add_scaled(scale(x, cos), y, sin), add_scaled(scale(y, cos), x, -sin), z, origin


@inline
def load_vector(numbers: Reals, start: int, step: int = 1) -> Vector:
    return numbers[start], numbers[start + step], numbers[start + 2 * step]


@inline
def store_vector(numbers: Reals, start: int, v: Vector, step: int = 1) -> None:
    numbers[start] = v[0]
    numbers[start + step] = v[1]
    numbers[start + 2 * step] = v[2]


@inline
def load_transform(numbers: Reals, start: int) -> Transform:
    """From 12 numbers: the axes, then the origin."""
    return (
        load_vector(numbers, start),
        load_vector(numbers, start + 3),
        load_vector(numbers, start + 6),
        load_vector(numbers, start + 9),
    )


@inline
def load_matrix(numbers: Reals) -> Transform:
    """From a row-major 4x4 matrix."""
    return (
        load_vector(numbers, 0, 4),
        load_vector(numbers, 1, 4),
        load_vector(numbers, 2, 4),
        load_vector(numbers, 3, 4),
    )


@inline
def store_matrix(numbers: Reals, T: Transform) -> None:
    """As a row-major 4x4 matrix."""
    store_vector(numbers, 0, T[0], 4)
    store_vector(numbers, 1, T[1], 4)
    store_vector(numbers, 2, T[2], 4)
    store_vector(numbers, 3, T[3], 4)
    store_vector(numbers, 12, ZERO)
    numbers[15] = 1.0
