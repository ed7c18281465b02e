"""Obstacles as linear bounds on the joints' motion: one row for each pair of bodies."""

import math

from ..jit.compiler import inline, kernel
from ..jit.primitives import Reals, at, sqrt
from ..linalg.arrays import inner
from .layout import JOINTS, PERIOD, UNIT, plane
from .limits import GRAZING, stopping_time

ROOM = 0  # the distance left before the margin
CUSHION = 1  # how much of that a planned stop leaves
GRADIENT = 2  # d room / dq


@inline
def _row(memory: Reals, rows: Reals, k: int) -> Reals:
    return at(rows, k * (GRADIENT + int(memory[JOINTS])))


@kernel
def room_among(
    memory: Reals, rows: Reals, count: int, length: float, d: Reals
) -> tuple[float, int]:
    """The distance along d to the first obstacle, in multiples of d, and its row."""
    n, unit = int(memory[JOINTS]), plane(memory, UNIT)
    room, nearest = math.inf, 0
    for k in range(count):
        row = _row(memory, rows, k)
        closing = -GRAZING * length * sqrt(inner(d, d, n)) if row[ROOM] > 0.0 else -1e-14
        for j in range(n):
            closing -= row[GRADIENT + j] * d[j] * unit[j]
        left = max(row[ROOM] - row[CUSHION], 0.0)
        if closing > 0.0 and left < room * closing:
            room, nearest = left / closing, k
    return room, nearest


@kernel
def overrun_row(memory: Reals, rows: Reals, count: int, velocity: Reals) -> int:
    """A row whose margin full braking from `velocity` might pass, or -1."""
    n, time = int(memory[JOINTS]), stopping_time(memory, velocity)
    for k in range(count):
        row = _row(memory, rows, k)
        closing = -inner(at(row, GRADIENT), velocity, n)
        if closing * (0.6 * time + memory[PERIOD]) > max(row[ROOM], 1e-12):
            return k
    return -1
