"""Judges from an arm's motion whether it carries the payload that was declared.

Torques and gains for a payload that is not there can spin a light wrist faster than any spring
could hold it. So the declared payload, the one before it, and none are each scored by

    r' M^-1 r,   r = (torque applied) - (torque that the measured motion takes with that payload)

over the last few readings. M is the mass matrix with no payload, so light joints count most.
"""

from collections import deque

import numpy as np

from ...arrays import Array
from ...dynamics import inverse_dynamics, mass_matrix
from ...model import Arm

_MEMORY = 0.7  # the share of a score that is kept at each reading
_READINGS = 10  # that are kept until a score is asked for
_TINY = 1e-9  # kg m^2, so that a joint that moves no mass can be divided by


class Load:
    """`believed` is the arm with the payload that torques and gains should be made for."""

    def __init__(self, arm: Arm) -> None:
        self._models = [arm] * 3  # with the declared payload, the one before, and none
        self._scores, self._choice = np.zeros(3), 0
        self._applied: list[Array] = []
        self._unscored: deque[tuple[Array, ...]] = deque(maxlen=_READINGS)
        self._floor = _TINY * np.eye(arm.dof)

    @property
    def believed(self) -> Arm:
        return self._models[self._choice]

    @property
    def in_question(self) -> bool:
        """Whether there is, or was, a payload."""
        declared, before, bare = self._models
        return declared is not bare or before is not bare

    @property
    def doubted(self) -> bool:
        """Whether the declared payload is set aside."""
        return self._choice != 0

    def declare(self, arm: Arm, loaded: Arm) -> None:
        """Believe in a new payload."""
        self._models = [loaded, self.believed, arm]
        self._unscored.clear()
        self._scores, self._choice = np.zeros(3), 0

    def adjust(self, arm: Arm, loaded: Arm) -> None:
        """Take the same payload on a slightly different arm, as when a torso has moved."""
        before = self._models[1]
        before = arm if before is self._models[2] else before.replace(held=arm.held)
        self._models = [loaded, before, arm]

    def applied(self, tau: Array) -> None:
        """Note a command, with the firmware's share. Either of the last two may be acting."""
        self._applied = [*self._applied[-1:], tau]

    def observe(self, q: Array, qd: Array, qdd: Array) -> None:
        """Note a measured motion. A command must have been noted."""
        self._unscored.append((q, qd, qdd, self._applied[0], self._applied[-1]))

    def reconsider(self, margin: float) -> bool:
        """Believe another payload if its score is `margin` times better. Says whether it was."""
        self._score()
        best = int(self._scores.argmin())
        if not margin * self._scores[best] < self._scores[self._choice]:
            return False
        self._choice = best
        return True

    def confirmed(self, margin: float) -> bool:
        """Whether the payload believed scores `margin` times better than the one before."""
        self._score()
        return bool(margin * self._scores[self._choice] < self._scores[1])

    def _score(self) -> None:
        if len(self._unscored) == _READINGS:
            self._scores = np.zeros(3)  # They are from before a gap.
        while self._unscored:
            q, qd, qdd, earlier, later = self._unscored.popleft()
            needed = [inverse_dynamics(arm, q, qd, qdd, rotor_inertia=True) for arm in self._models]
            r = 0.5 * (earlier + later) - needed
            M = mass_matrix(self._models[2], q, rotor_inertia=True) + self._floor
            self._scores = _MEMORY * self._scores + (r.T * np.linalg.solve(M, r.T)).sum(axis=0)
