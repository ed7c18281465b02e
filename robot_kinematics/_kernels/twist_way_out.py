"""Leaves an exact singularity, where the Jacobian says nothing of the way out.

Of the joint motions that do not move the tool, the second derivatives pick the one that lets it
move as commanded soonest.
"""

from .compiler import inline, kernel
from .primitives import Pointer, at, sqrt, stack
from .twist_geometry import Chain, add_gradient, add_to, assign, clear, clip, inner, tool_motion
from .twist_layout import PERIOD, SPEED, THRESHOLD, WAY_OUT, plane
from .twist_limits import PLANNED, deceleration_along, room_along
from .twist_task import Task, remove_tool_motion, solve

_FASTEST = 1.3  # rad/s of joint motion along a weak direction
_CURVED = 0.03  # a second derivative of the dimensionless pose that is clearly not 0
LOST = 0.1  # of the threshold: below it, v is more and more a matter of rounding and noise
_PROBE = 0.3  # rad that a way out should have before a joint limit
CALM = 0.04  # s; near a singularity all is so sensitive that a faster loop would chatter


@inline
def calming_time(memory: Pointer, s: float) -> float:
    """The time constant for the singular value s. It is 0 from the threshold on."""
    return CALM * min(1.0, 4.0 * (1.0 - s / memory[THRESHOLD]))


@inline
def longest_lead(memory: Pointer, v: Pointer) -> float:
    """The motion along the unit vector v that is just enough for a gentle speed."""
    speed = min(_FASTEST, 0.8 * memory[SPEED] / memory[THRESHOLD])
    delay = 0.5 * memory[PERIOD] + CALM
    return speed * (0.5 * speed / (PLANNED * deceleration_along(memory, v)) + delay)


@inline
def damped(error: float, s: float, threshold: float) -> float:
    """error / s at the threshold. A tiny error at a tiny s is not worth any motion."""
    return error / threshold * min(1.0, (s + 10.0 * abs(error)) / threshold)


@kernel
def _find_way_out(memory: Pointer, chain: Chain, task: Task, u: Pointer, best: Pointer) -> None:
    """At a singularity, set `best` to the joint motion that best opens the lost direction u.

    That bends a straight elbow, or turns a straight wrist until it can bend the right way. Its
    length is 1, or less if it does little good.
    """
    n, lost = task.dof, LOST * memory[THRESHOLD]
    v, slope, turn, motion = stack(0.0, n), stack(0.0, n), stack(0.0, n), stack(0.0, 12)
    clear(best, n)
    before, best_rank, lowest, highest = plane(memory, WAY_OUT), 0.0, 0.0, 0.0
    for j in range(n):
        clear(v, n)
        v[j] = 1.0
        remove_tool_motion(task, v, lost)
        if v[j] < 0.01:
            continue
        assign(v, v, 1.0 / sqrt(v[j]), n)
        clear(slope, n)
        add_gradient(chain, u, v, 1.0, slope)
        h, opened = inner(slope, v, n), inner(slope, slope, n)
        lowest, highest = min(lowest, h), max(highest, h)
        remove_tool_motion(task, slope, lost)
        opened -= inner(slope, slope, n)
        if opened < _CURVED**2:  # It may take a bent elbow before the wrist can turn at all.
            tool_motion(chain, v, motion, at(motion, 6))
            solve(task, at(motion, 6), memory[THRESHOLD], turn)
            clear(slope, n)
            add_gradient(chain, u, turn, _PROBE, slope)
            opened += min(inner(slope, slope, n), _CURVED)
        gain = max(h, 0.0) + opened * clip(
            1.0 + h / _CURVED, 0.0, 1.0
        )  # h < 0: out of the workspace
        first = 0.0
        for k in range(6):
            first += u[k] * inner(at(chain.J, k * n), v, n)
        going_on = inner(v, before, n) / (sqrt(inner(before, before, n)) + 1e-3)
        for sign in (1.0, -1.0):
            room = min(room_along(memory, v, sign)[0], 10.0)
            score = gain * min(1.0, room / _PROBE)
            bias = 0.4 * going_on + 0.2 * first / (abs(first) + 1e-5)
            rank = score * (1.0 + sign * bias + 0.005 * room)
            if rank > best_rank:
                best_rank = rank
                assign(best, v, sign * clip(score / (0.2 * _CURVED) - 0.2, 0.0, 1.0), n)
    # There is no way out of the workspace, however the other joints turn.
    assign(best, best, clip(1.5 + (lowest + 4.0 * highest) / _CURVED, 0.0, 1.0), n)


@kernel
def take_way_out(memory: Pointer, chain: Chain, task: Task, e: Pointer) -> None:
    """Update WAY_OUT, the motion for the directions that are all but lost. It changes slowly."""
    n, threshold = task.dof, memory[THRESHOLD]
    lost, best, way = stack(0.0, 6), stack(0.0, n), plane(memory, WAY_OUT)
    clear(lost, 6)
    clear(best, n)
    share = 0.0
    for i in range(task.rank):
        lack = 1.0 - sqrt(task.squares[i]) / (LOST * threshold)
        if lack > 0.0:
            u = at(task.X, 6 * i)
            add_to(lost, u, lack * inner(u, e, 6), 6)
            share = max(share, lack)
    size = sqrt(inner(lost, lost, 6))
    if size > 1e-9:
        assign(lost, lost, 1.0 / size, 6)
        _find_way_out(memory, chain, task, lost, best)
        assign(best, best, min(damped(size, 0.0, threshold), share * longest_lead(memory, best)), n)
    blend = memory[PERIOD] / (memory[PERIOD] + CALM)
    assign(way, way, 1.0 - blend, n)
    add_to(way, best, blend, n)
    remove_tool_motion(task, way, threshold)
