"""The Cartesian law: the tool chases a target that moves by the commanded twist.

With e the pose error and d = J^+ e, the joints move at r d, where the rate r is the fastest from
which they can still stop at the target. So the tool trails it by one braking distance, and ends
exactly on it. Limits lower r, which slows all joints alike and keeps the tool on its line. The
target is then pulled back to that lower rate's braking distance, so nothing winds up.
"""

import math

from .compiler import kernel
from .layout import BASE_AXES, DOF, LENGTH, TIP
from .poses import body_poses, frame_body, frame_pose
from .primitives import Pointer, at, sqrt, stack
from .twist_geometry import (
    SCREW_SIZE,
    Chain,
    add_to,
    assign,
    clear,
    clip,
    fill_chain,
    inner,
    largest_at,
    tool_motion,
)
from .twist_layout import (
    ACCELERATION,
    ACCELERATION_LIMIT,
    APPROACH,
    COLLISION,
    FREE,
    HAS_TARGET,
    JOINT_LIMIT,
    LEAD,
    LOCKED,
    MAX_ANGULAR,
    MAX_LINEAR,
    OK,
    OVERRUN,
    PERIOD,
    PIVOT,
    POSE,
    QD,
    RANK,
    SINGULARITY,
    SPEED,
    STATUSES,
    TARGET,
    TASK_AXES,
    THRESHOLD,
    TIME_LEFT,
    TOOL_SPEED_LIMIT,
    TWIST_AXES,
    UNIT,
    UNREACHABLE,
    WAY_OUT,
    Q,
    plane,
)
from .twist_limits import PLANNED, approach, stopping_rate, stopping_time
from .twist_rates import Obstacles, allowed_rate
from .twist_singular import calming_time, joint_lead, take_way_out
from .twist_spare import add_spare_motion
from .twist_target import drop_tier, place_target, pose_error, speed_ratio, turned
from .twist_task import Task, factor_task, keep_controlled, set_axis, solve
from .vectors import (
    IDENTITY,
    ZERO,
    Rotation,
    Transform,
    Vector,
    add,
    add_scaled,
    cross,
    load_matrix,
    load_transform,
    load_vector,
    rotate,
    scale,
    store_vector,
    subtract,
    unrotate,
)

_CATCH_UP = 1.02  # the tool's greatest speed over the commanded one
_BACKLOG = 2.5  # braking distances that the target may lead by after a reversal
_BENDING = 0.6  # the share of the acceleration limit for keeping a line at constant speed
_POSE_TIME = 0.1  # s; the time constant with which a pose target is closed on
_SPEED_MEMORY = 1.0  # s


@kernel
def _frame_of(model: Pointer, poses: Pointer, frame: int) -> Transform:
    return IDENTITY if frame == BASE_AXES else frame_pose(model, poses, frame)


@kernel
def _integrate(
    model: Pointer, memory: Pointer, poses: Pointer, axes: Rotation, given: Pointer, twist: Pointer
) -> bool:
    """Move the target by the `given` twist, and set `twist` to that as the controlled point feels
    it. Returns whether the cap on the tool's speed reduced it."""
    length, dt = model[LENGTH], memory[PERIOD] + memory[OVERRUN]
    tip, frame, about = int(model[TIP]), int(memory[TWIST_AXES]), int(memory[PIVOT])
    T, target = frame_pose(model, poses, tip), load_transform(memory, TARGET)
    R, pivot = _frame_of(model, poses, frame), _frame_of(model, poses, about)[3]
    v, w = rotate(R, load_vector(given, 0)), rotate(R, load_vector(given, 3))
    # What is fixed to the tool is taken where the target has it, or the tool's lag would add up.
    if frame != BASE_AXES and frame_body(model, frame) == frame_body(model, tip):
        v, w = rotate(target, unrotate(T, v)), rotate(target, unrotate(T, w))
        v = turned(v, scale(w, 0.5 * dt / max(1.0, speed_ratio(memory, scale(v, 1 / length), w))))
    on_tool = frame_body(model, about) == frame_body(model, tip)
    if on_tool:
        pivot = add(target[3], rotate(target, unrotate(T, subtract(pivot, T[3]))))
    store_vector(twist, 0, scale(v, 1.0 / length))
    store_vector(twist, 3, w)
    drop_tier(memory, axes, LOCKED, twist)
    v, w = load_vector(twist, 0), load_vector(twist, 3)
    at_tip = add_scaled(v, cross(w, subtract(target[3], pivot)), 1.0 / length)
    ratio = max(1.0, speed_ratio(memory, at_tip, w))
    place_target(memory, target, pivot, scale(v, length * dt / ratio), scale(w, dt / ratio))
    store_vector(twist, 0, scale(v if on_tool else at_tip, 1.0 / ratio))
    store_vector(twist, 3, scale(w, 1.0 / ratio))
    return ratio > 1.0 + 1e-9


