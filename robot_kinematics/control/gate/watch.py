"""Keeps the command that holds an arm, and judges the readings against it."""

import math

import numpy as np

from ..._kernels.gate.following import (
    BEHIND,
    DEEPEST_SAG,
    FALSE_READING,
    MOVED,
    judge,
    start_from_arm,
)
from ...arrays import Array
from ...joint_space import joint_difference, radians
from ...model import Arm
from ...model.group import members_of
from . import refusals
from .following import new_following
from .readings import Readings
from .refusals import Refusal
from .response import Response

_STILL = 0.1  # s for which nothing else must have moved the arm, before a move starts
_SILENCE = 0.05  # s without trusted readings, after which a command must be given anew
_SETTLED = 4.0  # max_lags after a move, when an arm has no more to show of it
_CREEP = 2e-4  # rad in a max_lag, that a stopped arm may still move


class Watch:
    """Distances are in radians; for a slider, see `joint_space.radians`."""

    def __init__(self, arm: Arm, readings: Readings) -> None:
        self.readings, self.following = readings, new_following(arm, 0.03, 0.25)
        self._arm, self._units = arm, radians(arm)
        self._responses = [Response(self.following, joints) for joints in _parts(arm)]
        self._judged = self._read = -math.inf  # when the last reading was judged, and came
        self._blind = 0.0
        self._origin = self._sag = self._stopped_at = np.zeros(arm.dof)
        self._stopped_for = 0.0
        judge.prepare()

    @property
    def tolerance(self) -> float:
        return self.following.servos[0].tolerance / self.following.servos[0].unit

    @property
    def noise(self) -> float:
        return self._responses[0].noise

    def doubt(self, now: float, period: float) -> Refusal | None:
        """Why the readings cannot be used in this cycle."""
        readings = self.readings
        if readings.in_conflict(now):
            return refusals.TWO_SOURCES
        if readings.trusted(now):
            self._blind = 0.0
            return refusals.FALSE_READING if readings.doubts > 1 else None
        # A stall of our own looks like a gap too, but not for cycle after cycle.
        self._blind += min(period, _SILENCE / 2) * (now - readings.time > readings.timeout)
        lost = self.following.started and (self._blind >= _SILENCE or readings.placeholder)
        return refusals.SILENT if lost else refusals.UNCONFIRMED

    def compare(self, now: float, sent: Array | None, sending: bool, play: float) -> Refusal | None:
        """Why the arm is not where it should be. `sent` is the last command of a move under way.

        The arm may miss `play` of a move, and as much again as it sags.
        """
        following, started = self.following, self.following.started
        dt, self._judged = min(max(now - self._judged, 0.0), 10.0), now
        fresh, self._read = self.readings.time != self._read, self.readings.time
        command = following.command[:] if sent is None else sent
        verdict = judge.call(following, self.readings.q, command, dt, not sending)
        joint = self._arm.joint_names[following.joint]
        play += np.abs(self._sag / self._units).max()
        if not started:
            following.rest = math.inf
        if verdict == MOVED or following.calm < _STILL:
            return refusals.moved(joint, at_once=sent is not None)
        if verdict == FALSE_READING:
            return refusals.FALSE_READING
        watched = self._responses if following.rest < _SETTLED * following.max_lag else []
        if sum(response.observe(now, fresh, play) for response in watched):
            return refusals.STALLED
        if verdict == BEHIND:
            return refusals.not_following(joint)
        if not following.rest:
            self._sag = following.sag[:].copy()
        return None

    def start(self, now: float, velocity: bool) -> Array:
        """Where a move must start: at the last command, if the arm still holds it."""
        following = self.following
        if velocity:
            following.sag[:] = 0.0
        if velocity or following.rest == math.inf:
            start_from_arm(following)
        if velocity or following.rest >= _SETTLED * following.max_lag:
            for response in self._responses:
                response.restart(now)
        self._origin, self._sag = self.readings.q, following.sag[:].copy()
        return following.command[:].copy()

    def answered(self) -> bool:
        """Whether the arm has moved since `start`."""
        return self._distances(self.readings.q, self._origin).max() > self.noise

    def lead(self, command: Array) -> tuple[float, str]:
        """How far the arm is from where `command` would put it, and the furthest joint."""
        distances = self._distances(command + self._sag, self.readings.q)
        return distances.max(), self._arm.joint_names[distances.argmax()]

    def stopped(self, elapsed: float) -> bool:
        """Call in each cycle. True, once, when the arm has stood still for `max_lag`."""
        self._stopped_for += elapsed
        if self._distances(self.readings.q, self._stopped_at).max() > self.noise + _CREEP:
            self._stopped_at, self._stopped_for = self.readings.q, 0.0
        if stopped := self._stopped_for > self.following.max_lag:
            self._stopped_for = 0.0
        return stopped

    def settle(self, now: float, command: Array | None) -> Array:
        """After a move that went wrong: the stopped arm holds `command`, or else needs a new one.

        Returns the one that holds it. What looked like sag since the trouble began is forgotten.
        """
        following = self.following
        near = self.lead(following.command[:])[0] < 2 * DEEPEST_SAG * self.tolerance
        following.started, self._judged = False, now
        judge.call(following, self.readings.q, self.readings.q, 0.0, True)
        following.sag[:] = self._sag * near if command is None else following.reading[:] - command
        for j, sag in enumerate(following.sag[:]):
            following.servos[j].settled_sag = sag
        start_from_arm(following)
        for response in self._responses:
            response.restart(now)
            if command is not None:  # The arm may only be slower than it was thought.
                response.forget()
        return following.command[:].copy()

    def _distances(self, a: Array, b: Array) -> Array:
        return np.abs(joint_difference(self._arm, a, b)) / self._units


def _parts(arm: Arm) -> list[list[int]]:
    """The joints of each arm of a group, and apart from them those that the arms share."""
    parts: dict[tuple[bool, ...], list[int]] = {}
    for j, name in enumerate(arm.joint_names):
        parts.setdefault(tuple(name in each.joint_names for each in members_of(arm)), []).append(j)
    return list(parts.values())
