"""How fast the joints may go along a direction, and the limits that every step obeys.

A direction d is a dimensionless joint motion. The velocity is r d, for a rate r in 1/s, and
distances and decelerations along it count in multiples of d.
"""

import math

from ..jit.compiler import inline, kernel
from ..jit.primitives import Reals, at, sqrt
from ..linalg.arrays import assign, clip, largest_at
from .layout import (
    ACCELERATION,
    JOINTS,
    LOWER,
    OUTPUT,
    OUTPUT_QD,
    PERIOD,
    PLANES,
    QD,
    SLOT,
    UNIT,
    UPPER,
    VELOCITY,
    WINDOW,
    Q,
    plane,
)

PLANNED = 0.85  # the share of the acceleration limit that plans use; the rest corrects them
ROOM_USED = 0.6  # the share of the way to a limit or an obstacle that a planned stop may take
GRAZING = 1e-3  # a joint with less than this share of the motion cannot block the others


@inline
def stopping_rate(distance: float, deceleration: float, delay: float) -> float:
    """The rate r with r^2 / (2 deceleration) + r delay = distance."""
    return 2.0 * distance / (delay + sqrt(delay * delay + 2.0 * distance / deceleration))


@kernel
def deceleration_along(memory: Reals, d: Reals) -> float:
    """The most that no joint's acceleration limit forbids."""
    limit, unit = plane(memory, ACCELERATION), plane(memory, UNIT)
    worst = 1e-100
    for j in range(int(memory[JOINTS])):
        worst = max(worst, abs(d[j]) * unit[j] / limit[j])
    return 1.0 / worst


@kernel
def stopping_time(memory: Reals, qd: Reals) -> float:
    """At full deceleration."""
    limit = plane(memory, ACCELERATION)
    longest = 0.0
    for j in range(int(memory[JOINTS])):
        longest = max(longest, abs(qd[j]) / limit[j])
    return longest


@inline
def room_of(memory: Reals, j: int, direction: float) -> float:
    """How far joint j can go that way. It is 0 for a joint that is outside already."""
    q = plane(memory, Q)[j]
    return max(plane(memory, UPPER)[j] - q if direction > 0 else q - plane(memory, LOWER)[j], 0.0)


@kernel
def room_along(memory: Reals, d: Reals, sign: float) -> tuple[float, int]:
    """The distance along sign * d to the first position limit, and its joint."""
    n, unit = int(memory[JOINTS]), plane(memory, UNIT)
    grazing = GRAZING * abs(d[largest_at(d, n)])
    room, joint = math.inf, 0
    for j in range(n):
        step = (abs(d[j]) - grazing) * unit[j]
        if step > 0.0 and room_of(memory, j, sign * d[j]) < room * step:
            room, joint = room_of(memory, j, sign * d[j]) / step, j
    return room, joint


@kernel
def _reachable_part(memory: Reals, wanted: Reals, steady: Reals, share: float) -> float:
    """The largest part of the way from `steady` to `wanted` whose end one period's acceleration
    can reach, or -1 if there is none. `share` of the limit also bounds the way itself."""
    qd, least, most = plane(memory, QD), 0.0, 1.0
    for j in range(int(memory[JOINTS])):
        reach = plane(memory, ACCELERATION)[j] * memory[PERIOD]
        change = abs(wanted[j] - steady[j]) + 1e-100
        turn = steady[j] - qd[j] if wanted[j] > steady[j] else qd[j] - steady[j]
        most = min(most, min(reach - turn, share * reach) / change)
        least = max(least, (-reach - turn) / change)
    return most if least <= most else -1.0


@kernel
def approach(memory: Reals, wanted: Reals, steady: Reals) -> None:
    """Change `wanted` to the velocity nearest it, on the line from `steady`, that one period's
    acceleration can reach. `steady` continues the tool's present twist.

    Speeding up uses only the planned share, so that it takes as long as the planned stop.
    """
    n, qd = int(memory[JOINTS]), plane(memory, QD)
    bend, gain = 1.0, 0.0
    for j in range(n):
        reach = plane(memory, ACCELERATION)[j] * memory[PERIOD]
        bend = max(bend, abs(steady[j] - qd[j]) / (0.7 * reach))
        gain += qd[j] * (wanted[j] - qd[j])
    share = PLANNED if gain >= 0.0 else 2.0
    part = _reachable_part(memory, wanted, steady, share)
    if part < 0.0:  # The path curves too much for this speed, so the tool leaves it a little.
        for j in range(n):
            steady[j] = qd[j] + (steady[j] - qd[j]) / bend
        part = _reachable_part(memory, wanted, steady, share)
    if part < 1.0:
        for j in range(n):
            wanted[j] = steady[j] + part * (wanted[j] - steady[j])


@kernel
def needs_braking(memory: Reals, velocity: Reals) -> bool:
    """Whether slowing all joints alike from `velocity` would take one past a position limit."""
    n, dt, limit = int(memory[JOINTS]), memory[PERIOD], plane(memory, ACCELERATION)
    time = 0.5 * stopping_time(memory, velocity) / PLANNED
    for j in range(n):
        speed = abs(velocity[j])
        if speed > 2.0 * limit[j] * dt and speed * time > room_of(memory, j, velocity[j]):
            return True
    return False


@kernel
def advance(memory: Reals, velocity: Reals) -> None:
    """Move the plan by `velocity`, within every joint's limits whatever was asked.

    A joint stays where full braking stops it before its position limit. Braking keeps that true,
    so the three limits never conflict.
    """
    dt = memory[PERIOD]
    q, qd = plane(memory, Q), plane(memory, QD)
    for j in range(int(memory[JOINTS])):
        limit, wanted = plane(memory, ACCELERATION)[j], velocity[j]
        speed, room = min(abs(wanted), plane(memory, VELOCITY)[j]), room_of(memory, j, wanted)
        if speed * (0.5 * speed + dt * limit) > room * limit:
            speed = stopping_rate(room, limit, dt)
        qd[j] = clip(math.copysign(speed, wanted), qd[j] - limit * dt, qd[j] + limit * dt)
        q[j] += qd[j] * dt


@kernel
def write_output(memory: Reals) -> bool:
    """The mean of the plan over the window. Returns whether it moves.

    A mean keeps the plan's position, velocity and acceleration limits, and over a time T it bounds
    jerk by 2 a / T.
    """
    n, window, slot = int(memory[JOINTS]), int(memory[WINDOW]), int(memory[SLOT])
    q, qd, past = plane(memory, OUTPUT), plane(memory, OUTPUT_QD), plane(memory, PLANES)
    assign(at(past, slot * n), plane(memory, QD), 1.0, n)
    slot = slot + 1 if slot + 1 < window else 0
    memory[SLOT] = slot
    moves, weight = False, 1.0 / window
    for j in range(n):
        total = behind = 0.0
        for k in range(window):
            velocity = past[(slot + k if slot + k < window else slot + k - window) * n + j]
            total += velocity
            behind += k * velocity
        qd[j] = total * weight
        q[j] = plane(memory, Q)[j] - behind * weight * memory[PERIOD]
        moves |= total != 0.0
    return moves
