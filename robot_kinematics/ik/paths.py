"""Follows straight lines between poses, on one branch.

Between two poses T_base_tip the origin moves as p(u) = (1 − u) p₀ + u p₁, in metres, and the axes
turn about one fixed axis, R(u) = R₀ exp(u log(R₀ᵀ R₁)). This is numerical continuation: u advances
in small steps, and each is solved from the state before it, so the joints cannot jump to another
branch. A step that fails or moves a joint too far is halved, and the path ends where none will do.
"""

import math
import operator
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .._kernels.ik.paths import Sample, follow, interpolate
from .._kernels.jit.records import table_dtype
from ..arrays import Array, checked
from ..errors import KinematicsError
from ..evaluation import joint_vectors
from ..joint_space import reading_slack, starting_at
from ..kinematics import forward_kinematics
from ..model import Arm
from ..spatial import check_transform
from .choice import candidates, costs_of
from .joint_path import JointPath, place
from .options import NO_SEED, Locked, Options, read_targets
from .path_collisions import Clearance, clearance_of
from .path_curve import MAX_SAMPLES
from .path_obstacles import blocked_joint, collision_words, explained, obstacle, status_ahead
from .result import IKStatus
from .solver import solve_batch

if TYPE_CHECKING:
    from ..collision import CollisionModel

_STARTS_TRIED = 48
_FRACTION = operator.attrgetter("fraction")
_DISTINCT = 0.2  # rad between two starts that are both worth trying


def check_count(name: str, count: int) -> None:
    if not (isinstance(count, int | np.integer) and 2 <= count <= MAX_SAMPLES):
        raise KinematicsError(f"{name} is {count!r:.80}; give a whole number, 2 to {MAX_SAMPLES}")


def straight_line(T_start: ArrayLike, T_end: ArrayLike, count: int = 50) -> Array:
    """`count` evenly spaced poses, both ends included, that turn the short way about one axis."""
    ends = check_transform("T_start", T_start), check_transform("T_end", T_end)
    check_count("count", count)
    poses = np.empty((count, 4, 4))
    interpolate.call(*ends, np.linspace(0.0, 1.0, count), poses)
    return poses


def solve_path(
    arm: Arm,
    poses: ArrayLike,
    seed: ArrayLike | None = None,
    *,
    start: ArrayLike | None = None,
    frame: str | None = None,
    position_only: bool = False,
    free_roll: str | None = None,
    tolerance: ArrayLike | None = None,
    locked: Locked = None,
    timeout: float | None = None,
    collisions: "CollisionModel | None" = None,
    collision_margin: float = 0.0,
    max_samples: int = MAX_SAMPLES,
) -> JointPath:
    """The joints that take the tip in straight lines through `poses` (T_base_tip), with no jump.

    With `start`, the path begins at that state and goes straight to the first pose. Otherwise it
    begins at the first pose, in the nearest solution to `seed` that is found to last. The other
    options are those of `solve_ik`, and hold between the poses too.
    """
    if seed is not None and start is not None:
        raise KinematicsError("give start (the path begins there) or seed (a hint), not both")
    check_count("max_samples", max_samples)
    name, given = ("seed", seed) if start is None else ("start", start)
    state = NO_SEED if given is None else checked(name, joint_vectors(arm, name, given), (arm.dof,))
    arm = arm if start is None else starting_at(arm, state)
    task = (arm, given is not None, frame, position_only, free_roll, tolerance, locked)
    options = Options(
        *task, timeout=timeout, collisions=collisions, collision_margin=collision_margin
    )
    targets = check_transform("poses", read_targets("poses", poses, position_only), batch=True)
    if targets.ndim > 3 or not 0 < targets.size // 16 < MAX_SAMPLES:
        raise KinematicsError(
            f"poses has shape {targets.shape}; give a list of 1 to {MAX_SAMPLES - 1} poses"
        )
    targets = targets.reshape(-1, 4, 4)
    if start is None:
        return _follow_best(options, targets, state, max_samples)
    lock_at_start(options, state)
    targets = np.concatenate([forward_kinematics(arm, state, frame)[None], targets])
    return _follow(options, targets, state, -1, max_samples)[0]


