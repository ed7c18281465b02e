"""Times a joint path within speed and acceleration limits.

The samples are joined by cubics q(s), where s is the distance in joint space, and the arm stops
only at corners. Since qd = q' sd and qdd = q' sdd + q'' sd^2, each limit bounds sd or its change.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from .._kernels.ik.paths import TURN_STEP
from .._kernels.planning.path_speeds import limit_acceleration
from ..arrays import Array, check_finite, positive
from ..errors import KinematicsError
from ..evaluation import joint_vectors
from ..ik.joint_path import JointPath
from ..ik.paths import MAX_SAMPLES, check_count
from ..joint_space import joint_units
from ..kinematics import frame_twist
from ..model import Arm
from ..motion_limits import motion_limit
from ..singularity import SINGULAR_THRESHOLD
from .trajectory import Trajectory

_CORNER = 0.35  # rad of change in direction, in joint space, at which the arm stops
_SAME = 1e-7  # samples nearer than this are one
_PIECES = 4  # intervals of steady acceleration between two samples
_SINGULAR_SPEED = 0.25  # the part of the joints' speed limits that is left at a singularity


def time_path(
    arm: Arm,
    path: JointPath | ArrayLike,
    *,
    max_tool_speed: float = 0.25,
    max_tool_turn_rate: float = 1.0,
    speed_scale: float = 1.0,
    max_acceleration: ArrayLike | None = None,
    period: float = 0.02,
    max_points: int = MAX_SAMPLES,
) -> Trajectory:
    """A quick trajectory along a solved path, or along straight lines through a list of states.

    The tool keeps to `max_tool_speed` (m/s) and `max_tool_turn_rate` (rad/s), and the joints to
    `speed_scale` times `arm.max_velocity` and to the lower of `max_acceleration` and the arm's.
    A solved path slows further near singularities. Points are at most `period` seconds apart.
    """
    tool_limits = [
        math.inf if isinstance(value, float) and value == math.inf else positive(name, value)
        for name, value in (
            ("max_tool_speed", max_tool_speed),
            ("max_tool_turn_rate", max_tool_turn_rate),
        )
    ]
    check_count("max_points", max_points)
    period = positive("period", period)
    if (scale := positive("speed_scale", speed_scale)) > 1:
        raise KinematicsError(f"speed_scale is {scale:g}; it must be above 0 and at most 1")
    velocity = scale * motion_limit(arm, "max_velocity", None)
    acceleration = motion_limit(arm, "max_acceleration", max_acceleration)
    q, caution, frame = _read_path(arm, path)
    if len(q) == 1:
        return Trajectory(np.zeros(1), q, np.zeros(q.shape), np.zeros(q.shape))
    curve = _Curve(arm, q)
    steps = np.repeat(curve.lengths / _PIECES, _PIECES)
    begins = curve.at(np.arange(len(steps)), 0.0)
    ends = curve.at(np.arange(len(steps)), 1.0)
    middle_slope = begins[1] + 0.5 * steps[:, None] * begins[2]  # a control point of q'
    slopes = np.abs([begins[1], middle_slope, ends[1]]).max(0)
    bends = np.maximum(np.abs(begins[2]), np.abs(ends[2])) / acceleration

    slowness = (slopes / velocity).max(1) / np.minimum(caution[:-1], caution[1:]).repeat(_PIECES)
    for states, rates, _ in (begins, ends):
        twist = frame_twist(arm, states, rates, frame).reshape(-1, 2, 3)
        slowness = np.maximum(slowness, (np.linalg.norm(twist, axis=2) / tool_limits).max(1))
    bound = 1 / np.maximum(slowness**2, bends.max(1) / 0.9)
    squares = np.concatenate([[0], np.minimum(bound[:-1], bound[1:]), [0]])
    squares[::_PIECES][curve.corners] = 0
    limit_acceleration.call(squares, steps, np.ascontiguousarray(slopes / acceleration), bends)
    return _sample(curve, steps, squares, period, max_points)


class _Curve:
    """Cubics through distinct states, with a continuous slope except at corners."""

    def __init__(self, arm: Arm, q: Array) -> None:
        self.arm, self.q = arm, q
        units = joint_units(arm)
        self.lengths = np.linalg.norm(np.diff(q, axis=0) / units, axis=1)
        h = self.lengths[:, None]
        chords = np.diff(q, axis=0) / h
        straightness = (chords[:-1] * chords[1:] / units**2).sum(1)
        self.corners = np.concatenate([[True], straightness < math.cos(_CORNER), [True]])
        slopes = np.zeros(q.shape)
        slopes[1:-1] = (chords[:-1] * h[1:] + chords[1:] * h[:-1]) / (h[:-1] + h[1:])
        # A cubic stays among its control points, so this keeps it within the joint limits.
        steepest = 3 * np.minimum(q - arm.lower, arm.upper - q)[1:-1] / np.maximum(h[:-1], h[1:])
        slopes[1:-1] = slopes[1:-1].clip(-steepest, steepest)
        leaving = np.where(self.corners[:-1, None], chords, slopes[:-1])
        arriving = np.where(self.corners[1:, None], chords, slopes[1:])
        self.terms = (
            leaving,
            (3 * chords - 2 * leaving - arriving) / h,
            (leaving + arriving - 2 * chords) / h**2,
        )

    def at(self, interval: np.ndarray, part: Array | float) -> tuple[Array, Array, Array]:
        """q, q' and q'' at a `part` of each interval. There are `_PIECES` to a cubic."""
        cubic = interval // _PIECES
        s = ((interval % _PIECES + part) / _PIECES * self.lengths[cubic])[:, None]
        b, c, d = (term[cubic] for term in self.terms)
        q = self.q[cubic] + s * (b + s * (c + s * d))
        return q, b + s * (2 * c + 3 * s * d), 2 * c + 6 * s * d


