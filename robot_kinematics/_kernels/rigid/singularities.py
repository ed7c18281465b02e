"""The Jacobian's singular values, and damped least squares. With J = U S V^T:

    qd = sum_i v_i s_i / (s_i^2 + lambda_i^2) (u_i . twist)

Lengths count in arm lengths, so that a threshold on s means the same on any arm. Only a direction
that is being lost is damped. Nakamura and Hanafusa, "Inverse kinematic solutions with singularity
robustness for robot manipulator control" (1986).
"""

from ..jit.compiler import inline
from ..jit.primitives import Real, Reals, if_less, sqrt, stack
from ..linalg.arrays import multiply_transposed
from ..linalg.svd import decompose, sort_rows
from .jacobians import frame_jacobian
from .model import BASE_AXES, Model
from .states import Six, state_kernel


@inline
def make_dimensionless(model: Model, J: Reals) -> None:
    dof = model.dof
    for column in range(dof):
        factor = model.variables[column].unit / model.length
        for row in range(3):
            J[row * dof + column] *= factor


@inline
def _damping(squared_value: Real, threshold: float) -> Real:
    """lambda^2 = e^2 (1 - s^2 / e^2)^2 for a singular value s below the threshold e, else 0."""
    lack = 1.0 - squared_value / (threshold * threshold)
    return if_less(lack, 0.0, 0.0, threshold * threshold * lack * lack)


@state_kernel(axes=1, grain=1000)
def singular_values(model: Model, out: Reals, q: Reals, frame: int, dimensionless: bool) -> None:
    """The largest min(6, dof), in falling order."""
    dof = model.dof
    J, squares = stack(q[0], 6 * dof), stack(q[0], 6)
    frame_jacobian(model, q, frame, BASE_AXES, J)
    if dimensionless:
        make_dimensionless(model, J)
    decompose(J, dof, J, 0, squares)
    sort_rows(squares, 6, J, 0)
    for i in range(min(6, dof)):
        out[i] = sqrt(squares[i])


@state_kernel(axes=1, grain=1000)
def damped_least_squares(
    model: Model, out: Reals, q: Reals, twist: Six, frame: int, axes: int, threshold: float
) -> None:
    dof = model.dof
    J, x, squares = stack(q[0], 6 * dof), stack(q[0], 6), stack(q[0], 6)
    frame_jacobian(model, q, frame, axes, J)
    make_dimensionless(model, J)
    for i in range(6):
        x[i] = twist[i] / (model.length if i < 3 else 1.0)
    decompose(J, dof, x, 1, squares)
    for i in range(6):
        x[i] /= squares[i] + _damping(squares[i], threshold)
    multiply_transposed(J, dof, x, out)
    for k in range(dof):
        out[k] *= model.variables[k].unit
