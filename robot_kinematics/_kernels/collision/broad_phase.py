"""Decides which pairs of convex pieces are near enough for coal to look at.

Along any unit vector n, the gap between the extents of two sets is a lower bound on their signed
distance. It is tried on enclosing spheres, then boxes, then the pieces' vertices, and a few steps
of Gilbert's iteration turn n towards the best direction.
Gilbert, "An iterative procedure for computing the minimum of a quadratic form on a convex set"
(1966).
"""

import math

from ..jit.compiler import entry, inline, kernel
from ..jit.primitives import (
    Floats,
    Matrix,
    Pointer,
    Table,
    Transform,
    Vector,
    at,
    pointer,
    row_of,
    stack,
)
from ..linalg.checks import usable
from ..linalg.vectors import (
    IDENTITY,
    add_scaled,
    compose,
    dot,
    load_vector,
    norm,
    relative,
    rotate,
    scale,
    subtract,
    transform_point,
    unrotate,
)
from ..rigid.jacobians import point_jacobian
from ..rigid.model import Model
from ..rigid.poses import body_poses
from .scene import Hull, Search, Solid, Witness

OVERLAP = -1  # in place of a count: two solid cores overlap
BAD_STATE = -2

_STEPS = 10
_ROUNDING = 1e-9
_BOXES, _PIECES, _PIECES_TIGHTLY = range(3)  # what `_bounds` measures


@kernel
def _farthest_vertex(piece: Hull, n: Vector) -> Vector:
    vertices, count = piece.vertices, piece.vertex_count
    best, extent = 0, -math.inf
    for i in range(count):
        along = dot(load_vector(vertices, i, count), n)
        if along > extent:
            best, extent = i, along
    return load_vector(vertices, best, count)


@inline
def _support(hull: Hull, n: Vector, level: int) -> Vector:
    """The point that is farthest along n."""
    if level != _BOXES:
        return _farthest_vertex(hull, n)
    x, y, z, point = hull.box
    for edge in (x, y, z):
        point = add_scaled(point, edge, math.copysign(1.0, dot(edge, n)))
    return point


@kernel
def _bounds(a: Hull, b: Hull, T_a_b: Transform, limit: float, level: int) -> tuple[float, float]:
    """Lower and upper bounds on the distance between two boxes or two pieces.

    It stops once the lower reaches `limit` or, unless tightly, the upper falls below it.
    """
    radii, slack = 0.0 if level == _BOXES else a.radius + b.radius, a.slack + b.slack
    if b.reach == math.inf:
        n = rotate(T_a_b, b.box[2])
        lowest = _support(a, scale(n, -1.0), level)
        height = dot(n, subtract(lowest, transform_point(T_a_b, b.box[3]))) - radii
        return height, height + slack
    on_a, on_b = (a.box[3], b.box[3]) if level == _BOXES else (a.core, b.core)
    v = subtract(transform_point(T_a_b, on_b), on_a)
    lower, length = -math.inf, norm(v)
    for _ in range(_STEPS):
        if length < _ROUNDING or (length - radii < limit and level != _PIECES_TIGHTLY):
            break
        on_a, on_b = _support(a, v, level), _support(b, unrotate(T_a_b, scale(v, -1.0)), level)
        w = subtract(transform_point(T_a_b, on_b), on_a)
        lower = max(lower, dot(v, w) / length - radii)
        step = subtract(w, v)
        if lower >= limit or dot(v, step) > -_ROUNDING * length:
            break
        v = add_scaled(v, step, min(1.0, -dot(v, step) / dot(step, step)))
        length = norm(v)
    return lower, length - radii + slack


@inline
def _may_be_near(a: Hull, b: Hull, T_a_b: Transform, limit: float) -> bool:
    between = subtract(transform_point(T_a_b, b.box[3]), a.box[3])
    reach = a.reach + b.reach + max(limit, 0.0)
    return dot(between, between) <= reach * reach and _bounds(a, b, T_a_b, limit, _BOXES)[0] < limit


@inline
def _pose(poses: Pointer[Transform], solid: Solid) -> Transform:
    return IDENTITY if solid.carrier < 0 else poses[solid.carrier]


