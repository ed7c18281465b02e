"""Chooses the directions that the tool is controlled in, and inverts the Jacobian in those.

With an orthonormal basis B of those directions, B J is factored as A = X J with orthogonal rows
A_i, so that J^+ e = sum_i A_i (X_i . e) / |A_i|^2. Gram-Schmidt gives that cheaply. Near a
singularity the SVD does, and then X_i = u_i and A_i = s_i v_i.
"""

import math
from typing import NamedTuple

from ..jit.compiler import inline, kernel
from ..jit.primitives import Reals, Rotation, at, sqrt, stack
from ..linalg.arrays import add_to, assign, clear, inner, largest_at
from ..linalg.svd import EXACT, orthogonalise_rows
from ..linalg.vectors import dot, load_vector, store_vector
from .geometry import Chain, ramp, tool_motion
from .layout import FREE, LEFT_VECTORS, THRESHOLD, TIER_RANKS, TIERS, WAS_SINGULAR
from .target import drop_tier

_SVD_ERROR = 1e-5  # enough for a feedback law, and one sweep from the last cycle's vectors
_TIE_BREAK = 1e-3  # where higher tiers leave a tier no motion at all, its own motion decides


class Task(NamedTuple):
    dof: int
    rank: int
    B: Reals  # 6 x 6, of which `rank` rows are used
    A: Reals  # 6 x dof
    X: Reals  # 6 x 6
    squares: Reals  # |A_i|^2


