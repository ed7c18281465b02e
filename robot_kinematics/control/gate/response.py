"""Notices within a few cycles that an arm no longer answers its commands.

A controller that drops commands for a while jumps to the first one that it takes again, so the
gate must stop before the two are far apart. How soon an answer is due depends on the servo. It is
modelled as first order plus dead time,

    τ dy/dt = command(t − delay) − y,

for a grid of τ and delay. Each model is scored by its squared error on the arm's recent moves. The
arm has stalled if, over some span of time, every model that is still plausible has moved and the
arm has not. Only changes of position count, so sag does not. Distances are in radians.
"""

import math
from collections import deque

import numpy as np
from numpy.typing import NDArray

from ..._kernels.gate.following import Following
from ...arrays import Array

_DELAYS = 26  # from 0 to max_lag, a tick apart
_SHORTEST_TICK = 0.01  # s
_LAGS = np.array([1e-9, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1])[:, None]  # τ, in max_lags
_SPANS = 3 * 2 ** np.arange(7)  # ticks
_SLACK = 2  # ticks by which the delay may vary
_STALLED = 0.4  # the share of the expected move under which the arm has stalled
_FORGETTING = 0.98  # of a score, at each move that tells models apart
_PLAUSIBLE = 3.0  # times the best score


class Response:
    """Watches `joints` that share a servo's lag, as those of one arm do.

    Call `observe` in each cycle, after the `following` record has taken it in.
    """

    def __init__(self, following: Following, joints: list[int]) -> None:
        self._following, self._joints = following, np.array(joints)
        self._units = np.array([following.servos[j].unit for j in joints])
        self._predicted = np.zeros((_DELAYS + _SPANS[-1], len(_LAGS), len(joints)))  # newest first
        self._measured = np.zeros((_SPANS[-1] + 1, len(joints)))
        self._hold = math.inf  # the longest recent time for which a moving arm's reading stood
        self.forget()
        self.restart(0.0)

    @property
    def noise(self) -> float:
        """The most that two readings of a still arm differ."""
        return 2.0 * self._following.jitter + 1e-6

    def forget(self) -> None:
        """Every model is plausible again."""
        self._scores, self._lessons = np.zeros((_DELAYS, len(_LAGS))), 0
        # A stall spoils the scores before it is evident, so the sharpest recent ones count.
        self._recent = deque([(self._scores.size, self._scores)], _DELAYS)

    def restart(self, now: float) -> None:
        """The arm is at rest on its command."""
        self._predicted[:] = self._following.command[:][self._joints] / self._units
        self._measured[:] = self._following.reading[:][self._joints] / self._units
        self._time, self._changed, self._suspicions = now, -math.inf, 0

    def observe(self, now: float, fresh: bool, play: float) -> bool:
        """Whether the arm has stalled, and missed a move of over `play`.

        `fresh` says that a reading has come in the last tick.
        """
        max_lag, ticks = self._following.max_lag, 0
        tick = max(max_lag / (_DELAYS - 1), _SHORTEST_TICK)
        command = self._following.command[:][self._joints] / self._units
        if not 0 <= now - self._time < _SPANS[-1] * tick:
            self.restart(now)
        while now - self._time > 0.9 * tick:
            self._time, ticks = self._time + tick, ticks + 1
            self._predicted[1:], self._measured[1:] = self._predicted[:-1], self._measured[:-1]
            left = np.exp(-tick / max_lag / _LAGS)
            self._predicted[0] = command + (self._predicted[0] - command) * left
        if ticks and fresh:
            self._read(now, max_lag)
            held = math.ceil(min(self._hold, max_lag) / tick - 0.5)
            spans = _SPANS[min(3 * held, _SPANS[-1]) <= _SPANS]
            self._score(spans[0])
            missed = self._missed(spans, _SLACK + held - 1, max(play, 2.0 * self.noise))
            self._suspicions = self._suspicions + ticks if missed else 0
        if self._suspicions > 1:
            self._scores = self._sharpest()
        return self._suspicions > 1

    def _sharpest(self) -> Array:
        return min(self._recent, key=lambda entry: entry[0])[1]

    def _read(self, now: float, max_lag: float) -> None:
        reading = self._following.reading[:][self._joints] / self._units
        if np.count_nonzero(reading != self._measured[0]):
            if (interval := now - self._changed) <= max_lag:
                self._hold = max(interval, 0.9 * self._hold if self._hold <= max_lag else 0.0)
            self._changed = now
        self._measured[0] = reading

    def _score(self, span: int) -> None:
        moved = self._measured[0] - self._measured[span]
        expected = self._predicted[:_DELAYS] - self._predicted[span : span + _DELAYS]
        distance = np.abs(moved).max()
        if distance > self.noise and np.ptp(expected, axis=(0, 1)).max() > 0.2 * distance:
            self._scores = _FORGETTING * self._scores + ((expected - moved) ** 2).sum(axis=2)
            self._lessons += 1
        if self._lessons > 2 * _SPANS[0]:
            self._recent.append((int(_plausible(self._scores).sum()), self._scores))

    def _missed(self, spans: NDArray[np.int_], slack: int, play: float) -> bool:
        near = np.abs(np.subtract.outer(np.arange(_DELAYS), np.arange(_DELAYS))) <= slack
        delays, lags = np.nonzero(near @ _plausible(self._sharpest()))
        before = self._predicted[delays + spans[:, None], lags]
        expected = np.abs(self._predicted[delays, lags] - before).max(axis=2).min(axis=1)
        moved = np.maximum.accumulate(np.abs(self._measured - self._measured[0]).max(axis=1))
        return bool(((expected > play) & (moved[spans] < _STALLED * expected)).any())


def _plausible(scores: Array) -> NDArray[np.bool_]:
    return scores <= _PLAUSIBLE * scores.min()
