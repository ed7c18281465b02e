"""Publishes the target, the command and the tracking error with one stamp, for datasets."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, TwistStamped
from sensor_msgs.msg import JointState

from ...arrays import Array
from ...control.gate.law import Setpoint
from ...control.twist.multi_arm import MultiArmController
from ...control.twist.teleoperation import Teleoperation
from ...orientation import vector_from_rotation
from ..core.arm_node import ArmNode
from ..core.base_node import DISPLAY_PERIOD, Port, private
from ..core.messages import doubles, write_pose, write_twist
from ..core.parameters import Parameter
from .twist_channel import Channel

_POSE, _JOINTS = "geometry_msgs/PoseStamped", "sensor_msgs/JointState"
_POSES, _STATES = ("target", "command", "measured"), ("joint_target", "joint_command")

TRACKING_PARAMETERS = (
    Parameter("tracking_rate", 100.0, "The most samples a second on ~/tracking.", 1, live=True),
)
TRACKING_PORTS = (
    Port("out", "~/tracking/target", _POSE, "The tip's. Without one, the command."),
    Port("out", "~/tracking/command", _POSE, "The tip, for the joints that were sent."),
    Port("out", "~/tracking/measured", _POSE, "The tip, for the latest joint states."),
    Port(
        "out",
        "~/tracking/error",
        "geometry_msgs/TwistStamped",
        "From measured to target, in the base's axes: a shift in m and a rotation vector in rad.",
    ),
    Port("out", "~/tracking/joint_target", _JOINTS, "The joints'. Without one, the command."),
    Port("out", "~/tracking/joint_command", _JOINTS, "What was sent. At rest, the joint states."),
    Port("out", "~/<name>/tracking/...", "as above", "The first four, for that one of `arms`."),
    Port("out", "~/display/target", _POSE, "The target, ten times a second while it moves."),
)


class Tracking:
    """Call `publish` after each cycle. Only topics that somebody reads cost any time."""

    def __init__(self, node: ArmNode, channels: Sequence[Channel]) -> None:
        self._node, self._channels, self._due = node, channels, -math.inf
        kinds = {**dict.fromkeys(_POSES, PoseStamped), "error": TwistStamped}
        topics = [(k, *item) for k in range(len(channels)) for item in kinds.items()]
        self._topics = [
            (k, key, kind(), node.advertise(kind, private(channels[k].name, f"tracking/{key}")))
            for k, key, kind in (*topics, *((0, key, JointState) for key in _STATES))
        ]
        self._read: list[tuple[int, str, Any, Any]] = []
        self._display, self._shown = node.advertise(PoseStamped, "~/display/target"), PoseStamped()
        self._show = False
        node.every(DISPLAY_PERIOD, self._find_readers, wall=True)

    def publish(self, session: Teleoperation, now: float) -> None:
        if self._show:
            self._display_target(session)
        node, interval = self._node, 1 / self._node.settings["tracking_rate"]
        early = 0 < self._due - 0.5 * session.controller.period - now < interval
        if early or not (self._read and session.gate.watch.readings.trusted(now)):
            return
        self._due = max(self._due, now - 0.5 * interval) + interval
        self._due = min(self._due, now + interval)
        q, stamp = node.states.q, node.get_clock().now().to_msg()
        command, aims = session.sent or Setpoint(q, 0 * q), session.last and not session.move
        joint_target = session.controller.joint_target if aims else None
        states = dict(
            zip(_STATES, (command.q if joint_target is None else joint_target, command.q))
        )
        poses: dict[int, dict[str, Array]] = {}
        for k, key, message, publisher in self._read:
            channel = self._channels[k]
            if key in _STATES:
                message.name = node.arm.joint_names
                message.position = doubles(states[key])
                message.velocity = doubles(command.qd) if key == "joint_command" else []
            else:
                if k not in poses:
                    T, target = channel.tip_pose(command.q), _target(session, channel)
                    target = T if target is None else target
                    poses[k] = dict(zip(_POSES, (target, T, channel.tip_pose(q))))
                message.header.frame_id = channel.arm.base
                _fill(message, key, poses[k])
            message.header.stamp = stamp
            publisher.publish(message)

    def _display_target(self, session: Teleoperation) -> None:
        self._show, channel, message = False, self._channels[0], self._shown
        if session.sent:
            target = _target(session, channel)
            message.header.frame_id, message.header.stamp = channel.arm.base, self._node.stamp()
            write_pose(channel.tip_pose(session.sent.q) if target is None else target, message.pose)
            self._display.publish(message)

    def _find_readers(self) -> None:
        self._show = self._display.get_subscription_count() > 0
        self._read = [topic for topic in self._topics if topic[-1].get_subscription_count()]


def _target(session: Teleoperation, channel: Channel) -> Array | None:
    controller = session.controller
    if session.move or not session.last:
        return None
    if isinstance(controller, MultiArmController):
        return controller.targets[channel.index]
    return controller.target


def _fill(message: Any, key: str, poses: dict[str, Array]) -> None:
    if key in poses:
        write_pose(poses[key], message.pose)
        return
    target, measured = poses["target"], poses["measured"]
    turn = vector_from_rotation(target[:3, :3] @ measured[:3, :3].T)
    write_twist(np.concatenate([target[:3, 3] - measured[:3, 3], turn]), message.twist)
