"""Whether two convex pieces stay apart during a short motion. One state at a time, in doubles.

In the frame of piece B, each point p of piece A goes to p + s (v + w x p) for s from -1 to 1, give
or take `pad`. Along a fixed unit vector n, the gap between the two is then at least

    min over A of (n + s n x w) . p  +  s n . v  -  max over B of n . p  -  pad,

which is concave in s, so that it is least at an end. The direction n comes from Gilbert, Johnson
and Keerthi, "A fast procedure for computing the distance between complex objects in
three-dimensional space" (1988). The bound holds for any n, however well that has converged.
"""

import math

import numpy as np

from ..jit.compiler import inline, kernel
from ..jit.primitives import Transform, Vector, as_lanes, if_less, splat, stack
from ..jit.records import Record
from ..jit.singles import SINGLES, first_lane, in_lane, lanes_less, largest
from ..linalg.arrays import clip
from ..linalg.vectors import (
    ZERO,
    add,
    add_scaled,
    cross,
    dot,
    inverse,
    load_vector,
    norm,
    rotate,
    scale,
    subtract,
    transform_point,
    unrotate,
)
from .trees import BLOCKED, CLEAR, UNSURE, Box, Mesh, Tree

WHOLE, SOLID_PART = 0, -1  # of a convex piece

_STEPS = 32
_CONVERGED = 0.8  # the lower bound's share of the upper, both counted from the limit
_TOUCHING = 1e-9  # m
_HEAP_DEPTH = 128  # twice the levels of any mesh's heap, and more


class Side(Record):
    tree: Tree
    box: Box
    node: int  # in its mesh's heap, or `WHOLE` or `SOLID_PART`


class Encounter(Record):
    """All in the frame of B's carrier."""

    a: Side
    b: Side
    pose: Transform  # of A's carrier
    v: Vector
    w: Vector
    clear: float  # they are clear if the bound, without the pad, is above this
    blocked: float  # and blocked if, at s = 0, they are nearer than this or touch


@inline
def _double(v: Vector) -> Vector:
    return np.float64(v[0]), np.float64(v[1]), np.float64(v[2])


@inline
def _axes(box: Box) -> tuple[Vector, Vector, Vector]:
    return _double(box.x), _double(box.y), _double(box.z)


@inline
def _centre(box: Box) -> Vector:
    return rotate(_axes(box), scale(add(_double(box.low), _double(box.high)), 0.5))


@inline
def _corner(low: Vector, high: Vector, n: Vector) -> Vector:
    x, y = if_less(n[0], 0.0, low[0], high[0]), if_less(n[1], 0.0, low[1], high[1])
    return x, y, if_less(n[2], 0.0, low[2], high[2])


@inline
def _farthest_vertex(mesh: Mesh, n: Vector) -> Vector:
    rows = as_lanes(mesh.vertices)
    along, best, blocks = splat(n, rows[0]), splat(-math.inf, rows[0]), rows[3]
    for i in range(0, 4 * mesh.blocks, 4):
        extent = dot(load_vector(rows, i), along)
        blocks = if_less(best, extent, rows[i + 3], blocks)
        best = if_less(best, extent, extent, best)
    lane = first_lane(~lanes_less(best, largest(best)))
    start = 4 * SINGLES * int(in_lane(blocks, lane)) + lane
    return _double(load_vector(mesh.vertices, start, SINGLES))


@kernel
def _support(side: Side, n: Vector) -> Vector:
    """The point that is farthest along n, before the shape is grown by its `_radius`."""
    box, node = side.box, side.node
    if box.mesh < 0:
        axes = _axes(box)
        n = unrotate(axes, n)
        point = _corner(box.low, box.high, n)
        if box.disc > 0.0:
            rim = box.disc / math.sqrt(n[0] * n[0] + n[1] * n[1] + 1e-300)
            point = add_scaled(point, (n[0], n[1], 0.0), rim)
        return rotate(axes, point)
    mesh = side.tree.meshes[box.mesh]
    n = unrotate(mesh.frame, n)
    if node <= WHOLE:
        point = _farthest_vertex(mesh, n)
        if node == SOLID_PART:
            point = add_scaled(mesh.core, subtract(point, mesh.core), mesh.solid_part)
    elif node < mesh.leaves:
        low, high = load_vector(mesh.bounds, 6 * node), load_vector(mesh.bounds, 6 * node + 3)
        point = _corner(low, high, n)
    else:
        point = load_vector(mesh.triangles, 9 * (node - mesh.leaves))
        for k in (3, 6):
            other = load_vector(mesh.triangles, 9 * (node - mesh.leaves) + k)
            point = other if dot(other, n) > dot(point, n) else point
    return transform_point(mesh.frame, point)


