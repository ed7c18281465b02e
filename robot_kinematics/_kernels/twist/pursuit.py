"""The Cartesian law: the tool chases a target that moves by the commanded twist.

With e the pose error and d = J^+ e, the joints move at r d, where the rate r is the fastest from
which they can still stop at the target. So the tool trails it by one braking distance, and ends
exactly on it. Limits lower r, which slows all joints alike and keeps the tool on its line. The
target is then pulled back to that lower rate's braking distance, so nothing winds up.
"""

import math
from typing import NamedTuple

from ..jit.compiler import inline, kernel
from ..jit.primitives import Reals, Vector, at, sqrt, stack
from ..linalg.arrays import assign, clear, inner
from ..linalg.vectors import (
    IDENTITY,
    ZERO,
    add,
    add_scaled,
    cross,
    load_matrix,
    load_vector,
    rotate,
    scale,
)
from ..rigid.model import BASE_AXES, Model
from ..rigid.poses import body_poses, frame_pose
from .geometry import SCREW_SIZE, Chain, fill_chain, tool_motion
from .layout import (
    ACCELERATION_LIMIT,
    APPROACH,
    HAS_TARGET,
    JOINTS,
    LOCKED,
    MAX_ANGULAR,
    MAX_LINEAR,
    OK,
    OWED,
    PERIOD,
    PIVOT,
    POSE,
    QD,
    RANK,
    SINGULARITY,
    SPEED,
    STATUSES,
    TASK_AXES,
    THRESHOLD,
    TIME_LEFT,
    TOOL_SPEED_LIMIT,
    TWIST_AXES,
    UNIT,
    UNREACHABLE,
    Q,
    plane,
)
from .limits import PLANNED, approach, needs_braking, stopping_rate, stopping_time
from .rates import Obstacles, calm_at_blocks, curved_rate, is_blocked, lead_for
from .singular import calming_time, singular_lead
from .spare import add_spare_motion
from .target import (
    drop_tier,
    frame_of,
    integrate,
    place_target,
    point_on_tool,
    pose_error,
    pull_back,
    speed_ratio,
)
from .task import (
    Task,
    factor_task,
    faded_share,
    keep_controlled,
    solve,
    unreachable_axis,
    weakest_joint,
)
from .yielding import owes, repay

_BACKLOG = 3.5  # braking distances that the target may lead by after a reversal
_SLACK = 0.15  # s of motion on top, for what it led by in a direction that was slower to start
_POSE_TIME = 0.1  # s; the time constant with which a pose target is closed on


class _Lead(NamedTuple):
    """What a cycle knows of the way to the target."""

    kind: int
    e: Reals  # the pose error
    direction: Reals  # the command's, as a unit twist; 0 without one
    d: Reals  # the joint motion that removes e
    motion: Reals  # J d
    least: float  # the least singular value, or the threshold if that is less


@inline
def _bodies_needed(model: Model, memory: Reals) -> int:
    count = model.frames[model.tip].body + 1
    for setting in (TWIST_AXES, PIVOT, TASK_AXES):
        if memory[setting] != BASE_AXES:
            count = max(count, model.frames[int(memory[setting])].body + 1)
    return count


@inline
def _tip_ratio(memory: Reals, twist: Reals, lever: Vector, length: float) -> float:
    """The tip's speed over its cap, for a twist at the point that is `lever` from the tip."""
    w = load_vector(twist, 3)
    return speed_ratio(memory, add_scaled(load_vector(twist, 0), cross(lever, w), 1.0 / length), w)


