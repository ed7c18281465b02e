"""Lets a control law's positions or velocities through to an arm, or says why not.

QUIET    ── a command, and no refusal ─────────────────────────▶ MOVING
MOVING   ── at rest, with no command ──────────────────────────▶ QUIET
MOVING   ── the arm may have missed commands ──────────────────▶ STALLED
STALLED  ── the readings show where it has stopped ────────────▶ QUIET
"""

import enum
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...model import Arm
from . import refusals
from .law import Law, Setpoint, joint_past_limits
from .readings import Readings
from .refusals import Refusal
from .watch import Watch

_REPEAT = 0.1  # s for which a stop is sent, in case a message is lost
_LONGEST_PAUSE = 0.15  # s without a position command, after which the arm is surely at rest
_CATCH_UP = 0.0101  # s of missed cycles that are made up at once
_PLAY = 1 / 6  # tolerances that an arm may miss, where nothing reports on its controller
_RECENT = 0.5  # s over which lost time is averaged


class Access(NamedTuple):
    """What is known of the way to the arm."""

    refusal: Refusal | None = None
    active: bool = False  #: the controller is known to be active
    reported: bool = False  #: and a change of that would be reported at once


class Phase(enum.Enum):
    QUIET = enum.auto()  #: nothing is sent, so others can move the arm
    MOVING = enum.auto()  #: the law runs
    STALLED = enum.auto()  #: no position is sent, as the arm might jump to it


