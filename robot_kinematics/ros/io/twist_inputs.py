"""Turns twist, pose and joint messages into commands for a `Teleoperation`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from sensor_msgs.msg import JointState

from ...arrays import Array, checked
from ...control.twist.controller import TwistController
from ...control.twist.status import TwistStep
from ...control.twist.teleoperation import Command
from ...errors import KinematicsError, unknown_name
from ..core.arm_node import ArmNode
from ..core.base_node import Port
from ..core.history import seconds
from ..core.messages import read_pose, read_twist
from ..core.parameters import Parameter
from .markers import TwistMarkers

try:
    from control_msgs.msg import JointJog
except ImportError:
    JointJog = None

_NO_FRAMES = ("", "teleop_twist_joy")

INPUT_PARAMETERS = (
    Parameter("command_timeout", 0.2, "How long a twist or jog lasts, s.", 0.01, 5, live=True),
    Parameter("pose_timeout", 0.5, "How long a target pose is followed, s.", 0.01, 60, live=True),
    Parameter("twist_frame", "", "The axes of a twist that names none. Empty: base.", live=True),
    Parameter("pivot_frame", "", "The frame that twists turn about. Empty: the tip.", live=True),
)
INPUT_PORTS = (
    Port("in", "~/twist", "geometry_msgs/TwistStamped", "`frame_id` picks the axes."),
    Port("in", "~/cmd_vel", "geometry_msgs/Twist", "In the axes of `twist_frame`."),
    Port("in", "~/target_pose", "geometry_msgs/PoseStamped", "For the tip. No frame: the base."),
    Port("in", "~/joint_velocities", "sensor_msgs/JointState", "Jogs by `name` and `velocity`."),
    Port("in", "~/joint_jog", "control_msgs/JointJog", "The same, where control_msgs is there."),
    TwistMarkers.PORT,
)


class TwistInputs:
    """Calls `accept` with each command, and with None for a stop or a message that is refused."""

    def __init__(self, node: ArmNode, accept: Callable[[Command | None], None]) -> None:
        self._node, self._accept = node, accept
        self._markers = TwistMarkers(node)
        self.refusal = ("", 0.0)  #: the latest, and its time
        self._listen(TwistStamped, "~/twist", lambda m: self._twist(m.twist, m.header.frame_id))
        self._listen(Twist, "~/cmd_vel", lambda m: self._twist(m, ""))
        self._listen(PoseStamped, "~/target_pose", self._pose)
        self._listen(JointState, "~/joint_velocities", lambda m: self._jog(m.name, m.velocity))
        if JointJog:
            self._listen(JointJog, "~/joint_jog", lambda m: self._jog(m.joint_names, m.velocities))
        else:
            node.get_logger().info("control_msgs is missing, so jog on ~/joint_velocities")

    def is_modelled(self, frame: str) -> bool:
        """Whether the chain's joints alone place `frame`."""
        arm = self._node.arm
        return frame in arm.frame_records and self._node.movers(frame).issubset(arm.joint_names)

    def _listen(self, kind: Any, topic: str, convert: Callable[[Any], Command | None]) -> None:
        def receive(message: Any) -> None:
            command = None
            try:
                self._node.require_model()
                command = convert(message)
            except KinematicsError as error:
                self.refusal = f"{error!s:.1000}", self._node.now()
                raise
            finally:
                self._accept(command)

        self._node.subscribe(kind, topic, receive)

    def _twist(self, message: Twist, frame: str) -> Command | None:
        node, twist = self._node, read_twist(message)
        if not twist.any():
            return None
        frame = (node.settings["twist_frame"] if frame in _NO_FRAMES else frame).lstrip("/")
        axes = None if frame in ("", node.arm.base) else frame
        if axes and not self.is_modelled(axes):
            twist, axes = self._in_base_axes(twist, axes), None
        if self._markers.wanted() and node.states.complete:
            self._markers.show(node.arm, node.states.q, self._in_base_axes(twist, axes))
        frames = axes, node.settings["pivot_frame"] or None

        def apply(controller: TwistController, q: Array) -> TwistStep:
            if controller.frames != frames:
                controller.set_frames(*frames)
            return controller.step(q, twist)

        return Command(apply, node.now(), node.settings["command_timeout"])

    def _in_base_axes(self, twist: Array, frame: str | None) -> Array:
        if frame is None:
            return twist
        return (twist.reshape(2, 3) @ self._node.frame_pose(frame)[:3, :3].T).ravel()

    def _pose(self, message: PoseStamped) -> Command:
        node, T, stamp = self._node, read_pose(message.pose), seconds(message.header.stamp)
        if frame := message.header.frame_id.lstrip("/"):
            T = checked("the pose", node.frame_pose_at(frame, stamp) @ T, (4, 4))
        return Command(lambda c, q: c.step_to_pose(q, T), node.now(), node.settings["pose_timeout"])

    def _jog(self, names: Sequence[str], velocities: Sequence[float]) -> Command | None:
        node, known = self._node, self._node.arm.joint_names
        if len(names) != len(velocities) or len(set(names)) != len(names):
            raise KinematicsError(
                f"a jog has {len(names)} names and {len(velocities)} velocities; "
                "name each joint once, and give it a velocity"
            )
        qd = np.zeros(len(known))
        for name, velocity in zip(names, checked("the velocities", velocities, (len(names),))):
            if name not in known:
                raise unknown_name("joint", name, known)
            qd[known.index(name)] = velocity
        if not qd.any():
            return None
        timeout = node.settings["command_timeout"]
        return Command(lambda c, q: c.step_joints(q, qd), node.now(), timeout)
