"""The command `doctor`: what would keep the arm in a running ROS graph from moving."""

import importlib.util
import os
from argparse import ArgumentParser, Namespace
from typing import Any

from ..errors import KinematicsError
from ..saving import save_file
from . import options, output

_SECONDS = (0.5, 60.0)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--namespace", default="/", help="the arm's namespace (default: /)")
    parser.add_argument(
        "--controller", metavar="NAME", default="", help="which twist_controller, if several run"
    )
    for flag, metavar, text in (
        ("--model", "MODEL", "a model file or built-in arm"),
        ("--base", "LINK", "the chain's base"),
        ("--tip", "LINK", "the chain's tip"),
        ("--joint-states-topic", "TOPIC", "where the driver publishes"),
    ):
        parser.add_argument(flag, metavar=metavar, help=f"{text} (default: as the nodes have it)")
    options.add_xacro(parser)
    parser.add_argument(
        "--seconds",
        type=float,
        default=2.0,
        help="how long the graph must be quiet, and how long to listen (default: 2)",
    )
    parser.add_argument("--write-config", metavar="FILE", help="write a new parameter file")
    options.add_output(parser, degrees=False)


def run(arguments: Namespace) -> int:
    if not _SECONDS[0] <= arguments.seconds <= _SECONDS[1]:
        raise KinematicsError("--seconds must be from {:g} to {:g}".format(*_SECONDS))
    if importlib.util.find_spec("rclpy") is None:
        raise KinematicsError("doctor needs ROS 2: source your ROS install, or add the [ros] extra")
    from ..ros.doctor.examination import config_text, examine

    wanted = ("model", "base", "tip", "joint_states_topic")
    given = {name: getattr(arguments, name) for name in wanted}
    given["xacro_args"] = arguments.xacro_arg
    given["package_dirs"] = [os.path.abspath(folder) for folder in arguments.package_dir]
    given["calibration"] = [os.path.abspath(path) for path in arguments.calibration]
    given = {name: value for name, value in given.items() if value}
    if os.path.isfile(given.get("model", "")):
        given["model"] = os.path.abspath(given["model"])
    report = examine(arguments.namespace, arguments.seconds, given, arguments.controller)
    healthy = not any(finding.blocks for finding in report.findings)
    if arguments.json:
        output.print_json({"healthy": healthy, **_summary(report), "findings": report.findings})
    else:
        _print(report, healthy)
    if arguments.write_config:
        _write(arguments.write_config, config_text(report, given))
    return output.OK if healthy else output.PROBLEM


def _summary(report: Any) -> dict[str, Any]:
    seen, arm, _ = report
    return {
        "arm": arm and {key: getattr(arm, key) for key in ("name", "base", "tip", "joint_names")},
        "joint_states_topic": seen.joint_states.name,
        "joint_states_per_second": len(seen.states) / (seen.end - seen.start),
        "nodes": list(seen.parameters),
        "controllers": [vars(controller) for controller in seen.controllers],
    }


def _print(report: Any, healthy: bool) -> None:
    from ..ros.doctor.findings import UNCHECKED

    summary, arm = _summary(report), report.arm
    output.facts(
        {
            "Arm": f"{arm.name}: {arm.base} -> {arm.tip}, {arm.dof} joints" if arm else "unknown",
            "Joint states": "{joint_states_per_second:.0f} a second on {joint_states_topic}".format(
                **summary
            ),
            "Our nodes": ", ".join(summary["nodes"]) or "none",
        }
    )
    if rows := [(c.topic, c.kind or "-", c.state or "-") for c in report.seen.controllers]:
        output.table(["Controller topic", "Takes", "State"], rows)
    for finding in report.findings:
        label, style = ("PROBLEM", "bold red") if finding.blocks else ("warning", "yellow")
        output.say(f"{label} [{finding.code}] {finding.fault}", style)
        output.say(f"    Fix: {finding.fix}")
    if healthy and any(finding.code in UNCHECKED for finding in report.findings):
        output.say("Found no problem, but could not check everything.", "yellow")
    elif healthy:
        output.say("Found nothing that keeps the arm from moving.", "green")


def _write(path: str, text: str) -> None:
    if os.path.lexists(os.path.expanduser(path)):
        raise KinematicsError(f"{path} exists already; name a new file")
    save_file(path, text)
    output.warn(
        f"wrote {path}; use it as: ros2 launch robot_kinematics arm.launch.py config:={path}"
    )
