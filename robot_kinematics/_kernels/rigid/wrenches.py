"""Statics: tau = J^T F, for a wrench F = (f, n) at a frame's origin, in N and N m.

Also its inverse by the truncated SVD, and the ellipsoids that J makes of a unit ball of joint
velocities. Yoshikawa, "Manipulability of robotic mechanisms" (1985).
"""

from ..jit.compiler import kernel
from ..jit.primitives import Reals, at, if_less, sqrt, stack
from ..linalg.arrays import add_to, assign, clear, inner, multiply_transposed
from ..linalg.svd import decompose, sort_rows
from ..linalg.vectors import cross, load_vector, store_vector
from .jacobians import frame_jacobian
from .model import Model
from .singularities import make_dimensionless
from .states import Six, state_kernel


@state_kernel(axes=1, grain=5000)
def wrench_torques(model: Model, out: Reals, q: Reals, wrench: Six, frame: int, axes: int) -> None:
    J = stack(q[0], 6 * model.dof)
    frame_jacobian(model, q, frame, axes, J)
    multiply_transposed(J, model.dof, wrench, out)


@kernel
def _decompose(J: Reals, dof: int, U: Reals, squares: Reals) -> None:
    """With J = U S V^T, set J to S V^T, the rows of `U` to U's columns and `squares` to S^2."""
    for k in range(36):
        U[k] = 1.0 if k % 7 == 0 else 0.0
    decompose(J, dof, U, 6, squares)


@state_kernel(axes=2, grain=1000)
def ellipsoid(model: Model, out: Reals, q: Reals, frame: int, axes: int, angular: bool) -> None:
    """Of J's linear or angular rows: three singular values, then a rotation of their axes."""
    dof = model.dof
    J, U, squares = stack(q[0], 6 * dof), stack(q[0], 36), stack(q[0], 6)
    frame_jacobian(model, q, frame, axes, J)
    for k in range(3 * dof):
        J[k] = J[k + 3 * dof * angular]
        J[k + 3 * dof] = 0.0
    _decompose(J, dof, U, squares)
    sort_rows(squares, 3, U, 6)
    for i in range(3):
        out[i] = if_less(squares[i], 1e-28 * squares[0], 0.0, sqrt(squares[i]))
    x, y = load_vector(U, 0), load_vector(U, 6)
    store_vector(out, 3, x, 3)
    store_vector(out, 4, y, 3)
    store_vector(out, 5, cross(x, y), 3)


@state_kernel(axes=1, grain=1000)
def wrench_from_torques(
    model: Model, out: Reals, q: Reals, tau: Reals, frame: int, axes: int, threshold: float
) -> None:
    """Solve J^T F = tau in the directions whose dimensionless singular value passes a threshold.

    The result is F, the number of those directions, then all six as unit wrenches, best first.
    """
    dof = model.dof
    J, work, squares = stack(q[0], 6 * dof), stack(q[0], dof), stack(q[0], 6)
    U = at(out, 7)
    frame_jacobian(model, q, frame, axes, J)
    make_dimensionless(model, J)
    _decompose(J, dof, U, squares)
    for k in range(dof):
        work[k] = tau[k] * model.variables[k].unit
    clear(out, 7)
    for i in range(6):
        row = at(U, 6 * i)
        for k in range(3):
            row[k] = row[k] / model.length
        share = inner(at(J, i * dof), work, dof) / squares[i]
        share = if_less(squares[i], threshold * threshold, 0.0, share)
        out[6] += if_less(squares[i], threshold * threshold, 0.0, 1.0)
        unit = 1.0 / sqrt(inner(row, row, 6))
        add_to(out, row, share, 6)
        assign(row, row, unit, 6)
    sort_rows(squares, 6, U, 6)