@inline
def _radius(side: Side) -> float:
    return side.box.radius * 1.0 if side.box.mesh < 0 else side.tree.meshes[side.box.mesh].radius


@kernel
def _lowest_of_a(meeting: Encounter, n: Vector) -> Vector:
    along = unrotate(meeting.pose, scale(n, -1.0))
    return transform_point(meeting.pose, _support(meeting.a, along))


@kernel
def nearest_in_box(box: Box, point: Vector) -> Vector:
    """As `_support`, this leaves out the radius."""
    axes, low, high = _axes(box), box.low, box.high
    p = unrotate(axes, point)
    inside = clip(p[0], low[0], high[0]), clip(p[1], low[1], high[1]), clip(p[2], low[2], high[2])
    if box.disc > 0.0:
        out = p[0] - inside[0], p[1] - inside[1], 0.0
        inside = add_scaled(inside, out, box.disc / max(norm(out), box.disc))
    return rotate(axes, inside)


@inline
def _on_edge(new: Vector, a: Vector) -> tuple[Vector, Vector, Vector, int]:
    edge = subtract(a, new)
    part = clip(-dot(new, edge) / (dot(edge, edge) + 1e-300), 0.0, 1.0)
    return add_scaled(new, edge, part), a, a, 2 if part > 0.0 else 1


@kernel
def _on_triangle(new: Vector, a: Vector, b: Vector) -> tuple[Vector, Vector, Vector, int]:
    """The point nearest the origin, the other corners that it needs, and the count with `new`."""
    normal = cross(subtract(a, new), subtract(b, new))
    of_a, of_b = dot(normal, cross(b, new)), dot(normal, cross(new, a))
    area = dot(normal, normal)
    if of_a > 0.0 and of_b > 0.0 and of_a + of_b < area:
        return scale(normal, dot(normal, new) / area), a, b, 3
    first, second = _on_edge(new, a), _on_edge(new, b)
    return first if dot(first[0], first[0]) < dot(second[0], second[0]) else second


@inline
def _on_simplex(
    new: Vector, a: Vector, b: Vector, c: Vector, count: int
) -> tuple[Vector, Vector, Vector, int]:
    """As `_on_triangle`, for `new` and the first `count` of the other corners."""
    if count < 2:
        return _on_edge(new, a if count else new)
    best = _on_triangle(new, a, b)
    if count == 3:
        whole, ab = -dot(a, cross(b, c)), dot(new, cross(a, b))
        bc, ca = dot(new, cross(b, c)), dot(new, cross(c, a))
        if whole * ab > 0.0 and whole * bc > 0.0 and whole * ca > 0.0:
            return ZERO, a, b, 3
        for other in (_on_triangle(new, b, c), _on_triangle(new, c, a)):
            best = other if dot(other[0], other[0]) < dot(best[0], best[0]) else best
    return best


