"""Whether a position-controlled arm is where its commands have put it.

Each joint is taken to be a servo with an unknown lag of at most `max_lag`, and an offset:

    reading = lagged command + sag + noise

So `reading − sag` must lie in the envelope of the recent commands, whose edges decay toward the
present one with the time constant `max_lag`. The distance outside it is the excursion. Readings
never steer a command, so lag and noise cannot shake the arm: they only start it and stop it.

The sag is learned from excursions, as fast as its causes allow. It appears just after the first
command, changes a little with each move, and is uncovered as the envelope closes after a stop.
Units are radians or metres, and seconds.
"""

import math

from ..jit.compiler import entry, inline, kernel
from ..jit.primitives import Floats, Pointer, pointer
from ..jit.records import Record

#: The arm follows; has fallen behind; was moved by something else; cannot be where it reads.
FOLLOWS, BEHIND, MOVED, FALSE_READING = range(4)

DEEPEST_SAG = 4.0  # tolerances
_SAG_PER_TRAVEL = 0.1  # the most that a move changes the sag, as a share of its length
_NUDGE = 0.002  # rad; a resting arm that shifts this far beyond its noise was moved
_SETTLING = 2.0  # max_lags after a stop, in which a servo may still overshoot
_TURN = 2.0 * math.pi
_JITTER_TIME = 10.0  # s for which noise is remembered


class Servo(Record):
    """One joint."""

    unit: float  # the distance that counts as a radian
    tolerance: float
    wraps: bool  # whether its readings may jump by a turn
    turns: float  # what is added to them for that
    change: float  # the last change of the reading that was not 0
    first: float  # the reading when commands began, or when it fell behind
    low: float  # the envelope
    high: float
    settled_sag: float  # as it was before the present move


class Following(Record):
    dof: int
    max_lag: float
    servos: Pointer[Servo]
    reading: Pointer[float]  # with whole turns added where it wrapped
    command: Pointer[float]  # the last one, or where the next must start
    sag: Pointer[float]
    started: bool
    age: float  # since commands began
    rest: float  # since the command last changed
    calm: float  # since the arm was last found moved
    doubt: float  # for how much longer a reading that jumped is not believed
    displaced: float  # tolerances by which something else has moved the arm since the last move
    jitter: float  # rad; the largest recent change of a reading that undid the one before
    unchanged: float  # since any reading last changed
    stalled: bool  # whether `joint` fell behind, and has not moved since
    joint: int  # the one that shows the last verdict best


@inline
def excursion(state: Following, j: int, reading: float) -> float:
    """How far a reading of joint j is above the envelope, or below it if negative."""
    servo, position = state.servos[j], reading - state.sag[j]
    return max(position - servo.high, 0.0) + min(position - servo.low, 0.0)


@kernel
def start_from_arm(state: Following) -> None:
    """Make the command the one that holds the arm where it is."""
    for j in range(state.dof):
        servo = state.servos[j]
        state.command[j] = servo.low = servo.high = state.reading[j] - state.sag[j]
        servo.first = state.reading[j]
    state.stalled = False


@kernel
def _forget_sag(state: Following) -> None:
    for j in range(state.dof):
        state.sag[j] = state.servos[j].settled_sag = 0.0
    state.age = state.displaced = 0.0


@inline
def _unwrapped(state: Following, j: int, measured: float) -> float:
    servo = state.servos[j]
    change = measured + servo.turns - state.reading[j]
    if servo.wraps and abs(abs(change) - _TURN) < 1.5:
        servo.turns -= math.copysign(_TURN, change)
    return measured + servo.turns


@kernel
def _is_false(state: Following, measured: Pointer[float], dt: float) -> bool:
    """All zeros are a driver's placeholder. Any other jump is doubted only during a move: at
    rest, the caller may have been away while the arm moved.
    """
    jumped, zeros = False, True
    for j in range(state.dof):
        reading, tolerance = _unwrapped(state, j, measured[j]), state.servos[j].tolerance
        bound = tolerance * (DEEPEST_SAG if state.age < state.max_lag else 1.0)
        if min(abs(reading - state.reading[j]), abs(excursion(state, j, reading))) > bound:
            jumped, state.joint = True, j
        zeros = zeros and measured[j] == 0.0
    if jumped and state.rest == 0.0 and state.age > state.max_lag:
        state.doubt = _SETTLING * state.max_lag
    state.doubt = state.doubt - dt if jumped else 0.0
    return jumped and (zeros or state.doubt > 0.0)


@inline
def _read(state: Following, j: int, measured: float) -> float:
    """Store one reading, and measure the noise. Returns its change."""
    servo, reading = state.servos[j], _unwrapped(state, j, measured)
    change, state.reading[j] = reading - state.reading[j], reading
    if change * servo.change < 0.0 and abs(change - servo.change) < servo.tolerance:
        state.jitter = max(state.jitter, min(abs(change), abs(servo.change)) / servo.unit)
    if change:
        servo.change, state.unchanged = change, 0.0
    return change


@kernel
def _note_command(state: Following, command: Pointer[float], dt: float) -> float:
    """Returns the longest step of a joint, in radians."""
    step = 0.0
    for j in range(state.dof):
        step = max(step, abs(command[j] - state.command[j]) / state.servos[j].unit)
        servo, state.command[j] = state.servos[j], command[j]
        servo.low, servo.high = min(servo.low, command[j]), max(servo.high, command[j])
    if state.rest > 0.0 and (step or state.calm > state.rest > 2 * _SETTLING * state.max_lag):
        for j in range(state.dof):
            state.servos[j].settled_sag = state.sag[j]
    if step:
        state.displaced = 0.0
    state.rest = 0.0 if step else state.rest + dt
    state.age += dt if step or state.age or state.rest < state.max_lag else 0.0
    state.calm += dt
    state.unchanged += dt
    return step


