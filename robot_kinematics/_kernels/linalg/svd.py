"""The singular value decomposition J = U S V^T of a row-major matrix with six rows.

Pairs of rows are turned until all are at right angles, which leaves S V^T. This is the one-sided
Jacobi method. Hestenes, "Inversion of matrices by biorthogonalization and related results" (1958).
"""

from ..jit.compiler import inline, kernel
from ..jit.primitives import Real, Reals, any_less, at, if_less, sqrt, stack
from .arrays import assign, inner

EXACT = 1e-16
_MAX_SWEEPS = 30
# All 15 pairs of six rows. Each run of three shares no row, so the processor overlaps them.
_FIRST = (0, 2, 4, 0, 1, 3, 0, 1, 2, 0, 1, 2, 0, 1, 3)
_SECOND = (1, 3, 5, 2, 4, 5, 3, 5, 4, 4, 3, 5, 5, 2, 4)


@inline
def jacobi_turn(aa: Real, bb: Real, ab: Real) -> tuple[Real, Real]:
    """The tangent and cosine of the least turn that makes [aa ab; ab bb] diagonal."""
    gap = 0.5 * (bb - aa)
    tan = if_less(gap, 0.0, -ab, ab) / (abs(gap) + sqrt(gap * gap + ab * ab) + 1e-150)
    return tan, 1.0 / sqrt(1.0 + tan * tan)


@inline
def turn_rows(a: Reals, b: Reals, count: int, sin: Real, cos: Real) -> None:
    for k in range(count):
        a[k], b[k] = cos * a[k] - sin * b[k], sin * a[k] + cos * b[k]


@kernel
def orthogonalise_rows(J: Reals, columns: int, X: Reals, x_columns: int, error: float) -> None:
    """With J = U S V^T, replace the six rows of J by S V^T and the six rows of X by U^T X.

    The singular values are then the lengths of J's rows, in no order. The cosine between any two
    is at most about `error`.
    """
    squares = stack(J[0], 6)
    for _ in range(_MAX_SWEEPS):
        for i in range(6):
            squares[i] = inner(at(J, i * columns), at(J, i * columns), columns)
        total = squares[0] + squares[1] + squares[2] + squares[3] + squares[4] + squares[5]
        noise, settled = 1e-32 * total + 1e-150, True
        for pair in range(15):
            i, j = _FIRST[pair], _SECOND[pair]
            a, b = at(J, i * columns), at(J, j * columns)
            aa, bb, ab = squares[i], squares[j], inner(a, b, columns)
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
def decompose(J: Reals, columns: int, X: Reals, x_columns: int, squares: Reals) -> None:
    """`orthogonalise_rows` to full precision, and set `squares` to S^2."""
    orthogonalise_rows(J, columns, X, x_columns, EXACT)
    for i in range(6):
        squares[i] = inner(at(J, i * columns), at(J, i * columns), columns)


@inline
def sort_rows(squares: Reals, count: int, X: Reals, columns: int) -> None:
    """Put the first `count` squares in falling order, and their rows of X with them."""
    for i in range(1, count):
        for k in range(i, 0, -1):
            a, b = squares[k - 1], squares[k]
            squares[k - 1], squares[k] = if_less(a, b, b, a), if_less(a, b, a, b)
            for j in range(columns * k, columns * k + columns):
                x, y = X[j - columns], X[j]
                X[j - columns], X[j] = if_less(a, b, y, x), if_less(a, b, x, y)


@kernel
def decompose_rows(
    J: Reals, rows: int, columns: int, X: Reals, x_columns: int, sigma: Reals
) -> None:
    """As `decompose`, for any number of rows and to six digits. It sets `sigma` to S, in falling
    order, and leaves V^T in J. Rows that are nearly orthogonal already take one sweep. Floats only.
    """
    for _ in range(_MAX_SWEEPS):
        settled = True
        for i in range(rows):
            a = at(J, i * columns)
            sigma[i] = inner(a, a, columns)
            for j in range(i):
                b = at(J, j * columns)
                aa, bb, ab = sigma[i], sigma[j], inner(a, b, columns)
                if ab * ab > 1e-12 * aa * bb + 1e-30 * (aa + bb):
                    settled &= ab * ab < 1e-5 * aa * bb
                    tan, cos = jacobi_turn(aa, bb, ab)
                    sigma[i], sigma[j] = abs(aa - tan * ab), abs(bb + tan * ab)
                    turn_rows(a, b, columns, tan * cos, cos)
                    turn_rows(at(X, i * x_columns), at(X, j * x_columns), x_columns, tan * cos, cos)
        if settled:
            break
    for i in range(rows):
        a = at(J, i * columns)
        sigma[i] = sqrt(inner(a, a, columns))
        assign(a, a, 1.0 / (sigma[i] + 1e-300), columns)
        for k in range(i, 0, -1):
            if sigma[k] > sigma[k - 1]:  # A quarter turn swaps two rows.
                sigma[k], sigma[k - 1] = sigma[k - 1], sigma[k]
                turn_rows(at(J, k * columns), at(J, (k - 1) * columns), columns, 1.0, 0.0)
                turn_rows(at(X, k * x_columns), at(X, (k - 1) * x_columns), x_columns, 1.0, 0.0)
