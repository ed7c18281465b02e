"""The boundaries of the law. Each kind is one function that adds rows.

A row is a distance that must not fall below zero, and its gradient g = d distance / dq. The joint
motion d up to a stop must then satisfy g . d >= -APPROACH distance.
"""

import math

from ..jit.compiler import kernel
from ..jit.primitives import Pointer, Reals, Table, Transform, Vector, at, row_of, sqrt, stack
from ..jit.records import Record
from ..linalg.arrays import add_to, clear, inner, largest_at
from ..linalg.vectors import (
    IDENTITY,
    add_scaled,
    compose,
    dot,
    inverse,
    load_vector,
    rotate,
    subtract,
    transform_point,
)
from ..rigid.jacobians import point_jacobian
from ..rigid.poses import body_poses
from .limits import braking_horizon, hardest_joint, longest_lead, room_of
from .state import COLLISION, FORCE_LIMIT, JOINT_LIMIT, OK, SINGULARITY, STATUSES, Law, Plan
from .task import lost_joint
from .tools import axis_twist, load_twist, twist_dot

#: Closing on a boundary while sliding along it takes twice the deceleration of a straight stop.
APPROACH = 0.5
_STANDOFF = 0.04  # rad that the joints keep from an edge of the workspace
_SIGHT = 0.5  # rad along v within which an edge counts...
_HEAD_ON = 0.3  # ...and the cosine between v and d sigma / dq above which it does from afar
_FLAT = 1e-3  # d sigma / dq along v that is only a rounded angle in the model
_MOST_SHIFT, _MOST_TILT = 0.003, 0.03  # a tool's play at a singularity, in each axis
_RESERVE = 0.25  # the share of that, or of the standoff, that is left for the law's own error


class Rows(Record):
    dof: int
    size: int
    gradients: Pointer[float]  # size x dof
    distances: Pointer[float]  # if one is negative, the arm is led out
    reserves: Pointer[float]  # how far below zero a distance may fall before the arm just brakes
    sags: Pointer[float]  # how much less it is at `Plan.ahead` than its gradient says
    statuses: Pointer[int]  # with their causes


class Contact(Record):
    """Where two bodies are nearest, at `Plan.q` or at `Plan.ahead`. Units are metres."""

    first: int  # the carriers
    second: int
    normal: Vector  # from the first to the second
    point: Vector  # on the first
    distance: float
    kept: float  # the distance to keep
    reserve: float
    ahead: int  # 0 or 1


@kernel
def add_row(rows: Rows, distance: float, reserve: float, status: int, cause: int) -> Reals:
    """Returns its gradient, for the caller to fill in. It starts as zeros."""
    k, gradient = rows.size, at(rows.gradients, rows.size * rows.dof)
    rows.distances[k], rows.reserves[k], rows.sags[k] = distance, reserve, 0.0
    rows.statuses[k] = status + STATUSES * cause
    rows.size += 1
    clear(gradient, rows.dof)
    return gradient


@kernel
def add_joint_limits(plan: Plan, rows: Rows) -> None:
    """At most two rows for each joint."""
    for j in range(plan.dof):
        joint = plan.joints[j]
        for direction in (-1.0, 1.0):
            room = room_of(plan, j, direction)
            if room < math.inf:
                reserve = 2.0 * joint.max_acceleration * plan.period**2  # `advance` stops that
                add_row(rows, room, reserve, JOINT_LIMIT, j)[j] = -direction


@kernel
def add_workspace_edges(law: Law, rows: Rows, slides: bool) -> None:
    """At most one row for each singular value, so that an elbow cannot flip.

    At an edge, sigma changes along its own direction v, and the tool is pushed the way it falls. At
    a straight wrist it does not change along v: the tool can go on beyond that, so it is no edge.
    A tool that `slides` along an edge creeps toward it, so it is led out while the joints move.
    """
    task, n = law.task, law.task.dof
    travel = slides * sqrt(inner(law.plan.x, law.plan.x, n)) * law.horizon
    for i in range(task.rank):
        slope, u, v = at(task.slopes, i * n), at(task.U, i * task.size), at(task.V, i * n)
        push = inner(u, task.error, task.size) + inner(u, task.velocity, task.size) * law.horizon
        curvature = abs(inner(slope, v, n))
        least = min(abs(task.sigma[i]) / _SIGHT, _HEAD_ON * sqrt(inner(slope, slope, n))) + _FLAT
        if push * inner(slope, v, n) < 0.0 and curvature > least:
            distance = max(task.sigma[i] - _STANDOFF * curvature, -0.5 * travel * curvature)
            braked = slides and distance > 0.0
            # A stop from afar needs the whole standoff for its own error.
            reserve = max(_RESERVE * _STANDOFF * curvature - distance, 0.0) if braked else math.inf
            gradient = add_row(rows, distance, reserve, SINGULARITY, largest_at(v, n))
            for k in range(task.rank):  # Other lost directions are too ill-defined to rely on.
                if k == i or task.sigma[k] > law.threshold:
                    add_to(gradient, at(task.V, k * n), inner(slope, at(task.V, k * n), n), n)


