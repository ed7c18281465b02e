"""Blocks of states, laid out for vector registers: state i's joint k is at [k * WIDTH + i]."""

from .compiler import COMPILED, inline, kernel
from .primitives import LANES, Real, Reals, any_less, splat

#: How many states one `Real` holds.
WIDTH = LANES if COMPILED else 1


@inline
def is_single(like: Real) -> bool:
    """Whether `like` has single precision, as in a rough search. The compiler knows the answer."""
    one = splat(1.0, like)
    return not any_less(one, one + 1e-10)


@kernel
def rows_to_block(rows: Reals, count: int, size: int, block: Reals) -> None:
    """Transpose `count` rows of `size` numbers, repeating the last to fill the lanes."""
    for k in range(size):
        for lane in range(WIDTH):
            block[k * WIDTH + lane] = rows[min(lane, count - 1) * size + k]


@kernel
def block_to_rows(block: Reals, count: int, size: int, rows: Reals) -> None:
    for lane in range(count):
        for k in range(size):
            rows[lane * size + k] = block[k * WIDTH + lane]


@inline
def read_lane(block: Reals, lane: int, size: int, row: Reals) -> None:
    for k in range(size):
        row[k] = block[k * WIDTH + lane]
