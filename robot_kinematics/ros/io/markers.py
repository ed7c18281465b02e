"""Draws the items of a picture as RViz markers. They are built only while somebody subscribes."""

import math
import time
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point
from visualization_msgs.msg import Marker, MarkerArray

from ...arrays import Array
from ...model import Arm
from ...view import picture
from ..core.base_node import BaseNode, Port
from ..core.messages import write_pose

_TYPE = "visualization_msgs/MarkerArray"
_PERIOD = 0.05  # s between two pictures
_LIFETIME = Duration(nanosec=500_000_000)  # so that a picture goes when its source stops


class _Markers:
    def __init__(self, node: BaseNode) -> None:
        self._publisher = node.advertise(MarkerArray, "~/markers")
        self._shown = -math.inf

    def wanted(self) -> bool:
        """Whether somebody subscribes and the next picture is due."""
        return (
            self._publisher.get_subscription_count() > 0
            and time.monotonic() - self._shown >= _PERIOD
        )

    def _publish(self, arm: Arm, items: Sequence[picture.Item]) -> None:
        self._shown = time.monotonic()
        markers = [_marker(item) for item in items]
        for marker in markers:
            marker.header.frame_id = arm.base  # With no stamp, RViz takes its latest transform.
        self._publisher.publish(MarkerArray(markers=markers))


class StateMarkers(_Markers):
    """The links as lines, the ellipsoids at the tip, and a dot that reddens near a singularity."""

    PORT: ClassVar[Port] = Port(
        "out", "~/markers", _TYPE, "For RViz: the ellipsoids and the nearness of a singularity."
    )

    def warm_up(self, arm: Arm) -> None:
        self._draw(arm, np.zeros(arm.dof))

    def show(self, arm: Arm, q: Array) -> None:
        self._publish(arm, self._draw(arm, q))

    def _draw(self, arm: Arm, q: Array) -> list[picture.Item]:
        return [picture.links(arm, q), *picture.ellipsoids(arm, q), *picture.singularity(arm, q)]


class TwistMarkers(_Markers):
    """Arrows from the tip: one second of the linear velocity, and the axis of rotation."""

    PORT: ClassVar[Port] = Port("out", "~/markers", _TYPE, "For RViz: the commanded twist.")

    def show(self, arm: Arm, q: Array, twist: Array) -> None:
        """`twist` is (v, w) at the tip, in base axes."""
        self._publish(arm, picture.twist_arrows(arm, q, twist))


def _marker(item: picture.Item) -> Any:
    marker, T = Marker(ns=item.name, lifetime=_LIFETIME), np.eye(4)
    colour, opacity = "#ffffff", 1.0
    if isinstance(item, picture.Label):
        marker.type, marker.text, T[:3, 3] = Marker.TEXT_VIEW_FACING, item.text, item.position
        size = [item.height] * 3
    elif isinstance(item, picture.Ellipsoid):
        marker.type, T[:3, :3], T[:3, 3] = Marker.SPHERE, item.axes, item.centre
        size, colour, opacity = list(2 * item.radii), item.colour, item.opacity
    else:
        marker.type, size, colour = Marker.LINE_STRIP, [item.width] * 3, item.colour
        marker.points = [Point(x=x, y=y, z=z) for x, y, z in item.points.tolist()]
        if isinstance(item, picture.Arrow):
            marker.type, size = Marker.ARROW, [item.width, 2.5 * item.width, 0.0]
            marker.action = Marker.ADD if np.ptp(item.points, axis=0).any() else Marker.DELETE
    shade = marker.color
    shade.r, shade.g, shade.b = (part / 255 for part in picture.colour_bytes(colour))
    shade.a = opacity
    marker.scale.x, marker.scale.y, marker.scale.z = map(float, size)
    write_pose(T, marker.pose)
    return marker
