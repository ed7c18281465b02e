"""Times a joint path, so that every limit holds on the curve that a controller follows.

A `SpeedProfile` gives q(t) within the limits, but its acceleration jumps, and a controller's
quintics overshoot such jumps. So its states cₖ = q(k h) become the control points of a uniform
cubic B-spline, whose points are

    q = cₖ + Δ²cₖ / 6,    qd = (cₖ₊₁ − cₖ₋₁) / 2h,    qdd = Δ²cₖ / h².

Cubics or quintics through those points are that same spline. It and its derivatives stay within
the range of cₖ, Δcₖ / h, Δ²cₖ / h² and Δ³cₖ / h³ (de Boor, A Practical Guide to Splines), so limits
that hold for those differences hold at every instant. Each stop costs 2 h. The spline cuts a bend
by h² / 6 times the centripetal acceleration, and h is made short enough for that not to matter.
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
from ..model import Arm
from ..motion_limits import motion_limit
from ..singularity import SINGULAR_THRESHOLD
from .speed_profile import Limits, SpeedProfile
from .trajectory import Trajectory

_SINGULAR_SPEED = 0.25  # the part of the joints' speed limits that is left at a singularity
_STEPS_A_MOVE = 25  # from stop to stop, at least, so that the stops cost little time
_SHORT_STEP = 0.002  # s; no shorter h is chosen for that reason
_ROOM = 1.002  # an excess this small is removed by a longer h, with no new points
_INSIDE = np.arange(1, 8)[:, None, None] / 8  # places within a piece
_LOCAL_ROUNDS = 8  # of slowing down where a limit is passed, before the whole motion slows


def time_path(
    arm: Arm,
    path: JointPath | ArrayLike,
    *,
    max_tool_speed: float = 0.25,
    max_tool_turn_rate: float = 1.0,
    max_tip_speeds: tuple[float, float] | None = None,
    speed_scale: float = 1.0,
    max_acceleration: ArrayLike | None = None,
    period: float = 0.02,
    max_points: int = MAX_SAMPLES,
) -> Trajectory:
    """A quick trajectory from rest to rest along a solved path, or in lines through some states.

    The tool keeps to `max_tool_speed` (m/s) and `max_tool_turn_rate` (rad/s). If the path places
    another `frame`, that is the tool, and `max_tip_speeds` can give those two for the tip as well.
    The joints keep to `speed_scale` times `arm.max_velocity`, to the lower of `max_acceleration`
    and the arm's, and to `arm.max_jerk`. A solved path slows further near singularities. Points
    are at most `period` seconds apart, and the limits hold between them too.
    """
    caps = [_cap("max_tool_speed", max_tool_speed), _cap("max_tool_turn_rate", max_tool_turn_rate)]
    tools = [(path.frame if isinstance(path, JointPath) else None, np.array(caps))]
    if max_tip_speeds is not None:
        pair = checked("max_tip_speeds", max_tip_speeds, (2,))
        tools.append((None, np.array([positive("max_tip_speeds", cap) for cap in pair])))
    check_count("max_points", max_points)
    period = positive("period", period)
    if (scale := positive("speed_scale", speed_scale)) > 1:
        raise KinematicsError(f"speed_scale is {scale:g}; it must be above 0 and at most 1")
    velocity = scale * motion_limit(arm, "max_velocity")
    acceleration = motion_limit(arm, "max_acceleration", max_acceleration)
    limits = Limits(arm, velocity, acceleration, arm.max_jerk, tools)
    curve = PathCurve(arm, _samples(arm, path))
    if len(curve.q) == 1:
        return Trajectory.through([0.0], curve.q.copy())
    caution, deviation = np.ones(len(curve.q)), MAX_DEVIATION
    if isinstance(path, JointPath):
        least = np.interp(curve.places, np.arange(len(path.samples)), path.singular_value)
        caution, deviation = (least / SINGULAR_THRESHOLD).clip(_SINGULAR_SPEED, 1), path._leeway
    profile = SpeedProfile(curve, limits, caution)
    return _spline(curve, profile, limits, period, deviation, max_points)


def _spline(
    curve: PathCurve, profile: SpeedProfile, limits: Limits, period: float, leeway: float, most: int
) -> Trajectory:
    """Shorten the step, or slow down, until the spline is near the curve and within the limits."""
    brief = profile.times[-1] / min((len(profile.stops) - 1) * _STEPS_A_MOVE, most / 2)
    step, stretch, rounds = min(period / _ROOM, max(brief, _SHORT_STEP)), 1.0, 0
    while True:
        h, window, given = _distances(profile, step, stretch, most)
        s = np.convolve(given, np.ones(window), "valid") / window
        c = curve.at(s)
        change = c[1:] - c[:-1]
        span, bend = (change[1:] + change[:-1]) / 2, change[1:] - change[:-1]
        q = c[1:-1] + bend / 6
        if np.abs(bend / curve.units).max() / 4 > leeway:  # Only the part across the curve counts.
            off = (q - curve.at((s[:-2] + 4 * s[1:-1] + s[2:]) / 6)) / curve.units
            if (share := 1.5 * np.abs(off).max() / leeway) > 1:  # It may be more between points.
                step = 0.9 * h / math.sqrt(share)
                continue
        excess = _excess(limits, h, c, _tool_shares(limits, h, q, span, bend))
        worst = max(float(excess.max()), 1.0)
        if worst < _ROOM:
            h = min(math.ceil(h * worst * (1e9 + 10)) / 1e9, period)  # A message holds whole ns.
            q[0], q[-1] = curve.q[0], curve.q[-1]
            q = np.maximum(np.minimum(q, limits.arm.upper), limits.arm.lower)  # for rounding
            return Trajectory(np.arange(len(q), dtype=float) * h, q, span / h, bend / h**2)
        (k,) = np.nonzero(excess >= _ROOM)
        if (rounds := rounds + 1) <= _LOCAL_ROUNDS:
            profile.slow_down(given[k], given[k + window + 2], 1.01 * excess[k])
        else:
            stretch *= worst * _ROOM


def _distances(
    profile: SpeedProfile, step: float, stretch: float, most: int
) -> tuple[float, int, Array]:
    """A step h of at most `step`, the steps in the profile's window, and s at each step.

    Each move fills a whole number of steps. Then s stands until its average has stood for three.
    """
    stops = profile.times[profile.stops]
    durations = stops[1:] - stops[:-1]
    counts = np.ceil(durations * stretch / step)
    h = float((durations * stretch / counts).max())
    window = max(math.ceil(profile.window * stretch / h - 1e-9), 1)
    if not (steps := counts.sum() + len(counts) * (window + 1)) < most:
        raise KinematicsError(
            f"the motion takes {steps * h:.4g} s, which is over {most} points; "
            "give a longer period, higher speeds or a shorter path"
        )
    ends = (counts + window + 1).cumsum()
    marks = np.column_stack([ends - counts - window - 1, ends - window - 1]).ravel()
    t = np.interp(np.arange(-window - 1, steps + 1), marks, stops.repeat(2)[1:-1])
    return h, window, profile.at(t)


def _tool_shares(limits: Limits, h: float, q: Array, span: Array, bend: Array) -> Array:
    """For each piece of the spline, the tool's greatest speed over its limit."""
    at_points = limits.tool_share(q, span / h)
    shares = np.maximum(at_points[1:], at_points[:-1])
    # Where that is high and uneven, it may peak between two points.
    uneven = np.convolve(np.abs(np.convolve(at_points, (1, -2, 1), "same")), (1, 1), "valid")
    (k,) = np.nonzero((uneven > 1e-3) & (shares + uneven > 1))
    if len(k):
        second, third = _INSIDE * bend[k], _INSIDE**2 / 2 * (bend[k + 1] - bend[k])
        states = q[k] + _INSIDE * (span[k] + second / 2 + third / 3)
        rates = (span[k] + second + third) / h
        inside = limits.tool_share(*(x.reshape(-1, q.shape[1]) for x in (states, rates)))
        shares[k] = np.maximum(shares[k], inside.reshape(-1, len(k)).max(0))
    return shares * (1 + 5e-4)  # for what lies between even those


