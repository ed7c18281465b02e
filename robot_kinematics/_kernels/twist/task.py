"""The cost of the law, for a joint velocity x and the wanted twist w:

    sum_k (a_k . (J x - w))^2 / c_k  +  |N (x - x_posture)|^2 SPARE / max(c)

Each term has an axis a_k and a compliance c_k. N projects on the null space of J = U S V^T.

A singular value under the threshold is raised to it, by adding (threshold - sigma_i) b_i v_i^T to
J, with u_i . b_i = 1. So the joints never race. Yet they move along v_i at an exact singularity,
where damped least squares would stall: that motion bends a straight elbow, and turns a straight
wrist to where it can bend. Meanwhile the tool lags along b_i, which lies in the compliant axes.
"""

from ..jit.compiler import kernel
from ..jit.primitives import Reals, at, stack
from ..linalg.arrays import add_to, assign, clear, copy, inner, largest_at
from ..linalg.qp import cholesky, solve_lower, solve_upper
from ..linalg.svd import decompose_rows
from ..linalg.vectors import IDENTITY, ZERO, add, add_scaled, cross, scale, subtract
from ..rigid.model import Pair
from .limits import room_of
from .state import CARRIED, LOCKED, Law, Task
from .tools import (
    add_slope,
    controlled_count,
    controlled_part,
    load_twist,
    place_tools,
    scaled,
    shifted,
    store_twist,
    tool_motion,
    twist_sum,
    without_tier,
)

_STIFFEST = 1e-6  # the least compliance, as a share of the greatest
_SPARE = 0.005  # the weight of motion in the null space, beside the most compliant axis
_TILT = 10.0  # how much of a singularity's lag goes into orientation, beside that axis...
_ASIDE = 0.1  # ...and into any direction, so that a grazing command is not held up
_RIGID = 1e-3  # the same, for a locked axis or a grip
_HYSTERESIS = 5e-4  # how far sigma must pass zero before v reverses
_NUDGE = 1e-5  # rad; at an exact singularity v_i is undefined, so J is taken this far from it


@kernel
def is_singular(law: Law) -> bool:
    return law.task.rank > 0 and law.task.sigma[law.task.rank - 1] < law.threshold


@kernel
def lost_joint(task: Task) -> int:
    """The one that moves most along the weakest direction."""
    return largest_at(at(task.V, (task.rank - 1) * task.dof), task.dof)


@kernel
def add_term(task: Task, start: int, axis: Pair, compliance: float) -> None:
    """For the tool whose rows begin at `start`."""
    direction = at(task.directions, task.terms * task.size)
    clear(direction, task.size)
    store_twist(direction, start, axis)
    task.compliances[task.terms] = compliance
    task.terms += 1


@kernel
def _decompose(law: Law) -> None:
    """Set J and its SVD. A carried tool's rows are its twist relative to the first tool.

    Near sigma = 0 the vector v turns wildly, so a little of the last cycle's u v^T is added.
    """
    task, first = law.task, law.tools[0]
    m, n = task.size, task.dof
    clear(task.J, m * n)
    for index in range(law.tool_count):
        tool, J = law.tools[index], at(task.J, 6 * index * n)
        for side in range(2 if tool.command == CARRIED else 1):
            mover = first if side else tool
            for k in range(mover.body_count):
                screw = mover.screws[k]
                column = shifted(law.model, (screw.linear, screw.angular), mover.point, tool.point)
                column = controlled_part(tool, column)
                total = twist_sum(load_twist(J, screw.joint, n), column, -1.0 if side else 1.0)
                store_twist(J, screw.joint, total, n)
    for i in range(m):  # The last cycle's U nearly does the job.
        weak = i < task.rank and task.sigma[i] < law.threshold
        assign(at(task.V, i * n), at(task.V, i * n), _HYSTERESIS if weak else 0.0, n)
        for k in range(m):
            add_to(at(task.V, i * n), at(task.J, k * n), task.U[i * m + k], n)
    decompose_rows(task.V, m, n, task.U, m, task.sigma)


@kernel
def _set_slopes(law: Law) -> None:
    """d sigma_i / dq = u_i^T (dJ/dq) v_i."""
    task, first = law.task, law.tools[0]
    clear(task.slopes, task.rank * task.dof)
    for i in range(task.rank):
        v, slope = at(task.V, i * task.dof), at(task.slopes, i * task.dof)
        for index in range(law.tool_count):
            tool, u = law.tools[index], load_twist(task.U, i * task.size + 6 * index)
            add_slope(tool, u, v, slope)
            if tool.command == CARRIED:
                lever = scale(subtract(tool.point, first.point), 1.0 / law.model.length)
                moment = add(u[1], cross(lever, u[0]))
                add_slope(first, scaled((u[0], moment), -1.0), v, slope)


