"""The joint motion that removes a pose error, near and at a singularity too.

Along a weak direction, with J v = s u, a joint motion c v moves the tool by s c + h c^2 / 2 along
u, and changes s by h c. Where h is large the singularity is a fold, an edge of the workspace: the
arm brakes and stops just short of it, so the elbow never flips. Leaving needs no such care, and
goes at a speed that does not shrink with s.
"""

from .compiler import inline, kernel
from .primitives import Pointer, at, sqrt, stack
from .twist_geometry import Chain, add_gradient, add_to, assign, clear, clip, inner, tool_motion
from .twist_layout import APPROACH, LEAD, PERIOD, THRESHOLD, TURNING, UNIT, WAY_OUT, plane
from .twist_limits import GRAZING, room_of
from .twist_task import Task, is_weak, keep_controlled
from .twist_way_out import LOST, calming_time, damped, longest_lead, take_way_out

_FOLD = 0.012  # |h| at which a singularity begins to count as a fold; at twice this it does fully
_WRIST = 0.1  # the least angular part of a weak direction that can stand in for all of it
_LEAK = 8.0  # 1/s
_STANDOFF = 0.04  # rad from a fold
_FOLD_USED = 0.35  # the share of the way to a fold that a planned stop may take
_REMEMBERED = 0.03  # the error across the command that is made good once the arm can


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
def _foldness(h: float) -> float:
    return clip(abs(h) / _FOLD - 1.0, 0.0, 1.0)


@kernel
def _given_up(memory: Pointer, chain: Chain, task: Task, i: int, w: Pointer) -> None:
    """Set w, with w . u = 1: what the tool gives up for each unit of error along the weak u_i.

    That is u itself at a fold, where tilting the tool to reach further would be a surprise. At a
    wrist, and in a pure turn, it is orientation alone, so that the tool point keeps its line.
    """
    u, motion = at(task.X, 6 * i), stack(0.0, 12)
    tool_motion(chain, at(task.A, i * task.dof), motion, at(motion, 6))
    h, angular = inner(u, at(motion, 6), 6) / task.squares[i], inner(at(u, 3), at(u, 3), 3)
    trust = min(1.0, sqrt(task.squares[i]) / (0.05 * LOST * memory[THRESHOLD]))
    wrist = (
        max(trust, memory[TURNING])
        * (1.0 - _foldness(h))
        * clip(angular / _WRIST**2 - 1.0, 0.0, 1.0)
    )
    share = max(wrist, memory[TURNING] * clip(angular / (3.0 * _WRIST) ** 2 - 1.0, 0.0, 1.0))
    assign(w, u, 1.0 - share, 6)
    add_to(at(w, 3), at(u, 3), share / (angular + 1e-100), 3)


@kernel
def _joint_lead(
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
    given_up, rest = stack(0.0, 36), stack(0.0, 6)
    assign(rest, e, 1.0, 6)
    lacking = 0.0
    for i in range(task.rank):
        if is_weak(task, i, threshold):
            w = at(given_up, 6 * i)
            _given_up(memory, chain, task, i, w)
            lack = 1.0 - sqrt(task.squares[i]) / threshold
            lacking += lack
            add_to(rest, w, -lack * inner(at(task.X, 6 * i), e, 6), 6)
    for i in range(task.rank):
        if not is_weak(task, i, threshold):
            amount = inner(at(task.X, 6 * i), rest, 6) / task.squares[i]
            add_to(regular, at(task.A, i * n), amount, n)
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
        error, trust = inner(u, e, 6), min(1.0, s / (LOST * threshold))
        assign(v, at(task.A, i * n), 1.0 / s, n)
        relax = 1.0 / (1.0 + 1e-9 - (s / threshold) ** 2)  # Bounds vanish at the threshold.
        wanted, most = damped(error, s, threshold), longest_lead(memory, v) * relax
        clear(slope, n)
        add_gradient(chain, u, v, 1.0, slope)
        h = inner(slope, v, n)
        fold = _foldness(h)
        standoff = max(abs(h) * _STANDOFF, 1.2 * fold * LOST * threshold)
        spare = _FOLD_USED * max(s - standoff, 0.0) * relax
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
        w = at(given_up, 6 * i)
        if stopped and h * wanted < 0.0:
            add_to(excess, w, fold * unused, 6)
            unused *= 1.0 - fold
        edge = max(edge, fold)
        # Error along the command is wind-up. Error across it is drift, to be made good later.
        size = inner(w, w, 6)
        kept = _REMEMBERED * max(0.0, 1.0 - 4.0 * inner(w, direction, 6) ** 2 / size) / sqrt(size)
        # With another direction weak too, errors feed each other and would sway the arm.
        leak = min(1.0, _LEAK * dt * max(lacking - 1.0 + s / threshold, 0.0))
        add_to(excess, w, unused - (1.0 - leak) * clip(unused, -kept, kept), 6)
        add_to(excess, w, leak * error * min(moving / (abs(wanted) + 1e-100), 1.0), 6)
    return edge


@kernel
def singular_lead(
    memory: Pointer, chain: Chain, task: Task, e: Pointer, direction: Pointer, d: Pointer
) -> bool:
    """Set d and take from e what a singularity makes the arm give up. Returns whether one hinders.

    A push that runs into the edge of the workspace stops there, and its reverse leaves, on its
    line. Any other command at the edge loses only its outward part.
    """
    excess, motion, size = stack(0.0, 6), stack(0.0, 6), inner(e, e, 6)
    take_way_out(memory, chain, task, e)
    edge = _joint_lead(memory, chain, task, e, direction, d, excess)
    same = edge * clip((abs(inner(direction, at(memory, APPROACH), 6)) - 0.965) / 0.02, 0.0, 1.0)
    outward = inner(excess, direction, 6)
    same *= clip(outward / (0.15 * sqrt(inner(excess, excess, 6)) + 1e-100) - 1.0, 0.0, 1.0)
    if same > 0.0:
        back = clip(inner(excess, excess, 6) / outward, 0.0, max(inner(e, direction, 6), 0.0))
        add_to(e, direction, -same * back, 6)
        _joint_lead(memory, chain, task, e, direction, d, excess)
    add_to(e, excess, -1.0 if inner(excess, excess, 6) > _REMEMBERED**2 else same - 1.0, 6)
    tool_motion(chain, d, motion, excess)
    keep_controlled(task, motion)
    return inner(motion, e, 6) < 0.9 * size
