"""Checks one of the `blocks`: the balls of each carrier against the boxes of the others.

The distance d from a point to a convex shape is a convex function of that point. So while a ball's
centre goes to p + s u, give or take a pad, its distance stays above d - |n . u| - pad, where n is
the gradient of d. The error is of second order: to slide past a wall, steps need be no finer than
the square root of the gap. A ball that fails this test is replaced by its children, and a leaf by
the `separation` of the pieces themselves.

Checking many states of one motion at once follows Thomason, Kingston and Kavraki, "Motions in
Microseconds via Vectorized Sampling-Based Planning" (2024).
"""

from ..jit.compiler import inline, kernel
from ..jit.primitives import Real, Vector, as_lanes, if_less, row_of, sqrt, stack
from ..jit.singles import first_lane, in_lane, lanes_less
from ..linalg.arrays import clip
from ..linalg.vectors import add, cross, dot, norm, subtract, transform_point, unrotate
from .blocks import (
    Block,
    block_lanes,
    check_tilts,
    is_known_clear,
    move_bodies,
    pads,
    relative_motion,
)
from .separation import Encounter, convex_verdict, overlap_deeply, surface_verdict
from .supports import WHOLE, Side, box_of, is_concave
from .trees import BLOCKED, CLEAR, KNOWN_MARGIN, Box, Check, Group

MOST_DOUBTS = 1024
_DEPTHS = 64  # more than any tree of balls has


@inline
def _outside(p: Vector, low: Vector, high: Vector) -> Vector:
    """From the nearest point of a box to p."""
    x, y = clip(p[0], low[0], high[0]), clip(p[1], low[1], high[1])
    return subtract(p, (x, y, clip(p[2], low[2], high[2])))


@inline
def _from_box(box: Box, p: Vector) -> Vector:
    """As `_outside`, with the box's disc but not its radius. p is along the box's axes."""
    out = _outside(p, box.low, box.high)
    if box.disc > 0.0:
        level = sqrt(out[0] * out[0] + out[1] * out[1])
        kept = if_less(box.disc, level, 1.0 - box.disc / level, 0.0)
        return out[0] * kept, out[1] * kept, out[2]
    return out


@inline
def _add_doubt(block: Block, group: int, piece: int, box: int, lanes: int) -> None:
    doubts, end = block.doubts, 4 * block.doubt_count
    if end and doubts[end - 4] == group and doubts[end - 3] == piece and doubts[end - 2] == box:
        doubts[end - 1] |= lanes
    elif block.doubt_count == MOST_DOUBTS:
        block.unsure |= lanes
    else:
        doubts[end], doubts[end + 1], doubts[end + 2], doubts[end + 3] = group, piece, box, lanes
        block.doubt_count += 1


@kernel
def _check_group(check: Check, block: Block, number: int, rounding: Real) -> None:
    scene, masks = check.scene, stack(0, _DEPTHS)
    group, registers = scene.groups[number], as_lanes(block.room)
    balls, boxes = group.first.balls, group.second.boxes
    bend, stray = pads(group, registers)
    pad, surely = bend + stray + rounding, stray - rounding
    T, v, w = relative_motion(group, registers)
    centre = transform_point(T, row_of(balls, 0).centre)
    reach = norm(add(v, cross(w, centre))) + pad + row_of(balls, 0).radius + check.margin
    row = 0
    while row < len(boxes):
        box, here = row_of(boxes, row), row
        out = _outside(centre, box.lowest, box.highest)
        near = block.live & ~lanes_less(reach * reach, dot(out, out))
        row = row + 1 if near else box.skips_to
        if not near or box.skips_to > here + 1:
            continue
        axes = box.x, box.y, box.z
        out, grown = _from_box(box, unrotate(axes, centre)), reach + box.radius
        masks[0] = near & ~lanes_less(grown * grown, dot(out, out))
        if not masks[0]:
            continue
        pose = (
            unrotate(axes, T[0]),
            unrotate(axes, T[1]),
            unrotate(axes, T[2]),
            unrotate(axes, T[3]),
        )
        linear, angular, index = unrotate(axes, v), unrotate(axes, w), 0
        while index < len(balls):
            ball = row_of(balls, index)
            most = scene.max_margins[ball.solid * scene.solids + box.solid]
            if most < 0.0:
                index = ball.skips_to
                continue
            limit, p = min(most, check.margin) + box.radius, transform_point(pose, ball.centre)
            out, grown = _from_box(box, p), pad + (limit + ball.radius)
            square = dot(out, out)
            least = square - abs(dot(out, add(linear, cross(angular, p))))  # d (d - |n . u|)
            near = masks[ball.depth] & ~lanes_less(grown * grown * square, least * abs(least))
            if not near & block.live:
                index = ball.skips_to
                continue
            if box.mesh < 0:
                inner = surely + (limit + ball.inner_radius)
                blocked = lanes_less(square, inner * abs(inner)) & block.live
                if blocked:
                    block_lanes(block, blocked)
                    if not block.live:
                        return
            index += 1
            masks[ball.depth + 1] = near
            if ball.exact and box.mesh < 0:
                block.unsure |= near
            elif ball.skips_to == index:
                _add_doubt(block, number, ball.piece, here, near)


