"""`solve_ik`: one solution for each target."""

import math
from typing import TYPE_CHECKING

from numpy import ascontiguousarray, empty
from numpy.typing import ArrayLike

from .._kernels.ik.local import FROM_SEED, solve_locally
from .._kernels.ik.rows import ROW_EXTRA
from .._kernels.ik.search import search
from .._kernels.jit.threads import split
from ..arrays import FLOAT, Array, batch_shape
from ..evaluation import joint_vectors
from ..model import Arm
from .choice import Choice
from .distant import solve_distant
from .options import (
    DEFAULTS,
    NO_SEED,
    Locked,
    explain_refusal,
    flat_batch,
    pack_settings,
    read_targets,
)
from .result import IKResult

if TYPE_CHECKING:
    from ..collision import CollisionModel

_GRAIN = 200
_CHUNK = 4096  # targets at a time, which bounds the scratch memory


def solve_ik(
    arm: Arm,
    T_base_tip: ArrayLike,
    seed: ArrayLike | None = None,
    *,
    frame: str | None = None,
    position_only: bool = False,
    free_roll: str | None = None,
    tolerance: ArrayLike | None = None,
    locked: Locked = None,
    max_joint_change: ArrayLike | None = None,
    prefer: str = "nearest",
    timeout: float | None = None,
    collisions: "CollisionModel | None" = None,
    collision_margin: float = 0.0,
) -> IKResult:
    """A state within limits that puts the tip at `T_base_tip`, to 1e-5 m and 1e-5 rad.

    With a `seed` it is the nearest such state; without, any one, and the same at every call.
    Targets and seeds may be batches, or one may serve a whole batch of the other.

    - `frame`: the link or added frame to place, instead of the tip.
    - `position_only`: any orientation will do. The target may then be a point.
    - `free_roll`: "x", "y" or "z". Only that axis of the frame must point as the target's does.
    - `tolerance`: the error allowed along and about the target's x, y and z, in m and rad, as six
      numbers or as (position, orientation). 0 is exact and inf is free.
    - `locked`: names of joints that stay at the seed, or a mapping from names to positions.
    - `max_joint_change`: how far from the seed a joint may end. One number, or one for each.
    - `prefer`: "nearest" the seed, the best "manipulability", or furthest from the "limits".
    - `timeout`: seconds for the whole call, after which the search stops.
    - `collisions`: a model in which the answer must be clear by `collision_margin` metres.
    """
    settings = DEFAULTS
    if position_only or not (
        frame is free_roll is tolerance is locked is max_joint_change is timeout is None
    ):
        task = (frame, position_only, free_roll, tolerance, locked)
        settings = pack_settings(arm, seed is not None, *task, max_joint_change, timeout)
    choice = None
    if collisions is not None or prefer != "nearest":
        choice = Choice(arm, settings, frame, prefer, collisions, collision_margin)
    try:
        target = ascontiguousarray(T_base_tip, FLOAT)
        state = NO_SEED if seed is None else ascontiguousarray(seed, FLOAT)
    except (TypeError, ValueError, OverflowError):
        pass
    else:  # One target is the urgent case. The kernels check it.
        if target.ndim == 2 and state.ndim == 1:
            row = empty(arm.dof + ROW_EXTRA)
            if seed is None:
                unsolved = search.call(arm.packed, settings, target, state, row)
            elif len(state):
                unsolved = solve_locally.call(arm.packed, settings, target, state, row, FROM_SEED)
                if unsolved > 0:
                    solve_distant(arm, settings, frame, target, state, row)
            else:
                unsolved = -1
            if unsolved >= 0:
                if choice:
                    choice.improve(target[None], state, row[None])
                return IKResult(row)
    targets = read_targets("T_base_tip", T_base_tip, position_only)
    seeds = NO_SEED if seed is None else joint_vectors(arm, "seed", seed)
    return IKResult(solve_batch(arm, settings, frame, choice, targets, seeds))


def solve_batch(
    arm: Arm,
    settings: Array,
    frame: str | None,
    choice: Choice | None,
    targets: Array,
    seeds: Array,
) -> Array:
    """The general case, which also explains bad input."""
    leading = batch_shape({"T_base_tip": targets.shape[:-2], "seed": seeds.shape[:-1]})
    count = math.prod(leading)
    rows = empty((count, arm.dof + ROW_EXTRA))
    all_targets = flat_batch(targets, leading, (4, 4))
    all_seeds = seeds if seeds.ndim == 1 else flat_batch(seeds, leading, (arm.dof,))

    def solve(start: int, stop: int) -> bool:
        for first in range(start, stop, _CHUNK):
            part = slice(first, min(first + _CHUNK, stop))
            T = ascontiguousarray(all_targets[part])
            states = seeds if seeds.ndim == 1 else ascontiguousarray(all_seeds[part])
            flat = (T.reshape(-1, 4), states.reshape(-1), rows[part].reshape(-1))
            if states is NO_SEED:
                unsolved = search.call(arm.packed, settings, *flat)
            elif (unsolved := solve_locally.call(arm.packed, settings, *flat, FROM_SEED)) > 0:
                solve_distant(arm, settings, frame, *flat)
            if unsolved < 0:
                return False
            if choice:
                choice.improve(T, states, rows[part])
        return True

    if not all(split(solve, count, _GRAIN)):
        raise explain_refusal("T_base_tip", targets, seeds)
    return rows.reshape(*leading, arm.dof + ROW_EXTRA)