class Gate:
    """Feed `readings`, call `cycle` once a period, and send what it returns.

    With `velocity`, velocities are what is sent. With `dry_run`, the arm is not expected to follow.
    """

    def __init__(self, arm: Arm, readings: Readings, velocity: bool, dry_run: bool = False) -> None:
        self.watch, self.phase = Watch(arm, readings), Phase.QUIET
        self.refusal: Refusal | None = None  #: why no command would be let through now
        self.fault: Refusal | None = None  #: why the present command is ignored until it ends
        self.probing = 0.0  #: s for which the law has been held back, until the arm first answers
        self.lost = 0.0  #: the recent share of cycles that could not be run in time
        self._velocity, self.dry_run = velocity, dry_run
        self._sent = Setpoint(np.zeros(arm.dof), np.zeros(arm.dof))
        self._time, self._owed, self._rested = -math.inf, 0.0, math.inf
        self._trouble: Refusal | None = None  # the first doubt of the arm in this move
        self._answered = self._proven = False  # in this move; since the arm last failed to
        self._play = _PLAY

    @property
    def sending(self) -> bool:
        return self.phase is not Phase.QUIET and self._rested <= _REPEAT

    def cycle(self, now: float, law: Law, wanted: bool, access: Access) -> list[Setpoint]:
        """What to send now. `wanted` says that the law has a command."""
        period, elapsed, self._time = law.limits.period, now - self._time, now
        elapsed = elapsed if 0 <= elapsed < math.inf else period
        if not wanted and self.phase is not Phase.MOVING:
            self.fault = None
        doubt = self.watch.doubt(now, period) or self._compare(now, access)
        found = [refusal for refusal in (access.refusal, doubt) if refusal]
        self.refusal = refusal = max(found, key=lambda r: (r.at_once, r.latches), default=None)
        if refusal and refusal.latches and (wanted or self.sending):
            self.fault = self.fault or refusal
        if self.phase is Phase.STALLED:
            return self._wait_for_stop(now, elapsed, access)
        if self.phase is Phase.MOVING or doubt is refusals.STALLED:
            self._trouble = self._trouble or doubt
            if refusal and refusal.at_once:
                return self._stall(refusal)
        go = wanted and not refusal and not self.fault
        paused = elapsed > _LONGEST_PAUSE + period and not self._velocity
        if self.phase is Phase.MOVING and (paused or not (go or self.sending)):
            self._finish(access)
        if self.phase is Phase.QUIET and go:
            self._start(now, law)
            elapsed = period
        if self.phase is not Phase.MOVING:
            return []
        self._probe(elapsed, access)
        if self.probing > 2 * self.watch.following.max_lag:
            return self._stall(refusals.STALLED)
        return self._run(law, elapsed, go and not self.probing)

    def brake(self, law: Law) -> Iterator[list[Setpoint]]:
        """What to send in each period, to end a move without readings."""
        while self.sending:
            if self.phase is Phase.MOVING:
                yield self._run(law, law.limits.period, False)
            else:
                self._rested += law.limits.period
                yield [self._sent]

    def _compare(self, now: float, access: Access) -> Refusal | None:
        if self.phase is Phase.STALLED:
            return None
        sent = self._sent.q if self.phase is Phase.MOVING and not self.dry_run else None
        return self.watch.compare(now, sent, self.sending, self._allowed(access))

    def _allowed(self, access: Access) -> float:
        """How much of a move the arm may miss."""
        return self.watch.tolerance * (1.0 if access.reported else self._play)

    def _start(self, now: float, law: Law) -> None:
        q = self.watch.start(now, self._velocity)
        law.start(q)
        self.phase, self._sent, self._trouble = Phase.MOVING, Setpoint(q, 0 * q), None
        self._owed = self.lost = 0.0
        self._rested = math.inf  # Until the law moves, nothing is sent: an arm may sag from it.
        self._answered = self.dry_run

    def _probe(self, elapsed: float, access: Access) -> None:
        """An arm that may not be listening is asked to move only as far as shows that it is."""
        self._answered = self._answered or self.watch.answered()
        self._proven = self._proven or self._answered
        if self._proven or access.active:
            self.probing = 0.0
        elif self.probing or self.watch.lead(self._sent.q)[0] > max(
            self._allowed(access) / 3, 2 * self.watch.noise
        ):
            self.probing += elapsed

    def _run(self, law: Law, elapsed: float, go: bool) -> list[Setpoint]:
        limits = law.limits
        steps: list[Setpoint] = []
        late = elapsed - limits.period if self._velocity else 0.0
        for _ in range(1 if self._velocity else self._cycles_due(law, elapsed)):
            step = law.step(go, late)
            if joint := joint_past_limits(limits, self._sent, step, self._velocity):
                self.fault = refusals.beyond_limits(joint)
                return steps + self._stall(self.fault)
            self._sent = step
            self._rested = 0.0 if np.count_nonzero(step.qd) else self._rested + limits.period
            if self._rested <= max(_REPEAT, limits.period):
                steps.append(step)
        return steps

    def _cycles_due(self, law: Law, elapsed: float) -> int:
        """A late loop makes up what it missed, as far as one period at full speed would go."""
        period = law.limits.period
        count = due = max(int((self._owed + elapsed) / period + 0.25), 0)
        self._owed += elapsed - due * period
        if due > 1:
            speed = (np.abs(self._sent.qd) / law.limits.max_velocity).max()
            count = min(due, 1 + int(_CATCH_UP / period), max(int(1 / (speed + 1e-9)), 1))
        self.lost += ((due - count) * period - self.lost * elapsed) / (_RECENT + elapsed)
        return count

    def _finish(self, access: Access) -> None:
        sure = self.dry_run or (not self._trouble and (self._answered or access.active))
        self.phase = Phase.QUIET if sure else Phase.STALLED
        self.probing, self._rested = 0.0, math.inf

    def _stall(self, cause: Refusal) -> list[Setpoint]:
        """End the move without braking. A velocity would hold for ever, so it is set to zero."""
        self.phase = Phase.QUIET if self.dry_run else Phase.STALLED
        self._trouble, self.probing = cause, 0.0
        self._sent = Setpoint(self._sent.q, 0 * self._sent.qd)
        self._rested = 0.0 if self._velocity and self._rested <= _REPEAT else math.inf
        return [self._sent] if self.sending else []

    def _wait_for_stop(self, now: float, elapsed: float, access: Access) -> list[Setpoint]:
        """If the arm has reached its last command after all, the move may go on."""
        watch = self.watch
        self._rested += elapsed
        if self.sending:
            return [self._sent]
        if not (watch.readings.trusted(now) and watch.stopped(elapsed)):
            return []
        answered = self._answered or watch.answered()
        lead, joint = watch.lead(self._sent.q)
        self.phase = Phase.QUIET
        if lead <= max(watch.noise, self._play * watch.tolerance * answered):
            watch.settle(now, self._sent.q)
            return []
        hold, self._proven = watch.settle(now, None), False
        if access.refusal or (self._trouble and self._trouble.status != "NOT_FOLLOWING"):
            return []
        self.fault = self.refusal = refusals.not_following(joint)
        if not answered:  # It may have backlash.
            self._play = min(2 * self._play, 1.0)
        # A controller that still holds the last command would take the arm there once it is free.
        return [] if self._velocity else [Setpoint(hold, self._sent.qd)]
