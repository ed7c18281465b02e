"""Turns twist, pose and joint messages into commands for a `Teleoperation`."""

from collections.abc import Callable, Sequence

import numpy as np
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from sensor_msgs.msg import JointState, MultiDOFJointState

from ...control.twist.commands import ByJog, ByTwist, Command, ToJoints, ToPose, fixed
from ...errors import KinematicsError
from ..core.arm_node import ArmNode
from ..core.base_node import Port
from ..core.messages import read_pose, read_transform, read_twist
from ..core.parameters import Parameter
from .markers import TwistMarkers
from .twist_channel import Channel, turned
from .twist_chunks import CHUNK_PORTS, ChunkInputs
from .twist_clutch import CLUTCH_PARAMETERS, CLUTCH_PORTS, ClutchInputs

try:
    from control_msgs.msg import JointJog
except ImportError:
    JointJog = None

_NO_FRAMES = ("", "teleop_twist_joy")

INPUT_PARAMETERS = (
    Parameter("command_timeout", 0.2, "How long a twist or jog lasts, s.", 0.01, 5, live=True),
    Parameter(
        "pose_timeout",
        0.5,
        "How long a single target is followed, s. A stream ends within three of its intervals.",
        0.01,
        60,
        live=True,
    ),
    Parameter("twist_frame", "", "The axes of a twist that names none. Empty: base.", live=True),
    Parameter("pivot_frame", "", "The frame that twists turn about. Empty: the tip.", live=True),
    *CLUTCH_PARAMETERS,
)
INPUT_PORTS = (
    Port("in", "~/twist", "geometry_msgs/TwistStamped", "`frame_id` picks the axes."),
    Port("in", "~/cmd_vel", "geometry_msgs/Twist", "In the axes of `twist_frame`."),
    Port("in", "~/joint_velocities", "sensor_msgs/JointState", "Jogs by `name` and `velocity`."),
    Port("in", "~/joint_jog", "control_msgs/JointJog", "The same, where control_msgs is there."),
    Port(
        "in",
        "~/target_pose",
        "geometry_msgs/PoseStamped",
        "For the tip, in its frame as that was at the stamp. No frame: the base.",
    ),
    Port(
        "in",
        "~/moving_target",
        "sensor_msgs/MultiDOFJointState",
        "The same with its velocity: one of `transforms` and one of `twist`.",
    ),
    Port("in", "~/target_joints", "sensor_msgs/JointState", "Follows `name` and `position`."),
    *CHUNK_PORTS,
    *CLUTCH_PORTS,
    TwistMarkers.PORT,
)


class TwistInputs(Channel):
    """Every command topic of one arm."""

    def __init__(
        self, node: ArmNode, accept: Callable[[Command | None], None], name: str = ""
    ) -> None:
        super().__init__(node, accept, name)
        self._markers = None if name else TwistMarkers(node)
        self._follow_pose, self._follow_joints = self.stream(), self.stream()
        self.listen(TwistStamped, "twist", lambda m: self._twist(m.twist, m.header.frame_id))
        self.listen(Twist, "cmd_vel", lambda m: self._twist(m, ""))
        self.listen(JointState, "joint_velocities", lambda m: self._jog(m.name, m.velocity))
        if JointJog:
            self.listen(JointJog, "joint_jog", lambda m: self._jog(m.joint_names, m.velocities))
        elif not name:
            node.get_logger().info("control_msgs is missing, so jog on ~/joint_velocities")
        self.listen(PoseStamped, "target_pose", self._pose)
        self.listen(MultiDOFJointState, "moving_target", self._moving_target)
        self.listen(JointState, "target_joints", self._joint_target)
        ChunkInputs(self)
        ClutchInputs(self)

    def _twist(self, message: Twist, frame: str) -> None:
        node, twist, markers = self.node, read_twist(message), self._markers
        if not twist.any():
            return self.accept(None)
        frame = (node.settings["twist_frame"] if frame in _NO_FRAMES else frame).lstrip("/")
        axes = None if frame in ("", self.arm.base) else frame
        if axes and not node.is_modelled(axes):
            twist, axes = turned(self.frame_pose(axes), twist), None
        if markers and markers.wanted() and node.states.complete:
            shown = turned(node.frame_pose(axes or self.arm.base), twist)
            markers.show(node.arm, node.states.q, shown)
        self._hold(ByTwist(twist, axes, node.settings["pivot_frame"] or None))

    def _jog(self, names: Sequence[str], velocities: Sequence[float]) -> None:
        qd = self.joints(names, velocities, "velocities", 0.0)
        self._hold(ByJog(qd)) if qd.any() else self.accept(None)

    def _hold(self, apply: ByTwist | ByJog) -> None:
        self.accept(Command(apply, self.node.now(), self.node.settings["command_timeout"]))

    def _pose(self, message: PoseStamped) -> None:
        self._follow_pose(ToPose(fixed(*self.in_base(message.header, read_pose(message.pose)))))

    def _moving_target(self, message: MultiDOFJointState) -> None:
        if not len(message.transforms) == len(message.twist) == 1:
            raise KinematicsError(
                f"a moving target has {len(message.transforms)} transforms and "
                f"{len(message.twist)} twists; give one of each"
            )
        T, twist = read_transform(message.transforms[0]), read_twist(message.twist[0])
        self._follow_pose(ToPose(fixed(*self.in_base(message.header, T, twist))))

    def _joint_target(self, message: JointState) -> None:
        """Its velocities are not used: many drivers report zeros, or noise."""
        q = self.joints(message.name, message.position, "positions", np.nan)
        self._follow_joints(ToJoints(fixed(q))) if message.name else self.accept(None)
