"""Deadbeat braking of joints that a dropped payload's torque has driven past their speed limits.

    tau = -p / T,   p = M(q) (qd - clip(qd))

p is the excess momentum, in N m s, and T the period. A damper that tolerates late readings would
take many periods over it. Each rise of p is cancelled once, however many readings still show it,
so the impulse does not overshoot when commands act late.
"""

import numpy as np

from ...arrays import Array

_PATIENCE = 4  # readings within which an impulse shows, after which the damper takes over


class BrakingImpulse:
    """Call `added_to` and then `sent` for each reading, until it is `over`."""

    def __init__(self, size: int) -> None:
        self._greatest = self._returned = self._others = self._against = np.zeros(size)
        self._waited = 0

    @property
    def over(self) -> bool:
        return self._waited > _PATIENCE

    def rebounds(self, momentum: Array) -> bool:
        """Whether the motion has turned round, as off a joint's stop. Braking would feed it."""
        return bool(self._against @ momentum > 0)

    def added_to(self, others: Array, momentum: Array, period: float) -> Array:
        """The torques `others`, plus what returns the rest of the greatest momentum so far."""
        size = np.abs(momentum)
        self._greatest, self._others = np.maximum(self._greatest, size), others
        left = np.clip(self._greatest - self._returned, 0.0, size)
        self._against = -np.sign(momentum)
        self._waited = 0 if left.sum() > 0.1 * self._greatest.sum() else self._waited + 1
        return others + self._against * left / period

    def sent(self, torques: Array, period: float) -> None:
        """Note what the limits left of that."""
        impulse = self._against * (torques - self._others) * period
        self._returned = self._returned + np.maximum(impulse, 0.0)
