"""Shapes as coal sees them, with the enclosing vertices that the broad phase needs."""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import KinematicsError
from ..model import Arm, Shape
from ..model.packing import frame_placement
from ..spatial import invert

MAX_SIZE = 1e4  # m: on far larger shapes coal loses its digits, and can crash
_SIDES = 24  # of the prism around a cylinder
_RING = np.array([(math.cos(a), math.sin(a), 0.0) for a in np.arange(_SIDES) * math.tau / _SIDES])
_placement = functools.lru_cache(maxsize=256)(frame_placement)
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
        return Piece(**{**vars(self), "frame": T @ self.frame})

    @property
    def corners(self) -> Array:
        """`vertices`, in the frame that `frame` is given in."""
        return moved(self.frame, self.vertices)

    def holds(self, points: Array) -> Array:
        """Which of `points`, given as `corners` are, lie surely inside."""
        local = moved(invert(self.frame), points)
        low, high = self.vertices.min(axis=0), self.vertices.max(axis=0)
        inside = ((low - self.radius <= local) & (local <= high + self.radius)).all(axis=1)
        inside[inside] = distances_to(self.geometry, local[inside]) <= 0
        if self.mesh:
            inside[inside] = distances_to(self.mesh, local[inside]) > self.excess
        return inside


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
        outer = radius / math.cos(math.pi / _SIDES)
        prism = (ends[:, None] + outer * _RING).reshape(-1, 3)
        piece = Piece(coal.Cylinder(*shape.size), prism, min(radius, half), slack=outer - radius)
    return piece.placed(shape.origin)


def convex_piece(hull: Any, mesh: Any = None, excess: float = 0.0) -> Piece:
    """From one of scipy's hulls."""
    coal = import_coal()
    vertices = hull.points[hull.vertices]
    points, faces = coal.StdVec_Vec3s(), coal.StdVec_Triangle()  # ROS's coal cannot make hulls.
    points.extend(list(vertices))
    faces.extend(
        [coal.Triangle(*f) for f in np.searchsorted(hull.vertices, hull.simplices).tolist()]
    )
    tries = np.array([vertices.mean(axis=0), (hull.min_bound + hull.max_bound) / 2])
    depths = -(tries @ hull.equations[:, :3].T + hull.equations[:, 3]).max(axis=1)
    core, depth = tries[depths.argmax()], depths.max() - excess
    return Piece(coal.Convex(points, faces), vertices, depth, core=core, mesh=mesh, excess=excess)


def distances_to(geometry: Any, points: Array) -> Array:
    """From each point, in the geometry's frame. Inside a convex one they are not positive."""
    coal = import_coal()
    here, there, request = coal.Transform3s(), coal.Transform3s(), coal.DistanceRequest()
    request.enable_signed_distance = False
    dot, distances = coal.Sphere(0.0), []
    for point in points:
        there.setTranslation(point)
        distances.append(coal.distance(geometry, here, dot, there, request, coal.DistanceResult()))
    return np.array(distances)


def extent(pieces: Sequence[Piece]) -> tuple[Array, float]:
    """Points, and a distance from their hull within which all of `pieces` lie."""
    return np.vstack([piece.corners for piece in pieces]), max(piece.radius for piece in pieces)


def moved(T: Array, points: Array) -> Array:
    return points @ T[:3, :3].T + T[:3, 3]


def attach(arm: Arm, name: str, link: str, pieces: list[Piece]) -> Body:
    """The body of `pieces`, which are given in one of the arm's frames."""
    carrier, T = _placement(arm.packed, arm.frame_record(link))
    return Body(name, link, T, carrier, tuple(piece.placed(T) for piece in pieces))


def reattach(arm: Arm, body: Body) -> Body:
    """`body` on an arm that holds the joints off its chain elsewhere."""
    if np.array_equal(attach(arm, body.name, body.link, []).placement, body.placement):
        return body
    back = invert(body.placement)
    return attach(arm, body.name, body.link, [piece.placed(back) for piece in body.pieces])
