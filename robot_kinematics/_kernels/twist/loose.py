"""Loose joint motions: those that hardly move the tool at a singularity.

They are c = N^T y. For the lost error x, which the faded inverse of J leaves out, y is a damped
Newton step on |x - G y|^2 - y . M y, with G = J N^T and M the second derivative of x . pose:

    (G^T G + max(damping^2, |M|)) y = G^T x

At an edge of the workspace M is large, so the step ends at the edge going out, and doubles the
distance from it coming back. At a straight wrist M is 0, and the step turns the wrist until it can
bend the right way.
"""

from typing import NamedTuple

from ..jit.compiler import inline, kernel
from ..jit.primitives import Reals, at, sqrt, stack
from ..linalg.arrays import add_to, assign, clear, inner, largest_at
from ..linalg.svd import jacobi_turn, turn_rows
from .geometry import Chain, add_gradient
from .task import Task, faded_gain, is_weak

_DAMPING = 0.01
_STANDOFF = 0.04  # rad from an edge
_EDGE_USED = 0.35  # the share of the way to an edge that a planned stop may take


class Loose(NamedTuple):
    dof: int
    size: int  # how many rows N has
    rows: Reals  # each row n of N, followed by its slope d(x . J n)/dq
    effects: Reals  # J n for each
    curvatures: Reals  # the diagonal of M, which has nothing else


@inline
def row_of(loose: Loose, a: int) -> Reals:
    return at(loose.rows, 2 * a * loose.dof)


@kernel
def _diagonalise(loose: Loose) -> None:
    """Jacobi rotations of the rows and their slopes."""
    n = loose.dof
    for _ in range(8):
        settled = True
        for a in range(loose.size):
            for b in range(a):
                first, second = row_of(loose, a), row_of(loose, b)
                ab = 0.5 * (inner(first, at(second, n), n) + inner(second, at(first, n), n))
                if abs(ab) < 1e-3 * _DAMPING**2:
                    continue
                settled = loose.size == 2
                aa, bb = inner(first, at(first, n), n), inner(second, at(second, n), n)
                tan, cos = jacobi_turn(aa, bb, ab)
                turn_rows(first, second, 2 * n, tan * cos, cos)
        if settled:
            break


@kernel
def loose_motions(chain: Chain, task: Task, threshold: float, x: Reals, room: Loose) -> Loose:
    """Fill `room`, so that N^T N = I - J^+ J. That is smooth where J's singular vectors are not."""
    n, size = task.dof, 0
    left, gains, W = stack(0.0, n), stack(0.0, 6), stack(0.0, 6 * n)
    for i in range(task.rank):
        gains[i] = faded_gain(task, i, threshold)
    for j in range(n):
        left[j] = 1.0
        for i in range(task.rank):
            left[j] -= gains[i] * task.A[i * n + j] ** 2
    while size < n and left[largest_at(left, n)] > 1e-6:  # Cholesky, with pivots
        j, row = largest_at(left, n), row_of(room, size)
        clear(row, 2 * n)
        row[j] = 1.0
        for i in range(task.rank):
            add_to(row, at(task.A, i * n), -gains[i] * task.A[i * n + j], n)
        for a in range(size):
            add_to(row, row_of(room, a), -row_of(room, a)[j], n)
        assign(row, row, 1.0 / sqrt(left[j]), n)
        for k in range(n):
            left[k] -= row[k] * row[k]
            assign(at(W, 6 * k), x, row[k], 6)
        add_gradient(chain, W, at(row, n))
        size += 1
    loose = Loose(n, size, room.rows, room.effects, room.curvatures)
    _diagonalise(loose)
    for a in range(size):
        row, effect = row_of(loose, a), at(loose.effects, 6 * a)
        clear(effect, 6)
        for i in range(task.rank):
            if is_weak(task, i, threshold):
                add_to(effect, at(task.X, 6 * i), inner(at(task.A, i * n), row, n), 6)
        loose.curvatures[a] = inner(row, at(row, n), n)
    return loose


@kernel
def loose_step(loose: Loose, x: Reals, scale: float, ahead: Reals, kick: Reals, c: Reals) -> None:
    """Set c for the lost error x, which is `scale` times as large as `loose` was made for, and
    take from x what c meets.

    Slopes are taken after the joint motion `ahead`, so an edge keeps its distance while the tool
    slides along it. The loose part of `kick` is added, except toward an edge.
    """
    n, m = loose.dof, loose.size
    K, y, gained = stack(0.0, m * m), stack(0.0, m), stack(0.0, m)
    per_error = 1.0 / (inner(x, x, 6) + 1e-100)
    for a in range(m):
        row, effect, h = row_of(loose, a), at(loose.effects, 6 * a), scale * loose.curvatures[a]
        stiffness, pull = max(abs(h), _DAMPING**2), inner(effect, x, 6)
        edge = max(-h, 0.0) / stiffness
        short = _EDGE_USED * max(1.0 - _STANDOFF * stiffness / (abs(pull) + 1e-100), 0.0)
        gained[a] = scale * inner(at(row, n), ahead, n)
        y[a] = gained[a] + edge * short * pull
        y[a] += (1.0 - edge) * (pull + stiffness * inner(row, kick, n))
        for b in range(a + 1):
            overlap = inner(effect, at(loose.effects, 6 * b), 6)
            K[a * m + b] = overlap + gained[a] * gained[b] * per_error
        K[a * m + a] += stiffness
    for a in range(m):  # Gaussian elimination, on the lower triangle
        for b in range(a + 1, m):
            factor = K[b * m + a] / K[a * m + a]
            y[b] -= factor * y[a]
            for k in range(a + 1, b + 1):
                K[b * m + k] -= factor * K[k * m + a]
    clear(c, n)
    for a in range(m - 1, -1, -1):
        for b in range(a + 1, m):
            y[a] -= K[b * m + a] * y[b]
        y[a] /= K[a * m + a]
        add_to(c, row_of(loose, a), y[a], n)
        add_to(x, at(loose.effects, 6 * a), -y[a], 6)
