"""A tool's Jacobian, its derivatives, and the directions in which the tool is controlled.

With (v_j, w_j) the screw of body j, d(v_j, w_j)/dq_k is (w_k x v_j, w_k x w_j) for k <= j, and
(w_j x v_k, 0) for k > j. Bruyninckx and De Schutter, "Symbolic differentiation of the velocity
mapping for a serial kinematic chain" (1996).
"""

from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, Reals, Rotation, Transform, Vector, at, sqrt, stack
from ..linalg.arrays import add_to, clear, copy, inner
from ..linalg.svd import decompose_rows
from ..linalg.vectors import (
    ZERO,
    add,
    add_scaled,
    cross,
    dot,
    load_vector,
    scale,
    store_vector,
    subtract,
)
from ..rigid.model import Model, Pair
from ..rigid.poses import body_poses, frame_pose
from .state import FREE, Law, Tool

STILL = (ZERO, ZERO)


@inline
def load_twist(numbers: Reals, start: int, step: int = 1) -> Pair:
    return load_vector(numbers, start, step), load_vector(numbers, start + 3 * step, step)


@inline
def store_twist(numbers: Reals, start: int, twist: Pair, step: int = 1) -> None:
    store_vector(numbers, start, twist[0], step)
    store_vector(numbers, start + 3 * step, twist[1], step)


@inline
def twist_dot(a: Pair, b: Pair) -> float:
    return dot(a[0], b[0]) + dot(a[1], b[1])


@inline
def twist_norm(twist: Pair) -> float:
    return sqrt(twist_dot(twist, twist))


@inline
def scaled(twist: Pair, k: float) -> Pair:
    return scale(twist[0], k), scale(twist[1], k)


@inline
def twist_sum(a: Pair, b: Pair, k: float) -> Pair:
    """a + k b."""
    return add_scaled(a[0], b[0], k), add_scaled(a[1], b[1], k)


@inline
def shifted(model: Model, twist: Pair, start: Vector, end: Vector) -> Pair:
    """The twist at the point `start`, as felt at `end`."""
    lever = scale(subtract(end, start), 1.0 / model.length)
    return add(twist[0], cross(twist[1], lever)), twist[1]


@kernel
def axis_twist(axes: Rotation, axis: int) -> Pair:
    """The unit twist along (0 to 2) or about (3 to 5) one of `axes`."""
    return (axes[axis], ZERO) if axis < 3 else (ZERO, axes[axis - 3])


@kernel
def without_tier(tool: Tool, tier: int, twist: Pair) -> Pair:
    """The twist, less its parts in the LOCKED or in the FREE axes."""
    for axis in range(6):
        if tool.tiers[axis] == tier:
            unit = axis_twist(tool.axes, axis)
            twist = twist_sum(twist, unit, -twist_dot(twist, unit))
    return twist


@inline
def controlled_count(tool: Tool) -> int:
    return tool.ranks[0] + tool.ranks[1] + tool.ranks[2]


@kernel
def controlled_part(tool: Tool, twist: Pair) -> Pair:
    """P twist."""
    if controlled_count(tool) == 6:
        return twist
    part = STILL
    for i in range(controlled_count(tool)):
        unit = load_twist(tool.controlled, 6 * i)
        part = twist_sum(part, unit, twist_dot(twist, unit))
    return part


@inline
def is_carried(model: Model, tool: Tool, frame: int) -> bool:
    return model.frames[frame].body == model.frames[tool.tip].body


@kernel
def _set_screws(model: Model, poses: Pointer[Transform], tool: Tool) -> None:
    for index in range(tool.body_count):
        screw = tool.screws[index]
        body, T = model.bodies[screw.body], poses[screw.body]
        axis = scale(T[2], body.multiplier * model.variables[screw.joint].unit)
        shift = scale(axis, 1.0 / model.length)
        screw.linear = shift if body.slides else cross(shift, subtract(tool.point, T[3]))
        screw.angular = ZERO if body.slides else axis


@kernel
def tool_motion(tool: Tool, x: Reals) -> tuple[Pair, Pair]:
    """J x and (dJ/dt) x, for the joint velocity x."""
    linear, angular, bend, swing = ZERO, ZERO, ZERO, ZERO
    for index in range(tool.body_count):
        screw = tool.screws[index]
        v, w = scale(screw.linear, x[screw.joint]), scale(screw.angular, x[screw.joint])
        bend = add(bend, cross(add_scaled(w, angular, 2.0), v))
        swing = add(swing, cross(angular, w))
        linear, angular = add(linear, v), add(angular, w)
    return (linear, angular), (bend, swing)


@kernel
def add_slope(tool: Tool, u: Pair, v: Reals, slope: Reals) -> None:
    """slope += u^T (dJ/dq) v."""
    before, after = ZERO, ZERO
    for index in range(tool.body_count):
        screw = tool.screws[index]
        slope[screw.joint] += dot(screw.linear, before)
        before = add_scaled(before, cross(u[0], screw.angular), v[screw.joint])
    for index in range(tool.body_count - 1, -1, -1):
        screw = tool.screws[index]
        moment = add(cross(screw.linear, u[0]), cross(screw.angular, u[1]))
        after = add_scaled(after, moment, v[screw.joint])
        slope[screw.joint] += dot(screw.angular, after)


@kernel
def _choose_directions(tool: Tool, n: int) -> None:
    """Of each tier's axes, keep the combinations in which the arm moves best without disturbing
    the tiers before it.
    """
    units, motions, sigma = stack(0.0, 72), stack(0.0, 12 * n), stack(0.0, 12)
    chosen = 0
    for tier in range(FREE):
        end = chosen
        for axis in range(6):
            if tool.tiers[axis] == tier:
                unit, motion = axis_twist(tool.axes, axis), at(motions, end * n)
                store_twist(units, 6 * end, unit)
                clear(motion, n)
                for index in range(tool.body_count):
                    screw = tool.screws[index]
                    motion[screw.joint] += twist_dot(unit, (screw.linear, screw.angular))
                for k in range(chosen):
                    taken = at(motions, k * n)
                    add_to(motion, taken, -inner(taken, motion, n), n)
                end += 1
        own = at(motions, chosen * n)
        decompose_rows(own, end - chosen, n, at(units, 6 * chosen), 6, at(sigma, chosen))
        chosen += tool.ranks[tier]
    copy(tool.controlled, units, 6 * chosen)


@kernel
def place_tools(law: Law, q: Reals, poses: Pointer[Transform], at_pivots: bool) -> None:
    """Set the bodies' `poses`, and each tool's pose, point, screws and controlled directions."""
    model = law.model
    body_poses(model, q, model.body_count, poses)
    for index in range(law.tool_count):
        tool = law.tools[index]
        point = tool.pivot if at_pivots and is_carried(model, tool, tool.pivot) else tool.tip
        tool.pose = frame_pose(model, poses, tool.tip)
        tool.point = frame_pose(model, poses, point)[3]
        tool.axes = frame_pose(model, poses, tool.task_axes)
        _set_screws(model, poses, tool)
        if controlled_count(tool) < 6:
            _choose_directions(tool, model.dof)
