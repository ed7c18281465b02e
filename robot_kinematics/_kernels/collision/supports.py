"""The farthest point of a convex piece along a direction: all that `separation` needs of it.

Points and directions are in the frame of the piece's carrier, in doubles.
"""

import math

import numpy as np

from ..jit.compiler import inline, kernel
from ..jit.primitives import Vector, as_lanes, at, if_less, row_of, splat
from ..jit.records import Record
from ..jit.singles import SINGLES, first_lane, in_lane, lanes_less, largest
from ..linalg.arrays import clip
from ..linalg.vectors import (
    add,
    add_scaled,
    dot,
    load_vector,
    norm,
    rotate,
    scale,
    subtract,
    transform_point,
    unrotate,
)
from .trees import Box, Mesh, Tree

WHOLE, SOLID_PART = 0, -1  # of a convex piece

_FEW_TRIANGLES = 16  # a node with no more stands as their hull, which is tighter than its box


class Side(Record):
    tree: Tree
    row: int  # among its boxes
    node: int  # in its mesh's heap, or `WHOLE` or `SOLID_PART`


@inline
def box_of(side: Side) -> Box:
    return row_of(side.tree.boxes, side.row)


@inline
def is_concave(side: Side) -> bool:
    return box_of(side).mesh >= 0 and side.tree.meshes[box_of(side).mesh].leaves > 0


@inline
def double(v: Vector) -> Vector:
    return np.float64(v[0]), np.float64(v[1]), np.float64(v[2])


@inline
def _axes(box: Box) -> tuple[Vector, Vector, Vector]:
    return double(box.x), double(box.y), double(box.z)


@inline
def centre_of(box: Box) -> Vector:
    return rotate(_axes(box), scale(add(double(box.low), double(box.high)), 0.5))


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
    return double(load_vector(mesh.vertices, start, SINGLES))


@kernel
def support(side: Side, n: Vector) -> Vector:
    """The point that is farthest along n, before the shape is grown by its `radius_of`."""
    box, node = box_of(side), side.node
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
    elif node * _FEW_TRIANGLES < mesh.leaves:
        low, high = load_vector(mesh.bounds, 6 * node), load_vector(mesh.bounds, 6 * node + 3)
        point = _corner(low, high, n)
    else:
        count = 1
        while node < mesh.leaves:
            node, count = 2 * node, 2 * count
        corners, best, farthest = at(mesh.triangles, 9 * (node - mesh.leaves)), 0, -math.inf
        for k in range(0, 9 * count, 3):
            along = dot(load_vector(corners, k), n)
            best, farthest = k if along > farthest else best, max(along, farthest)
        point = load_vector(corners, best)
    return transform_point(mesh.frame, point)


@inline
def radius_of(side: Side) -> float:
    return (
        box_of(side).radius * 1.0
        if box_of(side).mesh < 0
        else side.tree.meshes[box_of(side).mesh].radius
    )


@kernel
def nearest_in_box(box: Box, point: Vector) -> Vector:
    """As `support`, this leaves out the radius."""
    axes, low, high = _axes(box), box.low, box.high
    p = unrotate(axes, point)
    inside = clip(p[0], low[0], high[0]), clip(p[1], low[1], high[1]), clip(p[2], low[2], high[2])
    if box.disc > 0.0:
        out = p[0] - inside[0], p[1] - inside[1], 0.0
        inside = add_scaled(inside, out, box.disc / max(norm(out), box.disc))
    return rotate(axes, inside)


@kernel
def extent_of(side: Side, node: int) -> tuple[Vector, float]:
    """A node's centre in its carrier's frame, and its diagonal or, if it has no children, -1."""
    if node == WHOLE:
        return centre_of(box_of(side)), -1.0
    mesh = side.tree.meshes[box_of(side).mesh]
    low, high = load_vector(mesh.bounds, 6 * node), load_vector(mesh.bounds, 6 * node + 3)
    centre = transform_point(mesh.frame, scale(add(low, high), 0.5))
    return centre, norm(subtract(high, low)) if node < mesh.leaves else -1.0