@kernel
def _raise_singular_value(law: Law, i: int, softest: float) -> None:
    task = law.task
    m, n, u, b = task.size, task.dof, at(task.U, i * task.size), stack(0.0, task.size)
    clear(b, m)
    for k in range(task.terms):
        axis = at(task.directions, k * m)
        add_to(b, axis, inner(axis, u, m) * task.compliances[k] / softest, m)
    for index in range(law.tool_count):
        tool, own = law.tools[index], load_twist(u, 6 * index)
        lag = load_twist(b, 6 * index)
        if tool.command != CARRIED:
            lag = twist_sum((lag[0], add_scaled(lag[1], own[1], _TILT)), own, _ASIDE)
            lag = without_tier(tool, LOCKED, lag)
        store_twist(b, 6 * index, controlled_part(tool, twist_sum(lag, own, _RIGID)))
    raised = (law.threshold - task.sigma[i]) / inner(u, b, m)
    for k in range(m):
        add_to(at(task.regular, k * n), at(task.V, i * n), raised * b[k], n)


@kernel
def _softest(task: Task) -> float:
    return task.compliances[largest_at(task.compliances, task.terms)] + 1e-100


@kernel
def _factorise(task: Task, spare: float) -> None:
    """Set `weighted` and `factor`."""
    m, n, H, row = task.size, task.dof, task.factor, stack(0.0, task.dof)
    softest = _softest(task)
    clear(H, n * n)
    for j in range(n if task.rank < n else 0):
        H[j * n + j] = spare
        for i in range(task.rank):
            add_to(at(H, j * n), at(task.V, i * n), -spare * task.V[i * n + j], j + 1)
    for k in range(task.terms):
        clear(row, n)
        for i in range(m):
            if task.directions[k * m + i]:
                add_to(row, at(task.regular, i * n), task.directions[k * m + i], n)
        weighted = at(task.weighted, k * n)
        assign(weighted, row, 1.0 / max(task.compliances[k] / softest, _STIFFEST), n)
        for j in range(n):
            add_to(at(H, j * n), row, weighted[j], j + 1)
    cholesky(H, n)


@kernel
def _decompose_nearby(law: Law, at_pivots: bool) -> None:
    """A few unequal steps away, which no symmetry of an arm cancels, and toward more room."""
    plan = law.plan
    q, poses = stack(0.0, plan.dof), stack(IDENTITY, law.model.body_count)
    for j in range(plan.dof):
        step = _NUDGE * plan.joints[j].unit * (1.0 + 0.618 * j % 1.0)
        q[j] = plan.q[j] + (step if room_of(plan, j, 1.0) >= room_of(plan, j, -1.0) else -step)
    place_tools(law, q, poses, at_pivots)
    law.task.rank = 0
    _decompose(law)
    place_tools(law, plan.q, poses, at_pivots)


@kernel
def set_tool_cost(law: Law, at_pivots: bool) -> None:
    """Complete the task, after `place_tools` and after all its terms have been added."""
    task, n, rank = law.task, law.task.dof, 0
    for index in range(law.tool_count):
        rank = min(rank + controlled_count(law.tools[index]), n)
    _decompose(law)
    if rank and task.sigma[rank - 1] < 1e-3 * _NUDGE:
        _decompose_nearby(law, at_pivots)
    while rank and task.sigma[rank - 1] < 1e-13:  # Arms that share joints can lack one for good.
        rank -= 1
    task.rank = rank
    for i in range(rank):
        if task.sigma[i] < law.threshold:  # It includes the hysteresis, so take u^T J v.
            u, v, task.sigma[i] = at(task.U, i * task.size), at(task.V, i * n), 0.0
            for k in range(task.size):
                task.sigma[i] += u[k] * inner(at(task.J, k * n), v, n)
    _set_slopes(law)
    copy(task.regular, task.J, task.size * n)
    for i in range(task.rank):
        if task.sigma[i] < law.threshold:
            _raise_singular_value(law, i, _softest(task))
    _factorise(task, _SPARE)


@kernel
def set_joint_cost(task: Task, compliances: Reals) -> None:
    """The task of the joints themselves, with J = I."""
    n = task.size = task.terms = task.dof
    task.rank = 0
    clear(task.regular, n * n)
    for j in range(n):
        task.regular[j * n + j] = 1.0
    copy(task.directions, task.regular, n * n)
    copy(task.compliances, compliances, n)
    _factorise(task, 0.0)


@kernel
def least_squares(task: Task, w: Reals, x: Reals) -> None:
    """The x that minimises the cost where nothing is in the way, without the posture."""
    clear(x, task.dof)
    for k in range(task.terms):
        share = inner(at(task.directions, k * task.size), w, task.size)
        add_to(x, at(task.weighted, k * task.dof), share, task.dof)
    solve_lower(task.factor, task.dof, x)
    solve_upper(task.factor, task.dof, x)


@kernel
def bend_of(law: Law, x: Reals, bend: Reals) -> None:
    """J^+ (dJ/dt) x. At the joint velocity x, the acceleration -bend keeps the twists constant."""
    task, first, w = law.task, law.tools[0], stack(0.0, law.task.size)
    if not task.rank:
        clear(bend, task.dof)
        return
    for index in range(law.tool_count):
        tool = law.tools[index]
        twist, change = tool_motion(tool, x)
        if tool.command == CARRIED:
            led, led_change = tool_motion(first, x)
            change = twist_sum(
                change, shifted(law.model, led_change, first.point, tool.point), -1.0
            )
            change = twist_sum(change, (cross(led[1], subtract(twist[0], led[0])), ZERO), -1.0)
        store_twist(w, 6 * index, controlled_part(tool, change))
    least_squares(task, w, bend)
