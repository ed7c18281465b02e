"""From a wrist sensor's readings to the contact wrench, in the sensor's frame:

    contact = reading - bias - (m g, c x m g)

The tool has the mass m and the centre c, and g is gravity in the sensor's axes. The tool's inertia
is left in: to admittance it is only a little more mass. Units are N, N m, kg, m and s.
"""

import math
from collections import deque

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, checked, not_negative, positive
from ...errors import KinematicsError
from ...identification.files import identified_sensor
from ...kinematics import forward_kinematics
from ...loaders.files import PathLike
from ...model import Arm
from ...spatial import invert
from .health import QUIET, StuckChannels, WeightCheck
from .status import ForceStatus
from .wrenches import finite_wrench, norm, transformed, weight_of

_AVERAGE = 0.2  # s of readings that a tare averages
_MOST = 4000  # readings that are kept for that
_STEADY = 0.5  # N by which the two halves of those may differ, beyond their noise
_TILT = 0.02  # rad; it makes 1 N of an unknown tool's 5 kg


class ForceSensor:
    """Call `take` with each reading, and `read` for the contact wrench, both in `frame` (the tip).

    `mass` and `centre` are those of the tool: all that is beyond the sensor. Without a `mass`,
    readings are good only at the tilt of the last tare. A given `bias` is believed once it has
    left no force; otherwise call `tare`. `limits` is the sensor's range, (N, N m).
    """

    def __init__(
        self,
        arm: Arm,
        frame: str | None = None,
        mass: float | None = None,
        centre: ArrayLike = (0, 0, 0),
        bias: ArrayLike | None = None,
        *,
        limits: ArrayLike | None = None,
        timeout: float = 0.1,
    ) -> None:
        arm.frame_record(frame)
        self.arm, self.frame, self.timeout = arm, frame, positive("timeout", timeout)
        self.mass = None if mass is None else not_negative("mass", mass)
        self.centre = checked("centre", centre, (3,)).copy()
        self.bias = np.zeros(6) if bias is None else checked("bias", bias, (6,)).copy()
        self.contact = np.zeros(6)  #: the latest, whether or not it can be trusted
        ends = [math.inf] * 2 if limits is None else checked("limits", limits, (2,)).tolist()
        if min(ends) <= 0:
            raise KinematicsError(f"limits is {ends}; give the largest force and moment, above 0")
        self._limits = 0.99 * np.repeat(ends, 3)
        self._stuck, self._has_bias = StuckChannels(), bias is not None
        self._check: WeightCheck | None = None  # from when the bias is known
        self.broken: ForceStatus | None = None  #: why the latest reading was no true one
        self._time, self._loaded = -math.inf, math.inf  # of the last reading; of one with a force
        self._recent: deque[tuple[float, Array]] = deque(maxlen=_MOST)
        self._gravity = self._tared_gravity = arm.gravity_in_base

    @classmethod
    def from_file(
        cls, arm: Arm, path: PathLike, *, limits: ArrayLike | None = None, timeout: float = 0.1
    ) -> "ForceSensor":
        """The sensor that `rk.identify_sensor`, or `identify --fit sensor`, saved."""
        if not (found := identified_sensor(arm, path)):
            raise KinematicsError(f"{path} holds no sensor; make it with: identify --fit sensor")
        return cls(arm, *found, limits=limits, timeout=timeout)

    def take(
        self, q: ArrayLike, reading: ArrayLike, now: float, T_base_reading: Array | None = None
    ) -> None:
        """A reading of what the world exerts on the tool. Give its pose if it is not in `frame`."""
        T, raw = forward_kinematics(self.arm, q, self.frame), finite_wrench(reading)
        if raw is None or not 0 <= now - self._time <= self.timeout:
            self._recent.clear()
            self._loaded = now
        self._time = now
        if raw is None:
            self.broken = ForceStatus.NOT_FINITE
            return
        own = raw if T_base_reading is None else transformed(raw, invert(T) @ T_base_reading)
        self._gravity = self.arm.gravity_in_base @ T[:3, :3]
        weightless = own - weight_of(self.mass or 0.0, self.centre, self._gravity)
        self.contact = weightless - self.bias
        self._recent.append((now, weightless))
        while self._recent[0][0] < now - _AVERAGE:
            self._recent.popleft()
        self.broken = self._stuck.observe(raw, self.contact, now, self.timeout)
        if np.count_nonzero(np.abs(raw) >= self._limits):
            self.broken = ForceStatus.SATURATED
        if self._check:
            self._check.observe((self.mass or 0.0) * self._gravity, self.contact[:3], now)
        elif self._has_bias and now - self._loaded > _AVERAGE:
            self._loaded, mean = now, np.mean([wrench for _, wrench in self._recent], axis=0)
            if norm((mean - self.bias)[:3]) < 0.5 * QUIET:
                self._believe(now)

    def read(self, now: float) -> Array | None:
        """The contact wrench, or None while there is a `fault`."""
        return None if self.fault(now) else self.contact

    def fault(self, now: float) -> ForceStatus | None:
        """Why the contact wrench cannot be trusted. A wrong sign or frame stays until a tare."""
        if not 0 <= now - self._time <= self.timeout:
            return ForceStatus.NO_READING
        if self.broken or not self._check:
            return self.broken or ForceStatus.NOT_TARED
        tilt = self._gravity - self._tared_gravity
        if self.mass is None and norm(tilt) > _TILT * norm(self._gravity):
            return ForceStatus.UNKNOWN_TOOL
        return self._check.fault

    def tare(self, now: float) -> None:
        """Take the last 0.2 s of readings to have no contact in them. Raises if they cannot."""
        if (fault := self.fault(now)) is ForceStatus.NO_READING or (fault := self.broken):
            raise KinematicsError(f"cannot tare, as {fault.value}")
        rows = np.array([wrench for _, wrench in self._recent])
        if len(rows) < 3 or self._time - self._recent[0][0] < 0.5 * _AVERAGE:
            raise KinematicsError("cannot tare, as too few wrenches have come; try again")
        early, late = np.array_split(rows[:, :3], 2)
        noise = norm(np.diff(rows[:, :3], axis=0).std(axis=0)) * math.sqrt(2 / len(rows))
        if norm(early.mean(axis=0) - late.mean(axis=0)) > _STEADY + 2 * noise:
            raise KinematicsError("cannot tare, as the force is changing; let go, and keep still")
        self.bias = rows.mean(axis=0)
        self.contact = rows[-1] - self.bias
        self._believe(now)

    def _believe(self, now: float) -> None:
        self._tared_gravity = self._gravity
        self._check = WeightCheck((self.mass or 0.0) * self._gravity, now)
