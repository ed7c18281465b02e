"""Timed chunks of poses or of joint positions, as a policy predicts them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from trajectory_msgs.msg import JointTrajectory, MultiDOFJointTrajectory

from ...arrays import Array
from ...control.twist.chunks import Chunks
from ...control.twist.commands import Command, Source, ToJoints, ToPose
from ...errors import KinematicsError
from ...joint_space import joint_difference
from ..core.base_node import Port
from ..core.history import seconds
from ..core.messages import read_transforms
from .twist_channel import Channel, Following

MAX_POINTS = 500  # A chunk is read between two cycles.
MAX_DURATION = 60.0  # s
_EARLIEST = 1.0  # s by which a stamp may be ahead
_LOCK = 0.2  # s in which the steps' clock takes up the node's

CHUNK_PORTS = (
    Port(
        "in",
        "~/pose_chunk",
        "trajectory_msgs/MultiDOFJointTrajectory",
        "Poses, one a point, timed from the stamp (0: now). No points: stop.",
    ),
    Port("in", "~/joint_chunk", "trajectory_msgs/JointTrajectory", "The same with `positions`."),
)


class ChunkInputs:
    def __init__(self, channel: Channel) -> None:
        self._channel, self._node = channel, channel.node
        self._poses, self._joints = _Player(channel), _Player(channel)
        self._named = np.zeros(0, bool)
        channel.listen(MultiDOFJointTrajectory, "pose_chunk", self._on_poses)
        channel.listen(JointTrajectory, "joint_chunk", self._on_joints)

    def _on_poses(self, message: MultiDOFJointTrajectory) -> None:
        if not message.points:
            return self._stop(self._poses)
        times = self._times(message)
        if any(len(point.transforms) != 1 for point in message.points):
            raise KinematicsError("each point of a pose chunk needs exactly one of transforms")
        given = read_transforms([point.transforms[0] for point in message.points])
        poses = self._channel.in_base(message.header, given)[0]
        self._play(
            ToPose(self._poses.source(times, self._channel.tip_pose, lambda _: poses)), times
        )

    def _on_joints(self, message: JointTrajectory) -> None:
        if not message.points:
            return self._stop(self._joints)
        times, rows = self._times(message), [point.positions for point in message.points]
        if not message.joint_names or len(set(map(len, rows))) > 1:
            raise KinematicsError("a joint chunk needs joint_names, and a position for each joint")
        given = self._channel.joints(message.joint_names, rows, "positions", np.nan)
        named, arm = ~np.isnan(given[0]), self._node.arm
        if not np.array_equal(named, self._named):
            self._named = named
            self._joints.following.end()

        def unwrapped(start: Array) -> Array:
            points = np.vstack([start, np.where(named, given, start)])
            return start + joint_difference(arm, points[1:], points[:-1]).cumsum(axis=0)

        play = self._joints.source(times, np.copy, unwrapped)

        def source(q: Array, period: float) -> tuple[Array, Array | None]:
            positions, velocities = play(q, period)
            return np.where(named, positions, np.nan), velocities

        self._play(ToJoints(source), times)

    def _stop(self, player: "_Player") -> None:
        player.following.end()
        self._channel.accept(None)

    def _play(self, apply: ToPose | ToJoints, times: Array) -> None:
        """The last point is followed as a single target is."""
        now = self._node.now()
        lasts = times[-1] - now + self._node.settings["pose_timeout"]
        if lasts <= 0:
            raise KinematicsError(_clocks(f"ended {now - times[-1]:.3g} s ago"))
        self._channel.accept(Command(apply, now, lasts))

    def _times(self, message: Any) -> Array:
        """On the node's clock."""
        if len(message.points) > MAX_POINTS:
            raise KinematicsError(f"a chunk has {len(message.points)} points; at most {MAX_POINTS}")
        times = np.array([seconds(point.time_from_start) for point in message.points])
        if times[0] < 0 or times[-1] > MAX_DURATION or (np.diff(times) < 1e-6).any():
            raise KinematicsError(
                f"a chunk's time_from_start must rise, within 0 to {MAX_DURATION:g} s"
            )
        stamp = seconds(message.header.stamp)
        ahead = stamp - self._node.ros_time() if stamp else 0.0
        if ahead > _EARLIEST:
            raise KinematicsError(_clocks(f"is stamped {ahead:.3g} s ahead"))
        return self._node.now() + ahead + times


class _Player:
    """Samples chunks once a step. Steps are a period apart however unevenly they are computed."""

    def __init__(self, channel: Channel) -> None:
        self._node, self.following = channel.node, Following(channel.node)
        self._chunks, self._time = Chunks(), -math.inf
        self._playing: Array | None = None

    def source(
        self, times: Array, here: Callable[[Array], Array], values: Callable[[Array], Array]
    ) -> Source:
        """`here` gives the value at given joints, and `values` the chunk's after a given one."""

        def sample(q: Array, period: float) -> tuple[Array, Array | None]:
            now, chunks, resumes = self._node.now(), self._chunks, self.following.resumes(period)
            self._time += period
            self._time = (
                now if resumes else self._time + (now - self._time) * min(period / _LOCK, 1)
            )
            if resumes:
                chunks.clear()
            if resumes or self._playing is not times:
                self._playing, start = times, here(q) if resumes else chunks.at(self._time)[0]
                chunks.add(times, values(start), self._time, start)
            return chunks.at(self._time)

        return sample


def _clocks(fault: str) -> str:
    return f"a chunk {fault}; synchronise the clocks, or give the stamp 0 for now"
