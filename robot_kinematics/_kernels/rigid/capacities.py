"""The largest load along a wrench that the joints can bear besides the arm's weight."""

import math

from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, if_less, splat, sqrt, stack
from ..jit.states import PER_JOINT, state_kernel
from ..layout import BASE_AXES, DOF
from ..linalg.svd import row_dot
from ..linalg.vectors import cross, load_vector, rotate, store_vector
from .jacobians import frame_jacobian
from .newton_euler import holding_torques, lift


@kernel
def _capacity(
    model: Pointer, q: Pointer, J: Pointer, wrench: Pointer, limits: Pointer, out: Pointer
) -> None:
    """The largest a >= 0 with |G + a J^T wrench| <= limits, and the joint that sets it, or -1."""
    dof = int(model[DOF])
    weight = stack(q[0], dof)
    holding_torques(model, q, weight)
    out[0], out[1] = math.inf, -1.0
    for k in range(dof):
        load = J[k] * wrench[0]
        for row in range(1, 6):
            load = load + J[row * dof + k] * wrench[row]
        spare = limits[k] + if_less(load, 0.0, weight[k], -weight[k])
        amount = if_less(1e-12, abs(load), spare / abs(load), math.inf)
        amount = if_less(limits[k], abs(weight[k]), 0.0, amount)
        out[1] = if_less(amount, out[0], float(k), out[1])
        out[0] = if_less(amount, out[0], amount, out[0])


@inline
def _along(
    model: Pointer,
    frames: tuple[int, int],
    out: Pointer,
    q: Pointer,
    direction: Pointer,
    count: int,
    limits: Pointer,
) -> None:
    """For the first `count` parts of a wrench. The result is NaN if they are all zero."""
    J, wrench = stack(q[0], 6 * int(model[DOF])), stack(q[0], 6)
    frame_jacobian(model, q, frames[0], frames[1], J)
    size = sqrt(row_dot(direction, direction, count))
    for k in range(6):
        wrench[k] = 0.0
    for k in range(count):
        wrench[k] = direction[k] / size
    _capacity(model, q, J, wrench, limits, out)
    out[0] = if_less(0.0, size, out[0], math.nan)


@state_kernel({"q": PER_JOINT, "direction": 3, "max_effort": PER_JOINT}, 1, "i8, i8", 3000)
def force(
    model: Pointer, frames: tuple[int, int], out: Pointer, q: Pointer, f: Pointer, limits: Pointer
) -> None:
    _along(model, frames, out, q, f, 3, limits)


@state_kernel({"q": PER_JOINT, "direction": 6, "max_effort": PER_JOINT}, 1, "i8, i8", 3000)
def wrench(
    model: Pointer, frames: tuple[int, int], out: Pointer, q: Pointer, F: Pointer, limits: Pointer
) -> None:
    _along(model, frames, out, q, F, 6, limits)


@state_kernel({"q": PER_JOINT, "centre": 3, "max_effort": PER_JOINT}, 1, "i8", 3000)
def payload(
    model: Pointer, frame: tuple[int], out: Pointer, q: Pointer, centre: Pointer, limits: Pointer
) -> None:
    J, kilogram = stack(q[0], 6 * int(model[DOF])), stack(q[0], 6)
    T = frame_jacobian(model, q, frame[0], BASE_AXES, J)
    up = splat(lift(model), q[0])
    store_vector(kilogram, 0, up)
    store_vector(kilogram, 3, cross(rotate(T, load_vector(centre, 0)), up))
    _capacity(model, q, J, kilogram, limits, out)
