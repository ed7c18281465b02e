"""Runs one arm's plan on targets: the closed form first, and the general way where it doubts."""

import weakref
from typing import Any

import numpy as np
from numpy import empty
from numpy.typing import NDArray

from .._kernels.branches.correction import BRANCHES, solve_closed
from .._kernels.branches.general import ROOM, solve_general
from .._kernels.branches.queries import BAD_INPUT, IN_DOUBT
from .._kernels.jit.threads import split
from ..arrays import Array
from ..errors import KinematicsError
from ..joint_space import joint_ranges
from ..model import Arm
from .options import mended
from .recognition import recognise

Counts = NDArray[np.int64]
Flags = NDArray[np.bool_]

_NO_COUNTS, _NO_FLAGS = np.empty(0, np.int64), np.empty(0, bool)
_CHUNK = 512  # targets at a time, so that scratch space stays in the cache


class BranchSolver:
    """All solutions for one frame of one arm, with spare joints held at the seed's values.

    Targets and seeds must be C-contiguous floats of the right shapes. Their values are checked.
    """

    def __init__(
        self, arm: Arm, frame: str | None, position_only: bool, spare: tuple[int, ...]
    ) -> None:
        self.method, self.plan = recognise(arm, frame, position_only, spare)
        self.dof = arm.dof  # The arm itself would never be freed.
        self.closed_form = self.method.closed_form
        self.spare = [arm.joint_names.index(name) for name in self.method.spare_joints]
        self.held = np.flatnonzero(self.plan.held[:]).tolist()  # spare, or no use
        self.ranges = joint_ranges(arm)
        self.room = ROOM if self.method.name == "search" else 16  # for one target
        self.lists_all = not self.spare and self.method.name != "search"
        self.fits_closely = self.closed_form and self.method.mismatch < 1e-5
        self.zero = np.zeros(arm.dof)
        self._shape = (BRANCHES, arm.dof)

    def solve(self, target: Array, seed: Array, within_limits: bool) -> Array:
        """The rows for one target, nearest the seed first."""
        if self.closed_form:
            rows = empty(self._shape)
            count = solve_closed.call(self.plan, target, seed, within_limits, rows, _NO_COUNTS)
            if count >= 0:
                return rows[:count]
        rows = empty((self.room, self.dof))
        count = solve_general.call(
            self.plan, target, seed, within_limits, rows, _NO_COUNTS, _NO_FLAGS
        )
        if count == BAD_INPUT:
            return self.solve(mended(target, seed), seed, within_limits)
        return rows[:count]

    def fill(
        self, targets: Array, seeds: Array, within_limits: bool, room: int
    ) -> tuple[Array, Counts, Flags]:
        """The nearest `room` rows (n, room, dof), their counts (n,) and which are singular.

        `targets` is (n, 4, 4) and `seeds` is (dof,) or (n, dof). Rows past a count are not set.
        """
        size = targets.size // 16
        rows, counts = empty((size * room, self.dof)), empty(size, np.int64)
        singular = np.zeros(size * room, bool)
        flat = targets.reshape(-1, 4), seeds.reshape(-1)
        arguments = self.plan, *flat, within_limits, rows, counts
        if self.closed_form:
            outcome = solve_closed.call(*arguments)
        else:
            outcome = counts[:] = IN_DOUBT
        if outcome == IN_DOUBT:
            outcome = solve_general.call(*arguments, singular)
        if outcome == BAD_INPUT:
            return self.fill(mended(targets, seeds), seeds, within_limits, room)
        return rows.reshape(size, room, self.dof), counts, singular.reshape(size, room)

    def solve_batch(
        self, targets: Array, seeds: Array, within_limits: bool
    ) -> tuple[Array, Counts, Flags]:
        """All rows, target after target; the count for each target; and which rows are singular."""
        room = self.room

        def chunk(start: int, stop: int) -> tuple[Array, Counts, Flags]:
            own = seeds if seeds.ndim == 1 else seeds[start:stop]
            rows, counts, singular = self.fill(targets[start:stop], own, within_limits, room)
            used = np.flatnonzero(np.arange(room) < counts[:, None])
            return rows.reshape(-1, self.dof).take(used, 0), counts, singular.take(used)

        def work(start: int, stop: int) -> list[tuple[Array, Counts, Flags]]:
            return [chunk(i, min(i + _CHUNK, stop)) for i in range(start, stop, _CHUNK)]

        try:
            pieces = split(work, len(targets), 1000 if self.closed_form else 10)
        except KinematicsError:  # Name the place in the whole batch.
            mended(targets, seeds)
            raise
        nothing = empty((0, self.dof)), empty(0, np.int64), empty(0, bool)
        rows, counts, singular = zip(nothing, *(part for piece in pieces for part in piece))
        return np.concatenate(rows), np.concatenate(counts), np.concatenate(singular)


_solvers: dict[Any, BranchSolver] = {}  # by the arm's id, which is far quicker than a weak key


def solver_for(
    arm: Arm, frame: str | None = None, position_only: bool = False, spare: tuple[int, ...] = ()
) -> BranchSolver:
    """Made once for each arm and set of arguments, and freed with the arm."""
    try:
        return _solvers[id(arm), frame, position_only, spare]
    except (KeyError, TypeError):
        if not isinstance(arm, Arm):
            raise KinematicsError(f"arm must be an Arm from rk.load; got {arm!r:.80}") from None
    solver = BranchSolver(arm, frame, bool(position_only), spare)
    key = id(arm), frame, bool(position_only), spare
    if key not in _solvers:
        weakref.finalize(arm, _solvers.pop, key, None)
    return _solvers.setdefault(key, solver)
