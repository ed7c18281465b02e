"""The joint motion that removes a pose error, near and at a singularity too.

Along a weak direction, with J v = s u, a joint motion c v moves the tool by s c + h c^2 / 2 along
u, and changes s by h c. Where h is large the singularity is a fold, an edge of the workspace: the
arm brakes and stops just short of it, so the elbow never flips. Leaving needs no such care, and
goes at a speed that does not shrink with s.
"""

from .compiler import inline, kernel
from .primitives import Pointer, at, sqrt, stack
from .twist_geometry import Chain, add_gradient, add_to, assign, clear, clip, inner, tool_motion
from .twist_layout import LEAD, PERIOD, SPEED, THRESHOLD, UNIT, WAY_OUT, plane
from .twist_limits import GRAZING, PLANNED, deceleration_along, room_along, room_of
from .twist_task import Task, is_weak, remove_tool_motion, solve

_FASTEST = 1.3  # rad/s of joint motion along a weak direction
_STANDOFF = 0.04  # rad from a fold
_FOLD_USED = 0.35  # the share of the way to a fold that a planned stop may take
_FOLD = 0.03  # |h| at which a singularity begins to count as a fold; at twice this it does fully
_LOST = 0.1  # of the threshold: below it, v is more and more a matter of rounding and noise
_REMEMBERED = 0.03  # the error across the command that is made good once the arm can
_PROBE = 0.3  # rad that a way out should have before a joint limit
_CALM = 0.04  # s; near a singularity all is so sensitive that a faster loop would chatter


@inline
def calming_time(memory: Pointer, s: float) -> float:
    """The time constant for the singular value s. It is 0 from the threshold on."""
    return _CALM * min(1.0, 4.0 * (1.0 - s / memory[THRESHOLD]))


@inline
def _longest_lead(memory: Pointer, v: Pointer) -> float:
    """The motion along the unit vector v that is just enough for a gentle speed."""
    speed = min(_FASTEST, 0.8 * memory[SPEED] / memory[THRESHOLD])
    delay = 0.5 * memory[PERIOD] + _CALM
    return speed * (0.5 * speed / (PLANNED * deceleration_along(memory, v)) + delay)


@kernel
def _fitting(memory: Pointer, d: Pointer, v: Pointer, c: float, n: int) -> float:
    """c, or as much of it as keeps d + c v from being blocked by a joint limit."""
    share = 1.0
    for j in range(n):
        step = c * v[j]
        if abs(v[j]) > 0.1 * GRAZING and step != 0.0:
            room = 0.5 * room_of(memory, j, step) / plane(memory, UNIT)[j]
            share = min(share, max(room - (d[j] if step > 0.0 else -d[j]), 0.0) / abs(step))
    return share * c


@inline
def _damped(error: float, s: float, threshold: float) -> float:
    """error / s at the threshold. A tiny error at a tiny s is not worth any motion."""
    return error / threshold * min(1.0, (s + 10.0 * abs(error)) / threshold)


@kernel
def _find_way_out(memory: Pointer, chain: Chain, task: Task, u: Pointer, best: Pointer) -> None:
    """At a singularity, set `best` to the joint motion that best opens the lost direction u.

    That bends a straight elbow, or turns a straight wrist until it can bend the right way. Its
    length is 1, or less if it does little good.
    """
    n, lost = task.dof, _LOST * memory[THRESHOLD]
    v, slope, turn, motion = stack(0.0, n), stack(0.0, n), stack(0.0, n), stack(0.0, 12)
    clear(best, n)
    before, best_rank = plane(memory, WAY_OUT), 0.0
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
        remove_tool_motion(task, slope, lost)
        opened -= inner(slope, slope, n)
        if opened < _FOLD**2:  # It may take a bent elbow before the wrist can turn at all.
            tool_motion(chain, v, motion, at(motion, 6))
            solve(task, at(motion, 6), memory[THRESHOLD], turn)
            clear(slope, n)
            add_gradient(chain, u, turn, _PROBE, slope)
            opened += min(inner(slope, slope, n), _FOLD)
        gain = max(h, 0.0) + opened * clip(1.0 + h / _FOLD, 0.0, 1.0)  # h < 0: out of the workspace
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
                assign(best, v, sign * clip(score / (0.2 * _FOLD) - 0.2, 0.0, 1.0), n)


