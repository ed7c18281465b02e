"""`solve_ik`: one solution for each target."""

import math
from typing import TYPE_CHECKING

from numpy import ascontiguousarray, empty
from numpy.typing import ArrayLike

from .._kernels.ik.local import FROM_SEED, solve_locally
from .._kernels.ik.search import search
from .._kernels.jit.threads import split
from ..arrays import FLOAT, NOT_FLOATS, Array, batch_shape, positive
from ..errors import KinematicsError
from ..evaluation import joint_vectors
from ..model import Arm
from .branch_solver import solver_for
from .choice import colliding_pairs, improve
from .distant import search_open_rows, solve_distant, take_nearest_branch
from .options import DEFAULTS, NO_SEED, Locked, Options, flat_batch, mended, read_targets
from .result import IKResult, Rows, blank_rows, row_dtype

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

    With a `seed` it is the nearest that is found: a solution within 0.4 rad if there is one, and
    otherwise the best of all branches or, with joints to spare, of several starts. There a nearer
    one may exist. Without a seed it is any one. The same call gives the same answer.
    Targets and seeds may be batches, or one may serve a whole batch of the other. A rotation that
    is off by under 0.01, as from rounding, counts as the nearest true one.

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
      After `COLLISION`, the result's `pair` names the bodies at fault.
    """
    options = None  # One target with no options is the urgent case.
    task = frame is free_roll is tolerance is locked is max_joint_change is None
    if timeout is not None:  # The descent from a seed needs no deadline.
        timeout, task = positive("timeout", timeout), task and seed is not None
    if position_only or not task or collisions is not None or prefer != "nearest":
        options = Options(
            arm,
            seed is not None,
            frame,
            position_only,
            free_roll,
            tolerance,
            locked,
            max_joint_change,
            prefer,
            timeout,
            collisions,
            collision_margin,
        )
    try:
        target = ascontiguousarray(T_base_tip, FLOAT)
        state = NO_SEED if seed is None else ascontiguousarray(seed, FLOAT)
    except NOT_FLOATS:
        pass
    else:  # The kernels check the rest.
        if target.ndim == 2 and state.ndim == 1 and (seed is None or len(state)):
            rows = next(blank_rows(arm.dof))
            if options is not None:
                if _solve(options, target, state, rows):
                    return IKResult(row := rows[0, ...], colliding_pairs(options, row))
            elif seed is None:
                if search.call(arm.packed, DEFAULTS, target, state, rows) >= 0:
                    return IKResult(rows[0, ...])
            else:
                unsolved = solve_locally.call(arm.packed, DEFAULTS, target, state, rows, FROM_SEED)
                if unsolved > 0 and timeout is not None:
                    solve_distant(Options(arm, timeout=timeout), target, state, rows)
                elif unsolved > 0 and not (
                    arm.dof <= 6
                    and (solver := solver_for(arm)).lists_all
                    and take_nearest_branch(solver, DEFAULTS, target, state, rows)
                ):
                    search_open_rows(Options(arm), target, state, rows)
                if unsolved >= 0:
                    return IKResult(rows[0, ...])
    targets = read_targets("T_base_tip", T_base_tip, position_only)
    seeds = NO_SEED if seed is None else joint_vectors(arm, "seed", seed)
    return solve_batch(options or Options(arm, timeout=timeout), targets, seeds)


def _solve(options: Options, targets: Array, seeds: Array, rows: Rows) -> bool:
    """The arrays are flat, as kernels take them. False if the input is bad."""
    model, settings = options.arm.packed, options.settings
    if seeds is NO_SEED:
        unsolved = search.call(model, settings, targets, seeds, rows)
    elif (unsolved := solve_locally.call(model, settings, targets, seeds, rows, FROM_SEED)) > 0:
        solve_distant(options, targets, seeds, rows)
    if unsolved >= 0 and (options.collisions or options.prefer != "nearest"):
        improve(options, targets, seeds, rows)
    return unsolved >= 0


def solve_batch(options: Options, targets: Array, seeds: Array) -> IKResult:
    """The general case, which also explains bad input."""
    arm = options.arm
    leading = batch_shape({"T_base_tip": targets.shape[:-2], "seed": seeds.shape[:-1]})
    rows = empty(math.prod(leading), row_dtype(arm.dof))
    all_targets = flat_batch(targets, leading, (4, 4))
    all_seeds = seeds if seeds.ndim == 1 else flat_batch(seeds, leading, (arm.dof,))

    def solve(start: int, stop: int) -> None:
        for first in range(start, stop, _CHUNK):
            part = slice(first, min(first + _CHUNK, stop))
            T = ascontiguousarray(all_targets[part])
            states = seeds if seeds.ndim == 1 else ascontiguousarray(all_seeds[part]).reshape(-1)
            while not _solve(options, T.reshape(-1, 4), states, rows[part]):
                T = mended(T, states)

    try:
        split(solve, len(rows), _GRAIN)
    except KinematicsError:  # Name the place in the whole batch.
        mended(targets, seeds)
        raise
    return IKResult(rows.reshape(leading), colliding_pairs(options, rows.reshape(leading)))
