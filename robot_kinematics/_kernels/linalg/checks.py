"""Whether a caller's numbers can be used. NaN fails each test. Floats only."""

from ..jit.compiler import inline
from ..jit.primitives import Reals, Rotation
from ..tolerances import LARGEST, ROTATION_TOLERANCE
from .vectors import cross, dot, load_matrix, subtract


@inline
def usable(numbers: Reals, count: int) -> bool:
    """Whether all are finite and below `LARGEST`."""
    good = True
    for i in range(count):
        good &= abs(numbers[i]) < LARGEST
    return good


@inline
def is_rotation(R: Rotation) -> bool:
    """Whether R is orthonormal and right-handed."""
    x, y = R[0], R[1]
    z = subtract(cross(x, y), R[2])
    return (
        abs(dot(x, x) - 1.0) < ROTATION_TOLERANCE
        and abs(dot(y, y) - 1.0) < ROTATION_TOLERANCE
        and abs(dot(x, y)) < ROTATION_TOLERANCE
        and dot(z, z) < ROTATION_TOLERANCE**2
    )


@inline
def is_pose(matrix: Reals) -> bool:
    """Whether a row-major 4x4 matrix is a rigid transform, and usable."""
    last_row = abs(matrix[15] - 1.0) < ROTATION_TOLERANCE
    for i in range(12, 15):
        last_row &= abs(matrix[i]) < ROTATION_TOLERANCE
    return last_row and usable(matrix, 12) and is_rotation(load_matrix(matrix))
