"""Row reduction and eigenvalues of small row-major matrices, where a LAPACK call would cost most.

The matrix is brought to Hessenberg form, and Francis's double-shift QR steps then split off one
eigenvalue or pair at a time. Golub and Van Loan, "Matrix Computations", chapter 7.
"""

import math

from ..jit.compiler import inline, kernel
from ..jit.lanes import WIDTH
from ..jit.primitives import Reals, as_lanes, at
from .arrays import add_to

_SWEEPS = 60  # for one eigenvalue; three are usual


@inline
def row_reduce(M: Reals, rows: int, width: int, steps: int) -> float:
    """Turn the first `steps` columns into the identity's, by Gauss-Jordan steps with row pivoting.

    Each row must start on a vector's boundary. Returns the least pivot over the largest, which is
    near 0 if those columns' rank is below `steps`.
    """
    most, least = 0.0, math.inf
    for step in range(steps):
        size, row = -1.0, step
        for i in range(step, rows):
            own = abs(M[i * width + step])
            size, row = max(size, own), i if own > size else row
        most, least = max(most, size), min(least, size)
        top, chosen = as_lanes(at(M, step * width)), as_lanes(at(M, row * width))
        factor = 1.0 / M[row * width + step]
        for j in range(width // WIDTH):
            value = chosen[j] * factor
            chosen[j] = top[j]
            top[j] = value
        for i in range(rows):
            other, factor = as_lanes(at(M, i * width)), M[i * width + step]
            for j in range(width // WIDTH if i != step else 0):
                other[j] -= factor * top[j]
    return least / most if least > 0.0 else 0.0


@kernel
def _to_hessenberg(H: Reals, n: int, factors: Reals) -> None:
    """Clear all below the subdiagonal, by similarities with row pivoting."""
    for k in range(1, n - 1):
        best = k
        for i in range(k + 1, n):
            if abs(H[i * n + k - 1]) > abs(H[best * n + k - 1]):
                best = i
        for j in range(n):
            H[k * n + j], H[best * n + j] = H[best * n + j], H[k * n + j]
        for i in range(n):
            H[i * n + k], H[i * n + best] = H[i * n + best], H[i * n + k]
        if H[k * n + k - 1] == 0.0:
            continue
        for i in range(k + 1, n):
            factors[i] = H[i * n + k - 1] / H[k * n + k - 1]
            add_to(at(H, i * n), at(H, k * n), -factors[i], n)
            H[i * n + k - 1] = 0.0
        for j in range(k + 1, n):
            for i in range(n):
                H[i * n + k] += H[i * n + j] * factors[j]


@kernel
def _sweep(H: Reals, n: int, low: int, high: int, total: float, product: float) -> None:
    """Francis's QR step on rows `low` to `high`, for two shifts with this total and product."""
    corner = at(H, low * n + low)
    x = corner[0] * (corner[0] - total) + corner[1] * corner[n] + product
    y = corner[n] * (corner[0] + corner[n + 1] - total)
    z = corner[n] * corner[2 * n + 1]
    for k in range(low, high):
        third = 2 if k + 2 <= high else 1  # the last reflection has two rows, and then z is 0
        a, b, c = at(H, k * n), at(H, (k + 1) * n), at(H, (k + third) * n)
        if k > low:
            x, y, z = a[k - 1], b[k - 1], c[k - 1] * (third - 1)
        norm = math.copysign(math.sqrt(x * x + y * y + z * z), x)
        if norm == 0.0:
            continue
        if k > low:
            a[k - 1], b[k - 1], c[k - 1] = -norm, 0.0, 0.0
        # The reflection is I - weight (1, y, z) (1, y, z)^T.
        weight, y, z = (x + norm) / norm, y / (x + norm), z / (x + norm)
        for j in range(k, high + 1):
            u, v, w = a[j], b[j], c[j]
            part = weight * (u + y * v + z * w)
            c[j], b[j], a[j] = w - part * z, v - part * y, u - part
        for i in range(low, min(k + 3, high) + 1):
            row = at(H, i * n + k)
            u, v, w = row[0], row[1], row[third]
            part = weight * (u + y * v + z * w)
            row[third], row[1], row[0] = w - part * z, v - part * y, u - part


@kernel
def eigenvalues(H: Reals, n: int, real: Reals, imaginary: Reals) -> bool:
    """Set the parts of the eigenvalues of the n x n matrix H, which is lost. False on failure."""
    _to_hessenberg(H, n, real)
    high, sweeps = n - 1, 0
    while high >= 0:
        low = high
        while low > 0:
            corner = at(H, (low - 1) * (n + 1))
            if abs(corner[n]) <= 1e-15 * (abs(corner[0]) + abs(corner[n + 1]) + 1.0):
                break
            low -= 1
        if low == high:
            real[high], imaginary[high] = H[high * (n + 1)], 0.0
            high, sweeps = high - 1, 0
            continue
        corner = at(H, (high - 1) * (n + 1))
        mean, coupling = 0.5 * (corner[0] + corner[n + 1]), corner[1] * corner[n]
        square = (corner[0] - mean) ** 2 + coupling
        if low == high - 1:
            apart, off = math.sqrt(max(square, 0.0)), math.sqrt(max(-square, 0.0))
            real[low], imaginary[low] = mean - apart, -off
            real[high], imaginary[high] = mean + apart, off
            high, sweeps = high - 2, 0
            continue
        sweeps += 1
        if sweeps > _SWEEPS:
            return False
        if sweeps % 10 == 0:  # Break a cycle.
            mean += abs(corner[n])
        _sweep(H, n, low, high, 2.0 * mean, mean * mean - square)
    return True
