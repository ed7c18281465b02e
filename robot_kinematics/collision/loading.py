"""`rk.load_collision_model`: shapes from a URDF, meshes from its packages, pairs from an SRDF."""

import functools
import itertools
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import unquote

from ..errors import KinematicsError, unknown_name
from ..loaders.files import PathLike, find_package, parse_xml, read_bytes
from ..loaders.load import read_model
from ..model import Arm, Description, Shape
from .meshes import mesh_pieces
from .model import CollisionModel
from .obstacles import Obstacles
from .pairs import link_pairs
from .solids import Piece, attach, import_coal, primitive

MAX_LINKS = 200
MAX_SHAPES = 2000


def load_collision_model(
    source: PathLike | bytes | None,
    arm: Arm,
    package_dirs: Iterable[PathLike] | PathLike = (),
    *,
    srdf: PathLike | None = None,
    obstacles: Obstacles = None,
    xacro_args: Mapping[str, object] | None = None,
) -> CollisionModel:
    """The collision geometry of `source`, placed on `arm`. None means the arm's own description.

    `source` is anything that `rk.load` takes. `package_dirs` hold the packages of package:// paths.
    `srdf` is a file or XML text whose disabled pairs are skipped. `obstacles` is as in
    `CollisionModel.with_obstacles`.
    """
    if not isinstance(arm, Arm):
        raise KinematicsError(f"arm must be the result of rk.load; got {arm!r:.80}")
    folders = [package_dirs] if isinstance(package_dirs, str | os.PathLike) else list(package_dirs)
    robot = arm.description if source is None else read_model(source, xacro_args, folders)[0]
    disabled = set() if srdf is None else _disabled_pairs(srdf, arm)
    return _build(robot, folders, disabled, arm, obstacles)


def _build(
    robot: Description,
    folders: list[PathLike],
    disabled: set[frozenset[str]],
    arm: Arm,
    obstacles: Obstacles,
    sweeps: bool = False,
) -> CollisionModel:
    import_coal()
    shaped = [link for link in {**arm.description.links, **robot.links}.values() if link.shapes]
    if len(shaped) > MAX_LINKS or sum(len(link.shapes) for link in shaped) > MAX_SHAPES:
        raise KinematicsError(
            f"the collision geometry is over the limit of {MAX_LINKS} links or {MAX_SHAPES} shapes"
        )
    if not shaped and not obstacles:
        raise KinematicsError(
            f"{robot.name!r} has no collision geometry, so nothing could be checked; "
            "add <collision> tags to its links"
        )
    links = []
    for link in shaped:
        if link.name not in arm.frame_records:
            raise KinematicsError(
                f"link {link.name!r} is not in {arm!r}; load both from the same description"
            )
        try:
            pieces = [p for shape in link.shapes for p in _pieces(shape, robot.folder, folders)]
        except KinematicsError as error:
            raise KinematicsError(f"collision geometry of link {link.name!r}: {error}") from error
        links.append(attach(arm, link.name, link.name, pieces))
    reload = functools.partial(_build, robot, folders, disabled)
    model = CollisionModel(arm, links, link_pairs(arm, links, disabled), reload)
    model = model if obstacles is None else model.with_obstacles(obstacles)
    return model.with_unknown_joints() if sweeps else model


def _pieces(shape: Shape, near: Path | None, folders: list[PathLike]) -> list[Piece]:
    if shape.kind != "mesh":
        return [primitive(shape)]
    path = _find_mesh(shape.filename.strip(), near, folders)
    return [piece.placed(shape.origin) for piece in mesh_pieces(path, shape.size)]


def _find_mesh(address: str, near: Path | None, folders: list[PathLike]) -> Path:
    scheme, _, rest = address.rpartition("://")
    places = [Path(folder).expanduser() for folder in ([near] if near else []) + folders]
    if scheme in ("package", "model"):
        package, _, rest = rest.partition("/")
        try:
            places = [find_package(package, near, folders)]
        except KinematicsError as error:
            raise KinematicsError(f"{address}: {error}") from error
        rest = rest.lstrip("/")
    elif scheme not in ("", "file"):
        raise KinematicsError(f"{address} is not a local file; use a path or package://")
    paths = [place / name for place in places or [Path()] for name in (rest, unquote(rest))]
    for path in paths:
        if os.path.isfile(path):
            return path
    raise KinematicsError(
        f"there is no file {paths[0]} for the mesh {address}; "
        "install it, or name the folder that holds it in package_dirs"
    )


def _disabled_pairs(srdf: PathLike, arm: Arm) -> set[frozenset[str]]:
    if not isinstance(srdf, str | os.PathLike):
        raise KinematicsError(f"srdf must be a path or XML text; got {srdf!r:.80}")
    text = srdf.lstrip("\ufeff \t\r\n") if isinstance(srdf, str) else ""
    root = parse_xml(text if text.startswith("<") else read_bytes(srdf))
    if root.tag != "robot" or root.find("link") is not None:
        raise KinematicsError("srdf is not an SRDF: it needs a <robot> with <disable_collisions>")
    if any(element.tag.startswith("xacro:") for element in root.iter()):
        raise KinematicsError("the SRDF is xacro; expand it first")

    def listed(tag: str) -> set[frozenset[str]]:
        return {frozenset((e.get("link1", ""), e.get("link2", ""))) for e in root.findall(tag)}

    loners = {element.get("link", "") for element in root.findall("disable_default_collisions")}
    loners &= set(arm.frame_names)
    by_default = set(map(frozenset, itertools.product(loners, arm.frame_names)))
    disabled = listed("disable_collisions")
    names = set().union(*disabled)
    if names and names.isdisjoint(arm.frame_names):
        raise unknown_name("link in the SRDF:", min(names), arm.frame_names)
    return disabled | (by_default - listed("enable_collisions"))