@inline
def _pace(
    memory: Reals,
    obstacles: Obstacles,
    lead: _Lead,
    capped: float,
    bend: Reals,
    bend_of_d: Reals,
    status: int,
) -> tuple[float, float, int]:
    """The rate along d, the share of e that may be kept for it, and the status.

    The tool's speed cap allows the rate `capped`. If the share is below 1, e is pulled back.
    """
    n, dt, d, direction = int(memory[JOINTS]), memory[PERIOD], lead.d, lead.direction
    commanded = inner(direction, direction, 6) > 0.0
    delay = (_POSE_TIME if lead.kind == POSE else 0.5 * dt) + calming_time(memory, lead.least)
    rate, reason, braking, hardest = curved_rate(memory, obstacles, d, bend, bend_of_d)
    free = min(stopping_rate(1.0, braking, delay), 1.0 / dt)
    rate, reason = calm_at_blocks(memory, direction, sqrt(inner(d, d, n)), rate, reason, free)
    if lead.kind != POSE and not commanded and braking * memory[TIME_LEFT] < rate:
        rate, reason = braking * memory[TIME_LEFT], ACCELERATION_LIMIT + STATUSES * hardest
    speed = sqrt(inner(lead.motion, lead.motion, 6))
    if commanded and owes(memory):  # The turn that lags or catches up is no part of the command.
        speed = abs(inner(lead.motion, direction, 6))
    gentle = min(capped, memory[SPEED] / (speed + 1e-100), 1.0 / dt)
    blocked = is_blocked(reason)
    kept = lead_for(gentle, braking, delay, dt)
    # At the cap the tool cannot catch up, so a backlog would only lengthen its stop.
    kept = 1.2 * kept if status == TOOL_SPEED_LIMIT else _BACKLOG * kept + _SLACK * gentle
    if kept < 1.0 and status == OK:
        status = TOOL_SPEED_LIMIT if gentle == capped else ACCELERATION_LIMIT + STATUSES * hardest
    if rate < free and (blocked or rate < gentle):
        kept = min(kept, lead_for(rate, braking, delay, dt))
        hindered = status % STATUSES == SINGULARITY and reason % STATUSES == ACCELERATION_LIMIT
        status = status if hindered else reason
    if kept < 1.0:  # Where d is not proportional to e, all at once would overshoot and ring.
        ease = min(0.3, 20.0 * dt) if lead.least < memory[THRESHOLD] else 1.0 if blocked else 0.3
        pull_back(lead.e, direction, kept, blocked, ease if commanded else 1.0)
        if blocked:
            clear(at(memory, OWED), 3)
    return min(rate, free, gentle), kept, status


