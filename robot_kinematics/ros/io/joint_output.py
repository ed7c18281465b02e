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
from ...errors import KinematicsError
from ..core.arm_node import ArmNode
from ..core.base_node import Port
from ..core.messages import doubles
from ..core.parameters import Parameter
from .goals import HOLD
from .receiver import Receiver

_ARRAY = "std_msgs/Float64MultiArray"
_OWN_TOPICS = {
    "position": "~/position_commands",
    "velocity": "~/velocity_commands",
    "trajectory": "~/joint_trajectory",
}

_USUAL_RATE, _FASTEST = 100.0, 1000.0  # Hz

OUTPUT_PARAMETERS = (
    Parameter(
        "rate",
        0.0,
        "Commands a second. 0: for positions the controller's own rate, up to 1000; else 100.",
        0,
        2000,
    ),
    Parameter("output", "position", "What the controller takes.", choices=tuple(_OWN_TOPICS)),
    Parameter("command_topic", "", "The controller's topic. Empty: a dry run, on a private one."),
    Parameter(
        "command_joints",
        (),
        "The controller's joints, in its order; any off the chain are held where they are. "
        "Empty: its `joints` parameter, or else base to tip.",
        items=str,
    ),
)
OUTPUT_PORTS = (
    Port("out", "~/position_commands", _ARRAY, "In a dry run, what would be sent."),
    Port("out", "~/velocity_commands", _ARRAY, "The same, for `output: velocity`."),
    Port("out", "~/joint_trajectory", "trajectory_msgs/JointTrajectory", "For `trajectory`."),
)


class JointOutput:
    """`problem()` must be empty before `begin()`, and `begin()` comes before each motion."""

    def __init__(self, node: ArmNode) -> None:
        self._node, settings = node, node.settings
        if 0 < settings["rate"] < 10:
            raise KinematicsError(f"parameter rate must be 0, or from 10; got {settings['rate']}")
        self.kind: str = settings["output"]
        self._message: Any = JointTrajectory() if self.kind == "trajectory" else Float64MultiArray()
        own = _OWN_TOPICS[self.kind]
        self._publisher = node.advertise(type(self._message), settings["command_topic"] or own)
        self.topic: str = self._publisher.topic_name
        self.dry_run = self.topic == node.resolve_topic_name(own, only_expand=True)
        self.receiver = None if self.dry_run else Receiver(node, self._publisher)
        self._unheard = Refusal("WAITING", "", self._no_listener(), at_once=True, latches=False)

    @property
    def rate(self) -> float:
        """A position controller that gets fewer commands than it has cycles makes a staircase."""
        theirs = self.receiver.rate if self.receiver and self.kind == "position" else 0.0
        return self._node.settings["rate"] or min(max(theirs or _USUAL_RATE, 10.0), _FASTEST)

    def access(self) -> Access:
        if not self.receiver:
            return Access()
        return self.receiver.access() if self.receiver.heard else Access(self._unheard)

    def problem(self) -> str:
        """Why nothing can be sent, or nothing."""
        chain, names = self._node.arm.joint_names, self._names()
        if self.receiver and (mismatch := self._mismatch(self.receiver)):
            return mismatch
        if not set(chain) <= set(names) or len(set(names)) < len(names):
            return (
                f"the controller's joints, {', '.join(names)}, to hold each of {', '.join(chain)}"
            )
        unheard = [name for name in names if name not in (*chain, *self._node.states.others)]
        return f"positions of {', '.join(unheard)}, which the controller holds" if unheard else ""

    def begin(self, q: Array) -> None:
        """A motion starts from `q`."""
        node, names = self._node, self._names()
        self._columns = np.array([names.index(name) for name in node.arm.joint_names])
        held = {} if self.kind == "velocity" else node.states.others
        self._values = np.array([held.get(name, 0.0) for name in names])
        if self.kind == "trajectory":
            closes_loop = self.receiver and self.receiver.closes_loop
            self._segments = Segments(q, 1 / self.rate, smooth=bool(closes_loop))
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
        self._values[self._columns] = values
        return doubles(self._values)

    def _no_listener(self) -> str:
        return f"a controller to listen on {self.topic}; check command_topic, and load it"

    def _mismatch(self, receiver: Receiver) -> str:
        given, theirs = self._node.settings["command_joints"], receiver.joints
        if not receiver.heard:
            return self._no_listener()
        if receiver.pending:
            return f"the parameters of the controller behind {self.topic}"
        if self.kind != "trajectory" and receiver.interface not in ("", self.kind):
            takes = receiver.interface
            return f"output to match the controller behind {self.topic}, which takes {takes}"
        same = sorted if self.kind == "trajectory" else list
        if given and theirs and same(given) != same(theirs):
            listed = ", ".join(theirs)
            return f"command_joints to match the controller behind {self.topic}, which has {listed}"
        return ""

    def _names(self) -> tuple[str, ...]:
        node, theirs = self._node, self.receiver.joints if self.receiver else ()
        return node.settings["command_joints"] or theirs or node.arm.joint_names
