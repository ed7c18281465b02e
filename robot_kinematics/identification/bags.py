"""Reads sensor_msgs/JointState from a rosbag2.

Decoding two million messages one by one takes a minute. But a driver's messages differ only in
their numbers, so those of one layout are joined and read as columns of a single array.
"""

import contextlib
import itertools
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import KinematicsError, unknown_name
from ..loaders.files import PathLike

MAX_MESSAGES = 20_000_000
_TYPE = "sensor_msgs/msg/JointState"
_BLOCK = 10_000
_HEADER = 4  # bytes before the CDR data; alignment counts from there
_STAMP_END = _HEADER + 8

#: For each set of joints that come together: blocks of time, position, effort and velocity.
_Streams = dict[tuple[str, ...], list[list[Array]]]


def bag_path(path: PathLike) -> Path | None:
    """The rosbag2 that `path` names, by its folder or one of its files, if it names one."""
    file = Path(path).expanduser()
    if file.name == "metadata.yaml":
        return file.parent
    return file if file.is_dir() or file.suffix in (".db3", ".mcap") else None


@contextlib.contextmanager
def open_bag(path: Path) -> Iterator[Any]:
    """A rosbags reader. What goes wrong while it is read becomes an error that names the bag."""
    try:
        from rosbags.rosbag2 import Reader
    except ImportError as error:
        raise KinematicsError(
            "reading a rosbag2 needs the rosbags library; "
            "install it with: pip install 'robot_kinematics[recordings]'"
        ) from error
    try:
        with Reader(path) as reader:
            yield reader
    except KinematicsError:
        raise
    except Exception as error:  # The library passes on the errors of SQLite, YAML and zstd.
        raise KinematicsError(
            f"cannot read the rosbag2 {path} ({error!s:.300}); if its recording was cut short, "
            "run: ros2 bag reindex"
        ) from error


def read_bag(
    path: Path,
    joints: Sequence[str],
    topic: str | None,
    progress: Callable[[float], None],
    efforts: bool = True,
) -> tuple[Array, Array, Array, Array | None]:
    """Time, positions, efforts and velocities of `joints`. Without `efforts`, those may be NaN."""
    streams: _Streams = defaultdict(lambda: [[], [], [], []])
    with open_bag(path) as reader:
        connections = _connections(reader, topic)
        total, done = sum(connection.msgcount for connection in connections), 0
        if total > MAX_MESSAGES:
            raise KinematicsError(f"the bag is over the limit of {MAX_MESSAGES} joint states")
        messages = reader.messages(connections)
        while block := list(itertools.islice(messages, _BLOCK)):
            for names, arrays in _decode(block, joints, efforts):
                for blocks, array in zip(streams[names], arrays):
                    blocks.append(array)
            done += len(block)
            progress(done / max(total, done))
    if missing := ", ".join(j for j in joints if not any(j in names for names in streams)):
        raise KinematicsError(
            f"the bag has no position{' and effort' * efforts} of {missing}; check the joint names"
            + ", and that the driver publishes efforts" * efforts
        )
    return _merge(streams, joints)


def _connections(reader: Any, topic: str | None) -> list[Any]:
    found = [connection for connection in reader.connections if connection.msgtype == _TYPE]
    topics = sorted({connection.topic for connection in found})
    if not topics:
        raise KinematicsError("the bag has no JointState topic; record /joint_states")
    wanted = "/" + (topic or (topics[0] if len(topics) == 1 else "joint_states")).lstrip("/")
    chosen = [connection for connection in found if "/" + connection.topic.lstrip("/") == wanted]
    if not chosen:
        raise unknown_name("JointState topic", wanted, topics)
    return chosen


def _decode(
    block: list[Any], joints: Sequence[str], efforts: bool
) -> Iterator[tuple[tuple[str, ...], list[Array]]]:
    by_size = defaultdict(list)
    for message in block:
        by_size[len(message[2])].append(message)
    for size, messages in by_size.items():
        rows = np.frombuffer(b"".join([m[2] for m in messages]), np.uint8).reshape(-1, size)
        received = np.array([message[1] for message in messages]) * 1e-9
        while len(rows):
            names, starts, structure = _layout(rows[0].tobytes())
            alike = (rows[:, structure] == rows[0, structure]).all(axis=1)
            same, arrival = rows[alike], received[alike]
            rows, received = rows[~alike], received[~alike]
            ours = tuple(joint for joint in joints if joint in names)
            if ours and starts[0] and (starts[2] or not efforts):
                stamps = same[:, _HEADER:_STAMP_END].copy().view("<i4") @ (1.0, 1e-9)
                columns = [names.index(joint) for joint in ours]
                q, qd, tau = (
                    same[:, start : start + 8 * len(names)].copy().view("<f8")[:, columns]
                    if start
                    else np.full((len(same), len(ours)), np.nan)
                    for start in starts
                )
                yield ours, [stamps if stamps.any() else arrival, q, tau, qd]


def _layout(data: bytes) -> tuple[list[str], list[int], list[int]]:
    """The names, where each full array starts (or 0), and the bytes that settle both."""
    if data[:2] != b"\x00\x01":
        raise KinematicsError("the bag's messages are not little-endian CDR; record it on a PC")
    at, structure = _STAMP_END, [0, 1]

    def take(size: int, alignment: int, structural: bool = True) -> int:
        nonlocal at
        start = at + -(at - _HEADER) % alignment
        at = start + size
        if at > len(data):
            raise KinematicsError("a joint state in the bag is cut short; record it again")
        structure.extend(range(start, at) if structural else ())
        return start

    def count() -> int:
        return struct.unpack_from("<I", data, take(4, 4))[0]

    take(count(), 1, structural=False)  # frame_id
    names = [data[take(count(), 1) : at - 1].decode() for _ in range(count())]
    starts = []
    for _ in ("position", "velocity", "effort"):
        length = count()
        start = take(8 * length, 8, structural=False) if length else 0
        starts.append(start if length == len(names) else 0)
    return names, starts, structure


def _merge(streams: _Streams, joints: Sequence[str]) -> tuple[Array, Array, Array, Array | None]:
    """One table, on the clock of the stream with the most joints."""
    tables = {}
    for names in sorted(streams, key=len, reverse=True):
        parts = streams.pop(names)
        order = np.argsort(np.concatenate(parts[0]), kind="stable")
        tables[names] = [np.concatenate(parts.pop(0))[order] for _ in range(4)]
    first, (t, *values) = next(iter(tables.items()))
    if len(first) < len(joints):
        values = [np.empty((len(t), len(joints))) for _ in range(3)]
        for k, joint in enumerate(joints):
            names = next(names for names in tables if joint in names)
            times, *own = tables[names]
            for merged, array in zip(values, own):
                merged[:, k] = np.interp(t, times, array[:, names.index(joint)], np.nan, np.nan)
    q, tau, qd = values
    return t, q, tau, qd if np.isfinite(qd).any(axis=0).all() else None
