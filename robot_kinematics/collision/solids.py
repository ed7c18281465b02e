"""Shapes as coal sees them, with the enclosing vertices that the broad phase needs."""

import functools
import itertools
import math
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import KinematicsError
from ..model import Shape

MAX_MESH_BYTES = 64 * 2**20
MAX_SIZE = 1e4  # m: on far larger shapes coal loses its digits, and can crash
_CONVEX = 1e-5  # m: pieces that fit a mesh this closely stand for it
_SIDES = 24  # of the prism around a cylinder
CORNERS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))


@dataclass(frozen=True, eq=False)
class Piece:
    """A convex coal `geometry` at `frame`. All other lengths and points are in that frame.

    It lies within `radius` of the hull of `vertices`, which overstates it by at most `slack`. A
    half space, z <= 0, has no vertices. If the piece covers part of a concave `mesh`, an overlap of
    less than `excess` may be empty space. A ball of `core_radius` about `core` is solid.
    """

    geometry: Any
    vertices: Array
    core_radius: float
    radius: float = 0.0
    slack: float = 0.0
    core: Array = field(default_factory=lambda: np.zeros(3))
    mesh: Any = None
    excess: float = 0.0
    frame: Array = field(default_factory=lambda: np.eye(4))

    def placed(self, T: Array) -> "Piece":
        return replace(self, frame=T @ self.frame)


@dataclass(frozen=True, eq=False)
class Body:
    """A link, tool or obstacle: pieces in the frame of `carrier`, a body of the packed arm.

    It is fixed to `link`, which stands at T_carrier_link = `placement`.
    """

    name: str
    link: str
    placement: Array
    carrier: int
    pieces: tuple[Piece, ...]


def import_coal() -> Any:
    try:
        import coal
    except ImportError as error:
        raise KinematicsError(
            f"collision checking needs the coal library ({error}); "
            "install it with: pip install 'robot_kinematics[collision]' or, beside a ROS install, "
            "sudo apt install ros-$ROS_DISTRO-coal"
        ) from error
    return coal


def half_space() -> Piece:
    return Piece(import_coal().Halfspace(np.array([0.0, 0.0, 1.0]), 0.0), np.zeros((0, 3)), 0.0)


def primitive(shape: Shape) -> Piece:
    """A box, sphere, cylinder or capsule, in its link's frame."""
    if not 0 <= min(shape.size) <= max(shape.size) <= MAX_SIZE:
        raise KinematicsError(
            f"a {shape.kind} has the size {shape.size}; it cannot be negative or over "
            f"{MAX_SIZE:g} m"
        )
    coal = import_coal()
    radius, half = shape.size[0], shape.size[-1] / 2
    ends = np.array([[0.0, 0.0, -half], [0.0, 0.0, half]])
    if shape.kind == "box":
        piece = Piece(coal.Box(*shape.size), CORNERS * shape.size / 2, min(shape.size) / 2)
    elif shape.kind == "sphere":
        piece = Piece(coal.Sphere(radius), np.zeros((1, 3)), radius, radius)
    elif shape.kind == "capsule":
        piece = Piece(coal.Capsule(*shape.size), ends, radius, radius)
    else:
        angles = np.arange(_SIDES) * 2 * math.pi / _SIDES
        outer = radius / math.cos(math.pi / _SIDES)
        ring = outer * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
        prism = (ends[:, None] + ring).reshape(-1, 3)
        piece = Piece(coal.Cylinder(*shape.size), prism, min(radius, half), slack=outer - radius)
    return piece.placed(shape.origin)


def mesh_pieces(path: Path, scale: tuple[float, ...]) -> tuple[Piece, ...]:
    """Convex pieces that enclose the mesh in a file, in the mesh's frame."""
    status = path.stat()
    if status.st_size > MAX_MESH_BYTES:
        raise KinematicsError(
            f"{path} is over the limit of {MAX_MESH_BYTES // 2**20} MiB; use a coarser mesh"
        )
    return _read_mesh(str(path), scale, (status.st_mtime_ns, status.st_size))


@functools.lru_cache(maxsize=256)
def _read_mesh(path: str, scale: tuple[float, ...], version: object) -> tuple[Piece, ...]:
    from .decomposition import convex_pieces  # scipy.spatial is slow to import

    coal = import_coal()
    try:
        mesh = coal.MeshLoader().load(path, np.array(scale) * _metres_per_unit(path))
        corners = [mesh.tri_indices(i) for i in range(mesh.num_tris)]
        triangles = mesh.vertices()[np.array([(t[0], t[1], t[2]) for t in corners], int)]
    except (ValueError, RuntimeError, IndexError, MemoryError, OSError) as error:
        reason = str(error).rpartition("message:")[2].strip()
        raise KinematicsError(
            f"cannot read the mesh {path} ({reason:.200}); export it again as STL, OBJ or DAE"
        ) from error
    if not triangles.size or not np.abs(triangles).max() <= MAX_SIZE:
        raise KinematicsError(
            f"the mesh {path} is empty, not finite or over {MAX_SIZE:g} m; export it again"
        )
    dot, here, there = coal.Sphere(1e-9), coal.Transform3s(), coal.Transform3s()
    request = coal.DistanceRequest()

    def distance_to_mesh(point: Array) -> float:
        there.setTranslation(point)
        return coal.distance(mesh, here, dot, there, request, coal.DistanceResult())

    hulls = convex_pieces(triangles, distance_to_mesh)
    if all(excess < _CONVEX for _, excess in hulls):
        return tuple(_hull_piece(hull, None, 0.0) for hull, _ in hulls)
    # The stand-off is measured at a few points, so allow for more.
    return tuple(_hull_piece(hull, mesh, 2 * max(excess, _CONVEX)) for hull, excess in hulls)


def _metres_per_unit(path: str) -> float:
    """The unit that a COLLADA file declares. RViz draws the mesh in it, but coal drops it."""
    if not path.lower().endswith(".dae"):
        return 1.0
    unit = re.search(rb"""<unit\s[^>]*?meter\s*=\s*["']([^"']+)""", Path(path).read_bytes())
    return float(unit[1]) if unit else 1.0


def _hull_piece(hull: Any, mesh: Any, excess: float) -> Piece:
    coal = import_coal()
    vertices = hull.points[hull.vertices]
    points, faces = coal.StdVec_Vec3s(), coal.StdVec_Triangle()  # ROS's coal cannot make hulls.
    points.extend(list(vertices))
    faces.extend(
        [coal.Triangle(*f) for f in np.searchsorted(hull.vertices, hull.simplices).tolist()]
    )
    tries = np.array([vertices.mean(axis=0), (hull.min_bound + hull.max_bound) / 2])
    depths = -(tries @ hull.equations[:, :3].T + hull.equations[:, 3]).max(axis=1)
    return Piece(
        coal.Convex(points, faces),
        vertices,
        depths.max() - excess,
        core=tries[depths.argmax()],
        mesh=mesh,
        excess=excess,
    )
