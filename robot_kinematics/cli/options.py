"""The options that commands share. Importing this is cheap, so that --help answers at once."""

from __future__ import annotations

import math
import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..errors import KinematicsError
from ..loaders.numbers import mentions_pi, parse_number

if TYPE_CHECKING:
    from ..arrays import Array
    from ..model import Arm

POSE = "x y z in metres, then roll pitch yaw or a quaternion x y z w, or neither"


def add_model(parser: ArgumentParser, without: str = "") -> None:
    """The model and its chain. `load_arm` reads them. `without` tells of leaving the model out."""
    parser.add_argument(
        "model",
        metavar="MODEL",
        nargs="?" if without else None,
        help="a URDF, xacro or DH (.yaml) file, or a built-in arm such as ur5e or panda" + without,
    )
    group = parser.add_argument_group("model options")
    group.add_argument("--base", metavar="LINK", help="the chain's base (default: the evident one)")
    group.add_argument("--tip", metavar="LINK", help="the chain's tip (default: the evident one)")
    add_numbers(group, "--tool", f"add a tool to the tip: {POSE}")
    add_xacro(group)


def add_xacro(parser: Any) -> None:
    """--xacro-arg, --calibration, --identified and --package-dir."""
    repeated = {
        "--xacro-arg": ("NAME:=VALUE", "an argument for a xacro file"),
        "--calibration": ("FILE", "a tool point, camera or geometry from the calibrate command"),
        "--identified": ("FILE", "a payload, masses or friction from the identify command"),
        "--package-dir": ("DIR", "where to look for ROS packages"),
    }
    for flag, (metavar, text) in repeated.items():
        parser.add_argument(
            flag, action="append", default=[], metavar=metavar, help=f"{text}; may be repeated"
        )


def add_output(parser: ArgumentParser, degrees: bool = True) -> None:
    """--json, and --degrees for a command that reads or prints angles."""
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    if degrees:
        parser.add_argument(
            "--degrees", action="store_true", help="read and print angles in degrees, not radians"
        )


def add_plot(parser: ArgumentParser) -> None:
    """--plot and --show, which `plots.figure` serves. Ask `wants_plot` before importing that."""
    parser.add_argument("--plot", metavar="FILE", help="draw into a .png, .svg or .pdf file")
    parser.add_argument("--show", action="store_true", help="draw in a window")


def wants_plot(arguments: Namespace) -> bool:
    return bool(arguments.plot or arguments.show)


def add_state(parser: ArgumentParser) -> None:
    add_numbers(parser, "--q", "a position for each joint, in rad or m", required=True)


def add_payload(parser: ArgumentParser) -> None:
    add_numbers(
        parser, "--payload", "a mass in kg, then its centre x y z in the tip frame, if not 0"
    )


def add_threshold(parser: ArgumentParser) -> None:
    text = "the dimensionless singular value that counts as near a singularity"
    parser.add_argument("--threshold", metavar="N", help=f"{text} (default: the controller's)")


def threshold(arguments: Namespace) -> float:
    from ..arrays import positive
    from ..singularity import SINGULAR_THRESHOLD

    return positive("--threshold", arguments.threshold or SINGULAR_THRESHOLD)


def add_numbers(parser: Any, flag: str, text: str, required: bool = False) -> None:
    """An option that takes several numbers, which `numbers` reads."""
    parser.add_argument(flag, nargs="+", metavar="N", help=text, required=required)


def numbers(flag: str, words: Sequence[str], counts: Sequence[int] = ()) -> list[float]:
    """Numbers as people type or paste them: 1 2, "[1, 2]", 1,2 or -pi/2."""
    text = " ".join(words).strip("[]() ")
    if re.search(r"\d,\d", text) and re.search(r"[^,\s][\s;]+[^,\s]", text):
        raise KinematicsError(
            f"{flag} {text:.80} mixes commas and spaces; write decimals with a point"
        )
    values = [parse_number(flag, word) for word in re.findall(r"[^\s,;]+", text)]
    if counts and len(values) not in counts:
        wanted = " or ".join(map(str, counts))
        raise KinematicsError(f"{flag} needs {wanted} numbers; got {len(values)}")
    return values


def angle_unit(arguments: Namespace) -> float:
    """Radians in one unit of the angles that the user types and reads."""
    return math.pi / 180 if getattr(arguments, "degrees", False) else 1.0


def read_pose(arguments: Namespace, flag: str, words: Sequence[str]) -> tuple[Array, bool]:
    """The transform of x y z [roll pitch yaw | qx qy qz qw], and whether it had an orientation."""
    from ..spatial import from_pose, transform

    values = numbers(flag, words, (3, 6, 7))
    if len(values) == 7:
        return from_pose(values[:3], values[3:]), True
    refuse_pi_in_degrees(arguments, flag, words)
    rpy = [angle * angle_unit(arguments) for angle in values[3:]]
    if any(abs(angle) > 2 * math.pi + 0.01 for angle in rpy):
        raise KinematicsError(f"{flag} has an angle of over a turn; for degrees, add --degrees")
    return transform(values[:3], rpy or (0, 0, 0)), bool(rpy)


def refuse_pi_in_degrees(arguments: Namespace, flag: str, words: Sequence[str]) -> None:
    if angle_unit(arguments) != 1 and any(map(mentions_pi, words)):
        raise KinematicsError(f"{flag} has a multiple of pi, but --degrees is on; drop one of them")


def refuse_overwriting(arguments: Namespace, flag: str, target: str | None, *sources: Any) -> None:
    """Raise if `target` is one of the model's files, or of the other `sources`."""
    for source in (arguments.model, *arguments.calibration, *arguments.identified, *sources):
        if source and target and _resolved(source) == _resolved(target):
            raise KinematicsError(f"{flag} would overwrite {source}; choose another name")


def _resolved(path: str) -> str:
    return os.path.realpath(os.path.expanduser(path))


def read_xacro_args(arguments: Namespace) -> dict[str, str] | None:
    xacro_args = {}
    for pair in arguments.xacro_arg:
        name, equals, value = pair.partition("=")
        if not equals:
            raise KinematicsError(f"--xacro-arg {pair!r} must have the form NAME:=VALUE")
        xacro_args[name.removesuffix(":")] = value
    return xacro_args or None


def load_arm(arguments: Namespace) -> Arm:
    """The arm that `add_model`'s options describe."""
    from ..loaders.load import load
    from ..model.description import unused_name

    link = arguments.tip
    if arguments.calibration:
        from ..calibration.files import carrier, load_calibration

        link = link if arguments.tool else carrier(link, arguments.calibration)
    arm = load(
        arguments.model,
        arguments.base,
        link,
        xacro_args=read_xacro_args(arguments),
        package_dirs=arguments.package_dir,
    )
    if arguments.tool:
        offset = read_pose(arguments, "--tool", arguments.tool)[0]
        arm = arm.with_frame(unused_name("tool", arm.frame_names), offset=offset, tip=True)
    chosen = arm.tip if arguments.tool else arguments.tip
    for path in arguments.calibration:
        arm = load_calibration(arm, path)
        arm = arm.replace(tip=chosen) if chosen in arm.frame_names else arm
    for path in arguments.identified:
        from ..identification.files import load_identified

        arm = load_identified(arm, path)
    return arm
