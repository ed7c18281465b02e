"""Reads a wrist sensor's topic, and publishes the contact wrench."""

import math
from typing import Any

from geometry_msgs.msg import WrenchStamped

from ...control.force.sensor import ForceSensor
from ...control.force.wrenches import transformed
from ...errors import KinematicsError
from ...identification.files import identified_sensor
from ...spatial import invert
from ..core.arm_node import SILENCE, ArmNode
from ..core.base_node import DISPLAY_PERIOD, Port
from ..core.messages import read_wrench, topic_words, write_wrench
from ..core.parameters import Parameter

_WRENCH = "geometry_msgs/WrenchStamped"

SENSOR_PARAMETERS = (
    Parameter("wrench_topic", "", "A wrist sensor's raw readings. Empty: there is none."),
    Parameter("wrench_frame", "", "The frame that they are in. Empty: their own, or the tip."),
    Parameter("wrench_scale", 1.0, "-1 if they are what the tool exerts.", -1e3, 1e3, live=True),
    Parameter("wrench_range", (), "The sensor's, N and N m.", 1e-3, 1e7, length=2, live=True),
    Parameter("wrench_timeout", 0.1, "They are stale after this, s.", 0.005, 2, live=True),
    Parameter(
        "tool.mass",
        None,
        "All that is beyond the sensor, kg. Unset: that of an `identified` file, or unknown.",
        0,
        1e4,
        live=True,
    ),
    Parameter(
        "tool.centre", (0.0,) * 3, "Its centre in the tip's frame, m.", -10, 10, length=3, live=True
    ),
    Parameter("sensor_frames", (), "More frames to give the contact wrench in.", items=str),
)
SENSOR_PORTS = (
    Port("in", "<wrench_topic>", _WRENCH, "In any frame, and about its origin."),
    Port("out", "~/wrench", _WRENCH, "What the world exerts, at the tip and in its axes."),
    Port("out", "~/wrench/<frame>", _WRENCH, "The same at and in each of `sensor_frames`."),
    Port("out", "~/display/wrench", _WRENCH, "The same as ~/wrench, ten times a second."),
)


class SensorTopic:
    """`load` must come before any reading is used."""

    def __init__(self, node: ArmNode) -> None:
        self._node, self._stamp = node, (0, 0)
        self.sensor: ForceSensor | None = None
        self._outputs = [("", node.advertise(WrenchStamped, "~/wrench"))]
        for frame, word in topic_words(node.settings["sensor_frames"]).items():
            self._outputs.append((frame, node.advertise(WrenchStamped, f"~/wrench/{word}")))
        self._display, self._shown = node.advertise(WrenchStamped, "~/display/wrench"), -math.inf
        self._message = WrenchStamped()
        node.subscribe(WrenchStamped, node.settings["wrench_topic"], self._on_wrench)

    def load(self) -> ForceSensor:
        """A new sensor, from the model and the settings. It may need a tare."""
        arm, settings = self._node.arm, self._node.settings
        if not settings["wrench_scale"]:
            raise KinematicsError("wrench_scale must not be 0")
        found = [s for path in settings["identified"] if (s := identified_sensor(arm, path))]
        tool = None, settings["tool.mass"], settings["tool.centre"], None
        self.sensor = ForceSensor(
            arm,
            *(found[-1] if found and settings["tool.mass"] is None else tool),
            limits=settings["wrench_range"] or None,
            timeout=settings["wrench_timeout"],
        )
        return self.sensor

    def _on_wrench(self, message: WrenchStamped) -> None:
        node, sensor, header = self._node, self.sensor, message.header
        stamp = header.stamp.sec, header.stamp.nanosec
        if not (node.ready and sensor) or node.state_age() > SILENCE:
            return
        if stamp == self._stamp and any(stamp):  # A driver repeats itself.
            return
        self._stamp, q, own = stamp, node.states.q, sensor.frame or node.arm.tip
        frame = node.settings["wrench_frame"] or header.frame_id.lstrip("/") or own
        reading = node.settings["wrench_scale"] * read_wrench(message.wrench)
        sensor.take(q, reading, node.now(), None if frame == own else node.frame_pose(frame, q))
        if sensor.broken:
            return
        for name, publisher in self._outputs:
            if publisher.get_subscription_count():
                self._publish(publisher, sensor, name or node.arm.tip, header.stamp)
        if not 0 <= node.now() - self._shown < DISPLAY_PERIOD:
            self._shown = node.now()
            if self._display.get_subscription_count():
                self._publish(self._display, sensor, node.arm.tip, header.stamp)

    def _publish(self, publisher: Any, sensor: ForceSensor, frame: str, stamp: Any) -> None:
        node, message = self._node, self._message
        T_base_own = node.frame_pose(sensor.frame or node.arm.tip, node.states.q)
        T = invert(node.frame_pose(frame, node.states.q)) @ T_base_own
        message.header.frame_id, message.header.stamp = frame, stamp
        write_wrench(transformed(sensor.contact, T), message.wrench)
        publisher.publish(message)
