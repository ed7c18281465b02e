"""What the launch files do with their arguments."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, LogInfo, Shutdown, TimerAction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from ..errors import KinematicsError, unknown_name
from .core.node_names import renamed
from .environment import announce_demo, config_file, isolate

ARM_NODES = ("pose_publisher", "twist_controller", "ik_server", "gravity_compensator")
_HEAD_START = 1.5  # s for which what jogging needs has the cores to itself, if they are few
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


def node_arguments(kinds: Iterable[str]) -> list[Any]:
    """The arguments that `nodes` reads in every launch file."""
    descriptions = {
        "namespace": "The driver's namespace.",
        "base": "The chain's first link. Empty: the config's, or the evident one.",
        "tip": "The chain's last link. Empty: the config's, or the evident one.",
        **{f"{kind}_name": f"Another name for {kind}. Empty: the config's." for kind in kinds},
    }
    return [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in descriptions.items()
    ]


def nodes(context: Any, kinds: Sequence[str]) -> list[Any]:
    """These nodes, with the config file and, above it, each argument that is not empty."""
    given = context.launch_configurations
    overrides: dict[str, Any] = {
        name: ParameterValue(given[name], value_type=str)
        for name in ("model", "base", "tip")
        if given[name]
    }
    if given.get("use_sim_time"):
        overrides["use_sim_time"] = _flag(context, "use_sim_time")
    config, names = renamed(_config(given["config"]), {k: given[f"{k}_name"] for k in kinds})
    parameters = [config, *([overrides] if overrides else [])]
    actions = {
        kind: Node(
            package="robot_kinematics",
            executable=kind,
            # With both of these, the overrides also outrank a config's section for one node.
            name=name,
            namespace=given["namespace"],
            parameters=parameters,
            output="screen",
            on_exit=Shutdown() if kind == "simulated_arm" else None,
        )
        for kind, name in names.items()
    }
    if (os.cpu_count() or 1) >= len(actions):
        return list(actions.values())
    first = [actions.pop(kind) for kind in ("simulated_arm", "twist_controller") if kind in actions]
    return [*first, TimerAction(period=_HEAD_START, actions=list(actions.values()))]


def isolation(context: Any) -> list[Any]:
    """Move everything that starts after this to a domain of its own."""
    wanted = context.launch_configurations["domain_id"]
    if wanted and not wanted.isdecimal():
        raise KinematicsError(f"domain_id must be a whole number; got {wanted!r}")
    isolate(int(wanted) if wanted else None)
    if not wanted:
        announce_demo()
    shared = (
        "ROS_DOMAIN_ID",
        "ROS_AUTOMATIC_DISCOVERY_RANGE",
        "ROS_LOCALHOST_ONLY",
    )
    settings = " ".join(f"{name}={os.environ[name]}" for name in shared if name in os.environ)
    return [LogInfo(msg=f"To reach the demo from another terminal: export {settings}")]


def viewer(context: Any) -> list[Any]:
    """RViz and the transforms that it needs, if the argument `rviz` asks for them."""
    if not _flag(context, "rviz"):
        return []
    from ..loaders.load import load, read_model  # Only here: every node waits for this process.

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
