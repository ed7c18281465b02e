"""A small dense quadratic program, for a positive definite H = L L^T and rows g_k:

    minimise (x - x0)^T H (x - x0)    subject to    g_k . x >= b_k

In y = L^T x that is the point of a polyhedron nearest y0. The dual active-set method starts at y0
and takes in the most violated row, one at a time, dropping any whose multiplier reaches zero.
Goldfarb and Idnani, "A numerically stable dual method for solving strictly convex quadratic
programs" (1983). Floats only.
"""

import math

from ..jit.compiler import kernel
from ..jit.primitives import Pointer, Reals, at, sqrt, stack
from ..jit.records import Record
from .arrays import add_to, assign, copy, inner

UNCONSTRAINED, INFEASIBLE = -1, -2


class _ActiveSet(Record):
    """The rows that hold with equality, as L^-1 g = Q R by Gram-Schmidt."""

    n: int
    size: int
    rows: Pointer[int]
    multipliers: Pointer[float]
    Q: Pointer[float]  # a row for each
    R: Pointer[float]  # transposed


@kernel
def cholesky(H: Reals, n: int) -> None:
    """Replace the lower triangle of the row-major H by L, with 1 / L_ii on the diagonal."""
    for i in range(n):
        row = at(H, i * n)
        for j in range(i):
            row[j] = (row[j] - inner(row, at(H, j * n), j)) * H[j * n + j]
        row[i] = 1.0 / sqrt(max(row[i] - inner(row, row, i), 1e-15 * row[i]))


@kernel
def solve_lower(L: Reals, n: int, x: Reals) -> None:
    """x = L^-1 x."""
    for i in range(n):
        x[i] = (x[i] - inner(at(L, i * n), x, i)) * L[i * n + i]


@kernel
def solve_upper(L: Reals, n: int, x: Reals) -> None:
    """x = L^-T x."""
    for i in range(n - 1, -1, -1):
        x[i] *= L[i * n + i]
        add_to(x, at(L, i * n), -x[i], i)


@kernel
def _orthogonalise(active: _ActiveSet, L: Reals, G: Reals, k: int) -> float:
    """Fill row k of Q and R. Returns the length of that row's part beside those before it."""
    n = active.n
    q, r = at(active.Q, k * n), at(active.R, k * (n + 1))
    copy(q, at(G, active.rows[k] * n), n)
    solve_lower(L, n, q)
    whole = sqrt(inner(q, q, n))
    for i in range(k):
        r[i] = inner(q, at(active.Q, i * n), n)
        add_to(q, at(active.Q, i * n), -r[i], n)
    r[k] = sqrt(inner(q, q, n))
    assign(q, q, 1.0 / (r[k] + 1e-300), n)
    return r[k] if r[k] > 1e-9 * whole and k < n else 0.0


@kernel
def _take_in(active: _ActiveSet, L: Reals, G: Reals, bound: float, x: Reals) -> bool:
    """Move x onto the row that stands after the active ones. False if they cannot all hold."""
    n, multipliers = active.n, active.multipliers
    fall, move = stack(0.0, n + 1), stack(0.0, n)
    while True:
        k = active.size
        length = _orthogonalise(active, L, G, k)
        gap = bound - inner(at(G, active.rows[k] * n), x, n)
        step, dropped = gap / length**2 if length else math.inf, -1
        copy(fall, at(active.R, k * (n + 1)), k)
        for i in range(k - 1, -1, -1):  # how fast each multiplier falls
            fall[i] /= active.R[i * (n + 2)]
            add_to(fall, at(active.R, i * (n + 1)), -fall[i], i)
            if fall[i] > 0.0 and multipliers[i] < step * fall[i]:
                step, dropped = multipliers[i] / fall[i], i
        if not step < math.inf:
            return False
        copy(move, at(active.Q, k * n), n)
        solve_upper(L, n, move)
        add_to(x, move, step * length, n)
        add_to(multipliers, fall, -step, k)
        multipliers[k] += step
        if dropped < 0:
            active.size += 1
            return True
        active.size -= 1
        for i in range(dropped, k):
            active.rows[i], multipliers[i] = active.rows[i + 1], multipliers[i + 1]
            _orthogonalise(active, L, G, i)


@kernel
def project(L: Reals, n: int, G: Reals, bounds: Reals, count: int, x: Reals) -> int:
    """Replace x0, in x, by the solution. Returns the active row that was taken in first."""
    active = _ActiveSet()
    active.n, active.rows, active.multipliers = n, stack(0, n + 1), stack(0.0, n + 1)
    active.Q, active.R = stack(0.0, (n + 1) * n), stack(0.0, (n + 1) * (n + 1))
    tolerance = 1e-7 * sqrt(inner(x, x, n)) + 1e-14
    for _ in range(4 * n + 8):
        worst, row = tolerance, -1
        for k in range(count):
            violation = bounds[k] - inner(at(G, k * n), x, n)
            if violation > worst:
                worst, row = violation, k
        if row < 0:
            return active.rows[0] if active.size else UNCONSTRAINED
        active.rows[active.size], active.multipliers[active.size] = row, 0.0
        if not _take_in(active, L, G, bounds[row], x):
            break
    return INFEASIBLE
