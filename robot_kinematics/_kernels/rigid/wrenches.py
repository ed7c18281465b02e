"""Joint torques from a wrench at a frame, a wrench from joint torques, and the ellipsoids."""

from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, at, if_less, sqrt, stack
from ..jit.states import PER_JOINT, state_kernel
from ..layout import DOF, LENGTH
from ..linalg.svd import EXACT, joint_unit, make_dimensionless, orthogonalise_rows, row_dot
from ..linalg.vectors import cross, load_vector, store_vector
from .jacobians import frame_jacobian


@state_kernel({"q": PER_JOINT, "wrench": 6}, axes=1, options="i8, i8", grain=5000)
def wrench_torques(
    model: Pointer, options: tuple[int, int], out: Pointer, q: Pointer, wrench: Pointer
) -> None:
    """J^T wrench."""
    dof = int(model[DOF])
    J = stack(q[0], 6 * dof)
    frame_jacobian(model, q, options[0], options[1], J)
    for column in range(dof):
        total = J[column] * wrench[0]
        for row in range(1, 6):
            total = total + J[row * dof + column] * wrench[row]
        out[column] = total


@kernel
def _decompose(J: Pointer, dof: int, U: Pointer, squares: Pointer) -> None:
    """With J = U S V^T, set J to S V^T, the rows of `U` to U's columns and `squares` to S^2."""
    for k in range(36):
        U[k] = 1.0 if k % 7 == 0 else 0.0
    orthogonalise_rows(J, dof, U, 6, EXACT)
    for i in range(6):
        squares[i] = row_dot(at(J, i * dof), at(J, i * dof), dof)


@inline
def _sort_rows(U: Pointer, squares: Pointer, count: int) -> None:
    """Put the first `count` squares in falling order, and their rows of U with them."""
    for i in range(1, count):
        for k in range(i, 0, -1):
            a, b = squares[k - 1], squares[k]
            squares[k - 1], squares[k] = if_less(a, b, b, a), if_less(a, b, a, b)
            for j in range(6 * k, 6 * k + 6):
                x, y = U[j - 6], U[j]
                U[j - 6], U[j] = if_less(a, b, y, x), if_less(a, b, x, y)


@state_kernel({"q": PER_JOINT}, axes=2, options="i8, i8, b1", grain=1000)
def ellipsoid(model: Pointer, options: tuple[int, int, bool], out: Pointer, q: Pointer) -> None:
    """Of J's linear or angular rows: three singular values, then a rotation of their axes."""
    frame, axes, angular = options
    dof = int(model[DOF])
    J, U, squares = stack(q[0], 6 * dof), stack(q[0], 36), stack(q[0], 6)
    frame_jacobian(model, q, frame, axes, J)
    for k in range(3 * dof):
        J[k] = J[k + 3 * dof * angular]
        J[k + 3 * dof] = 0.0
    _decompose(J, dof, U, squares)
    _sort_rows(U, squares, 3)
    for i in range(3):
        out[i] = if_less(squares[i], 1e-28 * squares[0], 0.0, sqrt(squares[i]))
    x, y = load_vector(U, 0), load_vector(U, 6)
    store_vector(out, 3, x, 3)
    store_vector(out, 4, y, 3)
    store_vector(out, 5, cross(x, y), 3)


@state_kernel({"q": PER_JOINT, "tau": PER_JOINT}, axes=1, options="i8, i8, f8", grain=1000)
def wrench_from_torques(
    model: Pointer, options: tuple[int, int, float], out: Pointer, q: Pointer, tau: Pointer
) -> None:
    """Solve J^T F = tau in the directions whose dimensionless singular value passes a threshold.

    The result is F, the number of those directions, then all six as unit wrenches, best first.
    """
    frame, axes, threshold = options
    dof = int(model[DOF])
    J, work, squares = stack(q[0], 6 * dof), stack(q[0], dof), stack(q[0], 6)
    U = at(out, 7)
    frame_jacobian(model, q, frame, axes, J)
    make_dimensionless(model, J)
    _decompose(J, dof, U, squares)
    for k in range(dof):
        work[k] = tau[k] * joint_unit(model, k)
    for k in range(7):
        out[k] = 0.0
    for i in range(6):
        row = at(U, 6 * i)
        for k in range(3):
            row[k] = row[k] / model[LENGTH]
        share = row_dot(at(J, i * dof), work, dof) / squares[i]
        share = if_less(squares[i], threshold * threshold, 0.0, share)
        out[6] = out[6] + if_less(squares[i], threshold * threshold, 0.0, 1.0)
        unit = 1.0 / sqrt(row_dot(row, row, 6))
        for k in range(6):
            out[k] = out[k] + share * row[k]
            row[k] = row[k] * unit
    _sort_rows(U, squares, 6)
