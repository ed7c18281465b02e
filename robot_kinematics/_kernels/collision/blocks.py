"""How the arm's bodies move in a block of short motions, one in each lane: q + s dq, -1 <= s <= 1.

Seen from another carrier, a point p goes to p + s u, where u is its velocity for dq, give or take

    1/2 sum over joints j of |dq_j| (r_j |dq_j| + 2 sum over k beyond j of r_k |dq_k|),

which is half the bound on its acceleration. The lever r_j bounds its distance from joint j's axis.
"""

from ..jit.compiler import inline
from ..jit.primitives import (
    Pointer,
    Real,
    Reals,
    Transform,
    Vector,
    as_lanes,
    at,
    row_of,
    splat,
)
from ..jit.records import Record
from ..jit.singles import Single, lanes_less
from ..linalg.trigonometry import rough_sincos
from ..linalg.vectors import (
    IDENTITY,
    ZERO,
    add,
    add_scaled,
    compose,
    cross,
    dot,
    load_transform,
    load_vector,
    relative,
    rotate,
    store_vector,
    subtract,
    turn,
    unrotate,
)
from .trees import Check, Group

# The registers of a body. Its twist is in the base's frame, for dq. The base comes first.
_POSE, _V, _W, _POSITION, _STEP, _STRAY, BODY_SIZE = 0, 12, 15, 18, 19, 20, 21
_ROUNDING = 1e-6  # of the arm's length, for each joint


class Block(Record):
    """The caller sets the fields up to `live`. Singles come in a register for each item."""

    q: Pointer[Single]
    dq: Pointer[Single]
    stray: Pointer[Single]  # how far each joint may be from that line
    room: Pointer[Single]  # `BODY_SIZE` for each body and the base
    one_motion: bool  # whether a blocked lane ends them all
    live: int  # the mask of the lanes to check; then of those that were not ended
    blocked: int  # the lanes that are too near at s = 0
    unsure: int  # the lanes that were not proved clear either
    by_triangles: bool  # the stage that the doubts are at
    doubt_count: int
    doubts: Pointer[int]  # the group, its two pieces and the lanes, where balls could not decide


@inline
def block_lanes(block: Block, lanes: int) -> None:
    block.blocked |= lanes
    block.live &= 0 if block.one_motion else ~lanes


@inline
def registers_of(registers: Reals, carrier: int) -> Reals:
    return at(registers, BODY_SIZE * (carrier + 1))


@inline
def _store(body: Reals, T: Transform, v: Vector, w: Vector) -> None:
    store_vector(body, _POSE, T[0])
    store_vector(body, _POSE + 3, T[1])
    store_vector(body, _POSE + 6, T[2])
    store_vector(body, _POSE + 9, T[3])
    store_vector(body, _V, v)
    store_vector(body, _W, w)


@inline
def move_bodies(check: Check, block: Block) -> Real:
    """Fill each body's registers. Returns a bound on the rounding errors, in metres."""
    model, registers = check.scene.model, as_lanes(block.room)
    q, dq, stray = as_lanes(block.q), as_lanes(block.dq), as_lanes(block.stray)
    T, v, w = splat(IDENTITY, q[0]), splat(ZERO, q[0]), splat(ZERO, q[0])
    _store(registers, T, v, w)
    errors = splat(2.0, q[0])
    for i in range(model.body_count):
        joint, body = model.bodies[i], registers_of(registers, i)
        if joint.parent != i - 1:
            above = registers_of(registers, joint.parent)
            T, v, w = load_transform(above, _POSE), load_vector(above, _V), load_vector(above, _W)
        position = joint.multiplier * q[joint.variable] + joint.offset
        step = joint.multiplier * dq[joint.variable]
        T = compose(T, splat(joint.placement, step))
        if joint.slides:
            T, v = (T[0], T[1], T[2], add_scaled(T[3], T[2], position)), add_scaled(v, T[2], step)
        else:
            sin, cos = rough_sincos(position)
            T = turn(T, sin, cos)
            v, w = add_scaled(v, cross(T[3], T[2]), step), add_scaled(w, T[2], step)
        _store(body, T, v, w)
        body[_POSITION], body[_STEP] = position, abs(step)
        body[_STRAY] = abs(joint.multiplier * stray[joint.variable])
        errors = errors + 1.0 + 0.2 * abs(position)
    return errors * (_ROUNDING * check.scene.size)


@inline
def check_tilts(check: Check, block: Block) -> None:
    """cos(angle) = up . axis has the slope up . (w x axis), and bends by at most (sum |dq|)^2."""
    registers = as_lanes(block.room)
    for number in range(check.tilt_count):
        tilt, turns = check.tilts[number], splat(0.0, registers[0])
        for i in range(tilt.carrier + 1):
            turns = turns + registers_of(registers, i)[_STEP]
        body = registers_of(registers, tilt.carrier)
        axis = rotate(load_transform(body, _POSE), tilt.axis)
        room = dot(axis, tilt.up) - tilt.cosine
        change = abs(dot(cross(load_vector(body, _W), axis), tilt.up)) + 0.5 * turns * turns
        block.unsure |= lanes_less(room, change + _ROUNDING)
        lanes = lanes_less(room, 0.0) & block.live
        if lanes:
            block_lanes(block, lanes)


@inline
def is_known_clear(group: Group, registers: Reals, live: int) -> bool:
    for k in range(len(group.levers)):
        lever = row_of(group.levers, k)
        body = registers_of(registers, lever.body)
        position, width = body[_POSITION], body[_STEP] + body[_STRAY]
        below = lanes_less(position - width, lever.known_low)
        if (below | lanes_less(lever.known_high, position + width)) & live:
            return False
    return True


@inline
def pads(group: Group, registers: Reals) -> tuple[Real, Real]:
    """How far a point can leave p + s u: because its path bends, and because the joints stray."""
    zero = splat(0.0, registers[0])
    bend, stray, speed, slid = zero, zero, zero, zero
    for k in range(len(group.levers)):
        lever = row_of(group.levers, k)
        body = registers_of(registers, lever.body)
        step = body[_STEP]
        if lever.slides:
            speed, stray = speed + step, stray + body[_STRAY]
            slid = slid + abs(body[_POSITION]) + step + body[_STRAY]
        else:
            length = slid + lever.length
            bend = bend + step * (0.5 * length * step + speed)
            speed, stray = speed + length * step, stray + length * body[_STRAY]
    return bend, stray


@inline
def relative_motion(group: Group, registers: Reals) -> tuple[Transform, Vector, Vector]:
    """The pose and the twist of the first carrier in the frame of the second."""
    first = registers_of(registers, group.first.carrier)
    second = registers_of(registers, group.second.carrier)
    if group.second.carrier < 0:
        return load_transform(first, _POSE), load_vector(first, _V), load_vector(first, _W)
    T = load_transform(second, _POSE)
    w = subtract(load_vector(first, _W), load_vector(second, _W))
    v = add(subtract(load_vector(first, _V), load_vector(second, _V)), cross(w, T[3]))
    return relative(T, load_transform(first, _POSE)), unrotate(T, v), unrotate(T, w)
