"""Symmetric positive definite systems, by A = L D L^T, and the damped pseudoinverse from that:

    J+ = W J^T (J W J^T + damping I)^-1

Here J has six rows and is stored column after column. W is diagonal, and weighs the joints.
Golub and Van Loan, "Matrix Computations", chapter 4.
"""

import math

from ..jit.compiler import inline, kernel
from ..jit.lanes import is_single
from ..jit.primitives import Real, Reals, at, if_less, splat, stack
from .vectors import ZERO, add_scaled, load_vector, store_vector


@inline
def solve_definite(M: Reals, size: int, x: Reals) -> None:
    """Replace x by M^-1 x, spoiling M. All of x is NaN if M is not positive definite."""
    noise = M[0] * 0.0
    for k in range(size):
        noise += 1e-15 * M[k * size + k]
    for k in range(size - 1, -1, -1):  # from the last row: a tip's inertias are the smallest
        pivot = at(M, k * size)
        inverse = if_less(noise, pivot[k], 1.0 / pivot[k], math.nan)
        x[k] *= inverse
        for i in range(k - 1, -1, -1):
            row, factor = at(M, i * size), pivot[i] * inverse
            x[i] -= pivot[i] * x[k]
            for j in range(i + 1):
                row[j] -= factor * pivot[j]
            pivot[i] = factor
    for k in range(1, size):
        total = x[k]
        for i in range(k):
            total -= M[k * size + i] * x[i]
        x[k] = total


@kernel
def factorise(J: Reals, weights: Reals, dof: int, damping: Real, factors: Reals) -> None:
    """J W J^T + damping I = L D L^T: L below the diagonal of `factors`, 1 / D on it."""
    # The loops have fixed bounds, so that the compiler unrolls them and keeps A in registers.
    A, floor = stack(damping, 36), 1e-6 if is_single(damping) else 1e-14  # above rounding
    for i in range(6):
        for j in range(6):
            A[6 * i + j] = damping + floor if i == j else 0.0
    for k in range(dof):
        for i in range(6):
            scaled = J[6 * k + i] * weights[k]
            for j in range(6):
                if j <= i:
                    A[6 * i + j] += scaled * J[6 * k + j]
    _decompose(A, floor, factors)


@inline
def _decompose(A: Reals, floor: float, factors: Reals) -> None:
    for k in range(6):
        inverse = 1.0 / if_less(A[7 * k], floor, floor, A[7 * k])
        factors[7 * k] = inverse
        for i in range(6):
            if i > k:
                ratio = A[6 * i + k] * inverse
                factors[6 * i + k] = ratio
                for j in range(6):
                    if k < j <= i:
                        A[6 * i + j] -= ratio * A[6 * j + k]


@kernel
def least_norm(J: Reals, dof: int, factors: Reals, e: Reals, dq: Reals) -> None:
    """dq = J^T (L D L^T)^-1 e. The caller multiplies it by W."""
    f = factors
    y0 = e[0]
    y1 = e[1] - f[6] * y0
    y2 = e[2] - f[12] * y0 - f[13] * y1
    y3 = e[3] - f[18] * y0 - f[19] * y1 - f[20] * y2
    y4 = e[4] - f[24] * y0 - f[25] * y1 - f[26] * y2 - f[27] * y3
    y5 = (e[5] - f[30] * y0 - f[31] * y1 - f[32] * y2 - f[33] * y3 - f[34] * y4) * f[35]
    y4 = y4 * f[28] - f[34] * y5
    y3 = y3 * f[21] - f[33] * y5 - f[27] * y4
    y2 = y2 * f[14] - f[32] * y5 - f[26] * y4 - f[20] * y3
    y1 = y1 * f[7] - f[31] * y5 - f[25] * y4 - f[19] * y3 - f[13] * y2
    y0 = y0 * f[0] - f[30] * y5 - f[24] * y4 - f[18] * y3 - f[12] * y2 - f[6] * y1
    for k in range(dof):
        c = at(J, 6 * k)
        dq[k] = (c[5] * y5 + c[4] * y4 + c[3] * y3) + (c[2] * y2 + c[1] * y1 + c[0] * y0)


@inline
def task_motion(J: Reals, dof: int, dq: Reals, e: Reals) -> None:
    """e = J dq."""
    linear = angular = splat(ZERO, dq[0])
    for k in range(dof):
        linear = add_scaled(linear, load_vector(J, 6 * k), dq[k])
        angular = add_scaled(angular, load_vector(J, 6 * k + 3), dq[k])
    store_vector(e, 0, linear)
    store_vector(e, 3, angular)
