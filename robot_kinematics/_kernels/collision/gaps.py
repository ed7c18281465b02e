"""How far a link can get from each obstacle, judged by enclosing shapes."""

from ..jit.compiler import entry
from ..jit.primitives import Floats, Matrix, Table, row_of
from ..linalg.vectors import norm, subtract
from .supports import nearest_in_box
from .trees import Box


@entry()
def widest_gaps(
    boxes: Table[Box], centres: Matrix, radii: Floats, enough: float, out: Floats
) -> None:
    """For each box, its greatest distance from some balls over several states, up to `enough`.

    `centres` has a row for each ball in each state, state after state.
    """
    for number in range(len(boxes)):
        box, widest = row_of(boxes, number), 0.0
        for first in range(0, len(centres), len(radii)):
            gap = enough
            for i in range(len(radii)):
                centre = centres[first + i, 0], centres[first + i, 1], centres[first + i, 2]
                distance = norm(subtract(centre, nearest_in_box(box, centre)))
                gap = min(gap, distance - radii[i] - box.radius)
                if gap <= widest:
                    break
            widest = max(widest, gap)
            if widest == enough:
                break
        out[number] = widest
