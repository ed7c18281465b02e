"""`rk.load_collision_model`: shapes from a URDF, meshes from its packages, pairs from an SRDF."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ..errors import KinematicsError
from ..loaders.files import Folders, PathLike, folders
from ..loaders.load import read_model
from ..loaders.slips import check_carried, check_fixed
from ..loaders.srdf import disabled_pairs
from ..model import Arm, Description, Shape
from ..model.group import ArmGroup
from .meshes import find_mesh, mesh_pieces
from .model import CollisionModel
from .obstacles import Obstacles
from .pairs import link_pairs
from .solids import Body, Piece, attach, extent, import_coal, primitive

MAX_LINKS = 200
MAX_SHAPES = 2000


def load_collision_model(
    source: PathLike | bytes | None,
    arm: Arm | Sequence[Arm],
    package_dirs: Folders = (),
    *,
    srdf: PathLike | None = None,
    obstacles: Obstacles = None,
    xacro_args: Mapping[str, object] | None = None,
) -> CollisionModel:
    """The collision geometry of `source`, placed on `arm`. None means the arm's own description.

    `source` is anything that `rk.load` takes. `package_dirs` hold the packages of package:// paths.
    `srdf` is a file or XML text whose disabled pairs are skipped; `xacro_args` serve it too.
    `obstacles` is as in `CollisionModel.with_obstacles`.

    For a list of arms of one robot, a state has the first arm's joints and then the others'. A
    joint that they share counts once.
    """
    if isinstance(arm, list | tuple):
        arm = ArmGroup(arm)
    if not isinstance(arm, Arm):
        raise KinematicsError(f"arm must be the result of rk.load; got {arm!r:.80}")
    places = folders(package_dirs)
    robot = arm.description if source is None else read_model(source, xacro_args, places)[0]
    disabled = set() if srdf is None else disabled_pairs(srdf, arm, xacro_args, places)
    return _build(robot, places, disabled, arm, obstacles)


def _build(
    robot: Description,
    places: list[Path],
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
            pieces = [p for shape in link.shapes for p in _pieces(shape, robot.folder, places)]
        except KinematicsError as error:
            raise KinematicsError(f"collision geometry of link {link.name!r}: {error}") from error
        links.append(attach(arm, link.name, link.name, pieces))
        _check_scale(arm, links[-1])
    reload = functools.partial(_build, robot, places, disabled)
    model = CollisionModel(arm, links, link_pairs(arm, links, disabled), reload, places)
    model = model if obstacles is None else model.with_obstacles(obstacles)
    return model.with_unknown_joints() if sweeps else model


def _check_scale(arm: Arm, link: Body) -> None:
    """A link a thousand times too large always touches the others, and would never be checked."""
    corners, radius = extent(link.pieces)
    name = f'link {link.name!r} (does its mesh need scale="0.001 0.001 0.001"?)'
    if link.carrier >= 0:
        check_carried(name, np.ptp(corners, axis=0) / 2 + radius, arm)
    else:
        check_fixed(name, np.ptp(corners, axis=0) + 2 * radius, 0.0, arm)


def _pieces(shape: Shape, near: Path | None, places: list[Path]) -> list[Piece]:
    if shape.kind != "mesh":
        return [primitive(shape)]
    path = find_mesh(shape.filename.strip(), near, places)
    return [piece.placed(shape.origin) for piece in mesh_pieces(path, shape.size)]