@kernel
def _unreachable_axis(
    memory: Pointer, chain: Chain, task: Task, axes: Rotation, asked: Pointer, floor: float
) -> int:
    """The axis, not a free one, in which the tool departs most from what is `asked`, or -1."""
    x, gap, row, parts = stack(0.0, task.dof), stack(0.0, 6), stack(0.0, 6), stack(0.0, 6)
    solve(task, asked, 1e-6, x)
    tool_motion(chain, x, gap, row)
    add_to(gap, asked, -1.0, 6)
    drop_tier(memory, axes, FREE, gap)
    for axis in range(6):
        set_axis(row, axes, axis)
        parts[axis] = inner(row, gap, 6)
    axis = largest_at(parts, 6)
    return axis if abs(parts[axis]) > floor + 0.02 * sqrt(inner(asked, asked, 6)) else -1


@kernel
def _weakest_joint(task: Task) -> int:
    weakest = 0
    for i in range(task.rank):
        if task.squares[i] < task.squares[weakest]:
            weakest = i
    return largest_at(at(task.A, weakest * task.dof), task.dof)


@kernel
def _lead(
    memory: Pointer, chain: Chain, task: Task, e: Pointer, direction: Pointer, d: Pointer
) -> bool:
    """Set d and take from e what a singularity makes the arm give up. Returns whether one hinders.

    A push that runs into the edge of the workspace stops there, on its line. Any other command at
    the edge loses only its outward part.
    """
    excess, motion, size = stack(0.0, 6), stack(0.0, 6), inner(e, e, 6)
    take_way_out(memory, chain, task, e)
    edge = joint_lead(memory, chain, task, e, direction, d, excess)
    same = edge * clip((inner(direction, at(memory, APPROACH), 6) - 0.965) / 0.02, 0.0, 1.0)
    outward = inner(excess, direction, 6)
    if same > 0.0 and outward > 0.0:
        back = clip(inner(excess, excess, 6) / outward, 0.0, max(inner(e, direction, 6), 0.0))
        add_to(e, direction, -same * back, 6)
        joint_lead(memory, chain, task, e, direction, d, excess)
    add_to(e, excess, -1.0, 6)
    tool_motion(chain, d, motion, excess)
    keep_controlled(task, motion)
    return inner(motion, e, 6) < 0.9 * size


@kernel
def _point_on_tool(model: Pointer, memory: Pointer, poses: Pointer, T: Transform) -> Vector:
    """The controlled point in the tip's frame: the pivot if the tool carries it, else the tip."""
    about = int(memory[PIVOT])
    if frame_body(model, about) != frame_body(model, int(model[TIP])):
        return ZERO
    return unrotate(T, subtract(frame_pose(model, poses, about)[3], T[3]))


