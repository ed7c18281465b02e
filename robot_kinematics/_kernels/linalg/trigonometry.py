"""Sine, cosine and arctangent with no branch and no library call, so that they serve any `Real`.

The angle is reduced by whole half turns, with pi in two parts, and a Taylor series does the rest.
Cody and Waite, "Software Manual for the Elementary Functions" (1980).
"""

import math

import numpy as np

from ..jit.compiler import inline
from ..jit.primitives import Real, if_less, rint, splat, sqrt

_PI_HIGH = round(math.pi * 2**24) / 2**24  # few bits, so that multiples of it are exact
_PI_LOW = (math.pi - _PI_HIGH) + math.sin(math.pi)  # sin(pi) is what the float pi lacks
_SIN = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(11))
_COS = tuple((-1) ** k / math.factorial(2 * k) for k in range(11))
_ATAN = tuple((-1) ** k / (2 * k + 1) for k in range(9, -1, -1))

# sin(x) / x and cos(x) to 1e-8 within half a turn, as polynomials in x^2, the highest power first.
_NODES = np.pi * np.cos(np.arange(0.5, 7) * np.pi / 14)
_ROUGH_SIN, _ROUGH_COS = (
    tuple(np.linalg.solve(np.vander(_NODES**2), values).tolist())
    for values in (np.sin(_NODES) / _NODES, np.cos(_NODES))
)


@inline
def whole_turns(angle: Real) -> Real:
    """The multiple of 2 pi that is nearest."""
    return math.tau * rint(angle * (1.0 / math.tau))


@inline
def _series(c: tuple[float, ...], x: Real) -> Real:
    """Sum of c[k] x^k, grouped so that the terms do not wait for each other."""
    x2 = x * x
    x4 = x2 * x2
    low = (c[1] + c[2] * x) + (c[3] + c[4] * x) * x2
    high = (c[5] + c[6] * x) + (c[7] + c[8] * x) * x2 + (c[9] + c[10] * x) * x4
    return c[0] + x * (low + high * x4)


@inline
def sincos(angle: Real) -> tuple[Real, Real]:
    """To about 3e-16."""
    half_turns = rint(angle * (1.0 / math.pi))
    rest = (angle - half_turns * _PI_HIGH) - half_turns * _PI_LOW
    sign = 1.0 - 2.0 * abs(half_turns - 2.0 * rint(0.5 * half_turns))
    square = rest * rest
    return sign * rest * _series(_SIN, square), sign * _series(_COS, square)


@inline
def rough_sincos(angle: Real) -> tuple[Real, Real]:
    """Enough for single precision, with half the work."""
    x = angle - whole_turns(angle)
    square, sin, cos = x * x, splat(_ROUGH_SIN[0], x), splat(_ROUGH_COS[0], x)
    for k in range(1, 7):
        sin, cos = sin * square + _ROUGH_SIN[k], cos * square + _ROUGH_COS[k]
    return x * sin, cos


@inline
def angle_of(cos: Real, sin: Real) -> Real:
    """The angle of a point on the unit circle, by a series in tan(angle / 8)."""
    t = sin / (1.0 + abs(cos))
    t = t / (1.0 + sqrt(1.0 + t * t))
    t = t / (1.0 + sqrt(1.0 + t * t))
    series = splat(0.0, t)
    for coefficient in _ATAN:
        series = series * (t * t) + coefficient
    acute = 8.0 * t * series
    return if_less(cos, 0.0, if_less(sin, 0.0, -math.pi, math.pi) - acute, acute)
