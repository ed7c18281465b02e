"""The real roots of a polynomial of degree 16, eight intervals at a time. Compiled only.

By Descartes's rule, an interval holds no root if the polynomial's Bernstein coefficients there keep
their sign, and one if they change it once. Lane and Riesenfeld, "Bounds on a polynomial" (1981).
"""

import math

import numpy as np

from ..jit.compiler import inline, kernel
from ..jit.primitives import Real, Reals, any_less, if_less, splat, stack

DEGREE = 16
SIZE = DEGREE + 1  # coefficients, the lowest power first
BINOMIALS = np.array([math.comb(DEGREE, k) for k in range(SIZE)], float)
_PER_BINOMIAL = 1.0 / BINOMIALS


@inline
def _shift(p: Reals, x: Real) -> None:
    """Replace p(t) by p(t + x)."""
    for first in range(DEGREE - 1, -1, -1):
        for k in range(first, DEGREE):
            p[k] += x * p[k + 1]


@kernel
def sign_changes(p: Reals, start: Real, width: float, near: float) -> tuple[Real, Real, Real, Real]:
    """For the interval from `start`: the sign changes, the least coefficient's size, p(start), and
    a number that is positive if |p| dips as it would at a complex pair within `near` of the line.
    """
    taylor, b = stack(start, SIZE), stack(start, SIZE)
    for k in range(SIZE):
        taylor[k] = p[k]
    _shift(taylor, start)
    power = 1.0
    for k in range(SIZE):
        b[DEGREE - k], power = taylor[k] * power, power * width
    _shift(b, 1.0)
    for k in range(SIZE):
        b[k] *= _PER_BINOMIAL[k]
    changes, least = splat(0.0, start), abs(b[0])
    for k in range(1, SIZE):
        changes += if_less(b[k - 1] * b[k], 0.0, 1.0, 0.0)
        least = if_less(abs(b[k]), least, abs(b[k]), least)
    # At a pair d off the line, p'' / p = 2 / d^2, and so is (log |p|)''.
    value, slope, bend = taylor[0], taylor[1], taylor[2]
    dips = if_less(value * value, near * near * (2.0 * value * bend - slope * slope), 1.0, 0.0)
    steep = 0.5 * DEGREE * (DEGREE - 1) * (near / width) ** 2
    for k in range(1, DEGREE):
        before, after = (b[k - 1] - b[k]) * b[k], (b[k + 1] - b[k]) * b[k]
        rise = if_less(before * after, 0.0, 0.0, before + after)
        dips = if_less(b[k] * b[k], steep * rise, 1.0, dips)
    return changes, least, value, dips


@kernel
def bracketed_root(p: Reals, low: Real, high: Real, at_low: Real) -> Real:
    """Newton's method, kept between `low` and `high`. Each lane has its own coefficients."""
    t, busy = 0.5 * (low + high), splat(1.0, low)
    for _ in range(50):
        value, slope = p[DEGREE], splat(0.0, low)
        for k in range(DEGREE - 1, -1, -1):
            value, slope = value * t + p[k], slope * t + value
        low, high = if_less(0.0, value * at_low, t, low), if_less(0.0, value * at_low, high, t)
        step = value / slope
        inside = if_less(abs(step), 1e-8, 1.0, (t - step - low) * (high - t + step))
        t = if_less(0.0, busy, if_less(0.0, inside, t - step, 0.5 * (low + high)), t)
        busy = if_less(abs(step), 1e-8, 0.0, busy)
        if not any_less(0.0, busy):
            break
    return t
