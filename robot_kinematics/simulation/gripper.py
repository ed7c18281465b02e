"""Fingers that go to their command at a steady speed. They feel nothing, so they close fully."""

import math

import numpy as np

from ..arrays import Array
from ..model import Arm, Joint
from ..model.group import members_of

_QUICKEST = 0.25  # s for a whole stroke
_SLOWEST = 2.0


class Gripper:
    """The independent joints off the chain that hang from the last link of an arm."""

    def __init__(self, arm: Arm) -> None:
        robot = arm.description
        wrists = {own.joints[-1] for own in members_of(arm)}
        joints = [
            joint
            for name, joint in robot.joints.items()
            if joint.moves and not joint.mimic and name not in arm.joint_names
            if wrists.intersection(robot.path_to(joint.child))
            and joint.upper - joint.lower < math.inf
        ]
        self.joint_names = [joint.name for joint in joints]
        ends = np.array([sorted(_spreads(arm, joint)) for joint in joints]).reshape(-1, 2, 2)
        self.closed, self.open = ends[:, 0, 1], ends[:, 1, 1]
        stroke = np.abs(self.open - self.closed)
        speeds = [joint.max_velocity for joint in joints]
        self._speed = np.clip(speeds, stroke / _SLOWEST, stroke / _QUICKEST)
        self._range = np.minimum(self.closed, self.open), np.maximum(self.closed, self.open)
        self.q = self.target = np.clip(0 * stroke, *self._range)
        self.qd = 0 * stroke

    def command(self, q: Array) -> None:
        self.target = q.clip(*self._range)

    def advance(self, dt: float) -> None:
        if not self.joint_names:
            return
        before = self.q
        self.q = self.target.clip(before - self._speed * dt, before + self._speed * dt)
        self.qd = (self.q - before) / dt


def _spreads(arm: Arm, driver: Joint) -> list[tuple[float, float]]:
    """For each limit of a joint, how far apart the links that it moves are there, and the limit."""
    robot = arm.description
    moved = {
        j for j in robot.joints.values() if j.moves and robot.drivers[j.name].joint == driver.name
    }
    links = [link for link in robot.links if moved.intersection(robot.path_to(link))]
    spreads = []
    for limit in (driver.lower, driver.upper):
        points = [robot.pose(link, driver.parent, {driver.name: limit})[:3, 3] for link in links]
        spreads.append((round(float(np.var(points, axis=0).sum()), 9), limit))
    return spreads