@inline
def set_axis(row: Reals, axes: Rotation, axis: int) -> None:
    """The unit twist along (0 to 2) or about (3 to 5) one of `axes`."""
    clear(row, 6)
    store_vector(row, 3 * (axis // 3), axes[axis % 3])


@kernel
def _rows_times_jacobian(chain: Chain, X: Reals, count: int, A: Reals) -> None:
    n = chain.dof
    for j in range(n):
        v, w = load_vector(chain.J, j, n), load_vector(chain.J, 3 * n + j, n)
        for i in range(6):
            product = dot(load_vector(X, 6 * i), v) + dot(load_vector(X, 6 * i + 3), w)
            A[i * n + j] = product if i < count else 0.0


@kernel
def _gram_schmidt(chain: Chain, task: Task, count: int) -> float:
    """Factor the first `count` rows of B J. Returns |J^+|^2, which is at least 1 / s_min^2."""
    n, A, X = task.dof, task.A, task.X
    assign(X, task.B, 1.0, 36)
    _rows_times_jacobian(chain, X, count, A)
    norm = 0.0
    for i in range(count):
        a, x = at(A, i * n), at(X, i * 6)
        task.squares[i] = inner(a, a, n) + 1e-24
        inverse = 1.0 / task.squares[i]
        norm += inner(x, x, 6) * inverse
        for k in range(i + 1, count):
            share = -inner(a, at(A, k * n), n) * inverse
            add_to(at(A, k * n), a, share, n)
            add_to(at(X, k * 6), x, share, 6)
    return norm


@kernel
def _singular_vectors(chain: Chain, task: Task, count: int) -> float:
    """Factor the first `count` rows of X J, for orthonormal X. Returns the least of the squares."""
    _rows_times_jacobian(chain, task.X, count, task.A)
    orthogonalise_rows(task.A, task.dof, task.X, 6, _SVD_ERROR)
    least = math.inf
    for i in range(count):
        a = at(task.A, i * task.dof)
        task.squares[i] = inner(a, a, task.dof) + 1e-24
        least = min(least, task.squares[i])
    return least


@kernel
def _keep_best(
    chain: Chain, task: Task, threshold: float, chosen: int, count: int, kept: int
) -> None:
    """Of the `count` rows of B after the `chosen` ones, keep the `kept` combinations in which the
    arm moves best without disturbing the chosen ones."""
    n = task.dof
    rows, motions, sizes = stack(0.0, 36), stack(0.0, 6 * n), stack(0.0, 6)
    clear(rows, 36)
    assign(rows, at(task.B, 6 * chosen), 1.0, 6 * count)
    _rows_times_jacobian(chain, rows, count, motions)
    if _gram_schmidt(chain, task, chosen) * threshold * threshold >= 1.0:
        assign(task.X, task.B, 1.0, 36)
        _singular_vectors(chain, task, chosen)
    for k in range(chosen):  # A direction that is being lost turns too fast to choose others by.
        a, share = at(task.A, k * n), faded_share(task.squares[k], threshold) * (1.0 - _TIE_BREAK)
        for i in range(count):
            motion = at(motions, i * n)
            add_to(motion, a, -share * inner(a, motion, n) / task.squares[k], n)
    orthogonalise_rows(motions, n, rows, 6, EXACT)
    for i in range(count):
        sizes[i] = 1e-30 + inner(at(motions, i * n), at(motions, i * n), n)
    for i in range(kept):
        best = largest_at(sizes, count)
        assign(at(task.B, 6 * (chosen + i)), at(rows, 6 * best), 1.0, 6)
        sizes[best] = 0.0
    clear(at(task.B, 6 * (chosen + kept)), 6 * (count - kept))


@kernel
def factor_task(memory: Reals, chain: Chain, axes: Rotation, task: Task) -> float:
    """Fill `task`. Returns the least singular value, or the threshold if that is less."""
    clear(task.B, 36)
    chosen = 0
    for tier in range(3):
        count, kept = 0, int(memory[TIER_RANKS + tier])
        for axis in range(6):
            if kept and memory[TIERS + axis] == tier:
                set_axis(at(task.B, 6 * (chosen + count)), axes, axis)
                count += 1
        if kept < count:
            _keep_best(chain, task, memory[THRESHOLD], chosen, count, kept)
        chosen += kept
    least = memory[THRESHOLD] ** 2
    if not memory[WAS_SINGULAR] and _gram_schmidt(chain, task, task.rank) * least < 1.0:
        return memory[THRESHOLD]
    warm = memory[WAS_SINGULAR] != 0.0 and task.rank == 6
    assign(task.X, at(memory, LEFT_VECTORS) if warm else task.B, 1.0, 36)
    least = _singular_vectors(chain, task, task.rank)
    assign(at(memory, LEFT_VECTORS), task.X, 1.0, 36)
    memory[WAS_SINGULAR] = least < memory[THRESHOLD] ** 2 and task.rank == 6
    return min(sqrt(least), memory[THRESHOLD])


@inline
def is_weak(task: Task, i: int, threshold: float) -> bool:
    """After Gram-Schmidt no row is weak, since |A_i| is at least the least singular value."""
    return task.squares[i] < threshold * threshold


@inline
def faded_share(square: float, threshold: float) -> float:
    """How much of a direction the inverse keeps: all above the threshold, none below 0.4 of it."""
    return ramp(square, 0.16 * threshold * threshold, threshold * threshold) ** 2


@inline
def faded_gain(task: Task, i: int, threshold: float) -> float:
    """1 / s_i^2, as far as the inverse keeps direction i."""
    return faded_share(task.squares[i], threshold) / task.squares[i]


@kernel
def solve(task: Task, e: Reals, threshold: float, x: Reals) -> None:
    """x = J^+ e, with weak directions faded out."""
    clear(x, task.dof)
    for i in range(task.rank):
        gain = faded_gain(task, i, threshold)
        add_to(x, at(task.A, i * task.dof), gain * inner(at(task.X, 6 * i), e, 6), task.dof)


@kernel
def remove_tool_motion(task: Task, x: Reals, threshold: float) -> None:
    """Project x on the joint motions that move the tool by less than `threshold`."""
    for i in range(task.rank):
        if not is_weak(task, i, threshold):
            a = at(task.A, i * task.dof)
            add_to(x, a, -inner(a, x, task.dof) / task.squares[i], task.dof)


@kernel
def keep_controlled(task: Task, e: Reals) -> None:
    """Project e on the controlled directions."""
    if task.rank < 6:
        kept = stack(0.0, 6)
        clear(kept, 6)
        for i in range(task.rank):
            add_to(kept, at(task.B, 6 * i), inner(at(task.B, 6 * i), e, 6), 6)
        assign(e, kept, 1.0, 6)


@kernel
def weakest_joint(task: Task) -> int:
    weakest = 0
    for i in range(task.rank):
        if task.squares[i] < task.squares[weakest]:
            weakest = i
    return largest_at(at(task.A, weakest * task.dof), task.dof)


@kernel
def unreachable_axis(
    memory: Reals, chain: Chain, task: Task, axes: Rotation, asked: Reals, floor: float
) -> int:
    """The axis, not a free one, in which the tool departs most from what is `asked`, or -1."""
    x, gap, row, parts = stack(0.0, task.dof), stack(0.0, 6), stack(0.0, 6), stack(0.0, 6)
    solve(task, asked, 1e-6, x)
    tool_motion(chain, x, gap, row)
    add_to(gap, asked, -1.0, 6)
    drop_tier(memory, axes, FREE, gap)
    for axis in range(6):
        set_axis(row, axes, axis)
        parts[axis] = inner(row, gap, 6)
    axis = largest_at(parts, 6)
    return axis if abs(parts[axis]) > floor + 0.02 * sqrt(inner(asked, asked, 6)) else -1
