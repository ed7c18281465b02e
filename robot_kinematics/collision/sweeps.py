"""Encloses all the places where a link can be, when joints off the chain have no known position.

The link's vertices are moved through each such joint's range, from the last joint to the first,
and replaced by their convex hull. Between two samples that are h radians apart, a point at the
distance r from the axis leaves the chord by at most r h² / 8, so the hull is padded by that.
"""

import itertools
import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..model import Arm, Joint
from ..spatial import invert
from .pairs import unless_rubbing
from .scene import Pair
from .solids import Body, attach, convex_piece, extent, moved

_STEP = 0.3  # rad
_MOST_STEPS = 200
_MOST_VERTICES = 300
_WAYS = np.array([way for way in itertools.product((-1, 0, 1), repeat=3) if any(way)])
_BALL = 1.13 * _WAYS / np.linalg.norm(_WAYS, axis=1, keepdims=True)  # encloses the unit sphere


class Sweeps(NamedTuple):
    bodies: dict[Body, set[str]]  # each with the unknown joints that it stands for
    pairs: list[Pair]


def unknown_joints(arm: Arm) -> frozenset[str]:
    """The independent joints that are not on the chain, not in `held`, and not under the base."""
    robot = arm.description
    under = [robot.drivers[joint.name].joint for joint in robot.path_to(arm.base) if joint.moves]
    drivers = frozenset(driver.joint for driver in robot.drivers.values() if driver.multiplier)
    return drivers.difference(arm.joint_names, arm.held, under)


def swept_pairs(
    arm: Arm, bodies: Sequence[Body], pairs: Sequence[Pair], own: int, unknown: Collection[str]
) -> Sweeps:
    """Bodies to add after `bodies`, and `pairs` with those in place of what `unknown` moves.

    The first `own` bodies are the robot's. A finger whose sweep would keep touching one of them,
    such as its wrist, is checked against that one where it stands.
    """
    robot, sweeps, added = arm.description, [], {}
    for number in sorted({number for pair in pairs for number in pair[:2]}):
        path = robot.path_to(bodies[number].link)
        drivers = [robot.drivers[joint.name].joint if joint.moves else "" for joint in path]
        loose = [k for k, driver in enumerate(drivers) if driver in unknown]
        if loose and len(bodies[number].pieces[0].vertices):
            sweeps.append(number)
            added[_swept(arm, bodies[number], path[loose[0] :])] = {drivers[k] for k in loose}
    numbers = dict(zip(sweeps, itertools.count(len(bodies))))
    kept, fingers, standing = [], [], []
    for pair in pairs:
        first, second = (numbers.get(k, k) for k in pair[:2])
        swept = pair._replace(first=first, second=second)
        carriers = [bodies[k].carrier for k in pair[:2] if k in numbers]
        if max(pair[:2]) < own and min(carriers, default=-1) >= 0:
            fingers.append(swept)
            standing.append(pair)
        else:
            kept.append(swept)
    return Sweeps(added, unless_rubbing(arm, [*bodies, *added], fingers, standing) + kept)


def _swept(arm: Arm, body: Body, path: list[Joint]) -> Body:
    """All that `body` can cover as the joints of `path` move, fixed to the link before them."""
    from .decomposition import coarser_hull, hull_of, uncrowded  # scipy is slow to import

    corners, radius = extent(body.pieces)
    points = moved(invert(body.placement), corners)
    for driver, joints in reversed(_by_driver(arm, path)):
        poses, padding = _poses(arm, driver, joints, np.linalg.norm(points, axis=1).max())
        hull = hull_of(np.vstack([moved(T, points) for T in poses]))
        points, radius = hull.points[hull.vertices], radius + padding
        if len(points) > _MOST_VERTICES:
            points = coarser_hull(points)
    hull = hull_of((points[:, None] + radius * _BALL).reshape(-1, 3))
    pieces = [convex_piece(part) for part in uncrowded(hull)]
    return attach(arm, f"{body.name} (position unknown)", path[0].parent, pieces)


def _by_driver(arm: Arm, path: list[Joint]) -> list[tuple[Joint, list[Joint]]]:
    """`path` in runs that each follow one independent joint, as a finger's linkage does."""
    robot, runs = arm.description, list[tuple[Joint, list[Joint]]]()
    for joint in path:
        if joint.moves:
            driver = robot.joints[robot.drivers[joint.name].joint]
            if not runs or driver is not runs[-1][0]:
                runs.append((driver, []))
        runs[-1][1].append(joint)
    return runs


def _poses(arm: Arm, driver: Joint, joints: list[Joint], reach: float) -> tuple[Array, float]:
    """Poses of the end of `joints` over the driver's range, and the padding between them."""
    robot = arm.description
    half = arm.length if driver.kind == "prismatic" else math.pi
    lower = driver.lower if driver.lower > -math.inf else min(driver.upper, half) - 2 * half
    upper = driver.upper if driver.upper < math.inf else max(lower, -half) + 2 * half
    rates = [(j.kind, abs(robot.drivers[j.name].multiplier)) for j in joints if j.moves]
    turn = (upper - lower) * sum(rate for kind, rate in rates if kind != "prismatic")
    slide = (upper - lower) * sum(rate for kind, rate in rates if kind == "prismatic")
    steps = min(max(math.ceil(turn / _STEP), 1), _MOST_STEPS)
    poses, lever = np.tile(np.eye(4), (steps + 1, 1, 1)), reach
    for joint in joints:
        values = np.linspace(lower, upper, steps + 1)
        own = np.array([joint.pose(robot.position(joint, {driver.name: x})) for x in values])
        poses = poses @ own
        lever += np.linalg.norm(own[:, :3, 3], axis=1).max() * (joint is not joints[0])
    return poses, (lever * turn + 2 * slide) * turn / steps**2 / 8
