"""A reset integrator with its own damping, for friction and rotors that the model lacks.

    v = qd* + ω e / 2                        the velocity that the PD terms ask for
    di/dt = (γ₀ + |i| / θ) (v - qd)          i in N m; it is reset to 0 when it opposes v
    tau = i - P clip(x / v₀, -1, 1)          x is how far qd lies outside the range from 0 to v

Gains that follow the links' inertia are far too soft for a geared wrist. So these rise with i, the
torque that the joint is found to need, and with P, its recent peak. The integral gain stays below
what the bare link would tolerate if it broke free: a constant times M / T³, for the period T.
The reset is Clegg's (1958); without it, an integrator hunts about a goal under stiction.
"""

import numpy as np

from ...arrays import Array
from .law import TorqueLaw
from .payloads import inverse_inertia

ARRIVED = 0.002  #: rad, or arm lengths
_THETA = 0.01  # θ, likewise, at 250 Hz or more
_RELIEF = 0.1  # v₀, a second, likewise
_SEED = 0.5  # γ₀, in effort limits for each radian
_STABLE = 0.03  # that constant
_MOST = 0.3  # of the effort limit
_MEMORY = 2.0  # s, of P
_STUCK = 0.02  # rad/s, or arm lengths a second
_PATIENCE = 0.2  # s


class FrictionIntegral:
    def __init__(self, units: Array) -> None:
        self._units = units
        self.reset()

    def reset(self) -> None:
        self._peak = self._excess = 0 * self._units
        self._stuck = 0.0
        self.engaged = False  #: whether there is any `damping`

    @property
    def blocked(self) -> bool:
        """Whether a joint has stood still against all that this term may give."""
        return self._stuck > _PATIENCE

    def update(self, law: TorqueLaw, i: Array, wanted: Array, qd: Array, dt: float) -> Array:
        """The next i."""
        units, period, way = self._units, law.gains.period, np.sign(wanted)
        w = law.gains.bandwidth
        size, inertia, effort = (
            np.maximum(way * i, 0),
            units / inverse_inertia(law.M).diagonal(),
            law.limits.effort,
        )
        gain = np.minimum(_SEED * effort, 0.2 * w / period * inertia) + size / (
            _THETA * _slowness(law)
        )
        gain, most = np.minimum(gain, _STABLE / period**3 * inertia), _MOST * effort
        lag = np.minimum(way * (wanted - qd), 2 * way * wanted) / units
        size = np.minimum(np.maximum(size + gain * lag * min(dt, 2 * period), 0), most)
        stuck = np.count_nonzero((size > 0.9 * most) & (np.abs(qd) < _STUCK * units))
        self._stuck = self._stuck + dt if stuck else max(self._stuck - dt, 0.0)
        self._peak, self.engaged = np.maximum(self._peak, size), True
        return way * size

    def damping(self, law: TorqueLaw, wanted: Array, qd: Array, dt: float) -> Array:
        allowed = np.minimum(np.maximum(qd, np.minimum(wanted, 0)), np.maximum(wanted, 0))
        excess = (qd - allowed) / (_RELIEF * _slowness(law) * self._units)
        chatters, self._excess = excess * self._excess < -1, excess
        self._peak = self._peak * np.where(chatters, 0.25, max(1 - dt / _MEMORY, 0))
        return -self._peak * np.minimum(np.maximum(excess, -1), 1)


def _slowness(law: TorqueLaw) -> float:
    return max(law.gains.period / 0.004, 1.0)
