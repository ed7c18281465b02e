"""Merges JointState messages into the state of one arm. It needs no ROS."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._kernels.tolerances import LARGEST
from ...arrays import Array
from ...errors import KinematicsError
from ...model import Arm

MAX_NAMES = 2000
_LONGEST_DIFFERENCE = 0.5  # s; readings further apart than this say nothing of the speed


class JointStates:
    """The latest reading of each joint, matched by name. Times are the node's, in seconds.

    `others` holds the positions of the independent joints off the chain that have been heard.
    """

    def __init__(self, arm: Arm) -> None:
        self._arm = arm
        self._index = {name: i for i, name in enumerate(arm.joint_names)}
        drivers = arm.description.drivers
        self._off_chain = {driver.joint for driver in drivers.values()} - set(arm.joint_names)
        self._turns = [joint.kind != "prismatic" for joint in arm.joints]
        self.skip_repeats = False  #: whether a reading that is sent again counts as silence
        self.clear()

    def clear(self) -> None:
        """Forget every reading."""
        dof = self._arm.dof
        self._position, self._velocity, self._effort = ([math.nan] * dof for _ in range(3))
        self._arrival = [-math.inf] * dof
        self._stamp = [math.nan] * dof
        self._earlier = [(math.nan, math.nan)] * dof  # stamp and position before the latest
        self.others: dict[str, float] = {}
        self.stamp: Any = None  #: of the latest message about the chain; None if it had none
        self.complete = False  #: whether every joint of the chain has a position
        self.last_names: Sequence[str] = ()
        self.frozen = False  #: whether the latest message about the chain was a repeat

    def update(self, message: Any, now: float) -> bool:
        """Take in a JointState. Returns whether it held a new reading for the chain.

        Raises, and changes nothing, if the message cannot be trusted.
        """
        names, positions = message.name, message.position
        count = len(names)
        if count > MAX_NAMES:
            raise KinematicsError(f"a joint state has {count} names; the limit is {MAX_NAMES}")
        self.last_names = names
        rows = [(k, self._index[name]) for k, name in enumerate(names) if name in self._index]
        if not positions:
            return False
        if len(positions) != count:
            if not rows:
                return False
            raise KinematicsError(
                f"a joint state has {count} names but {len(positions)} positions; "
                "its publisher must give one for each"
            )
        for k, _ in rows:
            if not abs(positions[k]) < LARGEST:
                raise KinematicsError(
                    f"a joint state gives {names[k]} the position {positions[k]}; check its driver"
                )
        if len(rows) < count:
            for name, position in zip(names, positions):
                if name in self._off_chain and abs(position) < LARGEST:
                    self.others[name] = position
        if not rows or (self.skip_repeats and self._repeats(message, rows)):
            return False
        self._take(message, rows, now)
        return True

    def _repeats(self, message: Any, rows: list[tuple[int, int]]) -> bool:
        """Whether it has the stamp and positions of the last reading, as from a frozen driver."""
        stamp, positions = message.header.stamp, message.position
        seconds = stamp.sec + 1e-9 * stamp.nanosec
        self.frozen = bool(seconds) and all(
            seconds == self._stamp[i] and positions[k] == self._position[i] for k, i in rows
        )
        return self.frozen

    def _take(self, message: Any, rows: list[tuple[int, int]], now: float) -> None:
        positions, count = message.position, len(message.name)
        unknown = [math.nan] * count
        velocities = message.velocity if len(message.velocity) == count else unknown
        efforts = message.effort if len(message.effort) == count else unknown
        stamp = message.header.stamp
        seconds = stamp.sec + 1e-9 * stamp.nanosec
        self.stamp = stamp if seconds else None
        seconds = seconds or now
        for k, i in rows:
            if seconds != self._stamp[i]:
                self._earlier[i] = self._stamp[i], self._position[i]
            self._stamp[i], self._arrival[i] = seconds, now
            self._position[i] = positions[k]
            self._velocity[i] = velocities[k]
            self._effort[i] = efforts[k]
        self.complete = self.complete or not self.missing()

    @property
    def q(self) -> Array:
        return np.array(self._position)

    @property
    def qd(self) -> Array | None:
        """The reported velocities, or the change between readings for a joint that reports none."""
        return _if_usable(
            [v if abs(v) < LARGEST else self._difference(i) for i, v in enumerate(self._velocity)]
        )

    @property
    def effort(self) -> Array | None:
        """The reported efforts, if every joint has one."""
        return _if_usable(self._effort)

    def age(self, now: float) -> float:
        """How long ago the least recent joint was heard. Infinite if one never was."""
        return now - min(self._arrival)

    def missing(self, since: float = -math.inf) -> list[str]:
        """The joints not heard after the time `since`."""
        return [name for name, i in self._index.items() if self._arrival[i] <= since]

    def _difference(self, i: int) -> float:
        stamp, position = self._earlier[i]
        elapsed, change = self._stamp[i] - stamp, self._position[i] - position
        if not 0 < elapsed < _LONGEST_DIFFERENCE:
            return math.nan
        return (math.remainder(change, math.tau) if self._turns[i] else change) / elapsed


def _if_usable(values: list[float]) -> Array | None:
    return np.array(values) if all(abs(value) < LARGEST for value in values) else None
