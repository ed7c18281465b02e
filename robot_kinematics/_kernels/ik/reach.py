"""A quick test for targets that are plainly out of reach."""

import math

from ..jit.compiler import kernel
from ..jit.primitives import Pointer
from ..layout import (
    FRAME_PLACEMENT,
    LENGTH,
    LOWER,
    MULTIPLIER,
    OFFSET,
    PARENT,
    PLACEMENT,
    SLIDES,
    UPPER,
    VARIABLE,
)
from ..linalg.vectors import dot, load_transform, load_vector, rotate, subtract, unrotate
from ..rigid.poses import body_record, frame_body, variable_record
from .problem import ACCURACY, FRAME, LOOSE, SLACK, TARGET


@kernel
def beyond_reach(model: Pointer, problem: Pointer) -> bool:
    """Whether the target is further from the first joint than the links laid end to end."""
    frame = int(problem[FRAME])
    index = frame_body(model, frame)
    target = load_transform(problem, TARGET)
    tool = load_transform(model, frame + FRAME_PLACEMENT)
    point, link = target[3], tool[3]
    if not problem[LOOSE]:  # The orientation fixes where the last joint is.
        point, link = subtract(point, rotate(target, unrotate(tool, link))), (0.0, 0.0, 0.0)
    slack = load_vector(problem, SLACK)
    reach = math.sqrt(dot(slack, slack)) + 2.0 * ACCURACY * (1.0 + model[LENGTH])
    while index >= 0:
        body = body_record(model, index)
        reach += math.sqrt(dot(link, link))
        if body[SLIDES]:
            joint = variable_record(model, int(body[VARIABLE]))
            stroke = max(abs(joint[LOWER]), abs(joint[UPPER]))
            reach += abs(body[MULTIPLIER]) * stroke + abs(body[OFFSET])
        link, index = load_vector(body, PLACEMENT + 9), int(body[PARENT])
    gap = subtract(point, link)
    return dot(gap, gap) > reach * reach