def _sample(curve: _Curve, steps: Array, squares: Array, period: float, most: int) -> Trajectory:
    speeds = np.sqrt(squares)
    times = np.concatenate([[0], np.cumsum(2 * steps / (speeds[:-1] + speeds[1:]))])
    if not times[-1] / period <= most - 1:
        raise KinematicsError(
            f"the motion takes {times[-1]:.4g} s, which is over {most} points; "
            "give a longer period, higher speeds or a shorter path"
        )
    t = np.linspace(0, times[-1], math.ceil(times[-1] / period) + 1)
    interval = (np.searchsorted(times, t, "right") - 1).clip(0, len(steps) - 1)
    elapsed = t - times[interval]
    push = (np.diff(squares) / (2 * steps))[interval]
    speed = speeds[interval] + push * elapsed
    q, slope, bend = curve.at(interval, (speeds[interval] + speed) / 2 * elapsed / steps[interval])
    qd, qdd = slope * speed[:, None], slope * push[:, None] + bend * speed[:, None] ** 2
    q[-1], qd[-1], qdd[[0, -1]] = curve.q[-1], 0, 0
    return Trajectory(t, q.clip(curve.arm.lower, curve.arm.upper), qd, qdd)


def _read_path(arm: Arm, path: JointPath | ArrayLike) -> tuple[Array, Array, str | None]:
    """Distinct states close together, the part of full speed allowed at each, and the tool."""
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
    caution, frame = np.ones(len(q)), None
    if isinstance(path, JointPath):
        caution = (path.singular_value / SINGULAR_THRESHOLD).clip(_SINGULAR_SPEED, 1)
        frame = path.frame
    gaps = np.abs(np.diff(q, axis=0) / joint_units(arm)).max(1)
    counts = np.where(gaps > _SAME, np.ceil(gaps / TURN_STEP - 1e-9), 0)
    if counts.sum() > MAX_SAMPLES:
        raise KinematicsError(f"the path needs over {MAX_SAMPLES} samples; time it in parts")
    marks = np.concatenate([[0], counts.cumsum()])
    marks, kept = np.unique(marks, return_index=True)
    kept[-1] = len(q) - 1 if len(kept) > 1 else 0
    every = np.arange(marks[-1] + 1)
    columns = [np.interp(every, marks, column[kept]) for column in (*q.T, caution)]
    return np.column_stack(columns[:-1]), columns[-1], frame
