"""Inverse dynamics by recursive Newton-Euler: tau = M qdd + C qd + G, in N m and N.

Motions run out from the base and wrenches back, in each body's own frame. Gravity enters as an
upward acceleration of the base. Luh, Walker and Paul, "On-line computational scheme for mechanical
manipulators" (1980).
"""

from ..jit.compiler import inline, kernel
from ..jit.primitives import Real, Reals, Transform, Vector, splat, stack
from ..linalg.arrays import clear
from ..linalg.vectors import (
    IDENTITY,
    ZERO,
    add,
    add_scaled,
    cross,
    rotate,
    scale,
    unrotate,
)
from .drives import add_drive_torques
from .inertias import apply_tensor
from .model import Body, Model
from .poses import move_joint
from .states import state_kernel

#: Angular velocity, angular acceleration and the acceleration of the origin, in a body's axes.
Motion = tuple[Vector, Vector, Vector]
STILL = (ZERO, ZERO, ZERO)


@inline
def pose_in_parent(body: Body, q: Reals) -> Transform:
    return move_joint(splat(body.placement, q[0]), body, q)


@inline
def base_acceleration(model: Model) -> Vector:
    """The acceleration of the base that stands in for gravity."""
    return scale(model.gravity, -1.0)


@inline
def point_acceleration(motion: Motion, point: Vector) -> Vector:
    w, dw, a = motion
    return add(add(a, cross(dw, point)), cross(w, cross(w, point)))


@inline
def child_motion(parent: Motion, T: Transform, body: Body, qd: Real, qdd: Real) -> Motion:
    """The motion of a body at T in its parent, given the rates of its variable."""
    w, dw = unrotate(T, parent[0]), unrotate(T, parent[1])
    a = unrotate(T, point_acceleration(parent, T[3]))
    rate, change = body.multiplier * qd, body.multiplier * qdd
    if body.slides:
        return w, dw, (a[0] + 2.0 * w[1] * rate, a[1] - 2.0 * w[0] * rate, a[2] + change)
    return (w[0], w[1], w[2] + rate), (dw[0] + w[1] * rate, dw[1] - w[0] * rate, dw[2] + change), a


@inline
def _inertial_wrench(body: Body, motion: Motion) -> tuple[Vector, Vector]:
    """Newton's and Euler's equations about the body's origin."""
    w, dw, a = motion
    mass, moment, tensor = body.inertia
    force = point_acceleration((w, dw, scale(a, mass)), moment)
    torque = add(apply_tensor(tensor, dw), cross(w, apply_tensor(tensor, w)))
    return force, add(torque, cross(moment, a))


@kernel
def rigid_torques(model: Model, q: Reals, qd: Reals, qdd: Reals, tau: Reals) -> None:
    """Set tau = M qdd + C qd + G."""
    count = model.body_count
    links = stack(splat(IDENTITY, q[0]), count)
    motions = stack(splat(STILL, q[0]), count + 1)  # the base first
    wrenches = stack(splat((ZERO, ZERO), q[0]), count)
    motions[0] = splat((ZERO, ZERO, base_acceleration(model)), q[0])
    for i in range(count):
        body = model.bodies[i]
        k = body.variable
        links[i] = T = pose_in_parent(body, q)
        motion = child_motion(motions[body.parent + 1], T, body, qd[k], qdd[k])
        motions[i + 1] = motion
        wrenches[i] = _inertial_wrench(body, motion)
    clear(tau, model.dof)
    for i in range(count - 1, -1, -1):
        body = model.bodies[i]
        k, parent = body.variable, body.parent
        force, torque = wrenches[i]
        tau[k] += body.multiplier * (force[2] if body.slides else torque[2])
        if parent >= 0:
            T = links[i]
            force = rotate(T, force)
            torque = add(rotate(T, torque), cross(T[3], force))
            wrenches[parent] = add(wrenches[parent][0], force), add(wrenches[parent][1], torque)


@kernel
def holding_torques(model: Model, q: Reals, tau: Reals) -> None:
    """Set tau = G. With nothing moving, only masses and first moments have to run back."""
    count = model.body_count
    links = stack(splat(IDENTITY, q[0]), count)
    ups = stack(splat(ZERO, q[0]), count + 1)
    moments = stack(splat(ZERO, q[0]), count)
    masses = stack(0.0, count)
    ups[0] = splat(base_acceleration(model), q[0])
    for i in range(count):
        body = model.bodies[i]
        links[i] = T = pose_in_parent(body, q)
        ups[i + 1] = unrotate(T, ups[body.parent + 1])
        mass, moment, _ = body.inertia
        masses[i], moments[i] = mass, splat(moment, q[0])
    clear(tau, model.dof)
    for i in range(count - 1, -1, -1):
        body = model.bodies[i]
        k, parent = body.variable, body.parent
        a, carried = ups[i + 1], moments[i]
        effort = masses[i] * a[2] if body.slides else cross(carried, a)[2]
        tau[k] += body.multiplier * effort
        if parent >= 0:
            T = links[i]
            moments[parent] = add(moments[parent], add_scaled(rotate(T, carried), T[3], masses[i]))
            masses[parent] += masses[i]


@state_kernel(axes=1)
def gravity_torques(model: Model, out: Reals, q: Reals) -> None:
    holding_torques(model, q, out)


@state_kernel(axes=1, grain=5000)
def inverse_dynamics(
    model: Model, out: Reals, q: Reals, qd: Reals, qdd: Reals, friction: bool, rotors: bool
) -> None:
    rigid_torques(model, q, qd, qdd, out)
    if friction or rotors:
        add_drive_torques(model, friction, rotors, qd, qdd, out)
