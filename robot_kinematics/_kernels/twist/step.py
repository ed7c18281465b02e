"""One cycle of the twist controller: watch the arm, choose a velocity, limit it, smooth it."""

import math

from ..gate import following
from ..gate.following import Following, compare
from ..jit.compiler import entry, kernel
from ..jit.primitives import Floats, Pointer, at, pointer, pointers, stack, vector_length
from ..linalg.arrays import add_to, assign, clear, inner, largest_at
from ..linalg.checks import is_pose, usable
from ..linalg.vectors import IDENTITY, load_vector
from ..rigid.model import Model
from ..rigid.poses import body_poses, frame_pose
from .geometry import SCREW_SIZE, Chain, fill_chain, tool_motion
from .layout import (
    BAD_INPUT,
    BLIND,
    BRAKING,
    COLLISION,
    FOLLOWING,
    GOAL,
    HAS_TARGET,
    IDLE,
    JOG,
    JOINTS,
    KICK,
    LOOSE,
    MOVED,
    NOT_FOLLOWING,
    OK,
    OUTPUT,
    OUTPUT_QD,
    OVERRUN,
    PERIOD,
    PLANES,
    POSE,
    QD,
    RESTS,
    RETURNING,
    STALL,
    STALLED_COMMAND,
    STALLED_JOINT,
    STATUSES,
    TARGET,
    TIME_LEFT,
    TOOL_SPEED_LIMIT,
    TWIST,
    UNIT,
    UNREST,
    WAITING,
    WAS_ACTIVE,
    WINDOW,
    Q,
    plane,
)
from .limits import (
    PLANNED,
    advance,
    approach,
    deceleration_along,
    stopping_rate,
    stopping_time,
    write_output,
)
from .obstacles import GRADIENT, overrun_row
from .pursuit import pursue
from .rates import Obstacles, allowed_rate
from .target import speed_ratio

_FEELER = 2e-4  # rad that the output waits ahead of a stalled arm, to see when it follows again


@kernel
def _start_at(memory: Pointer, q: Pointer) -> None:
    """Put the plan and the output at rest at q."""
    n = int(memory[JOINTS])
    clear(at(memory, TARGET), WAS_ACTIVE - TARGET)
    assign(plane(memory, Q), q, 1.0, n)
    assign(plane(memory, OUTPUT), q, 1.0, n)
    clear(plane(memory, QD), n)
    clear(plane(memory, OUTPUT_QD), n)
    clear(plane(memory, LOOSE), n * (PLANES - LOOSE + int(memory[WINDOW])))


@kernel
def _reach(memory: Pointer, velocity: Pointer) -> None:
    """Change `velocity` to what one period can reach, on a straight line in joint space."""
    steady = stack(0.0, int(memory[JOINTS]))
    assign(steady, plane(memory, QD), 1.0, int(memory[JOINTS]))
    approach(memory, velocity, steady)


@kernel
def _jog(
    model: Model,
    memory: Pointer,
    motion: Pointer,
    is_distance: bool,
    obstacles: Obstacles,
    velocity: Pointer,
) -> int:
    """Set `velocity` for a joint `motion`, a velocity or a distance to stop after."""
    n, dt, tip = model.dof, memory[PERIOD], model.tip
    bodies = model.frames[tip].body + 1
    d, twist, poses = stack(0.0, n), stack(0.0, 12), stack(IDENTITY, bodies)
    for j in range(n):
        d[j] = motion[j] / plane(memory, UNIT)[j]
    body_poses(model, plane(memory, Q), bodies, poses)
    chain = Chain(n, bodies, stack(0.0, SCREW_SIZE * bodies), stack(0.0, 6 * n))
    fill_chain(model, poses, frame_pose(model, poses, tip)[3], chain)
    tool_motion(chain, d, twist, at(twist, 6))
    braking = PLANNED * deceleration_along(memory, d)
    asked = min(stopping_rate(1.0, braking, 0.5 * dt), 1.0 / dt) if is_distance else 1.0
    rate, status = allowed_rate(memory, obstacles, d, braking)
    capped = 1.0 / (speed_ratio(memory, load_vector(twist, 0), load_vector(twist, 3)) + 1e-100)
    if capped < rate:
        rate, status = capped, TOOL_SPEED_LIMIT
    assign(velocity, motion, min(rate, asked), n)
    _reach(memory, velocity)
    return status if rate < asked else OK


