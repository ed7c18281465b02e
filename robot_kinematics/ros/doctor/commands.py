"""The doctor's checks of the way from twist_controller to the arm's controller."""

from collections.abc import Iterator
from typing import Any

from ...model import Arm
from ..core.qos import RELIABLE
from .findings import Finding, mismatches, names
from .survey import ARRAY, TRAJECTORY, Controller, Survey, Topic, join, owner

_KINDS = ("position", "trajectory", "velocity")  # the safest first
_AT_WORK = ("OK", "IDLE")


def candidates(seen: Survey, arm: Arm | None) -> list[Controller]:
    """The controllers that could move `arm`: active ones first, and then the safest kind."""
    chain = set(arm.joint_names if arm else ())
    usable = [
        c for c in seen.controllers if c.kind in _KINDS and (not c.joints or chain <= set(c.joints))
    ]
    return sorted(usable, key=lambda c: (c.state != "active", not c.joints, _KINDS.index(c.kind)))


def check_commands(seen: Survey, arm: Arm | None) -> Iterator[Finding]:
    name, settings = (
        join(seen.namespace, "twist_controller"),
        seen.parameters.get("twist_controller"),
    )
    found = [f"{c.topic} (output: {c.kind})" for c in candidates(seen, arm)]
    choose = (
        f"set command_topic to one of: {names(found)}"
        if found
        else ("load a position or trajectory controller, and set command_topic to its topic")
    )
    if settings is None:
        others = [node for node in seen.nodes if node.endswith("/twist_controller")]
        hint = f"; or give this command the namespace of {names(others)}" if others else ""
        fix = f"ros2 launch robot_kinematics arm.launch.py{hint}"
        yield Finding("no_twist_controller", f"{name} is not running", fix)
    elif seen.commands:
        yield from _check_topic(seen, seen.commands, settings, arm, choose)
    elif settings:
        yield Finding("no_command_topic", f"{name} has not been told what to command", choose)


def check_status(seen: Survey) -> Iterator[Finding]:
    """What twist_controller itself says: paused, at a limit, no collision geometry and so on."""
    for _, message in seen.statuses[-1:]:
        status = {value.key: value.value for value in message.values}.get("status", "")
        if status not in _AT_WORK:
            yield Finding(
                "status",
                f"twist_controller says: {message.message:.2000}",
                f"follow {join(seen.namespace, 'twist_controller/status')} while you correct it",
                status in ("WAITING", "PAUSED", "REFUSED", "NOT_FOLLOWING"),
            )


def _check_topic(
    seen: Survey, topic: Topic, settings: dict[str, Any], arm: Arm | None, choose: str
) -> Iterator[Finding]:
    output = settings.get("output")
    if not topic.subscribers:
        yield Finding("nobody_listens", f"nobody subscribes to {topic.name}", choose)
    kind = TRAJECTORY if output == "trajectory" else ARRAY
    yield from mismatches(topic, kind, RELIABLE, True, "set output to what that controller takes")
    rivals = [owner(endpoint) for endpoint in topic.publishers]
    if (own := join(seen.namespace, "twist_controller")) in rivals:
        rivals.remove(own)
    if rivals:
        fault = f"{names(rivals)} can also publish on {topic.name}, and the last message wins"
        yield Finding("rival_commands", fault, "let only one of them send at a time", False)
    for controller in seen.controllers:
        if controller.topic == topic.name:
            yield from _check_controller(controller, settings, arm, choose)


def _check_controller(
    controller: Controller, settings: dict[str, Any], arm: Arm | None, choose: str
) -> Iterator[Finding]:
    node, kind, theirs = controller.node, controller.kind, controller.joints
    output, ours = settings.get("output"), settings.get("command_joints") or []
    ours = [ours] if isinstance(ours, str) else [name for name in ours if name]
    if controller.state not in ("", "active"):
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
    if lacking:
        yield Finding("controller_joints", f"{node} does not command {names(lacking)}", choose)
    elif ours and theirs and arrange(ours) != arrange(theirs):
        fault = f"command_joints is {names(ours)}, but {node} has {names(theirs)}"
        yield Finding(
            "joint_order", fault, "remove command_joints, or give it the controller's order"
        )
