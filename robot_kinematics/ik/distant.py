"""The nearest solution to a seed, where one descent cannot be trusted to find it."""

import numpy as np

from .._kernels.ik_offers import NONE_OPEN, SOME_IN_DOUBT, offer_closed, offer_general
from .._kernels.ik_problem import LOOSE
from .._kernels.ik_rows import DOUBTFUL, SPARE, UNSURE
from .._kernels.ik_search import search
from ..arrays import Array
from ..model import Arm
from .branch_solver import BranchSolver, solver_for
from .options import DEFAULTS, NO_SEED
from .task_rank import with_true_spare

# How many starts are compared. With joints to spare each finds a local minimum of the distance,
# and there are few of those.
_STARTS = 128
_STARTS_WITH_SPARE = 16


def exact_solver(arm: Arm, settings: Array, frame: str | None) -> BranchSolver | None:
    """What lists every solution, if the task is a whole pose with no joint spare or locked."""
    plain = settings is DEFAULTS or (settings.item(SPARE) == 6 and not settings.item(LOOSE))
    if arm.dof > 6 or not plain:
        return None
    solver = solver_for(arm, frame)
    return solver if solver.lists_all else None


def solve_distant(
    arm: Arm, settings: Array, frame: str | None, targets: Array, seeds: Array, rows: Array
) -> None:
    """Finish the rows that `solve_locally` left open. The arrays are flat, as it takes them."""
    model, starts = arm.packed, _STARTS
    if arm.dof > settings.item(SPARE):
        starts = _STARTS_WITH_SPARE
    elif solver := exact_solver(arm, settings, frame):
        # Near a singularity only a close fit to a closed form beats restarts around the solution.
        level = DOUBTFUL if solver.fits_closely else UNSURE
        outcome = SOME_IN_DOUBT
        if solver.closed_form:
            outcome = offer_closed.call(model, settings, solver.plan, targets, seeds, rows, level)
        if outcome == SOME_IN_DOUBT:
            outcome = offer_general.call(model, settings, solver.plan, targets, seeds, rows, level)
        if outcome == NONE_OPEN:
            return
    else:
        settings = with_true_spare(arm, settings, frame)
        starts = _STARTS_WITH_SPARE if arm.dof > settings.item(SPARE) else _STARTS
    search.call(model, settings, targets, seeds, rows, starts)


def compile_offers(arm: Arm) -> None:
    """Compile what a distant seed can need, beyond the search."""
    for offer in (offer_closed, offer_general):
        offer.call(arm.packed, DEFAULTS, NO_SEED, np.empty((0, 4)), NO_SEED, NO_SEED, 0)
