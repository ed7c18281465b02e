"""Step 1 of the law for joint positions: e = target - q, and V is given or estimated.

Each arm's positions are a stream of their own, since two leader arms do not send in step.
"""

from ..jit.compiler import kernel
from ..jit.primitives import Reals, stack
from .posture import joint_gap
from .state import JOINT_TARGET, Law
from .streams import estimate, restart


@kernel
def follow_joints(law: Law, index: int, given: Reals, rates: Reals, compliances: Reals) -> None:
    """Set e and V of one arm's joints. One that rests only brakes, and does not give way."""
    plan, n, stream = law.plan, law.plan.dof, law.tools[index].joints
    change, velocity, goes_on = stack(0.0, n), stack(0.0, n), False
    for j in range(n):
        joint, change[j], velocity[j] = plan.joints[j], 0.0, 0.0
        if joint.arm == index and not joint.rests:
            if law.knows_rates:
                velocity[j] = rates[j] / joint.unit
            if joint.sampled and law.command == JOINT_TARGET:
                change[j], goes_on = joint_gap(plan, j, given[j], law.joint_sample[j]), True
    if not goes_on:
        restart(stream)
    estimate(stream, plan, change, law.knows_rates, velocity)
    for j in range(n):
        joint = plan.joints[j]
        if joint.arm != index:
            continue
        joint.sampled = not joint.rests
        if joint.rests:
            compliances[j], law.joint_sample[j] = 0.0, plan.q[j]
        else:
            law.task.error[j] = change[j] + joint_gap(plan, j, given[j], plan.q[j])
            law.task.velocity[j], law.joint_sample[j] = velocity[j], given[j]