def _excess(limits: Limits, h: float, c: Array, excess: Array) -> Array:
    """For each piece, the factor by which it must slow down: the tool's `excess`, or a joint's."""
    if np.isfinite(limits.jerk).any():  # Averaging may break what the profile kept.
        for order, limit in enumerate((limits.velocity, limits.acceleration, limits.jerk), 1):
            shares = (np.abs(np.diff(c, order, axis=0)) / limit).max(1) ** (1 / order) / h
            excess = np.maximum(excess, shares[order < 3 :][: len(excess)])
    return excess


def _cap(name: str, value: float) -> float:
    return math.inf if isinstance(value, float) and value == math.inf else positive(name, value)


def _samples(arm: Arm, path: JointPath | ArrayLike) -> Array:
    if isinstance(path, JointPath) and not path.success:
        raise KinematicsError(
            f"the path {path.message}. To go only that far, pass path.samples instead"
        )
    q = joint_vectors(arm, "path", path.samples if isinstance(path, JointPath) else path)
    if q.ndim != 2 or not len(q):
        raise KinematicsError(f"path has shape {q.shape}; it must be a list of one or more states")
    check_finite("path", q)
    for row, k in np.argwhere((q < arm.lower) | (q > arm.upper))[:1]:
        raise KinematicsError(
            f"path[{row}] has {arm.joint_names[k]} at {q[row, k]:.6g}; its limits are "
            f"{arm.lower[k]:.6g} to {arm.upper[k]:.6g}"
        )
    return q
