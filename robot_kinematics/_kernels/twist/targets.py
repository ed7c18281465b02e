"""Step 1 of the law: each tool's target, its error e and its velocity V, and how far each axis may
give way at a boundary.

Twists add up to a target. A twist may end at any time, so that target counts as standing: V = 0,
and the tool trails it by one braking distance. A pose's velocity is given, or estimated.
"""

import math

from ..jit.compiler import kernel
from ..jit.primitives import Pointer, Reals, Transform, Vector, at, stack
from ..linalg.vectors import (
    IDENTITY,
    add,
    add_scaled,
    compose,
    cross,
    dot,
    load_matrix,
    norm,
    relative,
    rotate,
    scale,
    store_vector,
    subtract,
    transform_point,
    unrotate,
)
from ..rigid.logarithm import NO_ROLL, exact_turn
from ..rigid.model import Pair
from ..rigid.poses import frame_pose
from .limits import braking_horizon, speed_ratio
from .state import CARRIED, LOCKED, OK, POSE, TOOL_SPEED_LIMIT, TWIST, Law, Tool
from .streams import estimate, restart
from .task import add_term
from .tools import (
    STILL,
    axis_twist,
    controlled_part,
    is_carried,
    load_twist,
    scaled,
    shifted,
    store_twist,
    tool_motion,
    twist_dot,
    twist_norm,
    twist_sum,
    without_tier,
)

TURN_WORTH = 0.04  # arm lengths that a pose's position must gain, for a radian of its orientation
_ENDED = 1e-3  # the share of its compliance that an axis keeps when its twist has ended
_SAME_WAY = 0.9  # the cosine to the last twist, below which the lead into a boundary is dropped
_PLAY = 2e-4  # at a singularity, each axis gives way as if the target led by this along it


@kernel
def turned(v: Vector, turn: Vector) -> Vector:
    """v rotated by a rotation vector, in Cayley's form."""
    angle = norm(turn) + 1e-100
    g = scale(turn, math.tan(0.5 * angle) / angle)
    across = cross(g, v)
    return add_scaled(v, add(across, cross(g, across)), 2.0 / (1.0 + dot(g, g)))


@kernel
def displaced(law: Law, T: Transform, pivot: Vector, twist: Pair, time: float) -> Transform:
    """T, turned about the point `pivot` and shifted, as `twist` does in `time`."""
    turn, origin = scale(twist[1], time), add_scaled(pivot, twist[0], time * law.model.length)
    x, y, z = turned(T[0], turn), turned(T[1], turn), turned(T[2], turn)
    return x, y, z, add(origin, turned(subtract(T[3], pivot), turn))


@kernel
def difference(law: Law, T: Transform, point: Vector, target: Transform) -> Pair:
    """The twist at `point` that displaces T onto `target` in a second."""
    there = transform_point(target, unrotate(T, subtract(point, T[3])))
    turn = rotate(target, exact_turn(T, target, NO_ROLL))
    return scale(subtract(there, point), 1.0 / law.model.length), turn


@kernel
def _frame_at_target(law: Law, poses: Pointer[Transform], tool: Tool, frame: int) -> Transform:
    """What the tool carries is taken where the target has it, or the tool's lag would add up."""
    T = frame_pose(law.model, poses, frame)
    return compose(tool.target, relative(tool.pose, T)) if is_carried(law.model, tool, frame) else T


@kernel
def _set_reference(law: Law, index: int, velocity: Pair) -> Pair:
    """Returns e, before it is cut to the controlled directions."""
    tool = law.tools[index]
    error = difference(law, tool.pose, tool.point, tool.target)
    if tool.command == POSE:
        error, velocity = without_tier(tool, LOCKED, error), without_tier(tool, LOCKED, velocity)
    store_twist(law.task.error, 6 * index, controlled_part(tool, error))
    store_twist(law.task.velocity, 6 * index, controlled_part(tool, velocity))
    for axis in range(6):
        if tool.tiers[axis] == LOCKED:
            add_term(law.task, 6 * index, axis_twist(tool.axes, axis), 0.0)
    return error


@kernel
def _add_twist_terms(law: Law, index: int, share: float) -> None:
    """An axis gives way in proportion to what was commanded along it, and so the others do not.

    But a stretched arm could then make no move at all, so there each axis has a little play.
    """
    tool, task = law.tools[index], law.task
    twist = controlled_part(tool, tool.twist)
    lost = max(1.0 - task.sigma[task.rank - 1] / law.threshold, 0.0) if task.rank else 0.0
    for axis in range(6):
        unit = axis_twist(tool.command_axes, axis)
        asked = share * abs(twist_dot(twist, unit))
        add_term(task, 6 * index, unit, asked + _PLAY * lost / law.horizon)


