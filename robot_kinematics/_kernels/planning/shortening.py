"""Shortens a path of clear lines, and rounds its corners. Each change is proved clear first.

Geraerts and Overmars, "Creating High-quality Paths for Motion Planning" (2007), describe pruning,
shortcuts, and partial shortcuts that straighten one joint at a time.
"""

from ..jit.clock import now
from ..jit.compiler import inline, kernel
from ..jit.primitives import Reals, stack
from ..linalg.arrays import copy
from .space import Space, between, distance, is_clear, state
from .trees import MOST_WAYPOINTS

_ROUNDS = 2
_WORTHWHILE = 0.005  # of the path's length: the least saving that a change is checked for
_FAR_SIGHT, _NEAR_SIGHT = 64, 3  # waypoints


@kernel
def path_length(space: Space, path: Reals, count: int) -> float:
    total = 0.0
    for i in range(count - 1):
        total += distance(space, state(space, path, i), state(space, path, i + 1))
    return total


@kernel
def _prune(space: Space, path: Reals, count: int, far: bool) -> int:
    """Go from each waypoint to the last in sight, of all or of the next few. Returns the count."""
    kept, i = 1, 0
    while i < count - 1:
        here, j = state(space, path, kept - 1), count - 1 - (i == 0)  # The whole line is blocked.
        j = min(j, i + (_FAR_SIGHT if far else _NEAR_SIGHT))
        while j > i + 1 and not is_clear(space, here, state(space, path, j)):
            j -= 1 + (j - i) // 8
        i = max(j, i + 1)
        copy(state(space, path, kept), state(space, path, i), space.dof)
        kept += 1
    return kept


@inline
def _detour(space: Space, a: Reals, b: Reals, c: Reals) -> float:
    return distance(space, a, b) + distance(space, b, c) - distance(space, a, c)


@kernel
def _cut_corners(space: Space, path: Reals, count: int, gain: float) -> int:
    """Replace waypoints by lines across their corners, where that saves `gain`."""
    dof, i = space.dof, 1
    before, after = stack(0.0, dof), stack(0.0, dof)
    while i < count - 1 and count < MOST_WAYPOINTS:
        a, b, c = state(space, path, i - 1), state(space, path, i), state(space, path, i + 1)
        for part in (0.5, 0.25):
            between(space, b, a, part, before)
            between(space, b, c, part, after)
            if _detour(space, before, b, after) < gain:
                break
            if is_clear(space, before, after):
                for k in range(count * dof - 1, (i + 1) * dof - 1, -1):
                    path[k + dof] = path[k]
                copy(b, before, dof)
                copy(c, after, dof)
                count, i = count + 1, i + 1
                break
        i += 1
    return count


@kernel
def _straighten_joints(space: Space, path: Reals, count: int, gain: float) -> None:
    """Let one joint after another pass each waypoint evenly, where that saves `gain`."""
    trial = stack(0.0, space.dof)
    for i in range(1, count - 1):
        a, b, c = state(space, path, i - 1), state(space, path, i), state(space, path, i + 1)
        for k in range(space.dof - 1, -1, -1):
            before, after = distance(space, a, b), distance(space, b, c)
            copy(trial, b, space.dof)
            trial[k] = a[k] + (c[k] - a[k]) * before / (before + after + 1e-300)
            shorter = distance(space, a, trial) + distance(space, trial, c) < before + after - gain
            if shorter and is_clear(space, trial, c) and is_clear(space, a, trial):
                b[k] = trial[k]


@kernel
def shorten(space: Space, path: Reals, count: int) -> int:
    """Returns the new count of waypoints."""
    for turn in range(_ROUNDS):
        if count <= 2 or now() > space.deadline:
            break
        count = _prune(space, path, count, turn == 0)
        gain = _WORTHWHILE * path_length(space, path, count)
        if turn < _ROUNDS - 1:
            _straighten_joints(space, path, count, gain)
        count = _cut_corners(space, path, count, gain)
    return count