def lock_at_start(options: Options, start: Array) -> None:
    """A joint that reads next to the position where it is to be locked stays where it is."""
    arm, locks = options.arm, options.settings.lock_positions
    for k in np.flatnonzero(np.isfinite(locks[: arm.dof])).tolist():
        if abs(start[k] - locks[k]) > reading_slack(arm)[k]:
            raise KinematicsError(
                f"{arm.joint_names[k]} is locked at {locks[k]:.4g} but starts at {start[k]:.4g}; "
                "move the joint there first"
            )
        locks[k] = start[k]


def _follow_best(options: Options, targets: Array, seed: Array, most: int) -> JointPath:
    """The first path that lasts, or else the one that gets furthest."""
    arm, frame = options.arm, options.frame
    nearest = solve_batch(options, targets[0], seed)
    if not nearest.success:
        message = f"stopped at pose 0: {explained(nearest, options.collision_margin)}"
        nowhere = np.empty((0, arm.dof)), np.empty(0), 0.0
        return JointPath(arm, frame, nearest.status, message, *nowhere, options, nearest.pair)
    paths = []
    for start in _starts(options, targets[:1], nearest.q, seed if len(seed) else nearest.q):
        for _ in range(arm.dof + 1):
            path, hopeless = _follow(options, targets, start, 0, most)
            if path.status in (IKStatus.SOLVED, IKStatus.TIMEOUT):
                return path
            paths.append(path)
            if hopeless or options.late:
                return max(paths, key=_FRACTION)
            if (wound := _wound_back(path)) is None:
                break
            start = wound
    return max(paths, key=_FRACTION)


def _starts(options: Options, target: Array, nearest: Array, seed: Array) -> Iterator[Array]:
    """Distinct solutions for the first pose, nearest first."""
    yield nearest
    rows = candidates(options, target, seed[None])
    costs = costs_of(options, rows, seed[None])[0]
    tried = [nearest]
    for index in costs.argsort()[: np.isfinite(costs).sum()]:
        q = rows["q"][0, index]
        if len(tried) < _STARTS_TRIED and np.abs(tried - q).max(1).min() > _DISTINCT:
            tried.append(q)
            yield q


def _wound_back(path: JointPath) -> Array | None:
    """The same start, with a whole turn more room for a joint that ran into its limit."""
    if path.status == IKStatus.JOINT_LIMITS:
        arm, start = path.arm, path.samples[0].copy()
        k = blocked_joint(path._options, path.samples[-1])
        start[k] += math.copysign(math.tau, arm.lower[k] + arm.upper[k] - 2 * path.samples[-1, k])
        same_pose = np.allclose(*forward_kinematics(arm, [start, path.samples[0]], path.frame))
        if same_pose and arm.lower[k] <= start[k] <= arm.upper[k]:
            return start
    return None


def _follow(
    options: Options, targets: Array, start: Array, first: int, most: int
) -> tuple[JointPath, bool]:
    """From `start`, which is at targets[0]. That one has the number `first`.

    Also returns whether the path ends at a pose that no other start could reach either.
    """
    arm, settings, lines = options.arm, options.settings, len(targets) - 1
    room = min(2 * len(targets) + 2000, most)
    while True:
        rows = np.empty(room, table_dtype(Sample, arm.dof))
        count = follow.call(arm.packed, settings, targets.reshape(-1, 4), start, rows)
        if count < room:
            break
        if room == most:
            raise KinematicsError(f"the path needs over {most} samples; solve it in parts")
        room = min(8 * room, most)
    samples, progress = rows["q"][:count].copy(), rows["progress"][:count]
    end, hopeless = progress[-1], False
    collisions = options.collisions
    clear = clearance_of(options, collisions, samples) if collisions else Clearance(count)
    if clear.reached < count:
        end = np.interp(clear.place, np.arange(count), progress)
        samples, progress = samples[: clear.reached], progress[: clear.reached]
        status, reason = IKStatus.TIMEOUT, "the time ran out"
        if clear.pair:
            status = IKStatus.COLLISION
            reason = collision_words(clear.pair, options.collision_margin)
    elif end == lines:
        status, reason = IKStatus.SOLVED, ""
    else:
        ahead = status_ahead(options, targets, samples[-1], end)
        hopeless = ahead != IKStatus.SOLVED
        status, reason = obstacle(options, samples[-1], ahead)
    message = f"stopped {place(end + first)}: {reason}" if reason else "solved"
    fraction = float(progress[-1] / lines if lines else 1.0) if len(progress) else 0.0
    followed = samples, progress + first, fraction
    path = JointPath(
        arm, options.frame, status, message, *followed, options, clear.pair, clear.leeway
    )
    return path, hopeless
