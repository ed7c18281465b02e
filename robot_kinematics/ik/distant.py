"""The nearest solution to a seed, where one descent cannot be trusted to find it."""

import numpy as np

from .._kernels.branches.offers import NONE_OPEN, SOME_IN_DOUBT, offer_closed, offer_general
from .._kernels.ik.problem import LOOSE
from .._kernels.ik.rows import DOUBTFUL, SPARE, UNSURE
from .._kernels.ik.search import search
from ..arrays import Array
from ..model import Arm
from .branch_solver import BranchSolver, solver_for
from .options import DEFAULTS, NO_SEED
from .task_rank import with_true_spare


def exact_solver(arm: Arm, settings: Array, frame: str | None) -> BranchSolver | None:
    """What lists every solution, if the task is a whole pose with no joint spare or locked."""
    plain = settings is DEFAULTS or (settings.item(SPARE) == 6 and not settings.item(LOOSE))
    return (
        solver if plain and arm.dof <= 6 and (solver := solver_for(arm, frame)).lists_all else None
    )


def solve_distant(
    arm: Arm, settings: Array, frame: str | None, targets: Array, seeds: Array, rows: Array
) -> None:
    """Finish the rows that `solve_locally` left open. The arrays are flat, as it takes them."""
    model = arm.packed
    if arm.dof <= 6 and (solver := exact_solver(arm, settings, frame)):
        # Near a singularity only a close fit to a closed form beats restarts around the solution.
        outcome, level = SOME_IN_DOUBT, UNSURE
        if solver.fits_closely:
            level = DOUBTFUL
            outcome = offer_closed.call(model, settings, solver.plan, targets, seeds, rows, level)
        if outcome == SOME_IN_DOUBT:
            outcome = offer_general.call(model, settings, solver.plan, targets, seeds, rows, level)
        if outcome == NONE_OPEN:
            return
    elif arm.dof <= 6 or settings is not DEFAULTS:
        settings = with_true_spare(arm, settings, frame)
    search.call(model, settings, targets, seeds, rows)


def compile_offers(arm: Arm) -> None:
    """Compile what a distant seed can need, beyond the search."""
    for offer in (offer_closed, offer_general):
        offer.call(arm.packed, DEFAULTS, NO_SEED, np.empty((0, 4)), NO_SEED, NO_SEED, 0)
