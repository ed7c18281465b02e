"""Changes of axes and of reference point, on flat stacks of 6 x n matrices.

The rotations or offsets may be one for the whole stack. Each returns False for a bad number.
"""

import numpy as np

from ..jit.compiler import entry
from ..jit.primitives import at, pointer
from ..jit.states import usable
from ..linalg.vectors import add, cross, is_rotation, load_vector, rotate, store_vector


@entry("f8[::1], f8[::1], f8[::1], i8")
def reexpress(screws: np.ndarray, rotations: np.ndarray, out: np.ndarray, n: int) -> bool:
    for k in range(len(out) // (6 * n)):
        source = at(pointer(screws), k * 6 * n)
        rows = at(pointer(rotations), min(9 * k, len(rotations) - 9))
        R = load_vector(rows, 0, 3), load_vector(rows, 1, 3), load_vector(rows, 2, 3)
        if not (is_rotation(R) and usable(source, 6 * n)):
            return False
        target = at(pointer(out), k * 6 * n)
        for column in range(n):
            for start in (column, 3 * n + column):
                store_vector(target, start, rotate(R, load_vector(source, start, n)), n)
    return True


@entry("f8[::1], f8[::1], f8[::1], i8, i8")
def shift(screws: np.ndarray, offsets: np.ndarray, out: np.ndarray, n: int, kept: int) -> bool:
    """The three rows from `kept` on stay, and the other three gain (those) x offset."""
    for k in range(len(out) // (6 * n)):
        source = at(pointer(screws), k * 6 * n)
        offset = at(pointer(offsets), min(3 * k, len(offsets) - 3))
        if not (usable(offset, 3) and usable(source, 6 * n)):
            return False
        target = at(pointer(out), k * 6 * n)
        for column in range(n):
            same, other = kept * n + column, (3 - kept) * n + column
            axis = load_vector(source, same, n)
            moment = add(load_vector(source, other, n), cross(axis, load_vector(offset, 0)))
            store_vector(target, same, axis, n)
            store_vector(target, other, moment, n)
    return True
