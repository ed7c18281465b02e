"""Whether two convex pieces stay apart during a short motion. One state at a time, in doubles.

In the frame of piece B, each point p of piece A goes to p + s (v + w x p) for s from -1 to 1, give
or take `pad`. Along a fixed unit vector n, the gap between the two is then at least

    min over A of (n + s n x w) . p  +  s n . v  -  max over B of n . p  -  pad,

which is concave in s, so that it is least at an end. The direction n comes from Gilbert, Johnson
and Keerthi, "A fast procedure for computing the distance between complex objects in
three-dimensional space" (1988). The bound holds for any n, however well that has converged.
"""

import math

from ..jit.compiler import inline, kernel
from ..jit.primitives import Transform, Vector, stack
from ..jit.records import Record
from ..linalg.vectors import (
    ZERO,
    add_scaled,
    cross,
    dot,
    inverse,
    norm,
    scale,
    subtract,
    transform_point,
    unrotate,
)
from .simplex import on_simplex
from .supports import (
    SOLID_PART,
    WHOLE,
    Side,
    box_of,
    centre_of,
    double,
    extent_of,
    is_concave,
    nearest_in_box,
    radius_of,
    support,
)
from .trees import BLOCKED, CLEAR, UNSURE

_STEPS = 32
_CONVERGED = 0.8  # the lower bound's share of the upper, both counted from the limit
_TOUCHING = 1e-9  # m
_HEAP_DEPTH = 128  # twice the levels of any mesh's heap, and more


class Encounter(Record):
    """All in the frame of B's carrier."""

    a: Side
    b: Side
    pose: Transform  # of A's carrier
    v: Vector
    w: Vector
    clear: float  # they are clear if the bound, without the pad, is above this
    blocked: float  # and blocked if, at s = 0, they are nearer than this or touch


@kernel
def _lowest_of_a(meeting: Encounter, n: Vector) -> Vector:
    along = unrotate(meeting.pose, scale(n, -1.0))
    return transform_point(meeting.pose, support(meeting.a, along))


@kernel
def convex_verdict(meeting: Encounter) -> int:
    """`CLEAR`, `BLOCKED` or `UNSURE`."""
    first, second = box_of(meeting.a), box_of(meeting.b)
    centre = transform_point(meeting.pose, centre_of(first))
    size = 0.5 * norm(subtract(double(first.high), double(first.low))) + first.disc + first.radius
    radii = radius_of(meeting.a) + radius_of(meeting.b)
    clear, blocked = meeting.clear + radii, max(meeting.blocked + radii, _TOUCHING)
    in_a = transform_point(meeting.pose, extent_of(meeting.a, max(meeting.a.node, WHOLE))[0])
    if meeting.b.node > WHOLE:
        v = subtract(in_a, extent_of(meeting.b, meeting.b.node)[0])
    else:
        v = subtract(in_a, nearest_in_box(second, in_a))
    length = norm(v)
    n = scale(v, 1.0 / length) if length > _TOUCHING else (0.0, 0.0, 1.0)
    a, b, c, count, upper = ZERO, ZERO, ZERO, 0, math.inf
    for _ in range(_STEPS):
        on_a, on_b = _lowest_of_a(meeting, n), support(meeting.b, n)
        new, m, rate = subtract(on_a, on_b), cross(n, meeting.w), dot(n, meeting.v)
        lower = dot(n, new)
        if lower - abs(rate + dot(m, centre)) - norm(m) * size > clear:
            return CLEAR
        v, second_corner, third_corner, count = on_simplex(new, a, b, c, count)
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
def overlap_deeply(meeting: Encounter) -> bool:
    """Whether even the parts of the two that are surely solid are `BLOCKED`."""
    for side in (meeting.a, meeting.b):
        side.node = SOLID_PART if is_concave(side) else WHOLE
        if side.node == SOLID_PART and side.tree.meshes[box_of(side).mesh].solid_part == 0.0:
            return False
    return convex_verdict(meeting) == BLOCKED


@inline
def _nearer_child(side: Side, point: Vector) -> int:
    first, second = extent_of(side, 2 * side.node)[0], extent_of(side, 2 * side.node + 1)[0]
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
        (in_a, size_a), (in_b, size_b) = extent_of(a, a.node), extent_of(b, b.node)
        if max(size_a, size_b) < 0.0:
            return verdict
        of_a[count + 1], of_b[count + 1] = a.node, b.node  # The nearer child is tried first.
        if size_a > size_b:
            if b.node == WHOLE:
                in_b = nearest_in_box(box_of(b), transform_point(meeting.pose, in_a))
            of_a[count + 1] = _nearer_child(a, transform_point(inverse(meeting.pose), in_b))
            of_a[count] = of_a[count + 1] ^ 1
        else:
            of_b[count + 1] = _nearer_child(b, transform_point(meeting.pose, in_a))
            of_b[count] = of_b[count + 1] ^ 1
        count += 2
    return CLEAR