@inline
def _close_envelope(state: Following, j: int, dt: float) -> float:
    """Returns by how much it narrowed. Long after a stop, an arm only ever nears its command."""
    servo, command, share = state.servos[j], state.command[j], dt / (dt + state.max_lag)
    width = servo.high - servo.low
    servo.low = min(command, servo.low + (command - servo.low) * share)
    servo.high = max(command, servo.high + (command - servo.high) * share)
    narrowed = width - (servo.high - servo.low)
    if state.rest > _SETTLING * state.max_lag:
        position = state.reading[j] - state.sag[j]
        servo.low = max(servo.low, min(command, position))
        servo.high = min(servo.high, max(command, position))
    return narrowed


@inline
def _learn_sag(state: Following, j: int, budget: float, dt: float) -> None:
    """Take up to `budget` of an excursion for sag, and more where the joint is still sinking."""
    servo, lag, outside = state.servos[j], state.max_lag, excursion(state, j, state.reading[j])
    if not outside or state.stalled:
        return
    deepest = DEEPEST_SAG * servo.tolerance
    sunk = math.copysign(1.0, outside) * (state.reading[j] - servo.first - state.sag[j])
    if sunk > 0.0 and 0.0 < state.age < 20.0 * lag:
        depth = deepest if state.age < _SETTLING * lag else 2.0 * abs(state.sag[j])
        sinking = depth * math.exp(1.0 - state.age / lag) * dt / lag
        budget += sunk if state.age < lag else min(sunk, sinking)
    if 0.0 < state.rest < _SETTLING * lag:
        budget += servo.tolerance * math.exp(-state.rest / lag) * dt / lag
    sag = state.sag[j] + math.copysign(min(abs(outside), budget), outside)
    state.sag[j] = min(max(sag, -deepest), deepest)


@inline
def _deepest(state: Following) -> float:
    """The largest sag of a joint, in radians."""
    deepest = 0.0
    for j in range(state.dof):
        deepest = max(deepest, abs(state.sag[j]) / state.servos[j].unit)
    return deepest


@kernel
def _take_over(state: Following) -> None:
    """Something else has moved the arm. Its sag is known only near where it was."""
    furthest = 0.0
    for j in range(state.dof):
        state.sag[j] = state.servos[j].settled_sag
        gap = state.reading[j] - state.sag[j] - state.command[j]
        furthest = max(furthest, abs(gap) / state.servos[j].tolerance)
    state.displaced += furthest
    if state.displaced > 1.0:
        _forget_sag(state)
    start_from_arm(state)
    state.rest = math.inf


@kernel
def _note_stall(state: Following, behind: int) -> None:
    """`behind` is a joint, or -1. What looked like sag before it fell behind was not."""
    if behind >= 0:
        state.stalled, state.joint = True, behind
        for j in range(state.dof):
            servo = state.servos[j]
            state.sag[j], servo.first = servo.settled_sag, state.reading[j]
    elif state.stalled:
        servo = state.servos[state.joint]
        gone = abs(state.reading[state.joint] - servo.first) / servo.unit
        state.stalled = gone <= 3.0 * state.jitter + 1e-7


@kernel
def compare(
    state: Following, measured: Pointer[float], command: Pointer[float], dt: float, eager: bool
) -> int:
    """Judge the readings, `dt` after the last ones, against the `command` sent since.

    With the verdict MOVED, `state.command` is where to go on from. A sagging arm leaves each
    command, so sending that again and again would take it down. So unless `eager`, small moves
    that come one after another are passed over. Be eager when nothing is being sent, and in the
    cycle that starts a move.
    """
    if not state.started:
        for j in range(state.dof):
            state.reading[j] = _unwrapped(state, j, measured[j])
        _forget_sag(state)
        start_from_arm(state)
        state.started, state.rest, state.calm, state.doubt = True, 0.0, math.inf, 0.0
        return FOLLOWS
    step = _note_command(state, command, dt)
    if _is_false(state, measured, dt):
        return FALSE_READING
    resting = state.rest > _SETTLING * state.max_lag
    nudge = _NUDGE + 3.0 * state.jitter
    state.jitter *= _JITTER_TIME / (_JITTER_TIME + dt)
    travel = _SAG_PER_TRAVEL * step if state.unchanged < 0.5 * state.max_lag else 0.0
    slack = min(state.jitter, _NUDGE) + _deepest(state)  # An arm that sags has backlash too.
    worst, joint, moved = 0.0, 0, False
    for j in range(state.dof):
        servo = state.servos[j]
        change, narrowed = _read(state, j, measured[j]), _close_envelope(state, j, dt)
        _learn_sag(state, j, travel * servo.unit if step else narrowed, dt)
        outside = excursion(state, j, state.reading[j])
        tolerance = servo.tolerance + slack * servo.unit
        outward = math.copysign(1.0, outside) * change
        if abs(outside) > tolerance and outward > (tolerance if step else nudge * servo.unit):
            moved = True
        if resting and abs(outside) > min(nudge * servo.unit, tolerance):
            moved = True
        if abs(outside) > worst * tolerance:
            worst, joint = abs(outside) / tolerance, j
    if moved:
        again, state.calm = state.calm < _SETTLING * state.max_lag, 0.0
        if again and not (eager or step or worst > DEEPEST_SAG):
            return FOLLOWS
        state.joint = joint
        _take_over(state)
        return MOVED
    _note_stall(state, joint if worst > 1.0 else -1)
    return BEHIND if worst > 1.0 else FOLLOWS


@entry()
def judge(state: Following, measured: Floats, command: Floats, dt: float, eager: bool) -> int:
    return compare(state, pointer(measured), pointer(command), dt, eager)
