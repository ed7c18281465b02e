"""Says what would keep an arm from moving, and how to fix it. It commands nothing."""

import math
import os
from typing import Any, NamedTuple

import rclpy
import yaml
from rclpy.exceptions import NameValidationException
from rclpy.signals import SignalHandlerOptions
from rclpy.validate_full_topic_name import validate_full_topic_name
from rclpy.validate_namespace import validate_namespace

from ...compilation import require_compiled
from ...errors import KinematicsError
from ...model import Arm
from ..core.client import Client
from ..core.discovery import join
from ..core.middleware import check_confinement
from .commands import candidates, check_commands, check_status
from .findings import Finding
from .model import chain_parameters, find_arm
from .states import check_clocks, check_states, simulated
from .survey import Survey, survey


class Report(NamedTuple):
    seen: Survey
    arm: Arm | None
    findings: list[Finding]  #: those that block come first


def examine(namespace: str, seconds: float, given: dict[str, Any], controller: str = "") -> Report:
    """Join the graph that the environment names, and `diagnose` it."""
    namespace = "/" + namespace.strip("/")
    try:
        validate_namespace(namespace)
        validate_full_topic_name(join(namespace, given.get("joint_states_topic", "joint_states")))
    except NameValidationException as error:
        raise KinematicsError(str(error)) from error
    check_confinement()
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    client = Client(f"doctor_{os.getpid()}", namespace, patience=max(3 * seconds, 4.0))
    try:
        return diagnose(client, seconds, given, controller)
    finally:
        client.close()
        rclpy.try_shutdown()


def diagnose(client: Client, seconds: float, given: dict[str, Any], controller: str = "") -> Report:
    """Listen for `seconds` in `client`'s namespace. `given` outranks the nodes' parameters."""
    seen = survey(client, seconds, given.get("joint_states_topic", ""), controller)
    arm, findings = find_arm(seen, given)
    if not (seen.nodes or seen.description.publishers or seen.joint_states.publishers):
        fault = f"no other node is visible in ROS domain {os.environ.get('ROS_DOMAIN_ID') or 0}"
        fix = "start the driver, with this shell's ROS_DOMAIN_ID, discovery range and middleware"
        return Report(seen, arm, [Finding("no_graph", fault, fix), *_check_compiled(seen)])
    findings += [*_check_nodes(seen), *check_states(seen, arm), *check_clocks(seen)]
    findings += check_commands(seen, arm)
    if not any(finding.blocks for finding in findings):  # or it would repeat one of them
        findings += check_status(seen)
    findings += _check_compiled(seen)
    return Report(seen, arm, sorted(findings, key=lambda finding: not finding.blocks))


def _check_compiled(seen: Survey) -> list[Finding]:
    """Of this shell. A twist_controller that is at work has Numba, wherever it runs."""
    try:
        require_compiled()
    except KinematicsError as error:
        fault, _, fix = str(error).rpartition(". ")
        blocks = any(finding.blocks for finding in check_status(seen))
        return [Finding("uncompiled", f"in this shell, {fault}", fix, blocks)]
    return []


def _check_nodes(seen: Survey) -> list[Finding]:
    findings = []
    if not seen.settled:
        fault = "nodes kept coming or going, so this report may be incomplete"
        findings.append(Finding("unsettled", fault, "let them start, or raise --seconds"))
    for name, parameters in seen.parameters.items():
        node = join(seen.namespace, name)
        if seen.nodes.count(node) > 1:
            fix = (
                "stop all but one, though a killed node stays listed for some seconds; if one is "
                f"the driver's, launch ours with {name}_name:=another"
            )
            findings.append(Finding("duplicate_node", f"{node} runs more than once", fix))
        elif not parameters:
            fix = "wait a minute, because a first start compiles; then read its log"
            blocks = name == seen.twist_controller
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
    if seen.extra_joint_states:
        values["extra_joint_states_topics"] = [topic.name for topic in seen.extra_joint_states]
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
