"""Reads the floor, boxes, the workspace and tool shapes from a mapping or a YAML file."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, checked
from ..errors import KinematicsError, unknown_name
from ..loaders.files import PathLike
from ..loaders.slips import check_carried, check_fixed, check_radians, in_millimetres, room
from ..loaders.urdf import SHAPE_SIZES
from ..loaders.yaml_files import read_yaml
from ..model import Arm, Shape
from ..spatial import transform, z_onto
from .solids import Body, attach, half_space, primitive

MAX_SHAPES = 500
Obstacles = Mapping[str, Any] | PathLike | None

_POSE = ("xyz", "rpy", "frame")
_SIZES = {kind: sizes for kind, sizes in SHAPE_SIZES.items() if kind != "mesh"}


class Surroundings(NamedTuple):
    tools: list[Body]
    obstacles: list[Body]
    walls: list[Body]  # of the workspace


def read_obstacles(obstacles: Obstacles) -> Mapping[str, Any]:
    """The mapping itself, or the one in a YAML file."""
    given = read_yaml(obstacles) if isinstance(obstacles, str | os.PathLike) else obstacles
    if given is None and obstacles is not None:
        raise KinematicsError(f"{obstacles} is empty; for no obstacles, write {{}} in it")
    fields = _fields("obstacles", given, (), ("floor", "boxes", "workspace", "tool"))
    for key in ("floor", "workspace"):
        if key in fields and fields[key] is None:
            raise KinematicsError(f"{key} has no value; give it one, or leave it out")
    return fields


def surroundings(arm: Arm, given: Mapping[str, Any]) -> Surroundings:
    tools = [
        _shape_body(arm, f"tool {name!r}", name, fields, arm.tip)
        for name, fields in _named("tool", given.get("tool")).items()
    ]
    root = arm.description.root
    obstacles = [
        _shape_body(arm, f"box {name!r}", name, fields, root)
        for name, fields in _named("boxes", given.get("boxes")).items()
    ]
    if given.get("floor") is not None:
        (height,) = _numbers("floor", given["floor"], 1)
        if (drop := abs(height - arm.description.pose(arm.base, root, arm.held)[2, 3])) > room(arm):
            raise in_millimetres(f"the floor is {drop:g} m from the arm's base")
        plane = half_space().placed(transform((0, 0, height)))
        obstacles.append(attach(arm, "floor", root, [plane]))
    for body in obstacles:
        if body.carrier >= 0:
            raise KinematicsError(
                f"the frame of box {body.name!r} moves with the arm; list it under tool instead"
            )
    walls = [] if given.get("workspace") is None else _walls(arm, given["workspace"])
    return Surroundings(tools, obstacles, walls)


def _walls(arm: Arm, given: Any) -> list[Body]:
    fields = _fields("workspace", given, ("lower", "upper"), ("frame",))
    lower, upper = (_numbers(f"workspace {key}", fields[key], 3) for key in ("lower", "upper"))
    if (lower >= upper).any():
        raise KinematicsError(f"workspace lower {lower} must be below upper {upper} in x, y and z")
    in_metres = any(abs(x) < room(arm) and x % 1 for x in (*lower, *upper))  # with open sides
    if (narrowest := (upper - lower).min()) > room(arm) and not in_metres:
        raise in_millimetres(f"the workspace is {narrowest:g} m across at its narrowest")
    walls = []
    for k, axis in enumerate("xyz"):
        for side, corner, sign in (("min", lower, 1), ("max", upper, -1)):
            wall = half_space().placed(transform(corner) @ z_onto(sign * np.eye(3)[k]))
            frame = fields.get("frame") or arm.description.root
            walls.append(attach(arm, f"workspace {axis} {side}", frame, [wall]))
    if walls[0].carrier >= 0:
        raise KinematicsError("the workspace's frame moves with the arm; name a fixed one")
    return walls


def _shape_body(arm: Arm, owner: str, name: object, given: Any, frame: str) -> Body:
    kind = given.get("shape", "box") if isinstance(given, Mapping) else "box"
    if not isinstance(kind, str) or kind not in _SIZES:
        raise unknown_name(f"shape of {owner}:", kind, _SIZES)
    fields = _fields(owner, given, tuple(_SIZES[kind]), ("shape", *_POSE))
    size = [
        x for key, n in _SIZES[kind].items() for x in _numbers(f"{owner} {key}", fields[key], n)
    ]
    if min(size) <= 0:
        raise KinematicsError(f"{owner} has a size of {min(size)}; every size must be above 0")
    xyz, rpy = (_numbers(f"{owner} {key}", fields.get(key, (0, 0, 0)), 3) for key in _POSE[:2])
    check_radians(f"{owner} rpy", rpy)
    piece = primitive(Shape(kind, tuple(size), transform(xyz, rpy)))
    body = attach(arm, str(name), fields.get("frame") or frame, [piece])
    if body.carrier >= 0:
        check_carried(owner, [*size, *xyz], arm)
    else:
        check_fixed(owner, size, body.pieces[0].frame[:3, 3], arm)
    return body


def _numbers(name: str, value: Any, count: int) -> Array:
    if isinstance(value, bool):
        raise KinematicsError(f"{name} is {value}; give it in metres, or leave it out")
    return checked(name, value, (count,))


def _named(owner: str, given: Any) -> Mapping[Any, Any]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise KinematicsError(
            f"{owner} must map names to values, as in {{name: ...}}; got {given!r:.80}"
        )
    if len(given) > MAX_SHAPES:
        raise KinematicsError(f"{owner} has {len(given)} entries; the limit is {MAX_SHAPES}")
    return given


def _fields(
    owner: str, given: Any, required: tuple[str, ...], optional: tuple[str, ...]
) -> Mapping[str, Any]:
    fields = _named(owner, given)
    for key in fields:
        if key not in required + optional:
            raise unknown_name(f"key in {owner}:", key, required + optional)
    for key in required:
        if key not in fields:
            raise KinematicsError(f"{owner} needs {' and '.join(required)}")
    return fields
