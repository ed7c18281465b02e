"""`rk.load`: an arm from a file, from text, or by name."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path

from numpy.typing import ArrayLike

from ..errors import KinematicsError
from ..model import Arm, Description
from ..model.arm import EARTH
from .dh_table import DHTable
from .files import Folders, PathLike
from .urdf import describe
from .urdf_writer import to_urdf
from .xacro_files import as_text, read_robot_xml

_BUILT_IN = Path(__file__).with_name("arms")


def built_in_arms() -> list[str]:
    """The names that `load` knows without a file."""
    return sorted(path.stem for path in _BUILT_IN.glob("*.urdf"))


def load(
    source: PathLike | bytes,
    base: str | None = None,
    tip: str | None = None,
    *,
    xacro_args: Mapping[str, object] | None = None,
    package_dirs: Folders = (),
    held: Mapping[str, float] | None = None,
    gravity: ArrayLike = EARTH,
) -> Arm:
    """Load a URDF, xacro or DH (.yaml) file, URDF text, or a built-in arm such as "ur5e".

    Without `base` or `tip` it takes the evident chain; see `arm.base` and `arm.tip`. `held` gives
    the positions of joints off the chain, and `gravity` is in the root link's axes. Xacro files
    run code; xacro text does so only if `xacro_args` is given. `package_dirs` serve $(find ...).
    """
    if table := read_table(source):
        description = table.description()
        base, tip = (
            table.base_name if base is None else base,
            table.tip_name if tip is None else tip,
        )
    else:
        description = read_model(source, xacro_args, package_dirs)[0]
    arm = Arm(description, base, tip, held, gravity)
    if base is None or tip is None:
        logging.getLogger("robot_kinematics").info("chose %r", arm)
    return arm


def read_model(
    source: PathLike | bytes,
    xacro_args: Mapping[str, object] | None = None,
    package_dirs: Folders = (),
) -> tuple[Description, str | bytes]:
    """The whole tree that `source` describes, and its URDF with any xacro expanded."""
    if table := read_table(source):
        description = table.description()
        return description, to_urdf(description)
    if (text := source if isinstance(source, bytes) else as_text(source)) is not None:
        root, data = read_robot_xml(text, xacro_args, package_dirs)
        return describe(root), data
    path = _find(source)
    try:
        root, data = read_robot_xml(path, xacro_args, package_dirs)
        return describe(root, path.parent), data
    except KinematicsError as error:
        raise KinematicsError(f"{path.name}: {error}") from error


def read_table(source: PathLike | bytes) -> DHTable | None:
    """The table in `source`, if that is a DH file."""
    if isinstance(source, bytes) or not str(source).lower().endswith((".yaml", ".yml")):
        return None
    from .dh_reader import read_dh  # URDF users need not wait for PyYAML

    return read_dh(_find(source))


def _find(source: PathLike | bytes) -> Path:
    if not isinstance(source, str | os.PathLike):
        raise KinematicsError(f"a model is a path, URDF text or a name; got {source!r:.80}")
    if source in built_in_arms():
        return _BUILT_IN / f"{source}.urdf"
    if not os.path.exists(path := os.path.expanduser(source)):
        raise KinematicsError(
            f"there is no file {path!r:.300}; give a path, URDF text, or one of the built-in arms: "
            + ", ".join(built_in_arms())
        )
    return Path(path).absolute()
