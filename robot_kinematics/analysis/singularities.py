"""Which directions the tip has lost at a state, and which part of the arm is the cause.

In J = U S V^T, the columns of U whose singular values are under the threshold are the lost twists,
in base axes and with lengths in units of `arm.length`. Joint i restores one at the rate
d s / d q_i = u^T (dJ/dq_i) v. The joint with the highest rate tells which kind it is.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, checked, positive
from ..joint_space import joint_units
from ..model import Arm
from ..singularity import SINGULAR_THRESHOLD
from .mobility import Mobility, mobility, scaled_jacobian

KINDS = {
    "shoulder": "the shoulder cannot move the wrist sideways",
    "elbow": "the arm is stretched or folded",
    "wrist": "the wrist's axes lie in one plane",
    "other": "the joints' motions depend on each other",
}
_STEP, _NUDGE = 1e-6, 0.2  # rad
_FEEBLE = 0.01
_COPLANAR = 0.35  # the volume that a wrist's three unit axes span, below which it is the cause
_ALONG = 0.7  # the cosine above which two directions count as parallel


class LostDirection(NamedTuple):
    kind: str  #: one of `KINDS`
    direction: Array  #: a unit (v / arm.length, w) in base axes, at the tip; its sign is free
    value: float  #: the speed along it for unit joint speed, dimensionless
    joint: str  #: the joint whose motion brings the direction back soonest


_Rated = tuple[LostDirection, float]  # with how fast its joint restores it, per rad


def lost_directions(
    arm: Arm, q: ArrayLike, threshold: float = SINGULAR_THRESHOLD, moves: Mobility | None = None
) -> list[LostDirection]:
    """The directions whose dimensionless singular value is below `threshold`, with each cause.

    Directions that the arm never has, such as a SCARA's tilt, do not count. Where two causes take
    away the same direction, it is listed for each.
    """
    q, moves = checked("q", q, (arm.dof,)), moves or mobility(arm)
    lost = _causes(arm, q, positive("threshold", threshold), moves, depth=2)
    return sorted((entry for entry, _ in lost), key=lambda entry: entry.value)


def _causes(arm: Arm, q: Array, threshold: float, moves: Mobility, depth: int) -> list[_Rated]:
    """If no one joint restores a direction, causes coincide. Moving a joint shows the rest."""
    found = list(_weak_directions(arm, q, threshold, moves))
    causes = [(entry, gain) for entry, gain in found if gain > _FEEBLE or not depth]
    for entry, gain in found:
        if gain > _FEEBLE or not depth:
            continue
        count = len(causes)
        for moved in q + _NUDGE * np.diag(joint_units(arm)):
            for other, rate in _causes(arm, moved, threshold, moves, depth - 1):
                known = other.kind in [cause.kind for cause, _ in causes]
                if rate > max(3 * gain, _FEEBLE / 10) and not known:
                    causes.append((entry._replace(kind=other.kind, joint=other.joint), rate))
        if len(causes) == count:
            causes.append((entry, gain))
    return causes


def _weak_directions(arm: Arm, q: Array, threshold: float, moves: Mobility) -> Iterator[_Rated]:
    """With U and V spanning the weak directions of tip and joints, U^T (dJ/dq_i) V tells how fast
    joint i restores each. Taking the strongest of those in turn separates the directions.
    """
    J = scaled_jacobian(arm, q, moves.position_only)
    U, values, Vt = np.linalg.svd(J)
    kept = int((values[: moves.rank] >= threshold).sum())
    U, V = U[:, kept:], Vt[kept:].T
    nearby = q + _STEP * np.diag(joint_units(arm))
    slopes = (scaled_jacobian(arm, nearby, moves.position_only) - J) / _STEP
    axes = scaled_jacobian(arm, q)[3:].T
    for _ in range(kept, moves.rank):
        left, gains, right = np.linalg.svd(U.T @ slopes @ V)
        joint = int(gains[:, 0].argmax())
        U, V = U @ left[joint], V @ right[joint].T
        direction = U[:, 0] * np.sign(U[np.abs(U[:, 0]).argmax(), 0])
        kind = _kind(axes, direction[:3], joint, moves)
        value = float(np.linalg.norm(direction @ J))
        yield LostDirection(kind, direction, value, arm.joint_names[joint]), gains[joint, 0]
        U, V = U[:, 1:], V[:, 1:]


def _kind(axes: Array, linear: Array, joint: int, moves: Mobility) -> str:
    """Name the singularity that `joint` undoes, from the joints' axes and the lost direction."""
    elbow = len(axes) - 4 if moves.rank == 6 else joint
    has_wrist = moves.rank == 6 or (moves.angular == 3 and moves.linear < 3)
    if has_wrist and joint >= len(axes) - 3 and abs(np.linalg.det(axes[-3:])) < _COPLANAR:
        return "wrist"
    if not axes[elbow].any():
        return "other" if moves.rank == 6 else "shoulder"
    sideways = abs(linear @ axes[elbow]) > _ALONG * np.linalg.norm(linear)
    if sideways or joint < elbow:
        return "shoulder"
    return "elbow" if joint == elbow else "other"
