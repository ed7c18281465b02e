"""The joint motion that removes a pose error, near and at a singularity too.

Along a weak direction, with J v = s u, a joint motion c v moves the tool by s c + h c^2 / 2 along
u, and changes s by h c. Where h is large the singularity is a fold, an edge of the workspace: the
arm brakes and stops just short of it, so the elbow never flips. Leaving needs no such care, and
goes at a speed that does not shrink with s.
"""

import math

from .compiler import inline, kernel
from .primitives import Pointer, at, sqrt, stack
from .twist_geometry import Chain, add_gradient, add_to, assign, clear, clip, inner
from .twist_layout import QD, SPEED, THRESHOLD, plane
from .twist_limits import PLANNED, deceleration_along, room_along
from .twist_task import Task, is_weak, remove_tool_motion

_FASTEST = 1.0  # rad/s of joint motion along a weak direction
_STANDOFF = 0.04  # rad from a fold
_FOLD_USED = 0.35  # the share of the way to a fold that a planned stop may take
_FOLD = 0.03  # |h| at which a singularity begins to count as a fold; at twice this it does fully
_LOST = 1 / 30  # of the threshold: below it, v is mostly rounding and noise
_REMEMBERED = 0.03  # the error across the command that is made good once the arm can
_PROBE = 0.3  # rad over which ways out are compared


@inline
def _longest_lead(memory: Pointer, v: Pointer, sign: float) -> float:
    """The motion along the unit vector v that is just enough for a gentle speed."""
    speed = min(_FASTEST, 0.5 * memory[SPEED] / memory[THRESHOLD])
    lead = speed * speed / (2.0 * PLANNED * deceleration_along(memory, v)) + 0.005 * speed
    return min(lead, 0.5 * room_along(memory, v, sign)[0])


@inline
def _damped(error: float, s: float, threshold: float) -> float:
    """error / s at the threshold. A tiny error at a tiny s is not worth any motion."""
    return error / threshold * min(1.0, (s + 10.0 * abs(error)) / threshold)


@kernel
def _escape(memory: Pointer, chain: Chain, task: Task, lost: Pointer, d: Pointer) -> float:
    """At a singularity, add to d the motion that best opens the direction `lost`.

    That bends a straight elbow, or turns a straight wrist until it can bend the right way. Returns
    the share of `lost` that this is meant to remove.
    """
    n, size, threshold = task.dof, sqrt(inner(lost, lost, 6)), memory[THRESHOLD]
    if size < 1e-9:
        return 0.0
    v, best, slope = stack(0.0, n), stack(0.0, n), stack(0.0, n)
    clear(best, n)
    qd, best_score, best_rank = plane(memory, QD), 0.0, 0.0
    for j in range(n):
        clear(v, n)
        v[j] = 1.0
        remove_tool_motion(task, v, _LOST * threshold)
        if v[j] < 0.01:
            continue
        assign(v, v, 1.0 / sqrt(v[j]), n)
        clear(slope, n)
        add_gradient(chain, lost, v, 1.0 / size, slope)
        h = inner(slope, v, n)
        if h < -0.1 * _FOLD:  # The command points out of the workspace.
            continue
        opened = inner(slope, slope, n)
        remove_tool_motion(task, slope, _LOST * threshold)
        opened -= inner(slope, slope, n)
        first = 0.0
        for k in range(6):
            first += lost[k] * inner(at(chain.J, k * n), v, n) / size
        going_on = inner(v, qd, n) / (sqrt(inner(qd, qd, n)) + 1e-9)
        for sign in (1.0, -1.0):
            room = min(room_along(memory, v, sign)[0], 10.0)
            score = (h + 0.1 * opened) * min(1.0, room / _PROBE)
            bias = 0.3 * going_on + 0.2 * first / (abs(first) + 1e-5)
            rank = score * (1.0 + sign * bias + 0.005 * room)
            if rank > best_rank:
                best_score, best_rank = score, rank
                assign(best, v, sign, n)
    strength = clip(best_score / (0.2 * _FOLD) - 0.2, 0.0, 1.0)
    if strength == 0.0:
        return 0.0
    wanted = _damped(size, 0.0, threshold)
    amount = strength * min(wanted, _longest_lead(memory, best, 1.0))
    add_to(d, best, amount, n)
    return amount / wanted


@kernel
def _forget(excess: Pointer, u: Pointer, unused: float, direction: Pointer) -> None:
    """Add to `excess` the error along u that is wind-up. Error across the command is drift."""
    kept = _REMEMBERED * max(0.0, 1.0 - 4.0 * inner(u, direction, 6) ** 2)
    add_to(excess, u, unused - clip(unused, -kept, kept), 6)


@kernel
def joint_lead(
    memory: Pointer,
    chain: Chain,
    task: Task,
    e: Pointer,
    direction: Pointer,
    d: Pointer,
    excess: Pointer,
) -> float:
    """Set d, the joint motion for the error e, and `excess`, the part of e to give up.

    `direction` is the command's. Returns how surely, from 0 to 1, an edge of the workspace is the
    reason for the excess.
    """
    n, threshold = task.dof, memory[THRESHOLD]
    regular, v, slope, lost = stack(0.0, n), stack(0.0, n), stack(0.0, n), stack(0.0, 6)
    clear(regular, n)
    clear(excess, 6)
    clear(lost, 6)
    for i in range(task.rank):
        if not is_weak(task, i, threshold):
            add_to(regular, at(task.A, i * n), inner(at(task.X, 6 * i), e, 6) / task.squares[i], n)
    assign(d, regular, 1.0, n)
    edge = 0.0
    for i in range(task.rank):
        if not is_weak(task, i, threshold):
            continue
        u, s = at(task.X, 6 * i), sqrt(task.squares[i])
        error = inner(u, e, 6)
        if s < _LOST * threshold:
            add_to(lost, u, error, 6)
            continue
        assign(v, at(task.A, i * n), 1.0 / s, n)
        relax = 1.0 / (1.0 + 1e-9 - (s / threshold) ** 2)  # Bounds vanish at the threshold.
        wanted = _damped(error, s, threshold)
        clear(slope, n)
        add_gradient(chain, u, v, 1.0, slope)
        h = inner(slope, v, n)
        fold = clip(abs(h) / _FOLD - 1.0, 0.0, 1.0)
        spare = _FOLD_USED * max(s - abs(h) * _STANDOFF, 0.0) * relax
        spare += fold * inner(slope, regular, n)
        stopped = h * wanted < -spare
        c = -spare / h if stopped else wanted
        c = math.copysign(min(abs(c), _longest_lead(memory, v, c) * relax), c)
        add_to(d, v, c, n)
        unused = error * (1.0 - clip(c / wanted, 0.0, 1.0)) if wanted != 0.0 else 0.0
        if stopped:
            add_to(excess, u, fold * unused, 6)
            unused *= 1.0 - fold
            edge = max(edge, fold)
        _forget(excess, u, unused, direction)
    size = sqrt(inner(lost, lost, 6))
    if size > 0.0:
        used = _escape(memory, chain, task, lost, d)
        assign(lost, lost, 1.0 / size, 6)
        _forget(excess, lost, size * (1.0 - used), direction)
    return edge
