"""The largest load along a wrench F that the joints can bear besides the arm's weight G:

    the largest a >= 0 with |G + a J^T F| <= max_effort at every joint

The result is a, in N, N m or kg, and the joint that sets it, or -1.
"""

import math

from ..jit.compiler import inline, kernel
from ..jit.primitives import Reals, if_less, splat, sqrt, stack
from ..linalg.arrays import assign, clear, inner, multiply_transposed
from ..linalg.vectors import cross, load_vector, rotate, store_vector
from .jacobians import frame_jacobian
from .model import BASE_AXES, Model
from .newton_euler import base_acceleration, holding_torques
from .states import Six, Three, state_kernel


@kernel
def _capacity(model: Model, q: Reals, J: Reals, wrench: Reals, limits: Reals, out: Reals) -> None:
    dof = model.dof
    weight, loads = stack(q[0], dof), stack(q[0], dof)
    holding_torques(model, q, weight)
    multiply_transposed(J, dof, wrench, loads)
    out[0], out[1] = math.inf, -1.0
    for k in range(dof):
        load = loads[k]
        spare = limits[k] + if_less(load, 0.0, weight[k], -weight[k])
        amount = if_less(1e-12, abs(load), spare / abs(load), math.inf)
        amount = if_less(limits[k], abs(weight[k]), 0.0, amount)
        out[1] = if_less(amount, out[0], float(k), out[1])
        out[0] = if_less(amount, out[0], amount, out[0])


@inline
def _along(
    model: Model, q: Reals, J: Reals, direction: Reals, count: int, limits: Reals, out: Reals
) -> None:
    """For the first `count` parts of a wrench. The result is NaN if they are all zero."""
    wrench, size = stack(q[0], 6), sqrt(inner(direction, direction, count))
    clear(wrench, 6)
    assign(wrench, direction, 1.0 / size, count)
    _capacity(model, q, J, wrench, limits, out)
    out[0] = if_less(0.0, size, out[0], math.nan)


@state_kernel(axes=1, grain=3000)
def force(
    model: Model, out: Reals, q: Reals, direction: Three, max_effort: Reals, frame: int, axes: int
) -> None:
    J = stack(q[0], 6 * model.dof)
    frame_jacobian(model, q, frame, axes, J)
    _along(model, q, J, direction, 3, max_effort, out)


@state_kernel(axes=1, grain=3000)
def wrench(
    model: Model, out: Reals, q: Reals, direction: Six, max_effort: Reals, frame: int, axes: int
) -> None:
    J = stack(q[0], 6 * model.dof)
    frame_jacobian(model, q, frame, axes, J)
    _along(model, q, J, direction, 6, max_effort, out)


@state_kernel(axes=1, grain=3000)
def payload(
    model: Model, out: Reals, q: Reals, centre: Three, max_effort: Reals, frame: int
) -> None:
    J, kilogram = stack(q[0], 6 * model.dof), stack(q[0], 6)
    T = frame_jacobian(model, q, frame, BASE_AXES, J)
    up = splat(base_acceleration(model), q[0])
    store_vector(kilogram, 0, up)
    store_vector(kilogram, 3, cross(rotate(T, load_vector(centre, 0)), up))
    _capacity(model, q, J, kilogram, max_effort, out)
