"""An arm that does not follow: brake, take the output back to it so that it cannot leap, wait."""

import math

from ..gate.following import Following, excursion
from ..jit.compiler import kernel
from ..linalg.arrays import add_to, copy
from .state import Law

FOLLOWING, BRAKING, RETURNING, WAITING = range(4)
_FEELER = 2e-4  # rad that the output waits ahead of a stalled arm, to see when it follows again


@kernel
def next_phase(law: Law, arm: Following, released: bool) -> None:
    """The command is `released` once it has ended or reversed."""
    stall, plan, j = law.stall, law.plan, law.stall.joint
    if stall.phase == BRAKING and not plan.moves:
        copy(stall.goal, plan.q, plan.dof)
        ahead = -excursion(arm, j, arm.reading[j])
        if ahead:
            copy(stall.goal, arm.reading, plan.dof)
            add_to(stall.goal, arm.sag, -1.0, plan.dof)
            stall.goal[j] += math.copysign(_FEELER * arm.servos[j].unit, ahead)
        stall.phase = RETURNING
    elif stall.phase == RETURNING and not plan.moves:
        stall.phase = WAITING
    elif stall.phase == WAITING and (released or not arm.stalled):
        stall.phase = FOLLOWING