@kernel
def follow_twist(law: Law, poses: Pointer[Transform], index: int, given: Pair) -> int:
    """Move a tool's target by the `given` twist, in m/s and rad/s. Returns a status."""
    tool, model, dt = law.tools[index], law.model, law.plan.period + law.plan.overrun
    if tool.command != TWIST:  # Begin where braking would end.
        tool.command, tool.twist, tool.blocked = TWIST, tool_motion(tool, law.plan.x)[0], STILL
        horizon = braking_horizon(law.plan, law.plan.x)
        tool.target = displaced(law, tool.pose, tool.point, tool.twist, horizon)
    tool.command_axes = axes = _frame_at_target(law, poses, tool, tool.twist_axes)
    pivot = _frame_at_target(law, poses, tool, tool.pivot)[3]
    twist = scale(rotate(axes, given[0]), 1.0 / model.length), rotate(axes, given[1])
    twist = without_tier(tool, LOCKED, twist)
    at_tip = shifted(model, twist, pivot, tool.target[3])
    share = 1.0 / max(1.0, speed_ratio(law, at_tip))
    tool.asked = scaled(twist if is_carried(model, tool, tool.pivot) else at_tip, share)
    speed = twist_norm(tool.asked)
    if twist_dot(tool.asked, tool.twist) <= _SAME_WAY * speed * twist_norm(tool.twist):
        tool.target = displaced(law, tool.target, tool.point, tool.blocked, -1.0)
    if is_carried(model, tool, tool.twist_axes):  # They turn within the period.
        twist = turned(twist[0], scale(twist[1], 0.5 * dt * share)), twist[1]
    tool.target = displaced(law, tool.target, pivot, twist, dt * share)
    if speed:
        tool.twist = tool.asked
    _set_reference(law, index, STILL)
    _add_twist_terms(law, index, 1.0 if speed else _ENDED)
    return TOOL_SPEED_LIMIT if share < 1.0 - 1e-9 else OK


@kernel
def follow_pose(
    law: Law, poses: Pointer[Transform], index: int, matrix: Reals, known: bool, given: Pair
) -> None:
    """Set a tool's target from a row-major T_base_tip and, if it is `known`, the `given` twist.

    Position and orientation each give way in proportion to their own motion. So where the arm
    comes to rest, it has minimised |position error| + TURN_WORTH |orientation error|.
    """
    tool, numbers = law.tools[index], stack(0.0, 12)
    base = frame_pose(law.model, poses, tool.base)
    sample = compose(base, load_matrix(matrix))
    if tool.command != POSE:
        tool.command, tool.sample = POSE, sample
        restart(tool.position)
        restart(tool.orientation)
    store_twist(numbers, 0, difference(law, tool.sample, tool.sample[3], sample))
    store_vector(numbers, 6, scale(rotate(base, given[0]), 1.0 / law.model.length))
    store_vector(numbers, 9, rotate(base, given[1]))
    estimate(tool.position, law.plan, numbers, known, at(numbers, 6))
    estimate(tool.orientation, law.plan, at(numbers, 3), known, at(numbers, 9))
    tool.sample, tool.target = (
        sample,
        displaced(law, sample, sample[3], load_twist(numbers, 0), 1.0),
    )
    tool.asked = _set_reference(law, index, load_twist(numbers, 6))
    motion = aim(law, index, law.horizon)
    for axis in range(6):
        size = norm(motion[0]) if axis < 3 else norm(motion[1]) / TURN_WORTH
        add_term(law.task, 6 * index, axis_twist(IDENTITY, axis), size / law.horizon)


@kernel
def aim(law: Law, index: int, horizon: float) -> Pair:
    """e + V horizon. Toward a pose, each half is cut to what the tool's cap allows in that time,
    so that one which is blocked far from its target does not slow the other.
    """
    error, velocity = (
        load_twist(law.task.error, 6 * index),
        load_twist(law.task.velocity, 6 * index),
    )
    shift, turn = twist_sum(error, velocity, horizon)
    if law.tools[index].command == POSE:
        shift = scale(shift, 1.0 / max(1.0, norm(shift) / (law.max_linear_speed * horizon)))
        turn = scale(turn, 1.0 / max(1.0, norm(turn) / (law.max_angular_speed * horizon)))
    return shift, turn


@kernel
def follow_first(law: Law, index: int) -> None:
    """Make a tool keep its pose relative to the first. It gives way in no axis."""
    first, tool = law.tools[0], law.tools[index]
    if not law.gripped:
        tool.grip = relative(first.pose, tool.pose)
    tool.command, tool.target = CARRIED, compose(first.pose, tool.grip)
    tool.asked = _set_reference(law, index, STILL)
    for axis in range(6):
        add_term(law.task, 6 * index, axis_twist(IDENTITY, axis), 0.0)
