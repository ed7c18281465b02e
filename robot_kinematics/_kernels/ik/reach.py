"""A quick test for targets that are plainly out of reach, by the triangle inequality."""

from ..jit.compiler import kernel
from ..linalg.vectors import ZERO, load_vector, norm, rotate, subtract, unrotate
from .problem import ACCURACY, Problem


@kernel
def beyond_reach(problem: Problem) -> bool:
    """Whether the target is further from the first joint than the links laid end to end."""
    model, target = problem.model, problem.target
    index, tool = model.frames[problem.frame].body, model.frames[problem.frame].placement
    point, link = target[3], tool[3]
    if not problem.settings.has_slack:  # The orientation fixes where the last joint is.
        point, link = subtract(point, rotate(target, unrotate(tool, link))), ZERO
    reach = norm(load_vector(problem.settings.slack, 0)) + 2.0 * ACCURACY * (1.0 + model.length)
    while index >= 0:
        body = model.bodies[index]
        reach += norm(link)
        if body.slides:
            variable = model.variables[body.variable]
            stroke = max(abs(variable.lower), abs(variable.upper))
            reach += abs(body.multiplier) * stroke + abs(body.offset)
        link, index = body.placement[3], body.parent
    return norm(subtract(point, link)) > reach
