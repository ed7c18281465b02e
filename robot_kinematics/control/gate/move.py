"""A planned move, as a law for the gate: it holds still, or follows a trajectory, or brakes on it.

Whoever owns it plans from `q`, which is known once the gate has opened, and calls `follow`. If the
gate then interrupts, the arm brakes along the path and holds again, ready for a new trajectory.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...trajectories.playback import Playback
from .law import Limits, Setpoint

_RETURN = 5.0  # 1/s: how fast an offset from the trajectory is taken back
_NEAR = 1e-5  # rad or m of offset that count as none


class Ending(NamedTuple):
    status: str
    message: str
    success: bool = False


class Move:
    def __init__(self) -> None:
        self.q: Array | None = None  #: the last command; None unless the gate is open
        self.playback: Playback | None = None  #: None while it holds still
        self.arrived = False  #: whether it has followed a trajectory to its end
        self.ending: Ending | None = None
        self.paused = False  #: set it to brake without ending
        self._rests = 2  # the steps since it last moved

    @property
    def resting(self) -> bool:
        return self.q is None or (self.playback is None and self._rests >= 2)

    @property
    def stage(self) -> str:
        if self.ending or (self.playback and self.paused):
            return "braking"
        return "moving" if self.playback else "settling" if self.arrived else "planning"

    @property
    def progress(self) -> tuple[float, float]:
        """The part of the trajectory's time that has passed, and the seconds that are left."""
        if not (self.playback and (whole := self.playback.trajectory.duration)):
            return float(self.arrived), 0.0
        passed = min(self.playback.time, whole)
        return passed / whole, whole - passed

    def stop(self, status: str, message: str, success: bool = False) -> None:
        """Brake, and end. The first reason counts."""
        self.ending = self.ending or Ending(status, message, success)

    def follow(self, playback: Playback) -> None:
        """From rest. If that is a little off the trajectory's start, it goes there first."""
        assert self.q is not None
        self.playback, self.paused, self._planned = playback, False, playback.trajectory.q[0]
        self._offset, self._return = self.q - self._planned, 0 * self.q

    def start(self, q: Array | None) -> None:
        """The gate has opened with the arm at rest at `q`, or with None, has shut."""
        self.q, self.playback, self._rests, self.paused = q, None, 2, False
        if q is not None:
            self._qd = 0 * q

    def step(self, limits: Limits, go: bool, late: float) -> Setpoint:
        """With velocity output, a `late` cycle leaves the arm off the trajectory for a while."""
        assert self.q is not None
        period, playback, qd = limits.period, self.playback, 0 * self.q
        q = self.q + self._qd * late if late else self.q
        go = go and not (self.ending or self.paused)
        if playback:
            self._offset += self._qd * late
            settled = np.abs(self._offset).max() < _NEAR
            before = self._planned
            if settled or playback.time or not go:
                self._planned = playback.step(go)
            qd = (self._planned - before) / period
            if self._offset.any():
                qd = self._corrected(limits, qd, go and not settled)
            if playback.stopped and (settled or not go):
                self.playback, self.arrived = None, playback.finished
        elif self._qd.any():
            qd = self._reachable(limits, qd)
        on_path = playback and not self._offset.any()
        self.q, self._qd = self._planned if on_path else q + qd * period, qd
        self._rests = 0 if qd.any() else self._rests + 1
        return Setpoint(self.q, qd)

    def _corrected(self, limits: Limits, planned: Array, wanted: bool) -> Array:
        """The offset e returns with critical damping: e″ = −4 k (e′ + k e)."""
        rate = min(_RETURN, 0.25 / limits.period)
        self._return -= (self._return + rate * wanted * self._offset) * (4 * rate * limits.period)
        qd = self._reachable(limits, planned + self._return)
        self._offset += (qd - planned) * limits.period
        return qd

    def _reachable(self, limits: Limits, qd: Array) -> Array:
        most = limits.max_acceleration * limits.period
        return qd.clip(self._qd - most, self._qd + most).clip(
            -limits.max_velocity, limits.max_velocity
        )
