"""Whether targets can be reached, for maps: a fixed number of starts, and no search for a cause."""

import numpy as np

from ..jit.compiler import entry
from ..jit.primitives import at, pointer, stack
from ..layout import DOF
from .problem import problem_size
from .reach import beyond_reach
from .restarts import explore
from .rows import copy_within_bounds, read_row


@entry("f8[::1], f8[::1], f8[:, ::1], f8[::1], f8[:, ::1], i8", nogil=True)
def find_states(
    packed: np.ndarray,
    options: np.ndarray,
    targets: np.ndarray,
    no_seed: np.ndarray,
    states: np.ndarray,
    starts: int,
) -> int:
    """Set each row of `states` to a solution within limits, or its first number to NaN."""
    model, settings = pointer(packed), pointer(options)
    dof = int(model[DOF])
    problem, anchor = stack(0.0, problem_size(model)), stack(0.0, dof)
    for index in range(len(states)):
        q = at(pointer(states), index * dof)
        found = read_row(model, settings, targets, no_seed, index, problem, anchor)
        if found and not beyond_reach(model, problem):
            copy_within_bounds(model, problem, anchor, q)
            if explore(model, settings, problem, anchor, q, np.inf, 0, starts, 0):
                continue
        q[0] = np.nan
    return 0
