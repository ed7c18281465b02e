"""Decides which pairs of convex pieces are near enough for coal to look at.

Along any unit vector n, the gap between the extents of two sets is a lower bound on their signed
distance. It is tried on enclosing spheres, then boxes, then the pieces' vertices, and a few steps
of Gilbert's iteration turn n towards the best direction.

A scene is one float array of records, each named by its offset. A body's record encloses those of
its pieces, which follow it. Everything is in the frame of the arm's body that carries it.
"""

import math
from typing import Any

import numpy as np

from ..jit.compiler import COMPILED, entry, inline, kernel
from ..jit.primitives import Pointer, at, pointer, stack
from ..jit.states import usable
from ..layout import BODIES, DOF
from ..linalg.vectors import (
    IDENTITY,
    Transform,
    Vector,
    add,
    add_scaled,
    compose,
    dot,
    load_transform,
    load_vector,
    rotate,
    scale,
    store_vector,
    subtract,
    unrotate,
)
from ..rigid.jacobians import point_jacobian
from ..rigid.poses import body_poses

# A record.
CARRIER = 0  # the arm's body; -1 for the base
PIECES = 1  # of a body: how many records follow
BOX = 2  # three half edges, then the centre; of a half space, the last two are normal and point
REACH = 14  # the radius of an enclosing sphere about the box's centre; inf for a half space
VERTICES = 15  # offset of the vertices: all x, all y, all z
VERTEX_COUNT = 16
RADIUS = 17  # the piece is within this of its vertices' hull
SLACK = 18  # and that bound is within this of the piece
CORE = 19  # a point inside the piece
CORE_RADIUS = 22  # a ball of this radius about it is solid
FRAME = 23  # T_carrier_piece
RECORD_SIZE = 35

# A row of `pairs`: the two bodies' records and the largest margin. A half space comes second.
PAIR_SIZE = 3
# A row of `found`: the lower bound, the row of `pairs`, and the two pieces' record numbers.
FOUND_SIZE = 4

OVERLAP = -1  # in place of a count: two solid cores overlap
BAD_STATE = -2

_STEPS = 10
_ROUNDING = 1e-9


@inline
def _place(T: Transform, point: Vector) -> Vector:
    return add(T[3], rotate(T, point))


@inline
def _length(v: Vector) -> float:
    return math.sqrt(dot(v, v))


@inline
def _farthest_corner(record: Pointer, n: Vector) -> Vector:
    point = load_vector(record, BOX + 9)
    for k in range(3):
        edge = load_vector(record, BOX + 3 * k)
        point = add_scaled(point, edge, math.copysign(1.0, dot(edge, n)))
    return point


@kernel
def _farthest_vertex(scene: Pointer, record: Pointer, n: Vector) -> Vector:
    vertices, count = at(scene, int(record[VERTICES])), int(record[VERTEX_COUNT])
    best, extent = 0, -math.inf
    for i in range(count):
        along = dot(load_vector(vertices, i, count), n)
        if along > extent:
            best, extent = i, along
    return load_vector(vertices, best, count)


def _farthest_vertex_by_numpy(scene: Pointer, record: Pointer, n: Vector) -> Vector:
    vertices = scene[int(record[VERTICES]) :][: 3 * int(record[VERTEX_COUNT])].reshape(3, -1)
    return tuple(vertices[:, np.dot(n, vertices).argmax()])


_farthest = _farthest_vertex if COMPILED else _farthest_vertex_by_numpy


@kernel
def _bounds(
    scene: Pointer, a: Pointer, b: Pointer, T_a_b: Transform, limit: float, fine: bool, tight: bool
) -> tuple[float, float]:
    """Lower and upper bounds on the distance between two boxes or, if `fine`, two pieces.

    It stops once the lower reaches `limit` or, unless `tight`, the upper falls below it.
    """
    radii = a[RADIUS] + b[RADIUS] if fine else 0.0
    slack = a[SLACK] + b[SLACK]
    if b[REACH] == math.inf:
        n = rotate(T_a_b, load_vector(b, BOX + 6))
        down = scale(n, -1.0)
        lowest = _farthest(scene, a, down) if fine else _farthest_corner(a, down)
        height = dot(n, subtract(lowest, _place(T_a_b, load_vector(b, BOX + 9)))) - radii
        return height, height + slack
    start = CORE if fine else BOX + 9
    v = subtract(_place(T_a_b, load_vector(b, start)), load_vector(a, start))
    lower, length = -math.inf, _length(v)
    for _ in range(_STEPS):
        if length < _ROUNDING or (length - radii < limit and not tight):
            break
        back = unrotate(T_a_b, scale(v, -1.0))
        on_a = _farthest(scene, a, v) if fine else _farthest_corner(a, v)
        on_b = _farthest(scene, b, back) if fine else _farthest_corner(b, back)
        w = subtract(_place(T_a_b, on_b), on_a)
        lower = max(lower, dot(v, w) / length - radii)
        step = subtract(w, v)
        if lower >= limit or dot(v, step) > -_ROUNDING * length:
            break
        v = add_scaled(v, step, min(1.0, -dot(v, step) / dot(step, step)))
        length = _length(v)
    return lower, length - radii + slack


@inline
def _may_be_near(scene: Pointer, a: Pointer, b: Pointer, T_a_b: Transform, limit: float) -> bool:
    between = subtract(_place(T_a_b, load_vector(b, BOX + 9)), load_vector(a, BOX + 9))
    reach = a[REACH] + b[REACH] + max(limit, 0.0)
    if dot(between, between) > reach * reach:
        return False
    return _bounds(scene, a, b, T_a_b, limit, _no(), _no())[0] < limit


@inline
def _no() -> bool:
    """False, but not as a literal, for which Numba would compile the callee again."""
    return bool(0)


