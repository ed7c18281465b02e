"""Recursive Newton-Euler: motions run out from the base and wrenches back, in each body's frame.

Gravity enters as an upward acceleration of the base.
"""

from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, Real, splat, stack
from ..jit.states import PER_JOINT, state_kernel
from ..layout import (
    BODIES,
    DOF,
    GRAVITY,
    MASS,
    MOMENT,
    MULTIPLIER,
    PARENT,
    PLACEMENT,
    SLIDES,
    VARIABLE,
)
from ..linalg.vectors import (
    IDENTITY,
    ZERO,
    Transform,
    Vector,
    add,
    add_scaled,
    cross,
    load_transform,
    load_vector,
    rotate,
    scale,
    unrotate,
)
from .drives import add_drive_torques
from .inertias import apply_tensor, body_inertia
from .poses import body_record, move_joint

#: Angular velocity, angular acceleration and the acceleration of the origin, in a body's axes.
Motion = tuple[Vector, Vector, Vector]
STILL = (ZERO, ZERO, ZERO)


@inline
def pose_in_parent(body: Pointer, q: Pointer) -> Transform:
    return move_joint(splat(load_transform(body, PLACEMENT), q[0]), body, q)


@inline
def lift(model: Pointer) -> Vector:
    """The acceleration of the base that stands in for gravity."""
    return scale(load_vector(model, GRAVITY), -1.0)


@inline
def point_acceleration(motion: Motion, point: Vector) -> Vector:
    w, dw, a = motion
    return add(add(a, cross(dw, point)), cross(w, cross(w, point)))


@inline
def child_motion(parent: Motion, T: Transform, body: Pointer, qd: Real, qdd: Real) -> Motion:
    """The motion of a body at T in its parent, given the rates of its variable."""
    w, dw = unrotate(T, parent[0]), unrotate(T, parent[1])
    a = unrotate(T, point_acceleration(parent, T[3]))
    rate, change = body[MULTIPLIER] * qd, body[MULTIPLIER] * qdd
    if body[SLIDES]:
        return w, dw, (a[0] + 2.0 * w[1] * rate, a[1] - 2.0 * w[0] * rate, a[2] + change)
    return (w[0], w[1], w[2] + rate), (dw[0] + w[1] * rate, dw[1] - w[0] * rate, dw[2] + change), a


@inline
def _inertial_wrench(body: Pointer, motion: Motion) -> tuple[Vector, Vector]:
    """Newton's and Euler's equations about the body's origin."""
    w, dw, a = motion
    mass, moment, tensor = body_inertia(body)
    force = point_acceleration((w, dw, scale(a, mass)), moment)
    torque = add(apply_tensor(tensor, dw), cross(w, apply_tensor(tensor, w)))
    return force, add(torque, cross(moment, a))


@kernel
def rigid_torques(model: Pointer, q: Pointer, qd: Pointer, qdd: Pointer, tau: Pointer) -> None:
    """Set tau = M qdd + C qd + G."""
    count = int(model[BODIES])
    links = stack(splat(IDENTITY, q[0]), count)
    motions = stack(splat(STILL, q[0]), count + 1)  # the base first
    wrenches = stack(splat((ZERO, ZERO), q[0]), count)
    motions[0] = splat((ZERO, ZERO, lift(model)), q[0])
    for i in range(count):
        body = body_record(model, i)
        k = int(body[VARIABLE])
        links[i] = T = pose_in_parent(body, q)
        motion = child_motion(motions[int(body[PARENT]) + 1], T, body, qd[k], qdd[k])
        motions[i + 1] = motion
        wrenches[i] = _inertial_wrench(body, motion)
    for k in range(int(model[DOF])):
        tau[k] = 0.0
    for i in range(count - 1, -1, -1):
        body = body_record(model, i)
        k, parent = int(body[VARIABLE]), int(body[PARENT])
        force, torque = wrenches[i]
        tau[k] = tau[k] + body[MULTIPLIER] * (force[2] if body[SLIDES] else torque[2])
        if parent >= 0:
            T = links[i]
            force = rotate(T, force)
            torque = add(rotate(T, torque), cross(T[3], force))
            wrenches[parent] = add(wrenches[parent][0], force), add(wrenches[parent][1], torque)


@kernel
def holding_torques(model: Pointer, q: Pointer, tau: Pointer) -> None:
    """Set tau = G. With nothing moving, only masses and first moments have to run back."""
    count = int(model[BODIES])
    links = stack(splat(IDENTITY, q[0]), count)
    lifts = stack(splat(ZERO, q[0]), count + 1)
    moments = stack(splat(ZERO, q[0]), count)
    masses = stack(0.0, count)
    lifts[0] = splat(lift(model), q[0])
    for i in range(count):
        body = body_record(model, i)
        links[i] = T = pose_in_parent(body, q)
        lifts[i + 1] = unrotate(T, lifts[int(body[PARENT]) + 1])
        moments[i] = splat(load_vector(body, MOMENT), q[0])
        masses[i] = body[MASS]
    for k in range(int(model[DOF])):
        tau[k] = 0.0
    for i in range(count - 1, -1, -1):
        body = body_record(model, i)
        k, parent = int(body[VARIABLE]), int(body[PARENT])
        a, moment = lifts[i + 1], moments[i]
        effort = masses[i] * a[2] if body[SLIDES] else cross(moment, a)[2]
        tau[k] = tau[k] + body[MULTIPLIER] * effort
        if parent >= 0:
            T = links[i]
            moments[parent] = add(moments[parent], add_scaled(rotate(T, moment), T[3], masses[i]))
            masses[parent] += masses[i]


@state_kernel({"q": PER_JOINT}, axes=1)
def gravity_torques(model: Pointer, options: tuple[()], out: Pointer, q: Pointer) -> None:
    holding_torques(model, q, out)


@state_kernel(
    {"q": PER_JOINT, "qd": PER_JOINT, "qdd": PER_JOINT}, axes=1, options="b1, b1", grain=5000
)
def inverse_dynamics(
    model: Pointer, options: tuple[bool, bool], out: Pointer, q: Pointer, qd: Pointer, qdd: Pointer
) -> None:
    """The options say whether to count friction and rotor inertia."""
    rigid_torques(model, q, qd, qdd, out)
    if options[0] or options[1]:
        add_drive_torques(model, options[0], options[1], qd, qdd, out)
