"""States near every solution of a target, from the closed form and from elimination."""

import numpy as np

from ..jit.compiler import entry, inline, kernel
from ..jit.primitives import Pointer, any_less, at, pointer, splat, stack
from ..layout import DOF
from ..linalg.vectors import Transform, load_matrix
from .closed import BRANCHES, closed_states
from .elimination import eliminate
from .loops import FAMILY, LEAST_MARGIN, LOOP_COUNT, LOOPS, MARGIN, WIDTH, reals
from .resultant import MOST
from .sets import short_way, within

HEALTHY = 1e-5
_CLOSE = 0.3

# How far candidates can be trusted.
PARTIAL = 0  # a solution may have none
COMPLETE = 1  # each solution has one
CERTAIN = 2  # and each is a solution, to several digits


@inline
def most_candidates(plan: Pointer) -> int:
    return BRANCHES + MOST * int(plan[LOOP_COUNT])


@inline
def _crowded(model: Pointer, states: Pointer, count: int) -> bool:
    """Whether two states are close, as beside a singularity, where rounding moves them far."""
    dof = int(model[DOF])
    for i in range(count):
        for j in range(i):
            if within(model, at(states, i * dof), at(states, j * dof), _CLOSE):
                return True
    return False


@kernel
def gather(
    model: Pointer, plan: Pointer, target: Transform, home: Pointer, states: Pointer
) -> tuple[int, int]:
    """Set `states`. Returns their count, and how far they can be trusted."""
    dof = int(model[DOF])
    block = stack(0.0, dof * WIDTH)
    q, size, complete = reals(block), 0, plan[FAMILY] > 0
    for first in range(0, BRANCHES if plan[FAMILY] else 0, WIDTH):
        _, clearance = closed_states(model, plan, splat(target, q[0]), home, first, q)
        # On exact geometry these are all the branches, unless an equation has vanished.
        complete &= not any_less(clearance, plan[MARGIN] - LEAST_MARGIN + 1e-12)
        for lane in range(WIDTH):
            for k in range(dof):
                states[size * dof + k] = block[k * WIDTH + lane]
            size += 1
    loop = at(plan, int(plan[LOOPS]))
    for attempt in range(int(plan[LOOP_COUNT])):
        if not complete:
            more, health = eliminate(model, loop, target, home, at(states, size * dof))
            if health == 1.0 and more and attempt == 0:  # No need for the closed form's.
                for k in range(more * dof):
                    states[k] = states[size * dof + k]
                return more, COMPLETE if _crowded(model, states, more) else CERTAIN
            size, complete, loop = size + more, health > HEALTHY, at(loop, int(loop[0]))
    return size, COMPLETE if complete else PARTIAL


@entry("f8[::1], f8[::1], f8[:, :, ::1], f8[:, ::1], f8[::1], f8[::1]")
def try_loop(
    model: np.ndarray,
    loop: np.ndarray,
    targets: np.ndarray,
    states: np.ndarray,
    misses: np.ndarray,
    healths: np.ndarray,
) -> None:
    """For each state and its target: how near elimination comes to that state, and its health."""
    dof = states.shape[1]
    candidates = stack(0.0, MOST * dof)
    for index in range(len(states)):
        q = at(pointer(states), index * dof)
        target = load_matrix(at(pointer(targets), 16 * index))
        count, healths[index] = eliminate(pointer(model), pointer(loop), target, q, candidates)
        misses[index] = 1.0
        for i in range(count):
            gap = 0.0
            for k in range(dof):
                gap += abs(short_way(pointer(model), k, candidates[i * dof + k] - q[k]))
            misses[index] = min(misses[index], gap)
