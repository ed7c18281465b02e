"""The joint motion that removes a pose error, near and at a singularity.

The inverse of J fades out in the weak directions, and loose motions take over there. The error that
they leave unmet may fill a thin tube around the commanded path, and is made good later. For the
rest the target yields.
"""

import math

from ..jit.compiler import inline, kernel
from ..jit.primitives import Reals, at, sqrt, stack
from ..linalg.arrays import add_to, assign, clear, clip, inner, largest_at
from .geometry import Chain, ramp
from .layout import KICK, LOOSE, PERIOD, SPEED, THRESHOLD, UNIT, UNREST, plane
from .limits import GRAZING, PLANNED, deceleration_along, room_along, room_of
from .loose import Loose, loose_motions, loose_step, row_of
from .task import Task, faded_share, is_weak, solve
from .yielding import give_up

_TUBE = 0.006  # arm lengths, or radians
_TUBE_AT_EDGE = 0.0013
_CURVED = 0.02  # a second derivative of the dimensionless pose that is clearly not 0
_LONGEST = 0.3  # rad of loose motion that an error may ask for
_KICK = 0.4  # rad
_KICK_TIME = 1.2  # s in which it fades
_FASTEST = 1.2  # rad/s of a joint in loose motion
_CALM = 0.04  # s; near a singularity all is so sensitive that a faster loop would ring


@inline
def calming_time(memory: Reals, s: float) -> float:
    """The time constant for the singular value s. It is 0 from the threshold on.

    It grows once the loose motion has turned round more than twice in a second, which ends a shake.
    """
    unrest = 1.0 + max(memory[UNREST] - 2.0, 0.0) ** 2
    return _CALM * unrest * min(1.0, 4.0 * (1.0 - s / memory[THRESHOLD]))


@kernel
def _lost_part(task: Task, threshold: float, e: Reals, x: Reals, beyond: Reals) -> None:
    """Set x to the part of e that `solve` leaves out, and `beyond` to what is too much for x."""
    clear(x, 6)
    clear(beyond, 6)
    for i in range(task.rank):
        if is_weak(task, i, threshold):
            u, square = at(task.X, 6 * i), task.squares[i]
            lack, error = 1.0 + 1e-12 - faded_share(square, threshold), inner(u, e, 6)
            most = (1.2 * _TUBE + _LONGEST * sqrt(square)) / lack
            add_to(x, u, lack * clip(error, -most, most), 6)
            add_to(beyond, u, error - clip(error, -most, most), 6)


@inline
def _shape(loose: Loose, error: float) -> tuple[float, float]:
    """From 0 to 1: whether the error pushes at an edge, and whether nothing curves along it."""
    total, level = 0.0, _CURVED * error + 1e-100
    for a in range(loose.size):
        total += loose.curvatures[a]
    size = sqrt(inner(loose.curvatures, loose.curvatures, loose.size))
    return ramp(-total / max(size, 2.0 * level), 0.0, 0.8), 1.0 - ramp(size, level, 2.0 * level)


@kernel
def _set_kick(
    memory: Reals, loose: Loose, c: Reals, fill: float, share: float, kick: Reals
) -> None:
    """At an exact singularity nothing slopes, and the step c is 0. So when the tube fills, the
    joints get one kick, in a direction that no symmetry of an arm can cancel."""
    n, pattern = loose.dof, stack(0.0, loose.dof)
    clear(kick, n)
    if fill < 0.5:
        memory[KICK] = 0.0
    if fill < 0.5 or share == 0.0:
        return
    for j in range(n):
        pattern[j] = 1.0 - (0.618 * j - math.floor(0.618 * j))
    for a in range(loose.size):
        add_to(kick, row_of(loose, a), inner(row_of(loose, a), pattern, n), n)
    assign(kick, kick, 1.0 / sqrt(inner(kick, kick, n) + 0.0025), n)
    if memory[KICK] == 0.0:
        ahead, behind = room_along(memory, kick, 1.0)[0], room_along(memory, kick, -1.0)[0]
        wish = 1e-4 + inner(c, kick, n) + 0.01 * (min(ahead, 1.0) - min(behind, 1.0))
        memory[KICK] = math.copysign(_KICK, wish)
    if abs(memory[KICK]) > 1e-9:
        memory[KICK] *= _KICK_TIME / (_KICK_TIME + memory[PERIOD])
    share *= ramp(fill, 0.5, 1.0) / (1.0 + 10.0 * sqrt(inner(c, c, n)))
    assign(kick, kick, share * memory[KICK], n)


