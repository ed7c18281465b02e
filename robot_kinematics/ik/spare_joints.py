"""All solutions of an arm with joints to spare: the branches at each value of those joints."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, as_floats, check_finite
from ..errors import KinematicsError, unknown_name
from ..model import Arm
from ..spatial import check_transform
from .branch_solver import BranchSolver, Counts, Flags
from .recognition import spread

Spare = ArrayLike | Mapping[str, ArrayLike] | None

SAMPLES = (16, 256)  # at first, and then for a target that those do not reach
MOST_VALUES = 100_000
_AT_ONCE = 50_000  # pairs of a target and a value


def spare_values(
    arm: Arm, solver: BranchSolver, spare: Spare, within_limits: bool
) -> dict[int, Array]:
    """The values that the caller gave, for each variable."""
    if spare is None:
        return {}
    if not isinstance(spare, Mapping):
        if len(solver.spare) != 1:
            raise KinematicsError(
                f"spare needs joints' names, as this arm has {len(solver.spare)} to spare; "
                f"give a mapping such as {{{arm.joint_names[0]!r}: 0.0}}"
            )
        spare = {solver.method.spare_joints[0]: spare}
    values = {}
    for name, given in spare.items():
        if name not in arm.joint_names:
            raise unknown_name("joint", name, arm.joint_names)
        k, numbers = arm.joint_names.index(name), as_floats(f"spare[{name!r}]", given).ravel()
        check_finite(f"spare[{name!r}]", numbers)
        if within_limits and ((numbers < arm.lower[k]) | (numbers > arm.upper[k])).any():
            raise KinematicsError(
                f"spare[{name!r}] must be within that joint's limits, {arm.lower[k]:g} to "
                f"{arm.upper[k]:g}, unless within_limits=False"
            )
        values[k] = np.unique(numbers)
    if not 0 < math.prod(map(len, values.values())) <= MOST_VALUES:
        raise KinematicsError(f"spare must give from 1 to {MOST_VALUES} combinations of values")
    return dict(sorted(values.items()))


def sweep(
    solver: BranchSolver, targets: Array, seeds: Array, within_limits: bool, given: dict[int, Array]
) -> tuple[Array, Counts, Flags]:
    """As `solver.solve_batch`, at every combination of the `given` values.

    Other spare joints take the seed's values, and `SAMPLES` that are spread over their ranges.
    """
    check_transform("T_base_tip", targets[0] if len(targets) == 1 else targets, batch=True)
    check_finite("seed", seeds)
    seeds = np.broadcast_to(seeds, (len(targets), solver.dof))
    sampled = [k for k in solver.spare if k not in given]
    waiting, parts = np.arange(len(targets)), []
    for count in SAMPLES if sampled else (0,):
        table = _table(solver, given, sampled, count)
        reached = np.zeros(len(targets), bool)
        step = max(1, _AT_ONCE // len(table))
        for start in range(0, max(len(waiting), 1), step):
            some = waiting[start : start + step]
            states = np.where(np.isnan(table), seeds[some, None], table).reshape(-1, solver.dof)
            owners = np.repeat(some, len(table))
            q, counts, singular = solver.solve_batch(targets[owners], states, within_limits)
            parts.append((q, np.repeat(owners, counts), singular))
            reached[parts[-1][1]] = True
        waiting = waiting[~reached[waiting]]
        if not len(waiting):
            break
    q, owners, singular = map(np.concatenate, zip(*parts))
    order = np.argsort(owners, kind="stable")
    return q[order], np.bincount(owners, minlength=len(targets)), singular[order]


def _table(solver: BranchSolver, given: dict[int, Array], sampled: list[int], count: int) -> Array:
    """A row for each setting of the spare joints, with NaN for "as in the seed"."""
    table = np.full((1 + count, solver.dof), np.nan)
    if sampled:
        # The odd offset keeps a sample from falling on a round value, where a seed may be.
        even = (np.arange(count)[:, None] + 0.4871) / count
        shares = even if len(sampled) == 1 else spread(count, len(sampled))
        lower, upper = solver.ranges
        table[1:, sampled] = lower[sampled] + shares * (upper - lower)[sampled]
    for k, values in given.items():
        table = np.repeat(table, len(values), 0)
        table[:, k] = np.resize(values, len(table))
    return table
