"""Fits the shapes that enclose one convex piece, in its own frame: balls, and a rounded box.

The balls come from cutting the piece in two, again and again. Each ball holds the corners of its
part, so the leaves enclose the whole piece however well they fit.
"""

import functools
import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._kernels.jit.singles import SINGLES, aligned_singles
from ..arrays import Array
from .solids import CORNERS, Piece, import_coal

_STAND_OFF = 0.012  # m: a ball that reaches this far beyond the ball inside the piece is cut
_MOST_CUTS = 4  # in a row
_ENDLESS = 1e5  # m: the extent of a half space
_GOLDEN = (1 + math.sqrt(5)) / 2
# An icosahedron whose faces touch the unit ball.
_AROUND_BALL = np.array(
    [np.roll((0, a, b * _GOLDEN), k) for a in (-1, 1) for b in (-1, 1) for k in range(3)]
) * (math.sqrt(3) / _GOLDEN**2)


class Cover(NamedTuple):
    """A ball, and the balls that together cover all that it must."""

    centre: Array
    radius: float
    inner_radius: float
    children: tuple["Cover", ...] = ()


class RoundedBox(NamedTuple):
    """As `_kernels.collision.trees.Box`. `axes` has them as columns."""

    axes: Array
    low: Any
    high: Any
    disc: float = 0.0
    radius: float = 0.0


def enclosing_ball(points: Array, radii: Any = 0.0) -> tuple[Array, float]:
    """Nearly the smallest round some balls: Badoiu and Clarkson, "Smaller core-sets for balls"."""
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    best = centre, math.inf
    for step in range(4, 24):
        offsets = points - centre
        reach = np.sqrt(np.einsum("ij,ij->i", offsets, offsets)) + radii
        farthest = reach.argmax()
        best = min(best, (centre, float(reach[farthest])), key=lambda ball: ball[1])
        centre = centre + offsets[farthest] / (2 * step)
    return best


def primitive_box(piece: Piece) -> RoundedBox | None:
    """The piece itself, or None if it is a hull."""
    coal, geometry, same = import_coal(), piece.geometry, np.eye(3)
    if isinstance(geometry, coal.Halfspace):
        return RoundedBox(same, (-_ENDLESS,) * 3, (_ENDLESS, _ENDLESS, 0.0))
    if isinstance(geometry, coal.Cylinder):
        half = geometry.halfLength
        return RoundedBox(same, (0.0, 0.0, -half), (0.0, 0.0, half), disc=geometry.radius)
    if isinstance(geometry, coal.Box | coal.Sphere | coal.Capsule):
        return RoundedBox(same, piece.vertices[0], piece.vertices[-1], radius=piece.radius)
    return None


class Fit:
    """All that is fitted to a piece wherever it stands."""

    def __init__(self, piece: Piece) -> None:
        self.box = primitive_box(piece) or _rounded_box(piece.vertices, piece.radius)
        self.vertices = _in_registers(piece.vertices)
        self.leaves, self.bounds, self.triangles = _heap(piece)
        self._piece = replace(piece, geometry=None)  # which keeps this fit alive, not the reverse

    @functools.cached_property
    def cover(self) -> Cover:
        piece = self._piece
        if len(piece.vertices) == 1:
            return Cover(piece.vertices[0], piece.radius, piece.radius)
        points = piece.vertices
        if piece.radius:
            points = (points[:, None] + piece.radius * _AROUND_BALL).reshape(-1, 3)
        hull = _hull(points)
        hollow = piece.slack + piece.excess + 0.26 * piece.radius + 1e-4
        return self._cut(hull, hull.equations + (0, 0, 0, hollow), _MOST_CUTS)

    def _cut(self, part: Any, planes: Array, cuts: int) -> Cover:
        """`planes` bound a region that is surely solid."""
        corners = part.points[part.vertices]
        centre, radius = enclosing_ball(corners)
        depth = -float((planes[:, :3] @ centre + planes[:, 3]).max())
        ball = Cover(centre, radius, depth if depth > 0 else -math.inf)
        if not cuts or radius - max(depth + self._piece.excess, 0.0) < _STAND_OFF:
            return ball
        along = max(self.box.axes.T, key=lambda axis: np.ptp(corners @ axis))
        heights = part.points @ along
        heights -= (heights.min() + heights.max()) / 2
        start, end = part.simplices.ravel(), np.roll(part.simplices, 1, axis=1).ravel()
        crosses = heights[start] * heights[end] < 0
        start, end = start[crosses], end[crosses]
        share = (heights[start] / (heights[start] - heights[end]))[:, None]
        section = part.points[start] + share * (part.points[end] - part.points[start])
        sides = (corners[sign * heights[part.vertices] >= 0] for sign in (-1, 1))
        halves = (_hull(np.vstack([side, section])) for side in sides)
        return ball._replace(children=tuple(self._cut(half, planes, cuts - 1) for half in halves))


