"""Tells from positions alone, which are less noisy than velocities, whether an arm rests."""

import numpy as np

from ..arrays import Array

# In radians, or in arm lengths for a prismatic joint.
_STILL = 0.003
_ELSEWHERE = 0.03
_SETTLE = 0.3  # s


class Rest:
    """`settled` once the arm has been still for a while.

    `supported` is true from then until it first gives way. A spring that is eased off meanwhile
    cannot drop the arm by more than a hair. Only a move to somewhere else starts that over.
    """

    def __init__(self, units: Array) -> None:
        self._units = units
        self.settled = self.supported = False
        self._travel = np.zeros(len(units))  # since the arm last moved
        self._slip: Array | None = None  # since it first settled
        self._still_for = 0.0

    def update(self, change: Array, dt: float) -> None:
        """Take in the joints' `change` over the last `dt` seconds."""
        change = change / self._units
        self._travel += change
        self._still_for += dt
        if np.abs(self._travel).max() > _STILL:
            self._travel[:] = self._still_for = 0.0
        self.settled = self._still_for >= _SETTLE
        if self._slip is not None:
            self._slip += change
            slip = np.abs(self._slip).max()
            self.supported = self.supported and slip < _STILL
            if slip > _ELSEWHERE:
                self._slip = None
        elif self.settled:
            self._slip, self.supported = np.zeros(len(change)), True
