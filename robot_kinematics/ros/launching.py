"""What the launch files do with their arguments."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, LogInfo, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from ..errors import KinematicsError, unknown_name
from ..loaders.load import load, read_model
from .environment import announce_demo, config_file, isolate

ARM_NODES = ("pose_publisher", "twist_controller", "ik_server", "gravity_compensator")
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


def chain_arguments() -> list[Any]:
    descriptions = {
        "namespace": "The driver's namespace.",
        "base": "The chain's first link. Empty: the config's, or the evident one.",
        "tip": "The chain's last link. Empty: the config's, or the evident one.",
    }
    return [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in descriptions.items()
    ]


def nodes(context: Any, names: Iterable[str]) -> list[Any]:
    """These nodes, with the config file and, above it, each argument that is not empty."""
    given = context.launch_configurations
    overrides: dict[str, Any] = {
        name: ParameterValue(given[name], value_type=str)
        for name in ("model", "base", "tip")
        if given[name]
    }
    if given.get("use_sim_time"):
        overrides["use_sim_time"] = _flag(context, "use_sim_time")
    parameters = [_config(given["config"]), *([overrides] if overrides else [])]
    return [
        Node(
            package="robot_kinematics",
            executable=name,
            # With both of these, the overrides also outrank a config's section for one node.
            name=name,
            namespace=given["namespace"],
            parameters=parameters,
            output="screen",
            on_exit=Shutdown() if name == "simulated_arm" else None,
        )
        for name in names
    ]


def isolation(context: Any) -> list[Any]:
    """Move everything that starts after this to a domain of its own."""
    wanted = context.launch_configurations["domain_id"]
    if wanted and not wanted.isdecimal():
        raise KinematicsError(f"domain_id must be a whole number; got {wanted!r}")
    domain_id = isolate(int(wanted) if wanted else None)
    if not wanted:
        announce_demo()
    return [
        LogInfo(msg=f"To reach the demo from another terminal: export ROS_DOMAIN_ID={domain_id}")
    ]


def viewer(context: Any) -> list[Any]:
    """RViz and the transforms that it needs, if the argument `rviz` asks for them."""
    if not _flag(context, "rviz"):
        return []
    given = context.launch_configurations
    urdf = read_model(given["model"])[1]
    text = urdf.decode("utf-8-sig", "replace") if isinstance(urdf, bytes) else urdf
    base = load(given["model"], given["base"] or None, given["tip"] or None).base
    return [
        Node(
            package="robot_state_publisher",
            executable="robot_state_publisher",
            namespace=given["namespace"],
            parameters=[{"robot_description": ParameterValue(text, value_type=str)}],
        ),
        Node(
            package="rviz2",
            executable="rviz2",
            namespace=given["namespace"],
            arguments=["-d", str(config_file("arm.rviz")), "-f", base],
        ),
    ]


def _config(name: str) -> Path:
    """launch_ros would only warn about a missing file, and start the nodes without it."""
    path = Path(name).expanduser()
    if path.is_file():
        return path.absolute()
    if path.name != name:
        raise KinematicsError(f"there is no config file {path}")
    return config_file(name)


def _flag(context: Any, name: str) -> bool:
    word = context.launch_configurations[name]
    if word.lower() not in _TRUTH:
        raise unknown_name(f"value of {name}:", word, ["true", "false"])
    return _TRUTH[word.lower()]
