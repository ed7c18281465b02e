"""Picks the payload that best explains the arm's motion: the declared one, the one before, or none.

Torques and gains for a payload that is not there can spin a light wrist within a few periods.
Each model is scored by its inverse-dynamics residual r, in N m, over the last few readings:

    score = Σ 0.7^age rᵀ M⁻¹ r,   r = (torque applied) - (torque that the motion takes)

M is the mass matrix with no payload, so light joints count most. Friction and rotors that the
model lacks swamp r; `release` covers such arms.
"""

from collections import deque
from typing import Any

import numpy as np

from ...arrays import Array
from ...dynamics import gravity_torques, inverse_dynamics, mass_matrix
from ...model import Arm

_MEMORY = 0.7  # the share of a score that is kept at each reading
_READINGS = 10  # that are kept until a score is asked for
_TINY = 1e-9  # kg m^2, so that a joint that moves no mass can be divided by


def inverse_inertia(M: Array) -> Array:
    return np.asarray(np.linalg.inv(M + _TINY * np.eye(len(M))), float)


class Payloads:
    """`believed` is the arm with the payload that torques and gains should be made for."""

    def __init__(self, arm: Arm) -> None:
        self._models = [arm] * 3  # with the declared payload, the one before, and none
        self._scores, self._choice = np.zeros(4), 0
        self._applied: list[Array] = []
        self._unscored: deque[tuple[Any, ...]] = deque(maxlen=_READINGS)

    @property
    def believed(self) -> Arm:
        return self._models[self._choice]

    @property
    def bare(self) -> Arm:
        return self._models[2]

    @property
    def in_question(self) -> bool:
        """Whether there is, or was, a payload."""
        declared, before, bare = self._models
        return declared is not bare or before is not bare

    @property
    def doubted(self) -> bool:
        """Whether the declared payload is set aside."""
        return self._choice != 0

    def weight(self, q: Array) -> Array:
        """The torques that carry the payload believed."""
        return gravity_torques(self.believed, q) - gravity_torques(self.bare, q)

    def declare(self, arm: Arm, loaded: Arm) -> None:
        """Believe in a new payload."""
        self._models = [loaded, self.believed, arm]
        self._unscored.clear()
        self._scores, self._choice = np.zeros(4), 0

    def adjust(self, arm: Arm, loaded: Arm) -> None:
        """Take the same payload on a slightly different arm, as when a torso has moved."""
        before = self._models[1]
        before = arm if before is self._models[2] else before.replace(held=arm.held)
        self._models = [loaded, before, arm]

    def applied(self, tau: Array) -> None:
        """Note a command, with the firmware's share. Either of the last two may be acting."""
        self._applied = [*self._applied[-1:], tau]

    def observe(self, q: Array, qd: Array, qd_before: Array, elapsed: float) -> None:
        """Note a measured motion. A command must have been noted."""
        self._unscored.append((q, qd, qd_before, elapsed, self._applied[0], self._applied[-1]))

    def reconsider(self, margin: float, fitting: bool) -> bool:
        """Believe another payload if its score is `margin` times better. Says whether it was.

        With `fitting`, its residual must also be smaller than the motion that it explains.
        """
        self._score()
        best = int(self._scores[:3].argmin())
        if not margin * self._scores[best] < self._scores[self._choice]:
            return False
        if fitting and self._scores[best] > self._scores[3]:
            return False
        self._choice = best
        return True

    def confirmed(self, margin: float) -> bool:
        """Whether the payload believed scores `margin` times better than the one before."""
        self._score()
        return bool(margin * self._scores[self._choice] < self._scores[1])

    def _score(self) -> None:
        if len(self._unscored) == _READINGS:
            self._scores = np.zeros(4)  # They are from before a gap.
        while self._unscored:
            q, qd, qd_before, elapsed, earlier, later = self._unscored.popleft()
            qdd = (qd - qd_before) / elapsed
            needed = [inverse_dynamics(arm, q, qd, qdd, rotor_inertia=True) for arm in self._models]
            M = mass_matrix(self.bare, q, rotor_inertia=True)
            r = np.vstack([0.5 * (earlier + later) - needed, M @ qdd])  # the last is the motion's
            self._scores = _MEMORY * self._scores + (r @ inverse_inertia(M) * r).sum(axis=1)
