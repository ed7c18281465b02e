"""Finds out whether the spring that holds an arm bears a load that the model lacks.

A stretched spring alone does not say so: friction, a table or another controller may be what keeps
the arm from its goal. So once the arm rests, the spring is eased off. If the arm gives way by a
hair, the spring is restored and known to be needed.
"""

import numpy as np

from ...arrays import Array

# In radians, or in arm lengths for a prismatic joint.
_STILL = 0.003
_SLACK = 0.005  # a stretch that counts as none
_ELSEWHERE = 0.03  # a move after which the answer is sought again

_SETTLE = 0.3  # s
_EASE = 0.5  # s


class Balance:
    """`needed` is None until the answer is known. Apply `share` of the spring meanwhile."""

    def __init__(self, units: Array) -> None:
        self._units = units
        self.reset()

    def reset(self) -> None:
        self.needed: bool | None = None
        self.share = 1.0
        self._still_for = 0.0
        self._rest: Array | None = None  # the stretch at which the arm last moved
        self._tried: Array | None = None  # the stretch at which easing began
        self._gave_way = False

    def update(self, stretch: Array, dt: float) -> None:
        """Take in how far the arm is from a goal that stands still."""
        stretch = stretch / self._units
        if self._tried is not None and np.abs(stretch - self._tried).max() > _ELSEWHERE:
            self.reset()
        self._still_for += dt
        if self._rest is None or np.abs(stretch - self._rest).max() > _STILL:
            self._rest, self._still_for = stretch, 0.0
        if self._tried is not None and not self._gave_way:
            self.share = max(self.share - dt / _EASE, 0.0)
            if np.abs(stretch - self._tried).max() > _STILL:
                self._gave_way, self.share, self._still_for = True, 1.0, 0.0
            elif not self.share:
                self.needed = False
        elif self._still_for >= _SETTLE:
            if np.abs(stretch).max() < _SLACK:
                self.needed = False
            elif self._gave_way:
                self.needed = True
            else:
                self._tried = stretch
