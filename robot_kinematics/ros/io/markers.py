"""RViz markers, in the base frame. They are built only while somebody subscribes.

Sizes are fractions of `arm.length`, so that the picture suits an arm of any size.
"""

import math
import time
from typing import Any, ClassVar

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point
from visualization_msgs.msg import Marker, MarkerArray

from ...arrays import Array
from ...kinematics import forward_kinematics
from ...model import Arm
from ...singularity import SINGULAR_THRESHOLD, singular_values
from ...statics import force_ellipsoid, velocity_ellipsoid
from ..core.base_node import BaseNode, Port
from ..core.messages import write_pose

_TYPE = "visualization_msgs/MarkerArray"
_PERIOD = 0.05  # s between two pictures
_LIFETIME = Duration(nanosec=500_000_000)  # so that a picture goes when its source stops
_CLEAR = 4 * SINGULAR_THRESHOLD  # the singular value from which the tip's dot is fully green
_THINNEST, _LONGEST = 0.002, 0.5  # an ellipsoid's radii, in arm lengths

_GREY = (0.7, 0.7, 0.7, 1.0)
_WHITE = (1.0, 1.0, 1.0, 1.0)
_BLUE = (0.2, 0.5, 1.0, 0.35)
_ORANGE = (1.0, 0.6, 0.1, 0.25)
_CYAN = (0.1, 0.9, 0.9, 1.0)
_MAGENTA = (0.9, 0.3, 0.9, 1.0)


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

    def _publish(self, arm: Arm, markers: list[Any]) -> None:
        self._shown = time.monotonic()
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

    def _draw(self, arm: Arm, q: Array) -> list[Any]:
        length, tip = arm.length, forward_kinematics(arm, q)[:3, 3]
        links = _marker("links", Marker.LINE_STRIP, _GREY, [0.01 * length] * 3)
        frames = [arm.base, *(joint.child for joint in arm.joints), arm.tip]
        links.points = [_point(forward_kinematics(arm, q, frame)[:3, 3]) for frame in frames]

        # These scales make the two equally wide where 1 rad/s gives half a length a second.
        velocity, force = velocity_ellipsoid(arm, q), force_ellipsoid(arm, q)
        ellipsoids = [
            _marker(
                name,
                Marker.SPHERE,
                colour,
                2 * radii.clip(_THINNEST * length, _LONGEST * length),
                tip,
                velocity.axes,
            )
            for name, colour, radii in (
                ("velocity ellipsoid", _BLUE, velocity.radii / 4),
                ("force ellipsoid", _ORANGE, force.radii * length**2 / 16),
            )
        ]

        smallest = float(singular_values(arm, q, dimensionless=True)[-1])
        clear = min(max((smallest - SINGULAR_THRESHOLD) / (_CLEAR - SINGULAR_THRESHOLD), 0.0), 1.0)
        colour = (min(2 * (1 - clear), 1.0), min(2 * clear, 1.0), 0.0, 1.0)
        dot = _marker("singularity", Marker.SPHERE, colour, [0.04 * length] * 3, tip)
        above = tip + (0, 0, 0.1 * length)
        label = _marker(
            "singular value", Marker.TEXT_VIEW_FACING, _WHITE, [0.04 * length] * 3, above
        )
        label.text = f"{smallest:.3f}"
        return [links, *ellipsoids, dot, label]


class TwistMarkers(_Markers):
    """Arrows from the tip: one second of the linear velocity, and the axis of rotation."""

    PORT: ClassVar[Port] = Port("out", "~/markers", _TYPE, "For RViz: the commanded twist.")

    def show(self, arm: Arm, q: Array, twist: Array) -> None:
        """`twist` is (v, w) at the tip, in base axes."""
        length, tip = arm.length, forward_kinematics(arm, q)[:3, 3]
        arrows = []
        for name, colour, vector in (
            ("linear", _CYAN, twist[:3]),
            ("angular", _MAGENTA, twist[3:] * length / 4),
        ):
            arrow = _marker(name, Marker.ARROW, colour, [0.01 * length, 0.025 * length, 0.0])
            if vector.any():
                arrow.points = [_point(tip), _point(tip + vector)]
            else:
                arrow.action = Marker.DELETE
            arrows.append(arrow)
        self._publish(arm, arrows)


def _marker(
    name: str,
    kind: int,
    colour: tuple[float, float, float, float],
    size: Any,
    position: Any = 0.0,
    rotation: Array | None = None,
) -> Any:
    marker = Marker(ns=name, type=kind, lifetime=_LIFETIME)
    marker.color.r, marker.color.g, marker.color.b, marker.color.a = colour
    marker.scale.x, marker.scale.y, marker.scale.z = map(float, size)
    T = np.eye(4)
    T[:3, 3] = position
    if rotation is not None:
        T[:3, :3] = rotation
    write_pose(T, marker.pose)
    return marker


def _point(position: Array) -> Any:
    x, y, z = position.tolist()
    return Point(x=x, y=y, z=z)
