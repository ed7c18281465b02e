"""Closes the open rows of `solve_ik` with the nearest of all branches, checked like any answer."""

import math
from collections.abc import Callable

from ..ik.batches import SOLVED, UNSOLVED, Row, finish_row, read_problem
from ..ik.descent import CONVERGED, EXACT, descend
from ..ik.problem import Problem, Settings, set_task, squared_distance
from ..jit.clock import now
from ..jit.compiler import Entry, inline, kernel
from ..jit.primitives import Floats, Matrix, Reals, Table, at, row_of, stack
from ..linalg.arrays import copy
from .candidates import CERTAIN, Candidates, gather, most_candidates
from .correction import closed_branches
from .general import ROOM, Found, general_branches, unbounded_problem
from .loops import NO_FAMILY, Plan
from .queries import IN_DOUBT, Query, fit_turns, read_query, write_nearest

# What the entries return.
NONE_OPEN, SOME_OPEN, SOME_IN_DOUBT = range(3)

_ROUGHNESS = 1e-3  # how far a certain candidate may be from its solution


@inline
def _closed(query: Query, q: Reals) -> int:
    return closed_branches(query, q, 1)


@inline
def _nearest_candidate(query: Query, candidates: Candidates, q: Reals) -> tuple[int, float]:
    """Which is nearest within the limits, or -1; and the distance of the next."""
    model, best, first, second = query.plan.model, -1, math.inf, math.inf
    for i in range(candidates.count):
        copy(q, at(candidates.states, i * model.dof), model.dof)
        if fit_turns(query, True, q, _ROUGHNESS) < _ROUGHNESS:
            distance = math.sqrt(squared_distance(model, q, query.seed))
            second = min(second, max(first, distance))
            best, first = (i, distance) if distance < first else (best, first)
    return best, second


@kernel
def _general(query: Query, q: Reals) -> int:
    """Of candidates that are certain, only the nearest needs polishing."""
    plan, model, dof = query.plan, query.plan.model, query.plan.model.dof
    count = IN_DOUBT if plan.family == NO_FAMILY else _closed(query, q)
    if count != IN_DOUBT:
        return count
    problem, candidates = Problem(), Candidates()
    candidates.states = stack(0.0, most_candidates(plan) * dof)
    unbounded_problem(query, problem)
    gather(query, candidates)
    best, next_distance = _nearest_candidate(query, candidates, q)
    if candidates.trust == CERTAIN and best >= 0:
        start = at(candidates.states, best * dof)
        fit_turns(query, False, start)
        copy(q, start, dof)
        error = descend(problem, q, 1e-4 * CONVERGED, 2, 5.0, EXACT)
        stayed = squared_distance(model, q, start) < _ROUGHNESS**2
        inside = fit_turns(query, True, q) <= 0.0
        ahead = math.sqrt(squared_distance(model, q, query.seed)) < next_distance - _ROUGHNESS
        if error < CONVERGED and stayed and inside and ahead:
            return 1
    found = Found()
    found.states = stack(0.0, ROOM * dof)
    general_branches(query, problem, candidates, found)
    return write_nearest(found.states, found.distances, found.count, dof, q, 1)


@inline
def _keep_nearer(problem: Problem, row: Row, new: Row) -> None:
    model, seed = problem.model, problem.seed
    nearer = squared_distance(model, new.q, seed) < squared_distance(model, row.q, seed)
    if row.status == UNSOLVED or nearer:
        row.position_error, row.orientation_error = new.position_error, new.orientation_error
        copy(row.q, new.q, model.dof)
    row.status = SOLVED


def _entry(nearest: Callable[[Query, Reals], int]) -> Entry:
    def close_rows(
        plan: Plan, settings: Settings, targets: Matrix, seeds: Floats, rows: Table[Row], level: int
    ) -> int:
        """Serve the rows that `solve_locally` left with a status up to `level`."""
        query, problem, new, outcome = Query(), Problem(), Row(), NONE_OPEN
        query.plan, query.within_limits = plan, True
        set_task(problem, plan.model, settings)
        for index in range(len(rows)):
            row = row_of(rows, index)
            if row.status <= level and (index == 0 or now() < settings.deadline):
                read_query(query, targets, seeds, index)
                count = nearest(query, new.q)
                outcome = SOME_IN_DOUBT if count == IN_DOUBT else outcome
                read_problem(problem, targets, seeds, index)
                if count > 0 and finish_row(problem, new, UNSOLVED):
                    _keep_nearer(problem, row, new)
            if row.status < 0:
                outcome = max(outcome, SOME_OPEN)
        return outcome

    close_rows.__qualname__ = f"nearest{nearest.__name__}"  # Numba's cache files go by this name.
    return Entry(close_rows, nogil=True)


#: The first is quicker to compile, and enough unless it ends in doubt.
nearest_closed, nearest_general = _entry(_closed), _entry(_general)
