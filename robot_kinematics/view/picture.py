"""What to show of an arm, as lists of plain items. RViz markers, plots and the browser draw them.

Positions are in metres in the base frame. Sizes are fractions of `arm.length`, so that a picture
suits an arm of any size. A colour is "#rrggbb".
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..kinematics import forward_kinematics
from ..model import Arm
from ..model.group import members_of
from ..singularity import SINGULAR_THRESHOLD, singular_values
from ..statics import force_ellipsoid, velocity_ellipsoid

# These stay apart for readers with any kind of colour blindness.
BLUE, ORANGE, GREEN, RED = "#0072b2", "#e69f00", "#009e73", "#d55e00"
PURPLE, SKY, GREY, BLACK = "#cc79a7", "#56b4e9", "#555555", "#222222"

_CLEAR = 4 * SINGULAR_THRESHOLD  # the singular value from which the tip's dot is fully green
_THINNEST, _LONGEST = 0.002, 0.5  # an ellipsoid's radii, in arm lengths
_NEWTONS, _NEWTON_METRES = 100.0, 10.0  # in an arrow that is as long as the arm


class Line(NamedTuple):
    name: str
    points: Array  #: (n, 3), joined in order
    colour: str
    width: float


class Arrow(NamedTuple):
    name: str
    points: Array  #: its tail and its head. If they are equal, there is nothing to draw.
    colour: str
    width: float


class Ellipsoid(NamedTuple):
    name: str
    centre: Array
    axes: Array  #: a rotation, with a column for each radius
    radii: Array
    colour: str
    opacity: float = 0.25


class Label(NamedTuple):
    name: str
    position: Array
    text: str
    height: float


Item = Line | Arrow | Ellipsoid | Label


def links(arm: Arm, q: Array, colour: str = BLUE) -> Line:
    """The chain as a stick figure, from the base to the tip."""
    above = set(arm.description.path_to(arm.base))
    frames = [joint.child for joint in arm.description.path_to(arm.tip) if joint not in above]
    corners = [np.zeros(3), *(forward_kinematics(arm, q, frame)[:3, 3] for frame in frames)]
    return Line("links", np.array(corners), colour, 0.01 * arm.length)


def joint_axes(arm: Arm, q: Array) -> list[Line]:
    """A bar along each joint's axis."""
    bars = []
    for joint in arm.joints:
        T = forward_kinematics(arm, q, joint.child)
        ends = T[:3, 3] + np.outer([-1, 1], T[:3, :3] @ joint.axis) * arm.length / 45
        bars.append(Line(f"axis of {joint.name}", ends, BLACK, 0.015 * arm.length))
    return bars


def frame(arm: Arm, name: str, T: Array) -> list[Line]:
    """x, y and z in red, green and blue."""
    ends = T[:3, 3] + T[:3, :3].T * arm.length / 10
    return [
        Line(f"{name} {axis}", np.array([T[:3, 3], end]), colour, 0.006 * arm.length)
        for axis, end, colour in zip("xyz", ends, (RED, GREEN, SKY))
    ]


def tool_path(arm: Arm, states: Array, colour: str = PURPLE) -> Line:
    """Of several arms, the first one's, in its own base frame."""
    own = members_of(arm)[0]
    points = forward_kinematics(own, states[:, : own.dof])[:, :3, 3]
    return Line("path", points, colour, 0.006 * arm.length)


def ellipsoids(arm: Arm, q: Array) -> list[Ellipsoid]:
    """Of linear velocity and of force: equally wide where 1 rad/s gives half a length a second."""
    length, tip = arm.length, forward_kinematics(arm, q)[:3, 3]
    velocity, force = velocity_ellipsoid(arm, q), force_ellipsoid(arm, q)
    bounds = _THINNEST * length, _LONGEST * length
    return [
        Ellipsoid(name, tip, velocity.axes, radii.clip(*bounds), colour)
        for name, colour, radii in (
            ("velocity ellipsoid", SKY, velocity.radii / 4),
            ("force ellipsoid", ORANGE, force.radii * length**2 / 16),
        )
    ]


def singularity(arm: Arm, q: Array) -> tuple[Ellipsoid, Label]:
    """A dot at the tip that reddens near a singularity, and the least singular value."""
    length, tip = arm.length, forward_kinematics(arm, q)[:3, 3]
    smallest = float(singular_values(arm, q, dimensionless=True)[-1])
    clear = min(max((smallest - SINGULAR_THRESHOLD) / (_CLEAR - SINGULAR_THRESHOLD), 0.0), 1.0)
    colour = hex_colour((2 * (1 - clear), 2 * clear, 0.0))
    return (
        Ellipsoid("singularity", tip, np.eye(3), np.full(3, 0.02 * length), colour, 1.0),
        Label("singular value", tip + (0, 0, 0.1 * length), f"{smallest:.3f}", 0.04 * length),
    )


def twist_arrows(arm: Arm, q: Array, twist: Array) -> list[Arrow]:
    """One second of the linear velocity, and the axis of rotation. `twist` is in base axes."""
    return _arrows(arm, q, linear=twist[:3], angular=twist[3:] * arm.length / 4)


def wrench_arrows(arm: Arm, q: Array, wrench: Array) -> list[Arrow]:
    """`wrench` is at the tip, in base axes."""
    force, torque = wrench[:3] / _NEWTONS, wrench[3:] / _NEWTON_METRES
    return _arrows(arm, q, force=force * arm.length, torque=torque * arm.length)


def hex_colour(rgb: tuple[float, ...]) -> str:
    """From red, green and blue, each cut to 0 to 1."""
    return "#" + "".join(f"{round(255 * min(max(part, 0.0), 1.0)):02x}" for part in rgb[:3])


def colour_bytes(colour: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(colour[1:])
    return red, green, blue


def _arrows(arm: Arm, q: Array, **vectors: Array) -> list[Arrow]:
    tip = forward_kinematics(arm, q)[:3, 3]
    return [
        Arrow(name, np.array([tip, tip + vector]), colour, 0.01 * arm.length)
        for (name, vector), colour in zip(vectors.items(), (SKY, PURPLE))
    ]
