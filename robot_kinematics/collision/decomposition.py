"""Covers a mesh with a few convex pieces.

One hull is too coarse for a link with a waist or a fork, and a distance between raw meshes is slow
and has no sign. So the triangles are cut by planes, and each part is replaced by its hull. Every
triangle ends up inside a piece whatever the cuts are, so the cover always encloses the surface.
"""

import heapq
import itertools
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import ConvexHull, HalfspaceIntersection, QhullError

from ..arrays import Array
from .solids import CORNERS, distances_to

# Cutting stops at the first of these: (at least this many pieces, standing off at most this far).
_ENOUGH = ((1, 0.005), (12, 0.01), (24, 0.02), (64, np.inf))
_THINNEST_SLICE = 1e-3  # m
_PROBES = 12  # a hull's largest faces, where its distance from the mesh is measured
_TRIAL_TRIANGLES = 600  # cuts are compared on at most this many
_MOST_EDGES = 200  # at one vertex; coal takes 255
_THICKNESS = 1e-5  # m: given to a flat piece, which has no hull otherwise


class _Part(NamedTuple):
    triangles: Array  # (n, 3 corners, xyz)
    cuts: tuple[tuple[int, float], ...]  # the axis and position of each plane that bounds it
    hull: Any
    excess: float  # how far the hull stands off the mesh
    worst: Array  # where it does so


def convex_pieces(triangles: Array, mesh: Any) -> list[tuple[Any, float]]:
    """Scipy hulls that together enclose `triangles`, each with about how far it stands off them.

    `mesh` is coal's model of the same triangles.
    """
    parts = [_measure(triangles, (), mesh)]
    queue = [(-parts[0].excess, 0)]
    while not any(len(queue) >= count and -queue[0][0] <= gap for count, gap in _ENOUGH):
        _, index = heapq.heappop(queue)
        part = parts[index]
        cut = _best_cut(part)
        if cut is None:
            heapq.heappush(queue, (0.0, index))
            continue
        for half in _split(part.triangles, *cut):
            parts.append(_measure(half, (*part.cuts, cut), mesh))
            heapq.heappush(queue, (-parts[-1].excess, len(parts) - 1))
    return [(hull, parts[k].excess) for _, k in queue for hull in uncrowded(parts[k].hull)]


def hull_of(points: Array) -> Any:
    """The convex hull, thickened a little if the points lie in a plane."""
    try:
        hull = ConvexHull(points)
        if hull.volume > _THICKNESS * hull.area / 10:
            return hull
    except QhullError:
        pass
    return ConvexHull((points[:, None] + _THICKNESS * CORNERS).reshape(-1, 3), qhull_options="QJ")


def coarser_hull(points: Array) -> Array:
    """The corners of a solid that encloses `points`, with faces in 98 fixed directions."""
    grid = np.array(list(itertools.product(range(-2, 3), repeat=3)))
    normals = grid[np.abs(grid).max(axis=1) == 2]
    planes = np.column_stack([normals, -(points @ normals.T).max(axis=0) - _THICKNESS])
    return HalfspaceIntersection(planes, points.mean(axis=0)).intersections


def uncrowded(hull: Any) -> list[Any]:
    """`hull`, in wedges from its middle if too many edges meet at a vertex, as on a fine cone."""
    faces = hull.points[hull.simplices]
    middle = hull.points[hull.vertices].mean(axis=0)
    done, waiting = [], [(hull, faces)]
    while waiting:
        hull, faces = waiting.pop()
        if np.bincount(hull.simplices.ravel()).max() <= _MOST_EDGES:
            done.append(hull)
            continue
        centres = faces.mean(axis=1)
        for half in np.array_split(
            faces[centres[:, np.ptp(centres, axis=0).argmax()].argsort()], 2
        ):
            waiting.append((hull_of(np.vstack([half.reshape(-1, 3), middle])), half))
    return done


def _measure(triangles: Array, cuts: tuple[tuple[int, float], ...], mesh: Any) -> _Part:
    hull = hull_of(triangles.reshape(-1, 3))
    faces = hull.points[hull.simplices]
    for axis, position in cuts:  # The faces of a cut are inside the solid.
        faces = faces[np.abs(faces[:, :, axis] - position).max(axis=1) > 2 * _THICKNESS]
    if not len(faces):
        return _Part(triangles, cuts, hull, 0.0, triangles[0, 0])
    sizes = np.linalg.norm(faces - np.roll(faces, 1, axis=1), axis=2).sum(axis=1)
    order = np.argsort(-sizes)
    spread = order[_PROBES :: max(len(order) // _PROBES, 1)]
    probes = faces[np.concatenate([order[:_PROBES], spread])].mean(axis=1)
    gaps = distances_to(mesh, probes)
    return _Part(triangles, cuts, hull, max(gaps), probes[np.argmax(gaps)])


def _best_cut(part: _Part) -> tuple[int, float] | None:
    """Of a few planes through the hollow, the one that leaves the least volume."""
    low, high = part.hull.min_bound, part.hull.max_bound
    sample = part.triangles[:: len(part.triangles) // _TRIAL_TRIANGLES + 1]
    points = sample.reshape(-1, 3)
    planes = part.hull.equations[:: len(part.hull.equations) // _TRIAL_TRIANGLES + 1]
    deepest = points[(points @ planes[:, :3].T + planes[:, 3]).max(axis=1).argmin()]
    volumes = {}
    for axis, point in itertools.product(range(3), (deepest, part.worst)):
        position = float(point[axis])
        if low[axis] + _THINNEST_SLICE < position < high[axis] - _THINNEST_SLICE:
            halves = _halves(sample, axis, position)
            volumes[axis, position] = sum(hull_of(half).volume for half in halves if len(half))
    return min(volumes, key=volumes.__getitem__) if volumes else None


def _halves(triangles: Array, axis: int, position: float) -> tuple[Array, Array]:
    """The corners of what lies on each side of a plane."""
    start, end = triangles.reshape(-1, 3), np.roll(triangles, 1, axis=1).reshape(-1, 3)
    a, b = start[:, axis] - position, end[:, axis] - position
    crosses = a * b < 0
    section = start[crosses] + (end - start)[crosses] * (a[crosses] / (a - b)[crosses])[:, None]
    return np.vstack([start[a <= 0], section]), np.vstack([start[a >= 0], section])


def _split(triangles: Array, axis: int, position: float) -> list[Array]:
    """The triangles on each side of a plane. One that crosses it becomes three."""
    heights = triangles[:, :, axis] - position
    below = (heights <= 0).all(axis=1)
    above = (heights >= 0).all(axis=1) & ~below
    crossing, up = triangles[~(below | above)], heights[~(below | above)] > 0
    lone_is_up = up.sum(axis=1) == 1
    lone = (up == lone_is_up[:, None]).argmax(axis=1)
    a, b, c = (crossing[np.arange(len(lone)), (lone + k) % 3] for k in range(3))
    ab, ac = (a + (p - a) * ((position - a[:, axis]) / (p - a)[:, axis])[:, None] for p in (b, c))
    tip, rest, more = (np.stack(t, axis=1) for t in ((a, ab, ac), (ab, b, c), (ab, c, ac)))
    sides = (
        [triangles[whole], tip[has_tip], rest[~has_tip], more[~has_tip]]
        for whole, has_tip in ((below, ~lone_is_up), (above, lone_is_up))
    )
    return [half for half in map(np.concatenate, sides) if len(half)]