@kernel
def add_play_limits(law: Law, index: int, rows: Rows) -> None:
    """Twelve rows, which keep a tool near its twist's target while a direction is lost.

    In a commanded axis it may lag as far as the target may lead.
    """
    task, tool, n = law.task, law.tools[index], law.task.dof
    error, joint = load_twist(task.error, 6 * index), lost_joint(task)
    for axis in range(6):
        unit = axis_twist(tool.command_axes, axis)
        most = _MOST_SHIFT if axis < 3 else _MOST_TILT
        most += abs(twist_dot(tool.twist, unit)) * longest_lead(law)
        for sign in (-1.0, 1.0):
            room = max(most + sign * twist_dot(error, unit), 0.0)
            gradient = add_row(rows, room, _RESERVE * most, SINGULARITY, joint)
            for j in range(n):
                gradient[j] = -sign * twist_dot(unit, load_twist(task.J, 6 * index * n + j, n))


@kernel
def _separation(
    contact: Contact, found: Pointer[Transform], poses: Pointer[Transform]
) -> tuple[float, Vector, Vector]:
    """The distance, the point and the normal, carried with their bodies from `found` to `poses`."""
    point, normal = contact.point, contact.normal
    facing = add_scaled(point, normal, contact.distance)
    if contact.first >= 0:
        point = transform_point(compose(poses[contact.first], inverse(found[contact.first])), point)
    if contact.second >= 0:
        move = compose(poses[contact.second], inverse(found[contact.second]))
        normal, facing = rotate(move, normal), transform_point(move, facing)
    return dot(normal, subtract(facing, point)), point, normal


@kernel
def add_contacts(law: Law, poses: Pointer[Transform], contacts: Table[Contact], rows: Rows) -> None:
    """One row for each: a point of the first body stays clear of a plane on the second.

    A pair's nearest points can jump, as when a link's far end swings down while its near end is
    still lower. So contacts are also found ahead, and carried back with their bodies.
    """
    model, plan, n = law.model, law.plan, law.plan.dof
    ahead, J = stack(IDENTITY, model.body_count), stack(0.0, 6 * n)
    body_poses(model, plan.ahead, model.body_count, ahead)
    for k in range(len(contacts)):
        contact = row_of(contacts, k)
        found = ahead if contact.ahead else poses
        distance, point, normal = _separation(contact, found, poses)
        room = max(distance - contact.kept, 0.0) if contact.ahead else distance - contact.kept
        gradient = add_row(rows, room / model.length, contact.reserve / model.length, COLLISION, k)
        sag = distance - _separation(contact, found, ahead)[0]
        for body, sign in ((contact.first, -1.0), (contact.second, 1.0)):
            point_jacobian(model, poses, body, point, J)
            for j in range(n):
                rate = sign * dot(normal, load_vector(J, j, n))
                gradient[j] += rate * plan.joints[j].unit / model.length
                sag += rate * (plan.ahead[j] - plan.q[j])
        rows.sags[rows.size - 1] = max(sag, 0.0) / model.length


@kernel
def add_speed_bounds(law: Law, poses: Pointer[Transform], rows: Rows) -> None:
    """One row for each bound of the force limit. They come first, and hold speeds as distances.

    A sensor is too late for a distance that the law would close within one horizon.
    """
    model, tool, n = law.model, law.tools[0], law.plan.dof
    J = stack(0.0, 6 * n)
    point_jacobian(model, poses, model.frames[tool.tip].body, tool.pose[3], J)
    for k in range(law.bound_count):
        gradient = add_row(rows, law.bound_speeds[k] / model.length, math.inf, FORCE_LIMIT, 0)
        for j in range(n):
            for i in range(6):
                gradient[j] -= law.bound_directions[6 * k + i] * J[i * n + j]
            gradient[j] *= law.plan.joints[j].unit / model.length


@kernel
def overrun(plan: Plan, rows: Rows, x: Reals) -> int:
    """The status of a row whose reserve full braking from x might pass, or OK."""
    time = 0.6 * hardest_joint(plan, x)[0] + plan.period
    way = time * sqrt(inner(x, x, rows.dof))
    ahead = 2.0 * braking_horizon(plan, plan.x) * sqrt(inner(plan.x, plan.x, rows.dof))
    for k in range(rows.size):
        closing = -inner(at(rows.gradients, k * rows.dof), x, rows.dof) * time
        closing += rows.sags[k] * min(way / (ahead + 1e-100), 2.0) ** 2
        if closing > max(rows.distances[k] + rows.reserves[k], 1e-9):
            return rows.statuses[k]
    return OK
