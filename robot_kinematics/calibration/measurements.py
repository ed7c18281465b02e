"""Joint positions with what was measured there: rows of a CSV file, or the stops in a rosbag2."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..analysis.trajectory_files import read_poses
from ..arrays import Array, positive
from ..errors import KinematicsError, unknown_name
from ..identification.bags import bag_path, open_bag, read_bag
from ..identification.recording import joint_columns
from ..joint_space import joint_units, sliders
from ..loaders.csv_files import read_columns
from ..loaders.files import PathLike
from ..model import Arm
from ..orientation import rotation_from_quaternion, transform_from_rotation
from .repeats import median

MAX_MESSAGES = 2_000_000  # on the measurements' topic
_BIN = 0.2  # s; a stop counts from one such time after the arm settles to one before it leaves
_STILL = (
    0.0005,
    0.004,
)  # rad or arm lengths that a joint may move in a stop: fine to coarse encoders
_POSE_COLUMN = re.compile("[xyz]|q[xyzw]|roll|pitch|yaw", re.IGNORECASE)
_TF = "tf2_msgs/msg/TFMessage"
_TYPES = (
    "geometry_msgs/msg/PoseStamped",
    "geometry_msgs/msg/PoseWithCovarianceStamped",
    "geometry_msgs/msg/TransformStamped",
    "geometry_msgs/msg/PointStamped",
)


class Measurements(NamedTuple):
    """The arguments of `calibrate` and `calibrate_camera`, in SI units."""

    states: Array  #: (n, dof)
    measured: Any  #: points (n, 3) or poses (n, 4, 4); None for touches


def read_measurements(
    path: PathLike,
    arm: Arm,
    *,
    touches: bool = False,
    topic: str | None = None,
    tf_frame: str | None = None,
    joint_topic: str | None = None,
    hold: float | None = None,
    degrees: bool = False,
    millimetres: bool = False,
) -> Measurements:
    """From a CSV file with a row for each pose, or a rosbag2 in which the arm stops at each.

    The CSV has a column for each joint; x, y and z; and, for poses, qx, qy, qz and qw or roll,
    pitch and yaw. `degrees` and `millimetres` apply to all of them. With `touches`, only the joints
    are read. In a bag, a stop lasts `hold` seconds or more: 1, or 3 for touches. The measurements
    are on `topic`, or are the transforms of `tf_frame` on /tf.
    """
    if bag := bag_path(path):
        if degrees or millimetres:
            raise KinematicsError("a bag is in radians and metres; give no other unit")
        hold = positive("hold", (3.0 if touches else 1.0) if hold is None else hold)
        t, q, *_ = read_bag(bag, arm.joint_names, joint_topic, lambda _: None, efforts=False)
        states, spans = stops(arm, t, q, hold)
        if touches:
            return Measurements(states, None)
        return at_stops(states, spans, *_read_topic(bag, topic, tf_frame))
    angle, length = np.pi / 180 if degrees else 1.0, 0.001 if millimetres else 1.0
    names, efforts, velocities = joint_columns(path, arm.joint_names, joint_topic, "{joint}")
    for name in () if touches else filter(_POSE_COLUMN.fullmatch, names):
        raise KinematicsError(
            f"the column {name} could be the joint or the measurement; call the joints' columns "
            f"{name}.position and so on"
        )
    states = np.column_stack(list(read_columns(path, names).values()))
    states *= np.where(sliders(arm), length, angle)
    if touches:
        return Measurements(states, None)
    poses, oriented = read_poses(path, angle, names + efforts + velocities)
    poses[:, :3, 3] *= length
    return Measurements(states, poses if oriented else poses[:, :3, 3])


def joint_headers(arm: Arm) -> list[str]:
    """Names for the joints' columns that no measurement's column has."""
    suffix = ".position" * any(map(_POSE_COLUMN.fullmatch, arm.joint_names))
    return [name + suffix for name in arm.joint_names]


def stops(arm: Arm, t: Array, q: Array, hold: float) -> tuple[Array, Array]:
    """The median state of each stop, and its first and last time."""
    known = np.isfinite(q).all(axis=1)
    t, q = t[known], q[known]
    edges = np.unique(t // _BIN, return_index=True)[1]
    if len(edges) < 3:
        raise KinematicsError("the bag holds under a second of joint states; record it again")
    lows, highs = np.minimum.reduceat(q, edges), np.maximum.reduceat(q, edges)
    # A joint at rest still shows its noise, or a step of its encoder each way.
    spans = highs - lows
    jitter = np.maximum(np.quantile(spans, 0.1, 0), spans.min(0, where=spans > 0, initial=np.inf))
    tolerance = np.clip(2.5 * jitter, *np.outer(_STILL, joint_units(arm)))
    edges, states, times, last = np.append(edges, len(t)), [], [], len(edges) - 1
    while last >= 0:  # Backwards, because an arm settles slowly and leaves at once.
        first, low, high = last + 1, lows[last], highs[last]
        while first > 0:
            low, high = np.minimum(low, lows[first - 1]), np.maximum(high, highs[first - 1])
            if (high - low > tolerance).any():
                break
            first -= 1
        if last - first >= 2 and t[edges[last + 1] - 1] - t[edges[first]] >= hold - 2 * _BIN:
            rows = slice(edges[first + 1], edges[last])
            states.append(np.median(q[rows], axis=0))
            times.append(t[rows][[0, -1]])
        last = min(first, last) - 1
    if not states:
        raise KinematicsError(f"the arm never stands still for {hold:g} s; stop at each pose")
    return np.array(states[::-1]), np.array(times[::-1])


def at_stops(states: Array, spans: Array, t: Array, measured: Array) -> Measurements:
    """The median measurement of each stop that has one."""
    order = np.argsort(t, kind="stable")
    t, measured = t[order], measured[order]
    first, end = np.searchsorted(t, spans[:, 0]), np.searchsorted(t, spans[:, 1], "right")
    if not (seen := end > first).any():
        raise KinematicsError(
            f"nothing was measured during the arm's {len(spans)} stops, which run from "
            f"{spans[0, 0]:.1f} to {spans[-1, 1]:.1f} s; the measurements' stamps run from "
            f"{t[0]:.1f} to {t[-1]:.1f} s. Stop for longer, and stamp both by one clock"
        )
    medians = [median(measured[a:b]) for a, b in zip(first[seen], end[seen])]
    return Measurements(states[seen], np.array(medians))


def _read_topic(bag: Path, topic: str | None, tf_frame: str | None) -> tuple[Array, Array]:
    """The stamps and the points or poses of all usable measurements."""
    times, rows, frames = [], [], set()
    with open_bag(bag) as reader:
        from rosbags.typesys import Stores, get_typestore

        store = get_typestore(Stores.ROS2_HUMBLE)
        for connection, arrival, data in reader.messages(_connections(reader, topic, tf_frame)):
            if tf_frame and tf_frame.encode() not in bytes(data):  # Most of /tf is the arm's own.
                continue
            whole: Any = store.deserialize_cdr(data, connection.msgtype)
            for message in whole.transforms if tf_frame else [whole]:
                if not tf_frame or message.child_frame_id == tf_frame:
                    stamp = message.header.stamp
                    times.append(stamp.sec + 1e-9 * stamp.nanosec or 1e-9 * arrival)
                    rows.append(_values(message))
                    frames.add(message.header.frame_id)
    if len(frames) > 1:
        listed = ", ".join(sorted(frames))
        raise KinematicsError(f"the measurements are in several frames, {listed:.200}; record one")
    # A detector that has lost its marker may send NaN, or zeros.
    values = np.array(rows or [[0.0] * 3])
    usable = np.isfinite(values).all(axis=1) & values[:, :3].any(axis=1)
    if values.shape[1] == 7:
        usable &= np.abs(np.linalg.norm(values[:, 3:], axis=1) - 1) < 0.1
    if not usable.any():
        raise KinematicsError(f"the bag has no usable measurement of {tf_frame or 'the marker'}")
    points, turns = np.hsplit(values[usable], [3])
    poses = transform_from_rotation(rotation_from_quaternion(turns), points) if turns.size else None
    return np.array(times)[usable], points if poses is None else poses


def _connections(reader: Any, topic: str | None, tf_frame: str | None) -> list[Any]:
    found = [c for c in reader.connections if c.msgtype in ((_TF,) if tf_frame else _TYPES)]
    topics = sorted({"/" + connection.topic.lstrip("/") for connection in found})
    wanted = topic or ("/tf" if tf_frame else topics[0] if len(topics) == 1 else "")
    if not wanted:
        raise KinematicsError(
            f"the bag has {len(topics)} topics of poses or points{': ' * bool(topics)}"
            f"{', '.join(topics):.500}; name one with topic, or the marker's TF frame with "
            "tf_frame (--topic, --tf-frame)"
        )
    chosen = [c for c in found if c.topic.lstrip("/") == wanted.lstrip("/")]
    if not chosen:
        raise unknown_name("topic of measurements", wanted, topics)
    if sum(connection.msgcount for connection in chosen) > MAX_MESSAGES:
        raise KinematicsError(f"{wanted} is over the limit of {MAX_MESSAGES} messages")
    return chosen


def _values(message: Any) -> list[float]:
    if hasattr(message, "point"):
        return [message.point.x, message.point.y, message.point.z]
    if hasattr(message, "transform"):
        p, r = message.transform.translation, message.transform.rotation
    else:
        pose = getattr(message.pose, "pose", message.pose)
        p, r = pose.position, pose.orientation
    return [p.x, p.y, p.z, r.x, r.y, r.z, r.w]
