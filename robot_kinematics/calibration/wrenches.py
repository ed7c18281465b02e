"""Joint positions with a wrist sensor's readings: rows of a CSV file, or the stops in a rosbag2."""

from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import KinematicsError, unknown_name
from ..identification.bags import bag_path, open_bag, read_bag
from ..loaders.csv_files import read_columns
from ..loaders.files import PathLike
from ..model import Arm
from .measurements import MAX_MESSAGES, at_stops, read_measurements, stops

COLUMNS = ("fx", "fy", "fz", "tx", "ty", "tz")
_TYPE = "geometry_msgs/msg/WrenchStamped"


def read_wrenches(
    path: PathLike, arm: Arm, joint_topic: str | None = None, topic: str | None = None
) -> tuple[Array, Array, str | None]:
    """States, wrenches, and their frame if the file names it. A stop in a bag lasts a second."""
    if bag := bag_path(path):
        t, q, *_ = read_bag(bag, arm.joint_names, joint_topic, lambda _: None, efforts=False)
        times, wrenches, frame = _read_topic(bag, topic)
        return *at_stops(*stops(arm, t, q, 1.0), times, wrenches), frame
    states = read_measurements(path, arm, touches=True, joint_topic=joint_topic).states
    table = read_columns(path, COLUMNS)
    return states, np.column_stack([table[name] for name in COLUMNS]), None


def _read_topic(bag: Path, topic: str | None) -> tuple[Array, Array, str | None]:
    rows, frame = [], ""
    with open_bag(bag) as reader:
        from rosbags.typesys import Stores, get_typestore

        store = get_typestore(Stores.ROS2_HUMBLE)
        found = [connection for connection in reader.connections if connection.msgtype == _TYPE]
        topics = sorted({connection.topic.lstrip("/") for connection in found})
        if not topic and len(topics) != 1:
            raise KinematicsError(
                f"the bag has {len(topics)} WrenchStamped topics; record the sensor's own, and if "
                f"there are more, pick it with --wrench-topic{': ' * bool(topics)}"
                + ", ".join(topics)
            )
        wanted = (topic or topics[0]).lstrip("/")
        if not (chosen := [c for c in found if c.topic.lstrip("/") == wanted]):
            raise unknown_name("WrenchStamped topic", wanted, topics)
        if sum(connection.msgcount for connection in chosen) > MAX_MESSAGES:
            raise KinematicsError(f"the bag is over the limit of {MAX_MESSAGES} wrenches")
        for _, arrival, data in reader.messages(chosen):
            message: Any = store.deserialize_cdr(data, _TYPE)
            stamp, f, n = message.header.stamp, message.wrench.force, message.wrench.torque
            time = stamp.sec + 1e-9 * stamp.nanosec or 1e-9 * arrival
            rows.append((time, f.x, f.y, f.z, n.x, n.y, n.z))
            frame = message.header.frame_id.lstrip("/")
    table = np.array(rows).reshape(-1, 7)
    if not len(table := table[np.isfinite(table).all(axis=1)]):
        raise KinematicsError(f"the bag has no usable wrench on {wanted}")
    return table[:, 0], table[:, 1:], frame or None
