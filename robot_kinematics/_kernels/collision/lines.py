"""Proves straight lines in joint space clear, at every point and not only at samples.

A line is cut into a block of equal parts. Each part that is neither proved clear nor blocked is
cut again, until none is left or the parts are too many or too small to tell.
"""

from typing import Any

from ..jit.compiler import entry, inline, kernel
from ..jit.primitives import Ints, Matrix, Pointer, Reals, as_lanes, at, pointer, splat, stack
from ..jit.singles import SINGLE, SINGLES, first_lane
from .blocks import BODY_SIZE, Block
from .descent import MOST_DOUBTS, check_block
from .trees import BLOCKED, CLEAR, CLEAR_OF_SURFACES, UNSURE, Check, Groups

_MOST_PARTS = 2048
_FINEST = 1e-5  # rad or m: half a part, summed over the joints


@inline
def _every_lane(count: int) -> int:
    return (1 << count) - 1


@kernel
def is_clear_line(check: Check, start: Reals, end: Reals, stray: Reals) -> bool:
    """Whether the line is proved clear, and so is all within `stray` of it in each joint."""
    model, block = check.scene.model, Block()
    dof = model.dof
    singles = stack(SINGLE, SINGLES * (3 * dof + 1 + BODY_SIZE * (model.body_count + 1)))
    block.q, block.dq, block.stray = (
        singles,
        at(singles, SINGLES * dof),
        at(singles, 2 * SINGLES * dof),
    )
    places, block.room = at(singles, 3 * SINGLES * dof), at(singles, SINGLES * (3 * dof + 1))
    block.doubts, block.one_motion = stack(0, 4 * MOST_DOUBTS), True
    middles, doubtful = stack(0.0, _MOST_PARTS), stack(0.0, _MOST_PARTS)
    q, dq, along, length = as_lanes(block.q), as_lanes(block.dq), as_lanes(places), 0.0
    for k in range(dof):
        as_lanes(block.stray)[k] = splat(stray[k], q[0])
        length += abs(end[k] - start[k])
    doubtful[0], count, half = 0.5, 1, 0.5
    while count:
        cuts = max(SINGLES // count, 2)
        if count * cuts > _MOST_PARTS or (half < 0.5 and half * length < _FINEST):
            return False
        for i in range(count):
            for j in range(cuts):
                middles[i * cuts + j] = doubtful[i] + half * ((2 * j + 1) * (1.0 / cuts) - 1.0)
        total, count, half = count * cuts, 0, half / cuts
        for first in range(0, total, SINGLES):
            for lane in range(SINGLES):
                places[lane] = middles[min(first + lane, total - 1)]
            for k in range(dof):
                q[k] = along[0] * (end[k] - start[k]) + start[k]
                dq[k] = splat(half * (end[k] - start[k]), q[k])
            block.live = _every_lane(min(total - first, SINGLES))
            check_block(check, block)
            if block.blocked:
                return False
            while block.unsure:
                doubtful[count] = middles[first + first_lane(block.unsure)]
                count, block.unsure = count + 1, block.unsure & (block.unsure - 1)
    return True


@kernel
def judge_states(check: Check, states: Reals, count: int, verdicts: Pointer[Any]) -> None:
    """A verdict for each row of `states`."""
    model, block = check.scene.model, Block()
    dof = model.dof
    singles = stack(SINGLE, SINGLES * (2 * dof + BODY_SIZE * (model.body_count + 1)))
    block.q, block.dq = singles, at(singles, SINGLES * dof)
    block.stray, block.room = block.dq, at(singles, 2 * SINGLES * dof)
    block.doubts = stack(0, 4 * MOST_DOUBTS)
    for i in range(SINGLES * dof):
        block.dq[i] = 0.0
    for first in range(0, count, SINGLES):
        for lane in range(SINGLES):
            for k in range(dof):
                singles[k * SINGLES + lane] = states[min(first + lane, count - 1) * dof + k]
        used = min(count - first, SINGLES)
        block.live, check.surface_lanes = _every_lane(used), 0
        check_block(check, block)
        for lane in range(used):
            verdict = CLEAR_OF_SURFACES if check.surface_lanes >> lane & 1 else CLEAR
            verdict = UNSURE if block.unsure >> lane & 1 else verdict
            verdicts[first + lane] = BLOCKED if block.blocked >> lane & 1 else verdict


@entry(nogil=True)
def judge(
    scene: Groups, margin: float, starts: Matrix, ends: Matrix, strays: Matrix, verdicts: Ints
) -> None:
    """A verdict for each line or, if there are no `ends`, for each state."""
    check, dof = Check(), scene.model.dof
    check.scene, check.margin, check.triangles = scene, margin, True
    if len(ends) == 0:
        judge_states(check, pointer(starts), len(starts), pointer(verdicts))
    for row in range(len(ends)):
        check.surface_lanes, first = 0, row * dof
        start, end = at(pointer(starts), first), at(pointer(ends), first)
        if not is_clear_line(check, start, end, at(pointer(strays), first)):
            verdicts[row] = BLOCKED
        else:
            verdicts[row] = CLEAR_OF_SURFACES if check.surface_lanes else CLEAR
