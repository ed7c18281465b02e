"""What spare joints do: a motion in the null space, which does not move the tools.

It leads toward the posture if there is one. Otherwise it leads away from position limits, and up
the gradient of log manipulability, sum_i (d sigma_i / dq) / sigma_i. Liegeois, "Automatic
supervisory control of the configuration and behavior of multibody mechanisms" (1977).
"""

import math

from ..jit.compiler import kernel
from ..jit.primitives import Reals, at, sqrt
from ..linalg.arrays import add_to, assign, clear, inner
from .limits import room_of
from .state import Law, Plan

_PACE = 2.0  # the most spare motion, over the tools' own. So it ends when they stop.
_NEAR = 0.05  # rad from the posture, within which the pull toward it fades
_REPELS = 0.8  # rad from a limit
_DEXTERITY = 0.4  # the weight of log manipulability beside the limits' repulsion


@kernel
def joint_gap(plan: Plan, j: int, goal: float, start: float) -> float:
    """goal - start in units, the short way round for a continuous joint."""
    gap, joint = goal - start, plan.joints[j]
    return (
        gap - math.tau * math.floor(gap / math.tau + 0.5) if joint.continuous else gap
    ) / joint.unit


@kernel
def spare_velocity(law: Law, x: Reals) -> None:
    plan, task, n = law.plan, law.task, law.plan.dof
    clear(x, n)
    if task.rank in (0, n):
        return
    for j in range(n):
        if law.has_posture:
            x[j] = (
                plan.joints[j].has_posture
                * joint_gap(plan, j, plan.joints[j].posture, plan.q[j])
                / _NEAR
            )
        else:
            below, above = room_of(plan, j, -1.0), room_of(plan, j, 1.0)
            reach = min(_REPELS, 0.5 * (below + above)) + 1e-12
            x[j] = 4.0 * (max(1.0 - below / reach, 0.0) ** 2 - max(1.0 - above / reach, 0.0) ** 2)
    speed = 0.0
    for i in range(task.rank):
        if not law.has_posture:
            add_to(x, at(task.slopes, i * n), _DEXTERITY / max(task.sigma[i], law.threshold), n)
        speed += (task.sigma[i] * inner(at(task.V, i * n), plan.x, n)) ** 2
    for i in range(task.rank):
        add_to(x, at(task.V, i * n), -inner(at(task.V, i * n), x, n), n)
    # At a singularity, spare motion and a lost direction cannot be told apart.
    fade = min(max(task.sigma[task.rank - 1], 0.0) / law.threshold, 1.0) ** 2
    assign(x, x, fade * _PACE * sqrt(speed / (1.0 + inner(x, x, n))), n)
