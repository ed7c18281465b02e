"""Stops joints that a dropped payload's torque has flung beyond their speed limits.

A damper that bears late readings takes many periods over that. So the momentum M (excess speed) is
sent back as an impulse, as fast as the torque limits allow. Each gain in it is sent back once,
however many readings still show it, so the catch does not overshoot when commands act late.
"""

import numpy as np

from ...arrays import Array

_PATIENCE = 4  # readings within which an impulse shows, after which the damper takes over


class Catch:
    """Call `added_to` and then `sent` for each reading, until it is `over`."""

    def __init__(self, size: int) -> None:
        self._greatest = self._returned = self._others = self._against = np.zeros(size)
        self._waited = 0

    @property
    def over(self) -> bool:
        return self._waited > _PATIENCE

    def rebounds(self, momentum: Array) -> bool:
        """Whether the motion has turned round, as off a joint's stop. Catching it would feed it."""
        return bool(self._against @ momentum > 0)

    def added_to(self, others: Array, momentum: Array, period: float) -> Array:
        """The torques `others`, plus what returns the rest of the greatest momentum so far."""
        size = np.abs(momentum)
        self._greatest, self._others = np.maximum(self._greatest, size), others
        owed = np.clip(self._greatest - self._returned, 0.0, size)
        self._against = -np.sign(momentum)
        self._waited = 0 if owed.sum() > 0.1 * self._greatest.sum() else self._waited + 1
        return others + self._against * owed / period

    def sent(self, torques: Array, period: float) -> None:
        """Note what the limits left of that."""
        impulse = self._against * (torques - self._others) * period
        self._returned = self._returned + np.maximum(impulse, 0.0)
