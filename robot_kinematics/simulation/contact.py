"""A surface to touch, and a wrist sensor to feel it with. Units are N, N m, metres and seconds."""

from collections import deque
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..control.force.wrenches import norm, weight_of

_DAMPING = 0.004  # s: the surface's damping over its stiffness
_SLIP = 0.002  # m/s, below which friction fades


class Surface(NamedTuple):
    """A plane, which pushes on a point that is under it as a spring with Coulomb friction does."""

    point: Array
    normal: Array  #: a unit vector, out of the solid
    stiffness: float
    friction: float

    def force(self, position: Array, velocity: Array) -> Array:
        depth, rising = float(self.normal @ (self.point - position)), float(self.normal @ velocity)
        pressure = self.stiffness * max(depth - _DAMPING * rising, 0.0) if depth > 0 else 0.0
        slip = velocity - rising * self.normal
        return pressure * (self.normal - self.friction * slip / (norm(slip) + _SLIP))


class WristSensor:
    """It reads the contact, a tool's weight, a bias and noise, `delay` seconds late."""

    def __init__(self, mass: float, centre: Array, bias: Array, noise: float, delay: float) -> None:
        self._mass, self._centre, self._bias, self._delay = mass, centre, bias, delay
        self._noise, self._random = noise * np.repeat([1.0, 0.04], 3), np.random.default_rng(0)
        self._history: deque[tuple[float, Array]] = deque(maxlen=100_000)

    def read(self, contact: Array, gravity: Array, now: float) -> Array:
        """All are in the sensor's frame."""
        history = self._history
        history.append((now, contact + weight_of(self._mass, self._centre, gravity)))
        while len(history) > 1 and not now - self._delay < history[1][0] <= now:
            history.popleft()
        return history[0][1] + self._bias + self._noise * self._random.standard_normal(6)
