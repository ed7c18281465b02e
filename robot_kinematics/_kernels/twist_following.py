"""Compares the readings with the output. They never steer the plan, so that lag, noise and sag
cannot shake it or make it drift: they only start it, restart it and stop it."""

import math

from .compiler import inline, kernel
from .primitives import Pointer
from .twist_geometry import assign, clear
from .twist_layout import (
    CHASES,
    FOLLOWED,
    FOLLOWING,
    HEARD,
    HIGH,
    JOINTS,
    LOOSE,
    LOW,
    MAX_LAG,
    NOISE,
    OUTPUT,
    OUTPUT_QD,
    PERIOD,
    PLANES,
    QD,
    READING,
    REST_TIME,
    SETTLED,
    STALL,
    STARTED,
    TOLERANCE,
    TURNS,
    UNIT,
    WAITING,
    WINDOW,
    WRAPS,
    Q,
    plane,
)

AS_EXPECTED, BEHIND, ELSEWHERE, SAGGING = range(4)

_SETTLING = 0.5  # s after the output stops, in which an arm may still sag
_NUDGE = 0.005  # rad; a resting arm that jumps this far beyond its noise was moved
_NOISE_TIME = 0.1  # s
_DEEPEST_SAG = 4.0  # tolerances


@kernel
def start_at(memory: Pointer, q: Pointer) -> None:
    """Put the plan and the output at rest at q."""
    n = int(memory[JOINTS])
    for k in range(STARTED, HEARD):
        memory[k] = 0.0
    memory[STARTED] = 1.0
    for index in (Q, OUTPUT, LOW, HIGH):
        assign(plane(memory, index), q, 1.0, n)
    clear(plane(memory, QD), n)
    clear(plane(memory, OUTPUT_QD), n)
    clear(plane(memory, LOOSE), n * (PLANES - LOOSE + int(memory[WINDOW])))


@inline
def _read(memory: Pointer, j: int, measured: float) -> float:
    """Store one reading, unwrapped. Returns its change."""
    reading, turns = plane(memory, READING), plane(memory, TURNS)
    change = measured + turns[j] - reading[j] if memory[HEARD] else 0.0
    if plane(memory, WRAPS)[j] and abs(abs(change) - 2.0 * math.pi) < 1.5:
        turn = math.copysign(2.0 * math.pi, change)
        turns[j] -= turn
        change -= turn
    reading[j] = measured + turns[j]
    return change


@inline
def excursion(memory: Pointer, j: int) -> float:
    """How far the reading is above (or below, if negative) all the recent outputs."""
    reading = plane(memory, READING)[j]
    return max(reading - plane(memory, HIGH)[j], 0.0) + min(reading - plane(memory, LOW)[j], 0.0)


@inline
def _second_look(memory: Pointer, verdict: int, worst: float) -> int:
    """The verdict again, for an arm that is `worst` tolerances from the output.

    An arm that sags by more than the tolerance leaves every command, so chasing it would take it
    down for ever. When it leaves again at once, the output waits. If it settles, and does the same
    after one more try, it sags. A hand that moves it goes on, or lets it stay.
    """
    memory[FOLLOWED] = 0.0 if worst > 1.0 else memory[FOLLOWED] + memory[PERIOD]
    if memory[FOLLOWED] > 2.0 * _SETTLING or worst > _DEEPEST_SAG:
        memory[CHASES] = 0.0
    if memory[CHASES] and worst > 1.0 and memory[REST_TIME] > 0.0:
        if memory[REST_TIME] <= _SETTLING:
            memory[SETTLED] = worst
        elif memory[CHASES] < 2.0 or worst > memory[SETTLED] + 0.5:
            memory[CHASES] += 1.0
            return ELSEWHERE
        return SAGGING
    if verdict == ELSEWHERE:
        memory[CHASES] += 1.0
        memory[FOLLOWED] = 0.0
    return verdict


@kernel
def watch(memory: Pointer, measured: Pointer) -> tuple[int, int]:
    """Take the readings in. Returns where the arm is, and the joint that shows it best."""
    dt, noise = memory[PERIOD], 3.0 * memory[NOISE]
    forgotten = dt / (dt + memory[MAX_LAG])
    low, high, unit = plane(memory, LOW), plane(memory, HIGH), plane(memory, UNIT)
    verdict, joint, worst, largest_change = AS_EXPECTED, 0, 0.0, 0.0
    rests = memory[REST_TIME] > 0.0 and (memory[STALL] == FOLLOWING or memory[STALL] == WAITING)
    for j in range(int(memory[JOINTS])):
        change, output = _read(memory, j, measured[j]), plane(memory, OUTPUT)[j]
        largest_change = max(largest_change, abs(change) / unit[j])
        low[j] = min(output, low[j] + (output - low[j]) * forgotten)
        high[j] = max(output, high[j] + (output - high[j]) * forgotten)
        outside, tolerance = excursion(memory, j), plane(memory, TOLERANCE)[j]
        away = change if outside > 0.0 else -change if outside < 0.0 else 0.0
        nudged = memory[REST_TIME] > _SETTLING and away > (_NUDGE + noise) * unit[j]
        if abs(outside) > tolerance or nudged:
            moved = away > (0.0 if rests else tolerance)
            verdict = max(verdict, ELSEWHERE if moved else BEHIND)
            if abs(outside) > worst * tolerance:
                joint, worst = j, abs(outside) / tolerance
    if memory[STALL] == WAITING and largest_change > noise + 1e-7:
        memory[STALL] = FOLLOWING
    memory[NOISE] = max(largest_change, memory[NOISE] * _NOISE_TIME / (_NOISE_TIME + dt))
    memory[HEARD] = 1.0
    return _second_look(memory, verdict, worst), joint