@inline
def _pose(poses: Pointer, record: Pointer) -> Transform:
    return IDENTITY if record[CARRIER] < 0 else poses[int(record[CARRIER])]


@kernel
def _nearest_cores(a: Pointer, b: Pointer, T_a_b: Transform) -> tuple[float, int, int]:
    """The least gap between the solid cores of two bodies, and the pieces that have it."""
    least, best_i, best_j = math.inf, 1, 1
    if b[REACH] < math.inf:
        for j in range(1, int(b[PIECES]) + 1):
            second = at(b, j * RECORD_SIZE)
            core = _place(T_a_b, load_vector(second, CORE))
            for i in range(1, int(a[PIECES]) + 1):
                first = at(a, i * RECORD_SIZE)
                gap = _length(subtract(core, load_vector(first, CORE)))
                gap -= first[CORE_RADIUS] + second[CORE_RADIUS]
                if gap < least:
                    least, best_i, best_j = gap, i, j
    return least, best_i, best_j


@kernel
def _search_state(
    scene: Pointer, pairs: Any, poses: Pointer, within: float, nearest: bool, found: Any
) -> int:
    count = 0
    for pair in range(len(pairs)):
        start_a, start_b = int(pairs[pair, 0]), int(pairs[pair, 1])
        a, b = at(scene, start_a), at(scene, start_b)
        A, B = _pose(poses, a), _pose(poses, b)
        between = subtract(B[3], A[3])
        T = unrotate(A, B[0]), unrotate(A, B[1]), unrotate(A, B[2]), unrotate(A, between)
        limit = (within if nearest else min(within, pairs[pair, 2])) + _ROUNDING
        if not _may_be_near(scene, a, b, T, limit):
            continue
        gap, best_i, best_j = _nearest_cores(a, b, T)
        if gap < 0.0 and not nearest:
            return OVERLAP
        count_a, count_b = int(a[PIECES]), int(b[PIECES])
        for step_i in range(count_a):  # The likeliest pieces come first, and narrow the limit.
            i = 1 + (best_i - 1 + step_i) % count_a
            first = at(a, i * RECORD_SIZE)
            if count_a > 1 and count_b > 1 and not _may_be_near(scene, first, b, T, limit):
                continue
            for step_j in range(count_b):
                j = 1 + (best_j - 1 + step_j) % count_b
                second = at(b, j * RECORD_SIZE)
                if count_a * count_b > 1 and not _may_be_near(scene, first, second, T, limit):
                    continue
                lower, upper = _bounds(scene, first, second, T, limit, not _no(), nearest)
                if lower >= limit:
                    continue
                if nearest:
                    limit = min(limit, upper + _ROUNDING)
                if count < len(found):
                    found[count, 0] = lower
                    found[count, 1] = pair
                    found[count, 2] = start_a // RECORD_SIZE + i
                    found[count, 3] = start_b // RECORD_SIZE + j
                count += 1
    return count


@entry("f8[::1], f8[::1], f8[:, ::1], f8[::1], i8, i8, f8, b1, f8[:, ::1], f8[:, ::1]")
def search(
    model: Any,
    scene: Any,
    pairs: Any,
    states: Any,
    start: int,
    stop: int,
    within: float,
    nearest: bool,
    found: Any,
    frames: Any,
) -> tuple[int, int]:
    """The first of the flat `states[start:stop]` with pieces nearer than `within`, and how many.

    They are listed in `found`, as far as it has room, and `frames` gets T_base_piece of each piece
    of their bodies. With `nearest`, only pieces that may be the nearest of their pair are listed.
    Without it, each pair's largest margin caps `within`, and the count may be `OVERLAP`.
    """
    dof, bodies = int(model[DOF]), int(model[BODIES])
    poses = stack(IDENTITY, bodies)
    records = pointer(scene)
    for row in range(start, stop):
        q = at(pointer(states), row * dof)
        if not usable(q, dof):
            return row, BAD_STATE
        body_poses(pointer(model), q, bodies, poses)
        count = _search_state(records, pairs, poses, within, nearest, found)
        for k in range(min(count, len(found))):
            if k == 0 or found[k, 1] != found[k - 1, 1]:
                for side in range(2):
                    _store_frames(records, int(pairs[int(found[k, 1]), side]), poses, frames)
        if count:
            return row, count
    return stop, 0


@kernel
def _store_frames(scene: Pointer, body: int, poses: Pointer, frames: Any) -> None:
    first = body // RECORD_SIZE + 1
    for piece in range(first, first + int(scene[body + PIECES])):
        record = at(scene, piece * RECORD_SIZE)
        T = compose(_pose(poses, record), load_transform(record, FRAME))
        for k in range(4):
            store_vector(pointer(frames), 12 * piece + 3 * k, T[k])


@entry("f8[::1], f8[::1], f8[:, ::1], f8[:, ::1]")
def gradients(model: Any, q: Any, contacts: Any, out: Any) -> None:
    """d distance / d q = n . (J_b(p) - J_a(p)) for each row (carrier a, carrier b, n, p).

    n points from a to b, and p is anywhere on the line through the two nearest points.
    """
    dof, bodies = int(model[DOF]), int(model[BODIES])
    poses, J = stack(IDENTITY, bodies), stack(0.0, 6 * dof)
    body_poses(pointer(model), pointer(q), bodies, poses)
    for row in range(len(contacts)):
        contact = at(pointer(contacts), 8 * row)
        n, point = load_vector(contact, 2), load_vector(contact, 5)
        for side in range(2):
            point_jacobian(pointer(model), poses, int(contact[side]), point, J)
            for k in range(dof):
                rate = dot(n, load_vector(J, k, dof))
                out[row, k] = out[row, k] + rate if side else -rate