@kernel
def pursue(
    model: Pointer,
    memory: Pointer,
    kind: int,
    command: Pointer,
    obstacles: Obstacles,
    velocity: Pointer,
) -> int:
    """Set the next `velocity` for a twist or a pose. Returns the status and its cause."""
    n, length, dt = int(model[DOF]), model[LENGTH], memory[PERIOD]
    threshold, unit, qd = memory[THRESHOLD], plane(memory, UNIT), plane(memory, QD)
    bodies = count = frame_body(model, int(model[TIP])) + 1
    for setting in (TWIST_AXES, PIVOT, TASK_AXES):
        if memory[setting] != BASE_AXES:
            count = max(count, frame_body(model, int(memory[setting])) + 1)
    poses = stack(IDENTITY, count)
    body_poses(model, plane(memory, Q), count, poses)
    T = frame_pose(model, poses, int(model[TIP]))
    axes = _frame_of(model, poses, int(memory[TASK_AXES]))
    offset = ZERO if kind == POSE else _point_on_tool(model, memory, poses, T)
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
    if kind == POSE:
        place_target(memory, load_matrix(command), ZERO, ZERO, ZERO)
        pose_error(memory, T, offset, length, e)
        drop_tier(memory, axes, LOCKED, e)
        assign(direction, e, 1.0, 6)
        memory[SPEED] = math.hypot(memory[MAX_LINEAR], memory[MAX_ANGULAR])
        clear(at(memory, APPROACH), 6)
    else:
        if not memory[HAS_TARGET]:  # Begin where braking would end.
            ahead = min(0.5 * stopping_time(memory) / PLANNED, 1.0)
            shift, turn = load_vector(motion, 0), load_vector(motion, 3)
            place_target(memory, T, point, scale(shift, ahead * length), scale(turn, ahead))
            memory[SPEED] = sqrt(inner(motion, motion, 6))
        if _integrate(model, memory, poses, axes, command, direction):
            status = TOOL_SPEED_LIMIT
        pose_error(memory, T, offset, length, e)
        faded = memory[SPEED] * _SPEED_MEMORY / (_SPEED_MEMORY + dt)
        memory[SPEED] = max(_CATCH_UP * sqrt(inner(direction, direction, 6)), faded)
    memory[HAS_TARGET] = kind != POSE
    if task.rank < 6:
        floor = 1e-3 if kind == POSE else 0.0
        axis = _unreachable_axis(memory, chain, task, axes, direction, floor)
        status = status if axis < 0 else UNREACHABLE + STATUSES * axis
        keep_controlled(task, e)
        keep_controlled(task, direction)
    commanded = sqrt(inner(direction, direction, 6))
    assign(direction, direction, 1.0 / (commanded + 1e-100), 6)
    if least < threshold:
        if _lead(memory, chain, task, e, direction, d) and inner(e, e, 6) + commanded > 1e-7:
            status = SINGULARITY + STATUSES * _weakest_joint(task)
    else:
        solve(task, e, threshold, d)
        clear(plane(memory, WAY_OUT), n)
        if kind != POSE and commanded > 0.0:
            assign(at(memory, APPROACH), direction, 1.0, 6)
    assign(plane(memory, LEAD), d, 1.0, n)
    add_to(plane(memory, LEAD), plane(memory, WAY_OUT), -1.0, n)
    if n > task.rank:
        add_spare_motion(memory, chain, task, least, sqrt(inner(e, e, 6)), d)

    rate = kept = 0.0
    blocked = False
    if abs(d[largest_at(d, n)]) > 1e-10:
        tool_motion(chain, d, motion, curvature)
        solve(task, curvature, threshold, velocity)
        delay = _POSE_TIME if kind == POSE else 0.5 * dt + calming_time(memory, least)
        worst, bent, bent_joint = 1e-100, 1e-100, 0
        for j in range(n):
            limit = plane(memory, ACCELERATION)[j] / unit[j]
            taken = min(abs(bend[j]), _BENDING * limit) if bend[j] * d[j] > 0.0 else 0.0
            worst = max(worst, abs(d[j]) / (PLANNED * limit - 0.6 * taken))
            if abs(velocity[j]) > bent * limit:
                bent, bent_joint = abs(velocity[j]) / limit, j
        braking = 1.0 / worst
        free = min(stopping_rate(1.0, braking, delay), 1.0 / dt)
        rate, reason = allowed_rate(memory, obstacles, d, braking)
        if bent * rate * rate > _BENDING:
            rate, reason = sqrt(_BENDING / bent), ACCELERATION_LIMIT + STATUSES * bent_joint
        if kind != POSE and commanded == 0.0 and braking * memory[TIME_LEFT] < rate:
            rate, reason = braking * memory[TIME_LEFT], OK
        w = load_vector(motion, 3)
        at_tip = add_scaled(load_vector(motion, 0), cross(lever, w), 1.0 / length)
        capped = 1.0 / (speed_ratio(memory, at_tip, w) + 1e-100)
        keep_controlled(task, motion)
        gentle = min(capped, memory[SPEED] / (sqrt(inner(motion, motion, 6)) + 1e-100), 1.0 / dt)
        kept = min(1.0, max(rate * dt, rate * (0.5 * rate * worst + delay)))
        backlog = _BACKLOG * max(gentle * dt, gentle * (0.5 * gentle * worst + delay))
        if rate < min(free, gentle):
            hindered = status % STATUSES == SINGULARITY and reason % STATUSES == ACCELERATION_LIMIT
            status = status if hindered or reason == OK else reason
        elif capped < free and (kind == POSE or backlog < 1.0) and status == OK:
            status = TOOL_SPEED_LIMIT
        blocked = reason % STATUSES == JOINT_LIMIT or reason % STATUSES == COLLISION
        kept = min(kept, backlog)
        if commanded > 0.0 and not blocked:  # All at once would overshoot, and ring.
            kept = 0.7 + 0.3 * kept
        rate = min(rate, free, gentle)
    else:
        kept = 1.0
        clear(velocity, n)
        if commanded == 0.0:
            memory[TIME_LEFT] = 0.0

    if kept < 1.0:  # Give up the lead along the command first, so that the line is kept.
        ahead = max(inner(e, direction, 6), 0.0)
        aside = sqrt(max(inner(e, e, 6) - ahead * ahead, 0.0))
        across = min(1.0, 4.0 * kept if blocked else max(kept, 0.05 / (aside + 1e-100)))
        across = across if ahead > 0.0 else kept
        assign(e, e, across, 6)
        add_to(e, direction, (kept - across) * ahead, 6)
    if kind != POSE and (kept < 1.0 or task.rank < 6 or least < threshold):
        place_target(memory, T, point, scale(load_vector(e, 0), length), load_vector(e, 3))

    # Over a period the tool moves by J qd dt + (dJ/dt) qd dt^2 / 2; cancel the second term.
    for j in range(n):
        velocity[j] = rate * (d[j] - 0.5 * rate * dt * velocity[j]) * unit[j]
        bend[j] = qd[j] - bend[j] * dt * unit[j]
    approach(memory, velocity, bend)
    return status