@kernel
def take_way_out(memory: Pointer, chain: Chain, task: Task, e: Pointer) -> None:
    """Update WAY_OUT, the motion for the directions that are all but lost. It changes slowly."""
    n, threshold = task.dof, memory[THRESHOLD]
    lost, best, way = stack(0.0, 6), stack(0.0, n), plane(memory, WAY_OUT)
    clear(lost, 6)
    clear(best, n)
    share = 0.0
    for i in range(task.rank):
        lack = 1.0 - sqrt(task.squares[i]) / (_LOST * threshold)
        if lack > 0.0:
            u = at(task.X, 6 * i)
            add_to(lost, u, lack * inner(u, e, 6), 6)
            share = max(share, lack)
    size = sqrt(inner(lost, lost, 6))
    if size > 1e-9:
        assign(lost, lost, 1.0 / size, 6)
        _find_way_out(memory, chain, task, lost, best)
        assign(
            best, best, min(_damped(size, 0.0, threshold), share * _longest_lead(memory, best)), n
        )
    blend = memory[PERIOD] / (memory[PERIOD] + _CALM)
    assign(way, way, 1.0 - blend, n)
    add_to(way, best, blend, n)
    remove_tool_motion(task, way, threshold)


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
    n, threshold, way = task.dof, memory[THRESHOLD], plane(memory, WAY_OUT)
    regular, v, slope = stack(0.0, n), stack(0.0, n), stack(0.0, n)
    clear(regular, n)
    clear(excess, 6)
    for i in range(task.rank):
        if not is_weak(task, i, threshold):
            add_to(regular, at(task.A, i * n), inner(at(task.X, 6 * i), e, 6) / task.squares[i], n)
    assign(d, regular, 1.0, n)
    leaving = sqrt(inner(way, way, n))
    if leaving > 1e-9:
        assign(v, way, 1.0 / leaving, n)
        leaving = _fitting(memory, d, v, leaving, n)
        add_to(d, v, leaving, n)
    edge = 0.0
    for i in range(task.rank):
        if not is_weak(task, i, threshold):
            continue
        u, s = at(task.X, 6 * i), sqrt(task.squares[i])
        error, trust = inner(u, e, 6), min(1.0, s / (_LOST * threshold))
        assign(v, at(task.A, i * n), 1.0 / s, n)
        relax = 1.0 / (1.0 + 1e-9 - (s / threshold) ** 2)  # Bounds vanish at the threshold.
        wanted, most = _damped(error, s, threshold), _longest_lead(memory, v) * relax
        clear(slope, n)
        add_gradient(chain, u, v, 1.0, slope)
        h = inner(slope, v, n)
        fold = clip(abs(h) / _FOLD - 1.0, 0.0, 1.0)
        spare = _FOLD_USED * max(s - abs(h) * _STANDOFF, 0.0) * relax
        spare += fold * inner(slope, regular, n)
        c = clip(wanted, -most, most)
        stopped = h * c < -spare
        if stopped:
            c = clip(-spare / h, -most, most)
        before, dt = inner(v, plane(memory, LEAD), n), memory[PERIOD]
        smooth = before + (trust * c - before) * dt / (dt + calming_time(memory, s))
        add_to(d, v, _fitting(memory, d, v, smooth, n), n)
        c = _fitting(memory, regular, v, trust * c, n)
        moving = abs(c) + (1.0 - trust) * leaving if c * wanted >= 0.0 else 0.0
        unused = error * (1.0 - min(moving / abs(wanted), 1.0)) if wanted != 0.0 else 0.0
        if stopped and h * wanted < 0.0:
            add_to(excess, u, fold * unused, 6)
            unused *= 1.0 - fold
            edge = max(edge, fold * trust)
        # Error along the command is wind-up. Error across it is drift, to be made good later.
        kept = _REMEMBERED * max(0.0, 1.0 - 4.0 * inner(u, direction, 6) ** 2)
        add_to(excess, u, unused - clip(unused, -kept, kept), 6)
    return edge
