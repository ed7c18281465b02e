"""The nearest solution to a seed, where one descent cannot be trusted to find it."""

import numpy as np

from .._kernels.ik_offers import take_offers
from .._kernels.ik_problem import LOOSE
from .._kernels.ik_rows import DOUBTFUL, ROW_EXTRA, SPARE, UNSURE
from .._kernels.ik_search import search
from ..arrays import Array
from ..model import Arm
from .branch_solver import BranchSolver, solver_for
from .options import DEFAULTS, is_late
from .result import STATUS
from .task_rank import with_true_spare

# How many starts are compared. With joints to spare each finds a local minimum of the distance,
# and there are few of those.
_STARTS = 128
_STARTS_WITH_SPARE = 16
_NONE = np.empty((0, 0))
_PIECE = 256  # targets between two looks at the clock


def exact_solver(arm: Arm, settings: Array, frame: str | None) -> BranchSolver | None:
    """What lists every solution, if the task is a whole pose with no joint spare or locked."""
    plain = settings is DEFAULTS or (settings.item(SPARE) == 6 and not settings.item(LOOSE))
    if arm.dof > 6 or not plain:
        return None
    solver = solver_for(arm, frame)
    return None if solver.spare or solver.method.name == "search" else solver


def solve_distant(
    arm: Arm, settings: Array, frame: str | None, targets: Array, seeds: Array, rows: Array
) -> None:
    """Finish the rows that `solve_locally` left open. The arrays are flat, as it takes them."""
    if solver := exact_solver(arm, settings, frame):
        # Near a singularity only a close fit to a closed form beats restarts around the solution.
        level = DOUBTFUL if solver.closed_form and solver.method.mismatch < 1e-5 else UNSURE
        if len(targets) > 4:
            offers = _nearest_of_all(solver, settings, targets, seeds, rows, level)
        else:
            offers = solver.solve(targets, seeds, True) if rows.item(STATUS) <= level else _NONE
        if not take_offers.call(arm.packed, settings, targets, seeds, rows, offers, level):
            return
    else:
        settings = with_true_spare(arm, settings, frame)
    starts = _STARTS_WITH_SPARE if arm.dof > settings.item(SPARE) else _STARTS
    search.call(arm.packed, settings, targets, seeds, rows, starts)


def _nearest_of_all(
    solver: BranchSolver, settings: Array, targets: Array, seeds: Array, rows: Array, level: int
) -> Array:
    """The offers for `take_offers`."""
    dof = solver.dof
    wanted = np.flatnonzero(rows.reshape(-1, dof + ROW_EXTRA)[:, STATUS] <= level)
    offers = np.full((len(wanted), dof), np.nan)
    for first in range(0, len(wanted), _PIECE):
        if is_late(settings):
            break
        some = wanted[first : first + _PIECE]
        own = seeds if len(seeds) == dof else seeds.reshape(-1, dof)[some]
        found, counts, _ = solver.fill(targets.reshape(-1, 4, 4)[some], own, True, 1)
        np.copyto(offers[first : first + _PIECE], found[:, 0], where=counts[:, None] > 0)
    return offers
