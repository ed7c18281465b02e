"""The doctor's checks of the way from twist_controller to the arm's controller."""

from collections.abc import Iterator
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus

from ...model import Arm
from ..core.discovery import in_namespace, join, owner
from ..core.qos import RELIABLE
from .findings import Finding, mismatches, names
from .queries import ARRAY, TRAJECTORY, UNKNOWN, Controller
from .survey import Survey, Topic

_KINDS = ("position", "trajectory", "velocity")  # the safest first


def candidates(seen: Survey, arm: Arm | None) -> list[Controller]:
    """The controllers that could move `arm`: active ones first, and then the safest kind."""
    chain = set(arm.joint_names if arm else ())
    usable = [
        c for c in seen.controllers if c.kind in _KINDS and (not c.joints or chain <= set(c.joints))
    ]
    return sorted(usable, key=lambda c: (c.state != "active", not c.joints, _KINDS.index(c.kind)))


def check_commands(seen: Survey, arm: Arm | None) -> Iterator[Finding]:
    name, settings = join(seen.namespace, seen.twist_controller), seen.twist_settings
    others = [node for node in seen.twist_controllers if node != name]
    found = [f"{c.topic} (output: {c.kind})" for c in candidates(seen, arm)]
    choose = (
        f"set command_topic to one of: {names(found)}"
        if found
        else ("load a position or trajectory controller, and set command_topic to its topic")
    )
    if not seen.twist_controller:
        hint = f"; or give this command the namespace and name of {names(others)}" if others else ""
        fault = f"robot_kinematics' twist_controller is not running in {seen.namespace}"
        yield Finding(
            "no_twist_controller", fault, f"ros2 launch robot_kinematics arm.launch.py{hint}"
        )
        return
    if others := [node for node in others if in_namespace(node, seen.namespace)]:
        fault = f"{name} was examined, but not {names(others)}"
        yield Finding("other_controllers", fault, "name each with --controller", False)
    if settings and seen.commands:
        yield from _check_topic(seen, seen.commands, settings, arm, choose)
    elif settings:
        fault = f"{name} has no command_topic, so it makes a dry run"
        yield Finding("no_command_topic", fault, choose)


def check_status(seen: Survey) -> Iterator[Finding]:
    """What twist_controller itself says: paused, a rival, no collision geometry and so on."""
    topic = join(seen.namespace, f"{seen.twist_controller}/status")
    if not seen.statuses:
        yield Finding("no_answer", f"nothing came on {topic}", "read that node's log")
    for _, message in seen.statuses[-1:]:
        status = {value.key: value.value for value in message.values}.get("status", "")
        if message.level != DiagnosticStatus.OK:
            yield Finding(
                "status",
                f"{seen.twist_controller} says: {message.message:.2000}",
                f"follow {topic} while you correct it",
                message.level != DiagnosticStatus.WARN or status in ("PAUSED", "REFUSED"),
            )


def _check_topic(
    seen: Survey, topic: Topic, settings: dict[str, Any], arm: Arm | None, choose: str
) -> Iterator[Finding]:
    output = settings.get("output")
    takers = [controller for controller in seen.controllers if controller.topic == topic.name]
    strangers = [owner(peer) for peer in topic.subscribers]
    if not (takers or strangers):
        yield Finding("nobody_listens", f"no controller subscribes to {topic.name}", choose)
    elif not takers:
        fault = f"cannot tell whether {names(strangers)} applies what comes on {topic.name}"
        yield Finding("unknown_listener", fault, f"if it is not the driver, {choose}", False)
    kind = TRAJECTORY if output == "trajectory" else ARRAY
    yield from mismatches(topic, kind, RELIABLE, True, "set output to what that controller takes")
    rivals = [owner(endpoint) for endpoint in topic.publishers]
    if (own := join(seen.namespace, seen.twist_controller)) in rivals:
        rivals.remove(own)
    if rivals:
        fault = f"{names(rivals)} can also publish on {topic.name}, and the last message wins"
        yield Finding("rival_commands", fault, "let only one of them send at a time", False)
    for controller in takers:
        yield from _check_controller(controller, settings, arm, choose)


def _check_controller(
    controller: Controller, settings: dict[str, Any], arm: Arm | None, choose: str
) -> Iterator[Finding]:
    node, kind, theirs = controller.node, controller.kind, controller.joints
    output, ours = settings.get("output"), settings.get("command_joints") or []
    ours = [ours] if isinstance(ours, str) else [name for name in ours if name]
    if controller.state == UNKNOWN:
        yield Finding(
            "unknown_controller",
            f"cannot tell whether {node} is active: it or its manager gave no answer",
            "install controller_manager_msgs here; on a slow network, raise --seconds",
        )
    elif controller.state not in ("", "active"):
        yield Finding(
            "inactive_controller",
            f"{node} is {controller.state}, so it ignores commands",
            f"ros2 control switch_controllers --activate {node.rpartition('/')[2]}, with "
            "--deactivate for the controller that has the joints now",
        )
    if kind and kind != output and "trajectory" not in (kind, output):
        fault = f"{node} would take {output} commands for {kind} commands"
        yield Finding("wrong_output", fault, f"set output: {kind}" if kind in _KINDS else choose)
    lacking = [name for name in arm.joint_names if name not in theirs] if arm and theirs else []
    arrange = sorted if kind == "trajectory" else list  # a trajectory names its joints
    if lacking and not any(name.startswith("controllers.") for name in settings):
        yield Finding("controller_joints", f"{node} does not command {names(lacking)}", choose)
    elif ours and theirs and arrange(ours) != arrange(theirs):
        fault = f"command_joints is {names(ours)}, but {node} has {names(theirs)}"
        yield Finding(
            "joint_order", fault, "remove command_joints, or give it the controller's order"
        )
