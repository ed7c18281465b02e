"""Singular values of a Jacobian by one-sided Jacobi rotations, and damped least squares."""

from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, Real, any_less, at, if_less, sqrt, stack
from ..jit.states import PER_JOINT, state_kernel
from ..layout import BASE_AXES, DOF, LENGTH, PRISMATIC
from ..rigid.jacobians import frame_jacobian
from ..rigid.poses import variable_record

EXACT = 1e-16
_MAX_SWEEPS = 30
# All 15 pairs of six rows. Each run of three shares no row, so the processor overlaps them.
_FIRST = (0, 2, 4, 0, 1, 3, 0, 1, 2, 0, 1, 2, 0, 1, 3)
_SECOND = (1, 3, 5, 2, 4, 5, 3, 5, 4, 4, 3, 5, 5, 2, 4)


@inline
def row_dot(a: Pointer, b: Pointer, count: int) -> Real:
    total = a[0] * b[0]
    for k in range(1, count):
        total = total + a[k] * b[k]
    return total


@inline
def jacobi_turn(aa: Real, bb: Real, ab: Real) -> tuple[Real, Real]:
    """The tangent and cosine of the least turn that makes [aa ab; ab bb] diagonal."""
    gap = 0.5 * (bb - aa)
    tan = if_less(gap, 0.0, -ab, ab) / (abs(gap) + sqrt(gap * gap + ab * ab) + 1e-150)
    return tan, 1.0 / sqrt(1.0 + tan * tan)


@inline
def turn_rows(a: Pointer, b: Pointer, count: int, sin: Real, cos: Real) -> None:
    for k in range(count):
        a[k], b[k] = cos * a[k] - sin * b[k], sin * a[k] + cos * b[k]


@kernel
def orthogonalise_rows(J: Pointer, columns: int, X: Pointer, x_columns: int, error: float) -> None:
    """With J = U S V^T, replace the six rows of J by S V^T and the six rows of X by U^T X.

    The singular values are then the lengths of J's rows, in no order. The cosine between any two
    is at most about `error`.
    """
    squares = stack(row_dot(J, J, 6 * columns), 6)  # Without Numba, J[0] may be a plain 0.
    for _ in range(_MAX_SWEEPS):
        for i in range(6):
            squares[i] = row_dot(at(J, i * columns), at(J, i * columns), columns)
        total = squares[0] + squares[1] + squares[2] + squares[3] + squares[4] + squares[5]
        noise, settled = 1e-32 * total + 1e-150, True
        for pair in range(15):
            i, j = _FIRST[pair], _SECOND[pair]
            a, b = at(J, i * columns), at(J, j * columns)
            aa, bb, ab = squares[i], squares[j], row_dot(a, b, columns)
            if not any_less(error * error * aa * bb + noise * (aa + bb), ab * ab):
                continue
            # Convergence is quadratic, so a sweep of small angles is the last that is needed.
            settled &= not any_less(error * aa * bb + noise * (aa + bb), ab * ab)
            tan, cos = jacobi_turn(aa, bb, ab)
            squares[i], squares[j] = abs(aa - tan * ab), abs(bb + tan * ab)
            turn_rows(a, b, columns, tan * cos, cos)
            turn_rows(at(X, i * x_columns), at(X, j * x_columns), x_columns, tan * cos, cos)
        if settled:
            break


@inline
def joint_unit(model: Pointer, index: int) -> float:
    """What counts as one unit of a joint's motion: a radian, or the arm's length."""
    return model[LENGTH] if variable_record(model, index)[PRISMATIC] else 1.0


@inline
def make_dimensionless(model: Pointer, J: Pointer) -> None:
    """Measure J's lengths in arm lengths, so that its singular values ignore the arm's size."""
    dof = int(model[DOF])
    for column in range(dof):
        factor = joint_unit(model, column) / model[LENGTH]
        for row in range(3):
            J[row * dof + column] = J[row * dof + column] * factor


@inline
def damping(squared_value: Real, threshold: float) -> Real:
    """lambda^2 = e^2 (1 - s^2 / e^2)^2 for a singular value s below the threshold e, else 0."""
    lack = 1.0 - squared_value / (threshold * threshold)
    return if_less(lack, 0.0, 0.0, threshold * threshold * lack * lack)


@state_kernel({"q": PER_JOINT}, axes=1, options="i8, b1", grain=1000)
def singular_values(model: Pointer, options: tuple[int, bool], out: Pointer, q: Pointer) -> None:
    """The largest min(6, dof), in falling order."""
    dof = int(model[DOF])
    J = stack(q[0], 6 * dof)
    frame_jacobian(model, q, options[0], BASE_AXES, J)
    if options[1]:
        make_dimensionless(model, J)
    orthogonalise_rows(J, dof, J, 0, EXACT)
    values = stack(q[0], 6)
    for i in range(6):
        values[i] = row_dot(at(J, i * dof), at(J, i * dof), dof)
        for k in range(i, 0, -1):
            a, b = values[k - 1], values[k]
            values[k - 1], values[k] = if_less(a, b, b, a), if_less(a, b, a, b)
    for i in range(min(6, dof)):
        out[i] = sqrt(values[i])


@state_kernel({"q": PER_JOINT, "twist": 6}, axes=1, options="i8, i8, f8", grain=1000)
def damped_least_squares(
    model: Pointer, options: tuple[int, int, float], out: Pointer, q: Pointer, twist: Pointer
) -> None:
    frame, axes, threshold = options
    dof = int(model[DOF])
    J = stack(q[0], 6 * dof)
    frame_jacobian(model, q, frame, axes, J)
    make_dimensionless(model, J)
    x = stack(q[0], 6)
    for i in range(6):
        x[i] = twist[i] / (model[LENGTH] if i < 3 else 1.0)
    orthogonalise_rows(J, dof, x, 1, EXACT)
    for i in range(6):
        square = row_dot(at(J, i * dof), at(J, i * dof), dof)
        x[i] = x[i] / (square + damping(square, threshold))
    for column in range(dof):
        total = J[column] * x[0]
        for i in range(1, 6):
            total = total + J[i * dof + column] * x[i]
        out[column] = total * joint_unit(model, column)