@kernel
def convex_verdict(meeting: Encounter) -> int:
    """`CLEAR`, `BLOCKED` or `UNSURE`."""
    first, second = meeting.a.box, meeting.b.box
    centre = transform_point(meeting.pose, _centre(first))
    size = 0.5 * norm(subtract(_double(first.high), _double(first.low))) + first.disc + first.radius
    radii = _radius(meeting.a) + _radius(meeting.b)
    clear, blocked = meeting.clear + radii, max(meeting.blocked + radii, _TOUCHING)
    in_a = transform_point(meeting.pose, _extent(meeting.a, max(meeting.a.node, WHOLE))[0])
    if meeting.b.node > WHOLE:
        v = subtract(in_a, _extent(meeting.b, meeting.b.node)[0])
    else:
        v = subtract(in_a, nearest_in_box(second, in_a))
    length = norm(v)
    n = scale(v, 1.0 / length) if length > _TOUCHING else (0.0, 0.0, 1.0)
    a, b, c, count, upper = ZERO, ZERO, ZERO, 0, math.inf
    for _ in range(_STEPS):
        on_a, on_b = _lowest_of_a(meeting, n), _support(meeting.b, n)
        new, m, rate = subtract(on_a, on_b), cross(n, meeting.w), dot(n, meeting.v)
        lower = dot(n, new)
        if lower - abs(rate + dot(m, centre)) - norm(m) * size > clear:
            return CLEAR
        v, second_corner, third_corner, count = _on_simplex(new, a, b, c, count)
        a, b, c, length = new, second_corner, third_corner, norm(v)
        upper = min(upper, length)
        if second.mesh < 0:  # This ends the search at once where a corner faces a wall.
            upper = min(upper, norm(subtract(on_a, nearest_in_box(second, on_a))))
        if upper < blocked:
            return BLOCKED
        if lower > clear and lower - clear > _CONVERGED * (upper - clear):
            for s in (-1.0, 1.0):
                turned = add_scaled(n, m, s)
                if dot(turned, _lowest_of_a(meeting, turned)) + s * rate - dot(n, on_b) <= clear:
                    return UNSURE
            return CLEAR
        if lower > blocked and upper < clear:
            break
        n = scale(v, 1.0 / length)
    return UNSURE


@inline
def is_concave(side: Side) -> bool:
    return side.box.mesh >= 0 and side.tree.meshes[side.box.mesh].leaves > 0


@inline
def overlap_deeply(meeting: Encounter) -> bool:
    """Whether even the parts of the two that are surely solid are `BLOCKED`."""
    for side in (meeting.a, meeting.b):
        side.node = SOLID_PART if is_concave(side) else WHOLE
        if side.node == SOLID_PART and side.tree.meshes[side.box.mesh].solid_part == 0.0:
            return False
    return convex_verdict(meeting) == BLOCKED


@kernel
def _extent(side: Side, node: int) -> tuple[Vector, float]:
    """A node's centre in its carrier's frame, and its diagonal or, if it has no children, -1."""
    if node == WHOLE:
        return _centre(side.box), -1.0
    mesh = side.tree.meshes[side.box.mesh]
    low, high = load_vector(mesh.bounds, 6 * node), load_vector(mesh.bounds, 6 * node + 3)
    centre = transform_point(mesh.frame, scale(add(low, high), 0.5))
    return centre, norm(subtract(high, low)) if node < mesh.leaves else -1.0


@inline
def _nearer_child(side: Side, point: Vector) -> int:
    first, second = _extent(side, 2 * side.node)[0], _extent(side, 2 * side.node + 1)[0]
    return 2 * side.node + (norm(subtract(second, point)) < norm(subtract(first, point)))


@kernel
def surface_verdict(meeting: Encounter) -> int:
    """As `convex_verdict`, by the triangles of each side that `is_concave`."""
    a, b = meeting.a, meeting.b
    of_a, of_b, count = stack(0, _HEAP_DEPTH), stack(0, _HEAP_DEPTH), 1
    of_a[0], of_b[0] = int(is_concave(a)), int(is_concave(b))
    while count:
        count -= 1
        a.node, b.node = of_a[count], of_b[count]
        verdict = convex_verdict(meeting)
        if verdict == CLEAR:
            continue
        (in_a, size_a), (in_b, size_b) = _extent(a, a.node), _extent(b, b.node)
        if max(size_a, size_b) < 0.0:
            return verdict
        of_a[count + 1], of_b[count + 1] = a.node, b.node  # The nearer child is tried first.
        if size_a > size_b:
            if b.node == WHOLE:
                in_b = nearest_in_box(b.box, transform_point(meeting.pose, in_a))
            of_a[count + 1] = _nearer_child(a, transform_point(inverse(meeting.pose), in_b))
            of_a[count] = of_a[count + 1] ^ 1
        else:
            of_b[count + 1] = _nearer_child(b, transform_point(meeting.pose, in_a))
            of_b[count] = of_b[count + 1] ^ 1
        count += 2
    return CLEAR
