"""Every solution of inverse kinematics."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._kernels.branches.candidates import try_loop
from .._kernels.branches.correction import solve_closed
from .._kernels.branches.general import solve_general
from .._kernels.branches.nearest import nearest_closed, nearest_general
from .._kernels.branches.queries import AT_LIMIT
from ..arrays import Array, as_floats, batch_shape
from ..errors import KinematicsError
from ..evaluation import joint_vectors
from ..joint_space import joint_units, periodic
from ..model import Arm
from .branch_solver import Counts, Flags, solver_for
from .options import flat_batch, read_targets
from .recognition import IkMethod
from .spare_joints import Spare, spare_values, sweep

MOST_VARIANTS = 100_000  # of one branch


class IkBranches(NamedTuple):
    """The solutions for one target or a batch."""

    q: Array  #: (rows, dof), target after target, and for each the nearest to its seed first
    counts: Counts  #: the number of rows for each target, in the batch's shape
    singular: Flags  #: for each row, whether the Jacobian loses rank there, as on a continuum

    def split(self) -> list[Array]:
        """The rows of each target."""
        ends = np.cumsum(self.counts).tolist()
        return [self.q[start:stop] for start, stop in zip([0, *ends], ends)]


def solve_ik_all(
    arm: Arm,
    T_base_tip: ArrayLike,
    within_limits: bool = True,
    *,
    seed: ArrayLike | None = None,
    frame: str | None = None,
    position_only: bool = False,
    spare: Spare = None,
    turns: bool = False,
) -> Any:
    """Every state that puts the tip at `T_base_tip`: (k, dof), one row a branch, k = 0 if none.

    A batch of targets gives a list of such arrays. Each row is right to 1e-5 m and rad.

    `seed` (zeros by default) sets the order, nearest first; each joint's whole turns; and which
    members stand for a continuum. `frame` replaces the tip. With `position_only`, the orientation
    is free and the target may be just x, y, z. With `turns`, every 2 pi variant within limits gets
    a row. An arm with joints to spare is solved at each value in `spare`: numbers for the joint
    that `ik_method` names, or {joint: numbers}. By default, the seed's value and an even spread.
    """
    if spare is None and not (turns or position_only):  # The short way for one target.
        solver = solver_for(arm, frame)
        target = as_floats("T_base_tip", T_base_tip)
        if target.shape == (4, 4) and not solver.spare:
            state = solver.zero if seed is None else joint_vectors(arm, "seed", seed)
            if state.ndim == 1:
                return solver.solve(target, state, bool(within_limits))
    branches = ik_branches(
        arm,
        T_base_tip,
        within_limits,
        seed=seed,
        frame=frame,
        position_only=position_only,
        spare=spare,
        turns=turns,
    )
    return branches.split() if branches.counts.ndim else branches.q


def ik_branches(
    arm: Arm,
    T_base_tip: ArrayLike,
    within_limits: bool = True,
    *,
    seed: ArrayLike | None = None,
    frame: str | None = None,
    position_only: bool = False,
    spare: Spare = None,
    turns: bool = False,
) -> IkBranches:
    """As `solve_ik_all`, with a batch's rows in one array, and saying which rows are singular."""
    within_limits = bool(within_limits)
    solver = solver_for(arm, frame, position_only)
    values = spare_values(arm, solver, spare, within_limits)
    solver = solver_for(arm, frame, position_only, tuple(values))
    targets = read_targets("T_base_tip", T_base_tip, position_only)
    seeds = solver.zero if seed is None else joint_vectors(arm, "seed", seed)
    shape = batch_shape({"T_base_tip": targets.shape[:-2], "seed": seeds.shape[:-1]})
    targets = np.ascontiguousarray(flat_batch(targets, shape, (4, 4)))
    if seeds.ndim > 1:
        seeds = np.ascontiguousarray(flat_batch(seeds, shape, (arm.dof,)))
    if solver.spare:
        q, counts, singular = sweep(solver, targets, seeds, within_limits, values)
    else:
        q, counts, singular = solver.solve_batch(targets, seeds, within_limits)
    if turns or solver.spare:
        owners = np.repeat(np.arange(len(counts)), counts)
        if turns:
            q, sources = _with_turns(arm, q, [k for k in range(arm.dof) if k not in solver.held])
            owners, singular = owners[sources], singular[sources]
        change = (q - (seeds if seeds.ndim == 1 else seeds[owners])) / joint_units(arm)
        order = np.lexsort((np.einsum("ij,ij->i", change, change), owners))
        q, singular, counts = q[order], singular[order], np.bincount(owners, minlength=len(counts))
    return IkBranches(q, counts.reshape(shape), singular)


def ik_method(arm: Arm, frame: str | None = None, position_only: bool = False) -> IkMethod:
    """How `solve_ik_all` solves this arm. This also compiles all that it needs for any target."""
    solver = solver_for(arm, frame, position_only)
    entries = [solve_closed, solve_general, try_loop]
    if solver.lists_all and not position_only:  # `solve_ik` needs these for a distant seed.
        entries += [nearest_closed, nearest_general]
    for entry in entries:
        entry.prepare()
    return solver.method


def _with_turns(arm: Arm, q: Array, variables: list[int]) -> tuple[Array, Counts]:
    """Each row with every choice of whole turns within limits, and the row that each came from.

    A joint keeps its one value if it lacks a limit, or if no turn brings it within them.
    """
    spans = arm.upper - arm.lower
    turning = [k for k in variables if periodic(arm)[k] and math.isfinite(spans[k])]
    if math.prod(1 + float(spans[k]) // math.tau for k in turning) > MOST_VARIANTS:
        raise KinematicsError(
            f"these limits give a branch more than {MOST_VARIANTS} variants; "
            "narrow them with arm.with_limits, or leave out turns"
        )
    sources = np.arange(len(q))
    for k in turning:
        lower, upper = arm.lower[k], arm.upper[k]
        first = np.ceil((lower - AT_LIMIT - q[:, k]) / math.tau)
        counts = (np.floor((upper + AT_LIMIT - q[:, k]) / math.tau) - first + 1).astype(int)
        fits = np.repeat(counts > 0, np.maximum(counts, 1))
        counts = np.maximum(counts, 1)
        whole = np.arange(counts.sum()) + np.repeat(first - (np.cumsum(counts) - counts), counts)
        q, sources = np.repeat(q, counts, 0), np.repeat(sources, counts)
        q[fits, k] = np.clip(q[fits, k] + math.tau * whole[fits], lower, upper)
    return q, sources
