"""Which middlewares obey the variables that keep ROS on one machine.

rmw_zenoh does not: its nodes join the local router, and reach whatever that is connected to.
"""

import os
import sys
from pathlib import Path

from ...errors import KinematicsError

_CONFINABLE = ("rmw_fastrtps_cpp", "rmw_cyclonedds_cpp", "rmw_fastrtps_dynamic_cpp")
_ZENOH = "rmw_zenoh_cpp"


def require_confinable() -> None:
    """Raise unless the middleware is known to stay on this machine when it is told to.

    It is too late to choose another: importing rclpy loads it.
    """
    if (chosen := _in_use()) not in ("", *_CONFINABLE):
        raise KinematicsError(
            f"{chosen} cannot be kept on this machine, out of reach of a real arm. In this "
            f"terminal: export RMW_IMPLEMENTATION={_CONFINABLE[0]}"
        )


def check_confinement() -> None:
    """Raise if the environment asks for one machine, and the middleware would ignore that."""
    for name, values in {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": ("LOCALHOST", "OFF"),
        "ROS_LOCALHOST_ONLY": ("1",),
    }.items():
        if os.environ.get(name) in values and _in_use() == _ZENOH:
            raise KinematicsError(
                f"{_ZENOH} ignores {name}={os.environ[name]}, so other machines could command the "
                f"arm. Use a DDS middleware; or restrict the Zenoh router, and unset {name}"
            )


def _in_use() -> str:
    """The middleware that ROS will load, or nothing if there is no ROS."""
    if chosen := os.environ.get("RMW_IMPLEMENTATION"):
        return chosen
    prefixes = [*os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep), sys.prefix]
    index = "share/ament_index/resource_index/rmw_typesupport/rmw_*_cpp"
    installed = {path.name for prefix in prefixes for path in Path(prefix).glob(index)}
    # ROS takes its default, Fast DDS, or else the first that it finds.
    return _CONFINABLE[0] if _CONFINABLE[0] in installed else min(installed, default="")