@inline
def _lane_of(v: Vector, lane: int) -> Vector:
    return in_lane(v[0], lane), in_lane(v[1], lane), in_lane(v[2], lane)


@kernel
def _settle(check: Check, block: Block, group: Group, start: int, rounding: Real) -> None:
    """Decide the doubt at `start`, one lane at a time. Those that need triangles stay in it."""
    scene, registers, meeting, a, b = check.scene, as_lanes(block.room), Encounter(), Side(), Side()
    a.tree, a.row = group.first, block.doubts[start + 1]
    b.tree, b.row = group.second, block.doubts[start + 2]
    meeting.a, meeting.b = a, b
    pair = box_of(a).solid * scene.solids + box_of(b).solid
    limit = min(scene.max_margins[pair], check.margin)
    exact = scene.exact[pair] != 0 or (check.triangles and limit == 0.0)
    bend, stray = pads(group, registers)
    clear, blocked = bend + stray + rounding + limit, stray - rounding + limit
    T, v, w = relative_motion(group, registers)
    lanes, block.doubts[start + 3] = block.doubts[start + 3], 0
    exact = exact and (is_concave(a) or is_concave(b))
    while lanes & block.live:
        k = first_lane(lanes & block.live)
        lanes &= ~(1 << k)
        meeting.pose = _lane_of(T[0], k), _lane_of(T[1], k), _lane_of(T[2], k), _lane_of(T[3], k)
        meeting.v, meeting.w = _lane_of(v, k), _lane_of(w, k)
        meeting.clear, meeting.blocked = in_lane(clear, k), in_lane(blocked, k)
        a.node = b.node = WHOLE
        verdict = surface_verdict(meeting) if block.by_triangles else convex_verdict(meeting)
        if verdict != CLEAR and exact and not block.by_triangles and not overlap_deeply(meeting):
            block.doubts[start + 3] |= 1 << k
            check.surface_lanes |= 1 << k
        elif verdict == BLOCKED:
            block_lanes(block, 1 << k)
        elif verdict != CLEAR:
            block.unsure |= 1 << k


@kernel
def check_block(check: Check, block: Block) -> None:
    """Afterwards, each lane that is still `live` and not `unsure` is proved clear."""
    scene, registers = check.scene, as_lanes(block.room)
    block.blocked = block.unsure = block.doubt_count = 0
    rounding = move_bodies(check, block)
    check_tilts(check, block)
    for number in range(scene.count):
        if not block.live:
            return
        group = scene.groups[number]
        known = group.has_known_range and check.margin <= KNOWN_MARGIN
        if not (known and is_known_clear(group, registers, block.live)):
            _check_group(check, block, number, rounding)
    for by_triangles in (False, True):  # They come last, as any other pair may block the lane.
        block.by_triangles = by_triangles
        for start in range(0, 4 * block.doubt_count, 4):
            if block.doubts[start + 3] & block.live:
                _settle(check, block, scene.groups[block.doubts[start]], start, rounding)
    block.unsure &= block.live
