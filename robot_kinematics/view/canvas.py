"""Draws solids and the items of a picture with viser, in the root link's frame.

Nodes are numbered, never named after links: viser reads a name as a path.
"""

import itertools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..arrays import Array
from ..model import Arm
from ..spatial import to_pose, transform
from .picture import Arrow, Ellipsoid, Item, Label, colour_bytes
from .solids import Solid, link_poses

_numbers = itertools.count()


def placement(T: Array) -> dict[str, Any]:
    position, (x, y, z, w) = to_pose(T)
    return {"position": tuple(position), "wxyz": (w, x, y, z)}


def place(node: Any, T: Array) -> None:
    for key, value in placement(T).items():
        setattr(node, key, value)


def child_of(parent: Any) -> str:
    return f"{parent.name if parent else ''}/{next(_numbers)}"


class Figure:
    """One copy of the robot: a frame for each link, and layers of solids on those."""

    def __init__(self, scene: Any, arm: Arm, visible: bool = True) -> None:
        self._scene, self._arm = scene, arm
        self.root = scene.add_frame(child_of(None), show_axes=False, visible=visible)
        self._frames: dict[str, Any] = {}
        self._layers: dict[str, dict[Hashable, list[Any]]] = {}
        self._positions: Mapping[str, float] | None = None
        self.poses = link_poses(arm.description, {})

    def frame(self, link: str) -> Any:
        if link not in self._frames:
            where = placement(self.poses[link])
            self._frames[link] = self._scene.add_frame(child_of(self.root), False, **where)
        return self._frames[link]

    def move(self, positions: Mapping[str, float]) -> None:
        if positions != self._positions:
            self._positions, self.poses = positions, link_poses(self._arm.description, positions)
            for link, frame in self._frames.items():
                place(frame, self.poses[link])

    def fill(self, layer: str, solids: Iterable[Solid]) -> None:
        """Solids that the layer has already are not sent again."""
        old, wanted = self._layers.get(layer, {}), {_mark(solid): solid for solid in solids}
        self._replace(layer, {key: old.pop(key, []) or self._add(x) for key, x in wanted.items()})

    def show_frames(self, links: Iterable[str]) -> None:
        """Each link's axes and name."""
        size, nodes = self._arm.length / 8, []
        for link in links:
            parent = self.frame(link)
            nodes.append(self._scene.add_frame(child_of(parent), True, size, size / 25))
            nodes.append(self._scene.add_label(child_of(parent), link[:80], font_screen_scale=0.7))
        self._replace("frames", {"": nodes})

    def _replace(self, layer: str, nodes: dict[Hashable, list[Any]]) -> None:
        for node in itertools.chain(*self._layers.get(layer, {}).values()):
            node.remove()
        self._layers[layer] = nodes

    def _add(self, solid: Solid) -> list[Any]:
        scene, parent = self._scene, self.frame(solid.link)
        kind, size, T = solid.shape.kind, solid.shape.size, solid.shape.origin
        look = _look(solid.colour, solid.opacity)
        name, placed = child_of(parent), {**look, **placement(T)}
        if solid.triangles is not None:
            placed |= {"flat_shading": True, "side": "double"}
            return [scene.add_mesh_simple(name, *_welded(solid.triangles), **placed)]
        if kind == "box":
            return [scene.add_box(name, dimensions=size, **placed)]
        if kind == "sphere":
            return [scene.add_icosphere(name, size[0], **placed)]
        ends = [T @ transform((0, 0, z * size[1] / 2)) for z in (-1, 1) if kind == "capsule"]
        return [
            scene.add_cylinder(name, *size, **placed),
            *(scene.add_icosphere(child_of(parent), size[0], **look, **placement(e)) for e in ends),
        ]


class Overlay:
    """Layers of items under one node. Only what has changed is sent."""

    def __init__(self, scene: Any, parent: Any) -> None:
        self._scene, self._parent = scene, parent
        self._layers: dict[str, dict[str, tuple[Item, Any]]] = {}

    def show(self, layer: str, items: Sequence[Item]) -> None:
        old, new = self._layers.get(layer, {}), {}
        for item in items:
            if isinstance(item, Arrow) and np.ptp(item.points, axis=0).max() < item.width:
                continue
            before, node = old.pop(item.name, (None, None))
            if before is None:
                node = self._add(item)
            elif not _same(before, item):
                for key, value in _properties(item).items():
                    setattr(node, key, value)
            new[item.name] = item, node
        for _, node in old.values():
            node.remove()
        self._layers[layer] = new

    def _add(self, item: Item) -> Any:
        scene, name, given = self._scene, child_of(self._parent), _properties(item)
        if isinstance(item, Label):
            return scene.add_label(name, **given)
        if isinstance(item, Ellipsoid):
            return scene.add_icosphere(name, **_look(item.colour, item.opacity) | given)
        colour, width = colour_bytes(item.colour), item.width
        if isinstance(item, Arrow):
            sizes = {
                "shaft_radius": width / 2,
                "head_radius": 1.5 * width,
                "head_length": 3 * width,
            }
            return scene.add_arrows(name, colors=colour, **sizes, **given)
        return scene.add_line_segments(name, colors=colour, thickness=width, **given)


def _mark(solid: Solid) -> Hashable:
    """Equal for solids that look the same."""
    link, shape, colour, opacity, triangles = solid
    mesh = None if triangles is None else hash(triangles.tobytes())
    return link, shape.kind, shape.size, shape.origin.tobytes(), colour, opacity, mesh


def _welded(triangles: Array) -> tuple[Any, Any]:
    """Each vertex once, and faces that number them: a sixth as many to send and to draw."""
    corners = triangles.reshape(-1, 3).astype(np.float32)
    order = np.argsort(corners @ np.array([1.0, np.e, np.pi]))  # It brings equal ones together.
    corners, new = corners[order], np.ones(len(order), bool)
    new[1:] = (corners[1:] != corners[:-1]).any(axis=1)
    faces = np.empty(len(order), np.uint32)
    faces[order] = np.cumsum(new) - 1
    return corners[new], faces.reshape(-1, 3)


def _same(first: Any, second: Any) -> bool:
    return all(map(np.array_equal, first, second))


def _properties(item: Item) -> dict[str, Any]:
    """Those that may change while the item shows."""
    if isinstance(item, Label):
        return {"text": item.text, "position": item.position}
    if isinstance(item, Ellipsoid):
        T = transform(item.centre)
        T[:3, :3] = item.axes
        shape = {"scale": tuple(item.radii.tolist()), "color": colour_bytes(item.colour)}
        return shape | placement(T)
    return {"points": np.stack([item.points[:-1], item.points[1:]], axis=1).astype(np.float32)}


def _look(colour: str, opacity: float) -> dict[str, Any]:
    clear = {"opacity": opacity} if opacity < 1 else {}
    return {"color": colour_bytes(colour), "cast_shadow": False, "receive_shadow": False, **clear}
