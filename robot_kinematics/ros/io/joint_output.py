"""Sends joint commands in the form and the order that a ros2_control controller takes."""

import math
from typing import Any

import numpy as np
from rclpy.duration import Duration
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from ...arrays import Array
from ...control.gate.gate import Access
from ...control.gate.law import Setpoint
from ...control.gate.refusals import Refusal
from ...control.gate.segments import Segments
from ..core.arm_node import ArmNode
from ..core.base_node import private
from ..core.messages import doubles
from ..core.model_source import own_joints
from .goals import HOLD
from .receiver import Receiver

OWN_TOPICS = {
    "position": "position_commands",
    "velocity": "velocity_commands",
    "trajectory": "joint_trajectory",
}


class JointOutput:
    """One controller. `name` is empty if it is the only one."""

    def __init__(self, node: ArmNode, name: str, topic: str, joints: tuple[str, ...]) -> None:
        self._node, self._name, self._given = node, name, joints
        self.kind: str = node.settings["output"]
        self._message: Any = JointTrajectory() if self.kind == "trajectory" else Float64MultiArray()
        own = private(name, OWN_TOPICS[self.kind])
        self._publisher = node.advertise(type(self._message), topic or own)
        self.topic: str = self._publisher.topic_name
        dry_run = self.topic == node.resolve_topic_name(own, only_expand=True)
        self.receiver = None if dry_run else Receiver(node, self._publisher)
        self._unheard = Refusal("WAITING", "", self._no_listener(), at_once=True, latches=False)

    def access(self) -> Access:
        if not self.receiver:
            return Access()
        return self.receiver.access() if self.receiver.heard else Access(self._unheard)

    def joints(self) -> tuple[str, ...]:
        """The controller's, in its order."""
        node, theirs = self._node, self.receiver.joints if self.receiver else ()
        return self._given or theirs or own_joints(node.settings, node.arm, self._name)

    def begin(self, q: Array, period: float) -> None:
        """A motion starts from `q`."""
        node, names, chain = self._node, self.joints(), self._node.arm.joint_names
        self._taken = np.array([j for j, name in enumerate(chain) if name in names], int)
        self._columns = np.array([names.index(chain[j]) for j in self._taken], int)
        held = {} if self.kind == "velocity" else node.states.others
        self._values = np.array([held.get(name, 0.0) for name in names])
        if self.kind == "trajectory":
            closes_loop = self.receiver and self.receiver.closes_loop
            self._segments = Segments(q, period, smooth=bool(closes_loop))
            times = (0.0, self._segments.duration, self._segments.duration + HOLD)
            ends = [Duration(seconds=time).to_msg() for time in times]
            points = [JointTrajectoryPoint(time_from_start=end) for end in ends]
            self._message = JointTrajectory(joint_names=list(names), points=points)

    def send(self, step: Setpoint) -> None:
        if self.kind == "trajectory":
            # A controller that does not wrap its errors needs the turn that the driver reports.
            turns = np.rint((step.q - self._node.states.q) / math.tau) * self._node.arm.continuous
            start, (first, last, hold) = (
                self._segments.to(step, self._node.now()),
                self._message.points,
            )
            first.positions = self._ordered(start - math.tau * np.nan_to_num(turns))
            last.positions = hold.positions = self._ordered(
                step.q - math.tau * np.nan_to_num(turns)
            )
        else:
            self._message.data = self._ordered(step.qd if self.kind == "velocity" else step.q)
        (self.receiver or self._publisher).publish(self._message)

    def _ordered(self, values: Array) -> Any:
        self._values[self._columns] = values[self._taken]
        return doubles(self._values)

    def _setting(self, key: str) -> str:
        return f"controllers.{self._name}.{key}" if self._name else f"command_{key}"

    def _no_listener(self) -> str:
        return (
            f"a controller to listen on {self.topic}; check {self._setting('topic')}, and load it"
        )

    def mismatch(self) -> str:
        """What is lacking at the controller's end, or nothing."""
        if not (receiver := self.receiver):
            return ""
        given, theirs = self._given, receiver.joints
        if not receiver.heard:
            return self._no_listener()
        if receiver.pending:
            return f"the parameters of the controller behind {self.topic}"
        if self.kind != "trajectory" and receiver.interface not in ("", self.kind):
            takes = receiver.interface
            return f"output to match the controller behind {self.topic}, which takes {takes}"
        same = sorted if self.kind == "trajectory" else list
        if given and theirs and same(given) != same(theirs):
            setting, listed = self._setting("joints"), ", ".join(theirs)
            return f"{setting} to match the controller behind {self.topic}, which has {listed}"
        return ""