def _hull(points: Array) -> Any:
    from .decomposition import hull_of  # scipy.spatial is slow to import

    return hull_of(points)


def _rounded_box(points: Array, grown: float) -> RoundedBox:
    """Of a few that enclose the points, the one with the least volume."""
    principal = np.linalg.eigh(np.cov(points.T, bias=True))[1]
    boxes = []
    for axes in (np.eye(3), principal):
        local = points @ axes
        low, high = local.min(axis=0), local.max(axis=0)
        for rounding in np.linspace(0, (high - low).min() / 2, 5):
            inner = low + rounding, high - rounding
            r = np.linalg.norm(local - np.clip(local, *inner), axis=1).max()
            x, y, z = inner[1] - inner[0]
            volume = x * y * z + 2 * r * (x * y + y * z + z * x)
            volume += math.pi * r**2 * (x + y + z + 4 * r / 3)
            boxes.append((volume, RoundedBox(axes, *inner, radius=r + grown)))
    return min(boxes, key=lambda box: box[0])[1]


def _in_registers(points: Array) -> Array:
    """As `Mesh.vertices`, with some points repeated to fill the last block."""
    blocks = -(-len(points) // SINGLES)
    rows = aligned_singles(4 * SINGLES * blocks).reshape(blocks, 4, SINGLES)
    rows[:, :3] = np.resize(points, (blocks, SINGLES, 3)).transpose(0, 2, 1)
    rows[:, 3] = np.arange(blocks)[:, None]
    return rows


def _heap(piece: Piece) -> tuple[int, Array, Array]:
    """`Mesh.leaves`, `.bounds` and `.triangles`, of those that may reach into the piece."""
    if not piece.mesh:
        return 0, CORNERS, CORNERS
    triangles = np.asarray(piece.mesh.vertices()).reshape(-1, 3, 3)
    a, b, c = triangles.transpose(1, 0, 2)
    low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    inside = (low <= piece.vertices.max(axis=0)) & (high >= piece.vertices.min(axis=0))
    chosen = np.flatnonzero(inside.all(axis=1))
    middles = (low + high)[chosen]
    cells = (1023 * (middles - middles.min(axis=0)) / (np.ptp(middles) + 1e-12)).astype(int)
    z_order = sum((cells >> bit & 1) @ (1, 2, 4) << 3 * bit for bit in range(10))
    leaves = 1 << max(len(chosen) - 1, 1).bit_length()
    chosen = chosen[np.argsort(z_order)][np.arange(leaves) * len(chosen) // leaves]
    low, high = low[chosen], high[chosen]
    levels = [np.hstack([low, high])]
    while len(low) > 1:
        low, high = np.minimum(low[::2], low[1::2]), np.maximum(high[::2], high[1::2])
        levels.append(np.hstack([low, high]))
    return leaves, np.vstack([np.zeros(6), *reversed(levels)]), triangles[chosen]