@kernel
def pursue(
    model: Model,
    memory: Reals,
    kind: int,
    command: Reals,
    obstacles: Obstacles,
    velocity: Reals,
) -> int:
    """Set the next `velocity` for a twist or a pose. Returns the status and its cause."""
    n, length, dt = model.dof, model.length, memory[PERIOD]
    threshold, unit, qd = memory[THRESHOLD], plane(memory, UNIT), plane(memory, QD)
    bodies, count = model.frames[model.tip].body + 1, _bodies_needed(model, memory)
    poses = stack(IDENTITY, count)
    body_poses(model, plane(memory, Q), count, poses)
    T = frame_pose(model, poses, model.tip)
    axes = frame_of(model, poses, int(memory[TASK_AXES]))
    offset = ZERO if kind == POSE else point_on_tool(model, memory, poses, T)
    lever = rotate(T, offset)
    point = add(T[3], lever)
    chain = Chain(n, bodies, stack(0.0, SCREW_SIZE * bodies), stack(0.0, 6 * n))
    fill_chain(model, poses, point, chain)
    A, squares = stack(0.0, 6 * n), stack(0.0, 6)
    task = Task(n, int(memory[RANK]), stack(0.0, 36), A, stack(0.0, 36), squares)
    least = factor_task(memory, chain, axes, task)

    # The joint acceleration that the present twist needs just to go on is -J^+ (dJ/dt) qd.
    d, bend, motion, curvature = stack(0.0, n), stack(0.0, n), stack(0.0, 6), stack(0.0, 6)
    for j in range(n):
        d[j] = qd[j] / unit[j]
    tool_motion(chain, d, motion, curvature)
    solve(task, curvature, threshold, bend)

    e, direction, status = stack(0.0, 6), stack(0.0, 6), OK
    if kind == POSE or not memory[HAS_TARGET]:
        clear(at(memory, OWED), 3)
    if kind == POSE:
        place_target(memory, load_matrix(command), ZERO, ZERO, ZERO)
        pose_error(memory, T, offset, length, e)
        drop_tier(memory, axes, LOCKED, e)
        assign(direction, e, 1.0, 6)
        memory[SPEED] = math.hypot(memory[MAX_LINEAR], memory[MAX_ANGULAR])
        clear(at(memory, APPROACH), 6)
    else:
        if not memory[HAS_TARGET]:  # Begin where braking would end.
            ahead = min(0.5 * stopping_time(memory, qd) / PLANNED, 1.0)
            shift, turn = load_vector(motion, 0), load_vector(motion, 3)
            place_target(memory, T, point, scale(shift, ahead * length), scale(turn, ahead))
            memory[SPEED] = sqrt(inner(motion, motion, 6))
        if integrate(model, memory, poses, T, axes, command, direction):
            status = TOOL_SPEED_LIMIT
        pose_error(memory, T, offset, length, e)
    memory[HAS_TARGET] = kind != POSE
    if task.rank < 6:
        floor = 1e-3 if kind == POSE else 0.0
        axis = unreachable_axis(memory, chain, task, axes, direction, floor)
        status = status if axis < 0 else UNREACHABLE + STATUSES * axis
        keep_controlled(task, e)
        keep_controlled(task, direction)
    commanded = sqrt(inner(direction, direction, 6))
    assign(direction, direction, 1.0 / (commanded + 1e-100), 6)

    if least < threshold:
        if singular_lead(memory, chain, task, e, direction, d):
            status = SINGULARITY + STATUSES * weakest_joint(task)
    else:
        solve(task, e, threshold, d)
        if kind != POSE and commanded > 0.0:
            assign(at(memory, APPROACH), direction, 1.0, 6)
    if n > task.rank:
        add_spare_motion(memory, chain, task, least, sqrt(inner(e, e, 6)), d)

    rate, kept, bend_of_d = 0.0, 1.0, stack(0.0, n)
    tool_motion(chain, d, motion, curvature)
    solve(task, curvature, threshold, bend_of_d)
    if inner(d, d, n) > 1e-20:
        capped = 1.0 / (_tip_ratio(memory, motion, lever, length) + 1e-100)
        keep_controlled(task, motion)
        lead = _Lead(kind, e, direction, d, motion, least)
        rate, kept, status = _pace(memory, obstacles, lead, capped, bend, bend_of_d, status)
        if kind == POSE and rate == capped and status == OK:
            status = TOOL_SPEED_LIMIT
    elif commanded == 0.0:
        memory[TIME_LEFT] = 0.0
    repays = commanded > 0.0 and owes(memory)
    if repays:
        repay(memory, e, faded_share(least * least, threshold))
    if kind != POSE and (repays or kept < 1.0 or task.rank < 6 or least < threshold):
        place_target(memory, T, point, scale(load_vector(e, 0), length), load_vector(e, 3))

    # Over a period the tool moves by J qd dt + (dJ/dt) qd dt^2 / 2; cancel the second term.
    for j in range(n):
        velocity[j] = rate * (d[j] - 0.5 * rate * dt * bend_of_d[j]) * unit[j]
        bend[j] = qd[j] - bend[j] * dt * unit[j]
    approach(memory, velocity, bend)
    late = needs_braking(memory, velocity)
    if least < threshold and not late:  # Here a change of course can also speed the tool up.
        for j in range(n):
            d[j] = velocity[j] / unit[j]
        tool_motion(chain, d, motion, curvature)
        if _tip_ratio(memory, motion, lever, length) > 1.01:
            late = True
            assign(bend, qd, 1.0, n)
    if late:  # The change of course comes too late, so stop on this one.
        clear(velocity, n)
        approach(memory, velocity, bend)
    return status
