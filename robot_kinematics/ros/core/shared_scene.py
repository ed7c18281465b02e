"""The one scene of all the nodes in a namespace.

Each node keeps a copy and publishes it, latched, so the scene outlives any one of them and reaches
a node that starts late. Each entry (an object, a contact, the floor) has a stamp, and of two copies
the later counts; a removed one stays as an empty entry. So copies agree, whatever order they
arrive in. What a node's own parameter gave at its start has a negative stamp, and undoes no change.
"""

import json
import time
import uuid
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from std_msgs.msg import String

from ...arrays import Array
from ...collision.changes import body_names
from ...collision.contacts import TOOL, read_contacts
from ...collision.shapes import MAX_SHAPES, load_of, named
from ...errors import KinematicsError
from ...model import Arm
from .base_node import BaseNode, Port
from .qos import LATCHED, latched

MAX_BYTES = 8 * 2**20
_TOPIC = "scene"
_REPEAT = 0.5  # s within which a change that was heard is passed on
_PATIENCE = 5.0  # s that a node waits for the copy of a publisher that it can see
_REMEMBERED = 2 * MAX_SHAPES  # removals
_AT_START = -(2**62)


class Entry(NamedTuple):
    stamp: int
    text: str  #: JSON; empty once removed
    value: Any


class SharedScene:
    """`on_change` is called after any entry has changed. With `listen_only`, it sends no copy."""

    PORTS = (Port("in, out", _TOPIC, "std_msgs/String", "The nodes' copies of the scene."),)

    def __init__(
        self, node: BaseNode, on_change: Callable[[], None], listen_only: bool = False
    ) -> None:
        self._node, self._on_change = node, on_change
        self._entries: dict[str, Entry] = {}
        self._own: set[str] = set()
        self._name = uuid.uuid4().hex
        self._heard, self._born, self._joined = {self._name}, time.monotonic(), False
        self._publisher = None if listen_only else node.advertise(String, _TOPIC, LATCHED)
        node.subscribe(String, _TOPIC, self._merge, latched(20))
        self._timer = node.every(_REPEAT, self._publish, wall=True)
        self._publish()

    def complete(self) -> bool:
        """Whether the copies of the nodes that ran before this one have come."""
        self._joined = (
            self._joined
            or time.monotonic() - self._born > _PATIENCE
            or self._node.count_publishers(self._node.resolve_topic_name(_TOPIC))
            <= len(self._heard)
        )
        return self._joined

    def scene(self, arm: Arm) -> dict[str, Any]:
        """As `with_obstacles` takes it. A workspace holds only for the tip that it was given to."""
        scene: dict[str, Any] = {"boxes": {}, "tool": {}, "allowed": []}
        for key, (_, text, value) in sorted(self._entries.items()):
            kind, _, name = key.partition("/")
            if text and kind in ("boxes", "tool"):
                scene[kind][name] = value
            elif text and kind == "allowed":
                scene[kind].append(value)
            elif text and key in ("floor", f"workspace/{arm.tip}"):
                scene[kind] = value
        known = {TOOL, *body_names(arm, scene)}
        scene["allowed"] = [row for row in scene["allowed"] if known.issuperset(row[:2])]
        return {key: value for key, value in scene.items() if value not in ({}, [])}

    def loads(self, arm: Arm) -> list[tuple[float, Array, str]]:
        """The mass, centre and frame of each attached object that has a mass."""
        attached = self.scene(arm).get("tool", {}).items()
        loads = [(*load_of(name, fields), fields["frame"]) for name, fields in attached]
        return [load for load in loads if load[0]]

    def offer(self, arm: Arm, scene: Mapping[str, Any]) -> None:
        """Add what this node was started with."""
        stamp = _AT_START + time.time_ns()
        for key, value in _flat(arm, scene).items():
            self._own.add(key)
            if key not in self._entries or self._entries[key].stamp < 0:
                self._entries[key] = _entry(stamp, value)
        self._publish()

    def change(self, arm: Arm, before: Mapping[str, Any], after: Mapping[str, Any]) -> None:
        """Take up, and tell the others, all in which two scenes differ."""
        old, new = _flat(arm, before), _flat(arm, after)
        stamp = max([time.time_ns(), *(entry.stamp + 1 for entry in self._entries.values())])
        keys = [key for key in old | new if old.get(key) is not new.get(key)]
        fresh = {key: _entry(stamp, new.get(key)) for key in keys}
        fresh = {key: entry for key, entry in fresh.items() if entry.value != old.get(key)}
        if sum(len(entry.text) for entry in (self._entries | fresh).values()) > MAX_BYTES / 2:
            raise KinematicsError(f"the scene would be over {MAX_BYTES >> 21} MiB; use mesh files")
        if fresh:
            self._take(fresh)
            self._publish()

    def _merge(self, message: String) -> None:
        if message.data.startswith(f'["{self._name}"'):
            return
        if len(message.data) > MAX_BYTES:
            raise KinematicsError(f"a scene is over the limit of {MAX_BYTES >> 20} MiB")
        try:
            name, entries = json.loads(message.data)
            fresh = {
                key: _read(key, stamp, text)
                for key, (stamp, text) in entries.items()
                if key not in self._entries or stamp > self._entries[key].stamp
                if stamp >= 0 or key not in self._own
            }
            if not self._joined:
                self._heard.add(name)
        except (ValueError, TypeError, AttributeError, KeyError, RecursionError) as error:
            raise KinematicsError(
                f"the topic {_TOPIC} is for the nodes' own copies ({error!r:.200}); to change the "
                "scene, call the service change_scene"
            ) from None
        if fresh:
            self._take(fresh)
            if self._timer.is_canceled():
                self._timer.reset()

    def _take(self, fresh: dict[str, Entry]) -> None:
        entries = self._entries
        entries.update(fresh)
        gone = sorted((e.stamp, k) for k, e in entries.items() if not e.text and k not in self._own)
        for _, key in gone[:-_REMEMBERED]:
            del entries[key]
        if any(key in entries for key in fresh):
            self._on_change()

    def _publish(self) -> None:
        self._timer.cancel()
        if self._publisher:
            entries = {key: entry[:2] for key, entry in self._entries.items()}
            self._publisher.publish(String(data=json.dumps([self._name, entries])))


def _flat(arm: Arm, scene: Mapping[str, Any]) -> dict[str, Any]:
    """Another node may have another tip, so each tool shape names its frame."""
    flat = {f"boxes/{name}": fields for name, fields in named("boxes", scene.get("boxes")).items()}
    for name, fields in named("tool", scene.get("tool")).items():
        flat[f"tool/{name}"] = fields if fields.get("frame") else {**fields, "frame": arm.tip}
    for pair, depth in read_contacts("allowed", scene.get("allowed")).items():
        flat[f"allowed/{pair}"] = [*pair, depth]
    flat["floor"], flat[f"workspace/{arm.tip}"] = scene.get("floor"), scene.get("workspace")
    return {key: value for key, value in flat.items() if value is not None}


def _entry(stamp: int, value: Any) -> Entry:
    return Entry(stamp, "" if value is None else json.dumps(value, default=str), value)


def _read(key: str, stamp: int, text: str) -> Entry:
    value: Any = json.loads(text) if text != "" else None
    if text and key.startswith("allowed"):
        read_contacts(key, [value])
    if type(stamp) is not int or (text and key.startswith("tool") and not value["frame"]):
        raise ValueError(key)
    return Entry(stamp, text, value)
