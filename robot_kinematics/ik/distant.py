"""The nearest solution to a seed that is too far away for one descent to be trusted."""

from .._kernels.ik_search import search
from ..arrays import Array
from ..model import Arm

_COMPARED = 32


def solve_distant(
    arm: Arm, settings: Array, frame: str | None, targets: Array, seeds: Array, rows: Array
) -> None:
    """Finish the rows that `solve_locally` left open. The arrays are flat, as it takes them."""
    search.call(arm.packed, settings, targets, seeds, rows, _COMPARED)
