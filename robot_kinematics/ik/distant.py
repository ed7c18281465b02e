"""The nearest solution to a seed, where one descent cannot be trusted to find it."""

from copy import copy

from .._kernels.branches.nearest import NONE_OPEN, SOME_IN_DOUBT, nearest_closed, nearest_general
from .._kernels.ik.batches import FAR_FROM_SEED, NEAR_SINGULARITY
from .._kernels.ik.problem import Settings
from .._kernels.ik.search import search
from ..arrays import Array
from .branch_solver import BranchSolver, solver_for
from .options import DEFAULTS, Options
from .result import Rows
from .task_rank import true_constraints


def exact_solver(options: Options) -> BranchSolver | None:
    """What lists every solution, if the task is a whole pose with no joint spare or locked."""
    arm, settings = options.arm, options.settings
    plain = settings is DEFAULTS or (settings.constraints == 6 and not settings.has_slack)
    if plain and arm.dof <= 6 and (solver := solver_for(arm, options.frame)).lists_all:
        return solver
    return None


def solve_distant(options: Options, targets: Array, seeds: Array, rows: Rows) -> None:
    """Finish the rows that `solve_locally` left open. The arrays are flat, as it takes them."""
    solver = exact_solver(options)
    if not (solver and take_nearest_branch(solver, options.settings, targets, seeds, rows)):
        search_open_rows(options, targets, seeds, rows)


def take_nearest_branch(
    solver: BranchSolver, settings: Settings, targets: Array, seeds: Array, rows: Rows
) -> bool:
    """Returns whether that leaves no row open."""
    # Near a singularity only a close fit to a closed form beats restarts around the solution.
    outcome, level = SOME_IN_DOUBT, FAR_FROM_SEED
    if solver.fits_closely:
        level = NEAR_SINGULARITY
        outcome = nearest_closed.call(solver.plan, settings, targets, seeds, rows, level)
    if outcome == SOME_IN_DOUBT:
        outcome = nearest_general.call(solver.plan, settings, targets, seeds, rows, level)
    return outcome == NONE_OPEN


def search_open_rows(options: Options, targets: Array, seeds: Array, rows: Rows) -> None:
    arm, settings = options.arm, options.settings
    maybe_redundant = arm.dof <= settings.constraints and not exact_solver(options)
    if maybe_redundant and (fewer := true_constraints(options)) < arm.dof:
        settings = copy(settings)
        settings.constraints = fewer
    search.call(arm.packed, settings, targets, seeds, rows)
