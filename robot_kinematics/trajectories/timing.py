"""Times a joint path, so that every limit holds on the curve that a controller follows.

A path becomes a curve q(s), the curve gets a `SpeedProfile`, and that is sampled as a spline. One
straight line with a jerk limit has a closed form instead.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, check_finite, checked, positive
from ..errors import KinematicsError
from ..evaluation import joint_vectors
from ..ik.joint_path import JointPath
from ..ik.path_curve import MAX_DEVIATION, MAX_SAMPLES, PathCurve
from ..ik.paths import check_count
from ..joint_space import reading_slack, starting_at
from ..model import Arm
from ..model.arm import PerJoint
from ..model.group import members_of
from ..motion_limits import lowered_limit, motion_limit
from ..planning.result import PlannedPath
from ..singularity import SINGULAR_THRESHOLD
from .blending import BlendedCurve
from .clearance import proved_clear
from .limits import Limits
from .s_curve import phases, s_curve
from .speed_profile import SpeedProfile
from .spline import check_points, spline
from .trajectory import Trajectory

_SINGULAR_SPEED = 0.25  # the part of the joints' speed limits that is left at a singularity
_BETWEEN = 1.002  # for a tool's speed between two states of a line
_EVEN = 1.05  # A tool whose speed along a line varies less than this may keep to its worst.

Path = JointPath | PlannedPath | ArrayLike


def time_path(
    arm: Arm,
    path: Path,
    *,
    max_tool_speed: float = 0.25,
    max_tool_turn_rate: float = 1.0,
    max_tip_speeds: tuple[float, float] | None = None,
    speed_scale: float = 1.0,
    max_acceleration: ArrayLike | None = None,
    max_effort: PerJoint | bool = False,
    period: float = 0.02,
    max_points: int = MAX_SAMPLES,
) -> Trajectory:
    """A quick trajectory from rest to rest along a solved or planned path, or through some states.

    The tool keeps to `max_tool_speed` (m/s) and `max_tool_turn_rate` (rad/s). If the path places
    another `frame`, that is the tool, and `max_tip_speeds` can give those two for the tip as well.
    The joints keep to `speed_scale` times `arm.max_velocity`, to the lower of `max_acceleration`
    and the arm's, and to `arm.max_jerk`. A solved path slows further near singularities. Points
    are at most `period` seconds apart, and the limits hold between them too. With `max_effort`
    (True for the arm's own, or lower ones), so do the efforts that the masses and rotors take.

    It stops at the corners between states. Those of a planned path are rounded instead, wherever
    that is proved clear by the path's own collision model and margin.
    """
    arm, samples = _samples(arm, path)
    caps = [_cap("max_tool_speed", max_tool_speed), _cap("max_tool_turn_rate", max_tool_turn_rate)]
    frame = path.frame if isinstance(path, JointPath) else None
    tools = [
        (frame or each.tip, np.array(caps)) for each in members_of(arm) if min(caps) < math.inf
    ]
    if max_tip_speeds is not None:
        pair = checked("max_tip_speeds", max_tip_speeds, (2,))
        tools.append((arm.tip, np.array([positive("max_tip_speeds", cap) for cap in pair])))
    check_count("max_points", max_points)
    period = positive("period", period)
    if (scale := positive("speed_scale", speed_scale)) > 1:
        raise KinematicsError(f"speed_scale is {scale:g}; it must be above 0 and at most 1")
    velocity = scale * motion_limit(arm, "max_velocity")
    acceleration = motion_limit(arm, "max_acceleration", max_acceleration)
    limits = Limits(arm, velocity, acceleration, arm.max_jerk, tools, _effort(arm, max_effort))
    curve = BlendedCurve(arm, path) if isinstance(path, PlannedPath) else PathCurve(arm, samples)
    if len(curve.q) == 1:
        return Trajectory.through([0.0], curve.q.copy())
    if len(samples) == 2 and not isinstance(path, JointPath) and (line := _line(curve, limits)):
        check_points(sum(line[1:]) + line[0], period, 8, max_points)
        return s_curve(samples[0], samples[1], line, period)
    if isinstance(curve, BlendedCurve):
        return _blended(curve, limits, period, max_points)
    caution, deviation = np.ones(len(curve.q)), MAX_DEVIATION
    if isinstance(path, JointPath):
        least = np.interp(curve.places, np.arange(len(path.samples)), path.singular_value)
        caution, deviation = (least / SINGULAR_THRESHOLD).clip(_SINGULAR_SPEED, 1), path._leeway
    profile = SpeedProfile(curve, limits, caution)
    return spline(curve, profile, limits, period, deviation, max_points)[0]


def _line(curve: PathCurve, limits: Limits) -> tuple[float, float, float] | None:
    """The times of an S-curve, unless there is no jerk limit, or the others vary along the line."""
    way = curve.q[-1] - curve.q[0]
    shares = [
        float(np.abs(way / x).max()) for x in (limits.velocity, limits.acceleration, limits.jerk)
    ]
    if not shares[2] or limits.effort is not None:
        return None
    speed, acceleration, jerk = (1 / share for share in shares)
    tool = _BETWEEN * limits.tool_share(curve.q, np.tile(way, (len(curve.q), 1)))
    if tool.max() > phases(speed, acceleration, jerk)[2]:  # which is 1 / the greatest speed
        if tool.max() > _EVEN * tool.min():
            return None
        speed = 1 / tool.max()
    return phases(speed, acceleration, jerk)


def _blended(curve: BlendedCurve, limits: Limits, period: float, most: int) -> Trajectory:
    """The spline keeps exactly to the proved lines, but near a blend. There it is proved anew."""
    model, margin = curve.path.collisions, curve.path.collision_margin
    while True:
        profile = SpeedProfile(curve, limits, np.ones(len(curve.q)))
        timed, s = spline(curve, profile, limits, period, MAX_DEVIATION, most)
        begins, ends = curve.spans
        near = (s[:-3, None] < ends) & (s[3:, None] > begins) & (curve.reach > 0)
        pieces = np.flatnonzero(near.any(1))
        if not (model and len(pieces)):
            return timed
        doubtful = pieces[~proved_clear(timed, pieces, model, margin)]
        if not len(doubtful):
            return timed
        curve.narrow(np.flatnonzero(near[doubtful].any(0)))


def _effort(arm: Arm, given: PerJoint | bool) -> Array | None:
    if given is False or given is None:
        return None
    limit = lowered_limit(arm, "max_effort", None if given is True else given)
    if np.isinf(limit).all():
        raise KinematicsError("the arm has no effort limits; give them as max_effort")
    return limit


def _cap(name: str, value: float) -> float:
    return math.inf if isinstance(value, float) and value == math.inf else positive(name, value)


def _samples(arm: Arm, path: Path) -> tuple[Arm, Array]:
    """The states, and the arm with limits that admit the first."""
    if isinstance(path, JointPath) and not path.success:
        raise KinematicsError(
            f"the path {path.message}. To go only that far, pass path.samples instead"
        )
    if isinstance(path, PlannedPath) and not path.success:
        raise KinematicsError(f"planning has failed: {path.message}")
    given = path.samples if isinstance(path, JointPath) else path
    q = joint_vectors(arm, "path", given.q if isinstance(given, PlannedPath) else given)
    if q.ndim != 2 or not len(q):
        raise KinematicsError(f"path has shape {q.shape}; it must be a list of one or more states")
    check_finite("path", q)
    if not ((q < arm.lower) | (q > arm.upper)).any():
        return arm, q
    moving = starting_at(arm, q[0])
    inside = q.clip(moving.lower, moving.upper)  # Taught states are readings too.
    slack = 0.0 if isinstance(path, JointPath | PlannedPath) else reading_slack(arm)
    for row, k in np.argwhere(np.abs(q - inside) > slack)[:1]:
        raise KinematicsError(
            f"path[{row}] has {arm.joint_names[k]} at {q[row, k]:.6g}; its limits are "
            f"{arm.lower[k]:.6g} to {arm.upper[k]:.6g}"
        )
    return moving, inside
