"""What the command topics of one arm share: its frames and joints, and how a message is taken."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...arrays import Array, checked
from ...control.twist.commands import Command
from ...control.twist.inputs import StreamTimeout
from ...errors import KinematicsError, unknown_name
from ...kinematics import forward_kinematics
from ...model import Arm
from ...model.group import members_of
from ...spatial import invert
from ..core.arm_node import ArmNode
from ..core.base_node import private
from ..core.history import seconds
from ..core.model_source import arm_names

_INTERRUPTED = 0.15  # s beyond a period


class Channel:
    """The topics under ~/`name`. Without a name, they move the first tip or any joint.

    `accept` is called with each command, and with None for a stop or a message that is refused.
    """

    def __init__(self, node: ArmNode, accept: Callable[[Command | None], None], name: str) -> None:
        self.node, self.accept, self.name = node, accept, name
        self.refusal = ("", -math.inf)  #: the latest, and its time
        self.index = arm_names(node.settings).index(name) if name else 0

    @property
    def arm(self) -> Arm:
        return members_of(self.node.arm)[self.index]

    def listen(self, kind: Any, topic: str, take: Callable[[Any], None]) -> None:
        def receive(message: Any) -> None:
            try:
                self.node.require_model()
                take(message)
            except Exception as error:
                self.refusal = f"{error!s:.1000}", self.node.now()
                self.accept(None)
                raise

        self.node.subscribe(kind, private(self.name, topic), receive)

    def stream(self) -> Callable[[Any], None]:
        """For a topic of targets: call it with each, as a `Command`'s `apply`."""
        node, timeout = self.node, StreamTimeout(self.node.settings["pose_timeout"])

        def follow(apply: Any) -> None:
            now, timeout.longest = node.now(), node.settings["pose_timeout"]
            self.accept(Command(apply, now, timeout.heard(now)))

        return follow

    def frame_pose(self, frame: str, stamp: float = 0.0) -> Array:
        """T_base_frame for this arm's base, at `stamp` or now. No frame is the base."""
        node, base, frame = self.node, self.arm.base, frame.lstrip("/")
        if frame in ("", base):
            return np.eye(4)
        T = node.frame_pose_at(frame, stamp)
        return T if base == node.arm.base else invert(node.frame_pose_at(base, stamp)) @ T

    def in_base(
        self, header: Any, poses: Array, twists: Array | None = None
    ) -> tuple[Array, Array | None]:
        """One pose or several, with their twists, from the header's frame at its stamp."""
        if not header.frame_id:
            return poses, twists
        T = self.frame_pose(header.frame_id, seconds(header.stamp))
        poses = checked("the pose", T @ poses, poses.shape)
        return poses, None if twists is None else turned(T, twists)

    def tip_pose(self, q: Array) -> Array:
        """T_base_tip of this arm, for all the node's joints."""
        arm, names = self.arm, self.node.arm.joint_names
        return forward_kinematics(arm, q[[names.index(name) for name in arm.joint_names]])

    def joints(self, names: Sequence[str], values: Any, what: str, rest: float) -> Array:
        """`values`, or rows of them, in the order of the node's joints, with `rest` for the others.

        The robot's other joints, such as a gripper's, are left out.
        """
        whole, robot = self.node.arm.joint_names, self.arm.description
        given, own = np.asarray(values, float), self.arm.joint_names if self.name else whole
        if len(names) != given.shape[-1] or len(set(names)) != len(names):
            raise KinematicsError(
                f"a message has {len(names)} names and {given.shape[-1]} {what}; "
                "name each joint once, and give it a value"
            )
        full = np.full((*given.shape[:-1], len(whole)), rest)
        for name in names:
            if name not in robot.joints:
                raise unknown_name("joint", name, own)
        if taken := [k for k, name in enumerate(names) if name in own]:
            part = given[..., taken]
            columns = [whole.index(names[k]) for k in taken]
            full[..., columns] = checked(f"the {what}", part, part.shape)
        elif names:
            raise unknown_name("joint", names[0], own)
        return full


class Following:
    """Tells when the controller takes up an input anew, as after a pause or a refusal."""

    def __init__(self, node: ArmNode) -> None:
        self._node, self._time = node, -math.inf

    def resumes(self, period: float) -> bool:
        """Call in each step that follows the input."""
        before, self._time = self._time, self._node.now()
        return not 0 <= self._time - before < _INTERRUPTED + period

    def end(self) -> None:
        self._time = -math.inf


def turned(T: Array, twists: Array) -> Array:
    """One twist or several, from the axes of T's frame into those of its parent."""
    return (twists.reshape(-1, 3) @ T[:3, :3].T).reshape(twists.shape)
