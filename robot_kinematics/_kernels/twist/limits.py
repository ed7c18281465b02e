"""Step 4 of the law: the limits that the joints' motion obeys, whatever was asked of it.

Braking slows all joints alike. From the velocity x it covers the distance x * horizon, with

    horizon = max_j |x_j| / (2 PLANNED a_j) + period / 2
"""

import math

from ..jit.compiler import inline, kernel
from ..jit.primitives import Reals, at, sqrt, stack
from ..linalg.arrays import clip, copy
from ..linalg.vectors import norm
from ..rigid.model import Pair
from .state import Law, Plan

PLANNED = 0.85  # the share of the acceleration limit that plans use; the rest corrects them
_BACKLOG = 3.5  # braking distances that a twist's target may lead by: a reversal makes it 3
_SLACK = 0.15  # s of motion on top, for what it led by in a direction that was slower to start


@inline
def room_of(plan: Plan, j: int, direction: float) -> float:
    """How many units joint j can go that way. It is 0 for a joint that is outside already."""
    joint, q = plan.joints[j], plan.q[j]
    return max(joint.upper - q if direction > 0.0 else q - joint.lower, 0.0) / joint.unit


@inline
def speed_ratio(law: Law, twist: Pair) -> float:
    """A tip's speed over its cap."""
    return max(norm(twist[0]) / law.max_linear_speed, norm(twist[1]) / law.max_angular_speed)


@kernel
def hardest_joint(plan: Plan, x: Reals) -> tuple[float, int]:
    """The time that full deceleration takes to stop x, and the joint that takes it."""
    longest, joint = 0.0, 0
    for j in range(plan.dof):
        time = abs(x[j]) / plan.joints[j].max_acceleration
        if time > longest:
            longest, joint = time, j
    return longest, joint


@inline
def braking_horizon(plan: Plan, x: Reals) -> float:
    return 0.5 * (hardest_joint(plan, x)[0] / PLANNED + plan.period)


@inline
def longest_lead(law: Law) -> float:
    """The seconds of a twist by which its target may be ahead of the tool."""
    return _BACKLOG * law.horizon + _SLACK


@inline
def horizon_within(plan: Plan, distance: Reals) -> float:
    """The horizon of the fastest velocity that can stop after a joint `distance`."""
    quarter = 0.25 * plan.period
    return quarter + sqrt(quarter * quarter + 0.5 * hardest_joint(plan, distance)[0] / PLANNED)


@kernel
def _reachable_part(plan: Plan, wanted: Reals, steady: Reals, share: float) -> float:
    """The largest part of the way from `steady` to `wanted` whose end one period's acceleration
    can reach, or -1 if there is none. `share` of the limit also bounds the way itself."""
    least, most = 0.0, 1.0
    for j in range(plan.dof):
        reach = plan.joints[j].max_acceleration * plan.period
        change = abs(wanted[j] - steady[j]) + 1e-100
        turn = steady[j] - plan.x[j] if wanted[j] > steady[j] else plan.x[j] - steady[j]
        most = min(most, min(reach - turn, share * reach) / change)
        least = max(least, (-reach - turn) / change)
    return most if least <= most else -1.0


@kernel
def approach(plan: Plan, wanted: Reals, bend: Reals) -> None:
    """Change `wanted` to the velocity nearest it that one period's acceleration can reach, on the
    line from the one that keeps the tools' twists: x - `bend` period.

    Speeding up uses only the planned share, so that it takes as long as the planned stop.
    """
    n, steady, gain = plan.dof, stack(0.0, plan.dof), 0.0
    for j in range(n):
        steady[j] = plan.x[j] - bend[j] * plan.period
        gain += plan.x[j] * (wanted[j] - plan.x[j])
    share = PLANNED if gain >= 0.0 else 2.0
    part = _reachable_part(plan, wanted, steady, share)
    if part < 0.0:  # The path curves too much for this speed, so the tool leaves it a little.
        copy(steady, plan.x, n)
        part = _reachable_part(plan, wanted, steady, share)
    if part < 1.0:
        for j in range(n):
            wanted[j] = steady[j] + part * (wanted[j] - steady[j])


@kernel
def advance(plan: Plan, x: Reals) -> None:
    """The last guard: move the plan by x, within each joint's limits.

    A joint stays where full braking stops it before its position limit. Braking keeps that true,
    so the three limits never conflict.
    """
    dt = plan.period
    for j in range(plan.dof):
        joint, room = plan.joints[j], room_of(plan, j, x[j])
        speed, limit = min(abs(x[j]), joint.max_velocity), joint.max_acceleration
        if speed * (0.5 * speed + dt * limit) > room * limit:
            speed = 2.0 * room / (dt + sqrt(dt * dt + 2.0 * room / limit))
        plan.x[j] = clip(math.copysign(speed, x[j]), plan.x[j] - limit * dt, plan.x[j] + limit * dt)
        plan.q[j] += plan.x[j] * joint.unit * dt
    time = 2.0 * braking_horizon(plan, plan.x)
    for j in range(plan.dof):
        plan.ahead[j] = plan.q[j] + plan.x[j] * plan.joints[j].unit * time


@kernel
def write_output(plan: Plan) -> None:
    """The mean of the plan over the window.

    A mean keeps the plan's position, velocity and acceleration limits, and over a time T it bounds
    jerk by 2 a / T.
    """
    n, window = plan.dof, plan.window
    copy(at(plan.history, plan.oldest * n), plan.x, n)
    plan.oldest = plan.oldest + 1 if plan.oldest + 1 < window else 0
    plan.moves = False
    for j in range(n):
        total = behind = 0.0
        for k in range(window):
            row = plan.oldest + k
            velocity = plan.history[(row if row < window else row - window) * n + j]
            total += velocity
            behind += k * velocity
        weight = plan.joints[j].unit / window
        plan.output_qd[j] = total * weight
        plan.output[j] = plan.q[j] - behind * weight * plan.period
        plan.moves |= total != 0.0
