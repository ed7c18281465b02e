"""Single precision, which fits sixteen states in a register, and masks that pick some of them.

A mask is an int with a bit for each lane. Without Numba there is one lane.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from .compiler import COMPILED
from .primitives import LANES, Real

if TYPE_CHECKING:
    Single = float
else:
    Single = np.float32 if COMPILED else float
SingleVector = tuple[Single, Single, Single]

SINGLE = Single(0.0)  #: for `stack`
SINGLES = 2 * LANES if COMPILED else 1  #: how many states one `Real` of singles holds


def aligned_singles(count: int) -> np.ndarray:
    """Unset room that `as_lanes` may read."""
    room = np.empty(count + 2 * LANES, Single)
    return room[-room.ctypes.data % (8 * LANES) // room.itemsize :][:count]


def lanes_less(a: Real, b: Real) -> int:
    """The mask of the lanes where a < b."""
    return int(a < b)


def first_lane(mask: int) -> int:
    """The number of the lowest bit that is set. There must be one."""
    return int(mask & -mask).bit_length() - 1


def in_lane(x: Real, lane: int) -> float:
    return float(x)


def largest(x: Real) -> float:
    """The largest number in any lane."""
    return x


if COMPILED:
    from llvmlite import ir
    from numba.core import types

    from .lowering import Lanes, _define, _on_reals

    def _less(builder: Any, a: Any, b: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(a.type.count))
        return builder.zext(bits, ir.IntType(64))

    def _first(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(1))

    def _in_lane(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        number = builder.extract_element(*values)
        return context.cast(builder, number, signature.args[0].number, types.float64)

    def _largest(builder: Any, x: Any) -> Any:
        count, index = x.type.count, ir.IntType(32)
        for level in range(count.bit_length() - 1):
            partners = ir.VectorType(index, count)([lane ^ (1 << level) for lane in range(count)])
            other = builder.shuffle_vector(x, x, partners)
            x = builder.select(builder.fcmp_ordered("<", x, other), other, x)
        return builder.extract_element(x, index(0))

    _define(lanes_less, lambda a, b: types.int64, _on_reals(_less), types.Any, types.Any)
    _define(first_lane, lambda mask: types.int64, _first, types.Integer)
    _define(largest, lambda x: x.number, _on_reals(_largest), Lanes)
    _define(in_lane, lambda x, lane: types.float64, _in_lane, Lanes, types.Integer)
