"""Merges JointState messages into the state of one arm. It needs no ROS."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..._kernels.tolerances import LARGEST
from ...arrays import Array
from ...control.gate.readings import Readings, Trust
from ...control.gate.velocities import Velocities
from ...errors import KinematicsError
from ...model import Arm
from .history import History, seconds

MAX_NAMES = 2000


class JointStates:
    """The latest reading of each joint, matched by name. Times are the node's, in seconds.

    `others` holds the positions of the independent joints off the chain that have been heard.
    """

    def __init__(self, arm: Arm) -> None:
        self._arm = arm
        self._index = {name: i for i, name in enumerate(arm.joint_names)}
        drivers = arm.description.drivers
        self._off_chain = {driver.joint for driver in drivers.values()} - set(arm.joint_names)
        self._velocities = Velocities(arm)
        self.skip_repeats = False  #: whether a reading that is sent again counts as silence
        self.readings: Readings | None = None  #: if set, what it finds false is not taken in
        #: If set, a history is kept. It gives the stamp of a message that has none.
        self.clock: Callable[[], float] | None = None
        self.clear()

    def clear(self) -> None:
        """Forget every reading."""
        dof = self._arm.dof
        self._position, self._effort = [math.nan] * dof, [math.nan] * dof
        self._arrival = [-math.inf] * dof
        self._stamp = [math.nan] * dof
        self._velocities.clear()
        self._histories: dict[str, History[float]] = {}
        self.others: dict[str, float] = {}
        self.others_heard: dict[str, float] = {}  #: when each of `others` last was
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
        new = bool(rows) and not (self.skip_repeats and self._repeats(message, rows))
        if rows and not (new and self._believes(message, rows, now)):
            return False
        if len(rows) < count:
            for name, position in zip(names, positions):
                if name in self._off_chain and abs(position) < LARGEST:
                    self.others[name], self.others_heard[name] = position, now
        if new:
            self._take(message, rows, now)
        if self.clock:
            self._remember(names, positions, seconds(message.header.stamp) or self.clock())
        return new

    def position_at(self, joint: str, stamp: float) -> float:
        """Of a joint that has been heard, between the two readings around `stamp`."""
        before, after, share = self._histories[joint].around(stamp)
        slides = self._arm.description.joints[joint].kind == "prismatic"
        return before + share * math.remainder(after - before, math.inf if slides else math.tau)

    def _remember(self, names: Sequence[str], positions: Sequence[float], stamp: float) -> None:
        for name, position in zip(names, positions):
            if (name in self._index or name in self._off_chain) and abs(position) < LARGEST:
                if name not in self._histories:
                    self._histories[name] = History(name)
                self._histories[name].add(stamp, position)

    def _believes(self, message: Any, rows: list[tuple[int, int]], now: float) -> bool:
        """The readings get a state only while all its parts are fresh."""
        if self.readings is None:
            return True
        q, arrivals = self.q, self._arrival.copy()
        for k, i in rows:
            q[i], arrivals[i] = message.position[k], now
        if now - min(arrivals) > self.readings.timeout:
            return True
        return self.readings.take(q, now, stamp=seconds(message.header.stamp)) is not Trust.FALSE

    def _repeats(self, message: Any, rows: list[tuple[int, int]]) -> bool:
        """Whether it has the stamp and positions of the last reading, as from a frozen driver."""
        stamp, positions = seconds(message.header.stamp), message.position
        self.frozen = bool(stamp) and all(
            stamp == self._stamp[i] and positions[k] == self._position[i] for k, i in rows
        )
        return self.frozen

    def _take(self, message: Any, rows: list[tuple[int, int]], now: float) -> None:
        positions, count = message.position, len(message.name)
        unknown = [math.nan] * count
        velocities = message.velocity if len(message.velocity) == count else unknown
        efforts = message.effort if len(message.effort) == count else unknown
        stamp = seconds(message.header.stamp)
        self.stamp = message.header.stamp if stamp else None
        stamp = stamp or now
        for k, i in rows:
            self._velocities.take(i, positions[k], velocities[k], stamp)
            self._stamp[i], self._arrival[i] = stamp, now
            self._position[i] = positions[k]
            self._effort[i] = efforts[k]
        self.complete = self.complete or not self.missing()

    @property
    def q(self) -> Array:
        return np.array(self._position)

    @property
    def qd(self) -> Array | None:
        """The reported velocities, or the change between readings where those are no use."""
        return self._velocities.qd

    @property
    def effort(self) -> Array | None:
        """The reported efforts, if every joint has one."""
        usable = all(abs(value) < LARGEST for value in self._effort)
        return np.array(self._effort) if usable else None

    def age(self, now: float) -> float:
        """How long ago the least recent joint was heard. Infinite if one never was."""
        return now - min(self._arrival)

    def missing(self, since: float = -math.inf) -> list[str]:
        """The joints not heard after the time `since`."""
        return [name for name, i in self._index.items() if self._arrival[i] <= since]
