"""The twist law, as docs/twist-law.md states it. For the error e, the target's velocity V and a
horizon t, it finds the joint motion d up to a stop, and moves at x = d / t:

    minimise cost(d; e + V t)    subject to    g . d >= -APPROACH distance    for each boundary

t is the shortest horizon in which the joints can make d and stop. So where nothing is in the way,
J x = V + e / t. The references are in targets.py, the cost in task.py, the rows in boundaries.py,
and the limits in speeds.py and limits.py.
"""

from ..jit.compiler import kernel
from ..jit.primitives import Reals, at, stack
from ..jit.records import Record
from ..linalg.arrays import add_to, assign, clear, clip, copy, inner, largest_at
from ..linalg.qp import INFEASIBLE, UNCONSTRAINED, project
from ..rigid.model import Pair
from .boundaries import APPROACH, Rows
from .limits import braking_horizon, hardest_joint, horizon_within, longest_lead
from .posture import spare_velocity
from .speeds import chatter_slowing, pace_of, speed_excess
from .state import (
    ACCELERATION_LIMIT,
    FORCE_LIMIT,
    FREE,
    OK,
    SINGULARITY,
    STATUSES,
    TWIST,
    UNREACHABLE,
    Law,
    Tool,
)
from .targets import aim, displaced
from .task import bend_of, is_singular, least_squares, lost_joint
from .tools import (
    STILL,
    axis_twist,
    controlled_count,
    controlled_part,
    load_twist,
    scaled,
    store_twist,
    tool_motion,
    twist_dot,
    twist_norm,
    twist_sum,
    without_tier,
)

_PASSES = 4  # to find the horizon; each at least halves its error
_BLOCKED = 2e-5  # the share of a motion that a boundary must leave, for it to be made at all
_UNASKED = 1e-3  # the share of a twist below which an axis counts as not commanded


class Solution(Record):
    d: Reals
    x: Reals
    gain: float  # x / d
    share: float  # of e + V t, as far as the speed limits let the arm aim
    boundary: int  # the status of the one that is most in the way, or OK
    limit: int  # that of the speed limit which slows the arm, or OK


@kernel
def _keep_within(law: Law, rows: Rows, d: Reals, horizon: float) -> int:
    """Replace the unconstrained d by the constrained one. Returns a boundary's status."""
    n, free, bounds = rows.dof, stack(0.0, rows.dof), stack(0.0, rows.size)
    copy(free, d, n)
    assign(bounds, rows.distances, -APPROACH, rows.size)
    assign(bounds, rows.distances, -horizon, law.bound_count)
    row = project(law.task.factor, n, rows.gradients, bounds, rows.size, d)
    if row == INFEASIBLE:  # The arm cannot be led out of them all, but it can go no further in.
        for k in range(rows.size):
            bounds[k] = min(bounds[k], 0.0)
        copy(d, free, n)
        row = project(law.task.factor, n, rows.gradients, bounds, rows.size, d)
    if row == UNCONSTRAINED:
        return OK
    if row == INFEASIBLE or inner(d, d, n) < _BLOCKED**2 * inner(free, free, n):
        clear(d, n)
    return rows.statuses[max(row, 0)]


@kernel
def solve(law: Law, rows: Rows, shortest: float, found: Solution) -> None:
    """Fill `found`, with a horizon of at least `shortest`."""
    plan, task, n, d = law.plan, law.task, law.plan.dof, found.d
    wanted, spare, bend = stack(0.0, task.size), stack(0.0, n), stack(0.0, n)
    spare_velocity(law, spare)
    moving = inner(task.velocity, task.velocity, task.size) > 0.0
    horizon, share = max(law.horizon, shortest), 1.0
    for _ in range(_PASSES):
        copy(wanted, task.error, task.size)
        add_to(wanted, task.velocity, horizon, task.size)
        for index in range(law.tool_count if task.rank else 0):
            store_twist(wanted, 6 * index, aim(law, index, horizon))
        least_squares(task, wanted, d)
        assign(d, d, share, n)
        add_to(d, spare, horizon, n)
        found.boundary = _keep_within(law, rows, d, horizon)

        # d takes at least `braking` seconds by the acceleration limits, and `slowed` by the others.
        bend_of(law, d, bend)
        braking = max(horizon_within(plan, d), shortest)
        slowed, limit = speed_excess(law, d, bend)
        assign(found.x, d, 1.0 / max(braking, slowed), n)
        law.horizon = max(braking_horizon(plan, found.x), shortest)
        found.share, found.gain = share, 1.0 / max(braking, slowed, horizon * moving)
        if slowed > braking or share == 1.0:
            found.limit = limit if slowed > braking else OK
        # Aim no further than a speed limit needs, or boundaries would turn the arm aside early.
        share = min(1.0, share * law.horizon / slowed)
        if abs(law.horizon - horizon) < 1e-3 * horizon and abs(share - found.share) < 1e-3:
            break
        horizon = law.horizon
    found.gain *= chatter_slowing(plan, found.boundary not in (OK, FORCE_LIMIT) or is_singular(law))
    assign(found.x, d, found.gain, n)
    # Over a period the tool moves by J x dt + (dJ/dt) x dt^2 / 2; cancel the second term.
    add_to(found.x, bend, -0.5 * found.gain**2 * plan.period, n)


