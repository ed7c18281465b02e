"""One cycle of the twist controller: watch the arm, choose a velocity, limit it, smooth it."""

from ..gate import following
from ..gate.following import Following, compare
from ..jit.compiler import entry, kernel
from ..jit.primitives import Floats, Reals, Table, at, pointer, pointers, stack, vector_length
from ..linalg.arrays import clear, copy, inner
from ..linalg.checks import is_pose, usable
from .boundaries import Contact
from .limits import advance, hardest_joint, write_output
from .stall import BRAKING, FOLLOWING, RETURNING, next_phase
from .state import (
    BAD_INPUT,
    BLIND,
    IDLE,
    JOG,
    MOVED,
    NO_COMMAND,
    NOT_FOLLOWING,
    OK,
    POSE,
    STATUSES,
    TWIST,
    Law,
)
from .steering import RETURN, forget_targets, steer
from .task import is_singular

_SETTLING = 0.2  # s that a tool has to reach its target after a twist, beyond its stopping time


@kernel
def _start_at(law: Law, q: Reals) -> None:
    """Put the plan and the output at rest at q."""
    plan, n, m = law.plan, law.plan.dof, 6 * law.tool_count
    for positions in (plan.q, plan.ahead, plan.output):
        copy(positions, q, n)
    clear(plan.x, n)
    clear(plan.output_qd, n)
    clear(plan.history, n * plan.window)
    for k in range(m * m):
        law.task.U[k] = k % (m + 1) == 0
    forget_targets(law)
    law.task.rank = 0
    plan.chatter = 0.0
    for j in range(n):
        plan.joints[j].heading, plan.joints[j].since_turn = 0.0, 1.0
    plan.moves = law.gripped = law.stuck = False
    plan.overrun, law.time_left, law.horizon = 0.0, 0.0, plan.period
    law.command, law.stall.phase = NO_COMMAND, FOLLOWING


@kernel
def _is_valid(law: Law, kind: int, command: Reals, size: int) -> bool:
    valid = usable(command, size)
    for index in range(law.tool_count if kind == POSE else 0):
        valid = valid and is_pose(at(command, 16 * index))
    return valid


@kernel
def _settling(law: Law, kind: int, active: bool) -> int:
    """The command to follow. After its end, a zero twist brings the tools to rest on target."""
    dt = law.plan.period
    if active:
        needed = _SETTLING + 1.5 * hardest_joint(law.plan, law.plan.x)[0] + 2.0 * dt
        law.time_left = needed if kind in (TWIST, POSE) else 0.0
        return kind
    law.time_left = 0.0 if kind == BLIND else max(law.time_left - dt, 0.0)
    return TWIST if law.time_left else NO_COMMAND


@entry()
def step(
    law: Law,
    arm: Following,
    kind: int,
    q: object,
    given: object,
    rates: Floats,
    contacts: Table[Contact],
) -> int:
    """Set the plan's output, and return the status.

    Bad input changes nothing. The readings `q` and the `given` command must be float vectors.
    `rates` is the velocity of a pose or of joint positions, or empty.
    """
    plan, stall, n, m = law.plan, law.stall, law.plan.dof, 6 * law.tool_count
    size = m if kind in (TWIST, BLIND) else 16 * law.tool_count if kind == POSE else n
    if vector_length(q, rates) != n or vector_length(given, rates) != size:
        return BAD_INPUT
    measured, command = pointers((q, given))
    if not (usable(measured, n) and _is_valid(law, kind, command, size)):
        return BAD_INPUT
    active = kind not in (TWIST, JOG, BLIND) or inner(command, command, size) > 1e-24
    started, verdict = arm.started, following.FOLLOWS
    if kind != BLIND:
        verdict = compare(arm, measured, plan.output, plan.period, active and not law.was_active)
    law.was_active, law.knows_rates = active, len(rates) > 0
    if not started or verdict == following.MOVED:
        _start_at(law, arm.command)
    if verdict == following.MOVED:
        return MOVED + STATUSES * arm.joint

    twist, x = stack(0.0, m), stack(0.0, n)
    clear(twist, m)
    active = active and verdict != following.FALSE_READING
    if active and kind == TWIST:
        copy(twist, command, m)
    if verdict == following.BEHIND and stall.phase == FOLLOWING:
        stall.phase, stall.joint = BRAKING, arm.joint
        copy(stall.twist, twist, m)
    next_phase(law, arm, not active or inner(twist, stall.twist, m) < 0.0)
    kind = _settling(law, kind, active)
    if stall.phase != FOLLOWING:
        kind, command = RETURN if stall.phase == RETURNING else NO_COMMAND, stall.goal
        law.time_left = 0.0

    for j in range(n):
        plan.q[j] += plan.x[j] * plan.joints[j].unit * plan.overrun
    status = steer(law, kind, twist if kind == TWIST else command, pointer(rates), contacts, x)
    plan.overrun = 0.0
    if not (active or inner(x, x, n)):
        law.time_left = 0.0
    elif status == OK and law.time_left and not active and not is_singular(law):
        law.time_left += 0.75 * plan.period  # With nothing in the way, the target is soon reached.
    advance(plan, x)
    write_output(plan)
    if stall.phase != FOLLOWING:
        return NOT_FOLLOWING + STATUSES * stall.joint
    if verdict == following.FALSE_READING:
        return NOT_FOLLOWING + STATUSES * arm.joint
    return IDLE if status == OK and not (plan.moves or active or law.time_left) else status
