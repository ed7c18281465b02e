"""The fastest rate along a direction that speed limits, position limits and obstacles allow."""

import math
from typing import NamedTuple

from ..jit.compiler import inline, kernel
from ..jit.primitives import Reals, at, sqrt
from ..linalg.arrays import assign, inner
from .layout import (
    ACCELERATION,
    ACCELERATION_LIMIT,
    BLOCKED,
    BLOCKED_BY,
    CEILING,
    COLLISION,
    JOINT_LIMIT,
    JOINTS,
    LONGEST_STOP,
    PERIOD,
    QD,
    SAME_ROW,
    STATUSES,
    UNIT,
    VELOCITY,
    VELOCITY_LIMIT,
    WAS_BLOCKED,
    plane,
)
from .limits import PLANNED, ROOM_USED, room_along, stopping_rate
from .obstacles import room_among

_BENDING = 0.6  # the share of the acceleration limit for keeping a line at constant speed
_REGAIN = 2.0  # s in which the speed grows e-fold after repeated blocks
_CREEP = 0.004  # rad/s that it starts from at least


class Obstacles(NamedTuple):
    rows: Reals
    size: int  # how many rows
    length: float  # the arm's


@inline
def _rate_within(room: float, braking: float, dt: float) -> float:
    if room == math.inf:
        return room
    return min(stopping_rate(ROOM_USED * room, braking, 0.5 * dt), ROOM_USED * room / dt)


@kernel
def allowed_rate(
    memory: Reals, obstacles: Obstacles, d: Reals, braking: float
) -> tuple[float, int]:
    """The rate along d, given the planned deceleration, and the status of what limits it."""
    dt = memory[PERIOD]
    room, joint = room_along(memory, d, 1.0)
    rate, reason = _rate_within(room, braking, dt), JOINT_LIMIT + STATUSES * joint
    if obstacles.size:
        room, row = room_among(memory, obstacles.rows, obstacles.size, obstacles.length, d)
        if _rate_within(room, braking, dt) < rate:
            rate, reason = _rate_within(room, braking, dt), COLLISION + STATUSES * row
    for j in range(int(memory[JOINTS])):
        step = abs(d[j]) * plane(memory, UNIT)[j]
        top = 0.98 * plane(memory, VELOCITY)[j]  # The rest is for keeping the line.
        stoppable = PLANNED * plane(memory, ACCELERATION)[j] * memory[LONGEST_STOP]
        if min(top, stoppable) < rate * step:
            rate = min(top, stoppable) / step
            reason = (VELOCITY_LIMIT if top < stoppable else ACCELERATION_LIMIT) + STATUSES * j
    return rate, reason


@kernel
def curved_rate(
    memory: Reals, obstacles: Obstacles, d: Reals, bend: Reals, bend_of_d: Reals
) -> tuple[float, int, float, int]:
    """As `allowed_rate`, for a straight tool path.

    Also returns the planned deceleration, and the joint that limits it. The path is curved in joint
    space, which takes the acceleration -`bend` now, and -r^2 `bend_of_d` at the rate r.
    """
    worst, bent, hardest, joint = 1e-100, 1e-100, 0, 0
    for j in range(int(memory[JOINTS])):
        limit = plane(memory, ACCELERATION)[j] / plane(memory, UNIT)[j]
        taken = min(abs(bend[j]), _BENDING * limit) if bend[j] * d[j] > 0.0 else 0.0
        if abs(d[j]) > worst * (PLANNED * limit - 0.6 * taken):
            worst, hardest = abs(d[j]) / (PLANNED * limit - 0.6 * taken), j
        if abs(bend_of_d[j]) > bent * limit:
            bent, joint = abs(bend_of_d[j]) / limit, j
    rate, reason = allowed_rate(memory, obstacles, d, 1.0 / worst)
    if bent * rate * rate > _BENDING:
        rate, reason = sqrt(_BENDING / bent), ACCELERATION_LIMIT + STATUSES * joint
    return rate, reason, 1.0 / worst, hardest


@inline
def is_blocked(status: int) -> bool:
    return status % STATUSES == JOINT_LIMIT or status % STATUSES == COLLISION


@kernel
def calm_at_blocks(
    memory: Reals, direction: Reals, size: float, rate: float, reason: int, free: float
) -> tuple[float, int]:
    """The rate and its reason again, for a motion of length `size` that could go at `free`.

    A command that slides along a limit can be blocked and free by turns. From its second block on,
    each halves its speed, so that the arm creeps and does not shake.
    """
    if inner(direction, at(memory, BLOCKED), 6) < 0.995:
        assign(at(memory, BLOCKED), direction, 0.0, 6)
        memory[CEILING] = math.inf
    memory[CEILING] *= 1.0 + memory[PERIOD] / _REGAIN
    blocked = is_blocked(reason) and rate < min(free, memory[CEILING] / size)
    if blocked and not memory[WAS_BLOCKED] and inner(at(memory, BLOCKED), direction, 6) > 0.0:
        speed = 0.0
        for j in range(int(memory[JOINTS])):
            speed += (plane(memory, QD)[j] / plane(memory, UNIT)[j]) ** 2
        memory[CEILING] = max(0.5 * sqrt(speed), _CREEP)
    memory[WAS_BLOCKED] = blocked
    if blocked:
        lasting = COLLISION + STATUSES * SAME_ROW if reason % STATUSES == COLLISION else reason
        memory[BLOCKED_BY] = lasting
        assign(at(memory, BLOCKED), direction, 1.0, 6)
    if memory[CEILING] < rate * size:
        return memory[CEILING] / size, int(memory[BLOCKED_BY])
    return rate, reason


@inline
def lead_for(rate: float, braking: float, delay: float, dt: float) -> float:
    """How far the target must lead for the tool to go at `rate`."""
    return rate * max(dt, 0.5 * rate / braking + delay)
