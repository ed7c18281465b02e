"""Compares the readings with the output. They never steer the plan, so that lag, noise and sag
cannot shake it or make it drift: they only start it, restart it and stop it."""

import math

from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer
from ..linalg.arrays import assign, clear, clip
from .layout import (
    CHANGE,
    FOLLOWING,
    HEARD,
    HIGH,
    JITTER,
    JOINTS,
    LOOSE,
    LOW,
    MAX_LAG,
    NOISE,
    OUTPUT,
    OUTPUT_QD,
    PATIENCE,
    PERIOD,
    PLANES,
    QD,
    READING,
    REST_TIME,
    SAG,
    STALL,
    STARTED,
    TOLERANCE,
    TURNS,
    UNIT,
    WAITING,
    WARY,
    WAS_ACTIVE,
    WINDOW,
    WRAPS,
    Q,
    plane,
)

AS_EXPECTED, BEHIND, ELSEWHERE, SAGGING = range(4)

_SETTLING = 0.5  # s after the output stops, in which an arm may still sag
_NUDGE = 0.003  # rad; a resting arm that shifts this far beyond its noise was moved
_NOISE_TIME = 0.1  # s
_JITTER_TIME = 10.0  # s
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
    before = plane(memory, CHANGE)[j]
    if change * before < 0.0 and abs(change - before) < plane(memory, TOLERANCE)[j]:
        undone = min(abs(change), abs(before)) / plane(memory, UNIT)[j]
        memory[JITTER] = max(memory[JITTER], undone)
    plane(memory, CHANGE)[j] = change if change else before
    return change


@inline
def excursion(memory: Pointer, j: int) -> float:
    """How far the reading is above (or below, if negative) all the recent outputs."""
    reading = plane(memory, READING)[j]
    return max(reading - plane(memory, HIGH)[j], 0.0) + min(reading - plane(memory, LOW)[j], 0.0)


@inline
def _offset(memory: Pointer, j: int) -> float:
    return plane(memory, READING)[j] - plane(memory, OUTPUT)[j]


@inline
def _note_sag(memory: Pointer, most: float) -> None:
    """Move SAG toward the present offsets, by at most `most` tolerances."""
    sag = plane(memory, SAG)
    for j in range(int(memory[JOINTS])):
        step = most * plane(memory, TOLERANCE)[j]
        sag[j] += clip(_offset(memory, j) - sag[j], -step, step)


@inline
def _at_rest(memory: Pointer, verdict: int, worst: float, shifted: bool, starts: bool) -> int:
    """The verdict on an arm whose output rests. It is `worst` tolerances from that, and `shifted`
    from where its sag alone would put it. A command `starts` in this cycle.

    A sagging arm leaves each command, so setting the output to the readings again and again would
    take it down. So after that the arm gets time to settle, twice as long each time. Where it then
    repeats itself, that is its sag. A hand goes on, or lets it stay.
    """
    if not memory[WARY] or worst > _DEEPEST_SAG:
        memory[PATIENCE] = _SETTLING
        if memory[REST_TIME] > _SETTLING:  # A lagging arm may still be settling, ever more slowly.
            lag = memory[MAX_LAG]
            _note_sag(memory, 2.0 * memory[PERIOD] / lag * math.exp(-memory[REST_TIME] / lag))
            return ELSEWHERE if shifted else AS_EXPECTED
        if worst <= 1.0:
            _note_sag(memory, math.inf)
        return verdict
    if shifted and memory[REST_TIME] > memory[PATIENCE]:
        _note_sag(memory, math.inf)
        memory[PATIENCE] *= 2.0
        return ELSEWHERE
    return ELSEWHERE if shifted and starts else SAGGING if worst > 1.0 else verdict


@kernel
def watch(memory: Pointer, measured: Pointer, active: bool) -> tuple[int, int]:
    """Take the readings in. Returns where the arm is, and the joint that shows it best."""
    dt, noise = memory[PERIOD], 3.0 * memory[NOISE]
    forgotten = dt / (dt + memory[MAX_LAG])
    low, high, unit = plane(memory, LOW), plane(memory, HIGH), plane(memory, UNIT)
    verdict, joint, worst, largest_change, shift, shifter = AS_EXPECTED, 0, 0.0, 0.0, 0.0, 0
    rests = memory[REST_TIME] > 0.0 and (memory[STALL] == FOLLOWING or memory[STALL] == WAITING)
    for j in range(int(memory[JOINTS])):
        change, output = _read(memory, j, measured[j]), plane(memory, OUTPUT)[j]
        largest_change = max(largest_change, abs(change) / unit[j])
        low[j] = min(output, low[j] + (output - low[j]) * forgotten)
        high[j] = max(output, high[j] + (output - high[j]) * forgotten)
        outside = excursion(memory, j)
        tolerance = plane(memory, TOLERANCE)[j] + min(memory[JITTER], _NUDGE) * unit[j]
        if abs(outside) > tolerance:
            moved = (change if outside > 0.0 else -change) > (0.0 if rests else tolerance)
            verdict = max(verdict, ELSEWHERE if moved else BEHIND)
            if abs(outside) > worst * tolerance:
                joint, worst = j, abs(outside) / tolerance
        gap = _offset(memory, j) - plane(memory, SAG)[j]
        if abs(gap) > shift * unit[j] and (memory[WARY] or gap * outside > 0.0):
            shift, shifter = abs(gap) / unit[j], j
    if memory[STALL] == WAITING and largest_change > noise + 1e-7:
        memory[STALL] = FOLLOWING
    memory[NOISE] = max(largest_change, memory[NOISE] * _NOISE_TIME / (_NOISE_TIME + dt))
    memory[HEARD] = 1.0
    widest = plane(memory, TOLERANCE)[shifter] / unit[shifter]
    shifted = shift > min(_NUDGE + 3.0 * memory[JITTER], widest)
    starts = active and not memory[WAS_ACTIVE]
    memory[JITTER] *= _JITTER_TIME / (_JITTER_TIME + dt)
    memory[WAS_ACTIVE] = active
    if memory[REST_TIME] > 0.0:
        verdict = _at_rest(memory, verdict, worst, shifted, starts)
    if verdict == ELSEWHERE or (memory[WARY] and worst > 1.0):
        memory[WARY] = max(memory[PATIENCE], _SETTLING) + _SETTLING
    else:
        memory[WARY] = max(memory[WARY] - dt, 0.0)
    return verdict, joint if worst > 1.0 else shifter