@kernel
def _commanded_part(tool: Tool, motion: Pair, time: float, more: float) -> Pair:
    """In each commanded axis, the motion beyond the twist's own in that time, plus `more`."""
    part, least = STILL, _UNASKED * twist_norm(tool.twist) + 1e-100
    for axis in range(6):
        unit = axis_twist(tool.command_axes, axis)
        asked, along = abs(twist_dot(tool.twist, unit)), twist_dot(motion, unit)
        beyond = along - clip(along, -asked * time - more, asked * time + more)
        part = twist_sum(part, unit, beyond * asked / (asked + least))
    return part


@kernel
def drop_lost_motion(law: Law, index: int, found: Solution) -> int:
    """Take from a twist's target what a boundary or a speed limit did not let the tool do, so that
    nothing winds up. Returns the status of a target that leads too far, or OK.
    """
    task, tool, n = law.task, law.tools[index], law.task.dof
    error, made = load_twist(task.error, 6 * index), stack(0.0, 6)
    ease, status, tool.blocked = law.plan.period / law.horizon, OK, STILL
    direction, pace = pace_of(law, tool)
    lead = max(twist_dot(error, direction), 0.0)
    backlog = lead - pace * longest_lead(law)
    if found.boundary != OK:
        for i in range(6):
            made[i] = inner(at(task.regular, (6 * index + i) * n), found.d, n)
        lost = twist_sum(scaled(error, found.share), load_twist(made, 0), -1.0)
        if is_singular(law):  # The target keeps its line, so the tool's play is made good later.
            dropped = scaled(direction, max(twist_dot(lost, direction), 0.0))
        else:  # No axis goes back faster than the tool gains, so a slanted push cannot wander.
            gain = max(twist_dot(load_twist(made, 0), direction), 0.0)
            dropped = twist_sum(lost, _commanded_part(tool, lost, law.horizon, gain), -1.0)
        error = twist_sum(error, dropped, -ease)
        tool.blocked = _commanded_part(tool, twist_sum(lost, dropped, -ease), 0.0, 0.0)
    if found.limit != OK:
        unused = 1.0 - min(found.share * found.gain * law.horizon, 1.0)
        error = twist_sum(error, direction, -ease * unused * lead)
    elif backlog > 1e-9:
        error = twist_sum(error, direction, -ease * backlog)
        status = ACCELERATION_LIMIT + STATUSES * hardest_joint(law.plan, found.d)[1]
    tool.target = displaced(law, tool.pose, tool.point, error, 1.0)
    return status


@kernel
def lost_direction(law: Law, d: Reals) -> int:
    """SINGULARITY and its joint, if the tools lag by much of their motion because of one."""
    task, n, lag, whole = law.task, law.task.dof, 0.0, 1e-8
    for i in range(task.rank):
        part = inner(at(task.V, i * n), d, n)
        lag += (max(law.threshold - task.sigma[i], 0.0) * part) ** 2
        whole += (max(law.threshold, task.sigma[i]) * part) ** 2
    if lag < 0.01 * whole:
        return OK
    return SINGULARITY + STATUSES * lost_joint(task)


@kernel
def unreachable_axis(law: Law, index: int) -> int:
    """UNREACHABLE and the axis in which too few joints leave a tool furthest from its command."""
    tool, task = law.tools[index], law.task
    if controlled_count(tool) == 6:
        return OK
    wanted, x, gaps = stack(0.0, task.size), stack(0.0, task.dof), stack(0.0, 6)
    clear(wanted, task.size)
    store_twist(wanted, 6 * index, controlled_part(tool, tool.asked))
    least_squares(task, wanted, x)
    gap = twist_sum(tool_motion(tool, x)[0], tool.asked, -1.0)
    gap = without_tier(tool, FREE, twist_sum(gap, controlled_part(tool, gap), -1.0))
    for axis in range(6):
        gaps[axis] = twist_dot(axis_twist(tool.axes, axis), gap)
    axis = largest_at(gaps, 6)
    floor = 0.02 * twist_norm(tool.asked) + (0.0 if tool.command == TWIST else 1e-3)
    return UNREACHABLE + STATUSES * axis if abs(gaps[axis]) > floor else OK
