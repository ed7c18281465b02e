"""The controlled point's dimensionless Jacobian and its first derivatives.

With (v_j, w_j) the column of body j, d(v_j, w_j)/dq_k is (w_k x v_j, w_k x w_j) for k <= j, and
(w_j x v_k, 0) for k > j.
"""

from typing import NamedTuple

from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, Reals, Transform, Vector, at
from ..linalg.arrays import clear, clip
from ..linalg.vectors import (
    ZERO,
    add,
    add_scaled,
    cross,
    dot,
    load_vector,
    scale,
    store_vector,
    subtract,
)
from ..rigid.model import Model

SCREW_SIZE = 7  # v, w, and the index of the joint


class Chain(NamedTuple):
    dof: int
    bodies: int
    screws: Reals  # one record a body; mimic joints give a joint several
    J: Reals  # row-major 6 x dof


@inline
def ramp(value: float, start: float, end: float) -> float:
    """0 up to `start`, and 1 from `end` on."""
    return clip((value - start) / (end - start), 0.0, 1.0)


@kernel
def fill_chain(model: Model, poses: Pointer[Transform], point: Vector, chain: Chain) -> None:
    n, J = chain.dof, chain.J
    clear(J, 6 * n)
    per_metre = 1.0 / model.length
    for index in range(chain.bodies):
        body, T = model.bodies[index], poses[index]
        joint = body.variable
        axis = scale(T[2], body.multiplier * model.variables[joint].unit)
        v, w = scale(axis, per_metre), ZERO
        if not body.slides:
            v, w = cross(v, subtract(point, T[3])), axis
        screw = at(chain.screws, index * SCREW_SIZE)
        store_vector(screw, 0, v)
        store_vector(screw, 3, w)
        screw[6] = joint
        store_vector(J, joint, add(load_vector(J, joint, n), v), n)
        store_vector(J, 3 * n + joint, add(load_vector(J, 3 * n + joint, n), w), n)


@kernel
def tool_motion(chain: Chain, x: Reals, twist: Reals, curvature: Reals) -> None:
    """Set twist = J x and curvature = (dJ/dt) x, for the joint velocity x."""
    linear, angular, bend, swing = ZERO, ZERO, ZERO, ZERO
    for index in range(chain.bodies):
        screw = at(chain.screws, index * SCREW_SIZE)
        rate = x[int(screw[6])]
        v, w = scale(load_vector(screw, 0), rate), scale(load_vector(screw, 3), rate)
        bend = add(bend, cross(add_scaled(w, angular, 2.0), v))
        swing = add(swing, cross(angular, w))
        linear, angular = add(linear, v), add(angular, w)
    store_vector(twist, 0, linear)
    store_vector(twist, 3, angular)
    store_vector(curvature, 0, bend)
    store_vector(curvature, 3, swing)


@kernel
def add_gradient(chain: Chain, W: Reals, out: Reals) -> None:
    """out += d(sum_j W_j . J_j)/dq, for a fixed twist W_j beside each joint's column J_j."""
    before, after = ZERO, ZERO
    for index in range(chain.bodies):
        screw = at(chain.screws, index * SCREW_SIZE)
        joint = int(screw[6])
        out[joint] += dot(load_vector(screw, 0), before)
        before = add(before, cross(load_vector(W, 6 * joint), load_vector(screw, 3)))
    for index in range(chain.bodies - 1, -1, -1):
        screw = at(chain.screws, index * SCREW_SIZE)
        v, w, joint = load_vector(screw, 0), load_vector(screw, 3), int(screw[6])
        moment = add(cross(v, load_vector(W, 6 * joint)), cross(w, load_vector(W, 6 * joint + 3)))
        after = add(after, moment)
        out[joint] += dot(w, after)
