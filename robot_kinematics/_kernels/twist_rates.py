"""The fastest rate along a direction that speed limits, position limits and obstacles allow."""

import math
from typing import NamedTuple

from .compiler import inline, kernel
from .primitives import Pointer
from .twist_layout import (
    ACCELERATION,
    ACCELERATION_LIMIT,
    COLLISION,
    JOINT_LIMIT,
    JOINTS,
    LONGEST_STOP,
    PERIOD,
    STATUSES,
    UNIT,
    VELOCITY,
    VELOCITY_LIMIT,
    plane,
)
from .twist_limits import PLANNED, ROOM_USED, room_along, stopping_rate
from .twist_obstacles import room_among


class Obstacles(NamedTuple):
    rows: Pointer
    size: int  # how many rows
    length: float  # the arm's


@inline
def _rate_within(room: float, braking: float, dt: float) -> float:
    if room == math.inf:
        return room
    return min(stopping_rate(ROOM_USED * room, braking, 0.5 * dt), ROOM_USED * room / dt)


@kernel
def allowed_rate(
    memory: Pointer, obstacles: Obstacles, d: Pointer, braking: float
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
