"""Chooses among a target's solutions: by manipulability or by room to the limits, clear of
collisions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.ik.batches import COLLISION, SOLVED, TIMEOUT
from .._kernels.ik.local import CENTRED, FROM_ROW, solve_locally
from ..arrays import Array
from ..joint_space import joint_units, sampling_range
from ..model import Arm
from .distant import exact_solver
from .options import Options
from .result import Rows, row_dtype
from .task_rank import task_singular_values, true_constraints

_STARTS = 128  # in one round
_ROUNDS = 8  # at most, while every solution collides
_BRANCHES = 16
_NEIGHBOURS = 12
_SPREADS = (0.6, 0.4, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01)  # of the neighbours, in turn
_TARGETS = 32  # at a time


def improve(options: Options, targets: Array, seeds: Array, rows: Rows) -> None:
    """Replace each solved row with the best solution that is clear, or mark it COLLISION.

    The arrays are flat, as kernels take them.
    """
    arm, collisions, margin = options.arm, options.collisions, options.collision_margin
    only_clear = collisions if options.prefer == "nearest" else None
    if only_clear and len(rows) == 1 and not only_clear.in_collision(rows["q"][0], margin):
        return  # the usual case, kept quick
    waiting = rows["status"] == SOLVED
    if only_clear:
        waiting &= only_clear.in_collision(rows["q"], margin)
    indices = waiting.nonzero()[0]
    seeds = seeds if len(seeds) else np.mean(sampling_range(arm), axis=0)
    seeds = np.broadcast_to(seeds.reshape(-1, arm.dof), (len(rows), arm.dof))
    for first in range(0, len(indices), _TARGETS):
        some = indices[first : first + _TARGETS]
        rows[some] = _choose(options, targets.reshape(-1, 4, 4)[some], seeds[some], rows[some])


def colliding_pairs(options: Options, rows: Rows) -> NDArray[Any] | None:
    """`IKResult.pair` for each row, or None if no row needs one."""
    collisions = options.collisions
    if collisions is None or COLLISION not in rows["status"].ravel().tolist():
        return None
    pairs = np.empty(rows.shape, object)
    for index in map(tuple, np.argwhere(rows["status"] == COLLISION)):
        pairs[index] = collisions.colliding_pair(rows["q"][index], options.collision_margin)
    return pairs


def candidates(options: Options, targets: Array, seeds: Array, round: int = 0) -> Rows:
    """Many rows for each target and its seed, of which the solutions are marked SOLVED."""
    if round == 0 and (solver := exact_solver(options)):
        found, counts, _ = solver.fill(targets, seeds, True, _BRANCHES)
        real = np.arange(_BRANCHES) < counts[:, None]
        starts = np.where(real[..., None], found, seeds[:, None])[:, : max(1, counts.max())]
    else:
        lower, upper = sampling_range(options.arm)
        starts = np.random.default_rng(round).uniform(lower, upper, (_STARTS, options.arm.dof))
    return _descend(options, targets, seeds, starts)


def costs_of(options: Options, rows: Rows, seeds: Array) -> Array:
    """Lower is better, and infinite is no use. Distance from the seed breaks ties."""
    usable = rows["status"] == SOLVED
    if options.collisions is not None:
        hits = options.collisions.in_collision(rows["q"][usable], options.collision_margin)
        usable[usable] = ~hits
    q = rows["q"][usable]
    cost = np.linalg.norm((q - seeds[usable.nonzero()[0]]) / joint_units(options.arm), axis=1)
    if options.prefer == "manipulability":
        cost = 1e-6 * cost - np.log(task_singular_values(options, q).prod(1) + 1e-12)
    elif options.prefer == "limits":
        room = _room(options.arm, q)
        cost = 1e-8 * cost - 1e-5 * room.sum(1) - room.min(1)
    costs = np.full(usable.shape, np.inf)
    costs[usable] = cost
    return costs


def _choose(options: Options, targets: Array, seeds: Array, best: Rows) -> Rows:
    arm, costs = options.arm, costs_of(options, best[:, None], seeds)[:, 0]

    def consider(some: NDArray[np.intp], rows: Rows) -> None:
        new = costs_of(options, rows, seeds[some])
        least = new.min(1)
        better = least < costs[some]
        best[some[better]] = rows[better, new.argmin(1)[better]]
        costs[some[better]] = least[better]

    everyone = some = np.arange(len(best))
    for round in range(2 if exact_solver(options) else _ROUNDS):
        if len(some) and not options.late:
            consider(some, candidates(options, targets[some], seeds[some], round))
            some = everyone[np.isinf(costs)]
    if arm.dof > true_constraints(options):
        random = np.random.default_rng(0)  # Climb along the self-motion.
        for spread in _SPREADS:
            if not options.late:
                steps = random.normal(0, spread, (_NEIGHBOURS, arm.dof)) * joint_units(arm)
                consider(everyone, _descend(options, targets, seeds, best["q"][:, None] + steps))
    best["status"][np.isinf(costs)] = TIMEOUT if options.late else COLLISION
    return best


def _descend(options: Options, targets: Array, seeds: Array, starts: Array) -> Rows:
    """A row for each target and each of its starts."""
    many = starts.shape[-2]
    rows = np.empty((len(targets), many), row_dtype(options.arm.dof))
    rows["q"] = starts
    flat = targets.repeat(many, 0).reshape(-1, 4), seeds.repeat(many, 0).reshape(-1)
    mode = CENTRED if options.prefer == "limits" else FROM_ROW
    solve_locally.call(options.arm.packed, options.settings, *flat, rows.reshape(-1), mode)
    return rows


def _room(arm: Arm, q: Array) -> Array:
    """Each joint's distance from its nearer limit, as a part of its range: 0 to 0.5."""
    span = arm.upper - arm.lower
    limited = np.isfinite(span) & (span > 0)
    room = np.minimum(q - arm.lower, arm.upper - q)
    return np.where(limited, room / np.where(limited, span, 1.0), 0.5)
