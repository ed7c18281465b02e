"""The quickest move along a straight line in joint space, within speed, acceleration and jerk.

The jerk is j, 0, −j, 0, −j, 0, j, for the times T_j, T_a, T_j, T_v, T_j, T_a, T_j. The move then
reaches a = j T_j and v = a (T_j + T_a), and covers v (2 T_j + T_a + T_v), which here is 1: the
whole line. Each piece is a cubic, so a controller's cubics or quintics follow it exactly.
"""

import math

import numpy as np

from ..arrays import Array
from .trajectory import Trajectory

_GRAIN = 100_000  # ns; over a much shorter piece, rounding would show in a quintic's jerk
_SIGNS = np.array([1.0, 0, -1, 0, -1, 0, 1])


def phases(speed: float, acceleration: float, jerk: float) -> tuple[float, float, float]:
    """T_j, T_j + T_a and 2 T_j + T_a + T_v, from the limits in lines a second, and so on."""
    ramp = min(acceleration / jerk, math.sqrt(speed / jerk), (2 * jerk) ** (-1 / 3))
    rise = min(speed / (jerk * ramp), math.sqrt(ramp**2 / 4 + 1 / (jerk * ramp)) - ramp / 2)
    return ramp, rise, 1 / (jerk * ramp * rise)


def s_curve(start: Array, end: Array, spans: tuple[float, ...], period: float) -> Trajectory:
    """With those three times rounded up, which can only lower the speed and its derivatives."""
    ramp, rise, whole = (math.ceil(span * 1e9 / _GRAIN - 1e-6) * _GRAIN for span in spans)
    ramp = max(ramp, _GRAIN)
    rise = max(rise, ramp)
    whole = max(whole, rise + ramp)
    lasts = np.array([ramp, rise - ramp, ramp, whole - rise - ramp, ramp, rise - ramp, ramp])
    T, jerks = lasts / 1e9, _SIGNS * 1e27 / (float(ramp) * rise * whole)
    a = np.append(0.0, (jerks * T).cumsum())
    v = np.append(0.0, (T * (a[:-1] + jerks * T / 2)).cumsum())
    s = np.append(0.0, (T * (v[:-1] + T * (a[:-1] / 2 + jerks * T / 6))).cumsum())

    counts = -(-lasts // max(int(period * 1e9) - 1, 1))
    phase = np.arange(7).repeat(counts)
    into = (np.arange(len(phase)) - (counts.cumsum() - counts)[phase]) * lasts[phase]
    into //= counts[phase]
    x, j = into / 1e9, jerks[phase]
    t = np.append((lasts.cumsum() - lasts)[phase] + into, lasts.sum()) / 1e9
    s, v, a = s[phase], v[phase], a[phase]
    motion = s + x * (v + x * (a / 2 + x * j / 6)), v + x * (a + x * j / 2), a + x * j
    q, qd, qdd = (np.append(values, 0.0)[:, None] * (end - start) for values in motion)
    q = (start + q).clip(np.minimum(start, end), np.maximum(start, end))
    q[-1] = end
    return Trajectory(t, q, qd, qdd)
