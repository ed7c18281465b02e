"""Sends joint commands in the form and the order that a ros2_control controller takes."""

import math
from typing import Any

import numpy as np
from rclpy.duration import Duration
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from ...arrays import Array
from ...errors import KinematicsError
from ..core.arm_node import ArmNode
from ..core.base_node import Port
from ..core.messages import doubles
from ..core.parameters import Parameter
from .controller_joints import ControllerJoints

_ARRAY = "std_msgs/Float64MultiArray"
_OWN_TOPICS = {
    "position": "~/position_commands",
    "velocity": "~/velocity_commands",
    "trajectory": "~/joint_trajectory",
}

OUTPUT_PARAMETERS = (
    Parameter("output", "position", "What the controller takes.", choices=tuple(_OWN_TOPICS)),
    Parameter(
        "command_topic", "", "The controller's topic. Empty: a private one, so nothing moves."
    ),
    Parameter(
        "command_joints",
        (),
        "The controller's joints, in its order; any off the chain are held where they are. "
        "Empty: its `joints` parameter, or else base to tip.",
        items=str,
    ),
    Parameter("trajectory_time", 0.02, "A point's time_from_start, s; at least a period.", 0, 1),
)
OUTPUT_PORTS = (
    Port("out", "~/position_commands", _ARRAY, "Unless `command_topic` names another."),
    Port("out", "~/velocity_commands", _ARRAY, "The same, for `output: velocity`."),
    Port("out", "~/joint_trajectory", "trajectory_msgs/JointTrajectory", "For `trajectory`."),
)


class JointOutput:
    """`problem()` must be empty before `begin()`, and `begin()` comes before each motion."""

    def __init__(self, node: ArmNode) -> None:
        self._node, settings = node, node.settings
        self.kind: str = settings["output"]
        self._message: Any = JointTrajectory() if self.kind == "trajectory" else Float64MultiArray()
        topic = settings["command_topic"] or _OWN_TOPICS[self.kind]
        self._publisher = node.advertise(type(self._message), topic)
        self.topic: str = self._publisher.topic_name
        named = self._publisher if settings["command_topic"] else None
        self._controller = ControllerJoints(node, named)

    @property
    def heard(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def problem(self) -> str:
        """Why nothing can be sent, or nothing."""
        given, chain = self._node.settings["command_joints"], self._node.arm.joint_names
        names, theirs = self._names(), self._controller.names
        if self._controller.pending() and not theirs:
            return f"the joints parameter of the controller behind {self.topic}"
        interface = self._controller.interface
        if interface and self.kind != "trajectory" and interface != self.kind:
            return f"output to match the controller behind {self.topic}, which takes {interface}"
        same = sorted if self.kind == "trajectory" else list
        if given and theirs and same(given) != same(theirs):
            listed = ", ".join(theirs)
            return f"command_joints to match the controller behind {self.topic}, which has {listed}"
        if not set(chain) <= set(names) or len(set(names)) < len(names):
            return (
                f"the controller's joints, {', '.join(names)}, to hold each of {', '.join(chain)}"
            )
        unheard = [name for name in names if name not in (*chain, *self._node.states.others)]
        return f"positions of {', '.join(unheard)}, which the controller holds" if unheard else ""

    def begin(self) -> None:
        node, names = self._node, self._names()
        arm = node.arm
        self._columns = np.array([names.index(name) for name in arm.joint_names])
        held = {} if self.kind == "velocity" else node.states.others
        self._values = np.array([held.get(name, 0.0) for name in names])
        self._endless = np.array([joint.kind == "continuous" for joint in arm.joints])
        if self.kind == "trajectory":
            seconds = max(node.settings["trajectory_time"], 1 / node.settings["rate"])
            self._point = JointTrajectoryPoint(time_from_start=Duration(seconds=seconds).to_msg())
            self._message = JointTrajectory(joint_names=list(names), points=[self._point])

    def send(self, q: Array, qd: Array) -> None:
        values = qd if self.kind == "velocity" else q
        if self.kind == "trajectory" and self._endless.any():
            # That controller goes from its reading to the point, so the two must share a turn.
            turns = np.nan_to_num(np.rint((q - self._node.states.q) / math.tau))
            values = q - self._endless * math.tau * turns
        if not np.isfinite(values).all():
            raise KinematicsError(f"a command that is not finite was not sent: {values}")
        self._values[self._columns] = values
        if self.kind == "trajectory":
            self._point.positions = doubles(self._values)
        else:
            self._message.data = doubles(self._values)
        self._publisher.publish(self._message)

    def _names(self) -> tuple[str, ...]:
        node = self._node
        return node.settings["command_joints"] or self._controller.names or node.arm.joint_names
