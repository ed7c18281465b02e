"""Frames that TF knows and the model does not, and TF for the frames that we add."""

import math
from collections.abc import Container, Iterable
from typing import Any

import numpy as np
from geometry_msgs.msg import TransformStamped

from ...arrays import Array
from ...errors import KinematicsError
from ...model import Joint
from ...spatial import from_pose, invert, to_pose
from .base_node import BaseNode
from .history import History, seconds
from .qos import LATCHED, latched, sensor

try:
    from tf2_msgs.msg import TFMessage
except ImportError:
    TFMessage = None

MAX_FRAMES = 10_000
MAX_AGE = 1.0  # s, for a transform that is not static


class TfFrames:
    """The recent transforms of each TF frame to its parent.

    A frame is followed only as far as a link of the model. From there on the joint states give
    the pose, so a camera on the tool does not lag as robot_state_publisher's transforms do.
    """

    def __init__(self, node: BaseNode) -> None:
        self._node = node
        self._edges: dict[str, tuple[TransformStamped, float | None]] = {}
        self._histories: dict[str, History[tuple[float, ...]]] = {}
        self._listening = False
        self._publisher: Any = None
        if TFMessage:
            node.subscribe(TFMessage, "/tf_static", lambda m: self._store(m, None), latched(100))

    def listen(self) -> None:
        """Follow /tf too. It is busy, so by default this waits until a frame is not found."""
        if TFMessage and not self._listening:
            self._listening = True
            node = self._node
            node.subscribe(TFMessage, "/tf", lambda m: self._store(m, node.now()), sensor(100))

    def locate(
        self, frame: str, links: Container[str], root: str, stamp: float = 0.0
    ) -> tuple[str, Array] | None:
        """One of `links` and T_link_frame, or None if TF does not join `frame` to the model.

        A `stamp` of 0 means the latest.
        """
        above = self._ancestors(frame)
        for depth, name in enumerate(above):
            if name in links:
                return name, self._compose(above[:depth], stamp)
        above_root = self._ancestors(root)
        if above[-1] == above_root[-1]:
            shared = len(set(above) & set(above_root))
            T_shared_root = self._compose(above_root[:-shared], stamp)
            return root, invert(T_shared_root) @ self._compose(above[:-shared], stamp)
        self.listen()
        return None

    def broadcast(self, joints: Iterable[Joint]) -> None:
        """Publish fixed joints as static transforms."""
        transforms = [self._message(joint) for joint in joints]
        if transforms and not TFMessage:
            self._node.get_logger().info("tf2_ros is not installed, so added frames are not on TF")
        elif transforms:
            self._publisher = self._publisher or self._node.advertise(
                TFMessage, "/tf_static", LATCHED
            )
            self._publisher.publish(TFMessage(transforms=transforms))

    def _message(self, joint: Joint) -> TransformStamped:
        message = TransformStamped(child_frame_id=joint.child)
        message.header.frame_id = joint.parent
        message.header.stamp = self._node.get_clock().now().to_msg()
        p, r = message.transform.translation, message.transform.rotation
        (p.x, p.y, p.z), (r.x, r.y, r.z, r.w) = to_pose(joint.origin)
        return message

    def _store(self, message: Any, arrival: float | None) -> None:
        for edge in message.transforms[:MAX_FRAMES]:
            child = edge.child_frame_id.lstrip("/")
            if child not in self._edges and len(self._edges) >= MAX_FRAMES:
                raise KinematicsError(f"TF has over {MAX_FRAMES} frames; new ones are ignored")
            if arrival is None or not seconds(edge.header.stamp):
                self._histories.pop(child, None)
            else:
                if child not in self._histories or self._parent(child) != _parent_of(edge):
                    self._histories[child] = History(f"the TF frame {child!r}")
                self._histories[child].add(seconds(edge.header.stamp), _numbers(edge))
            self._edges[child] = edge, arrival

    def _parent(self, frame: str) -> str:
        return _parent_of(self._edges[frame][0])

    def _ancestors(self, frame: str) -> list[str]:
        """`frame`, its parent and so on."""
        names = {frame: None}
        while frame in self._edges:
            frame = self._parent(frame)
            if frame in names:
                raise KinematicsError(f"TF has a loop through {frame!r}; check its publishers")
            names[frame] = None
        return list(names)

    def _compose(self, names: list[str], stamp: float) -> Array:
        """The pose of the first of `names` in the parent of the last."""
        T = np.eye(4)
        for name in names:
            edge, arrival = self._edges[name]
            if arrival is not None and abs(self._node.now() - arrival) > MAX_AGE:
                raise KinematicsError(
                    f"TF has not updated frame {name!r} for over {MAX_AGE:g} s; check its publisher"
                )
            history = self._histories.get(name) if stamp else None
            numbers = _between(*history.around(stamp)) if history else np.array(_numbers(edge))
            T = from_pose(numbers[:3], numbers[3:]) @ T
        return T


def _parent_of(edge: TransformStamped) -> str:
    return edge.header.frame_id.lstrip("/")


def _numbers(edge: TransformStamped) -> tuple[float, ...]:
    p, r = edge.transform.translation, edge.transform.rotation
    return p.x, p.y, p.z, r.x, r.y, r.z, r.w


def _between(before: tuple[float, ...], after: tuple[float, ...], share: float) -> Array:
    """A position and a quaternion, a `share` of the way on a line and the shorter arc."""
    a, b = np.array(before), np.array(after)
    b[3:] *= 1.0 if a[3:] @ b[3:] >= 0 else -1.0
    arc = math.acos(min(a[3:] @ b[3:], 1.0)) / math.pi
    numbers = a + share * (b - a)
    numbers[3:] = (1 - share) * np.sinc((1 - share) * arc) * a[3:]
    numbers[3:] = (numbers[3:] + share * np.sinc(share * arc) * b[3:]) / np.sinc(arc)
    return numbers
