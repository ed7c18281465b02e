"""Twists (v, w), wrenches (f, n) and Jacobians in other axes, or about another point.

The two are separate steps. `reexpress_` changes the axes and keeps the point; `shift_` moves the
point and keeps the axes. Both together are the adjoint. Every argument may be a batch.
"""

import numpy as np
from numpy.typing import ArrayLike

from ._kernels.jit.compiler import Entry
from ._kernels.rigid import screws
from .arrays import Array, as_floats, batch_shape, check_finite
from .errors import KinematicsError
from .spatial import check_rotation


def reexpress_jacobian(J: ArrayLike, R_u_a: ArrayLike) -> Array:
    """J^u = blockdiag(R_u_a, R_u_a) J^a, where R_u_a takes a vector from a's axes to u's."""
    return _apply(screws.reexpress, "J", J, 2, "R_u_a", R_u_a, (3, 3))


def reexpress_twist(twist: ArrayLike, R_u_a: ArrayLike) -> Array:
    """(R_u_a v, R_u_a w)."""
    return _apply(screws.reexpress, "twist", twist, 1, "R_u_a", R_u_a, (3, 3))


def reexpress_wrench(wrench: ArrayLike, R_u_a: ArrayLike) -> Array:
    """(R_u_a f, R_u_a n)."""
    return _apply(screws.reexpress, "wrench", wrench, 1, "R_u_a", R_u_a, (3, 3))


def shift_jacobian(J: ArrayLike, offset: ArrayLike) -> Array:
    """`shift_twist` of each column."""
    return _apply(screws.shift, "J", J, 2, "offset", offset, (3,), 3)


def shift_twist(twist: ArrayLike, offset: ArrayLike) -> Array:
    """(v + w x offset, w), where `offset` runs from the old point to the new, in the same axes."""
    return _apply(screws.shift, "twist", twist, 1, "offset", offset, (3,), 3)


def shift_wrench(wrench: ArrayLike, offset: ArrayLike) -> Array:
    """(f, n + f x offset), where `offset` runs from the old point to the new, in the same axes."""
    return _apply(screws.shift, "wrench", wrench, 1, "offset", offset, (3,), 0)


def _apply(
    kernel: Entry,
    name: str,
    value: ArrayLike,
    axes: int,
    change_name: str,
    change_value: ArrayLike,
    change_shape: tuple[int, ...],
    *options: int,
) -> Array:
    """Run `kernel` on 6-vectors (`axes` 1) or 6 x n matrices (2), and a rotation or an offset."""
    screw, change = as_floats(name, value), as_floats(change_name, change_value)
    shape = screw.shape
    if len(shape) < axes or shape[-axes] != 6 or not shape[-1]:
        wanted = "6 values" if axes == 1 else "6 rows"
        raise KinematicsError(f"{name} has shape {shape}; it needs {wanted}, linear first")
    if (given := change.shape) != change_shape:
        if given[-len(change_shape) :] != change_shape:
            raise KinematicsError(f"{change_name} has shape {given}; it needs {change_shape}")
        if (changes := given[: -len(change_shape)]) != shape[:-axes]:
            leading = batch_shape({name: shape[:-axes], change_name: changes})
            screw = np.broadcast_to(screw, shape := leading + shape[-axes:])
            change = np.broadcast_to(change, leading + change_shape)
    out, columns = np.empty(shape), 1 if axes == 1 else shape[-1]
    if not kernel.call(screw.ravel(), change.ravel(), out.ravel(), columns, *options):
        check_finite(name, screw)
        check_finite(change_name, change)
        change = check_rotation(change_name, change, batch=True)
        kernel.call(screw.ravel(), change.ravel(), out.ravel(), columns, *options)
    return out
