"""Whether targets can be reached, for maps: a fixed number of starts, and no search for a cause."""

import math

from ..jit.compiler import entry
from ..jit.primitives import Floats, Matrix, at, pointer
from ..rigid.model import Model
from .batches import read_problem
from .problem import Problem, Settings, copy_within_bounds, set_task
from .reach import beyond_reach
from .restarts import restart


@entry(nogil=True)
def find_states(
    model: Model, settings: Settings, targets: Matrix, no_seed: Floats, states: Matrix, starts: int
) -> None:
    """Set each row of `states` to a solution within limits, or its first number to NaN."""
    problem = Problem()
    set_task(problem, model, settings)
    for index in range(len(states)):
        q = at(pointer(states), index * model.dof)
        if read_problem(problem, targets, no_seed, index) and not beyond_reach(problem):
            copy_within_bounds(problem, problem.seed, q)
            if restart(problem, q, math.inf, 0, starts, 0):
                continue
        q[0] = math.nan
