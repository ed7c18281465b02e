"""The two halves of the adjoint, on flat batches of 6 x n matrices of twists or wrenches.

New axes give (R v, R w). A new point, at p from the old, gives (v + w x p, w) or (f, n + f x p).
One rotation or offset may serve the whole batch. Each returns False for a bad number.
"""

from ..jit.compiler import entry
from ..jit.primitives import Floats, at, pointer
from ..linalg.checks import is_rotation, usable
from ..linalg.vectors import add, cross, load_vector, rotate, store_vector


@entry()
def reexpress(screws: Floats, rotations: Floats, out: Floats, n: int) -> bool:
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


@entry()
def shift(screws: Floats, offsets: Floats, out: Floats, n: int, kept: int) -> bool:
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
