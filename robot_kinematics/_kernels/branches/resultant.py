"""Solves six equations that are quadratic in each of three tangents: t = tan(angle / 2).

P[e * ROW + 9 i + 3 j + k] is equation e's coefficient of t2^i t3^j t4^k. With their multiples by
t3, the equations make a 12 x 12 matrix M(t2), whose column 3 j + k stands for t3^j t4^k. It must
be singular, and its null vector then holds those powers. Angles are given as (cos, sin).
Manocha and Canny, "Efficient inverse kinematics for general 6R manipulators" (1994).
"""

import math

from ..jit.compiler import inline, kernel
from ..jit.primitives import Real, Reals, Vector, any_less, at, if_less, splat, sqrt, stack
from ..linalg.arrays import clear, least
from ..linalg.eigenvalues import eigenvalues, row_reduce
from .loops import Motion, unit

MOST = 24  # roots
ROW = 40  # a multiple of the lanes

_NEARLY_REAL = 0.01  # such an eigenvalue may be a double root that rounding has split


@inline
def powers(angle: Motion) -> Vector:
    """(1, t, t^2) / (1 + t^2)."""
    return 0.5 + 0.5 * angle[0], 0.5 * angle[1], 0.5 - 0.5 * angle[0]


@inline
def _reflect(R: Reals, k: int, rows: int, columns: int) -> None:
    """Householder's step on column k. What it leaves below the diagonal is to be read as 0."""
    square = R[13 * k] * R[13 * k] + 1e-60
    for i in range(k + 1, rows):
        square += R[12 * i + k] * R[12 * i + k]
    norm = sqrt(square)
    norm = if_less(R[13 * k], 0.0, -norm, norm)
    head = R[13 * k] + norm
    weight = 1.0 / (norm * head)
    for j in range(k + 1, columns):
        part = head * R[12 * k + j]
        for i in range(k + 1, rows):
            part += R[12 * i + k] * R[12 * i + j]
        part *= weight
        R[12 * k + j] -= part * head
        for i in range(k + 1, rows):
            R[12 * i + j] -= part * R[12 * i + k]
    R[13 * k] = -norm


@kernel
def _triangle(P: Reals, angle: Motion, R: Reals) -> None:
    """Set R to the triangle of M = Q R, where det Q is the same at any angle."""
    a, b, c = powers(angle)
    for e in range(6):
        for j in range(12):
            own = at(P, e * ROW + j)
            R[12 * e + j] = a * own[0] + b * own[9] + c * own[18] if j < 9 else splat(0.0, a)
    for k in range(3):
        _reflect(R, k, 6, 9)
    for e in range(6):  # The multiples by t3 are the same rows, so that work counts twice.
        for j in range(9):
            R[12 * (6 + e) + 3 + j] = splat(0.0, a) if j < min(e, 3) else R[12 * e + j]
    for k in range(3, 6):
        _reflect(R, k, k + 4, 12)
    for k in range(6, 11):
        _reflect(R, k, 12, 12)


@kernel
def determinant(P: Reals, angle: Motion) -> tuple[Real, bool]:
    """det M times a constant, and whether M is far from singular in any lane."""
    R = stack(angle[0], 144)
    _triangle(P, angle, R)
    product, lowest, most = R[0], abs(R[0]), abs(R[0])
    for k in range(1, 12):
        product, size = product * R[13 * k], abs(R[13 * k])
        lowest, most = least(size, lowest), if_less(most, size, size, most)
    return product, any_less(1e-4 * most, lowest)


@kernel
def eigen_roots(P: Reals, cosines: Reals, sines: Reals, offs: Reals) -> tuple[int, float]:
    """Set each angle at which M is singular, and how far it is off the real line.

    They are eigenvalues of a 24 x 24 matrix. Returns their count, and how far M is from being
    singular at all angles, which is 0 on failure.
    """
    M, H = stack(0.0, 12 * ROW), stack(0.0, MOST * MOST)
    real, imaginary = stack(0.0, MOST), stack(0.0, MOST)
    clear(M, 12 * ROW)
    for power in range(3):  # The coefficient of t2^2 comes first.
        for e in range(6):
            for j in range(9):
                own = at(M, e * ROW + 12 * ((power + 1) % 3) + j)
                own[0] = own[6 * ROW + 3] = P[e * ROW + 9 * power + j]
    conditioning, count = row_reduce(M, 12, ROW, 12), 0
    for i in range(12):
        for j in range(MOST):
            H[i * MOST + j] = 1.0 if j == 12 + i else 0.0
            H[(12 + i) * MOST + j] = -M[i * ROW + 12 + j]
    if not (conditioning > 0.0 and eigenvalues(H, MOST, real, imaginary)):
        return 0, 0.0
    for i in range(MOST):
        off = 2.0 * imaginary[i] / (1.0 + real[i] ** 2)
        angle = 2.0 * math.atan(real[i]) + off
        cosines[count], sines[count], offs[count] = math.cos(angle), math.sin(angle), off
        count += abs(off) < _NEARLY_REAL
    return count, conditioning


@kernel
def wrist_angles(P: Reals, angle: Motion) -> tuple[Motion, Motion]:
    """The angles of t3 and t4, given t2's, from ratios within M's null vector."""
    R, v = stack(angle[0], 144), stack(angle[0], 12)
    _triangle(P, angle, R)
    for i in range(12):  # One step of inverse iteration: R^T R v = (1, ..., 1).
        total: Real = splat(1.0, angle[0])
        for j in range(i):
            total -= R[12 * j + i] * v[j]
        R[13 * i] = 1.0 / (R[13 * i] + 1e-30)
        v[i] = total * R[13 * i]
    for i in range(11, -1, -1):
        total = v[i]
        for j in range(11, i, -1):
            total -= R[12 * i + j] * v[j]
        v[i] = total * R[13 * i]
    sin3 = cos3 = sin4 = cos4 = splat(0.0, angle[0])
    for i in range(11):
        if i < 9:
            sin3, cos3 = sin3 + v[i] * v[i + 3], cos3 + (v[i] - v[i + 3]) * (v[i] + v[i + 3])
        if i % 3 < 2:
            sin4, cos4 = sin4 + v[i] * v[i + 1], cos4 + (v[i] - v[i + 1]) * (v[i] + v[i + 1])
    return unit(cos3, 2.0 * sin3), unit(cos4, 2.0 * sin4)
