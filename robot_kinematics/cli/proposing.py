"""What `identify --propose` and `calibrate --propose` share."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

import robot_kinematics as rk

from . import options, output


def add_options(group: Any) -> None:
    options.add_numbers(group, "--start", "the joint positions where the arm stands, in the open")
    group.add_argument(
        "--reach",
        type=float,
        default=1.5,
        help="how far each joint may go from the start, in radians (default: 1.5)",
    )
    group.add_argument(
        "--obstacles", metavar="FILE", help="a YAML file of obstacles (default: a floor at z = 0)"
    )
    group.add_argument("--srdf", metavar="FILE", help="skip the pairs of links that it disables")
    group.add_argument("--no-collisions", action="store_true", help="do not check for collisions")


def start(arm: rk.Arm, arguments: Namespace, scales: Any = None) -> Any:
    """--start in SI units, if each joint's number is in units of `scales`."""
    if not arguments.start:
        raise rk.KinematicsError(f"--propose needs --start, for {', '.join(arm.joint_names)}")
    options.refuse_pi_in_degrees(arguments, "--start", arguments.start)
    values = options.numbers("--start", arguments.start, (arm.dof,))
    return values if scales is None else scales * values


def collisions(arm: rk.Arm, arguments: Namespace) -> Any:
    if arguments.no_collisions:
        output.warn("this motion is not checked for collisions")
        return None
    try:
        model = rk.load_collision_model(
            None,
            arm,
            arguments.package_dir,
            srdf=arguments.srdf,
            xacro_args=options.read_xacro_args(arguments),
        )
    except rk.KinematicsError as error:
        raise rk.KinematicsError(f"{error}. Or plan unchecked, with --no-collisions") from error
    return model.with_obstacles(arguments.obstacles or {"floor": 0.0})


def write(arguments: Namespace, columns: dict[str, Any]) -> None:
    """The plan as CSV, to --output or printed."""
    from ..loaders.csv_files import to_csv

    text = to_csv({name: values.round(9) + 0.0 for name, values in columns.items()})
    if arguments.output:
        output.save(arguments.output, text)
    else:
        print(text, end="")