@kernel
def _unblocked_share(memory: Reals, d: Reals, c: Reals, n: int) -> float:
    """How much of c keeps d + c from being blocked by a joint limit."""
    share, grazing = 1.0, 0.1 * GRAZING * abs(c[largest_at(c, n)])
    for j in range(n):
        room = 0.5 * room_of(memory, j, c[j]) / plane(memory, UNIT)[j]
        room = max(room - (d[j] if c[j] > 0.0 else -d[j]), 0.0)
        if abs(c[j]) > grazing and room < share * abs(c[j]):
            share = room / abs(c[j])
    return share


@inline
def _gentle_share(memory: Reals, c: Reals, n: int) -> float:
    """How much of c gives a gentle speed. A slow command asks for a slower one."""
    speed = min(_FASTEST, 0.8 * memory[SPEED] / memory[THRESHOLD])
    rate, delay = speed / (abs(c[largest_at(c, n)]) + 1e-100), 0.5 * memory[PERIOD] + _CALM
    return rate * (0.5 * rate / (PLANNED * deceleration_along(memory, c)) + delay)


@inline
def _count_turns(memory: Reals, c: Reals, n: int) -> None:
    dt, recent = memory[PERIOD], plane(memory, LOOSE)
    turned = inner(c, recent, n) < -1e-7
    memory[UNREST] = memory[UNREST] / (1.0 + dt) + turned
    taken = 1.0 if turned else dt / (dt + 0.1)
    for j in range(n):
        recent[j] += taken * (c[j] - recent[j])


@kernel
def singular_lead(
    memory: Reals, chain: Chain, task: Task, e: Reals, direction: Reals, d: Reals
) -> bool:
    """Set d and take from e what a singularity makes the arm give up. Returns whether one hinders.

    `direction` is the command's.
    """
    n, threshold = task.dof, memory[THRESHOLD]
    x, unmet, excess = stack(0.0, 6), stack(0.0, 6), stack(0.0, 6)
    c, kick = stack(0.0, n), stack(0.0, n)
    _lost_part(task, threshold, e, x, excess)
    room = Loose(n, 0, stack(0.0, 2 * n * n), stack(0.0, 6 * n), stack(0.0, n))
    loose, error = loose_motions(chain, task, threshold, x, room), sqrt(inner(x, x, 6))
    edge, flat = _shape(loose, error)
    clear(d, n)
    assign(unmet, x, 1.0, 6)
    loose_step(loose, unmet, 1.0, d, d, c)
    fill = sqrt(inner(unmet, unmet, 6)) / (_TUBE + edge * (_TUBE_AT_EDGE - _TUBE))
    add_to(excess, unmet, 1.0 - 1.0 / max(fill, 1.0), 6)
    if inner(excess, excess, 6) > 1e-24:
        give_up(
            memory, e, excess, direction, flat, ramp(_unblocked_share(memory, d, c, n), 0.0, 0.2)
        )
        _lost_part(task, threshold, e, x, excess)
        add_to(e, excess, -1.0, 6)
    solve(task, e, threshold, d)
    _set_kick(memory, loose, c, fill, (1.0 - edge) * (0.1 + 0.9 * flat), kick)
    loose_step(loose, x, sqrt(inner(x, x, 6)) / (error + 1e-100), d, kick, c)
    share = min(_unblocked_share(memory, d, c, n), _gentle_share(memory, c, n))
    add_to(d, c, share, n)
    _count_turns(memory, c, n)
    return fill > 0.9 or inner(x, x, 6) > 0.1 * inner(e, e, 6) + 1e-8
