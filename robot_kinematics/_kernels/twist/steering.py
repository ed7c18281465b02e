"""Puts the law together for each kind of command, and gives the next joint velocity."""

from ..jit.compiler import kernel
from ..jit.primitives import Pointer, Reals, Table, Transform, at, stack
from ..linalg.arrays import add_to, clear, copy, inner
from ..linalg.checks import usable
from ..linalg.vectors import IDENTITY
from .boundaries import (
    Contact,
    Rows,
    add_contacts,
    add_joint_limits,
    add_play_limits,
    add_speed_bounds,
    add_workspace_edges,
    overrun,
)
from .joint_targets import follow_joints
from .law import Solution, drop_lost_motion, lost_direction, solve, unreachable_axis
from .limits import approach, hardest_joint
from .state import (
    ACCELERATION_LIMIT,
    JOG,
    JOINT_TARGET,
    NO_COMMAND,
    OK,
    POSE,
    STATUSES,
    TWIST,
    Law,
)
from .targets import follow_first, follow_pose, follow_twist
from .task import bend_of, is_singular, set_joint_cost, set_tool_cost
from .tools import STILL, load_twist, place_tools
from .waypoints import choose_retreat, note_progress

RETURN = -1  # in place of a command: go to given joint positions, and stop there
_CALM = 0.04  # s; the shortest horizon for a target that may jump, and at a singularity
_AT_REST = 1e-8  # rad/s
_LAGGING = 0.05  # s that the joints would need to reach the wanted velocity


@kernel
def _first(status: int, other: int) -> int:
    return status if status != OK else other


@kernel
def forget_targets(law: Law) -> None:
    for index in range(law.tool_count):
        law.tools[index].command = NO_COMMAND


@kernel
def _steer_joints(
    law: Law, rows: Rows, kind: int, given: Reals, rates: Reals, found: Solution
) -> int:
    """A jog is like a twist: only the commanded joints give way. Toward positions, all do."""
    plan, task, n = law.plan, law.task, law.plan.dof
    compliances = stack(0.0, n)
    for j in range(n):
        unit = plan.joints[j].unit
        compliances[j] = abs(given[j]) / unit if kind == JOG else 1.0
        task.velocity[j] = given[j] / unit if kind == JOG else 0.0
        task.error[j] = (given[j] - plan.q[j]) / unit if kind == RETURN else 0.0
    for index in range(law.tool_count if kind == JOINT_TARGET else 0):
        follow_joints(law, index, given, rates, compliances)
    set_joint_cost(task, compliances)
    solve(law, rows, max(plan.period, _CALM if kind == JOINT_TARGET else 0.0), found)
    return _first(found.boundary, found.limit)


@kernel
def _set_targets(law: Law, poses: Pointer[Transform], kind: int, given: Reals, rates: Reals) -> int:
    status = OK
    law.task.size, law.task.terms = 6 * law.tool_count, 0
    for index in range(law.tool_count):
        if law.locked and index:
            follow_first(law, index)
        elif kind == POSE and not law.tools[index].rests:
            rate = load_twist(rates, 6 * index) if law.knows_rates else STILL
            follow_pose(law, poses, index, at(given, 16 * index), law.knows_rates, rate)
        else:
            twist = load_twist(given, 6 * index) if kind == TWIST else STILL
            status = _first(status, follow_twist(law, poses, index, twist))
    law.gripped = law.locked
    return status


@kernel
def _steer_tools(law: Law, rows: Rows, kind: int, found: Solution) -> int:
    set_tool_cost(law, kind == TWIST)
    add_workspace_edges(law, rows, kind == POSE)
    for index in range(law.tool_count if is_singular(law) else 0):
        if law.tools[index].command == TWIST:
            add_play_limits(law, index, rows)
    solve(
        law, rows, max(law.plan.period, _CALM if kind == POSE or is_singular(law) else 0.0), found
    )
    status = _first(_first(found.boundary, lost_direction(law, found.d)), found.limit)
    for index in range(law.tool_count):
        if law.tools[index].command == TWIST:
            status = _first(status, drop_lost_motion(law, index, found))
        status = _first(status, unreachable_axis(law, index))
    return status


@kernel
def steer(
    law: Law, kind: int, given: Reals, rates: Reals, contacts: Table[Contact], x: Reals
) -> int:
    """Set x, and return the status. With NO_COMMAND the joints just brake."""
    plan, n = law.plan, law.plan.dof
    most = 2 * n + 18 * law.tool_count + len(contacts) + law.bound_count
    rows, found, bend = Rows(), Solution(), stack(0.0, n)
    rows.dof, rows.gradients, rows.statuses = n, stack(0.0, most * n), stack(0, most)
    rows.distances, rows.reserves, rows.sags = stack(0.0, most), stack(0.0, most), stack(0.0, most)
    found.d, found.x = stack(0.0, n), x
    poses = stack(IDENTITY, law.model.body_count)
    place_tools(law, plan.q, poses, kind == TWIST)
    if law.bound_count:
        add_speed_bounds(law, poses, rows)
    add_joint_limits(plan, rows)
    if len(contacts):
        add_contacts(law, poses, contacts, rows)

    status = OK
    if kind in (TWIST, POSE):
        capped = _set_targets(law, poses, kind, given, rates)
        if kind == POSE and choose_retreat(law):
            status = _steer_joints(law, rows, RETURN, law.refuge, rates, found)
        else:
            status = _first(_steer_tools(law, rows, kind, found), capped)
            note_progress(law, status, found.boundary)
    else:
        forget_targets(law)
        law.task.rank = 0
        clear(x, n)
        if kind != NO_COMMAND:
            status = _steer_joints(law, rows, kind, given, rates, found)
    if kind in (POSE, JOINT_TARGET):
        copy(bend, x, n)
        add_to(bend, plan.x, -1.0, n)
        time, joint = hardest_joint(plan, bend)
        status = _first(status, ACCELERATION_LIMIT + STATUSES * joint if time > _LAGGING else OK)
    law.command = kind

    if inner(x, x, n) < _AT_REST**2:
        clear(x, n)
    bend_of(law, plan.x, bend)
    if not (usable(x, n) and usable(bend, n)):
        clear(x, n)
        clear(bend, n)
        forget_targets(law)
    approach(plan, x, bend)
    late = overrun(plan, rows, x)
    if late != OK:  # The change of course comes too late, so stop.
        clear(x, n)
        clear(bend, n)
        approach(plan, x, bend)
        status = late
    return status
