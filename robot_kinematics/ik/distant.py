"""The nearest solution to a seed that is too far away for one descent to be trusted."""

from .._kernels.ik_rows import SPARE
from .._kernels.ik_search import search
from ..arrays import Array
from ..model import Arm

# How many starts are compared. With joints to spare each finds a local minimum of the distance,
# and there are few of those.
_STARTS = 128
_STARTS_WITH_SPARE = 16


def solve_distant(
    arm: Arm, settings: Array, frame: str | None, targets: Array, seeds: Array, rows: Array
) -> None:
    """Finish the rows that `solve_locally` left open. The arrays are flat, as it takes them."""
    starts = _STARTS_WITH_SPARE if arm.dof > settings.item(SPARE) else _STARTS
    search.call(arm.packed, settings, targets, seeds, rows, starts)
