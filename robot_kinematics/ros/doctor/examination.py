"""Says what would keep an arm from moving, and how to fix it. It commands nothing."""

import contextlib
import math
import os
from typing import Any, NamedTuple

import rclpy
import yaml
from rclpy.exceptions import NameValidationException
from rclpy.signals import SignalHandlerOptions
from rclpy.validate_full_topic_name import validate_full_topic_name
from rclpy.validate_namespace import validate_namespace

from ...errors import KinematicsError
from ...model import Arm
from ..core.client import Client
from .commands import candidates, check_commands, check_status
from .findings import Finding
from .model import chain_parameters, find_arm
from .states import check_clocks, check_states, simulated
from .survey import Survey, join, pause, survey


class Report(NamedTuple):
    seen: Survey
    arm: Arm | None
    findings: list[Finding]  #: those that block come first


def examine(namespace: str, seconds: float, given: dict[str, Any]) -> Report:
    """Join the graph that the environment names, and `diagnose` it."""
    namespace = "/" + namespace.strip("/")
    try:
        validate_namespace(namespace)
        validate_full_topic_name(join(namespace, given.get("joint_states_topic", "joint_states")))
    except NameValidationException as error:
        raise KinematicsError(str(error)) from error
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    client = Client(f"doctor_{os.getpid()}", namespace, patience=max(seconds, 2.0))
    try:
        with contextlib.suppress(TimeoutError):  # A lost announcement comes again in 3 s.
            client.wait(lambda: len(client.node.get_node_names()) > 1, timeout=4 * seconds)
        pause(client, seconds)  # for the rest of discovery
        return diagnose(client, seconds, given)
    finally:
        client.close()
        rclpy.try_shutdown()


def diagnose(client: Client, seconds: float, given: dict[str, Any]) -> Report:
    """Listen for `seconds` in `client`'s namespace. `given` outranks the nodes' parameters."""
    seen = survey(client, seconds, given.get("joint_states_topic", ""))
    arm, findings = find_arm(seen, given)
    if not (seen.nodes or seen.description.publishers or seen.joint_states.publishers):
        fault = f"no other node is visible in ROS domain {os.environ.get('ROS_DOMAIN_ID') or 0}"
        fix = "start the driver, with this shell's ROS_DOMAIN_ID, discovery range and middleware"
        return Report(seen, arm, [Finding("no_graph", fault, fix)])
    findings += [*_check_nodes(seen), *check_states(seen, arm), *check_clocks(seen)]
    findings += check_commands(seen, arm)
    if not any(finding.blocks for finding in findings):  # or it would repeat one of them
        findings += check_status(seen)
    return Report(seen, arm, sorted(findings, key=lambda finding: not finding.blocks))


def _check_nodes(seen: Survey) -> list[Finding]:
    findings = []
    for name, parameters in seen.parameters.items():
        node = join(seen.namespace, name)
        if seen.nodes.count(node) > 1:
            fix = "stop all but one; a killed node stays listed for some seconds"
            findings.append(Finding("duplicate_node", f"{node} runs more than once", fix))
        if not parameters:
            fix = "wait a minute, because a first start compiles; then read its log"
            blocks = name == "twist_controller"
            findings.append(Finding("no_answer", f"{node} does not answer", fix, blocks))
    return findings


def config_text(report: Report, given: dict[str, Any]) -> str:
    """A parameter file for what was found. The lines that would move the arm are comments."""
    seen, arm, _ = report
    if arm is None:
        raise KinematicsError("no config was written, because there is no model; give --model")
    values = {
        **{name: value for name, value in chain_parameters(seen).items() if value != ""},
        **given,
        "base": arm.base,
        "tip": arm.tip,
        "joint_states_topic": seen.joint_states.name,
        "use_sim_time": simulated(seen),
    }
    lines = [
        f"    {name if name.isidentifier() else _yaml(name)}: {_yaml(value)}"
        for name, value in values.items()
    ]
    controllers = candidates(seen, arm)
    if controllers:
        lines.append("    # To let twist_controller move the arm, uncomment one of these groups.")
    for controller in controllers:
        group: dict[str, Any] = {"output": controller.kind, "command_topic": controller.topic}
        if controller.joints:
            group["command_joints"] = controller.joints
        lines += [
            "",
            *(["    ## Not active now:"] if controller.state not in ("", "active") else []),
        ]
        lines += [f"    # {name}: {_yaml(value)}" for name, value in group.items()]
    return "\n".join(["/**:", "  ros__parameters:", *lines, ""])


def _yaml(value: Any) -> str:
    """On one line, with all text quoted: ROS would read a bare y or 1e3 as another type."""
    if isinstance(value, str):
        return yaml.safe_dump(value, default_style='"', width=math.inf).strip()
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    return yaml.safe_dump(value).split()[0]
