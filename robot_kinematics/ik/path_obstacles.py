"""Finds out what stops a path, and says it in words."""

import numpy as np

from .._kernels.ik.batches import UNSOLVED
from .._kernels.ik.paths import TOOL_STEP, interpolate
from .._kernels.ik.search import search
from ..arrays import Array
from ..joint_space import joint_units
from .options import Options
from .result import IKResult, IKStatus, row_dtype


def status_ahead(options: Options, targets: Array, q: Array, progress: float) -> IKStatus:
    """Whether any state at all reaches the pose a little further along than `progress`."""
    arm, (line, part) = options.arm, divmod(progress, 1)
    first, last = targets[int(line) : int(line) + 2]
    length = np.linalg.norm(last[:3, 3] - first[:3, 3]) / arm.length
    further = min(1.0, part + min(0.02, TOOL_STEP / (length + 1e-12)))
    ahead, row = np.empty((1, 4, 4)), np.empty(1, row_dtype(arm.dof))
    interpolate.call(first, last, np.array([further if length > 0.01 else 1.0]), ahead)
    row["q"], row["status"] = q, UNSOLVED
    search.call(arm.packed, options.settings, ahead[0], q, row)
    return IKStatus(row["status"].item())


def obstacle(options: Options, q: Array, ahead: IKStatus) -> tuple[IKStatus, str]:
    """Why the path cannot go on from q."""
    arm = options.arm
    if options.late:
        return IKStatus.TIMEOUT, "the time ran out"
    if ahead == IKStatus.OUT_OF_REACH:
        too_few = arm.dof < options.settings.constraints
        hint = "; this arm cannot hold every orientation, so try position_only or free_roll"
        return IKStatus.OUT_OF_REACH, "the path leaves the workspace" + hint * too_few
    k = blocked_joint(options, q)
    if min(q[k] - arm.lower[k], arm.upper[k] - q[k]) < 1e-3:
        return IKStatus.JOINT_LIMITS, f"{arm.joint_names[k]} meets its limit at {q[k]:.4g}"
    return IKStatus.SINGULARITY, IKStatus.SINGULARITY.explanation


def collision_words(pair: tuple[str, str], margin: float) -> str:
    first, second = pair
    return f"{first} comes within {margin:g} m of {second}" if margin else f"{first} hits {second}"


def explained(result: IKResult, margin: float) -> str:
    """Why one solve ended, with the pair at fault after a collision."""
    reason = result.status.explanation
    return f"{reason}: {collision_words(result.pair, margin)}" if result.pair else reason


def blocked_joint(options: Options, q: Array) -> int:
    """The joint nearest to a limit, of those that are not locked."""
    arm = options.arm
    room = np.minimum(q - arm.lower, arm.upper - q) / joint_units(arm)
    return int(np.where(options.free_joints, room, np.inf).argmin())
