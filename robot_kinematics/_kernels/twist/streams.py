"""Estimates a target and its velocity from samples that are slower than the control rate.

Between samples the estimate goes on at a constant acceleration. A sample that differs from it by
the innovation r, an interval T after the last, corrects it as a fading-memory filter does:

    position     += (1 - m^3) r
    velocity     += 3/2 (1 - m)^2 (1 + m) r / T
    acceleration += (1 - m)^3 r / T^2

Morrison, "Introduction to Sequential Smoothing and Prediction" (1969). The memory m adapts, as the
innovations of a good filter are nearly white. Those that keep their sign are motion, and shorten
it. Those that alternate are noise, and lengthen it. So no setting is needed for a device's noise.
Each correction is passed on through a second-order lag, so that the joints feel no step.
"""

import math

from ..jit.compiler import kernel
from ..jit.primitives import Reals
from ..linalg.arrays import add_to, clear, clip, copy, inner
from .state import Plan, Stream

LONGEST_INTERVAL = 0.15  # s; samples further apart are separate goals
_OVERDUE = 1.5  # intervals without a sample, after which the stream has stopped on its last...
_JITTER = 0.01  # ...and seconds more
_CORRELATION = 0.2  # of successive innovations, which the memory settles at
_ADAPTING = 0.4  # the change in log(1 - m) for each unit of correlation above that
_FIRST_GAIN = 0.4  # 1 - m
_LONGEST_MEMORY = 0.5  # s
_SMOOTHING = 30.0  # rad/s, of the second-order lag


@kernel
def restart(stream: Stream) -> None:
    """The next sample is the first."""
    stream.samples, stream.interval, stream.gain = 0, LONGEST_INTERVAL, _FIRST_GAIN
    for numbers in (stream.offset, stream.velocity, stream.acceleration):
        clear(numbers, stream.size)
    for numbers in (stream.innovation, stream.held_back, stream.held_rate):
        clear(numbers, stream.size)


@kernel
def _adapt(stream: Stream, innovation: Reals) -> None:
    n, before = stream.size, stream.innovation
    power = 0.5 * (inner(innovation, innovation, n) + inner(before, before, n)) + 1e-300
    change = math.exp(_ADAPTING * (inner(innovation, before, n) / power - _CORRELATION))
    stream.gain = clip(stream.gain * change, stream.interval / _LONGEST_MEMORY, 1.0)
    copy(before, innovation, n)


@kernel
def _correct(stream: Stream, r: Reals, period: float) -> None:
    """Take in a sample that is r from the last. r is overwritten by the innovation."""
    n, gap, waited = stream.size, stream.age, stream.waited
    stream.samples, stream.age, stream.waited = stream.samples + 1, 0.0, 0.0
    if stream.samples > 1:
        stream.interval += (waited - stream.interval) / min(stream.samples - 1, 30)
    if stream.samples < 3:  # Two goals in a row are no stream yet.
        clear(stream.offset, n)
        return
    # The sample was taken at some time in the last period: most likely, an interval after the last.
    T = stream.interval
    stream.age = age = clip(gap - T, 0.0, period)
    add_to(stream.offset, r, -1.0, n)
    for i in range(n):
        r[i] = (stream.velocity[i] - 0.5 * stream.acceleration[i] * age) * age - stream.offset[i]
    _adapt(stream, r)
    m = 1.0 - stream.gain
    alpha, beta, gamma = 1.0 - m**3, 1.5 * (1.0 - m) ** 2 * (1.0 + m) / T, (1.0 - m) ** 3 / T**2
    for numbers in (stream.offset, stream.held_back):
        add_to(numbers, r, alpha + (beta + 0.5 * gamma * age) * age, n)
    for numbers in (stream.velocity, stream.held_rate):
        add_to(numbers, r, beta + gamma * age, n)
    add_to(stream.acceleration, r, gamma, n)


@kernel
def estimate(stream: Stream, plan: Plan, change: Reals, known: bool, velocity: Reals) -> None:
    """One cycle. `change` is the present sample less the last cycle's, and is replaced by the
    target less the present sample. `velocity` is set, unless it is `known`.

    Both look ahead by the delay of the plan's averaging.
    """
    n, dt = stream.size, plan.period + plan.overrun
    stream.age, stream.waited = stream.age + dt, stream.waited + dt
    add_to(stream.offset, stream.velocity, dt, n)
    add_to(stream.offset, stream.acceleration, 0.5 * dt * dt, n)
    add_to(stream.velocity, stream.acceleration, dt, n)
    add_to(stream.held_back, stream.held_rate, dt, n)
    if inner(change, change, n) > 1e-24 or not stream.samples:
        if stream.waited > min(4.0 * stream.interval + _JITTER, LONGEST_INTERVAL + dt):
            restart(stream)
        _correct(stream, change, dt)
    flows = stream.age <= _OVERDUE * stream.interval + _JITTER
    delay, w = 0.5 * (plan.window - 1) * plan.period, _SMOOTHING * dt
    for i in range(n):
        if known:
            stream.velocity[i], stream.acceleration[i], stream.held_rate[i] = velocity[i], 0.0, 0.0
            stream.held_back[i] /= 1.0 + w
        else:
            pull = _SMOOTHING * w * stream.held_back[i]
            stream.held_rate[i] = (stream.held_rate[i] - pull) / (1.0 + math.sqrt(2.0) * w + w * w)
        v, a = stream.velocity[i] - stream.held_rate[i], stream.acceleration[i]
        offset = stream.offset[i] - stream.held_back[i] + (v + 0.5 * a * delay) * delay
        change[i], velocity[i] = (offset, v + a * (delay + 0.5 * dt)) if flows else (0.0, 0.0)
