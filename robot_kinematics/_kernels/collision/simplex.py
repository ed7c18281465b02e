"""The point of a segment, triangle or tetrahedron that is nearest the origin.

This is the inner step of `separation`'s iteration, in which that point needs the newest corner.
"""

from ..jit.compiler import inline, kernel
from ..jit.primitives import Vector
from ..linalg.arrays import clip
from ..linalg.vectors import (
    ZERO,
    add_scaled,
    cross,
    dot,
    scale,
    subtract,
)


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
def on_simplex(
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
