"""Proves that a motion is clear at every instant, and not only at some samples.

While each joint k stays within wₖ of a state, two bodies approach by at most Σ rₖ wₖ, where the
lever rₖ bounds how far either reaches from the axis of a joint between them. So a part of the
motion is clear if, at its middle, each pair is that much further apart than it must be. A part
that is not is split (Schwarzer, Saha and Latombe, Exact Collision Checking of Robot Paths, 2002).

The motion is given as cubics q(u) = c₀ + c₁ u + c₂ u² + c₃ u³ for u from 0 to 1, in rad or m.
"""

import functools
import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Array
from ..joint_space import sliders
from .scene import Scene
from .solids import Body

_SPLITS = 5  # into quarters, so a step of 5 mm ends in parts of 5 µm
_FULL_LEEWAY = 2  # splits after which the leeway is quartered too, and meshes count exactly
_AT_ONCE = 256  # cubics that are checked with one bound
_DOUBTS = 8  # parts that are split together
_QUARTERS = np.array([-3, -1, 1, 3]) / 4  # their middles, in half widths of the whole


class Doubt(NamedTuple):
    """The first place that could not be proved clear."""

    cubic: int
    u: float
    pair: int | None  #: None if the time ran out


class MotionCheck:
    """`leeway` is how far each joint may stray from the cubics, as a part of the one asked for."""

    def __init__(self, scene: Scene, leeway: Array, late: Callable[[], bool]) -> None:
        self._scene, self._asked, self._late = scene, leeway, late
        self._exact = np.array([pair.exact for pair in scene.pairs], bool)
        self.max_margins = np.array([pair.max_margin for pair in scene.pairs])
        self.leeway = 1.0

    def first_doubt(self, cubics: Array, distances: Array) -> Doubt | None:
        """`cubics` is (4, count, joints), and each pair must stay beyond one of `distances`."""
        self._cubics, self._distances = cubics, distances
        travel = (np.abs(cubics).sum(0).max(0, initial=0) + self._asked) * sliders(self._scene.arm)
        self._levers = _levers(self._scene, tuple(np.ceil(10 * travel) / 10))  # rounded for reuse
        for first in range(0, cubics.shape[1], _AT_ONCE):
            some = np.arange(first, min(first + _AT_ONCE, cubics.shape[1]))
            if doubt := self._check(some, np.full(len(some), 0.5), 0):
                return doubt
        return None

    def _check(self, cubics: NDArray[np.intp], middles: Array, splits: int) -> Doubt | None:
        """The parts about `middles` of those cubics, in order."""
        if splits and self._late():
            return Doubt(int(cubics[0]), 0.0, None)
        half, leeway = 0.5 / 4**splits, min(4.0 ** (_FULL_LEEWAY - splits), 1.0)
        self.leeway = min(self.leeway, leeway)
        u, (c0, c1, c2, c3) = middles[:, None], self._cubics[:, cubics]
        states, bend = c0 + u * (c1 + u * (c2 + u * c3)), c2 + 3 * u * c3
        widths = half * (abs(c1 + u * (c2 + bend)) + half * (abs(bend) + half * abs(c3)))  # Taylor
        margins = self._distances + ((widths + leeway * self._asked) @ self._levers).max(0)
        # Without a margin the true shapes count, and not the convex pieces that enclose them.
        exact = self._exact | ((self._distances == 0) & (splits >= _FULL_LEEWAY))
        probe = self._scene.probe()
        with probe.capped(margins, exact.tolist()):
            doubtful = probe.collisions(states, math.inf)
            while rows := list(itertools.islice(doubtful, 1 if splits == _SPLITS else _DOUBTS)):
                if splits == _SPLITS:
                    near = probe.nearest(states[rows[0]], margins.max() + 1e-6)
                    near = [probe.exact(c) if exact[c.pair] else c for c in near]
                    worst = min(near, key=lambda c: c.distance - margins[c.pair])
                    return Doubt(int(cubics[rows[0]]), float(middles[rows[0]]), worst.pair)
                quarters = (middles[rows, None] + half * _QUARTERS).ravel()
                if doubt := self._check(cubics[rows].repeat(4), quarters, splits + 1):
                    return doubt
        return None


@functools.lru_cache(maxsize=4)
def _levers(scene: Scene, travel: tuple[float, ...]) -> Array:
    """rₖ for each joint and pair, if each slider stays within `travel` of 0."""
    arm, robot = scene.arm, scene.arm.description
    numbers = {joint.name: number for number, joint in enumerate(arm.body_joints)}
    furthest = {**arm.held, **dict(zip(arm.joint_names, travel))}
    levers = np.zeros((len(scene.bodies), len(numbers)))
    for body, row in zip(scene.bodies, levers):
        if body.carrier < 0:
            continue
        reach, from_axis = _extent(body)
        for joint in reversed(robot.path_to(arm.body_joints[body.carrier].child)):
            if (number := numbers.get(joint.name)) is not None:
                lever = from_axis if number == body.carrier else reach
                row[number] = 1.0 if joint.kind == "prismatic" else lever + 1e-12
            reach += math.hypot(*joint.origin[:3, 3])
            if joint.kind == "prismatic":
                driver = robot.drivers[joint.name]
                reach += abs(driver.multiplier * furthest.get(driver.joint, 0)) + abs(driver.offset)
    gears = np.zeros((arm.dof, len(numbers)))
    for name, number in numbers.items():
        driver = robot.drivers[name]
        gears[arm.joint_names.index(driver.joint), number] = abs(driver.multiplier)
    a, b = levers[[p.first for p in scene.pairs]], levers[[p.second for p in scene.pairs]]
    return gears @ np.where((a > 0) & (b > 0), 0.0, a + b).T  # A joint that carries both is idle.


@functools.lru_cache(maxsize=1024)
def _extent(body: Body) -> tuple[float, float]:
    """How far a body reaches from the origin of its carrier, and from that one's axis, z."""
    extents = []
    for piece in body.pieces:
        points = piece.vertices @ piece.frame[:3, :3].T + piece.frame[:3, 3]
        extents.append([np.linalg.norm(points[:, :n], axis=1).max() + piece.radius for n in (3, 2)])
    return tuple(np.max(extents, axis=0))
