"""Reads a scene from a mapping or a YAML file: the floor, objects, the workspace and contacts."""

import os
import pickle
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import KinematicsError
from ..loaders.files import PathLike
from ..loaders.slips import in_millimetres, room
from ..loaders.yaml_files import read_yaml
from ..model import Arm
from ..spatial import transform, z_onto
from .shapes import fields_of, named, numbers, object_body
from .solids import Body, attach, half_space, reattach

Obstacles = Mapping[str, Any] | PathLike | None
KINDS = {"tool": "tool", "boxes": "box"}  #: the keys that hold objects, and the word for one

_KEYS = ("floor", "boxes", "workspace", "tool", "allowed")


class Surroundings(NamedTuple):
    tools: list[Body]
    obstacles: list[Body]
    walls: list[Body]  # of the workspace
    sunken: Callable[[Body, float], Body | None]  # an object with its surface further in
    built: dict[bytes, Body]  # by all that each was made from


def read_obstacles(obstacles: Obstacles) -> Mapping[str, Any]:
    """The mapping itself, or the one in a YAML file, whose meshes may lie beside it."""
    path = Path(obstacles) if isinstance(obstacles, str | os.PathLike) else None
    given = obstacles if path is None else read_yaml(obstacles)  # type: ignore[arg-type]
    if given is None and obstacles is not None:
        raise KinematicsError(f"{obstacles} is empty; for no obstacles, write {{}} in it")
    fields = fields_of("obstacles", given, (), _KEYS)
    for key in ("floor", "workspace"):
        if key in fields and fields[key] is None:
            raise KinematicsError(f"{key} has no value; give it one, or leave it out")
    for kind in KINDS if path else ():
        _find_beside(path, list(named(kind, fields.get(kind)).values()))
    return fields


def _find_beside(path: Any, shapes: Any) -> None:
    for shape in shapes if isinstance(shapes, list) else ():
        if isinstance(shape, dict):
            _find_beside(path, shape.get("parts"))
            beside = path.expanduser().absolute().parent / str(shape.get("file"))
            if "file" in shape and os.path.isfile(beside):
                shape["file"] = str(beside)


def surroundings(
    arm: Arm,
    given: Mapping[str, Any],
    places: Sequence[Path] = (),
    earlier: Mapping[bytes, Body] | None = None,
) -> Surroundings:
    """Objects that are as they were in an `earlier` `Surroundings.built` keep their bodies."""
    root, built = arm.description.root, dict[bytes, Body]()
    sources: dict[Body, tuple[str, str, Any, str]] = {}

    def build(owner: str, name: str, fields: Any, frame: str, sunk: float = 0.0) -> Body:
        key = frozen_copy(owner, (owner, fields, sunk))
        if body := built.get(key) or (earlier or {}).get(key):
            body = reattach(arm, body)
        built[key] = body = body or object_body(arm, owner, name, fields, frame, places, sunk)
        sources[body] = owner, name, fields, frame
        return body

    tools, obstacles = (
        [
            build(f"{word} {name!r}", str(name), fields, arm.tip if kind == "tool" else root)
            for name, fields in named(kind, given.get(kind)).items()
        ]
        for kind, word in KINDS.items()
    )
    if given.get("floor") is not None:
        (height,) = numbers("floor", given["floor"], 1)
        if (drop := abs(height - arm.description.pose(arm.base, root, arm.held)[2, 3])) > room(arm):
            raise in_millimetres(f"the floor is {drop:g} m from the arm's base")
        obstacles.append(build("floor", "floor", {"shape": "plane", "xyz": [0, 0, height]}, root))
    for body in obstacles:
        if body.carrier >= 0:
            raise KinematicsError(
                f"the frame of box {body.name!r} moves with the arm; list it under tool instead"
            )
    walls = [] if given.get("workspace") is None else _walls(arm, given["workspace"])

    def sunken(body: Body, depth: float) -> Body | None:
        return build(*sources[body], depth) if body in sources else None

    return Surroundings(tools, obstacles, walls, sunken, built)


def frozen_copy(owner: str, value: Any) -> bytes:
    try:
        return pickle.dumps(value)
    except Exception as error:
        raise KinematicsError(f"{owner} must hold only numbers, text, lists and dicts") from error


def _walls(arm: Arm, given: Any) -> list[Body]:
    fields = fields_of("workspace", given, ("lower", "upper"), ("frame",))
    lower, upper = (numbers(f"workspace {key}", fields[key], 3) for key in ("lower", "upper"))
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
