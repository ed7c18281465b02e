"""Offers each open result row the nearest of all branches, which must pass the same judge."""

import math
from collections.abc import Callable

import numpy as np

from ..ik.descent import CONVERGED, EXACT, descend
from ..ik.nearest import squared_distance
from ..ik.problem import problem_size
from ..ik.rows import DEADLINE, ROW_EXTRA, SOLVED, STATUS, UNSOLVED, finish_row, read_row
from ..jit.clock import now
from ..jit.compiler import Entry, entry, inline, kernel
from ..jit.primitives import Pointer, at, pointer, stack
from ..layout import DOF
from ..linalg.vectors import Transform
from .candidates import CERTAIN, gather, most_candidates
from .closed import closed_branches
from .general import DISTANCE, ROOM, branch_problem, general_branches, target_damping
from .loops import FAMILY
from .sets import IN_DOUBT, batch_item, bounded_seed, fit_turns, write_nearest

# What the entries return.
NONE_OPEN, SOME_OPEN, SOME_IN_DOUBT = range(3)

_BLURRED = 1e-3  # how far a certain candidate may be from its solution


@inline
def _closed(
    model: Pointer, plan: Pointer, target: Transform, _: float, seed: Pointer, q: Pointer
) -> int:
    return closed_branches(model, plan, target, seed, True, q, 1)


@inline
def _nearest_candidate(
    model: Pointer, seed: Pointer, home: Pointer, states: Pointer, size: int, q: Pointer
) -> tuple[int, float]:
    """Which of `size` candidates is nearest within the limits, or -1; and the next's distance."""
    dof, best, least, next_least = int(model[DOF]), -1, math.inf, math.inf
    for i in range(size):
        for k in range(dof):
            q[k] = states[i * dof + k]
        beyond = fit_turns(model, home, True, q, _BLURRED)
        if beyond < _BLURRED:
            distance = math.sqrt(squared_distance(model, q, seed))
            next_least = min(next_least, max(least, distance))
            best, least = (i, distance) if distance < least else (best, least)
    return best, next_least


@kernel
def _general(
    model: Pointer, plan: Pointer, target: Transform, damping: float, seed: Pointer, q: Pointer
) -> int:
    """Of candidates that are certain, only the nearest needs polishing."""
    count = _closed(model, plan, target, damping, seed, q) if plan[FAMILY] else IN_DOUBT
    if count != IN_DOUBT:
        return count
    dof = int(model[DOF])
    home, problem = stack(0.0, dof), stack(0.0, problem_size(model))
    states = stack(0.0, most_candidates(plan) * dof)
    bounded_seed(model, seed, True, home)
    branch_problem(model, plan, target, home, problem)
    size, trust = gather(model, plan, target, home, states)
    best, rival = _nearest_candidate(model, seed, home, states, size, q)
    if trust == CERTAIN and best >= 0:
        start = at(states, best * dof)
        fit_turns(model, home, False, start)
        for k in range(dof):
            q[k] = start[k]
        error = descend(model, problem, q, 1e-4 * CONVERGED, 2, 5.0, EXACT)
        stayed = squared_distance(model, q, start) < _BLURRED**2
        inside = fit_turns(model, home, True, q) <= 0.0
        ahead = math.sqrt(squared_distance(model, q, seed)) < rival - _BLURRED
        if error < CONVERGED and stayed and inside and ahead:
            return 1
    found, notes = stack(0.0, ROOM * dof), stack(0.0, 3 * ROOM)
    count = general_branches(
        model, plan, problem, damping, seed, home, True, states, size, trust, found, notes
    )
    return write_nearest(found, at(notes, DISTANCE), count, dof, q, 1)


def _offering(nearest: Callable[..., int]) -> Entry:
    def offer(
        packed: np.ndarray,
        options: np.ndarray,
        plan: np.ndarray,
        targets: np.ndarray,
        seeds: np.ndarray,
        rows: np.ndarray,
        level: int,
    ) -> int:
        """Serve the rows that `solve_locally` left with a status up to `level`."""
        model, settings = pointer(packed), pointer(options)
        dof, outcome = int(model[DOF]), NONE_OPEN
        problem, anchor = stack(0.0, problem_size(model)), stack(0.0, dof)
        new = stack(0.0, dof + ROW_EXTRA)
        for index in range(len(targets) // 4):
            row = at(pointer(rows), index * (dof + ROW_EXTRA))
            if row[dof + STATUS] <= level and (index == 0 or now() < settings[DEADLINE]):
                _, target, seed = batch_item(model, targets, seeds, index)
                damping = target_damping(at(pointer(targets), 16 * index), target)
                count = nearest(model, pointer(plan), target, damping, seed, new)
                outcome = SOME_IN_DOUBT if count == IN_DOUBT else outcome
                read_row(model, settings, targets, seeds, index, problem, anchor)
                if count > 0 and finish_row(model, settings, problem, anchor, new, UNSOLVED):
                    gain = squared_distance(model, row, seed) - squared_distance(model, new, seed)
                    if row[dof + STATUS] == UNSOLVED or gain > 0:
                        for k in range(dof + ROW_EXTRA):
                            row[k] = new[k]
                    row[dof + STATUS] = SOLVED
            if row[dof + STATUS] < 0:
                outcome = max(outcome, SOME_OPEN)
        return outcome

    offer.__qualname__ = f"offer{nearest.__name__}"  # Numba's cache files go by this name.
    return entry("f8[::1], f8[::1], f8[::1], f8[:, ::1], f8[::1], f8[::1], i8", nogil=True)(offer)


#: The first is quicker to compile, and enough unless it ends in doubt.
offer_closed, offer_general = _offering(_closed), _offering(_general)
