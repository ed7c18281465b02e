"""The bodies to draw: a URDF's visuals, its collision shapes, and the objects of a scene."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from ..arrays import Array
from ..collision.meshes import Part, file_version, find_mesh, read_parts
from ..collision.obstacles import surroundings
from ..collision.solids import Piece
from ..errors import KinematicsError
from ..loaders.files import parse_xml
from ..loaders.urdf import read_shape
from ..loaders.urdf_writer import to_urdf
from ..model import Arm, Description, Link, Shape
from ..spatial import invert, transform
from .picture import BLUE, GREEN, GREY, ORANGE, PURPLE, hex_colour

MAX_TRIANGLES = 3_000_000  #: in one layer; a browser is slow to draw more
_PLAIN, _OBSTACLE = "#c4c9d0", "#c9a878"


class Solid(NamedTuple):
    """A shape on a link. A mesh comes with its `triangles`, (n, 3 corners, xyz), already scaled."""

    link: str
    shape: Shape
    colour: str
    opacity: float = 1.0
    triangles: Array | None = None


class Solids(NamedTuple):
    solids: list[Solid]
    problems: list[str]  #: why some are missing


def link_poses(robot: Description, positions: Mapping[str, float]) -> dict[str, Array]:
    """T_root_link for every link, on the chain or off it. It needs no compiled code."""
    poses = {robot.root: np.eye(4)}
    for joint in robot.joints.values():
        poses[joint.child] = poses[joint.parent] @ joint.pose(robot.position(joint, positions))
    return poses


def visuals(robot: Description, urdf: str | bytes, places: Sequence[Path]) -> Solids:
    """A link with no visual that can be read shows its collision shapes, and a bare model rods."""
    found = _from_urdf(robot, urdf, places)
    drawn = {solid.link for solid in found.solids}
    rest = _collision_shapes(robot, places, drawn, _PLAIN, 1.0)
    solids, problems = found.solids + rest.solids, found.problems + rest.problems
    if not solids:
        links = [Link(name) for name in robot.links]
        bare = Description(robot.name, links, robot.joints.values())
        solids = _from_urdf(bare, to_urdf(bare), places).solids
    return Solids(solids, problems)


def collision_shapes(robot: Description, places: Sequence[Path]) -> Solids:
    return _collision_shapes(robot, places, set(), GREEN, 0.45)


def scene_objects(arm: Arm, scene: Mapping[str, Any], places: Sequence[Path]) -> list[Solid]:
    """The obstacles, tool shapes and workspace, as collision checking sees them."""
    if not scene:
        return []
    built, solids = surroundings(arm, scene, places), []
    for bodies, colour in ((built.tools, ORANGE), (built.obstacles, _OBSTACLE)):
        for body in bodies:
            for piece in body.pieces:
                solids.append(_piece(arm, body.link, piece.placed(invert(body.placement)), colour))
    if box := scene.get("workspace"):
        lower, upper = (
            np.clip(box[key], -3 * arm.length, 3 * arm.length) for key in ("lower", "upper")
        )
        shape = Shape("box", tuple(upper - lower), transform((lower + upper) / 2))
        solids.append(Solid(box.get("frame") or arm.description.root, shape, PURPLE, 0.08))
    return solids


def ghostly(solid: Solid) -> Solid:
    """A little smaller too, or it would flicker where it lies on the solid itself."""
    shape = replace(solid.shape, size=tuple(0.97 * size for size in solid.shape.size))
    return solid._replace(shape=shape, colour=BLUE, opacity=0.3)


def _piece(arm: Arm, link: str, piece: Piece, colour: str) -> Solid:
    geometry, T = piece.geometry, piece.frame
    kind = type(geometry).__name__.lower()
    if kind == "halfspace":
        slab = Shape("box", (2.5 * arm.length,) * 2 + (0.002,), T @ transform((0, 0, -0.002)))
        return Solid(link, slab, GREY, 0.15)
    if kind == "box":
        return Solid(link, Shape(kind, tuple(2 * geometry.halfSide), T), colour)
    if kind == "sphere":
        return Solid(link, Shape(kind, (geometry.radius,), T), colour)
    if kind in ("cylinder", "capsule"):
        return Solid(link, Shape(kind, (geometry.radius, 2 * geometry.halfLength), T), colour)
    from scipy.spatial import ConvexHull

    triangles = piece.vertices[ConvexHull(piece.vertices, qhull_options="QJ").simplices]
    return Solid(link, Shape("mesh", (1, 1, 1), T), colour, 1.0, triangles)


@functools.lru_cache(maxsize=128)
def _read(path: Path, version: object) -> list[Part]:
    return read_parts(path)


class _Reader:
    """Gathers solids, and goes on past a shape that cannot be read."""

    def __init__(self, robot: Description, places: Sequence[Path]) -> None:
        self._folder, self._places, self._triangles = robot.folder, places, 0
        self.found = Solids([], [])

    def add(self, link: str, shape: Shape, colour: str | None, opacity: float, own: bool) -> None:
        """With `own`, a mesh's own colours go before `colour`, as they do in RViz."""
        if shape.kind != "mesh":
            self.found.solids.append(Solid(link, shape, colour or _PLAIN, opacity))
            return
        try:
            path = find_mesh(shape.filename.strip(), self._folder, self._places)
            parts = _read(path, file_version(path))
            self._triangles += sum(len(triangles) for triangles, _ in parts)
            if self._triangles > MAX_TRIANGLES:
                raise KinematicsError(f"the meshes are over {MAX_TRIANGLES} triangles")
        except KinematicsError as error:
            self.found.problems.append(f"link {link!r}: {error}")
            return
        by_shade: dict[str, list[Array]] = {}
        for triangles, rgb in parts:
            shade = hex_colour(rgb) if rgb and own else colour or _PLAIN
            by_shade.setdefault(shade, []).append(triangles)
        for shade, alike in by_shade.items():
            triangles = np.concatenate(alike) * shape.size
            self.found.solids.append(Solid(link, shape, shade, opacity, triangles))


def _collision_shapes(
    robot: Description, places: Sequence[Path], skipped: set[str], colour: str, opacity: float
) -> Solids:
    reader = _Reader(robot, places)
    for link in robot.links.values():
        for shape in () if link.name in skipped else link.shapes:
            reader.add(link.name, shape, colour, opacity, own=False)
    return reader.found


def _from_urdf(robot: Description, urdf: str | bytes, places: Sequence[Path]) -> Solids:
    root, reader = parse_xml(urdf), _Reader(robot, places)
    named = {m.get("name"): rgba for m in root.iter("material") if (rgba := _rgba(m))}
    for link, visual in _visual_tags(root, robot):
        material = visual.find("material")
        rgba = None if material is None else _rgba(material) or named.get(material.get("name"))
        try:
            if shape := read_shape(visual, f"a visual of link {link!r}"):
                reader.add(link, shape, rgba and hex_colour(rgba), rgba[3] if rgba else 1.0, True)
        except KinematicsError as error:
            reader.found.problems.append(str(error))
    return reader.found


def _visual_tags(root: Element, robot: Description) -> Iterator[tuple[str, Element]]:
    for link in root.findall("link"):
        if (name := link.get("name", "")) in robot.links:
            yield from ((name, visual) for visual in link.findall("visual"))


def _rgba(material: Element) -> Any:
    """Four numbers, or None. A bad colour is no reason to hide a link."""
    tag = material.find("color")
    try:
        rgba = () if tag is None else tuple(map(float, tag.get("rgba", "").split()))
    except ValueError:
        return None
    return rgba if len(rgba) == 4 and all(0 <= part <= 1 for part in rgba) else None