@kernel
def _stall(
    model: Model, memory: Pointer, arm: Following, obstacles: Obstacles, velocity: Pointer
) -> None:
    """The arm does not follow: brake, and take the output back to it so that it cannot leap."""
    n, q, goal = model.dof, plane(memory, Q), plane(memory, GOAL)
    rests, gap = memory[RESTS] > 0.0, stack(0.0, n)
    if memory[STALL] == BRAKING and rests:
        joint = int(memory[STALLED_JOINT])
        assign(goal, q, 1.0, n)
        ahead = -following.excursion(arm, joint, arm.reading[joint])
        if ahead:
            assign(goal, arm.reading, 1.0, n)
            add_to(goal, arm.sag, -1.0, n)
            goal[joint] += math.copysign(_FEELER * arm.servos[joint].unit, ahead)
        memory[STALL] = RETURNING
    elif memory[STALL] == RETURNING and rests:
        memory[STALL] = WAITING
    assign(gap, goal, 1.0, n)
    add_to(gap, q, -1.0, n)
    if memory[STALL] == RETURNING and abs(gap[largest_at(gap, n)]) > 1e-9:
        _jog(model, memory, gap, True, obstacles, velocity)
    else:
        clear(velocity, n)
        _reach(memory, velocity)


@kernel
def _steer(
    model: Model,
    memory: Pointer,
    arm: Following,
    kind: int,
    command: Pointer,
    active: bool,
    obstacles: Obstacles,
    velocity: Pointer,
) -> int:
    """Set `velocity` and return the status."""
    if memory[STALL] == WAITING and (
        not active
        or (kind == TWIST and inner(command, at(memory, STALLED_COMMAND), 6) < 0.0)
        or not arm.stalled
    ):
        memory[STALL] = FOLLOWING
    if memory[STALL] != FOLLOWING:
        memory[HAS_TARGET] = memory[TIME_LEFT] = 0.0
        _stall(model, memory, arm, obstacles, velocity)
        return NOT_FOLLOWING + STATUSES * int(memory[STALLED_JOINT])
    if active and kind == JOG:
        memory[HAS_TARGET] = memory[TIME_LEFT] = 0.0
        return _jog(model, memory, command, False, obstacles, velocity)
    if active:
        needed = 0.2 + 1.5 * stopping_time(memory, plane(memory, QD)) + 2.0 * memory[PERIOD]
        memory[TIME_LEFT] = max(needed, memory[TIME_LEFT] - 0.2 * memory[PERIOD])
    else:
        memory[TIME_LEFT] = max(memory[TIME_LEFT] - memory[PERIOD], 0.0)
    if memory[TIME_LEFT] > 0.0:
        return pursue(model, memory, kind, command, obstacles, velocity)
    memory[HAS_TARGET] = memory[KICK] = memory[UNREST] = 0.0
    clear(velocity, model.dof)
    _reach(memory, velocity)
    return OK


@entry()
def step(
    model: Model, kept: Floats, arm: Following, kind: int, q: object, given: object, rows: Floats
) -> int:
    """Set the OUTPUT and OUTPUT_QD planes, and return the status.

    Bad input changes nothing. The readings `q` and the `given` command must be float vectors.
    """
    memory = pointer(kept)
    n = model.dof
    size = 16 if kind == POSE else n if kind == JOG else 6
    if vector_length(q, kept) != n or vector_length(given, kept) != size:
        return BAD_INPUT
    measured, command = pointers((q, given))
    if not (usable(measured, n) and usable(command, size)):
        return BAD_INPUT
    if kind == POSE and not is_pose(command):
        return BAD_INPUT
    active = inner(command, command, size) > 1e-24
    zero, velocity = stack(0.0, 6), stack(0.0, n)
    clear(zero, 6)
    starts, memory[WAS_ACTIVE] = active and not memory[WAS_ACTIVE], active
    started, verdict = arm.started, following.FOLLOWS
    if kind != BLIND:
        verdict = compare(arm, measured, plane(memory, OUTPUT), memory[PERIOD], starts)
    if kind == BLIND:
        memory[TIME_LEFT] = 0.0
    if not active or verdict == following.FALSE_READING:
        active, kind, command = False, TWIST, zero
    if not started or verdict == following.MOVED:
        _start_at(memory, arm.command)
    if verdict == following.MOVED:
        return MOVED + STATUSES * arm.joint
    if verdict == following.BEHIND and memory[STALL] == FOLLOWING:
        memory[STALL], memory[STALLED_JOINT] = BRAKING, arm.joint
        assign(at(memory, STALLED_COMMAND), command if kind == TWIST else zero, 1.0, 6)

    add_to(plane(memory, Q), plane(memory, QD), memory[OVERRUN], n)
    obstacles = Obstacles(pointer(rows), len(rows) // (n + GRADIENT), model.length)
    status = _steer(model, memory, arm, kind, command, active, obstacles, velocity)
    memory[OVERRUN] = 0.0
    row = overrun_row(memory, obstacles.rows, obstacles.size, velocity) if obstacles.size else -1
    if row >= 0 or not usable(velocity, n):
        clear(velocity, n)
        _reach(memory, velocity)
        memory[HAS_TARGET] = 0.0
        status = COLLISION + STATUSES * row if row >= 0 else status
    advance(memory, velocity)
    moves = write_output(memory)
    memory[RESTS] = not moves
    if verdict == following.FALSE_READING:
        return NOT_FOLLOWING + STATUSES * arm.joint
    return IDLE if status == OK and not (moves or active or memory[TIME_LEFT]) else status
