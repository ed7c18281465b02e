"""The two ends of a path: the way out of the margin, and the straight approach to the goal."""

import numpy as np

from .._kernels.collision.trees import BLOCKED
from ..arrays import Array
from ..collision.model import MARGIN_BORDER
from ..collision.proofs import Prover
from ..ik.paths import solve_path
from ..joint_space import joint_units
from ..kinematics import forward_kinematics
from ..spatial import transform
from .request import Request
from .result import NoPath, PlanStatus

_BEYOND = 1e-3  # m: how far past the margin the way out ends
_EXIT_STEPS = 30
_EXIT_STEP = 0.1  # rad


def lenient_prover(request: Request) -> Prover | None:
    """If the start is inside the margin, one for which those pairs only must come no nearer."""
    collisions = request.collisions
    if collisions is None or not request.margin:
        return None
    if not collisions.in_collision(request.start[None], request.margin + MARGIN_BORDER):
        return None
    pairs, margins = collisions._leaving_margins(request.start, request.margin)
    return collisions._scene.prover.with_max_margins(pairs, margins) if len(pairs) else None


def way_out(request: Request) -> Array | None:
    """A state outside the margin near the start, by Gauss-Newton steps on the distances."""
    assert request.collisions is not None
    arm, q = request.arm, request.start
    units = joint_units(arm) * ~request.locked
    for _ in range(_EXIT_STEPS):
        near = request.collisions.nearest(q, request.margin + _BEYOND)
        lacking = np.minimum(near.max_margins, request.margin) + _BEYOND - near.distances
        if lacking.max(initial=0.0) < _BEYOND / 2:
            return q
        rates = near.gradients[lacking > 0] * units
        step = np.linalg.lstsq(rates, lacking[lacking > 0], rcond=1e-2)[0]
        step *= _EXIT_STEP / max(float(np.linalg.norm(step)), _EXIT_STEP)
        q = np.where(request.locked, q, (q + step * units).clip(arm.lower, arm.upper))
    return None


def approach_to(request: Request, goal: Array) -> Array:
    """States along the tool's straight line into `goal`, with clear lines between them."""
    assert request.approach is not None
    arm, collisions = request.arm, request.collisions
    back = forward_kinematics(arm, goal, request.frame) @ transform(-request.approach)
    # An arm that can hold the tool's orientation along the line does so.
    task = request.task if arm.dof < 6 and not request.upright else {"frame": request.frame}
    locked = [name for name, lock in zip(arm.joint_names, request.locked) if lock] or None
    line = solve_path(arm, back[None], start=goal, **{**task, "locked": locked})
    if not line.success:
        reason = line.message.partition(": ")[2] or line.message
        raise NoPath(PlanStatus.NO_APPROACH, f"on the approach, {reason}")
    q = line.samples[::-1]
    if collisions is not None:
        verdicts = collisions._scene.prover.lines(q[:-1], q[1:], 0 * q[1:], request.margin)
        if (verdicts == BLOCKED).any():
            hits = collisions.in_collision(q, request.margin)
            worst = q[(hits if hits.any() else verdicts == BLOCKED).argmax()]
            raise request.collision(
                PlanStatus.NO_APPROACH, "on the approach", worst, request.margin
            )
    return q