@kernel
def _nearest_cores(a: Solid, b: Solid, T_a_b: Transform) -> tuple[float, int, int]:
    """The least gap between the solid cores of two solids, and the pieces that have it."""
    smallest, best_i, best_j = math.inf, 0, 0
    for j in range(b.count if b.bounds.reach < math.inf else 0):
        second = b.pieces[j]
        core = transform_point(T_a_b, second.core)
        for i in range(a.count):
            first = a.pieces[i]
            gap = norm(subtract(core, first.core)) - (first.core_radius + second.core_radius)
            if gap < smallest:
                smallest, best_i, best_j = gap, i, j
    return smallest, best_i, best_j


@inline
def _search_pair(
    scene: Search, number: int, T: Transform, limit: float, nearest: bool, count: int
) -> int:
    """Add to the `count` candidates so far. Returns the new count, or `OVERLAP`."""
    pair = row_of(scene.pairs, number)
    a, b = scene.solids[pair.first], scene.solids[pair.second]
    gap, best_i, best_j = _nearest_cores(a, b, T)
    if gap < 0.0 and not nearest:
        return OVERLAP
    for step_i in range(a.count):  # The likeliest pieces come first, and narrow the limit.
        i = (best_i + step_i) % a.count
        if a.count > 1 and b.count > 1 and not _may_be_near(a.pieces[i], b.bounds, T, limit):
            continue
        for step_j in range(b.count):
            j = (best_j + step_j) % b.count
            first, second = a.pieces[i], b.pieces[j]
            if a.count * b.count > 1 and not _may_be_near(first, second, T, limit):
                continue
            lower, upper = _bounds(first, second, T, limit, _PIECES_TIGHTLY if nearest else _PIECES)
            if lower >= limit:
                continue
            if nearest:
                limit = min(limit, upper + _ROUNDING)
            if count < len(scene.found):
                found = row_of(scene.found, count)
                found.lower_bound, found.pair = lower, number
                found.first = scene.first_pieces[pair.first] + i
                found.second = scene.first_pieces[pair.second] + j
            count += 1
    return count


@kernel
def _store_frames(scene: Search, number: int, poses: Pointer[Transform]) -> None:
    solid, first = scene.solids[number], scene.first_pieces[number]
    for i in range(solid.count):
        scene.frames[first + i] = compose(_pose(poses, solid), solid.pieces[i].frame)


@kernel
def _search_state(scene: Search, poses: Pointer[Transform], within: float, nearest: bool) -> int:
    count = 0
    for number in range(len(scene.pairs)):
        pair = row_of(scene.pairs, number)
        a, b = scene.solids[pair.first], scene.solids[pair.second]
        T = relative(_pose(poses, a), _pose(poses, b))
        limit = (within if nearest else min(within, pair.max_margin)) + _ROUNDING
        if _may_be_near(a.bounds, b.bounds, T, limit):
            before, count = count, _search_pair(scene, number, T, limit, nearest, count)
            if count == OVERLAP:
                break
            if count > before:
                _store_frames(scene, pair.first, poses)
                _store_frames(scene, pair.second, poses)
    return count


@entry()
def search(
    scene: Search, states: Floats, start: int, stop: int, within: float, nearest: bool
) -> tuple[int, int]:
    """The first of the flat `states[start:stop]` with pieces nearer than `within`, and how many.

    They are listed in `found`, as far as it has room, and `frames` is set for each piece of their
    solids. With `nearest`, only pieces that may be the nearest of their pair are listed. Without
    it, each pair's largest margin caps `within`, and the count may be `OVERLAP`.
    """
    model = scene.model
    poses = stack(IDENTITY, model.body_count)
    for row in range(start, stop):
        q = at(pointer(states), row * model.dof)
        if not usable(q, model.dof):
            return row, BAD_STATE
        body_poses(model, q, model.body_count, poses)
        count = _search_state(scene, poses, within, nearest)
        if count:
            return row, count
    return stop, 0


@entry()
def gradients(model: Model, q: Floats, witnesses: Table[Witness], out: Matrix) -> None:
    """A row for each witness: d distance / d q = normal . (J_second - J_first) at its point."""
    poses, J = stack(IDENTITY, model.body_count), stack(0.0, 6 * model.dof)
    body_poses(model, pointer(q), model.body_count, poses)
    for row in range(len(witnesses)):
        witness = row_of(witnesses, row)
        for side in range(2):
            point_jacobian(
                model, poses, witness.second if side else witness.first, witness.point, J
            )
            for k in range(model.dof):
                rate = dot(witness.normal, load_vector(J, k, model.dof))
                out[row, k] = out[row, k] + rate if side else -rate
