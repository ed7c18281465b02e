"""Chooses among a target's solutions: by manipulability or by room to the limits, clear of
collisions."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .._kernels.ik import rows as ik_rows
from .._kernels.ik.local import CENTRED, FROM_ROW, solve_locally
from ..arrays import Array
from ..errors import unknown_name
from ..joint_space import joint_units, sampling_range
from ..model import Arm
from .branch_solver import BranchSolver
from .distant import exact_solver
from .options import check_collisions, is_late
from .result import STATUS
from .task_rank import task_singular_values, with_true_spare

if TYPE_CHECKING:
    from ..collision import CollisionModel

PREFERENCES = ("nearest", "manipulability", "limits")

_STARTS = 128  # in one round
_ROUNDS = 8  # at most, while every solution collides
_BRANCHES = 16
_NEIGHBOURS = 12
_SPREADS = (0.6, 0.4, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01)  # of the neighbours, in turn
_TARGETS = 32  # at a time


class Choice:
    """Holds `solve_ik`'s options, and applies those that its kernels know nothing of."""

    def __init__(
        self,
        arm: Arm,
        settings: Array,
        frame: str | None,
        prefer: str = "nearest",
        collisions: "CollisionModel | None" = None,
        margin: float = 0.0,
    ) -> None:
        if not isinstance(prefer, str) or prefer not in PREFERENCES:
            raise unknown_name("preference", prefer, PREFERENCES)
        self.margin = check_collisions(arm, collisions, margin)
        self.arm, self.settings, self.frame = arm, settings, frame
        self.prefer, self.collisions = prefer, collisions

    def improve(self, targets: Array, seeds: Array, rows: Array) -> None:
        """Replace each solved row with the best solution that is clear, or mark it COLLISION."""
        one = self.prefer == "nearest" and len(rows) == 1  # the usual case, kept quick
        if (
            one
            and self.collisions
            and not self.collisions.in_collision(rows[0, :STATUS], self.margin)
        ):
            return
        waiting = rows[:, STATUS] == ik_rows.SOLVED
        if self.prefer == "nearest" and self.collisions is not None:
            waiting &= self.collisions.in_collision(rows[:, :STATUS], self.margin)
        indices = waiting.nonzero()[0]
        for first in range(0, len(indices), _TARGETS):
            some = indices[first : first + _TARGETS]
            anchors = np.empty((len(some), self.arm.dof))
            anchors[:] = seeds[some] if seeds.ndim == 2 else seeds if len(seeds) else self._middle()
            rows[some] = self._choose(targets[some], anchors, rows[some])

    def candidates(self, targets: Array, anchors: Array, round: int = 0) -> Array:
        """Rows for each target, (targets, many, row), where the solutions are marked SOLVED."""
        if round == 0 and self._exact:
            found, counts, _ = self._exact.fill(targets, anchors, True, _BRANCHES)
            real = np.arange(_BRANCHES) < counts[:, None]
            most = max(1, counts.max())
            starts = np.where(real[..., None], found, anchors[:, None])[:, :most]
            return self._descend(targets, anchors, starts)
        lower, upper = sampling_range(self.arm)
        starts = np.random.default_rng(round).uniform(lower, upper, (_STARTS, self.arm.dof))
        return self._descend(targets, anchors, starts)

    @property
    def _exact(self) -> BranchSolver | None:
        return exact_solver(self.arm, self.settings, self.frame)

    def _choose(self, targets: Array, anchors: Array, best: Array) -> Array:
        costs = self.costs(best[:, None], anchors)[:, 0]

        def consider(some: NDArray[np.intp], rows: Array) -> None:
            offers = self.costs(rows, anchors[some])
            least = offers.min(1)
            better = least < costs[some]
            best[some[better]] = rows[better, offers.argmin(1)[better]]
            costs[some[better]] = least[better]

        everyone = some = np.arange(len(best))
        for round in range(2 if self._exact else _ROUNDS):
            if len(some) and not is_late(self.settings):
                consider(some, self.candidates(targets[some], anchors[some], round))
                some = everyone[np.isinf(costs)]
        if self.arm.dof > with_true_spare(self.arm, self.settings, self.frame)[ik_rows.SPARE]:
            random = np.random.default_rng(0)  # Climb along the self-motion.
            for spread in _SPREADS:
                if not is_late(self.settings):
                    steps = random.normal(0, spread, (_NEIGHBOURS, self.arm.dof))
                    starts = best[:, None, :STATUS] + steps * joint_units(self.arm)
                    consider(everyone, self._descend(targets, anchors, starts))
        best[np.isinf(costs), STATUS] = (
            ik_rows.TIMEOUT if is_late(self.settings) else ik_rows.COLLISION
        )
        return best

    def _descend(self, targets: Array, anchors: Array, starts: Array) -> Array:
        """A row for each target and each of its starts."""
        many = starts.shape[-2]
        rows = np.empty((len(targets), many, self.arm.dof + ik_rows.ROW_EXTRA))
        rows[..., :STATUS] = starts
        flat = targets.repeat(many, 0).reshape(-1, 4), anchors.repeat(many, 0).reshape(-1)
        mode = CENTRED if self.prefer == "limits" else FROM_ROW
        solve_locally.call(self.arm.packed, self.settings, *flat, rows.reshape(-1), mode)
        return rows

    def costs(self, rows: Array, anchors: Array) -> Array:
        """Lower is better, and infinite is no use. Distance from the anchor breaks ties."""
        usable = rows[..., STATUS] == ik_rows.SOLVED
        if self.collisions is not None:
            usable[usable] = ~self.collisions.in_collision(rows[usable, :STATUS], self.margin)
        q = rows[usable, :STATUS]
        cost = np.linalg.norm((q - anchors[usable.nonzero()[0]]) / joint_units(self.arm), axis=1)
        if self.prefer == "manipulability":
            values = task_singular_values(self.arm, self.settings, self.frame, q)
            cost = 1e-6 * cost - np.log(values.prod(1) + 1e-12)
        elif self.prefer == "limits":
            room = self._room(q)
            cost = 1e-8 * cost - 1e-5 * room.sum(1) - room.min(1)
        costs = np.full(usable.shape, np.inf)
        costs[usable] = cost
        return costs

    def _room(self, q: Array) -> Array:
        """Each joint's distance from its nearer limit, as a part of its range: 0 to 0.5."""
        span = self.arm.upper - self.arm.lower
        limited = np.isfinite(span) & (span > 0)
        room = np.minimum(q - self.arm.lower, self.arm.upper - q)
        return np.where(limited, room / np.where(limited, span, 1.0), 0.5)

    def _middle(self) -> Array:
        return np.mean(sampling_range(self.arm), axis=0)
