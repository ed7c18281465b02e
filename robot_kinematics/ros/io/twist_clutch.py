"""Relative poses, as from a VR controller: while a clutch is held, the tool repeats a hand."""

import math

from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Bool

from ...arrays import Array
from ...control.twist.commands import ToPose
from ...control.twist.inputs import Clutch
from ..core.base_node import Port
from ..core.messages import read_pose
from ..core.parameters import Parameter
from .twist_channel import Channel, Following

CLUTCH_PARAMETERS = (
    Parameter("motion_scale", 1.0, "The tool's shift for a relative pose's.", 0.01, 10, live=True),
)
CLUTCH_PORTS = (
    Port(
        "in",
        "~/relative_pose",
        "geometry_msgs/PoseStamped",
        "A hand's pose, whose changes the tip repeats. `frame_id` picks the axes.",
    ),
    Port("in", "~/clutch", "std_msgs/Bool", "Repeat true to follow it. Lasts `pose_timeout`."),
)


class ClutchInputs:
    """Whenever the arm begins to follow, the hand and the tool are paired where they then are."""

    def __init__(self, channel: Channel) -> None:
        self._channel, self._node = channel, channel.node
        self._clutch, self._following = Clutch(), Following(channel.node)
        self._pressed_at, self._frame = -math.inf, ""
        self._axes: Array | None = None  # T_base_frame, as it was when the clutch was pressed
        self._follow = channel.stream()
        channel.listen(Bool, "clutch", self._on_clutch)
        channel.listen(PoseStamped, "relative_pose", self._on_pose)

    def _on_clutch(self, message: Bool) -> None:
        if not (message.data and self._pressed()):
            self._release()
        self._pressed_at = self._node.now() if message.data else -math.inf

    def _pressed(self) -> bool:
        return 0 <= self._node.now() - self._pressed_at < self._node.settings["pose_timeout"]

    def _release(self) -> None:
        """Only once, so that a device that is not in use leaves the arm to other inputs."""
        if self._axes is not None:
            self._axes = None
            self._channel.accept(None)

    def _on_pose(self, message: PoseStamped) -> None:
        if not self._pressed():
            return self._release()
        if self._axes is None or message.header.frame_id != self._frame:
            self._axes = self._channel.frame_pose(message.header.frame_id)
            self._frame = message.header.frame_id
            self._following.end()
        T_base_hand = self._axes @ read_pose(message.pose)

        def source(q: Array, period: float) -> tuple[Array, None]:
            if self._following.resumes(period):
                self._clutch.release()
            self._clutch.scale = self._node.settings["motion_scale"]
            return self._clutch.target(T_base_hand, self._channel.tip_pose(q)), None

        self._follow(ToPose(source))
