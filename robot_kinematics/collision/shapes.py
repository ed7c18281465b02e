"""Reads one object of a scene: a primitive, a mesh, a plane, or several `parts`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array, checked, not_negative
from ..errors import KinematicsError, unknown_name
from ..loaders.slips import check_carried, check_fixed, check_radians
from ..loaders.urdf import SHAPE_SIZES
from ..model import Arm, Shape
from ..spatial import transform
from .meshes import find_mesh, mesh_pieces, triangle_pieces
from .solids import Body, Piece, attach, extent, half_space, primitive

MAX_SHAPES = 500
MAX_TRIANGLES = 20_000  #: of a mesh that is given by its numbers, not by a file
POSE = ("xyz", "rpy", "frame")

_FEW_TRIANGLES = 1000
_KINDS = (*SHAPE_SIZES, "plane")
_OWN = ("frame", "mass", "centre")  # of a whole object, not of its parts


def object_body(
    arm: Arm, owner: str, name: str, given: Any, frame: str, places: Sequence[Path], sunk: float = 0
) -> Body:
    """`frame` is the default one. With `sunk`, the surface lies that many metres further in."""
    if "parts" in named(owner, given):
        parts = fields_of(owner, given, ("parts",), (*POSE, *_OWN))["parts"]
        if not isinstance(parts, list | tuple) or not 0 < len(parts) <= MAX_SHAPES:
            raise KinematicsError(
                f"the parts of {owner} must be a list of 1 to {MAX_SHAPES} shapes"
            )
        inner = [p for part in parts for p in _pieces(f"a part of {owner}", part, (), places, sunk)]
        pieces = [piece.placed(origin_of(owner, given)) for piece in inner]
    else:
        pieces = _pieces(owner, given, _OWN, places, sunk)
    load_of(owner, given)
    body = attach(arm, name, given.get("frame") or frame, pieces)
    if not all(len(piece.vertices) for piece in pieces):
        if body.carrier >= 0 or len(pieces) > 1:
            raise KinematicsError(f"{owner} has a plane, which must be fixed, and alone")
    elif body.carrier >= 0:
        check_carried(owner, [*_sides(pieces), *pieces[0].frame[:3, 3]], arm)
    else:
        check_fixed(owner, _sides(pieces), body.pieces[0].frame[:3, 3], arm)
    return body


def large_meshes(objects: Any) -> set[str]:
    """A mark for each mesh among some objects that may take long to build. It checks nothing."""
    marks = set()
    for shape in objects if isinstance(objects, list) else ():
        if isinstance(shape, Mapping):
            marks |= large_meshes(shape.get("parts"))
            rows = [x for key in ("vertices", "triangles") if isinstance(x := shape.get(key), list)]
            if "file" in shape or max(map(len, rows), default=0) > _FEW_TRIANGLES:
                some = [(len(x), x[:: len(x) // 8 + 1]) for x in rows]
                marks.add(repr((shape.get("file"), shape.get("scale"), some)))
    return marks


def origin_of(owner: str, fields: Mapping[str, Any]) -> Array:
    """T_frame_object."""
    xyz, rpy = (numbers(f"{owner} {key}", fields.get(key, (0, 0, 0)), 3) for key in POSE[:2])
    check_radians(f"{owner} rpy", rpy)
    return transform(xyz, rpy)


def load_of(owner: str, fields: Mapping[str, Any]) -> tuple[float, Array]:
    """An object's mass in kg, and its centre in the object's `frame`."""
    if "mass" not in fields and "centre" not in fields:
        return 0.0, np.zeros(3)
    centre = numbers(f"{owner} centre", fields.get("centre", (0, 0, 0)), 3)
    mass = not_negative(f"{owner} mass", fields.get("mass", 0))
    return mass, origin_of(owner, fields)[:3] @ (*centre, 1)


def _pieces(
    owner: str, given: Any, extra: tuple[str, ...], places: Sequence[Path], sunk: float
) -> list[Piece]:
    kind = named(owner, given).get("shape", "box")
    if not isinstance(kind, str) or kind not in _KINDS:
        raise unknown_name(f"shape of {owner}:", kind, _KINDS)
    optional = ("shape", "xyz", "rpy", *extra)
    if kind == "mesh":
        pieces = _mesh(owner, given, optional, places, sunk)
    elif kind == "plane":
        fields_of(owner, given, (), optional)
        pieces = [half_space().placed(transform((0, 0, -sunk)))]
    else:
        sizes = SHAPE_SIZES[kind]
        fields = fields_of(owner, given, tuple(sizes), optional)
        size = [x for key, n in sizes.items() for x in numbers(f"{owner} {key}", fields[key], n)]
        if min(size) <= 0:
            raise KinematicsError(f"{owner} has a size of {min(size)}; every size must be above 0")
        if sunk:
            surfaces = {"box": (2, 2, 2), "sphere": (1,), "cylinder": (1, 2), "capsule": (1, 0)}
            size = list(_reduced(np.array(size), sunk * np.array(surfaces[kind])))
        return [primitive(Shape(kind, tuple(size), origin_of(owner, given)))]
    return [piece.placed(origin_of(owner, given)) for piece in pieces]


def _mesh(
    owner: str, given: Any, optional: tuple[str, ...], places: Sequence[Path], sunk: float
) -> list[Piece]:
    source = ("vertices", "triangles") if {"vertices", "triangles"} & given.keys() else ("file",)
    fields = fields_of(owner, given, source, ("scale", *optional))
    scale = fields.get("scale", 1.0)
    scale = numbers(f"{owner} scale", scale if isinstance(scale, list | tuple) else [scale] * 3, 3)
    if not scale.all():
        raise KinematicsError(f"{owner} has a scale of 0")

    def cover(scale: Array) -> Sequence[Piece]:
        if "file" in fields:
            return mesh_pieces(find_mesh(str(fields["file"]), None, places), tuple(scale))
        return triangle_pieces((_triangles(owner, fields) * scale).tobytes())

    pieces = cover(scale)
    if not sunk:
        return list(pieces)
    corners = extent(pieces)[0]
    sides, middle = np.ptp(corners, axis=0), (corners.min(axis=0) + corners.max(axis=0)) / 2
    share = _reduced(sides, 2 * sunk) / sides
    return [piece.placed(transform(middle * (1 - share))) for piece in cover(scale * share)]


def _triangles(owner: str, fields: Mapping[str, Any]) -> Array:
    vertices, corners = (
        checked(f"{owner} {key}", fields[key], (3,), batch=True).reshape(-1, 3)
        for key in ("vertices", "triangles")
    )
    if not 0 < len(corners) <= MAX_TRIANGLES:
        raise KinematicsError(
            f"{owner} has {len(corners)} triangles; give 1 to {MAX_TRIANGLES}, or a file"
        )
    if (corners % 1).any() or corners.min() < 0 or corners.max() >= len(vertices):
        raise KinematicsError(f"each triangle of {owner} must number three of its vertices, from 0")
    return vertices[corners.astype(int)]


def _reduced(sizes: Array, by: Array | float) -> Array:
    """A thin shape keeps a core."""
    return np.maximum(sizes - by, sizes / 10)


def _sides(pieces: Sequence[Piece]) -> Array:
    if len(pieces) == 1:
        vertices = pieces[0].vertices
        return vertices.max(axis=0) - vertices.min(axis=0) + 2 * pieces[0].radius
    corners, radius = extent(pieces)
    return np.ptp(corners @ pieces[0].frame[:3, :3], axis=0) + 2 * radius


def numbers(name: str, value: Any, count: int) -> Array:
    if isinstance(value, bool):
        raise KinematicsError(f"{name} is {value}; give it in metres, or leave it out")
    return checked(name, value, (count,))


def named(owner: str, given: Any) -> Mapping[Any, Any]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise KinematicsError(
            f"{owner} must map names to values, as in {{name: ...}}; got {given!r:.80}"
        )
    if len(given) > MAX_SHAPES:
        raise KinematicsError(f"{owner} has {len(given)} entries; the limit is {MAX_SHAPES}")
    return given


def fields_of(
    owner: str, given: Any, required: tuple[str, ...], optional: tuple[str, ...]
) -> Mapping[str, Any]:
    fields = named(owner, given)
    for key in fields:
        if key not in required + optional:
            raise unknown_name(f"key in {owner}:", key, dict.fromkeys(required + optional))
    for key in required:
        if key not in fields:
            raise KinematicsError(f"{owner} needs {' and '.join(required)}")
    return fields
